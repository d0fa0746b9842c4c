import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from scipy.stats import ttest_1samp

import foldtree as ft
from foldtree import regression
from tests.benchmarks.audit import population, samples
from tests.conditions_oracle import inside
from tests.examples import chain, column, leaf
from tests.strategies import trees_with_queries


def orders(size, seed=1, **change):
    return population(np.random.default_rng(seed), size, **change)


TREE = ft.build(samples(orders(3000, 0)), max_depth=2, ignore=["town"])


@pytest.mark.filterwarnings("ignore:The records have no feature")
@given(trees_with_queries())
def test_each_leaf_counts_the_records_that_meet_its_rule(case):
    tree, rows = case
    report = ft.audit(tree, iter(rows))
    assert [one.rule for one in report.leaves] == list(ft.rules(tree))
    for one in report.leaves:
        met = sum(inside(one.rule, row) for row in rows)
        assert (one.rows, one.share, one.counts, one.rate) == (met, met / len(rows), None, None)
        assert one.training_share == pytest.approx(one.rule.counts.total / tree.counts.total)


def test_the_table_with_labels_and_weights():
    tree = ft.build(column([1, 2, 3], "abc", [6, 3, 1]))
    report = ft.audit(tree, column([1, 1, 2, None], "abba", [8, 2, 9, 1]))
    first = report.leaves[0]
    assert (first.counts, first.rate) == (ft.Counts({"a": 8, "b": 2}), 0.8)
    assert first.interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert str(report).splitlines() == [
        "leaf  rows  share  in training        hit rate now  in training  answer      if",
        "   0    10  50.0%        60.0%  80% (49% to 94.3%)         100%  a (6 of 6)  x ≤ 1",
        "   1     9  45.0%        30.0%  100% (70% to 100%)         100%  b (3 of 3)  1 < x ≤ 2",
        "   2     0   0.0%        10.0%                   -         100%  c (1 of 1)  x > 2",
        "",
        "No alerts on 20 rows, of which 1 reached no leaf.",
    ]
    assert (pickle.loads(pickle.dumps(report)), hash(report)) == (report, hash(report))


def test_a_hit_rate_stands_beside_that_of_training():
    tree = ft.build(column([1, 1, 2], "abb", [7, 3, 1]))
    tree = ft.recount(tree, column([1, 1], "ab", [7, 3]))
    lines = str(ft.audit(ft.relabel(tree, costs={("b", "a"): 5}), column([1, 2], "bb")))
    assert "100% (21% to 100%)          30%  b (3 of 10, by weights or costs)" in lines
    assert "100% (21% to 100%)            -  b  " in lines


@pytest.mark.parametrize("size", [200, 20_000])
def test_rows_like_the_training_rows_seldom_raise_an_alert(size):
    trees = [ft.build(samples(orders(1000, 100 + seed)), max_depth=6) for seed in range(20)]
    alerts = [ft.audit(tree, samples(orders(size, seed))).alerts for seed, tree in enumerate(trees)]
    assert sum(map(bool, alerts)) <= 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"unit": 60}, "minutes"),
        ({"new": 0.1}, "carrier has a value that no branch takes, such as 'e'"),
        ({"rate": 2}, "Overall, the label is True in 2"),
    ],
)
def test_a_change_is_named(change, words):
    assert words in ft.audit(TREE, samples(orders(400, **change))).alerts[0]


def test_a_frame_gives_what_its_records_do():
    frame = orders(300, unit=60)
    assert ft.audit(TREE, frame) == ft.audit(TREE, frame.to_dict("records"))
    assert "hit rate" not in str(ft.audit(TREE, frame))


def test_a_rate_that_moves_in_one_leaf_is_placed_there():
    old, new = (column([0, 0, 2, 2], "abab", [8100, 900, 1000 - b, b]) for b in (100, 200))
    assert ft.audit(ft.recount(ft.build(column([0, 2], "ab")), old), new).alerts == (
        "Where x > 1, the label is b in 20% of rows, against 10% in training.",
    )


def test_a_change_that_is_certain_but_small_raises_none():
    tree = ft.build(column([0, 1], "ab", [1e6, 1e6]))
    assert not ft.audit(tree, column([0, 1], "ab", [1.04e6, 0.96e6])).alerts
    assert ft.audit(tree, column([0, 1], "ab", [1.2e6, 0.8e6])).alerts == (
        "Overall, the branch (x ≤ 0) takes 60% of rows, against 50% in training.",
        "Overall, the label is a in 60% of rows, against 50% in training.",
    )


def test_missing_values_and_values_of_the_wrong_kind():
    frame = orders(300)
    (alert,) = ft.audit(TREE, frame.assign(minutes=frame.minutes.mask(frame.index < 60))).alerts
    assert "minutes is missing" in alert
    assert "minutes has a value" in ft.audit(TREE, frame.astype({"minutes": str})).alerts[0]
    with pytest.warns(ft.FoldtreeWarning, match="no column 'minutes'"):
        assert ft.audit(TREE, frame.drop(columns="minutes")).alerts


def test_a_lone_leaf_and_a_very_deep_tree():
    assert ft.audit(leaf(a=90, b=10), column([0, 0], "ab", [50, 50])).alerts
    assert ft.audit(chain(3000), column([None, 5000] * 50, "ab" * 50)).leaves[-1].rows == 50


@pytest.mark.parametrize("rows", [[], pl.DataFrame({"x": []}), {"x": 1}])
def test_no_rows_are_refused(rows):
    with pytest.raises(ft.DataError, match=r"no samples|no rows|one record"):
        ft.audit(chain(1), rows)


def test_subsets_of_rare_categories_flatter_their_leaves_and_raise_none():
    fresh = samples(orders(50_000))
    trees = [
        ft.build(samples(orders(1000, seed)), splits="subset", max_depth=3) for seed in range(2, 12)
    ]
    assert sum(bool(ft.audit(tree, fresh).alerts) for tree in trees) <= 1


def test_a_long_list_of_categories_is_cut_short():
    tree = ft.build(column([*"abcdefghz"], "aaaaaaaab", [50] * 8 + [400]), splits="subset")
    assert ft.audit(tree, [{"x": "a"}] * 200).alerts == (
        "Overall, the branch (x is a, b, c or one of 5 more) takes 100% of rows, against 50% in"
        " training.",
    )


def payments(frauds):
    """Give 200,000 payments, with three quarters of the frauds among the 1,000 large ones."""
    weights = [frauds / 4, 199_000 - frauds / 4, frauds * 3 / 4, 1000 - frauds * 3 / 4]
    return column([1, 1, 9, 9], ["fraud", "fine"] * 2, weights)


def test_a_rare_label_that_triples_is_named_and_shown():
    report = ft.audit(ft.build(payments(380)), payments(1140))
    assert report.alerts[:2] == (
        "Overall, the label is fraud in 0.57% of rows, against 0.19% in training.",
        "Where x > 5, the label is fraud in 86% of rows, against 28% in training.",
    )
    assert "fraud now" in str(report) and "0.14% (0.13% to 0.16%)       0.048%" in str(report)
    assert "0.19% of rows" in ft.audit(ft.build(payments(1140)), payments(380)).alerts[0]
    assert not ft.audit(ft.build(payments(380)), payments(410)).alerts


def test_a_rare_amount_that_triples_is_named():
    old, new = (column([1, 1], [0, 900], [200_000 - n, n]) for n in (380, 1140))
    assert "Overall, the mean is 5.1" in regression.audit(regression.build(old), new).alerts[0]


@pytest.mark.parametrize("cut", [0.05, 0.3, 0.5, 0.9])
@pytest.mark.parametrize("gaps_are_low", [False, True])
def test_missing_values_that_grow_are_named_though_a_branch_takes_them(cut, gaps_are_low):
    def incomes(seed, missing):
        income, luck = np.random.default_rng(seed).random((2, 10_000))
        is_low = np.where(luck < missing, gaps_are_low, income < cut)
        return pl.DataFrame({"income": np.where(luck < missing, np.nan, income), "label": is_low})

    tree = ft.build(samples(incomes(0, 0.001)))
    assert any(branch.condition.missing for branch in tree.branches)
    assert "In 41% of rows income is missing" in ft.audit(tree, incomes(1, 0.4)).alerts[0]
    steady = ft.build(samples(incomes(0, 0.4)))
    assert not ft.audit(steady, incomes(0, 0.4)).alerts
    moved = incomes(1, 0.001).with_columns(pl.col("income") ** (0.2 if not gaps_are_low else 5))
    assert not any("is missing." in one for one in ft.audit(tree, moved).alerts)


def test_a_tree_with_no_counts_alerts_only_on_rows_that_no_branch_takes():
    tree = ft.Split("x", [ft.Branch(ft.OneOf("x", [one]), ft.Leaf(one)) for one in "ab"], "a")
    report = ft.audit(tree, column("aaab" * 50, "abab" * 50))
    assert not report.alerts and "nan" not in str(report)
    assert np.isnan(report.leaves[0].training_share)
    assert "such as 'c'" in ft.audit(tree, [{"x": "a"}, {"x": "c"}]).alerts[0]


@pytest.mark.parametrize("size", [2, 3, 4, 10, 1000])
def test_a_leafs_mean_has_students_interval(size):
    values = np.random.default_rng(0).normal(size=size)
    rows = column([0] * size, values - values.mean())
    (found,) = regression.audit(regression.build(rows), rows).leaves
    expected = ttest_1samp(values - values.mean(), 0).confidence_interval()
    assert found.interval == pytest.approx(expected, rel=0.003)
