from datetime import date
from decimal import Decimal

import dask
import dask.dataframe as dd
import pandas as pd
import pytest

import foldtree as ft
import foldtree.dask
from tests.dask_support import cut, local, mixed_frame
from tests.examples import chain, column
from tests.strategies import Colour
from tests.typing_support import check_types


def test_each_row_gets_what_predict_gives_it_under_its_own_index():
    tree, frame = local(mixed_frame(200)), mixed_frame(seed=1).rename(index=lambda at: at * 3)
    frame["town"] = frame["town"].replace("t4", "new")
    found = foldtree.dask.predict(tree, cut(frame, 0, 250, 250)).compute()
    expected = [ft.predict(tree, row) for row in frame.to_dict("records")]
    assert list(found) == ["prediction", "outcome"] and found.index.equals(frame.index)
    assert list(found["prediction"]) == list(map(ft.best_guess, expected))
    assert list(found["outcome"]) == [type(one).__name__.lower() for one in expected]
    assert set(found["outcome"]) == {"predicted", "unseen", "missing"}


@pytest.mark.parametrize(
    "labels",
    [
        "ab",
        (False, True),
        (10, 30),
        (0.5, 1.5),
        (2**60 + 1, 0.5),
        (1, 10**30),
        (Colour.RED, Colour.BLUE),
        (Decimal("0.1"), Decimal(2)),
        (date.min, date.max),
    ],
)
def test_labels_keep_their_value_and_every_partition_has_the_declared_type(labels):
    with dask.config.set({"dataframe.convert-string": True}):
        frame = dd.from_dict({"x": [1, 2]}, npartitions=2)
        lazy = foldtree.dask.predict(ft.build(column([1, 2], labels)), frame)
        assert repr(lazy.compute()["prediction"].tolist()) == repr(list(labels))
        assert all(one.compute().dtypes.equals(lazy.dtypes) for one in lazy.to_delayed())


def test_nothing_is_read_until_asked_and_then_only_the_tested_columns():
    def read(at, columns=None):
        reads.append(columns)
        return table[columns or list(table)]

    reads, table = [], pd.DataFrame({"x": [0, 5000], "other": 1})
    lazy = foldtree.dask.predict(chain(2000), dd.from_map(read, [0], meta=table[:0]))
    assert reads == []
    assert (list(lazy.compute()["outcome"]), reads) == (["predicted"] * 2, [["x"]])


def test_an_absent_column_is_missing_with_one_warning(tmp_path):
    pd.DataFrame({"y": [1, 2, 3]}).to_parquet(tmp_path / "rows.parquet")
    frame = dd.read_parquet(tmp_path)
    with pytest.warns(ft.FoldtreeWarning, match="no column 'x'") as caught:
        assert list(foldtree.dask.predict(chain(1), frame).compute()["outcome"]) == ["missing"] * 3
    assert len(caught) == 1
    assert list(foldtree.dask.predict(chain(0), frame)["prediction"].compute()) == ["a"] * 3


def test_predictions_line_up_with_the_frame_and_can_be_filtered():
    frame = dd.from_pandas(table := mixed_frame(), npartitions=3)
    lazy = foldtree.dask.predict(local(table), frame)
    assert (lazy["prediction"] == frame["label"]).sum().compute() == len(table)
    assert len(lazy[lazy["prediction"] == "yes"]) == (table["label"] == "yes").sum()


def test_what_is_not_a_tree_or_a_dask_frame_is_refused():
    with pytest.raises(ft.DataError, match="Expected a tree"):
        foldtree.dask.predict(cut(mixed_frame()), chain(1))
    with pytest.raises(ft.DataError, match="predict_many"):
        foldtree.dask.predict(chain(1), mixed_frame())


def test_the_types_that_a_user_sees():
    check_types("""
        from dask.dataframe import DataFrame
        import foldtree.dask

        def job(frame: DataFrame) -> None:
            tree = foldtree.dask.build(frame, label="y", class_weight={"a": 2})
            reveal_type(tree)  # is: Split[Mapping[str, object], Hashable] | Leaf[Hashable]
            reveal_type(foldtree.dask.predict(tree, frame))  # is: DataFrame
            foldtree.dask.build(frame, label="y", splits="binary")  # error: arg-type
    """)
