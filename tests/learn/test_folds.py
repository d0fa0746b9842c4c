import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import assume, given, strategies as st

import foldtree as ft
from tests.strategies import tables


def dealt(samples, folds=3, seed=0):
    """Give the contents of each fold, as a learner can tell them from what it is not given."""
    given = []

    def learner(rest):
        given.append(contents(rest))
        return ft.build([ft.Sample({}, rest[0].label)])

    ft.cross_validate(samples, learner, folds=folds, seed=seed)
    return [contents(samples) - rest for rest in given]


def contents(samples):
    def content(sample):
        cells = [(name, one) for name, one in sample.features.items() if one == one is not None]
        return frozenset(one for one in cells if one[0] != "same"), sample.label, sample.weight

    return Counter(map(content, samples))


@given(tables(weighted="any"), st.integers(2, 5), st.integers(0, 9), st.integers(0, 99))
def test_folds_are_even_and_ignore_the_order_of_rows_and_columns(samples, folds, seed, shuffle):
    samples = [one for one in samples if one.weight]
    moved = [
        ft.Sample(dict(reversed(list(one.features.items()))), one.label, one.weight)
        for one in np.random.default_rng(shuffle).permutation(np.array(samples))
    ]
    assume(len(samples) >= folds)
    found = dealt(samples, folds, seed)
    assert found == dealt(moved, folds, seed)
    for label in {None, *(one.label for one in samples)}:
        sizes = [sum(n for one, n in fold.items() if label in (None, one[1])) for fold in found]
        assert np.ptp(sizes) <= 1


def test_the_container_and_columns_that_say_nothing_do_not_matter():
    rows = [
        {"n": at if at % 7 else None, "word": "zyx"[at % 3], "rate": at / 8, "y": at % 2}
        for at in range(40)
    ]
    expected = dealt(ft.labelled(rows, label="y"))
    padded = pd.DataFrame(rows).assign(same=1, gone=None)
    coded = pd.DataFrame(rows).astype({"word": pd.CategoricalDtype(list("yzx")), "n": "Int8"})
    for frame in (pl.DataFrame(rows), pa.Table.from_pylist(rows), padded, coded):
        assert dealt(ft.from_frame(frame, label="y")) == expected
    assert dealt(ft.from_frame(padded, label="y", weight="same")) == expected
    odd = ft.from_frame(padded.assign(same=[[at] for at in range(40)]), label="y")
    assert dealt(odd) == expected


def test_the_hash_seed_does_not_matter():
    code = "import foldtree as ft; print(ft.cross_validate(ft.golf(), ft.build).folds)"
    for hash_seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
        assert printed.strip() == repr(ft.cross_validate(ft.golf(), ft.build).folds)


def test_each_seed_deals_afresh():
    samples = [ft.Sample({"x": at}, "a") for at in range(3000)]
    first, *others = (dealt(samples, 3, seed) for seed in (0, 1, 2, 2**70))
    for other in others:  # Chance alone gives 333 rows to each pair of folds.
        assert max((one & two).total() for one in first for two in other) < 400


def test_equal_rows_that_chance_explains_are_scattered_by_chance_and_not_evenly():
    samples = [ft.Sample({"x": at % 50}, "a") for at in range(4000)]
    sizes = [size for fold in dealt(samples, 4) for size in fold.values()]
    assert 3 < np.std(sizes) < 5  # A binomial's is 3.9.
