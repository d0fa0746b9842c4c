"""Edits at one node, and the questions to graft there."""

import pytest
from hypothesis import given

import foldtree as ft
from foldtree import regression
from tests import strategies as some
from tests.examples import asked, column, table
from tests.written import guesses, written_trees

GOLF = ft.build(ft.golf())
NUMBERS = table([1, 2, 4, 8], x=[0, 0, 1, 1], y=[0, 1, 0, 1])


def size(tree):
    return ft.fold(tree, leaf=lambda _: 1, split=lambda _, below: 1 + sum(below))


@given(some.trees() | written_trees)
def test_grafting_a_subtree_back_changes_nothing(tree):
    for at in range(size(tree)):
        edited = ft.graft(tree, ft.subtree(tree, at=at), at=at)
        assert (edited, ft.settings(edited)) == (tree, ft.settings(tree))


@given(written_trees, written_trees)
def test_what_is_grafted_is_the_subtree_there(tree, new):
    at = size(tree) // 2
    assert guesses(ft.subtree(ft.graft(tree, new, at=at), at=at)) == guesses(new)


def test_collapsing_gives_the_tree_that_stopped_there():
    assert ft.collapse(ft.collapse(GOLF, at=5), at=2) == ft.build(ft.golf(), max_depth=1)
    assert ft.collapse(regression.build(NUMBERS), at=0) == regression.build(NUMBERS, max_depth=0)


def test_counts_are_absent_below_a_graft_unless_it_is_counted_again():
    new = ft.ask(ft.golf(), "windy")
    bare = ft.subtree(ft.graft(GOLF, new, at=2), at=2)
    assert [bare.counts.total, *(one.counts.total for one in ft.leaves(bare))] == [5, 0, 0]
    rainy = [one for one in ft.golf() if one.features.outlook == "rainy"]
    assert ft.subtree(ft.graft(GOLF, new, at=2, on=ft.golf()), at=2) == ft.ask(rainy, "windy")


def test_a_grafted_label_with_no_counts_outlasts_counting():
    tree = ft.graft(GOLF, ft.Leaf(False), at=1, on=ft.golf())
    assert str(ft.rules(tree)[0]) == "If outlook is overcast, then False (0 of 4, set by hand)."


def test_a_graft_obeys_the_settings():
    with pytest.raises(ft.DataError, match="against the tree's rule"):
        ft.graft(ft.build(ft.golf(), ignore=["windy"]), ft.ask(ft.golf(), "windy"), at=1)
    rising = ft.learn(column([1, 2] * 20, "ba" + "ab" * 19), monotone={"x": "b"})

    def cut(low, high):
        sides = ft.Between("x", below=2), ft.Between("x", at_least=2)
        return ft.Split("x", list(map(ft.Branch, sides, map(ft.Leaf, (low, high)))), low)

    assert asked(ft.graft(rising, cut("a", "b"), at=0)) == ["x < 2", "x ≥ 2"]
    with pytest.raises(ft.DataError, match="monotone"):
        ft.graft(rising, cut("b", "a"), at=0)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda: ft.subtree(GOLF, at=8), "from 0 to 7"),
        (lambda: ft.collapse(GOLF, at=-1), "at must be"),
        (lambda: ft.graft(GOLF, regression.build(NUMBERS), at=0), "can't be grafted"),
        (lambda: ft.alternatives(GOLF, ft.golf()[:1], at=1), "No sample reaches node 1"),
        (lambda: ft.ask(NUMBERS, "x", at=[1, 1]), "no value meets"),
        (lambda: ft.ask(ft.golf(), "outlook", groups=["rainy"]), "not a list of groups"),
        (lambda: ft.ask(ft.golf(), "outlook", groups=[["Rainy"]]), "no sample has"),
        (lambda: ft.ask(ft.golf(), "outlook", groups=[["rainy"], ["rainy"]]), "twice"),
    ],
)
def test_bad_input_is_refused(edit, message):
    with pytest.raises(ft.DataError, match=message):
        edit()


def test_alternatives_are_what_ask_finds_on_the_rows_there():
    rainy = [one for one in ft.golf() if one.features.outlook == "rainy"]
    found = ft.alternatives(GOLF, ft.golf(), at=2)
    assert [one.feature for one in found] == ["humidity", "temp", "windy"]
    assert [one.tree for one in found] == [ft.ask(rainy, one.feature) for one in found]
    assert found[0].gain == pytest.approx(ft.entropy(one.label for one in rainy))
    assert ft.graft(GOLF, found[0].tree, at=2, on=ft.golf()) == GOLF


def test_alternatives_in_a_regression_tree_save_squared_error_and_obey_ignore():
    found = ft.alternatives(regression.build(NUMBERS), NUMBERS, at=0)
    assert [one.gain for one in found] == pytest.approx([2.25**2, 1.25**2])
    (only,) = ft.alternatives(regression.build(NUMBERS, ignore=["x"]), NUMBERS, at=0)
    assert only.feature == "y"


def test_ask_makes_bands_and_gives_missing_values_the_best():
    tree = ft.ask(column([10, 30, 70, None], "abcb"), "x", at=[60, 25])
    assert asked(tree) == ["x ≤ 25", "25 < x ≤ 60 or missing", "x > 60"]
    assert [leaf.counts.total for leaf in ft.leaves(tree)] == [1, 2, 1]


def test_ask_makes_groups_and_loses_no_row():
    samples = column(["a", "b", "c", "d", None], "ppqrq")
    assert asked(ft.ask(samples, "x", groups=[["b", "a"], ["c"]])) == [
        "x is a or b",
        "x is c or missing",
        "x is anything but a, b or c",
    ]
    assert asked(ft.ask(samples, "x", groups=[["a", None], list("bcd")]))[0] == "x is a or missing"
