"""Boosted trees that smooth the outcomes, so that a tree which learns from them has little luck.

They only steer which questions are asked. What a leaf holds is always counted from the true rows.
"""

import math
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

import numpy as np
from attrs import evolve

from foldtree._core.tolerance import TOLERANCE
from foldtree._data.encoding import Encoded
from foldtree._grow.engine import Sums, grow
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._kernel.sums import on_grid
from foldtree._score.repeats import FEW_ROWS, SOME_ROWS
from foldtree._targets.rates import deviances

_ROUNDS: Final = 16
_DEPTH: Final = 3
_RATE: Final = 0.3
"""More rounds, and deeper or shallower trees, taught no better."""

_BINS: Final = 31
"""With so few values, a feature is searched by histogram, which is quick."""

SAMPLE_ROWS: Final = 4_000
"""A step that only steers the search reads at most this many rows."""

_GOLDEN: Final = (math.sqrt(5) - 1) / 2


class Boosting(NamedTuple):
    """What gradient boosting needs to know of a loss. The defaults are for squared error."""

    numbers: Floats
    """Each row's outcome, whose mean is to be predicted."""
    link: Callable[[Floats], Floats] = lambda means: means
    """Turns means into scores, such as log odds."""
    moments: Callable[[Floats], tuple[Floats, Floats]] = lambda at: (at, np.ones_like(at))
    """Turns scores into the means and the variances of their outcomes."""
    losses: Callable[[Floats, Floats], Floats] = lambda numbers, scores: (numbers - scores) ** 2
    """Gives what each outcome loses by its score."""
    stabilised: Callable[[Floats], Floats] = lambda scores: scores
    """Restates scores so that a squared difference costs the same loss anywhere on the scale."""
    sizes: Floats | float = 1.0
    """What each row's number counts for, beyond its weight."""
    largest_step: float = math.inf
    """Newton's step overshoots where the loss grows exponentially."""


def for_shares(flags: Floats) -> Boosting:
    """Boost the log loss of zeros and ones. The arcsine of its root stabilises a share."""

    def shares(scores: Floats) -> Floats:
        least = 1 / len(flags) / 2
        means: Floats = (1 + np.tanh(scores / 2)) / 2
        return means.clip(least, 1 - least)

    def log_odds(means: Floats) -> Floats:
        return np.log((means * len(flags) + 1) / ((1 - means) * len(flags) + 1))

    return Boosting(
        flags,
        log_odds,
        lambda scores: (shares(scores), shares(scores) * shares(-scores)),
        lambda own, scores: -np.log2(shares(np.where(own, scores, -scores))),
        lambda scores: np.arcsin(np.sqrt(shares(scores))),
    )


def for_rates(rates: Floats, due: Floats) -> Boosting:
    """Boost the Poisson deviance of rates whose mean is 1, given the events that are due."""
    return Boosting(
        rates,
        lambda means: np.log(means + TOLERANCE),
        lambda scores: (np.exp(scores), np.exp(scores)),
        lambda own, scores: deviances(own, np.exp(scores)),
        sizes=due,
        largest_step=1,
    )


def boosted_scores(
    data: Encoded, boosting: Boosting, votes: Floats, row_sets: Sequence[Ints], rules: SplitRules
) -> Floats:
    """Boost on each set of shuffled rows, and score all rows, along the axes (set, row)."""
    data, count, size, numbers = _binned(data), len(row_sets), len(data), boosting.numbers
    everyone, roots = np.tile(np.arange(size), count), np.arange(count).repeat(size)
    means = np.array([np.average(numbers[one], weights=votes[one]) for one in row_sets])
    scores: Floats = boosting.link(means).repeat(size)
    rules = evolve(rules, max_depth=_DEPTH, charge=1, min_leaf=SOME_ROWS)
    for turn in range(_ROUNDS):
        seen = [_window(one, turn) for one in row_sets]
        rows, lengths = np.concatenate(seen), list(map(len, seen))
        guesses, variances = boosting.moments(
            scores[rows + size * np.arange(count).repeat(lengths)]
        )
        curvatures = votes.take(rows) * variances
        slopes, unit = votes.take(rows) * (numbers.take(rows) - guesses), curvatures.mean()
        amounts = np.column_stack([curvatures, slopes, slopes * slopes / curvatures]) / unit
        parts = np.split(np.arange(len(rows)), np.cumsum(lengths)[:-1])
        trees = grow(data.take(rows), Sums(on_grid(amounts)[..., np.newaxis]), rules, parts)
        weights, sums, _ = trees.summaries.values.reshape(len(trees), -1).T
        # A leaf's step is taken as if it also held a few rows with no slope.
        steps = _RATE * sums / (weights + FEW_ROWS * votes.take(rows).mean() / unit)
        steps = steps.clip(max=boosting.largest_step)
        scores = scores + steps.take(trees.assign(data, everyone, roots))
    return scores.reshape(count, size)


def _window(rows: Ints, turn: int) -> Ints:
    """Take half of the shuffled rows. Steps of the golden ratio start somewhere new each turn."""
    first = int(turn * _GOLDEN % 1 * len(rows))
    return np.roll(rows, -first)[: min(-(-len(rows) // 2), SAMPLE_ROWS)]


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
