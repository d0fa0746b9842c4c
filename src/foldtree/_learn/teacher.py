"""Boosted trees that smooth the outcomes, so that a tree which learns from them has little luck.

They only steer which questions are asked. What a leaf holds is always counted from the true rows.
"""

from collections.abc import Sequence
from typing import Final

import numpy as np
from attrs import evolve

from foldtree._data.encoding import Encoded
from foldtree._grow.engine import Sums, grow
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._kernel.sums import on_grid

_FOR_SHARES: Final = 24, 2, 0.25
_FOR_NUMBERS: Final = 16, 4, 0.3
"""Rounds, depth and rate. A number says more than a label does, so it can carry deeper trees."""

_TRUTH: Final = 0.3
"""The part of a number's score that is the number itself, for what so few rounds can't fit."""

_BINS: Final = 31
_LEAF_ROWS: Final = 10
_MOST_ROWS: Final = 4_000
"""Each tree sees half of its teacher's rows, or this many."""

_SHRINKAGE: Final = 5
"""A leaf's step is taken as if it also held this much curvature with no slope."""


def scores_from(
    data: Encoded,
    numbers: Floats,
    votes: Floats,
    row_sets: Sequence[Ints],
    rules: SplitRules,
    *,
    is_share: bool,
) -> Floats:
    """Boost on each set of shuffled rows, and score all rows, along the axes (set, row).

    With `is_share` the numbers are 0 and 1, and the scores log odds.
    """
    data, count, size = _binned(data), len(row_sets), len(data)
    rounds, depth, rate = _FOR_SHARES if is_share else _FOR_NUMBERS
    everyone, roots = np.tile(np.arange(size), count), np.arange(count).repeat(size)
    means = np.array([np.average(numbers[one], weights=votes[one]) for one in row_sets])
    if is_share:
        means = np.log(np.maximum(means, 1e-6) / np.maximum(1 - means, 1e-6))
    scores: Floats = means.repeat(size)
    rules = evolve(rules, max_depth=depth, charge=1, min_leaf=_LEAF_ROWS)
    for turn in range(rounds):
        seen = [_window(one, turn) for one in row_sets]
        rows, ends = np.concatenate(seen), np.cumsum(list(map(len, seen)))
        guesses = scores.take(rows + size * np.arange(count).repeat(list(map(len, seen))))
        curvatures = votes.take(rows)
        if is_share:
            guesses = 1 / (1 + np.exp(-np.clip(guesses, -12, 12)))
            curvatures = curvatures * guesses * (1 - guesses)
        slopes, unit = votes.take(rows) * (numbers.take(rows) - guesses), curvatures.mean()
        amounts = on_grid(
            np.column_stack([curvatures, slopes, slopes * slopes / curvatures]) / unit
        )
        parts = np.split(np.arange(len(rows)), ends[:-1])
        trees = grow(data.take(rows), Sums(amounts[..., np.newaxis]), rules, parts)
        weights, sums, _ = trees.summaries.values.reshape(-1, 3).T
        steps = rate * sums / (weights + _SHRINKAGE * votes.mean() / unit)
        scores = scores + steps.take(trees.assign(data, everyone, roots))
    scores = scores.reshape(count, size)
    return scores if is_share else scores + _TRUTH * (numbers - scores)


def _window(rows: Ints, turn: int) -> Ints:
    """Take a stretch of shuffled rows, which golden steps put somewhere new in each turn."""
    first = int(turn * 0.6180339887 % 1 * len(rows))
    return np.roll(rows, -first)[: min(-(-len(rows) // 2), _MOST_ROWS)]


def _binned(data: Encoded) -> Encoded:
    """Give each ordered feature at most a few codes, with about equally many rows."""
    features, codes = list(data.features), data.codes.copy()
    for at, feature in enumerate(features):
        if feature.is_ordered and feature.size > _BINS:
            counts = np.bincount(codes[at], minlength=feature.size + 1)[:-1]
            bins = (2 * counts.cumsum() - counts) * _BINS // (2 * counts.sum() + 1)
            codes[at], features[at] = (
                np.append(bins, _BINS).take(codes[at]),
                evolve(feature, size=_BINS),
            )
    largest = max(feature.size for feature in features)
    return Encoded(tuple(features), codes.astype(np.min_scalar_type(largest)))
