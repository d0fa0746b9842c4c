"""Columns held in NumPy arrays, so that a frame never becomes one Python object per cell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, time, timedelta
from enum import Enum
from itertools import chain, count, repeat
from operator import attrgetter, is_
from types import NoneType
from typing import Any, ClassVar, Final, Self, TypeVar, final
from uuid import UUID

import numpy as np
from attrs import evolve, frozen

from foldtree._core.public import public
from foldtree._core.values import LARGEST_EXACT_INT, plain
from foldtree._data.columns import Column, PackedColumn
from foldtree._kernel.dtypes import Array, Flags

T = TypeVar("T")

_BATCH: Final = 4096
_INTS: Final = frozenset({int, np.int64, np.int32})
_FLOATS: Final = frozenset({float, np.float64, np.float32})
_FIRST_DAY: Final = np.datetime64(date.min)
_LAST_DAY: Final = np.datetime64(date.max)


@public
@final
@frozen(eq=False)
class Numbers(PackedColumn):
    """Ordered values: float64, int64, uint64, datetime64[D] for dates or datetime64[us] for times.

    Nobody else may hold the arrays, or be able to change them.
    """

    is_one_kind: ClassVar[bool] = True

    values: Array
    missing: Flags | None = None
    """Which rows are missing, if any is. A NaN or NaT in `values` must be marked here."""
    is_utc: bool = False
    """Whether the times are aware ones, given in UTC."""

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        starts = range(0, len(self), _BATCH)
        return chain.from_iterable(self.listed(slice(at, at + _BATCH)) for at in starts)

    def listed(self, rows: Array | slice) -> list[Any]:
        """Give the Python values in these rows."""
        values: list[Any] = self.values[rows].tolist()
        if self.missing is not None:
            for at in np.flatnonzero(self.missing[rows]).tolist():
                values[at] = None
        return [one and one.replace(tzinfo=UTC) for one in values] if self.is_utc else values

    def take(self, rows: Sequence[int] | Array) -> Self:
        at = np.asarray(rows, dtype=np.intp)
        missing = None if self.missing is None else self.missing.take(at)
        return evolve(self, values=self.values.take(at), missing=missing)


@public
@final
@frozen(eq=False)
class Coded(PackedColumn):
    """Values of any kind, each row as a position in `categories`.

    The categories are in no order, and may repeat, go unused, or be `None` for missing.
    """

    codes: Array
    categories: tuple[Any, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Any]:
        batches = (self.codes[at : at + _BATCH].tolist() for at in range(0, len(self), _BATCH))
        return map(self.categories.__getitem__, chain.from_iterable(batches))

    def take(self, rows: Sequence[int]) -> Self:
        return evolve(self, codes=self.codes.take(np.asarray(rows, dtype=np.intp)))


def from_array(
    values: Array, missing: Flags | None = None, *, is_utc: bool = False, borrow: bool = False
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
    if kind == "m":
        distinct, places = np.unique(values, return_inverse=True)
        return from_codes(places, list(distinct))
    if (dtype := _ordered_dtype(values)) is None:
        # `tolist` would turn a time past the year 9999 into an int.
        return from_cells(list(values) if kind == "M" else values.tolist())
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


def from_cells(cells: Sequence[object], *, widen: bool = False) -> Column:
    """Make a column of `plain` values, packed where that merges no values of different kinds.

    With `widen`, ints among floats become floats, if that is exact.

    >>> list(from_cells([1, True, "1", float("nan")])), list(from_cells([1, 0.5], widen=True))
    ([1, True, '1', None], [1.0, 0.5])
    """
    if (column := _by_class(cells, widen)) is not None:
        return column
    plains = tuple(map(_plain_if_possible, cells))
    return plains if (column := _by_class(plains, widen)) is None else column


def packed(column: Column, *, widen: bool = False) -> Numbers | Coded:
    """Give any column as arrays. `widen` is as for `from_cells`."""
    column = from_cells(column, widen=widen) if isinstance(column, tuple) else column
    if isinstance(column, Numbers | Coded):
        return column
    return Coded(np.arange(len(column)), tuple(column))


def coded(column: Column) -> Coded:
    """Give any column as positions among its values, so that work can be done once for each."""
    if isinstance(column := packed(column), Coded):
        return column
    distinct, codes = np.unique(column.values, return_inverse=True)
    if column.missing is not None:
        codes[column.missing] = len(distinct)
    return Coded(codes, (*Numbers(distinct, is_utc=column.is_utc), None))


def from_codes(codes: Array, categories: Sequence[object]) -> Coded:
    """Make a column from positions in `categories`, where -1 is missing."""
    own = codes.astype(np.min_scalar_type(-len(categories) - 1))
    own[own < 0] = len(categories)
    return Coded(own, (*map(_plain_if_possible, categories), None))


def _by_class(cells: Sequence[object], widen: bool) -> Column | None:
    """Pack the common kinds without a Python call per value."""
    all_classes = set(map(type, cells))
    classes = all_classes - {NoneType}
    with suppress(OverflowError, TypeError):  # A huge int, or an Enum with equality and no hash.
        if classes and classes <= _INTS:
            if NoneType not in all_classes:
                return Numbers(np.fromiter(cells, np.int64, len(cells)))
            missing = np.fromiter(map(is_, cells, repeat(None)), bool, len(cells))
            filled = np.where(missing, 0, np.array(cells, dtype=object))
            return Numbers(filled.astype(np.int64), missing)
        if classes and classes <= (_FLOATS | _INTS if widen else _FLOATS):
            numbers = np.fromiter(cells, np.float64, len(cells))
            is_exact = classes <= _FLOATS or not (abs(numbers) >= LARGEST_EXACT_INT).any()
            return from_array(numbers) if is_exact else None
        only = next(iter(classes)) if len(classes) == 1 else object
        # A float among text is pandas' gap, and equals no text.
        is_naive = only is time and not any(map(attrgetter("tzinfo"), filter(None, cells)))
        is_exact = only in (date, timedelta, UUID) or issubclass(only, bool | np.bool_ | Enum)
        if classes <= {str, float} or is_naive or is_exact:
            return from_codes(*numbered(cells))
    return None


def numbered(cells: Iterable[T]) -> tuple[Array, tuple[T, ...]]:
    """Give each cell's position among the distinct cells, and those in order of appearance."""
    index = defaultdict[T, int](count().__next__)
    return np.fromiter(map(index.__getitem__, cells), np.int32), tuple(index)


def _plain_if_possible(cell: object) -> object:
    try:
        return plain(cell)
    except Exception:
        return cell  # Whoever uses the column refuses the cell, and it may never be used.
