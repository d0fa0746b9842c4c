"""The commands that set a saved model beside rows: `evaluate`, `audit`, `recount` and `diff`."""

# ruff: noqa: T201

import math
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
    share_of,
)
from foldtree._core.display import as_json, show_name
from foldtree._core.errors import DataError
from foldtree._core.labels import labels_of
from foldtree._core.tree import Node
from foldtree._data.annotations import Allowed
from foldtree._data.columns import Columns, columns_of, dataset_of
from foldtree._data.csv.known import known_features, known_labels, known_rows, known_values
from foldtree._data.csv.read import labelled_sheet, targets_in, weights_in
from foldtree._data.csv.values import numbers_in
from foldtree._store.files import load_either

ALERTED: Final = 3
"""The exit status of an audit that has alerts."""


def evaluate(
    model: Model,
    data: Data,
    /,
    *,
    label: Label,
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
    if label is None and (weight is not None or skip_unlabelled):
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
    label: Label,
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
    samples = _samples(old, data, label, weight, skip_unlabelled, reading)
    tree = functions_for(old).recount(old, samples)
    text = ft.to_text(tree, probability=lead)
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


def _rows(trees: list[Node], data: str, reading: ReadingFlags) -> ft.Dataset[ft.Row, None]:
    sheet, _ = reading.read(data, known := known_values(trees))
    sheet.check_has_rows()
    return known_rows(sheet, known)


def _samples(
    tree: Node, data: str, label: str, weight: str | None, skips: bool, reading: ReadingFlags
) -> ft.Dataset[ft.Row, object]:
    """Read labelled rows in the kinds and spellings that a tree knows."""
    known = known_values([tree])
    sheet, _ = reading.read(data, [label, *known])
    label, weight = targets_in(sheet, label, weight)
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
