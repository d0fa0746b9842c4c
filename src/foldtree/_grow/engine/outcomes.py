"""A target's value for every row, and the statistics of a level that follow from them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple, Protocol, Self

import numpy as np
from attrs import evolve, field, frozen

from foldtree._core.errors import DataError
from foldtree._core.impurity import are_rates_mixed, deviance_mass, entropy_mass, gini_mass
from foldtree._core.tolerance import share_step
from foldtree._data.columns import Columns
from foldtree._data.encoding import ranked_labels
from foldtree._grow.options import Options
from foldtree._grow.split_rules import SplitRules, may_split
from foldtree._kernel.dtypes import Codes, Flags, Floats, Ints, Slots
from foldtree._kernel.loops import ENTROPY, GINI, POISSON, SQUARES, add_up
from foldtree._kernel.runs import chosen_runs, distinct, lengths_of, owners, starts_of
from foldtree._kernel.sums import exact_parts, joined, rounded, sums_by, units_between
from foldtree._targets.labels import SUBSET_ORDERS, Classes, classes_of
from foldtree._targets.numbers import GRID, Means
from foldtree._targets.observed import observed_values
from foldtree._targets.rates import ObservedRates, Rates

LARGEST_TARGET: Final = 1e300
"""The gap between two such numbers is still finite."""


@frozen(eq=False)
class Summaries:
    """A sparse row of statistics for each node, which `Target.answer` reads."""

    starts: Ints
    columns: Ints
    values: Floats

    @staticmethod
    def of_rows(rows: Floats) -> Summaries:
        """Hold dense rows."""
        count, width = rows.shape
        return Summaries(np.arange(count + 1) * width, np.arange(rows.size) % width, rows.ravel())

    @staticmethod
    def chained(groups: Sequence[Summaries]) -> Summaries:
        """Put groups of nodes one after another."""
        return Summaries(
            starts_of(np.concatenate([lengths_of(one.starts) for one in groups])),
            np.concatenate([one.columns for one in groups]),
            np.concatenate([one.values for one in groups]),
        )

    def take(self, nodes: Ints) -> Summaries:
        """Keep these nodes, in this order."""
        starts, entries = chosen_runs(self.starts, nodes)
        return Summaries(starts, self.columns.take(entries), self.values.take(entries))


class Statistics(NamedTuple):
    """The entries of some open nodes, as the kernel takes them, and what each node adds up to."""

    slots: Slots
    amounts: Floats
    totals: Floats
    """Along the axes (node, slot, part)."""
    factors: Floats
    """The class weights, along the axes (node, slot)."""
    columns: Ints
    """Along the same axes, the label or the sum that each slot stands for, or -1."""
    criterion: int
    masses: Floats
    votes: Floats
    scales: Floats
    """What each node's outcomes were divided by."""
    floors: Floats | None = None
    """The kernel's scratch space, if only each node's best feature matters."""

    def weights(self, tallies: Floats) -> Floats:
        """Give the rows in some tallies, along the axes (tally, slot)."""
        weights: Floats = (
            tallies[:, 0] if self.criterion >= SQUARES else np.einsum("ij->i", tallies)
        )
        return weights

    def leading(self) -> Ints:
        """Give the slots by whose share to sort categories, along the axes (node, rank), or -1."""
        totals = joined(self.totals)
        if self.criterion == POISSON:
            return np.ones((len(totals), 1), np.intp)
        if self.criterion == SQUARES:
            return np.tile(np.arange(1, totals.shape[1])[:SUBSET_ORDERS], (len(totals), 1))
        shares = np.where(totals > 0, share_step(totals, self.weights(totals)[:, np.newaxis]), -1)
        present = np.count_nonzero(totals, axis=1)[:, np.newaxis]
        slots = (-shares).argsort(axis=1, kind="stable")[:, :SUBSET_ORDERS]
        return np.where(np.arange(slots.shape[1]) < np.where(present > 2, present, 1), slots, -1)


class Level(NamedTuple):
    """What the rows of each node add up to."""

    summaries: Summaries
    weights: Floats
    is_mixed: Flags
    statistics: Callable[[Ints, Ints], Statistics]
    """Takes the open nodes, and the positions of their rows, grouped by node."""

    def is_open(self, depth: int, rules: SplitRules) -> Flags:
        """Flag the nodes that may split."""
        flags: Flags = self.is_mixed & may_split(self.weights, depth, rules)
        return flags


class Outcomes(Protocol):
    """The array form of a `Target`."""

    @property
    def width(self) -> int:
        """The most sums in a tally."""

    def level(self, rows: Ints, nodes: Ints, node_count: int) -> Level:
        """Add up rows by node."""

    def take(self, rows: Ints) -> Self:
        """Keep these rows, in this order."""


@frozen(eq=False)
class LabelOutcomes:
    """A label and a weight for each row. A node numbers its own labels, in order, as slots."""

    target: Classes[Any]
    labels: Codes | Ints
    weights: Floats | None
    """Along the axes (row, part), or `None` if every weight is 1."""

    @property
    def width(self) -> int:
        return len(self.target.labels)

    def level(self, rows: Ints, nodes: Ints, node_count: int) -> Level:
        weights = None if self.weights is None else self.weights.take(rows, axis=0)
        pairs, cells = distinct(
            nodes * self.width + self.labels.take(rows), node_count * self.width
        )
        starts = pairs.searchsorted(np.arange(node_count + 1) * self.width)
        sums = sums_by(cells, len(pairs), weights)
        summaries, holders = Summaries(starts, pairs % self.width, rounded(sums)), owners(starts)
        slots = (np.arange(len(pairs)) - starts.take(holders)).astype(np.int32)

        def statistics(opened: Ints, order: Ints) -> Statistics:
            own, kept = chosen_runs(starts, opened)
            at, shape = (owners(own), slots.take(kept)), (len(opened), lengths_of(own).max())
            totals, columns = np.zeros((*shape, sums.shape[1])), np.full(shape, -1)
            totals[at], columns[at] = sums.take(kept, axis=0), summaries.columns.take(kept)
            amounts = np.empty((len(order), 0)) if weights is None else weights.take(order, axis=0)
            factors = self.target.factors
            scale = np.ones(shape) if factors is None else np.take(factors, columns)
            criterion = GINI if self.target.criterion == "gini" else ENTROPY
            votes = joined(totals) * scale
            measures = masses_of(votes, criterion), votes.sum(axis=1), np.ones(len(opened))
            entries = slots.take(cells.take(order)), amounts
            return Statistics(*entries, totals, scale, columns, criterion, *measures)

        totals = sums_by(holders, node_count, summaries.values)
        return Level(summaries, totals, lengths_of(starts) > 1, statistics)

    def take(self, rows: Ints) -> Self:
        weights = None if self.weights is None else self.weights.take(rows, axis=0)
        return evolve(self, labels=self.labels.take(rows), weights=weights)


def label_outcomes(table: Columns, options: Options) -> LabelOutcomes:
    """Check the labels of weighed samples, and restate them as positions."""
    labels = ranked_labels(table.labels)
    weights = None if (whole := weights_of(table)) is None else exact_parts(whole)
    totals = rounded(sums_by(labels.codes.astype(np.intp), labels.size, weights)).tolist()
    names = labels.decode(np.arange(labels.size))
    target = classes_of(names, totals, options.class_weight, options.impurity)
    return LabelOutcomes(target, labels.codes, weights)


@frozen(eq=False)
class Sums:
    """For each row a weight, some weighted numbers, and last their weighted squares.

    They lie along the axes (row, column, part).
    """

    amounts: Floats
    floor: float = 0.0
    """A node whose squared error is no more than this is not worth splitting."""

    @property
    def width(self) -> int:
        return int(self.amounts.shape[1])

    def level(self, rows: Ints, nodes: Ints, node_count: int) -> Level:
        amounts = self.amounts.take(rows, axis=0)
        return _level_of_sums(amounts[:, :-1], sums_by(nodes, node_count, amounts), self.floor)

    def take(self, rows: Ints) -> Self:
        return evolve(self, amounts=self.amounts.take(rows, axis=0))


def _level_of_sums(amounts: Floats, totals: Floats, floor: float) -> Level:
    """Take the amounts of `Sums` by entry, less the squares, and what all add up to by node."""
    sums, width = rounded(totals), totals.shape[1] - 1

    def statistics(opened: Ints, order: Ints) -> Statistics:
        ones = np.ones((len(opened), width))
        return Statistics(
            np.zeros(len(order), np.int32),
            amounts.take(order, axis=0).reshape(-1, width * totals.shape[2]),
            totals[:, :width].take(opened, axis=0),
            ones,
            np.broadcast_to(np.arange(width), ones.shape),
            SQUARES,
            masses.take(opened),
            weights.take(opened),
            ones[:, 0],
        )

    weights, masses = sums[:, 0], squared_errors(sums)
    return Level(Summaries.of_rows(sums), weights, masses > floor, statistics)


@frozen(eq=False)
class RateOutcomes:
    """For each row the tally of `Rates`, along the axes (row, column, part)."""

    amounts: Floats
    target: Rates
    least_events: float = 0.0
    """A node with fewer events is not worth splitting."""

    @property
    def width(self) -> int:
        return 4

    def level(self, rows: Ints, nodes: Ints, node_count: int) -> Level:
        amounts = self.amounts.take(rows, axis=0)
        level = _level_of_sums(amounts[:, :-1], sums_by(nodes, node_count, amounts), 0.0)
        _, events, exposure, squares = (sums := level.summaries.values.reshape(-1, 4)).T

        def statistics(opened: Ints, order: Ints) -> Statistics:
            masses = masses_of(sums.take(opened, axis=0), POISSON)
            return level.statistics(opened, order)._replace(criterion=POISSON, masses=masses)

        is_mixed = are_rates_mixed(events, exposure, squares) & (events >= self.least_events)
        return level._replace(is_mixed=is_mixed, statistics=statistics)

    def take(self, rows: Ints) -> Self:
        return evolve(self, amounts=self.amounts.take(rows, axis=0))


def rate_rows(actual: ObservedRates) -> tuple[Floats, Rates]:
    """Give each row's outcome for `Rates`, along the axes (row, column), and the target."""
    events, rates = actual.values, actual.values / actual.exposures
    ceiling = 4 * float(powers_above(rates.max()))
    outcomes = np.column_stack([events, actual.exposures * ceiling, events * rates / ceiling])
    whole = rounded(exact_parts(_weighted(outcomes, actual.weights)).sum(axis=0))
    return outcomes, Rates(actual.per, ceiling).shrinking(tuple(whole.tolist()))


def rate_outcomes(actual: ObservedRates) -> RateOutcomes:
    """Restate checked events and exposures for the engine."""
    outcomes, target = rate_rows(actual)
    return RateOutcomes(exact_parts(_weighted(outcomes, actual.weights)), target)


def _weighted(outcomes: Floats, weights: Floats) -> Floats:
    return np.column_stack([weights, outcomes * weights[:, np.newaxis]])


def squared_errors(sums: Floats) -> Floats:
    """Measure the totals of `Sums`, along the axes (tally, column)."""
    numbers, weights = sums[:, 1:-1], sums[:, :1] + (sums[:, :1] == 0)
    errors: Floats = abs(sums[:, -1] - (numbers * (numbers / weights)).sum(axis=1))
    return errors


class Scalings(NamedTuple):
    """Each node's frame of reference for `Means`, and what it takes to join two of them."""

    lightest: Floats
    heaviest: Floats
    centres: Floats
    least: Floats
    greatest: Floats

    @staticmethod
    def of(nodes: Ints, node_count: int, rows: Scalings) -> Scalings:
        """Join frames by node. A row's own is its weight twice, and its number three times."""

        def extreme(way: np.ufunc, values: Floats, sign: int) -> Floats:
            found = np.full(node_count, sign * LARGEST_TARGET)
            way.at(found, nodes, values)
            return found

        least, greatest = extreme(np.minimum, rows.least, 1), extreme(np.maximum, rows.greatest, -1)
        if not len(rows.heaviest):  # No weights.
            return Scalings(rows.lightest, rows.heaviest, least, least, greatest)
        lightest = extreme(np.minimum, rows.lightest, 1)
        heaviest = extreme(np.maximum, rows.heaviest, 0)
        centres = np.where(rows.heaviest == heaviest.take(nodes), rows.centres, np.inf)
        return Scalings(lightest, heaviest, extreme(np.minimum, centres, 1), least, greatest)

    @property
    def scales(self) -> Floats:
        reach = np.maximum(self.greatest - self.centres, self.centres - self.least)
        return powers_above(np.maximum(reach, 0))

    @property
    def steps(self) -> Floats:
        """What each node's amounts are a multiple of, or without weights every node's."""
        return GRID * powers_above(self.lightest if len(self.lightest) else np.ones(1))

    def amounts(self, nodes: Ints, numbers: Floats, weights: Floats | None) -> Floats:
        """Give each row's weight, weighted offset and weighted square, before they are cut."""
        amounts = np.empty((len(nodes), 3))
        offsets = (numbers - self.centres.take(nodes)) / self.scales.take(nodes)
        weighted = offsets if weights is None else weights * offsets
        steps = self.steps if weights is None else self.steps.take(nodes)
        amounts[:, 0] = 1 if weights is None else weights
        amounts[:, 1] = np.rint(weighted / steps) * steps
        amounts[:, 2] = np.rint(weighted * offsets / steps) * steps
        return amounts

    def level(self, level: Level) -> Level:
        """Complete a level that was added up from these frames' `amounts`."""
        sums, scales = level.summaries.values.reshape(-1, 3), self.scales
        summaries = Summaries.of_rows(np.column_stack([sums, self.centres, scales]))

        def statistics(opened: Ints, order: Ints) -> Statistics:
            return level.statistics(opened, order)._replace(scales=scales.take(opened))

        return Level(summaries, level.weights, sums[:, 2] > 0, statistics)


@frozen(eq=False)
class NumberOutcomes:
    """A number and a weight for each row. Every node adds them up in its own frame."""

    numbers: Floats
    weights: Floats | None
    target: Means = field(factory=Means)

    @property
    def width(self) -> int:
        return 3

    def frames(self, nodes: Ints, node_count: int) -> Scalings:
        """Give the frame of each node, from that of each row."""
        weights = self.numbers[:0] if self.weights is None else self.weights
        return Scalings.of(nodes, node_count, Scalings(weights, weights, *[self.numbers] * 3))

    def level(self, rows: Ints, nodes: Ints, node_count: int) -> Level:
        own = self.take(rows)
        frames = own.frames(nodes, node_count)
        heaviest = float(frames.heaviest.max(initial=0)) or 1.0
        units = np.array(units_between(heaviest, float(frames.steps.min()), len(rows)))
        amounts = frames.amounts(nodes, own.numbers, own.weights)
        parts, totals = add_up(amounts, units, nodes, node_count)
        # Whole weights and numbers leave the last parts empty, and two are the quickest to scan.
        while parts.shape[2] > 2 and not totals[..., -1].any() and not parts[..., -1].any():
            parts, totals = parts[..., :-1], totals[..., :-1]
        return frames.level(_level_of_sums(parts, totals, 0.0))

    def take(self, rows: Ints) -> Self:
        weights = None if self.weights is None else self.weights.take(rows)
        return evolve(self, numbers=self.numbers.take(rows), weights=weights)


def number_outcomes(table: Columns) -> NumberOutcomes:
    """Check the targets of weighed samples."""
    numbers = observed_values(table) + 0.0  # Minus zero would tie with zero, in either order.
    if len(numbers) and abs(numbers[row := abs(numbers).argmax()]) > LARGEST_TARGET:
        raise DataError(
            f"The label of sample {row} is {numbers[row]}, and the limit for a regression is"
            f" {LARGEST_TARGET} either way. Use a larger unit."
        )
    return NumberOutcomes(numbers, weights_of(table))


def weights_of(table: Columns) -> Floats | None:
    """Give the weights of weighed samples, unless every one is 1."""
    weights = np.fromiter(() if table.weights is None else table.weights, np.float64)
    return weights if (weights != 1).any() else None


def powers_above(numbers: Floats) -> Floats:
    """Give the least power of two that is above each number, or 1 for 0."""
    powers: Floats = np.ldexp(1.0, np.frexp(numbers)[1])
    return powers


def masses_of(votes: Floats, criterion: int) -> Floats:
    """Measure tallies of votes, along the axes (tally, slot)."""
    if criterion == POISSON:
        return deviance_mass(votes[:, 1], votes[:, 2] + (votes[:, 1] == 0), np.log)
    return gini_mass(votes.T) if criterion == GINI else entropy_mass(votes.T, np.log1p)
