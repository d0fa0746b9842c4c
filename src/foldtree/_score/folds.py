"""Dealing samples into stratified folds, by what they hold and never by where they stand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Final, NamedTuple

import numpy as np
from attrs import asdict, frozen

from foldtree._core.errors import DataError, Option
from foldtree._data.columns import Column, Columns
from foldtree._data.encoding import Encoded, Ranks, encode, ranked_feature, ranked_labels
from foldtree._data.hashing import fingerprints, permutation
from foldtree._grow.engine import number_outcomes
from foldtree._grow.options import Options, TrainingPart
from foldtree._kernel.dtypes import Codes, Flags, Floats, Ints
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


class Strata(NamedTuple):
    """The outcome of each row, as the folds need it."""

    observed: Codes | Floats
    lacking: Callable[[Flags], Sequence[object]] = lambda _: ()
    """Gives the labels that none of the flagged rows has."""


def label_strata(table: Columns) -> Strata:
    """Read the outcomes as labels."""
    labels = ranked_labels(table.labels)
    known = np.arange(labels.size)
    return Strata(labels.codes, lambda at: labels.decode(np.setdiff1d(known, labels.codes[at])))


def number_strata(table: Columns) -> Strata:
    """Read the outcomes as numbers."""
    return Strata(number_outcomes(table).numbers)


def rows_where(table: Columns, flags: Flags) -> Columns:
    """Keep the flagged rows."""
    # A memoryview gives ints to a column that is a tuple, and needs no copy for an array.
    return table.take(np.flatnonzero(flags).data)


def training_part(
    table: Columns, is_given: Flags, group: str | None, lacking: Sequence[object]
) -> TrainingPart:
    """Keep the flagged rows, with what a learner must know of the others."""
    given = asdict(rows_where(table, is_given), recurse=False)
    return TrainingPart(**given, group=group, lacking=tuple(lacking))


def contents_of(table: Columns, group: str | None) -> Encoded:
    """Encode all that rows can be told apart by, other than their group."""
    columns = {name: table.columns[name] for name in sorted(table.columns.keys() - {group})}
    try:
        return encode(table, columns, Options().is_ordered)
    except DataError:  # No tree can ask about some, so the learner ignores or refuses those.
        usable = {name: column for name, column in columns.items() if _is_usable(name, column)}
        return encode(table, usable, Options().is_ordered)


def _is_usable(name: str, column: Column) -> bool:
    with suppress(DataError):
        return bool(ranked_feature(name, column))
    return False
