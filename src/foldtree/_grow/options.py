"""The options of growth, checked once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Final, Literal, TypeAlias, TypeVar, cast, get_args

from attrs import evolve, frozen

from foldtree._core.checks import one_of
from foldtree._core.conditions import same
from foldtree._core.counts import Counts
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.public import public
from foldtree._core.settings import CriterionName, Settings
from foldtree._core.values import CATEGORICAL, Kind, plain
from foldtree._data.columns import Column, Columns
from foldtree._grow.kinds import LABELS, TreeKind
from foldtree._grow.ordered import positions_in
from foldtree._grow.split_rules import SplitRules
from foldtree._targets.labels import Criterion

L = TypeVar("L")

Engine: TypeAlias = Literal["auto", "records", "columns"]

Progress: TypeAlias = Callable[[float], object]

MAX_ROWS: Final = 2**31 - 1
"""The kernel packs a row's number and its code into one word."""


@frozen(kw_only=True, repr=False)
class Options(Settings):
    """An owner's settings, and what else steers one run of growth."""

    kind: TreeKind = LABELS
    engine: Engine = "auto"
    measure: Callable[[Counts[Any]], float] | None = None
    """The function that a custom criterion stands for."""

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if one_of("engine", self.engine, get_args(Engine)) == "columns" and self.measure:
            raise DataError("A custom criterion needs the records engine. Use engine='auto'.")

    @property
    def impurity(self) -> Criterion[Any]:
        """The criterion as it was given: by name, or as a function."""
        return self.measure or cast("CriterionName", self.criterion)  # Only a function is custom.

    def rules(self) -> SplitRules:
        """Give the limits on each split."""
        return SplitRules(
            splits=self.splits,
            by_ratio=self.criterion == "gain_ratio",
            max_depth=self.max_depth,
            min_leaf=self.min_leaf,
            min_gain=self.min_gain,
        )

    def named_in(self, table: Columns) -> Options:
        """Check the features that the options name. A nested record stands for all of its own."""
        categorical = frozenset(table.named(sorted(self.categorical), "categorical"))
        ignore = frozenset(table.named(sorted(self.ignore), "ignore"))
        ignore |= {self.exposure} if isinstance(self.exposure, str) else set()
        for name in self.ordered:
            table.column(name, "ordered")
            if name in categorical:
                both = Option("ordered"), " and ", Option("categorical")
                raise DataError(*both, f" both name {describe(name)}. Keep one of the two.")
        return evolve(self, categorical=categorical, ignore=ignore)

    def usable(self, table: Columns) -> dict[str, Column]:
        """Give the columns that aren't ignored, by name, which is the order that breaks ties."""
        columns = {name: table.columns[name] for name in sorted(table.columns.keys() - self.ignore)}
        for name in columns.keys() & self.ordered.keys():
            columns[name] = positions_in(self.ordered[name], columns[name], name)
        return columns

    def is_ordered(self, name: str, kind: Kind | None) -> bool:
        """Say whether a feature is split by threshold, not by category."""
        return kind is not None and kind not in CATEGORICAL and name not in self.categorical


def with_criterion(options: Options, criterion: Criterion[Any]) -> Options:
    """Add a criterion, by name or as a function."""
    if callable(criterion):
        return evolve(options, criterion="custom", measure=criterion)
    one_of("criterion", criterion, get_args(CriterionName))
    return evolve(options, criterion=criterion)


@public
@frozen(eq=False)
class TrainingPart(Columns):
    """The samples that `cross_validate` gives a learner, with what it knows of all the others."""

    group: str | None = None
    lacking: tuple[object, ...] = ()
    """The labels that only the other samples have."""


def opened(given: Columns, options: Options) -> tuple[Columns, Options]:
    """Weigh samples, and fit the options to them."""
    check_row_count(len(given.labels))
    if isinstance(given, TrainingPart):
        weights = options.class_weight
        if isinstance(weights, Mapping):
            lacked = {key for key in weights for one in given.lacking if same(plain(key), one)}
            weights = {key: weight for key, weight in weights.items() if key not in lacked}
        hidden = () if given.group is None else (given.group,)
        options = evolve(options, ignore=options.ignore.union(hidden), class_weight=weights)
    table = options.kind.weighed(given, options)
    return table, options.named_in(table)


def check_row_count(count: int) -> None:
    """Refuse to grow on more rows at once than the kernel can number."""
    if count > MAX_ROWS:
        raise DataError(
            f"This would grow on {count:,} rows at once, and the limit is {MAX_ROWS:,}. Use a"
            " sample, merge equal rows into weights, or use foldtree.dask."
        )


def reporter(progress: Progress | None) -> Progress:
    """Give the user's progress callback, or one that does nothing."""
    if progress is not None and not callable(progress):
        raise DataError(f"progress must be a function of one float, not {describe(progress)}.")
    return (lambda _: None) if progress is None else progress
