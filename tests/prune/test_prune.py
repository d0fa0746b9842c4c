import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from foldtree._edit.split_gains import pessimistic_errors
from tests.pruning_support import chain, cut_at, leaf_of, prunings, size, tallied
from tests.strategies import trees

small_trees = trees(weighted="whole", hostile=False, max_rows=22)


def upper_limit(errors, total, confidence):
    return pessimistic_errors(np.array([errors * 1.0]), np.array([total * 1.0]), confidence).item()


def estimated_errors(leaf, confidence):
    errors = leaf.votes.total - leaf.votes[leaf.label]
    return errors if confidence is None else upper_limit(errors, leaf.votes.total, confidence)


def cost(tree, confidence, leaf_cost):
    return sum(estimated_errors(leaf, confidence) + leaf_cost for leaf in ft.leaves(tree))


@given(small_trees, st.sampled_from([None, 0.25, 0.5]), st.sampled_from([0, 0.1, 1]))
def test_every_size_limit_gives_the_smallest_of_the_best_prunings(tree, confidence, leaf_cost):
    scored = [(cost(one, confidence, leaf_cost), size(one), one) for one in prunings(tree)]
    for limit in [None, *range(1, size(tree) + 1)]:
        allowed = [entry for entry in scored if entry[1] <= (limit or math.inf)]
        least = min(entry[0] for entry in allowed)
        best = [entry for entry in allowed if entry[0] < least + 1e-9]
        fewest = min(entry[1] for entry in best)
        pruned = ft.prune(tree, confidence=confidence, leaf_cost=leaf_cost, max_leaves=limit)
        assert pruned in [one for _, leaves, one in best if leaves == fewest]


@given(small_trees)
def test_pruning_again_gives_the_same_object(tree):
    pruned = ft.prune(tree)
    assert ft.prune(pruned) is pruned


@pytest.mark.parametrize("total", [1, 6, 9, 1e6])
@pytest.mark.parametrize("confidence", [0.25, 0.01])
def test_with_no_errors_the_limit_is_the_exact_binomial_one(total, confidence):
    assert (1 - upper_limit(0, total, confidence) / total) ** total == pytest.approx(confidence)


@pytest.mark.parametrize(("errors", "total"), [(1, 16), (5, 14), (30, 100), (200, 1000)])
@pytest.mark.parametrize("confidence", [0.25, 0.1])
def test_the_limit_is_near_the_exact_binomial_one(errors, total, confidence):
    rate = upper_limit(errors, total, confidence) / total
    chance = sum(
        math.comb(total, seen) * rate**seen * (1 - rate) ** (total - seen)
        for seen in range(errors + 1)
    )
    assert chance == pytest.approx(confidence, abs=0.03)


def test_a_split_that_saves_one_row_goes_unless_training_errors_are_believed():
    tree = ft.build(tallied({"n": {"a": 6}, "y": {"a": 9}, "u": {"b": 1}}))
    assert ft.prune(tree) == leaf_of(a=15, b=1)
    assert ft.prune(tree, confidence=None) is tree
    assert ft.prune(tree, confidence=None, leaf_cost=0.49) is tree
    assert size(ft.prune(tree, confidence=None, leaf_cost=0.5)) == 1


def test_a_lower_confidence_prunes_more():
    tree = ft.build(ft.random_samples(size=300, features=4))
    sizes = [size(ft.prune(tree, confidence=one)) for one in (0.5, 0.25, 0.001)]
    assert size(tree) > sizes[0] > sizes[1] > sizes[2]


def test_class_weights_steer_pruning_and_counts_stay_true():
    samples = tallied({0: {"a": 90}, 1: {"a": 6, "b": 4}})
    assert size(ft.prune(ft.build(samples), confidence=None)) == 1
    balanced = ft.prune(ft.build(samples, class_weight="balanced"), confidence=None)
    prediction = ft.predict(balanced, {"x": 1})
    assert (prediction.label, prediction.counts.probabilities["b"]) == ("b", 0.4)


def test_a_weight_is_that_many_rows():
    samples = [ft.Sample(one.features, one.label, 3) for one in ft.random_samples(size=60)]
    repeated = [ft.Sample(one.features, one.label) for one in samples] * 3
    assert ft.prune(ft.build(samples)) == ft.prune(ft.build(repeated))


def test_untouched_subtrees_are_shared():
    strong = cut_at(1, leaf_of(a=50), leaf_of(b=50))
    tree = cut_at(2, strong, cut_at(3, leaf_of(c=50, a=1), leaf_of(c=50, b=1)))
    pruned = ft.prune(tree)
    assert size(pruned) == 3
    assert pruned.branches[0] is tree.branches[0]


def test_a_tie_for_the_last_leaf_goes_to_the_first_branch():
    low, high = cut_at(1, leaf_of(a=9), leaf_of(b=9)), cut_at(3, leaf_of(c=9), leaf_of(d=9))
    assert ft.prune(cut_at(2, low, high), max_leaves=3) == cut_at(2, low, leaf_of(c=9, d=9))


def test_normalised_weights_are_warned_about_only_where_their_scale_matters():
    tree = ft.build(ft.Sample(one.features, one.label, 1 / 14) for one in ft.golf())
    for options in ({}, {"confidence": None, "leaf_cost": 1}):
        with pytest.warns(ft.FoldtreeWarning, match="normalised: 5 leaves share a weight of 1"):
            ft.prune(tree, **options)
    assert ft.prune(tree, confidence=None) is tree


def test_a_tree_thousands_deep():
    tree = chain(3000, weight=20)
    assert ft.prune(tree, confidence=None) is tree
    assert size(ft.prune(tree, confidence=None, max_leaves=2002)) == 2001
    assert size(ft.prune(tree, leaf_cost=20)) == 1


@pytest.mark.parametrize(
    "options",
    [
        *({"confidence": one} for one in (0, 0.75, 25, math.nan, "0.25", True)),
        *({"leaf_cost": one} for one in (-1, math.inf, None)),
        *({"max_leaves": one} for one in (0, 2.5, True)),
    ],
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(ft.DataError, match=next(iter(options))):
        ft.prune(leaf_of(a=1), **options)


@pytest.mark.parametrize("function", [ft.prune, ft.pruning_path, ft.simplify])
def test_what_is_not_a_tree_is_refused(function):
    with pytest.raises(ft.DataError, match="Expected a tree"):
        function(ft.golf())
