import math

import pytest
from hypothesis import given, settings

import foldtree as ft
from tests import strategies as some
from tests.drawing_support import HARD_TREES
from tests.examples import chain, column, leaf, table


def lines(tree, **options):
    return ft.to_text(tree, **options).splitlines()


def test_a_leaf_is_one_line():
    assert lines(leaf(a=2, b=1)) == ["always → a (2 of 3)"]


def test_branches_are_indented_by_depth_and_show_the_missing_route():
    assert lines(ft.build(table("aabbc", age=[20, None, 40, 40, 50]))) == [
        "age ≤ 30 or missing → a (2 of 2)",
        "age > 30",
        "│  age ≤ 45 → b (2 of 2)",
        "│  age > 45 → c (1 of 1)",
    ]


def test_a_split_on_missing_alone_says_so():
    assert lines(ft.build(column([7, 7, None, math.nan], "aabb"))) == [
        "x is not missing → a (2 of 2)",
        "x is missing → b (2 of 2)",
    ]


def test_counts_are_in_full_and_fractional_weights_are_short():
    tree = ft.build(column("ppq", "aab", [0.1, 0.2, 12_345_678]))
    assert lines(tree) == ["x is p → a (0.3 of 0.3)", "x is q → b (12345678 of 12345678)"]


@pytest.mark.parametrize(
    ("low", "high"), [(0, 5e-8), (1e308, 1.7e308), (1.0, math.inf), (0.3, 0.1 + 0.2), (19.2, 19.3)]
)
def test_predict_agrees_with_the_printed_threshold_and_beside_it(low, high):
    tree = ft.build(column([low, high], "ab"))
    printed = float(lines(tree)[0].split()[2])
    for value in some.beside(printed):
        assert ft.predict(tree, {"x": value}).label == ("a" if value <= printed else "b")


def test_max_depth_folds_and_says_what_is_hidden():
    assert lines(HARD_TREES["golf"], max_depth=1) == [
        "outlook is overcast → True (4 of 4)",
        "outlook is rainy → False (3 of 5), 2 leaves hidden",
        "outlook is sunny → True (3 of 5), 2 leaves hidden",
    ]
    assert lines(HARD_TREES["golf"], max_depth=0) == ["always → True (9 of 14), 5 leaves hidden"]


def test_a_deep_tree_is_written_whole():
    assert lines(chain(1500))[-1] == "│  " * 1499 + "x > 1499 → a (1 of 1)"


def check_lines(tree):
    written = ft.to_text(tree).split("\n")
    assert len(written) == max(1, len(some.conditions_in(tree)))
    assert all(line.isprintable() for line in written)


@pytest.mark.parametrize("name", ["hostile", "markup"])
def test_hostile_text_cannot_add_a_line_or_steer_a_terminal(name):
    check_lines(HARD_TREES[name])


@settings(max_examples=settings().max_examples * 2 // 5)
@given(some.trees())
def test_any_tree_has_one_printable_line_per_branch(tree):
    check_lines(tree)
