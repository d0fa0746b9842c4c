"""What works on a regression tree, whatever grew it."""

import json
import math
import pickle
from datetime import date
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from sklearn import metrics
from sklearn.tree import DecisionTreeRegressor

import foldtree as ft
import foldtree.dask
from foldtree import regression as rg
from foldtree._score.evaluation import regression_pooled
from tests.conditions_oracle import inside
from tests.examples import chain, column
from tests.strategies import queries, tables

pytestmark = pytest.mark.filterwarnings("ignore:The column .* is of the kind")


def counted(questions, samples):
    """Give a classification tree's questions the summaries of some samples."""

    def split(node, below):
        conditions = (branch.condition for branch in node.branches)
        return rg.Split(node.feature, map(rg.Branch, conditions, below), rg.Summary())

    return rg.recount(
        ft.fold(questions, leaf=lambda _: rg.Leaf(rg.Summary()), split=split), samples
    )


numeric = tables(label_kinds=["int", "float"], hostile=False, weighted="any")
STEP = counted(chain(1), column([0, 0, 1, 1], [1, 3, 10, 14]))


@given(numeric, st.data())
def test_every_way_of_predicting_gives_the_mean_of_the_rule_that_holds(samples, data):
    tree = counted(questions := ft.build(samples, max_depth=2), samples)
    rows = data.draw(queries(questions, wrong_kinds=True, absent=False)) * 9
    results = [rg.predict(tree, row) for row in rows]
    many = rg.predict_many(tree, pd.DataFrame(rows, dtype=object))
    assert results == list(map(rg.predictor(tree), rows)) == list(pickle.loads(pickle.dumps(many)))
    assert (
        many.best_guesses == tuple(map(rg.best_guess, results)) == (*many.columns()["prediction"],)
    )
    for row, result in zip(rows[:12], results, strict=False):
        assert ft.to_dict(result)["outcome"] == ft.to_dict(ft.predict(questions, row))["outcome"]
        if isinstance(result, rg.Predicted):
            rule = rg.rules(tree)[result.leaf]
            own = [
                one
                for one in samples
                if inside(rule, {k: v if v == v else None for k, v in one.features.items()})
            ]
            values, weights = [one.label for one in own], [one.weight for one in own]
            mean = np.average(values, weights=weights)
            spread = math.sqrt(np.average((values - mean) ** 2, weights=weights))
            assert inside(rule, row)
            assert (result.value, result.summary.spread) == pytest.approx((mean, spread), abs=1e-9)


@given(numeric)
def test_scores_are_scikit_learns_in_any_order_and_pooled(samples):
    samples = [one for one in samples if one.weight]
    tree = counted(questions := ft.build(samples, max_depth=1), samples)
    assert counted(questions, samples[::-1]) == tree == rg.recount(tree, samples)
    actual, weights = [one.label for one in samples], [one.weight for one in samples]
    guesses, found = rg.predict_many(tree, samples).best_guesses, rg.evaluate(tree, samples)
    assert rg.evaluate(tree, samples[::-1]) == found
    parts = [rg.evaluate(tree, part) for part in (samples[::2], samples[1::2]) if part]
    scores = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error}
    for name, score in (scores | {"r2": metrics.r2_score} if found.baseline else scores).items():
        expected = pytest.approx(score(actual, guesses, sample_weight=weights), abs=1e-9)
        assert getattr(found, name) == expected == getattr(regression_pooled(parts), name)


@given(numeric, st.data())
def test_a_diff_holds_just_the_records_whose_value_changes(samples, data):
    deep = ft.build(samples)
    old, new = counted(ft.build(samples, max_depth=1), samples), counted(deep, samples)
    rows = [
        {name: value if value == value else None for name, value in one.features.items()}
        for one in samples
        if one.weight
    ]
    changes = rg.diff(old, new, on=rows)
    for row in rows:
        pair = tuple(rg.best_guess(rg.predict(tree, row)) for tree in (old, new))
        assert [(one.old, one.new) for one in changes if inside(one, row)] == [pair] * (
            pair[0] != pair[1]
        )
    assert [one.rows for one in changes] == [sum(inside(one, r) for r in rows) for one in changes]


def test_the_words():
    assert ft.explain(rg.predict(STEP, {"x": 5})) == "≈ 12 ± 2 (2 rows), because x > 0."
    assert json.loads(json.dumps(ft.to_dict(rg.predict(STEP, {})))) == {
        "outcome": "missing",
        "value": None,
        "fallback": 7,
        "spread": pytest.approx(math.sqrt(27.5)),
        "leaf": None,
        "feature": "x",
        "reason": "≈ 7 ± 5.2 (4 rows) as a fallback, because x is missing, which training never"
        " saw.",
    }
    assert str(
        rg.evaluate(STEP, column([0, 1, None], [Decimal(2), Decimal(9), Decimal(7)]))
    ).splitlines() == [
        "R²              0.654  (3 rows)",
        "RMSE            1.732",
        "MAE                 1",
        "baseline RMSE   2.944  (always 6)",
        "missing values      1  (x: 1)",
    ]
    moved = rg.recount(STEP, column([0, 1], [2.00001, 12]))
    assert str(rg.diff(STEP, moved)).splitlines()[:2] == [
        "The value differs in 1 region:",
        "  If x ≤ 0, then 2 becomes 2.00001.",
    ]


@pytest.mark.parametrize("unit", [1e-200, 1e-9, 1e200, 1e307])
def test_tiny_and_huge_targets(unit):
    samples = column([0, 0, 1, 1], [unit * y for y in (1, 3, 10, 14)])
    tree = rg.recount(STEP, samples)
    assert [one.summary.spread / unit for one in rg.leaves(tree)] == pytest.approx([1, 2])
    assert rg.evaluate(tree, samples).r2 == pytest.approx(1 - 2.5 / 27.5)
    assert (ft.importances(tree), rg.audit(tree, samples).alerts) == ({"x": 1}, ())


def test_a_constant_target_and_a_leaf_with_no_rows():
    samples = column([0] * 100, [1000000.1] * 100)
    tree = rg.recount(STEP, samples)
    assert rg.leaves(tree) == (rg.Leaf(rg.Summary(100, 1000000.1)), rg.Leaf(rg.Summary(0, 12)))
    assert (rg.evaluate(tree, samples).r2, rg.evaluate(STEP, samples).r2) == (1, 0)
    assert tree.value == 1000000.1


def test_importances_are_scikit_learns():
    cells = np.random.default_rng(0).integers(0, 2, (200, 3))
    targets = cells @ [5, 2, 1] + 3 * cells[:, 0] * cells[:, 1]
    samples = [ft.Sample(dict(enumerate(row)), y) for row, y in zip(cells, targets, strict=True)]
    theirs = DecisionTreeRegressor(random_state=0).fit(cells, targets).feature_importances_
    shares = ft.importances(rg.build(samples))
    assert [shares[name] for name in "012"] == pytest.approx(theirs)


def test_an_audit_names_a_mean_that_moved():
    noise = np.random.default_rng(0).normal(size=(3, 400))
    xs = [0, 1] * 200
    old, same, new = (
        column(xs, np.multiply(xs, by) + one) for by, one in zip((5, 5, 7), noise, strict=True)
    )
    tree = rg.recount(STEP, old)
    assert rg.audit(tree, same).alerts == ()
    report = rg.audit(tree, new)
    assert report.alerts[-1] == "Where x > 0, the mean is 6.98, against 5 in training."
    assert report.leaves[1].summary.mean == pytest.approx(7 + noise[2, 1::2].mean())
    assert "mean now" in str(report)
    assert rg.audit(tree, [{"x": 1}] * 50).leaves[1].summary is None


def test_dask_gives_the_values():
    frame = dd.from_dict({"x": [0, 1, None]}, npartitions=2)
    assert list(foldtree.dask.predict(STEP, frame).compute()["prediction"]) == [2, 12, 7]


@pytest.mark.parametrize("label", [math.nan, math.inf, None, "3", date.min, 10**400])
def test_a_target_that_is_no_finite_number_is_refused_with_its_row(label):
    for function in (rg.evaluate, rg.recount, rg.audit):
        with pytest.raises(ft.DataError, match="sample 1 is"):
            function(STEP, column([0, 1], [1, label]))


def test_each_kind_of_tree_is_refused_where_the_other_is_needed():
    samples = column([0], [1])
    for module, tree, words in ((ft, STEP, "foldtree.regression"), (rg, chain(1), "foldtree")):
        for name in ("predictor", "leaves", "rules"):
            with pytest.raises(ft.DataError, match=words):
                getattr(module, name)(tree)
        for name in ("predict", "predict_many", "evaluate", "recount", "audit", "diff"):
            with pytest.raises(ft.DataError, match=words):
                getattr(module, name)(tree, samples)
    for refused in (
        lambda: ft.simplify(STEP),
        lambda: ft.best_guess(rg.predict(STEP, {})),
        lambda: ft.explain(rg.predict(STEP, {}), probability=1),
    ):
        with pytest.raises(ft.DataError, match="regression"):
            refused()


@given(numeric, st.sampled_from([1, 1e-9, 1e200]), st.sampled_from([0, 1e9]))
def test_recounting_on_the_training_samples_gives_the_built_tree(samples, unit, offset):
    samples = [ft.Sample(one.features, offset + one.label * unit, one.weight) for one in samples]
    tree = rg.build(samples)
    assert rg.recount(tree, samples) == tree
