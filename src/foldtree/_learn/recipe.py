"""The one recipe behind every `learn`. Read `learned` from the top."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from attrs import evolve, field, frozen

from foldtree._core.samples import Sample
from foldtree._core.tree import Node
from foldtree._core.values import name_of
from foldtree._data.columns import Columns, columns_of
from foldtree._data.encoding import Encoded, encode
from foldtree._edit.monotone import Trends
from foldtree._grow.engine import Grown, Start, weights_of
from foldtree._grow.options import Options, Progress, TrainingPart, opened
from foldtree._grow.ordered import relisted
from foldtree._grow.split_rules import SplitRules
from foldtree._learn.cases import Cases, cases_of
from foldtree._learn.fixed_top import FixedNode, finished, given_top, start_of
from foldtree._learn.interactions import with_interactions
from foldtree._learn.losses import Loss
from foldtree._learn.monotone import obeying, trends_of, with_flags_ordered
from foldtree._learn.retraining import retrained
from foldtree._learn.rollouts import within_budget
from foldtree._learn.screening import (
    warn_of_features,
    warn_of_ids,
    warn_of_labels,
    warn_of_measurement,
    warn_of_trends,
)
from foldtree._learn.selection import selected
from foldtree._learn.sizing import Draft, GrowthPlan
from foldtree._score.folds import ranked_option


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

    cases: Cases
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
    # 1. Restate the samples as independent cases, and the user's rules as codes.
    problem = _problem(columns_of(samples), request)
    (data, loss, splitter, scale, _), _, _, limits, given, trends = problem
    rules = loss.rules(evolve(limits, min_leaf=limits.min_leaf / scale))

    # 2. Settle the top of the tree: the user's questions, then those that greedy growth misses.
    given_start = None if given is None else start_of(given, data, trends.orders)
    completed = partial(with_interactions, data, loss, rules, splitter.shuffled(request.seed))
    start = completed(given_start if request.previous is None else None)

    # 3. Grow, and choose the way and the size by the folds.
    plan, max_leaves = GrowthPlan(data, loss, rules), request.max_leaves
    fresh, evidence = selected(plan, splitter, start, max_leaves, request.seed, request.progress)

    # 4. Meet the budget and the trends, keep what an old tree still does well, and make the nodes.
    made = partial(problem.made, simplifies=loss.is_decision and not trends.by_feature)

    def settled(draft: Draft) -> Draft:
        return obeying(trends, within_budget(draft), made)

    def regrown(top: Start | None) -> Draft:
        return settled(fresh.regrown(completed(top)))

    if request.previous is None or given is None or given_start is None:
        draft = settled(fresh)
    else:
        draft = retrained(given, given_start, fresh, loss, regrown)
    pruned = draft.pruned()
    tree = made(pruned, draft.start)

    # 5. Point out what only the user can put right.
    warn_of_features(tree, data, loss)
    warn_of_trends(trends, pruned, data, loss)
    if loss.is_decision and given is None and max_leaves != 1:
        warn_of_labels(tree, fresh.worth.skeleton, data, loss, evidence * len(splitter) / len(data))
    request.progress(1.0)
    return tree


def _problem(table: Columns, request: Request) -> _Problem:
    group = (
        table.group if request.group is None and isinstance(table, TrainingPart) else request.group
    )
    ranked_option(table, group, "group")  # A bad name is refused as a group, not as ignored.
    hidden = request.options.ignore.union(() if group is None else [str(group)])
    table, options = opened(table, evolve(request.options, ignore=hidden))
    options = with_flags_ordered(options, request.monotone, table)
    given = given_top(request.start, request.previous, table, options, request.max_leaves)
    loss = request.loss(table, options)
    data = encode(table, options.usable(table), options.is_ordered)
    wanted = {*map(name_of, request.monotone), *(given.features() if given else ())}
    wanted |= {*options.categorical, *options.ordered}
    groups = ranked_option(table, group, "group")
    cases = cases_of(data, loss, weights_of(table), groups, wanted, table.is_sample)
    warn_of_ids(data, cases.ids)
    warn_of_measurement(loss)
    data = data.without(cases.ids)
    trends = trends_of(request.monotone, data, loss.labels, options.ordered)
    rules = evolve(options.rules(), trends=trends.by_feature)
    return _Problem(cases, data, loss, rules, given, trends)
