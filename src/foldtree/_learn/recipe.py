"""The one recipe behind every `learn`. Read `learned` from the top."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Final, NamedTuple

import numpy as np
from attrs import evolve, field, frozen

from foldtree._core.samples import Sample
from foldtree._core.tree import Node
from foldtree._core.values import name_of
from foldtree._data.columns import Columns, columns_of
from foldtree._data.encoding import Encoded, encode
from foldtree._edit.monotone import Trends
from foldtree._grow.engine import (
    Grown,
    Start,
    weights_of,
)
from foldtree._grow.options import Options, Progress, TrainingPart, opened
from foldtree._grow.ordered import relisted
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Ints
from foldtree._kernel.sums import exact_parts, joined, sums_by
from foldtree._learn.fixed_top import FixedNode, finished, given_top, start_of
from foldtree._learn.interactions import with_interactions
from foldtree._learn.losses import FEWEST_FOR_FOLDS, Loss, Squares
from foldtree._learn.monotone import obeying, trends_of, with_flags_ordered
from foldtree._learn.retraining import retrained
from foldtree._learn.rollouts import within_budget
from foldtree._learn.screening import screened, warn_of_tree
from foldtree._learn.sizing import Draft, GrowthPlan, Sized, sized
from foldtree._learn.teacher import scores_from
from foldtree._score.folds import FoldSplitter, fingerprints, ranked_option
from foldtree._targets.labels import SUBSET_ORDERS

_FEWEST_FOLDS: Final = 5
_AMPLE: Final = 5_000
"""Once this many rows have been held out, more folds would cost time and change little."""

_AFFORDABLE_CELLS: Final = 300_000
"""A small table gets further folds for as long as they read no more cells than this in all."""

_MOST_TAUGHT: Final = 50_000
"""With more rows than this there is too little luck for a teacher to be worth its time."""


@frozen(kw_only=True)
class Request:
    """What a user asked of `learn`, checked."""

    options: Options
    loss: Callable[[Columns, Options], Loss]
    """Reads the outcomes, and gives the loss to minimise on them."""
    max_leaves: int | None
    seed: int
    group: str | None
    start: Node | None
    previous: Node | None
    monotone: Mapping[str, object] = field(factory=dict)
    progress: Progress


class _Problem(NamedTuple):
    """All the rows that can be used, as values and as codes, and the user's rules for them."""

    table: Columns
    group: str | None
    data: Encoded
    loss: Loss
    rules: SplitRules
    given: FixedNode | None
    """The user's `start` or `previous` tree."""
    trends: Trends

    def made(self, tree: Grown, start: Start | None, simplifies: bool) -> Node:
        """Make a tree's nodes from the true rows."""
        truth = self.loss.truth
        root = tree.recounted(self.data, truth).nodes(self.data.features, truth.target, start)[0]
        root = finished(root, self.given, self.trends.labels, simplifies)
        return relisted(root, self.trends.orders)


def learned(samples: Iterable[Sample[object, object]], request: Request) -> Any:
    """Learn a tree of the kind that the options say."""
    # 1. Read the samples, and restate them and the user's rules as codes.
    problem = _problem(columns_of(samples), request)
    table, group, whole, loss, rules, given, trends = problem

    # 2. Count copies once, deal the inner folds, and choose the loss.
    data, loss, splitter, rules = _without_copies(whole, loss, rules, table, group)
    rules = loss.rules(rules)
    folds = _inner_folds(data, loss, splitter, request.seed)

    # 3. Settle the top of the tree: the user's questions, then those that greedy growth misses.
    given_start = None if given is None else start_of(given, data, trends.orders)
    completed = partial(with_interactions, data, loss, rules, splitter.shuffled(request.seed))
    start = completed(given_start if request.previous is None else None)

    # 4. Grow, and choose the way and the size by the folds.
    best = _best_plan(GrowthPlan(data, loss, rules), folds, splitter, start, request)
    fresh = Draft(best.plan, start, best.worth, best.leaf_cost, request.max_leaves)

    # 5. Meet the budget and the trends, keep what an old tree still does well, and make the nodes.
    made = partial(problem.made, simplifies=loss.is_decision and not trends.by_feature)

    def settled(draft: Draft) -> Draft:
        return obeying(trends, within_budget(draft), made)

    def regrown(top: Start | None) -> Draft:
        return settled(fresh.regrown(completed(top)))

    if request.previous is None or given is None or given_start is None:
        draft = settled(fresh)
    else:
        draft = retrained(given, given_start, fresh, loss, regrown)
    tree = made(draft.pruned(), draft.start)
    if loss.is_decision and given is None and request.max_leaves != 1:
        warn_of_tree(tree, best.worth.skeleton, data, loss, len(splitter))
    request.progress(1.0)
    return tree


def _problem(table: Columns, request: Request) -> _Problem:
    group = (
        table.group if request.group is None and isinstance(table, TrainingPart) else request.group
    )
    ranked_option(table, group, "group")
    hidden = request.options.ignore.union(() if group is None else [str(group)])
    table, options = opened(table, evolve(request.options, ignore=hidden))
    options = with_flags_ordered(options, request.monotone, table)
    given = given_top(request.start, request.previous, table, options, request.max_leaves)
    loss = request.loss(table, options)
    data = encode(table, options.usable(table), options.is_ordered)
    wanted = {*map(name_of, request.monotone), *(given.features() if given else ())}
    data = screened(data, loss, weights_of(table), options, wanted)
    trends = trends_of(request.monotone, data, loss.labels, options.ordered)
    rules = evolve(options.rules(), trends=trends.by_feature)
    return _Problem(table, group, data, loss, rules, given, trends)


def _without_copies(
    data: Encoded,
    loss: Loss,
    rules: SplitRules,
    table: Columns,
    group: str | None,
) -> tuple[Encoded, Loss, FoldSplitter, SplitRules]:
    """Keep copies in one fold. If most rows have some, let each distinct row count as one."""
    weights = weights_of(table)
    column = loss.observed
    splitter = FoldSplitter.of(data, column, weights, ranked_option(table, group, "group"))
    if group is not None or splitter.groups is None:
        return data, loss, splitter, rules
    _, firsts, counts = np.unique(splitter.groups, return_index=True, return_counts=True)
    if (times := int(np.sort(counts)[len(counts) // 2])) == 1:
        return data, loss, splitter, rules
    parts = None if weights is None else exact_parts(weights)
    shares = joined(sums_by(splitter.groups, len(firsts), parts)) / times
    data, weights = data.take(firsts), shares if (shares != 1).any() else None
    once = loss.resampled(firsts, weights)
    splitter = FoldSplitter.of(data, column.take(firsts), weights)
    return data, once, splitter, evolve(rules, min_leaf=rules.min_leaf / times)


def _inner_folds(data: Encoded, loss: Loss, splitter: FoldSplitter, seed: int) -> list[Ints]:
    """Give the rows of each fold. There are none where folds would mislead."""
    size, order = len(data), splitter.by_content
    if size < FEWEST_FOR_FOLDS or len(splitter) < 2 or _is_a_summary(data, loss):
        return []
    per_deal = min(loss.held_out, len(splitter))
    # Each label beyond two brings one more order of a feature's categories to try.
    orders = 1 + min(max(loss.outcomes.width - 2, 0), SUBSET_ORDERS) / 2
    cells = size * (1 + sum(1 if one.is_ordered else orders for one in data.features))
    needed = min(_FEWEST_FOLDS, math.ceil(_AMPLE * per_deal / size))
    count = min(max(needed, int(_AFFORDABLE_CELLS / cells)), loss.most_folds)
    deals = [
        splitter.dealt(per_deal, seed * 3 + at).take(order)
        for at in range(math.ceil(count / per_deal))
    ]
    return [order.compress(deals[at // per_deal] == at % per_deal) for at in range(count)]


def _is_a_summary(data: Encoded, loss: Loss) -> bool:
    """Say whether each sample counts all the rows of its kind, as in a contingency table.

    Holding such a sample out would leave only the samples that contradict it.
    """
    if not loss.labels or (loss.votes == 1).all():
        return False
    if math.prod(int(one.max()) + 1 for one in data.codes) > loss.votes.sum():
        return False
    return len(np.unique(fingerprints([loss.observed, *data.codes], len(data)))) == len(data)


def _best_plan(
    plain: GrowthPlan,
    folds: Sequence[Ints],
    splitter: FoldSplitter,
    start: Start | None,
    request: Request,
) -> Sized:
    """Size the tree of the true outcomes, and where one number can say them, a teacher's too."""
    data, loss, rules = plain.data, plain.loss, plain.rules

    def size(plan: GrowthPlan, first: float, span: float) -> Sized:
        def report(share: float) -> None:
            request.progress(first + share * span)

        return sized(plan, loss, folds, start, request.max_leaves, report)

    if (
        not folds
        or not data.features
        or len(data) > _MOST_TAUGHT
        or not (boosting := loss.boosting)
    ):
        return size(plain, 0.0, 0.9)
    own = size(plain, 0.0, 0.2)
    told = own.worth.gains @ own.worth.best(own.leaf_cost)
    if (
        boosting.noisy
        and told > (1 - boosting.noisy) * loss.as_leaves(own.worth.skeleton.summaries)[0][0]
    ):
        return own
    order = splitter.shuffled(request.seed)
    row_sets = [order.compress(~np.isin(order, fold)) for fold in folds]
    if loss.labels:  # A score rises with the second label's share.
        rules = evolve(
            rules, trends={name: (1, 2 * at - 1) for name, (at, _) in rules.trends.items()}
        )
    scores = scores_from(data, boosting, loss.votes, row_sets, rules)
    scores = np.vstack(
        [scores.mean(axis=0), scores]
    )  # The tree of all rows learns from every teacher.
    taught = GrowthPlan(
        data, Squares.of_scores(scores[0], loss.votes), evolve(rules, charge=0), scores
    )
    other = size(taught, 0.7, 0.2)
    is_better = (
        own.saved > other.saved + boosting.lead if boosting.lead else own.score > other.score
    )
    return own if is_better else other
