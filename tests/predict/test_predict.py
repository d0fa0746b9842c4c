import dataclasses
import math
import pickle
import sqlite3
from collections import defaultdict, namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import foldtree as ft
from tests.examples import column, table
from tests.strategies import Colour, trees_with_queries

GOLF = ft.build(ft.golf())


@pytest.fixture(params=["predict", "predictor"])
def predict(request):
    return ft.predict if request.param == "predict" else lambda tree, one: ft.predictor(tree)(one)


def test_partial_queries_on_golf(predict):
    overcast, sunny = (ft.OneOf("outlook", [value]) for value in ("overcast", "sunny"))
    assert [predict(GOLF, {"outlook": value}) for value in ("overcast", "sunny", "foggy")] == [
        ft.Predicted(True, ft.Counts({True: 4}), (overcast,)),
        ft.Missing("windy", True, ft.Counts({False: 2, True: 3}), (sunny,)),
        ft.Unseen("outlook", "foggy", True, ft.Counts({False: 5, True: 9}), ()),
    ]


def test_key_order_and_extra_keys_change_nothing(predict):
    cells = [("outlook", "sunny"), ("windy", True), ("extra", [])]
    assert {predict(GOLF, dict(order)).label for order in permutations(cells)} == {False}


def test_a_new_category_is_unseen(predict):
    tree = ft.build(column(["red", "red", "blue"], "aab"))
    assert predict(tree, {"x": "pink"}) == ft.Unseen(
        "x", "pink", "a", ft.Counts({"a": 2, "b": 1}), ()
    )


def test_a_value_seen_only_elsewhere_is_unseen_here(predict):
    tree = ft.build(table("abcccc", p="uuvvvv", q="rsrstt"))
    result = predict(tree, {"p": "u", "q": "t"})
    assert result == ft.Unseen("q", "t", "a", ft.Counts({"a": 1, "b": 1}), (ft.OneOf("p", "u"),))


@pytest.mark.parametrize(
    "gap",
    [None, math.nan, np.float32("nan"), Decimal("sNaN"), pd.NA, pd.NaT, np.datetime64("NaT", "s")],
)
@pytest.mark.parametrize("values", ["uv", (1, 2), (0.5, 1.5)])
def test_missing_follows_its_branch_if_training_had_one(predict, gap, values):
    assert type(predict(ft.build(column(values, "ab")), {"x": gap})) is ft.Missing
    assert predict(ft.build(column([*values, None], "aab")), {"x": gap}).label == "b"


def test_a_fallback_follows_the_votes_and_keeps_true_counts(predict):
    result = predict(ft.build(column("uuv", "aab"), class_weight={"b": 5}), {})
    assert (result.fallback, dict(result.counts)) == ("b", {"a": 2, "b": 1})


@pytest.mark.parametrize(
    ("trained", "first", "second", "unseen"),
    [
        (
            [2.4, 2.5],
            [2.45, math.nextafter(2.45, 0), -math.inf, 2],
            [math.nextafter(2.45, 3), 10**400],
            ["2"],
        ),
        (
            [2**53, 2**53 + 1],
            [2.0**53, np.int64(2**53)],
            [2**53 + 1, Decimal(2**53 + 1)],
            [date.min],
        ),
        ([Decimal("0.1"), Decimal("0.3")], [Decimal("0.20"), 0], [0.2], [Fraction(1, 5)]),
        (
            [date(2025, 3, 3), date(2025, 3, 4)],
            [np.datetime64("2025-03-03")],
            [date.max],
            [datetime.max, 1],
        ),
        (
            [datetime(2025, 3, 3), datetime.max],
            [pd.Timestamp("2025-03-03")],
            [datetime.max],
            [datetime.now(UTC)],
        ),
        ([False, True], [0, np.False_], [1, 1.0], ["True", 2]),
        (["", "red"], [np.str_("")], [Colour.RED], [Colour.BLUE, "Red", b"red"]),
        ([Colour.RED, Colour.BLUE], ["red"], [Colour.BLUE], [Colour.GREEN, "RED"]),
    ],
)
def test_values_match_exactly_whatever_their_type(predict, trained, first, second, unseen):
    tree = ft.build(column(trained, "ab"))
    assert {predict(tree, {"x": value}).label for value in first} == {"a"}
    assert {predict(tree, {"x": value}).label for value in second} == {"b"}
    assert {type(predict(tree, {"x": value})) for value in unseen} == {ft.Unseen}


def test_every_kind_of_record_is_read_by_name(predict):
    tree, cells = ft.build(table("ab", count=[1, 2])), {"other": 1, "count": 2}
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        row = database.execute("select 1 as other, 2 as count").fetchone()
    classes = namedtuple("Row", cells), dataclasses.make_dataclass("Row", cells), SimpleNamespace
    records = [*(cls(**cells) for cls in classes), pd.Series(cells), row]
    assert [predict(tree, record).label for record in records] == ["b"] * 5
    assert type(predict(tree, namedtuple("Row", "other")(1))) is ft.Missing


def test_an_integer_key_names_the_same_feature_as_its_text(predict):
    tree = ft.build([ft.Sample({0: "u"}, "a"), ft.Sample({0: "v"}, "b")])
    assert predict(tree, {0: "v"}).label == predict(tree, {"0": "v"}).label == "b"


def test_a_record_is_never_changed(predict):
    record = defaultdict(str)
    assert type(predict(GOLF, record)) is ft.Missing and not record


@given(trees_with_queries(wrong_kinds=True))
def test_a_predictor_is_predict(case):
    tree, queries = case
    assert list(map(ft.predictor(tree), queries)) == [ft.predict(tree, one) for one in queries]


def test_a_used_predictor_pickles_and_serves_many_threads():
    samples = ft.random_samples(size=300, features=4)
    tree, records = ft.build(samples), [sample.features for sample in samples]
    decide, expected = ft.predictor(tree), [ft.predict(tree, one) for one in records]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(decide, records)) == expected
    restored = pickle.loads(pickle.dumps(decide))
    assert list(map(restored, records)) == expected
    assert len({restored, decide, ft.predictor(GOLF)}) == 2


@pytest.mark.parametrize(
    ("tree", "record", "words"),
    [
        (ft.build(column([1], "a")), {}, "a (1 of 1), because the tree asks no questions."),
        (ft.build(column([0, 10, 20], "aba")), {"x": 9}, "b (1 of 1), because 5 < x ≤ 15."),
        (
            GOLF,
            {"outlook": "rainy"},
            "False (3 of 5) as a fallback, because humidity is missing, which training never saw"
            " where outlook is rainy.",
        ),
        (
            GOLF,
            {"outlook": "\x1b[2J"},
            r"True (9 of 14) as a fallback, because outlook is '\x1b[2J', which training never"
            " saw.",
        ),
    ],
)
def test_explain(tree, record, words):
    assert ft.explain(ft.predict(tree, record)) == words
