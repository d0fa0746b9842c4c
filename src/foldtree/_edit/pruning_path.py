"""CART's cost-complexity path: the best pruning for every cost of a leaf."""

import math
from collections.abc import Iterator, Sequence
from typing import Final, Generic, Literal, TypeAlias, TypeVar, final, get_args

import numpy as np
from attrs import frozen

from foldtree._core.checks import one_of
from foldtree._core.errors import DataError
from foldtree._core.impurity import entropy_mass, gini_mass
from foldtree._core.public import public
from foldtree._core.tolerance import TOLERANCE
from foldtree._core.tree import (
    Tree,
    as_leaf,
    checked,
    settings,
    with_settings,
    with_subtrees,
)
from foldtree._edit.prune import errors_as_leaves, split_gains_of
from foldtree._edit.skeleton import Indexed, indexed_of
from foldtree._edit.split_gains import (
    critical_costs,
    gains_of,
)

L = TypeVar("L")
X = TypeVar("X")
X_contra = TypeVar("X_contra", contravariant=True)


L_co = TypeVar("L_co", covariant=True)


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
    costs, mass = errors_as_leaves(indexed)[0], gini_mass if criterion == "gini" else entropy_mass
    if criterion != "error":
        costs = np.array(
            [mass(node.votes.weights) if node.votes else 0.0 for node in indexed.nodes]
        )
    gains = split_gains_of(indexed, gains_of(indexed, costs), costs)
    ties = list(_ties(indexed, critical_costs(indexed, gains.gains.tolist(), gains.is_fixed)))
    _check_size(indexed, [splits for _, splits in ties])
    trees, total = list(indexed.nodes), tree.votes.total or 1.0
    return tuple(
        PruningStep(limit / total, with_settings(_collapse(indexed, trees, splits), settings(tree)))
        for limit, splits in ties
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
