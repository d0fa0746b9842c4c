"""The best pruning of a tree, by its training rows or by held-out ones."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import TypeVar

import numpy as np
from attrs import evolve

from foldtree._core.checks import amount, whole_number
from foldtree._core.conditions import same
from foldtree._core.display import show_weight
from foldtree._core.errors import DataError, Option, describe, warn
from foldtree._core.labels import labels_of
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import level_order
from foldtree._core.tolerance import TOLERANCE, lowest_tie
from foldtree._core.tree import (
    AnyTree,
    BaseLeaf,
    Node,
    RegressionTree,
    Tree,
    checked,
    checked_regression,
    gain_of,
    nodes,
    settings,
    subtrees,
)
from foldtree._data.columns import columns_of, dataset_of
from foldtree._data.labels import weighed
from foldtree._edit.keeping import policy_costs, with_rules_of
from foldtree._edit.skeleton import Indexed, indexed_of
from foldtree._edit.split_gains import (
    SplitGains,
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
        tree: Its `votes` are read as numbers of rows, so its class weights count. After
            `relabel`, an error counts for what it costs.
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
    errors, sizes = errors_as_leaves(indexed)
    costs = errors if confidence is None else pessimistic_errors(errors, sizes, confidence)
    gains = gains_of(indexed, costs) - _stopped(indexed)
    return _pruned(split_gains_of(indexed, gains, sizes), leaf_cost, max_leaves)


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
    return _pruned(split_gains_of(indexed, gains, sizes), leaf_cost, max_leaves)


def _pruned(gains: SplitGains[Indexed[N]], leaf_cost: float, max_leaves: int | None) -> N:
    """Give the best pruning, among those that keep the owner's recall if `max_leaves` has any."""
    indexed, tree = gains.skeleton, gains.skeleton.nodes[0]
    best = indexed.cut(gains.best(leaf_cost, max_leaves))
    is_needed = gains.is_fixed
    for label, recall in settings(tree).recall.items():
        if _recall(best, label) < lowest_tie(min(recall, _recall(tree, label))):
            gives = np.array([same(label, node.answer.guess) for node in indexed.nodes])
            is_losing = indexed.above(gives & (indexed.branch_counts == 0)) & ~gives
            is_needed = is_needed | is_losing | indexed.above(is_losing)
    fewest = 1 + (indexed.branch_counts - 1) @ is_needed
    if is_needed is not gains.is_fixed and fewest <= (max_leaves or math.inf):
        best = indexed.cut(evolve(gains, is_fixed=is_needed).best(leaf_cost, max_leaves))
    return with_rules_of(tree, best)


def _recall(tree: Node, label: object) -> float:
    answers = (node.answer for node in nodes(tree) if isinstance(node, BaseLeaf))
    caught = [one for one in answers if one.weight and same(label, one.guess)]
    whole = tree.answer.weight * tree.answer.share(caught[0].guess) if caught else 0
    return math.fsum(one.weight * one.share(one.guess) for one in caught) / (whole or 1)


def errors_as_leaves(indexed: Indexed[Tree[X, L]]) -> tuple[Floats, Floats]:
    """Give what each node would get wrong as a leaf, and the most that it could."""
    wrong = _wrong(indexed.nodes[0])
    errors, sizes = np.array([wrong(node, node.label) for node in indexed.nodes]).T
    return errors, sizes


def _stopped(indexed: Indexed[Tree[X, L]]) -> Floats:
    """Give the errors on the rows that stop at each split, which keeping it doesn't save."""
    weights, errors = np.array([one.counts.total for one in indexed.nodes]), np.zeros(len(indexed))
    wrong = _wrong(indexed.nodes[0])
    for at in np.flatnonzero(gains_of(indexed, weights) > weights * TOLERANCE).tolist():
        split = indexed.nodes[at]
        own, *below = (wrong(one, split.label)[0] for one in (split, *subtrees(split)))
        errors[at] = own - math.fsum(below)
    return errors


def _wrong(tree: AnyTree) -> Callable[[AnyTree, object], tuple[float, float]]:
    """Give the way to weigh a guess's errors on a node's rows, and those of the worst guesses."""
    if (cost := _error_costs(tree)) is None:
        return lambda node, guess: (node.votes.total - node.votes[guess], node.votes.total)

    def weigh(node: AnyTree, guess: object) -> float:
        return math.fsum(rows * cost(label, guess) for label, rows in node.counts.items())

    return lambda node, guess: (weigh(node, guess), weigh(node, None))


def _error_costs(tree: AnyTree) -> Callable[[object, object], float] | None:
    """Restate a policy's costs as rows. A guess of `None` stands for the worst one."""
    if (cost := policy_costs(tree)) is None:
        return None
    labels = labels_of(tree)

    @cache
    def regret(actual: object, guess: object) -> float:
        costs = [cost(actual, one) for one in labels]
        return (max(costs) if guess is None else cost(actual, guess)) - min(costs)

    worst = math.fsum(rows * regret(label, None) for label, rows in tree.counts.items())
    return lambda actual, guess: regret(actual, guess) * tree.counts.total / (worst or 1)


def split_gains_of(indexed: Indexed[N], gains: Floats, sizes: Floats) -> SplitGains[Indexed[N]]:
    """Fix the splits that an answer set by hand needs."""
    by_hand = np.array([node.answer.overridden for node in indexed.nodes])
    is_fixed = indexed.above(by_hand) | (by_hand & (indexed.branch_counts > 0))
    return SplitGains(indexed, gains, sizes, is_fixed)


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

    An error costs the sample's weight times the tree's class weight for its label, or after
    `relabel` its cost. A sample that stops at a split counts as that split's fallback. The nodes
    keep their training counts.

    >>> rainy_days = ft.where(ft.golf(), {"outlook": "rainy"})
    >>> len(ft.leaves(ft.prune_on(ft.build(ft.golf()), rainy_days)))
    4
    """
    indexed, table = indexed_of(checked(tree)), weighed(columns_of(samples))
    actual = observed_labels(tree, table)
    by_level, width = np.argsort([one.number for one in level_order(tree)]), len(actual.labels)
    keys = by_level.take(assign(tree, dataset_of(table)).ends) * width + actual.codes
    cells, places = np.unique(keys, return_inverse=True)  # Rows alike take their steps as one.
    ends, labels = np.divmod(cells, width)
    # A label that the tree never saw is wrong under every pruning, so its weight doesn't matter.
    factors = np.array([tree.votes[label] / (tree.counts[label] or 1) for label in actual.labels])
    costs = factors[:, np.newaxis] * (1 - np.eye(width))  # Along the axes (actual, guess).
    if cost := policy_costs(tree):
        costs = np.array([[cost(one, guess) for guess in actual.labels] for one in actual.labels])
    rows = weights_by(places, actual.weights, len(cells))
    answers = np.array(actual.positions([node.label for node in indexed.nodes]))
    gains = held_out_gains(
        indexed, ends, lambda at, nodes: rows[at] * costs[labels[at], answers[nodes]]
    )
    votes = rows * costs.max(axis=1).take(labels)
    sizes = indexed.summed_up(weights_by(ends, votes, len(indexed)))
    return _pruned(split_gains_of(indexed, gains, sizes), 0, None)
