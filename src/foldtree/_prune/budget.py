"""The best pruning with at most so many leaves: a knapsack on a tree.

A *table* holds the most that a subtree can gain with 0, 1, 2... leaves beyond its first.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from foldtree._core.arrays import Array
from foldtree._core.tolerance import TOLERANCE, first_best
from foldtree._prune.outline import Outline, leaf_count


class _Pair(NamedTuple):
    """Two groups of siblings, and how many leaves the later gets in each entry of their table."""

    earlier: _Plan
    later: _Plan
    shares: Array


_Plan: TypeAlias = _Pair | int | None
"""Who gets some leaves: two groups, one split, or nobody."""


def best_within(
    outline: Outline,
    gains: Sequence[float],
    keep: Sequence[bool],
    leaf_cost: float,
    max_leaves: int,
) -> list[bool]:
    """Flag the splits of the best pruning within `max_leaves`, given the best one of any size.

    A split that isn't worth keeping without a limit isn't with one, so only those kept are tried.
    """
    if leaf_count(outline, keep) <= max_leaves:
        return list(keep)
    room = _room_below(outline, keep, max_leaves)
    tables: dict[int, Array] = {}
    plans: dict[int, _Plan] = {}
    for at in reversed(room):
        added, slack = len(outline.children[at]) - 1, TOLERANCE * outline.nodes[at].votes.total
        below = [(tables.pop(child), child) for child in outline.children[at] if child in room]
        table, plans[at] = _all_combined(below, room[at] + 1, slack)
        own = gains[at] - leaf_cost * added
        tables[at] = np.concatenate([np.full(added, -np.inf), own + table[: room[at] + 1]])
        tables[at][0] = 0.0
    flags = [False] * len(keep)
    best = first_best(tables[0].tolist(), outline.nodes[0].votes.total) if room else 0
    to_spend: list[tuple[_Plan, int]] = [(0, best)]
    while to_spend:
        plan, extra = to_spend.pop()
        if isinstance(plan, _Pair):
            share = int(plan.shares[extra])
            to_spend += [(plan.earlier, extra - share), (plan.later, share)]
        elif plan is not None and extra:
            flags[plan] = True
            to_spend.append((plans[plan], extra - (len(outline.children[plan]) - 1)))
    return flags


def _room_below(outline: Outline, keep: Sequence[bool], max_leaves: int) -> dict[int, int]:
    """Give the leaves left to spend under each split that fits with its ancestors, root first."""
    room = {-1: max_leaves - 1}
    for at, (parent, below) in enumerate(zip(outline.parents, outline.children, strict=True)):
        if keep[at] and (left := room.get(parent, -1) - (len(below) - 1)) >= 0:
            room[at] = left
    del room[-1]
    return room


def _all_combined(
    siblings: Sequence[tuple[Array, _Plan]], limit: int, slack: float
) -> tuple[Array, _Plan]:
    """Combine tables by halves, or a wide split would keep a long table for each branch."""
    if len(siblings) < 2:
        return siblings[0] if siblings else (np.zeros(1), None)
    half = (len(siblings) + 1) // 2
    earlier, earlier_plan = _all_combined(siblings[:half], limit, slack)
    later, later_plan = _all_combined(siblings[half:], limit, slack)
    table, shares = _combined(earlier, later, limit, slack)
    return table, _Pair(earlier_plan, later_plan, shares)


def _combined(earlier: Array, later: Array, limit: int, slack: float) -> tuple[Array, Array]:
    """Give the table of two subtrees together, and how many leaves the later gets in each entry.

    On a tie the earlier subtree gets the leaves.
    """
    size = min(limit, len(earlier) + len(later) - 1)
    best, share = np.full(size, -np.inf), np.zeros(size, np.int32)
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
