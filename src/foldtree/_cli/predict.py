"""`foldtree predict`."""

import csv
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain

import foldtree as ft
from foldtree._cli.options import AS_FOUND, Data, Model, ReadingFlags, functions_for, share_of
from foldtree._cli.terminal import printable, progress_bar
from foldtree._core.display import show_value
from foldtree._core.errors import describe, warn
from foldtree._core.labels import labels_of
from foldtree._core.results import PREDICTED, AnyPrediction, outcome_of
from foldtree._core.tree import Node
from foldtree._data.csv.known import known_rows, known_values
from foldtree._data.csv.literals import inert
from foldtree._data.csv.sheet import Sheet
from foldtree._data.parquet import names_in
from foldtree._store.files import load_either


def predict(
    model: Model,
    data: Data,
    /,
    *,
    probability: str | None = None,
    leaf: bool = False,
    reading: ReadingFlags = AS_FOUND,
) -> None:
    """Write DATA as CSV, with a prediction, probability, outcome and reason for each row.

    The outcome is predicted, unseen (a value that training never saw) or missing. A regression
    tree gives its spread in place of a probability, and a tree of rates its events and exposure.

    For example:
      foldtree predict model.json applicants.csv > answers.csv
      foldtree predict model.json applicants.xlsx --probability no --leaf > risks.csv
      printf 'age,income\\n41,52000\\n' | foldtree predict model.json -

    Args:
        probability: The label whose probability is given, in place of the predicted one's.
        leaf: Add the number of each row's leaf, as show --format rules --leaf counts them.
    """
    label = share_of(tree := load_either(model), probability)
    known, kept = known_values([tree]), ft.settings(tree)
    if (stream := reading.streamed(data, kept)) is None:
        _write(tree, reading.read(data, known, like=kept, keeps_empty=True)[0], label, leaf, True)
        return
    with progress_bar(is_wanted=not sys.stdout.isatty()) as show:
        names = names_in(stream.source.schema())
        for table, first in stream.source.tables(names, partial(show, "Predicting")):
            _write(tree, stream.sheet(table, first)[0], label, leaf, not first)


def _write(tree: Node, sheet: Sheet, label: object, leaf: bool, is_first: bool) -> None:
    rows = known_rows(sheet, known_values([tree]))
    if len(sheet.columns) == 1 and len(rows) and sheet.lines[-1] - sheet.lines[0] >= len(rows):
        warn(f'Blank lines of {sheet.source} get no answer. Write a row with no value as "".')
    predictions = functions_for(tree).predict_many(tree, rows)
    doubt = ["probability"] if labels_of(tree) else tree.answer.doubt()
    added = ["prediction", *doubt, "outcome", *["leaf"] * leaf, "reason"]
    shown = (lambda cell: inert(printable(cell))) if sys.stdout.isatty() else inert
    columns = [map(shown, chain.from_iterable(sheet.batches(name))) for name in sheet.columns]
    writer = csv.writer(_Output())
    if is_first:
        writer.writerow(map(shown, [*_apart(sheet.columns, added), *added]))

    def word(prediction: AnyPrediction) -> list[str]:
        answer = _answer(prediction, label)
        return [shown(answer.get(name, "")) for name in added]

    lines = zip(*columns, _answers(predictions, word), strict=True)
    writer.writerows((*cells, *answer) for *cells, answer in lines)


class _Output:
    """Ends rows with a line feed. If `csv` did that itself, it would leave a bare CR unquoted."""

    def write(self, row: str) -> int:
        return sys.stdout.write(row.removesuffix("\r\n") + "\n")


def _apart(names: Collection[str], added: Collection[str]) -> Iterator[str]:
    """Rename an input column that has the name of an added one, which scripts rely on."""
    for name in names:
        free = name
        while free in added or (free != name and free in names):
            free = f"input_{free}"
        if free != name:
            warn(f"The column {describe(name)} is written as {describe(free)}, to make room.")
        yield free


def _answers(
    predictions: Iterable[AnyPrediction], word: Callable[[AnyPrediction], list[str]]
) -> Iterator[list[str]]:
    by_leaf: dict[int, list[str]] = {}  # The rows that reach a leaf share one answer.
    for one in predictions:
        if isinstance(one, PREDICTED):
            yield by_leaf.get(one.leaf) or by_leaf.setdefault(one.leaf, word(one))
        else:
            yield word(one)


def _answer(prediction: AnyPrediction, label: object) -> dict[str, str]:
    guess = (answer := prediction.answer).guess
    figures = {**answer.figures(), "probability": answer.share(guess if label is None else label)}
    return {name: f"{figure:.6g}" for name, figure in figures.items()} | {
        "prediction": guess if isinstance(guess, str) else show_value(guess),
        "outcome": outcome_of(prediction),
        "leaf": str(prediction.leaf) if isinstance(prediction, PREDICTED) else "",
        "reason": ft.explain(prediction, probability=label),
    }
