"""Pure functions from a tree to its prunings."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Final, Generic, Literal, TypeAlias, TypeVar, final, get_args

import numpy as np
from attrs import frozen

from foldtree._core.checks import amount, one_of, whole_number
from foldtree._core.display import show_weight
from foldtree._core.errors import DataError, Option, describe, warn
from foldtree._core.impurity import entropy_mass, gini_mass
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import level_order
from foldtree._core.tolerance import TOLERANCE, lowest_tie
from foldtree._core.tree import (
    Node,
    RegressionTree,
    Tree,
    as_leaf,
    checked,
    checked_regression,
    gain_of,
    with_subtrees,
)
from foldtree._data.columns import columns_of, dataset_of
from foldtree._data.labels import weighed
from foldtree._edit.skeleton import Indexed, indexed_of
from foldtree._edit.split_gains import (
    SplitGains,
    critical_costs,
    gains_of,
    held_out_gains,
    pessimistic_errors,
)
from foldtree._kernel.dtypes import Floats
from foldtree._predict.assignment import assign
from foldtree._predict.records import Query
from foldtree._targets.observed import observed_labels, weights_by

N = TypeVar("N", bound=Node)
X = TypeVar("X")
L = TypeVar("L")
X_contra = TypeVar("X_contra", contravariant=True)
L_co = TypeVar("L_co", covariant=True)


@public
def prune(
    tree: Tree[X, L],
    *,
    confidence: float | None = 0.25,
    leaf_cost: float = 0,
    max_leaves: int | None = None,
) -> Tree[X, L]:
    """Give the pruning with the fewest expected errors, and of equal ones the smallest.

    Args:
        tree: Its `votes` are read as numbers of rows, so its class weights count.
        confidence: C4.5's, over 0 and at most 0.5. A lower one prunes more. `None` counts the
            training errors as they are.
        leaf_cost: The errors, in rows, that each leaf must save to be kept.
        max_leaves: The most leaves to keep. The result is the best of all prunings that small.

    >>> print(ft.to_text(ft.prune(ft.build(ft.golf()), leaf_cost=1)))
    always → True (9 of 14)
    """
    confidence, leaf_cost = _checked_confidence(confidence), amount("leaf_cost", leaf_cost)
    if max_leaves is not None:
        max_leaves = whole_number("max_leaves", max_leaves, at_least=1)
    indexed = indexed_of(checked(tree))
    if confidence is not None or leaf_cost:
        _warn_if_normalised(indexed)
    errors, sizes = _errors(indexed)
    costs = errors if confidence is None else pessimistic_errors(errors, sizes, confidence)
    return indexed.cut(
        _split_gains(indexed, gains_of(indexed, costs), sizes).best(leaf_cost, max_leaves)
    )


@public
def regression_prune(
    tree: RegressionTree[X], *, leaf_cost: float = 0, max_leaves: int | None = None
) -> RegressionTree[X]:
    """Give the pruning with the least squared error in training, and of equal ones the smallest.

    Args:
        leaf_cost: The squared error, summed over rows, that each leaf must save to be kept.
        max_leaves: The most leaves to keep. The result is the best of all prunings that small.
    """
    leaf_cost, indexed = amount("leaf_cost", leaf_cost), indexed_of(checked_regression(tree))
    if max_leaves is not None:
        max_leaves = whole_number("max_leaves", max_leaves, at_least=1)
    answers = [node.answer for node in indexed.nodes]
    unit = max(one.unit for one in answers) or 1.0
    sizes = np.array([one.weight * (one.unit / unit) ** 2 for one in answers])
    gains = np.array([gain_of(node, unit) for node in indexed.nodes])
    leaf_cost = min(leaf_cost / unit / unit, 2 * gains.sum())  # Any more might overflow.
    return indexed.cut(_split_gains(indexed, gains, sizes).best(leaf_cost, max_leaves))


def _errors(indexed: Indexed[Tree[X, L]]) -> tuple[Floats, Floats]:
    """Give the votes that each node would get wrong as a leaf, and all its votes."""
    sizes = np.array([node.votes.total for node in indexed.nodes])
    return sizes - np.array([node.votes[node.label] for node in indexed.nodes]), sizes


def _split_gains(indexed: Indexed[N], gains: Floats, sizes: Floats) -> SplitGains[Indexed[N]]:
    is_overridden = [node.answer.overridden for node in indexed.nodes]
    return SplitGains(indexed, gains, sizes, indexed.above(np.array(is_overridden)))


def _checked_confidence(confidence: object) -> float | None:
    if confidence is None:
        return None
    with suppress(DataError):  # The refusal below says more.
        if 0 < (share := amount("confidence", confidence)) <= 0.5:
            return share
    raise DataError(
        Option("confidence"),
        f" must be over 0 and at most 0.5, not {describe(confidence)}."
        " A lower one prunes more, and None counts the training errors as they are.",
    )


def _warn_if_normalised(indexed: Indexed[Tree[X, L]]) -> None:
    """Each leaf holds at least one sample, so less weight than leaves is not a count of rows."""
    total, leaves = indexed.nodes[0].counts.total, sum(not one for one in indexed.children)
    if leaves > 1 and total < lowest_tie(leaves):
        warn(
            f"The weights look normalised: {leaves:,} leaves share a weight of"
            f" {show_weight(total)}. Pruning reads weights as numbers of rows, so it will cut too"
            " much. Scale the weights to add up to the number of samples."
        )


@public
def prune_on(tree: Tree[X, L], samples: Iterable[Sample[X | Query, object]]) -> Tree[X, L]:
    """Give the pruning with the fewest errors on held-out samples, and of equal ones the smallest.

    An error costs the sample's weight times the tree's class weight for its label. A sample that
    stops at a split counts as that split's fallback. The nodes keep their training counts.

    >>> rainy_days = ft.where(ft.golf(), {"outlook": "rainy"})
    >>> len(ft.leaves(ft.prune_on(ft.build(ft.golf()), rainy_days)))
    4
    """
    indexed, table = indexed_of(checked(tree)), weighed(columns_of(samples))
    actual = observed_labels(tree, table)
    # A label that the tree never saw is wrong under every pruning, so its weight doesn't matter.
    factors = [tree.votes[label] / (tree.counts[label] or 1) for label in actual.labels]
    by_level = np.argsort([one.number for one in level_order(tree)])
    keys = by_level.take(assign(tree, dataset_of(table)).ends) * len(factors) + actual.codes
    cells, places = np.unique(keys, return_inverse=True)  # Rows alike take their steps as one.
    ends, labels = np.divmod(cells, len(factors))
    votes = weights_by(places, actual.weights * np.take(factors, actual.codes), len(cells))
    answers = np.array(actual.positions([node.label for node in indexed.nodes]))
    gains = held_out_gains(
        indexed, ends, lambda at, nodes: votes[at] * (labels[at] != answers[nodes])
    )
    sizes = indexed.summed_up(weights_by(ends, votes, len(indexed)))
    return indexed.cut(_split_gains(indexed, gains, sizes).best(0))


Cost: TypeAlias = Literal["gini", "entropy", "error"]

MAX_BRANCHES: Final = 10_000_000
"""Each step remakes the splits above those it cuts, so depth times steps can dwarf the tree."""


@public
@final
@frozen
class PruningStep(Generic[X_contra, L_co]):
    """The best pruning for every cost per leaf from `alpha` up to the next step's."""

    alpha: float
    tree: Tree[X_contra, L_co]


@public
def pruning_path(tree: Tree[X, L], *, criterion: Cost = "gini") -> tuple[PruningStep[X, L], ...]:
    """Give CART's ever smaller prunings, from `alpha` 0 to the root alone.

    A step's tree is the smallest that minimises its leaves' mean impurity plus `alpha` for each
    leaf, so `alpha` is scikit-learn's `ccp_alpha`. The impurity is that of the `votes`, by
    `"gini"`, `"entropy"` or `"error"`, the share that is misclassified.

    >>> path = ft.pruning_path(ft.build(ft.golf()))
    >>> [(round(step.alpha, 3), len(ft.leaves(step.tree))) for step in path]
    [(0.0, 5), (0.115, 1)]
    """
    one_of("criterion", criterion, get_args(Cost))
    indexed = indexed_of(checked(tree))
    costs, mass = _errors(indexed)[0], gini_mass if criterion == "gini" else entropy_mass
    if criterion != "error":
        costs = np.array(
            [mass(node.votes.weights) if node.votes else 0.0 for node in indexed.nodes]
        )
    worth = _split_gains(indexed, gains_of(indexed, costs), costs)
    ties = list(_ties(indexed, critical_costs(indexed, worth.gains.tolist(), worth.is_fixed)))
    _check_size(indexed, [splits for _, splits in ties])
    trees, total = list(indexed.nodes), tree.votes.total or 1.0
    return tuple(
        PruningStep(limit / total, _collapse(indexed, trees, splits)) for limit, splits in ties
    )


def _ties(
    indexed: Indexed[Tree[X, L]], limits: Sequence[float]
) -> Iterator[tuple[float, set[int]]]:
    """Group the splits by the leaf cost at which they go, starting with a group for no cost."""
    limit, group = 0.0, set[int]()
    free = (at for at in indexed.splits_upward() if limits[at] < math.inf)
    for at in sorted(free, key=lambda at: (limits[at], at)):
        # A split that goes only because its parent does has the parent's rounding.
        is_dragged = at > 0 and limits[at] == limits[indexed.parents[at]]
        if not is_dragged and limits[at] > limit + TOLERANCE * indexed.nodes[at].votes.total:
            yield limit, group
            limit, group = limits[at], set()
        group.add(at)
    yield limit, group


def _check_size(indexed: Indexed[Tree[X, L]], steps: Sequence[set[int]]) -> None:
    widths, remade = list(map(len, indexed.children)), 0
    for splits in steps:
        remade += sum(map(widths.__getitem__, _ancestors(indexed, splits)))
        if remade > MAX_BRANCHES:
            raise DataError(
                f"The {len(steps):,} trees of this path need over {MAX_BRANCHES:,} branches of"
                " their own, which is the limit for pruning_path. Start from a smaller tree, such"
                " as prune(tree, max_leaves=1000)."
            )


def _ancestors(indexed: Indexed[Tree[X, L]], splits: set[int]) -> set[int]:
    """Give the nodes that are above these splits, and not among them."""
    found: set[int] = set()
    for at in splits:
        while (at := indexed.parents.item(at)) >= 0 and at not in found and at not in splits:
            found.add(at)
    return found


def _collapse(
    indexed: Indexed[Tree[X, L]], trees: list[Tree[X, L]], splits: set[int]
) -> Tree[X, L]:
    """Make these splits leaves in `trees`, which holds each node as it now is, and give the root.

    Only their ancestors are made anew, so that the steps share all the rest.
    """
    for at in splits:
        trees[at] = as_leaf(trees[at])
    for at in sorted(_ancestors(indexed, splits), reverse=True):
        below = indexed.children[at]
        trees[at] = with_subtrees(trees[at], trees[below.start : below.stop])
    return trees[0]
