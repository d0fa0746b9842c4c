"""Events over exposure as the thing to predict, by Poisson deviance."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import add
from typing import Final, Self

import numpy as np
from attrs import astuple, evolve, frozen

from foldtree._core.errors import DataError, Option, describe, suggest
from foldtree._core.impurity import are_rates_mixed, deviance_mass
from foldtree._core.public import public
from foldtree._core.rate import Rate, show_amount
from foldtree._core.scan import scan
from foldtree._core.tables import Rows
from foldtree._core.tolerance import TOLERANCE, share_step
from foldtree._core.values import plain
from foldtree._data.columns import Column, Columns, take
from foldtree._data.labels import weighed
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._predict.assignment import Assignment
from foldtree._targets.observed import ObservedNumbers, as_floats, weights_or_ones
from foldtree._targets.target import Example, Tally, Target
from foldtree._targets.totals import Sums, Totals, exact_sums

LIMIT: Final = 1e50
"""Events and exposures are 0, or between this and its inverse, so that no sum overflows."""


@frozen
class Rates(Target[Rate]):
    """Rates as a target. An outcome is a row's events, its exposure and its events times its rate.

    A tally is a weight and the weighted sums of those. Exposures are multiplied by `ceiling`, which
    is far above any row's rate, so that every mass is positive and none depends on their unit.
    """

    per: str | int
    ceiling: float = 1.0
    prior: tuple[float, float] = (0.0, 0.0)
    """The events and the exposure that are added to every node's, to shrink its rate."""

    def tally(self, examples: Sequence[Example]) -> Tally:
        rows = ((one.weight, *(one.weight * part for part in one.outcome)) for one in examples)
        return tuple(map(math.fsum, zip(*rows, strict=True)))

    def mass(self, tally: Tally) -> float:
        return deviance_mass(tally[1], tally[2])

    def is_mixed(self, tally: Tally) -> bool:
        return bool(are_rates_mixed(*tally[1:]))

    def orders(self, whole: Tally) -> Sequence[Callable[[Tally], float]]:
        unit = math.ldexp(1.0, math.frexp(whole[1] / whole[2])[1])
        return [lambda tally: share_step(tally[1], tally[2] * unit)]

    def answer(self, columns: Sequence[int], values: Sequence[float]) -> Rate:
        weight, events, exposure, squares = values
        if not weight:
            return Rate(per=self.per)
        exposure, squares = exposure / self.ceiling, squares * self.ceiling
        rate, is_mixed = events / exposure, are_rates_mixed(events, exposure, squares)
        spread = math.sqrt(squares / exposure - rate * rate) if is_mixed else 0.0
        value = (events + self.prior[0]) / (exposure + self.prior[1])
        return Rate(weight, value, spread, events=events, exposure=exposure, per=self.per)

    def shrinking(self, whole: Tally) -> Self:
        """Add one event at the overall rate to each node. Amounts in a large unit get less."""
        overall = self.answer(range(4), whole)
        events = min(overall.dispersion, 1) if overall.events % 1 else min(overall.events, 1)
        return evolve(self, prior=(events, events and events / overall.actual))


@frozen(eq=False)
class ObservedRates(ObservedNumbers):
    """The events of some samples as `values`, and their exposures. A row with neither weighs 0."""

    exposures: Floats
    per: str | int

    def take(self, rows: Ints) -> Self:
        return evolve(super().take(rows), exposures=self.exposures.take(rows))

    def totals(self, assignment: Assignment) -> Totals:
        sums = partial(exact_sums, assignment.ends, len(scan(assignment.tree)), self.weights)
        squares = self.values * (self.values / self.exposures)
        columns = sums(), sums(self.values), sums(self.exposures), sums(squares)
        return [dict(enumerate(own)) for own in zip(*columns, strict=True)]

    def answers(self, totals: Totals) -> Sequence[Rate]:
        return [Rates(self.per).answer(range(4), _tally(one)) for one in totals]

    def trained(self, totals: Totals) -> Sequence[Rate]:
        target = Rates(self.per).shrinking(_tally(totals[0]))
        return [target.answer(range(4), _tally(one)) for one in totals]

    def expected(self, guesses: Floats) -> Floats:
        return guesses * self.exposures

    def fit(self, expected: Floats) -> PoissonFit:
        events, exposures = self.values, self.exposures
        logs = (
            events * np.log(np.where(events > 0, events / exposures, 1)),
            deviances(events, expected),
        )
        products = events * events, events * exposures, exposures * exposures
        columns = np.ones(len(events)), events, exposures, expected, *logs, *products
        is_kept = self.weights > 0  # An infinite deviance must not meet a weight of 0.
        return PoissonFit(
            *(float(np.sort(one[is_kept] * self.weights[is_kept]).sum()) for one in columns)
        )


def _tally(sums: Sums) -> Tally:
    return tuple(float(sums[at]) for at in range(4))


def deviances(events: Floats, expected: Floats) -> Floats:
    """Give each row's Poisson deviance. It is infinite for an event where none was expected."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.where(events > 0, events * np.log(events / expected.clip(min=0)), 0)
    found: Floats = 2 * (logs - events + expected)
    return found


def observed_rates(table: Columns, per: str | int) -> ObservedRates:
    """Check the events and exposures of samples, whose weights have been checked."""
    weights, ones = weights_or_ones(table), np.ones(len(table.labels))
    if isinstance(per, str) and per not in table.columns:
        raise DataError(
            *("The samples lack the column of ", Option("exposure", per)),
            f". {suggest(per, table.columns)}",
        )
    events = _amounts(table.labels, weights, "number of events")
    exposures = _amounts(table.columns[per], weights, "exposure") if isinstance(per, str) else ones
    if (is_sudden := (events > 0) & (exposures == 0)).any():
        raise DataError(
            f"Sample {is_sudden.argmax()} has events but no exposure, so its rate is infinite. Give"
            " it the time that it was at risk, or drop it."
        )
    is_row = exposures > 0
    return ObservedRates(events, weights * is_row, np.where(is_row, exposures, 1), per)


def at_risk(given: Columns, per: str | int) -> Columns:
    """Weigh samples, and drop those with no exposure."""
    if len((table := weighed(given, needs_labels=False)).labels) < len(given.labels):
        observed_rates(evolve(given, weights=tuple(map(bool, given.weights or ()))), per)
    if (weights := observed_rates(table, per).weights).all():
        return table
    if not weights.any():
        raise DataError("No sample has any exposure. Check the column of ", Option("exposure"), ".")
    return table.take(np.flatnonzero(weights).data)


def _amounts(column: Column, weights: Floats, noun: str) -> Floats:
    amounts = np.where(weights > 0, as_floats(column), 0) + 0.0
    if not (is_fine := (amounts == 0) | (amounts >= 1 / LIMIT) & (amounts <= LIMIT)).all():
        (given,) = take(column, [row := int(is_fine.argmin())])
        shown = "missing" if plain(given) is None else describe(given)
        raise DataError(
            f"The {noun} of sample {row} is {shown}."
            f" It must be 0, or a positive number (from {1 / LIMIT:g} to {LIMIT:g}). Correct that"
            " sample or drop it."
        )
    return amounts


@public
@frozen
class PoissonFit:
    """Weighted sums over some rows, from which their scores follow."""

    rows: float
    events: float
    exposure: float
    expected: float
    log_rates: float
    """Of each row's events times the log of its own rate."""
    deviance: float
    events_squared: float
    products: float
    exposure_squared: float

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(add, astuple(self), astuple(other)))

    @property
    def rate(self) -> float:
        return self.events / self.exposure

    @property
    def d2(self) -> float:
        plain = 2 * (self.log_rates - self.events * math.log(self.rate or 1))
        if plain <= self.events * TOLERANCE:  # Every row has the same rate.
            return float(self.deviance <= self.events * TOLERANCE)
        return 1 - self.deviance / plain

    @property
    def baseline(self) -> float:
        cross = self.rate * (2 * self.products - self.rate * self.exposure_squared)
        return math.sqrt(max(self.events_squared - cross, 0) / self.rows)

    def lines(self) -> Rows:
        ratio = f"actual over expected {self.events / self.expected:.3f}" if self.expected else ""
        return [
            ("events", show_amount(self.events), f"in an exposure of {show_amount(self.exposure)}"),
            ("expected", show_amount(self.expected), ratio),
        ]
