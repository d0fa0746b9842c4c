"""Trees that are written by hand: exact bounds, any other category, and no counts."""

import json
import math
import pickle
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from hypothesis import given

import foldtree as ft
from tests.conditions_oracle import inside, meets
from tests.written import GRID, guesses, written_trees

DENY, ALLOW = ft.Leaf("deny"), ft.Leaf("allow")


def split(*conditions, **options):
    branches = [ft.Branch(*pair) for pair in zip(conditions, [DENY, ALLOW], strict=False)]
    return ft.Split(conditions[0].feature, branches, "refer", **options)


def adults(at=18, **options):
    return split(ft.Between("age", below=at), ft.Between("age", at_least=at), **options)


def walked(tree, row):
    while isinstance(tree, ft.Split):
        takers = [one.tree for one in tree.branches if meets(one.condition, row[tree.feature])]
        if not takers:
            break
        (tree,) = takers
    return tree.label


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (ft.Between("age", below=18), "age < 18"),
        (ft.Between("age", at_least=18, missing=True), "age ≥ 18 or missing"),
        (ft.Between("age", at_least=18, below=65), "18 ≤ age < 65"),
        (ft.Between("age", at_least=18, at_most=18), "age is 18"),
        (ft.Between("sky", excluding=["blue", "grey"]), "sky is anything but blue or grey"),
        (
            ft.Between("sky", missing=True, excluding=["blue"]),
            "sky is missing or anything but blue",
        ),
    ],
)
def test_words_and_repr(condition, words):
    assert str(condition) == words
    assert eval(repr(condition), {"Between": ft.Between}) == condition


@given(written_trees)
def test_every_way_to_predict_agrees_with_the_conditions(tree):
    expected, module = [walked(tree, row) for row in GRID], {}
    exec(ft.to_python(tree), module)
    assert guesses(tree) == expected
    assert guesses(tree, pd.DataFrame(GRID)) == expected
    assert guesses(ft.simplify(tree)) == expected
    assert list(map(module["predict"], GRID)) == expected


@given(written_trees)
def test_a_row_meets_the_rule_of_its_leaf_and_no_other(tree):
    rules = ft.rules(tree)
    for row in GRID[::7]:
        leaf = getattr(ft.predict(tree, row), "leaf", None)
        met = [at for at, rule in enumerate(rules) if inside(rule, row)]
        assert met == ([] if leaf is None else [leaf])


@given(written_trees)
@pytest.mark.filterwarnings("ignore:The model has a gap")
def test_it_is_stored_exactly(tree):
    assert ft.from_json(ft.to_json(tree)) == pickle.loads(pickle.dumps(tree)) == tree


@pytest.mark.parametrize(
    "values",
    [
        [17, 18, 19],
        [math.nextafter(0.1, 0), 0.1, math.nextafter(0.1, 1)],
        [Decimal("0.09"), Decimal("0.1"), Decimal("0.11")],
        [date(2025, 3, day) for day in (3, 4, 5)],
        [datetime(2025, 3, 4, microsecond=at) for at in (1, 2, 3)],
    ],
)
def test_a_bound_goes_with_the_values_above_it_in_a_column_of_any_kind(values):
    frame = pl.DataFrame({"age": values * 50})
    assert guesses(adults(values[1]), frame) == ["deny", "allow", "allow"] * 50


def test_a_rule_can_say_a_range_with_holes():
    inner = ft.Branch(ft.Between("age", excluding=[30, 70]), adults(65))
    rules = ft.rules(ft.Split("age", [inner], "refer"))
    assert str(rules[0]) == "If age is < 65 and anything but 30, then deny."
    assert [rules[0].conditions[0].holds(age) for age in (29, 30, 66)] == [True, False, False]


@pytest.mark.parametrize(
    "tree",
    [adults(), split(ft.Between("x", excluding="a")), split(ft.IsMissing("x"), overridden=True)],
)
def test_what_is_new_needs_version_3(tree):
    text = ft.to_json(tree)
    with pytest.raises(ft.ModelError, match='needs "version": 3'):
        ft.from_json(text.replace('"version": 3', '"version": 2'))


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ([ft.Between("x", at_most=1), ft.Between("x", at_least=1)], "overlap"),
        ([ft.OneOf("x", "a"), ft.Between("x", excluding="b")], "overlaps"),
        ([ft.OneOf("x", "a"), ft.OneOf("x", ["a", "b"])], "twice"),
        ([ft.OneOf("x", "a"), ft.OneOf("x", [])], "empty list"),
        ([ft.OneOf("x", "a"), ft.OneOf("y", "b")], "about 'y'"),
        ([ft.Between("x", at_least=1, below=1)], "no value meets"),
        ([ft.Between("x", 1, date.max)], "can't be compared"),
    ],
)
def test_a_split_refuses_bad_branches(conditions, message):
    with pytest.raises(ft.DataError, match=message):
        split(*conditions)


def test_a_split_refuses_what_is_no_branch_and_a_range_two_starts():
    with pytest.raises(ft.DataError, match="is a Branch"):
        ft.Split("x", [ft.Branch(ft.IsMissing("x"), "deny")], "deny")
    with pytest.raises(ft.DataError, match="two bounds"):
        ft.Between("x", 1, at_least=2)


def test_a_pickle_of_a_split_that_is_now_refused_still_opens():
    tree = adults()
    object.__setattr__(tree, "branches", tree.branches[:1] * 2)
    opened = pickle.loads(pickle.dumps(tree))
    assert ft.predict(opened, {"age": 3}).label == "deny"
    with pytest.raises(ft.ModelError, match="overlap"):
        ft.to_json(opened)


def test_with_no_counts_a_probability_is_undefined():
    tree, row, module = adults(), {"age": 3}, {}
    exec(ft.to_python(tree, probability="deny"), module)
    assert module["predict"](row) is None
    assert math.isnan(ft.predict(tree, row).counts.probabilities["deny"])
    assert math.isnan(ft.predict_many(tree, [row]).probabilities("deny")[0])
    assert json.loads(json.dumps(ft.to_dict(ft.predict(tree, row))))["probabilities"] is None
    assert ft.to_text(tree) == "age < 18 → deny\nage ≥ 18 → allow"
    assert math.isnan(ft.importances(tree)["age"])


def test_a_fallback_that_was_set_by_hand_says_so():
    assert ft.explain(ft.predict(adults(overridden=True), {})) == (
        "refer (set by hand) as a fallback, because age is missing, which no branch takes."
    )


def test_a_start_keeps_its_exact_bound_and_any_other_category():
    samples = [
        ft.Sample({"age": age, "kind": kind}, "deny" if age < 18 or kind == "a" else "allow")
        for age in range(10, 26)
        for kind in "abc"
    ]
    for start in (adults(), split(ft.OneOf("kind", "a"), ft.Between("kind", excluding="a"))):
        tree = ft.learn(samples, start=start)
        assert [one.condition for one in tree.branches] == [one.condition for one in start.branches]
        assert ft.recount(tree, samples) == tree
        assert ft.evaluate(tree, samples).accuracy == 1
