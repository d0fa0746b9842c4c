"""What a branch asks of one feature, and which branch takes a value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time
from decimal import Context, FloatOperation, localcontext
from enum import Enum
from typing import Any, TypeAlias, TypeGuard, assert_never, final

from attrs import asdict, evolve, field, frozen

from foldtree._core.display import either, show_name, show_value
from foldtree._core.errors import DataError, describe
from foldtree._core.public import public
from foldtree._core.values import Bound, Value, kind_of, plain


def _as_tuple(values: Iterable[Value]) -> tuple[Value, ...]:
    """A lone text is one value, not its letters."""
    if not hasattr(values, "__iter__"):
        raise DataError(f"A condition takes a tuple of values, not {describe(values)}.")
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
@frozen(repr=False)
class Between:
    """The feature is over `above` and no more than `at_most`, or is missing if `missing`.

    `at_least` may take the place of `above`, and `below` that of `at_most`. An end with no bound
    is open. With no bounds and some values in `excluding`, it takes any other category.

    >>> print(ft.Between("age", 30, 45), ft.Between("age", below=18), sep="; ")
    30 < age ≤ 45; age < 18
    >>> print(ft.Between("outlook", excluding=("rainy", "sunny")))
    outlook is anything but rainy or sunny
    """

    feature: str
    above: Bound | None = None
    at_most: Bound | None = None
    missing: bool = False
    at_least: Bound | None = field(default=None, kw_only=True)
    below: Bound | None = field(default=None, kw_only=True)
    excluding: tuple[Value, ...] = field(default=(), converter=_as_tuple, kw_only=True)

    holds = _holds

    def __attrs_post_init__(self) -> None:
        has_two_starts = self.at_least is not None and self.above is not None
        if has_two_starts or (self.below is not None and self.at_most is not None):
            raise DataError(f"{self!r} has two bounds at one end. Give only one of them.")

    def __str__(self) -> str:
        name = show_name(self.feature)
        return f"{name} is {answer(self)}" if self.excluding else _range(self, name)

    def __repr__(self) -> str:
        fields = enumerate(asdict(self, recurse=False).items())
        shown = (f"{name}={one!r}" for at, (name, one) in fields if at < 4 or one not in (None, ()))
        return f"Between({', '.join(shown)})"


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


Cut: TypeAlias = tuple[Any, bool]
"""A place between values: just before a value, or just after it if `True`. Cuts sort in order."""


def is_range(condition: Condition | None) -> TypeGuard[Between]:
    """Say whether a condition is a range with no value left out."""
    return type(condition) is Between and not condition.excluding


def is_other(condition: Condition | None) -> TypeGuard[Between]:
    """Say whether a condition takes any other value than some that it lists."""
    return type(condition) is Between and bool(condition.excluding)


def compares(condition: Condition) -> bool:
    """Say whether a condition asks about order, and not only about categories."""
    return type(condition) is Between and (not condition.excluding or any(ends_of(condition)))


def ends_of(condition: Between) -> tuple[Cut | None, Cut | None]:
    """Give the cuts where a range starts and ends, or `None` for an open end."""
    start = None if condition.above is None else (condition.above, True)
    end = None if condition.at_most is None else (condition.at_most, True)
    return (
        start if condition.at_least is None else (condition.at_least, False),
        end if condition.below is None else (condition.below, False),
    )


def between(feature: str, start: Cut | None, end: Cut | None, missing: bool = False) -> Between:
    """Give the range from one cut to another."""
    above, at_least = (None, start[0]) if start and not start[1] else (start and start[0], None)
    at_most, below = (None, end[0]) if end and not end[1] else (end and end[0], None)
    return Between(feature, above, at_most, missing, at_least=at_least, below=below)


def answer(condition: Condition) -> str:
    """Word a condition for a place where its feature is already named, such as a drawn branch.

    >>> answer(ft.Between("age", None, 45, missing=True))
    '≤ 45 or missing'
    """
    match condition:
        case OneOf():
            return _alternatives(condition)
        case Between() if condition.excluding:
            bounds = evolve(condition, missing=False, excluding=())
            where = f"{answer(bounds)} and " * any(ends_of(bounds))
            others = f"{where}anything but {either(map(show_value, condition.excluding))}"
            return "missing or " * condition.missing + others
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
    start, end = ends_of(condition)
    if end is None:
        if start is None:
            return f"{name} is anything" if condition.missing else f"{name} is not missing"
        return f"{name} {'≥>'[start[1]]} {show_value(start[0])}{or_missing}"
    if start == (end[0], False) and end[1]:
        return f"{name} is {show_value(end[0])}{or_missing}"
    lower = f"{show_value(start[0])} {'≤<'[start[1]]} " if start else ""
    return f"{lower}{name or '…' * bool(lower)} {'<≤'[end[1]]} {show_value(end[0])}{or_missing}"


def takes_missing(condition: Condition) -> bool:
    """Say whether a missing value passes."""
    return isinstance(condition, IsMissing) or condition.missing


def holds(condition: Condition, value: Any) -> bool:
    """Say whether a `plain` value passes. One that can't be compared with a bound does not."""
    if value is None:
        return takes_missing(condition)
    if isinstance(condition, Between):
        if condition.excluding and any(same(value, one) for one in condition.excluding):
            return False
        value = value.value if isinstance(value, Enum) else value
        try:
            return (
                (condition.above is None or value > condition.above)
                and (condition.at_most is None or value <= condition.at_most)
                and (condition.at_least is None or value >= condition.at_least)
                and (condition.below is None or value < condition.below)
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


_Router: TypeAlias = Callable[[object], int | None]


def router(conditions: Sequence[Condition]) -> _Router:
    """Give `first_taker` for these conditions, in constant time where they list categories."""
    if any(map(compares, conditions)):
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

    for position, others in enumerate(conditions):
        if is_other(others):
            listed = OneOf(others.feature, others.excluding, missing=True)
            return _or_else(route, position, router([listed]))
    return route


def _or_else(route: _Router, position: int, excluded: _Router) -> _Router:
    """Send to one position every value that has no other, unless it is excluded."""
    return lambda value: position if (to := route(value)) is None is excluded(value) else to


def positions_of(condition: Condition, order: Sequence[Value]) -> list[int]:
    """Give the positions in an order of the categories that meet a condition."""
    route = router([condition])
    return [at for at, value in enumerate(order) if route(value) is not None]
