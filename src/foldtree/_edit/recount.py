"""The same questions, with the answers of other samples."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from foldtree._core.display import counted
from foldtree._core.errors import DataError, describe, warn
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import scan, with_answers
from foldtree._core.tree import Node, RegressionTree, Tree, checked, checked_regression
from foldtree._data.columns import Columns, columns_of, dataset_of
from foldtree._data.labels import weighed
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._predict.assignment import Assignment, assign
from foldtree._predict.records import Query
from foldtree._targets.observed import observed

L = TypeVar("L")
X = TypeVar("X")

N = TypeVar("N", bound=Node)


@public
def recount(tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]]) -> Tree[X, L]:
    """Keep the questions, and take the counts and the labels from these samples.

    Class weights and overrides stay. A node that no sample reaches keeps its label.

    >>> print(ft.rules(ft.recount(ft.build(ft.golf()), ft.golf()[:7]))[0])
    If outlook is overcast, then True (2 of 2).
    """
    return recounted(checked(tree), samples)


@public
def regression_recount(
    tree: RegressionTree[X], samples: Iterable[Sample[X | Query, object]]
) -> RegressionTree[X]:
    """Keep the questions, and take each summary from these samples.

    A node that no sample reaches keeps its value, with no weight.
    """
    return recounted(checked_regression(tree), samples)


def recounted(tree: N, samples: Iterable[Sample[object, object]]) -> N:
    """Recount a tree of any kind."""
    table = weighed(columns_of(samples))
    outcomes = observed(tree.answer, tree, table)
    assignment, rows = _at_leaves(tree, table, outcomes.weights)
    return with_answers(tree, outcomes.take(rows).recounted(assignment))


def _at_leaves(tree: Node, table: Columns, weights: Floats) -> tuple[Assignment, Ints]:
    """Keep the rows that reach a leaf, so that branches still add up to their split."""
    assignment, made = assign(tree, dataset_of(table)), scan(tree)
    is_kept = assignment.per_row((one.feature is None for one in made), bool)
    if not is_kept.all():
        stops = np.unique(assignment.ends[~is_kept]).tolist()
        names = ", ".join(sorted({describe(made[at].feature) for at in stops}))
        cause = f"no branch takes their value of {names}"
        if not is_kept.any():
            raise DataError(f"No sample reaches a leaf, because {cause}. Check those features.")
        warn(
            f"recount leaves out {counted(float(weights[~is_kept].sum()), 'row')}, because {cause}."
            " To give such values a branch, learn the tree again."
        )
    return Assignment(tree, assignment.ends[is_kept], {}), np.flatnonzero(is_kept)
