"""The textbook tree."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, Final, TypeVar

from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.settings import Exposure, Names, Ordered, Splits
from foldtree._core.tree import RegressionTree, Tree
from foldtree._data.columns import Columns, check_kinds, columns_of, dataset_of, feature_values
from foldtree._edit.keeping import with_stated
from foldtree._grow.fold import tree_of
from foldtree._grow.kinds import numeric_kind
from foldtree._grow.options import Engine, Options, Progress, opened, reporter, with_criterion
from foldtree._grow.ordered import relisted
from foldtree._grow.splitter import Task
from foldtree._targets.labels import ClassWeight, Criterion
from foldtree._targets.target import Example

X = TypeVar("X")
L = TypeVar("L")

_SMALL_TABLE: Final = 150
"""Up to this many cells, plain Python finishes before the column engine's fixed costs are paid."""


@public
def build(
    samples: Iterable[Sample[X, L]],
    *,
    criterion: Criterion[L] = "gini",
    splits: Splits = "multiway",
    categorical: Names = (),
    ignore: Names = (),
    max_depth: int | None = None,
    min_leaf: float = 0,
    min_gain: float = 0,
    class_weight: ClassWeight[L] = None,
    engine: Engine = "auto",
    progress: Progress | None = None,
    ordered: Ordered = None,
) -> Tree[X, L]:
    """Grow the textbook tree, unpruned. For a small and accurate one, use `learn`.

    Args:
        samples: Read once. Their order never changes the tree.
        criterion: `"gini"`, `"entropy"`, `"gain_ratio"`, or a function from `Counts` to impurity.
        splits: A categorical feature gets a branch per value, or two with `"subset"`.
        categorical: Numeric or date features to treat as categories.
        ignore: Features to leave out.
        max_depth: The most questions on any path.
        min_leaf: The least weight of any leaf but a root.
        min_gain: The least drop in impurity that a split must make at its own node.
        class_weight: A factor per label, or `"balanced"`. It changes `votes`, never `counts`.
        engine: `"records"` or `"columns"`. Both give the same tree, and `"auto"` takes the faster.
        progress: Called with the share of the work done, rising to 1.0.
        ordered: By feature, its categories from the lowest to the highest, or an Enum class.

    >>> print(ft.to_text(ft.build(ft.golf(), max_depth=1)))
    outlook is overcast → True (4 of 4)
    outlook is rainy → False (3 of 5)
    outlook is sunny → True (3 of 5)
    """
    options = Options(
        splits=splits,
        categorical=categorical,
        ignore=ignore,
        max_depth=max_depth,
        min_leaf=min_leaf,
        min_gain=min_gain,
        class_weight=class_weight,
        engine=engine,
        ordered=ordered,
    )
    tree: Tree[X, L] = _built(samples, with_criterion(options, criterion), progress)
    return tree


@public
def regression_build(
    samples: Iterable[Sample[X, object]],
    *,
    splits: Splits = "multiway",
    categorical: Names = (),
    ignore: Names = (),
    max_depth: int | None = None,
    min_leaf: float = 0,
    min_gain: float = 0,
    engine: Engine = "auto",
    progress: Progress | None = None,
    ordered: Ordered = None,
    exposure: Exposure = None,
) -> RegressionTree[X]:
    """Grow the textbook tree of least squared error, unpruned. Each sample's label is a number.

    The options are those of `foldtree.build`. The impurity, for `min_gain`, is the variance.
    With `exposure`, as in `regression.learn`, it is the Poisson deviance for each row.

    >>> print(ft.to_text(regression_build([ft.Sample({"x": x}, x // 2 * 10) for x in range(4)])))
    x ≤ 1 → ≈ 0 (2 rows)
    x > 1 → ≈ 10 (2 rows)
    """
    options = Options(
        splits=splits,
        categorical=categorical,
        ignore=ignore,
        max_depth=max_depth,
        min_leaf=min_leaf,
        min_gain=min_gain,
        engine=engine,
        ordered=ordered,
        exposure=exposure,
        kind=numeric_kind(exposure),
    )
    tree: RegressionTree[X] = _built(samples, options, progress)
    return tree


def _built(
    samples: Iterable[Sample[object, object]], options: Options, progress: Progress | None
) -> Any:
    report, table = reporter(progress), columns_of(samples)
    return with_stated(grown_tree(dataset_of(table), options, report), options, table.origin)


def grown_tree(
    samples: Iterable[Sample[object, object]], options: Options, progress: Progress
) -> Any:
    """Grow a tree of the kind that the options say, on the engine that suits the samples."""
    table, options = opened(columns_of(samples), options)
    is_small = len(table.labels) * len(table.columns) <= _SMALL_TABLE
    suits_records = is_small or options.measure is not None
    if options.engine == "records" or (options.engine == "auto" and suits_records):
        return relisted(tree_of(*prepare(table, options), progress), options.ordered)
    # Imported here, so that a small job never loads NumPy.
    from foldtree._data.encoding import encode
    from foldtree._grow.engine import grow

    outcomes = options.kind.for_arrays(table, options)
    data = encode(table, options.usable(table), options.is_ordered)
    grown = grow(data, outcomes, options.rules(), progress=progress)
    return relisted(grown.nodes(data.features, outcomes.target)[0], options.ordered)


def prepare(table: Columns, options: Options) -> tuple[list[Example], Task]:
    """Check the labels and features of weighed samples, and restate them for the fold."""
    outcomes, target = options.kind.for_fold(table, options)
    check_kinds(table, columns := options.usable(table))
    spelt = {name: feature_values(name, column) for name, column in columns.items()}
    weights = repeat(1.0) if table.weights is None else table.weights
    examples = [
        Example({name: values[row] for name, (_, values) in spelt.items()}, outcome, weight)
        for row, (outcome, weight) in enumerate(zip(outcomes, weights, strict=False))
    ]
    ordered = frozenset(name for name, (kind, _) in spelt.items() if options.is_ordered(name, kind))
    return examples, Task(tuple(spelt), ordered, target, options.rules())
