"""What must hold at each node of a stored tree. Saving and loading both ask, so they agree."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Final, Never

from foldtree._core.conditions import Between, Condition, OneOf, takes_missing
from foldtree._core.counts import Counts
from foldtree._core.errors import describe
from foldtree._core.tree import AnyTree, Branch, Split
from foldtree._store.format import Fault

ROUNDING: Final = 1e-9
"""How far sums of fractional weights may drift, as a share of the node's total."""


def check_question(feature: str, branches: Sequence[Branch[Never, object]]) -> None:
    """Refuse branches that ask about different features, or that share a value."""
    if len(branches) == 2 and _is_one_cut(feature, branches[0].condition, branches[1].condition):
        return
    conditions = [branch.condition for branch in branches]
    if not conditions:
        raise Fault("it is a split with no branches")
    for condition in conditions:
        if condition.feature != feature:
            raise Fault(
                f"it asks about {describe(feature)}, but one of its branches is about"
                f" {describe(condition.feature)}"
            )
    if sum(map(takes_missing, conditions)) > 1:
        raise Fault(f"two of its branches take a missing {describe(feature)}")
    ranges = [one for one in conditions if isinstance(one, Between)]
    lists = [one for one in conditions if isinstance(one, OneOf)]
    if ranges and lists:
        raise Fault(f"its branches mix categories and ranges of {describe(feature)}")
    _check_lists(lists)
    _check_ranges(ranges)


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


def _check_lists(lists: list[OneOf]) -> None:
    seen: set[object] = set()
    for condition in lists:
        if not condition.values:
            raise Fault("one of its branches has an empty list of values")
        for value in condition.values:
            if value in seen:
                raise Fault(f"its branches list {describe(value)} twice")
            seen.add(value)


def _check_ranges(ranges: list[Any]) -> None:
    for one in ranges:
        if one.above is not None and one.at_most is not None and one.above >= one.at_most:
            raise Fault(f"no value meets its branch {describe(str(one))}")
    ascending = sorted(ranges, key=lambda one: () if one.above is None else (one.above,))
    for low, high in pairwise(ascending):
        if low.at_most is None or high.above is None or high.above < low.at_most:
            raise Fault(f"its branches {describe(str(low))} and {describe(str(high))} overlap")


def discord(node: AnyTree) -> str | None:
    """Say how a node's label, counts and votes disagree, which in a grown tree they never do."""
    counts, votes = node.counts, node.votes
    if not counts.labels:
        return "it has no counts"
    if votes is not counts and set(votes.labels) != set(counts.labels):
        return "its votes and its counts name different labels"
    if votes[node.label] < max(votes.weights) * (1 - ROUNDING):
        return f"its label {describe(node.label)} does not have the most votes in {describe(votes)}"
    if isinstance(node, Split):
        below = [branch.tree for branch in node.branches]
        if not _adds_up(counts, [one.counts for one in below]):
            return f"the counts of its branches don't add up to its own, {describe(counts)}"
        if not _adds_up(votes, [one.votes for one in below]):
            return f"the votes of its branches don't add up to its own, {describe(votes)}"
    return None


def _adds_up(whole: Counts[object], parts: list[Counts[object]]) -> bool:
    left = dict(zip(whole.labels, whole.weights, strict=True))
    for part in parts:
        for label, weight in zip(part.labels, part.weights, strict=True):
            if label not in left:
                return False
            left[label] -= weight
    return not any(rests := left.values()) or max(map(abs, rests)) <= whole.total * ROUNDING
