"""The module that `to_python` writes gives what `predict` gives."""

import ast
import math
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, Flag, IntEnum
from fractions import Fraction
from itertools import product
from types import SimpleNamespace
from typing import NamedTuple
from uuid import UUID

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from tests import strategies
from tests.examples import chain, column, table
from tests.export.sql_support import expectations, noisy_tree_and_rows
from tests.store.second_samples import more_kinds, prices
from tests.strategies import Colour
from tests.typing_support import check_types


def exported(tree, **options):
    module = {}
    exec(ft.to_python(tree, **options), module)
    return module["predict"]


def check(tree, rows):
    for options, expected in expectations(tree, rows):
        assert list(map(repr, map(exported(tree, **options), rows))) == list(map(repr, expected))


@given(st.data(), strategies.trees(), st.booleans())
def test_the_module_agrees_with_predict(data, tree, simplified):
    tree = ft.simplify(tree) if simplified else tree
    check(tree, data.draw(strategies.queries(tree, size=30, wrong_kinds=True)))


@pytest.mark.parametrize("splits", ["multiway", "subset"])
def test_a_large_tree_of_mixed_features(splits):
    tree, rows = noisy_tree_and_rows(splits)
    assert "if not (" in ft.to_python(tree)
    check(tree, rows)
    check(ft.simplify(tree), rows)


def test_unseen_and_missing_fall_back_or_give_none():
    tree = ft.build(column(["red", "red", "blue"], "aab"))
    rows = [{"x": "blue"}, {"x": "pink"}, {"x": None}, {}]
    assert list(map(exported(tree), rows)) == ["b", "a", "a", "a"]
    assert list(map(exported(tree, fallback=False), rows)) == ["b", None, None, None]


class Unreadable:
    def __eq__(self, other):
        raise RuntimeError


class Shouting(str):
    def __eq__(self, other):
        return True


Level = IntEnum("Level", "LOW HIGH")
NOON = datetime(2025, 3, 4, 12)
MIDNIGHT = datetime(2025, 3, 4)
Term = Enum("Term", {"DAY": timedelta(1), "WEEK": timedelta(7)})
ODD_VALUES = [
    *(None, math.nan, Decimal("sNaN"), pd.NA, pd.NaT, np.float32("nan"), np.datetime64("NaT", "s")),
    *(
        np.float32(0.1),
        np.float64(2.45),
        np.int8(2),
        np.uint64(2**64 - 1),
        np.True_,
        np.str_("red"),
    ),
    *(np.longdouble(1) / 3, np.timedelta64(1, "D"), np.array([1, 2]), np.array(1), np.bytes_(b"a")),
    *(np.datetime64("2025-03-04"), np.datetime64(NOON, "ns") + np.timedelta64(1, "ns")),
    *(pd.Timestamp(NOON) + pd.Timedelta(1, "ns"), pd.Timestamp(NOON, tz="Asia/Tokyo"), NOON.date()),
    *(datetime.min.replace(tzinfo=timezone(timedelta(hours=1))), NOON, NOON.replace(tzinfo=UTC)),
    *(Colour.RED, Level.LOW, Level.HIGH, "red", "RED", ("RED",), Shouting("pink"), Unreadable()),
    *([1], {}, b"red", Fraction(1, 2), 1j, True, 1.0, 10**400, -math.inf, Decimal("2.45")),
    *(MIDNIGHT, pd.Timestamp(MIDNIGHT), np.datetime64(MIDNIGHT, "ns"), MIDNIGHT.replace(fold=1)),
    *(MIDNIGHT.replace(tzinfo=UTC), MIDNIGHT.replace(microsecond=1), msgspec.UNSET),
    *(time(9), time(9, tzinfo=UTC), time(9, fold=1), UUID(int=1), str(UUID(int=1))),
    *(
        pd.Timedelta(1, "D") + pd.Timedelta(1, "ns"),
        np.timedelta64(1, "M"),
        np.timedelta64(5, "ns"),
    ),
    *(pd.Interval(0, 5), Term.DAY, timedelta(1)),
]


@pytest.mark.parametrize(
    "values",
    [
        ["red", "blue", None],
        [Colour.RED, Colour.BLUE],
        [Level.LOW, Level.HIGH],
        [False, True],
        [1, 2, None],
        [7, None],
        [0.05, 0.15, 2.4, 2.5],
        [Decimal("2.4"), Decimal("2.5")],
        [NOON.date(), date.max],
        [MIDNIGHT, NOON],
        [time(9), time(10, 0, 0, 1)],
        [timedelta(1), timedelta(2)],
        [UUID(int=1), UUID(int=2)],
        [pd.Interval(0, 5), pd.Interval(5, 9)],
        list(Term),
        [NOON, NOON.replace(hour=13)],
        [NOON.replace(tzinfo=UTC), NOON.replace(hour=13, tzinfo=UTC)],
    ],
    ids=str,
)
@pytest.mark.parametrize("categorical", [(), ["x"]], ids=["by range", "by value"])
def test_any_value_at_all(values, categorical):
    tree = ft.build(column(values, "abcd"[: len(values)]), categorical=categorical)
    check(tree, [{"x": one} for one in [*values, *ODD_VALUES]])


def test_a_tree_on_dates_takes_naive_midnights():
    predict = exported(ft.build(column([date(2025, 3, 4), date(2025, 3, 5)], "ab")), fallback=False)
    asked = [MIDNIGHT, pd.Timestamp("2025-03-05"), NOON, MIDNIGHT.replace(tzinfo=UTC)]
    assert [predict({"x": one}) for one in asked] == ["a", "b", None, None]


class Route(NamedTuple):
    count: int


def test_nested_records():
    tree = ft.build([ft.Sample({"a": {"b": {"count": at}}}, at) for at in (1, 2)])
    inner = [{"count": 2}, Route(2), SimpleNamespace(count=2), pd.Series({"count": 2})]
    inner += [None, math.nan, "text", (1, 2), [2], 2, Unreadable(), Colour.RED]
    rows = [row for one in inner for row in ({"a": {"b": one}}, {"a.b": one}, {"a": one})]
    rows += [{"a.b.count": one, "a": {"b": {"count": 2}}} for one in (1, None)]
    rows += [{"a": {"b.count": 1, "b": {"count": 2}}}, {"a.b": {}, "a": {"b": {"count": 2}}}]
    check(tree, rows)
    assert list(map(exported(tree, fallback=False), rows[:3])) == [2, 2, None]


@pytest.mark.parametrize("tree", [prices(), more_kinds()], ids=["regression", "more kinds"])
def test_trees_that_need_the_second_model_file(tree):
    near = [
        [(name, one) for one in [*values, None]] for name, values in strategies.probes(tree).items()
    ]
    check(tree, list(map(dict, product(*near))))


def test_a_threshold_and_its_neighbours():
    predict = exported(ft.build(column([2.4, 2.5], "ab")))
    assert [predict({"x": one}) for one in strategies.beside(2.45)] == ["a", "a", "b"]


def test_keys_that_are_not_text_and_rows_that_invent_values():
    tree = ft.build([ft.Sample({0: value}, label) for value, label in [(1, "a"), (5, "b")]])
    row = defaultdict(lambda: 5)
    assert list(map(exported(tree, fallback=False), [{0: 5}, {"0": 1}, row])) == ["b", "a", None]
    assert not row


def test_members_whose_values_no_tree_can_hold_go_by_name():
    planet = Enum("Planet", {"EARTH": (6.0, 1), "MARS": (0.6, 2), "NONE": None})
    predict = exported(ft.build(column(list(planet), list(planet))), fallback=False)
    found = [predict({"x": one}) for one in [*planet, "MARS", None]]
    assert found == ["EARTH", "MARS", "NONE", None, None]


def test_flags_and_huge_ints():
    access = Flag("Access", "READ WRITE")
    for values in ([access(0), access.READ, access(3)], [10**5000, -(10**5000), 0]):
        tree = ft.build(column(values, "abc"), categorical=["x"], engine="records")
        assert [exported(tree)({"x": one}) for one in values] == ["a", "b", "c"]


def test_hostile_names_and_values_stay_text():
    texts = [*strategies.HOSTILE_TEXT, "\0", "\ud800", "'''", "{helpers}", "\nimport os", "\x0c"]
    check(ft.build(column(texts, texts[::-1])), [{"x": text} for text in texts])
    for name in texts:
        tree = ft.build(table("ab", **{name: [name, "other"]}))
        check(tree, [{name: name}, {name: "other"}])
        ft.to_python(tree).encode()


def indentation(source):
    return max(len(line) - len(line.lstrip()) for line in source.splitlines()) // 4


@pytest.mark.parametrize("sign", [1, -1])
def test_a_deep_tree_is_flat(sign):
    tree = ft.build(column([sign * at for at in range(200)], "ab" * 100))
    assert ft.depth(tree) > 100 and indentation(ft.to_python(tree)) < 20
    check(tree, [{"x": one} for one in [None, "a", *range(-200, 200, 7)]])


def test_thousands_of_levels_and_of_branches():
    check(chain(1500), [{"x": one} for one in (None, 0, 1, 700, 701, 1499, 1500)])
    check(ft.build(column(map(str, range(3000)), "abc" * 1000, [1] * 3000)), [{"x": "2999"}, {}])


def test_it_runs_with_the_standard_library_alone(tmp_path):
    source = ft.to_python(ft.build(ft.golf()))
    imported = {one.module for one in ast.walk(ast.parse(source)) if hasattr(one, "module")}
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names
    script = tmp_path / "golf.py"
    script.write_text(f"{source}\nprint(predict({{'outlook': 'overcast'}}))", encoding="utf-8")
    assert subprocess.check_output([sys.executable, "-I", "-S", script]).strip() == b"True"


def test_it_passes_mypy_and_names_its_labels():
    """The modules are joined as one, with names of their own, since each run of mypy is slow."""
    days, amounts = [date(2025, 3, 4), date.max], [Decimal("0.1"), Decimal("Infinity")]
    moments = [NOON.replace(tzinfo=UTC), NOON.replace(hour=13, tzinfo=UTC)]
    cases = [
        (ft.build(ft.golf()), {}, "bool"),
        (chain(150), {"fallback": False}, "Literal['a'] | Literal['b'] | None"),
        (ft.build(column([1], [-3])), {"fallback": False}, "Literal[-3] | None"),
        (ft.build(column([*days, None], [0.5, math.inf, 0.5])), {}, "float"),
        (ft.build(column(amounts, days), categorical=["x"]), {}, "date"),
        (ft.build(column(moments, amounts)), {}, "Decimal"),
        (ft.build(column("abcd", moments * 2), splits="subset"), {}, "datetime"),
        (ft.build(column([1, None], [Colour.RED] * 2)), {}, "Literal['red']"),
        (prices(), {}, "float"),
        (more_kinds(), {}, "time"),
        (chain(2), {"probability": "a", "fallback": False}, "float | None"),
        (chain(2), {"leaf": True}, "int | None"),
    ]
    snippet = ft.to_python(chain(1))
    for at, (tree, options, result) in enumerate(cases):
        own = ft.to_python(tree, **options).partition('"predict"]')[2]
        own = own.partition("_UNUSABLE =")[0].replace("Label", f"Label{at}")
        snippet += own.replace("def predict", f"def predict{at}")
        snippet += f"reveal_type(predict{at}({{'x': 1.5}}))  # is: {result}\n"
    check_types(snippet + "numbered: dict[int, float] = {}\npredict(numbered)\n")


@pytest.mark.parametrize(
    ("tree", "options", "message"),
    [(chain(1), {"fallback": None}, "fallback must be True or False"), ([], {}, "Expected a tree")],
)
def test_refusals(tree, options, message):
    with pytest.raises(ft.DataError, match=message):
        ft.to_python(tree, **options)
