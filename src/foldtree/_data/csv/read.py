"""Samples from a delimited text file."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, TypedDict, TypeVar, Unpack, overload

from attrs import evolve

from foldtree._core.checks import switch
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.public import public
from foldtree._core.samples import Row
from foldtree._core.settings import Settings
from foldtree._core.values import name_of
from foldtree._data.annotations import ANYTHING, Allowed, allowed_by, record_class
from foldtree._data.columns import Column, Columns, Dataset, dataset_of
from foldtree._data.csv.conventions import plain_numbers
from foldtree._data.csv.delimited import sheet_of
from foldtree._data.csv.literals import DecimalMark, numeral
from foldtree._data.csv.options import ReadingOptions, texts
from foldtree._data.csv.sheet import Sheet
from foldtree._data.csv.sources import File, content_of
from foldtree._data.csv.values import TEXT, categories_in, column_in, declared, numbers_in
from foldtree._data.fillings import columns_allowed, fillings
from foldtree._data.labels import checked_weight, column_named, labelled_rows, target_names
from foldtree._data.typed import narrowed

if TYPE_CHECKING:
    from typing_extensions import TypeForm

X = TypeVar("X")
L = TypeVar("L")


class _CsvKeywords(TypedDict, total=False):
    weight: str | None
    encoding: str | None
    header: int | Iterable[int] | None
    columns: Iterable[str] | None
    separator: str | None
    decimal: DecimalMark | None
    day_first: bool | None
    missing: Iterable[str] | None
    text: Iterable[str]
    numbers: Iterable[str]
    skip_unlabelled: bool
    merge_case: bool


@overload
def read_csv(
    path: File,
    *,
    label: str,
    record: None = None,
    label_type: None = None,
    **options: Unpack[_CsvKeywords],
) -> Dataset[Row, Hashable]: ...
@overload
def read_csv(
    path: File,
    *,
    label: str,
    record: type[X],
    label_type: None = None,
    **options: Unpack[_CsvKeywords],
) -> Dataset[X, Hashable]: ...
@overload
def read_csv(
    path: File,
    *,
    label: str,
    record: None = None,
    label_type: TypeForm[L],
    **options: Unpack[_CsvKeywords],
) -> Dataset[Row, L]: ...
@overload
def read_csv(
    path: File,
    *,
    label: str,
    record: type[X],
    label_type: TypeForm[L],
    **options: Unpack[_CsvKeywords],
) -> Dataset[X, L]: ...
@public
def read_csv(
    path: File,
    *,
    label: str,
    record: type[object] | None = None,
    label_type: object = None,
    weight: str | None = None,
    encoding: str | None = None,
    header: int | Iterable[int] | None = None,
    columns: Iterable[str] | None = None,
    separator: str | None = None,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    missing: Iterable[str] | None = None,
    text: Iterable[str] = (),
    merge_case: bool = True,
    numbers: Iterable[str] = (),
    skip_unlabelled: bool = False,
) -> Dataset[object, object]:
    r"""Read samples from a delimited text file, given as a path or already open.

    Each column is typed from all its cells, unless `record` or `label_type` gives its type or
    `text` or `numbers` names it. `columns` names the columns of a file with no header.
    `encoding`, `separator`, `decimal`, `day_first` and `header`, which is the number of the
    header's line, are found from the file unless given. A blank cell is missing, as is any in
    `missing`, or by default NA, N/A, NaN, null and ?. With `merge_case`, spellings that differ only
    in case become the commonest one. `skip_unlabelled` leaves out the rows with no label.

    >>> from io import StringIO
    >>> ft.read_csv(StringIO("Wind;Rain;Play\n2,5;?;yes\n"), label="play")[0]
    Sample(features={'Wind': 2.5, 'Rain': None}, label='yes', weight=1)
    """
    options = ReadingOptions(
        encoding=encoding,
        header=header,
        columns=columns,
        separator=separator,
        decimal=decimal,
        day_first=day_first,
        missing=missing,
        merge_case=merge_case,
    )
    kinds = {"text": texts("text", text), "numbers": texts("numbers", numbers)}
    skips = switch("skip_unlabelled", skip_unlabelled)
    sheet = sheet_of(*content_of(path), options, expected=[name_of(label)])
    return dataset_of(samples_in(sheet, label, weight, kinds, skips, record, label_type))


def samples_in(
    sheet: Sheet,
    label: str,
    weight: str | None,
    kinds: Mapping[str, Iterable[str]],
    skips: bool,
    record: object = None,
    label_type: object = None,
) -> Columns:
    """Type a sheet's columns, from a record class or else from their cells.

    `kinds` has the columns that each of `categorical`, `numbers`, `text` and `ignore` names.
    """
    source = sheet.source
    label, weight = targets_in(sheet, label, weight)
    label_allowed = ANYTHING if label_type is None else allowed_by(label_type, "label_type")
    named = {
        option: {
            column_named(one, sheet.columns, option=option, source=source)
            for one in kinds.get(option, ())
        }
        for option in ("categorical", "numbers", "text", "ignore")
    }
    for name in sorted(named["numbers"] & named["text"])[:1]:
        raise DataError(
            Option("numbers"), " and ", Option("text"), f" both name {describe(name)}. Keep one."
        )
    # The label comes first, because its absence explains a row of units or totals best.
    if skips or label_allowed.anything or not label_allowed.optional:
        sheet = labelled_sheet(sheet, label, label_allowed, skips)
    # Ignored columns go before any is typed, so that their cells settle nothing and break nothing.
    ignored = named["ignore"] - {label, weight}
    sheet = evolve(sheet, columns={k: v for k, v in sheet.columns.items() if k not in ignored})
    features = {one: ANYTHING for one in sheet.columns if one not in (label, weight)}
    if record is not None:
        features = dict(columns_allowed(fillings(record_class(record), features, source)))

    def read(name: str, allowed: Allowed) -> Column:
        if not allowed.anything or name in named["text"]:
            return column_in(sheet, name, TEXT if allowed.anything else allowed)
        if name in named["numbers"]:
            return numbers_in(sheet, name)
        if name == label or name in named["categorical"]:
            return categories_in(sheet, name, may_be_amounts=name == label)
        return column_in(sheet, name, ANYTHING)

    columns = {name: read(name, allowed) for name, allowed in features.items()}
    table = Columns(columns, read(label, label_allowed), weights_in(sheet, weight))
    typed = {"text": named["text"], "numbers": named["numbers"] - {label}}
    own = {option: tuple(sorted(names)) for option, names in typed.items() if names}
    reading = sheet.reading().unusual() | own | ({"skip_unlabelled": True} if skips else {})
    table = evolve(table, origin=Settings(label=label, weight=weight, reading=reading))
    return narrowed(table, record, label_type, source, sheet.locate)


def targets_in(sheet: Sheet, label: str, weight: str | None) -> tuple[str, str | None]:
    """Find the label and weight columns of a sheet that has rows."""
    column_named(label, sheet.columns, option="label", source=sheet.source, hint=sheet.hint())
    names = target_names(sheet.columns, label=label, weight=weight, source=sheet.source)
    sheet.check_has_rows()
    return names


def labelled_sheet(sheet: Sheet, name: str, allowed: Allowed, skips: bool) -> Sheet:
    """Refuse or skip the rows with no label."""
    if blanks := _no_labels(sheet, name, allowed):
        if not skips:
            as_label = (
                (" Pass ", Option("missing", []), " if that is a label.") if blanks[0] else ()
            )
            raise DataError(
                f"{sheet.holding(name, blanks[0])}, so that row has no label. Give it one, delete"
                " it if it holds units, totals or a note, or pass ",
                Option("skip_unlabelled", True),
                ".",
                *as_label,
                *sheet.header_hint(name, blanks[0]),
            )
        cells, unlabelled = sheet.columns[name].coded, set(blanks)
        sheet = sheet.take(labelled_rows((cell not in unlabelled for cell in cells), sheet.source))
    return sheet


def _no_labels(sheet: Sheet, name: str, allowed: Allowed) -> list[str]:
    if (numbers := plain_numbers(sheet, name)) is not None and numbers.missing is None:
        return []
    options, markers, rows = sheet.options, sheet.blanks(name), sheet.tally(name)

    def is_blank(cell: str) -> bool:
        number = options.blank_numbers and (
            numeral(cell, options.decimal or ".") or numeral(cell, ",")
        )
        return cell in markers or (bool(number) and Decimal(str(number)) in options.blank_numbers)

    blanks = [cell for cell in rows if rows[cell] and is_blank(cell)]
    # A label such as "NA" that the type lists is a label.
    listed = declared(sheet, name, allowed) if blanks and not allowed.anything else {}
    return [cell for cell in blanks if not (cell in options.blanks and cell in listed)]


def weights_in(sheet: Sheet, name: str | None) -> Column | None:
    """Read a column of weights, refusing one that is not a number of rows."""
    if name is None:
        return None
    values = declared(sheet, name, Allowed((int, float)))
    for cell in (cell for cell, rows in sheet.tally(name).items() if rows):
        try:
            checked_weight(values.get(cell), 0)
        except DataError:
            raise DataError(
                f"{sheet.holding(name, cell)}, which is no weight. Write the number of rows that"
                " the line stands for: 0 or a finite positive number."
            ) from None
    return sheet.column(name, values)
