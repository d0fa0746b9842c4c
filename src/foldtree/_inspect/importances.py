"""How much of a tree's work each feature does."""

import math
from collections.abc import Mapping
from typing import Literal, get_args

from toolz import groupby

from foldtree._core.checks import one_of
from foldtree._core.public import public
from foldtree._core.tree import (
    BaseSplit,
    Node,
    gain_of,
    nodes,
)

Impurity = Literal["gini", "entropy"]


@public
def importances(tree: Node, *, criterion: Impurity = "gini") -> Mapping[str, float]:
    """Give each tested feature's share of the impurity that the tree removes, largest first.

    The impurity is that of the `votes`, or in a regression tree the squared error, whatever the
    `criterion`. The shares add up to 1, unless no split removes any. In a tree with no counts
    they are NaN.

    >>> {name: round(share, 2) for name, share in ft.importances(ft.build(ft.golf())).items()}
    {'humidity': 0.37, 'windy': 0.37, 'outlook': 0.25}
    """
    one_of("criterion", criterion, get_args(Impurity))
    splits = [node for node in nodes(tree) if isinstance(node, BaseSplit)]
    unit = max((one.answer.unit for one in splits), default=0) or 1.0
    removed = {
        feature: math.fsum(gain_of(split, unit, criterion) for split in asking)
        for feature, asking in groupby(lambda split: split.feature, splits).items()
    }
    total = math.fsum(removed.values()) or (1.0 if tree.answer.weight else math.nan)
    ranking = sorted(removed, key=lambda feature: (-removed[feature], feature))
    return {feature: removed[feature] / total for feature in ranking}
