"""Weight per label. Tallies add, so a split is scored without going back to its examples."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from operator import add
from typing import Any, TypeAlias

Tally: TypeAlias = tuple[float, ...]
"""The weight of each label, in label order."""

Tallies: TypeAlias = Mapping[Any, Tally]
"""The tally of each value of a feature, in value order. `None`, for missing, is last."""


def plus(first: Tally, second: Tally) -> Tally:
    """Add two tallies, label by label."""
    return tuple(map(add, first, second))


def total(tallies: Iterable[Tally]) -> Tally:
    """Add any number of tallies, rounding only once."""
    return tuple(map(math.fsum, zip(*tallies, strict=True)))


def cuts(tallies: Sequence[Tally]) -> Iterator[tuple[Tally, Tally]]:
    """Yield the sums before and after each gap.

    >>> list(cuts([(1, 0), (2, 0), (0, 4)]))
    [((1, 0), (2, 4)), ((3, 0), (0, 4))]
    """
    before = accumulate(tallies[:-1], plus)
    after = reversed(list(accumulate(reversed(tallies[1:]), plus)))
    return zip(before, after, strict=True)
