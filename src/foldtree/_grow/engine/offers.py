"""Each feature's best split at every open node, and the choice among them: `splitter` on arrays."""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

import numpy as np

from foldtree._core.impurity import bits_of, explained
from foldtree._core.tolerance import TOLERANCE, lowest_tie, share_step
from foldtree._data.encoding import Feature
from foldtree._grow.engine.grown import Questions
from foldtree._grow.engine.outcomes import Statistics, masses_of, powers_above
from foldtree._grow.split_rules import NO_SPLIT, Across, SplitRules, pick
from foldtree._kernel.dtypes import Codes, Flags, Floats, Ints, Words
from foldtree._kernel.loops import POISSON, SQUARES, histogram, scan
from foldtree._kernel.runs import (
    chosen_runs,
    first_best_in_each,
    first_in_each,
    lengths_of,
    owners,
    starts_of,
)
from foldtree._kernel.sums import joined, rounded, sums_by

_ARRAYS: Final = Across(
    each=lambda function, *arrays: function(*arrays),
    where=np.where,
    total=lambda array: array.sum(axis=0),
    greatest=lambda array: array.max(axis=0),
    first=lambda array: array.argmax(axis=0),
)


class Offers(NamedTuple):
    """The best split of each segment, feature after feature."""

    drops: Floats
    """The mass that it removes, less its charge, or `NO_SPLIT`."""
    spreads: Floats
    """Its votes times the entropy of its branches' sizes, if the gain ratio needs that."""
    questions: Callable[[Ints], Questions]
    """Gives the questions of some segments."""


class Block(NamedTuple):
    """Features of one kind that are searched together, at open nodes with these statistics."""

    positions: Ints
    features: Sequence[Feature]
    statistics: Statistics
    rules: SplitRules

    def for_segments(self, per_feature: Sequence[int] | Ints) -> Ints:
        """Repeat something of each feature for each node."""
        return np.repeat(per_feature, len(self.statistics.masses))

    def nodes(self) -> Ints:
        """Give the node of each segment."""
        count = len(self.statistics.masses)
        return np.arange(len(self.features) * count) % count


def chosen(
    offers: Sequence[tuple[Ints, Offers]],
    statistics: Statistics,
    rules: SplitRules,
    allowed: Flags | None = None,
    passed_over: Ints | None = None,
) -> Questions:
    """Take the best offer at each node, from blocks of features that are given by position."""
    votes, count = statistics.votes, len(statistics.votes)
    gains, spreads = np.empty((2, sum(len(positions) for positions, _ in offers), count))
    for positions, one in offers:
        gains[positions] = one.drops.reshape(-1, count) / votes
        if rules.by_ratio:
            spreads[positions] = one.spreads.reshape(-1, count) / votes
    if allowed is not None:
        gains[~allowed.T] = NO_SPLIT
    if passed_over is not None and passed_over.any():
        ranks = (-(gains / statistics.masses * votes).round(9)).argsort(0, "stable").argsort(0)
        gains[ranks < passed_over] = NO_SPLIT
    spreads[gains == NO_SPLIT] = 1
    with np.errstate(over="ignore"):
        min_gain = rules.min_gain / statistics.scales / statistics.scales
    picked = pick(gains, spreads, statistics.masses / votes, min_gain, rules, _ARRAYS)
    won = [(np.flatnonzero(positions[:, np.newaxis] == picked), one) for positions, one in offers]
    asked = [(segments % count, one.questions(segments)) for segments, one in won if len(segments)]
    return Questions.none(count).replaced(asked)


def offers_of_entries(
    position: int,
    feature: Feature,
    codes: Ints,
    starts: Ints,
    statistics: Statistics,
    rules: SplitRules,
) -> Offers:
    """Search one feature, given its code for each entry. They must rise within each node."""
    block = Block(np.array([position]), [feature], statistics, rules)
    entries = np.arange(len(codes))
    if feature.is_ordered:
        return by_threshold(block, codes << 32 | entries, starts)
    own = codes.astype(np.uint32)[np.newaxis]
    return by_histogram(block, own, np.zeros(1, np.intp), entries, starts)


def by_histogram(block: Block, codes: Codes, columns: Ints, rows: Ints, starts: Ints) -> Offers:
    """Add up each segment's cells, and search those. `columns` are the features' in `codes`."""
    statistics, size = block.statistics, max(one.size for one in block.features)
    _, slot_count, parts = statistics.totals.shape
    bounds, found, tallies = histogram(
        codes, columns, rows, size, starts, statistics.slots, statistics.amounts, slot_count * parts
    )
    cells = statistics._replace(slots=np.zeros(len(found), np.int32), amounts=tallies)
    block, sums = block._replace(statistics=cells), tallies.reshape(-1, slot_count, parts)
    if block.features[0].is_ordered:
        return by_threshold(block, found << 32 | np.arange(len(found)), bounds)
    search = _by_subset if block.rules.splits == "subset" else _by_value
    drops, spreads, branches = search(block, bounds, sums)
    features = block.for_segments(block.positions)

    def questions(segments: Ints) -> Questions:
        own, at = chosen_runs(bounds, segments)
        return Questions.of_categories(features[segments], own, found[at], branches[at])

    return Offers(drops, spreads, questions)


def by_threshold(block: Block, words: Words, starts: Ints) -> Offers:
    """Search segments of sorted words."""
    statistics, rules, nodes = block.statistics, block.rules, block.nodes()
    sizes = block.for_segments([one.size for one in block.features])
    least = np.minimum(statistics.votes * rules.side_share, rules.ample_side) * (1 - TOLERANCE)
    drops, low_votes, lows, highs, ways = _scanned(
        block, words, starts, nodes, sizes, _trends(block), least
    )
    if rules.charge:  # Thresholds pay half, as neighbours are alike.
        codes = words.view(np.uint32)[sys.byteorder == "little" :: 2]
        is_gap = np.append(False, codes[1:] != codes[:-1])
        gaps = np.add.reduceat(is_gap, starts[:-1], dtype=np.int32) - is_gap.take(starts[:-1])
        drops -= _charge_per_bit(block).take(nodes) * np.log2(np.maximum(gaps, 1)) / 2
    found = block.for_segments(block.positions), sizes, lows, highs, ways
    spreads = _two_way_spreads(block, low_votes, nodes)
    return Offers(drops, spreads, lambda at: Questions.of_thresholds(*(one[at] for one in found)))


def _scanned(
    block: Block, words: Words, starts: Ints, nodes: Ints, sizes: Ints, trends: Ints, least: Floats
) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    slots, amounts, totals, factors, _, criterion, masses, *_ = block.statistics
    by_segment, by_node = (starts, nodes, sizes, trends), (totals, factors, masses, least)
    limits = criterion, lowest_tie(block.rules.min_leaf), TOLERANCE
    return scan(words, *by_segment, slots, amounts, *by_node, *limits, block.statistics.floors)


def _trends(block: Block) -> Ints:
    columns = block.statistics.columns
    trends = np.zeros((len(block.features), len(columns)), np.intp)
    for own, feature in zip(trends, block.features, strict=True):
        if feature.name in block.rules.trends:
            column, sign = block.rules.trends[feature.name]
            nodes, slots = np.nonzero(columns == column)
            own[nodes] = sign * (slots + 1)
    return trends.ravel()


def _by_subset(block: Block, starts: Ints, tallies: Floats) -> tuple[Floats, Floats, Ints]:
    """A *trial* is a segment's cells, in order of one slot's share."""
    statistics, nodes, lengths = block.statistics, block.nodes(), lengths_of(starts)
    slots = statistics.leading().take(nodes, axis=0)
    slots[lengths < 3, 1:] = -1  # Two cells can be divided in only one way.
    segments, ranks = np.nonzero(slots >= 0)
    bounds, cells = chosen_runs(starts, segments)
    trials, sums = owners(bounds), joined(tallies)
    own = sums.take(cells * sums.shape[1] + slots[segments, ranks].take(trials))
    weights = (sums[:, 2] if statistics.criterion == POISSON else statistics.weights(sums)).take(
        cells
    )
    order = _by_share(statistics, trials, nodes.take(segments), own, weights)
    cells = cells.take(order)
    nothing, words = np.zeros(len(segments), np.intp), np.arange(len(cells)) << 32 | cells
    scores, low_votes, lows, *_ = _scanned(
        block, words, bounds, nodes.take(segments), nothing - 1, nothing, statistics.votes * 0
    )
    firsts = segments.searchsorted(np.arange(len(starts)))
    drops, best = first_best_in_each(scores, firsts, statistics.masses.take(nodes) * TOLERANCE)
    _, places = chosen_runs(bounds, best)
    is_high = np.empty(starts[-1], bool)
    is_high.put(cells.take(places), places > lows.take(best).repeat(lengths))
    if block.rules.charge:
        highs = np.add.reduceat(is_high, starts[:-1], dtype=np.intp)
        drops -= _charge_per_bit(block).take(nodes) * _bits_to_name(highs, lengths)
    branches = is_high ^ is_high.take(starts[:-1]).repeat(lengths)  # The least value goes first.
    return drops, _two_way_spreads(block, low_votes.take(best), nodes), branches.astype(np.intp)


def _by_share(
    statistics: Statistics, trials: Ints, nodes: Ints, sums: Floats, weights: Floats
) -> Ints:
    """Sort each trial's cells, given the node of each trial."""
    if statistics.criterion < SQUARES:
        keys: Ints = (trials << 34) + share_step(sums, weights).astype(np.int64)
        return keys.argsort(kind="stable")
    # A light category's mean may be any number of spreads away, so no int would hold both keys.
    units = np.sqrt(statistics.masses / statistics.votes)
    if statistics.criterion == POISSON:
        units = np.divide(*rounded(statistics.totals).T[1:])
    units = powers_above(units).take(nodes).take(trials)
    return np.argsort(trials + 1j * share_step(sums, weights * units), kind="stable")


def _bits_to_name(chosen: Ints, among: Ints) -> Floats:
    """Give the bits that name a subset: as one of all, or by its size and members if fewer."""
    factorials = np.append(0.0, np.log2(np.arange(1, among.max() + 1)).cumsum())
    members = factorials.take(among) - factorials.take(chosen) - factorials.take(among - chosen)
    gaps = np.maximum(among - 1, 1)
    bits: Floats = np.minimum(gaps + np.log2(1 - 0.5**gaps), members + np.log2(gaps))
    return bits


def _charge_per_bit(block: Block) -> Floats:
    """Give the mass that luck removes from each node, for each bit of choice."""
    statistics = block.statistics
    if statistics.criterion == POISSON:  # `learn` scales the events to vary as Poisson's do.
        return np.full(len(statistics.votes), block.rules.charge * 2 * math.log(2))
    if statistics.criterion == SQUARES:
        return block.rules.charge * 2 * math.log(2) * statistics.masses / statistics.votes
    # A row that casts several votes is as lucky as ever, and its luck counts that many times.
    votes = joined(statistics.totals) * statistics.factors
    others = (votes > 0) * (1 - votes / statistics.votes[:, np.newaxis])
    inflation = (statistics.factors * others).sum(axis=1) / np.maximum(others.sum(axis=1), 1)
    charges: Floats = block.rules.charge * inflation
    return charges


def _two_way_spreads(block: Block, low: Floats, nodes: Ints) -> Floats:
    if not block.rules.by_ratio:
        return low
    high = abs(block.statistics.votes.take(nodes) - low)
    return bits_of(low, high, np.log1p) + bits_of(high, low, np.log1p)


def _by_value(block: Block, starts: Ints, tallies: Floats) -> tuple[Floats, Floats, Ints]:
    statistics, nodes = block.statistics, block.nodes()
    groups, bounds = np.arange(starts[-1]), starts
    if block.rules.min_leaf:
        groups, bounds = _pooled(statistics.weights(joined(tallies)), starts, block.rules.min_leaf)
        tallies = sums_by(groups, bounds[-1], tallies)
    here, sums, firsts = nodes.repeat(lengths_of(bounds)), joined(tallies), bounds[:-1]
    if statistics.criterion == SQUARES:
        wholes = joined(statistics.totals).take(here, axis=0)
        drops = np.add.reduceat(explained(list(sums.T), list(wholes.T)), firsts)
    else:
        sums = sums * statistics.factors.take(here, axis=0)
        left = np.add.reduceat(masses_of(sums, statistics.criterion), firsts)
        drops = statistics.masses.take(nodes) - left
    spreads = drops
    if block.rules.by_ratio:
        votes = statistics.weights(sums)
        bits = bits_of(votes, abs(statistics.votes.take(here) - votes), np.log1p)
        spreads = np.add.reduceat(bits, firsts)
    branches = groups - firsts.repeat(lengths_of(starts))
    return np.where(lengths_of(bounds) > 1, drops, NO_SPLIT), spreads, branches


def _pooled(weights: Floats, starts: Ints, min_leaf: float) -> tuple[Ints, Ints]:
    """Number the cells' groups, where the light cells of a run join its heaviest."""
    slack = np.maximum.reduceat(weights, starts[:-1]) * TOLERANCE
    is_pooled = weights < lowest_tie(min_leaf)
    is_pooled[first_best_in_each(weights, starts, slack)[1]] = True
    positions = np.arange(len(weights))
    pools = first_in_each(is_pooled, starts).repeat(lengths_of(starts))
    leaders = np.where(is_pooled, pools, positions)
    groups = ((leaders == positions).cumsum() - 1).take(leaders)
    return groups, starts_of(
        np.maximum.reduceat(groups, starts[:-1]) + 1 - groups.take(starts[:-1])
    )
