"""Prediction returns, whatever it is given."""

import pickle
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from enum import Enum
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from tests.examples import column
from tests.strategies import KINDS, Colour, values


def refuse(*arguments):
    raise RuntimeError("no")


def touchy(base, *methods):
    """Make a subclass whose every comparison raises, as do these other methods."""
    names = ["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__hash__", *methods]
    return type("Touchy", (base,), dict.fromkeys(names, refuse))


class Shapes(Enum):
    LISTED = [1]  # noqa: RUF012
    ARRAY = (np.arange(2),)


PAIRS = [
    ("u", "v"),
    (False, True),
    (Colour.RED, Colour.BLUE),
    (1, 3),
    (0.5, 1.5),
    (Decimal(1), Decimal(2)),
    (date.min, date.max),
    (datetime.min, datetime.max),
    (timedelta(1), timedelta(3)),
    (time(1), time(3)),
    (UUID(int=1), UUID(int=3)),
    (7, None),
]
TREES = [ft.build(column(pair, "ab"), categorical=names) for pair in PAIRS for names in ([], ["x"])]
UNSUPPORTED = [
    *([], {}, {1}, (1,), b"u", 1j, object(), len, list(range(10**4))),
    *(np.arange(3), np.array(1.0), np.ma.masked, pd.Series([1, 2])),
    touchy(object, "__repr__", "__str__", "__bool__", "__getattribute__")(),
    datetime.max.replace(tzinfo=timezone(timedelta(hours=-1))),
    datetime(2025, 3, 3, tzinfo=tzinfo()),
]
AWKWARD = [
    *(Decimal("sNaN"), Decimal("1E+999999"), 10**5000, *Shapes, "\ud800"),
    *(touchy(base, "__repr__", "__str__")(1) for base in (int, float, str)),
]


def outcomes(record):
    """Predict with every tree in both ways, and check that each result is a usable value."""
    results = [ft.predict(tree, record) for tree in TREES]
    assert results == [ft.predictor(tree)(record) for tree in TREES]
    for result in results:
        assert ft.best_guess(result) in "ab" and ft.explain(result).isprintable()
        assert result in {result}
    return results


@pytest.mark.parametrize("at", range(len(UNSUPPORTED)))
def test_an_unsupported_value_is_unseen_and_kept_as_a_short_description(at):
    for result in pickle.loads(pickle.dumps(outcomes({"x": UNSUPPORTED[at]}))):
        assert type(result) is ft.Unseen
        assert type(result.value) is str and len(result.value) <= 60


@pytest.mark.parametrize("at", range(len(AWKWARD)))
def test_an_awkward_value_of_a_supported_kind_gets_a_result(at):
    assert len(outcomes({"x": AWKWARD[at]})) == len(TREES)


def test_a_description_is_never_taken_for_a_category():
    assert type(ft.predict(ft.build(column(["[]", "v"], "ab")), {"x": []})) is ft.Unseen


def test_a_record_that_cannot_be_read_has_every_feature_missing():
    broken_mapping = type("Broken", (Mapping,), dict.fromkeys(Mapping.__abstractmethods__, refuse))
    broken = [
        broken_mapping(),
        type("Broken", (), {"x": property(refuse)})(),
        touchy(object, "__getattribute__")(),
    ]
    for record in (None, 3, "x", [1], (1,), np.arange(3), {None: 1, (): 2}, dict, *broken):
        assert outcomes(record) == outcomes({})


anything = st.recursive(
    st.one_of(
        st.none(), st.decimals(), st.floats(), st.binary(), st.fractions(), *map(values, KINDS)
    ),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["x", 0]), inner),
    max_leaves=3,
)


@given(anything)
def test_anything_is_a_record_or_a_value(thing):
    for result in outcomes(thing) + outcomes({"x": thing}):
        assert type(result) in (ft.Predicted, ft.Unseen, ft.Missing)
