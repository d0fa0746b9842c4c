"""The one allowance for rounding, which serves scores, votes and limits."""

from collections.abc import Sequence
from typing import Final

TOLERANCE: Final = 1e-12
"""Relative: to a node's impurity for scores, and to the larger amount for votes and limits."""


def lowest_tie(amount: float) -> float:
    """Give the least weight that still counts as reaching `amount`."""
    return amount - amount * TOLERANCE


def first_best(scores: Sequence[float], scale: float) -> int:
    """Find the first score that is within rounding of the highest, for scores of size `scale`."""
    enough = max(scores) - abs(scale) * TOLERANCE
    for position, score in enumerate(scores):
        if score >= enough:
            return position
    raise AssertionError("scores must not be NaN")
