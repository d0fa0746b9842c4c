"""Turning a chosen division of a feature's values into the conditions of its branches."""

import math
import sys
from collections.abc import Sequence
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_DOWN, Context, Decimal
from typing import Any, Final, Literal, TypeAlias

from foldtree._core.conditions import Between, Condition, IsMissing, OneOf, Question
from foldtree._core.values import Bound, Value, decimal_spelling

MissingSide: TypeAlias = Literal["low", "high"] | None


def at_threshold(feature: str, low: Value, high: Value, missing: MissingSide) -> Question:
    """Ask on which side of the gap between `low` and `high` a value lies."""
    return cut_at(feature, threshold(low, high), missing)


def cut_at(feature: str, cut: Bound, missing: MissingSide) -> Question:
    """Ask whether a value is at most `cut`."""
    return (
        Between(feature, above=None, at_most=cut, missing=missing == "low"),
        Between(feature, above=cut, at_most=None, missing=missing == "high"),
    )


def is_missing(feature: str) -> Question:
    """Ask only whether an ordered feature has a value."""
    return Between(feature, None, None), IsMissing(feature)


def in_group(feature: str, values: Sequence[Value | None]) -> Condition:
    """Give the condition for a group of categories in value order, where `None` is missing."""
    present = [value for value in values if value is not None]
    return OneOf(feature, present, len(present) < len(values)) if present else IsMissing(feature)


# Wide enough to add any two floats exactly, and independent of the caller's decimal context.
_EXACT: Final = Context(prec=800, rounding=ROUND_HALF_DOWN, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])
_HALF: Final = Decimal("0.5")
_TENTH: Final = Decimal("0.1")


def threshold(low: Any, high: Any) -> Bound:
    """Give a finite value of the feature's own type that is at least `low` and below `high`.

    It is the shortest decimal in the middle fifth of the gap, or else `low`.

    >>> threshold(2.4, 2.5), threshold(10, 20), threshold(1, 2), threshold(1.5, math.inf)
    (2.45, 15, 1, 1.5)
    """
    chosen: Any = low
    if isinstance(low, int | float | Decimal):
        start, end = _as_read(low), _as_read(high)
        if start.is_infinite():
            return _below(high)
        if end.is_finite():
            chosen = _in_own_type(_shortest_in_middle(start, end), low, high)
    result: Bound = chosen if chosen is not None and low <= chosen < high else low
    return result


def _as_read(number: float | Decimal) -> Decimal:
    return Decimal(repr(number) if isinstance(number, float) else number)


def _shortest_in_middle(start: Decimal, end: Decimal) -> Decimal:
    """Of equally short decimals take the nearest to the middle, then the nearest to zero."""
    middle = _EXACT.multiply(_EXACT.add(start, end), _HALF)
    reach = _EXACT.multiply(_EXACT.subtract(end, start), _TENTH)
    # At most one multiple of the first step is in reach, and some multiple of the last always is.
    for exponent in range(reach.adjusted() + 2, reach.adjusted() - 1, -1):
        rounded = _EXACT.quantize(middle, _EXACT.scaleb(1, exponent))
        if rounded.is_finite() and _EXACT.subtract(rounded, middle).copy_abs() <= reach:
            return rounded
    return start


def _in_own_type(number: Decimal, low: object, high: object) -> Bound | None:
    if isinstance(low, Decimal):
        return decimal_spelling(number)
    if isinstance(low, float) or isinstance(high, float):
        return float(number) + 0.0
    return int(number) if number == int(number) else None


def _below(high: float | Decimal) -> Bound:
    """Find a finite threshold for a gap that starts at minus infinity."""
    if isinstance(high, Decimal):
        return Decimal(0) if high > 0 else decimal_spelling(_EXACT.fma(high, 2, -1))
    if high > 0:
        return 0.0
    doubled, lowest = 2 * math.floor(high) - 1, -sys.float_info.max
    # Only an int is both finite and below the lowest float.
    return float(max(doubled, lowest)) if high > lowest else doubled
