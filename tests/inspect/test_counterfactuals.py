import math
import pickle
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import product

import pandas as pd
import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from tests.conditions_oracle import meets
from tests.examples import chain, column, leaf, table
from tests.strategies import Colour, trees_with_queries

GRID = list(product(range(20, 41), range(20, 31)))
LOANS = ft.build(
    ft.Sample({"income": income, "age": age}, "approve" if income > 30 and age > 25 else "deny")
    for income, age in GRID
)
DOMAINS = {"n": [None, *range(-1, 7)], "m": [None, *range(-1, 7)], "c": [None, *"pqrs"]}
cells = {name: st.sampled_from([None, *values[2:-1]]) for name, values in DOMAINS.items()}
records = st.fixed_dictionaries({name: st.sampled_from(one) for name, one in DOMAINS.items()})
ends = st.none() | st.integers(0, 5)
limits = st.one_of(
    st.builds(ft.Between, st.sampled_from("nm"), ends, st.integers(0, 5), st.booleans()),
    st.builds(ft.OneOf, st.just("n"), st.sets(st.integers(0, 5)).map(sorted), st.booleans()),
    st.builds(ft.OneOf, st.just("c"), st.sets(st.sampled_from("pqrs")).map(sorted), st.booleans()),
)


@given(
    st.lists(st.builds(ft.Sample, st.fixed_dictionaries(cells), st.sampled_from("ab")), min_size=8),
    records,
    st.sets(st.sampled_from("nmc"), max_size=2),
    st.lists(limits, max_size=2),
    st.sampled_from(["multiway", "subset"]),
)
def test_against_trying_every_record(samples, record, fixed, within, splits):
    tree, reachable = ft.build(samples, splits=splits), {}
    for values in product(*DOMAINS.values()):
        other = dict(zip(DOMAINS, values, strict=True))
        changes = {name: value for name, value in other.items() if value != record[name]}
        if fixed.isdisjoint(changes) and all(meets(one, other[one.feature]) for one in within):
            result = ft.predict(tree, other)
            if isinstance(result, ft.Predicted) and result.label == "a":
                reachable.setdefault(result.leaf, []).append(changes)
    ways = ft.counterfactuals(tree, record, label="a", fixed=fixed, within=within)
    assert sorted(way.leaf for way in ways) == sorted(reachable)
    assert [len(way.conditions) for way in ways] == sorted(len(way.example) for way in ways)
    for way in ways:
        assert dict(way.example) in reachable[way.leaf]
        assert len(way.example) == min(map(len, reachable[way.leaf]))
        assert [one.feature for one in way.conditions] == list(way.example)
        for name in {"n", "m"} & way.example.keys():
            others = [one[name] for one in reachable[way.leaf] if one[name] is not None]
            if others and record[name] is not None:
                nearest = min(abs(one - record[name]) for one in others)
                assert abs(way.example[name] - record[name]) == nearest


@given(trees_with_queries(wrong_kinds=True))
def test_with_values_of_every_kind_each_leaf_has_a_way_that_works(case):
    tree, rows = case
    wanted = [at for at, one in enumerate(ft.leaves(tree)) if one.label == tree.label]
    for row in rows[:4]:
        ways = ft.counterfactuals(tree, row, label=tree.label)
        assert sorted(way.leaf for way in ways) == wanted
        for way in ways:
            assert ft.predict(tree, {**row, **way.example}).leaf == way.leaf


def test_the_smallest_raise_in_income():
    (way,) = ft.counterfactuals(LOANS, {"income": 20, "age": 40}, label="approve")
    assert (dict(way.example), way.conditions) == (
        {"income": 31},
        (ft.Between("income", 30, None),),
    )
    assert str(way) == "If income > 30, then approve (50 of 50)."
    assert (pickle.loads(pickle.dumps(way)), hash(way)) == (way, hash(way))


def test_there_may_be_no_way():
    held = [ft.Between("income", None, 30)]
    assert not ft.counterfactuals(LOANS, {"income": 20, "age": 20}, label="approve", fixed=["age"])
    assert not ft.counterfactuals(LOANS, {"income": 20, "age": 40}, label="approve", within=held)
    assert not ft.counterfactuals(leaf(deny=3), {}, label="approve")
    assert not ft.counterfactuals(leaf(deny=3, approve=1), {}, label="approve")


def test_a_record_that_has_the_label_needs_no_change():
    (way,) = ft.counterfactuals(LOANS, {"income": 35, "age": 40}, label="approve")
    assert str(way) == "As it is, approve (50 of 50)."


@pytest.mark.parametrize(
    ("trained", "value", "nearest"),
    [
        ((1.0, 2.5), 0.5, math.nextafter(1.7, 2)),
        ((1.0, 2.5), 0, math.nextafter(1.7, 2)),
        ((10, 20), 3.0, 16),
        ((Decimal(10), Decimal(20)), Decimal("9.50"), Decimal("15.01")),
        ((date(2025, 1, 1), date(2025, 2, 1)), datetime(2024, 1, 1), date(2025, 1, 2)),
        ((time(9), time(17)), time(8), time(9, 0, 0, 1)),
        ((timedelta(1), timedelta(2)), timedelta(0), timedelta(1, 0, 1)),
        ((Colour.RED, Colour.BLUE), "red", Colour.BLUE),
        ((1, None), 1, None),
        ((None, 1), None, 0),
    ],
)
def test_the_nearest_value_of_each_kind(trained, value, nearest):
    (way,) = ft.counterfactuals(ft.build(column(trained, "ab")), {"x": value}, label="b")
    assert repr(way.example["x"]) == repr(nearest)


def test_a_nested_record_can_be_fixed_whole():
    tree = ft.build(table("ab", route=[{"km": 1}, {"km": 9}]))
    (way,) = ft.counterfactuals(tree, {"route": {"km": 1}}, label="b")
    assert dict(way.example) == {"route.km": 6}
    assert not ft.counterfactuals(tree, {"route": {"km": 1}}, label="b", fixed="route")


def test_a_frame_of_one_row_is_refused():
    with pytest.raises(ft.DataError, match="one record, not a frame"):
        ft.counterfactuals(LOANS, pd.DataFrame([{"income": 20, "age": 20}]), label="approve")


@pytest.mark.parametrize(
    ("condition", "value", "nearest"),
    [
        (ft.Between("x", at_least=18), 3, 18),
        (ft.Between("x", below=18), 30, 17),
        (ft.Between("x", below=Decimal("2.50")), Decimal(3), Decimal("2.49")),
        (ft.Between("x", excluding=["a", "other"]), "a", "other 1"),
    ],
)
def test_the_nearest_value_in_a_written_condition(condition, value, nearest):
    tree = ft.Split("x", [ft.Branch(condition, ft.Leaf("b"))], "a")
    assert ft.counterfactuals(tree, {"x": value}, label="b")[0].example["x"] == nearest


def test_a_very_deep_tree():
    assert len(ft.counterfactuals(chain(3000), {"x": 0}, label="b")) == 1500


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "Approve"}, "not a label"),
        ({"fixed": ["Age"]}, "Did you mean 'age'"),
        ({"within": [ft.Between("aeg", 18)]}, "within names 'aeg'.*Did you mean 'age'"),
        ({"fixed": None}, "names of features"),
        ({"within": {"age": 30}}, "takes conditions"),
        ({"within": [ft.Between("age", date.min, None)]}, "can't be compared"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ft.DataError, match=message):
        ft.counterfactuals(LOANS, {"income": 20, "age": 20}, **{"label": "approve"} | options)
