"""The rules that decide whether a node splits and on which feature, for every engine."""

from collections.abc import Sequence
from typing import Final

from foldtree._core.tolerance import TOLERANCE, first_best, lowest_tie
from foldtree._grow.impurity import Amount
from foldtree._grow.options import Options

NO_SPLIT: Final = float("-inf")
"""The gain of a feature that cannot divide a node's samples."""

SUBSET_ORDERS: Final = 8
"""A subset search sorts the categories by their share of each of this many heaviest labels."""


def may_split(label_count: Amount, weight: Amount, depth: int, options: Options) -> Amount:
    """Say whether a node is mixed, heavy enough for two leaves and above the depth limit."""
    is_shallow = options.max_depth is None or depth < options.max_depth
    return (label_count > 1) & (weight >= 2 * lowest_tie(options.min_leaf)) & is_shallow


def share_step(part: Amount, whole: Amount) -> Amount:
    """Give a share as a whole number, so that shares which differ by rounding sort as equal."""
    return (part / whole * 2.0**32 + 0.5) // 1


def pick(
    gains: Sequence[float], spreads: Sequence[float], impurity: float, options: Options
) -> int | None:
    """Choose among the features, in name order, by the best split that each offers at a node.

    `spreads` is the entropy of each split's branch sizes, which only the gain ratio needs.
    """
    slack = abs(impurity) * TOLERANCE
    enough = options.min_gain - slack
    if max(gains, default=NO_SPLIT) < enough:
        return None
    if options.criterion != "gain_ratio":
        return first_best(gains, impurity)
    offered = [gain for gain in gains if gain != NO_SPLIT]
    enough = max(enough, sum(offered) / len(offered) - slack)
    eligible = [at for at, gain in enumerate(gains) if gain >= enough]
    best_ratio = max((gains[at] - slack) / spreads[at] for at in eligible)
    return next(at for at in eligible if (gains[at] + slack) / spreads[at] >= best_ratio)
