"""Setting some samples aside, to test on."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Final, TypeVar

import numpy as np

from foldtree._core.checks import amount, whole_number
from foldtree._core.errors import DataError, Option
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.values import name_of
from foldtree._data.columns import Dataset, columns_of, dataset_of
from foldtree._data.encoding import Ranks, ranked_feature
from foldtree._data.labels import weighed
from foldtree._grow.engine import weights_of
from foldtree._kernel.dtypes import Flags
from foldtree._score.folds import (
    FoldSplitter,
    contents_of,
    label_strata,
    number_strata,
    ranked_option,
    rows_where,
    training_part,
)
from foldtree._score.repeats import MANY

X = TypeVar("X")
L = TypeVar("L")

_MOST_FOLDS: Final = 10_000
"""A share is rounded to so many parts of the whole."""


@public
def holdout(
    samples: Iterable[Sample[X, L]],
    *,
    share: float = 0.3,
    group: str | None = None,
    time: str | None = None,
    seed: int = 0,
) -> tuple[Dataset[X, L], Dataset[X, L]]:
    """Give the samples to train on, and then a `share` of them to test on.

    They are dealt as `cross_validate` deals: each part gets its share of each label, whatever the
    order of the samples, and copies stay together. Samples of no weight are left out.

    Args:
        group: A feature whose rows stay in one part. `learn` and `build` never ask about it.
        time: An ordered feature. The latest rows are then held out, and with `group`, the earlier
            rows of their groups are left out.

    >>> [len(part) for part in ft.holdout(ft.golf(), share=0.5)]
    [7, 7]
    """
    if not 0 < (share := amount("share", share)) < 1:
        raise DataError(Option("share"), f" must be over 0 and under 1, such as 0.3, not {share}.")
    table, seed = weighed(columns_of(samples)), whole_number("seed", seed, at_least=0)
    groups, moments = ranked_option(table, group, "group"), ranked_option(table, time, "time")
    group = None if group is None else name_of(group)
    labels = ranked_feature("label", table.labels)
    is_measured = labels.kind in ("float", "decimal") or (
        labels.kind == "int" and labels.size > MANY
    )
    outcomes, lacking = (number_strata if is_measured else label_strata)(table)
    splitter = FoldSplitter.of(contents_of(table, group), outcomes, weights_of(table), groups)
    if moments is None:
        held, folds = Fraction(share).limit_denominator(_MOST_FOLDS).as_integer_ratio()
        is_held = splitter.dealt(folds, seed) * held % folds < held  # Evenly spaced folds.
    else:
        is_held = _latest(moments, share)
    is_given = ~is_held
    if group is not None and splitter.groups is not None:
        is_given &= ~np.isin(splitter.groups, splitter.groups[is_held])
    if not is_given.any() or not is_held.any():
        raise DataError(
            Option("share"),
            f" is {share}, which leaves one part empty. Give more samples, groups or moments.",
        )
    given = training_part(table, is_given, group, lacking(is_given))
    return dataset_of(given), dataset_of(rows_where(table, is_held))


def _latest(moments: Ranks, share: float) -> Flags:
    """Flag the last rows. Rows of one moment stay together."""
    counts = np.bincount(moments.codes, minlength=moments.size + 1)
    if counts[-1] or moments.kind in ("bool", "text", "uuid"):
        raise DataError(
            Option("time"),
            " needs a date or a number in every sample. Convert that feature, or drop the samples"
            " that lack it.",
        )
    first = (counts.cumsum() - counts / 2).searchsorted((1 - share) * len(moments.codes))
    return moments.codes >= max(min(int(first), moments.size - 1), 1)
