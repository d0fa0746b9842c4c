"""`learn` leaves ids out, warns of copies of the label, and lets honest features be."""

from datetime import date, timedelta
from random import Random

import pytest

import foldtree as ft
from tests.examples import table

ROWS = range(300)
LABELS = ["abc"[row // 100] for row in ROWS]  # Sorted, so that a row number gives the label away.
USEFUL = [row // 100 + Random(row).gauss(0, 0.3) for row in ROWS]


def with_feature(name, values):
    return table(LABELS, useful=USEFUL, **{name: list(values)})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("name", [f"n{row}" for row in ROWS]),
        ("ticket", [f"t{row * 2 // 3}" for row in ROWS]),
        ("cabin", [f"c{row}" if row % 4 == 0 else None for row in ROWS]),
        ("id", ROWS),
        ("PassengerId", map(float, ROWS)),
        ("customerID", [row * 977 for row in ROWS]),
        ("userid", ROWS),
        ("row_number", ROWS),
        ("Unnamed: 0", ROWS),
        ("", ROWS),
    ],
)
def test_an_id_is_warned_about_and_not_used(name, values):
    with pytest.warns(ft.FoldtreeWarning, match=f"'{name}' looks like an id") as caught:
        tree = ft.learn(with_feature(name, values))
    assert [one.filename for one in caught] == [__file__]
    assert tree == ft.learn(table(LABELS, useful=USEFUL))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", [row * 977 for row in ROWS]),
        ("paid", [row * 977 for row in ROWS]),
        ("price_index", [row / 7 for row in ROWS]),
        ("day", [date(2020, 1, 1) + timedelta(row) for row in ROWS]),
        ("store_id", [f"s{row // 10}" for row in ROWS]),
    ],
)
def test_an_honest_feature_is_used_without_a_warning(name, values):
    assert ft.learn(with_feature(name, values)).feature == name


def test_a_counter_of_any_name_is_pointed_out_but_kept():
    with pytest.warns(ft.FoldtreeWarning, match="'week' counts up like a row number"):
        assert ft.learn(with_feature("week", ROWS)).feature == "week"


def test_naming_an_id_in_an_option_ends_the_warning():
    samples = with_feature("code", [f"c{row * 2 // 3}" for row in ROWS])
    assert ft.learn(samples, ignore=["code"]).feature == "useful"
    assert ft.learn(samples, categorical=["code"]).counts.total == 300


@pytest.mark.parametrize(
    "values",
    [
        [label.upper() for label in LABELS],
        [ord(label) for label in LABELS],
        ["b", *LABELS[1:]],
        [None if row % 3 else LABELS[row] for row in ROWS],
    ],
)
def test_a_copy_of_the_label_is_warned_about(values):
    with pytest.warns(ft.FoldtreeWarning, match="'copy' repeats the label"):
        ft.learn(with_feature("copy", values))


def test_a_strong_feature_is_not_a_copy():
    values = ["abc"[row % 3] if row % 10 == 0 else LABELS[row] for row in ROWS]
    assert ft.learn(with_feature("strong", values)).counts.total == 300
