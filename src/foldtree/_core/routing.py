"""Finding the branch that takes a value, without trying every branch."""

from collections.abc import Callable, Sequence
from enum import Enum

from foldtree._core.conditions import Between, Condition, OneOf, holds, takes_missing
from foldtree._core.values import kind_of


def first_taker(conditions: Sequence[Condition], value: object) -> int | None:
    """Give the position of the first condition that a `plain` value meets, if any."""
    for position, condition in enumerate(conditions):
        if holds(condition, value):
            return position
    return None


def router(conditions: Sequence[Condition]) -> Callable[[object], int | None]:
    """Give `first_taker` for these conditions, in constant time where they list categories."""
    if any(isinstance(condition, Between) for condition in conditions):
        return lambda value: first_taker(conditions, value)
    exact: dict[object, int] = {}
    by_member_value: dict[object, int] = {}
    for position, condition in enumerate(conditions):
        if takes_missing(condition):
            exact.setdefault(None, position)
        for category in condition.values if isinstance(condition, OneOf) else ():
            exact.setdefault(category, position)
            if isinstance(category, Enum) and kind_of(category.value):
                by_member_value.setdefault(category.value, position)

    def route(value: object) -> int | None:
        if (position := exact.get(value)) is not None:
            return position
        if isinstance(value, Enum):
            return exact.get(value.value) if kind_of(value.value) else None
        return by_member_value.get(value)

    return route
