"""A Dask frame as partitions of weighed samples."""

from collections.abc import Callable, Collection, Mapping, Sequence
from operator import call
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
from attrs import evolve, frozen
from dask.dataframe import DataFrame

from foldtree._core.errors import DataError, Option, describe, parts_of
from foldtree._dask.graphs import Lazy, later, merged, shared
from foldtree._data.columns import Columns
from foldtree._data.frames import open_frame
from foldtree._data.labels import separated, target_names, without_weightless
from foldtree._data.records import flattened
from foldtree._data.sources import Table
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


@frozen(eq=False, slots=False)
class InBatches:
    """A Dask frame as the source of a scan. The workers read it, and merge what they find."""

    frame: Any
    name: str = "the frame"

    def schema(self) -> Any:
        """Give the Arrow schema that its dtypes promise."""
        keys = column_keys(self.frame)
        return _as_arrow(self.frame._meta, keys).schema

    def reduced(
        self,
        columns: Sequence[str],
        each: Callable[[Table, int | str], T],
        merge: Callable[[Sequence[T]], T],
        progress: Callable[[float], object],
    ) -> T:
        """Merge what a function makes of each partition."""
        keys = {name: key for name, key in column_keys(self.frame).items() if name in columns}
        read = shared(lambda part, at: each(_as_arrow(part, keys), f"partition {at}"))
        partitions = self.frame[list(keys.values())].to_delayed()
        found: list[Lazy[T]] = [later(call, read, one, at) for at, one in enumerate(partitions)]
        return merged(merge, found).compute()


def _as_arrow(partition: Any, keys: Mapping[str, object]) -> Table:
    try:
        return pa.Table.from_pandas(
            partition[list(keys.values())].set_axis(list(keys), axis=1), preserve_index=False
        )
    except pa.ArrowException as error:
        raise DataError(f"A column of the frame holds values of several kinds: {error}.") from None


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
