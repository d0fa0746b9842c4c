from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from foldtree._core.conditions import first_taker, router
from foldtree._core.regions import meet, merged
from tests.strategies import Colour

bounds = st.none() | st.integers(0, 5)
conditions = st.one_of(
    st.builds(ft.Between, st.just("x"), bounds, bounds, st.booleans()),
    st.builds(
        ft.OneOf, st.just("x"), st.sets(st.integers(0, 5), min_size=1).map(sorted), st.booleans()
    ),
    st.just(ft.IsMissing("x")),
)
PROBES = [None, *(half / 2 for half in range(-1, 12))]


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (ft.OneOf("x", ["a"]), "x is a"),
        (ft.OneOf("x", ["a", "b"], missing=True), "x is a, b or missing"),
        (ft.OneOf("x", ["", "a,b", "a\nb", "missing"]), r"x is '', 'a,b', 'a\nb' or 'missing'"),
        (ft.OneOf("x", [Colour.RED]), "x is red"),
        (ft.OneOf("\x1b[31m", [True]), r"'\x1b[31m' is True"),
        (ft.Between("x", None, 2.45), "x ≤ 2.45"),
        (ft.Between("x", 0.1 + 0.2, None, missing=True), "x > 0.30000000000000004 or missing"),
        (ft.Between("x", Decimal("1.5"), 2), "1.5 < x ≤ 2"),
        (ft.Between("x", None, date(2025, 3, 3)), "x ≤ 2025-03-03"),
        (ft.Between("x", datetime(2025, 3, 3, 12), None), "x > 2025-03-03 12:00:00"),
        (ft.Between("x", None, None), "x is not missing"),
        (ft.IsMissing("x"), "x is missing"),
    ],
)
def test_a_condition_prints_as_plain_words(condition, words):
    assert str(condition) == words


def test_a_range_is_open_below_and_closed_above():
    assert [one for one in PROBES if ft.Between("x", 1, 2).holds(one)] == [1.5, 2]


@given(conditions, conditions)
def test_an_intersection_means_both(first, second):
    both = meet(first, second)
    expected = [one for one in PROBES if first.holds(one) and second.holds(one)]
    assert [one for one in PROBES if both and both.holds(one)] == expected
    assert (both is None) == (not expected)


def test_a_merged_path_has_one_condition_for_each_feature():
    path = [
        ft.Between("y", 1, None),
        ft.OneOf("x", ("a", "b")),
        ft.Between("y", None, 3),
        ft.OneOf("x", "b"),
    ]
    assert merged(path) == (ft.Between("y", 1, 3), ft.OneOf("x", "b"))


@given(st.lists(conditions, max_size=4))
def test_the_router_finds_the_first_condition_that_holds(listed):
    assert list(map(router(listed), PROBES)) == [first_taker(listed, one) for one in PROBES]


def test_holds_takes_any_value():
    values = [np.float32(2), Decimal(2), np.nan, None, "2", [2], np.arange(3)]
    assert list(map(ft.Between("x", 1, 2).holds, values)) == [1, 1, 0, 0, 0, 0, 0]
    assert list(map(ft.OneOf("x", [2], missing=True).holds, values)) == [1, 1, 1, 1, 0, 0, 0]
    assert list(map(ft.IsMissing("x").holds, values)) == [0, 0, 1, 1, 0, 0, 0]
