"""How mixed a set of labels is, and how much of some numbers' variance a group explains.

Each formula is written once, for a float or for an array of them. A *mass* is an impurity times the
weight that it describes, so the masses of branches simply add. No formula subtracts one mass from
another, so a rare label is not lost in the rounding of a common one.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

A = TypeVar("A", float, "NDArray[np.float64]")


def gini_mass(votes: Iterable[A]) -> A:
    """Weigh the chance that two draws differ in label."""
    total, *others = votes
    unlike_pairs = total * 0.0
    for vote in others:
        unlike_pairs, total = unlike_pairs + vote * total, total + vote
    return 2 * unlike_pairs / total


def entropy_mass(votes: Iterable[A], log1p: Callable[[A], A] | None = None) -> A:
    """Weigh the bits needed to name a label. Arrays need NumPy's `log1p`."""
    listed: list[A] = list(votes)
    mass = listed[0] * 0.0
    before, after = [mass], [mass]
    for earlier, later in zip(listed[:-1], listed[:0:-1], strict=True):
        before.append(before[-1] + earlier)
        after.append(after[-1] + later)
    for vote, earlier, later in zip(listed, before, reversed(after), strict=True):
        mass = mass + bits_of(vote, earlier + later, log1p)
    return mass


def bits_of(part: A, rest: A, log1p: Callable[[A], A] | None = None) -> A:
    """Weigh the bits needed to tell one part of a whole from the rest."""
    odds = rest / (part + (part == 0))  # Adding 1 to an empty part avoids 0 * inf.
    return part * ((math.log1p(odds) if log1p is None else log1p(odds)) / math.log(2))


def explained(side: Sequence[A], whole: Sequence[A]) -> A:
    """Give the squared error saved in a side by its own means. Each is a weight, then sums."""
    saved = side[0] * 0.0
    for own, overall in zip(side[1:], whole[1:], strict=True):
        saved = saved + side[0] * (own / side[0] - overall / whole[0]) ** 2
    return saved


def deviance_mass(events: A, exposure: A, log: Callable[[A], A] | None = None) -> A:
    """Give the Poisson deviance of one rate for some rows, less what no split can change."""
    ratio = exposure / (events + (events == 0))
    return 2 * events * (math.log(ratio) if log is None else log(ratio))


def are_rates_mixed(events: A, exposure: A, squares: A) -> Any:
    """Say whether rows' rates differ by more than rounding. `squares` sums events times rate."""
    return squares > events * (events / (exposure + (exposure == 0))) * (1 + 1e-12)
