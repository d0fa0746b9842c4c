from hypothesis import given, settings

import foldtree as ft
from tests.examples import leaf
from tests.strategies import trees


def recursive_fold(tree, leaf, split):
    if isinstance(tree, ft.Leaf):
        return leaf(tree)
    return split(tree, tuple(recursive_fold(one.tree, leaf, split) for one in tree.branches))


@settings(max_examples=settings().max_examples // 2)
@given(trees())
def test_fold_leaves_and_depth_are_their_recursive_definitions(tree):
    nested = {"leaf": lambda leaf: leaf, "split": lambda split, below: (split.counts, below)}
    assert ft.fold(tree, **nested) == recursive_fold(tree, **nested)
    assert ft.leaves(tree) == recursive_fold(
        tree, lambda one: (one,), lambda _, below: sum(below, ())
    )
    assert ft.depth(tree) == recursive_fold(tree, lambda _: 0, lambda _, below: 1 + max(below))


def test_a_leaf_is_a_tree():
    tree = leaf(a=2, b=1)
    assert (ft.leaves(tree), ft.depth(tree), ft.to_text(tree)) == (
        (tree,),
        0,
        "always → a (2 of 3)",
    )
