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
from itertools import islice
from typing import Final

import numpy as np
from attrs import evolve

from foldtree._core.errors import DataError
from foldtree._data.csv.layout import HEAD, Header, NumberedRow, header_in, is_filled, laid_out
from foldtree._data.csv.options import UNSTATED, ReadingOptions
from foldtree._data.csv.sheet import Sheet
from foldtree._data.csv.sources import as_text
from foldtree._data.labels import loosely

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
    from foldtree._data.csv import arrow

    text, encoding = as_text(content, source, options.encoding, earlier.encoding)
    text, first = _tidied(text), min(options.header, default=1)
    top = list(islice(_lines(text, first), HEAD))
    found = options.separator or _separator(top, expected, earlier.separator or "")
    options = evolve(options.after(earlier), encoding=encoding, separator=found)
    text, separator = _regular(text, found)

    def rows(line: int) -> Iterator[NumberedRow]:
        return _rows(_lines(text, line), line, separator, source)

    filled = (row for row in rows(first) if is_filled(row[1]) and not _is_rule(row[1], separator))
    header = header_in(list(islice(filled, HEAD)), source, options, expected, earlier)
    below = (line for line, cells in rows(max(header.end, 1)) if not _is_rule(cells, separator))
    first = next((line for line in below if line > header.end), 0)
    start = sum(len(line.encode()) for line in islice(_lines(text), max(first - 1, 0)))
    body = memoryview(text)[start : _end(text) if first else 0]
    columns, others = arrow.cut(body, separator, header.usual)
    lines = first + np.arange(len(columns[0]) + len(others))
    spans = b'"' in text and (bool(others) or any(map(arrow.has_line_ends, columns)))
    if spans or max(map(arrow.longest, columns)) > csv.field_size_limit():
        lines = np.fromiter((line for line, _ in rows(first)), np.intp)[: len(lines)]
    odd = [row for at, one in others.items() for row in _rows([one], lines[at], separator, source)]
    odd = [row for row in odd if is_filled(row[1])]
    added = [header.fitted(*row) for row in odd]
    lines = np.concatenate([np.delete(lines, list(others)), [line for line, _ in odd]]).astype(int)
    order = lines.argsort(kind="stable") if odd else None
    columns += (arrow.blank(len(columns[0])) for _ in range(header.usual, header.width))
    cells = [arrow.text_cells(more, one, order) for one, *more in zip(columns, *added, strict=True)]
    lines = lines if order is None else lines[order]
    short = {line: row for line, row in odd if len(row) < header.named}
    is_blank = _blank_lines(text, header) if keeps_empty else None
    return laid_out(header, cells, lines, options, earlier, short, is_blank)


def _blank_lines(text: bytes, header: Header) -> set[int]:
    """Find the lines that have no cells at all, which pyarrow gives as rows of empty ones."""
    padding = b" \t".replace(b"\t" * (header.usual > 1), b"")
    return {at for at, line in enumerate(text.splitlines(), 1) if not line.strip(padding)}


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
    ends = [line.rstrip("\r\n").split(separator) for line in (lines[0], lines[-1])]
    are_lone = ['"' in map(str.strip, cells) for cells in ends]
    are_rows = len(ends[0]) == len(ends[1]) == len(row) > 1
    return (any(are_lone) and are_rows) or (all(are_lone) and len(ends[0]) == len(ends[1]) > 1)
