"""The column engine gives the records engine's tree, by every route through it."""

import math
from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
from foldtree._core.tree import conditions_of, nodes
from tests.strategies import options, problems

CRITERIA_AND_SPLITS = [("gini", "multiway"), ("entropy", "subset"), ("gain_ratio", "subset")]


def assert_engines_agree(samples, **chosen):
    by_records = ft.build(samples, engine="records", **chosen)
    by_columns = ft.build(samples, engine="columns", **chosen)
    assert ft.to_text(by_columns) == ft.to_text(by_records)
    assert repr(by_columns) == repr(by_records)  # Unlike ==, this tells 1 from 1.0 and True.


def varied_table(seed):
    """A few hundred rows with features of few and many values, and labels that follow them."""
    draw = Random(seed)
    size, label_count = draw.choice([60, 150, 300]), draw.choice([2, 2, 3, 7, 12])
    makers = {
        "unique": draw.random,
        "rounded": lambda: round(draw.gauss(0, 1), 1),
        "small": lambda: draw.randrange(4),
        "few": lambda: draw.choice("abc"),
        "many": lambda: f"v{int(draw.random() ** 2 * 40)}",
    }
    gaps = {name: draw.choice([0, 0, 0.01, 0.2]) for name in draw.sample(sorted(makers), 3)}
    weights = draw.choice([[1], [1], [1, 2, 7], [0.1, 0.7, 1 / 3]])
    samples = []
    for _ in range(size):
        row = {name: None if draw.random() < gap else makers[name]() for name, gap in gaps.items()}
        signal = sum(map(ord, "".join(str(value)[:3] for value in row.values()))) // 4
        label = draw.randrange(label_count) if draw.random() < 0.2 else signal % label_count
        samples.append(ft.Sample(row, label, draw.choice(weights)))
    return samples


@settings(max_examples=settings().max_examples * 3)
@given(problems(weighted="any", max_labels=10))
def test_small_tables_of_every_kind(problem):
    assert_engines_agree(problem[0], **problem[1])


@given(st.integers(0, 10**6), st.data())
def test_tables_with_many_values(seed, data):
    samples = varied_table(seed)
    assert_engines_agree(samples, **data.draw(options(samples, limits=seed % 2)))


@pytest.mark.parametrize("seed", range(6))
def test_a_table_large_enough_for_blocks_and_threads_grows_the_tree_of_its_weighted_rows(seed):
    samples = [ft.Sample(one.features, one.label) for one in varied_table(seed)]
    frame = pd.DataFrame([{**one.features, "label": one.label} for one in samples])
    copies = 150_000 // len(frame)
    criterion, splits = CRITERIA_AND_SPLITS[seed % 3]
    options = {"criterion": criterion, "splits": splits, "max_depth": 4}
    large = ft.from_frame(frame.iloc[np.tile(np.arange(len(frame)), copies)], label="label")
    small = ft.from_frame(frame.assign(rows=copies), label="label", weight="rows")
    assert ft.build(large, **options) == ft.build(small, engine="records", **options)


def test_light_rows_are_not_lost_in_the_rounding_of_heavy_ones():
    heavy = [ft.Sample({"side": "a", "x": x}, x % 3 == 0, 1e30 / 7) for x in range(40)]
    light = [ft.Sample({"side": "b", "x": x}, x > 17, 1e-30 / 3) for x in range(40)]
    tree = ft.build(heavy + light, engine="columns")
    assert all(ft.predict(tree, one.features).label == one.label for one in heavy + light)
    assert math.isclose(min(leaf.counts.total for leaf in ft.leaves(tree)), 1e-30 / 3)


@pytest.mark.parametrize("repeats", [1, 2])
def test_more_values_than_sixteen_bits_hold(repeats):
    values = np.random.default_rng(0).permutation(70_000).repeat(repeats) + 0.5
    frame = pd.DataFrame({"x": values, "y": (values > 66_000) ^ (values < 300)})
    tree = ft.build(ft.from_frame(frame, label="y"))
    cuts = [conditions_of(one)[0].at_most for one in nodes(tree) if isinstance(one, ft.Split)]
    assert cuts == [66_000, 300]


@pytest.mark.parametrize(
    "numbers",
    [
        [2.5, 2.5],
        [1.0, math.inf, 0.5, -math.inf, 0.75],
        [1.7e308, 5e-324, 0.0, -1.7e308, -5e-324],
        [1e-320, 5e-324, 0.0],
        [2**63 - 1, 2**63 - 2, -(2**63), 2**53 + 1, 2**53],
        [2**64 - 1, 2**64 - 2, 0],
    ],
)
def test_numbers_at_the_ends_of_their_types_keep_their_order(numbers):
    array = np.array(numbers, np.uint64 if numbers[0] == 2**64 - 1 else None)
    frame = pd.DataFrame({"x": array, "y": range(len(array))})
    assert_engines_agree(ft.from_frame(frame, label="y"))


def test_a_feature_with_very_many_categories_below_the_root():
    draw = Random(0)
    rows = [{"code": f"c{draw.randrange(900)}", "part": draw.randrange(60)} for _ in range(1500)]
    samples = [ft.Sample(row, draw.random() < 0.5) for row in rows]
    assert_engines_agree(samples, criterion="gain_ratio", categorical=["part"])


@pytest.mark.parametrize(("criterion", "splits"), CRITERIA_AND_SPLITS[::2])
def test_every_reference_table(reference_data, criterion, splits):
    paths = sorted((reference_data / "tables").glob("*.csv"))
    assert paths
    for path in paths:
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        frame = frame.sample(min(len(frame), 800), random_state=0)  # The fold is slow on more.
        samples = ft.from_frame(frame, label=frame.columns[-1])
        assert_engines_agree(samples, criterion=criterion, splits=splits)
