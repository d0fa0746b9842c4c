"""What pyarrow does for us: it cuts text into cells, and casts whole columns of them.

This module is imported only once a file is read, since pyarrow is slow to load.
"""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, Final

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from attrs import frozen
from pyarrow import csv

from foldtree._core.values import LARGEST_EXACT_INT
from foldtree._data.arrays import Coded, Numbers, numbered
from foldtree._data.csv.literals import PADDING, DecimalMark, cleaned
from foldtree._data.csv.sheet import Cells
from foldtree._kernel.dtypes import Array, Flags, Ints

_BLOCK: Final = 2**20
_CACHED: Final = 2**16
_MANY: Final = 4_000
_EXACT_DIGITS: Final = 15
_DIGITS: Final = b"0123456789-"
_TIME: Final = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+([-+Z][\d:]*)?")
_FIRST_TIME, _LAST_TIME = np.datetime64("0001-01-01"), np.datetime64("9999-12-31T23:59:59.999999")


def cut(
    text: memoryview, separator: str, width: int, fits: Callable[[int, str], bool]
) -> tuple[list[Any], dict[int, str]]:
    """Give the columns of the rows that have `width` cells, and the other rows by their position.

    A blank line is a row of empty cells. There are no columns if `fits` refuses one of the others,
    given its number of cells and its text.
    """
    names, others = list(map(str, range(width))), dict[int, str]()

    def set_aside(row: Any) -> str:
        others[row.number - 1] = row.text
        return "skip" if fits(row.actual_columns, row.text) else "error"

    parse = csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False)
    parse.invalid_row_handler = set_aside
    convert = csv.ConvertOptions(column_types=dict.fromkeys(names, "string"), check_utf8=False)
    # Small blocks are quicker, but no row may be longer than one. Threads lose rows' numbers.
    for size in (_BLOCK + 2000 * width, len(text) + 1):
        read = csv.ReadOptions(column_names=names, use_threads=False, block_size=size)
        with suppress(pa.ArrowInvalid):
            table = csv.read_csv(pa.BufferReader(pa.py_buffer(text)), read, parse, convert)
            return table.columns, others
    return [] if text else [blank(0)] * width, others


def _bytes(cells: Any) -> Iterator[bytes]:
    """Yield the cells run together, which is the quickest way to see what characters they have."""
    for chunk in filter(len, cells.chunks):
        _, offsets, letters = chunk.buffers()
        ends = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
        text = memoryview(letters or b"")[ends[0] : ends[-1]]
        yield from (bytes(text[at : at + _CACHED]) for at in range(0, len(text), _CACHED))


def _others(cells: Any, letters: bytes) -> bytes:
    """Give the characters of all the cells, other than these."""
    return b"".join(text.translate(None, letters) for text in _bytes(cells))


def has_line_ends(cells: Any) -> bool:
    """Say whether any cell runs over several lines."""
    return any(b"\n" in text or b"\r" in text for text in _bytes(cells))


def longest(cells: Any) -> int:
    """Give the number of bytes in the longest cell."""
    return pc.max(pc.binary_length(cells)).as_py() or 0


def blank(size: int) -> Any:
    """Make a column of empty cells."""
    return pa.chunked_array([pa.repeat("", size)])


def text_cells(more: list[str], cells: Any = None, order: Ints | None = None) -> "TextCells":
    """Make a column of `cells` and then `more`, in this order of rows and without padding."""
    if more or cells is None:
        cells = pa.chunked_array([*(cells.chunks if cells else ()), pa.array(more, pa.string())])
    texts = _bytes(cells)
    if any(not text.isascii() or any(one in text for one in b" \t\n\r\f\v\0") for text in texts):
        cells = pc.utf8_trim(cells, PADDING)
    return TextCells(cells if order is None else cells.take(order))


@frozen(eq=False)
class TextCells(Cells):
    """A column of Arrow strings, which take about the room that they took in the file."""

    cells: Any

    @cached_property
    def coded(self) -> Coded:
        found = self.cells.dictionary_encode().combine_chunks()
        codes, written = found.indices.to_numpy(), tuple(found.dictionary.to_pylist())
        if all(map(str.isascii, written)):
            return Coded(codes, written)
        clean_codes, clean = numbered(map(cleaned, written))
        return Coded(clean_codes[codes], clean)

    def take(self, rows: Ints) -> "TextCells":
        return TextCells(self.cells.take(rows))

    def texts(self, start: int, stop: int) -> list[str]:
        return list(self.cells[start:stop].to_pylist())

    def rows_with(self, text: str, among: Ints | None) -> Ints:
        """Find the rows that hold this text, among some or all."""
        cells = self.cells if among is None else self.cells.take(among)
        found = np.flatnonzero(pc.equal(cells, text).to_numpy())
        return found if among is None else among[found]

    def _starts_with(self, blanks: Collection[str], letters: bytes) -> bool:
        """Say whether the first cells have only these letters, which turns most columns away."""
        return not any(
            one.encode().strip(letters) for one in self.texts(0, 20) if one not in blanks
        )

    def _present(self, blanks: Collection[str], letters: bytes) -> tuple[Any, Flags | None, bytes]:
        """Give the cells that aren't missing, which rows are, and their characters but digits."""
        if not self._starts_with(blanks, letters):
            return (), None, b""
        rest = _others(self.cells, _DIGITS)
        has_words = bool(rest.translate(None, letters))
        markers = [one for one in blanks if has_words or not one.encode().strip(letters)]
        if len(markers) > 1:
            missing = pc.is_in(self.cells, pa.array(markers, pa.string()))
        else:
            missing = pc.equal(pc.binary_length(self.cells), pa.scalar(0, pa.int32()))
        if not pc.any(missing).as_py():
            return () if has_words else self.cells, None, rest
        rest = _others(cells := self.cells.filter(pc.invert(missing)), _DIGITS)
        return () if rest.translate(None, letters) else cells, missing.to_numpy(), rest

    def words(self, blanks: Collection[str]) -> Coded | None:
        text = _others(self.cells, _DIGITS)
        is_simple = text.isascii() and not any(one in text for one in b" \t\n\r")
        if not is_simple or not (text.islower() or text.isupper()):
            return None
        words = self.cells.to_numpy()
        words[pc.is_in(self.cells, pa.array(list(blanks), pa.string())).to_numpy()] = None
        return Coded(np.arange(len(words), dtype=np.int32), tuple(words.tolist()))

    def numbers(self, mark: DecimalMark, blanks: Collection[str]) -> Numbers | None:
        if not self._starts_with(blanks, _DIGITS + b"+eE" + mark.encode()):
            return None
        if len(self.cells) > _MANY and len(pc.unique(self.cells[:_MANY])) < 0.9 * _MANY:
            found = self.cells.dictionary_encode().combine_chunks()  # Read each value only once.
            numbers = TextCells(pa.chunked_array([found.dictionary]))._numbers(mark, blanks)
            return numbers and numbers.take(found.indices.to_numpy())
        return self._numbers(mark, blanks)

    def _numbers(self, mark: DecimalMark, blanks: Collection[str]) -> Numbers | None:
        cells, missing, rest = self._present(blanks, _DIGITS + b"+eE" + mark.encode())
        if not len(cells):
            return None
        if b"," in rest:
            cells = pc.replace_substring(cells, ",", ".")
        try:
            values = cells.cast(pa.float64() if rest.strip(b"+") else pa.int64()).to_numpy()
        except pa.ArrowInvalid:
            return None
        whole = cells.filter(values == np.trunc(values)) if rest else cells
        zeros = whole.filter(pc.less(whole, "1"))  # They start with a zero, or with a sign.
        if pc.any(pc.match_substring_regex(pc.unique(zeros), "^[-+]?0[0-9]+$")).as_py():
            return None
        if rest and _run_together(cells, values, b"e" in rest or b"E" in rest):
            return None
        return _spread(values, missing)

    def times(self, blanks: Collection[str]) -> Numbers | None:
        cells, missing, _ = self._present(blanks, _DIGITS + b"T :.+Z")
        if not len(cells) or not (form := _TIME.fullmatch(cells[0].as_py())):
            return None
        try:
            values = cells.cast(pa.timestamp("us", form[1] and "UTC")).to_numpy()
        except pa.ArrowInvalid:
            return None
        is_time = pc.min(pc.binary_length(cells)).as_py() >= len("2024-01-01 10:00")
        if not is_time or values.min() < _FIRST_TIME or values.max() > _LAST_TIME:
            return None
        return _spread(values, missing, is_utc=bool(form[1]))


def _run_together(cells: Any, values: Array, has_exponents: bool) -> bool:
    """Say whether two spellings gave one float, or a number was too large or small for a float."""
    vanished = pc.match_substring_regex(pc.unique(cells.filter(values == 0)), "^[^eE]*[1-9]")
    if abs(values).max() >= LARGEST_EXACT_INT or pc.any(vanished).as_py():
        return True
    if not has_exponents and longest(cells) <= _EXACT_DIGITS:
        is_whole = values == np.trunc(values)
        if is_whole[pc.ends_with(cells, "0").to_numpy()].all():  # No fraction is padded.
            cells, values = cells.filter(is_whole), values[is_whole]
    rising = np.sort(values.view(np.int64))  # As bits, since -0.0 is not a second spelling.
    distinct = np.count_nonzero(rising[1:] != rising[:-1]) + 1
    return bool(distinct < len(values) and distinct < len(pc.unique(cells)))


def _spread(values: Array, missing: Flags | None, *, is_utc: bool = False) -> Numbers:
    """Put the values in the rows that aren't missing."""
    if missing is None:
        return Numbers(values, None, is_utc)
    spread = np.zeros(len(missing), values.dtype)
    spread[~missing] = values
    return Numbers(spread, missing, is_utc)
