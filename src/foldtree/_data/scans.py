"""Samples that are read in batches, and never held whole."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Final,
    NamedTuple,
    Required,
    TypedDict,
    TypeVar,
    Unpack,
    cast,
    overload,
)

from attrs import evolve, frozen

from foldtree._core.checks import switch, whole_number
from foldtree._core.display import counted
from foldtree._core.errors import DataError, describe, parts_of, warn
from foldtree._core.public import public
from foldtree._core.samples import Row, Sample
from foldtree._core.settings import Settings
from foldtree._data.columns import Columns, columns_of, dataset_of
from foldtree._data.labels import loosely, separated, target_names
from foldtree._data.parquet import flat, frame_of, names_in
from foldtree._data.records import parents_of
from foldtree._data.sources import Batches, Source, Table, source_of
from foldtree._data.typed import narrowed

if TYPE_CHECKING:
    from typing_extensions import TypeForm

X = TypeVar("X")
L = TypeVar("L")
M = TypeVar("M")

SAMPLE_SIZE: Final = 300_000
"""More rows than this seldom change a tree that is small enough to read."""
FEWEST_DRAWN: Final = 100


class _Found(NamedTuple):
    """What some batches gave, unless they had no sample, and how many rows had no label."""

    result: Any
    skipped: int


@frozen(eq=False, repr=False, slots=False)
class Scan:
    """A source, and the way to make samples of each batch."""

    source: Source
    origin: Settings
    """The columns of the labels and the weights."""
    convert: Callable[[Table, int], Columns]
    """Takes a batch, and the number of its first row."""
    sample_size: int = SAMPLE_SIZE
    skips: bool = False
    needs_all: bool = False
    """Whether `convert` needs every column, as a record class does."""
    progress: Callable[[float], object] = lambda _: None

    is_streamed: ClassVar[bool] = True

    def __repr__(self) -> str:
        return f"<Scan of {self.source.name}, labelled by {describe(self.origin.label)}>"

    def __iter__(self) -> Iterator[Sample[Any, Any]]:
        source = cast("Batches", self.source)  # No user holds a scan of any other.
        for table, first in source.tables(self.names, self.progress):
            yield from dataset_of(self.convert(self._labelled(table), first))

    @cached_property
    def names(self) -> list[str]:
        """The source's own columns. A struct is one of them."""
        return names_in(self.source.schema())

    @cached_property
    def features(self) -> list[str]:
        """The dotted names of the columns that are neither the labels nor the weights."""
        names = flat(self.source.schema().empty_table().select(self.names)).column_names
        return [one for one in names if one not in (self.origin.label, self.origin.weight)]

    def check_unchanged(self, before: Mapping[Any, int], now: Mapping[Any, int]) -> None:
        """Compare the checksums of two passes, by column. `None` holds the number of rows."""
        for name in (one for one in now if before.get(one, now[one]) % 2**64 != now[one] % 2**64):
            what = f"the values of {describe(name)} differ"
            what = what if name else f"it had {counted(before[name], 'row')}, and now {now[name]:,}"
            raise DataError(
                f"{self.source.name} changed while it was being read: {what}. Learn from a copy"
                " that nothing writes to, or from a query that always gives the same rows."
            )

    def holding(self, features: Collection[str]) -> list[str]:
        """Name the columns that hold some features, the labels and the weights."""
        wanted = {*features, *filter(None, [self.origin.label, self.origin.weight])}
        alike = set(map(loosely, wanted | parents_of(wanted)))
        return [one for one in self.names if self.needs_all or loosely(one) in alike]

    def tables(
        self,
        columns: Sequence[str],
        each: Callable[[Table, int], M],
        merge: Callable[[Sequence[M]], M],
        *,
        warns: bool = True,
    ) -> M:
        """Read the source once, and merge what a function makes of each batch that has rows."""
        bare = evolve(self, source=cast("Source", None), progress=lambda _: None)  # For workers.
        read = partial(_of_batch, bare, self.source.name, each)
        found = self.source.reduced(columns, read, partial(_merged, merge), self.progress)
        if found.skipped and warns:
            warn(f"Skipped {counted(found.skipped, 'row')} of {self.source.name} with no label.")
        if found.result is None:
            raise DataError(f"There are no samples in {self.source.name}. Give at least one.")
        return cast("M", found.result)  # It came from `each` or `merge`.

    def _labelled(self, table: Table) -> Table:
        from pyarrow import compute

        table = flat(table)
        if not self.skips:
            return table
        return table.filter(compute.invert(table[self.origin.label].is_null(nan_is_null=True)))


def _of_batch(
    scan: Scan, name: str, each: Callable[[Table, int], M], given: Table, at: int | str
) -> _Found:
    table = scan._labelled(given)
    skipped = given.num_rows - table.num_rows
    weights = None if scan.origin.weight is None else table[scan.origin.weight]
    if not table.num_rows or (weights is not None and weights.unique().to_pylist() == [0]):
        return _Found(None, skipped)
    try:
        return _Found(each(table, at if isinstance(at, int) else 0), skipped)
    except DataError as error:
        if not at or not names_a_row(error) or name in str(error):
            raise
        place = f"Counting from row {at:,}" if isinstance(at, int) else f"In {at}"
        raise DataError(f"{place} of {name}: ", *parts_of(error)) from None


def names_a_row(error: DataError) -> bool:
    """Say whether an error gives the number of a sample."""
    return bool(re.search(r"(?:[Ss]ample|row) \d", str(error)))


def _merged(merge: Callable[[Sequence[M]], M], parts: Sequence[_Found]) -> _Found:
    results = [one.result for one in parts if one.result is not None]
    whole = merge(results) if results[1:] else next(iter(results), None)
    return _Found(whole, sum(one.skipped for one in parts))


def over_batches(
    samples: Iterable[Sample[Any, Any]],
    features: Collection[str],
    each: Callable[[Columns, bool], M],
    merge: Callable[[Sequence[M]], M],
) -> M:
    """Merge what a function makes of each batch of samples. Those in memory are one batch.

    The function is told whether its batch is the first, so that it can warn only once.
    """
    if not isinstance(samples, Scan):
        return each(columns_of(samples), True)
    convert = samples.convert
    return samples.tables(
        samples.holding(features),
        lambda table, first: each(convert(table, first), not first),
        merge,
    )


class _Keywords(TypedDict, total=False):
    label: Required[str | int]
    weight: str | int | None
    skip_unlabelled: bool
    sample_size: int


@overload
def scan(
    source: object, *, record: None = None, label_type: None = None, **options: Unpack[_Keywords]
) -> Iterable[Sample[Row, Hashable]]: ...
@overload
def scan(
    source: object, *, record: type[X], label_type: None = None, **options: Unpack[_Keywords]
) -> Iterable[Sample[X, Hashable]]: ...
@overload
def scan(
    source: object, *, record: None = None, label_type: TypeForm[L], **options: Unpack[_Keywords]
) -> Iterable[Sample[Row, L]]: ...
@overload
def scan(
    source: object, *, record: type[X], label_type: TypeForm[L], **options: Unpack[_Keywords]
) -> Iterable[Sample[X, L]]: ...
@public
def scan(
    source: object,
    *,
    label: str | int,
    weight: str | int | None = None,
    record: type[object] | None = None,
    label_type: object = None,
    skip_unlabelled: bool = False,
    sample_size: int = SAMPLE_SIZE,
) -> Iterable[Sample[object, object]]:
    """Give samples that `learn`, `evaluate`, `recount` and `audit` read in batches.

    The source is a Parquet file or folder, a polars `LazyFrame`, a DuckDB relation or an Arrow
    dataset. `learn` chooses its questions from about `sample_size` rows, and then counts all the
    rows. The other options are those of `from_frame`.

    >>> import polars
    >>> days = polars.LazyFrame({"rain": [0, 1, 5, 9] * 250, "walk": [1, 1, 0, 0] * 250})
    >>> print(ft.to_text(ft.learn(ft.scan(days, label="walk", sample_size=100))))
    rain ≤ 3 → 1 (500 of 500)
    rain > 3 → 0 (500 of 500)
    """
    return scan_of(
        source_of(source), label, weight, skip_unlabelled, sample_size, record, label_type
    )


def scan_of(
    source: Source,
    label: object,
    weight: object,
    skips: bool,
    sample_size: int,
    record: type[object] | None = None,
    label_type: object = None,
) -> Scan:
    """Check the options against a source's columns."""
    names = flat(source.schema().empty_table()).column_names
    label, weight = target_names(names, label=label, weight=weight, source=(name := source.name))

    def convert(table: Table, first: int) -> Columns:
        frame = frame_of(table, name)
        columns = {one: frame.column(one) for one in frame.keys}
        own = separated(columns, label=label, weight=weight, source=name)
        return narrowed(own, record, label_type, name, lambda at: f"row {first + at} of {name}")

    size = whole_number("sample_size", sample_size, at_least=FEWEST_DRAWN)
    origin, skips = Settings(label=label, weight=weight), switch("skip_unlabelled", skips)
    return Scan(source, origin, convert, size, skips, needs_all=record is not None)
