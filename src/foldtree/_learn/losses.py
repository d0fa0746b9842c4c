"""The losses that `learn` can minimise. Each carries all that the recipe needs to know of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Final, Protocol, Self, TypeAlias

import numpy as np
from attrs import evolve, frozen

from foldtree._core.impurity import bits_of
from foldtree._core.tolerance import TOLERANCE
from foldtree._data.columns import Columns
from foldtree._data.encoding import Encoded
from foldtree._edit.split_gains import pessimistic_errors
from foldtree._grow.engine import (
    Grown,
    LabelOutcomes,
    NumberOutcomes,
    Outcomes,
    Summaries,
    Sums,
    label_outcomes,
    number_outcomes,
    squared_errors,
)
from foldtree._grow.options import Options
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Codes, Flags, Floats, Ints
from foldtree._kernel.runs import first_best_in_each, lengths_of, owners
from foldtree._kernel.sums import exact_parts, joined, on_grid, sums_by
from foldtree._learn.outliers import winsorised
from foldtree._learn.rare import RARE, finds_a_rare_label
from foldtree._learn.teacher import Boosting, for_shares
from foldtree._score.repeats import FEW_ROWS, MANY, SOME_ROWS
from foldtree._targets.labels import SUBSET_ORDERS
from foldtree._targets.target import Target

Losses: TypeAlias = Callable[[Ints, Ints], Floats]
"""Takes rows and nodes, and gives what each row loses by the answer of its node."""

_CONFIDENCE: Final = 0.25
"""C4.5's, for the pessimistic count of errors."""

FEWEST_FOR_FOLDS: Final = 30
"""Fewer samples than this have too few to spare."""

RANKING_LEAVES: Final = 12
"""A ranking gains more from its first leaves than its loss shows, so this many have no price."""

_DEALS: Final = 4
"""So many deals halve the luck of one."""

_PRICE: Final = 0.15
"""The share of the loss that can be saved, which e times the leaves must save more."""

_PRICE_IN_R2: Final = 0.022
"""They never need to save more than this share of a number's variance."""

_PRICE_IN_ERRORS: Final = 0.03
"""A label tree's price, as a share of the errors that are saved, or of those left if fewer."""

_SIDE_SHARE: Final = 0.1
"""As in C4.5, each side of a threshold needs this share of a node's rows per label."""

_FINEST: Final = 3e-5
"""A node with less than this share of the root's squared error is not split."""


class TrueOutcomes(Outcomes, Protocol):
    """The outcomes as the user gave them, from which the nodes of the finished tree are made."""

    @property
    def target(self) -> Target[Any]: ...


class Loss(Protocol):
    """A loss, together with the outcomes of the rows that it is measured on.

    A class that inherits from this one gets the defaults, which suit any smooth loss.
    """

    folds: ClassVar[int] = 5
    """The number of inner folds."""
    is_decision: ClassVar[bool] = False
    """Whether only a leaf's label counts, so that a split which changes no label is useless."""
    ranking_leaves: ClassVar[int] = 1
    """The leaves that a teacher's tree gets, as far as the evidence allows."""

    @classmethod
    def read(cls, table: Columns, options: Options) -> Self:
        """Check the outcomes of weighed samples, and give the loss on them."""

    def resampled(self, rows: Ints, weights: Floats | None) -> Self:
        """Keep only these rows, and give them new weights. `None` gives each a weight of 1."""

    @property
    def truth(self) -> TrueOutcomes: ...

    @property
    def observed(self) -> Codes | Ints | Floats:
        """Each row's outcome, as a number or as a position in `labels`."""

    @property
    def labels(self) -> Sequence[object]:
        """The labels in order, of which a loss on numbers has none."""
        return ()

    @property
    def boosting(self) -> Boosting | None:
        """How to train a teacher, unless none would help."""
        return None

    @property
    def deals(self) -> int:
        """How often the inner folds are dealt."""
        return 1

    @property
    def likelihood(self) -> Loss:
        """A smooth loss on the same outcomes, which tells a real effect from luck."""
        return self

    def without_outliers(self, data: Encoded) -> Self:
        """Give the loss by which to choose questions, where a few extreme rows would mislead."""
        return self

    def imitating(self, scores: Floats, rows: Ints) -> Loss:
        """Give the loss by which a tree copies a teacher's scores for some rows."""
        return Squares(NumberOutcomes(scores, self.votes.take(rows)), scores)

    def clear_splits(self, tree: Grown) -> Flags:
        """Flag the splits to keep, although they save too little of this loss to pay for a leaf."""
        return np.zeros(len(tree), bool)

    def luck(self, losses: Floats) -> Floats:
        """Give the standard deviation of such total losses, if a search must allow for it."""
        return np.zeros_like(losses)

    def leaf_cost_without_folds(self, tree: Grown, features: int) -> float:
        """Give what a leaf must save on the training rows, where none can be held out."""
        # As in Schwarz's criterion, with the choice of a feature counted in.
        bits = math.log2(max(all_votes(self), 2) * max(features, 1))
        return min(bits * self.unit, float(self.as_leaves(tree.summaries)[0][0]) / 2)

    @property
    def outcomes(self) -> Outcomes:
        """The outcomes that trees are grown on."""

    @property
    def votes(self) -> Floats:
        """What each row counts for."""

    @property
    def unit(self) -> float:
        """The loss that is worth about one bit of evidence."""

    def signals(self, rows: Ints) -> Floats:
        """Give a few numbers for each row, whose means tell what its outcome is."""

    def as_leaves(self, summaries: Summaries) -> tuple[Floats, Floats]:
        """Give each node's loss as a leaf, by its own rows, and the scale of its rounding."""

    def losses(self, summaries: Summaries) -> Losses:
        """Give the way to judge these nodes by any rows."""

    def prices(self, leaves: Floats, saved: float, left: float) -> Floats:
        """Give the loss that trees of these sizes must save, to be worth reading.

        The best size has `saved` so much, and `left` so much. The price shrinks with the first, so
        that a small but sure effect can pay it.
        """
        return _PRICE * saved * np.log(np.maximum(leaves / self.ranking_leaves, 1))

    def rules(self, limits: SplitRules) -> SplitRules:
        """Add the way to grow for this loss to the user's limits."""

    def for_a_budget(self, rules: SplitRules) -> tuple[Loss, SplitRules]:
        """Give the way to grow that does best with only a few leaves."""
        return self, rules


@frozen(eq=False, slots=False)
class _OfLabels(Loss):
    _truth: LabelOutcomes

    @classmethod
    def read(cls, table: Columns, options: Options) -> Self:
        return cls(label_outcomes(table, options))

    def resampled(self, rows: Ints, weights: Floats | None) -> Self:
        parts = None if weights is None else exact_parts(weights)
        return type(self)(evolve(self.truth.take(rows), weights=parts))

    @property
    def truth(self) -> LabelOutcomes:
        return self._truth

    @cached_property
    def outcomes(self) -> LabelOutcomes:
        if self.is_decision:
            return self.truth
        # Class weights steer the labels alone, never the shares.
        return evolve(self.truth, target=evolve(self.truth.target, factors=None))

    @property
    def observed(self) -> Codes | Ints:
        return self.truth.labels

    @property
    def labels(self) -> Sequence[object]:
        return self.truth.target.labels

    @cached_property
    def factors(self) -> Floats:
        return np.array(self.outcomes.target.factors or [1.0] * self.outcomes.width)

    @cached_property
    def votes(self) -> Floats:
        votes: Floats = np.take(self.factors, self.outcomes.labels.astype(np.intp))
        if self.outcomes.weights is not None:
            votes *= joined(self.outcomes.weights)
        return votes

    @property
    def unit(self) -> float:
        return 1.0

    def signals(self, rows: Ints) -> Floats:
        labels = self.outcomes.labels.take(rows)
        sizes = np.bincount(labels)
        commonest = (-sizes).argsort(kind="stable")[
            : min(np.count_nonzero(sizes) - 1, SUBSET_ORDERS)
        ]
        return np.array(labels[:, np.newaxis] == commonest, np.float64)

    @property
    def _rarest(self) -> float:
        """The votes of the rarest label, which no limit on a leaf's size should hide."""
        order = self.votes.argsort()  # So that the sums round alike in any order of rows.
        return float(np.bincount(self.outcomes.labels.take(order), self.votes.take(order)).min())

    def _cast(self, summaries: Summaries) -> tuple[Floats, Ints, Floats]:
        """Give the votes of each entry, its node, and all the votes of each node."""
        votes, nodes = (
            summaries.values * self.factors.take(summaries.columns),
            owners(summaries.starts),
        )
        return votes, nodes, sums_by(nodes, len(summaries.starts) - 1, votes)


@frozen(eq=False, slots=False)
class Errors(_OfLabels):
    """A wrong label costs the row's votes."""

    folds: ClassVar[int] = 10
    is_decision: ClassVar[bool] = True

    def clear_splits(self, tree: Grown) -> Flags:
        return finds_a_rare_label(tree)

    def luck(self, losses: Floats) -> Floats:
        return np.sqrt(losses)

    def leaf_cost_without_folds(self, tree: Grown, features: int) -> float:
        return 0.0  # The pessimistic count of errors allows for luck already.

    @property
    def likelihood(self) -> Loss:
        return LogLoss(self.truth)

    def as_leaves(self, summaries: Summaries) -> tuple[Floats, Floats]:
        _, most, sizes = self._winners(summaries)
        return pessimistic_errors(sizes - most, sizes, _CONFIDENCE), sizes

    def losses(self, summaries: Summaries) -> Losses:
        answers, labels = self._winners(summaries)[0], self.outcomes.labels
        return lambda rows, nodes: (
            self.votes.take(rows) * (labels.take(rows) != answers.take(nodes))
        )

    def prices(self, leaves: Floats, saved: float, left: float) -> Floats:
        return _PRICE_IN_ERRORS * min(saved, left) * np.log(leaves)

    def rules(self, limits: SplitRules) -> SplitRules:
        if len(self.observed) < FEWEST_FOR_FOLDS:  # No split could pay a charge, so C4.5's stay.
            return evolve(limits, by_ratio=True)
        share, ample = _SIDE_SHARE / len(self.labels), min(max(self._rarest / 2, FEW_ROWS), MANY)
        return evolve(charged(limits), by_ratio=True, side_share=share, ample_side=ample)

    def for_a_budget(self, rules: SplitRules) -> tuple[Loss, SplitRules]:
        # The gain ratio likes to set a few rows apart, which wastes leaves. Gini weighs the many.
        outcomes = evolve(self.outcomes, target=evolve(self.outcomes.target, criterion="gini"))
        return Errors(outcomes), evolve(rules, by_ratio=False, charge=rules.charge / 3)

    def _winners(self, summaries: Summaries) -> tuple[Ints, Floats, Floats]:
        votes, _, sizes = self._cast(summaries)
        filled = np.flatnonzero(lengths_of(summaries.starts))  # A given branch may have no rows.
        answers, most = np.zeros(len(sizes), np.intp), np.zeros(len(sizes))
        starts = np.append(summaries.starts.take(filled), len(votes))
        most[filled], winners = first_best_in_each(votes, starts, sizes.take(filled) * TOLERANCE)
        answers[filled] = summaries.columns.take(winners)
        return answers, most, sizes


@frozen(eq=False, slots=False)
class LogLoss(_OfLabels):
    """A row costs the bits that its node needs to name its label."""

    ranking_leaves: ClassVar[int] = RANKING_LEAVES

    @property
    def deals(self) -> int:
        # With a rare outcome, one deal's verdict hangs on where its few rows happen to fall.
        return _DEALS if len(self.labels) == 2 and self._rarest < RARE * all_votes(self) else 1

    @property
    def boosting(self) -> Boosting | None:
        return for_shares(self.observed.astype(float)) if len(self.labels) == 2 else None

    def as_leaves(self, summaries: Summaries) -> tuple[Floats, Floats]:
        votes, nodes, sizes = self._cast(summaries)
        return sums_by(
            nodes, len(sizes), bits_of(votes, sizes.take(nodes) - votes, np.log1p)
        ), sizes

    def losses(self, summaries: Summaries) -> Losses:
        votes, holders, sizes = self._cast(summaries)
        width, labels = self.outcomes.width, self.outcomes.labels
        keys = holders * width + summaries.columns
        totals = joined(sums_by(labels.astype(np.intp), width, self.outcomes.weights))
        # A node's shares are judged as if it also held some rows in the root's proportions.
        prior = SOME_ROWS * totals / totals.sum()

        def losses(rows: Ints, nodes: Ints) -> Floats:
            own = labels.take(rows)
            at = np.minimum(keys.searchsorted(wanted := nodes * width + own), len(keys) - 1)
            seen = np.where(keys.take(at) == wanted, votes.take(at), 0) + prior.take(own)
            bits: Floats = np.log2((sizes.take(nodes) + SOME_ROWS) / seen)
            return self.votes.take(rows) * bits

        return losses

    def rules(self, limits: SplitRules) -> SplitRules:
        return charged(
            limits, least_rows=min(SOME_ROWS, all_votes(self) / FEW_ROWS, self._rarest / 2)
        )


@frozen(eq=False, slots=False)
class Squares(Loss):
    """A row costs its squared error."""

    _truth: NumberOutcomes
    numbers: Floats
    """Near enough to 0 and 1 that their squares neither cancel nor overflow."""

    @classmethod
    def read(cls, table: Columns, options: Options) -> Self:
        return cls._scaled(number_outcomes(table))

    @classmethod
    def _scaled(cls, truth: NumberOutcomes, offsets: Floats | None = None) -> Self:
        offsets = _from_median(truth.numbers) if offsets is None else offsets
        return cls(truth, offsets / (abs(offsets).max() or 1.0))

    def without_outliers(self, data: Encoded) -> Self:
        return self._scaled(self.truth, winsorised(data, _from_median(self.truth.numbers)))

    def resampled(self, rows: Ints, weights: Floats | None) -> Self:
        return self._scaled(evolve(self.truth.take(rows), weights=weights))

    @property
    def truth(self) -> NumberOutcomes:
        return self._truth

    @property
    def observed(self) -> Floats:
        return self.truth.numbers

    @property
    def boosting(self) -> Boosting | None:
        return Boosting(self.numbers)

    @cached_property
    def votes(self) -> Floats:
        return np.ones(len(self.numbers)) if self.truth.weights is None else self.truth.weights

    @cached_property
    def outcomes(self) -> Sums:
        weighted = self.votes * self.numbers
        amounts = on_grid(np.column_stack([self.votes, weighted, weighted * self.numbers]))
        whole = float(squared_errors(amounts.sum(axis=0)[np.newaxis])[0])
        return Sums(amounts[..., np.newaxis], floor=whole * _FINEST)

    @cached_property
    def unit(self) -> float:
        return self.outcomes.floor / _FINEST / float(self.outcomes.amounts[:, 0].sum())

    def signals(self, rows: Ints) -> Floats:
        return self.numbers.take(rows)[:, np.newaxis]

    def as_leaves(self, summaries: Summaries) -> tuple[Floats, Floats]:
        sums = summaries.values.reshape(-1, 3)
        return squared_errors(sums), sums[:, 2]

    def losses(self, summaries: Summaries) -> Losses:
        weights, sums, _ = summaries.values.reshape(-1, 3).T
        means = sums / (weights + (weights == 0))
        return lambda rows, nodes: self.votes[rows] * (self.numbers[rows] - means[nodes]) ** 2

    def prices(self, leaves: Floats, saved: float, left: float) -> Floats:
        # Numbers with no noise are worth fitting exactly.
        return min(_PRICE * saved, _PRICE_IN_R2 * (saved + left), left / 2) * np.log(leaves)

    def rules(self, limits: SplitRules) -> SplitRules:
        return charged(limits, least_rows=min(FEW_ROWS, all_votes(self) / SOME_ROWS))


def _from_median(numbers: Floats) -> Floats:
    offsets: Floats = numbers - np.sort(numbers)[len(numbers) // 2]
    return offsets


def all_votes(loss: Loss) -> float:
    """Add up the votes, so that they round alike in any order of rows."""
    return float(np.sort(loss.votes).sum())


def charged(limits: SplitRules, least_rows: float = 0) -> SplitRules:
    """Split two ways, charge for luck, and ask so many rows of a leaf."""
    return evolve(limits, splits="subset", charge=1, min_leaf=max(limits.min_leaf, least_rows))
