import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from attrs import frozen

import foldtree as ft
from foldtree._data.columns import PackedColumn, columns_of
from tests.strategies import Colour

pytestmark = pytest.mark.filterwarnings("ignore:The frame's categories")

NOON = datetime(2024, 7, 1, 12)
LIBRARIES = {
    "arrow": lambda table: table,
    "batch": lambda table: table.combine_chunks().to_batches()[0],
    "polars": pl.from_arrow,
    "lazy": lambda table: pl.from_arrow(table).lazy(),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas": lambda table: table.to_pandas(integer_object_nulls=True),
}
TYPED = [
    (pa.int8(), [-128, 127]),
    (pa.int64(), [2**53 + 1, -(2**63)]),
    (pa.uint64(), [2**64 - 1, 0]),
    (pa.float32(), [float(np.float32(0.1)), -np.inf]),
    (pa.float64(), [0.1, 5e-324]),
    (pa.bool_(), [True, False]),
    (pa.string(), ["é\0b", ""]),
    (pa.large_string(), ["nan", "None"]),
    (pa.dictionary(pa.int8(), pa.string()), ["z", "a"]),
    (pa.time64("us"), [time(0), time(23, 59, 59, 999999)]),
    (pa.duration("us"), [timedelta(-1, 5, 7), timedelta(0)]),
    (pa.duration("ns"), [timedelta(3), timedelta(0, 0, 1)]),
    (pa.date32(), [date(1, 1, 1), date(9999, 12, 31)]),
    (pa.timestamp("ms"), [NOON, datetime(1900, 1, 1)]),
    (pa.timestamp("us", "Asia/Kolkata"), [NOON.replace(tzinfo=UTC)] * 2),
]


def cells(frame):
    """Give column x with its types, so that 1, 1.0 and True differ."""
    return [repr(sample.features["x"]) for sample in ft.from_frame(frame, label="y")]


def with_label(column):
    if isinstance(column, pd.Series):
        return pd.DataFrame({"x": column, "y": 0})
    make = pl.DataFrame if isinstance(column, pl.Series) else pa.table
    return make({"x": column, "y": [0] * len(column)})


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(("kind", "values"), TYPED, ids=[str(kind) for kind, _ in TYPED])
def test_values_survive_with_and_without_gaps_in_packed_columns(library, kind, values):
    for chunks in ([values], [values, [None], values[::-1]], [[None, None]]):
        column = pa.chunked_array([pa.array(chunk, kind) for chunk in chunks])
        frame = LIBRARIES[library](with_label(column))
        assert cells(frame) == [repr(value) for chunk in chunks for value in chunk]
        if kind != pa.uint64() or library != "pandas":  # There it is a column of objects.
            assert isinstance(
                columns_of(ft.from_frame(frame, label="y")).columns["x"], PackedColumn
            )


@pytest.mark.parametrize("library", ["arrow", "polars", "pandas", "pandas on arrow"])
@pytest.mark.parametrize("kind", [kind for kind, _ in TYPED], ids=str)
def test_a_frame_with_no_rows(library, kind):
    assert cells(LIBRARIES[library](with_label(pa.array([], kind)))) == []


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([np.nan, None, 1.5]), [None, None, 1.5]),
        (pa.array([Decimal("1000000.01"), None]), [Decimal("1000000.01"), None]),
        (
            pa.array([-1, 1999], pa.timestamp("ns")),
            [datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(1970, 1, 1, 0, 0, 0, 1)],
        ),
        (pa.array([30, 10, None]).dictionary_encode(), [30, 10, None]),
        (pa.nulls(2), [None, None]),
    ],
)
def test_values_become_plain(library, column, expected):
    assert cells(LIBRARIES[library](with_label(column))) == list(map(repr, expected))


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series([2**53 + 1, None], dtype="Int64"), [2**53 + 1, None]),
        (pd.Series([2**64 - 1, None], dtype="UInt64"), [2**64 - 1, None]),
        (pd.Series([3, 4], dtype="Int8"), [3, 4]),
        (pd.Series([0.5, None], dtype="Float32"), [0.5, None]),
        (pd.Series([True, None], dtype="boolean"), [True, None]),
        (pd.Series([True, False], dtype="boolean"), [True, False]),
        (pd.Series(["a", None], dtype="string[python]"), ["a", None]),
        (pd.Series([0, 7], dtype="Sparse[int]"), [0, 7]),
        (pd.Series(pd.Categorical(["a", None, "z"], ["z", "unused", "a"])), ["a", None, "z"]),
        (pd.Series(pd.Categorical([*range(128), None])), [*range(128), None]),
        (pd.Series([1, True, "1", 1.0, np.int8(1)], dtype=object), [1, True, "1", 1.0, 1]),
        (pd.Series(["u", None, np.nan, pd.NA, pd.NaT], dtype=object), ["u", *[None] * 4]),
        (pd.Series([True, np.nan, False], dtype=object), [True, None, False]),
        (pd.Series([10**30, 1, None], dtype=object), [10**30, 1, None]),
        (pd.Series([Colour.RED, None], dtype=object), [Colour.RED, None]),
        (pd.Series([Decimal("sNaN"), Decimal("2.50")]), [None, Decimal("2.50")]),
        (pd.Series([1, 2], index=["b", "a"]), [1, 2]),
        (pl.Series([2**100, None], dtype=pl.Int128), [2**100, None]),
        (pl.Series(["a", None], dtype=pl.Enum(["z", "a"])), ["a", None]),
        (pl.Series([1, True, "1"], dtype=pl.Object), [1, True, "1"]),
        (pa.array(["a", None, ""], pa.string_view()), ["a", None, ""]),
        (pa.array([date(2024, 1, 2), None], pa.date64()), [date(2024, 1, 2), None]),
    ],
)
def test_each_librarys_own_types(column, expected):
    assert cells(with_label(column)) == list(map(repr, expected))


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    "column",
    [
        *(pa.array([one, None]) for one in ([1], b"x")),
        pa.array([10**15, 0], pa.timestamp("ms")),
    ],
    ids=lambda column: str(column.type),
)
def test_an_unsupported_column_loads_and_can_be_ignored(library, column):
    table = pa.table({"odd": column, "x": [1, 2], "y": ["a", "b"]})
    samples = ft.from_frame(LIBRARIES[library](table), label="y")
    with pytest.raises(ft.DataError, match=r"ignore=\['odd'\]"):
        ft.build(samples)
    assert ft.build(samples, ignore=["odd"]).feature == "x"


def test_one_feature_of_one_true_and_text_is_refused_by_build():
    samples = ft.from_frame(with_label(pd.Series([1, True, "1"])), label="y")
    with pytest.raises(ft.DataError, match="'x' mixes kinds"):
        ft.build(samples)


def test_nullable_integer_labels_are_ints():
    frame = pd.DataFrame({"x": [1, 2], "y": pd.array([10, 30], dtype="Int64")})
    tree = ft.build(ft.from_frame(frame, label="y"))
    assert [repr(leaf.label) for leaf in ft.leaves(tree)] == ["10", "30"]


def test_later_changes_to_the_frame_do_not_reach_the_dataset():
    numbers = np.array([1.0, 2.0])
    shared = ft.from_frame(pa.table({"x": numbers, "y": [0, 1]}), label="y")
    numbers[0] = 9
    assert shared[0].features["x"] == 1
    kinds = ["int64", "float64", "Int64", "category", "object", "bool", "datetime64[us]"]
    frame = pd.DataFrame({kind: pd.Series([0, 1]).astype(kind) for kind in kinds})
    frame["gap"] = pd.array([None, 1], dtype="Int64")
    samples = ft.from_frame(frame, label="bool")
    before = list(samples)
    for at in range(frame.shape[1]):
        frame.iloc[0, at] = frame.iloc[1, at]
    assert list(samples) == before == list(pickle.loads(pickle.dumps(samples)))


def test_columns_are_named_by_their_text():
    samples = ft.from_frame(pd.DataFrame([[5, 6, 7]]), label=2, weight=1)
    assert list(samples) == [ft.Sample({"0": 5}, 7, 6)]
    layered = pd.DataFrame({("a", "b"): [1], ("a", "c"): [2]})
    assert ft.from_frame(layered, label="('a', 'c')")[0] == ft.Sample({"('a', 'b')": 1}, 2)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame([[1, 2, 3]], columns=["1", "y", "1"]),
        pd.DataFrame([[1, 2, 3]], columns=[1, "y", "1"]),
        pa.table([[1], [2], [3]], names=["1", "y", "1"]),
    ],
)
def test_a_repeated_name_is_refused(frame):
    with pytest.raises(ft.DataError, match="two columns named '1', at positions 0 and 2"):
        ft.from_frame(frame, label="y")


@pytest.mark.parametrize(
    "wrong", [[{"y": 1}], {"y": [1]}, np.ones((2, 2)), pd.Series([1]), "a.csv"]
)
def test_what_is_not_a_frame_is_refused(wrong):
    with pytest.raises(ft.DataError, match="Expected a pandas, polars or Arrow frame"):
        ft.from_frame(wrong, label="y")


@frozen
class Day:
    colour: Colour
    age: int | None


def test_record_and_label_type_convert_and_check():
    frame = pd.DataFrame({"colour": ["red", "blue"], "age": [3, np.nan], "y": ["amber", "red"]})
    assert list(ft.from_frame(frame, label="y", record=Day, label_type=Colour)) == [
        ft.Sample(Day(Colour.RED, 3), Colour.AMBER),
        ft.Sample(Day(Colour.BLUE, None), Colour.RED),
    ]
    with pytest.raises(ft.DataError, match="'red' in row 1 of the frame"):
        ft.from_frame(frame, label="y", label_type=Literal["amber"])
    with pytest.raises(ft.DataError, match="Did you mean 'colour'"):
        ft.from_frame(frame, label="color")


def test_pandas_needs_neither_pyarrow_nor_polars():
    script = """
import sys
sys.modules["pyarrow"] = sys.modules["polars"] = None
import pandas as pd, foldtree as ft
frame = pd.DataFrame({
    "text": ["a", None], "n": pd.array([None, 2]), "y": pd.Categorical(["p", "q"]),
    "when": pd.to_datetime(["2024-01-01T01:00+01:00", None]),
})
print(*ft.from_frame(frame, label="y")[0].features.values())
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "a None 2024-01-01 00:00:00+00:00\n", run.stderr


@pytest.mark.parametrize("library", ["arrow", "pandas on arrow", "pandas"])
def test_declared_categories_are_warned_of_with_the_option_to_pass(library):
    grades = pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"shop": pd.Categorical([7, 3]), "grade": grades, "y": grades})
    with pytest.warns(ft.FoldtreeWarning) as caught:
        ft.from_frame(LIBRARIES[library](pa.table(frame)), label="y")
    shops, orders = (str(one.message) for one in caught)
    assert shops.endswith("categorical=['shop'].")
    assert orders.endswith("ordered={'grade': ['low', 'mid', 'high']}.")


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame])
def test_a_polars_enum_has_an_order_and_a_categorical_has_none(make):
    grades = ["low", "mid", "high"]
    schema = {"town": pl.Categorical, "grade": pl.Enum(grades), "y": pl.String}
    with pytest.warns(ft.FoldtreeWarning) as caught:
        ft.from_frame(make(dict.fromkeys(schema, grades[::-1]), schema), label="y")
    assert str(caught.pop().message).endswith(f"ordered={{'grade': {grades}}}.")


@pytest.mark.filterwarnings("error")
def test_bins_are_categories_by_their_text():
    bins = pd.cut([1, 5, 9, 99], [0, 3, 6, 10])
    for column in (bins, pd.Series([*bins[:3], None], dtype=object), bins.as_unordered()):
        frame = pd.DataFrame({"x": column, "y": pd.cut([1, 1, 9, 9], [0, 5, 10])})
        tree = ft.build(samples := ft.from_frame(frame, label="y"))
        assert ft.values(samples, "x") == ("(0, 3]", "(3, 6]", "(6, 10]")
        assert ft.predict_many(tree, frame).best_guesses == ("(0, 5]",) * 2 + ("(5, 10]",) * 2
        assert ft.predict(tree, {"x": pd.Interval(6, 10)}).label == "(5, 10]"


@pytest.mark.parametrize("library", ["arrow", "pandas on arrow"])
@pytest.mark.parametrize("spell", [str, int])
def test_arrow_dictionaries_that_cannot_be_united(library, spell):
    def chunk(indices, values):
        return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int8()), values)

    values = [spell(number) for number in range(200)]
    chunks = [chunk(range(100), values[:100]), chunk(range(100), values[100:])]
    column = pa.chunked_array([*chunks, chunk([0, 1, None], [spell(5), None])])
    frame = LIBRARIES[library](pa.table({"x": column, "y": [0] * 203}))
    assert cells(frame) == list(map(repr, [*values, spell(5), None, None]))


@pytest.mark.parametrize("name", ["*", "^x.*$"])
def test_a_lazy_column_whose_name_is_a_pattern(name):
    frame = pl.DataFrame([[1, 2], [5, 5], ["a", "b"]], schema=[name, "x", "y"])
    tree = ft.build(ft.from_frame(frame.lazy(), label="y"))
    assert tree.feature == name and ft.predict_many(tree, frame.lazy()).best_guesses == ("a", "b")
    other = ft.build(ft.from_frame(frame, label="y"), ignore=[name])
    assert len(ft.predict_many(other, frame.lazy())) == 2
