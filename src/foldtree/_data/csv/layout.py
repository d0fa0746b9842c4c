"""Finding the table among a file's rows: its header, and the rows that are samples."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Final, TypeAlias

import numpy as np
from attrs import frozen

from foldtree._core.display import counted
from foldtree._core.errors import DataError, Option, Part, describe, parts_of, warn
from foldtree._data.csv.literals import PADDING, cleaned
from foldtree._data.csv.margins import check_one_header, notes_in, without_totals
from foldtree._data.csv.options import ReadingOptions
from foldtree._data.csv.sheet import OTHER_SEPARATOR, Cells, Sheet
from foldtree._data.labels import loosely
from foldtree._kernel.dtypes import Ints

if TYPE_CHECKING:
    from foldtree._data.csv.arrow import TextCells

NumberedRow: TypeAlias = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""

MAX_COLUMNS: Final = 20_000
_NOTE: Final = re.compile(r"[*#]|[^\W\d][\w ]*: ")
_EMPTY: Final = re.compile(r'[\s,;|"\x1f]*')
HEAD: Final = 200
"""How many rows are looked at to find the separator and the header."""


@frozen
class Header:
    """The row of names, to which every other row is made to fit."""

    names: list[str]
    cells: list[str]
    """The row as it is written, by which a repeat of it is known."""
    line: int
    end: int
    """The last line that belongs to it, or 0 if the file has no header."""
    usual: int
    """How many cells most rows have. A separator may end every row, or the header alone."""
    place: str
    source: str

    @property
    def width(self) -> int:
        return max(len(self.names), self.usual)

    @property
    def named(self) -> int:
        """How many cells a row needs to reach the last name."""
        return next((at for at in range(len(self.names), 0, -1) if self.names[at - 1]), 0)

    def fits(self, count: int, text: str) -> bool:
        """Say whether a row of so many cells reaches the last name, is empty or may be a note."""
        # A spare separator on one row alone means that its cells have shifted.
        is_note = count < 2 or (count < self.named and _NOTE.match(text))
        return bool(self.named <= count <= self.width or is_note or _EMPTY.fullmatch(text))

    def misfit(self, line: int, cells: list[str]) -> DataError:
        """Word the refusal of a row with too few or too many cells."""
        if len(cells) < self.named:
            fault = f"It stops before column {describe(self.names[len(cells)])}"
            remedy = "Add the missing cells, even if empty, or delete the line if it is a note"
        else:
            fault = f"{describe(cells[self.named])} is past the last column"
            remedy = "Put quotes around any cell that holds the separator, or name every column"
        is_first = self.line and line == self.end + 1
        return DataError(
            f"Line {line} of {self.source} has {counted(len(cells), 'cell')}, but {self.place}"
            f" names {self.named}. {fault}. {remedy}.",
            *((" If it is the header, pass ", Option("header", line), ".") if is_first else ()),
        )


def is_filled(cells: list[str]) -> bool:
    """Say whether a row has anything in it."""
    return bool("".join(cells).strip(PADDING))


def header_in(
    head: Sequence[NumberedRow],
    source: str,
    options: ReadingOptions,
    expected: Collection[str],
    earlier: ReadingOptions,
) -> Header:
    """Find the header among the first filled rows, or take it from the options."""
    given, columns = options.header, options.columns
    if given and given[0] not in dict(head):
        raise DataError(Option("header"), f" names line {given[0]}, where {source} has no row.")
    if not head:
        raise DataError(f"{source} is empty. It needs a header and a row for each sample.")
    if columns is None and earlier.columns and not given:
        found = {loosely(cleaned(cell)) for _, cells in head for cell in cells}
        columns = earlier.columns if found.isdisjoint(map(loosely, expected)) else None
    if given:
        line, cells = given[0], dict(head)[given[0]]
    else:
        line, cells = head[0 if columns is not None else _header_position(head, expected, source)]
    if columns is None:
        place = f"the header on line {line}"
        hint = " If another line is the header, pass ", Option("header"), " with its number."
        names = checked_names(cells, f"{place} of {source}", *hint)
    else:
        names = checked_names(columns, place := "the columns option")
        if not given and [loosely(cleaned(cell)) for cell in cells] != list(map(loosely, names)):
            line, cells = 0, names
    end = max(given, default=line)
    below = [row for row in head if row[0] > end]
    usual = _usual_width(
        [row for row in below if len(row[1]) > 1 and not _NOTE.match(row[1][0])] or below
    ) or len(names)
    header = Header(names, [one.strip(PADDING) for one in cells], line, end, usual, place, source)
    if usual < header.named or usual > MAX_COLUMNS + 1:
        error = header.misfit(*next(row for row in below if len(row[1]) == usual))
        raise DataError(*parts_of(error), *OTHER_SEPARATOR * (usual < header.named))
    return header


def laid_out(
    header: Header,
    columns: "Sequence[TextCells]",
    lines: Ints,
    options: ReadingOptions,
    earlier: ReadingOptions,
    short: Mapping[int, list[str]],
    blank_lines: Collection[int] | None,
) -> Sheet:
    """Make a sheet of the rows below a header, without those that are no samples.

    `short` has the rows that had too few cells. Empty rows go, or with `blank_lines` only those do.
    """
    source, width = header.source, len(header.names)
    for spare in columns[width:]:
        for row in np.setdiff1d(np.arange(len(lines)), spare.rows_with("", None))[:1]:
            raise header.misfit(int(lines[row]), [one.texts(row, row + 1)[0] for one in columns])
    empty = _rows_like([""] * width, columns)
    if blank_lines is not None:
        empty = empty[np.isin(lines[empty], list(blank_lines))]
    repeats = _rows_like(header.cells, columns) if width > 1 else empty[:0]
    if len(repeats):
        more = f", as {len(repeats) - 1:,} more did" * (len(repeats) > 1)
        warn(f"Line {lines[repeats[0]]} of {source} repeated the header{more}, and was left out.")
    named = _named(header.names, columns[:width], source)
    sheet = Sheet(source, named, lines, options, earlier, header.line)
    if len(empty) or len(repeats):
        sheet = sheet.take(np.delete(np.arange(len(lines)), np.concatenate([empty, repeats])))
    notes = notes_in(sheet, short)
    for line in sorted(short.keys() - set(notes))[:1]:
        raise header.misfit(line, short[line])
    if notes:
        warn(f"Left out {counted(len(notes), 'line')} of notes, from line {notes[0]} of {source}.")
        sheet = sheet.take(range(len(sheet.lines) - len(notes)))
    check_one_header(sheet)
    return without_totals(sheet)


def _rows_like(cells: Sequence[str], columns: "Sequence[TextCells]") -> Ints:
    rows = None
    for cell, column in zip(cells, columns, strict=False):
        if not len(rows := column.rows_with(cell, rows)):
            break
    return np.empty(0, np.intp) if rows is None else rows


def _usual_width(rows: Sequence[NumberedRow]) -> int:
    """Give the commonest number of cells in a row, and the greater one on a tie."""
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _header_position(head: Sequence[NumberedRow], expected: Collection[str], source: str) -> int:
    """Pick the first row that is mostly filled, unless only another has an `expected` name.

    >>> _header_position([(1, ["Report", ""]), (3, ["x", "y"]), (4, ["1", "a"])], ["y"], "it")
    1
    """
    rows = [[cell.strip(PADDING) for cell in cells[:MAX_COLUMNS]] for _, cells in head]
    filled = [sum(map(bool, row)) for row in rows]
    width = min(_usual_width(head), MAX_COLUMNS)
    used = len({at for row in rows if len(row) == width for at, cell in enumerate(row) if cell})
    wide = (at for at, row in enumerate(rows) if len(row) >= used and 2 * filled[at] > used)
    first_wide = next(wide, 0)
    wanted = set(map(loosely, expected))

    def names_in(row: list[str]) -> set[str]:
        return wanted.intersection(map(loosely, map(cleaned, row)))

    if names_in(rows[first_wide]) or not any(found := list(map(names_in, rows))):
        return first_wide
    best = max(range(len(rows)), key=lambda at: (len(found[at]), filled[at]))
    if best > first_wide and sum(bool(names & found[best]) for names in found[first_wide:]) > 1:
        return first_wide  # It recurs, so it is a value and not a name.
    if any(len(rows[at]) == len(rows[best]) and filled[at] >= filled[best] for at in range(best)):
        warn(
            f"Line {head[best][0]} of {source} was read as the header, and the lines above it were"
            " left out. Pass ",
            Option("header", head[best][0]),
            " if that is right, or the line of the header if not.",
        )
    return best


def checked_names(cells: Sequence[str], place: str, *hint: Part) -> list[str]:
    """Clean the names of the columns, refusing too many or a repeated one."""
    if len(cells) > MAX_COLUMNS:
        raise DataError(
            f"There are {len(cells):,} columns in {place}, and the limit is {MAX_COLUMNS:,}."
            " Keep fewer."
        )
    names = [cleaned(cell) for cell in cells]
    first: dict[str, int] = {}
    for position, name in enumerate(names, start=1):
        if name and first.setdefault(name, position) != position:
            raise DataError(
                f"Columns {first[name]} and {position} are both named {describe(name)} in {place}."
                " Rename one.",
                *hint,
            )
    return names


def _named(names: list[str], columns: Sequence[Cells], source: str) -> dict[str, Cells]:
    """Name the columns. One with neither a name nor a value is only a spare separator."""
    named, taken = {}, set(names)
    for position, (name, column) in enumerate(zip(names, columns, strict=True), start=1):
        if not name and any(column.coded.categories):
            name = f"column {position}"
            while name in taken:
                name += "_"
            warn(
                f"Column {position} of {source} has no name, so it is called {describe(name)}."
                " Name it, or delete it if it only numbers the rows."
            )
        if name:
            named[name] = column
    return named
