"""CART's cost-complexity sequence."""

from collections.abc import Iterator, Sequence
from typing import Any, Final, Generic, Literal, TypeAlias, TypeVar, final, get_args

from attrs import frozen

from foldtree._core.checks import one_of
from foldtree._core.errors import DataError
from foldtree._core.impurity import entropy_mass, gini_mass
from foldtree._core.tolerance import TOLERANCE
from foldtree._core.tree import AnyTree, Tree
from foldtree._prune.estimates import estimated_errors
from foldtree._prune.gains import critical_costs, gains_of
from foldtree._prune.outline import Outline, as_leaf, outline_of, with_subtrees

X = TypeVar("X")
L = TypeVar("L")
X_contra = TypeVar("X_contra", contravariant=True)
L_co = TypeVar("L_co", covariant=True)

Cost: TypeAlias = Literal["gini", "entropy", "error"]

MAX_BRANCHES: Final = 10_000_000
"""Each step remakes the splits above those it cuts, so depth times steps can dwarf the tree."""


@final
@frozen
class PruningStep(Generic[X_contra, L_co]):
    """The best pruning for every cost per leaf from `alpha` up to the next step's."""

    alpha: float
    tree: Tree[X_contra, L_co]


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
    outline = outline_of(tree)
    gains = gains_of(outline, [_cost(node, criterion) for node in outline.nodes])
    ties = list(_ties(outline, critical_costs(outline, gains)))
    _check_size(outline, [splits for _, splits in ties])
    trees, total = list(outline.nodes), tree.votes.total or 1.0
    return tuple(
        PruningStep(limit / total, _collapse(outline, trees, splits)) for limit, splits in ties
    )


def _cost(node: AnyTree, criterion: Cost) -> float:
    if criterion == "error" or not node.votes:
        return estimated_errors(node, None)
    mass = gini_mass if criterion == "gini" else entropy_mass
    return float(mass(node.votes.weights))


def _ties(outline: Outline, limits: Sequence[float]) -> Iterator[tuple[float, set[int]]]:
    """Group the splits by the leaf cost at which they go, starting with a group for no cost."""
    limit, group = 0.0, set[int]()
    for at in sorted(outline.splits_upward(), key=lambda at: (limits[at], at)):
        # A split that goes only because its parent does has the parent's rounding.
        is_dragged = at > 0 and limits[at] == limits[outline.parents[at]]
        if not is_dragged and limits[at] > limit + TOLERANCE * outline.nodes[at].votes.total:
            yield limit, group
            limit, group = limits[at], set()
        group.add(at)
    yield limit, group


def _check_size(outline: Outline, steps: Sequence[set[int]]) -> None:
    widths, remade = list(map(len, outline.children)), 0
    for splits in steps:
        remade += sum(map(widths.__getitem__, _ancestors(outline, splits)))
        if remade > MAX_BRANCHES:
            raise DataError(
                f"The {len(steps):,} trees of this path need over {MAX_BRANCHES:,} branches of"
                " their own, which is the limit for pruning_path. Start from a smaller tree, such"
                " as prune(tree, max_leaves=1000)."
            )


def _ancestors(outline: Outline, splits: set[int]) -> set[int]:
    """Give the nodes that are above these splits, and not among them."""
    found: set[int] = set()
    for at in splits:
        while (at := outline.parents[at]) >= 0 and at not in found and at not in splits:
            found.add(at)
    return found


def _collapse(outline: Outline, trees: list[Tree[Any, Any]], splits: set[int]) -> Tree[Any, Any]:
    """Make these splits leaves in `trees`, which holds each node as it now is, and give the root.

    Only their ancestors are made anew, so that the steps share all the rest.
    """
    for at in splits:
        trees[at] = as_leaf(trees[at])
    for at in sorted(_ancestors(outline, splits), reverse=True):
        below = outline.children[at]
        trees[at] = with_subtrees(trees[at], trees[below.start : below.stop])
    return trees[0]
