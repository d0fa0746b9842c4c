"""Dealing samples into stratified folds, by what they hold and never by where they stand."""

from __future__ import annotations

from typing import Final

import numpy as np
from attrs import frozen

from foldtree._core.errors import DataError, Option
from foldtree._data.columns import Columns
from foldtree._data.encoding import Encoded, Ranks, ranked_feature
from foldtree._data.hashing import fingerprints, permutation
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._kernel.runs import stable_order
from foldtree._score.repeats import Observed, copy_numbers, found_groups, id_names

_STRATA: Final = 10
"""Numbers are dealt by their tenths, so that every fold gets low and high ones."""


@frozen(eq=False)
class FoldSplitter:
    """Rows that are ready to be dealt."""

    by_content: Ints
    """The rows, in an order that depends only on what they hold."""
    strata: Ints
    groups: Ints | None
    """For each row, a number that it shares with the rows that must stay in its fold."""

    @staticmethod
    def of(
        data: Encoded, outcomes: Observed, weights: Floats | None, group: Ranks | None = None
    ) -> FoldSplitter:
        """Group rows by their value of a feature, or else as copies and as one person's rows."""
        if group is not None:
            groups: Ints | None = group_numbers(group)
        elif (copies := copy_numbers(data, outcomes)) is None:
            groups = found_groups(data, outcomes, id_names(data))
        else:
            firsts, groups = np.unique(copies, return_index=True)[1], copies
            once = data.take(firsts)
            if (found := found_groups(once, outcomes.take(firsts), id_names(once))) is not None:
                groups = np.where(found < 0, np.arange(len(found)), found + len(found)).take(copies)
        return FoldSplitter.grouped(data, outcomes, weights, groups)

    @staticmethod
    def grouped(
        data: Encoded, outcomes: Observed, weights: Floats | None, groups: Ints | None
    ) -> FoldSplitter:
        """Group rows by these numbers. A row whose number is -1 stands alone."""
        # The weights' ranks are the same at any scale.
        ranks = None if weights is None else np.unique(weights, return_inverse=True)[1]
        others = [one for one in (ranks, groups) if one is not None]
        by_content = fingerprints([outcomes, *data.codes, *others], len(outcomes)).argsort()
        if groups is not None:
            alone, groups = by_content.compress(groups.take(by_content) < 0), groups.copy()
            groups[alone] = groups.max() + 1 + np.arange(len(alone))
            groups = np.unique(groups, return_inverse=True)[1]
        return FoldSplitter(by_content, _strata(outcomes), groups)

    def __len__(self) -> int:
        """Count what is dealt: the groups, or else the rows."""
        return len(self.by_content) if self.groups is None else int(self.groups.max()) + 1

    def shuffled(self, seed: int) -> Ints:
        """Give the rows in an order that depends only on the seed and on what they hold."""
        return self.by_content.take(permutation(len(self.by_content), seed))

    def dealt(self, folds: int, seed: int) -> Ints:
        """Give each row a fold. Their sizes differ by at most one, in all and in each stratum."""
        # Equal rows are neighbours. Dealing them in turn would make every fold a copy of the
        # others, so that noise would look learnable. Hence the shuffle.
        units, strata = self.shuffled(seed), self.strata
        if self.groups is not None:
            firsts = np.unique(self.groups.take(units), return_index=True)[1]
            units, strata = permutation(len(self), seed), strata.take(units.take(firsts))
            units = units.take(np.bincount(self.groups).take(units).argsort(kind="stable"))
        units = units.take(stable_order(strata.take(units), int(strata.max()) + 1))
        dealt = np.empty(len(units), np.intp)
        dealt[units] = np.arange(len(units)) % folds
        return dealt if self.groups is None else dealt.take(self.groups)


def ranked_option(table: Columns, feature: str | None, option: str) -> Ranks | None:
    """Rank the feature that an option names, if it names one."""
    if feature is None:
        return None
    if not isinstance(feature, str | int):
        raise DataError(Option(option), " takes the name of one feature.")
    return ranked_feature(str(feature), table.column(feature, option))


def group_numbers(group: Ranks) -> Ints:
    """Give each row the rank of its value, or -1 if that is missing, which is no group."""
    return np.where(group.codes == group.size, -1, group.codes.astype(np.intp))


def _strata(outcomes: Observed) -> Ints:
    """Give labels as they are, and numbers by their tenth."""
    if outcomes.dtype.kind != "f":
        return outcomes.astype(np.intp)
    return np.sort(outcomes)[:: len(outcomes) // _STRATA + 1].searchsorted(outcomes)
