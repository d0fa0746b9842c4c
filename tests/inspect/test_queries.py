import math

import pytest
from hypothesis import given, settings

import foldtree as ft
from tests.examples import column
from tests.strategies import Colour, tables


def test_where_on_golf():
    wanted = [("outlook", "sunny"), ("temp", "mild"), ("humidity", "high")]
    assert [len(ft.where(ft.golf(), dict(wanted[:size]))) for size in range(4)] == [14, 5, 3, 2]
    assert list(ft.where(iter(ft.golf()), {"windy": True})) == [
        sample for sample in ft.golf() if sample.features.windy
    ]


def test_where_finds_missing_values_members_and_nothing():
    samples = column([Colour.RED, None, math.nan, Colour.BLUE], "abcd")
    found = [ft.where(samples, {"x": value}) for value in (None, math.nan, "red", Colour.BLUE, 7)]
    assert ["".join(one.label for one in group) for group in found] == ["bc", "bc", "a", "d", ""]


def test_values_are_in_order_and_in_one_spelling():
    assert repr(ft.values(column([10.0, None, 9, 10], "abcd"), "x")) == "(9, 10)"
    assert ft.values(column([*reversed(Colour)], "abcd"), "x") == tuple(Colour)
    assert ft.values(ft.random_samples(size=99), 0) == (0, 1, 2, 3, 4)


def test_no_samples_give_empty_answers():
    assert (len(ft.where([], {"x": 1})), ft.values([], "x"), ft.partition([], "x")) == (0, (), {})


@settings(max_examples=settings().max_examples // 2)
@given(tables(weighted="whole"))
def test_a_partition_is_where_for_each_value_with_missing_last(samples):
    feature = next(iter(samples[0].features))
    groups, values = ft.partition(samples, feature), ft.values(samples, feature)
    assert tuple(groups) in (values, (*values, None))
    assert sum(map(len, groups.values())) == len(samples)
    for value, group in groups.items():
        assert group == ft.where(samples, {feature: value}) and len(group)


@pytest.mark.parametrize(
    "ask", [ft.values, ft.partition, lambda samples, name: ft.where(samples, {name: 1})]
)
def test_a_misspelt_or_mixed_feature_is_refused(ask):
    with pytest.raises(ft.DataError, match="Did you mean 'outlook'"):
        ask(ft.golf(), "Outlok")
    with pytest.raises(ft.DataError, match="'x' mixes"):
        ask(column([1, "1"], "ab"), "x")


@pytest.mark.parametrize(
    ("wanted", "remedy"), [("outlook", "mapping"), ({"temp": ["hot"]}, "single value")]
)
def test_where_refuses_what_is_not_one_value_for_each_feature(wanted, remedy):
    with pytest.raises(ft.DataError, match=remedy):
        ft.where(ft.golf(), wanted)
