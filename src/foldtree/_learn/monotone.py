"""Keeping a tree monotone: across subtrees, for the true shares, and under every pruning.

Growth only refuses a split whose own two sides go the wrong way. Here each node is compared with
its *rivals*: the nodes that a record could reach instead, by a change in that one feature. Splits
count as well as leaves, since pruning or an unseen value can make any of them the answer.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import heappop, heappush
from typing import Any, Final, TypeAlias

import numpy as np
from attrs import evolve, field, frozen

from foldtree._core.answer import Answer
from foldtree._core.conditions import Between, Condition, IsMissing, OneOf
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.regions import Region, join, meet, narrowed
from foldtree._core.tree import AnySplit, BaseSplit, Node, conditions_of, subtrees
from foldtree._core.values import bare, plain
from foldtree._data.columns import Columns
from foldtree._data.encoding import Encoded
from foldtree._data.records import name_of
from foldtree._edit.skeleton import Indexed, indexed_of
from foldtree._grow.engine import Grown, Start
from foldtree._grow.options import Options
from foldtree._grow.ordered import Orders, positions_of
from foldtree._kernel.dtypes import Flags, Floats, Ints
from foldtree._learn.fixed_top import REQUIRED
from foldtree._learn.sizing import Draft
from foldtree._targets.labels import label_position

Maker: TypeAlias = Callable[[Grown, Start | None], Node]
"""Makes the nodes of a tree in codes, from the true rows."""

_Span: TypeAlias = tuple[Any, Any] | None
"""Bounds, of which `None` is open, or positions in an order."""

_REGROWTHS: Final = 5


@frozen
class Trends:
    """What must not fall as each of some features rises."""

    by_feature: Mapping[str, tuple[int, int]]
    """As in `SplitRules`."""
    labels: Sequence[object]
    orders: Orders

    @cached_property
    def _places(self) -> dict[str, dict[object, int]]:
        return {name: {one: at for at, one in enumerate(own)} for name, own in self.orders.items()}

    def _positions(self, condition: Condition) -> Sequence[int]:
        """Give `positions_of`, without reading the whole order for categories that it lists."""
        places = self._places[condition.feature]
        if isinstance(condition, OneOf) and all(one in places for one in condition.values):
            return sorted(places[one] for one in condition.values)
        return positions_of(condition, self.orders[condition.feature])

    def level(self, node: Node, feature: str) -> float:
        """Give the number that must not fall. A node with no rows has none."""
        column, sign = self.by_feature[feature]
        if not node.answer.weight:
            return math.nan
        answer: Answer[Any] = node.answer  # With no labels, its guess is a number.
        return answer.share(self.labels[column]) if self.labels else sign * float(answer.guess)

    def has_gap(self, split: AnySplit, region: Region) -> bool:
        """Say whether a value of a feature with a trend has no branch, and so would fall back."""
        name, conditions = split.feature, conditions_of(split)
        whole = region.get(name)
        if name not in self.by_feature or isinstance(whole, IsMissing):
            return False
        if (order := self.orders.get(name)) is not None:
            taken = {at for one in conditions for at in self._positions(one)}
            return not taken.issuperset(self._positions(whole) if whole else range(len(order)))
        ranges = [one for one in conditions if isinstance(one, Between)]
        if not ranges or not isinstance(joined := join(ranges), Between):
            return True
        ends = (whole.above, whole.at_most) if isinstance(whole, Between) else (None, None)
        return joined.above not in (None, ends[0]) or joined.at_most not in (None, ends[1])

    def span(self, condition: Condition) -> _Span:
        """Give the two ends of the values that meet a condition, unless none is in the order."""
        if condition.feature in self.orders:
            positions = self._positions(condition)
            return (positions[0], positions[-1]) if positions else None
        if not isinstance(condition, Between):
            return None
        return bare(condition.above), bare(condition.at_most)


def _is_below(first: _Span, second: _Span) -> bool:
    """Say whether one of two disjoint conditions has a value below one of the other's."""
    if first is None or second is None:
        return False
    low, high = first[0], second[1]
    return low is None or high is None or bool(low < high)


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
    """Where a split of a draft's pruning breaks a trend, grow again without it."""
    regrowths = 0
    while trends.by_feature:
        tree, start = draft.pruned(), draft.start
        gains = tree.summed_up(draft.plan.worth(tree, start).gains)
        review = _Review(indexed_of(made(tree, start)), trends)
        if not (is_refused := review.refused(tree.firmness(start), gains)).any():
            break
        rest, numbers = tree.cut(tree.reachable((tree.branch_counts > 0) & ~is_refused))
        if (regrowths := regrowths + 1) > _REGROWTHS:  # Any pruning of the rest is monotone.
            return draft._replace(worth=draft.plan.worth(rest, start))
        top, leaves = rest.as_start(draft.plan.data, start), is_refused.take(numbers)
        top.allowed[leaves & tree.is_given(start).take(numbers)] = True
        top.allowed[leaves, tree.questions.features.take(numbers).compress(leaves)] = False
        draft = draft.regrown(top)
    return draft


@frozen(eq=False)
class _Review:
    """A tree whose splits are accepted one at a time."""

    tree: Indexed[Node]
    trends: Trends
    regions: dict[int, Region] = field(factory=lambda: {0: {}})
    accepted: set[int] = field(factory=set)
    spans: dict[tuple[int, str], _Span] = field(factory=dict)

    def refused(self, firmness: Ints, gains: Floats) -> Flags:
        """Go down from the root, by firmness and then by gain, and flag what breaks a trend."""
        flags, waiting = np.zeros(len(self.tree), bool), [(0, 0.0, 0)]
        while waiting:
            if not isinstance(split := self.tree.nodes[at := heappop(waiting)[-1]], BaseSplit):
                continue
            children = self.tree.children[at]
            for child, condition in zip(children, conditions_of(split), strict=True):
                self.regions[child] = narrowed(self.regions[at], condition)
            if self.trends.has_gap(split, self.regions[at]):
                broken = iter([split.feature])
            else:
                broken = (feature for child in children for feature in self._broken(child))
            if (feature := next(broken, None)) is not None:
                if firmness[at] == REQUIRED:
                    raise _contradiction(
                        split, feature, self.trends.has_gap(split, self.regions[at])
                    )
                flags[at] = True
                continue
            self.accepted.add(at)
            for child in children:
                heappush(waiting, (-firmness.item(child), -gains.item(child), child))
        return flags

    def _broken(self, node: int) -> Iterator[str]:
        """Yield the feature of each trend that a node and one of its rivals break."""
        for feature, rival in self._rivals(node):
            for low, high in ((node, rival), (rival, node)):
                less, more = (self.trends.level(self.tree.nodes[at], feature) for at in (low, high))
                if not less <= more and _is_below(*(self._span(at, feature) for at in (low, high))):
                    yield feature

    def _span(self, node: int, feature: str) -> _Span:
        """Find it once for all of a node's rivals, since that reads all its categories."""
        if (node, feature) not in self.spans:
            self.spans[node, feature] = self.trends.span(self.regions[node][feature])
        return self.spans[node, feature]

    def _rivals(self, node: int) -> Iterator[tuple[str, int]]:
        """Look down the other branches of each question above a node that has a trend."""
        region, own = self.regions[node], node
        while (parent := self.tree.parents.item(own)) >= 0:
            if (feature := self._asked(parent)) in self.trends.by_feature:
                rivals = [one for one in self.tree.children[parent] if one != own]
                for rival in rivals:  # The list grows as it is read.
                    yield feature, rival
                    if rival in self.accepted:
                        rivals += self._reachable(rival, region, feature)
            own = parent

    def _reachable(self, split: int, region: Region, free: str) -> Sequence[int]:
        """Give the children that a record of a region can reach, if one feature may change."""
        children, asked = self.tree.children[split], self._asked(split)
        if asked == free or asked not in region:
            return children
        return [one for one in children if meet(region[asked], self.regions[one][asked])]

    def _asked(self, at: int) -> str:
        split = self.tree.nodes[at]
        assert isinstance(split, BaseSplit)
        return split.feature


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
