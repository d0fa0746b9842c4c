"""Choosing between a tree of the true outcomes and a teacher's tree, and choosing its size."""

import math
from collections.abc import Sequence
from typing import Final

import numpy as np
from attrs import evolve

from foldtree._grow.engine import Start
from foldtree._grow.options import Progress
from foldtree._kernel.dtypes import Ints
from foldtree._learn.cases import LARGE_TABLE
from foldtree._learn.losses import FEWEST_FOR_FOLDS, Loss
from foldtree._learn.sizing import (
    EVIDENCE,
    Draft,
    GrowthPlan,
    PruningPath,
    pruning_path,
    times_held_out,
)
from foldtree._learn.teacher import Boosting, boosted_scores
from foldtree._score.folds import FoldSplitter

_AMPLE: Final = 10_000
"""Once this many rows have been held out, more folds would cost time and change little."""


def selected(
    plain: GrowthPlan,
    splitter: FoldSplitter,
    start: Start | None,
    max_leaves: int | None,
    seed: int,
    progress: Progress,
) -> tuple[Draft, float]:
    """Give the best tree and its size, with the bits of evidence that it is more than luck."""
    data, loss = plain.data, plain.loss
    if len(data) < FEWEST_FOR_FOLDS or len(splitter) < 2:
        worth = plain.grown(start, progress=progress)
        cost = loss.leaf_cost_without_folds(worth.skeleton, len(data.features))
        return Draft(plain, start, worth, cost, max_leaves), 0.0

    def draft(path: PruningPath, leaf_cost: float) -> Draft:
        return Draft(path.plan, start, path.worth, leaf_cost, max_leaves)

    folds = _inner_folds(splitter, loss, seed)
    paths = [pruning_path(plain, loss, folds, start, lambda share: progress(share / 2))]
    teacher_loss = math.inf
    if (boosting := loss.boosting) and data.features and len(data) <= LARGE_TABLE:
        taught, teacher_loss = _taught(plain, boosting, folds, splitter.shuffled(seed))
        paths.append(pruning_path(taught, loss, folds, start, lambda at: progress((1 + at) / 2)))

    own, other, evidence = paths[0], paths[-1], max(path.evidence for path in paths)
    if evidence < EVIDENCE:
        return draft(own, float(own.costs[-1])), evidence
    most_saved = max(float(path.saved.max()) for path in paths)
    own_scores, scores = own.scores(loss, most_saved), other.scores(loss, most_saved)
    plain_draft, cost = draft(own, own.best_cost(own_scores)), other.best_cost(scores)
    if teacher_loss < own.unsplit - own.saved.max():
        # The teacher predicts better than any plain tree, so the truth is more than a few steps.
        cost = min(cost, other.cost_for(min(loss.ranking_leaves, evidence / EVIDENCE)))
    elif scores.max() <= own_scores.max() + EVIDENCE * loss.unit:
        return plain_draft, evidence
    # A lone question is best placed by the true outcomes.
    is_stump = len(draft(other, cost).pruned().levels) <= 2 <= len(plain_draft.pruned().levels)
    return plain_draft if is_stump else draft(other, cost), evidence


def _inner_folds(splitter: FoldSplitter, loss: Loss, seed: int) -> list[Ints]:
    """Give the rows of each fold that is to be held out, for one deal after another."""
    order, count = splitter.by_content, min(loss.folds, len(splitter))
    needed = min(count * loss.deals, math.ceil(_AMPLE * count * loss.deals / len(order)))
    deals = [
        splitter.dealt(count, seed * loss.deals + at).take(order)
        for at in range(math.ceil(needed / count))
    ]
    return [order.compress(deals[at // count] == at % count) for at in range(needed)]


def _taught(
    plain: GrowthPlan, boosting: Boosting, folds: Sequence[Ints], shuffled: Ints
) -> tuple[GrowthPlan, float]:
    """Train a teacher without each fold. Give the plan to copy them, and their held-out loss."""
    data, votes, rules = plain.data, plain.loss.votes * boosting.sizes, plain.rules
    if plain.loss.labels:  # A score rises with the second label's share.
        trends = {name: (1, 1 if label else -1) for name, (label, _) in rules.trends.items()}
        rules = evolve(rules, trends=trends)
    row_sets = [shuffled.compress(~np.isin(shuffled, fold)) for fold in folds]
    scores = boosted_scores(data, boosting, votes, row_sets, rules)
    lost = sum(
        float(votes.take(fold) @ boosting.losses(boosting.numbers.take(fold), own.take(fold)))
        for fold, own in zip(folds, scores, strict=True)
    )
    # The tree of all the rows learns from every teacher. Scores hold little luck to charge for.
    targets = boosting.stabilised(np.vstack([scores.mean(axis=0), scores]))
    loss = plain.loss.imitating(targets[0], np.arange(len(data)))
    taught = GrowthPlan(data, loss, evolve(rules, charge=0), targets)
    return taught, lost / times_held_out(folds, len(data))
