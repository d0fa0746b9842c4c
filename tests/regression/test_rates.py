"""Trees of events for each unit of exposure."""

import math
import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
from attrs import frozen
from hypothesis import given, strategies as st
from sklearn.metrics import d2_tweedie_score, mean_poisson_deviance
from sklearn.tree import DecisionTreeRegressor

import foldtree as ft
from foldtree import regression
from foldtree.sklearn import TreeRegressor


def policies(rows=4_000, seed=0):
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": draw.integers(18, 80, rows),
            "power": draw.random(rows),
            "area": draw.choice(list("abcd"), rows),
            "years": draw.uniform(0.1, 2, rows),
        }
    )
    rates = 0.2 * np.where(frame.age < 30, 3, 1) * np.where(frame.area.isin(["a", "c"]), 2, 1)
    return frame.assign(claims=draw.poisson(rates * frame.years))


def samples(frame, **options):
    return ft.from_frame(frame, label="claims", **options)


def questions(tree):
    return [rule.conditions for rule in regression.rules(tree)]


FRAME, LATER = policies(), policies(seed=1)
TREE = regression.learn(samples(FRAME), exposure="years")
ROWS = st.lists(
    st.tuples(st.integers(0, 5), st.sampled_from("abc"), st.integers(1, 9), st.integers(0, 4)),
    min_size=2,
    max_size=25,
).map(lambda rows: pd.DataFrame(rows, columns=["x", "hue", "years", "claims"]))


def deviance(frame, parts):
    rates = frame.groupby(parts).claims.transform("sum") / frame.groupby(parts).years.transform(
        "sum"
    )
    return mean_poisson_deviance(frame.claims, (rates * frame.years).clip(lower=1e-300))


@given(ROWS)
def test_the_first_question_saves_the_most_deviance_of_all(frame):
    tree = regression.build(samples(frame), exposure="years", splits="subset", max_depth=1)
    candidates = [frame.x <= cut for cut in range(6)] + [frame.hue == one for one in "abc"]
    reached = np.array(regression.predict_many(tree, frame).columns()["leaf"])
    least = min(deviance(frame, parts) for parts in candidates)
    assert deviance(frame, reached) == pytest.approx(least, abs=1e-9)


@given(ROWS, st.sampled_from(["multiway", "subset"]))
def test_the_array_engine_grows_the_tree_of_the_fold(frame, splits):
    options = {"exposure": "years", "splits": splits}
    trees = (
        regression.build(samples(frame), engine=one, **options) for one in ("records", "columns")
    )
    assert len(set(map(ft.to_json, trees))) == 1


def test_build_parts_the_rows_as_scikit_learns_poisson_tree_does():
    frame = FRAME.drop(columns="area")
    tree = regression.build(samples(frame), exposure="years", max_depth=2, min_leaf=100)
    peer = DecisionTreeRegressor(criterion="poisson", max_depth=2, min_samples_leaf=100)
    peer.fit(cells := frame[["age", "power"]], frame.claims / frame.years, frame.years)
    actual = [one.summary.events / one.summary.exposure for one in regression.leaves(tree)]
    own = np.take(actual, regression.predict_many(tree, cells).columns()["leaf"])
    assert own == pytest.approx(peer.predict(cells))


def test_learn_finds_the_rates_and_words_them():
    assert set(ft.importances(TREE)) == {"age", "area"} and len(regression.leaves(TREE)) == 4
    frame = pd.DataFrame({"x": [1, 1], "policy_years": [1_790, 2_000], "claims": [300, 11]})
    tree = regression.build(samples(frame), exposure="policy_years")
    assert ft.to_text(tree).endswith("0.082 per year (311 events in 3,790)")


def test_no_leaf_says_never():
    frame = pd.DataFrame({"x": [0, 1], "years": [100, 100], "claims": [0, 20]})
    low, high = regression.leaves(regression.build(samples(frame), exposure="years"))
    assert (low.value, high.value) == pytest.approx((1 / 110, 21 / 110))


@pytest.mark.parametrize("grow", [regression.learn, regression.build])
@pytest.mark.parametrize("unit", [365.25, 1e-6])
def test_the_unit_of_exposure_changes_no_question(grow, unit):
    options = {"exposure": "years", "max_depth": 4}
    old, new = (
        grow(samples(one), **options) for one in (FRAME, FRAME.assign(years=FRAME.years * unit))
    )
    assert questions(new) == questions(old) and new.value == pytest.approx(old.value / unit)


def test_plain_counts_and_churn():
    counts = regression.learn(samples(FRAME), exposure=1)
    assert counts.summary.exposure == len(FRAME) and "per row" in ft.to_text(counts)
    stay = np.random.default_rng(0).exponential(np.where(FRAME.age < 30, 1, 4))
    churn = FRAME.assign(years=np.minimum(stay, 2), claims=stay < 2)
    values = [
        one.value for one in regression.leaves(regression.learn(samples(churn), exposure="years"))
    ]
    assert values == pytest.approx([1, 1 / 4], rel=0.1)


def test_scores_find_the_exposure_in_the_settings():
    scores, rates = regression.evaluate(TREE, samples(LATER)), regression.predict_many(TREE, LATER)
    d2 = d2_tweedie_score(
        LATER.claims / LATER.years, rates.best_guesses, sample_weight=LATER.years, power=1
    )
    assert scores.d2 == pytest.approx(d2)
    assert scores.expected == pytest.approx(LATER.years @ np.array(rates.best_guesses))
    assert scores.actual.events == LATER.claims.sum() and "actual over expected" in str(scores)
    folds = regression.cross_validate(
        samples(FRAME), lambda some: regression.learn(some, exposure="years")
    )
    assert folds.d2 == pytest.approx(d2, abs=0.04)
    assert regression.recount(TREE, samples(LATER)).summary.events == LATER.claims.sum()
    assert regression.recount(TREE, samples(FRAME)) == TREE


def test_an_audit_sees_rates_change_but_not_shorter_policies():
    short = LATER.assign(
        years=LATER.years / 2, claims=np.random.default_rng(0).binomial(LATER.claims, 0.5)
    )
    assert not (report := regression.audit(TREE, samples(short))).alerts and "expected" in str(
        report
    )
    assert regression.audit(TREE, samples(LATER.assign(years=LATER.years / 2))).alerts


def test_a_diff_sets_rates_beside_each_rows_own_rate():
    def rate(claims):
        return regression.build(
            samples(pd.DataFrame({"years": [100], "claims": claims})), exposure="years"
        )

    rows = pd.DataFrame({"years": [10, 10, 2], "claims": [1, 1, 1]})
    (change,) = regression.diff(rate(50), rate(10), on=samples(rows))
    assert (change.fixed, change.broken) == (2, 1)


def test_it_is_stored_and_exported_like_any_tree():
    assert regression.from_json(ft.to_json(TREE)) == pickle.loads(pickle.dumps(TREE)) == TREE
    rows = LATER.drop(columns=["years", "claims"])[:200]
    expected = regression.predict_many(TREE, rows).best_guesses
    exec(ft.to_python(TREE), module := {})
    assert tuple(map(module["predict"], rows.to_dict("records"))) == expected
    rows.to_sql("t", database := sqlite3.connect(":memory:"))
    found = database.execute(f"select {ft.to_sql(TREE, dialect='sqlite')} from t").fetchall()
    database.close()
    assert [one for (one,) in found] == pytest.approx(expected, rel=1e-15)


def test_the_other_options_work():
    start = regression.ask(samples(FRAME), "power", at=0.5, exposure="years")
    tree = regression.learn(samples(FRAME), start=start, monotone={"age": "down"}, max_leaves=5)
    assert tree.feature == "power" and tree.summary.exposure == pytest.approx(FRAME.years.sum())
    assert questions(regression.learn(samples(LATER), previous=TREE)) == questions(TREE)
    doubled = regression.learn(samples(FRAME.assign(n=2), weight="n"), exposure="years")
    assert doubled.summary.events == 2 * FRAME.claims.sum()


@pytest.mark.parametrize("job", [regression.learn, regression.build])
@pytest.mark.parametrize(
    ("years", "claims"), [(-1, 0), (math.nan, 0), (1, -1), (1, math.nan), (0, 1), (math.inf, 1)]
)
def test_a_bad_row_is_named(job, years, claims):
    frame = FRAME[:50].astype({"claims": float})
    frame.loc[7, ["years", "claims"]] = years, claims
    with pytest.raises(ft.DataError, match=r"[Ss]ample 7\b"):
        job(samples(frame), exposure="years")


def test_a_row_with_neither_is_no_row():
    padded = pd.concat([FRAME, LATER.assign(years=0.0, claims=0, area="z")])
    assert regression.learn(samples(padded), exposure="years") == TREE
    assert regression.evaluate(TREE, samples(padded)) == regression.evaluate(TREE, samples(FRAME))


def test_the_estimator_predicts_rates_and_scores_deviance():
    model = TreeRegressor(exposure="years").fit(FRAME.drop(columns="claims"), FRAME.claims)
    assert model.tree_ == TREE
    score = model.score(LATER.drop(columns="claims"), LATER.claims)
    assert score == pytest.approx(regression.evaluate(TREE, samples(LATER)).d2)


def test_the_review_page_gives_the_unit_and_the_expected_events():
    page, scores = (
        ft.to_html(TREE, on=samples(LATER), by="area"),
        regression.evaluate(TREE, samples(LATER)),
    )
    assert "rate of claims per year" in page and "D²" in page and "R²" not in page
    assert (
        f"have {LATER.claims.sum():,} events, and the tree expects {scores.expected:,.0f}." in page
    )


@frozen
class Driver:
    age: int


@pytest.mark.parametrize("exposure", [None, "years"])
def test_a_value_that_is_written_by_hand_stays(exposure):
    def step(tree):
        yield (tree := regression.learn(samples(FRAME), start=tree))
        yield (tree := regression.recount(tree, samples(LATER)))
        yield (tree := regression.learn(samples(FRAME), previous=tree))
        yield regression.prune(tree, max_leaves=2)

    rest = regression.learn(samples(FRAME), exposure=exposure, max_leaves=1)
    written = regression.from_function(
        lambda one: 9.5 if one.age < 21 else rest, record=Driver, fallback=7
    )
    for tree in (written, *step(written)):
        assert regression.predict_many(tree, [{"age": 20, "area": "a"}, {}]).best_guesses == (
            9.5,
            7,
        )
        assert regression.from_json(ft.to_json(tree)) == pickle.loads(pickle.dumps(tree)) == tree
        assert "set by hand" in ft.to_text(tree) and "manual" not in ft.to_json(tree)
    assert regression.leaves(tree)[0].summary.events == pytest.approx(
        FRAME.claims[FRAME.age < 21].sum()
    )
    assert ft.importances(tree) == {"age": 1} and "set by hand" in ft.to_html(
        tree, on=samples(LATER)
    )
    assert not regression.audit(tree, samples(LATER)).alerts


def test_a_graft_keeps_the_unit_or_is_refused():
    days = samples(FRAME.assign(days=FRAME.years * 365))
    with pytest.raises(ft.DataError, match="different units"):
        ft.graft(TREE, regression.ask(days, "power", exposure="days"), at=2)
    grafted = ft.graft(TREE, regression.ask(days, "power", exposure="years"), at=2)
    assert all("per year" in str(rule) for rule in regression.rules(grafted))


@pytest.mark.parametrize("weight", [1, 50])
def test_the_review_page_gives_away_no_rows_number(weight):
    rows = [
        ft.Sample({"age": age, "name": "many"}, 10 * (age > 50), weight) for age in range(20, 80)
    ]
    alone = ft.Sample({"age": 70, "name": "alone"}, 98_700, weight)
    page = ft.to_html(regression.build(rows), on=[*rows[:30], alone], by="name")
    assert "too few to show" in page and "98,700" not in page and "alone" not in page
