"""Reading a column as the type that all its cells show, or that a record class says it has."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, Final, TypeVar

import numpy as np
from toolz import groupby

from foldtree._core.errors import DataError, Option, describe, warn
from foldtree._data.annotations import MISFIT, Allowed, fitted
from foldtree._data.arrays import Coded, Numbers, from_cells
from foldtree._data.columns import Column
from foldtree._data.csv.conventions import (
    MARKS,
    ORDERS,
    Convention,
    Readings,
    check_centuries,
    number_readings,
    plain_numbers,
    respelt,
    settled_dates,
    settled_numerals,
)
from foldtree._data.csv.literals import (
    CODE,
    TRUTH,
    folded,
    number_of,
    numbers_of,
    value_of,
)
from foldtree._data.csv.sheet import Sheet, TypedCells
from foldtree._data.labels import loosely

S = TypeVar("S")
V = TypeVar("V")

_RARE: Final = 0.1
"""The share of rows up to which odd cells are mistakes, and not what the column is made of."""
_FEW_WORDS: Final = 3
_MANY_VALUES: Final = 5
_MANY_CODES: Final = 10
_MANY_CLASSES: Final = 20
_SAMPLE: Final = 1_000
"""So many rows of a column, if they are mostly different words, show that it is text."""

TEXT: Final = Allowed((str,), optional=True)

_TRUTH: Final = {"true": True, "false": False}
_SPREADSHEET_ERROR: Final = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{3,}")
_NO_WORD: Final = re.compile(rf"{_SPREADSHEET_ERROR.pattern}|[-–—.]+")
_FRACTION: Final = re.compile(r"[.,][0-9]")
_SECTION: Final = re.compile(r"[0-9]+(?:[.,](?:0|[1-9][0-9]*))?")
_CALENDAR: Final = re.compile(r"[0-2][0-9]|3[01]")
_CALENDAR_NAME: Final = re.compile(r"month|day|hour", re.IGNORECASE)
_QUANTITY: Final = re.compile(r"[-+]?[0-9][0-9.,]* ?([^\W\d][^\d]{0,11}|°[CF]?)")


def column_in(sheet: Sheet, name: str, allowed: Allowed) -> Column:
    """Read a column as `allowed` says, or from its own cells if that allows anything."""
    if allowed.anything:
        return _inferred(sheet, name)
    only = None if allowed.choices else allowed.classes
    if only == (float,) and (numbers := plain_numbers(sheet, name)) is not None:
        return numbers
    if only == (datetime,) and (times := sheet.columns[name].times(sheet.options.blanks)):
        return times
    return sheet.column(name, declared(sheet, name, allowed))


def typed_in(sheet: Sheet, cells: TypedCells) -> Column:
    """Give a column as its file has typed it, less the values that stand for none."""
    if not sheet.options.missing:
        return cells.values
    gone = sheet.options.blanks - {""}
    pairs = zip(cells.coded.categories, cells.distinct.categories, strict=True)
    kept = tuple(None if text in gone else value for text, value in pairs)
    return _packed(sheet.marked(Coded(cells.distinct.codes, kept)))


def _packed(column: Coded) -> Column:
    distinct = from_cells(column.categories)
    return distinct.take(column.codes) if isinstance(distinct, Numbers) else column


def numbers_in(sheet: Sheet, name: str) -> Column:
    """Read a column as numbers, even if they look like codes."""
    if isinstance(typed := sheet.columns[name], TypedCells):
        column = typed_in(sheet, typed)
        if all(one is None or type(one) in (int, float, Decimal) for one in column):
            return column
    if (numbers := plain_numbers(sheet, name)) is not None:
        return numbers
    cells = sheet.present(name)
    numerals = settled_numerals(sheet, name, number_readings(sheet, cells))
    if stray := next((cell for cell in cells if cell not in numerals), None):
        raise DataError(
            f"{sheet.holding(name, stray)}, which is no number. Correct it, or pass ",
            Option("missing", [*sheet.options.markers, stray]),
            " if it means no value.",
            *sheet.header_hint(name, stray),
        )
    return sheet.column(name, dict(zip(numerals, numbers_of(list(numerals.values())), strict=True)))


def categories_in(sheet: Sheet, name: str, *, may_be_amounts: bool) -> Column:
    """Read labels or categories, among which 01 is a code, and 1.1 and 1.10 are two."""
    return _inferred(sheet, name, _MANY_CLASSES if may_be_amounts else math.inf)


def _inferred(sheet: Sheet, name: str, most_classes: float = 0) -> Column:
    """Read a column as all bools, numbers, dates or text. It may hold up to so many classes."""
    if isinstance(column := sheet.columns[name], TypedCells):
        return typed_in(sheet, column)
    if quick := plain_numbers(sheet, name) or column.times(sheet.options.blanks):
        return quick
    if (step := len(sheet.lines) // _SAMPLE) > 1:
        spread = column.take(np.arange(0, len(sheet.lines), step)).coded.categories
        found = (read for ways in (MARKS, ORDERS) for read in ways.each_way(sheet, spread).values())
        if len(spread) > _SAMPLE / 2 and not any(found):
            _warn_of_doubtful_text(sheet, name, list(filter(None, spread)))
            return column.words(sheet.options.blanks) or _words(sheet, name, sheet.present(name))
    cells = sheet.present(name)
    if all(cell.lower() in _TRUTH for cell in cells):
        return sheet.column(name, {cell: _TRUTH[cell.lower()] for cell in cells})
    is_calendar = all(map(_CALENDAR.fullmatch, cells)) and not most_classes
    is_calendar &= len(cells) > _MANY_VALUES or bool(_CALENDAR_NAME.search(name))
    if not is_calendar and (codes := list(filter(CODE.fullmatch, cells))):
        _warn_of_codes(sheet, name, cells, codes)
        return _words(sheet, name, cells)
    numbers = number_readings(sheet, cells)
    if _is_all(sheet, name, cells, MARKS, numbers, "numbers"):
        numerals = settled_numerals(sheet, name, numbers)
        values = dict(zip(numerals, numbers_of(list(numerals.values())), strict=True))
        if _are_sections(sheet, name, values, most_classes):
            return _words(sheet, name, cells)
        return _packed(sheet.column(name, values))
    if _is_all(sheet, name, cells, ORDERS, dates := ORDERS.readings(sheet, cells), "dates"):
        return sheet.column(name, _dates(sheet, name, dates))
    _warn_of_doubtful_text(sheet, name, cells)
    return _words(sheet, name, cells)


def _dates(sheet: Sheet, name: str, readings: Readings[bool, date]) -> dict[str, date]:
    check_centuries(sheet, name, dates := settled_dates(sheet, name, readings))
    return dates


def _words(sheet: Sheet, name: str, cells: Sequence[str]) -> Coded:
    changed = {**dict.fromkeys(sheet.blanks(name)), **respelt(sheet, name, cells)}
    written = sheet.columns[name].coded
    return Coded(written.codes, tuple(map(changed.get, written.categories, written.categories)))


def _are_sections(sheet: Sheet, name: str, values: Mapping[str, Any], most_classes: float) -> bool:
    """Say whether 1.1 and 1.10 are two values, as sections and versions are, or refuse to guess."""
    spellings = groupby(values.__getitem__, values)
    twins = {
        value: list(by_length.values())
        for value, cells in spellings.items()
        if len(cells) > 1 and value not in sheet.options.blank_numbers
        if len(by_length := {sum(map(str.isdigit, cell)): cell for cell in cells}) > 1
    }
    # But 1 and 1.0 come of two programs' writing one number.
    fractions = [cells for one, cells in twins.items() if abs(one) < 2**53 and one != int(one)]
    if fractions and len(spellings) <= most_classes:
        return True
    for first, second, *_ in (fractions or list(twins.values()) * bool(most_classes))[:1]:
        both = f"{sheet.holding(name, second)}, and also {describe(first)}."
        as_text = Option("text", [name]), " if they are two values."
        # Only amounts have a sign, a unit or a fraction such as .05.
        if fractions and all(map(_SECTION.fullmatch, values)):
            as_numbers = Option("numbers", [name]), " if they are one number, or "
            raise DataError(f"{both} Pass ", *as_numbers, *as_text)
        warn(f"{both} They were read as one number: pass ", *as_text)
    return False


def _is_all(
    sheet: Sheet,
    name: str,
    cells: Sequence[str],
    ways: Convention[S, V],
    readings: Readings[S, V],
    kind: str,
) -> bool:
    """Say whether every cell was read. Refuse two conventions, and a few strays among the rest."""
    way, read = next(iter(readings.items()))
    [other] = ways.styles.keys() - {way}
    if not (strays := [cell for cell in cells if cell not in read] if read else cells):
        return True
    if all(ways.read(cell, other) for cell in strays):
        usual = next((cell for cell in read if not ways.read(cell, other)), None)
        rest = f"{describe(usual)} has" if usual else "the column is read with"
        raise DataError(
            f"{sheet.holding(name, strays[0])}, which has {ways.styles[other]}, but {rest}"
            f" {ways.styles[way]}. Write them all one way, or pass ",
            Option("text", [name]),
            ".",
        )
    if not read:
        return False
    rows = sheet.tally(name)
    stray_rows, read_rows = (sum(map(rows.__getitem__, group)) for group in (strays, read))
    if (
        stray_rows <= _RARE * (stray_rows + read_rows)
        or stray_rows == 1 < read_rows
        or (len(strays) <= _FEW_WORDS and len(read) >= _MANY_VALUES)
        or (len(strays) <= _FEW_WORDS and len(read) > 1 and any(map(_FRACTION.search, read)))
        or all(map(_NO_WORD.fullmatch, strays))
    ):
        raise DataError(
            f"{sheet.holding(name, strays[0])}, among {kind} such as {describe(next(iter(read)))}."
            " Correct it, pass ",
            Option("missing", [*sheet.options.markers, strays[0]]),
            " if it means no value, or pass ",
            Option("text", [name]),
            " to read the column as text.",
            *sheet.header_hint(name, strays[0]),
        )
    return False


def _warn_of_codes(sheet: Sheet, name: str, cells: list[str], codes: list[str]) -> None:
    rows = sheet.tally(name)
    is_rare = sum(rows[code] for code in codes) <= _RARE * sum(rows[cell] for cell in cells)
    if len(cells) >= _MANY_CODES or (is_rare and len(set(map(len, cells))) > 1):
        numerals = next(iter(number_readings(sheet, cells).values()))
        if len(numerals) == len(cells):
            warn(
                f"{sheet.holding(name, codes[0])}, which looks like a code, so the column was read"
                " as text. Pass ",
                Option("numbers", [name]),
                " if it holds amounts, or ",
                Option("text", [name]),
                ".",
            )


def _warn_of_doubtful_text(sheet: Sheet, name: str, cells: list[str]) -> None:
    as_text = Option("text", [name])
    if len(cells) >= _MANY_VALUES and all(map(_QUANTITY.fullmatch, cells)):
        units = {_QUANTITY.sub(r"\1", cell) for cell in cells}
        if len(units) == 1:
            warn(
                f"{sheet.holding(name, cells[0])}, so it was read as text. Move"
                f" {describe(units.pop())} to the header to get numbers, or pass ",
                as_text,
                ".",
            )
    if failed := next(filter(_SPREADSHEET_ERROR.fullmatch, cells), None):
        warn(
            f"{sheet.holding(name, failed)}, a spreadsheet's error, which was read as text."
            " Correct it, or pass ",
            Option("missing", [*sheet.options.markers, failed]),
            ".",
        )
    if all(len(cell) > 1 and cell[0] == cell[-1] == "'" for cell in cells):
        warn(
            f"{sheet.holding(name, cells[0])}. Its single quotes were kept, so the column is text."
            " Remove them or use double quotes, or pass ",
            as_text,
            ".",
        )
    ends = [one for one in cells if one[-1] == "."]
    known = set(cells if ends else ())
    if stopped := next((one for one in ends if one[:-1] in known), None):
        warn(
            f"{sheet.holding(name, stopped)}, and also {describe(stopped[:-1])}. They were read as"
            " two values: correct one, or pass ",
            as_text,
            ".",
        )


def declared(sheet: Sheet, name: str, allowed: Allowed) -> Mapping[str, object]:
    """Give the value of each cell that isn't missing. A cell that doesn't fit stays text."""
    enums = [cls for cls in allowed.classes if issubclass(cls, Enum)]
    choices = [*allowed.choices, *(member for cls in enums for member in cls)]
    values = _named_choices(sheet, name, choices)
    classes = {*allowed.classes, *(type(_value_of(choice)) for choice in choices)}

    def unread() -> list[str]:
        return [cell for cell in sheet.present(name) if cell not in values]

    def keep(pairs: Iterable[tuple[str, object]]) -> None:
        fits = ((cell, fitted(allowed, value)) for cell, value in pairs)
        values.update((cell, value) for cell, value in fits if value is not MISFIT)

    if classes & {int, float, Decimal}:
        numerals = settled_numerals(sheet, name, number_readings(sheet, unread()))
        keep((cell, number_of(numeral, classes)) for cell, numeral in numerals.items())
    if bool in classes:
        keep((cell, TRUTH[cell.lower()]) for cell in unread() if cell.lower() in TRUTH)
    if classes & {date, datetime}:
        keep(_dates(sheet, name, ORDERS.readings(sheet, unread())).items())
    for cls in classes - {str, bool, int, float, Decimal, date, datetime, *enums}:
        keep((cell, one) for cell in unread() if (one := value_of(cell, cls)) is not None)
    rest = unread()
    is_free_text = str in allowed.classes and not choices
    spelt = respelt(sheet, name, rest) if is_free_text else {}
    return values | dict(zip(rest, rest, strict=True)) | spelt


def _value_of(choice: object) -> object:
    return choice.value if isinstance(choice, Enum) else choice


def _named_choices(sheet: Sheet, name: str, choices: list[object]) -> dict[str, object]:
    """Match cells with choices: exactly, then in any case, then by a member's name."""
    exact = {text: one for one in choices if isinstance(text := _value_of(one), str) and text}
    members = {one.name: one for one in choices if isinstance(one, Enum) and one.name}
    by_case: dict[str, list[object]] = {}
    for text, choice in exact.items():
        by_case.setdefault(folded(text), []).append(choice)
    by_name = {loosely(text): member for text, member in members.items()}
    # A choice such as "NA" is a value, though it looks missing.
    found = {cell: exact[cell] for cell in sheet.distinct(name) if cell in exact}
    for cell in sheet.present(name) if choices else ():
        if cell in found:
            continue
        if cell in members:
            found[cell] = members[cell]
        elif sheet.options.merge_case and len(alike := by_case.get(folded(cell), [])) == 1:
            found[cell] = alike[0]
        elif sheet.options.merge_case and by_name and loosely(cell) in by_name:
            found[cell] = by_name[loosely(cell)]
    return found
