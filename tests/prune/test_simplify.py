from itertools import product

import pytest
from hypothesis import given, settings

import foldtree as ft
from foldtree._core.tree import nodes
from tests.pruning_support import chain, cut_at, leaf_of, size, split_of, tallied
from tests.strategies import Colour, probes, problems


def guesses(tree, rows):
    return [ft.best_guess(ft.predict(tree, row)) for row in rows]


@settings(max_examples=settings().max_examples * 5 // 2)
@given(problems(max_features=2, max_labels=3, weighted="any", min_rows=12, hostile=False))
def test_no_guess_changes_and_the_counts_stay_those_of_the_samples(problem):
    samples, options = problem
    tree = ft.build(samples, **options)
    simple = ft.simplify(tree)
    near = {name: [*values, None, "other", 0.5] for name, values in probes(tree).items()}
    rows = [dict(zip(near, row, strict=True)) for row in product(*near.values())]
    assert guesses(simple, rows) == guesses(tree, rows)
    assert size(simple) <= size(tree)
    assert ft.simplify(simple) is simple
    reached = {}
    for sample in samples:
        result = ft.predict(simple, sample.features)
        reached[result] = reached.get(result, 0) + sample.weight
    assert all(one.counts.total == pytest.approx(n) for one, n in reached.items() if n)
    for split in (node for node in nodes(simple) if isinstance(node, ft.Split)):
        assert len(split.branches) > 1
        assert len({leaf.label for leaf in ft.leaves(split)}) > 1


def test_build_keeps_leaves_that_agree_and_simplify_merges_them():
    tree = ft.build(tallied({0: {"a": 9, "b": 1}, 1: {"a": 6, "b": 4}}))
    assert size(tree) == 2
    assert ft.simplify(tree) == leaf_of(a=15, b=5)


def test_siblings_merge_in_value_order_with_missing_and_votes():
    red, green, blue, _ = Colour
    cells = {red: {"a": 2}, green: {"b": 1}, blue: {"a": 3}, None: {"b": 2}}
    tree = ft.simplify(ft.build(tallied(cells), class_weight="balanced"))
    assert [(one.condition, one.tree.counts.total) for one in tree.branches] == [
        (ft.OneOf("x", (red, blue)), 5),
        (ft.OneOf("x", (green,), missing=True), 3),
    ]
    assert [leaf.votes.total for leaf in ft.leaves(tree)] == pytest.approx([4, 4])


def test_sibling_subtrees_that_answer_alike_merge():
    def tree(*groups):
        return split_of(*((ft.OneOf("kind", tuple(values)), below) for values, below in groups))

    def asks(a, b):
        return cut_at(5, leaf_of(a=a), leaf_of(b=b))

    other = ("q", leaf_of(c=9))
    assert ft.simplify(tree(("p", asks(2, 1)), other, ("r", asks(5, 3)))) == tree(
        ("pr", asks(7, 4)), other
    )


def test_a_threshold_between_leaves_that_agree_goes():
    tree = cut_at(5, leaf_of(a=9), cut_at(7, leaf_of(a=2), leaf_of(b=4)))
    assert ft.simplify(tree) == cut_at(7, leaf_of(a=11), leaf_of(b=4))


def test_a_second_question_stays_where_its_fallback_matters():
    inner = split_of((ft.OneOf("x", "q"), leaf_of(a=1)), (ft.OneOf("x", "r"), leaf_of(b=4)))
    tree = split_of((ft.OneOf("x", "p"), leaf_of(a=9)), (ft.OneOf("x", tuple("qrs")), inner))
    assert ft.simplify(tree) is tree


def test_a_tree_thousands_deep():
    tree = chain(3000)
    assert ft.simplify(tree) is tree
