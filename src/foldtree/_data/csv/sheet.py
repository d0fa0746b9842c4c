"""A file's cells by column, before they are given a meaning."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, Final

import numpy as np
from attrs import evolve, field, frozen

from foldtree._core.errors import DataError, Option, Part, describe
from foldtree._data.arrays import Coded, Numbers, coded
from foldtree._data.columns import Column, take
from foldtree._data.csv.literals import DecimalMark
from foldtree._data.csv.options import UNSTATED, ReadingOptions
from foldtree._kernel.dtypes import Ints

OTHER_SEPARATOR: Final[tuple[Part, ...]] = (
    " If another character separates its cells, pass ",
    Option("separator", " "),
    " or so.",
)
_LETTER_CODE: Final = re.compile("[A-Z]{2,5}")
_LIKE_NA: Final = re.compile("(?!NO|OK)[A-Z]{2}|EMEA|APAC|LATAM")


class Cells(ABC):
    """One column of a file. The methods that may give `None` are shortcuts for large ones."""

    @property
    @abstractmethod
    def coded(self) -> Coded:
        """Each cell's text once, so that work is done for each value and not for each row."""

    @abstractmethod
    def take(self, rows: Ints) -> "Cells":
        """Keep these rows."""

    def texts(self, start: int, stop: int) -> list[str]:
        """Give the text of some rows."""
        return list(Coded(self.coded.codes[start:stop], self.coded.categories))

    def numbers(self, mark: DecimalMark, blanks: Collection[str]) -> Numbers | None:
        """Give the values, if all are plain numbers and none is written in two ways."""
        return None

    def words(self, blanks: Collection[str]) -> Coded | None:
        """Give the cells as they are, if no two can be spellings of one word."""
        return None

    def times(self, blanks: Collection[str]) -> Numbers | None:
        """Give the values, if all are times in ISO 8601."""
        return None


@frozen(eq=False)
class TypedCells(Cells):
    """Values that the file itself has typed. Their text serves messages and output."""

    values: Column

    @cached_property
    def distinct(self) -> Coded:
        """The values, in the order of their texts in `coded`."""
        return coded(self.values)

    @cached_property
    def coded(self) -> Coded:
        texts = ("" if one is None else str(one) for one in self.distinct.categories)
        return Coded(self.distinct.codes, tuple(texts))

    def take(self, rows: Ints) -> "TypedCells":
        return TypedCells(take(self.values, rows.tolist()))


@frozen(eq=False)
class Sheet:
    """The named columns of a file, and what a message needs to point into it."""

    source: str
    columns: Mapping[str, Cells]
    lines: Ints
    """The line on which each row starts."""
    options: ReadingOptions
    """Those that were given, with the encoding and the separator if the file is text."""
    earlier: ReadingOptions = UNSTATED
    """How a file like this was read before, which settles what this one leaves in doubt."""
    header_line: int = 0
    line_name: str = "line"
    used: dict[str, set[Any]] = field(factory=dict)
    """The settings of `decimal` and `day_first` that columns have been read with so far."""
    evidence: dict[str, set[object]] = field(factory=dict)
    """The settings of an option that some column needs, kept so that the file is searched once."""

    def reading(self) -> ReadingOptions:
        """Give the options with all that was found filled in. Ask once the columns are typed."""
        found = {option: min(ways) for option, ways in self.used.items() if len(ways) == 1}
        return evolve(self.options, missing=self.options.markers, **found)

    def locate(self, row: int) -> str:
        """Word the place of a row."""
        return f"{self.line_name} {self.lines[row]} of {self.source}"

    def holding(self, name: str, cell: str) -> str:
        """Word where a cell first appears in a column, as the start of a message."""
        row = next(at for at, one in enumerate(self.columns[name].coded) if one == cell)
        return f"Column {describe(name)} holds {describe(cell)} in {self.locate(row)}"

    def distinct(self, name: str) -> tuple[str, ...]:
        """Give each of a column's cells once."""
        return self.columns[name].coded.categories

    def blanks(self, name: str) -> frozenset[str]:
        """Give the cells that mean no value in a column. Among codes such as EU, NA is a code."""
        blanks, cells = self.options.blanks, self.distinct(name)
        if self.options.missing is not None or "NA" not in cells:
            return blanks
        codes = [cell for cell in cells if cell not in blanks]
        are_codes = all(map(_LETTER_CODE.fullmatch, codes)) and any(map(_LIKE_NA.fullmatch, codes))
        return blanks - {"NA"} if are_codes else blanks

    def present(self, name: str) -> list[str]:
        """Give a column's distinct cells, other than the missing ones."""
        blanks = self.blanks(name)
        return [cell for cell in self.distinct(name) if cell not in blanks]

    def batches(self, name: str, size: int = 20_000) -> Iterator[list[str]]:
        """Yield a column's cells, many at a time."""
        return (self.columns[name].texts(at, at + size) for at in range(0, len(self.lines), size))

    def tally(self, name: str) -> dict[str, int]:
        """Count the rows that hold each cell of a column."""
        counts = np.bincount(self.columns[name].coded.codes, minlength=len(self.distinct(name)))
        tally = dict.fromkeys(self.distinct(name), 0)
        for cell, count in zip(self.distinct(name), counts.tolist(), strict=True):
            tally[cell] += count  # Typed values that differ may have one text.
        return tally

    def column(self, name: str, values: Mapping[str, object]) -> Coded:
        """Make a column of each cell's value. A cell that has none is missing."""
        found = tuple(map(values.get, self.distinct(name)))
        return self.marked(Coded(self.columns[name].coded.codes, found))

    def marked(self, column: Coded) -> Coded:
        """Make missing the numbers that stand for no value."""
        if not (blank := self.options.blank_numbers):
            return column
        kinds, values = (int, float, Decimal), column.categories
        kept = (None if type(one) in kinds and one in blank else one for one in values)
        return Coded(column.codes, tuple(kept))

    def take(self, rows: Sequence[int] | Ints) -> "Sheet":
        """Keep these rows."""
        at = np.asarray(rows, np.intp)
        columns = {name: one.take(at) for name, one in self.columns.items()}
        return evolve(self, columns=columns, lines=self.lines.take(at), evidence={})

    def check_has_rows(self) -> None:
        """Refuse a file that is only a header."""
        if not len(self.lines):
            raise DataError(f"{self.source} has a header but no rows. Add a row for each sample.")

    def hint(self) -> tuple[Part, ...]:
        """Word the option that may help when a column can't be found."""
        if self.options.columns is not None or not self.header_line:
            return ()
        if len(self.columns) == 1:
            return OTHER_SEPARATOR
        other = f" If line {self.header_line} is not the header, pass ", Option("header")
        return *other, " with the right line, or ", Option("columns", ...), " if there is none."

    def header_hint(self, name: str, cell: str) -> tuple[Part, ...]:
        """Word the options that help if an odd cell is in a second row of the header."""
        if not self.header_line or self.columns[name].texts(0, 1) != [cell]:
            return ()
        line = int(self.lines[0])
        return (
            f" If line {line} belongs to the header, pass ",
            Option("header", line),
            " to take the names from it, or ",
            Option("header", [*(self.options.header or [self.header_line]), line]),
            " to leave it out.",
        )
