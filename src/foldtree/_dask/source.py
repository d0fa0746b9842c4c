"""A Dask frame as partitions of weighed samples."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import pandas as pd
from attrs import evolve, frozen
from dask.dataframe import DataFrame

from foldtree._core.errors import DataError, Option, describe, parts_of
from foldtree._dask.graphs import Lazy, later
from foldtree._data.columns import Columns
from foldtree._data.frames import open_frame
from foldtree._data.labels import separated, target_names, without_weightless
from foldtree._data.records import flattened
from foldtree._grow.options import Options

T = TypeVar("T")


@frozen
class Roles:
    """Which columns hold what. The features are in name order."""

    features: tuple[str, ...]
    label: str
    weight: str | None
    options: Options


@frozen(eq=False)
class Partitions:
    """The partitions of a frame, with only the columns that growing reads."""

    roles: Roles
    partitions: tuple[Lazy[Any], ...]

    def each(self, function: Callable[..., T], *arguments: object) -> list[Lazy[T]]:
        """Call a function with the samples of each partition, as `Columns`, and these arguments."""
        return [
            later(_read, function, partition, number, self.roles, *arguments)
            for number, partition in enumerate(self.partitions)
        ]


def column_keys(frame: object, wanted: Collection[str] | None = None) -> Mapping[str, object]:
    """Give the frame's own key for each column's name, refusing what is not a Dask frame."""
    if not isinstance(frame, DataFrame):
        raise DataError(
            f"Expected a Dask DataFrame, not a {type(frame).__module__.partition('.')[0]}"
            f" {type(frame).__name__}. For a frame in memory, use from_frame or predict_many."
        )
    return open_frame(pd.DataFrame(columns=frame.columns), wanted).keys


def source_of(frame: Any, label: object, weight: object, options: Options) -> Partitions:
    """Check the options against the frame's columns, without reading it."""
    keys = column_keys(frame)
    targets = target_names(keys, label=label, weight=weight, source="the frame")
    others = Columns({name: () for name in keys if name not in targets}, ())
    features = tuple(options.named_in(others).usable(others))
    roles = Roles(features, *targets, options)
    wanted = [keys[name] for name in (*roles.features, *targets) if name is not None]
    return Partitions(roles, tuple(frame[wanted].to_delayed()))


def _read(
    function: Callable[..., T], partition: object, number: int, roles: Roles, *arguments: object
) -> T:
    try:
        frame = open_frame(partition)
        columns = {name: frame.column(name) for name in frame.keys}
        table = separated(columns, label=roles.label, weight=roles.weight, source="it")
        given = evolve(table, columns={name: columns[name] for name in roles.features})
        _refuse_nested(given)
        kept = without_weightless(given)
        if 0 < len(kept.labels) < len(given.labels):
            roles.options.kind.weighed(given, roles.options)  # It names a bad row by its place.
        return function(evolve(kept, columns=roles.options.usable(kept)), *arguments)
    except DataError as error:
        raise DataError(f"In partition {number} of the frame: ", *parts_of(error)) from None


def _refuse_nested(table: Columns) -> None:
    """The features must be known before any row is read, and a dtype need not tell a record's."""
    for name in sorted(table.columns.keys() - flattened(table.columns).keys()):
        raise DataError(
            f"Column {describe(name)} holds nested records, which growing on Dask doesn't open."
            f" Give each field a column, named like {describe(name + '.field')}, and leave this"
            " one out with ",
            Option("ignore", [name]),
            ".",
        )
