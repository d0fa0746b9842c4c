"""Reading a sheet's cells as the kinds and spellings that trees already know.

A cell's value depends on that cell alone, unless it can be read in two ways. So a row gets the
same answer in a file of its own as among a million others.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import TypeVar
from uuid import UUID

import numpy as np
from toolz import groupby

from foldtree._core.errors import DataError, describe, warn
from foldtree._core.regions import named_by
from foldtree._core.samples import Row
from foldtree._core.tree import BaseSplit, Node, conditions_of, nodes
from foldtree._core.values import kind_of
from foldtree._data.arrays import Coded, Numbers
from foldtree._data.columns import Column, Columns, Dataset, dataset_of
from foldtree._data.csv.conventions import (
    MARKS,
    ORDERS,
    Convention,
    Readings,
    check_centuries,
    plain_numbers,
    settled_dates,
    settled_numerals,
)
from foldtree._data.csv.literals import PLAIN, TRUTH, cleaned, folded, inert, number_of, value_of
from foldtree._data.csv.options import ReadingOptions
from foldtree._data.csv.sheet import Sheet, TypedCells
from foldtree._data.csv.values import typed_in
from foldtree._data.labels import column_named, matching

S = TypeVar("S")
V = TypeVar("V")


def known_values(trees: Iterable[Node]) -> dict[str, list[object]]:
    """Give the categories and thresholds of each feature that the trees ask about.

    >>> known_values([ft.build(ft.golf())])["humidity"]
    ['high', 'normal']
    """
    known: dict[str, list[object]] = {}
    for split in (node for tree in trees for node in nodes(tree) if isinstance(node, BaseSplit)):
        named = (value for one in conditions_of(split) for value in named_by(one))
        known.setdefault(split.feature, []).extend(named)
    return known


def known_rows(sheet: Sheet, known: Mapping[str, Sequence[object]]) -> Dataset[Row, None]:
    """Read these features as samples that have no label."""
    return dataset_of(Columns(known_features(sheet, known), (None,) * len(sheet.lines)))


def known_features(sheet: Sheet, known: Mapping[str, Sequence[object]]) -> dict[str, Column]:
    """Read the columns of these features, under the features' own names."""
    # A column with one feature's very name is not also another's, whose name is only alike.
    spare = [name for name in sheet.columns if name not in known]
    names = {_unguarded(name): name for name in sheet.columns if _unguarded(name) in known}
    for feature in known:
        if feature in sheet.columns:
            names[feature] = feature
        elif feature not in names and matching(feature, spare):
            names[feature] = column_named(feature, spare, option="The model", source=sheet.source)
    if absent := sorted(known.keys() - names.keys()):
        listed = ", ".join(map(describe, absent[:12])) + " and others" * (len(absent) > 12)
        lack = f"{sheet.source} has no column {listed}, which the model asks about"
        if not names:
            raise DataError(f"{lack}. Check the names of the columns.", *sheet.hint())
        warn(f"{lack}. That counts as missing in every row. Check the names of the columns.")
    return dict.fromkeys(absent, (None,) * len(sheet.lines)) | {
        feature: known_column(sheet, name, known[feature]) for feature, name in names.items()
    }


def read_like(texts: Sequence[str], known: Sequence[object], source: str) -> list[object]:
    """Read the values that an option gives, as cells of a column with these `known` values.

    >>> read_like(["1", "YES", "maybe"], [True], "it"), read_like(["3", "2.5"], [1], "it")
    ([True, True, 'maybe'], [3, 2.5])
    """
    options = ReadingOptions(separator=",", decimal=".", missing=())
    column = TypedCells(tuple(map(cleaned, texts)))
    sheet = Sheet(source, {source: column}, np.ones(len(texts), np.intp), options)
    values = _cell_by_cell(sheet, source, known)
    return [text if value is None else value for text, value in zip(texts, values, strict=True)]


def known_column(sheet: Sheet, name: str, known: Sequence[object]) -> Column:
    """Read a column as the kind of the `known` values. A cell of another kind stays text."""
    classes, cells = set(map(type, known)), sheet.columns[name]
    if isinstance(cells, TypedCells) and isinstance(typed := typed_in(sheet, cells), Numbers):
        first = next((one for one in typed if one is not None), None)
        if set(map(_family, known)) == {_family(first)}:
            return typed
    if classes == {datetime} and (times := cells.times(sheet.options.blanks)):
        return times
    is_numeric = set() < classes <= {int, float}
    return (is_numeric and plain_numbers(sheet, name)) or _known_cells(sheet, name, known)


def _known_cells(sheet: Sheet, name: str, known: Sequence[object]) -> Coded:
    """Read each cell, but keep a value that the file has typed as the model has."""
    read = _cell_by_cell(sheet, name, known)
    if not isinstance(cells := sheet.columns[name], TypedCells):
        return read
    kinds, words = (
        set(map(_family, known)) - {_family("")},
        {one for one in known if type(one) is str},
    )
    values = tuple(
        own if (own in words if isinstance(own, str) else _family(own) in kinds) else other
        for own, other in zip(cells.distinct.categories, read.categories, strict=True)
    )
    return sheet.marked(Coded(read.codes, values))


def _cell_by_cell(sheet: Sheet, name: str, known: Sequence[object]) -> Coded:
    cells, classes = sheet.present(name), set(map(type, known))
    values: dict[str, object] = dict(zip(cells, cells, strict=True))
    if classes & {int, float, Decimal}:
        numerals = _read(sheet, name, MARKS, settled_numerals)
        # Whole thresholds may stand between values that were floats.
        suited = classes if Decimal in classes else {*classes, float}
        values.update((cell, number_of(one, suited)) for cell, one in numerals.items())
    if classes & {date, datetime}:
        moments = _read(sheet, name, ORDERS, settled_dates)
        check_centuries(sheet, name, moments)
        values.update((cell, _moment_as(one, classes)) for cell, one in moments.items())
    for cls in classes & {time, timedelta, UUID}:
        values.update((cell, one) for cell in cells if (one := value_of(cell, cls)) is not None)
    if bool in classes:
        values.update((cell, TRUTH[cell.lower()]) for cell in cells if cell.lower() in TRUTH)
    values.update(_spelt_as(sheet, name, {one for one in known if isinstance(one, str)}))
    return sheet.column(name, values)


def known_labels(sheet: Sheet, name: str, known: Sequence[object]) -> Coded:
    """Read a column of labels, refusing a row with none, or with one of another kind."""
    labels = _known_cells(sheet, name, known)
    kinds = set(map(_family, known))
    rows = sheet.tally(name)
    for cell, label in zip(sheet.distinct(name), labels.categories, strict=True):
        if rows[cell] and (label is None or _family(label) not in kinds):
            raise DataError(
                f"{sheet.holding(name, cell)}, which is no label like the model's"
                f" {describe(known[0])}. Correct or delete that row, or name another column.",
                *sheet.header_hint(name, cell),
            )
    return labels


def _family(value: object) -> object:
    return "number" if (kind := kind_of(value)) in ("int", "float", "decimal") else kind


def _read(
    sheet: Sheet,
    name: str,
    ways: Convention[S, V],
    settle: Callable[[Sheet, str, Readings[S, V]], dict[str, V]],
) -> dict[str, V]:
    """Read each cell in the only way that it can be read, and `settle` those that have two."""
    readings = list(ways.each_way(sheet, sheet.present(name)).values())
    first, last = readings[0], readings[-1]
    doubtful = [cell for cell in first if last.get(cell, first[cell]) != first[cell]]
    if not doubtful:
        return first | last
    needed = [one for one in readings if one.keys() - (first.keys() & last.keys())]
    if len(needed) == 1:
        return needed[0]
    return first | last | settle(sheet, name, ways.readings(sheet, doubtful))


def _moment_as(value: date, classes: Collection[type]) -> date:
    if not isinstance(value, datetime):
        return value if date in classes else datetime.combine(value, time())
    is_day = date in classes and value == datetime.combine(value, time(), tzinfo=None)
    return value.date() if is_day else value


def _spelt_as(sheet: Sheet, name: str, known: Collection[str]) -> dict[str, str]:
    """Match cells with categories: exactly, even if one looks missing, or else in any case."""
    forms = (lambda one: inert(cleaned(one)), cleaned, str)
    exact = {form(one): one for form in forms for one in sorted(known)}
    alike = groupby(lambda one: folded(cleaned(one)), known) if sheet.options.merge_case else {}
    matches = [
        (cell, alike.get(folded(cell)) or alike.get(folded(_unguarded(cell)), []))
        for cell in sheet.present(name)
        if alike
    ]
    if sheet.options.separator is None:  # A workbook holds the code 02134 as the number 2134.
        codes = groupby(Decimal, filter(PLAIN.fullmatch, known))
        numbers = filter(PLAIN.fullmatch, sheet.present(name) if codes else ())
        matches += ((cell, codes.get(Decimal(cell), [])) for cell in numbers)
    return {cell: found[0] for cell, found in matches if len(found) == 1} | {
        cell: exact[cell] for cell in sheet.distinct(name) if cell and cell in exact
    }


def _unguarded(cell: str) -> str:
    """Take off the apostrophe that `inert` puts on, so that the command's output reads back."""
    return cell[1:] if cell.startswith("'") and inert(cell[1:]) == cell else cell
