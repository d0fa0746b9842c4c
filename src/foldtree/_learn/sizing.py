"""Growing trees, and choosing by cross-validation what a leaf must save to be kept."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from attrs import evolve, frozen
from toolz import partition_all

from foldtree._core.tolerance import first_best
from foldtree._data.encoding import Encoded
from foldtree._edit.split_gains import SplitGains, critical_costs, gains_of, held_out_gains
from foldtree._grow.engine import Grown, Start, Summaries, grow
from foldtree._grow.options import Progress
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._learn.losses import Loss, all_votes

EVIDENCE: Final = 5
"""The bits that a tree must save on held-out rows. They are odds of 32 to 1 against luck."""

CELLS_AT_ONCE: Final = 2**22
"""Trees grow together up to this many cells, which spreads the cost of calls."""

SEARCH_DEPTH: Final = 4
SEARCH_WIDTH: Final = 8
"""A search beyond greedy growth takes at most so many steps, each among so many candidates."""

_LEAST_COST: Final = 1 / 8
"""The costs of a leaf that are tried rise in half octaves, from this part of one row's loss."""

_SMOOTHING: Final = np.array([1, 2, 3, 4, 5, 4, 3, 2, 1]) / 25
"""Neighbouring costs give nearly the same trees, so a lone peak among their scores is luck."""


@frozen(eq=False)
class GrowthPlan:
    """One way to grow trees: from what, and by which rules."""

    data: Encoded
    loss: Loss
    rules: SplitRules
    scores: Floats | None = None
    """A teacher's, along the axes (tree, row): those of `loss`, then each inner fold's own."""

    def grown(
        self,
        start: Start | None,
        row_sets: Sequence[Ints] | None = None,
        progress: Progress = lambda _: None,
    ) -> SplitGains[Grown]:
        """Grow trees, and judge their splits by their own rows."""
        return self.worth(
            grow(self.data, self.loss.outcomes, self.rules, row_sets, start, progress), start
        )

    def worth(self, grown: Grown, start: Start | None) -> SplitGains[Grown]:
        """Judge the splits of trees that grew from this plan."""
        costs, sizes = self.loss.as_leaves(grown.summaries)
        return SplitGains(grown, gains_of(grown, costs), sizes, grown.firmness(start) > 0)


class Draft(NamedTuple):
    """A plan's tree of all the rows, with the top that it grew from and how to prune it."""

    plan: GrowthPlan
    start: Start | None
    worth: SplitGains[Grown]
    leaf_cost: float
    max_leaves: int | None

    def pruned(self) -> Grown:
        """Give its best pruning, with the loss's `clear_splits` too if they fit."""
        tree, keep = self.worth.skeleton, self.worth.best(self.leaf_cost, self.max_leaves)
        more = tree.reachable(keep | self.plan.loss.clear_splits(tree))
        if 1 + (tree.branch_counts - 1) @ more <= (self.max_leaves or math.inf):
            keep = more
        return tree.cut(keep)[0]

    def profit(self) -> float:
        """Give what its pruning saves of the plan's loss, less the cost of its leaves."""
        tree = self.pruned()
        added = np.maximum(tree.branch_counts - 1, 0).sum()
        return float(self.plan.worth(tree, self.start).gains.sum() - self.leaf_cost * added)

    def regrown(self, start: Start | None) -> Draft:
        """Grow it again from another top."""
        return self._replace(start=start, worth=self.plan.grown(start))


class PruningPath(NamedTuple):
    """A plan's tree of all the rows, and how the folds' trees fare at each cost of a leaf."""

    plan: GrowthPlan
    worth: SplitGains[Grown]
    costs: Floats
    leaves: Floats
    """The mean size of the folds' trees."""
    saved: Floats
    """What their splits save of the true loss, on the rows that they didn't see."""
    unsplit: float
    """The true loss on those rows with no split."""
    evidence: float
    """The most bits that any pruning saves on them, beyond the questions that must stay."""

    def scores(self, true_loss: Loss, most_saved: float) -> Floats:
        """Give what each size saves less its price, given the most that any tree saves."""
        prices = true_loss.prices(self.leaves, most_saved, max(self.unsplit - most_saved, 0))
        padded = np.pad(self.saved - prices, len(_SMOOTHING) // 2, "edge")
        return np.convolve(padded, _SMOOTHING, "valid").astype(np.float64)

    def best_cost(self, scores: Floats) -> float:
        """Give the cost of the best score. A tie goes to the highest, which prunes the most."""
        return float(self.costs[-1 - first_best(scores[::-1].tolist(), self.unsplit)])

    def cost_for(self, leaves: float) -> float:
        """Give the highest cost that leaves the tree of all the rows with at least this size."""
        tree, numbers = self.worth.skeleton.cut(self.worth.best(0))
        gains, is_fixed = self.worth.gains.take(numbers), self.worth.is_fixed.take(numbers)
        limits = np.sort(critical_costs(tree, gains.tolist(), is_fixed))[::-1]
        # Each split adds a leaf, and goes at its limit. The cost lies midway to the next limit.
        last = limits[min(max(round(leaves) - 2, 0), len(limits) - 1)].clip(0, self.costs[-1])
        return float(last + limits[limits < last].max(initial=0)) / 2


def pruning_path(
    plan: GrowthPlan,
    true_loss: Loss,
    folds: Sequence[Ints],
    start: Start | None,
    progress: Progress,
) -> PruningPath:
    """Grow a tree from all the rows and one without each fold, and try those on their folds.

    The folds judge by `true_loss`, even where the plan's own loss is on a teacher's scores.
    """
    steps = np.arange(2 * math.log2(max(all_votes(true_loss) / _LEAST_COST, 1)) + 2)
    costs = np.append(0, _LEAST_COST * 2 ** (steps / 2)) * plan.loss.unit
    width = max(CELLS_AT_ONCE // (len(plan.data) * (len(plan.data.features) + 1)), 1)
    nothing = np.arange(0)  # What the tree of all the rows holds out.
    batches = list(partition_all(width, enumerate([nothing, *folds])))
    saved, likelier, added = (np.zeros(len(costs)) for _ in "sla")
    unsplit, likelihood = 0.0, true_loss.likelihood
    for done, batch in enumerate(batches):

        def report(share: float, done: int = done) -> None:
            progress((done + share) / len(batches))

        held_out = dict(batch)
        worth, summaries = _grown_without(plan, true_loss, held_out, start, report)
        tree, keep = worth.skeleton, worth.kept(costs)
        if not done:
            own = worth
            keep[tree.roots == 0] = False
        gains, at_roots = _on_folds(tree, plan.data, true_loss, summaries, held_out)
        saved, unsplit = saved + gains @ keep, unsplit + at_roots
        added += (tree.branch_counts - 1) @ keep
        if likelihood is not true_loss:
            keep = evolve(plan, loss=likelihood).worth(tree, start).kept(costs)
            gains, _ = _on_folds(tree, plan.data, likelihood, summaries, held_out)
        likelier += gains @ keep
    times = times_held_out(folds, len(plan.data))
    evidence = float(likelier.max() - likelier[-1]) / (likelihood.unit or 1) / times
    leaves = 1 + added / len(folds)
    return PruningPath(plan, own, costs, leaves, saved / times, unsplit / times, evidence)


def times_held_out(folds: Sequence[Ints], rows: int) -> float:
    """Give how often the folds hold each row out, if more than once. That adds no evidence."""
    return max(sum(map(len, folds)) / rows, 1)


def _grown_without(
    plan: GrowthPlan,
    true_loss: Loss,
    folds: dict[int, Ints],
    start: Start | None,
    progress: Progress,
) -> tuple[SplitGains[Grown], Summaries]:
    """Grow a tree without each fold. Give what the true outcomes add up to at each node, too."""
    data = plan.data
    row_sets = [np.delete(np.arange(len(data)), fold) for fold in folds.values()]
    if plan.scores is None:
        worth = plan.grown(start, row_sets, progress)
        return worth, worth.skeleton.summaries
    # Each tree has scores of its own, so it needs rows of its own.
    rows, lengths = np.concatenate(row_sets), list(map(len, row_sets))
    roots = np.arange(len(folds)).repeat(lengths)
    scores = plan.scores[np.array(list(folds)).take(roots), rows]
    loss = true_loss.imitating(scores, rows)
    own_rows = np.split(np.arange(len(rows)), np.cumsum(lengths)[:-1])
    worth = evolve(plan, data=data.take(rows), loss=loss).grown(start, own_rows, progress)
    return worth, worth.skeleton.recounted(data, true_loss.outcomes, rows, roots).summaries


def _on_folds(
    trees: Grown, data: Encoded, loss: Loss, summaries: Summaries, folds: dict[int, Ints]
) -> tuple[Floats, float]:
    """Give what each split saves on its tree's fold, and what the roots lose on all of them."""
    rows, losses = np.concatenate(list(folds.values())), loss.losses(summaries)
    roots = np.arange(len(folds)).repeat(list(map(len, folds.values())))
    ends = trees.assign(data, rows, roots)
    gains = held_out_gains(trees, ends, lambda at, nodes: losses(rows[at], nodes))
    return gains, float(losses(rows, roots).sum())
