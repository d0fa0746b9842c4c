"""What the exports that run have in common.

Neither SQL nor Python can nest as deep as a tree. Both take a split's largest branch last, once
every other record has been answered, so that it needs no nesting. Any other branch holds under half
of the split's nodes, so a tree of n nodes nests at most log2(n) deep.
"""

from collections.abc import Hashable
from datetime import time, timedelta
from enum import Enum
from typing import cast, final
from uuid import UUID

from foldtree._core.checks import switch
from foldtree._core.conditions import Condition
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.labels import checked_probability
from foldtree._core.regions import flaw_in
from foldtree._core.scan import Place, scan
from foldtree._core.tree import Node
from foldtree._core.values import Value, kind_of, plain


@final
class Program:
    """A sound tree, and what its export is to give for a row that ends at each node."""

    def __init__(self, tree: Node, fallback: bool, probability: Hashable, leaf: bool) -> None:
        self.root = scan(tree)[0]
        self.probability = checked_probability(tree, probability)
        self.gives_leaf = switch("leaf", leaf)
        self.falls_back = switch("fallback", fallback) and not leaf
        if leaf and probability is not None:
            raise DataError(
                "An export gives one thing, so pass either ", Option("probability"), " or ",
                Option("leaf"), ". For both, export the tree twice."
            )  # fmt: skip
        self.sizes = [1] * len(scan(tree))
        """The number of nodes in the subtree at each place."""
        for place in reversed(scan(tree)):
            if place.feature is not None and (flaw := flaw_in(place.feature, place.question)):
                raise DataError(f"Can't export the split on {describe(place.feature)}: {flaw}.")
            self.sizes[place.number] += sum(self.sizes[one.number] for one in place.below)

    def result(self, place: Place) -> object:
        """Give the result for the rows that end at a node, or `None` if they get none."""
        if place.below and not self.falls_back:
            return None
        if self.gives_leaf:
            return place.leaf
        answer = place.node.answer
        if self.probability is None:
            return answer.guess
        return answer.share(self.probability) if answer.weight else None

    @property
    def always_answers(self) -> bool:
        """Whether every row gets a result."""
        return self.falls_back and all(self.result(one) is not None for one in scan(self.root.node))

    def branches(self, split: Place) -> tuple[list[tuple[Condition, Place]], int]:
        """Give a split's branches, and the position of the largest, or of the last of several."""
        largest = max((self.sizes[one.number], at) for at, one in enumerate(split.below))[1]
        return list(zip(split.question, split.below, strict=True)), largest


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
