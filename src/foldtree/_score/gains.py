"""How well predictions rank rows: the gains table, and the scores that sum it up."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple, final

from attrs import frozen
from toolz import groupby

from foldtree._core.public import public


class Band(NamedTuple):
    """The rows that get one prediction, and the sum of their outcomes. A label counts as 1."""

    predicted: float
    rows: float
    outcome: float


@public
@final
@frozen
class Gain:
    """One line of a gains table: the rows that get one share of a label, or one value."""

    predicted: float
    actual: float
    """The share of the label, or the mean, that these rows really have."""
    rows: float
    depth: float
    """The share of all rows that are in this line or above it."""
    captured: float
    """The share of the outcome that those rows hold: NaN with none, or with a negative mean."""

    @property
    def lift(self) -> float:
        """How many times more of the outcome they hold than as many rows taken at random."""
        return self.captured / self.depth


def ranked(bands: Iterable[Band]) -> list[Band]:
    """Join the bands that predict the same, and put the highest first."""
    equal = groupby(lambda band: band.predicted, bands)
    return [
        Band(
            predicted, math.fsum(one.rows for one in same), sum(sorted(one.outcome for one in same))
        )
        for predicted, same in sorted(equal.items(), reverse=True)
    ]


def gains_of(bands: Sequence[Band]) -> tuple[Gain, ...]:
    """Add up ranked bands from the top."""
    rows = list(accumulate(one.rows for one in bands))
    found = list(accumulate(one.outcome if one.outcome >= 0 else math.nan for one in bands))
    return tuple(
        Gain(one.predicted, one.outcome / one.rows, one.rows, seen / rows[-1], held / whole)
        for one, seen, held in zip(bands, rows, found, strict=True)
        for whole in [found[-1] or math.nan]
    )


def roc_curve(bands: Sequence[Band]) -> list[tuple[float, float]]:
    """Give, after each ranked band, the shares passed of the rows without a label and with it."""
    others = list(accumulate(max(one.rows - one.outcome, 0) for one in bands))
    own = list(accumulate(one.outcome for one in bands))
    return [(x / (others[-1] or 1), y / own[-1]) for x, y in zip(others, own, strict=True)]


def auc_of(bands: Sequence[Band]) -> float:
    """Give the area under the ROC curve, in which a tie counts as half."""
    curve = roc_curve(bands)
    steps = zip([(0.0, 0.0), *curve], curve, strict=False)
    return 1 - math.fsum((y - y0) * (x + x0) / 2 for (x0, y0), (x, y) in steps)


def ks_of(bands: Sequence[Band]) -> float:
    """Give the ROC curve's greatest height above or below its diagonal."""
    return max(abs(y - x) for x, y in roc_curve(bands))
