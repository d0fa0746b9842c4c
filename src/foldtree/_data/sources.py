"""Tables that an engine reads in Arrow batches: Parquet, polars, DuckDB and Arrow's datasets."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from operator import attrgetter, methodcaller
from typing import Any, Final, Protocol, TypeAlias, TypeVar

from attrs import frozen

from foldtree._core.display import show_name
from foldtree._core.errors import DataError
from foldtree._data.parquet import parquet_dataset, reading

M = TypeVar("M")

BATCH_ROWS: Final = 2**17
"""Enough to spread the cost of calls, and few enough for a column to stay in the cache."""

Table: TypeAlias = Any
"""An Arrow table. pyarrow has no types, and is loaded only when it is needed."""


class Source(Protocol):
    """Rows that can be read again and again."""

    @property
    def name(self) -> str:
        """What messages call it."""

    def schema(self) -> Any:
        """Give its Arrow schema."""

    def reduced(
        self,
        columns: Sequence[str],
        each: Callable[[Table, int | str], M],
        merge: Callable[[Sequence[M]], M],
        progress: Callable[[float], object],
    ) -> M:
        """Merge what a function makes of each batch of some columns, in any order and grouping.

        The function also gets the number of the batch's first row, or else a name for the batch.
        """


@frozen
class Batches:
    """A source that is read in this process."""

    name: str
    schema: Callable[[], Any]
    read: Callable[[Sequence[str]], Iterator[Any]]
    size: Callable[[], int | None] = lambda: None
    """Counts the rows, if that is quick."""

    def tables(
        self, columns: Sequence[str], progress: Callable[[float], object]
    ) -> Iterator[tuple[Table, int]]:
        """Yield each batch, with the number of its first row."""
        import pyarrow as pa

        size, done, waiting, rows = self.size(), 0, [], 0
        for batch in chain(self.read(columns), [None]):
            if batch is not None:  # Small batches are joined, since each has a fixed cost.
                waiting.append(pa.table(batch))
                rows += batch.num_rows
            if rows > (0 if batch is None else BATCH_ROWS // 2):
                yield pa.concat_tables(waiting).combine_chunks(), done
                done, waiting, rows = done + rows, [], 0
                progress(min(done / size, 1) if size else 0)

    def reduced(
        self,
        columns: Sequence[str],
        each: Callable[[Table, int], M],
        merge: Callable[[Sequence[M]], M],
        progress: Callable[[float], object],
    ) -> M:
        whole = merge([])
        for table, first in self.tables(columns, progress):
            whole = merge([whole, each(table, first)])
        return whole


def source_of(given: Any) -> Batches:
    """Open what `scan` takes, without reading its rows."""
    library = type(given).__module__.lstrip("_").partition(".")[0]
    if isinstance(given, str | os.PathLike):
        return _of_path(os.fsdecode(given))
    if library == "pyarrow" and hasattr(given, "scanner"):
        return Batches(
            "the dataset", lambda: given.schema, partial(_scanned, given), given.count_rows
        )
    if library == "polars" and hasattr(given, "collect_batches"):
        return _of_polars(given)
    if library == "duckdb" and hasattr(given, "project"):
        return _of_duckdb(given)
    raise DataError(
        "scan takes a Parquet file or folder, a polars LazyFrame, a DuckDB relation or an Arrow"
        f" dataset, not a {type(given).__name__}. Use from_frame for a frame in memory, and"
        " foldtree.dask for one on Dask."
    )


def _of_path(path: str) -> Batches:
    name, path = show_name(path), os.path.abspath(path)  # Arrow would take some names for URLs.
    if not os.path.exists(path):
        raise DataError(f"There is no file or folder {name}. Check the path.")

    def opened(ask: Callable[[Any], M]) -> M:
        with reading(name):
            return ask(parquet_dataset(path, name))

    def read(columns: Sequence[str]) -> Iterator[Any]:
        with reading(name):
            whole = parquet_dataset(path, name)
            for file in whole.get_fragments():
                for group in file.split_by_row_group():  # Or Arrow would read far ahead.
                    yield from _scanned(group, columns, schema=whole.schema)

    schema, size = attrgetter("schema"), methodcaller("count_rows")
    return Batches(name, partial(opened, schema), read, partial(opened, size))


def _scanned(dataset: Any, columns: Sequence[str], **options: object) -> Iterator[Any]:
    from pyarrow import compute

    # As fields, since Arrow reads a dot in a plain name as a path.
    fields = {name: compute.field(name) for name in columns}
    yield from dataset.to_batches(
        columns=fields, batch_size=BATCH_ROWS, batch_readahead=1, fragment_readahead=1, **options
    )


def _of_polars(frame: Any) -> Batches:
    import polars

    frame = frame.cast({polars.Int128: polars.Int64})  # Arrow has no wider integer.

    def read(columns: Sequence[str]) -> Iterator[Any]:
        # By position, since polars takes a name such as "*" for a pattern.
        places = list(map(frame.collect_schema().names().index, columns))
        for batch in frame.select(polars.nth(places)).collect_batches(chunk_size=BATCH_ROWS):
            yield batch.to_arrow()

    empty = polars.DataFrame(schema=frame.collect_schema())
    return Batches("the frame", lambda: empty.to_arrow().schema, read)


def _of_duckdb(relation: Any) -> Batches:
    def read(columns: Sequence[str]) -> Iterator[Any]:
        quoted = ", ".join('"' + name.replace('"', '""') + '"' for name in columns)
        yield from relation.project(quoted).to_arrow_reader(BATCH_ROWS)

    return Batches("the relation", lambda: relation.limit(0).to_arrow_table().schema, read)
