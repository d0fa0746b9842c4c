import csv
import random

import attrs
import pytest

import foldtree as ft


def test_golf_is_frozen_records_with_a_bool_label():
    assert len(ft.golf()) == 14
    for sample in ft.golf():
        *words, windy = attrs.astuple(sample.features)
        assert all(word.islower() for word in words)
        assert type(windy) is type(sample.label) is bool
    assert list(attrs.asdict(sample.features)) == ["outlook", "temp", "humidity", "windy"]
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        sample.features.windy = False


def test_golf_is_the_published_table(reference_data):
    _, *rows = csv.reader((reference_data / "golf.csv").read_text().lower().splitlines())
    flags = {"t": True, "f": False, "yes": True, "no": False, "true": True, "false": False}
    assert [[flags.get(cell, cell) for cell in row] for row in rows if row] == [
        [*attrs.astuple(sample.features), sample.label] for sample in ft.golf()
    ]


def shape_of(samples):
    features = list(samples[0].features)
    values = {value for sample in samples for value in sample.features.values()}
    return len(samples), features, values, {sample.label for sample in samples}


def test_each_option_of_random_samples():
    assert shape_of(ft.random_samples(seed=3)) == (20, ["0", "1"], {0, 1, 2, 3, 4}, {0, 1})
    drawn = ft.random_samples(size=50, features=3, values=2, labels=4)
    assert shape_of(drawn) == (50, ["0", "1", "2"], {0, 1}, {0, 1, 2, 3})


def test_the_seed_alone_decides_the_samples():
    before = random.getstate()
    assert ft.random_samples(seed=1) == ft.random_samples(seed=1) != ft.random_samples(seed=2)
    assert random.getstate() == before


@pytest.mark.parametrize("option", ["seed", "size", "features", "values", "labels"])
@pytest.mark.parametrize("value", [-1, 1.5, None])
def test_a_bad_option_is_refused(option, value):
    with pytest.raises(ft.DataError, match=f"^{option} must be"):
        ft.random_samples(**{option: value})
