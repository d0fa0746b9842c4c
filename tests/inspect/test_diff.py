import pickle
from datetime import date, time, timedelta
from decimal import Decimal
from uuid import UUID

import pandas as pd
import polars as pl
import pytest

import foldtree as ft
from foldtree import regression
from foldtree._edit import overlay
from tests.examples import chain, column, leaf, table
from tests.strategies import Colour
from tests.typing_support import check_types

A, B = leaf(a=1), leaf(b=1)


def cut(feature, at, low, high, *, fallback="a"):
    branches = [
        ft.Branch(ft.Between(feature, None, at), low),
        ft.Branch(ft.Between(feature, at, None), high),
    ]
    counts = low.counts + high.counts
    return ft.Split(feature, branches, fallback, counts, counts)


def said(old, new, **options):
    return [str(change) for change in ft.diff(old, new, **options)]


@pytest.mark.parametrize(
    ("before", "after", "region"),
    [
        (30, 45, "30 < x ≤ 45"),
        (0.3, 0.1 + 0.2, "0.3 < x ≤ 0.30000000000000004"),
        (Decimal("1000000.01"), Decimal("1000000.02"), "1000000.01 < x ≤ 1000000.02"),
        (date(2025, 3, 3), date(2025, 3, 4), "2025-03-03 < x ≤ 2025-03-04"),
    ],
)
def test_a_moved_threshold_is_the_gap_between_the_two(before, after, region):
    changes = ft.diff(cut("x", before, A, B), cut("x", after, A, B))
    assert changes == (ft.Change((ft.Between("x", before, after),), "b", "a"),)
    assert str(changes) == f"The label differs in 1 region:\n  If {region}, then b becomes a."


def test_two_leaves_differ_everywhere_or_nowhere():
    assert said(A, B) == ["Always a becomes b."]
    assert str(ft.diff(A, leaf(a=5))) == "The trees decide alike."
    assert str(ft.diff(A, leaf(a=3, b=1))).endswith("but their shares differ by up to 25 points.")


def test_trees_that_ask_in_another_order_decide_alike():
    x_first = cut("x", 1, A, cut("y", 2, A, B))
    y_first = cut("y", 2, A, cut("x", 1, A, B))
    assert x_first != y_first
    assert ft.diff(x_first, y_first) == ()


def test_a_multiway_split_decides_as_its_subsets_do():
    samples = column("pqrspq", "ababab")
    assert ft.diff(ft.build(samples), ft.build(samples, splits="subset")) == ()


def test_neighbouring_regions_are_joined():
    steps = cut("x", 1, A, cut("y", 5, cut("x", 2, B, B), cut("x", 3, B, B)))
    labels_differ = [str(one) for one in ft.diff(A, steps) if not one.fallback]
    assert labels_differ == ["If x > 1 and y is not missing, then a becomes b."]
    assert said(A, ft.build(column("pqrst", "ababa"))) == ["If x is q or s, then a becomes b."]


def test_a_fallback_is_listed_apart():
    old, new = cut("x", 1, A, B), cut("x", 2, A, B, fallback="b")
    assert str(ft.diff(old, new, on=column([2, None, None], "aaa"))).splitlines() == [
        "The label differs in 1 region (1 row: 1 fixed, 0 broken):",
        "  If 1 < x ≤ 2, then b becomes a (1 row: 1 fixed, 0 broken).",
        "Only a fallback differs in 1 region (2 rows: 0 fixed, 2 broken):",
        "  If x is missing, then a becomes b (2 rows: 0 fixed, 2 broken).",
    ]


def test_a_category_that_only_one_tree_knows_is_covered():
    old, new = ft.build(column("ppq", "aab")), ft.build(column("pppqr", "aaabb"))
    assert ft.diff(old, new) == (ft.Change((ft.OneOf("x", ["r"]),), "a", "b", fallback=True),)


def test_an_enum_decides_as_its_values_do():
    members = ft.build(column([Colour.RED, Colour.BLUE], [Colour.AMBER, Colour.GREEN]))
    values = ft.build(column(["red", "blue", "blue"], ["amber", "green", "green"]))
    assert ft.diff(members, values) == ()


def test_labels_that_print_alike_are_told_apart():
    assert said(ft.build(column([0], [1])), ft.build(column([0], ["1"]))) == [
        "Always 1 becomes '1'."
    ]


def test_on_counts_weight_and_puts_the_largest_first():
    new = cut("x", 1, B, cut("x", 2, A, leaf(c=1)))
    assert [one.rows for one in ft.diff(A, new)] == [None, None]
    assert said(A, new, on=column([0, 1, 2, 3], [None] * 4, [1, 1, 9, 2.5])) == [
        "If x > 2, then a becomes c (2.5 rows).",
        "If x ≤ 1, then a becomes b (2 rows).",
    ]


def test_samples_of_the_wrong_kind_are_named_in_a_warning():
    with pytest.warns(ft.FoldtreeWarning, match=r"'x' holds '7'.*\(1 of 2\)"):
        changes = ft.diff(A, cut("x", 1, A, B), on=column([5, "7"], "aa"))
    assert [change.rows for change in changes] == [1]


def test_a_feature_that_the_samples_lack_is_missing_in_them():
    new = cut("x", 1, A, A, fallback="b")
    with pytest.warns(ft.FoldtreeWarning, match="no feature 'x'"):
        changes = said(A, new, on=table([None] * 2, y=[1, 2]))
    assert changes == ["If x is missing, then a becomes b (2 rows)."]


def test_a_category_that_neither_tree_knows_has_a_region():
    old, new = ft.build(column("ppq", "aab")), ft.build(column("pqq", "abb"))
    assert said(old, new, on=column(["p", "new", None], "aba")) == [
        "If x is missing or anything but p or q, then a becomes b (2 rows: 1 fixed, 1 broken)."
    ]


def test_a_regression_row_is_fixed_if_the_new_value_is_nearer():
    old, new = (regression.build(column([0], [value])) for value in (0, 10))
    (change,) = regression.diff(old, new, on=column([0] * 4, [1, 5, 6, 20]))
    assert (change.rows, change.fixed, change.broken) == (4, 2, 1)


def test_deep_trees_differ_in_their_last_leaf():
    changes = ft.diff(chain(3000), chain(3000, last="c"))
    assert [str(one) for one in changes if not one.fallback] == ["If x > 2999, then a becomes c."]


def test_trees_that_overlap_in_too_many_places_are_refused(monkeypatch):
    across = cut("y", 1, A, cut("y", 2, B, A))
    monkeypatch.setattr(overlay, "MAX_OVERLAPS", 20)
    with pytest.raises(ft.DataError, match=r"over 20 places.*smaller trees"):
        ft.diff(chain(30), across)


@pytest.mark.parametrize(
    ("old", "new", "on", "message"),
    [
        ("old.json", A, None, "Expected a tree"),
        (A, None, None, "Expected a tree"),
        (A, B, {"x": 1}, "Expected a frame, a dataset or an iterable"),
        (A, B, [], "no samples"),
    ],
)
def test_bad_input_is_refused(old, new, on, message):
    with pytest.raises(ft.DataError, match=message):
        ft.diff(old, new, on=on)


def test_a_diff_is_a_tuple_that_hashes_and_pickles():
    changes = ft.diff(A, cut("x", 1, A, B))
    copy = pickle.loads(pickle.dumps(changes))
    assert isinstance(changes, tuple)
    assert (copy, hash(copy), str(copy)) == (changes, hash(changes), str(changes))


def test_the_label_type_is_kept():
    check_types("""
        import foldtree as ft

        tree = ft.build(ft.golf())
        changes: tuple[ft.Change[bool], ...] = ft.diff(tree, tree, on=ft.golf())
        reveal_type(ft.diff(tree, tree)[0].new)  # is: bool
        reveal_type(ft.rules(tree)[0].label)  # is: bool
        ft.diff(tree, tree, ft.golf())  # error: call-arg
    """)


@pytest.mark.parametrize("make", [list, iter, pd.DataFrame, pl.DataFrame, pl.LazyFrame])
def test_on_takes_frames_and_unlabelled_records(make):
    rows = [{"x": x, "y": y} for x in (0.5, 1.5, 2.5, None) for y in (0, 9)] * 20
    old, new = cut("x", 1, A, B), cut("x", 2, A, cut("y", 5, B, A), fallback="b")
    assert said(old, new, on=make(rows)) == said(
        old, new, on=[ft.Sample(one, None) for one in rows]
    )
    assert [one.rows for one in ft.diff(old, new, on=make(rows))] == [40, 40, 20, 0]


@pytest.mark.parametrize("kind", [time, timedelta, lambda at: UUID(int=at)])
def test_times_of_day_durations_and_uuids(kind):
    values = list(map(kind, [1, 2, 3]))
    old = ft.build(column(values, "abb"))
    for names in ([], ["x"]):
        new = ft.build(column(values, "aab"), categorical=names)
        changes = ft.diff(old, new, on=column(values, "aaa"))
        assert [one.rows for one in changes if one.conditions[0].holds(values[1])] == [1]
        assert sum(one.rows for one in changes) == 1
