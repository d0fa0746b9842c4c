"""Samples stored by column."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from operator import attrgetter, eq
from typing import Any, ClassVar, Generic, Self, TypeAlias, TypeVar, final, overload

from attrs import evolve, frozen

from foldtree._core.checks import check_callable
from foldtree._core.errors import DataError, Option, describe, suggest
from foldtree._core.public import public
from foldtree._core.samples import FrozenRow, Sample
from foldtree._core.settings import NO_SETTINGS, Settings
from foldtree._core.values import CLASSES_IN_WORDS, Kind, name_of, unify
from foldtree._data.constructors import make_record
from foldtree._data.records import copies, flattened, transposed

X = TypeVar("X")
L = TypeVar("L")
X_co = TypeVar("X_co", covariant=True)
L_co = TypeVar("L_co", covariant=True)


class PackedColumn:
    """An immutable column that makes Python values only when asked. Missing reads as `None`."""

    __slots__ = ()
    is_one_kind: ClassVar[bool] = False

    @abstractmethod
    def __len__(self) -> int: ...
    @abstractmethod
    def __iter__(self) -> Iterator[Any]: ...
    @abstractmethod
    def take(self, rows: Sequence[int]) -> Self:
        """Keep these rows, in this order."""


Column: TypeAlias = tuple[Any, ...] | PackedColumn


@public
@final
@frozen(init=False, eq=False, repr=False, match_args=False)
class Dataset(Sequence[Sample[X_co, L_co]], Generic[X_co, L_co]):
    """An immutable sequence of samples, stored by column. A slice of it is a `Dataset` too.

    It keeps, and gives out, copies of records that can change.

    >>> ft.Dataset([ft.Sample({"x": 1}, "a"), ft.Sample({"x": 2}, "b")])[1:]
    <Dataset of 1 sample with features 'x'>
    """

    _parts: Columns

    def __init__(self, samples: Iterable[Sample[X_co, L_co]] = ()) -> None:
        table = columns_of(samples)
        object.__setattr__(
            self, "_parts", table if isinstance(samples, Dataset) else table.detached()
        )

    def __len__(self) -> int:
        return len(self._parts.labels)

    def __iter__(self) -> Iterator[Sample[X_co, L_co]]:
        table = self._parts
        weights = repeat(1) if table.weights is None else table.weights
        return map(Sample, table.each_record(), table.labels, weights)

    @overload
    def __getitem__(self, index: int) -> Sample[X_co, L_co]: ...
    @overload
    def __getitem__(self, index: slice) -> Dataset[X_co, L_co]: ...
    def __getitem__(self, index: int | slice) -> Sample[X_co, L_co] | Dataset[X_co, L_co]:
        rows = rows_at(index, len(self))
        return select(self, rows) if isinstance(rows, range) else next(iter(select(self, [rows])))

    def map(self, f: Callable[[Sample[X_co, L_co]], Sample[X, L]]) -> Dataset[X, L]:
        """Give the samples that a function makes of these.

        >>> ft.golf().map(lambda one: ft.Sample({"sky": one.features.outlook}, not one.label))
        <Dataset of 14 samples with features 'sky'>
        """
        check_callable("f", f)
        return dataset_of(evolve(columns_of(map(f, self)).detached(), origin=self._parts.origin))

    def filter(self, p: Callable[[Sample[X_co, L_co]], object]) -> Dataset[X_co, L_co]:
        """Keep the samples for which a predicate holds.

        >>> len(ft.golf().filter(lambda one: one.features.windy and one.label))
        3
        """
        check_callable("p", p)
        return select(self, [row for row, one in enumerate(self) if p(one)])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dataset):
            return NotImplemented
        return len(self) == len(other) and all(map(eq, self, other))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        names = describe(list(self._parts.columns), limit=200).strip("[]")
        size = f"{len(self):,} sample{'s' * (len(self) != 1)}"
        return f"<Dataset of {size} with {f'features {names}' if names else 'no features'}>"


@public
@frozen(eq=False)
class Columns:
    """The one table of values, as a `Dataset` holds it. Nothing is checked until it is used."""

    columns: Mapping[str, Column]
    """The features. Those of a nested record have dotted names."""
    labels: Column
    weights: Column | None = None
    records: tuple[Any, ...] | type | None = None
    """The records themselves, or a class to make them from the columns, or `None` for rows."""
    origin: Settings = NO_SETTINGS
    """The columns of the labels and the weights, and how their file was read."""
    is_sample: bool = False
    """Whether the rows were drawn from more, for which their weights make up."""

    def each_record(self) -> Iterator[Any]:
        """Yield the record of each sample."""
        if isinstance(made := self.records, tuple):
            return iter(copies(made, self.columns))
        cells = (
            zip(*self.columns.values(), strict=True) if self.columns else [()] * len(self.labels)
        )
        rows = (FrozenRow(zip(self.columns, row, strict=True)) for row in cells)
        return rows if made is None else (make_record(made, row) for row in rows)

    def detached(self) -> Columns:
        """Copy the records that their owner could change, so that they always match the columns."""
        is_listed = isinstance(self.records, tuple)
        return evolve(self, records=tuple(self.each_record())) if is_listed else self

    def named(self, features: Iterable[object], option: str) -> list[str]:
        """Give the features that an option means. A nested record stands for all of its own."""
        found: list[str] = []
        for name in map(name_of, features):
            if not (some := [name] if name in self.columns else under(name, self.columns)):
                self.column(name, option)
            found += some
        return found

    def column(self, feature: object, place: str) -> Column:
        """Give a feature's column, or say that `place` names no feature."""
        if (name := name_of(feature)) not in self.columns:
            raise DataError(
                Option(place),
                f" names {describe(name)}, which is not a feature. {suggest(name, self.columns)}",
            )
        return self.columns[name]

    def take(self, rows: Sequence[int]) -> Columns:
        """Keep these rows, in this order."""
        return Columns(
            {name: take(column, rows) for name, column in self.columns.items()},
            take(self.labels, rows),
            None if self.weights is None else take(self.weights, rows),
            tuple(take(self.records, rows)) if isinstance(self.records, tuple) else self.records,
            self.origin,
            self.is_sample,
        )


def under(parent: str, names: Iterable[str]) -> list[str]:
    """Give the dotted names of the features of a nested record."""
    return [name for name in names if name.startswith(f"{parent}.")]


def rows_at(index: int | slice, size: int) -> int | range:
    """Give the row or rows that an index means, failing with the errors that any sequence gives."""
    try:
        return range(size)[index]
    except IndexError:
        raise IndexError(f"There is no row {index} among {size:,}.") from None
    except TypeError:
        raise TypeError(f"An index is a row number or a slice, not {describe(index)}.") from None


def take(column: Column, rows: Sequence[int]) -> Column:
    """Keep these rows of a column, in this order."""
    return tuple(map(column.__getitem__, rows)) if isinstance(column, tuple) else column.take(rows)


def columns_of(samples: Iterable[Sample[object, object]]) -> Columns:
    """Read samples, once, into columns. A `Dataset` already is in columns."""
    if isinstance(samples, Dataset):
        return samples._parts
    if getattr(samples, "is_streamed", False):
        raise DataError(
            "This needs all its samples in memory, and a scan is only for learn, evaluate, recount"
            " and audit. Read some rows with from_frame."
        )
    remedy = "Make samples with Sample, labelled, read_csv or from_frame."
    if not isinstance(samples, Iterable) or hasattr(samples, "columns"):
        raise DataError(f"Expected samples, not a {type(samples).__name__}. {remedy}")
    listed = list(samples)
    if set(map(type, listed)) - {Sample}:
        position = next(at for at, item in enumerate(listed) if type(item) is not Sample)
        raise DataError(f"Item {position} is {describe(listed[position])}, not a Sample. {remedy}")
    records, labels, weights = (
        tuple(map(attrgetter(name), listed)) for name in ("features", "label", "weight")
    )
    all_one = set(map(type, weights)) <= {int, float} and set(weights) <= {1}
    columns = flattened(transposed(records), records)
    return Columns(columns, labels, None if all_one else weights, records)


def dataset_of(table: Columns) -> Dataset[Any, Any]:
    """Wrap columns as a `Dataset`. The caller vouches for its type parameters."""
    dataset: Dataset[Any, Any] = object.__new__(Dataset)
    object.__setattr__(dataset, "_parts", table)
    return dataset


def select(dataset: Dataset[X, L], rows: Sequence[int]) -> Dataset[X, L]:
    """Keep these samples, in this order."""
    return dataset_of(columns_of(dataset).take(rows))


def feature_values(name: str, values: Iterable[object]) -> tuple[Kind | None, list[Any]]:
    """Give a feature's kind and its values in their one spelling, or refuse the feature."""
    remedy = "Convert the values, or leave the feature out with ", Option("ignore", [name]), "."
    return unify(values, f"Feature {describe(name)}", *remedy)


def check_kinds(table: Columns, names: Iterable[str]) -> None:
    """Refuse these features in one error, if there are several whose values a tree can't use."""
    faults = {}
    for name in names:
        if isinstance(column := table.columns[name], tuple) or not column.is_one_kind:
            try:
                feature_values(name, column)
            except DataError:
                classes = {type(value).__name__ for value in column if value is not None}
                faults[name] = f"{describe(name)} ({', '.join(sorted(classes)[:4])})"
    if len(faults) > 1:
        raise DataError(
            f"{len(faults):,} features hold a kind of value that a tree can't, or mix kinds:"
            f" {', '.join(faults.values())}. Give each one kind among {CLASSES_IN_WORDS}, or leave"
            " them out with ",
            Option("ignore", list(faults)),
            ".",
        ) from None
