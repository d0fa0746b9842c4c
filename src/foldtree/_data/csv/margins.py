"""Rows at the edges of a table that are no samples: a second header, totals and notes."""

import math
import re
from collections import Counter
from collections.abc import Collection
from typing import Final

import numpy as np

from foldtree._core.errors import DataError, Option, warn
from foldtree._data.csv.conventions import MARKS
from foldtree._data.csv.literals import DecimalMark, moment, numeral
from foldtree._data.csv.sheet import Sheet
from foldtree._kernel.dtypes import Floats

_NEAR: Final = 25
"""How many rows, and how many columns at each side, are looked at to see what is usual."""
_FEW: Final = 3
"""So many numbers must add up to a total whose row has a blank or a word of its own."""
_SURE: Final = 8
"""So many rows don't repeat themselves, or add up to another, by chance."""
_LARGE: Final = 2_000
"""From so many rows on, a total stands out from its neighbours, even among both signs."""
_TOTAL: Final = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


def _is_word(cell: str) -> bool:
    return not (
        numeral(cell, ".") or numeral(cell, ",") or moment(cell, True) or moment(cell, False)
    )


def _outer(sheet: Sheet) -> list[str]:
    names = list(sheet.columns)
    return names[:_NEAR] + names[_NEAR:][-_NEAR:]


def check_one_header(sheet: Sheet) -> None:
    """Refuse a first row that is all words found nowhere below, where that can't be chance."""
    if sheet.options.header or not sheet.header_line or not len(sheet.lines):
        return
    odd, has_gaps = [], any(one.texts(0, 1) == [""] for one in sheet.columns.values())
    for name in _outer(sheet):
        first, *rest = sheet.columns[name].texts(0, 4 * _NEAR)
        if first in sheet.options.blanks:
            continue
        below = Counter(cell for cell in rest if cell not in sheet.options.blanks)
        if not _is_word(first) or first in below:
            return
        repeats = below.total() >= _SURE and min(below.values()) > 1
        is_numeric = below.total() > 1 and not any(map(_is_word, below))
        if is_numeric and has_gaps:  # A row of units has no label, or is refused later.
            return
        if is_numeric or repeats:
            odd.append((name, first))
    if len(odd) > 1:
        raise DataError(
            f"{sheet.holding(*odd[0])}, and that whole row is unlike those below it.",
            *sheet.header_hint(*odd[0]),
            " If it is a sample, pass ",
            Option("header", sheet.header_line),
            ".",
        )


def notes_in(sheet: Sheet, short: Collection[int]) -> list[int]:
    """Give the last lines, if each is one cell of text that can't be a sample's first cell.

    Those in `short` have no separator. A spreadsheet pads the others with empty cells.
    """
    if len(sheet.columns) < 2:
        return []
    first, *others = sheet.columns.values()
    start = stop = len(sheet.lines)
    while start > 1 and not any(one.texts(start - 1, start)[0] for one in others):
        if not _is_word(first.texts(start - 1, start)[0]):
            break
        start -= 1
    above, lines = first.texts(max(start - 4 * _NEAR, 0), start), sheet.lines[start - 1 :].tolist()
    most_words = max((len(cell.split()) for cell in above), default=0)
    for at, cell in enumerate(first.texts(start, stop), start=1):
        is_prose = len(cell.split()) > most_words + 1 or cell.endswith(":") or ": " in cell
        is_apart = lines[at] > lines[at - 1] + 1 and len(cell.split()) > most_words
        if lines[at] in short or (cell not in above and (is_prose or is_apart)):
            return list(lines[at:])
    return []


def without_totals(sheet: Sheet) -> Sheet:
    """Leave out a first or last row that sums its columns, and rows that sum groups of rows."""
    size = len(sheet.lines)
    rows = (_with_means(sheet) or _totals(sheet, size - 1) or _totals(sheet, 0)) if size > 2 else []
    if not rows:
        return sheet
    more = f", and {len(rows) - 1:,} more like it" * (len(rows) > 1)
    warn(
        f"Left out {sheet.locate(rows[0])}, which holds totals{more}. If it is a sample, move it"
        " between two other rows."
    )
    return sheet.take(np.delete(np.arange(size), rows))


def _with_means(sheet: Sheet) -> list[int]:
    """Give the last two rows, if one holds totals and the other means."""
    size = len(sheet.lines) - 2
    for name in _outer(sheet):
        one, other = map(_size, sheet.columns[name].texts(size, size + 2))
        if one and math.isclose(max(one, other), size * min(one, other), rel_tol=0.01):
            rest = sheet.take([*range(size), size + (other > one)])
            return [size, size + 1] if _totals(rest, size) else []
    return []


def _totals(sheet: Sheet, row: int) -> list[int]:
    """Give the rows of totals, if this is one: if it sums too many numbers for chance."""
    start = max(row - _NEAR, 0)
    near = {name: sheet.columns[name].texts(start, start + _NEAR + 1) for name in _outer(sheet)}
    own = {name: cells.pop(row - start) for name, cells in near.items()}
    new = [name for name, cell in own.items() if _is_word(cell) and cell not in near[name]]
    marks = {
        name: MARKS.readings(sheet, [*near[name], cell])
        for name, cell in own.items()
        if _size(cell)
    }

    def exceeds(factor: int) -> bool:
        return any(
            _size(own[name], mark) > factor * max(_size(cell, mark) for cell in near[name])
            for name in marks
            for mark in marks[name]
        )

    is_said = any(_TOTAL.fullmatch(own[name]) for name in new) and exceeds(1)
    # Most large files are cleared here, with no need to read a whole column.
    if len(sheet.lines) > _LARGE and not is_said and not exceeds(2):
        return []
    terms = []
    for name in marks:
        readings = [_values(sheet, name, mark) for mark in marks[name]]
        terms.append(max(_terms(values, row, own[name]) for values in readings))
        if row and not terms[-1] and (groups := max(map(_subtotals, readings), key=len)):
            return groups
    is_most = 2 * np.count_nonzero(terms) >= len(terms)
    is_likely = is_most and sum(terms) >= (_FEW if new else _SURE)
    return [row] if is_said or is_likely or max(terms, default=0) >= _SURE else []


def _size(cell: str, mark: DecimalMark | None = None) -> float:
    written = numeral(cell, mark) if mark else numeral(cell, ".") or numeral(cell, ",")
    return abs(float(written or 0))


def _values(sheet: Sheet, name: str, mark: DecimalMark) -> Floats:
    """Read a column's numbers, with 0 for any other cell and for one too large to add up."""
    cells, blanks = sheet.columns[name], sheet.options.blanks
    if (plain := cells.numbers(mark, blanks)) is not None:
        values = plain.values.astype(float)
    else:
        read = (cell not in blanks and numeral(cell, mark) for cell in sheet.distinct(name))
        values = np.array([float(one or 0) for one in read])[cells.coded.codes]
    return np.where(abs(values) < 1e290, values, 0)


def _terms(values: Floats, row: int, cell: str) -> int:
    """Count the numbers that add up to the one in this row, as evidence that it is their total."""
    total, others = values[row], np.delete(values, row)
    others, decimals = others[others != 0], len(re.sub(r"^.*[.,]|^[^.,]*$|\D", "", cell))
    error, noise = abs(others.sum() - total), 1e-12 * abs(others).sum()
    # Each number was rounded for show, but the total was taken before that.
    rounding = min(0.1**decimals * len(others) ** 0.5, abs(total) / 500)
    is_counter = len(values) < _SURE and np.allclose(np.diff(values, 2), 0)  # As in 1, 2, 3.
    if len(others) < 2 or not total or is_counter or error > max(rounding, noise):
        return 0
    if (abs(others - total) <= max(rounding, noise)).any():  # It only repeats another.
        return 0
    if abs(total) > abs(others).max():
        return len(others) if len(others) >= _SURE else len(set(others.tolist()))
    # Numbers of both signs often add up to a small one by chance, unless it has many digits.
    digits = len(re.sub(r"\D", "", cell).strip("0"))
    return digits if error <= noise and digits >= _FEW else 1


def _subtotals(values: Floats) -> list[int]:
    """Give the rows that sum the run above them, if such runs make up the whole column."""
    rows, run, terms, largest = list[int](), 0.0, 0, values.max()
    for row, value in enumerate(values.tolist() if values.min() >= 0 else ()):
        if run and math.isclose(value, run):
            rows.append(row)
            run = 0
        elif row == len(values) - 1 and not run and math.isclose(value, values[rows].sum()):
            rows.append(row)
        elif (run := run + value) > largest * 1.01:
            return []
        else:
            terms += bool(value)
    is_sure = terms >= max(_SURE, 1.5 * len(rows)) and len(set(values[rows].tolist())) > 1
    return rows if is_sure and not run and largest > 2 * _SURE else []
