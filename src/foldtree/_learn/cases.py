"""Restating the samples as cases, each of which is about one row's worth of evidence.

Only the choice of questions uses the cases. The nodes are always counted from the true samples.
"""

from collections.abc import Collection
from typing import Final, NamedTuple

import numpy as np

from foldtree._data.encoding import Encoded, Ranks
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._kernel.sums import exact_parts, joined, shortened, sums_by
from foldtree._learn.losses import Loss
from foldtree._score.folds import FoldSplitter, group_numbers
from foldtree._score.repeats import MANY, copy_numbers, found_groups, id_names, is_table_of_counts

LARGE_TABLE: Final = 50_000
"""With this many rows little luck is left, so more rows or a teacher would only cost time."""
_DESIGN_BITS: Final = 6
"""A sample's weights are rounded to so many bits, since short weights are far quicker to add."""


class Cases(NamedTuple):
    """The rows to learn from, and how to deal them into folds."""

    data: Encoded
    loss: Loss
    splitter: FoldSplitter
    scale: float
    """How much of the samples' weight a weight of 1 stands for."""
    ids: set[str]
    """The features that were left out."""


def cases_of(
    data: Encoded,
    loss: Loss,
    weights: Floats | None,
    group: Ranks | None,
    wanted: Collection[object],
    is_sample: bool,
) -> Cases:
    """Make the cases. A `wanted` feature is never dropped as an id."""
    rows, scale = np.arange(len(data)), 1.0
    factors, weights = (weights, None) if is_sample else (None, weights)
    if weights is not None and is_table_of_counts(data, loss.observed, weights):
        scale = min(float(np.sort(weights).mean()), 1)  # Shares of a whole are scaled up.
        rows, weights = _expanded(weights / scale)
    elif weights is not None:
        weights, scale = _effective(weights)
    taken = data if weights is None else data.take(rows)
    ids = id_names(taken).difference(wanted)

    groups = None if group is None else group_numbers(group).take(rows)
    if group is None:
        copies = copy_numbers(taken.without(ids), loss.observed.take(rows))
        if copies is not None:
            # The copies of a row may differ in their ids, so the least of each stands for them.
            order = np.lexsort(taken.codes) if ids else np.arange(len(rows))
            rows = rows.take(order.take(np.unique(copies.take(order), return_index=True)[1]))
            parts = None if weights is None else exact_parts(weights)
            weights, per_copy = _effective(joined(sums_by(copies, len(rows), parts)))
            taken, scale = data.take(rows), scale * per_copy
        groups = found_groups(taken, loss.observed.take(rows), ids)
    if groups is not None:
        ids |= _within_groups(taken, groups).difference(wanted)

    if factors is not None:
        unit = _design_effect(factors.take(rows), loss.signals(rows))
        weights = shortened(factors.take(rows) / unit, _DESIGN_BITS) * (
            1 if weights is None else weights
        )
        scale *= unit
    weights = None if weights is None or (weights == 1).all() else weights
    taken, loss = taken.without(ids), loss.resampled(rows, weights)
    splitter = FoldSplitter.grouped(taken, loss.observed, weights, groups)
    return Cases(taken, loss.without_outliers(taken), splitter, scale, ids)


def _expanded(counts: Floats) -> tuple[Ints, Floats]:
    """Repeat each row by its count. In a large table, heavy rows become fewer, equal pieces."""
    pieces = np.ceil(counts)
    if pieces.sum() > LARGE_TABLE:
        pieces = pieces.clip(max=max(LARGE_TABLE // len(counts), MANY))
    rows = np.arange(len(counts)).repeat(pieces.astype(np.intp))
    return rows, (counts / pieces).take(rows)


def _effective(weights: Floats) -> tuple[Floats, float]:
    """Scale weights to add up to Kish's effective sample size. Give what they were divided by."""
    heaviest = float(weights.max())
    shares = (weights / heaviest).clip(min=np.finfo(np.float32).tiny)
    rising = np.sort(shares)  # So that the sums round alike in any order of rows.
    unit = float(np.square(rising).sum() / rising.sum())
    return shares / unit, heaviest * unit


def _design_effect(factors: Floats, signals: Floats) -> float:
    """Give how many times more a mean varies in a sample than it would in all the rows."""
    gaps = signals / (np.abs(signals).max(initial=0) or 1)
    squares = factors * np.square(gaps - np.average(gaps, axis=0, weights=factors)).sum(axis=1)
    return float(factors @ squares / squares.sum() if squares.any() else factors.max())


def _within_groups(data: Encoded, groups: Ints) -> set[str]:
    """Name the features whose categories each lie in one group, and so tell nothing of others."""
    names = set()
    for feature, codes in zip(data.features, data.codes, strict=True):
        if not feature.is_ordered and feature.size >= MANY:
            is_known = (codes != feature.size) & (groups >= 0)
            pairs = np.unique(groups[is_known] * feature.size + codes[is_known])
            if len(pairs) == len(np.unique(pairs % feature.size)) > feature.size / 2:
                names.add(feature.name)
    return names
