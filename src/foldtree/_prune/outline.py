"""A tree as numbered nodes, so that a pruning is just a flag for each."""

from collections.abc import Sequence
from typing import Any, Never, TypeVar

from attrs import frozen

from foldtree._core.tree import Branch, Leaf, Split, Tree, checked, subtrees

X = TypeVar("X")
L = TypeVar("L")


@frozen(eq=False)
class Outline:
    """The nodes level by level, so a parent comes before its children, and siblings together."""

    nodes: Sequence[Tree[Any, Any]]
    parents: Sequence[int]
    """The root's is -1."""
    children: Sequence[range]

    def splits_upward(self) -> list[int]:
        """Give the numbers of the splits, children before parents."""
        return [at for at in reversed(range(len(self.nodes))) if self.children[at]]


def outline_of(tree: Tree[X, L]) -> Outline:
    """Number the nodes of a tree."""
    nodes, parents, children = [checked(tree)], [-1], []
    for at, node in enumerate(nodes):  # The list grows as it is read.
        below = subtrees(node)
        children.append(range(len(nodes), len(nodes) + len(below)))
        nodes += below
        parents += [at] * len(below)
    return Outline(nodes, parents, children)


def reachable(outline: Outline, keep: Sequence[bool]) -> list[bool]:
    """Keep only the splits whose ancestors are all kept."""
    kept = list(keep)
    for at in range(1, len(kept)):
        kept[at] = kept[at] and kept[outline.parents[at]]
    return kept


def leaf_count(outline: Outline, keep: Sequence[bool]) -> int:
    """Count the leaves that remain with these `reachable` splits."""
    return 1 + sum(len(one) - 1 for one, kept in zip(outline.children, keep, strict=True) if kept)


def cut_back(outline: Outline, keep: Sequence[bool]) -> Tree[Any, Any]:
    """Give the tree in which every split that isn't kept is a leaf."""
    trees = list(outline.nodes)
    for at in outline.splits_upward():
        if not keep[at]:
            trees[at] = as_leaf(trees[at])
        else:
            trees[at] = with_subtrees(trees[at], [trees[child] for child in outline.children[at]])
    return trees[0]


def as_leaf(node: Tree[Never, L]) -> Leaf[L]:
    """Give what a node would be if it asked nothing."""
    return node if isinstance(node, Leaf) else Leaf(node.label, node.counts, node.votes)


def with_subtrees(node: Tree[X, L], below: Sequence[Tree[X, L]]) -> Tree[X, L]:
    """Put these trees under a node's branches, sharing all that is unchanged."""
    if isinstance(node, Leaf):
        return node
    pairs = zip(node.branches, below, strict=True)
    return with_branches(
        node, [old if old.tree is new else Branch(old.condition, new) for old, new in pairs]
    )


def with_branches(split: Split[X, L], branches: Sequence[Branch[X, L]]) -> Split[X, L]:
    """Give a split these branches. It stays the same object if they are its own."""
    if list(map(id, branches)) == list(map(id, split.branches)):
        return split
    return Split(split.feature, tuple(branches), split.label, split.counts, split.votes)
