"""Scoring a tree on samples whose labels are known."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, cast, overload

import numpy as np
from toolz import merge_with

from foldtree._core.counts import Counts
from foldtree._core.errors import DataError
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import scan
from foldtree._core.tree import AnyTree, Node, RegressionTree, Tree, checked, checked_regression
from foldtree._core.values import Value, in_order, name_of
from foldtree._data.columns import Columns, dataset_of
from foldtree._data.labels import weighed
from foldtree._data.scans import over_batches
from foldtree._kernel.dtypes import Floats
from foldtree._predict.assignment import Assignment, assign
from foldtree._predict.records import Query
from foldtree._score.evaluation import Evaluation, RegressionEvaluation, pooled, regression_pooled
from foldtree._score.groups import rows_by
from foldtree._targets.observed import ObservedLabels, ObservedNumbers, weights_by
from foldtree._targets.outcomes import columns_for, observed
from foldtree._targets.totals import added

X = TypeVar("X")
L = TypeVar("L")


@overload
def evaluate(
    tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]], *, by: None = None
) -> Evaluation[L]: ...
@overload
def evaluate(
    tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]], *, by: str | int
) -> Mapping[Value | None, Evaluation[L]]: ...
@public
def evaluate(
    tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]], *, by: str | int | None = None
) -> Evaluation[L] | Mapping[Value | None, Evaluation[L]]:
    """Compare each sample's `best_guess` with its label, counting the sample by its weight.

    `by` names a feature, and gives an evaluation for each of its values.

    >>> evaluation = ft.evaluate(ft.build(ft.golf(), max_depth=1), ft.golf())
    >>> round(evaluation.accuracy, 3), evaluation.recall[False], evaluation.confusion
    (0.714, 0.6, ((3.0, 2.0), (2.0, 7.0)))
    """
    found: Evaluation[L] = evaluated(checked(tree), samples, by)
    return found


def evaluated(
    tree: Node, samples: Iterable[Sample[Any, Any]], by: str | int | None = None, warns: bool = True
) -> Any:
    """Evaluate a tree of any kind. `warns` is for samples that look like the wrong ones."""
    score: Callable[[Assignment, Any], object] = _scores if tree.answer.labels else _errors
    pool: Callable[[Any], object] = pooled if tree.answer.labels else regression_pooled

    def of_batch(given: Columns, is_first: bool) -> dict[Value | None, object]:
        table = weighed(given)
        actual = observed(tree, table, warns=warns and is_first)
        walk = assign(tree, dataset_of(table), warns=warns and is_first)
        if by is None:
            return {None: score(walk, actual)} if actual.weights.any() else {}
        groups = (
            (one, rows) for one, rows in rows_by(table, by).items() if actual.weights[rows].any()
        )
        return {one: score(walk.at(rows), actual.take(rows)) for one, rows in groups}

    features = [*columns_for(tree), *([] if by is None else [name_of(by)])]
    if not (
        found := over_batches(samples, features, of_batch, lambda parts: merge_with(pool, *parts))
    ):
        raise DataError("No sample has any exposure. Check that column.")
    return found[None] if by is None else {one: found[one] for one in in_order(found)}


def _scores(assignment: Assignment, actual: ObservedLabels) -> Evaluation[Any]:
    size, labels = len(actual.labels), [node.answer.guess for node in assignment.nodes]
    guesses = assignment.per_row(actual.positions(labels), np.intp)
    confusion = weights_by(actual.codes * size + guesses, actual.weights, size * size)
    rows = tuple(map(tuple, confusion.reshape(size, size).tolist()))
    trained: list[Counts[object]] = []
    for place in scan(assignment.tree):
        own = cast("AnyTree", place.node).counts  # As `actual` has labels.
        trained.append(own if own or not place.parent else trained[place.parent.number])
    pairs = zip(trained, actual.counts(actual.totals(assignment)), strict=True)
    by_node = tuple(pair for pair in pairs if pair[1])
    return Evaluation(
        actual.labels, rows, *_fallbacks(assignment, actual.weights), _by_node=by_node
    )


@overload
def regression_evaluate(
    tree: RegressionTree[X], samples: Iterable[Sample[X | Query, object]], *, by: None = None
) -> RegressionEvaluation: ...
@overload
def regression_evaluate(
    tree: RegressionTree[X], samples: Iterable[Sample[X | Query, object]], *, by: str | int
) -> Mapping[Value | None, RegressionEvaluation]: ...
@public
def regression_evaluate(
    tree: RegressionTree[X],
    samples: Iterable[Sample[X | Query, object]],
    *,
    by: str | int | None = None,
) -> RegressionEvaluation | Mapping[Value | None, RegressionEvaluation]:
    """Compare each sample's `best_guess` with its target, counting the sample by its weight.

    `by` names a feature, and gives an evaluation for each of its values.
    """
    found: RegressionEvaluation = evaluated(checked_regression(tree), samples, by)
    return found


def _errors(assignment: Assignment, actual: ObservedNumbers) -> RegressionEvaluation:
    values, weights = actual.values, actual.weights
    guesses = np.array([node.answer.guess for node in assignment.nodes], np.float64)
    expected, totals = actual.expected(guesses.take(assignment.ends)), actual.totals(assignment)
    halves = ObservedNumbers(np.abs(values / 2 - expected / 2), weights).summary()  # Or overflow.
    rmse, mae = 2 * math.hypot(halves.mean, halves.spread), 2 * halves.mean
    pairs = zip(guesses.tolist(), actual.answers(totals), strict=True)
    bands = tuple((guess, one.exposure, one.events) for guess, one in pairs if one.weight)
    (whole,) = actual.answers(added([one] for one in totals))
    fallbacks, fit = _fallbacks(assignment, weights), actual.fit(expected)
    return RegressionEvaluation(whole, rmse, mae, *fallbacks, _bands=bands, _fit=fit)


def _fallbacks(assignment: Assignment, weights: Floats) -> tuple[Counts[str], Counts[str]]:
    """Weigh, by feature, the rows that stopped at an unseen value and those at a missing one."""
    asked = [one.feature for one in scan(assignment.tree)]
    features = sorted({feature for feature in asked if feature is not None})
    place: dict[str | None, int] = {feature: at for at, feature in enumerate(features)}
    size = len(features)
    keys = assignment.per_row((place.get(feature, -1) for feature in asked), np.intp)
    keys[list(assignment.unseen)] += size
    sums = weights_by(keys[keys >= 0], weights[keys >= 0], 2 * size).tolist()
    return (
        Counts(zip(features, sums[size:], strict=True)),
        Counts(zip(features, sums[:size], strict=True)),
    )
