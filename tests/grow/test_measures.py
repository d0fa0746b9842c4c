import math
from collections import Counter

import pytest
from hypothesis import given, settings

import foldtree as ft
from tests.examples import column, table
from tests.grow import brute_force
from tests.strategies import Colour, problems


@pytest.mark.parametrize(
    ("labels", "gini", "bits"),
    [
        ([], 0, 0),
        (["one", "one"], 0, 0),
        (["one", "two"], 0.5, 1),
        (list("abcde"), 0.8, math.log2(5)),
        (ft.Counts({"a": 0.5, "b": 1.5}), 0.375, 2 - 0.75 * math.log2(3)),
    ],
)
def test_gini_and_entropy(labels, gini, bits):
    assert ft.gini(labels) == pytest.approx(gini)
    assert ft.entropy(labels) == pytest.approx(bits)
    assert ft.entropy(labels, base=math.e) == pytest.approx(bits * math.log(2))


def test_majority_breaks_ties_by_label_order():
    assert ft.majority(iter("abb")) == "b"
    assert ft.majority([1, 0]) == 0
    assert ft.majority([Colour.AMBER, Colour.RED]) is Colour.RED
    assert ft.majority(ft.Counts({"a": 1, "b": 1.5})) == "b"
    with pytest.raises(ft.DataError, match="no labels"):
        ft.majority([])


@pytest.mark.parametrize("measure", [ft.gini, ft.entropy, ft.majority])
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (3, "iterable of labels"),
        (["a", None], "missing"),
        (["a", 1], "mixes"),
        ([[1]], "can't hold"),
        (Counter("abbb"), "Counts"),
    ],
)
def test_bad_labels_are_refused(measure, labels, message):
    with pytest.raises(ft.DataError, match=message):
        measure(labels)


@pytest.mark.parametrize("base", [1, 0, -2, math.nan, math.inf, "e"])
def test_a_bad_base_is_refused(base):
    with pytest.raises(ft.DataError, match=r"^base"):
        ft.entropy("ab", base=base)


def test_golf():
    expected = {"outlook": 0.3429, "temp": 0.4405, "humidity": 0.3673, "windy": 0.4286}
    assert {name: round(ft.split_impurity(ft.golf(), name), 4) for name in expected} == expected
    assert round(ft.gain(ft.golf(), "outlook"), 4) == 0.2467
    assert round(ft.gain(ft.golf(), "outlook", criterion="gain_ratio"), 4) == 0.1564


def test_ordered_categorical_and_subset_splits_measure_differently():
    samples = column([0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 0, 1])
    subset = {"categorical": ["x"], "splits": "subset"}
    for options, nats in [({}, 0.3183), ({"categorical": ["x"]}, 0.4621), (subset, 0.3183)]:
        assert round(ft.gain(samples, "x", base=math.e, **options), 4) == nats
        left = ft.split_impurity(samples, "x", criterion="entropy", base=math.e, **options)
        assert left == pytest.approx(math.log(2) - nats, abs=1e-4)


@pytest.mark.parametrize("criterion", ["gini", "gain_ratio", ft.gini])
def test_base_leaves_a_measure_without_units_alone(criterion):
    in_bits = ft.gain(ft.golf(), "outlook", criterion=criterion)
    assert ft.gain(ft.golf(), "outlook", criterion=criterion, base=10) == pytest.approx(in_bits)


def test_a_feature_that_separates_nothing_gains_nothing():
    samples = table("ab", x=[1, 1], unusable=[[], []])
    assert ft.gain(samples, "x") == ft.gain(samples, "x", criterion="gain_ratio") == 0
    assert ft.split_impurity(samples, "x") == 0.5


def test_a_feature_is_named_as_everywhere_else():
    assert ft.gain([ft.Sample({0: 1}, "a"), ft.Sample({0: 2}, "b")], 0) == 1
    with pytest.raises(ft.DataError, match="Did you mean 'windy'"):
        ft.gain(ft.golf(), "wind")


@settings(max_examples=settings().max_examples // 2)
@given(problems(limits=False, weighted="any"))
def test_measures_are_those_of_the_brute_force_split(problem):
    samples, options = problem
    options = {name: one for name, one in options.items() if name != "class_weight"}
    options["criterion"] = options["criterion"].replace("gain_ratio", "entropy")
    rows, feature = brute_force.rows_of(samples), min(samples[0].features)
    offer = brute_force.best_offer(rows, feature, options)
    before = brute_force.impurity(brute_force.by_label(rows, "vote").values(), options["criterion"])
    drop = offer.gain if offer else 0
    assert ft.gain(samples, feature, **options) == pytest.approx(drop)
    assert ft.split_impurity(samples, feature, **options) == pytest.approx(before - drop)
