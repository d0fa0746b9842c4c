"""Dealing samples into stratified folds, by what they hold and never by where they stand."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import blake2b
from typing import Final, TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from foldtree._core.errors import DataError, Option
from foldtree._data.columns import Columns
from foldtree._data.encoding import Encoded, Ranks, ranked_feature
from foldtree._kernel.dtypes import Codes, Floats, Ints
from foldtree._kernel.runs import stable_order

Hashes: TypeAlias = NDArray[np.uint64]

_FEWEST_DISTINCT: Final = 20
_MOST_COPIES: Final = 10
"""With no measurement, rows that repeat more often are the many cases of a few things."""

_BEYOND_CHANCE: Final = 10
"""Equal rows are copies if there are this many times as many pairs of them as chance explains."""


@frozen(eq=False)
class FoldSplitter:
    """Rows that are ready to be dealt."""

    by_content: Ints
    """The rows, in an order that depends only on what they hold."""
    strata: Codes | Ints
    groups: Ints | None
    """For each row, a number that it shares with the rows that must stay in its fold."""

    @staticmethod
    def of(
        data: Encoded,
        outcomes: Codes | Ints | Floats,
        weights: Floats | None,
        group: Ranks | None = None,
    ) -> FoldSplitter:
        """Group rows by their value of a feature, or else with their copies."""
        size, strata = len(outcomes), _strata(outcomes)
        hashes = fingerprints([outcomes, *data.codes], size)
        others = [] if weights is None else [weights]
        by_content = fingerprints(
            others if group is None else [*others, group.codes], size, hashes
        ).argsort()
        if group is None:
            return FoldSplitter(by_content, strata, _copies(data, hashes, outcomes))
        groups = group.codes.astype(np.intp)
        alone = by_content.compress(groups.take(by_content) == group.size)  # Missing is no group.
        groups[alone] += np.arange(len(alone))
        return FoldSplitter(by_content, strata, groups)

    def __len__(self) -> int:
        """Count the cards: groups, or else rows."""
        return len(self.by_content) if self.groups is None else int(self.groups.max()) + 1

    def shuffled(self, seed: int) -> Ints:
        """Give the rows in an order that depends only on the seed and on what they hold."""
        return self.by_content.take(_permutation(len(self.by_content), seed))

    def dealt(self, folds: int, seed: int) -> Ints:
        """Give each row a fold. Their cards differ by at most one, in all and in each stratum."""
        # Equal rows are neighbours. Dealing them in turn would make every fold a copy of the
        # others, so that noise would look learnable. Hence the shuffle.
        cards, strata = self.shuffled(seed), self.strata
        if self.groups is not None:
            firsts = np.unique(self.groups.take(cards), return_index=True)[1]
            cards, strata = _permutation(len(self), seed), strata.take(cards.take(firsts))
            cards = cards.take(np.bincount(self.groups).take(cards).argsort(kind="stable"))
        cards = cards.take(stable_order(strata.take(cards), int(strata.max()) + 1))
        dealt = np.empty(len(cards), np.intp)
        dealt[cards] = np.arange(len(cards)) % folds
        return dealt if self.groups is None else dealt.take(self.groups)


def ranked_option(table: Columns, feature: str | None, option: str) -> Ranks | None:
    """Rank the feature that an option names, if it names one."""
    if feature is None:
        return None
    if not isinstance(feature, str | int):
        raise DataError(Option(option), " takes the name of one feature.")
    return ranked_feature(str(feature), table.column(feature, option))


def _strata(outcomes: Codes | Ints | Floats) -> Codes | Ints:
    """Give labels as they are, and numbers by their tenth."""
    if outcomes.dtype.kind != "f":
        return outcomes.astype(np.intp)
    return np.sort(outcomes)[:: len(outcomes) // 10 + 1].searchsorted(outcomes)


def _copies(data: Encoded, hashes: Hashes, outcomes: Codes | Ints | Floats) -> Ints | None:
    """Number the distinct rows, unless chance explains those that are equal.

    By chance, two rows agree about as often as two halves of their features would if those were
    independent. Nor does chance repeat every measurement a multiple of the same number of times.
    """
    size, rising = len(hashes), np.sort(hashes)
    if not _FEWEST_DISTINCT <= (distinct := 1 + np.count_nonzero(rising[1:] != rising[:-1])) < size:
        return None
    varied = [one for one in data.codes if (one != one[0]).any()]
    halves = [fingerprints(varied[first::2], size) for first in (0, 1)]
    if len(np.unique(fingerprints(halves, size))) < 0.9 * distinct:
        return None  # Rows with equal features often differ in outcome, as copies wouldn't.

    def agreement(some: Hashes) -> float:
        counts = np.unique(some, return_counts=True)[1].astype(np.float64)
        return float(counts @ (counts - 1)) / size / (size - 1)

    _, numbers, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    chance = agreement(halves[0]) * agreement(fingerprints([halves[1], outcomes], size))
    is_beyond = agreement(hashes) > _BEYOND_CHANCE * chance
    if any(one.kind == "float" and one.size > distinct / 2 for one in data.features):
        return numbers if is_beyond or np.gcd.reduce(counts) > 1 else None
    return numbers if is_beyond and size <= _MOST_COPIES * distinct else None


def fingerprints(
    columns: Iterable[Hashes | Codes | Ints | Floats], size: int, so_far: Hashes | None = None
) -> Hashes:
    """Hash each row. A constant column counts for nothing, just as if it were absent."""
    hashes = np.zeros(size, np.uint64) if so_far is None else so_far
    for column in columns:
        if (column != column[0]).any():
            bits = column.view(np.uint64) if column.dtype.kind == "f" else column.astype(np.uint64)
            hashes = _mixed(hashes ^ bits)
    return hashes


def _permutation(size: int, seed: int) -> Ints:
    start = np.uint64(int.from_bytes(blake2b(b"%x" % seed, digest_size=8).digest()))
    return _mixed(np.arange(size, dtype=np.uint64) + start).argsort()


def _mixed(numbers: Hashes) -> Hashes:
    """Scramble 64-bit numbers one to one, by SplitMix64. NumPy's own streams may change."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers ^= numbers >> np.uint64(shift)
        numbers *= np.uint64(factor)
    numbers ^= numbers >> np.uint64(31)
    return numbers
