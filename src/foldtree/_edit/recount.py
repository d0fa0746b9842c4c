"""The same questions, with the answers of other samples."""

from collections.abc import Iterable
from functools import partial
from typing import TypeVar

from foldtree._core.errors import DataError, describe, suggest
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import scan, splits_by_feature, with_answers
from foldtree._core.tree import Node, RegressionTree, Tree, checked, checked_regression, settings
from foldtree._data.columns import Columns, dataset_of
from foldtree._data.labels import weighed
from foldtree._data.scans import over_batches
from foldtree._edit.keeping import weighed_as_before, with_fallbacks_marked, with_rules_of
from foldtree._predict.assignment import assign, batch_of
from foldtree._predict.records import Query
from foldtree._targets.outcomes import Tallied, columns_for, observed

L = TypeVar("L")
X = TypeVar("X")

N = TypeVar("N", bound=Node)


@public
def recount(tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]]) -> Tree[X, L]:
    """Keep the questions, and take the counts and the labels from these samples.

    Its settings and overrides stay. A node that no sample reaches keeps its label, and a
    sample that no branch takes is counted at the split where it stops.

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
    tree, weight = with_fallbacks_marked(tree), settings(tree).weight
    features = [*columns_for(tree), *filter(None, [weight])]
    found = over_batches(samples, features, partial(_tallied, tree), Tallied.merged)
    stops = [place.feature for place in scan(tree) if any(found.ending[place.number].values())]
    if None not in stops:
        names = ", ".join(sorted(set(map(describe, stops))))
        raise DataError(
            f"No sample reaches a leaf, because no branch takes their value of {names}. Check"
            " those features."
            if stops
            else "No sample has any exposure. Check that column."
        )
    return with_rules_of(tree, with_answers(tree, found.recounted(tree)))


def _tallied(tree: Node, given: Columns, warns: bool) -> Tallied:
    table = weighed(weighed_as_before(tree, given))
    actual = observed(tree, table, warns=warns)
    batch = batch_of(dataset_of(table), splits_by_feature(tree), warns=False)
    for name in sorted(splits_by_feature(tree).keys() - table.columns.keys()):
        if all(value is None for value in batch.column(name, range(len(table.labels)))):
            raise DataError(
                f"The tree asks about {describe(name)}, which no sample has. If the column was"
                f" renamed, give it that name again. {suggest(name, table.columns)}"
            )
    return Tallied.of(actual, assign(tree, batch, warns=warns))
