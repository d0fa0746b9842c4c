import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.tree import DecisionTreeClassifier

import foldtree as ft
from tests.pruning_support import chain, cut_at, leaf_of, prunings, size
from tests.strategies import trees

IMPURITY = {
    "gini": lambda shares: 1 - sum(share**2 for share in shares),
    "entropy": lambda shares: -sum(share * math.log2(share) for share in shares),
    "error": lambda shares: 1 - max(shares),
}


def mean_impurity(tree, criterion):
    return sum(
        IMPURITY[criterion](leaf.votes.probabilities.values()) * leaf.votes.total / tree.votes.total
        for leaf in ft.leaves(tree)
    )


@given(trees(hostile=False, max_rows=22), st.sampled_from(list(IMPURITY)))
def test_each_step_is_the_smallest_best_pruning_until_the_next(tree, criterion):
    path = ft.pruning_path(tree, criterion=criterion)
    assert path[0].alpha == 0
    assert size(path[-1].tree) == 1
    assert all(a.alpha < b.alpha and size(a.tree) > size(b.tree) for a, b in pairwise(path))
    scored = [(mean_impurity(one, criterion), size(one), one) for one in prunings(tree)]
    for step, end in zip(path, [*(step.alpha for step in path[1:]), 9], strict=True):
        for alpha in (step.alpha, step.alpha * 0.01 + end * 0.99):
            least = min(impurity + alpha * leaves for impurity, leaves, _ in scored)
            best = [one for cost, leaves, one in scored if cost + alpha * leaves < least + 1e-11]
            assert step.tree == min(best, key=size)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_figures_are_scikit_learns(criterion, class_weight):
    random = np.random.default_rng(0)
    table = random.integers(0, 1000, (400, 3))
    labels = np.digitize(table.sum(axis=1) + random.normal(0, 300, 400), [1000, 1600])
    weights = random.uniform(1, 2, 400)  # They leave no tied splits to be broken differently.
    factors = class_weight and {one: 1 / weights[labels == one].sum() for one in range(3)}
    options = {"criterion": criterion, "max_depth": 4}
    theirs = DecisionTreeClassifier(
        **options, class_weight=factors, random_state=0
    ).cost_complexity_pruning_path(table, labels, sample_weight=weights)
    samples = map(ft.Sample, (dict(enumerate(row)) for row in table), labels, weights)
    tree = ft.build(samples, **options, class_weight=class_weight, engine="records")
    path = ft.pruning_path(tree, criterion=criterion)
    assert len(path) > 8
    # Rounding leads scikit-learn to split some pure nodes, and then to prune them at no cost.
    distinct = np.diff(theirs.ccp_alphas, prepend=-1) > 1e-12
    alphas, impurities = theirs.ccp_alphas[distinct].tolist(), theirs.impurities[distinct].tolist()
    assert [step.alpha for step in path] == pytest.approx(alphas)
    assert [mean_impurity(step.tree, criterion) for step in path] == pytest.approx(impurities)


def test_steps_share_what_they_leave_alone():
    strong = cut_at(1, leaf_of(a=50), leaf_of(b=50))
    tree = cut_at(2, strong, cut_at(3, leaf_of(c=90), leaf_of(d=1)))
    first, second, *_ = ft.pruning_path(tree)
    assert first.tree is tree
    assert second.tree.branches[0].tree is strong


def test_a_leaf_and_a_tree_thousands_deep():
    assert ft.pruning_path(leaf_of(a=1)) == (ft.PruningStep(0, leaf_of(a=1)),)
    assert [size(step.tree) for step in ft.pruning_path(chain(3000), criterion="error")] == [
        3001,
        1,
    ]


def test_an_unknown_criterion_is_refused():
    with pytest.raises(ft.DataError, match="criterion must be one of 'gini'"):
        ft.pruning_path(leaf_of(a=1), criterion="gain_ratio")
