"""What real tables do to a learner: small effects, outliers, weights, people and ids."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import foldtree as ft
from foldtree import regression as rt
from tests.benchmarks import robustness
from tests.learn.support import KINDS, door, features_of, learn, size

CELLS = [
    (kind, truth, name)
    for name, condition in robustness.CONDITIONS.items()
    if condition.size <= 3_000
    for kind, truth in product(condition.kinds, robustness.TRUTHS)
    if kind != "rates" or truth in ("step", "nothing")  # In so few rows, others are seldom clear.
]


@pytest.mark.parametrize(("kind", "truth", "condition"), CELLS[::5])
def test_a_planted_truth_is_found(kind, truth, condition):
    def is_found(seed):
        return robustness.trial(kind, truth, condition, seed)[1]

    assert is_found(0) or (is_found(1) and is_found(2))


def table(rows, seed=0):
    draw = np.random.default_rng(seed)
    return draw, pd.DataFrame(draw.random((rows, 3)), columns=list("xuv"))


def samples(frame, **columns):
    frame = frame.assign(**columns)
    return ft.from_frame(frame, label="y", weight="n" if "n" in frame else None)


def outcomes(kind, draw, shares):
    return (
        shares + draw.normal(0, 0.5, len(shares))
        if kind == "regression"
        else draw.random(len(shares)) < shares
    )


def cut_of(tree):
    assert (size(tree), tree.feature) == (2, "x")
    return tree.branches[0].condition.at_most


@pytest.mark.parametrize("cost", [False, True])
def test_a_doubled_claim_rate_that_explains_next_to_nothing(cost):
    draw, rows = table(60_000)
    claims = draw.poisson(np.where(rows.x < 0.3, 0.1, 0.05))
    y = claims * draw.lognormal(7, 1, len(rows)) if cost else claims
    assert cut_of(rt.learn(samples(rows.round(2), y=y))) == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_one_mistyped_target_hides_no_step_and_stays_in_the_means(seed):
    draw, rows = table(2_000, seed)
    y = np.where(rows.x > 0.5, 200, 100) + draw.normal(0, 5, 2_000)
    y[0] *= 100
    tree = rt.learn(samples(rows, y=y))
    assert cut_of(tree) == pytest.approx(0.5, abs=0.01)
    assert tree.value == pytest.approx(y.mean())


@pytest.mark.parametrize("seed", range(3))
def test_a_fivefold_effect_under_heavy_tails(seed):
    draw, rows = table(2_000, seed)
    y = np.where(rows.x > 0.5, 5, 1) * draw.lognormal(0, 2, 2_000)
    assert cut_of(rt.learn(samples(rows, y=y))) == pytest.approx(0.5, abs=0.1)


def test_extremes_that_the_features_explain_are_no_outliers():
    draw, rows = table(4_000)
    y = draw.normal(size=4_000) + 1e3 * (rows.x < 0.004) + 2e3 * (rows.x > 0.996)
    data = samples(rows, y=y)
    assert rt.evaluate(rt.learn(data), data).r2 > 0.999


@pytest.mark.parametrize("seed", range(12))
def test_no_row_falls_on_the_wrong_side_of_a_clean_step(seed):
    draw, rows = table(500, seed)
    y = np.where(rows.x > 0.5, 200, 100) + draw.normal(0, 5, 500) + seed % 2 * 30 * rows.u
    guesses = rt.predict_many(rt.learn(samples(rows, y=y)), rows).best_guesses
    assert abs(y - np.array(guesses)).max() < 50


def test_a_lone_question_is_the_one_that_ask_gives():
    draw, rows = table(5_000)
    data = samples(rows[["x"]].round(2), y=draw.random(5_000) < 0.6 * np.exp(-4 * rows.x))
    assert ft.learn(data, objective="probability", max_leaves=2) == ft.ask(data, "x")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("effect", [0, 0.5])
def test_the_scale_of_survey_weights_changes_no_question(kind, effect):
    draw, rows = table(500)
    rows = rows.assign(y=outcomes(kind, draw, 0.25 + effect * (rows.x > 0.5)))
    weights = draw.integers(500, 1_500, 500)
    trees = [learn(kind, samples(rows, n=weights / by)) for by in (1, 1_000, weights.sum())]
    assert [size(tree) for tree in trees] == [2 if effect else 1] * 3
    assert not effect or len(set(map(cut_of, trees))) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_of_counts_gives_the_tree_of_its_rows(kind):
    draw, rows = table(8_000)
    rows = (rows * 4).astype(int)
    rows = rows.assign(y=(draw.random(8_000) < 0.45 + 0.1 * (rows.x > 1)) * 1)
    tree = learn(kind, samples(rows.value_counts().reset_index(name="n")))
    assert cut_of(tree) == 1
    assert tree == learn(kind, samples(rows))


def test_a_rare_risk_in_a_table_of_millions():
    rows = pd.DataFrame(product(range(4), range(5), [False, True]), columns=list("xuy"))
    counts = np.where(rows.y, np.where(rows.x > 1, 200, 100), 1_000_000)
    assert cut_of(ft.learn(samples(rows, n=counts), objective="probability")) == 1


def people(kind, count, visits, seed=0):
    """Each person has an income and a luck of their own. Only x matters for new people."""
    draw, rows = table(count * visits, seed)
    person = np.arange(len(rows)) // visits
    luck = draw.choice([-0.35, 0.35], count)[person]
    income = draw.lognormal(10, 1, count).round()[person]
    y = outcomes(kind, draw, 0.35 + 0.3 * (rows.x > 0.5) + luck)
    return rows.assign(income=income, y=y), person


@pytest.mark.parametrize(
    ("kind", "score"), [("label", "accuracy"), ("probability", "auc"), ("regression", "r2")]
)
def test_people_are_not_learned_by_their_incomes(kind, score):
    rows, person = people(kind, 300, 8)
    tree = learn(kind, samples(rows))
    assert size(tree) <= 4 and tree.feature == "x"
    module, named = door(kind), samples(rows, person=person)
    found = module.cross_validate(samples(rows), module.build)
    true = module.cross_validate(named, module.build, group="person")
    assert getattr(found, score) == pytest.approx(getattr(true, score), abs=0.06)


@pytest.mark.parametrize(
    ("visits", "pattern"), [(3, "p{}@example.org"), (3, "Person {}"), (12, "p{}@example.org")]
)
def test_what_names_a_person_is_left_out_unless_it_is_asked_for(visits, pattern):
    draw, rows = table(60 * visits)
    person = np.arange(len(rows)) // visits
    data = samples(rows, who=list(map(pattern.format, person)), y=draw.random(60)[person] < 0.5)
    with pytest.warns(ft.FoldtreeWarning, match="'who' looks like an id"):
        assert size(ft.learn(data)) == 1
    assert features_of(ft.learn(data, categorical=["who"])) == {"who"}


def test_a_name_that_lies_within_one_person_is_an_id_however_many_rows_it_has():
    rows, person = people("label", 100, 12)
    with pytest.warns(ft.FoldtreeWarning, match="'name' looks like an id"):
        assert "name" not in features_of(ft.learn(samples(rows, name=[f"n{at}" for at in person])))


@pytest.mark.parametrize("kind", ["label", "probability", "number", "rate"])
def test_the_intervals_of_leaves_cover_the_truth(kind):
    def drawn(size, seed):
        draw, rows = table(size, seed)
        shares = 1 / (1 + np.exp(4 - 5 * rows.x - 3 * rows.u))
        ys = {"number": draw.normal(shares, 0.3), "rate": draw.poisson(shares)}
        return rows, shares, ys.get(kind, draw.random(size) < shares)

    (everyone, truth, _), covered = drawn(50_000, 99), []
    module, options = (ft, {"objective": kind}) if kind in ("label", "probability") else (rt, {})
    for seed in range(12):
        rows, _, y = drawn(600, seed)
        tree = module.learn(
            samples(rows, y=y), **options | ({"exposure": 1} if kind == "rate" else {})
        )
        means = truth.groupby(
            np.array(module.predict_many(tree, everyone).columns()["leaf"])
        ).mean()
        for rule, mean in zip(module.rules(tree), means, strict=True):
            low, high = rule.interval(True) if module is ft else rule.interval()
            covered.append(low <= mean <= high)
    assert np.mean(covered) >= 0.9 and len(covered) > 24
