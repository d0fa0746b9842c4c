"""Class weights, and the nodes that they label."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from attrs import frozen

from foldtree._core.checks import amount
from foldtree._core.conditions import Condition, same
from foldtree._core.counts import ordered_counts, winner
from foldtree._core.errors import DataError, describe
from foldtree._core.tree import Branch, Leaf, Split, Tree
from foldtree._core.values import plain
from foldtree._grow.options import ClassWeight

X = TypeVar("X")
L = TypeVar("L")


@frozen
class Ballot(Generic[L]):
    """The labels in order, and the votes that one unit of weight casts for each."""

    labels: tuple[L, ...]
    factors: tuple[float, ...]
    is_even: bool
    """Whether every factor is 1, so that votes are counts."""

    def leaf(self, positions: Sequence[int], weights: Sequence[float]) -> Leaf[L]:
        """Make the leaf that holds these positive weights, of the labels at these positions."""
        labels = tuple([self.labels[position] for position in positions])
        counts = votes = ordered_counts(labels, tuple(weights))
        if not self.is_even:
            pairs = zip(positions, weights, strict=True)
            votes = ordered_counts(labels, tuple([self.factors[at] * one for at, one in pairs]))
        return Leaf(winner(votes), counts, votes)


def ballot_for(labels: Sequence[L], totals: Sequence[float], weight: ClassWeight[Any]) -> Ballot[L]:
    """Scale the class weights so that all votes together equal all counts together."""
    if isinstance(weight, Mapping):
        raw = _given_factors(labels, weight)
    else:
        raw = [1.0 if weight is None else 1 / total for total in totals]
    if len(set(raw)) == 1:
        return Ballot(tuple(labels), (1.0,) * len(labels), is_even=True)
    votes = math.fsum(factor * total for factor, total in zip(raw, totals, strict=True))
    scale = math.fsum(totals) / votes
    return Ballot(tuple(labels), tuple(factor * scale for factor in raw), is_even=False)


def _given_factors(labels: Sequence[object], class_weight: Mapping[Any, float]) -> list[float]:
    factors = [1.0] * len(labels)
    for key, weight in class_weight.items():
        place = f"class_weight[{describe(key)}]"
        position = next((at for at, label in enumerate(labels) if same(plain(key), label)), None)
        if position is None:
            raise DataError(
                f"{place} names no label. The labels are {describe(list(labels), 200)}."
            )
        factors[position] = amount(place, weight)
        if not 1e-20 <= factors[position] <= 1e20:
            raise DataError(
                f"{place} is {describe(weight)}, and must be positive (from 1e-20 to 1e20)."
                " To leave a label out, drop its samples."
            )
    return factors


def node(leaf: Leaf[L], conditions: Sequence[Condition], below: Sequence[Tree[X, L]]) -> Tree[X, L]:
    """Give the leaf itself if nothing is asked there, or else the split that replaces it."""
    if not conditions:
        return leaf
    branches = tuple(map(Branch, conditions, below))
    return Split(conditions[0].feature, branches, leaf.label, leaf.counts, leaf.votes)
