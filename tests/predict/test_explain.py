import math
from datetime import date

import pytest
from hypothesis import given, settings

import foldtree as ft
from tests import strategies as some
from tests.examples import chain, column, leaf, table

COLOURS = ft.build(column(["red", "red", "blue"], "aab"))
AGES = ft.build(table("aabbc", age=[20, None, 40, 40, 50]))
GOLF = ft.build(ft.golf())


def explained(tree, **record):
    return ft.explain(ft.predict(tree, record))


def test_a_prediction_gives_its_rule():
    assert explained(AGES, age=33) == "b (2 of 2), because 30 < age ≤ 45."
    assert explained(AGES) == "a (2 of 2), because age ≤ 30 or missing."
    assert explained(leaf(a=2, b=1)) == "a (2 of 3), because the tree asks no questions."


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("pink", "pink"),
        ("red ", "'red '"),
        ("missing", "'missing'"),
        ("\x1b[31m", r"'\x1b[31m'"),
        (date(2025, 3, 3), "2025-03-03"),
        ([1], "[1]"),
        (None, "missing"),
        (math.nan, "missing"),
    ],
)
def test_a_fallback_names_the_value_that_stopped_the_walk(value, shown):
    assert explained(COLOURS, x=value) == (
        f"a (2 of 3) as a fallback, because x is {shown}, which training never saw."
    )


def test_a_fallback_below_the_root_says_where():
    assert explained(GOLF, outlook="sunny") == (
        "True (3 of 5) as a fallback, because windy is missing, which training never saw"
        " where outlook is sunny."
    )


def test_text_that_looks_like_a_number_or_a_bool_is_shown_to_be_text():
    assert explained(AGES, age="40") == (
        "a (2 of 5) as a fallback, because age is '40', which training never saw."
    )
    assert "windy is 'True', which" in explained(GOLF, outlook="sunny", windy="True")


def test_a_long_path_is_one_condition():
    assert explained(chain(3000), x=2998.5) == "b (1 of 1), because 2998 < x ≤ 2999."


def test_what_is_not_a_prediction_is_refused():
    with pytest.raises(ft.DataError, match="Expected a prediction"):
        ft.explain(GOLF)


@settings(max_examples=settings().max_examples // 2)
@given(some.trees_with_queries(wrong_kinds=True))
def test_any_explanation_is_one_printable_line(case):
    tree, rows = case
    assert all(ft.explain(ft.predict(tree, row)).isprintable() for row in rows)
