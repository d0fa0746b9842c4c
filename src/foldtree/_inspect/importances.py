"""How much of a tree's work each feature does."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, get_args

from toolz import groupby

from foldtree._core.checks import one_of
from foldtree._core.impurity import entropy_mass, gini_mass
from foldtree._core.public import public
from foldtree._core.tolerance import TOLERANCE
from foldtree._core.tree import (
    SPLITS,
    AnySplit,
    Node,
    RegressionSplit,
    checked_node,
    nodes,
    subtrees,
)

Impurity = Literal["gini", "entropy"]


@public
def importances(tree: Node, *, criterion: Impurity = "gini") -> Mapping[str, float]:
    """Give each tested feature's share of the impurity that the tree removes, largest first.

    The impurity is that of the `votes`, or in a regression tree the squared error, whatever the
    `criterion`. The shares add up to 1, unless no split removes any.

    >>> {name: round(share, 2) for name, share in ft.importances(ft.build(ft.golf())).items()}
    {'humidity': 0.37, 'windy': 0.37, 'outlook': 0.25}
    """
    is_gini = one_of("criterion", criterion, get_args(Impurity)) == "gini"
    mass = gini_mass if is_gini else entropy_mass
    splits = [node for node in nodes(checked_node(tree)) if isinstance(node, SPLITS)]
    unit = max(
        (one.summary.spread for one in splits if isinstance(one, RegressionSplit)), default=0
    )
    removed = {
        feature: math.fsum(_removed(split, mass, unit or 1.0) for split in asking)
        for feature, asking in groupby(lambda split: split.feature, splits).items()
    }
    total = math.fsum(removed.values()) or 1.0
    ranking = sorted(removed, key=lambda feature: (-removed[feature], feature))
    return {feature: removed[feature] / total for feature in ranking}


def _removed(split: AnySplit, mass: Callable[[Iterable[float]], float], unit: float) -> float:
    """Give the impurity that a split removes. Targets count in `unit`, lest they overflow."""
    if isinstance(split, RegressionSplit):
        gaps = ((one.summary.weight, one.value / 2 - split.value / 2) for one in subtrees(split))
        return math.fsum(weight * (gap / unit) ** 2 for weight, gap in gaps if weight)
    before, *after = (
        mass(node.votes.weights) if node.votes else 0.0 for node in [split, *subtrees(split)]
    )
    drop = before - math.fsum(after)
    return drop if drop > before * TOLERANCE else 0.0
