"""Arrays and lists of cells as columns."""

from collections.abc import Sequence
from datetime import date
from enum import Enum
from typing import Any, Final

import numpy as np

from foldtree._core.arrays import Array, Coded, Numbers
from foldtree._core.dataset import Column
from foldtree._core.values import plain

_NONE: Final = type(None)
_FIRST_DAY: Final = np.datetime64(date.min)
_LAST_DAY: Final = np.datetime64(date.max)


def from_array(
    values: Array, missing: Array | None = None, *, is_utc: bool = False, borrow: bool = False
) -> Column:
    """Make a column from a one-dimensional array of any type, copying it once.

    With `borrow` the column may share the array's memory, keeps narrow numbers narrow, and leaves
    NaN and NaT unmarked. That suits only a reader that expects it, and that is done before the
    owner can change the array.

    >>> list(from_array(np.array([0.5, np.nan], dtype=np.float32)))
    [0.5, None]
    """
    kind = values.dtype.kind
    missing = missing.copy() if missing is not None and missing.any() else None
    if kind == "b":
        codes = values.astype(np.int8)
        return Coded(codes if missing is None else np.where(missing, 2, codes), (False, True, None))
    if (dtype := _ordered_dtype(values)) is None:
        # `tolist` would turn a duration, or a time past the year 9999, into an int.
        return from_cells(list(values) if kind in "mM" else values.tolist())
    if not borrow or kind == "M":
        values = values.astype(dtype, copy=not borrow)
    if kind in "fM" and not borrow and (gaps := np.isnan(values)).any():
        missing = gaps if missing is None else gaps | missing
    return Numbers(values, missing, is_utc)


def _ordered_dtype(values: Array) -> str | None:
    """Name the type in `Numbers` that holds these values exactly, to the microsecond."""
    kind, size = values.dtype.kind, values.dtype.itemsize
    if kind in "iu":
        return "uint64" if (kind, size) == ("u", 8) else "int64"
    if kind == "f":
        return "float64" if size <= 8 else None
    if kind != "M":
        return None
    unit = np.datetime_data(values.dtype)[0]
    if len(values) and unit != "ns":
        ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)]).astype("datetime64[D]")
        if ends[0] < _FIRST_DAY or ends[1] > _LAST_DAY:
            return None
    return "datetime64[D]" if unit in ("Y", "M", "W", "D") else "datetime64[us]"


def from_cells(cells: Sequence[object]) -> Column:
    """Make a column of `plain` values, packed where that merges no values of different kinds.

    >>> list(from_cells([1, True, "1", float("nan")]))
    [1, True, '1', None]
    """
    if (column := _packed(cells)) is not None:
        return column
    plains = tuple(map(_plain_if_possible, cells))
    return plains if (column := _packed(plains)) is None else column


def from_codes(codes: Array, categories: Sequence[object]) -> Coded:
    """Make a column from positions in `categories`, where -1 is missing."""
    own = codes.astype(np.min_scalar_type(-len(categories) - 1))
    own[own < 0] = len(categories)
    return Coded(own, (*map(_plain_if_possible, categories), None))


def _packed(cells: Sequence[Any]) -> Column | None:
    all_classes = set(map(type, cells))
    classes = all_classes - {_NONE}
    if classes == {float}:
        return from_array(np.array(cells, dtype=np.float64))
    if classes == {int}:
        objects = np.array(cells, dtype=object)
        missing = np.array([cell is None for cell in cells]) if _NONE in all_classes else None
        filled = objects if missing is None else np.where(missing, 0, objects)
        try:
            return from_array(filled.astype(np.int64), missing, borrow=True)
        except OverflowError:
            return None
    if classes <= {str, float}:  # A float among text is pandas' gap, and equals no text.
        return _coded(cells)
    only = classes.pop() if len(classes) == 1 else object
    return _coded(cells) if only in (bool, date) or issubclass(only, Enum) else None


def _coded(cells: Sequence[Any]) -> Coded | None:
    try:
        code_of = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:  # An Enum that defines equality has no hash.
        return None
    codes = np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells))
    return from_codes(codes, list(code_of))


def _plain_if_possible(cell: object) -> object:
    try:
        return plain(cell)
    except Exception:
        return cell  # Whoever uses the column refuses the cell, and it may never be used.
