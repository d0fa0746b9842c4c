"""The answer of a regression tree: the weight, mean and spread of some numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Self

from attrs import astuple, frozen

from foldtree._core.answer import Answer, Wording
from foldtree._core.display import MOST_DIGITS, counted, show_number
from foldtree._core.errors import DataError


@frozen
class Summary(Answer[float]):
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

    @property
    def guess(self) -> float:
        return float(self.mean)

    def wording(self, probability: object = None) -> Wording:
        """Word the mean, to the digits that the spread leaves meaningful.

        >>> print(Summary(84, 212_345.6, 30_987.1).wording())
        ≈ 212,000 ± 31,000 (84 rows)
        """
        spread = f" ± {show_number(self.spread, 2)}" if self.spread else ""
        return Wording(f"≈ {show_mean(self)}{spread}", counted(self.weight, "row"))

    def figures(self) -> Mapping[str, float]:
        return {"mean": self.guess, "spread": float(self.spread), "weight": float(self.weight)}

    def doubt(self) -> Mapping[str, object]:
        return {"spread": self.spread}

    @property
    def unit(self) -> float:
        return self.spread

    def gain(self, parts: Sequence[Self], unit: float, criterion: str) -> float:
        halves = ((one.weight, one.mean / 2 - self.mean / 2) for one in parts)  # Or overflow.
        return math.fsum(4 * weight * (half / unit) ** 2 for weight, half in halves if weight)


_NOTHING = Summary()


def show_mean(summary: Summary) -> str:
    """Write a mean down to the second digit of its spread, and with two digits at least."""
    if not summary.spread:
        return show_number(summary.mean, MOST_DIGITS)
    lead = Decimal(str(summary.mean)).adjusted() - Decimal(str(summary.spread)).adjusted()
    return "0" if lead < -6 else show_number(summary.mean, min(max(lead, 0) + 2, MOST_DIGITS))
