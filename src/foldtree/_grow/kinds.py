"""The kinds of tree that can be grown, and how each reads the outcomes of its samples.

The array code is imported where it is needed, so that a small job never loads NumPy.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, ClassVar, Final

from attrs import frozen

from foldtree._core.label_answer import LabelAnswer
from foldtree._core.settings import Exposure
from foldtree._core.summary import Summary
from foldtree._core.values import in_order
from foldtree._data.columns import Columns
from foldtree._data.labels import check_label_count, checked_labels, weighed
from foldtree._targets.labels import classes_of, label_weights
from foldtree._targets.target import Example, Target

if TYPE_CHECKING:
    from foldtree._grow.engine import LabelOutcomes, NumberOutcomes, RateOutcomes
    from foldtree._grow.options import Options


class TreeKind(ABC):
    """The one choice that `build` and `learn` make about what is predicted."""

    task: ClassVar[str]
    """As its answers have it."""

    @abstractmethod
    def for_fold(self, table: Columns, options: Options) -> tuple[Sequence[object], Target[Any]]:
        """Give the outcome of each of some weighed samples, and the target that reads those."""

    @abstractmethod
    def for_arrays(
        self, table: Columns, options: Options
    ) -> LabelOutcomes | NumberOutcomes | RateOutcomes:
        """Give the same in the form that the array engine takes."""

    def weighed(self, given: Columns, options: Options) -> Columns:
        """Drop the samples that count for nothing. A refusal names a sample's place among all."""
        return weighed(given)


@frozen
class _Labels(TreeKind):
    task = LabelAnswer.task

    def for_fold(self, table: Columns, options: Options) -> tuple[Sequence[object], Target[Any]]:
        labels = checked_labels(table.labels)
        position = {label: at for at, label in enumerate(in_order(set(labels)))}
        check_label_count(len(position))
        outcomes = [position[label] for label in labels]
        weights = repeat(1.0) if table.weights is None else table.weights
        totals = label_weights(list(map(Example, repeat({}), outcomes, weights)), len(position))
        return outcomes, classes_of(list(position), totals, options.class_weight, options.impurity)

    def for_arrays(self, table: Columns, options: Options) -> LabelOutcomes:
        from foldtree._grow.engine import label_outcomes

        return label_outcomes(table, options)


@frozen
class _Numbers(TreeKind):
    task = Summary.task

    def for_fold(self, table: Columns, options: Options) -> tuple[Sequence[object], Target[Any]]:
        outcomes = self.for_arrays(table, options)
        return outcomes.numbers.tolist(), outcomes.target

    def for_arrays(self, table: Columns, options: Options) -> NumberOutcomes:
        from foldtree._grow.engine import number_outcomes

        return number_outcomes(table)

    def weighed(self, given: Columns, options: Options) -> Columns:
        if len((table := weighed(given)).labels) < len(given.labels):
            pairs = zip(given.labels, given.weights or (), strict=True)
            self.for_arrays(Columns({}, tuple(one if n else 0 for one, n in pairs)), options)
        return table


@frozen
class _Rates(TreeKind):
    task = Summary.task

    def for_fold(self, table: Columns, options: Options) -> tuple[Sequence[object], Target[Any]]:
        from foldtree._grow.engine import rate_rows
        from foldtree._targets.rates import observed_rates

        outcomes, target = rate_rows(observed_rates(table, options.exposure or 1))
        return outcomes.tolist(), target

    def for_arrays(self, table: Columns, options: Options) -> RateOutcomes:
        from foldtree._grow.engine import rate_outcomes
        from foldtree._targets.rates import observed_rates

        return rate_outcomes(observed_rates(table, options.exposure or 1))

    def weighed(self, given: Columns, options: Options) -> Columns:
        from foldtree._targets.rates import at_risk

        return at_risk(given, options.exposure or 1)


LABELS: Final = _Labels()
NUMBERS: Final = _Numbers()


RATES: Final = _Rates()


def numeric_kind(exposure: Exposure) -> TreeKind:
    """Give the kind of a regression tree."""
    return NUMBERS if exposure is None else RATES
