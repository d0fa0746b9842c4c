"""Delimited text as a sheet.

pyarrow cuts the rows. The `csv` module reads the first few, to find the separator and the header,
and looks into those that are odd.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from typing import TYPE_CHECKING, Final

import numpy as np
from attrs import evolve

from foldtree._core.errors import DataError
from foldtree._data.csv.layout import HEAD, Header, NumberedRow, header_in, is_filled, laid_out
from foldtree._data.csv.options import UNSTATED, ReadingOptions
from foldtree._data.csv.sheet import Sheet
from foldtree._data.csv.sources import as_text
from foldtree._data.labels import loosely
from foldtree._kernel.dtypes import Ints

if TYPE_CHECKING:
    from foldtree._data.csv.arrow import TextCells

_NEAR_TOP: Final = 10
_MARK: Final = "\ufeff".encode()
_SEPARATORS: Final = "\t;,|"  # On a tie, the one less likely to be part of a value wins.
_CLOSING: Final = re.compile(rb"\s*(?:```|\x1a)\s*|[\s,;]*")
_SPACED_QUOTE: Final = re.compile(b'"(?<= ")')
_PADDED_QUOTE: Final = re.compile('" +')
_MARKDOWN_RULE: Final = re.compile(r"(?:[ :|]*+-{3,}+)++[ :|]*+")


def sheet_of(
    content: str | bytes,
    source: str,
    options: ReadingOptions,
    *,
    expected: Collection[str],
    earlier: ReadingOptions = UNSTATED,
    keeps_empty: bool = False,
) -> Sheet:
    """Cut a file into columns. `expected` holds names that help to tell the header from a title.

    With `keeps_empty`, a row of empty cells is a row too, unless it ends the file unquoted.
    """
    text, encoding = as_text(content, source, options.encoding, earlier.encoding)
    text, first = _tidied(text), min(options.header, default=1)
    top = list(islice(_lines(text, first), HEAD))
    found = options.separator or _separator(top, expected, earlier.separator or "")
    options = evolve(options.after(earlier), encoding=encoding, separator=found)
    text, separator = _regular(text, found)
    rows = (
        row for row in _rows(_lines(text, first), first, separator, source) if is_filled(row[1])
    )
    head = [row for row in islice(rows, HEAD) if not _is_rule(row[1], separator)]
    header = header_in(head, source, options, expected, earlier)
    cells, lines, short = _body(text, separator, header)
    # pyarrow gives a blank line as a row of empty cells.
    numbered = enumerate(text.splitlines(), start=1) if keeps_empty else ()
    blank = {line for line, one in numbered if not one.strip(b" ")}
    return laid_out(header, cells, lines, options, earlier, short, blank if keeps_empty else None)


def _body(
    text: bytes, separator: str, header: Header
) -> "tuple[list[TextCells], Ints, dict[int, list[str]]]":
    """Give the columns below the header, the line of each row, and the rows that are too short."""
    from foldtree._data.csv import arrow

    def rows(line: int) -> Iterator[NumberedRow]:
        return _rows(_lines(text, line), line, separator, header.source)

    below = (line for line, cells in rows(max(header.end, 1)) if not _is_rule(cells, separator))
    first = next((line for line in below if line > header.end), 0)
    start = sum(len(line.encode()) for line in islice(_lines(text), max(first - 1, 0)))
    body = memoryview(text)[start : _end(text) if first else 0]
    columns, others = arrow.cut(body, separator, header.usual, header.fits)
    if not columns:
        unfit = (row for row in rows(first) if not header.fits(len(row[1]), separator.join(row[1])))
        raise header.misfit(*next(unfit, (first, [""])))
    lines = np.arange(first, first + len(columns[0]) + len(others))
    may_span = b'"' in text and (bool(others) or any(map(arrow.has_line_ends, columns)))
    if may_span or max(map(arrow.longest, columns)) > csv.field_size_limit():
        lines = np.fromiter((line for line, _ in rows(first)), np.intp)[: len(lines)]

    # The rows of another width are padded, and put back in their places.
    cut = (_rows([one], lines[at], separator, header.source) for at, one in others.items())
    odd = {line: row for line, row in chain.from_iterable(cut) if is_filled(row)}
    short = {line: row for line, row in odd.items() if len(row) < header.named}
    joined = odd | {line: [separator.join(row)] for line, row in short.items()}
    added = [row + [""] * (header.width - len(row)) for row in joined.values()]
    if others:
        lines = np.concatenate([np.delete(lines, list(others)), np.array(list(odd), np.intp)])
    order = lines.argsort() if odd else None
    columns += (arrow.blank(len(columns[0])) for _ in range(header.usual, header.width))
    cells = [
        arrow.text_cells(more, one, order) for one, *more in zip(columns, *added, strict=False)
    ]
    return cells, lines if order is None else lines[order], short


def _tidied(text: bytes) -> bytes:
    text = text if b"\n" in text else text.replace(b"\r", b"\n")
    if _MARK[0] in text:  # Files that were joined have a byte-order mark each.
        text = text.removeprefix(_MARK).replace(b"\n" + _MARK, b"\n")
    return text if text.endswith(b"\n") else text + b"\n"


def _end(text: bytes) -> int:
    """Find where empty last rows, or Markdown's closing fence, start."""
    end = len(text)
    while end and _CLOSING.fullmatch(text, start := text.rfind(b"\n", 0, end - 1) + 1, end):
        end = start
    return end


def _regular(text: bytes, separator: str) -> tuple[bytes, str]:
    """Respell what pyarrow has no option for: spaces before a quote, and a longer separator."""
    is_long = separator == " " or not separator.isascii()
    if not is_long and not (b'"' in text and _SPACED_QUOTE.search(text)):
        return text, separator
    new = "\x1f" if is_long else separator
    quoted = rb'("(?:[^"]++|"")*+")' + b"?" * is_long
    start = rb"(?:(?<![^\r\n])|(%b)) *+" % re.escape(separator.encode())
    return re.sub(start + quoted, lambda at: new.encode() * bool(at[1]) + (at[2] or b""), text), new


def _lines(text: bytes, first: int = 1) -> Iterator[str]:
    return islice(
        TextIOWrapper(BytesIO(text), "utf-8", newline=""), min(first - 1, len(text)), None
    )


def _is_rule(cells: list[str], separator: str) -> bool:
    return separator == "|" and bool(_MARKDOWN_RULE.fullmatch("|".join(cells)))


def _separator(lines: Sequence[str], expected: Collection[str] = (), earlier: str = "") -> str:
    """Find the separator that sets an `expected` name apart, and cuts the most rows alike.

    >>> _separator(["Prices, 2024", "item;price", "tea;1,5", "milk;0,9"])
    ';'
    """
    if lines and (declared := re.fullmatch('"?sep=([^"\r\n])"?[\r\n]+', lines[0])):  # From Excel.
        return declared[1]
    wanted = set(map(loosely, expected))

    def merit(separator: str) -> tuple[bool, int, int]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            rows.extend(row for row in reader if len(row) > 1)
        has_name = any(loosely(cell) in wanted for row in rows[:_NEAR_TOP] for cell in set(row))
        widths = Counter(map(len, rows))
        return has_name, *max(((count, width) for width, count in widths.items()), default=(0, 0))

    merits = {separator: merit(separator) for separator in earlier + _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    if not merits[best][0] and any(loosely(line) in wanted for line in lines[:_NEAR_TOP]):
        # The header is one name, so a comma below it is part of a value.
        return min(",;\t|", key=merits.__getitem__)
    return best if any(merits[best]) else ","


def _rows(lines: Iterable[str], line: int, separator: str, source: str) -> Iterator[NumberedRow]:
    """Yield each row with the line it starts on, making sure that no stray quote swallows any."""
    spanned: list[str] = []

    def noted() -> Iterator[str]:
        for one in lines:
            spanned.append(one)
            yield one

    try:
        for row in csv.reader(noted(), delimiter=separator):
            if len(spanned) > 1 or (row and row[-1].endswith("\n")):
                unpadded = (_PADDED_QUOTE.sub('"', one) for one in spanned)
                list(csv.reader(unpadded, delimiter=separator, strict=True))
                if _has_dittos(spanned, row, separator):
                    raise DataError(
                        f"Lines {line} to {line + len(spanned) - 1} of {source} would be one row,"
                        " since a lone quote opens on the first and closes on the last. If it is a"
                        ' ditto mark, write the value that it stands for, or """".'
                    )
            yield int(line), row
            line += len(spanned)
            spanned.clear()
    except csv.Error:
        raise DataError(
            f"The row on line {line} of {source} has a quote that is not properly closed, or a cell"
            f" of over {csv.field_size_limit():,} characters. Close the quote, and write a quote"
            ' inside a cell as "".'
        ) from None


def _has_dittos(lines: list[str], row: list[str], separator: str) -> bool:
    """Say whether a quote stands alone as a cell, on lines that are whole rows by themselves."""
    cut = [line.rstrip("\r\n").split(separator) for line in lines if line.strip()]
    are_lone = ['"' in map(str.strip, cells) for cells in (cut[0], cut[-1])]
    are_alike = len(set(map(len, cut))) == 1 < len(cut[0])
    return are_alike and (all(are_lone) or (any(are_lone) and len(cut[0]) == len(row)))
