"""How many errors a node would make as a leaf, in rows."""

import math
from functools import lru_cache
from statistics import NormalDist

from foldtree._core.tree import AnyTree


def estimated_errors(node: AnyTree, confidence: float | None) -> float:
    """Give C4.5's pessimistic count of a node's errors, or the training errors for `None`."""
    votes = node.votes
    total = votes.total
    errors = total - votes[node.label]
    return errors if confidence is None or not total else upper_limit(errors, total, confidence)


@lru_cache(maxsize=4096)  # Most nodes of a large tree are small, and so have the same few counts.
def upper_limit(errors: float, total: float, confidence: float) -> float:
    """Give the true error count under which so few errors would be seen with chance `confidence`.

    It is exact for no errors. From one error on it is Wilson's limit with a continuity
    correction, and in between it is a straight line.

    >>> round(upper_limit(0, 6, 0.25), 3)
    1.238
    """
    if errors < 1:
        flawless = -total * math.expm1(math.log(confidence) / total)
        return flawless + errors * (upper_limit(1, total, confidence) - flawless)
    if (seen := errors + 0.5) >= total:
        return total
    deviations = -NormalDist().inv_cdf(confidence)
    square = deviations * deviations
    margin = deviations * math.sqrt(seen * (1 - seen / total) + square / 4)
    return (seen + square / 2 + margin) / (1 + square / total)
