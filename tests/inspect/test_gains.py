"""`ks`, `gains` and `evaluate(by=)`, against SciPy and scikit-learn."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve

import foldtree as ft
from foldtree import regression
from tests.benchmarks.audit import population, samples
from tests.examples import column, leaf, table


def orders(seed, size=1500, **change):
    return population(np.random.default_rng(seed), size, **change)


TREE = ft.build(samples(orders(0)), max_depth=4, ignore=["town"])


@pytest.mark.parametrize("labels", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_ks_is_the_two_sample_statistic_of_the_shares(labels, seed):
    rows = ft.random_samples(size=400, features=3, values=4, labels=labels, seed=seed)
    tree, fresh = ft.build(rows[:200], max_depth=2), rows[200:]
    actual, predictions = np.array([one.label for one in fresh]), ft.predict_many(tree, fresh)
    expected = [
        ks_2samp(shares[actual == label], shares[actual != label], method="asymp").statistic
        for label in tree.counts
        for shares in [predictions.probabilities(label)]
    ]
    assert ft.evaluate(tree, fresh).ks == pytest.approx(np.mean(expected))


def test_the_gains_table_follows_the_roc_curve_of_weighted_rows():
    frame = orders(1, new=0.05).assign(n=np.random.default_rng(0).uniform(0.5, 3, 1500))
    gains = ft.evaluate(TREE, ft.from_frame(frame, label="label", weight="n")).gains[True]
    shares = ft.predict_many(TREE, frame).probabilities(True)
    false, true, cuts = roc_curve(
        frame.label, shares, sample_weight=frame.n, drop_intermediate=False
    )
    rate = np.average(frame.label, weights=frame.n)
    assert [one.predicted for one in gains] == pytest.approx(cuts[1:])
    assert [one.captured for one in gains] == pytest.approx(true[1:])
    assert [one.depth for one in gains] == pytest.approx((rate * true + (1 - rate) * false)[1:])
    assert gains[0].lift == pytest.approx(gains[0].actual / rate)


def test_the_gains_table_holds_the_calibration_curve():
    tree = ft.build(column("aabbcc", [True, False] * 3, [1, 19, 9, 11, 17, 3]))
    fresh = column("aaaabbbcc", [False, False, False, True, True, False, True, True, True])
    shares = ft.predict_many(tree, fresh).probabilities(True)
    actual, predicted = calibration_curve([one.label for one in fresh], shares, n_bins=10)
    gains = ft.evaluate(tree, fresh).gains[True][::-1]
    assert [one.actual for one in gains] == pytest.approx(actual)
    assert [one.predicted for one in gains] == pytest.approx(predicted)


def test_the_gains_of_numbers_are_sums_by_prediction():
    tree = regression.build(samples(orders(0, numeric=True)), max_depth=3, ignore=["town"])
    frame = orders(1, numeric=True)
    guesses = regression.predict_many(tree, frame).best_guesses
    sums = frame.groupby(np.array(guesses)).label.agg(["mean", "sum", "size"])[::-1]
    gains = pickle.loads(pickle.dumps(regression.evaluate(tree, samples(frame)))).gains
    assert [(one.predicted, one.rows) for one in gains] == list(sums["size"].items())
    assert [one.actual for one in gains] == pytest.approx(list(sums["mean"]))
    captured = sums["sum"].cumsum() / frame.label.sum()
    assert [one.captured for one in gains] == pytest.approx(list(captured))
    losses = regression.evaluate(tree, samples(frame.assign(label=frame.label - 0.1)))
    assert all(math.isnan(one.captured) for one in losses.gains)


@pytest.mark.parametrize("module", [ft, regression])
@pytest.mark.parametrize("by", ["carrier", "band"])
def test_each_group_is_scored_as_it_would_be_alone(module, by):
    frames = [orders(seed, numeric=module is regression, new=seed / 10) for seed in (0, 1)]
    tree = module.build(samples(frames[0]), max_depth=4, ignore=["town"])
    frame = frames[1].assign(band=frames[1].kg // 10, n=np.arange(1500) % 3)
    rows = ft.from_frame(frame[frame.n > 0], label="label", weight="n")
    found = module.evaluate(tree, ft.from_frame(frame, label="label", weight="n"), by=by)
    expected = {one: module.evaluate(tree, part) for one, part in ft.partition(rows, by).items()}
    assert list(found.items()) == list(expected.items())
    assert repr([one.gains for one in found.values()]) == repr(
        [one.gains for one in expected.values()]
    )


def test_by_needs_a_feature_with_few_values():
    with pytest.raises(ft.DataError, match=r"by names 'carier'.*carrier"):
        ft.evaluate(TREE, samples(orders(1)), by="carier")
    with pytest.raises(ft.DataError, match="1,500 groups, and the limit is 1,000"):
        ft.evaluate(TREE, samples(orders(1)), by="minutes")


def test_a_row_at_an_empty_node_is_scored_by_the_counts_above_it():
    below = {"p": leaf(a=9, b=1), "q": leaf(a=1, b=4), "r": ft.Leaf("b")}
    branches = [ft.Branch(ft.OneOf("x", [value]), one) for value, one in below.items()]
    fresh, is_b = table("abababb", x="ppqqrrr"), [0, 1, 0, 1, 0, 1, 1]
    shares = pd.Series(list("ppqqrrr")).map({"p": 0.1, "q": 0.8, "r": 1 / 3})
    scores = ft.evaluate(ft.Split("x", branches, "a", ft.Counts({"a": 10, "b": 5})), fresh)
    assert scores.auc == pytest.approx(roc_auc_score(is_b, shares))
    assert scores.brier == pytest.approx(brier_score_loss(is_b, shares))
    scores = ft.evaluate(ft.Split("x", branches, "a"), fresh)
    assert all(map(math.isnan, [scores.auc, scores.ks, scores.brier]))
    assert (scores.gains, scores.accuracy) == ({"a": (), "b": ()}, 4 / 7)
    assert "AUC" not in str(scores)
