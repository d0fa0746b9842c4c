"""Deciding which of an old tree's questions new samples clearly favour replacing.

A *challenger* is learned from the rows of each old node. From the leaves up, it replaces what is
there if it saves more than luck would. So the smallest change that explains the samples is made.
"""

import math
from collections.abc import Callable
from typing import Final, NamedTuple

import numpy as np
from attrs import evolve

from foldtree._edit.split_gains import SplitGains
from foldtree._grow.engine import Grown, Start
from foldtree._kernel.dtypes import Flags, Floats, Ints
from foldtree._kernel.runs import stable_order
from foldtree._learn.fixed_top import REQUIRED, FixedNode
from foldtree._learn.losses import Loss
from foldtree._learn.sizing import Draft, GrowthPlan

_LUCK_OF_A_LEAF: Final = 2
_CLEARLY: Final = 9
"""In squared standard errors. A challenger is judged on its own rows, so each leaf adds luck."""


class _Challengers(NamedTuple):
    """Each list has an entry for each old node."""

    rows: list[Ints]
    losses: list[Floats]
    """What each of those rows loses."""
    leaves: Ints
    leaf_cost: float
    """What the weakest leaf of a wholly new tree saves."""


def retrained(
    given: FixedNode, start: Start, fresh: Draft, true_loss: Loss, regrown: Callable[[Start], Draft]
) -> Draft:
    """Cut the old top back to what should stay, and let it grow only where it was cut.

    `fresh` is what would be learned without it, and `regrown` grows from a top under all the rules.
    """
    judge = GrowthPlan(fresh.plan.data, true_loss, evolve(fresh.plan.rules, max_depth=None))
    old = judge.grown(evolve(start, allowed=np.zeros_like(start.allowed)))
    is_free = (start.firmness < REQUIRED) & start.allowed.any(axis=1)
    must_go = is_free & np.array([not one.is_old for one in given.level_order()])
    # A split of many branches that the budget has no room for may still fit as one of two.
    fitting = _kept(old, start, must_go, np.ones(len(must_go), np.intp), fresh.max_leaves)
    must_go |= is_free & ~fitting & (old.skeleton.branch_counts > 2)
    challengers = _challengers(old.skeleton, fresh, judge)

    def reopened(is_cut: Flags) -> Draft:
        keep = _kept(old, start, is_cut, challengers.leaves, fresh.max_leaves)
        rest, numbers = old.skeleton.cut(keep)
        new = rest.as_start(judge.data, start)
        return regrown(evolve(new, allowed=new.allowed & is_cut.take(numbers)[:, np.newaxis]))

    is_cut = _beaten(old.skeleton, challengers, judge, is_free, must_go)
    changed = reopened(is_cut)
    if not judge.rules.trends or (is_cut == must_go).all():
        return changed
    # A challenger may have won by breaking a trend across subtrees, which is now mended.
    same, tree = reopened(must_go), changed.pruned()
    savings = _losses(same.pruned(), judge) - _losses(tree, judge)
    leaves = 1 + int(
        np.count_nonzero((tree.branch_counts > 0) & (tree.firmness(changed.start) == 0))
    )
    return changed if _beyond_luck(savings, leaves, true_loss) > 0 else same


def _losses(tree: Grown, judge: GrowthPlan) -> Floats:
    """Give what each row loses by its leaf."""
    summaries = tree.recounted(judge.data, judge.loss.outcomes).summaries
    return judge.loss.losses(summaries)(np.arange(len(judge.data)), tree.assign(judge.data))


def _beyond_luck(savings: Floats, leaves: int, true_loss: Loss) -> float:
    """Add up what some rows save by so many new leaves, less what luck could."""
    savings = np.sort(savings)  # So that sums round alike.
    variance = np.square(savings).sum() / max(float(true_loss.votes.min()), 1)
    return float(savings.sum()) - math.sqrt((_CLEARLY + _LUCK_OF_A_LEAF * leaves) * variance)


def _challengers(old: Grown, fresh: Draft, judge: GrowthPlan) -> _Challengers:
    data, true_loss, max_depth = judge.data, judge.loss, fresh.plan.rules.max_depth
    walks, reached = old.steps_down(old.assign(data))
    walks, reached = np.append(np.arange(len(data)), walks), np.pad(reached, (len(data), 0))
    order = stable_order(reached, len(old))
    rows, roots = walks.take(order), reached.take(order)
    bounds = roots.searchsorted(np.arange(1, len(old)))
    worth = fresh.plan.grown(None, np.split(rows, bounds))
    trees = worth.skeleton.recounted(data, true_loss.outcomes, rows, roots)
    keep, leaf_cost = _pruned_to(
        judge.worth(trees, None), int(fresh.pruned().branch_counts.sum()) // 2
    )
    keep &= worth.kept(np.array([fresh.leaf_cost]))[:, 0]
    if max_depth is not None:
        keep &= trees.depths + old.depths.take(trees.roots) < max_depth
    stops = trees.lifted_to(keep).take(trees.assign(data, rows, roots))
    losses = true_loss.losses(trees.summaries)(rows, stops)
    leaves = 1 + np.bincount(trees.roots[keep], minlength=len(old))
    return _Challengers(np.split(rows, bounds), np.split(losses, bounds), leaves, leaf_cost)


def _pruned_to(worth: SplitGains[Grown], most_splits: int) -> tuple[Flags, float]:
    """Prune all the trees at the least cost that leaves the first with at most so many splits."""
    costs = max(float(worth.sizes[0]), 1) * 2 ** np.arange(-20, 4, 0.25)
    kept = worth.kept(costs)
    at = int((kept[worth.skeleton.roots == 0].sum(axis=0) <= most_splits).argmax())
    return kept[:, at], float(costs[at])


def _beaten(
    old: Grown, challengers: _Challengers, judge: GrowthPlan, is_free: Flags, must_go: Flags
) -> Flags:
    """Flag the nodes whose challengers win. Each faces the winners below it."""
    losses, leaves = _losses(old, judge), np.ones(len(old), np.intp)
    is_cut, is_changed = must_go.copy(), must_go.copy()
    for at in reversed(range(len(old))):
        rows, count = challengers.rows[at], challengers.leaves.item(at)
        if below := old.children[at]:
            leaves[at], is_changed[at] = leaves[below].sum(), is_changed[below].any()
        lead = _beyond_luck(losses.take(rows) - challengers.losses[at], count, judge.loss)
        # Fewer leaves count in its favour only where something has to change anyway.
        added = count - leaves[at] if is_changed[at] else max(count - leaves[at], 0)
        if is_cut[at] or (is_free[at] and lead > challengers.leaf_cost * added):
            is_cut[at] = is_changed[at] = True
            losses[rows], leaves[at] = challengers.losses[at], count
    return is_cut


def _kept(
    worth: SplitGains[Grown], start: Start, is_cut: Flags, new_leaves: Ints, max_leaves: int | None
) -> Flags:
    """Flag the old splits that stay. The weakest make room, and last those above a change."""
    old, is_fixed = worth.skeleton, start.firmness == REQUIRED
    keep = old.reachable((old.branch_counts > 0) & ~is_cut)
    if max_leaves is None:
        return keep
    is_regrown = is_cut & np.append(True, keep.take(old.parents[1:]))
    room = max_leaves - int((new_leaves - 1) @ is_regrown)
    least = 1 + int((old.branch_counts - 1) @ is_fixed)
    gains = worth.gains + worth.sizes[0] * old.above(is_regrown)
    return evolve(worth, gains=gains, is_fixed=is_fixed).within(keep, 0, max(room, least), 0)
