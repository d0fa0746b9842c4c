"""Scoring a tree on samples whose labels are known."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from foldtree._core.arrays import Array
from foldtree._core.counts import Counts
from foldtree._core.dataset import Parts, dataset_of, parts_of
from foldtree._core.samples import Sample
from foldtree._core.targets import weighed
from foldtree._core.tree import AnyTree, Tree, checked
from foldtree._learn.evaluation import Evaluation
from foldtree._predict.sources import stops_of
from foldtree._predict.stops import Stops
from foldtree._predict.truth import sums_by, truth_of
from foldtree._predict.walk import Query

__all__ = ["Evaluation", "evaluate", "scored"]

X = TypeVar("X")
L = TypeVar("L")


def evaluate(tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]]) -> Evaluation[L]:
    """Compare each sample's `best_guess` with its label, counting the sample by its weight.

    >>> evaluation = ft.evaluate(ft.build(ft.golf(), max_depth=1), ft.golf())
    >>> round(evaluation.accuracy, 3), evaluation.recall[False], evaluation.confusion
    (0.714, 0.6, ((3.0, 2.0), (2.0, 7.0)))
    """
    return scored(checked(tree), weighed(parts_of(samples)), warns=True)


def scored(tree: AnyTree, parts: Parts, *, warns: bool) -> Evaluation[Any]:
    """Evaluate on weighed samples. `warns` is for samples that look like the wrong ones."""
    truth, stops = (
        truth_of(tree, parts, warns=warns),
        stops_of(tree, dataset_of(parts), warns=warns),
    )
    size = len(truth.labels)
    confusion = sums_by(truth.codes * size + truth.guesses(stops), truth.weights, size * size)
    rows = tuple(map(tuple, confusion.reshape(size, size).tolist()))
    return Evaluation(truth.labels, rows, *_fallbacks(stops, truth.weights))


def _fallbacks(stops: Stops, weights: Array) -> tuple[Counts[str], Counts[str]]:
    """Weigh, by feature, the rows that stopped at an unseen value and those at a missing one."""
    features = sorted({one.feature for one in stops.stations if one.feature is not None})
    place: dict[str | None, int] = {feature: at for at, feature in enumerate(features)}
    size = len(features)
    keys = stops.spread((place.get(one.feature, -1) for one in stops.stations), np.intp)
    keys[list(stops.unseen)] += size
    sums = sums_by(keys[keys >= 0], weights[keys >= 0], 2 * size).tolist()
    return (
        Counts(zip(features, sums[size:], strict=True)),
        Counts(zip(features, sums[:size], strict=True)),
    )
