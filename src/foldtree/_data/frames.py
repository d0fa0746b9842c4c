"""The columns of a pandas, polars or Arrow frame.

narwhals gives the frames one interface. Only categories are read from each library itself, since
each has its own quick way to number them.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from attrs import field, frozen

from foldtree._core.errors import DataError, describe
from foldtree._core.values import CATEGORICAL, kind_of, name_of, plain
from foldtree._data.arrays import from_array, from_cells, from_codes
from foldtree._data.columns import Column
from foldtree._data.records import flattened, parents_of

if TYPE_CHECKING:
    import narwhals.stable.v2 as nw


class Frame(Protocol):
    """A pandas or polars frame, eager or lazy, or an Arrow table."""

    @property
    def columns(self) -> object: ...


def is_frame(data: object) -> bool:
    """Say whether something has named columns, without making a lazy frame work them out."""
    return hasattr(type(data), "columns")


@frozen(eq=False)
class OpenFrame:
    """A frame in memory, whose columns are converted only when asked for."""

    frame: "nw.DataFrame[Any]"
    keys: dict[str, Any]
    """The frame's own key for each column's name, which in pandas is of any kind."""
    size: int
    nested: Mapping[str, Column] = field(factory=dict)
    """The wanted features that are inside its structs."""

    def column(self, name: str, *, borrow: bool = False) -> Column:
        """Convert a column. `borrow` is as for `from_array`."""
        if name in self.nested:
            return self.nested[name]
        return _converted(self.frame.get_column(self.keys[name]), borrow)

    def declared(self) -> tuple[list[str], dict[str, tuple[object, ...]]]:
        """Give what the frame's types say, as the options `categorical` and `ordered`."""
        categorical, ordered = [], {}
        for name in (one for one in self.keys if one not in self.nested):
            is_ordered, categories = _declared_by(self._native(name))
            if is_ordered and categories:
                ordered[name] = categories
            elif categories and kind_of(categories[0]) not in CATEGORICAL:
                categorical.append(name)
        return categorical, ordered

    def is_binned(self, name: str) -> bool:
        """Say whether a column's categories are intervals."""
        dtype = getattr(self._native(name), "dtype", None)
        return hasattr(getattr(dtype, "categories", None), "closed")

    def _native(self, name: str) -> object:
        return self.frame.get_column(self.keys[name]).to_native()


def _declared_by(native: Any) -> tuple[bool, tuple[object, ...]]:
    """Give a column's categories if they have an order, or else a few of them."""
    if hasattr(dtype := getattr(native, "dtype", None), "pyarrow_dtype"):
        native = native.array.__arrow_array__()
    if hasattr(dtype, "ordered"):
        is_ordered = native.dtype.ordered
        values = native.dtype.categories[: None if is_ordered else 2].tolist()
    elif hasattr(getattr(native, "type", None), "ordered"):
        is_ordered = native.type.ordered
        known = (chunk.dictionary[: None if is_ordered else 2] for chunk in native.chunks)
        values = [value for dictionary in known for value in dictionary.to_pylist()]
    elif type(dtype).__name__ == "Enum":  # That of polars, whose Categorical has no order.
        is_ordered, values = True, native.dtype.categories.to_list()
    else:
        return False, ()
    return bool(is_ordered), tuple(dict.fromkeys(filter(kind_of, map(plain, values))))


def open_frame(native: Any, wanted: Collection[str] | None = None) -> OpenFrame:
    """Open a frame. Given `wanted`, leave all other columns unread, and uncomputed if lazy."""
    import narwhals.stable.v2 as nw  # It takes as long to load as the rest of foldtree.

    features, parents = set(wanted or ()), parents_of(wanted or ())
    wanted = None if wanted is None else features | parents
    if hasattr(native, "column_names") and hasattr(native, "__arrow_c_array__"):
        from pyarrow import Table

        native = Table.from_batches([native])
    # narwhals refuses every repeated name, even among the columns that nobody wants.
    if nw.dependencies.is_pandas_dataframe(native):
        at = list(_positions(list(native.columns), wanted).values())
        native = native if native.columns.is_unique else native.iloc[:, at]
    elif nw.dependencies.is_pyarrow_table(native):
        native = native.select(list(_positions(native.column_names, wanted).values()))
    elif nw.dependencies.is_polars_lazyframe(native):
        import polars

        # By position, since polars takes a name such as "*" for a pattern.
        at = list(_positions(names := native.collect_schema().names(), wanted).values())
        native = native.select(polars.nth(at or [0][: len(names)])).collect()
    frame = nw.from_native(native, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise DataError(
            f"Expected a pandas, polars or Arrow frame, not a {type(native).__name__}."
            " Use labelled for a list of records, and read_csv for a file."
        )
    own = frame.collect_schema().names() if isinstance(frame, nw.LazyFrame) else frame.columns
    keys: dict[str, Any] = {name: own[at] for name, at in _positions(own, wanted).items()}
    if isinstance(frame, nw.LazyFrame):
        # With no column at all, the number of rows would be lost.
        unwanted = [key for key in own[0 if keys else 1 :] if key not in keys]
        frame = frame.drop(unwanted).collect()
    opened = OpenFrame(frame, keys, len(frame))
    if not (absent := features - keys.keys()):
        return opened
    inside = flattened({name: opened.column(name) for name in keys if name in parents})
    nested = {name: column for name, column in inside.items() if name in absent}
    return OpenFrame(frame, keys | dict.fromkeys(nested), len(frame), nested)


def _positions(keys: Sequence[object], wanted: Collection[str] | None) -> dict[str, int]:
    positions: dict[str, int] = {}
    for at, name in enumerate(map(name_of, keys)):
        if (wanted is None or name in wanted) and positions.setdefault(name, at) != at:
            raise DataError(
                f"The frame has two columns named {describe(name)}, at positions"
                f" {positions[name]} and {at}. Rename or drop one."
            )
    return positions


def _converted(series: "nw.Series[Any]", borrow: bool) -> Column:
    import narwhals.stable.v2 as nw

    native = series.to_native()
    if series.implementation.is_pandas():
        if isinstance(native.dtype, np.dtype):
            return from_array(native.to_numpy(), borrow=borrow)
        if hasattr(native.dtype, "pyarrow_dtype"):
            series = nw.from_native(native.array.__arrow_array__(), series_only=True)
        elif hasattr(native.array, "sp_values"):
            return from_array(native.sparse.to_dense().to_numpy(), borrow=borrow)
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _categories(series)
    if dtype == nw.Boolean or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)):
        if not series.null_count():
            return from_array(series.to_numpy(), borrow=borrow)
        filled = series.fill_null(False if dtype == nw.Boolean else 0)
        return from_array(filled.to_numpy(), series.is_null().to_numpy(), borrow=borrow)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:
        # Each library keeps aware times in UTC. Naming that zone would need a time zone database.
        naive = series.to_native()
        in_utc = naive.dt.tz_convert(None) if series.implementation.is_pandas() else naive
        return from_array(in_utc.to_numpy(), is_utc=True, borrow=borrow)
    if dtype.is_float() or dtype in (nw.Date, nw.Datetime, nw.Duration):
        return from_array(series.to_numpy(), borrow=borrow)
    return from_cells(series.to_list())


def _categories(series: "nw.Series[Any]") -> Column:
    native = series.to_native()
    if series.implementation.is_pandas():
        is_coded = hasattr(native.dtype, "categories")
        codes, values = (
            (native.array.codes, native.dtype.categories) if is_coded else native.factorize()
        )
        return from_codes(codes, values.tolist())
    if series.implementation.is_polars():
        import polars

        values = native.unique().drop_nulls().cast(polars.String)
        codes = native.cast(polars.Enum(values)).to_physical().cast(polars.Int32)
        return from_codes(codes.fill_null(-1).to_numpy(), values.to_list())
    if series.implementation.is_pyarrow():
        return _from_dictionaries(native.dictionary_encode().chunks)
    return from_cells(series.to_list())


def _from_dictionaries(chunks: Sequence[Any]) -> Column:
    """Put Arrow's dictionaries end to end. It can't unite large ones, or one that holds a null."""
    codes, categories, start, last = [np.empty(0, np.int64)], list[object](), 0, None
    for chunk in chunks:
        if last is None or not chunk.dictionary.equals(last):
            start, last = len(categories), chunk.dictionary
            categories += last.to_pylist()
        own = chunk.indices.cast("int64").fill_null(-1).to_numpy()
        codes.append(np.where(own < 0, own, own + start))
    return from_codes(np.concatenate(codes), categories)
