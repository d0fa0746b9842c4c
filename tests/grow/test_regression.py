"""`regression.build` and `regression.prune`, against brute force and scikit-learn."""

import math
from datetime import time, timedelta
from fractions import Fraction
from itertools import product
from random import Random
from uuid import UUID

import numpy as np
import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from foldtree import regression
from tests.grow import brute_force
from tests.grow.test_engines import varied_table
from tests.grow.test_oracles import passes
from tests.regression_support import TARGETS, regressions

ENGINES = ["records", "columns"]
each_engine = pytest.mark.parametrize("engine", ENGINES)


def along_x(targets, xs=None, weights=None):
    xs, weights = xs or range(len(targets)), weights or [1] * len(targets)
    return [ft.Sample({"x": x}, *rest) for x, *rest in zip(xs, targets, weights, strict=True)]


def assert_one_tree(samples, **options):
    shuffled = Random(0).sample(samples, len(samples))
    first, *others = (
        regression.build(rows, engine=engine, **options)
        for rows, engine in [
            (samples, "records"),
            (samples, "columns"),
            *product([shuffled], ENGINES),
        ]
    )
    for other in others:
        assert (repr(other), ft.to_json(other)) == (repr(first), ft.to_json(first))
    return first


@given(regressions())
def test_both_engines_give_one_file_in_any_row_order(problem):
    assert_one_tree(problem[0], **problem[1])


@pytest.mark.parametrize("seed", range(12))
def test_both_engines_agree_on_tables_with_many_values(seed):
    draw, target = Random(seed), list(TARGETS.values())[seed % 6]
    samples = [ft.Sample(one.features, target(draw), one.weight) for one in varied_table(seed)]
    assert_one_tree(samples, splits=["subset", "multiway"][seed // 6], min_leaf=seed % 4)


@pytest.mark.parametrize(
    ("value", "options"),
    [
        (timedelta, {}),
        (time, {}),
        (lambda at: UUID(int=at), {"splits": "subset"}),
        ("dcba".__getitem__, {"ordered": {"x": list("dcba")}}),
    ],
)
def test_durations_times_uuids_and_ordered_categories(value, options):
    tree = assert_one_tree(along_x([1, 1, 5, 5], list(map(value, range(4)))), **options)
    assert len(regression.leaves(tree)) == 2
    assert [
        regression.best_guess(regression.predict(tree, {"x": value(at)})) for at in range(4)
    ] == [1, 1, 5, 5]


def mean_and_error(rows):
    mean = sum(row.weight * row.label for row in rows) / brute_force.weight_of(rows)
    return mean, sum(row.weight * (row.label - mean) ** 2 for row in rows)


def divisions(rows, options):
    """Yield every split that the limits allow, as the feature and the rows of each branch."""
    lightest = Fraction(options.get("min_leaf", 0)) * Fraction(1 - 1e-12)
    for feature in rows[0].cells.keys() - set(options.get("ignore", ())):
        values = sorted({row.cells[feature] for row in rows}, key=brute_force.rank)
        if not brute_force.is_categorical(feature, values, options):
            ways = brute_force.thresholds(values)
        elif options["splits"] == "subset":
            ways = brute_force.all_subsets(values)
        else:
            ways = brute_force.multiway(rows, feature, values, lightest)
        for groups in ways:
            sides = [brute_force.having(rows, feature, group) for group in groups]
            if min(map(brute_force.weight_of, sides)) >= lightest:
                yield sides


def check_every_node(tree, samples, options):
    def cells(sample):
        return {name: cell if cell == cell else None for name, cell in sample.features.items()}

    rows = [
        brute_force.Row(cells(one), Fraction(one.label), Fraction(one.weight), None)
        for one in samples
        if one.weight
    ]
    stack, close = [(tree, rows, 0)], Fraction(1, 10**10)
    while stack:
        node, rows, depth = stack.pop()
        (mean, error), weight = mean_and_error(rows), brute_force.weight_of(rows)
        spread = Fraction(node.summary.spread)
        assert node.summary.weight == float(weight)
        assert abs(Fraction(node.value) - mean) <= math.ulp(node.value) + spread * close
        assert abs(spread**2 * weight - error) <= error * close
        drops = [
            error - sum(mean_and_error(side)[1] for side in sides)
            for sides in divisions(rows, options)
        ]
        enough = Fraction(options.get("min_gain", 0)) * weight
        if isinstance(node, regression.Leaf):
            if error and depth != options.get("max_depth"):
                assert not drops or (enough and max(drops) < enough + error * close)
            continue
        sides = [
            [row for row in rows if passes(branch.condition, row.cells[node.feature])]
            for branch in node.branches
        ]
        assert sum(map(len, sides)) == len(rows) and error and depth != options.get("max_depth")
        assert min(map(brute_force.weight_of, sides)) >= options.get("min_leaf", 0) * (1 - 1e-11)
        drop = error - sum(mean_and_error(side)[1] for side in sides)
        assert drop >= max(*drops, enough) - error * close
        stack += zip([one.tree for one in node.branches], sides, [depth + 1] * 99, strict=False)


@given(regressions(max_rows=16))
def test_every_node_has_its_rows_summary_and_the_best_of_all_splits(problem):
    samples, options = problem
    if options["splits"] == "subset":
        options.pop("min_leaf", None)  # Where that binds, the search is not exact.
    check_every_node(regression.build(samples, engine="columns", **options), samples, options)


@pytest.mark.parametrize("far", [1e6, 1e12, -1e40])
def test_a_far_row_of_almost_no_weight_hides_nothing(far):
    targets, weights = [0, 1, 0.1, 1.1, 0.2, far], [1] * 5 + [1e-6 / far**2]
    samples, options = along_x(targets, "abcdef", weights), {"splits": "subset", "max_depth": 1}
    tree = assert_one_tree(samples, **options)
    check_every_node(tree, samples, options)
    assert set(tree.branches[0].condition.values) - {"f"} == set("ace")


@each_engine
def test_splits_are_scikit_learns_where_the_best_is_unique(engine):
    from sklearn.tree import DecisionTreeRegressor

    random = np.random.default_rng(0)
    cells = random.integers(0, 400, (300, 4)) / 4  # Exact in scikit-learn's float32.
    targets = np.sin(cells[:, 0] / 20) * cells[:, 1] + random.normal(0, 9, 300)
    weights = random.uniform(0.5, 3, 300)
    samples = map(ft.Sample, [dict(enumerate(row)) for row in cells], targets, weights)
    tree = regression.build(samples, engine=engine, min_leaf=weights.sum() / 50)
    theirs = DecisionTreeRegressor(min_weight_fraction_leaf=1 / 50, random_state=0)
    theirs.fit(cells, targets, weights)
    # Noise this fine ties only splits that divide the rows alike, so the leaves must be the same.
    assert len(regression.leaves(tree)) == theirs.get_n_leaves() > 30
    guesses = [
        regression.best_guess(regression.predict(tree, dict(enumerate(row)))) for row in cells
    ]
    assert guesses == pytest.approx(theirs.predict(cells))
    variances = sorted(leaf.summary.spread**2 for leaf in regression.leaves(tree))
    assert variances == pytest.approx(sorted(theirs.tree_.impurity[theirs.tree_.feature < 0]))


@each_engine
@pytest.mark.parametrize(("low", "high"), [(1e9, 1e9 + 1), (0, 1e-9), (0, 1e200), (0, 5e-324)])
def test_a_step_of_any_size_is_found(engine, low, high):
    tree = regression.build(along_x([low, low, high, high]), engine=engine)
    assert tree.branches[0].condition.at_most == 1
    summaries = [leaf.summary for leaf in regression.leaves(tree)]
    assert summaries == [regression.Summary(2, low, 0), regression.Summary(2, high, 0)]
    assert tree.summary.spread == (high - low) / 2


@each_engine
def test_equal_targets_are_one_leaf_of_exactly_their_value(engine):
    tree = regression.build(along_x([1000000.1] * 100), engine=engine)
    assert tree == regression.Leaf(regression.Summary(100, 1000000.1, 0))


@each_engine
def test_missing_values_join_the_side_that_they_resemble(engine):
    tree = regression.build(along_x([0, 10, 0, 0], [1, 2, None, None]), engine=engine)
    assert ft.to_text(tree) == "x ≤ 1 or missing → ≈ 0 (3 rows)\nx > 1 → ≈ 10 (1 row)"


@each_engine
@pytest.mark.parametrize("weights", [None, [0, 1, 1, 1]])
@pytest.mark.parametrize("bad", [math.nan, math.inf, -1e301, None, "3", 10**400], ids=type)
def test_a_bad_target_is_refused_with_its_row(engine, bad, weights):
    with pytest.raises(ft.DataError, match="label of sample 2 is"):
        regression.build(along_x([0, 1, bad, 3], weights=weights), engine=engine)


def prunings(tree):
    def split(node, below):
        conditions = [branch.condition for branch in node.branches]
        return [regression.Leaf(node.summary)] + [
            regression.Split(
                node.feature, tuple(map(regression.Branch, conditions, one)), node.summary
            )
            for one in product(*below)
        ]

    return ft.fold(tree, leaf=lambda leaf: [leaf], split=split)


@given(
    regressions(min_rows=8, max_rows=14, missing=False),
    st.sampled_from([0, 0.001, 0.03, 0.2]),
    st.sampled_from([None, 1, 2, 3, 5]),
)
def test_prune_gives_the_best_of_all_prunings_and_the_smallest(problem, share, max_leaves):
    def error(tree):
        summaries = [leaf.summary for leaf in regression.leaves(tree)]
        return sum(Fraction(one.weight) * Fraction(one.spread) ** 2 for one in summaries)

    tree = regression.build(problem[0], splits=problem[1]["splits"])
    whole = error(regression.Leaf(tree.summary))
    leaf_cost = float(min(whole * Fraction(share), 10**300))
    sizes = {one: len(regression.leaves(one)) for one in prunings(tree)}
    costs = {
        one: error(one) + Fraction(leaf_cost) * size
        for one, size in sizes.items()
        if size <= (max_leaves or size)
    }
    pruned = regression.prune(tree, leaf_cost=leaf_cost, max_leaves=max_leaves)
    assert costs[pruned] <= min(costs.values()) + whole / 10**10
    assert all(costs[one] > costs[pruned] for one in costs if sizes[one] < sizes[pruned])
