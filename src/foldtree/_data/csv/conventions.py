"""Reading a column's numbers, dates or words in the one convention that it, or the file, shows."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time
from itertools import pairwise
from typing import Final, Generic, TypeAlias, TypeVar

import numpy as np
from attrs import evolve, frozen
from toolz import groupby

from foldtree._core.errors import DataError, Option, Part, describe, warn
from foldtree._data.arrays import Numbers
from foldtree._data.csv.literals import (
    COULD_BE_DATE,
    COULD_BE_NUMBER,
    FIRST_YEAR,
    PLAIN,
    UNIT,
    DecimalMark,
    folded,
    has_short_year,
    moment,
    numeral,
)
from foldtree._data.csv.sheet import Sheet, TypedCells

S = TypeVar("S")
V = TypeVar("V")

Readings: TypeAlias = dict[S, dict[str, V]]
"""For each setting of an option that is still possible, the value of each cell that it reads."""


@frozen
class Convention(Generic[S, V]):
    """Two ways to write a kind of value, and the option that says which one a file uses."""

    option: str
    read: Callable[[str, S], V | None]
    styles: Mapping[S, str]
    """Each setting of the option, in words."""
    doubt: str
    could_be: re.Pattern[str]
    """A quick test that spares most words the full one."""
    alike: Mapping[int, int]
    """Makes the same those characters that never decide whether a cell can be read."""

    def each_way(self, sheet: Sheet, cells: Sequence[str]) -> Readings[S, V]:
        """Read cells in every way that the options leave open."""
        given, cells = getattr(sheet.options, self.option), list(filter(self.could_be.match, cells))
        return {
            way: {cell: value for cell in cells if (value := self.read(cell, way)) is not None}
            for way in self.styles
            if given in (None, way)
        }

    def readings(self, sheet: Sheet, cells: Sequence[str]) -> Readings[S, V]:
        """Keep the way that reads the most cells, or both if they read the same ones apart."""
        found = self.each_way(sheet, cells)
        first, last = (list(found.values())[at] for at in (0, -1))
        if first.keys() == last.keys() and first != last:
            return found
        return dict([max(found.items(), key=lambda pair: len(pair[1]))])

    def shown_by(self, sheet: Sheet) -> S | None:
        """Give the setting of an earlier file, or else the only one that some column needs."""
        earlier: S | None = getattr(sheet.earlier, self.option)
        if earlier is not None:
            return earlier
        if (needed := sheet.evidence.get(self.option)) is None:
            needed = sheet.evidence[self.option] = set()
            for name, column in sheet.columns.items():
                if not isinstance(column, TypedCells):
                    fits = [way for way in self.styles if self._reads(sheet, name, way)]
                    needed.update(fits if len(fits) == 1 else [])
        return next((way for way in self.styles if needed == {way}), None)

    def _reads(self, sheet: Sheet, name: str, way: S) -> bool:
        seen, blanks = set[str](), sheet.options.blanks
        for cells in sheet.batches(name):
            forms = set("\n".join(set(cells) - blanks).translate(self.alike).split("\n")) - seen
            if not all(self.read(cell, way) for cell in forms if cell):
                return False
            seen |= forms
        return True

    def undecided(self, sheet: Sheet, name: str, readings: Readings[S, V]) -> tuple[Part, ...]:
        """Word the doubt between two readings."""
        (one, first), (other, second) = readings.items()
        cell = next(cell for cell in first if first[cell] != second[cell])
        return (
            f"{sheet.holding(name, cell)}, and nothing in the file tells {self.doubt}. Pass ",
            Option(self.option, one),
            f" for {first[cell]} or ",
            Option(self.option, other),
            f" for {second[cell]}.",
        )


MARKS: Final = Convention[DecimalMark, str](
    "decimal",
    numeral,
    {".": "a decimal point", ",": "a decimal comma"},
    "the decimal mark from a thousands mark",
    COULD_BE_NUMBER,
    str.maketrans("23456789", "1" * 8),
)
ORDERS: Final = Convention(
    "day_first",
    moment,
    {True: "the day first", False: "the month first"},
    "day from month",
    COULD_BE_DATE,
    {},
)


_NOT_THOUSANDS: Final = re.compile(
    r"[.,](?:(?![0-9]{3}(?![0-9]))|(?<=[0-9]{4}.)|(?<=0.)(?<![0-9]..))"
)
_ENDS_IN_ZERO: Final = re.compile(r"[.,][0-9]{2}0")
_HUNDREDS: Final = re.compile(r"^[0-9]{3}$", re.MULTILINE)
_HUNDREDS_AND_MORE: Final = re.compile(r"[0-9]{3}[.,]")
_CURRENCIES: Final = {".": re.compile("[$£¥₹]"), ",": re.compile("€")}


def _looks_grouped(mark: DecimalMark, cells: str) -> bool:
    """Say whether whole numbers hint that the mark in the rest, one to a line, is for thousands."""
    # Whoever pads 4.900 with zeros pads 900 too, and 900 is far from 4.123 but near to 4123.
    is_far = _HUNDREDS.search(cells) and not _HUNDREDS_AND_MORE.search(cells)
    return cells.count(mark) <= cells.count("\n") and bool(is_far or _ENDS_IN_ZERO.search(cells))


def _is_beyond_doubt(sheet: Sheet, mark: DecimalMark, cells: str) -> bool:
    """Say whether the one mark in these plain numbers, one to a line, must be a decimal mark."""
    if sheet.options.decimal or mark not in cells or _NOT_THOUSANDS.search(cells):
        return True
    is_usual = (sheet.options.separator, mark) in ((",", "."), (";", ","))
    is_implied = is_usual and not _looks_grouped(mark, cells)
    if is_implied and mark == "." and sheet.earlier.decimal is None:
        return True
    return MARKS.shown_by(sheet) in (mark, None if is_implied else mark)


def plain_numbers(sheet: Sheet, name: str) -> Numbers | None:
    """Read a whole column at once, if its numbers have no unit, grouping or leading zero."""
    cells, options = sheet.columns[name], sheet.options
    first = "\n".join(cells.texts(0, 100))
    mark = options.decimal or ("," if options.separator != "," and "," in first else ".")
    if (numbers := cells.numbers(mark, options.blanks)) is None:
        return None
    if numbers.values.dtype.kind == "f":
        is_clear = mark in first and _NOT_THOUSANDS.search(first) and not options.blank_numbers
        if not is_clear and not _is_beyond_doubt(sheet, mark, "\n".join(sheet.present(name))):
            return None
        sheet.used.setdefault("decimal", set()).add(mark)
    if blank := [one for one in options.blank_numbers if type(one) is float]:
        missing = np.isin(numbers.values, blank) | (numbers.missing is not None and numbers.missing)
        return evolve(numbers, missing=missing if missing.any() else None)
    return numbers


def number_readings(sheet: Sheet, cells: Sequence[str]) -> Readings[DecimalMark, str]:
    """Find the cells that are numbers, with a decimal point or a decimal comma."""
    is_plain = sheet.options.decimal != "," and all(map(PLAIN.fullmatch, cells))
    if is_plain and _is_beyond_doubt(sheet, ".", "\n".join(cells)):
        return {".": dict(zip(cells, cells, strict=True))}
    return MARKS.readings(sheet, cells)


def _likelier_mark(sheet: Sheet, name: str, readings: Readings[DecimalMark, str]) -> DecimalMark:
    """Choose a mark for numbers such as 1.234, where nothing in the file shows it."""
    cells, doubt = "\n".join(readings["."]), MARKS.undecided(sheet, name, readings)
    usual: DecimalMark = "," if sheet.options.separator == ";" else "."
    if _CURRENCIES[usual].search(cells):  # $52,140 is written with a decimal point.
        return usual
    if ("," in cells) != (usual == ",") or _looks_grouped(usual, cells):
        raise DataError(*doubt)
    if sheet.options.separator not in (",", ";", None):
        warn(*doubt, " It was read with ", MARKS.styles[usual], ".")
    return usual


def settled_numerals(
    sheet: Sheet, name: str, readings: Readings[DecimalMark, str]
) -> dict[str, str]:
    """Choose one reading of a column's numbers, or name the doubt."""
    if len(readings) > 1:
        mark = MARKS.shown_by(sheet) or _likelier_mark(sheet, name, readings)
        readings = {mark: readings[mark]}
    [(mark, numerals)] = readings.items()
    if any("." in cell or "," in cell for cell in numerals):
        sheet.used.setdefault("decimal", set()).add(mark)
    if mark == sheet.options.separator and mark not in (
        sheet.options.decimal,
        sheet.earlier.decimal,
    ):
        cell = next((one for one in numerals if "," in one), min(numerals))
        warn(
            f"{sheet.holding(name, cell)}, which was read as {numerals[cell]}. Pass ",
            Option("decimal", ","),
            " if that is right, or ",
            Option("text", [name]),
            " if not.",
        )
    _check_one_unit(sheet, name, numerals)
    return numerals


def _check_one_unit(sheet: Sheet, name: str, numerals: dict[str, str]) -> None:
    if UNIT.search("".join(numerals)):
        examples = {"".join(UNIT.findall(cell)): cell for cell in reversed(numerals)}
        if "%" not in examples:  # An amount may go without its currency, but 5 is not 5%.
            examples.pop("", None)
        if len(examples) > 1:
            odd, other, *_ = examples.values()
            raise DataError(
                f"{sheet.holding(name, odd)}, and also {describe(other)}. Write its numbers in one"
                " unit, or pass ",
                Option("text", [name]),
                ".",
            )


def settled_dates(sheet: Sheet, name: str, readings: Readings[bool, date]) -> dict[str, date]:
    """Choose one reading of a column's dates, all of one kind, or refuse to guess."""
    day_first = min(readings) if len(readings) == 1 else ORDERS.shown_by(sheet)
    if day_first is None:
        raise DataError(*ORDERS.undecided(sheet, name, readings))
    dates = readings[day_first]
    if any(moment(cell, not day_first) != one for cell, one in dates.items()):
        sheet.used.setdefault("day_first", set()).add(day_first)
    if not any(isinstance(one, datetime) for one in dates.values()):
        return dates
    times = {
        cell: one if isinstance(one, datetime) else datetime.combine(one, time())
        for cell, one in dates.items()
    }
    by_zone = {one.tzinfo is None: cell for cell, one in reversed(times.items())}
    if len(by_zone) > 1:
        raise DataError(
            f"{sheet.holding(name, by_zone[True])}, which has no time zone, and also"
            f" {describe(by_zone[False])}. Give every time a zone, or none."
        )
    return dict(times)


def check_centuries(sheet: Sheet, name: str, dates: Mapping[str, date]) -> None:
    """Refuse years of two digits if other centuries would bring them closer together."""
    if not (short := {one.year: cell for cell, one in dates.items() if has_short_year(cell)}):
        return
    years, span = sorted(short), f"{FIRST_YEAR} to {FIRST_YEAR + 99}"
    if any(later - year > years[0] + 100 - years[-1] for year, later in pairwise(years)):
        raise DataError(
            f"{sheet.holding(name, short[years[0]])}, and also {describe(short[years[-1]])}, and"
            " nothing tells their centuries. Write the years with four digits, or pass ",
            Option("text", [name]),
            ".",
        )
    warn(
        f"{sheet.holding(name, short[years[0]])}. Years of two digits were read as {span}: write"
        " all four if that is wrong."
    )


def respelt(sheet: Sheet, name: str, cells: Sequence[str]) -> dict[str, str]:
    """Give the commonest spelling, or the first on a tie, of each cell that has several."""
    text = "|".join(cells)
    # Most text has no odd letter or space, and can be folded all at once.
    is_simple = text.isascii() and "  " not in text and text.isprintable()
    if not sheet.options.merge_case or (is_simple and text in (text.lower(), text.upper())):
        return {}
    if len(set(map(str.lower if is_simple else folded, cells))) == len(cells):
        return {}
    rows = sheet.tally(name)
    groups = [
        sorted(group, key=lambda cell: (-rows[cell], cell))
        for group in groupby(folded, cells).values()
        if len(group) > 1
    ]
    others = sum(len(group) - 1 for group in groups) - 1
    likewise = f", and likewise {others:,} more spelling{'s' * (others > 1)}" if others else ""
    usual, other, *_ = groups[0]
    warn(
        f"{sheet.holding(name, other)}, which was read as {describe(usual)}{likewise}. Pass ",
        Option("merge_case", False),
        " to keep them apart.",
    )
    return {cell: group[0] for group in groups for cell in group}
