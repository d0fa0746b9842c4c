"""The rules that decide whether a node splits and on which feature, for every engine.

Each rule is written once. It takes floats for one node, or arrays for a whole level of nodes.
"""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Final, TypeAlias

from foldtree._core.impurity import Amount
from foldtree._core.tolerance import TOLERANCE, lowest_tie
from foldtree._grow.options import Options

Where: TypeAlias = Callable[[Amount, Amount, Amount], Amount]
"""A conditional expression as a function: for arrays, `numpy.where`."""

NO_FEATURE: Final = -1
"""What is picked at a node that stays a leaf."""

NO_SPLIT: Final = float("-inf")
"""The gain of a feature that cannot divide a node's samples."""

SUBSET_ORDERS: Final = 8
"""A subset search sorts the categories by their share of each of this many heaviest labels."""

_AMPLE_SIDE: Final = 25
"""A side with this many votes is heavy enough in any node, as in C4.5."""


def may_split(label_count: Amount, weight: Amount, depth: int, options: Options) -> Amount:
    """Say whether a node is mixed, heavy enough for two leaves and above the depth limit."""
    is_shallow = options.max_depth is None or depth < options.max_depth
    return (label_count > 1) & (weight >= 2 * lowest_tie(options.min_leaf)) & is_shallow


def pick(
    gains: Sequence[Amount],
    spreads: Sequence[Amount],
    impurity: Amount,
    options: Options,
    where: Where = lambda is_so, then, otherwise: then if is_so else otherwise,
) -> Amount:
    """Give the position of the first feature whose split ties with the best, or `NO_FEATURE`.

    `spreads` is the entropy of each split's branch sizes, which only the gain ratio needs.
    """
    slack = abs(impurity) * TOLERANCE
    # A split that can't pay its charge may still open the way to others, so pruning judges it.
    enough = -sys.float_info.max if options.is_charged else options.min_gain - slack
    best = _greatest(gains, where)
    if options.criterion == "gain_ratio":
        is_best = _has_best_ratio(gains, spreads, enough, slack, where)
    else:
        is_best = [gain >= best - slack for gain in gains]
    return where(best >= enough, _first(is_best, where), NO_FEATURE)


def _has_best_ratio(
    gains: Sequence[Amount], spreads: Sequence[Amount], enough: Amount, slack: Amount, where: Where
) -> list[Amount]:
    """Flag the best gain for its spread, among gains that are `enough` and at least average.

    Without C4.5's average, a split that sets a few rows apart would win by its tiny spread.
    """
    offered = sum(gain > NO_SPLIT for gain in gains)
    mean = sum(where(gain > NO_SPLIT, gain, 0.0) for gain in gains) / (offered + (offered == 0))
    least = _greatest([enough, mean - slack], where)
    eligible = [where(gain >= least, gain, NO_SPLIT) for gain in gains]
    pairs = list(zip(eligible, spreads, strict=True))
    best = _greatest(((gain - slack) / spread for gain, spread in pairs), where)
    return [(gain + slack) / spread >= best for gain, spread in pairs]


def _greatest(amounts: Iterable[Amount], where: Where) -> Amount:
    return reduce(lambda best, one: where(one > best, one, best), amounts, NO_SPLIT)


def _first(flags: Sequence[Amount], where: Where) -> Amount:
    first = NO_FEATURE
    for position in reversed(range(len(flags))):
        first = where(flags[position], position, first)
    return first


def least_side(votes: Amount, options: Options) -> Amount:
    """Give the votes that each side of a threshold needs, so that it doesn't just shave an end.

    Only `learn` asks for any.
    """
    share = votes * options.side_share
    return lowest_tie(share * (share < _AMPLE_SIDE) + _AMPLE_SIDE * (share >= _AMPLE_SIDE))


def charged(
    gain: Amount,
    votes: Amount,
    value_count: Amount,
    is_ordered: bool,
    options: Options,
    log2: Callable[[Amount], Amount] = math.log2,
) -> Amount:
    """Take from a two-way split's gain what the best of so many would gain by luck.

    Only `learn` charges. To `build`, this gives the gain as it is.
    """
    if not options.is_charged:
        return gain
    gaps = value_count - 1 + (value_count == 1)
    # There are 2**gaps - 1 ways to make two groups. Thresholds pay half, as neighbours are alike.
    bits = log2(gaps) / 2 if is_ordered else gaps + log2(1 - 0.5**gaps)
    return gain - bits / votes


def share_step(part: Amount, whole: Amount) -> Amount:
    """Give a share as a whole number, so that shares which differ by rounding sort as equal."""
    return part / whole * 2.0**32 + 2.0**52 - 2.0**52  # Floats of that size have no fraction.
