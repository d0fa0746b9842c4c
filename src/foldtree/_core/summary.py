"""The answer of a regression tree: the weight, mean and spread of some numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from operator import attrgetter
from typing import Any, Self, final

from attrs import astuple, evolve, field, frozen

from foldtree._core.answer import OVERRIDDEN, Answer, Wording
from foldtree._core.display import MOST_DIGITS, counted, show_number
from foldtree._core.errors import DataError
from foldtree._core.public import public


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
        other = other.learned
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

    @property
    def measure(self) -> str:
        """What sentences call the number."""
        return "mean"

    @property
    def learned(self) -> Summary:
        """The summary of the rows themselves, if the value was set by hand."""
        return self

    def without_rows(self) -> Summary:
        """Keep the value and its unit alone."""
        return Summary(0.0, self.mean, 0.0)

    @property
    def events(self) -> float:
        """The sum of the targets. In a tree of rates, that is the number of events."""
        return self.weight * self.mean

    @property
    def exposure(self) -> float:
        """What the `events` are spread over: the rows, or in a tree of rates the time at risk."""
        return self.weight

    @property
    def actual(self) -> float:
        """The `events` for each unit of `exposure`, before any shrinking."""
        return self.mean

    @property
    def shown(self) -> str:
        """The mean down to the second digit of its spread, and with two digits at least."""
        if not self.spread:
            return show_number(self.mean, MOST_DIGITS)
        lead = Decimal(str(self.mean)).adjusted() - Decimal(str(self.spread)).adjusted()
        return "0" if lead < -6 else show_number(self.mean, min(max(lead, 0) + 2, MOST_DIGITS))

    def reach(self, errors: float) -> tuple[float, float] | None:
        """Give the values within so many standard errors of the mean, by Student's t."""
        if (freedom := self.weight - 1) < 1:
            return None
        half = self.spread / math.sqrt(freedom) * _student(errors, freedom)
        return self.mean - half, self.mean + half

    def beside(self, trained: Answer[float]) -> Mapping[str, str]:
        """Give the cells that set these rows beside a node's training rows, by heading."""
        return {"mean now": self.wording().answer if self.weight else "-"}

    def stored(self) -> Mapping[str, float | str]:
        """Give the fields of its line in a model file."""
        return self.figures()

    def wording(self, probability: object = None) -> Wording:
        """Word the mean, to the digits that the spread leaves meaningful.

        >>> print(Summary(84, 212_345.6, 30_987.1).wording())
        ≈ 212,000 ± 31,000 (84 rows)
        """
        spread = f" ± {show_number(self.spread, 2)}" if self.spread else ""
        return Wording(f"≈ {self.shown}{spread}", counted(self.weight, "row"))

    def figures(self) -> Mapping[str, float]:
        return {"mean": self.guess, "spread": float(self.spread), "weight": float(self.weight)}

    def doubt(self) -> Mapping[str, object]:
        return {"spread": self.spread}

    @property
    def unit(self) -> float:
        return self.spread

    def gain(self, parts: Sequence[Self], unit: float, criterion: str) -> float:
        halves = ((one.weight, one.actual / 2 - self.actual / 2) for one in parts)  # Or overflow.
        return math.fsum(4 * weight * (half / unit) ** 2 for weight, half in halves if weight)


_NOTHING = Summary()


@public
@final
@frozen
class SetValue(Summary):
    """A value that was set by hand, as the `mean`. All else is that of its `rows`.

    >>> print(SetValue.of(0, Summary(12, 51.0, 3.0)).wording())
    0 (12 rows, set by hand)
    """

    rows: Summary = field(default=_NOTHING, kw_only=True)

    @staticmethod
    def of(value: float, rows: Summary = _NOTHING) -> SetValue:
        """Set the value of some rows."""
        own = rows.learned if rows.weight else evolve(rows.learned, mean=0.0)
        return SetValue(own.weight, value, own.spread, rows=own)

    def __add__(self, other: Summary) -> Any:
        return self.rows + other

    overridden = property(lambda self: True)
    learned = property(attrgetter("rows"))
    measure = property(attrgetter("rows.measure"))
    events = property(attrgetter("rows.events"))
    exposure = property(attrgetter("rows.exposure"))
    actual = property(attrgetter("rows.actual"))
    unit = property(attrgetter("rows.unit"))
    per = property(attrgetter("rows.per"))

    def without_rows(self) -> Summary:
        return SetValue.of(self.mean, self.rows.without_rows())

    def reach(self, errors: float) -> tuple[float, float] | None:
        return self.rows.reach(errors)

    def wording(self, probability: object = None) -> Wording:
        support = self.rows.wording().support if self.weight else ""
        return Wording(show_number(self.mean, MOST_DIGITS), support, OVERRIDDEN)

    def stored(self) -> Mapping[str, float | str]:
        return {"value": self.guess, **self.rows.stored()}

    def gain(self, parts: Sequence[Self], unit: float, criterion: str) -> float:
        return self.rows.gain(parts, unit, criterion)


def _student(z: float, freedom: float) -> float:
    """Give the quantile of Student's t that matches a normal one, by Fisher's series."""
    z2 = z * z
    terms = (
        (z2 + 1) / 4,
        ((5 * z2 + 16) * z2 + 3) / 96,
        (((3 * z2 + 19) * z2 + 17) * z2 - 15) / 384,
        ((((79 * z2 + 776) * z2 + 1482) * z2 - 1920) * z2 - 945) / 92160,
    )
    series = z * (1 + sum(term / freedom**power for power, term in enumerate(terms, 1)))
    # What the series lacks is known for one degree of freedom, and fades as its next term would.
    exact = math.tan(math.pi / 2 * math.erf(z / math.sqrt(2)))
    return series + (exact - z * (1 + sum(terms))) / math.pow(freedom, 5 + z2 / 8)
