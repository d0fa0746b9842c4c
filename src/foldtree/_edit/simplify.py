"""Merging the parts of a tree that give the same answers."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from attrs import evolve
from toolz import groupby

from foldtree._core.counts import Counts, ordered_counts
from foldtree._core.public import public
from foldtree._core.regions import covers, flaw_in, is_unbounded, join, meet, value_order
from foldtree._core.tree import (
    Branch,
    Leaf,
    Split,
    Tree,
    as_leaf,
    checked,
    conditions_of,
    fold,
    subtrees,
    unfold,
)
from foldtree._edit.keeping import with_rules_of

X = TypeVar("X")
L = TypeVar("L")

_Node: TypeAlias = Tree[Any, Any]


class _Arm(NamedTuple):
    """A branch, and a number that is the same for subtrees with the same questions and answers."""

    branch: Branch[Any, Any]
    shape: int


@public
def simplify(tree: Tree[X, L]) -> Tree[X, L]:
    """Merge the parts of a tree that give the same answers. No record's `best_guess` changes.

    A split whose leaves all agree becomes a leaf, sibling branches that answer alike become one,
    and two questions in a row about one feature become one where they can. Counts are added up.
    An override keeps exactly its records.

    >>> print(ft.to_text(ft.simplify(ft.build(ft.golf(), max_depth=1))))
    outlook is overcast or sunny → True (7 of 9)
    outlook is rainy → False (3 of 5)
    """
    shapes: dict[Hashable, int] = {}
    shapes_below: dict[int, Sequence[int]] = {}

    def shaped(node: _Node, below: Sequence[int] = ()) -> tuple[_Node, int]:
        key = node.label, node.overridden, conditions_of(node), tuple(below)
        shape = shapes.setdefault(key, len(shapes))
        shapes_below[shape] = below
        return node, shape

    def split(node: Split[Any, Any], below: Sequence[tuple[_Node, int]]) -> tuple[_Node, int]:
        arms = [
            _Arm(old if old.tree is new else Branch(old.condition, new), shape)
            for old, (new, shape) in zip(node.branches, below, strict=True)
        ]
        arms = _merged(node, arms)
        while fewer := _with_one_lifted(node, arms, shapes_below):
            arms = fewer
        if all(_is_fallback(node, arm.branch.tree) for arm in arms):
            return shaped(as_leaf(node))
        branches = tuple(arm.branch for arm in arms)
        is_same = list(map(id, branches)) == list(map(id, node.branches))
        kept = node if is_same else evolve(node, branches=branches)
        return shaped(kept, [arm.shape for arm in arms])

    return with_rules_of(tree, fold(checked(tree), leaf=shaped, split=split)[0])


def _is_fallback(split: Split[Any, Any], node: _Node) -> bool:
    """Say whether reaching a node gives the same answer as stopping at the split."""
    return isinstance(node, Leaf) and _answer_alike(node, split)


def _answer_alike(first: _Node, second: _Node) -> bool:
    return (first.label, first.overridden) == (second.label, second.overridden)


def _merged(split: Split[Any, Any], arms: list[_Arm]) -> list[_Arm]:
    """Join the arms of one shape. A split keeps two, since it must still catch unseen values."""
    groups = groupby(lambda arm: arm.shape, arms)
    if len(groups) in (1, len(arms)):
        return arms
    return _sorted([arm for group in groups.values() for arm in _joined(split, group)])


def _joined(split: Split[Any, Any], alike: list[_Arm]) -> list[_Arm]:
    condition = join([arm.branch.condition for arm in alike]) if len(alike) > 1 else None
    trees = [arm.branch.tree for arm in alike]
    if condition is None or (is_unbounded(condition) and not _is_fallback(split, trees[0])):
        return alike
    return [_Arm(Branch(condition, _overlaid(trees, split.counts.labels)), alike[0].shape)]


def _sorted(arms: list[_Arm]) -> list[_Arm]:
    return [arms[at] for at in value_order([arm.branch.condition for arm in arms])]


def _with_one_lifted(
    split: Split[Any, Any], arms: list[_Arm], shapes_below: dict[int, Sequence[int]]
) -> list[_Arm] | None:
    """Take over the branches of a child that asks about the same feature, if none is added."""
    for at, (branch, shape) in enumerate(arms):
        child = branch.tree
        if not isinstance(child, Split) or child.feature != split.feature:
            continue
        # A value that stopped at the child would now stop here.
        if not _answer_alike(child, split) and not covers(conditions_of(child), branch.condition):
            continue
        lifted = [
            _Arm(Branch(condition, inner.tree), inner_shape)
            for inner, inner_shape in zip(child.branches, shapes_below[shape], strict=True)
            if (condition := meet(branch.condition, inner.condition))
        ]
        if len(lifted) == len(child.branches):
            merged = _merged(split, [*arms[:at], *lifted, *arms[at + 1 :]])
            question = [arm.branch.condition for arm in merged]
            if len(merged) <= len(arms) and not flaw_in(split.feature, question):
                return merged
    return None


def _overlaid(alike: Sequence[_Node], labels: Sequence[object]) -> _Node:
    """Add up the counts of trees that have one shape."""

    def combine(nodes: Sequence[_Node], below: tuple[_Node, ...]) -> _Node:
        first = nodes[0]
        counts = _summed((node.counts for node in nodes), labels)
        votes = _summed((node.votes for node in nodes), labels)
        if isinstance(first, Leaf):
            return Leaf(first.label, counts, votes, first.overridden)
        branches = tuple(map(Branch, conditions_of(first), below))
        return Split(
            first.feature, branches, first.label, counts, votes, overridden=first.overridden
        )

    return unfold(
        alike, lambda nodes: (nodes, list(zip(*map(subtrees, nodes), strict=True))), combine
    )


def _summed(parts: Iterable[Counts[object]], labels: Sequence[object]) -> Counts[object]:
    """Add counts in the tree's own label order, which for an Enum's plain values isn't sorted."""
    summed = dict.fromkeys(labels, 0.0)
    for counts in parts:
        for label, weight in counts.items():
            summed[label] = summed.get(label, 0.0) + weight
    present = {label: weight for label, weight in summed.items() if weight}
    return ordered_counts(tuple(present), tuple(present.values()))
