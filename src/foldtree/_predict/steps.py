"""A column as numbers, and each question about it as a step function over those numbers.

No condition is tested here. The numbers are so arranged that an answer can change only at a few
edges, and the split itself is asked about one value from each step.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, time
from decimal import Context, Decimal, localcontext
from enum import Enum
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from toolz import groupby

from foldtree._core.conditions import Condition, day_of, is_range
from foldtree._core.regions import named_by, scale_of
from foldtree._core.scan import Place
from foldtree._core.values import LARGEST_EXACT_INT, bare, kind_of, plain
from foldtree._data.arrays import Coded, Numbers, coded, packed
from foldtree._data.columns import Column
from foldtree._kernel.dtypes import Array, Ints
from foldtree._predict.records import Unusable, usable

Step: TypeAlias = tuple[float, object]
"""The highest number of a step, and a `usable` value that goes where the whole step goes."""

Steps: TypeAlias = Callable[[Sequence[Condition]], Iterable[Step]]


class NumberedColumn(NamedTuple):
    """A column whose numbers keep the order of its values, and are exact as float64."""

    numbers: Array
    steps: Steps
    """Gives the steps of a split's conditions, rising to infinity. NaN is missing."""
    values: Callable[[Ints], Iterable[object]]
    """Gives the `usable` values in some rows."""


def numbered_column(column: Column, splits: Iterable[Place]) -> NumberedColumn:
    """Number a column for the splits that ask about it: as it is if it can be, or else by rank."""
    if isinstance(column := packed(column), Numbers):
        is_time = column.values.dtype.kind == "M"
        if numbered := _of_times(column, splits) if is_time else _of_numbers(column):
            return numbered
    return _of_ranks(coded(column))


def _of_numbers(column: Numbers) -> NumberedColumn | None:
    if (numbers := _exact(column.values, column.missing)) is None:
        return None
    return NumberedColumn(numbers, number_steps, lambda rows: map(usable, column.listed(rows)))


def number_steps(conditions: Sequence[Condition]) -> Iterable[Step]:
    """Give the steps for numbers that stand for themselves, which are the same for any column."""
    return [(edge, edge) for edge in _edges(conditions, _float_floor)]


def _of_times(column: Numbers, splits: Iterable[Place]) -> NumberedColumn | None:
    """Count days or microseconds, if the splits name only values of the column's own kind."""
    dtype = column.values.dtype

    def value_at(ticks: int) -> object:
        return Numbers(np.array([ticks]).astype(dtype), is_utc=column.is_utc).listed(slice(1))[0]

    def ticks_of(value: Any) -> float:
        if isinstance(value, datetime) and column.is_utc:
            value = value.astimezone(UTC).replace(tzinfo=None)
        return float(np.array(value, dtype).astype(np.int64))

    def steps(conditions: Sequence[Condition]) -> Iterable[Step]:
        *edges, _ = _edges(conditions, ticks_of)
        last = math.floor(edges[-1]) + 1 if edges else 0
        return [*((edge, value_at(math.floor(edge))) for edge in edges), (math.inf, value_at(last))]

    asked = (one.question for one in splits)
    named = {bare(value) for conditions in asked for one in conditions for value in named_by(one)}
    kind = kind_of(value_at(0))
    if any(kind_of(usable(value)) != kind for value in named):
        return None
    # At the very ends of time there is no value beyond an edge to ask about.
    beside = [ticks_of(plain(value)) + by for value in named for by in (-1, 1)]
    if any(abs(at) >= LARGEST_EXACT_INT or kind_of(value_at(int(at))) != kind for at in beside):
        return None
    gaps = np.isnat(column.values)
    gaps = gaps if column.missing is None else gaps | column.missing
    numbers = _exact(column.values.view(np.int64), gaps if gaps.any() else None)
    return None if numbers is None else NumberedColumn(numbers, steps, column.listed)


def _exact(numbers: Array, missing: Array | None) -> Array | None:
    """Give numbers with NaN for missing, unless one of them would round as a float64."""
    if numbers.dtype.kind != "f" and numbers.dtype.itemsize == 8:
        present = numbers if missing is None else numbers[~missing]
        if max(-int(present.min(initial=0)), int(present.max(initial=0))) > LARGEST_EXACT_INT:
            return None
    return numbers if missing is None else np.where(missing, np.float64("nan"), numbers)


def _edges(conditions: Sequence[Condition], floor: Callable[[Any], float | None]) -> list[float]:
    """Put an edge at each threshold, and on both sides of each category."""
    edges = {math.inf}
    for condition in conditions:
        for value in named_by(condition):
            if (edge := floor(bare(value))) is not None:
                edges.add(edge)
                if not _is_cut_after(condition):
                    edges.add(math.nextafter(edge, -math.inf))
    return sorted(edges)


def _is_cut_after(condition: Condition) -> bool:
    """Say whether each value that a condition names goes the way of those just below it."""
    return is_range(condition) and condition.at_least is None is condition.below


def _float_floor(value: Any) -> float | None:
    """Give the largest float that is at most a value, or `None` if the value is no number."""
    if type(value) is float:
        return value if value == value else None
    if not isinstance(value := plain(value), int | float | Decimal):
        return None
    nearest = float(exact := Decimal(value))
    return math.nextafter(nearest, -math.inf) if Decimal.from_float(nearest) > exact else nearest


def _of_ranks(column: Coded) -> NumberedColumn:
    """Rank the distinct values, scale after scale, so that a range is a run of ranks."""
    values = list(map(usable, column.categories))
    places = list(map(_place, values))
    ranks, ranked = np.full(len(values), np.nan, np.float64), list[object]()
    lines: dict[str | None, tuple[int, list[Any]]] = {}
    present = (code for code, value in enumerate(values) if value is not None)
    for scale, codes in groupby(lambda code: places[code][0], present).items():
        with localcontext(Context(traps=[])):  # A float and a Decimal compare exactly.
            codes.sort(key=lambda code: places[code][1])
        first, keys, own = len(ranked), list[object](), []
        for code in codes:
            value, key = values[code], places[code][1]
            if not keys or key != keys[-1] or type(value) is not type(ranked[-1]):
                keys.append(key)
                ranked.append(value)
            own.append(len(ranked) - 1)
        lines[scale], ranks[codes] = (first, keys), own
    ends = {first + len(keys) - 1 for first, keys in lines.values()}

    def steps(conditions: Sequence[Condition]) -> Iterable[Step]:
        edges = set(ends)
        with localcontext(Context(traps=[])):
            for condition in conditions:
                for scale, key in chain(*map(_places_of_named, named_by(condition))):
                    first, keys = lines.get(scale, (0, []))
                    # An Enum member and its value have one key, but may not go the same way.
                    low, high = bisect_left(keys, key), bisect_right(keys, key)
                    low = high if _is_cut_after(condition) else low
                    edges.update(range(first + low - 1, first + high))
        *inner, last = sorted(edges - {-1}) or [-1]
        beyond = ranked[last] if ranked else None
        return [*((edge, ranked[edge]) for edge in inner), (math.inf, beyond)]

    def values_in(rows: Ints) -> Iterable[object]:
        return map(values.__getitem__, column.codes.take(rows).tolist())

    narrow = ranks.astype(np.float32) if len(ranked) < 2**24 else ranks
    return NumberedColumn(narrow.take(column.codes), steps, values_in)


def _place(value: object) -> tuple[str | None, Any]:
    """Give a `usable` value's scale, and a key that orders it there."""
    if type(value) is Unusable or value is None:
        return None, 0
    if isinstance(key := bare(value), Enum):
        return "enum", (id(type(key)), key.name)
    return "midnight" if day_of(key) else scale_of(key) or kind_of(key), key


def _places_of_named(value: object) -> list[tuple[str | None, Any]]:
    """Give the places where a threshold or a category tells values apart."""
    scale, key = _place(usable(value))
    if scale == "date":
        return [(scale, key), ("midnight", datetime.combine(key, time()))]
    return [("datetime", key), ("midnight", key)] if kind_of(key) == "datetime" else [(scale, key)]
