"""The laws of `map_labels` and `combine`."""

import operator

import pytest
from hypothesis import given

import foldtree as ft
from foldtree import regression
from tests import strategies as some
from tests.conditions_oracle import inside
from tests.examples import column, table
from tests.written import GRID, guesses, written_trees

GOLF = ft.build(ft.golf())


@given(some.trees() | written_trees)
def test_mapping_the_identity_changes_nothing(tree):
    mapped = ft.map_labels(tree, lambda label: label)
    assert (mapped, ft.settings(mapped)) == (tree, ft.settings(tree))


@given(
    some.trees(label_kinds=["int"], weighted="whole").filter(lambda one: one.votes == one.counts)
)
def test_two_maps_are_the_map_of_their_composition(tree):
    twice = ft.map_labels(ft.map_labels(tree, lambda label: label % 3), str)
    assert twice == ft.map_labels(tree, lambda label: str(label % 3))


def test_the_counts_of_merged_labels_add_up():
    samples = column([1, 2, 3, 4], "abcc")
    tree = ft.map_labels(ft.build(samples), lambda label: label == "c")
    assert tree.counts == ft.Counts({False: 2, True: 2})
    assert guesses(tree, samples) == [False, False, True, True]


def test_costs_follow_the_labels_to_their_new_names():
    costly = ft.relabel(ft.ask(ft.golf(), "windy"), costs={(False, True): 5})
    tree = ft.map_labels(costly, str)
    assert dict(ft.settings(tree).costs) == {("False", "True"): 5}
    recounted = ft.recount(tree, [ft.Sample(one.features, str(one.label)) for one in ft.golf()])
    assert [leaf.label for leaf in ft.leaves(recounted)] == ["False", "False"]


@given(written_trees, written_trees)
def test_combine_answers_f_of_both_trees_everywhere(first, second):
    for f in (operator.add, max):
        tree = ft.combine(first, second, f)
        assert guesses(tree) == list(map(f, guesses(first), guesses(second)))
    assert ft.diff(ft.combine(first, second, lambda mine, _: mine), first) == ()


@given(written_trees, written_trees)
@pytest.mark.filterwarnings("ignore:The model has a gap")
def test_combine_leaves_no_dead_branch_and_can_be_stored(first, second):
    tree = ft.combine(first, second, operator.add)
    for condition in (one for rule in ft.rules(tree) for one in rule.conditions):
        assert any(condition.holds(row[condition.feature]) for row in GRID), condition
    assert ft.from_json(ft.to_json(tree)) == tree
    assert not any(leaf.counts for leaf in ft.leaves(tree))


def test_thresholds_combine_with_categories_of_the_same_numbers():
    samples = column([1, 2, 3, 4], "abab")
    trees = ft.build(samples), ft.build(samples[:3], categorical=["x"])
    rows = [{"x": x} for x in (None, 0, 1, 1.5, 2, 3, 4, 5)]
    for pair in (trees, trees[::-1]):
        tree = ft.combine(*pair, operator.add)
        assert guesses(tree, rows) == list(map(operator.add, *(guesses(t, rows) for t in pair)))
        for row in rows:
            is_changed = len({guesses(one, [row])[0] for one in pair}) - 1
            assert sum(inside(change, row) for change in ft.diff(*pair)) == is_changed


def test_regression_trees_combine_and_map():
    samples = table([1, 2, 4, 8], x=[0, 0, 1, 1], y=[0, 1, 0, 1])
    by_x, by_y = regression.ask(samples, "x"), regression.ask(samples, "y")
    total = regression.map_labels(regression.combine(by_x, by_y, operator.add), round)
    assert regression.predict_many(total, samples).best_guesses == (4, 6, 8, 11)
    assert total.summary.weight == 0
    assert regression.map_labels(by_x, float) == by_x


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda: ft.map_labels(GOLF, lambda _: None), "can't be a label"),
        (lambda: ft.combine(GOLF, GOLF, "and"), "f must be a function"),
        (lambda: ft.combine(ft.build(ft.golf(), ignore="windy"), GOLF, max), "against the tree's"),
        (lambda: ft.combine(*(ft.build(column(x, "ab")) for x in ([1, 2], "pq")), max), "in kind"),
    ],
)
def test_bad_input_is_refused(edit, message):
    with pytest.raises(ft.DataError, match=message):
        edit()
