"""Intervals for a node's share or mean, in rows that may have chosen the way to it."""

import math
from collections.abc import Iterable
from typing import Final

from foldtree._core.checks import amount
from foldtree._core.conditions import Condition, is_range
from foldtree._core.errors import DataError, Option
from foldtree._core.regions import merged, named_by

Z_95: Final = 1.959963984540054
"""The standard errors on each side of a 95% interval."""

SELECTION: Final = 2.5
"""The log likelihood that luck gives a question, when it is picked from many to set rows apart."""


def standard_errors(confidence: float, chosen: Iterable[Condition] = ()) -> float:
    """Give the reach of an interval. It grows with the questions that the same rows chose."""
    from statistics import NormalDist  # It is slow to load, and most programs never get here.

    if not 0 < (level := amount("confidence", confidence)) < 1:
        raise DataError(
            Option("confidence"), f" must be over 0 and under 1, such as 0.95, not {level}."
        )
    z = NormalDist().inv_cdf((1 - level) / 2)
    return math.sqrt(z * z + 2 * sum(map(_luck, merged(chosen))))


def _luck(condition: Condition) -> float:
    """Each bound was a question, and each category after the first a choice between two sides."""
    named = max(len(named_by(condition)), 1)
    return SELECTION * named if is_range(condition) else SELECTION + math.log(2) * (named - 1)
