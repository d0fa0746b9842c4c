"""How mixed a set of labels is.

Each formula is written once, for a float or for an array of them, and both engines use it.
A *mass* is an impurity times the weight that it describes, so the masses of branches simply add.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

Amount: TypeAlias = Any
"""A float or a NumPy array of floats. The formulas need only arithmetic."""

Mass: TypeAlias = Callable[[Iterable[Amount], Amount], Amount]
"""From each label's votes, and their total, to the mass."""


def gini_mass(votes: Iterable[Amount], total: Amount) -> Amount:
    """Weigh the chance that two draws differ in label."""
    mass = 0.0
    for vote in votes:
        mass += vote * (total - vote)
    return mass / total


def entropy_mass(
    votes: Iterable[Amount], total: Amount, log2: Callable[[Amount], Amount] = math.log2
) -> Amount:
    """Weigh the bits needed to name a label."""
    mass = 0.0
    for vote in votes:
        mass += vote * log2(total / (vote + (vote == 0)))  # Adding 1 to no votes avoids 0 * inf.
    return mass
