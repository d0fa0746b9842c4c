"""The loss by which `learn` finds rates."""

from __future__ import annotations

from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from attrs import evolve, frozen

from foldtree._core.tolerance import TOLERANCE
from foldtree._data.columns import Columns
from foldtree._data.encoding import Encoded
from foldtree._grow.engine import RateOutcomes, Summaries, masses_of, rate_outcomes, rate_rows
from foldtree._grow.options import Options
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._kernel.loops import POISSON
from foldtree._kernel.sums import on_grid, shortened
from foldtree._learn.losses import RANKING_LEAVES, Loss, Losses, all_votes, charged
from foldtree._learn.outliers import winsorised
from foldtree._learn.teacher import Boosting, for_rates
from foldtree._score.repeats import FEW_ROWS, SOME_ROWS
from foldtree._targets.rates import ObservedRates, deviances, observed_rates


@frozen(eq=False, slots=False)
class Deviance(Loss):
    """A row costs its Poisson deviance.

    Events are divided by their dispersion, so that counts in clusters, and amounts, are no more
    evidence than they should be. Exposures are restated as the events that are due at the overall
    rate, so their unit changes nothing.
    """

    ranking_leaves: ClassVar[int] = RANKING_LEAVES

    actual: ObservedRates
    events: Floats
    due: Floats

    @classmethod
    def read(cls, table: Columns, options: Options) -> Self:
        return cls._scaled(observed_rates(table, options.exposure or 1))

    @classmethod
    def _scaled(cls, actual: ObservedRates, events: Floats | None = None) -> Self:
        def total(amounts: Floats) -> float:
            return float(np.sort(amounts * actual.weights).sum())  # Alike in any order of rows.

        events = actual.values if events is None else events
        due = actual.exposures * ((total(events) or 1) / total(actual.exposures))
        dispersion = total((events - due) ** 2) / total(due)
        dispersion = max(dispersion, TOLERANCE * float(due.max()))
        # Single precision hides the rounding that another unit would bring.
        own, due = (
            shortened(one / dispersion, np.finfo(np.float32).nmant + 1) for one in (events, due)
        )
        return cls(actual, own, due)

    def resampled(self, rows: Ints, weights: Floats | None) -> Self:
        ones = np.ones(len(rows))
        return self._scaled(
            evolve(self.actual.take(rows), weights=ones if weights is None else weights)
        )

    def without_outliers(self, data: Encoded) -> Self:
        errors = np.sqrt(self.due.clip(min=np.sort(self.due)[len(self.due) // 2]))
        excess = np.maximum(self.events - self.due, 0) / errors
        clipped = (excess - winsorised(data, excess)) * errors
        return self._scaled(self.actual, self.events - clipped) if clipped.any() else self

    def imitating(self, scores: Floats, rows: Ints) -> Loss:
        actual = self.actual.take(rows)
        return self._scaled(actual, np.exp(scores) * self.due.take(rows))

    @cached_property
    def truth(self) -> RateOutcomes:
        return rate_outcomes(self.actual)

    @cached_property
    def observed(self) -> Floats:
        """The rank of each row's events, and among equal ones of its lack of exposure."""
        pairs = self.actual.values - 1j * self.due
        return np.unique(pairs, return_inverse=True)[1].astype(np.float64)

    @property
    def boosting(self) -> Boosting | None:
        return for_rates(self.events / self.due, self.due)

    @property
    def votes(self) -> Floats:
        return self.actual.weights

    @cached_property
    def outcomes(self) -> RateOutcomes:
        rows, target = rate_rows(evolve(self.actual, values=self.events, exposures=self.due))
        amounts = np.column_stack([self.votes, rows * self.votes[:, np.newaxis]])
        return RateOutcomes(on_grid(amounts)[..., np.newaxis], target, least_events=FEW_ROWS)

    @property
    def unit(self) -> float:
        return 1.0

    def signals(self, rows: Ints) -> Floats:
        # Roots tame a long tail of amounts, which would hide what the other rows agree on.
        return (np.sqrt(self.events) - np.sqrt(self.due)).take(rows)[:, np.newaxis]

    def as_leaves(self, summaries: Summaries) -> tuple[Floats, Floats]:
        masses = masses_of(summaries.values.reshape(-1, 4), POISSON)
        return masses, masses

    def losses(self, summaries: Summaries) -> Losses:
        _, events, due, _ = summaries.values.reshape(-1, 4).T
        rates = (events + 1) / (due / self.outcomes.target.ceiling + 1)
        return lambda rows, nodes: (
            self.votes.take(rows)
            * deviances(self.events.take(rows), self.due.take(rows) * rates.take(nodes))
        )

    def rules(self, limits: SplitRules) -> SplitRules:
        return charged(limits, least_rows=min(SOME_ROWS, all_votes(self) / SOME_ROWS))
