import copy
import math
import pickle
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from attrs import frozen
from hypothesis import given, settings

import foldtree as ft
from foldtree._data.columns import Columns, dataset_of
from tests.examples import chain, column, table
from tests.grow.test_engines import varied_table
from tests.pruning_support import cut_at, leaf_of
from tests.strategies import Colour, trees_with_queries

GOLF = ft.build(ft.golf())
DAYS = [{"outlook": "overcast"}, {"outlook": "foggy"}, {}, {"outlook": "sunny", "windy": True}]
MANY = 15  # Copies of each row: a few rows are walked one by one.


any_kinds = pytest.mark.filterwarnings("ignore:The column .* is of the kind")


def assert_as_predict(tree, data, records):
    many, expected = ft.predict_many(tree, data), [ft.predict(tree, one) for one in records]
    assert list(many) == expected
    assert [many[at] for at in range(0, len(many), 7)] == expected[::7]
    assert many.best_guesses == tuple(map(ft.best_guess, expected))


def test_a_large_table_of_mixed_objects():
    tree = ft.build(varied_table(5), max_depth=6)
    rows = [dict(sample.features) for sample in varied_table(5)] * MANY
    rows += [{**row, name: value} for row in rows[:600] for name in row for value in (None, "new")]
    frame = pd.DataFrame(rows, dtype=object)
    assert_as_predict(tree, frame, rows)
    many = ft.predict_many(tree, frame)
    assert set(map(type, many)) == {ft.Predicted, ft.Unseen, ft.Missing}
    assert pickle.loads(pickle.dumps(many)) == many


def transposed(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def arrow_frames(arrow):
    """Yield one table in each library, with the rows that the library itself reads from it."""
    yield arrow, arrow.to_pylist()
    yield arrow.to_pandas(types_mapper=pd.ArrowDtype), arrow.to_pylist()
    polars = pl.from_arrow(arrow)
    polars.columns = arrow.column_names  # polars has renamed a column whose name is empty.
    yield polars, polars.to_dicts()
    yield polars.lazy(), polars.to_dicts()
    yield (pandas := arrow.to_pandas()), pandas.to_dict("records")


def as_arrow(values):
    """Make an Arrow column, or one of missing values if Arrow has no type for these."""
    try:
        array = pa.array([one.value if isinstance(one, Enum) else one for one in values])
    except (pa.ArrowException, OverflowError, TypeError):
        return pa.nulls(len(values))
    if pa.types.is_timestamp(array.type) and array.type.tz:
        return array.cast(pa.timestamp("us", "UTC"))
    return pa.nulls(len(values)) if pa.types.is_decimal256(array.type) else array


@any_kinds
@given(trees_with_queries(wrong_kinds=True))
def test_records_samples_and_datasets_give_what_predict_does(case):
    tree, rows = case[0], case[1] * MANY
    samples = [ft.Sample(row, 0) for row in rows]
    for data in (rows, iter(rows), samples, ft.Dataset(samples)):
        assert_as_predict(tree, data, rows)


@any_kinds
@given(trees_with_queries(absent=False, wrong_kinds=True))
def test_columns_of_any_objects_give_what_predict_does(case):
    tree, rows = case[0], case[1] * MANY
    cells = {name: tuple(values) for name, values in transposed(rows).items()}
    assert_as_predict(tree, dataset_of(Columns(cells, (0,) * len(rows))), rows)
    assert_as_predict(tree, pd.DataFrame(cells, index=range(len(rows)), dtype=object), rows)


@any_kinds
@settings(max_examples=settings.default.max_examples * 2 // 3)
@given(trees_with_queries(absent=False))
def test_typed_frames_give_what_predict_does(case):
    tree, rows = case[0], case[1] * MANY
    cells = {name: as_arrow(values) for name, values in transposed(rows).items()}
    for frame, records in arrow_frames(pa.table(cells | {"the label": [0] * len(rows)})):
        assert_as_predict(tree, frame, records)
        assert_as_predict(tree, ft.from_frame(frame, label="the label"), records)


NOON = datetime(2024, 7, 1, 12)
BOUNDS = [
    *(0.1, 2.5, -2.5, 3, 2**53 + 1, 2**63, -(10**30), 10**400, 1e308, Decimal("0.1")),
    *(NOON.date(), NOON, NOON.replace(tzinfo=timezone(timedelta(hours=2)))),
]
TIMES = [NOON + timedelta(hours=at, microseconds=by) for at in (0, -2, -12) for by in (-1, 0, 1)]
COLUMNS = [
    pa.array([0.1, math.nextafter(0.1, 1), math.nextafter(0.1, 0), 2.0**53, 2.0**53 + 2, math.inf]),
    pa.array([0.1, 2.5, math.nan, None], pa.float32()),
    pa.array([2, 3, 4, -2, -3, 2**53, 2**53 + 1, 2**53 + 2, 2**63 - 1, None]),
    pa.array([-128, 2, 3, 127], pa.int8()),
    pa.array([0, 3, 2**63, 2**63 + 1], pa.uint64()),
    pa.array([True, False, None]),
    pa.array([Decimal("0.10"), Decimal("0.11"), None]),
    pa.array(["1", "a", None]).dictionary_encode(),
    pa.array([date(2024, 6, 30), date(2024, 7, 1), date(2024, 7, 2), None]),
    pa.array([*TIMES, None], pa.timestamp("ns")),
    pa.array([one.replace(tzinfo=UTC) for one in TIMES], pa.timestamp("us", "Asia/Kolkata")),
]


@any_kinds
@pytest.mark.parametrize("values", COLUMNS, ids=lambda values: str(values.type))
def test_every_kind_of_threshold_meets_every_type_of_column_exactly(values):
    arrow = pa.table({"x": pa.chunked_array([values] * 5)})
    for frame, records in arrow_frames(arrow):
        for bound in BOUNDS:
            assert_as_predict(cut_at(bound, leaf_of(a=1), leaf_of(b=1)), frame, records)


@pytest.mark.parametrize("dtype", ["float64", "Float64", "Int64"])
@pytest.mark.parametrize("labels", ["aabb", "abaa", "abbb"])
def test_missing_values_go_low_high_or_alone(labels, dtype):
    tree = ft.build(column([1, 2, None, None], labels))
    frame = pd.DataFrame({"x": [1, None, 2] * MANY}, dtype=dtype)
    assert ft.predict_many(tree, frame).best_guesses == (labels[0], labels[2], labels[1]) * MANY


def test_many_branches_numeric_categories_and_enums():
    wide = ft.build(column(range(300), "abc" * 100), categorical=["x"])
    rows = [{"x": at % 310} for at in range(1000)]
    assert_as_predict(wide, pl.DataFrame(rows), rows)
    assert_as_predict(wide, pd.DataFrame(rows, dtype=float), rows)
    coloured = ft.build(column([Colour.RED, Colour.BLUE], "ab"))
    frame = pl.DataFrame({"x": ["blue", "red"] * MANY})
    assert ft.predict_many(coloured, frame).best_guesses == ("b", "a") * MANY


@pytest.mark.parametrize("dtype", ["float64", "float16", "uint8", ">f4"])
def test_a_row_major_table_of_any_width_of_number(dtype):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame((generator.random((2000, 9)) * 99).astype(dtype), copy=False)
    rows = frame.to_dict("records")
    tree = ft.build(map(ft.Sample, rows[:300], generator.integers(0, 2, 300)))
    assert_as_predict(tree, frame, rows)


def test_attrs_records():
    @frozen
    class Point:
        x: float | None

    points = [Point(at) for at in (0, 1, 2.5, None, math.nan)]
    assert_as_predict(chain(3), points, points)
    assert_as_predict(chain(3), ft.Dataset(ft.Sample(one, 0) for one in points), points)


def test_columns_match_by_name_and_untested_ones_are_never_read():
    tree = ft.build(table("aabb", p=[0, 0, 1, 1], q=[0, 1, 0, 1]))
    frame = pd.DataFrame([[[], 1, 0, {}], [[], 0, 1, {}]], columns=["extra", "q", "p", "extra"])
    assert ft.predict_many(tree, frame).best_guesses == ("a", "b")
    numbered = ft.build([ft.Sample({1: at}, at) for at in (0, 1)])
    assert ft.predict_many(numbered, pd.DataFrame(np.eye(2))).best_guesses == (0, 1)


@pytest.mark.parametrize(
    "make", [pd.DataFrame, pl.LazyFrame, pa.table, lambda x: ft.from_frame(pa.table(x), label="y")]
)
def test_a_table_that_lacks_tested_columns_is_warned_about_once(make):
    with pytest.warns(ft.FoldtreeWarning, match="no column 'humidity', 'windy'") as caught:
        many = ft.predict_many(GOLF, make({"outlook": ["sunny"] * 50, "y": [0] * 50}))
    assert [one.filename for one in caught] == [__file__]
    assert list(many) == [ft.predict(GOLF, {"outlook": "sunny"})] * 50


def test_results_outlive_changes_to_the_frame():
    cells = np.array([[0.0], [1.0], [7.0]] * MANY)
    frame = pd.DataFrame(cells, columns=["x"], copy=False)
    many = ft.predict_many(ft.build(column([0, 1], "ab"), categorical=["x"]), frame)
    cells[:] = 9
    assert (many.best_guesses[:2], many[2].value) == (("a", "b"), 7)


def test_best_guesses_makes_no_results(monkeypatch):
    for result in (ft.Predicted, ft.Unseen, ft.Missing):
        monkeypatch.setattr(result, "__init__", None)
    assert ft.predict_many(ft.build(ft.golf()), DAYS).best_guesses == (True, True, True, False)


def test_it_is_an_immutable_sequence():
    many, expected = ft.predict_many(GOLF, DAYS), [ft.predict(GOLF, day) for day in DAYS]
    assert (len(many), many[-3], many.index(expected[2])) == (4, expected[1], 2)
    for part in (slice(1, None), slice(None, None, -1), slice(9, 9), slice(1, 4, 2)):
        assert list(many[part]) == expected[part]
        assert many[part] == ft.predict_many(GOLF, DAYS[part]) != many
    assert hash(many) == hash(many[:])
    assert repr(many) == "<Predictions for 4 rows: [True, True, True, False]>"
    with pytest.raises(IndexError):
        many[4]
    with pytest.raises(AttributeError):
        many.best_guesses = ()


def test_no_rows_and_no_questions():
    assert ft.predict_many(GOLF, []).best_guesses == ()
    assert list(ft.predict_many(chain(2), pl.DataFrame({"x": []}))) == []
    assert ft.predict_many(leaf_of(a=1), pl.LazyFrame({"x": [1, 2]})).best_guesses == ("a", "a")


def test_a_very_deep_tree_predicts_pickles_and_copies():
    many = ft.predict_many(chain(1500), pl.DataFrame({"x": [*range(1500), None]}))
    assert many.best_guesses[:1500] == ("a", "b") * 750
    for twin in (pickle.loads(pickle.dumps(many)), copy.deepcopy(many)):
        assert twin.best_guesses == many.best_guesses
        assert twin[-2:] == many[-2:]


@pytest.mark.parametrize("data", [{"outlook": "sunny"}, "sunny", 3, None, np.eye(2)])
def test_what_is_not_many_records_is_refused(data):
    with pytest.raises(ft.DataError, match="Use predict for one record"):
        ft.predict_many(GOLF, data)


def test_swapped_arguments_are_refused():
    with pytest.raises(ft.DataError, match="Expected a tree"):
        ft.predict_many(DAYS, GOLF)


@pytest.mark.parametrize(
    "use",
    [
        lambda rows: ft.predict_many(GOLF, iter(rows)),
        lambda rows: ft.evaluate(GOLF, [ft.Sample(row, True) for row in rows]),
        lambda rows: ft.diff(GOLF, ft.build(ft.golf(), max_depth=1), on=rows),
        lambda rows: ft.audit(GOLF, rows),
    ],
)
def test_records_that_all_lack_a_feature_get_one_warning(use):
    rows = [{"Outlook": "overcast"}] * 1500
    with pytest.warns(ft.FoldtreeWarning, match="no feature 'outlook', which") as caught:
        use(rows)
    assert len(caught) == 1
    use([*rows, {"outlook": None}])


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_predict_reads_a_frame_of_one_row(make):
    tree = ft.build(table("abc", **{"a.b": [1.0, 2.0, None]}))
    for value in (1.0, 2.0, None):
        frame = make({"a.b": [value]})
        assert (
            ft.predict(tree, frame) == ft.predictor(tree)(frame) == ft.predict(tree, {"a.b": value})
        )
    several = ft.predict(tree, make({"a.b": [1.0, 2.0]}))
    assert isinstance(several, ft.Unseen) and "2 rows" in several.value
