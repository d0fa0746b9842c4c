"""The same trees, from a Dask DataFrame that need not fit on one machine.

The current Dask scheduler does the work: a `distributed.Client` if there is one, or else threads.
"""

from collections.abc import Hashable, Mapping
from typing import Any, Never, TypedDict, TypeVar, Unpack

import foldtree
from foldtree import regression
from foldtree._core.checks import whole_number
from foldtree._core.errors import DataError, needs_extra
from foldtree._core.samples import Row
from foldtree._core.settings import (
    CriterionName,
    Exposure,
    Names,
    Objective,
    Ordered,
    Settings,
    Splits,
)
from foldtree._core.tree import Node, RegressionTree, Tree
from foldtree._data.scans import SAMPLE_SIZE, scan_of
from foldtree._edit.keeping import with_stated
from foldtree._grow.kinds import NUMBERS
from foldtree._grow.options import Options, Progress, reporter, with_criterion
from foldtree._learn.learn import Trend
from foldtree._targets.labels import ClassWeight

with needs_extra("dask"):
    from dask.dataframe import DataFrame

    from foldtree._dask.grow import grow
    from foldtree._dask.predictions import predictions
    from foldtree._dask.source import InBatches, source_of

__all__ = ["build", "build_regression", "learn", "learn_regression", "predict"]

L = TypeVar("L")


def build(
    frame: DataFrame,
    *,
    label: str | int,
    weight: str | int | None = None,
    criterion: CriterionName = "gini",
    splits: Splits = "multiway",
    categorical: Names = (),
    ignore: Names = (),
    max_depth: int | None = None,
    min_leaf: float = 0,
    min_gain: float = 0,
    class_weight: ClassWeight[L] = None,
    max_bins: int = 4096,
    progress: Progress | None = None,
    ordered: Ordered = None,
) -> Tree[Row, Hashable]:
    """Grow the tree that `foldtree.build` would, however the frame is partitioned.

    `label` and `weight` name columns, as for `from_frame`. An ordered feature with more than
    `max_bins` distinct values can be cut only between that many quantiles. The other options are
    those of `foldtree.build`.

    >>> import dask.dataframe as dd
    >>> frame = dd.from_dict({"age": [20, 30, 50], "play": ["yes", "yes", "no"]}, npartitions=2)
    >>> print(ft.to_text(build(frame, label="play")))
    age ≤ 40 → yes (2 of 2)
    age > 40 → no (1 of 1)
    """
    options = Options(
        splits=splits,
        categorical=categorical,
        ignore=ignore,
        max_depth=max_depth,
        min_leaf=min_leaf,
        min_gain=min_gain,
        class_weight=class_weight,
        ordered=ordered,
    )
    if callable(criterion):
        raise DataError(
            "criterion must be 'gini', 'entropy' or 'gain_ratio' on Dask. For a function of your"
            " own, use foldtree.build."
        )
    options = with_criterion(options, criterion)
    tree: Tree[Row, Hashable] = _grown(frame, label, weight, options, max_bins, progress)
    return tree


def build_regression(
    frame: DataFrame,
    *,
    label: str | int,
    weight: str | int | None = None,
    splits: Splits = "multiway",
    categorical: Names = (),
    ignore: Names = (),
    max_depth: int | None = None,
    min_leaf: float = 0,
    min_gain: float = 0,
    max_bins: int = 4096,
    progress: Progress | None = None,
    ordered: Ordered = None,
) -> RegressionTree[Row]:
    """Grow the tree that `foldtree.regression.build` would, however the frame is partitioned.

    `label` names a column of numbers, which are never binned. The rest is as for `build`.

    >>> import dask.dataframe as dd
    >>> frame = dd.from_dict({"rooms": [1, 2, 4], "rent": [700, 700, 1200]}, npartitions=2)
    >>> print(ft.to_text(build_regression(frame, label="rent")))
    rooms ≤ 3 → ≈ 700 (2 rows)
    rooms > 3 → ≈ 1,200 (1 row)
    """
    options = Options(
        splits=splits,
        categorical=categorical,
        ignore=ignore,
        max_depth=max_depth,
        min_leaf=min_leaf,
        min_gain=min_gain,
        ordered=ordered,
        kind=NUMBERS,
    )
    tree: RegressionTree[Row] = _grown(frame, label, weight, options, max_bins, progress)
    return tree


def _grown(
    frame: DataFrame,
    label: object,
    weight: object,
    options: Options,
    max_bins: int,
    progress: Progress | None,
) -> Any:
    max_bins, report = whole_number("max_bins", max_bins, at_least=2), reporter(progress)
    roles = (source := source_of(frame, label, weight, options)).roles
    origin = Settings(label=roles.label, weight=roles.weight)
    return with_stated(grow(source, options, max_bins, report), options, origin)


class _Learning(TypedDict, total=False):
    max_leaves: int | None
    max_depth: int | None
    min_leaf: float
    categorical: Names
    ignore: Names
    seed: int
    progress: Progress | None
    group: str | None
    ordered: Ordered


class _LearningLabels(_Learning, total=False):
    class_weight: ClassWeight[Any]
    objective: Objective
    start: Tree[Never, object] | None
    monotone: Mapping[str, object] | None
    previous: Tree[Never, object] | None


class _LearningNumbers(_Learning, total=False):
    start: RegressionTree[Never] | None
    monotone: Mapping[str, Trend] | None
    previous: RegressionTree[Never] | None
    exposure: Exposure


def learn(
    frame: DataFrame,
    *,
    label: str | int,
    weight: str | int | None = None,
    skip_unlabelled: bool = False,
    sample_size: int = SAMPLE_SIZE,
    **options: Unpack[_LearningLabels],
) -> Tree[Row, Hashable]:
    """Learn the tree that `foldtree.learn` would from a `scan`, with the options of those two.

    >>> import dask.dataframe as dd
    >>> frame = dd.from_dict({"age": range(1000), "old": [False] * 600 + [True] * 400}, 4)
    >>> learn(frame, label="old", sample_size=100).counts
    Counts({False: 600, True: 400})
    """
    samples = scan_of(InBatches(frame), label, weight, skip_unlabelled, sample_size)
    return foldtree.learn(samples, **options)


def learn_regression(
    frame: DataFrame,
    *,
    label: str | int,
    weight: str | int | None = None,
    skip_unlabelled: bool = False,
    sample_size: int = SAMPLE_SIZE,
    **options: Unpack[_LearningNumbers],
) -> RegressionTree[Row]:
    """Learn the tree of numbers or rates that `foldtree.regression.learn` would from a `scan`."""
    samples = scan_of(InBatches(frame), label, weight, skip_unlabelled, sample_size)
    return regression.learn(samples, **options)


def predict(
    tree: Node, frame: DataFrame, *, probability: object = None, leaf: bool = False
) -> DataFrame:
    """Give a lazy frame with the same index, and the columns `prediction` and `outcome`.

    `prediction` is the `best_guess`, and `outcome` is `"predicted"`, `"unseen"` or `"missing"`.
    `probability` adds a column with that label's share, and `leaf` one with the leaf's position in
    `rules`, which is missing where the walk stopped early. The tree may be of either kind.

    >>> import dask.dataframe as dd
    >>> frame = dd.from_dict({"outlook": ["overcast", "foggy", None]}, npartitions=2)
    >>> predict(ft.build(ft.golf(), max_depth=1), frame).compute()
       prediction    outcome
    0        True  predicted
    1        True     unseen
    2        True    missing
    """
    result: DataFrame = predictions(tree, frame, probability, leaf)
    return result
