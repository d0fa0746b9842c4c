"""The regression tree is the local one, however the frame is partitioned."""

import math
from functools import partial

import dask
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
import foldtree.dask
from foldtree import regression
from foldtree._dask import counting
from tests.dask_support import cut, mixed_frame
from tests.regression_support import regressions

build = partial(foldtree.dask.build_regression, label="label")
FRAME = mixed_frame()
FRAME["label"] = FRAME["label"].str.len() * 10 + np.random.default_rng(0).normal(-1e9, 1, 600)


@pytest.fixture(autouse=True, scope="module")
def _without_threads():
    with dask.config.set(scheduler="synchronous"):
        yield


def local(frame, weight=None, **options):
    return regression.build(ft.from_frame(frame, label="label", weight=weight), **options)


@pytest.mark.filterwarnings("ignore:.*holds the text")
@settings(max_examples=settings().max_examples // 2)
@given(regressions(), st.lists(st.integers(0, 30), max_size=5).map(sorted))
def test_any_table_in_any_partitions(problem, edges):
    samples, options = problem
    rows = [{**one.features, "the label": one.label, "the weight": one.weight} for one in samples]
    frame = cut(pd.DataFrame(rows, dtype=object), *edges)
    tree = build(frame, label="the label", weight="the weight", **options)
    assert repr(tree) == repr(regression.build(samples, **options))


@pytest.mark.parametrize(
    "option",
    [
        {"splits": "subset"},
        {"min_gain": 1.5},
        {"max_depth": 0},
        {"ordered": {"town": [f"t{at}" for at in (0, 3, 6, 1, 2, 4, 5, 7, 8)]}},
    ],
    ids=str,
)
def test_unweighted_partitions_that_each_hold_their_own_range(option):
    options = {"max_depth": 5} | option
    tree = build(cut(FRAME.sort_values("label"), 0, 3, 100, 100, 350, 599), **options)
    assert ft.to_json(tree) == ft.to_json(local(FRAME, **options))
    assert tree != local(FRAME, max_depth=5)


def test_a_wide_level_in_batches(monkeypatch):
    monkeypatch.setattr(counting, "_BATCH_OFFERS", 70)
    frame = FRAME.assign(weight=[(0.1, 1 / 3, 1e-9, 7e5, 0)[at % 5] for at in range(600)])
    options = {"weight": "weight", "max_depth": 5}
    assert build(cut(frame, 250), **options) == local(frame, **options)


def test_bins_change_the_cuts_and_never_the_summaries():
    tree = build(cut(FRAME, 200, 450), max_bins=8, max_depth=3)
    assert tree == build(cut(FRAME[::-1], 77), max_bins=8, max_depth=3) != local(FRAME, max_depth=3)
    guesses = pd.Series(regression.predict_many(tree, FRAME).best_guesses)
    means = FRAME["label"].groupby(guesses).transform("mean")
    assert list(guesses) == pytest.approx(list(means), abs=1e-5, rel=0)


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e301, "3"])
def test_a_bad_target_is_refused_with_its_place(bad):
    frame = pd.DataFrame({"x": 1, "label": [1, 2, bad], "w": [1, 0, 1]})
    with pytest.raises(ft.DataError, match=r"partition 1 .* label of sample 1 is"):
        build(cut(frame, 1), weight="w")
