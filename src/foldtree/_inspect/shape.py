"""The size of a tree."""

from typing import Never, TypeVar

from foldtree._core.tree import AnyTree, Leaf, Tree, fold, nodes

L = TypeVar("L")


def leaves(tree: Tree[Never, L]) -> tuple[Leaf[L], ...]:
    """Give the leaves, from the first branch to the last.

    >>> [leaf.label for leaf in ft.leaves(ft.build(ft.golf()))]
    [True, False, True, True, False]
    """
    return tuple(node for node in nodes(tree) if isinstance(node, Leaf))


def depth(tree: AnyTree) -> int:
    """Count the questions on the longest path: 0 for a leaf.

    >>> ft.depth(ft.build(ft.golf()))
    2
    """
    return fold(tree, leaf=lambda _: 0, split=lambda _, below: 1 + max(below, default=0))
