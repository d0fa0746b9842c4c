"""Pulling extreme targets in, so that a few rows can't drown the evidence of all the others."""

import math

import numpy as np

from foldtree._data.encoding import Encoded
from foldtree._grow.engine import Sums, grow
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Flags, Floats
from foldtree._score.repeats import MANY, SOME_ROWS


def winsorised(data: Encoded, offsets: Floats) -> Floats:
    """Clip the offsets from the median, except for extremes that the features can set apart.

    Of the m rows on each side, at most √m are clipped. At that rate the bias of a mean shrinks as
    fast as its standard error does. The limit lies twice as far out as the next row, so that light
    tails are left alone.
    """
    if len(offsets) <= MANY:
        return offsets
    clipped = offsets.clip(-_limit(-offsets), _limit(offsets))
    if not (is_extreme := clipped != offsets).any():
        return offsets
    return np.where(_in_a_segment(data, is_extreme), offsets, clipped)


def _limit(offsets: Floats) -> float:
    side = np.sort(offsets[offsets > 0])[::-1]
    return 2 * float(side[min(math.isqrt(len(side)), len(side) - 1)]) if len(side) else 0.0


def _in_a_segment(data: Encoded, is_extreme: Flags) -> Flags:
    """Grow a tree that looks for the extreme rows, and flag the leaves that they mostly fill."""
    amounts = np.column_stack([np.ones(len(data)), is_extreme, is_extreme])
    rules = SplitRules(splits="subset", charge=1, min_leaf=SOME_ROWS, max_depth=SOME_ROWS)
    tree = grow(data, Sums(amounts[..., np.newaxis]), rules)
    rows, extremes, _ = tree.summaries.values.reshape(len(tree), -1).T
    is_segment: Flags = extremes > rows / 2
    return is_segment.take(tree.assign(data))
