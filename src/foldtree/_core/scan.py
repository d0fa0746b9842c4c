"""The one scan of a tree, which gives each node its number, its depth and its path."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, TypeVar

from attrs import define
from attrs.setters import NO_OP
from toolz import groupby

from foldtree._core.answer import Answer
from foldtree._core.conditions import Condition, Question
from foldtree._core.regions import Region, narrowed
from foldtree._core.tree import (
    BaseSplit,
    Node,
    checked_node,
    conditions_of,
    derived,
    leaf_of,
    split_of,
    with_subtrees,
)

N = TypeVar("N", bound=Node)


@define(eq=False, repr=False, on_setattr=NO_OP)
class Place:
    """A node, and where it stands in its tree. It is never changed, but freezing is slow."""

    node: Node
    number: int
    """Nodes are numbered from 0, parents first and branches in order."""
    leaf: int
    """The position in `leaves` of the first leaf at or below the node."""
    depth: int
    parent: Place | None
    condition: Condition | None
    """That of the branch which leads here."""
    feature: str | None = None
    """What is asked here, or `None` at a leaf."""
    below: Sequence[Place] = ()

    @property
    def question(self) -> Question:
        """The condition of each branch, or none at a leaf."""
        return conditions_of(self.node)

    @property
    def path(self) -> tuple[Condition, ...]:
        """The conditions that lead here, from the root down."""
        steps = [self, *self.ancestors()]
        return tuple(one.condition for one in reversed(steps) if one.condition)

    def ancestors(self) -> Iterator[Place]:
        """Yield the places above this one, from its parent up."""
        above = self.parent
        while above:
            yield above
            above = above.parent


def scan(tree: Node) -> Sequence[Place]:
    """Give the place of every node, by number. The list is made once for each tree.

    >>> [(one.number, one.depth, one.feature) for one in scan(ft.build(ft.golf()))][:3]
    [(0, 0, 'outlook'), (1, 1, None), (2, 1, 'humidity')]
    """
    return derived(checked_node(tree), _scan)


def _scan(tree: Node) -> Sequence[Place]:
    places: list[Place] = []
    stack: list[tuple[Node, Place | None, Condition | None, list[Place]]] = [(tree, None, None, [])]
    leaf = 0
    while stack:
        node, parent, condition, siblings = stack.pop()
        depth = parent.depth + 1 if parent else 0
        places.append(place := Place(node, len(places), leaf, depth, parent, condition))
        siblings.append(place)
        if isinstance(node, BaseSplit):
            below: list[Place] = []
            place.feature, place.below = node.feature, below
            stack += [(one.tree, place, one.condition, below) for one in node.branches[::-1]]
        else:
            leaf += 1
    return places


def level_order(tree: Node) -> list[Place]:
    """Give the places level by level, which is how the array code numbers nodes."""
    return sorted(scan(tree), key=attrgetter("depth"))


def splits_by_feature(tree: Node) -> Mapping[str, Sequence[Place]]:
    """Give the splits that ask about each feature."""
    return derived(tree, _splits_by_feature)


def _splits_by_feature(tree: Node) -> Mapping[str, Sequence[Place]]:
    return groupby(attrgetter("feature"), (one for one in scan(tree) if one.feature is not None))


def regions(tree: Node) -> Iterator[tuple[Place, Region]]:
    """Yield each place with its path, merged into one condition for each feature."""
    # Each path is merged on the way down, since merging it again at every node is quadratic.
    above: list[Region] = []
    for place in scan(tree):
        region = narrowed(above[place.depth - 1], place.condition) if place.condition else {}
        above[place.depth :] = [region]
        yield place, region


def with_answers(tree: N, answers: Sequence[Answer[object]]) -> N:
    """Give each node the answer at its number, sharing every subtree that stays the same."""
    made: list[Any] = list(answers)  # Each becomes a node, of the tree's own kind.
    for place in reversed(scan(tree)):
        node, answer = place.node, answers[place.number]
        below = [made[one.number] for one in place.below]
        if answer == node.answer:
            made[place.number] = with_subtrees(node, below)
        elif isinstance(node, BaseSplit):
            made[place.number] = split_of(leaf_of(answer), conditions_of(node), below)
        else:
            made[place.number] = leaf_of(answer)
    root: N = made[0]
    return root
