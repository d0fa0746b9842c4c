"""Parquet files and workbooks, written out as CSV so that one reader types every kind of file."""

import csv
import io
from collections.abc import Mapping
from functools import partial
from typing import Any, Final

from attrs import field, frozen

from foldtree._core.errors import DataError, Option, describe, needs_extra, suggest, warn
from foldtree._data.csv.sheet import encoded
from foldtree._data.csv.sources import check_size
from foldtree._data.frames import open_frame
from foldtree._data.labels import matching

PARQUET: Final = b"PAR1"
WORKBOOKS: Final = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How the files start."""

_ROWS_AT_ONCE: Final = 10_000


@frozen
class Declared:
    """What a file's own types say of its columns, as the options of these names would."""

    categorical: tuple[str, ...] = ()
    ordered: Mapping[str, tuple[str, ...]] = field(factory=dict)


def from_parquet(content: bytes, name: str, mark: str) -> tuple[bytes, Declared]:
    """Write a Parquet file as CSV, with `mark` in its fractions. A struct gives dotted names."""
    with needs_extra("parquet"):
        import pyarrow as pa
        from pyarrow import csv as arrow_csv, parquet

    out, ordered = io.BytesIO(), dict[str, dict[str, None]]()
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        schema = file.schema_arrow
        notes = schema.pandas_metadata or {}
        index = [one for one in notes.get("index_columns", ()) if str(one).startswith("__index")]
        batches = file.iter_batches(_ROWS_AT_ONCE)
        tables = (pa.Table.from_batches([one]) for one in batches)
        for table in tables if file.metadata.num_rows else [schema.empty_table()]:
            table = table.drop_columns(index)
            while any(map(pa.types.is_struct, table.schema.types)):
                table = table.flatten()
            for column, order in open_frame(table).declared()[1].items():
                ordered.setdefault(column, {}).update(dict.fromkeys(map(str, order)))
            texts = pa.table([_as_text(one, mark) for one in table.columns], table.column_names)
            arrow_csv.write_csv(texts, out, arrow_csv.WriteOptions(include_header=not out.tell()))
            check_size(out.tell(), f"{name}, as text,")
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"Can't read {name} as Parquet: {error}. Write it again.") from None
    # Parquet itself keeps only categories of text, and pandas notes the others beside them.
    categorical = [one.name for one in schema if pa.types.is_dictionary(one.type)] + [
        one["field_name"]
        for one in notes.get("columns", ())
        if one["pandas_type"] == "categorical" and not one["metadata"]["ordered"]
    ]
    orders = {column: tuple(order) for column, order in ordered.items()}
    return out.getvalue(), Declared(tuple(categorical), orders)


def _as_text(column: Any, mark: str) -> Any:
    """Write a column of Arrow's, with a null as an empty cell."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind, types = column.type, pa.types
    is_plain = types.is_primitive(kind) or types.is_decimal(kind) or "string" in str(kind)[:12]
    if types.is_duration(kind) or not is_plain:
        return pa.array(
            ["" if one is None else str(one) for one in column.to_pylist()], pa.string()
        )
    if types.is_timestamp(kind) and kind.tz:
        naive = column.cast(pa.timestamp(kind.unit)).cast(pa.string())
        return pc.binary_join_element_wise(naive, "Z", "").fill_null("")
    if (
        types.is_timestamp(kind)
        and pc.all(pc.equal(column, pc.floor_temporal(column, unit="day"))).as_py()
    ):
        column = column.cast(pa.date32())  # Frames keep dates as times at midnight.
    text = column.cast(pa.string())
    if types.is_floating(kind) or types.is_decimal(kind):
        text = pc.replace_substring(pc.replace_substring(text, "nan", ""), ".", mark)
    return text.fill_null("")


def from_workbook(content: bytes, name: str, mark: str, wanted: str | None) -> bytes:
    """Write a workbook's `wanted` sheet, or else its first, as CSV with `mark` in its fractions."""
    with needs_extra("excel"):
        import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            one.name for one in book.sheets_metadata if one.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        hidden = {
            one.name
            for one in book.sheets_metadata
            if one.visible != calamine.SheetVisibleEnum.Visible
        }
        opened = partial(book.get_sheet_by_name, load_merged_cells=False)
        if wanted is None:
            found = [one for one in names if one not in hidden and opened(one).height]
        elif not (found := matching(wanted, names)):
            fault = f" names {describe(wanted)}, which is not a sheet of {name}."
            raise DataError(Option("sheet"), f"{fault} {suggest(wanted, names)}")
        if not found:
            return b""
        sheet = opened(found[0])
        rows = sheet.to_python()
    except calamine.CalamineError as error:
        raise DataError(
            f"Can't read {name} as a workbook: {error}."
            " Save it as .xlsx with no password, or as CSV."
        ) from None
    if len(found) > 1:
        warn(
            f"{name} has the sheets {describe(found, 200).strip('[]')}, and the first was"
            " read. Pass ",
            Option("sheet", found[0]),
            " if that is right, or name another.",
        )
    out = io.StringIO()
    out.write("\n" * (sheet.start[0] if sheet.start else 0))  # So that a line is the sheet's row.
    csv.writer(out, lineterminator="\n").writerows(
        [_as_cell(one, mark) for one in row] for row in rows
    )
    check_size(out.tell(), f"{name}, as text,")
    return encoded(out.getvalue())


def _as_cell(value: object, mark: str) -> object:
    # A workbook holds every number as a float.
    return repr(value).removesuffix(".0").replace(".", mark) if isinstance(value, float) else value
