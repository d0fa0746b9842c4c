"""Choosing how to grow, and what a leaf must save to be kept, by how the inner folds fare."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from attrs import evolve, frozen
from toolz import partition_all

from foldtree._core.tolerance import first_best
from foldtree._data.encoding import Encoded
from foldtree._edit.split_gains import SplitGains, gains_of, held_out_gains
from foldtree._grow.engine import Grown, Start, grow
from foldtree._grow.options import Progress
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._learn.losses import FREE_LEAVES, Loss, Squares, all_votes

_SMOOTHING: Final = np.array([1, 2, 3, 4, 5, 4, 3, 2, 1]) / 25
"""Neighbouring costs give nearly the same trees, so a lone peak among their scores is luck."""

_BATCH: Final = 2**22
"""Trees grow together up to this many cells, which spreads the cost of calls."""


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


class Sized(NamedTuple):
    """A plan's tree of all the rows, with its best cost for a leaf."""

    plan: GrowthPlan
    worth: SplitGains[Grown]
    leaf_cost: float
    saved: float
    """The most loss that such trees save on the folds."""
    score: float
    """The share of a single leaf's loss that they save at the chosen size, less its price."""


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

    def regrown(self, start: Start | None) -> Draft:
        """Grow it again from another top."""
        return self._replace(start=start, worth=self.plan.grown(start))


class _Curve(NamedTuple):
    """How trees fare at each cost of a leaf: on the folds, or without any on their own rows."""

    costs: Floats
    leaves: Floats
    saved: Floats
    """The share of `unsplit` that their splits save."""
    unsplit: float
    """The loss with no split."""


def sized(
    plan: GrowthPlan,
    true_loss: Loss,
    folds: Sequence[Ints],
    start: Start | None,
    max_leaves: int | None,
    progress: Progress,
) -> Sized:
    """Grow a tree from all the rows and one without each fold, and let those size the first.

    The folds judge by `true_loss`, even where the plan's own loss is on a teacher's scores.
    """
    own, (costs, leaves, saved, unsplit) = _grown_and_tried(plan, true_loss, folds, start, progress)
    if (
        not folds
        and (cost := true_loss.leaf_cost_without_folds(len(plan.data.features))) is not None
    ):
        return Sized(plan, own, min(cost, unsplit / 2), 0.0, 0.0)
    most = max(float(saved.max()), 0.0)
    votes = sum(true_loss.votes.take(fold).sum() for fold in folds) or all_votes(true_loss)
    scores = _smoothed(saved - true_loss.prices(leaves, most, (unsplit or 1) / votes))
    best = _last_best(scores)
    if true_loss.ranking_bonus and plan.scores is not None:
        # A teacher's further splits refine the ranking, where those of true labels would be luck.
        # They earn a bonus up to about three times the questions, so that one step stays one step.
        ranks = max(min(3 * leaves[best] - 4, FREE_LEAVES), 1)
        best = _last_best(
            scores + _smoothed(true_loss.ranking_bonus * most * np.log(np.minimum(leaves, ranks)))
        )
    score = np.interp(min(leaves[best], max_leaves or math.inf), leaves[::-1], scores[::-1])
    return Sized(plan, own, float(costs[best]), most * unsplit, float(score))


def _grown_and_tried(
    plan: GrowthPlan,
    true_loss: Loss,
    folds: Sequence[Ints],
    start: Start | None,
    progress: Progress,
) -> tuple[SplitGains[Grown], _Curve]:
    """Give trees whose first is that of all the rows, and the curve of the others."""
    # The costs to try: none, then from an eighth of a row to all rows, in half octaves.
    steps = 2 ** (np.arange(max(math.ceil(2 * math.log2(8 * all_votes(true_loss))), 0) + 1) / 2)
    costs = np.append(0, steps / 8) * plan.loss.unit
    width = max(_BATCH // (len(plan.data) * (len(plan.data.features) + 1)), 1)
    nothing = np.arange(0)  # What the tree of all the rows holds out.
    batches = list(partition_all(width, enumerate([nothing, *folds])))
    saved, added, unsplit = np.zeros(len(costs)), np.zeros(len(costs)), 0.0
    for done, batch in enumerate(batches):

        def report(share: float, done: int = done) -> None:
            progress((done + share) / len(batches))

        worth, gains, at_roots = _tried(plan, true_loss, dict(batch), start, report)
        keep = worth.kept(costs)
        if not done:
            own = worth
            keep[worth.skeleton.roots == 0] &= not folds
        saved += (gains if folds else worth.gains) @ keep
        added, unsplit = added + (worth.skeleton.branch_counts - 1) @ keep, unsplit + at_roots
    if not folds:
        unsplit = float(true_loss.as_leaves(own.skeleton.summaries)[0][0])
    return own, _Curve(costs, 1 + added / max(len(folds), 1), saved / (unsplit or 1), unsplit)


def _last_best(scores: Floats) -> int:
    """A tie goes to the highest cost, and so to the smaller tree."""
    return -1 - first_best(scores[::-1].tolist(), 1)


def _smoothed(scores: Floats) -> Floats:
    padded = np.pad(scores, len(_SMOOTHING) // 2, "edge")
    return np.convolve(padded, _SMOOTHING, "valid").astype(np.float64)


def _tried(
    plan: GrowthPlan,
    true_loss: Loss,
    folds: dict[int, Ints],
    start: Start | None,
    progress: Progress,
) -> tuple[SplitGains[Grown], Floats, float]:
    """Grow a tree without each fold. Give what each split, and each root, does on that fold."""
    data, size = plan.data, len(plan.data)
    row_sets = [np.delete(np.arange(size), fold) for fold in folds.values()]
    if plan.scores is None:
        worth = plan.grown(start, row_sets, progress)
        summaries = worth.skeleton.summaries
    else:  # Each tree has outcomes of its own, so it needs rows of its own.
        rows, lengths = np.concatenate(row_sets), list(map(len, row_sets))
        roots = np.arange(len(folds)).repeat(lengths)
        numbers = plan.scores[np.array(list(folds)).take(roots), rows]
        apart = evolve(
            plan, data=data.take(rows), loss=Squares.of_scores(numbers, true_loss.votes.take(rows))
        )
        worth = apart.grown(
            start, np.split(np.arange(len(rows)), np.cumsum(lengths)[:-1]), progress
        )
        summaries = worth.skeleton.recounted(data, true_loss.outcomes, rows, roots).summaries
    rows = np.concatenate(list(folds.values()))
    roots = np.arange(len(folds)).repeat(list(map(len, folds.values())))
    grown, losses = worth.skeleton, true_loss.losses(summaries)
    gains = held_out_gains(
        grown, grown.assign(data, rows, roots), lambda at, nodes: losses(rows[at], nodes)
    )
    return worth, gains, float(losses(rows, roots).sum())
