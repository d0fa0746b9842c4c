import pickle
from collections.abc import Sequence

import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from tests.examples import column

SAMPLES = column([3, None, 5, 3, 7], "abcab", [1, 2, 0, 1, 0.5])


def test_a_sample_keeps_a_read_only_copy_of_a_mapping():
    cells = {"x": 1}
    sample = ft.Sample(cells, "a")
    cells["x"] = 2
    assert (sample.features, sample.weight) == ({"x": 1}, 1)
    with pytest.raises(TypeError):
        sample.features["x"] = 3


def test_key_order_is_no_part_of_a_sample():
    assert len({ft.Sample({"p": 1, "q": 2}, "a"), ft.Sample({"q": 2, "p": 1}, "a")}) == 1


def test_a_dataset_is_the_sequence_of_its_samples():
    dataset = ft.Dataset(iter(SAMPLES))
    assert isinstance(dataset, Sequence)
    assert (list(dataset), list(reversed(dataset))) == (SAMPLES, SAMPLES[::-1])
    assert [dataset[at] for at in range(-5, 5)] == SAMPLES * 2
    assert (dataset.index(SAMPLES[2]), dataset.count(SAMPLES[0]), SAMPLES[4] in dataset) == (
        2,
        2,
        True,
    )
    with pytest.raises(IndexError):
        dataset[5]
    with pytest.raises(TypeError):
        dataset[0] = SAMPLES[1]


@given(st.slices(len(SAMPLES)))
def test_a_slice_is_a_dataset(part):
    sliced, expected = ft.Dataset(SAMPLES)[part], ft.Dataset(SAMPLES[part])
    assert (sliced, hash(sliced), list(sliced)) == (expected, hash(expected), SAMPLES[part])


def test_datasets_differ_by_any_sample_or_by_length():
    dataset = ft.Dataset(SAMPLES)
    assert dataset not in (
        dataset[:-1],
        dataset[::-1],
        ft.Dataset(column([3, None, 5, 3, 7], "abcab")),
    )


def test_a_dataset_keeps_the_users_own_records():
    days = [sample.features for sample in ft.golf()]
    restored = pickle.loads(pickle.dumps(ft.golf()[::2]))
    assert [sample.features for sample in restored] == days[::2]


def test_a_large_dataset_has_a_short_repr():
    text = repr(ft.random_samples(size=1000, features=80))
    assert text.startswith("<Dataset of 1,000 samples with features '0', '1'") and len(text) < 260
