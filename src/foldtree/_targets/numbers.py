"""Numbers as the thing to predict."""

import math
from collections.abc import Iterable, Sequence
from operator import mul
from typing import Any, Final, Self

from attrs import evolve, frozen

from foldtree._core.conditions import Question
from foldtree._core.impurity import explained
from foldtree._core.summary import Summary
from foldtree._core.tree import (
    RegressionBranch,
    RegressionLeaf,
    RegressionSplit,
    RegressionTree,
)
from foldtree._targets.target import Example, Tally, made_splits

GRID: Final = 2.0**-65
"""Amounts are rounded to this share of a node's lightest weight, so that exact sums stay short."""


@frozen
class Means:
    """Numbers as a target. A tally is a weight, and the weighted sums of offsets and of squares.

    An *offset* is a number less its node's `centre`, over the node's `scale`, so that it is at most
    1 and nothing cancels or overflows. The centre is the heaviest row's number, or the least such.
    """

    centre: float = 0.0
    scale: float = 1.0
    step: float = GRID
    """What each example's amounts are a multiple of."""

    def centred(self, examples: Sequence[Example]) -> Self:
        _, centre = min((-example.weight, example.outcome) for example in examples)
        reach = max(abs(example.outcome - centre) for example in examples)
        step = GRID * _power_above(min(example.weight for example in examples))
        return evolve(self, centre=centre, scale=_power_above(reach), step=step)

    def tally(self, examples: Sequence[Example]) -> Tally:
        weights = [example.weight for example in examples]
        offsets = [(example.outcome - self.centre) / self.scale for example in examples]
        weighted = list(map(mul, weights, offsets))
        return math.fsum(weights), self._sum(weighted), self._sum(map(mul, weighted, offsets))

    def weight(self, tally: Tally) -> float:
        return tally[0]

    def votes(self, tally: Tally) -> float:
        return tally[0]

    def mass(self, tally: Tally) -> float:
        return abs(tally[2] - tally[1] * (tally[1] / tally[0]))

    def drops(self, whole: Tally, splits: Iterable[Sequence[Tally]]) -> list[float]:
        return [sum(explained(side[:2], whole[:2]) for side in sides) for sides in splits]

    def in_units(self, gain: float) -> float:
        return gain / self.scale / self.scale

    def is_mixed(self, tally: Tally) -> bool:
        return tally[2] > 0

    def leading(self, tally: Tally) -> Sequence[int]:
        return [1]

    def share_unit(self, tally: Tally) -> float:
        return _power_above(math.sqrt(self.mass(tally) / tally[0]))

    def summary(self, examples: Sequence[Example]) -> tuple[Sequence[int], Sequence[float]]:
        own = self.centred(examples)
        return range(5), (*own.tally(examples), own.centre, own.scale)

    def leaf(self, columns: Sequence[int], values: Sequence[float]) -> RegressionTree[Any]:
        weight, offsets, _, centre, scale = values
        if not weight:
            return RegressionLeaf(Summary())
        spread = math.sqrt(self.mass(tuple(values)) / weight)
        return RegressionLeaf(Summary(weight, centre + scale * (offsets / weight), scale * spread))

    def splits(
        self,
        leaves: Sequence[RegressionTree[Any]],
        questions: Sequence[Question],
        below: Sequence[RegressionTree[Any]],
    ) -> Sequence[RegressionTree[Any]]:
        return made_splits(RegressionSplit, RegressionBranch, leaves, questions, below)

    def _sum(self, amounts: Iterable[float]) -> float:
        return math.fsum([round(amount / self.step) * self.step for amount in amounts])


def _power_above(number: float) -> float:
    return math.ldexp(1.0, math.frexp(number)[1])
