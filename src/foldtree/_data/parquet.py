"""A Parquet file, or a folder of them, as a sheet whose columns keep their types."""

from collections.abc import Mapping
from typing import Any, Final

import numpy as np
from attrs import evolve, field, frozen

from foldtree._core.errors import DataError
from foldtree._data.columns import Column
from foldtree._data.csv.layout import checked_names
from foldtree._data.csv.options import ReadingOptions
from foldtree._data.csv.sheet import Sheet, TypedCells
from foldtree._data.csv.sources import check_cells
from foldtree._data.frames import open_frame

PARQUET: Final = b"PAR1"
"""How the files start."""


@frozen
class Declared:
    """What a file's own types say of its columns, as the options of these names would."""

    categorical: tuple[str, ...] = ()
    ordered: Mapping[str, tuple[str, ...]] = field(factory=dict)


def parquet_sheet(
    source: bytes | str, name: str, options: ReadingOptions
) -> tuple[Sheet, Declared]:
    """Read a file's content or a folder's path. A struct gives columns with dotted names."""
    import pyarrow as pa

    try:
        table = _table(source, name)
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"Can't read {name} as Parquet: {error}. Write it again.") from None
    notes = table.schema.pandas_metadata or {}
    index = [one for one in notes.get("index_columns", ()) if str(one).startswith("__index")]
    table = table.drop_columns([one for one in index if one in table.column_names])
    own = {one.name: _from_pandas(table, one, name) for one in table.schema if _is_of_pandas(one)}
    names = table.column_names
    while any(pa.types.is_struct(one.type) and one.name not in own for one in table.schema):
        table = table.drop_columns([one for one in own if one in table.column_names]).flatten()
        names = [*table.column_names, *own]
    checked_names(names, name)
    frame = open_frame(table, set(names) - own.keys())
    columns = {one: TypedCells(own[one] if one in own else frame.column(one)) for one in names}
    # Parquet itself keeps only categories of text, and pandas notes the others beside them.
    categorical, ordered = frame.declared()
    categorical += (
        one["field_name"]
        for one in notes.get("columns", ())
        if one["pandas_type"] == "categorical" and not one["metadata"]["ordered"]
    )
    orders = {column: tuple(map(str, order)) for column, order in ordered.items()}
    # A typed file has nulls, so text such as NA is only text.
    options = evolve(options, separator=None, missing=options.missing or ())
    sheet = Sheet(name, columns, np.arange(table.num_rows) + 1, options, line_name="row")
    return sheet, Declared(tuple(categorical), orders)


def _table(source: bytes | str, name: str) -> Any:
    import pyarrow as pa
    from pyarrow import dataset

    # As nanoseconds, the old INT96 times would wrap around after the year 2262.
    form = dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us")
    if isinstance(source, bytes):
        whole = form.make_fragment(pa.py_buffer(source))
        schema = whole.physical_schema
    else:
        whole = dataset.dataset(source, format=form, partitioning="hive")
        if not whole.files:
            raise DataError(f"{name} is a folder with no Parquet files. Name a file.")
        # A column that the first file lacks would otherwise be lost.
        schemas = [whole.schema, *(one.physical_schema for one in whole.get_fragments())]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        whole = dataset.dataset(source, schema, format=form, partitioning="hive")
    check_cells(whole.count_rows() * len(schema), name)
    return whole.to_table()


def _is_of_pandas(column: Any) -> bool:
    """Say whether a column is of a type that only pandas knows, such as a period or an interval."""
    noted = (column.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return bool(getattr(column.type, "extension_name", noted).startswith("pandas."))


def _from_pandas(table: Any, column: Any, source: str) -> Column:
    try:
        return open_frame(table.select([column.name]).to_pandas().reset_index()).column(column.name)
    except ImportError:
        raise DataError(
            f"{source} has a column that only pandas can read, {column.name!r}. Install pandas."
        ) from None
