"""The rules that decide whether a node splits and on which feature, for every engine.

Each is written once. It takes floats for one node, or arrays for a whole level of nodes.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final, NamedTuple

from attrs import field, frozen

from foldtree._core.impurity import A
from foldtree._core.settings import Splits
from foldtree._core.tolerance import TOLERANCE, lowest_tie

NO_FEATURE: Final = -1
"""What is picked at a node that stays a leaf."""

NO_SPLIT: Final = float("-inf")
"""The gain of a feature that cannot divide a node's samples."""


@frozen(kw_only=True)
class SplitRules:
    """Limits, charges and constraints. Those from `charge` on are `learn`'s: the fold has none."""

    splits: Splits = "multiway"
    by_ratio: bool = False
    """Whether features are compared by C4.5's gain ratio."""
    max_depth: int | None = None
    min_leaf: float = 0
    min_gain: float = 0
    charge: float = 0
    """How much of what luck would gain, from the choice that a split had, is taken off its gain."""
    side_share: float = 0
    """The share of a node's votes that each side of a threshold needs, lest it shave an end."""
    ample_side: float = 0
    """A side with this many votes is heavy enough in any node."""
    trends: Mapping[str, tuple[int, int]] = field(factory=dict)
    """By feature: a label's position, or 1 for a mean; and 1 if that may only rise, or else -1."""


def may_split(weight: A, depth: int, rules: SplitRules) -> Any:
    """Say whether a node is heavy enough for two leaves, and above the depth limit."""
    is_shallow = rules.max_depth is None or depth < rules.max_depth
    return (weight >= 2 * lowest_tie(rules.min_leaf)) & is_shallow


class Across(NamedTuple):
    """How to work across features: on a list of floats, or on an array along (feature, node).

    Python's types can't say that a function is generic in both, hence `Any`.
    """

    each: Callable[..., Any]
    where: Callable[[Any, Any, Any], Any]
    total: Callable[[Any], Any]
    greatest: Callable[[Any], Any]
    first: Callable[[Any], Any]


_LISTS: Final = Across(
    each=lambda function, *lists: list(map(function, *lists)),
    where=lambda is_so, then, otherwise: then if is_so else otherwise,
    total=sum,
    greatest=lambda amounts: max(amounts, default=NO_SPLIT),
    first=lambda flags: flags.index(True) if True in flags else 0,
)


def pick(
    gains: Sequence[A] | A,
    spreads: Sequence[A] | A,
    impurity: A,
    min_gain: A,
    rules: SplitRules,
    across: Across = _LISTS,
) -> Any:
    """Give the position of the first feature whose split ties with the best, or `NO_FEATURE`.

    `spreads` is the entropy of each split's branch sizes, which only the gain ratio needs.
    """
    each, where, total, greatest, first = across
    slack, best = abs(impurity) * TOLERANCE, greatest(gains)
    # A split that can't pay its charge may still open the way to others, so pruning judges it.
    enough = -sys.float_info.max if rules.charge else min_gain - slack
    if not rules.by_ratio:
        is_best = each(lambda gain: gain >= best - slack, gains)
    else:  # Only gains that are at least average compete, or a tiny spread would win by itself.
        offered = total(each(lambda gain: gain > NO_SPLIT, gains))
        summed = total(each(lambda gain: where(gain > NO_SPLIT, gain, 0.0), gains))
        average = summed / (offered + (offered == 0)) - slack
        gains = each(
            lambda gain: where((gain >= enough) & (gain >= average), gain, NO_SPLIT), gains
        )
        ratio = greatest(each(lambda gain, spread: (gain - slack) / spread, gains, spreads))
        is_best = each(lambda gain, spread: (gain + slack) / spread >= ratio, gains, spreads)
    return where(best >= enough, first(is_best), NO_FEATURE)
