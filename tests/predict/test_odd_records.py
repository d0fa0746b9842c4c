"""Records and surroundings that a caller may not have thought about."""

from decimal import Decimal, FloatOperation, localcontext

import numpy as np
import pandas as pd
import pytest

import foldtree as ft
from tests.examples import column, table

TREE = ft.build(column([1.25, 2.25], "ab"))


def each_way(tree, record):
    return [ft.predict(tree, record), ft.predictor(tree)(record), *ft.predict_many(tree, [record])]


def test_a_sample_stands_for_its_record():
    samples = table("ab", weight=[50, 90])  # A sample has a `weight` of its own too.
    tree = ft.build(samples)
    assert each_way(tree, samples[1]) == [ft.predict(tree, samples[1].features)] * 3


@pytest.mark.parametrize("method", ["__getattr__", "__hash__"])
def test_a_class_that_breaks_when_looked_at(method):
    def refuse(*arguments):
        raise RuntimeError("no")

    record = type("Touchy", (type,), {method: refuse})("Record", (), {"x": 3})()
    assert [result.label for result in each_way(TREE, record)] == ["b"] * 3


@pytest.mark.parametrize(
    "rows", [[(3,), (1,)], [[3], [1]], np.array([(3,), (1,)], [("x", int)])], ids=repr
)
def test_rows_with_no_names_get_one_warning(rows):
    with pytest.warns(ft.FoldtreeWarning, match="Record 0 .* have no names") as caught:
        predictions = ft.predict_many(TREE, rows)
    assert len(caught) == 1
    assert list(predictions) == [ft.predict(TREE, {})] * 2


@pytest.mark.parametrize(("trained", "asked"), [(float, Decimal), (Decimal, float)])
def test_a_decimal_trap_changes_no_answer(trained, asked):
    tree, module = ft.build(column(map(trained, ["1.25", "2.25"]), "ab", [1, 1])), {}
    exec(ft.to_python(tree), module)
    record = {"x": asked("2.5")}
    with localcontext(traps=[FloatOperation]):
        assert [result.label for result in each_way(tree, record)] == ["b"] * 3
        assert set(ft.predict_many(tree, pd.DataFrame([record] * 50)).best_guesses) == {"b"}
        assert module["predict"](record) == "b"
