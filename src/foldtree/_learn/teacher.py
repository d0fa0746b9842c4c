"""Boosted trees that smooth the outcomes, so that a tree which learns from them has little luck.

They only steer which questions are asked. What a leaf holds is always counted from the true rows.
"""

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

import numpy as np
from attrs import evolve

from foldtree._data.encoding import Encoded
from foldtree._grow.engine import Sums, grow
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._kernel.sums import on_grid

_BINS: Final = 31
_LEAF_ROWS: Final = 10
_MOST_ROWS: Final = 4_000
"""Each tree sees half of its teacher's rows, or this many."""

_SHRINKAGE: Final = 5
"""A leaf's step is taken as if it also held this much curvature with no slope."""


class Boosting(NamedTuple):
    """What gradient boosting needs to know of a loss."""

    numbers: Floats
    """Each row's outcome, whose mean is to be predicted."""
    link: Callable[[Floats], Floats]
    """Turns means into scores, such as log odds."""
    moments: Callable[[Floats], tuple[Floats, Floats]]
    """Turns scores into the means and the variances of their outcomes."""
    rounds: int
    depth: int
    rate: float
    truth: float = 0.0
    """The part of a score that is the outcome itself, for what so few rounds can't fit."""
    noisy: float = 0.0
    """A teacher helps only where a tree of the true outcomes leaves this share of the loss."""
    lead: float | None = None
    """If the scores rank better, what a tree of the true outcomes must save beyond theirs."""


def for_numbers(numbers: Floats) -> Boosting:
    """Boost squared error. A number says more than a label does, so it can carry deeper trees."""
    return Boosting(
        numbers, lambda means: means, lambda at: (at, np.ones_like(at)), 16, 4, 0.3, 0.3
    )


def for_shares(flags: Floats) -> Boosting:
    """Boost the log loss of zeros and ones."""

    def log_odds(means: Floats) -> Floats:
        return np.log(np.maximum(means, 1e-6) / np.maximum(1 - means, 1e-6))

    def moments(scores: Floats) -> tuple[Floats, Floats]:
        means = 1 / (1 + np.exp(-np.clip(scores, -12, 12)))
        return means, means * (1 - means)

    return Boosting(flags, log_odds, moments, 24, 2, 0.25, noisy=0.25, lead=10)


def scores_from(
    data: Encoded, boosting: Boosting, votes: Floats, row_sets: Sequence[Ints], rules: SplitRules
) -> Floats:
    """Boost on each set of shuffled rows, and score all rows, along the axes (set, row)."""
    data, count, size = _binned(data), len(row_sets), len(data)
    numbers, link, moments, rounds, depth, rate, truth, *_ = boosting
    everyone, roots = np.tile(np.arange(size), count), np.arange(count).repeat(size)
    means = np.array([np.average(numbers[one], weights=votes[one]) for one in row_sets])
    scores: Floats = link(means).repeat(size)
    rules = evolve(rules, max_depth=depth, charge=1, min_leaf=_LEAF_ROWS)
    for turn in range(rounds):
        seen = [_window(one, turn) for one in row_sets]
        rows, ends = np.concatenate(seen), np.cumsum(list(map(len, seen)))
        guesses = scores.take(rows + size * np.arange(count).repeat(list(map(len, seen))))
        guesses, variances = moments(guesses)
        curvatures = votes.take(rows) * variances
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
    return scores + truth * (numbers - scores)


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
