"""The best pruning with at most so many leaves: a knapsack on a tree.

A *table* holds the most that a subtree can gain with 0, 1, 2... leaves beyond its first.
"""

from collections.abc import Sequence

import numpy as np

from foldtree._core.arrays import Array
from foldtree._core.tolerance import TOLERANCE, first_best
from foldtree._prune.outline import Outline, leaf_count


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
    shares: dict[int, list[tuple[int, Array]]] = {}
    for at in reversed(room):
        added, slack = len(outline.children[at]) - 1, TOLERANCE * outline.nodes[at].votes.total
        table, shares[at] = np.array([gains[at] - leaf_cost * added]), []
        for child in filter(room.__contains__, outline.children[at]):
            table, share = _combined(table, tables.pop(child), room[at] + 1, slack)
            shares[at].append((child, share))
        tables[at] = np.concatenate([np.full(added, -np.inf), table])
        tables[at][0] = 0.0
    flags = [False] * len(keep)
    to_spend = [(0, first_best(tables[0].tolist(), outline.nodes[0].votes.total))] if room else []
    while to_spend:
        at, extra = to_spend.pop()
        if extra:
            flags[at] = True
            extra -= len(outline.children[at]) - 1
            for child, share in reversed(shares[at]):
                to_spend.append((child, int(share[extra])))
                extra -= int(share[extra])
    return flags


def _room_below(outline: Outline, keep: Sequence[bool], max_leaves: int) -> dict[int, int]:
    """Give the leaves left to spend under each split that fits with its ancestors, root first."""
    room = {-1: max_leaves - 1}
    for at, (parent, below) in enumerate(zip(outline.parents, outline.children, strict=True)):
        if keep[at] and (left := room.get(parent, -1) - (len(below) - 1)) >= 0:
            room[at] = left
    del room[-1]
    return room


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
