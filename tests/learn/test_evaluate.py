import math
import pickle
import warnings
from collections import Counter
from enum import Enum

import numpy as np
import polars as pl
import pytest
from attrs import asdict
from hypothesis import given, settings, strategies as st
from sklearn import metrics
from sklearn.metrics import roc_auc_score

import foldtree as ft
from foldtree._score.evaluation import pooled
from tests.examples import chain, column, table
from tests.strategies import Colour, problems, tables

GOLF = ft.build(ft.golf())


@settings(max_examples=settings.default.max_examples // 2)
@given(problems(weighted="any", min_rows=10, hostile=False))
def test_scores_are_those_of_scikit_learn(problem):
    samples = [one for one in problem[0] if one.weight]
    tree = ft.build(samples[::2], **problem[1] | {"class_weight": "balanced"})
    found = ft.evaluate(tree, problem[0])
    predictions = [ft.predict(tree, one.features) for one in samples]
    actual = [found.labels.index(one.label) for one in samples]
    guessed = [found.labels.index(ft.best_guess(one)) for one in predictions]
    weights = [one.weight for one in samples]

    def theirs(score, guesses=guessed, **options):
        with warnings.catch_warnings(action="ignore"):
            return pytest.approx(score(actual, guesses, sample_weight=weights, **options))

    every = {"labels": range(len(found.labels))}
    assert found.accuracy == theirs(metrics.accuracy_score)
    assert found.balanced_accuracy == theirs(metrics.balanced_accuracy_score)
    assert list(found.precision.values()) == theirs(metrics.precision_score, average=None, **every)
    assert list(found.recall.values()) == theirs(metrics.recall_score, average=None, **every)
    assert found.confusion == theirs(metrics.confusion_matrix, **every)
    totals = ft.Counts(zip(actual, weights, strict=True))
    assert found.baseline == theirs(metrics.accuracy_score, [ft.majority(totals)] * len(actual))
    for kind, counted in ((ft.Unseen, found.unseen), (ft.Missing, found.missing)):
        expected = Counter()
        for prediction, weight in zip(predictions, weights, strict=True):
            if isinstance(prediction, kind):
                expected[prediction.feature] += weight
        assert dict(counted) == pytest.approx(expected)


@given(st.permutations(range(12)))
def test_the_order_of_rows_does_not_even_change_the_rounding(order):
    samples = column([at % 2 for at in range(12)], "aab" * 4, [0.1 * 1.7**at for at in range(12)])
    assert ft.evaluate(chain(1), [samples[at] for at in order]) == ft.evaluate(chain(1), samples)


def test_the_printed_table():
    tree = ft.build(table(["no", "yes", "日本"], sky=["a", "b", "c"]))
    samples = table(["no", "no", "yes", "yes", "a\nb"], [3, 1, 2, 1, 1], sky=[*"aba", None, "z"])
    assert str(ft.evaluate(tree, samples)).splitlines() == [
        "accuracy           37.5%  (3 of 8)",
        "balanced accuracy  25.0%",
        "majority baseline  50.0%  (always no)",
        "AUC                0.499",
        "Brier score        1.000  (0.594 from the overall shares)",
        "unseen values          1  (sky: 1)",
        "missing values         1  (sky: 1)",
        "",
        r"actual  rows  precision  recall  → 'a\nb'  → no  → yes  → 日本",
        r"'a\nb'     1          -    0.0%         0     1      0       0",
        r"no         4      42.9%   75.0%         0     3      1       0",
        r"yes        3       0.0%    0.0%         0     3      0       0",
        r"日本       0          -       -         0     0      0       0",
    ]


def test_many_labels_print_without_the_matrix():
    samples = column(range(13), range(13))
    assert "→" not in str(ft.evaluate(ft.build(samples), samples))
    assert "→ 11" in str(ft.evaluate(ft.build(samples[:12]), samples[:12]))


def test_it_is_a_frozen_value():
    found = ft.evaluate(GOLF, iter(ft.golf()))
    found.recall.clear()
    assert (found.total, found.recall) == (14, {False: 1, True: 1})
    assert {pickle.loads(pickle.dumps(found))} == {ft.evaluate(GOLF, ft.golf())}
    with pytest.raises(AttributeError):
        found.labels = ()


def test_labels_match_as_categories_do():
    members, values = [Colour.RED, Colour.BLUE], ["red", "blue"]
    for grown, given_labels in ((members, values), (values, members), ([0, 1], [0.0, 1.0])):
        found = ft.evaluate(ft.build(column([0, 1], grown)), column([0, 1], given_labels))
        assert (found.accuracy, set(map(repr, found.labels))) == (1, set(map(repr, grown)))
    found = ft.evaluate(ft.build(column([0, 1], members)), column([0, 1], ["red", "green"]))
    assert found.labels == (Colour.RED, Colour.GREEN, Colour.BLUE)


def test_a_frame_gives_the_same_and_a_lacking_column_is_warned_about():
    frame = pl.DataFrame([{**asdict(one.features), "y": one.label} for one in ft.golf()] * 9)
    assert ft.evaluate(GOLF, ft.from_frame(frame, label="y")).confusion == ((45, 0), (0, 81))
    with pytest.warns(ft.FoldtreeWarning, match="no column 'windy'"):
        found = ft.evaluate(GOLF, ft.from_frame(frame.drop("windy"), label="y"))
    assert found.missing == ft.Counts({"windy": 45})


def test_labels_that_the_tree_never_saw_are_warned_about():
    with pytest.warns(ft.FoldtreeWarning, match=r"\['A', 'B'\], are not among .* \['a', 'b'\]"):
        assert ft.evaluate(chain(2), column([0, 1], "AB")).accuracy == 0


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([], "no samples"),
        (column([0, 1, 2], ["a", "a", None]), "label of sample 2 is missing"),
        (column([0, 1], ["a", 1]), "mixes kinds"),
        (column([0, 1], [0, 1]), "another kind"),
        (column([0], [Enum("Other", "ONE").ONE]), "another kind"),
        (column([0, 1], "ab", [1, -1]), "weight of sample 1"),
        (column(range(1001), map(str, range(1001))), "1,001 distinct labels"),
        (pl.DataFrame({"x": [1]}), "from_frame"),
    ],
)
def test_bad_samples_are_refused(samples, message):
    with pytest.raises(ft.DataError, match=message):
        ft.evaluate(chain(2), samples)


def test_swapped_arguments_are_refused():
    with pytest.raises(ft.DataError, match="Expected a tree"):
        ft.evaluate(ft.golf(), GOLF)


@given(tables(weighted="any", label_kinds=["text"], min_rows=8))
def test_auc_and_brier_are_those_of_each_predictions_shares(samples):
    samples = [one for one in samples if one.weight]
    tree = ft.build(samples[::2], max_depth=2)
    found, weights = ft.evaluate(tree, samples), [one.weight for one in samples]
    counts = [ft.predict(tree, one.features).counts for one in samples]
    shares = np.array([[one.probabilities[label] for label in found.labels] for one in counts])
    actual = np.array([[one.label == label for label in found.labels] for one in samples])
    squared = np.average(((shares - actual) ** 2).sum(axis=1), weights=weights)
    assert found.brier == pytest.approx(squared / (2 if len(found.labels) <= 2 else 1))
    if len(found.labels) == 1:
        assert math.isnan(found.auc) and "AUC" not in str(found)
    else:
        assert found.auc == pytest.approx(roc_auc_score(actual * 1, shares, sample_weight=weights))


def test_pooled_evaluations_score_as_one():
    golf, tree = ft.golf(), ft.build(ft.golf(), max_depth=1)
    whole = ft.evaluate(tree, golf)
    parts = pooled([ft.evaluate(tree, golf[:5]), ft.evaluate(tree, golf[5:])])
    assert (parts, str(parts)) == (whole, str(whole))


def test_an_evaluation_made_by_hand_is_equal_but_has_no_shares():
    found = ft.evaluate(chain(1), column([0, 1], "ab"))
    by_hand = ft.Evaluation(found.labels, found.confusion, found.unseen, found.missing)
    assert by_hand == found and math.isnan(by_hand.brier) and "Brier" not in str(by_hand)
