"""Whether a tree is monotone: across subtrees, for the true shares, and under every pruning.

Each node is compared with its *rivals*: the nodes that a record could reach instead, by a change in
one feature alone. Splits count too, since pruning or an unseen value can make one the answer.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias, cast

from attrs import field, frozen

from foldtree._core.answer import Answer
from foldtree._core.conditions import (
    Between,
    Condition,
    IsMissing,
    OneOf,
    compares,
    ends_of,
    is_range,
    positions_of,
)
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.label_answer import label_among
from foldtree._core.labels import labels_of
from foldtree._core.regions import Region, complement, meet, named_by
from foldtree._core.scan import Place, regions, splits_by_feature
from foldtree._core.settings import Orders, Settings
from foldtree._core.tree import AnySplit, BaseSplit, Node, conditions_of

_Span: TypeAlias = tuple[Any, Any] | None
"""Cuts, of which `None` is open, or positions in an order."""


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

    def falls(self, low: Node, high: Node, feature: str) -> bool:
        """Compare two nodes by their levels, or by their guesses if one has no rows behind it."""
        column, sign = self.by_feature[feature]
        less, more = answers = cast("Sequence[Answer[Any]]", [low.answer, high.answer])  # As above.
        if all(one.weight and not one.overridden for one in answers):
            return self.level(low, feature) > self.level(high, feature)
        if self.labels:
            return bool(less.guess == self.labels[column] != more.guess)
        return bool(sign * less.guess > sign * more.guess)

    def has_gap(self, split: AnySplit, region: Region) -> bool:
        """Say whether a value of a feature with a trend has no branch, and so would fall back."""
        name, conditions = split.feature, conditions_of(split)
        whole = region.get(name)
        if name not in self.by_feature or isinstance(whole, IsMissing):
            return False
        if (order := self.orders.get(name)) is not None:
            taken = {at for one in conditions for at in self._positions(one)}
            return not taken.issuperset(self._positions(whole) if whole else range(len(order)))
        if not any(map(is_range, conditions)):
            return True
        gaps = (gap for gap in complement(conditions) if isinstance(gap, Between))
        return any(not isinstance(whole, Between) or meet(whole, gap) for gap in gaps)

    def span(self, condition: Condition) -> _Span:
        """Give the two ends of the values that meet a condition, unless none is in the order."""
        if condition.feature in self.orders:
            positions = self._positions(condition)
            return (positions[0], positions[-1]) if positions else None
        if not isinstance(condition, Between) or not compares(condition):
            return None
        return ends_of(condition)


def _is_below(first: _Span, second: _Span) -> bool:
    """Say whether one of two disjoint conditions has a value below one of the other's."""
    if first is None or second is None:
        return False
    low, high = first[0], second[1]
    return low is None or high is None or bool(low < high)


@frozen(eq=False)
class Rivalry:
    """A tree whose splits are accepted one at a time, parents first."""

    trends: Trends
    regions: Mapping[Place, Region]
    accepted: set[Place] = field(factory=set)
    spans: dict[tuple[Place, str], _Span] = field(factory=dict)

    def pairs(self, node: Place) -> Iterator[tuple[str, Place, Place]]:
        """Yield a node with each rival: the feature, the one lower in it, and the higher one."""
        for feature, rival in self._rivals(node):
            for low, high in ((node, rival), (rival, node)):
                if _is_below(self._span(low, feature), self._span(high, feature)):
                    yield feature, low, high

    def _span(self, node: Place, feature: str) -> _Span:
        """Find it once for all of a node's rivals, since that reads all its categories."""
        if (node, feature) not in self.spans:
            self.spans[node, feature] = self.trends.span(self.regions[node][feature])
        return self.spans[node, feature]

    def _rivals(self, node: Place) -> Iterator[tuple[str, Place]]:
        """Look down the other branches of each question above a node that has a trend."""
        for own, parent in pairwise([node, *node.ancestors()]):
            if (feature := str(parent.feature)) in self.trends.by_feature:
                rivals = [one for one in parent.below if one is not own]
                for rival in rivals:  # The list grows as it is read.
                    yield feature, rival
                    if rival in self.accepted:
                        rivals += self._reachable(rival, self.regions[node], feature)

    def _reachable(self, split: Place, region: Region, free: str) -> Sequence[Place]:
        """Give the children that a record of a region can reach, if one feature may change."""
        if (asked := str(split.feature)) == free or asked not in region:
            return split.below
        return [one for one in split.below if meet(region[asked], self.regions[one][asked])]


def check_monotone(tree: Node, rules: Settings, way_on: str) -> None:
    """Refuse a tree that breaks a `monotone` rule, by its shares or by a label set by hand."""
    for _, feature, fault in breaches(tree, rules):
        rule = Option("monotone", {feature: rules.monotone[feature]})
        raise DataError("This would break the tree's rule ", rule, f": {fault}. {way_on}")


def breaches(tree: Node, rules: Settings) -> Iterator[tuple[Place, str, str]]:
    """Yield the splits that must go for a tree to be monotone, each with a feature and a fault."""
    trends = _trends_in(tree, rules)
    review = Rivalry(trends, dict(regions(tree)) if trends.by_feature else {})

    def faults(place: Place) -> Iterator[tuple[str, str]]:
        if isinstance(split := place.node, BaseSplit) and trends.has_gap(
            split, review.regions[place]
        ):
            yield split.feature, f"some values of {describe(split.feature)} get no branch"
        for feature, low, high in (pair for child in place.below for pair in review.pairs(child)):
            if trends.falls(low.node, high.node, feature):
                lower, higher = (_worded(one, review.regions[one]) for one in (low, high))
                yield feature, f"it gives {lower}, but {higher}"

    for place in sorted(review.regions, key=lambda one: one.depth):
        if place.parent is None or place.parent in review.accepted:
            if found := next(faults(place), None):
                yield place, *found
            else:
                review.accepted.add(place)


def _worded(place: Place, region: Region) -> str:
    return f"{place.node.answer.wording()} where {' and '.join(map(str, region.values()))}"


def _trends_in(tree: Node, rules: Settings) -> Trends:
    labels, asked = list(labels_of(tree)), splits_by_feature(tree)
    by_feature, orders = {}, dict(rules.ordered)
    for name in sorted(rules.monotone.keys() & asked.keys()):
        way = rules.monotone[name]
        if labels:
            labels.append(label_among(labels, way, way))
        by_feature[name] = (len(labels) - 1, 1) if labels else (1, 1 if way == "up" else -1)
        if any(type(one) is bool for one in named_by(asked[name][0].question[0])):
            orders.setdefault(name, (False, True))
    return Trends(by_feature, labels, orders)
