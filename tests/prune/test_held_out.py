import polars as pl
import pytest
from hypothesis import assume, given

import foldtree as ft
from tests.examples import column
from tests.pruning_support import chain, cut_at, leaf_of, prunings, size, tallied
from tests.strategies import Colour, problems


def errors(tree, samples):
    return sum(
        one.weight * tree.votes[one.label] / tree.counts[one.label]
        for one in samples
        if tree.counts[one.label] and ft.best_guess(ft.predict(tree, one.features)) != one.label
    )


@given(problems(weighted="any", min_rows=12, limits=False, hostile=False))
def test_it_is_the_smallest_of_the_prunings_with_fewest_errors(problem):
    samples, options = problem
    held_out = samples[1::2]
    grown_from = [one for one in samples[::2] if one.weight]
    assume({one.label for one in grown_from} & {one.label for one in held_out if one.weight})
    weighing = {"class_weight": "balanced"} if "class_weight" in options else {}
    tree = ft.build(grown_from, max_depth=3, **options | weighing)
    scored = [(errors(one, held_out), one) for one in prunings(tree)]
    fewest = min(score for score, _ in scored)
    best = min((one for score, one in scored if score < fewest + 1e-9), key=size)
    assert ft.prune_on(tree, iter(held_out)) == best


def test_class_weights_decide_what_an_error_costs():
    samples = tallied({0: {"a": 90}, 1: {"a": 6, "b": 4}})
    tree = ft.build(samples, class_weight={"b": 2})
    assert ft.prune_on(tree, samples) is tree
    assert size(ft.prune_on(tree, tallied({1: {"a": 8, "b": 4}}))) == 1


def test_untouched_subtrees_are_shared_and_unreached_ones_go():
    low, high = (cut_at(at, leaf_of(a=2), leaf_of(b=1)) for at in (0, 10))
    pruned = ft.prune_on(cut_at(5, low, high), column([0, 1, None], "abb"))
    assert pruned.branches[0].tree is low
    assert pruned.branches[1].tree == leaf_of(a=2, b=1)


def test_a_frame_with_an_enums_values_as_labels():
    tree = ft.build(column([0, 1], [Colour.RED, Colour.BLUE]))
    frame = pl.DataFrame({"x": [0, 1] * 20, "y": ["red", "blue"] * 20})
    assert ft.prune_on(tree, ft.from_frame(frame, label="y")) is tree
    with pytest.warns(ft.FoldtreeWarning, match="no column 'x'"):
        assert size(ft.prune_on(tree, ft.from_frame(frame.rename({"x": "X"}), label="y"))) == 1


def test_a_very_deep_tree():
    assert size(ft.prune_on(chain(1500), column(range(1200), "ab" * 600))) in (1200, 1201)


def test_no_samples_are_refused():
    with pytest.raises(ft.DataError, match="no samples"):
        ft.prune_on(chain(2), [])
