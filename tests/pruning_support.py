"""Brute-force oracles and hand-made trees for the tests of pruning and prediction."""

from itertools import product

import foldtree as ft


def as_leaf(node):
    return ft.Leaf(node.label, node.counts, node.votes)


def prunings(tree):
    """List every tree that turning splits into leaves can give."""

    def split(node, below):
        conditions = [branch.condition for branch in node.branches]
        return [as_leaf(node)] + [
            ft.Split(
                node.feature,
                tuple(map(ft.Branch, conditions, chosen)),
                node.label,
                node.counts,
                node.votes,
            )
            for chosen in product(*below)
        ]

    return ft.fold(tree, leaf=lambda leaf: [leaf], split=split)


def size(tree):
    return len(ft.leaves(tree))


def tallied(cells, features="x"):
    """Make weighted samples from a mapping such as `{0: {"a": 9, "b": 1}}`."""
    return [
        ft.Sample(dict(zip(features, key if len(features) > 1 else [key], strict=True)), label, n)
        for key, counts in cells.items()
        for label, n in counts.items()
    ]


def leaf_of(**counts):
    counts = ft.Counts(counts)
    return ft.Leaf(max(counts, key=counts.__getitem__), counts, counts)


def split_of(*pairs):
    """Make a split from pairs of a condition and a subtree."""
    whole = leaf_of(**dict(sum((tree.counts for _, tree in pairs), ft.Counts())))
    branches = tuple(ft.Branch(*pair) for pair in pairs)
    return ft.Split(pairs[0][0].feature, branches, whole.label, whole.counts, whole.votes)


def cut_at(bound, low, high, feature="x"):
    return split_of(
        (ft.Between(feature, None, bound), low), (ft.Between(feature, bound, None), high)
    )


def chain(depth, weight=1):
    """The tree for x = 0..depth with alternating labels, "a" for even."""
    tree = leaf_of(**{"ab"[depth % 2]: weight})
    for x in reversed(range(depth)):
        tree = cut_at(x, leaf_of(**{"ab"[x % 2]: weight}), tree)
    return tree
