"""The commands that set a saved model beside rows, to score, audit, edit or compare it."""

# ruff: noqa: T201

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from json import dumps
from typing import Annotated, Any, Final

from cyclopts import Parameter

import foldtree as ft
from foldtree import regression
from foldtree._cli.options import (
    AS_FOUND,
    Data,
    Json,
    Label,
    Model,
    Out,
    ReadingFlags,
    Skip,
    Weight,
    check_destination,
    functions_for,
    listed,
    share_of,
)
from foldtree._cli.samples import Wanted, samples_for, sheet_for, table_for
from foldtree._cli.terminal import say
from foldtree._core.display import as_json, show_name, show_share
from foldtree._core.errors import DataError, describe
from foldtree._core.labels import labels_of
from foldtree._core.settings import settings_changes
from foldtree._core.tree import Node
from foldtree._data.columns import dataset_of
from foldtree._data.csv.known import (
    read_like,
)
from foldtree._data.labels import weighed
from foldtree._store.files import load_either, replace_file
from foldtree._targets.observed import weights_or_ones
from foldtree._targets.outcomes import exposure_of

ALERTED: Final = 3
"""The exit status of an audit that has alerts, and of a diff that changes too many rows."""


def evaluate(
    model: Model,
    data: Data,
    /,
    *,
    label: Label = None,
    weight: Weight = None,
    skip_unlabelled: Skip = False,
    json: Json = False,
    reading: ReadingFlags = AS_FOUND,
) -> None:
    """Score a model on rows whose labels are known.

    For example:
      foldtree evaluate model.json last-month.csv --label repaid
      foldtree evaluate model.json last-month.csv --label repaid --json > score.json
    """
    tree = load_either(model)
    with samples_for(tree, data, Wanted(label, weight, skip_unlabelled), reading) as samples:
        score = functions_for(tree).evaluate(tree, samples)
    names = "total accuracy balanced_accuracy r2 rmse mae baseline auc brier labels confusion"
    names += " unseen missing" + " d2 actual expected" * bool(exposure_of(tree))
    print(_written(_fields(score, names)) if json else score)


def audit(
    model: Model,
    data: Data,
    /,
    *,
    label: Annotated[
        str | None, Parameter(help="The column of labels, if the rows have them.")
    ] = None,
    weight: Weight = None,
    skip_unlabelled: Skip = False,
    json: Json = False,
    reading: ReadingFlags = AS_FOUND,
) -> int:
    """Compare new rows with those that a model was trained on. The exit status is 3 on an alert.

    For example:
      foldtree audit model.json this-week.csv
      foldtree audit model.json last-month.csv --label repaid --json > audit.json
    """
    tree = load_either(model)
    if ft.settings(tree).weight is not None and weight != "":  # Only samples carry weights.
        label = label or ft.settings(tree).label
    if label is None and (weight or skip_unlabelled):
        raise DataError("--weight and --skip-unlabelled need --label. Add it, or leave them out.")
    wanted = Wanted(label, weight, skip_unlabelled, is_labelled=label is not None)
    with samples_for(tree, data, wanted, reading) as rows:
        report = functions_for(tree).audit(tree, rows)
    names = "rule rows share training_share summary counts rate interval"
    leaves = [{"leaf": at, **_fields(one, names)} for at, one in enumerate(report.leaves)]
    print(_written(_fields(report, "alerts rows") | {"leaves": leaves}) if json else report)
    return ALERTED if report.alerts else 0


def recount(
    model: Model,
    data: Data,
    /,
    *,
    label: Label = None,
    out: Out = None,
    probability: str | None = None,
    weight: Weight = None,
    skip_unlabelled: Skip = False,
    reading: ReadingFlags = AS_FOUND,
) -> None:
    """Keep a model's questions, take its counts and answers from DATA, and print it.

    Use it after editing a threshold in the model file, or to bring the counts up to date.

    For example:
      foldtree recount model.json loans.csv --label repaid --out model.json

    Args:
        probability: A label whose share is printed first.
    """
    check_destination(out)
    lead = share_of(old := load_either(model), probability)
    wanted = Wanted(label, weight, skip_unlabelled, counts=True)
    with samples_for(old, data, wanted, reading) as samples:
        tree = functions_for(old).recount(old, samples)
    _save_and_print(tree, out, lead)


def relabel(
    model: Model,
    /,
    *,
    cost: tuple[str, ...] = (),
    recall: tuple[str, ...] = (),
    on: str | None = None,
    out: Out = None,
    label: Label = None,
    weight: Weight = None,
    skip_unlabelled: Skip = False,
    reading: ReadingFlags = AS_FOUND,
) -> None:
    """Choose a model's labels by costs or for a recall, and print it. Retraining keeps the policy.

    For example:
      foldtree relabel model.json --cost no,yes=5 --out model.json
      foldtree relabel model.json --recall no=0.8 --on last-month.csv --out model.json

    Args:
        cost: ACTUAL,GUESS=COST: what that mistake costs. One that isn't listed costs 1.
        recall: LABEL=SHARE: give that label to the riskiest leaves, until they hold so much of it.
        on: A table of labelled rows on which the recall is measured.
    """
    check_destination(out)
    if bool(cost) == bool(recall) or (cost and on is not None):
        raise DataError("Give either --cost, or --recall with or without --on.")
    if not (labels := labels_of(old := load_either(model))):
        raise DataError(f"{show_name(model)} predicts numbers, so it has no labels to choose.")
    policy: dict[str, object]
    if cost:
        policy = {"costs": dict(_amount("cost", one, "ACTUAL,GUESS=COST", labels) for one in cost)}
    else:
        pairs = (_amount("recall", one, "LABEL=SHARE", labels) for one in recall)
        policy = {"recall": {sought: share for (sought,), share in pairs}}
    if on is not None:
        wanted = Wanted(label, weight, skip_unlabelled)
        policy["on"] = dataset_of(table_for([old], sheet_for([old], on, wanted, reading), wanted))
    _save_and_print(functions_for(old).relabel(old, **policy), out, None)


def _amount(
    option: str, given: str, form: str, labels: Sequence[object]
) -> tuple[tuple[object, ...], float]:
    """Read some labels, an equals sign and a number, with as many labels as `form` has."""
    names, _, number = given.rpartition("=")
    named = listed([names]) if "," in form else (names,)
    with suppress(ValueError):
        if names and len(named) == 1 + form.count(","):
            return tuple(read_like(named, labels, f"--{option}")), float(number)
    raise DataError(f"--{option} takes {form}, not {describe(given)}.")


def _save_and_print(tree: Node, out: str | None, probability: object) -> None:
    text = ft.to_text(tree, probability=probability)
    if out is not None:
        ft.save(tree, out)
    print(text)


def diff(
    old: Model,
    new: Model,
    /,
    *,
    on: str | None = None,
    max_changed: float | None = None,
    label: Label = None,
    weight: Weight = None,
    skip_unlabelled: Skip = False,
    json: Json = False,
    reading: ReadingFlags = AS_FOUND,
) -> int:
    """Print the regions where two models give different answers.

    For example:

      foldtree diff old.json new.json
      foldtree diff old.json new.json --on loans.csv --label repaid
      foldtree diff old.json new.json --on loans.csv --max-changed 0.05 --json

    Args:
        on: A table, or - for standard input. Each region counts its rows.
        max_changed: A share of those rows, such as 0.05. If more change, the exit status is 3.
        label: The column of labels, if no model names it. Regions then count fixed and broken rows.
    """
    trees = before, after = _of_one_kind(old, new)
    if on is None and (max_changed is not None or label or weight or skip_unlabelled):
        raise DataError("--max-changed, --label and --weight need rows. Name them with --on.")
    if max_changed is not None and not 0 <= max_changed <= 1:
        raise DataError(f"--max-changed is a share from 0 to 1, such as 0.05, not {max_changed}.")
    table, report = None, dict[str, Any]()
    if on is not None:
        is_labelled = bool(label or weight or skip_unlabelled)
        wanted = Wanted(label, weight, skip_unlabelled, is_labelled, counts=max_changed is not None)
        table = table_for(trees, sheet := sheet_for(trees, on, wanted, reading), wanted)
        if not is_labelled and ft.settings(after).label is not None:
            with suppress(DataError):  # Nobody asked for the labels, so they may well be absent.
                table = table_for(trees, sheet, Wanted())
    with warnings.catch_warnings():  # A gate must not pass because it could not read the rows.
        warnings.simplefilter("default" if max_changed is None else "error", ft.FoldtreeWarning)
        try:
            changes = functions_for(before).diff(before, after, on=table and dataset_of(table))
        except ft.FoldtreeWarning as doubt:
            raise DataError(f"--max-changed needs every row. {doubt}") from None
    if table is not None:
        rows = math.fsum(weights_or_ones(weighed(table, needs_labels=False)))
        report = {"rows": rows, "changed": math.fsum(one.rows for one in changes) / rows}
    settings = list(settings_changes(ft.settings(before), ft.settings(after)))
    if json:
        names = "conditions old new fallback rows fixed broken"
        regions = [_fields(one, names) for one in changes]
        print(_written(report | {"changes": regions, "settings": settings}))
    else:
        print(changes, *settings, sep="\n")
    if max_changed is None or report["changed"] <= max_changed:
        return 0
    say("alert", f"The answer changes for {show_share(report['changed'])} of the rows.")
    return ALERTED


def _of_one_kind(old: str, new: str) -> tuple[Node, Node]:
    before, after = load_either(old), load_either(new)
    if functions_for(before) is not functions_for(after):
        labels, numbers = map(show_name, (old, new) if labels_of(before) else (new, old))
        raise DataError(f"{numbers} predicts numbers and {labels} labels. Give two of one kind.")
    return before, after


def report(
    model: Model,
    /,
    *,
    on: str | None = None,
    by: str | None = None,
    previous: str | None = None,
    probability: str | None = None,
    out: str | None = None,
    label: Label = None,
    weight: Weight = None,
    skip_unlabelled: Skip = False,
    reading: ReadingFlags = AS_FOUND,
) -> None:
    """Write the review page: a model and the evidence for it, as one HTML file.

    For example:

      foldtree report model.json --on held-out.csv --by sex --out review.html
      foldtree report new.json --on held-out.csv --previous old.json > review.html

    Args:
        on: A table of labelled rows that the model was not trained on.
        by: A column of that table, for results by group.
        previous: The model that this one would replace.
        probability: The label that is watched for. Of two labels, the default is the rarer.
        out: The file to write, in place of standard output.
    """
    check_destination(out, "web page", "review.html", _is_a_page)
    trees = [load_either(model)] if previous is None else _of_one_kind(previous, model)
    wanted, lead = Wanted(label, weight, skip_unlabelled, by=by), share_of(trees[-1], probability)
    table = None if on is None else table_for(trees, sheet_for(trees, on, wanted, reading), wanted)
    page = ft.to_html(
        trees[-1],
        on=None if table is None else dataset_of(table),
        by=by,
        previous=None if previous is None else trees[0],
        probability=lead,
    )
    if out is None:
        print(page)
    else:
        replace_file(out, page.encode())


def _is_a_page(path: str) -> bool:
    with open(path, "rb") as file:
        return b"<!doctype html>".startswith(file.read(15).lower())


def _fields(result: object, names: str) -> dict[str, object]:
    """Give what a result has of these names, so that JSON and the library read the same."""
    return {name: _plain(getattr(result, name)) for name in names.split() if hasattr(result, name)}


def _plain(value: object) -> object:
    match value:
        case tuple():
            return list(map(_plain, value))
        case ft.Counts():
            return {str(as_json(label)): weight for label, weight in value.items()}
        case regression.Summary():
            return {"weight": value.weight, **value.figures()}
        case ft.Rule() | regression.Rule() | ft.OneOf() | ft.Between() | ft.IsMissing():
            return str(value)
        case float() if not math.isfinite(value):
            return None
        case _:
            return None if value is None else as_json(value)


def _written(data: object) -> str:
    return dumps(data, indent=2, allow_nan=False)
