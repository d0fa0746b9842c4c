"""The answer of a tree of rates: events for each unit of exposure."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Final, Self, final

from attrs import evolve, field, frozen

from foldtree._core.answer import Answer, Wording
from foldtree._core.display import show_name, show_number
from foldtree._core.public import public
from foldtree._core.summary import Summary

_PERIODS: Final = ("year", "quarter", "month", "fortnight", "week", "day", "hour", "minute")


@public
@final
@frozen
class Rate(Summary):
    """Some rows' `events` and `exposure`. The `mean` is their ratio, shrunk toward all rows' rate.

    `spread` is that of the rows' own rates, each weighed by its exposure. Over the root of the
    number of rows it is the standard error, as for any mean.

    >>> print(Rate(9000, 0.0821, 0.4, events=311, exposure=3790, per="policy_years").wording())
    0.082 per year (311 events in 3,790)
    """

    events: float = field(default=0.0, kw_only=True)
    exposure: float = field(default=0.0, kw_only=True)
    per: str | int = field(default=1, kw_only=True)
    """The column of exposures, or 1 if each row is one unit."""

    def __add__(self, other: Summary) -> Self:
        if not isinstance(other, Summary):
            return NotImplemented
        other = other.learned
        if not self.exposure or not other.exposure:
            own = other if other.exposure else self
            sums = own.weight, own.mean, own.spread
            return type(self)(*sums, events=own.events, exposure=own.exposure, per=self.per)
        both = self, other
        rows = sum((Summary(one.exposure, one.actual, one.spread) for one in both), Summary())
        value = sum(one.exposure * one.mean for one in both) / rows.weight
        weight, events = self.weight + other.weight, self.events + other.events
        return evolve(
            self, weight=weight, mean=value, spread=rows.spread, events=events, exposure=rows.weight
        )

    def __radd__(self, other: Summary) -> Self:
        return self + other

    @property
    def measure(self) -> str:
        return "rate"

    def without_rows(self) -> Summary:
        return Rate(0.0, self.mean, per=self.per)

    @property
    def actual(self) -> float:
        return self.events / self.exposure if self.exposure else self.mean

    @property
    def dispersion(self) -> float:
        """Pearson's estimate of how many times more the events vary than Poisson's would."""
        variance = self.spread * self.spread * self.exposure
        return variance / self.actual / self.weight if self.events else 0.0

    def reach(self, errors: float) -> tuple[float, float] | None:
        """Give the score interval of a Poisson rate, widened for counts that vary more."""
        if not self.exposure:
            return None
        size = max(self.dispersion, min(self.events, 1) or 1)
        middle = self.events / size + errors * errors / 2
        half = errors * math.sqrt(middle - errors * errors / 4)
        return max(middle - half, 0) * size / self.exposure, (middle + half) * size / self.exposure

    def beside(self, trained: Answer[float]) -> Mapping[str, str]:
        return {
            "events": show_amount(self.events),
            "expected": show_amount(trained.guess * self.exposure),
            "rate now": show_number(self.actual, 3) if self.exposure else "-",
        }

    @property
    def shown(self) -> str:
        """The rate to two digits, or to three where many events or whole units call for them."""
        return show_number(self.mean, 3 if self.events >= 1000 or self.mean >= 100 else 2)

    def wording(self, probability: object = None) -> Wording:
        events = f"{show_amount(self.events)} event{'s' * (self.events != 1)}"
        support = f"{events} in {show_amount(self.exposure)}" if self.exposure else "no exposure"
        return Wording(f"{self.shown} per {unit_of(self.per)}", support)

    def figures(self) -> Mapping[str, float]:
        return {**super().figures(), "events": self.events, "exposure": self.exposure}

    def stored(self) -> Mapping[str, float | str]:
        return {**self.figures(), "per": self.per}

    def doubt(self) -> Mapping[str, object]:
        return {"events": self.events, "exposure": self.exposure}

    @property
    def unit(self) -> float:
        return 1.0

    def gain(self, parts: Sequence[Self], unit: float, criterion: str) -> float:
        """Give the Poisson deviance that is saved."""
        events, exposure = (math.fsum(one) for one in zip(*map(_sums, parts), strict=True))
        logs = (
            own * math.log(own / events * exposure / time)
            for own, time in map(_sums, parts)
            if own > 0
        )
        return max(2 * math.fsum(logs), 0.0) / unit / unit


def _sums(summary: Summary) -> tuple[float, float]:
    return summary.events, summary.exposure


def show_amount(amount: float) -> str:
    """Write events or exposure, with no decimals once there are three digits."""
    return f"{amount:,.0f}" if 100 <= amount < 1e15 else show_number(amount, 3)


def unit_of(column: str | int) -> str:
    """Name one unit of a column of exposures.

    >>> [unit_of(one) for one in ("YearsInsured", "miles", "deliveries", "tenure", 1)]
    ['year', 'mile', 'delivery', 'unit of tenure', 'row']
    """
    if not isinstance(column, str):
        return "row"
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+", column)]
    for period in _PERIODS:
        if period in words or f"{period}s" in words:
            return period
    if words and re.search("..[^isu]s$", last := words[-1]) and column.isprintable():
        return re.sub("(?<=[hsx])es$|s$", "", re.sub("ies$", "y", last))
    return f"unit of {show_name(column)}"
