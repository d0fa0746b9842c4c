"""The one allowance for rounding, which serves scores, votes and limits."""

from collections.abc import Sequence
from typing import Final

from foldtree._core.impurity import A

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


def share_step(part: A, whole: A) -> A:
    """Give a share as a whole number, so that shares which differ by rounding sort as equal."""
    return part / whole * 2.0**32 + 1.5 * 2.0**52 - 1.5 * 2.0**52  # That size has no fraction.
