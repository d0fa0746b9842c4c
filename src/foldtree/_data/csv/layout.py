"""Cutting text into a sheet: its separator, its header and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import islice, pairwise
from operator import eq
from typing import TYPE_CHECKING, Final, TypeAlias

import numpy as np
from attrs import define, frozen

from foldtree._core.display import counted
from foldtree._core.errors import DataError, Part, describe, warn
from foldtree._data.csv.bulk import cut
from foldtree._data.csv.literals import PADDING, cleaned
from foldtree._data.csv.sheet import (
    GAP,
    OTHER_SEPARATOR,
    CsvOptions,
    Sheet,
    TextColumn,
    cell_array,
    decoded,
    encoded,
)
from foldtree._data.labels import loosely
from foldtree._kernel.dtypes import Array, Ints
from foldtree._kernel.threads import each

if TYPE_CHECKING:
    from _csv import Reader

NumberedRow: TypeAlias = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""

MAX_COLUMNS: Final = 20_000

_HEAD: Final = 200
"""How many rows are looked at to find the separator and the header."""
_NEAR_TOP: Final = 10
_BLOCK: Final = 2**21
_MARK: Final = "\ufeff".encode()
_SEPARATORS: Final = "\t;,|"  # On a tie, the one less likely to be part of a value wins.
_CLOSING: Final = re.compile(rb"\s*(?:```|\x1a)\s*|[\s,;]*")
_PADDED_QUOTE: Final = re.compile('" +')
_MARKDOWN_RULE: Final = re.compile(r"(?:[ :|]*+-{3,}+)++[ :|]*+\n")


def sheet_of(
    text: bytes,
    source: str,
    options: CsvOptions,
    *,
    expected: Collection[str],
    keeps_empty: bool = False,
) -> Sheet:
    """Cut UTF-8 into columns. `expected` holds names that help to tell the header from a title.

    With `keeps_empty`, a row of empty cells is a row too, unless it ends the file unquoted.
    """
    text, end = _tidied(text)
    top = [decoded(line) for line in islice(BytesIO(text), _HEAD)]
    separator = options.separator or _separator(top, expected)
    scanner = _Scanner(BytesIO(text), end, separator, source)
    rows = _until_filled(scanner.rows(end), _HEAD)
    if not (head := [row for row in rows if _is_filled(row[1])]):
        raise DataError(f"{source} is empty. It needs a header and a row for each sample.")
    if options.columns is None:
        position = _header_position(head, expected, source)
        line, cells = head[position]
        place = f"the header on line {line}"
        names = _checked_names(cells, f"{place} of {source}")
    else:
        names = _checked_names(options.columns, place := "the columns option")
        is_named = [loosely(cleaned(cell)) for cell in head[0][1]] == list(map(loosely, names))
        line, cells = head[0] if is_named else (0, names)
    usual = _usual_width([row for row in head if row[0] > line])
    hint = OTHER_SEPARATOR if options.separator is None and usual < sum(map(bool, names)) else ()
    header = _Header(list(map(cleaned, cells)), usual, place, source, hint, keeps_empty)
    numbers, columns = header.over([row for row in rows if row[0] > line], scanner, text)
    return Sheet(source, _named(names, columns, source), numbers, separator, options)


def _tidied(text: bytes) -> tuple[bytes, int]:
    """End each line alike, and find where empty last rows, or Markdown's closing fence, start."""
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if _MARK[0] in text:  # Files that were joined have a byte-order mark each.
        text = text.removeprefix(_MARK).replace(b"\n" + _MARK, b"\n")
    end = len(text := text if text.endswith(b"\n") else text + b"\n")
    while end and _CLOSING.fullmatch(text, start := text.rfind(b"\n", 0, end - 1) + 1, end):
        end = start
    return text, end


def _is_filled(cells: list[str]) -> bool:
    return bool("".join(cells).strip(PADDING))


def _until_filled(rows: Iterable[NumberedRow], most: int) -> list[NumberedRow]:
    taken = []
    for row in rows:
        taken.append(row)
        if not (most := most - _is_filled(row[1])):
            break
    return taken


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(lines: Sequence[str], expected: Collection[str] = ()) -> str:
    """Find the separator that sets an `expected` name apart, and cuts the most rows alike.

    >>> _separator(["Prices, 2024", "item;price", "tea;1,5", "milk;0,9"])
    ';'
    """
    if lines and (declared := re.fullmatch('"?sep=([^"\n])"?\n', lines[0])):  # Excel's own hint.
        return declared[1]

    wanted = set(map(loosely, expected))

    def merit(separator: str) -> tuple[bool, int, int]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(row for row in _reader(lines, separator) if len(row) > 1)
        has_name = any(loosely(cell) in wanted for row in rows[:_NEAR_TOP] for cell in set(row))
        widths = Counter(map(len, rows))
        return has_name, *max(((count, width) for width, count in widths.items()), default=(0, 0))

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    if not merits[best][0] and any(loosely(line) in wanted for line in lines[:_NEAR_TOP]):
        # The header is one name, so a comma below it is part of a value.
        return min(",;\t|", key=merits.__getitem__)
    return best if any(merits[best]) else ","


@define
class _Scanner:
    """A place in the text, from which rows are read one by one."""

    file: BytesIO
    end: int
    separator: str
    source: str
    done: int = 0
    """How many lines lie behind."""
    has_warned: bool = False

    def rows(self, stop: int) -> Iterator[NumberedRow]:
        """Yield the rows that start before `stop`, other than blank lines."""
        spanned: list[str] = []
        padding = PADDING.replace(self.separator, "")

        def lines() -> Iterator[str]:
            while self.file.tell() < (self.end if spanned else stop):
                spanned.append(decoded(self.file.readline()))
                yield spanned[-1]

        try:
            for row in _reader(lines(), self.separator):
                if len(spanned) > 1 or (row and row[-1].endswith("\n")):
                    self._check_quotes(spanned, row)
                line, self.done = self.done + 1, self.done + len(spanned)
                is_rule = self.separator == "|" and _MARKDOWN_RULE.fullmatch(spanned[0])
                if spanned[0].strip(padding) and not is_rule:
                    yield line, row
                spanned.clear()
        except csv.Error:
            raise DataError(
                f"The row on line {self.done + 1} of {self.source} has a quote that is not properly"
                f" closed, or a cell of over {csv.field_size_limit():,} characters. Close the"
                ' quote, and write a quote inside a cell as "".'
            ) from None

    def _check_quotes(self, lines: list[str], row: list[str]) -> None:
        """Reading is lenient about quotes, so make sure that a stray one swallowed no rows."""
        list(_reader((_PADDED_QUOTE.sub('"', one) for one in lines), self.separator, strict=True))
        edges = (self.separator, "\n")
        cells = (one for one in row if "\n" in one)
        is_lone = any(one.startswith(edges) or one.endswith(edges) for one in cells)
        ends = (one.split(self.separator) for one in (lines[0], lines[-1]))
        if is_lone and not self.has_warned and all(len(one) >= len(row) > 1 for one in ends):
            self.has_warned = True
            warn(
                f"Lines {self.done + 1} to {self.done + len(lines)} of {self.source} were read as"
                " one row, since a quote opens on the first and closes on the last. If a quote is a"
                ' cell of its own, as a ditto mark is, write the value or """".'
            )


@frozen
class _Header:
    """The row of names, to which every other row is made to fit."""

    cells: list[str]
    usual: int
    """How many cells most rows have. A separator may end every row, or the header alone."""
    place: str
    source: str
    hint: tuple[Part, ...]
    keeps_empty: bool

    def over(
        self, first: list[NumberedRow], scanner: _Scanner, text: bytes
    ) -> tuple[Ints, list[TextColumn]]:
        """Read all the rows, and give their lines and their columns."""
        repeats: list[int] = []
        blocks = [self._row_by_row(first, repeats)]
        stops, size = [scanner.file.tell()], _BLOCK + 2000 * len(self.cells)
        while stops[-1] < scanner.end:
            stops.append(text.find(b"\n", stops[-1] + size, scanner.end) + 1 or scanner.end)
        spans = list(pairwise(stops))
        cuts = each(
            lambda span: self._at_once(text[slice(*span)], scanner.separator),
            spans,
            cells=len(text),
        )
        for (start, stop), columns in zip(spans, cuts, strict=True):
            if columns and scanner.file.tell() == start:  # Else a quoted cell ran on into it.
                blocks.append((scanner.done + 1 + np.arange(len(columns[0])), columns))
                scanner.done += len(columns[0])
                scanner.file.seek(stop)
            else:
                blocks.append(self._row_by_row(scanner.rows(stop), repeats))
        if repeats:
            more = f", as {len(repeats) - 1:,} more did" * (len(repeats) > 1)
            warn(f"Line {repeats[0]} of {self.source} repeated the header{more}, and was left out.")
        lines, parts = zip(*blocks, strict=True)
        columns = [np.concatenate(one) for one in zip(*parts, strict=True)]
        return np.concatenate(lines), list(map(TextColumn, columns))

    def _at_once(self, block: bytes, separator: str) -> list[Array] | None:
        """Cut a block, unless it has a cell past the last column, or may repeat the header."""
        width = len(self.cells)
        if (
            not separator.isascii()
            or separator == " "
            or not (columns := cut(block, ord(separator), self.usual))
        ):
            return None
        if any((spare != b"").any() for spare in columns[width:]):
            return None
        columns += [np.zeros(len(columns[0]), "S1")] * (width - len(columns))
        letters = {ord(one) for name in self.cells if name.isascii() for one in name}
        may_repeat = width > 1 and all(letter in block for letter in letters)
        rows: Array = np.arange(len(columns[0]) * may_repeat)
        for name, cells in zip(self.cells, columns, strict=False):
            if name.isascii() and len(rows):
                rows = rows[np.strings.find(cells[rows].astype("S"), name.encode()) >= 0]
        is_repeated = any(self._is_repeated(decoded(one[row]) for one in columns) for row in rows)
        return None if is_repeated else columns[:width]

    def _row_by_row(
        self, rows: Iterable[NumberedRow], repeats: list[int]
    ) -> tuple[Ints, list[Array]]:
        width, lines, kept = len(self.cells), [], []
        for line, cells in rows:
            if _is_filled(cells) or (self.keeps_empty and len(cells) == self.usual):
                cells = cells if len(cells) == width else self._fitted(line, cells)
                if width > 1 and self._is_repeated(cells):
                    repeats.append(line)
                else:
                    lines.append(line)
                    kept.append(cells)
        runs = map(GAP.join, zip(*kept, strict=True)) if kept else [""] * width
        columns = [cell_array(encoded(run).split(encoded(GAP))[: len(kept)]) for run in runs]
        return np.array(lines, np.intp), columns

    def _is_repeated(self, cells: Iterable[str]) -> bool:
        return all(map(eq, map(cleaned, cells), self.cells))

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        width = len(self.cells)
        named = next((at for at in range(width, 0, -1) if self.cells[at - 1]), 0)
        # A spare separator on one row alone means that its cells have shifted.
        if named <= len(cells) <= max(width, self.usual) and not any(map(cleaned, cells[width:])):
            return (cells + [""] * width)[:width]
        if len(cells) < named:
            fault = f"It stops before column {describe(self.cells[len(cells)])}"
            remedy = "Add the missing cells, even if empty, or delete the line if it is a note"
        else:
            fault = f"{describe(cells[named])} is past the last column"
            remedy = "Put quotes around any cell that holds the separator, or name every column"
        raise DataError(
            f"Line {line} of {self.source} has {counted(len(cells), 'cell')}, but {self.place}"
            f" names {named}. {fault}. {remedy}.",
            *self.hint,
        )


def _usual_width(rows: Sequence[NumberedRow]) -> int:
    """Give the commonest number of cells in a row, and the greater one on a tie."""
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _header_position(head: Sequence[NumberedRow], expected: Collection[str], source: str) -> int:
    """Pick the first row that is mostly filled, unless only another has an `expected` name.

    >>> _header_position([(1, ["Report", ""]), (3, ["x", "y"]), (4, ["1", "a"])], ["y"], "it")
    1
    """
    rows = [[loosely(cleaned(cell)) for cell in cells[:MAX_COLUMNS]] for _, cells in head]
    filled = [sum(map(bool, row)) for row in rows]
    width = min(_usual_width(head), MAX_COLUMNS)
    used = len({at for row in rows if len(row) == width for at, cell in enumerate(row) if cell})
    wide = (at for at, row in enumerate(rows) if len(row) >= used and 2 * filled[at] > used)
    first_wide = next(wide, 0)
    wanted = set(map(loosely, expected))
    found = [wanted.intersection(row) for row in rows]
    if found[first_wide] or not any(found):
        return first_wide
    best = max(range(len(rows)), key=lambda at: (len(found[at]), filled[at]))
    if best > first_wide and sum(bool(names & found[best]) for names in found[first_wide:]) > 1:
        return first_wide  # It recurs, so it is a value and not a name.
    if any(len(rows[at]) == len(rows[best]) and filled[at] >= filled[best] for at in range(best)):
        warn(
            f"Line {head[best][0]} of {source} was read as the header, and the lines above it were"
            " left out. Delete them, or move the header to the top."
        )
    return best


def _checked_names(cells: Sequence[str], place: str) -> list[str]:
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
                " Rename one."
            )
    return names


def _named(names: list[str], columns: list[TextColumn], source: str) -> dict[str, TextColumn]:
    """Name the columns. One with neither a name nor a value is only a spare separator."""
    named, taken = {}, set(names)
    for position, (name, column) in enumerate(zip(names, columns, strict=True), start=1):
        if not name and any(map(cleaned, column)):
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
