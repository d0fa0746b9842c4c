"""Turning a chosen division of a feature's values into the conditions of its branches."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from foldtree._core.conditions import Between, Condition, IsMissing, OneOf
from foldtree._core.values import Bound, Value
from foldtree._grow.thresholds import threshold

Question: TypeAlias = tuple[Condition, ...]
"""The condition of each branch. All are about one feature."""

MissingSide: TypeAlias = Literal["low", "high"] | None


def at_threshold(feature: str, low: Bound, high: Bound, missing: MissingSide) -> Question:
    """Ask on which side of the gap between `low` and `high` a value lies."""
    cut = threshold(low, high)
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
