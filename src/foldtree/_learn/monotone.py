"""Growing a tree that obeys its `monotone` rules.

Growth only refuses a split whose own two sides go the wrong way. Here the whole tree is reviewed,
and grown again without the splits that break a rule across subtrees.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from heapq import heappop, heappush
from typing import TypeAlias

import numpy as np
from attrs import evolve

from foldtree._core.errors import DataError, Option, describe
from foldtree._core.scan import level_order, regions
from foldtree._core.settings import Orders
from foldtree._core.tree import AnySplit, BaseSplit, Node, conditions_of, subtrees
from foldtree._core.values import name_of, plain
from foldtree._data.columns import Columns
from foldtree._data.encoding import Encoded
from foldtree._edit.monotone import Rivalry, Trends
from foldtree._grow.engine import Grown, Start
from foldtree._grow.options import Options
from foldtree._kernel.dtypes import Flags, Floats, Ints
from foldtree._learn.fixed_top import REQUIRED
from foldtree._learn.sizing import SEARCH_DEPTH, Draft
from foldtree._targets.labels import label_position

Maker: TypeAlias = Callable[[Grown, Start | None], Node]
"""Makes the nodes of a tree in codes, from the true rows."""


def with_flags_ordered(options: Options, monotone: Collection[str], table: Columns) -> Options:
    """Check the features that the option names, and put False below True in those of bools."""
    orders = dict(options.ordered)
    for name in monotone:
        values = (one for one in map(plain, table.column(name, "monotone")) if one is not None)
        if isinstance(next(values, None), bool) and name_of(name) not in options.categorical:
            orders.setdefault(name_of(name), (False, True))
    return evolve(options, ordered=orders)


def trends_of(
    monotone: Mapping[str, object], data: Encoded, labels: Sequence[object], orders: Orders
) -> Trends:
    """Check the option against the features, and against the labels if there are any."""
    features, trends = {feature.name: feature for feature in data.features}, {}
    for key, way in monotone.items():
        name, place = name_of(key), (Option("monotone"), f" names {describe(key)}")
        if (feature := features.get(name)) is None:
            raise DataError(*place, ", which the tree may not ask about. Stop leaving it out.")
        if feature.size and not feature.is_ordered:
            example = Option("ordered", {name: feature.decode(np.arange(min(feature.size, 8)))})
            remedy = "Give them one, as in ", example, "."
            raise DataError(*place, ", whose values are categories with no order. ", *remedy)
        if not labels:
            if not isinstance(way, str) or way not in ("up", "down"):
                raise DataError(*place, f" with {describe(way)}. Give 'up' or 'down'.")
            trends[name] = 1, 1 if way == "up" else -1
        elif (position := label_position(way, labels)) is not None:
            trends[name] = position, 1
        else:
            raise DataError(
                *place,
                f" with {describe(way)}, which is not a label. Give the one that more of it never"
                f" makes less likely, among {describe(list(labels), 200)}.",
            )
    return Trends(trends, labels, orders)


def obeying(trends: Trends, draft: Draft, made: Maker) -> Draft:
    """Make a draft obey the trends, by asking its questions in another order or else by fewer."""
    if not trends.by_feature:
        return draft
    best = _without_breaches(trends, draft, made)
    for _ in range(SEARCH_DEPTH):
        if (top := _reordered(trends, draft, made)) is None:
            break
        other = _without_breaches(trends, draft := draft.regrown(top), made)
        if other.profit() <= best.profit() + best.leaf_cost:
            break
        best = other
    return best


def _reviewed(trends: Trends, draft: Draft, made: Maker) -> tuple[Grown, Flags, Floats]:
    """Give a draft's pruning, the splits that break a trend, and what each subtree gains."""
    tree, start = draft.pruned(), draft.start
    gains = tree.summed_up(draft.plan.worth(tree, start).gains)
    return tree, _refused(made(tree, start), trends, tree.firmness(start), gains), gains


def _reordered(trends: Trends, draft: Draft, made: Maker) -> Start | None:
    """Give a top that asks about the best refused split's feature before the one with the trend.

    A trend binds only the nodes below a question about it, so they then have fewer rivals.
    """
    tree, is_refused, gains = _reviewed(trends, draft, made)
    data, asked = draft.plan.data, tree.questions.features
    if not is_refused.any():
        return None
    refused = np.arange(len(tree)) == np.where(is_refused, gains, -np.inf).argmax()
    ruled = [at for at, feature in enumerate(data.features) if feature.name in trends.by_feature]
    is_open = tree.above(refused) & np.isin(asked, ruled) & (tree.firmness(draft.start) == 0)
    if not is_open.any():
        return None
    keep = tree.branch_counts > 0
    keep[node := is_open.argmax()] = False
    rest, numbers = tree.cut(tree.reachable(keep))
    top = rest.as_start(data, draft.start)
    top.allowed[numbers == node] &= np.arange(len(data.features)) == asked[refused]
    return top


def _without_breaches(trends: Trends, draft: Draft, made: Maker) -> Draft:
    """Where a split of a draft's pruning breaks a trend, grow again without it."""
    regrowths = 0
    while True:
        (tree, is_refused, _), start = _reviewed(trends, draft, made), draft.start
        if not is_refused.any():
            return draft
        rest, numbers = tree.cut(tree.reachable((tree.branch_counts > 0) & ~is_refused))
        if (regrowths := regrowths + 1) > SEARCH_DEPTH:  # Any pruning of the rest is monotone.
            return draft._replace(worth=draft.plan.worth(rest, start))
        top, leaves = rest.as_start(draft.plan.data, start), is_refused.take(numbers)
        top.allowed[leaves & tree.is_given(start).take(numbers)] = True
        top.allowed[leaves, tree.questions.features.take(numbers).compress(leaves)] = False
        draft = draft.regrown(top)


def _refused(tree: Node, trends: Trends, firmness: Ints, gains: Floats) -> Flags:
    """Go down from the root, by firmness and then by gain, and flag what breaks a trend.

    The arrays number the nodes level by level.
    """
    places, review = level_order(tree), Rivalry(trends, dict(regions(tree)))
    numbers = {place: at for at, place in enumerate(places)}
    flags, waiting = np.zeros(len(places), bool), [(0, 0.0, 0)]
    while waiting:
        place = places[at := heappop(waiting)[-1]]
        if not isinstance(split := place.node, BaseSplit):
            continue
        has_gap = trends.has_gap(split, review.regions[place])
        broken = (
            feature
            for child in place.below
            for feature, low, high in review.pairs(child)
            if not trends.level(low.node, feature) <= trends.level(high.node, feature)
        )
        if (feature := split.feature if has_gap else next(broken, None)) is not None:
            if firmness[at] == REQUIRED:
                raise _contradiction(split, feature, has_gap)
            flags[at] = True
            continue
        review.accepted.add(place)
        for child in map(numbers.__getitem__, place.below):
            heappush(waiting, (-firmness.item(child), -gains.item(child), child))
    return flags


def _contradiction(split: AnySplit, feature: str, has_gap: bool) -> DataError:
    pairs = zip(conditions_of(split), subtrees(split), strict=True)
    empty = [str(condition) for condition, below in pairs if not below.answer.weight]
    if has_gap:
        fault = "gives some values no branch, and so no answer that obeys"
    elif empty:
        fault = f"sends no sample to {describe(empty[0])}, which so has no answer that obeys"
    else:
        fault = "in these samples goes against"
    return DataError(
        f"The question {describe(str(conditions_of(split)[0]))}, which must stay, {fault} ",
        Option("monotone"),
        f" for {describe(feature)}. Change that question, or drop the rule.",
    )
