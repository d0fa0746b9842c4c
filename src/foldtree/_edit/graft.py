"""Edits at one node. Nodes are numbered from 0, parents first."""

from collections.abc import Iterable
from functools import partial
from typing import TypeVar, cast, overload

from foldtree._core.checks import whole_number
from foldtree._core.errors import DataError, Option
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import Place, scan
from foldtree._core.summary import SetValue, Summary
from foldtree._core.tree import (
    Leaf,
    Node,
    RegressionLeaf,
    RegressionTree,
    Split,
    Tree,
    as_leaf,
    checked_node,
    conditions_of,
    settings,
    split_of,
    subtrees,
    with_settings,
    with_subtrees,
)
from foldtree._edit.combine import with_leaves, without_rows
from foldtree._edit.keeping import with_rules_of
from foldtree._edit.recount import recounted
from foldtree._predict.records import Query
from foldtree._targets.outcomes import exposure_of

X = TypeVar("X")
L = TypeVar("L")


def place_at(tree: Node, at: int) -> Place:
    """Find the node with a number, or refuse the option."""
    if (number := whole_number("at", at, at_least=0)) >= len(places := scan(tree)):
        raise DataError(
            Option("at"),
            f" is {number}, but the tree's nodes are numbered from 0 to {len(places) - 1}."
            " to_text(tree, numbers=True) shows them.",
        )
    return places[number]


@overload
def subtree(tree: Tree[X, L], *, at: int) -> Tree[X, L]: ...
@overload
def subtree(tree: RegressionTree[X], *, at: int) -> RegressionTree[X]: ...
@public
def subtree(tree: Node, *, at: int) -> Node:
    """Give the part of a tree from one node down. Its counts are of the rows that reached there.

    >>> print(ft.to_text(ft.subtree(ft.build(ft.golf()), at=2)))
    humidity is high → False (3 of 3)
    humidity is normal → True (2 of 2)
    """
    return with_settings(place_at(tree, at).node, settings(tree))


@overload
def collapse(tree: Tree[X, L], *, at: int) -> Tree[X, L]: ...
@overload
def collapse(tree: RegressionTree[X], *, at: int) -> RegressionTree[X]: ...
@public
def collapse(tree: Node, *, at: int) -> Node:
    """Make one node a leaf, with the answer that was its fallback.

    >>> print(ft.rules(ft.collapse(ft.build(ft.golf()), at=2))[1])
    If outlook is rainy, then False (3 of 5).
    """
    place = place_at(tree, at)
    return with_rules_of(tree, _replaced(place, as_leaf(place.node)))


@overload
def graft(
    tree: Tree[X, L], new: Tree[X, L], *, at: int, on: Iterable[Sample[X | Query, L]] | None = None
) -> Tree[X, L]: ...
@overload
def graft(
    tree: RegressionTree[X],
    new: RegressionTree[X],
    *,
    at: int,
    on: Iterable[Sample[X | Query, object]] | None = None,
) -> RegressionTree[X]: ...
@public
def graft(
    tree: Node, new: Node, *, at: int, on: Iterable[Sample[object, object]] | None = None
) -> Node:
    """Put another tree in the place of one node.

    With `on`, the result is counted again as by `recount`. Without it, the nodes below the graft
    have no counts. A label in `new` that has no counts behind it is marked as set by hand.

    >>> print(ft.rules(ft.graft(ft.build(ft.golf()), ft.Leaf(True), at=2))[1])
    If outlook is rainy, then True (2 of 5, set by hand).
    """
    place = place_at(tree, at)
    if (task := checked_node(new).answer.task) != tree.answer.task:
        raise DataError(f"A {task} tree can't be grafted on a {tree.answer.task} tree.")
    if new.answer.weight and on is None and exposure_of(new) != exposure_of(tree):
        raise DataError(
            *("The two trees differ in ", Option("exposure"), ", so their values"),
            *(" are in different units. Count them on the same samples with ", Option("on"), "."),
        )
    if new != place.node:
        bare = with_leaves(new, partial(without_rows, by_hand=not new.answer.weight))
        own = _counted_as(place.node, as_leaf(bare)) if on is None else as_leaf(bare)
        new = split_of(own, conditions_of(new), subtrees(bare)) if subtrees(bare) else own
    edited = _replaced(place, new)
    if on is not None:
        edited = recounted(with_settings(edited, settings(tree)), on)
    return with_rules_of(tree, edited)


def _counted_as(old: Node, leaf: Node) -> Node:
    """The same rows still reach the graft, so another answer for them is set by hand."""
    is_same = leaf.answer.guess == old.answer.guess
    if isinstance(leaf, Leaf) and isinstance(old, Leaf | Split):
        return Leaf(leaf.label, old.counts, old.votes, leaf.overridden or not is_same)
    if is_same and not leaf.answer.overridden:
        return as_leaf(old)
    value, rows = cast("tuple[float, Summary]", (leaf.answer.guess, old.answer))  # Of regression.
    return RegressionLeaf(SetValue.of(value, rows))


def _replaced(place: Place, new: Node) -> Node:
    for above in place.ancestors():
        new = with_subtrees(above.node, [new if one is place else one.node for one in above.below])
        place = above
    return new
