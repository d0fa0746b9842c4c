"""A split asks about one feature, and no value meets two of its branches."""

from itertools import pairwise
from typing import Any, Never

from foldtree._core.conditions import Between, Condition, OneOf, takes_missing
from foldtree._core.errors import describe
from foldtree._core.tree import Split


def flaw_in(split: Split[Never, object]) -> str | None:
    """Say what is wrong with the branches of a split that was made by hand, or damaged."""
    feature, branches = split.feature, split.branches
    if len(branches) == 2 and _is_one_cut(feature, branches[0].condition, branches[1].condition):
        return None
    conditions = [branch.condition for branch in branches]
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
