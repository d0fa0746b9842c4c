"""The true outcomes of samples, read in the way that suits a finished tree."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from foldtree._core.errors import DataError, describe
from foldtree._core.scan import splits_by_feature
from foldtree._core.summary import Summary
from foldtree._core.tree import Node, settings
from foldtree._data.columns import Columns
from foldtree._predict.assignment import Assignment
from foldtree._targets.observed import (
    Observed,
    ObservedNumbers,
    observed_labels,
    observed_values,
    weights_or_ones,
)
from foldtree._targets.rates import observed_rates
from foldtree._targets.totals import Totals, added, reaching


def observed(tree: Node, table: Columns, *, warns: bool = True) -> Observed[Any]:
    """Read weighed samples for a tree. `warns` is for labels that look like the wrong ones."""
    if tree.answer.labels:
        return observed_labels(tree, table, warns=warns)
    return observed_numbers(tree, table)


def observed_numbers(tree: Node, table: Columns) -> ObservedNumbers:
    """Read weighed samples for a regression tree: as rates, if it names an exposure."""
    if (per := exposure_of(tree)) is not None:
        return observed_rates(table, per)
    if not isinstance(tree.answer, Summary):
        raise DataError(f"A tree that holds {describe(tree.answer)} can't be counted on samples.")
    return ObservedNumbers(observed_values(table), weights_or_ones(table))


def exposure_of(tree: Node) -> Any:
    """Give a tree's `exposure`. A subtree that was taken out by hand knows it from its answer."""
    return settings(tree).exposure or getattr(tree.answer, "per", None)


def columns_for(tree: Node) -> list[str]:
    """Name the columns, besides labels and weights, that are needed to count a tree's nodes."""
    return [*splits_by_feature(tree), *(one for one in [exposure_of(tree)] if isinstance(one, str))]


class Tallied(NamedTuple):
    """What the rows that end at each node add up to. Those of several batches add."""

    actual: Observed[Any]
    """It has no rows, and only reads the totals."""
    ending: Totals

    @staticmethod
    def of(actual: Observed[Any], assignment: Assignment) -> "Tallied":
        """Add up some rows."""
        return Tallied(actual.take(np.arange(0)), actual.totals(assignment))

    @staticmethod
    def merged(parts: Sequence["Tallied"]) -> "Tallied":
        """Add up several batches."""
        return Tallied(parts[0].actual, added(one.ending for one in parts))

    def answers(self, tree: Node) -> Sequence[Any]:
        """Say what the rows that reach each node hold."""
        return self.actual.answers(reaching(tree, self.ending))

    def recounted(self, tree: Node, *, keeps: bool = True) -> Sequence[Any]:
        """Give the answer that each node would have learned. `keeps` ignores mere rounding."""
        return self.actual.recounted(tree, reaching(tree, self.ending), keeps)
