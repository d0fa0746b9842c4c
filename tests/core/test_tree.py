import copy
import pickle
import sys
import traceback

import attrs
import pytest
from hypothesis import given, settings

import foldtree as ft
from tests.examples import chain, column
from tests.strategies import trees

DEPTH = 3 * sys.getrecursionlimit()


@settings(max_examples=settings().max_examples * 2 // 5)
@given(trees(kinds=["text", "int"], label_kinds=["text", "bool"]))
def test_a_tree_is_read_back_from_its_repr_or_pickle(tree):
    assert eval(repr(tree), vars(ft).copy()) == tree
    assert repr(pickle.loads(pickle.dumps(tree))) == repr(tree)


def test_trees_that_differ_anywhere_are_unequal():
    tree = ft.build(ft.golf())
    other = ft.Counts({True: 1})
    changes = {"overridden": True, "label": False, "counts": other, "votes": other}
    changed = [attrs.evolve(tree, **{name: value}) for name, value in changes.items()]
    changed += [
        attrs.evolve(tree, branches=part) for part in (tree.branches[:2], tree.branches[::-1])
    ]
    assert tree not in [
        *changed,
        ft.build(ft.golf(), max_depth=1),
        ft.build(ft.golf(), max_depth=0),
    ]


def test_a_tree_deeper_than_the_stack_is_an_ordinary_value():
    tree = chain(DEPTH)
    restored = pickle.loads(pickle.dumps(tree))
    assert restored is not tree and restored == tree == copy.deepcopy(tree)
    assert hash(restored) == hash(tree)
    assert pickle.loads(pickle.dumps(tree.branches)) == tree.branches
    assert repr(tree).count("Split(") == DEPTH
    assert (ft.depth(tree), len(ft.leaves(tree))) == (DEPTH, DEPTH + 1)
    assert len(ft.to_text(tree).splitlines()) == 2 * DEPTH


def test_a_difference_at_the_very_bottom_is_found():
    def under(tree):
        for _ in range(DEPTH):
            tree = ft.Split(
                "x", (ft.Branch(ft.IsMissing("x"), tree),), "a", ft.Counts(), ft.Counts()
            )
        return tree

    assert under(chain(0, last="a")) == under(chain(0, last="a")) != under(chain(0, last="b"))


def test_alternating_labels_grow_a_very_deep_tree_that_predicts():
    samples = column(range(1500), "ab" * 750)
    tree = ft.build(samples)
    assert ft.depth(tree) == 1499
    decide = pickle.loads(pickle.dumps(ft.predictor(tree)))
    for sample in samples[::149]:
        assert ft.predict(tree, sample.features) == decide(sample.features)
        assert decide(sample.features).label == sample.label
    assert ft.explain(decide({"x": 1499})) == "b (1 of 1), because x > 1498."


def test_the_records_engine_does_not_recurse_either():
    heights = set()

    def criterion(counts):
        heights.add(sum(1 for _ in traceback.walk_stack(None)))
        return ft.gini(counts)

    assert ft.depth(ft.build(column(range(40), "ab" * 20), criterion=criterion)) == 39
    assert max(heights) - min(heights) < 10


@pytest.mark.parametrize(
    "read", [ft.depth, ft.leaves, ft.to_text, ft.predictor, lambda x: ft.predict(x, {})]
)
def test_what_is_not_a_tree_is_refused(read):
    with pytest.raises(ft.DataError, match="Expected a tree"):
        read(ft.golf())
