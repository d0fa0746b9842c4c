"""What a branch asks of one feature, and which branch takes a value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time
from decimal import Context, FloatOperation, localcontext
from enum import Enum
from typing import Any, TypeAlias, assert_never, final

from attrs import field, frozen

from foldtree._core.display import either, show_name, show_value
from foldtree._core.errors import DataError, describe
from foldtree._core.public import public
from foldtree._core.values import Bound, Value, kind_of, plain


def _as_tuple(values: Iterable[Value]) -> tuple[Value, ...]:
    """A lone text is one value, not its letters."""
    if not hasattr(values, "__iter__"):
        raise DataError(f"OneOf takes a tuple of values, not {describe(values)}.")
    return (values,) if isinstance(values, str) else tuple(values)


def _holds(self: Condition, value: object) -> bool:
    """Say whether a value of the feature meets the condition, as in prediction. It never raises.

    >>> ft.Between("age", 30, 45).holds(45), ft.OneOf("sky", ["grey"]).holds(None)
    (True, False)
    """
    try:
        value = plain(value)
        return (value is None or kind_of(value) is not None) and holds(self, value)
    except Exception:
        return False


@public
@final
@frozen
class OneOf:
    """The feature equals one of `values`, which are in value order, or is missing if `missing`.

    >>> print(ft.OneOf("outlook", ("rainy", "sunny"), missing=True))
    outlook is rainy, sunny or missing
    """

    feature: str
    values: tuple[Value, ...] = field(converter=_as_tuple)
    missing: bool = False

    holds = _holds

    def __str__(self) -> str:
        return f"{show_name(self.feature)} is {_alternatives(self)}"


@public
@final
@frozen
class Between:
    """The feature is over `above` and no more than `at_most`, or is missing if `missing`.

    A bound of `None` is open.

    >>> print(ft.Between("age", 30, 45))
    30 < age ≤ 45
    """

    feature: str
    above: Bound | None
    at_most: Bound | None
    missing: bool = False

    holds = _holds

    def __str__(self) -> str:
        return _range(self, show_name(self.feature))


@public
@final
@frozen
class IsMissing:
    """The feature is missing.

    >>> print(ft.IsMissing("age"))
    age is missing
    """

    feature: str

    holds = _holds

    def __str__(self) -> str:
        return f"{show_name(self.feature)} is missing"


Condition: TypeAlias = OneOf | Between | IsMissing

Question: TypeAlias = tuple[Condition, ...]
"""The condition of each branch. All are about one feature."""


def answer(condition: Condition) -> str:
    """Word a condition for a place where its feature is already named, such as a drawn branch.

    >>> answer(ft.Between("age", None, 45, missing=True))
    '≤ 45 or missing'
    """
    match condition:
        case OneOf():
            return _alternatives(condition)
        case Between():
            return _range(condition, "").strip().removeprefix("is ")
        case IsMissing():
            return "missing"
        case _:
            assert_never(condition)


def _alternatives(condition: OneOf) -> str:
    return either([*map(show_value, condition.values), *["missing"] * condition.missing])


def _range(condition: Between, name: str) -> str:
    or_missing = " or missing" * condition.missing
    if condition.at_most is None:
        if condition.above is None:
            return f"{name} is anything" if condition.missing else f"{name} is not missing"
        return f"{name} > {show_value(condition.above)}{or_missing}"
    lower = "" if condition.above is None else f"{show_value(condition.above)} < "
    return f"{lower}{name or '…' * bool(lower)} ≤ {show_value(condition.at_most)}{or_missing}"


def takes_missing(condition: Condition) -> bool:
    """Say whether a missing value passes."""
    return isinstance(condition, IsMissing) or condition.missing


def holds(condition: Condition, value: Any) -> bool:
    """Say whether a `plain` value passes. One that can't be compared with a bound does not."""
    if value is None:
        return takes_missing(condition)
    if isinstance(condition, Between):
        value = value.value if isinstance(value, Enum) else value
        try:
            return (condition.above is None or value > condition.above) and (
                condition.at_most is None or value <= condition.at_most
            )
        except FloatOperation:  # A float and a Decimal compare exactly, whatever is trapped.
            with localcontext(Context(traps=[])):
                return holds(condition, value)
        except (TypeError, ArithmeticError):
            return (day := day_of(value)) is not None and holds(condition, day)
    return isinstance(condition, OneOf) and any(same(value, one) for one in condition.values)


def same(value: object, category: object) -> bool:
    """Match by equality, an Enum member with its own value too, and a midnight with its date."""
    if value == category or (type(category) is date and day_of(value) == category):
        return True
    if isinstance(value, Enum):
        return not isinstance(category, Enum) and value.value == category
    return isinstance(category, Enum) and category.value == value


def day_of(value: object) -> date | None:
    """Give the date of a naive time at midnight, which is how pandas holds dates."""
    if type(value) is datetime and value.tzinfo is None and value.time() == time():
        return value.date()
    return None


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
        return by_member_value.get(value) if (day := day_of(value)) is None else exact.get(day)

    return route
