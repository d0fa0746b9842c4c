"""Putting the conditions of sibling branches together. Siblings never overlap."""

from collections.abc import Sequence
from typing import Any

from foldtree._core.conditions import Between, Condition, IsMissing, OneOf, takes_missing
from foldtree._core.values import in_order


def union(conditions: Sequence[Condition]) -> Condition | None:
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
    if (joined := union(parts)) is None or (takes_missing(whole) and not takes_missing(joined)):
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
