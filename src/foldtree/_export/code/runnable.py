"""What the exports that run have in common.

Neither SQL nor Python can nest as deep as a tree. Both take a split's largest branch last, once
every other record has been answered, so that it needs no nesting. Any other branch holds under half
of the split's nodes, so a tree of n nodes nests at most log2(n) deep.
"""

from collections.abc import Hashable, Iterator
from datetime import time, timedelta
from enum import Enum
from typing import NamedTuple, cast, final
from uuid import UUID

from foldtree._core.conditions import Condition
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.regions import flaw_in, named_by
from foldtree._core.tree import (
    CLASSIFICATION,
    SPLITS,
    AnySplit,
    Node,
    checked_node,
    conditions_of,
    subtrees,
    unfold,
)
from foldtree._core.values import Value, kind_of, plain
from foldtree._core.wording import checked_probability


class Place(NamedTuple):
    """A node, with the number of the first leaf at or below it."""

    node: Node
    first_leaf: int = 0


@final
class Program:
    """A sound tree, and what its export is to give for a row that ends at each node."""

    def __init__(self, tree: Node, fallback: bool, probability: Hashable, leaf: bool) -> None:
        self.root = Place(checked_node(tree))
        self.probability = checked_probability(tree, probability)
        self.gives_leaf = _checked_flag("leaf", leaf)
        self.falls_back = _checked_flag("fallback", fallback) and not leaf
        if leaf and probability is not None:
            raise DataError(
                "An export gives one thing, so pass either ", Option("probability"), " or ",
                Option("leaf"), ". For both, export the tree twice."
            )  # fmt: skip
        self._sizes: dict[int, tuple[int, int]] = {}
        unfold(tree, lambda node: (node, subtrees(node)), self._measured)

    def result(self, place: Place) -> object:
        """Give the result for the rows that end at a node, or `None` if they get none."""
        node = place.node
        if isinstance(node, SPLITS) and not self.falls_back:
            return None
        if self.gives_leaf:
            return place.first_leaf
        if isinstance(node, CLASSIFICATION) and self.probability is not None:
            return node.counts.probabilities[self.probability]
        return node.label if isinstance(node, CLASSIFICATION) else float(node.value)

    def branches(
        self, split: AnySplit, first_leaf: int
    ) -> tuple[list[tuple[Condition, Place]], int]:
        """Give a split's branches, and the position of the largest, or of the last of several."""
        found = []
        for branch in split.branches:
            found.append((branch.condition, Place(branch.tree, first_leaf)))
            first_leaf += self._sizes[id(branch.tree)][1]
        return found, max((self.size(one.node), at) for at, (_, one) in enumerate(found))[1]

    def size(self, node: Node) -> int:
        """Count the nodes of a subtree."""
        return self._sizes[id(node)][0]

    def _measured(self, node: Node, below: tuple[tuple[int, int], ...]) -> tuple[int, int]:
        if isinstance(node, SPLITS) and (flaw := flaw_in(node)):
            raise DataError(f"Can't export the split on {describe(node.feature)}: {flaw}.")
        sizes = 1 + sum(one[0] for one in below), sum(one[1] for one in below) or 1
        return self._sizes.setdefault(id(node), sizes)


def values_in(split: AnySplit) -> Iterator[Value]:
    """Yield the categories and the thresholds of a split's branches."""
    return (value for condition in conditions_of(split) for value in named_by(condition))


def own_value(member: Enum) -> Value | None:
    """Give the value that a member is exported as, or `None` if it goes by its name."""
    value = plain(member.value)
    # Exports have named the members that hold these since before a tree could.
    is_named = kind_of(value) is None or isinstance(value, Enum | time | timedelta | UUID)
    return None if is_named else held(value)


def held(value: object) -> Value:
    """Give a label, a category or a bound as a `plain` value, or refuse it."""
    if kind_of(simple := plain(value)) is None:
        raise DataError(f"Can't export {describe(value)}, since a tree can't hold such a value.")
    return cast("Value", simple)  # It has a kind.


def _checked_flag(name: str, value: object) -> bool:
    """Refuse what might be meant as a label or a leaf's number."""
    if not isinstance(value, bool):
        raise DataError(Option(name), f" must be True or False, not {describe(value)}.")
    return value
