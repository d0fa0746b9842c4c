"""A column as a tree reads it: which branch each of many rows takes.

Arrays are compared only where that is exactly what `predict` would do. Everywhere else each
distinct value goes through the very code that `predict` uses.
"""

import math
from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any, Final, TypeAlias

import numpy as np

from foldtree._core.arrays import Array, Coded, Numbers
from foldtree._core.conditions import Between, IsMissing
from foldtree._core.dataset import Column
from foldtree._core.packing import from_cells
from foldtree._core.tree import Split, conditions_of
from foldtree._predict.stations import Station
from foldtree._predict.walk import branch_for, usable

NO_BRANCH: Final = -1
Groups: TypeAlias = list[tuple[int, Array]]
"""Positions of branches, or `NO_BRANCH`, each with rows that go there."""

_FEW_BRANCHES: Final = 4
"""Up to this many, a pass for each branch is quicker than one sort."""


class Reading:
    """One column, which may be a borrowed one. It works out its other forms when first asked."""

    def __init__(self, column: Column) -> None:
        self.column = column

    @cached_property
    def cell(self) -> Callable[[int], object]:
        """Reads the value in one row."""
        if isinstance(column := self.column, tuple):
            return column.__getitem__
        if isinstance(column, Coded):
            categories, code = column.categories, column.codes.item
            return lambda row: categories[code(row)]
        assert isinstance(column, Numbers)
        if column.missing is None and not column.is_utc:
            return column.values.item
        return lambda row: column.listed(slice(row, row + 1))[0]

    @cached_property
    def packed(self) -> Numbers | Coded:
        """The column as arrays."""
        column = from_cells(self.column) if isinstance(self.column, tuple) else self.column
        if isinstance(column, Numbers | Coded):
            return column
        return Coded(np.arange(len(column)), tuple(column))

    @cached_property
    def coded(self) -> Coded:
        """The column as positions among its distinct values."""
        if isinstance(column := self.packed, Coded):
            return column
        distinct, codes = np.unique(column.values, return_inverse=True)
        if column.missing is not None:
            codes[column.missing] = len(distinct)
        return Coded(codes, (*Numbers(distinct, is_utc=column.is_utc), None))

    def present(self, rows: Array) -> Iterator[tuple[int, object]]:
        """Pair those of these rows that have a value with the `usable` form of it."""
        column = self.packed
        if isinstance(column, Numbers):
            rows = rows.compress(~_gaps(column, column.values[rows], rows))
            return zip(rows.tolist(), column.listed(rows), strict=True)
        codes = column.codes.take(rows).tolist()
        values = {code: usable(column.categories[code]) for code in set(codes)}
        pairs = zip(rows.tolist(), map(values.__getitem__, codes), strict=True)
        return (pair for pair in pairs if pair[1] is not None)

    def divide(self, station: Station, rows: Array) -> Groups:
        """Group rows by the branch that they take at an opened split."""
        assert isinstance(station.node, Split)
        if isinstance(column := self.packed, Numbers) and (
            sides := _two_sides(column, station.node, rows)
        ):
            low, high = (_kept(rows, side, len(column)) for side in sides)
            if len(low) + len(high) == len(rows):
                return [(0, low), (1, high)]
            return [(0, low), (1, high), (NO_BRANCH, rows.compress(~(sides[0] | sides[1])))]
        return list(_by_category(self.coded, station, rows))


def _two_sides(column: Numbers, split: Split[Any, Any], rows: Array) -> tuple[Array, Array] | None:
    """Flag the rows on each side, if the split is at a threshold or asks only what is missing."""
    if len(conditions := conditions_of(split)) != 2:
        return None
    low, high = conditions
    if not isinstance(low, Between) or low.above is not None:
        return None
    if isinstance(high, IsMissing) and low.at_most is None and not low.missing:
        gaps = _gaps(column, _gathered(column.values, rows), rows)
        return ~gaps, gaps
    if not isinstance(high, Between) or (high.above, high.at_most) != (low.at_most, None):
        return None
    if (cut := _floor_in(column, low.at_most)) is None:
        return None
    values = _gathered(column.values, rows)
    is_low, is_high = values <= cut, values > cut  # NaN and NaT are on neither side.
    if column.missing is None and not low.missing and not high.missing:
        return is_low, is_high
    gaps = _gaps(column, values, rows)
    return (
        is_low | gaps if low.missing else is_low & ~gaps,
        is_high | gaps if high.missing and not low.missing else is_high & ~gaps,
    )


def _gathered(values: Array, rows: Array) -> Array:
    if len(rows) == len(values):
        return values
    # `take` is the quicker, but would first copy the whole of a column that is not contiguous.
    return values.take(rows, mode="clip") if values.flags.c_contiguous else values[rows]


def _kept(rows: Array, is_kept: Array, size: int) -> Array:
    places = is_kept.nonzero()[0]
    return places if len(rows) == size else rows.take(places, mode="clip")


def _gaps(column: Numbers, values: Array, rows: Array) -> Array:
    gaps: Array = np.isnan(values)
    return gaps if column.missing is None else gaps | column.missing.take(rows)


def _floor_in(column: Numbers, bound: object) -> Any:
    """Give the column's largest value that is at most `bound`, or `None` if they don't compare."""
    dtype = column.values.dtype
    if dtype.kind == "M":
        if dtype == "datetime64[D]":
            return np.datetime64(bound) if type(bound) is date else None
        if type(bound) is not datetime or (bound.utcoffset() is not None) != column.is_utc:
            return None
        offset = np.array(bound.utcoffset() or 0, "timedelta64[us]")
        return np.datetime64(bound.replace(tzinfo=None)) - offset
    if not isinstance(bound, int | float | Decimal):
        return None
    try:
        if dtype.kind != "f":
            return math.floor(max(min(bound, 2**64), -(2**64)))
        nearest = float(bound)
        # NumPy would round a Python float to a narrow column's type, but never its own float64.
        return np.float64(math.nextafter(nearest, -math.inf) if nearest > bound else nearest)
    except (ArithmeticError, ValueError):
        return None


def _by_category(column: Coded, station: Station, rows: Array) -> Iterator[tuple[int, Array]]:
    codes, values = _gathered(column.codes, rows), column.categories
    if len(values) > len(rows):
        present, codes = np.unique(codes, return_inverse=True)
        values = tuple(map(values.__getitem__, present.tolist()))
    positions = [branch_for(usable(value), station.route) for value in values]
    table = [NO_BRANCH if position is None else position for position in positions]
    # NumPy sorts the narrow types by radix.
    branches = np.array(table, np.min_scalar_type(-len(station.below) - 1)).take(codes)
    if len(taken := set(table)) <= _FEW_BRANCHES:
        yield from ((branch, rows.compress(branches == branch)) for branch in taken)
        return
    order = branches.argsort(kind="stable")
    rows, branches = rows.take(order), branches.take(order)
    starts = [0, *(np.flatnonzero(branches[1:] != branches[:-1]) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        yield branches.item(start), rows[start:end]
