"""One sheet of a workbook, with its numbers, dates and bools as the workbook holds them."""

import io
from collections.abc import Collection, Sequence
from datetime import date, datetime, time
from functools import partial
from itertools import islice
from typing import Any, Final

import numpy as np
from attrs import evolve

from foldtree._core.errors import DataError, Option, describe, needs_extra, suggest, warn
from foldtree._core.values import LARGEST_EXACT_INT
from foldtree._data.arrays import from_cells
from foldtree._data.csv.layout import HEAD, header_in, is_filled, laid_out
from foldtree._data.csv.literals import cleaned
from foldtree._data.csv.options import ReadingOptions
from foldtree._data.csv.sheet import Sheet, TypedCells
from foldtree._data.csv.sources import check_cells
from foldtree._data.labels import matching

WORKBOOKS: Final = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How the files start."""


def workbook_sheet(
    content: bytes,
    name: str,
    wanted: str | None,
    options: ReadingOptions,
    *,
    expected: Collection[str],
    earlier: ReadingOptions,
    keeps_empty: bool,
) -> Sheet:
    """Read the `wanted` sheet, or else the first. The other arguments are those of `sheet_of`.

    The table is found by how its cells look, as in a CSV file. Then each column that holds no text
    takes the workbook's own values.
    """
    from foldtree._data.csv.arrow import text_cells

    options = evolve(options.after(earlier), separator=None)
    top, rows = _rows(content, name, wanted)
    texts = [[_shown(value, options.decimal or ".") for value in row] for row in rows]
    first = min(options.header, default=1)
    filled = (row for row in enumerate(texts, top) if row[0] >= first and is_filled(row[1]))
    header = header_in(list(islice(filled, HEAD)), name, options, expected, earlier)
    start = max(header.end + 1 - top, 0)
    stop = next((at for at in range(len(rows), start, -1) if is_filled(texts[at - 1])), start)
    columns = [text_cells([row[at] for row in texts[start:stop]]) for at in range(len(rows[0]))]
    lines = np.arange(start, stop) + top
    sheet = laid_out(header, columns, lines, options, earlier, {}, () if keeps_empty else None)
    kept = [rows[line - top] for line in sheet.lines.tolist()]
    # A column is left out only if it has neither a name nor a value.
    places = (at for at, one in enumerate(header.names) if one or any(columns[at].coded.categories))
    typed = {
        column: _typed([row[at] for row in kept], options.blanks) or cells
        for at, (column, cells) in zip(places, sheet.columns.items(), strict=True)
    }
    return evolve(sheet, columns=typed)


def _shown(value: object, mark: str) -> str:
    is_number = isinstance(value, float)
    return repr(value).removesuffix(".0").replace(".", mark) if is_number else str(value)


def _typed(cells: Sequence[Any], blanks: Collection[str]) -> TypedCells | None:
    """Give a column's own values, if they are all of one kind that is not text."""
    values = [None if isinstance(one, str) and cleaned(one) in blanks else one for one in cells]
    present = [one for one in values if one is not None]
    classes = set(map(type, present))
    if classes <= {int, float}:  # A workbook holds every number as a float.
        are_whole = all(abs(one) <= LARGEST_EXACT_INT and one == int(one) for one in present)
        values = [None if one is None else int(one) if are_whole else float(one) for one in values]
    elif classes == {date, datetime}:  # It gives a time at midnight as a date.
        values = [datetime.combine(one, time()) if type(one) is date else one for one in values]
    elif len(classes) > 1 or str in classes:
        return None
    return TypedCells(from_cells(values))


def _rows(content: bytes, name: str, wanted: str | None) -> tuple[int, list[list[Any]]]:
    """Give the number of a sheet's first filled row, and the rows from there on."""
    with needs_extra("excel"):
        import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            one.name: one.visible == calamine.SheetVisibleEnum.Visible
            for one in book.sheets_metadata
            if one.typ == calamine.SheetTypeEnum.WorkSheet
        }
        opened = partial(book.get_sheet_by_name, load_merged_cells=False)
        if wanted is None:
            found = [one for one, is_visible in sheets.items() if is_visible and opened(one).height]
        elif not (found := matching(wanted, sheets)):
            fault = f" names {describe(wanted)}, which is not a sheet of {name}."
            raise DataError(Option("sheet"), f"{fault} {suggest(wanted, sheets)}")
        if not found:
            return 1, []
        sheet = opened(found[0])
        check_cells(sheet.height * sheet.width, name)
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
    return (sheet.start[0] if sheet.start else 0) + 1, rows
