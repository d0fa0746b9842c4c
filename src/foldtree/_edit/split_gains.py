"""Which splits of a tree pay for their leaves.

A split's *gain* is its cost as a leaf less the costs of its children as leaves. A pruning costs
what the root does, less the gains of the splits that it keeps. Rounding is judged against each
node's *size*. A *fixed* split must be kept, and so its ancestors are fixed too.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from statistics import NormalDist
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from attrs import frozen

from foldtree._core.errors import DataError, Option
from foldtree._core.tolerance import TOLERANCE, first_best
from foldtree._edit.skeleton import Skeleton
from foldtree._kernel.dtypes import Flags, Floats, Ints
from foldtree._kernel.sums import sums_by

S = TypeVar("S", bound=Skeleton)


def pessimistic_errors(errors: Floats, totals: Floats, confidence: float) -> Floats:
    """Give the true error counts under which so few errors would be seen with this chance.

    As in C4.5, it is exact for no errors. From one error on it is Wilson's limit with a continuity
    correction, and in between it is a straight line.

    >>> pessimistic_errors(np.zeros(1), np.array([6.0]), 0.25).round(3).tolist()
    [1.238]
    """
    deviations, rows = -NormalDist().inv_cdf(confidence), totals + (totals == 0)
    square, seen = deviations * deviations, np.minimum(np.maximum(errors, 1) + 0.5, rows)
    margin = deviations * np.sqrt(seen * (1 - seen / rows) + square / 4)
    limits = np.where(seen < rows, (seen + square / 2 + margin) / (1 + square / rows), rows)
    flawless = -rows * np.expm1(math.log(confidence) / rows)
    limits = np.where(errors < 1, flawless + errors * (limits - flawless), limits)
    return np.where(totals > 0, limits, 0.0)


def gains_of(skeleton: Skeleton, costs: Floats) -> Floats:
    """Give each node's gain, from each node's cost as a leaf. A leaf gains nothing."""
    below = slice(skeleton.starts[0], None)
    left = np.bincount(skeleton.parents[below], costs[below], len(costs))
    return np.where(skeleton.branch_counts > 0, costs - left, 0.0)


def held_out_gains(skeleton: Skeleton, ends: Ints, loss: Callable[[Ints, Ints], Floats]) -> Floats:
    """Give what each split saves on walks that ended at these nodes.

    `loss` takes positions in `ends`, and for each the node whose answer it is given.
    """
    walks, nodes = skeleton.steps_down(ends)
    parents = skeleton.parents.take(nodes)
    return sums_by(parents, len(skeleton), loss(walks, parents) - loss(walks, nodes))


@frozen(eq=False)
class SplitGains(Generic[S]):
    """What decides the pruning of some trees."""

    skeleton: S
    gains: Floats
    sizes: Floats
    """By node, like the rest: the scale against which its rounding is judged."""
    is_fixed: Flags

    def kept(self, leaf_costs: Floats) -> Flags:
        """Flag the splits of the smallest best pruning, along the axes (node, cost of a leaf)."""
        skeleton, counts = self.skeleton, self.skeleton.branch_counts
        profits = self.gains[:, np.newaxis] - np.outer(np.maximum(counts - 1, 0), leaf_costs)
        enough = np.where(self.is_fixed, -np.inf, TOLERANCE * self.sizes)[:, np.newaxis]
        keep = np.zeros(profits.shape, bool)
        for level in skeleton.levels[-2::-1]:
            splits = level.start + np.flatnonzero(counts[level])
            below = slice(level.stop, skeleton.starts[level.stop])
            firsts = skeleton.starts.take(splits) - below.start
            profits[splits] += np.add.reduceat(profits[below] * keep[below], firsts)
            keep[splits] = profits[splits] > enough[splits]
        return skeleton.reachable(keep)

    def best(self, leaf_cost: float, max_leaves: int | None = None) -> Flags:
        """Flag the splits of the first tree's best pruning with at most so many leaves.

        A split that isn't worth keeping without a limit isn't with one, so only those are tried.
        """
        return self.within(self.kept(np.array([leaf_cost]))[:, 0], leaf_cost, max_leaves, 0)

    def within(self, kept: Flags, leaf_cost: float, max_leaves: int | None, root: int) -> Flags:
        """Do as `best` does for any of the trees, given what is `kept` at that cost."""
        keep: Flags = kept & (self.skeleton.roots == root)
        added = self.skeleton.branch_counts - 1
        if max_leaves is None or 1 + added @ keep <= max_leaves:
            return keep
        if (least := 1 + added @ (keep & self.is_fixed)) > max_leaves:
            raise DataError(
                Option("max_leaves"),
                f" is {max_leaves}, but the questions and overrides that must stay make {least}"
                " leaves. Allow more leaves, or keep fewer of those.",
            )
        return _within(self, keep, leaf_cost, max_leaves, root)


_Group: TypeAlias = tuple[float, float, int]
"""Splits that go together: minus their gain per leaf, their gain, and the leaves that they add."""


def critical_costs(skeleton: Skeleton, gains: Sequence[float], is_fixed: Flags) -> list[float]:
    """Give the leaf cost from which each split is pruned away. A leaf has minus infinity.

    A split outlasts its own gain per leaf if stronger splits hang below it, so it joins with the
    strongest groups below until none is stronger than the whole. That takes n log² n steps, where
    searching for the weakest link again and again takes n².
    """
    limits = [-math.inf] * len(gains)
    heaps: dict[int, list[_Group]] = {}
    for at in skeleton.splits_upward():
        heap = heaps[at] = _melded([heaps.pop(child, []) for child in skeleton.children[at]])
        gain, added = gains[at], len(skeleton.children[at]) - 1
        while heap and (not added or -heap[0][0] * added > gain):
            _, more_gain, more_added = heappop(heap)
            gain, added = gain + more_gain, added + more_added
        heappush(heap, (-gain / max(added, 1), gain, added))
        limits[at] = math.inf if is_fixed[at] else gain / max(added, 1)
    for at, parent in enumerate(skeleton.parents[1:].tolist(), 1):
        limits[at] = min(limits[at], limits[parent])
    return limits


def _melded(heaps: list[list[_Group]]) -> list[_Group]:
    *smaller, largest = sorted(heaps, key=len)
    for heap in smaller:
        for group in heap:
            heappush(largest, group)
    return largest


class _Pair(NamedTuple):
    """Two groups of siblings, and how many leaves the later gets in each entry of their table."""

    earlier: _Plan
    later: _Plan
    shares: Ints


_Plan: TypeAlias = _Pair | int | None
"""Who gets some leaves: two groups, one split, or nobody."""


def _within(
    worth: SplitGains[S], keep: Flags, leaf_cost: float, max_leaves: int, root: int
) -> Flags:
    """Solve a knapsack on the tree.

    A *table* holds the most that a subtree can gain with 0, 1, 2... leaves beyond its first.
    """
    starts, parents = worth.skeleton.starts, worth.skeleton.parents
    added, room = worth.skeleton.branch_counts - 1, {-1: max_leaves - 1}
    for at in np.flatnonzero(keep).tolist():  # The leaves left under each split that fits.
        if (left := room.get(parents.item(at), -1) - added.item(at)) >= 0:
            room[at] = left
    del room[-1]
    tables: dict[int, Floats] = {}
    plans: dict[int, _Plan] = {}
    for at in reversed(room):
        below = [(tables.pop(one), one) for one in range(*starts[at : at + 2]) if one in room]
        table, plans[at] = _all_combined(below, room[at] + 1, TOLERANCE * worth.sizes[at])
        own = worth.gains[at] - leaf_cost * added[at]
        tables[at] = np.concatenate([np.full(added[at], -np.inf), own + table[: room[at] + 1]])
        if not worth.is_fixed[at]:
            tables[at][0] = 0.0
    flags = np.zeros_like(keep)
    to_spend: list[tuple[_Plan, int]] = []
    if room:
        to_spend.append((root, first_best(tables[root].tolist(), worth.sizes[root])))
    while to_spend:
        plan, extra = to_spend.pop()
        if isinstance(plan, _Pair):
            share = int(plan.shares[extra])
            to_spend += [(plan.earlier, extra - share), (plan.later, share)]
        elif plan is not None and (extra or worth.is_fixed[plan]):
            flags[plan] = True
            to_spend.append((plans[plan], extra - added.item(plan)))
    return flags


def _all_combined(
    siblings: Sequence[tuple[Floats, _Plan]], limit: int, slack: float
) -> tuple[Floats, _Plan]:
    """Combine tables by halves, or a wide split would keep a long table for each branch."""
    if len(siblings) < 2:
        return siblings[0] if siblings else (np.zeros(1), None)
    half = (len(siblings) + 1) // 2
    earlier, earlier_plan = _all_combined(siblings[:half], limit, slack)
    later, later_plan = _all_combined(siblings[half:], limit, slack)
    table, shares = _combined(earlier, later, limit, slack)
    return table, _Pair(earlier_plan, later_plan, shares)


def _combined(earlier: Floats, later: Floats, limit: int, slack: float) -> tuple[Floats, Ints]:
    """Give the table of two subtrees together, and how many leaves the later gets in each entry.

    On a tie the earlier subtree gets the leaves.
    """
    size = min(limit, len(earlier) + len(later) - 1)
    best, share = np.full(size, -np.inf), np.zeros(size, np.intp)
    # Loop over the shorter table, so that a long chain of splits takes few steps.
    by_later = len(later) <= len(earlier)
    looped, other = (later, earlier) if by_later else (earlier, later)
    starts = range(min(len(looped), size))
    for start in starts if by_later else reversed(starts):
        offers = other[: size - start] + looped[start]
        wins = np.flatnonzero(offers > best[start : start + len(offers)] + slack)
        best[start + wins] = offers[wins]
        share[start + wins] = start if by_later else wins
    return best, share
