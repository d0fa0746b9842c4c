"""The algebra of conditions on one feature: meet, join, complement, cover and an example value.

A region is one condition for each of some features, as a rule has. Siblings never overlap.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import MAX_PREC, Context, Decimal
from enum import Enum, Flag
from functools import reduce
from itertools import pairwise
from typing import Any, TypeAlias
from uuid import UUID

from attrs import evolve

from foldtree._core.conditions import (
    Between,
    Condition,
    IsMissing,
    OneOf,
    between,
    compares,
    day_of,
    ends_of,
    is_other,
    is_range,
    router,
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
        return [*condition.excluding, *(cut[0] for cut in ends_of(condition) if cut)]
    return () if isinstance(condition, IsMissing) else condition.values


def meet(first: Condition, second: Condition) -> Condition | None:
    """Give the one condition that means both, on one feature, or `None` if no value meets both.

    >>> print(meet(ft.Between("age", 30, None), ft.Between("age", None, 45, missing=True)))
    30 < age ≤ 45
    """
    feature, missing = first.feature, takes_missing(first) and takes_missing(second)
    if isinstance(first, Between) and isinstance(second, Between):
        (start, end), (other_start, other_end) = ends_of(first), ends_of(second)
        start = max(start, other_start) if start and other_start else start or other_start
        end = min(end, other_end) if end and other_end else end or other_end
        if start is None or end is None or start < end:
            both = between(feature, start, end, missing)
            if not (listed := first.excluding + second.excluding):
                return both
            inside = in_kind_order(_passing(listed, both))
            if not inside or (start, end) != ((inside[0], False), (inside[0], True)):
                return evolve(both, excluding=inside)
    elif isinstance(first, OneOf) or isinstance(second, OneOf):
        one_of, other = (second, first) if isinstance(second, OneOf) else (first, second)
        if values := _passing(named_by(one_of), other):
            return OneOf(feature, values, missing)
    return IsMissing(feature) if missing else None


def _passing(values: Sequence[Value], condition: Condition) -> list[Value]:
    route = router([condition])
    return [value for value in values if route(value) is not None]


def in_kind_order(values: Iterable[Value]) -> list[Value]:
    """Order the distinct values kind by kind, since two trees need not agree on the kind."""
    kinds: dict[object, list[Value]] = {}
    for value in dict.fromkeys(values):
        kinds.setdefault(scale_of(value) or type(value), []).append(value)
    return [value for kind in kinds.values() for value in in_order(kind)]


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
    ranges = [one for one in conditions if is_range(one)]
    values = [value for one in conditions if isinstance(one, OneOf) for value in one.values]
    if others := [one for one in conditions if is_other(one)]:
        if ranges or others[1:] or (values and compares(others[0])):
            return None
        left = _passing(others[0].excluding, Between(feature, excluding=values))
        return evolve(others[0], missing=missing, excluding=left)
    if not ranges:
        return OneOf(feature, in_kind_order(values), missing) if values else IsMissing(feature)
    # Ranges touch when each inner cut ends one of them and starts another.
    starts, ends = map(set, zip(*map(ends_of, ranges), strict=True))
    inner = (starts & ends) - {None}
    if values or len(inner) != len(ranges) - 1:
        return None
    return between(feature, (starts - inner).pop(), (ends - inner).pop(), missing)


def joinable(conditions: Sequence[Condition]) -> list[list[int]]:
    """Put the positions of disjoint conditions in the fewest groups that each have a `join`."""
    groups: list[list[int]] = []
    for at in value_order(conditions):
        last, one = conditions[groups[-1][-1]] if groups else None, conditions[at]
        if is_range(last) and is_range(one):
            joins = ends_of(last)[1] == ends_of(one)[0]
        else:
            joins = last is not None and (
                isinstance(one, IsMissing) or (_is_list(last) and _is_list(one))
            )
        if joins:
            groups[-1].append(at)
        else:
            groups.append([at])
    return groups


def _is_list(condition: Condition) -> bool:
    return not isinstance(condition, IsMissing) and not compares(condition)


def in_group(feature: str, values: Sequence[Any]) -> Condition:
    """Give the condition for some categories in value order, where `None` is missing."""
    present = [value for value in values if value is not None]
    return OneOf(feature, present, len(present) < len(values)) if present else IsMissing(feature)


def anything(feature: str, missing: bool = True) -> Between:
    """Give the condition that every value meets."""
    return Between(feature, None, None, missing)


def complement(question: Sequence[Condition], *, closes: bool = True) -> list[Condition]:
    """Give disjoint conditions for the values that no branch of a split takes.

    If it `closes`, bools and an Enum's members have no other categories than their own.

    >>> print(*complement([ft.Between("age", 18, 65)]), sep=", ")
    age ≤ 18, age > 65, age is missing
    """
    feature = question[0].feature
    rest: list[Condition] = []
    listed = [value for one in question if isinstance(one, OneOf) for value in one.values]
    closed = _closed(listed) if closes else []
    if ranges := ascending(filter(is_range, question)):
        cuts = [None, *(cut for one in ranges for cut in ends_of(one)), None]
        gaps = zip(cuts[::2], cuts[1::2], strict=True)
        rest += [between(feature, start, end) for start, end in gaps if start != end]
    elif closed or any(map(is_other, question)):
        known = next((one.excluding for one in question if is_other(one)), closed)
        left = _passing(known, Between(feature, excluding=listed))
        rest += [OneOf(feature, left)] if left else []
    else:
        rest += [Between(feature, excluding=in_kind_order(listed))]
    return rest if any(map(takes_missing, question)) else [*rest, IsMissing(feature)]


def _closed(listed: Sequence[Value]) -> Sequence[Value]:
    """Give all the categories of the kind of some, if there can be no new ones."""
    cls: Any = type(listed[0]) if len(set(map(type, listed))) == 1 else object
    if issubclass(cls, Enum) and not issubclass(cls, Flag):
        return list(cls)
    return [False, True] * (cls is bool)


def ascending(ranges: Iterable[Between]) -> list[Between]:
    """Sort ranges by where they start."""
    return sorted(ranges, key=lambda one: ends_of(one)[0] or ())


def covers(parts: Sequence[Condition], whole: Condition) -> bool:
    """Say whether every value that meets `whole` meets one of `parts`, which are siblings."""
    if isinstance(whole, OneOf):
        route = router(parts)
        return all(route(one) is not None for one in (*whole.values, *[None] * whole.missing))
    # A range takes only values of its own kind, and these take values of any.
    is_any_kind = is_unbounded(whole) or is_other(whole)
    return not is_any_kind and not any(meet(whole, rest) for rest in complement(parts))


def is_unbounded(condition: Condition) -> bool:
    """Say whether a range compares with nothing, and so takes even a value of the wrong kind."""
    return is_range(condition) and not any(ends_of(condition))


def value_order(conditions: Sequence[Condition]) -> list[int]:
    """Give the positions of conditions in the order that branches have."""
    lists = {one.values[0]: at for at, one in enumerate(conditions) if isinstance(one, OneOf)}
    ranges = [(ends_of(one)[0] or (), at) for at, one in enumerate(conditions) if is_range(one)]
    return [
        *(at for _, at in sorted(ranges)),
        *map(lists.__getitem__, in_kind_order(lists)),
        *(at for at, one in enumerate(conditions) if is_other(one)),
        *(at for at, one in enumerate(conditions) if type(one) is IsMissing),
    ]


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
    ranges = [one for one in conditions if is_range(one)]
    lists = [one for one in conditions if isinstance(one, OneOf)]
    others = [one for one in conditions if is_other(one)]
    if (lists or others) and any(map(compares, conditions)):
        return f"its branches mix categories and ranges of {describe(feature)}"
    try:
        return _flaw_in_lists(lists, others) or _flaw_in_ranges(ranges)
    except (TypeError, ArithmeticError):
        return f"its values of {describe(feature)} can't be compared with one another"


def _is_one_cut(feature: str, low: Condition, high: Condition) -> bool:
    """Recognise the commonest split at once."""
    return (
        type(low) is Between
        and type(high) is Between
        and low.above is low.at_least is high.at_most is high.below is None
        and low.at_most is not None
        and low.at_most == high.above
        and low.feature == high.feature == feature
        and not (low.excluding or high.excluding or (low.missing and high.missing))
    )


def _flaw_in_lists(lists: list[OneOf], others: list[Between]) -> str | None:
    seen: set[object] = set()
    for condition in lists:
        if not condition.values:
            return "one of its branches has an empty list of values"
        for value in condition.values:
            if bare(value) in seen:
                return f"its branches list {describe(value)} twice"
            seen.add(bare(value))
    if others and (others[1:] or not seen <= set(map(bare, others[0].excluding))):
        return f"its branch {describe(str(others[0]))} overlaps another"
    return None


def _flaw_in_ranges(ranges: list[Between]) -> str | None:
    for one in ranges:
        start, end = ends_of(one)
        if (start and end and start >= end) or any(bound != bound for bound in named_by(one)):
            return f"no value meets its branch {describe(str(one))}"
    for low, high in pairwise(ascending(ranges)):
        end, start = ends_of(low)[1], ends_of(high)[0]
        if end is None or start is None or start < end:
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
        tries = list(_within(condition, near)) if any(ends_of(condition)) else []
        tries += others_than(condition.excluding) if condition.excluding else [like] * (not tries)
    else:
        tries = list(named_by(condition))
        if scale_of(near):
            with suppress(TypeError, ArithmeticError):  # Then no category is nearer than another.
                tries = sorted(tries, key=lambda one: abs(bare(one) - bare(near)))
    for value in (*tries, None):
        if condition.holds(value):
            return value
    raise LookupError(condition)


def others_than(values: Sequence[Any]) -> Iterator[Value]:
    """Yield values of the same kind as these. One is none of them, if any such value exists."""
    first = values[0] if values else ""
    if isinstance(first, Enum | bool):
        yield from (False, True) if isinstance(first, bool) else type(first)
    elif isinstance(first, str):
        yield from ("other" + f" {at}" * bool(at) for at in range(len(values) + 1))
    elif isinstance(first, UUID):
        yield from (UUID(int=at) for at in range(len(values) + 1))
    else:
        for one in (one for one in values if scale_of(one)):
            yield from (
                one + by if scale_of(one) == "number" else next_to(one, by) for by in (1, -1)
            )


def _within(condition: Between, near: Any) -> Iterator[object]:
    """Yield values at the nearer end of a range: first of the kind of `near`, then of its own."""
    start, end = ends_of(condition)
    is_rising = end is None or (start is not None and between("", None, start).holds(near))
    bound, is_after = (start if is_rising else end) or (near, False)
    step = is_after if is_rising else is_after - 1  # It is 0 if the range takes its bound.
    if type(bound) in (int, Decimal) and Decimal(bound).is_finite():
        if Decimal in (type(near), type(bound)):
            # One more in the last place that the value or the bound has, such as a cent.
            places = [one.as_tuple().exponent for one in (bound, near) if type(one) is Decimal]
            unit = min([0, *(one for one in places if isinstance(one, int))])
            yield Context(prec=MAX_PREC).add(bound, Decimal(f"{step:d}E{unit}") if step else 0)
        elif not (type(near) is float and near % 1):
            yield bound + step
    yield next_to(bound, step) if step else bound
    yield from named_by(condition)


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
