"""The public functions: `learn` for labels and for numbers."""

from collections.abc import Iterable, Mapping
from typing import Any, Final, Literal, Never, TypeAlias, TypeVar

from attrs import evolve

from foldtree._core.errors import DataError, Option
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.settings import (
    Exposure,
    Names,
    Objective,
    Ordered,
    Settings,
    stated,
)
from foldtree._core.tree import (
    Node,
    RegressionTree,
    Tree,
    checked_node,
)
from foldtree._data.columns import Columns, columns_of, dataset_of
from foldtree._data.scans import Scan
from foldtree._edit.keeping import weighed_as_before, with_rules_of, with_stated
from foldtree._grow.kinds import LABELS, NUMBERS, RATES, TreeKind
from foldtree._grow.options import Options, Progress, reporter
from foldtree._kernel.dtypes import Floats
from foldtree._learn.ask import ask as ask, regression_ask as regression_ask  # For old pickles.
from foldtree._learn.deviance import Deviance
from foldtree._learn.inheritance import KEPT, inherited, inheriting, outline, required_top, suited
from foldtree._learn.large import learned_from_scan, standing_for, with_margin
from foldtree._learn.losses import Errors, LogLoss, Loss, Squares
from foldtree._learn.recipe import Request, learned
from foldtree._targets.labels import ClassWeight

X = TypeVar("X")
L = TypeVar("L")

Trend: TypeAlias = Literal["up", "down"]

_LOSSES: Final[Mapping[tuple[TreeKind, Objective], type[Loss]]] = {
    (LABELS, "label"): Errors,
    (LABELS, "probability"): LogLoss,
    (NUMBERS, "label"): Squares,
    (RATES, "label"): Deviance,
}


@public
@inheriting
def learn(
    samples: Iterable[Sample[X, L]],
    *,
    max_leaves: int | None = None,
    max_depth: int | None = None,
    min_leaf: float = 0,
    categorical: Names = (),
    ignore: Names = (),
    class_weight: ClassWeight[L] = None,
    seed: int = 0,
    progress: Progress | None = None,
    objective: Objective = "label",
    group: str | None = None,
    start: Tree[Never, object] | None = None,
    monotone: Mapping[str, object] | None = None,
    ordered: Ordered = None,
    previous: Tree[Never, object] | None = None,
) -> Tree[X, L]:
    """Learn a small, accurate tree that picks its own size. A later release may find a better one.

    An option that is left out has the value that `previous` or `start` keeps in its `settings`, or
    else its default. One that is given wins, so `ignore=()` switches an old rule off.

    Args:
        samples: Read once, unless they are a `scan`. Their order never changes the tree.
        max_leaves: The most leaves. If that binds, a search finds the best use of them.
        max_depth: The most questions on any path.
        min_leaf: The least weight of any leaf but a root.
        categorical: Features to treat as categories, even if they are numbers or look like ids.
        ignore: Features to leave out.
        class_weight: A factor per label, or `"balanced"`. A label tree is sized on weighted errors.
            In a probability tree it changes only the labels.
        seed: Deals the inner folds.
        progress: Called with the share of the work done, rising to 1.0.
        objective: `"label"`, or `"probability"` for leaves that tell how likely each label is.
        group: A feature, such as a patient, whose rows stay in one fold. It is never asked about.
        start: A tree whose questions all stay. More are learned below its leaves.
        monotone: By feature, the label that more of it never makes less likely.
        ordered: By feature, its categories from the lowest to the highest, or an Enum class.
        previous: A tree whose questions stay unless the samples clearly favour others.

    >>> samples = [ft.Sample({"x": x, "odd": x % 2 == 1}, x > 12) for x in range(20)] * 3
    >>> print(ft.to_text(ft.learn(samples)))
    x ≤ 12 → False (39 of 39)
    x > 12 → True (21 of 21)
    """
    given: dict[str, object]
    given = {"max_leaves": max_leaves, "max_depth": max_depth, "min_leaf": min_leaf, "seed": seed}
    rules = {"categorical": categorical, "ignore": ignore, "ordered": ordered, "group": group}
    own = {"monotone": monotone, "class_weight": class_weight, "objective": objective}
    tree: Tree[X, L] = _learned(samples, LABELS, given | rules | own, start, previous, progress)
    return tree


@public
@inheriting
def regression_learn(
    samples: Iterable[Sample[X, object]],
    *,
    max_leaves: int | None = None,
    max_depth: int | None = None,
    min_leaf: float = 0,
    categorical: Names = (),
    ignore: Names = (),
    seed: int = 0,
    progress: Progress | None = None,
    group: str | None = None,
    start: RegressionTree[Never] | None = None,
    monotone: Mapping[str, Trend] | None = None,
    ordered: Ordered = None,
    previous: RegressionTree[Never] | None = None,
    exposure: Exposure = None,
) -> RegressionTree[X]:
    """Learn a small tree of little squared error, which picks its own size.

    Each sample's label is a number. The options are those of `foldtree.learn`, except that
    `monotone` says of each feature whether the value only goes `"up"` or `"down"` with it.

    `exposure` names a column, such as years insured, or is 1 for plain counts. The label is then a
    number of events or an amount, and the tree predicts it for each unit, by Poisson deviance.
    """
    given: dict[str, object]
    given = {"max_leaves": max_leaves, "max_depth": max_depth, "min_leaf": min_leaf, "seed": seed}
    rules = {"categorical": categorical, "ignore": ignore, "ordered": ordered, "group": group}
    own = {"monotone": monotone, "exposure": exposure}
    tree: RegressionTree[X] = _learned(
        samples, NUMBERS, given | rules | own, start, previous, progress
    )
    return tree


def _learned(
    samples: Iterable[Sample[object, object]],
    kind: TreeKind,
    options: Mapping[str, Any],
    start: Node | None,
    previous: Node | None,
    progress: Progress | None,
) -> Any:
    """Learn by the options that were given, and for the others by those that the trees keep."""
    if start is KEPT:
        start = None if previous is None else required_top(previous)
    olds = {"previous": previous, "start": start}
    for name, old in olds.items():
        if old is not None and (task := checked_node(old).answer.task) != kind.task:
            raise DataError(Option(name), f" is a {task} tree. Give one of the kind to be learned.")
    given = {name: one for name, one in options.items() if one is not KEPT}
    rules, report = inherited(previous, start, given), reporter(progress)
    kind = kind if rules.exposure is None else RATES

    def from_table(table: Columns, factors: Floats | None, report: Progress) -> Node:
        for old in (one for one in olds.values() if one is not None):
            table = weighed_as_before(old, table)
        return _from_table(
            standing_for(table, factors), kind, rules, given, start, previous, report
        )

    if isinstance(samples, Scan):
        return learned_from_scan(samples, rules, kind, from_table, report)
    return from_table(columns_of(samples), None, report)


def _from_table(
    table: Columns,
    kind: TreeKind,
    rules: Settings,
    given: Mapping[str, object],
    start: Node | None,
    previous: Node | None,
    progress: Progress,
) -> Node:
    own = Options(**stated(suited(rules, given, table)), criterion="entropy", kind=kind)
    request = Request(
        options=evolve(own, min_leaf=with_margin(own.min_leaf, table)),
        loss=_loss(rules, kind).read,
        max_leaves=own.max_leaves,
        seed=own.seed,
        group=own.group,
        start=start,
        previous=previous,
        monotone=own.monotone,
        progress=progress,
    )
    tree: Node = learned(dataset_of(table), request)
    kept = with_stated(tree, evolve(rules, start=outline(start)), table.origin)
    way_on = "A label that was set by hand goes against these samples. Change it, or drop the rule."
    return with_rules_of(kept, tree, way_on)


def _loss(rules: Settings, kind: TreeKind) -> type[Loss]:
    """A policy chooses labels from the shares, so its tree is grown to get those right."""
    return _LOSSES[kind, "probability" if rules._has_policy else rules.objective]
