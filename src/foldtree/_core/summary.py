"""The weight, mean and spread of some numbers."""

from __future__ import annotations

import math
from typing import final

from attrs import astuple, frozen

from foldtree._core.errors import DataError


@final
@frozen
class Summary:
    """The `weight` of some rows, and the `mean` and the standard deviation of their targets.

    Summaries add up to the summary of all their rows, and `Summary()` is that of no rows.

    >>> Summary(1, 10.0, 0.0) + Summary(1, 20.0, 0.0) + Summary()
    Summary(weight=2, mean=15.0, spread=5.0)
    """

    __module__ = "foldtree.regression"  # As `public` would, if the name had that prefix.

    weight: float = 0.0
    mean: float = 0.0
    spread: float = 0.0

    def __attrs_post_init__(self) -> None:
        try:
            if 0 <= self.weight < math.inf > self.spread >= 0 and math.isfinite(self.mean):
                return
        except (TypeError, OverflowError):
            pass
        raise DataError(
            f"{self!r} describes no numbers. Give a finite mean, and a finite weight and spread of"
            " at least 0."
        )

    def __add__(self, other: Summary) -> Summary:
        if not isinstance(other, Summary):
            return NotImplemented
        if other == _NOTHING or self == _NOTHING:
            return self if other == _NOTHING else other
        light, heavy = sorted((self, other), key=astuple)  # So that a + b rounds as b + a does.
        if not light.weight:
            return heavy
        weight = light.weight + heavy.weight
        less, more = light.weight / weight, heavy.weight / weight
        # Nothing is squared and the gap is halved, so the largest floats don't overflow.
        half_gap = light.mean / 2 - heavy.mean / 2
        within = heavy.spread
        if light.spread != within:
            within = math.hypot(math.sqrt(less) * light.spread, math.sqrt(more) * within)
        spread = math.hypot(within, 2 * math.sqrt(less * more) * half_gap)
        return Summary(weight, heavy.mean + 2 * less * half_gap, spread)


_NOTHING = Summary()
