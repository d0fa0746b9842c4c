"""The figures of the review page, gathered from the library's own results."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, Final, NamedTuple

from attrs import frozen
from toolz import frequencies

from foldtree._core.answer import Answer
from foldtree._core.conditions import Condition
from foldtree._core.counts import Counts
from foldtree._core.intervals import standard_errors
from foldtree._core.labels import labels_of
from foldtree._core.scan import Place, regions, scan
from foldtree._core.tree import Node
from foldtree._score.evaluation import Evaluation, RegressionEvaluation

_OPEN_NODES: Final = 40
"""The tree starts unfolded as far down as shows no more nodes than this."""

_DEEPEST_FOLD: Final = 100
"""Browsers flatten what is nested a few hundred deep, so deeper nodes fold with this level."""


class Level(NamedTuple):
    """A share or a mean, the rows behind it, and its 95% interval if it has one."""

    amount: float
    rows: float
    interval: tuple[float, float] | None = None
    support: str = ""


def level_of(answer: Any, label: object, chosen: Iterable[Condition] = ()) -> Level:
    """Give the share of a label in an answer, or with no label its value.

    `chosen` has the conditions that the same rows chose, for which the interval must allow.
    """
    if not answer.weight:
        return Level(math.nan, 0)
    z = standard_errors(0.95, chosen)
    if label is None:
        answer = answer.learned
        support = "" if answer.measure == "mean" else answer.wording().support
        return Level(answer.guess, answer.weight, answer.reach(z), support)
    return Level(answer.share(label), answer.weight, answer.counts._reach(label, z))


def share_of(part: float, whole: float) -> Level:
    """Give the share of some rows in others."""
    counts = Counts({True: max(part, 0), False: max(whole - part, 0)})
    return Level(counts.probabilities[True], counts.total, counts.interval(True))


@frozen(eq=False)
class Line:
    """A node, with its level in training and on the rows under review."""

    place: Place
    rule: Sequence[Condition]
    old: Level
    new: Level | None

    @property
    def answer(self) -> Answer[object]:
        """The answer of its node."""
        return self.place.node.answer


@frozen(eq=False, slots=False)
class Outline:
    """Every node of a tree, as the page lists them."""

    tree: Node
    watched: object
    """The label whose share is shown. Without one, each node shows its own label or value."""
    now: Sequence[Answer[object]] | None
    """Each node's answer on the rows under review."""
    few: Collection[int]
    """The nodes that too few of those rows reach for their figures to be shown."""

    @cached_property
    def lines(self) -> list[Line]:
        """The nodes, by number."""
        found = []
        for place, region in regions(self.tree):
            answer, label = place.node.answer, self.watched
            label = answer.guess if label is None and answer.labels else label
            new = None if self.now is None else level_of(self.now[place.number], label)
            new = Level(math.nan, 0, support="too few to show") if place.number in self.few else new
            rule = tuple(region.values())
            found.append(Line(place, rule, level_of(answer, label, rule), new))
        return found

    @cached_property
    def ranking(self) -> list[Line]:
        """The leaves from the highest level down, and then those that have no training rows."""
        leaves = (one for one in self.lines if not one.place.below)
        return sorted(
            leaves, key=lambda one: (-one.old.amount if one.old.rows else math.inf, -one.old.rows)
        )

    @cached_property
    def is_training(self) -> bool:
        """Whether every counted leaf has the same rows and outcomes as in training."""

        def figures(answer: Answer[object]) -> list[float]:
            return [answer.weight, getattr(answer, "actual", 0), *map(answer.share, labels)]

        labels, now = labels_of(self.tree), self.now
        counted = [one for one in self.ranking if one.old.rows]
        return bool(counted and now) and all(
            all(map(math.isclose, figures(one.answer), figures(now[one.place.number])))
            for one in counted
            if now
        )

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The ends of every bar, which span 0 and all levels."""
        levels = (level for one in self.lines for level in (one.old, one.new) if level)
        amounts = [0.0, *(level.amount for level in levels if level.rows)]
        return min(amounts), 1.0 if labels_of(self.tree) and max(amounts) > 0.5 else max(amounts)

    @cached_property
    def open_depth(self) -> int:
        """The depth at which nodes start folded."""
        sizes = frequencies(one.depth for one in scan(self.tree))
        return max(sum(shown <= _OPEN_NODES for shown in accumulate(sizes.values())) - 1, 1)

    def folds(self, place: Place) -> bool:
        """Say whether a node can be folded."""
        return bool(place.below) and place.depth < _DEEPEST_FOLD

    def closing(self, place: Place) -> int:
        """Count the folds that end after a node."""
        after = scan(self.tree)[place.number + 1 : place.number + 2]
        inside = min(place.depth + bool(place.below), _DEEPEST_FOLD)
        return inside - min(after[0].depth if after else 0, _DEEPEST_FOLD)

    def leaves_under(self, place: Place) -> int:
        """Count the leaves below a node."""
        last = place
        while last.below:
            last = last.below[-1]
        return last.leaf - place.leaf + 1


def label_rates(scores: Evaluation[object], label: object) -> Mapping[str, Level]:
    """Give how often a label is true, decided, missed where it is true, and decided where not."""
    at, total = scores.labels.index(label), scores.total
    actual, right = math.fsum(scores.confusion[at]), scores.confusion[at][at]
    decided = math.fsum(row[at] for row in scores.confusion)
    return {
        "actual": share_of(actual, total),
        "decided": share_of(decided, total),
        "missed": share_of(actual - right, actual),
        "mistaken": share_of(decided - right, total - actual),
    }


def mean_levels(scores: RegressionEvaluation) -> Mapping[str, Level]:
    """Give the mean of the predictions, and that of the targets."""
    whole = scores.actual.exposure
    predicted = math.fsum(one.predicted * (one.rows / whole) for one in scores.gains)
    return {"predicted": Level(predicted, scores.total), "actual": level_of(scores.actual, None)}
