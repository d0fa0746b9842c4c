"""A tree as numbered nodes, so that a pruning is just a flag for each."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, starmap
from typing import Generic, TypeVar, cast

import numpy as np
from attrs import frozen

from foldtree._core.scan import level_order
from foldtree._core.tree import Node, as_leaf, subtrees, with_subtrees
from foldtree._kernel.dtypes import Flags, Floats, Ints
from foldtree._kernel.runs import lengths_of, owners, starts_of

N = TypeVar("N", bound=Node)


@frozen(eq=False, slots=False)
class Skeleton:
    """Which node is under which, in one tree or several.

    Nodes are numbered level by level, so the roots come first, and siblings stand together.
    """

    starts: Ints
    """The children of node `n` are those from `starts[n]` up to `starts[n + 1]`."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def branch_counts(self) -> Ints:
        """The number of children of each node."""
        return lengths_of(self.starts)

    @cached_property
    def parents(self) -> Ints:
        """The parent of each node, or -1 for a root."""
        below = np.arange(len(self)).repeat(self.branch_counts)
        return np.concatenate([np.full(self.starts[0], -1), below])

    @cached_property
    def children(self) -> list[range]:
        """The children of each node, for work that takes one node at a time."""
        return list(starmap(range, pairwise(self.starts.tolist())))

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth."""
        levels = [slice(0, int(self.starts[0]))]
        while (first := levels[-1].stop) < len(self):
            levels.append(slice(first, int(self.starts[first])))
        return levels

    @cached_property
    def roots(self) -> Ints:
        """The root of each node's tree."""
        roots = np.arange(len(self))
        for level in self.levels[1:]:
            roots[level] = roots.take(self.parents[level])
        return roots

    @cached_property
    def depths(self) -> Ints:
        """The number of questions above each node."""
        return owners(np.array([0, *(level.stop for level in self.levels)]))

    def lifted(self, depth: int) -> Ints:
        """Give each node's ancestor at a depth, or the node itself if it lies no deeper."""
        return self.lifted_to(self.depths < depth)

    def lifted_to(self, keep: Flags) -> Ints:
        """Give the node that each is part of, once only these `reachable` splits are kept."""
        nodes = np.arange(len(self))
        for level in self.levels[1:]:
            parents = self.parents[level]
            nodes[level] = np.where(keep.take(parents), nodes[level], nodes.take(parents))
        return nodes

    def splits_upward(self) -> list[int]:
        """Give the numbers of the splits, children before parents."""
        numbers: list[int] = np.flatnonzero(self.branch_counts)[::-1].tolist()
        return numbers

    def summed_up(self, amounts: Floats) -> Floats:
        """Add to each node's amounts, along the first axis, those of all the nodes below it."""
        sums = amounts.copy()
        for level in self.levels[:0:-1]:
            np.add.at(sums, self.parents[level], sums[level].copy())
        return sums

    def above(self, is_marked: Flags) -> Flags:
        """Flag the ancestors of the marked nodes."""
        return self.summed_up(is_marked.astype(np.float64)) > is_marked

    def reachable(self, keep: Flags) -> Flags:
        """Keep only the splits whose ancestors are all kept. Nodes are the first axis."""
        kept = keep.copy()
        for level in self.levels[1:]:
            kept[level] &= kept.take(self.parents[level], axis=0)
        return kept

    def steps_down(self, ends: Ints) -> tuple[Ints, Ints]:
        """List every step of the walks that ended at these nodes: whose it is, and where it led."""
        walks, nodes = [np.arange(len(ends))], [ends]
        while len(going := np.flatnonzero(nodes[-1] >= self.starts[0])):
            walks[-1], nodes[-1] = walks[-1].take(going), nodes[-1].take(going)
            walks.append(walks[-1])
            nodes.append(self.parents.take(nodes[-1]))
        return np.concatenate([ends[:0], *walks[:-1]]), np.concatenate([ends[:0], *nodes[:-1]])


@frozen(eq=False, slots=False)
class Indexed(Skeleton, Generic[N]):
    """One tree, with the node that each number stands for."""

    nodes: Sequence[N]

    def cut(self, keep: Flags) -> N:
        """Give the tree in which every split that isn't kept is a leaf."""
        trees, is_kept = list(self.nodes), keep.tolist()
        for at in self.splits_upward():
            below = [trees[child] for child in self.children[at]]
            trees[at] = with_subtrees(trees[at], below) if is_kept[at] else as_leaf(trees[at])
        return trees[0]


def indexed_of(tree: N) -> Indexed[N]:
    """Number the nodes of a tree."""
    nodes = [cast("N", one.node) for one in level_order(tree)]  # Each is of its root's kind.
    widths = [len(subtrees(node)) for node in nodes]
    return Indexed(1 + starts_of(np.array(widths)), nodes)
