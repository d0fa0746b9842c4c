"""A Parquet file, or a folder of them, as Arrow tables or as a sheet that keeps their types."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Final
from urllib.parse import unquote

import numpy as np
from attrs import evolve, field, frozen

from foldtree._core.errors import DataError, describe
from foldtree._data.columns import Column
from foldtree._data.csv.layout import checked_names
from foldtree._data.csv.options import ReadingOptions
from foldtree._data.csv.sheet import Sheet, TypedCells
from foldtree._data.csv.sources import check_cells
from foldtree._data.frames import OpenFrame, open_frame

PARQUET: Final = b"PAR1"
"""How the files start."""
_NOT_DATA: Final = """
    . _SUCCESS _metadata _common_metadata _temporary _started _committed _spark_metadata _delta_log
"""
"""How the names start of what the writers of a folder leave beside its data."""


@frozen
class Declared:
    """What a file's own types say of its columns, as the options of these names would."""

    categorical: tuple[str, ...] = ()
    ordered: Mapping[str, tuple[str, ...]] = field(factory=dict)


def is_parquet(path: str) -> bool:
    """Say whether a path is a folder, or a regular file that starts and ends as Parquet does."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                start = file.read(len(PARQUET))
                file.seek(-len(PARQUET), os.SEEK_END)
                return start == file.read() == PARQUET
    return os.path.isdir(path)


def parquet_dataset(source: bytes | str, name: str) -> Any:
    """Open a file's content or a path, as something that has a schema and gives Arrow batches."""
    import pyarrow as pa
    from pyarrow import dataset

    # As nanoseconds, the old INT96 times would wrap around after the year 2262.
    form = dataset.ParquetFileFormat(
        coerce_int96_timestamp_unit="us",
        pre_buffer=False,
        use_buffered_stream=True,
        buffer_size=2**20,
    )
    if isinstance(source, bytes):
        fragment = form.make_fragment(pa.py_buffer(source))
        return dataset.FileSystemDataset([fragment], fragment.physical_schema, form)
    opened = partial(dataset.dataset, source, format=form, ignore_prefixes=_NOT_DATA.split())
    whole = opened()
    if not whole.files:
        raise DataError(f"{name} is a folder with no Parquet files. Name a file.")
    schemas = {one.path: one.physical_schema for one in whole.get_fragments()}
    first, columns = whole.files[0], set(schemas[whole.files[0]].names)
    for path, schema in schemas.items():
        for odd in sorted(one for one in columns ^ set(schema.names) if not _is_index(one)):
            raise DataError(
                f"The files of {name} have different columns: {describe(odd)} is in only one of"
                f" {describe(first, 200)} and {describe(path, 200)}. Give every file the same ones."
            )
    # A column that holds categories in some files and text in others is text.
    plain = {one.name for own in schemas.values() for one in own if not _is_coded(one.type)}
    fields = [
        [
            one.with_type(one.type.value_type) if one.name in plain and _is_coded(one.type) else one
            for one in own
        ]
        for own in schemas.values()
    ]
    # A folder such as year=2024 gives a column, unless its files hold that too, as polars' do.
    keys = {
        unquote(one) for one in re.findall(r"/([^/=]+)=[^/]*(?=/)", first[len(source) :])
    } - columns
    folders = (
        [one for one in opened(partitioning="hive").schema if one.name in keys] if keys else []
    )
    united = pa.unify_schemas(
        list(map(pa.schema, [*fields, folders])), promote_options="permissive"
    )
    united = united.with_metadata(whole.schema.metadata or {})
    return opened(united, partitioning="hive" if keys else None)


def _is_coded(kind: Any) -> bool:
    return hasattr(kind, "index_type")


def _is_index(name: str) -> bool:
    """Say whether a column holds the nameless index of a pandas frame, which is no feature."""
    return name.startswith("__index_level_")


def names_in(schema: Any) -> list[str]:
    """Name the columns of an Arrow schema."""
    return [one for one in schema.names if not _is_index(one)]


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn a failure of Arrow or of the disk into a refusal."""
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, MemoryError):
            raise
        raise DataError(f"Can't read {name} as Parquet: {error}. Write it again.") from None


def flat(table: Any) -> Any:
    """Give each field of a struct a column with a dotted name."""
    import pyarrow as pa

    while any(pa.types.is_struct(one.type) and not _is_of_pandas(one) for one in table.schema):
        kept = [one for one in table.schema if _is_of_pandas(one)]
        opened = table.drop_columns([one.name for one in kept]).flatten()
        for one in kept:
            opened = opened.append_column(one, table[one.name])
        table = opened
    return table


def frame_of(table: Any, name: str) -> OpenFrame:
    """Open an Arrow table as the frame that it was written from."""
    table = flat(table.select(names_in(table.schema)))
    own = {one.name: _from_pandas(table, one, name) for one in table.schema if _is_of_pandas(one)}
    frame = open_frame(table, set(table.column_names) - own.keys())
    keys = {one: frame.keys.get(one) for one in table.column_names}
    return OpenFrame(frame.frame, keys, table.num_rows, own)


def parquet_table(source: bytes | str, name: str) -> Any:
    """Read all of a file's content or of a folder."""
    with reading(name):
        whole = parquet_dataset(source, name)
        check_cells(whole.count_rows() * len(whole.schema), name)
        return whole.to_table()


def parquet_sheet(
    table: Any, name: str, options: ReadingOptions, first: int = 0
) -> tuple[Sheet, Declared]:
    """Make a sheet of an Arrow table, whose rows come after so many others."""
    checked_names(flat(table).column_names, name)
    frame = frame_of(table, name)
    columns = {one: TypedCells(frame.column(one)) for one in frame.keys}
    # Parquet itself keeps only categories of text, and pandas notes the others beside them.
    categorical, ordered = frame.declared()
    categorical += (
        one["field_name"]
        for one in (table.schema.pandas_metadata or {}).get("columns", ())
        if one["pandas_type"] == "categorical" and not one["metadata"]["ordered"]
    )
    orders = {column: tuple(map(str, order)) for column, order in ordered.items()}
    # A typed file has nulls, so text such as NA is only text.
    options = evolve(options, separator=None, missing=options.missing or ())
    sheet = Sheet(name, columns, np.arange(frame.size) + first + 1, options, line_name="row")
    return sheet, Declared(tuple(categorical), orders)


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
