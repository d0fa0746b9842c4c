"""A monotone tree is so for every pair of records, and under every pruning."""

import warnings
from datetime import date, timedelta
from random import Random

import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from foldtree import regression as rt
from tests.learn.support import (
    GRADES,
    KINDS,
    bumpy,
    door,
    falls,
    features_of,
    few_examples,
    learn,
    size,
)

pytestmark = pytest.mark.filterwarnings("ignore:The tree is one leaf")
ORDERS = {"grade": GRADES}


def ways(kind):
    if kind == "regression":
        return {"x": "up", "grade": "up", "z": "down"}
    return {"x": "yes", "grade": "yes", "z": "no"}


def repeated(outcomes, times=40):
    return [ft.Sample({"x": x}, y) for x, y in enumerate(outcomes)] * times


@pytest.mark.parametrize("kind", KINDS)
def test_the_oracle_catches_a_free_tree_and_the_rule_costs_it_little(kind):
    samples = bumpy(kind, 1, 500)
    rule = {"x": ways(kind)["x"]}
    assert falls(learn(kind, samples), "x", rule["x"])
    tree = learn(kind, samples, monotone=rule)
    assert not falls(tree, "x", rule["x"])
    assert "x" in features_of(tree) and size(tree) > 3


@pytest.mark.parametrize("kind", KINDS)
@few_examples
@given(
    seed=st.integers(0, 999),
    names=st.sets(st.sampled_from(["x", "grade", "z"]), min_size=1),
    table=st.fixed_dictionaries(
        {
            "rows": st.sampled_from([200, 25, 400]),
            "gaps": st.sampled_from([0.1, 0]),
            "weights": st.sampled_from([(1,), (0.3, 1, 7)]),
            "labels": st.sampled_from([2, 3]),
        }
    ),
    limits=st.sampled_from([{}, {"max_leaves": 6}, {"max_depth": 3, "min_leaf": 8}]),
    has_previous=st.booleans(),
)
def test_no_record_fares_worse_with_more(kind, seed, names, table, limits, has_previous):
    samples, rules = bumpy(kind, seed, **table), {name: ways(kind)[name] for name in names}
    if has_previous:
        limits = limits | {"previous": door(kind).build(samples[::2], max_depth=3)}
    if kind != "regression" and seed % 2:
        limits = limits | {"class_weight": {"no": 2}}
    with warnings.catch_warnings(action="ignore", category=ft.FoldtreeWarning):
        tree = learn(kind, samples, monotone=rules, ordered=ORDERS, **limits)
    assert size(tree) <= limits.get("max_leaves", len(samples))
    budgets = {1 + size(tree) * third // 3 for third in (1, 2)}
    for one in {tree, *(door(kind).prune(tree, max_leaves=most) for most in budgets)}:
        for name, way in rules.items():
            assert not falls(one, name, way, ORDERS)


@pytest.mark.parametrize("noise", [0, 1])
def test_the_rule_holds_across_subtrees_by_asking_the_other_feature_first(noise):
    means = {(0, 0): 0, (0, 1): 10, (1, 0): 11, (1, 1): 5}
    draw, cells = Random(0), [*means.items()] * 50
    samples = [ft.Sample({"x": x, "z": z}, draw.gauss(y, noise)) for (x, z), y in cells]
    assert falls(rt.learn(samples), "x", "up")
    tree = rt.learn(samples, monotone={"x": "up"})
    assert rt.evaluate(tree, samples).r2 > 0.75 and not falls(tree, "x", "up")


@pytest.mark.parametrize("times", [10, 40, 500])
@pytest.mark.parametrize("sign", [1, -1])
def test_values_that_obey_the_rule_are_fitted_exactly(sign, times):
    values = [sign * y for y in (-8, -1, 0, 1, 8)]
    tree = rt.learn(repeated(values, times), monotone={"x": "up" if sign > 0 else "down"})
    assert [leaf.value for leaf in rt.leaves(tree)] == values


def test_values_that_only_go_against_it_give_one_leaf_and_a_warning_once_that_is_clear():
    assert size(rt.learn(repeated([3, 2, 1, 0], 1), monotone={"x": "up"})) == 1
    with pytest.warns(ft.FoldtreeWarning, match="run against the rule for 'x'"):
        assert size(rt.learn(repeated([3, 2, 1, 0]), monotone={"x": "up"})) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_no_rules_give_the_same_file(kind):
    samples = bumpy(kind, 2, 100)
    assert ft.to_json(learn(kind, samples, monotone={})) == ft.to_json(learn(kind, samples))


def test_missing_is_outside_the_order():
    samples = repeated([1, 2]) + [ft.Sample({"x": None}, 9)] * 40
    for missing in (9, -9):
        samples[-40:] = [ft.Sample({"x": None}, missing)] * 40
        tree = rt.learn(samples, monotone={"x": "up"})
        assert rt.predict(tree, {"x": None}).value == missing


@pytest.mark.parametrize(
    "values", [[False, True], [date(2024, 1, 1), date(2024, 6, 1)], [timedelta(0), timedelta(1)]]
)
def test_any_kind_with_an_order_can_have_a_rule(values):
    samples = [ft.Sample({"x": x}, y) for x, y in zip(values, "ab", strict=True)] * 9
    assert size(ft.learn(samples, monotone={"x": "b"}, objective="probability")) == 2
    with pytest.warns(ft.FoldtreeWarning, match="run against"):
        assert size(ft.learn(samples, monotone={"x": "a"}, objective="probability")) == 1


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("label", {"monotone": ["x"]}, "Give a mapping"),
        ("label", {"monotone": {"xx": "yes"}}, "monotone.*'xx'"),
        ("label", {"monotone": {"x": "up"}}, "not a label.*'no', 'yes'"),
        ("label", {"monotone": {"x": ["yes"]}}, "not a label"),
        ("label", {"monotone": {"hue": "yes"}}, "no order.*ordered="),
        ("label", {"monotone": {"x": "yes"}, "categorical": ["x"]}, "no order"),
        ("label", {"monotone": {"x": "yes"}, "ignore": ["x"]}, "Stop leaving it out"),
        ("label", {"monotone": {"x": "yes"}, "group": "x"}, "Stop leaving it out"),
        ("regression", {"monotone": {"x": 1}}, "'up' or 'down'"),
    ],
)
def test_a_bad_rule_is_refused_with_its_remedy(kind, options, message):
    with pytest.raises(ft.DataError, match=message):
        learn(kind, bumpy(kind, 0, 40), **options)


def test_a_question_that_must_stay_may_not_break_the_rule():
    samples = repeated([3, 2, 1, 0])
    with pytest.raises(
        ft.DataError, match="'x ≤ 1', which must stay, in these samples goes against"
    ):
        rt.learn(samples, start=rt.ask(samples, "x", 1), monotone={"x": "up"})
    with pytest.raises(ft.DataError, match="sends no sample to 'x > 7'"):
        rt.learn(samples, start=rt.ask(samples, "x", 7), monotone={"x": "down"})
    with pytest.raises(ft.DataError, match="gives some values no branch"):
        rt.learn(samples, start=rt.ask(samples, "x", categorical="x"), monotone={"x": "down"})
