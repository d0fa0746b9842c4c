"""The algebra of conditions on one feature: meet, join, cover and an example value.

A region is one condition for each of some features, as a rule has. Siblings never overlap.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import MAX_PREC, Context, Decimal
from enum import Enum
from functools import reduce
from itertools import pairwise
from typing import Any, TypeAlias

from foldtree._core.conditions import (
    Between,
    Condition,
    IsMissing,
    OneOf,
    day_of,
    holds,
    takes_missing,
)
from foldtree._core.errors import describe
from foldtree._core.values import CATEGORICAL, Value, bare, in_order, kind_of

Region: TypeAlias = Mapping[str, Condition]
"""By feature, in the order first asked. A feature that is left out is free."""


def scale_of(value: object) -> str | None:
    """Name the values that a `bare` one can be ordered among, or give `None` for a category."""
    if (kind := kind_of(value)) in ("bool", "int", "float", "decimal"):
        return "number"
    return None if kind in CATEGORICAL else kind


def named_by(condition: Condition) -> Sequence[Value]:
    """Give the categories or the bounds that a condition names."""
    if isinstance(condition, Between):
        return [bound for bound in (condition.above, condition.at_most) if bound is not None]
    return condition.values if isinstance(condition, OneOf) else ()


def meet(first: Condition, second: Condition) -> Condition | None:
    """Give the one condition that means both, on one feature, or `None` if no value meets both.

    >>> print(meet(ft.Between("age", 30, None), ft.Between("age", None, 45, missing=True)))
    30 < age ≤ 45
    """
    feature, missing = first.feature, takes_missing(first) and takes_missing(second)
    if isinstance(first, Between) and isinstance(second, Between):
        bounds: list[Any] = [first.above, second.above, first.at_most, second.at_most]
        above = max((bound for bound in bounds[:2] if bound is not None), default=None)
        at_most = min((bound for bound in bounds[2:] if bound is not None), default=None)
        if above is None or at_most is None or above < at_most:
            return Between(feature, above, at_most, missing)
    else:
        listed, other = (second, first) if isinstance(second, OneOf) else (first, second)
        if isinstance(listed, OneOf) and (values := _passing(listed.values, other)):
            return OneOf(feature, values, missing)
    return IsMissing(feature) if missing else None


def _passing(values: tuple[Value, ...], condition: Condition) -> list[Value]:
    # Only between an Enum member and a plain value is a match more than equality.
    if isinstance(condition, OneOf) and (
        len({isinstance(one, Enum) for one in (*values[:1], *condition.values[:1])}) < 2
    ):
        return list(filter(frozenset(condition.values).__contains__, values))
    return [value for value in values if holds(condition, value)]


def narrowed(region: Region, condition: Condition) -> Region:
    """Give the part of a region that meets one more condition."""
    earlier = region.get(condition.feature)
    both = condition if earlier is None else meet(earlier, condition)
    return {**region, condition.feature: both or OneOf(condition.feature, ())}


def merged(path: Iterable[Condition]) -> tuple[Condition, ...]:
    """Say a path with one condition per feature, in the order that they were first asked."""
    everything: Region = {}
    return tuple(reduce(narrowed, path, everything).values())


def join(conditions: Sequence[Condition]) -> Condition | None:
    """Give the one condition that means any of these, if there is one."""
    feature, missing = conditions[0].feature, any(map(takes_missing, conditions))
    ranges = [one for one in conditions if isinstance(one, Between)]
    values = [value for one in conditions if isinstance(one, OneOf) for value in one.values]
    if not ranges:
        return OneOf(feature, in_order(values), missing) if values else IsMissing(feature)
    # Ranges touch when each inner bound ends one of them and starts another.
    starts, ends = {one.above for one in ranges}, {one.at_most for one in ranges}
    inner = (starts & ends) - {None}
    if values or len(inner) != len(ranges) - 1:
        return None
    return Between(feature, (starts - inner).pop(), (ends - inner).pop(), missing)


def covers(parts: Sequence[Condition], whole: Condition) -> bool:
    """Say whether every value that meets `whole` meets one of `parts`."""
    if (joined := join(parts)) is None or (takes_missing(whole) and not takes_missing(joined)):
        return False
    if isinstance(whole, OneOf):
        return isinstance(joined, OneOf) and set(whole.values) <= set(joined.values)
    if isinstance(whole, IsMissing):
        return True
    if is_unbounded(whole) or not isinstance(joined, Between):
        return False
    return joined.above in (None, whole.above) and joined.at_most in (None, whole.at_most)


def is_unbounded(condition: Condition) -> bool:
    """Say whether a range compares with nothing, and so takes even a value of the wrong kind."""
    return isinstance(condition, Between) and condition.above is None and condition.at_most is None


def value_order(conditions: Sequence[Condition]) -> list[int]:
    """Give the positions of conditions in the order that branches have."""
    by_start = {_start(one): at for at, one in enumerate(conditions) if _start(one) is not None}
    startless = [at for at, one in enumerate(conditions) if _start(one) is None]
    return [
        *(at for at in startless if isinstance(conditions[at], Between)),
        *map(by_start.__getitem__, in_order(by_start)),
        *(at for at in startless if not isinstance(conditions[at], Between)),
    ]


def _start(condition: Condition) -> Any:
    if isinstance(condition, Between):
        return condition.above
    return condition.values[0] if isinstance(condition, OneOf) and condition.values else None


def flaw_in(feature: str, conditions: Sequence[Condition]) -> str | None:
    """Say what is wrong with the branches of a split that was made by hand, or damaged."""
    if len(conditions) == 2 and _is_one_cut(feature, *conditions):
        return None
    if not conditions:
        return "it is a split with no branches"
    for condition in conditions:
        if condition.feature != feature:
            return (
                f"it asks about {describe(feature)}, but one of its branches is about"
                f" {describe(condition.feature)}"
            )
    if sum(map(takes_missing, conditions)) > 1:
        return f"two of its branches take a missing {describe(feature)}"
    ranges = [one for one in conditions if isinstance(one, Between)]
    lists = [one for one in conditions if isinstance(one, OneOf)]
    if ranges and lists:
        return f"its branches mix categories and ranges of {describe(feature)}"
    return _flaw_in_lists(lists) or _flaw_in_ranges(ranges)


def _is_one_cut(feature: str, low: Condition, high: Condition) -> bool:
    """Recognise the commonest split at once."""
    return (
        type(low) is Between
        and type(high) is Between
        and low.above is None
        and high.at_most is None
        and low.at_most is not None
        and low.at_most == high.above
        and low.feature == high.feature == feature
        and not (low.missing and high.missing)
    )


def _flaw_in_lists(lists: list[OneOf]) -> str | None:
    seen: set[object] = set()
    for condition in lists:
        if not condition.values:
            return "one of its branches has an empty list of values"
        for value in condition.values:
            if value in seen:
                return f"its branches list {describe(value)} twice"
            seen.add(value)
    return None


def _flaw_in_ranges(ranges: list[Any]) -> str | None:
    for one in ranges:
        if one.above is not None and one.at_most is not None and one.above >= one.at_most:
            return f"no value meets its branch {describe(str(one))}"
    ascending = sorted(ranges, key=lambda one: () if one.above is None else (one.above,))
    for low, high in pairwise(ascending):
        if low.at_most is None or high.above is None or high.above < low.at_most:
            return f"its branches {describe(str(low))} and {describe(str(high))} overlap"
    return None


def example_of(condition: Condition, near: object, like: object) -> object:
    """Give the value that meets a condition and is nearest to a `plain` one that doesn't.

    `like` is any value of the feature. Raises `LookupError` if no value meets the condition.

    >>> example_of(ft.Between("income", 30, None), 20, 0), example_of(ft.OneOf("x", [1, 7]), 5, 0)
    (31, 7)
    """
    near = day if type(like) is date and (day := day_of(near)) else bare(near)
    if isinstance(condition, Between):
        tries: Iterable[object] = _within(condition, near) if named_by(condition) else [like]
    else:
        tries = named_by(condition)
        if scale_of(near):
            with suppress(TypeError, ArithmeticError):  # Then no category is nearer than another.
                tries = sorted(tries, key=lambda one: abs(bare(one) - bare(near)))
    for value in (*tries, None):
        if condition.holds(value):
            return value
    raise LookupError(condition)


def _within(condition: Between, near: Any) -> Iterator[object]:
    """Yield values at the nearer end of a range: first of the kind of `near`, then of its own."""
    above: Any = condition.above
    at_most: Any = condition.at_most
    is_rising = at_most is None or (above is not None and Between("", None, above).holds(near))
    end = above if is_rising else at_most
    if scale_of(end) == "number" and Decimal(end).is_finite():
        is_whole = type(end) is int and not (
            type(near) is Decimal or (type(near) is float and near % 1)
        )
        if type(near) is int or is_whole:
            yield math.floor(end) + is_rising
        if Decimal in (type(near), type(end)) and type(end) is not float:
            # One more in the last place that the value or the bound has, such as a cent.
            places = [
                Decimal(one).as_tuple().exponent for one in (end, near) if type(one) is Decimal
            ]
            step = Decimal((0, (1,), min([0, *(one for one in places if isinstance(one, int))])))
            yield Context(prec=MAX_PREC).add(end, step) if is_rising else Decimal(end)
    yield next_to(end, 1) if is_rising else end
    yield at_most


def next_to(value: Any, direction: int) -> Any:
    """Give the next time or float above or below a value, or the value itself if there is none."""
    tick = timedelta(days=direction) if type(value) is date else direction * timedelta.resolution
    try:
        if isinstance(value, time):
            moved = datetime.combine(date(2000, 1, 2), value) + tick
            return moved.time() if moved.day == 2 else value
        if isinstance(value, date | timedelta):
            return value + tick
        return math.nextafter(value, direction * math.inf)
    except OverflowError:
        return value
