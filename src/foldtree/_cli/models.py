"""The commands that set a saved model beside rows, to score, audit, edit or compare it."""

# ruff: noqa: T201

import math
from collections.abc import Sequence
from contextlib import suppress
from json import dumps
from typing import Annotated, Final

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
    label_column,
    listed,
    share_of,
    weight_column,
)
from foldtree._core.display import as_json, show_name
from foldtree._core.errors import DataError, describe, suggest
from foldtree._core.labels import labels_of
from foldtree._core.settings import settings_changes
from foldtree._core.tree import Node
from foldtree._data.annotations import Allowed
from foldtree._data.columns import Columns, columns_of, dataset_of
from foldtree._data.csv.known import (
    known_features,
    known_labels,
    known_rows,
    known_values,
    read_like,
)
from foldtree._data.csv.read import labelled_sheet, targets_in, weights_in
from foldtree._data.csv.values import numbers_in
from foldtree._data.labels import matching
from foldtree._store.files import load_either

ALERTED: Final = 3
"""The exit status of an audit that has alerts."""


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
    samples = _samples(tree, data, label, weight, skip_unlabelled, reading)
    score = functions_for(tree).evaluate(tree, samples)
    names = "total accuracy balanced_accuracy r2 rmse mae baseline auc brier labels confusion"
    names += " unseen missing"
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
    rows = (
        columns_of(_rows([tree], data, reading)).each_record()
        if label is None
        else _samples(tree, data, label, weight, skip_unlabelled, reading)
    )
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
    samples = _samples(old, data, label, weight, skip_unlabelled, reading, counts=True)
    _save_and_print(functions_for(old).recount(old, samples), out, lead)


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
        policy = {"recall": {wanted: share for (wanted,), share in pairs}}
    if on is not None:
        policy["on"] = _samples(old, on, label, weight, skip_unlabelled, reading)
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
    old: Model, new: Model, /, *, on: str | None = None, reading: ReadingFlags = AS_FOUND
) -> None:
    """Print the regions where two models give different answers.

    For example:
      foldtree diff old.json new.json
      foldtree diff <(git show HEAD:model.json) model.json --on loans.csv

    Args:
        on: A table, or - for standard input. Each region counts its rows.
    """
    before, after = load_either(old), load_either(new)
    rows = None if on is None else _rows([before, after], on, reading)
    if functions_for(before) is not functions_for(after):
        labels, numbers = map(show_name, (old, new) if labels_of(before) else (new, old))
        raise DataError(f"{numbers} predicts numbers and {labels} labels. Give two of one kind.")
    print(functions_for(before).diff(before, after, on=rows))
    for change in settings_changes(ft.settings(before), ft.settings(after)):
        print(change)


def _rows(trees: list[Node], data: str, reading: ReadingFlags) -> ft.Dataset[ft.Row, None]:
    sheet, _ = reading.read(data, known := known_values(trees), like=ft.settings(trees[-1]))
    sheet.check_has_rows()
    return known_rows(sheet, known)


def _samples(
    tree: Node,
    data: str,
    label: str | None,
    weight: str | None,
    skips: bool,
    reading: ReadingFlags,
    *,
    counts: bool = False,
) -> ft.Dataset[ft.Row, object]:
    """Read labelled rows in the kinds and spellings that a tree knows, maybe for its `counts`."""
    known, label = known_values([tree]), label_column(label, kept := ft.settings(tree))
    sheet, _ = reading.read(data, [label, *known], like=kept)
    label, weight = targets_in(sheet, label, weight_column(weight, kept, sheet, is_needed=counts))
    skips = skips or "skip_unlabelled" in kept.reading
    for name in (name for name in known if counts and not matching(name, sheet.columns)):
        raise DataError(
            f"The model asks about {describe(name)}, which {sheet.source} lacks. If the column was"
            f" renamed, give it that name again. {suggest(name, sheet.columns)}"
        )
    classes = labels_of(tree)
    sheet = labelled_sheet(sheet, label, Allowed(choices=classes), skips)
    features = known_features(sheet, known)
    labels = known_labels(sheet, label, classes) if classes else numbers_in(sheet, label)
    return dataset_of(Columns(features, labels, weights_in(sheet, weight)))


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
        case ft.Rule() | regression.Rule():
            return str(value)
        case float() if not math.isfinite(value):
            return None
        case _:
            return None if value is None else as_json(value)


def _written(data: object) -> str:
    return dumps(data, indent=2, allow_nan=False)
