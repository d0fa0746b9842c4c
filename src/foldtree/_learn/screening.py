"""The warnings of `learn`. Each is about something that only the user can put right."""

import math
from collections.abc import Collection
from functools import partial
from typing import Final

import numpy as np

from foldtree._core.display import counted
from foldtree._core.errors import REGRESSION_OPTION, Option, describe, warn
from foldtree._core.impurity import entropy_mass
from foldtree._core.scan import splits_by_feature
from foldtree._core.tree import Node, Split, leaves, nodes
from foldtree._core.values import kind_of
from foldtree._data.encoding import Encoded, Feature
from foldtree._edit.monotone import Trends
from foldtree._grow.engine import Grown
from foldtree._kernel.dtypes import Codes, Floats, Ints
from foldtree._learn.losses import FEWEST_FOR_FOLDS, Loss
from foldtree._score.repeats import FEW_ROWS, MANY, SOME_ROWS, SURE, counts_up

_AS_GOOD_AS_ALL: Final = 0.99
"""A feature that agrees with the label in this share of the rows is a copy of it."""


def warn_of_ids(data: Encoded, ids: Collection[str]) -> None:
    """Say which features are left out as ids."""
    for one in data.features:
        if one.name in ids:
            warn(
                f"Feature {describe(one.name)} looks like an id, with {one.size:,} values in"
                f" {len(data):,} samples, so it is not used. Say so with ",
                *(Option("ignore", [one.name]), ", or keep it with "),
                *(Option("categorical", [one.name]), "."),
            )


def warn_of_measurement(loss: Loss) -> None:
    """Warn if the labels look like numbers that were measured."""
    if _is_a_measurement(loss):
        warn(
            f"The label has {len(loss.labels):,} different numbers in {len(loss.observed):,}"
            " samples, so it looks like a measurement. To predict a number, use ",
            REGRESSION_OPTION,
            ".",
        )


def _is_a_measurement(loss: Loss) -> bool:
    if len(loss.labels) < MANY:
        return False
    kind, is_varied = kind_of(loss.labels[0]), len(loss.labels) * FEW_ROWS > len(loss.observed)
    return kind in ("float", "decimal") or (kind == "int" and is_varied)


def warn_of_features(tree: Node, data: Encoded, loss: Loss) -> None:
    """Warn if the tree asks about a feature that may give the outcome away."""
    asked = splits_by_feature(tree)
    for feature, codes in zip(data.features, data.codes, strict=True):
        if feature.name not in asked:
            continue
        subject, ignore = f"Feature {describe(feature.name)}", Option("ignore", [feature.name])
        if len(data.features) > 1 and counts_up(feature, codes):
            found = f"{subject} counts up like a row number"
            warn(f"{found}. If it is an id, leave it out with ", ignore, ".")
        elif _repeats_the_label(feature, codes, loss):
            remedy = "If it won't be known at prediction, leave it out with "
            warn(f"{subject} repeats the label. {remedy}", ignore, ".")


def _repeats_the_label(feature: Feature, codes: Codes, loss: Loss) -> bool:
    """Say whether each value has a label of its own, in as good as all rows."""
    size, width, is_present = feature.size, len(loss.labels), codes != feature.size
    if (rows := np.count_nonzero(is_present)) < MANY or not 1 < size <= width:
        return False
    cells = codes[is_present].astype(np.intp) * width + loss.observed[is_present].astype(np.intp)
    grid = np.bincount(cells, minlength=size * width).reshape(size, width)
    totals = grid.sum(axis=0)
    is_one_to_one = size == np.count_nonzero(totals) == len(set(grid.argmax(axis=1).tolist()))
    return is_one_to_one and bool(grid.max(axis=1).sum() >= _AS_GOOD_AS_ALL * rows)


def warn_of_trends(trends: Trends, tree: Grown, data: Encoded, loss: Loss) -> None:
    """Warn of each monotone rule that the samples surely run against.

    If the tree asks about the feature, they must do so within its leaves too, since a trend over
    all rows may be another feature's doing.
    """
    for at, feature in enumerate(data.features):
        if feature.name not in trends.by_feature:
            continue
        label, sign = trends.by_feature[feature.name]
        rows = np.flatnonzero(data.codes[at] != feature.size)
        outcomes = loss.observed[rows] == label if loss.labels else loss.signals(rows)[:, 0] * sign
        trend = partial(_trend, data.codes[at, rows] * 1.0, outcomes * 1.0, loss.votes[rows])
        own_leaves = tree.assign(data, rows) * (at in tree.questions.features)
        if max(trend(rows * 0), trend(own_leaves)) < -SURE:
            warn(
                f"The samples clearly run against the rule for {describe(feature.name)} in ",
                Option("monotone"),
                ". The tree obeys the rule, so it leaves that trend out. Check its direction.",
            )


def _trend(ranks: Floats, outcomes: Floats, votes: Floats, strata: Ints) -> float:
    """Give the covariance of ranks and outcomes within strata, in its standard errors."""
    sizes = np.bincount(strata, votes).take(strata)
    first, second = (
        one - np.bincount(strata, votes * one).take(strata) / sizes for one in (ranks, outcomes)
    )
    # What is left of equal outcomes after their mean is taken off is rounding, and no trend.
    products = votes * first * np.where(np.isclose(outcomes - second, outcomes), 0, second)
    return float(products.sum()) / (math.sqrt(products @ products) or 1)


def warn_of_labels(tree: Node, grown: Grown, data: Encoded, loss: Loss, evidence: float) -> None:
    """Warn of a label tree that hides a real risk, or that a few rows can't tell from luck.

    `grown` is the tree before pruning, and `evidence` the bits that it saves on held-out rows.
    """
    if _is_a_measurement(loss):  # That warning has said more.
        return
    if not isinstance(tree, Split):
        if evidence > SURE**2 and grown.branch_counts[0]:
            asked = data.features[grown.questions.features[0]]
            warn(
                "The tree is one leaf, since no split changes the likeliest label. Yet how likely"
                f" it is clearly depends on {describe(asked.name)}. To rank risk, pass ",
                Option("objective", "probability"),
                ".",
            )
    elif SOME_ROWS <= (rows := tree.counts.total) < FEWEST_FOR_FOLDS:
        features = {feature.name: feature for feature in data.features}
        splits = [node for node in nodes(tree) if isinstance(node, Split)]
        stated = sum(_bits_to_ask(features[node.feature], data) for node in splits)
        left = sum(entropy_mass(leaf.counts.weights) for leaf in leaves(tree))
        if len(splits) > 1 and stated > entropy_mass(tree.counts.weights) - left:
            warn(
                f"{counted(rows, 'row')} are too few to tell a tree of {len(splits)} questions"
                " from luck. Give more samples, or lower ",
                Option("max_leaves"),
                ".",
            )


def _bits_to_ask(feature: Feature, data: Encoded) -> float:
    """Give the bits that name a question's feature, its threshold or subset, and a label."""
    choice = math.log2(max(feature.size - 1, 1)) if feature.is_ordered else max(feature.size - 2, 0)
    return math.log2(len(data.features)) + choice + 1
