"""How mixed a set of labels is.

Each formula is written once, for a float or for an array of them, and both engines use it.
A *mass* is an impurity times the weight that it describes, so the masses of branches simply add.
Neither formula subtracts, so a rare label is not lost in the rounding of a common one.
"""

import math
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any, TypeAlias

Amount: TypeAlias = Any
"""A float or a NumPy array of floats. The formulas need only arithmetic."""

Log1p: TypeAlias = Callable[[Amount], Amount]


def gini_mass(votes: Iterable[Amount]) -> Amount:
    """Weigh the chance that two draws differ in label."""
    total, *others = votes
    unlike_pairs = 0.0
    for vote in others:
        unlike_pairs += vote * total
        total = total + vote
    return 2 * unlike_pairs / total


def entropy_mass(votes: Iterable[Amount], log1p: Log1p = math.log1p) -> Amount:
    """Weigh the bits needed to name a label."""
    listed = list(votes)
    before = [0.0, *accumulate(listed[:-1])]
    after = [0.0, *accumulate(listed[:0:-1])]
    mass = 0.0
    for vote, earlier, later in zip(listed, before, reversed(after), strict=True):
        mass += bits_of(vote, earlier + later, log1p)
    return mass


def bits_of(part: Amount, rest: Amount, log1p: Log1p) -> Amount:
    """Weigh the bits needed to tell one part of a whole from the rest."""
    odds = rest / (part + (part == 0))  # Adding 1 to an empty part avoids 0 * inf.
    return part * (log1p(odds) / math.log(2))
