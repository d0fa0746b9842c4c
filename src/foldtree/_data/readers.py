"""Samples from records that carry their own label, or from a pandas, polars or Arrow frame."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Required, TypedDict, TypeVar, Unpack, overload

from attrs import evolve

from foldtree._core.checks import switch
from foldtree._core.errors import DataError, Option, describe, warn
from foldtree._core.public import public
from foldtree._core.samples import Row
from foldtree._core.values import plain
from foldtree._data.columns import Columns, Dataset, dataset_of
from foldtree._data.frames import Frame, OpenFrame, open_frame
from foldtree._data.labels import labelled_rows, separated
from foldtree._data.records import nested, parents_of, transposed
from foldtree._data.typed import Locate, narrowed

if TYPE_CHECKING:
    from typing_extensions import TypeForm

X = TypeVar("X")
L = TypeVar("L")


class _Keywords(TypedDict, total=False):
    label: Required[str | int]
    weight: str | int | None
    skip_unlabelled: bool


@overload
def labelled(
    records: Iterable[object],
    *,
    record: None = None,
    label_type: None = None,
    **options: Unpack[_Keywords],
) -> Dataset[Row, Hashable]: ...
@overload
def labelled(
    records: Iterable[object],
    *,
    record: type[X],
    label_type: None = None,
    **options: Unpack[_Keywords],
) -> Dataset[X, Hashable]: ...
@overload
def labelled(
    records: Iterable[object],
    *,
    record: None = None,
    label_type: TypeForm[L],
    **options: Unpack[_Keywords],
) -> Dataset[Row, L]: ...
@overload
def labelled(
    records: Iterable[object],
    *,
    record: type[X],
    label_type: TypeForm[L],
    **options: Unpack[_Keywords],
) -> Dataset[X, L]: ...
@public
def labelled(
    records: Iterable[object],
    *,
    label: str | int,
    weight: str | int | None = None,
    record: type[object] | None = None,
    label_type: object = None,
    skip_unlabelled: bool = False,
) -> Dataset[object, object]:
    """Make samples from records, taking the field that `label` names out of the features.

    `weight` names a field that says how many rows each record stands for. `record` and
    `label_type` check the features and the label, and convert them where nothing is lost.
    `skip_unlabelled` leaves out the records that have no label, and says how many.

    >>> ft.labelled([{"outlook": "sunny", "play": "no"}], label="play")[0]
    Sample(features={'outlook': 'sunny'}, label='no', weight=1)
    """
    is_other = hasattr(records, "columns") or isinstance(records, Mapping | str | bytes | Dataset)
    if is_other or not isinstance(records, Iterable):
        raise DataError(
            f"Expected records, such as a list of dicts, not a {type(records).__name__}."
            " Use from_frame for a data frame, and read_csv for a file."
        )
    if not (listed := list(records)):
        raise DataError(
            "There are no records. Give at least one; an iterator can be read only once."
        )
    source, columns = "the records", transposed(listed)
    # A key with a dot wins in the records that have it. In the others, the nested value stands.
    dotted = [name for name in columns if columns.keys() & parents_of([name])]
    columns |= {name: tuple(nested(one, name) for one in listed) for name in dotted}
    table = separated(columns, label=label, weight=weight, source=source)
    table = evolve(table, records=tuple(listed))
    table, locate = _kept(table, skip_unlabelled, source, "record {}".format)
    return dataset_of(narrowed(table, record, label_type, source, locate))


@overload
def from_frame(
    frame: Frame, *, record: None = None, label_type: None = None, **options: Unpack[_Keywords]
) -> Dataset[Row, Hashable]: ...
@overload
def from_frame(
    frame: Frame, *, record: type[X], label_type: None = None, **options: Unpack[_Keywords]
) -> Dataset[X, Hashable]: ...
@overload
def from_frame(
    frame: Frame, *, record: None = None, label_type: TypeForm[L], **options: Unpack[_Keywords]
) -> Dataset[Row, L]: ...
@overload
def from_frame(
    frame: Frame, *, record: type[X], label_type: TypeForm[L], **options: Unpack[_Keywords]
) -> Dataset[X, L]: ...
@public
def from_frame(
    frame: Frame,
    *,
    label: str | int,
    weight: str | int | None = None,
    record: type[object] | None = None,
    label_type: object = None,
    skip_unlabelled: bool = False,
) -> Dataset[object, object]:
    """Make samples from a copy of a frame, taking the column `label` out of the features.

    `weight` names a column that says how many rows each row stands for. `record` and `label_type`
    check the features and the label, and convert them where nothing is lost. A lazy frame is
    collected, and a pandas index is not a feature. `skip_unlabelled` leaves out the rows that have
    no label, and says how many.

    >>> import polars
    >>> frame = polars.DataFrame({"age": [31, None], "play": ["yes", "no"]})
    >>> ft.from_frame(frame, label="play")[1]
    Sample(features={'age': None}, label='no', weight=1)
    """
    opened = open_frame(frame)
    columns = {name: opened.column(name) for name in opened.keys}
    table = separated(columns, label=label, weight=weight, source=(source := "the frame"))
    table, locate = _kept(table, skip_unlabelled, source, "row {} of the frame".format)
    table = narrowed(table, record, label_type, source, locate)
    _warn_of_declared(opened, table)
    return dataset_of(table)


def _kept(table: Columns, skips: bool, source: str, locate: Locate) -> tuple[Columns, Locate]:
    """Leave out the rows with no label if asked to, and still name the others by their place."""
    if not switch("skip_unlabelled", skips):
        return table, locate
    rows = labelled_rows((plain(label) is not None for label in table.labels), source)
    return table.take(rows), lambda row: locate(rows[row])


def _warn_of_declared(frame: OpenFrame, table: Columns) -> None:
    """Samples hold values alone, so say how to keep what the frame's types said of them."""
    categorical, ordered = frame.declared()
    if numbers := [name for name in categorical if name in table.columns]:
        warn(
            f"The frame's categories in {describe(numbers[0])} are numbers or dates, which a tree"
            " splits at thresholds. To keep them categories, give learn or build ",
            Option("categorical", numbers),
            ".",
        )
    # Two categories can be split in only one way, and `pandas.cut` orders its bins unasked.
    orders = {
        name: list(order)
        for name, order in ordered.items()
        if name in table.columns and len(order) > 2 and not frame.is_binned(name)
    }
    if orders:
        warn(
            f"The frame's categories in {describe(next(iter(orders)))} have an order, which samples"
            " don't hold. To keep it, give learn or build ",
            Option("ordered", orders),
            ".",
        )
