"""`ask` and `start=`: the user's questions stay, and so do the user's labels."""

import warnings
from datetime import date
from random import Random

import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from foldtree import regression as rt
from tests.examples import asked
from tests.learn.support import (
    GRADES,
    KINDS,
    bumpy,
    door,
    every_record,
    few_examples,
    learn,
    questions,
    size,
)
from tests.typing_support import check_types

pytestmark = pytest.mark.filterwarnings("ignore:The tree is one leaf")


@pytest.mark.parametrize("kind", ["label", "regression"])
@pytest.mark.parametrize("feature", ["x", "z", "hue", "grade"])
def test_ask_gives_the_features_best_split(kind, feature):
    samples = bumpy(kind, 0, 60, gaps=0.1)
    alone = [ft.Sample({feature: one.features[feature]}, one.label) for one in samples]
    measure = {} if kind == "regression" else {"criterion": "entropy"}
    best = door(kind).build(alone, max_depth=1, splits="subset", **measure)
    assert door(kind).ask(samples, feature) == best


@pytest.mark.parametrize(
    ("missing", "side"), [(0, "x ≤ 1.5 or missing"), (9, "x > 1.5 or missing")]
)
@pytest.mark.parametrize("module", [ft, rt])
def test_ask_cuts_where_it_is_told_and_finds_a_side_for_missing(module, missing, side):
    samples = [ft.Sample({"x": x}, y) for x, y in [(1, 0), (2, 9), (3, 9), (None, missing)]]
    tree = module.ask(samples, "x", 1.5)
    assert side in asked(tree) and module.recount(tree, samples) == tree


def test_ask_cuts_dates_and_follows_an_order():
    days = [ft.Sample({"day": date(2024, 1, day)}, day > 3) for day in range(1, 9)]
    assert asked(ft.ask(days, "day", date(2024, 1, 5))) == ["day ≤ 2024-01-05", "day > 2024-01-05"]
    grades = [ft.Sample({"g": g}, g == "fair") for g in ["poor", "poor", "fair", "fine"]]
    assert ft.ask(grades, "g", ordered={"g": GRADES}).branches[0].condition.values == ("poor",)


@pytest.mark.parametrize(
    ("feature", "at", "message"),
    [
        ("hew", None, "'hew'"),
        ("hue", 3, "can't be cut at 3"),
        ("x", "3", "can't be cut"),
        ("x", float("nan"), "can't be cut"),
        ("x", date(2024, 1, 1), "can't be cut"),
    ],
)
def test_ask_refuses_what_it_cannot_ask(feature, at, message):
    with pytest.raises(ft.DataError, match=message):
        ft.ask(bumpy("label", 0, 20), feature, at)


@pytest.mark.parametrize("kind", KINDS)
@few_examples
@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([150, 20]),
    weights=st.sampled_from([(1,), (0.3, 1, 7)]),
    chosen=st.sets(st.sampled_from(["budget", "depth", "group", "rule", "order", "previous"])),
)
def test_all_options_combine(kind, seed, rows, weights, chosen):
    samples = [
        ft.Sample({**one.features, "case": at // 3}, one.label, one.weight)
        for at, one in enumerate(bumpy(kind, seed, rows, gaps=0.05, weights=weights))
    ]
    module = door(kind)
    start = module.build(samples, max_depth=1 + seed % 2, ignore=["case", "x", "grade"])
    each = {
        "budget": {"max_leaves": size(start) + 2},
        "depth": {"max_depth": 3},
        "group": {"group": "case"},
        "rule": {"monotone": {"x": "up" if kind == "regression" else "yes"}},
        "order": {"ordered": {"grade": GRADES}},
        "previous": {"previous": module.build(samples[::2], max_depth=3 - seed % 3)},
    }
    options = {name: one for key in chosen for name, one in each[key].items()} | {"start": start}
    with warnings.catch_warnings(action="ignore", category=ft.FoldtreeWarning):
        tree = learn(kind, samples, **options)
        shuffled = learn(kind, Random(seed).sample(samples, rows), **options)
    assert questions(start) <= questions(tree)
    assert module.recount(tree, samples) == tree
    assert ft.to_json(shuffled) == ft.to_json(tree)
    assert size(tree) <= options.get("max_leaves", 999)
    assert ft.depth(tree) <= options.get("max_depth", 999)


def test_more_is_learned_below_a_useless_question():
    samples = [ft.Sample({"x": at % 20, "z": at % 3}, at % 20 > 11) for at in range(240)]
    tree = ft.learn(samples, start=ft.ask(samples, "z", 0))
    assert asked(tree) == ["z ≤ 0", "z > 0"]
    assert [asked(one.tree) for one in tree.branches] == [["x ≤ 11", "x > 11"]] * 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_branch_that_no_sample_takes_keeps_its_answer(kind):
    samples = bumpy(kind, 0, 80)
    start = door(kind).ask(samples, "x", 5)
    tree = learn(kind, [one for one in samples if one.features["x"] <= 5], start=start)
    guesses = [door(kind).best_guess(door(kind).predict(one, {"x": 8})) for one in (start, tree)]
    assert guesses[0] == guesses[1]
    assert door(kind).from_json(ft.to_json(tree)) == tree


def overridden(tree, records):
    results = map(ft.predictor(tree), records)
    return [one.label if getattr(one, "overridden", False) else None for one in results]


@few_examples
@given(st.integers(0, 999), st.sets(st.integers(0, 99), min_size=1, max_size=2))
def test_an_override_holds_for_exactly_the_same_records(seed, places):
    samples, later = bumpy("label", seed, 60), bumpy("label", seed + 1, 120, gaps=0.05)
    tree = ft.build(samples, max_depth=3, splits="subset")
    for place in places:
        leaf = place % size(tree)
        tree = ft.override(tree, leaf=leaf, label="yes" if place % 2 else "no")
    objective = "label" if seed % 2 else "probability"
    with warnings.catch_warnings(action="ignore", category=ft.FoldtreeWarning):
        results = [
            ft.prune(tree, leaf_cost=99),
            ft.prune_on(tree, later),
            ft.pruning_path(tree)[-1].tree,
            ft.simplify(tree),
            ft.recount(tree, later),
            ft.learn(later, start=tree, objective=objective),
            ft.learn(later, previous=tree, objective=objective),
            ft.learn(later, previous=tree, start=tree, max_leaves=size(tree)),
            ft.learn([one for one in later if one.label == "no"], previous=tree),
        ]
    records = every_record(tree) + [one.features for one in later]
    for result in results:
        loaded = ft.from_json(ft.to_json(result))
        assert overridden(loaded, records) == overridden(tree, records)


SAMPLES = bumpy("label", 0, 60)
STUMP = ft.ask(SAMPLES, "x", 0)
SET_BY_HAND = ft.override(STUMP, leaf=0, label="yes")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "x"}, "Expected a tree"),
        ({"previous": "model.json"}, "Expected a tree"),
        ({"start": rt.ask(bumpy("regression", 0, 9), "x")}, "start is a regression tree"),
        ({"start": STUMP, "ignore": ["x"]}, "start has a question about 'x'.*left out"),
        ({"start": STUMP, "group": "x"}, "start has a question about 'x'.*left out"),
        ({"start": STUMP, "max_leaves": 1}, "max_leaves is 1.*need 2"),
        ({"start": STUMP, "max_depth": 0}, "max_depth is 0 and it needs 1"),
        ({"start": STUMP, "min_leaf": 20}, "min_leaf is 20, but 'x ≤ 0'"),
        ({"start": STUMP, "ordered": {"x": range(9)}}, "threshold, and ordered"),
        ({"previous": SET_BY_HAND, "ignore": ["x"]}, "previous has a question about 'x'"),
        ({"previous": SET_BY_HAND, "max_leaves": 1}, "max_leaves is 1.*need 2"),
        ({"previous": SET_BY_HAND, "start": ft.ask(SAMPLES, "z")}, "differs .* override"),
        ({"previous": SET_BY_HAND, "start": ft.override(STUMP, leaf=0, label="no")}, "override"),
        ({"start": ft.ask([ft.Sample({"hue": x}, x) for x in (1, 2)], "hue")}, "No sample reaches"),
        ({"objective": "risk"}, "objective must be.*'probability'"),
        ({"group": "patient"}, "group.*'patient'"),
        ({"group": ["x"]}, "group takes the name of one feature"),
    ],
)
def test_bad_values_and_contradictions_are_refused_with_their_cause(options, message):
    with pytest.raises(ft.DataError, match=message):
        ft.learn(SAMPLES, **options)


def test_what_mypy_infers_under_the_new_options():
    check_types(
        """
        from enum import Enum
        from typing import Literal
        from attrs import frozen
        import foldtree as ft
        from foldtree import regression as rt

        class Grade(Enum):
            LOW = 1

        @frozen
        class Loan:
            income: int
            grade: Grade

        loans: list[ft.Sample[Loan, Literal["bad", "good"]]] = []
        prices = [ft.Sample(Loan(1, Grade.LOW), 2.5)]
        first, priced = ft.ask(loans, "income", 30), rt.ask(prices, "income")
        tree = ft.learn(
            loans, start=first, previous=first, monotone={"income": "good"}, group="grade",
            ordered={"grade": Grade, "size": ["s", "m"]}, objective="probability",
        )
        reveal_type(tree.label)  # is: Literal['bad'] | Literal['good']
        reveal_type(ft.flow(loans).then(ft.learn, start=first).value.label)  # is: Literal['bad'] | Literal['good']
        rising = rt.learn(prices, start=priced, monotone={"income": "up"})
        reveal_type(rising)  # is: RegressionSplit[Loan] | RegressionLeaf
        reveal_type(rt.cross_validate(prices, rt.learn, group="grade").r2)  # is: float
        reveal_type(ft.cross_validate(loans, ft.learn, time="income").auc)  # is: float
        ft.build(loans, ordered={"grade": Grade})
        ft.learn(loans, objective="risk")  # error: arg-type
        ft.learn(loans, start=priced)  # error: arg-type
        ft.learn(loans, monotone=["income"])  # error: arg-type
        rt.learn(prices, previous=tree)  # error: arg-type
        rt.learn(prices, monotone={"income": "good"})  # error: dict-item
        """  # noqa: E501
    )
