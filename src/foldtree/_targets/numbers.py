"""Numbers as the thing to predict."""

import math
from collections.abc import Callable, Iterable, Sequence
from operator import mul
from typing import Final, Self

from attrs import evolve, frozen

from foldtree._core.impurity import explained
from foldtree._core.summary import Summary
from foldtree._core.tolerance import share_step
from foldtree._targets.target import Example, Tally, Target

GRID: Final = 2.0**-65
"""Amounts are rounded to this share of a node's lightest weight, so that exact sums stay short."""


@frozen
class Means(Target[Summary]):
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

    def mass(self, tally: Tally) -> float:
        return abs(tally[2] - tally[1] * (tally[1] / tally[0]))

    def drops(self, whole: Tally, splits: Iterable[Sequence[Tally]]) -> list[float]:
        return [sum(explained(side[:2], whole[:2]) for side in sides) for sides in splits]

    def in_units(self, gain: float) -> float:
        return gain / self.scale / self.scale

    def is_mixed(self, tally: Tally) -> bool:
        return tally[2] > 0

    def orders(self, whole: Tally) -> Sequence[Callable[[Tally], float]]:
        unit = _power_above(math.sqrt(self.mass(whole) / whole[0]))
        return [lambda tally: share_step(tally[1], tally[0] * unit)]

    def summary(self, examples: Sequence[Example]) -> tuple[Sequence[int], Sequence[float]]:
        own = self.centred(examples)
        return range(5), (*own.tally(examples), own.centre, own.scale)

    def answer(self, columns: Sequence[int], values: Sequence[float]) -> Summary:
        weight, offsets, _, centre, scale = values
        if not weight:
            return Summary()
        spread = math.sqrt(self.mass(tuple(values)) / weight)
        return Summary(weight, centre + scale * (offsets / weight), scale * spread)

    def _sum(self, amounts: Iterable[float]) -> float:
        return math.fsum([round(amount / self.step) * self.step for amount in amounts])


def _power_above(number: float) -> float:
    return math.ldexp(1.0, math.frexp(number)[1])
