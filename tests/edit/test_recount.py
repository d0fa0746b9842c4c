import math

import pytest
from hypothesis import given

import foldtree as ft
from tests.conditions_oracle import inside
from tests.examples import column
from tests.strategies import problems, tables

TREE = ft.build(column([1, 2, 3], "aab"))


@given(problems(weighted="any"))
def test_the_training_samples_give_the_same_tree(problem):
    samples, options = problem
    for tree in (grown := ft.build(samples, **options), ft.simplify(grown)):
        assert ft.recount(tree, reversed(samples)) == tree


@given(tables(weighted="whole", label_kinds=["text"], missing=False, hostile=False))
def test_each_leaf_counts_the_samples_that_meet_its_rule(samples):
    some = [one for one in samples if one.weight][::2]
    tree = ft.recount(ft.build(samples), some)
    assert tree.counts == ft.Counts((one.label, one.weight) for one in some)
    for rule, old in zip(ft.rules(tree), ft.rules(ft.build(samples)), strict=True):
        counts = ft.Counts((one.label, one.weight) for one in some if inside(old, one.features))
        assert (rule.conditions, rule.counts) == (old.conditions, counts)
        assert rule.label == (ft.majority(counts) if counts else old.label)


def test_class_weights_stay():
    tree = ft.build(column([1, 2, 3], "aab"), class_weight={"b": 4})
    new = column([1, 2, 2, 2, 3], "aaabb")
    found, built = ft.recount(tree, new), ft.build(new, class_weight={"b": 4})
    assert dict(found.votes) == pytest.approx(dict(built.votes))
    assert str(ft.rules(found)[0]) == "If x ≤ 2, then b (1 of 4, by weights or costs)."


def test_a_new_label_is_counted():
    assert [one.label for one in ft.leaves(ft.recount(TREE, column([1, 3], "ac")))] == ["a", "c"]


def test_a_tree_with_an_empty_leaf_still_works():
    tree = ft.recount(TREE, column([1], "a"))
    assert ft.explain(ft.predict(tree, {"x": 3})) == "b, because x > 2."
    assert ft.predict_many(tree, [{"x": 3}]).probabilities("b").tolist() == pytest.approx(
        [math.nan], nan_ok=True
    )
    assert ft.evaluate(tree, column([1, 3], "ab")).accuracy == 1
    assert ft.audit(tree, column([1, 3], "ab")).leaves[1].training_share == 0
    assert ft.from_json(ft.to_json(tree)) == tree == ft.simplify(tree)
    assert ft.importances(tree) == {"x": 0}


def test_samples_that_reach_no_leaf_are_counted_where_they_stop():
    tree = ft.recount(TREE, column([1, 3, None], "aba", [1, 1, 2]))
    assert tree.counts == ft.Counts({"a": 3, "b": 1})
    assert [leaf.counts.total for leaf in ft.leaves(tree)] == [1, 1]
    assert ft.from_json(ft.to_json(tree)) == tree
    with pytest.raises(ft.DataError, match="No sample reaches a leaf"):
        ft.recount(TREE, column([None], "a"))
