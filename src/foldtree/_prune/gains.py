"""Which splits pay for their leaves.

A split's *gain* is its cost as a leaf less the costs of its children as leaves. A pruning costs
what the root does, less the gains of the splits that it keeps.
"""

import math
from collections.abc import Sequence
from heapq import heappop, heappush
from typing import TypeAlias

from foldtree._core.tolerance import TOLERANCE
from foldtree._prune.outline import Outline, reachable


def gains_of(outline: Outline, costs: Sequence[float]) -> list[float]:
    """Give each node's gain, from each node's cost as a leaf. A leaf gains nothing."""
    return [
        cost - math.fsum(costs[below.start : below.stop]) if below else 0.0
        for cost, below in zip(costs, outline.children, strict=True)
    ]


def worth_keeping(
    outline: Outline,
    gains: Sequence[float],
    leaf_cost: float,
    sizes: Sequence[float] | None = None,
) -> list[bool]:
    """Flag the splits of the smallest pruning with the least cost.

    Rounding is judged against each node's size, which is its votes unless `sizes` says otherwise.
    """
    profits = [0.0] * len(gains)
    for at in outline.splits_upward():
        below = outline.children[at]
        profit = gains[at] - leaf_cost * (len(below) - 1) + sum(profits[below.start : below.stop])
        if profit > TOLERANCE * (outline.nodes[at].votes.total if sizes is None else sizes[at]):
            profits[at] = profit
    return reachable(outline, [profit > 0 for profit in profits])


_Group: TypeAlias = tuple[float, float, int]
"""Splits that go together: minus their gain per leaf, their gain, and the leaves that they add."""


def critical_costs(outline: Outline, gains: Sequence[float]) -> list[float]:
    """Give the leaf cost from which each split is pruned away. A leaf has minus infinity.

    A split outlasts its own gain per leaf if stronger splits hang below it, so it joins with the
    strongest groups below until none is stronger than the whole. That takes n log² n steps, where
    searching for the weakest link again and again takes n².
    """
    limits = [-math.inf] * len(gains)
    heaps: dict[int, list[_Group]] = {}
    for at in outline.splits_upward():
        heap = heaps[at] = _melded([heaps.pop(child, []) for child in outline.children[at]])
        gain, added = gains[at], len(outline.children[at]) - 1
        while heap and (not added or -heap[0][0] * added > gain):
            _, more_gain, more_added = heappop(heap)
            gain, added = gain + more_gain, added + more_added
        limits[at] = gain / max(added, 1)
        heappush(heap, (-limits[at], gain, added))
    for at in range(1, len(limits)):
        limits[at] = min(limits[at], limits[outline.parents[at]])
    return limits


def _melded(heaps: list[list[_Group]]) -> list[_Group]:
    *smaller, largest = sorted(heaps, key=len)
    for heap in smaller:
        for group in heap:
            heappush(largest, group)
    return largest
