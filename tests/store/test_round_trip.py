"""What is saved is what is loaded, in a file that suits git."""

import difflib
import gc
import json
import math
from decimal import Decimal, localcontext
from enum import Enum
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from tests import strategies
from tests.examples import chain, column, leaf, table
from tests.store.samples import FIXTURES, Verdict, cut, split
from tests.strategies import Colour

PLAIN_KINDS = [kind for kind in strategies.KINDS if kind != "enum"]


def standard(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@given(strategies.trees(kinds=PLAIN_KINDS, label_kinds=PLAIN_KINDS), st.booleans())
def test_trees_come_back_exactly(tree, shrunk):
    tree = ft.simplify(tree) if shrunk else tree
    text = ft.to_json(tree)
    assert repr(ft.from_json(text)) == repr(tree)
    # Another program may reorder keys, escape text, and read every number as a float.
    rewritten = json.dumps(
        json.loads(text, parse_int=lambda word: int(float(word))), sort_keys=True
    )
    assert repr(ft.from_json(rewritten)) == repr(tree)
    lines = text.splitlines()
    node_lines = lines[lines.index('"nodes": [') + 1 : -2]
    assert [standard(line.rstrip(",")) for line in node_lines] == standard(text)["nodes"]
    assert not any("manual" in node for node in standard(text)["nodes"])
    assert all(map(str.isprintable, lines))


@given(st.data(), strategies.trees(kinds=["enum"], label_kinds=["enum"]))
def test_enums_without_types_decide_alike_and_keep_their_order(data, tree):
    loaded = ft.from_json(ft.to_json(tree))
    again = ft.from_json(ft.to_json(loaded), label_type=Colour)
    assert list(loaded.counts) == [member.value for member in tree.counts]
    assert repr(again.votes) == repr(tree.votes)
    for row in data.draw(strategies.queries(tree)):
        guess = ft.best_guess(ft.predict(tree, row))
        assert ft.best_guess(ft.predict(loaded, row)) == guess.value
        assert ft.best_guess(ft.predict(again, row)) is guess


@pytest.mark.parametrize("name", FIXTURES)
def test_version_1_files_load_and_are_still_what_is_written(name):
    tree, types = FIXTURES[name]
    path = Path(__file__).parent / "version_1" / f"{name}.json"
    assert repr(ft.load(path, **types)) == repr(tree)
    assert ft.to_json(tree) == path.read_text(encoding="utf-8")


@pytest.mark.parametrize("values", [[1e308, 1.7e308], [1, math.inf], [-math.inf, -1.7e308]])
@pytest.mark.parametrize("categorical", [(), ["x"]])
def test_extreme_floats_are_standard_json(values, categorical):
    tree = ft.build(column(values, values), categorical=categorical)
    text = ft.to_json(tree)
    assert standard(text)["task"] == "classification"
    assert ft.from_json(text) == tree


def test_the_order_of_rows_and_columns_does_not_show():
    samples = table("abba", p=[1, 1, 2, 2], q=[Colour.BLUE, Colour.RED] * 2)
    turned = [ft.Sample(dict(reversed(list(one.features.items()))), one.label) for one in samples]
    assert ft.to_json(ft.build(turned[::-1])) == ft.to_json(ft.build(samples))


def test_the_decimal_context_does_not_show():
    tree = ft.build(column([Decimal("1.23456E-30"), Decimal("1E+40")], "ab"), categorical=["x"])
    with localcontext(prec=2, capitals=0):
        text = ft.to_json(tree)
        assert ft.from_json(text) == tree
    assert text == ft.to_json(tree)


def test_a_deep_tree_has_a_file_of_linear_size():
    text = ft.to_json(tree := chain(3000))
    assert len(text) < 6001 * 160 and ft.from_json(text) == tree


def test_a_changed_branch_changes_only_its_own_lines():
    def with_first(first):
        return ft.to_json(cut("x", -1, first, chain(200))).splitlines()

    grown = cut("x", -5, leaf(a=1), leaf(b=1))
    changes = difflib.unified_diff(with_first(leaf(a=1, b=1)), with_first(grown), n=0)
    assert [line[0] for line in changes if line[1] == " "] == ["-", "+", "+", "+"]


@pytest.mark.parametrize(
    "tree",
    [
        attrs.evolve(chain(2), label="never counted"),
        attrs.evolve(chain(2), counts=ft.Counts({"a": 7})),
        attrs.evolve(chain(2), votes=ft.Counts({"a": 7, "b": 1})),
        ft.Leaf("a", ft.Counts(), ft.Counts()),
    ],
)
def test_a_node_set_by_hand_is_marked_and_kept(tree):
    text = ft.to_json(tree)
    assert text.count('"manual": true') == 1
    assert ft.from_json(text) == tree
    with pytest.raises(ft.ModelError, match=r'node 1\b.*add "manual": true'):
        ft.from_json(text.replace(', "manual": true', ""))


def test_values_given_by_hand_in_other_types():
    tree = cut("x", 3, cut("x", np.float32(0.5), leaf(a=1), leaf(b=1)), leaf(b=1))
    assert ft.from_json(ft.to_json(tree)) == tree
    anything = split((ft.Between("x", None, None, True), leaf(a=1)))
    assert ft.from_json(ft.to_json(anything)) == anything


def test_an_enum_of_mixed_values_loads_as_those():
    mixed = Enum("Mixed", {"ONE": 1, "TWO": "two", "PAIR": (1, 2)})
    text = ft.to_json(tree := ft.build(column([1, 2, 3], mixed)))
    assert list(ft.from_json(text).counts) == [1, "two", "PAIR"]
    assert ft.from_json(text, label_type=mixed) == tree


def one_of(*groups):
    return split(*((ft.OneOf("x", tuple(group)), leaf(a=1)) for group in groups))


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (ft.build(column(["\ud800", "b"], "ab")), "half of a surrogate pair"),
        (ft.build(column([1], [10**4300]), engine="records"), "more than 4,300 digits"),
        (
            cut(
                "x", 1, leaf(a=1), cut("x", Decimal(2), leaf(a=1), cut("x", 2.5, *[leaf(a=1)] * 2))
            ),
            "node 5.*differ in kind",
        ),
        (one_of([Colour.RED], [Verdict.NO]), "differ in kind"),
        (one_of([b"a"], [b"b"]), "can't hold b'"),
        (one_of([math.nan], [1]), "can't hold nan"),
        (cut("x", "m", leaf(a=1), leaf(b=1)), "no number, date or time"),
        (cut(0, 1, leaf(a=1), leaf(b=1)), "feature 0 is not text"),
        (ft.Leaf([], ft.Counts(), ft.Counts()), r"can't hold \[\]"),
        (leaf(a=1e300), "weight 1e.300 is not between"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_a_tree_that_would_not_load_is_not_written(tree, message):
    with pytest.raises(ft.ModelError, match=message):
        ft.to_json(tree)


def test_the_garbage_collector_is_never_switched_off(monkeypatch):
    monkeypatch.setattr(gc, "disable", lambda: pytest.fail("Other threads would see that."))
    tree = ft.build(ft.random_samples(size=500), engine="columns")
    assert ft.from_json(ft.to_json(tree)) == tree
