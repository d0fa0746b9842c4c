"""What a branch asks of one feature."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Context, FloatOperation, localcontext
from enum import Enum
from typing import Any, TypeAlias, assert_never, final

from attrs import field, frozen

from foldtree._core.errors import DataError, describe
from foldtree._core.values import Bound, Value
from foldtree._core.words import either, show_name, show_value


def _as_tuple(values: Iterable[Value]) -> tuple[Value, ...]:
    """A lone text is one value, not its letters."""
    if not hasattr(values, "__iter__"):
        raise DataError(f"OneOf takes a tuple of values, not {describe(values)}.")
    return (values,) if isinstance(values, str) else tuple(values)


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

    def __str__(self) -> str:
        return f"{show_name(self.feature)} is {_alternatives(self)}"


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

    def __str__(self) -> str:
        return _range(self, show_name(self.feature))


@final
@frozen
class IsMissing:
    """The feature is missing.

    >>> print(ft.IsMissing("age"))
    age is missing
    """

    feature: str

    def __str__(self) -> str:
        return f"{show_name(self.feature)} is missing"


Condition: TypeAlias = OneOf | Between | IsMissing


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
            return False
    return isinstance(condition, OneOf) and any(same(value, one) for one in condition.values)


def same(value: object, category: object) -> bool:
    """Match by equality, and an Enum member with its own value too."""
    if value == category:
        return True
    if isinstance(value, Enum):
        return not isinstance(category, Enum) and value.value == category
    return isinstance(category, Enum) and category.value == value


def intersect(first: Condition, second: Condition) -> Condition | None:
    """Give the one condition that means both, on one feature, or `None` if no value meets both.

    >>> print(intersect(ft.Between("age", 30, None), ft.Between("age", None, 45, missing=True)))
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


def merged(path: Iterable[Condition]) -> tuple[Condition, ...]:
    """Say a path with one condition per feature, in the order that they were first asked."""
    by_feature: dict[str, Condition] = {}
    for condition in path:
        earlier = by_feature.get(condition.feature)
        both = condition if earlier is None else intersect(earlier, condition)
        by_feature[condition.feature] = both or OneOf(condition.feature, ())
    return tuple(by_feature.values())
