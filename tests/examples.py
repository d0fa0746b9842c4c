"""Short ways to write the small tables of example tests."""

import foldtree as ft


def column(values, labels, weights=None):
    """Make samples with the one feature x."""
    weights = [1] * len(values) if weights is None else weights
    rows = zip(values, labels, weights, strict=True)
    return [ft.Sample({"x": value}, label, weight) for value, label, weight in rows]


def table(labels, weights=None, /, **columns):
    """Make samples from a label per row and a column per feature."""
    weights = [1] * len(labels) if weights is None else weights
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [ft.Sample(*parts) for parts in zip(rows, labels, weights, strict=True)]


def asked(tree):
    """Word the condition of each branch of the root: none for a leaf."""
    return [str(branch.condition) for branch in getattr(tree, "branches", ())]


def leaf(**weights):
    """Make a leaf whose votes are its counts."""
    counts = ft.Counts(weights)
    return ft.Leaf(ft.majority(counts), counts, counts)


def chain(depth, *, last="a"):
    """Make a tree of this depth without growing it: x ≤ 0, else x ≤ 1, and so on."""
    tree = leaf(**{last: 1})
    for cut in reversed(range(depth)):
        low = leaf(**{"ab"[cut % 2]: 1})
        branches = (
            ft.Branch(ft.Between("x", None, cut), low),
            ft.Branch(ft.Between("x", cut, None), tree),
        )
        counts = low.counts + tree.counts
        tree = ft.Split("x", branches, ft.majority(counts), counts, counts)
    return tree
