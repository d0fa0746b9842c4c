"""The kernel in NumPy: what each loop means, and what runs where there is no C compiler.

An *entry* is a row that is still in play, and entries are grouped by node. A *tally* is sums along
the axes (slot, part). An entry adds its `amounts` to a tally, from its slot times their number on.
With no amounts at all, it adds 1. A *word* is a code in its high 32 bits and an entry in its low
ones. A *segment* is one feature at one node, and a *cell* is its entries with one code.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Final, TypeVar

import numpy as np

from foldtree._core.impurity import deviance_mass, entropy_mass, explained, gini_mass
from foldtree._kernel.dtypes import Array, Codes, Floats, Ints, Slots, Words
from foldtree._kernel.runs import distinct, first_best_in_each, lengths_of, owners, stable_order
from foldtree._kernel.sums import exact_parts, joined, sums_by
from foldtree._kernel.threads import stop_if_abandoned

GINI, ENTROPY, SQUARES, POISSON = range(4)
"""The criteria. For the last two, slot 0 is a weight and the others are weighted sums: of some
numbers, or of events and then exposure."""

_ENTRY: Final = 2**31 - 1
_SLAB: Final = 2**17
"""How many sums are scored together, which bounds the memory."""


def sort(codes: Codes, features: Ints, rows: Ints, size: int) -> Words:
    """Give the words of each feature in order, for codes along (feature, row) up to `size`."""
    own = codes[features].take(rows, axis=1)
    orders = np.array([stable_order(one, size + 1) for one in own])
    return np.take_along_axis(own, orders, axis=1).astype(np.int64) << 32 | orders


def partition(words: Words, moves: Words, starts: Ints, room: Words) -> Words:
    """Group each feature's words by their new nodes, whose entries begin at `starts`.

    An entry's move packs its new node with the bits that turn its number into its new one. The node
    after the last drops it. Words keep their order within a node, so nothing is ever sorted twice.
    The result is written into `room`, which is as large as `words`.
    """
    result = room[: len(words) * starts[-1]].reshape(len(words), -1)
    for own, grouped in zip(words, result, strict=True):
        moved = moves.take(own & _ENTRY)
        (own ^ moved & _ENTRY).take(
            stable_order(moved >> 32, len(starts))[: starts[-1]], out=grouped
        )
    return result


def histogram(
    codes: Codes,
    features: Ints,
    rows: Ints,
    size: int,
    starts: Ints,
    slots: Slots,
    amounts: Floats,
    depth: int,
) -> tuple[Ints, Ints, Floats]:
    """Give where each segment's cells start, their rising codes, and their tallies of `depth`."""
    span = (len(starts) - 1) * (size + 1)
    firsts, found, tallies = owners(starts) * (size + 1), [], []
    for at, feature in enumerate(features.tolist()):
        keys, cells = distinct(firsts + codes[feature].take(rows), span)
        found.append(keys + at * span)
        tallies.append(_tallies(cells, len(keys), slots, amounts, depth).T)
    keys = np.concatenate(found)
    bounds = keys.searchsorted(np.arange(0, len(features) * span + 1, size + 1))
    return bounds, keys % (size + 1), np.concatenate(tallies)


def _tallies(cells: Ints, count: int, slots: Slots, amounts: Floats, depth: int) -> Floats:
    """Add entries up, along the axes (slot and part, cell)."""
    keys, width = slots * np.intp(count) + cells, amounts.shape[1]
    if not width:
        return np.bincount(keys, minlength=depth * count).reshape(depth, count).astype(np.float64)
    sums = [np.bincount(keys, one, depth // width * count).reshape(-1, count) for one in amounts.T]
    return np.stack(sums, axis=1, dtype=np.float64).reshape(depth, count)


def add_up(amounts: Floats, units: Floats, keys: Ints, size: int) -> tuple[Floats, Floats]:
    """Cut amounts along (entry, column) into parts of these units.

    Gives the parts of every column but the last, which no scan reads, and all their sums by key.
    """
    parts = exact_parts(amounts, units.tolist())
    return parts[:, :-1], sums_by(keys, size, parts)


def scan(
    words: Words,
    starts: Ints,
    nodes: Ints,
    missing_codes: Ints,
    trends: Ints,
    slots: Slots,
    amounts: Floats,
    totals: Floats,
    factors: Floats,
    masses: Floats,
    least_sides: Floats,
    criterion: int,
    lightest: float,
    tolerance: float,
    floors: Floats | None = None,
) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    """Find the cut of each segment's sorted words that takes most from its node's mass.

    `starts` to `trends` are by segment, and `totals` to `least_sides` by node. Each cut is tried
    with the missing entries low and then high, and last they are set apart. A side needs the weight
    `lightest`, and `least_sides` votes without them. A trend of n + 1 asks that slot n's share
    doesn't fall, and its negative that it doesn't rise. The first cut within `tolerance` of the
    mass from the best wins.

    `floors` is scratch space by node, first minus infinity, for calls that want only each node's
    best segment. A kernel may then give too little for a segment that is clearly beaten.

    Gives its drop in mass, or minus infinity; its low side's votes; the codes on either side; and
    the side of the missing entries, or -1 if there are none.
    """
    codes, entries = words >> 32, words & _ENTRY
    is_start = np.append(True, codes[1:] != codes[:-1])
    is_start[starts[:-1]] = True
    bounds = np.append(np.flatnonzero(is_start), len(words))
    runs, codes = bounds.searchsorted(starts), codes.compress(is_start)
    segments, shape = owners(runs), totals.shape[1:]
    has_missing = codes.take(runs[1:] - 1) == missing_codes

    def tallies(cells: Ints, count: int, some: Ints) -> Floats:
        sums = _tallies(cells, count, slots.take(some), amounts.take(some, 0), math.prod(shape))
        return sums.reshape(*shape, count)

    wholes, ways = totals.take(nodes, axis=0).transpose(1, 2, 0), [1]
    if has_missing.any():
        absent: Ints = np.flatnonzero(words >> 32 == missing_codes.repeat(lengths_of(starts)))
        missing = tallies(owners(starts).take(absent), len(nodes), entries.take(absent))
        ways = [0, 1]
    drops, low_votes = np.empty((2, len(codes), len(ways)))
    carried: Floats = np.zeros(shape)
    is_scaled = (factors != 1).any()
    for cells in _slabs(len(codes), math.prod(shape)):
        stop_if_abandoned()
        own, edges = segments[cells], bounds[cells.start : cells.stop + 1]
        before = tallies(owners(edges), len(own), entries[edges[0] : edges[-1]])
        # Taking each segment's whole off the first cell of the next restarts the sum there.
        fresh = np.flatnonzero((runs.take(own) == np.arange(len(own)) + cells.start) & (own > 0))
        before[..., 0] += carried
        before[..., fresh] -= wholes[..., own.take(fresh) - 1]
        carried = before.cumsum(axis=2, out=before)[..., -1]
        here, whole = nodes.take(own), wholes.take(own, axis=2)
        lows = [before + missing.take(own, axis=2), before] if len(ways) > 1 else [before]
        sides = [(joined(low.swapaxes(1, 2)), joined((whole - low).swapaxes(1, 2))) for low in lows]
        votes, trend = sides, trends.take(own)
        if is_scaled:
            scale = factors.T.take(here, axis=1)
            votes = [(low * scale, high * scale) for low, high in sides]
        is_last = _weight(sides[0][1], criterion) <= 0
        if least_sides.any():
            high = np.where(is_last, votes[-1][1], votes[0][1])
            lighter = np.minimum(_weight(votes[-1][0], criterion), _weight(high, criterion))
        for side, (low, high) in enumerate(sides):
            drop = _drops(*votes[side], masses.take(here), criterion)
            weights = _weight(low, criterion), _weight(high, criterion)
            is_refused = (np.minimum(*weights) <= 0) | (np.minimum(*weights) < lightest)
            if least_sides.any():
                is_refused |= lighter < least_sides.take(here)
            if trend.any():
                at = np.maximum(abs(trend) - 1, 0), np.arange(len(own))
                with np.errstate(divide="ignore", invalid="ignore"):
                    bases = (low[2], high[2]) if criterion == POISSON else weights
                    rise = high[at] / bases[1] - low[at] / bases[0]
                    is_refused |= (trend * rise < 0) & ~is_last
            drops[cells, side] = np.where(is_refused, -np.inf, drop)
            low_votes[cells, side] = _weight(votes[side][0], criterion) if is_scaled else weights[0]
    slack = masses.take(nodes) * tolerance
    best, cuts = first_best_in_each(drops.ravel(), runs * len(ways), slack)
    cell, way = np.divmod(cuts, len(ways))
    highs, sided = codes.take(cell + 1, mode="clip"), np.where(has_missing, way, -1)
    return best, low_votes.take(cuts), codes.take(cell), highs, sided


def _slabs(count: int, depth: int) -> Iterator[slice]:
    step = max(_SLAB // depth, 1024)
    return (slice(first, min(first + step, count)) for first in range(0, count, step))


def _weight(tallies: Floats, criterion: int) -> Floats:
    weights: Floats = tallies[0] if criterion >= SQUARES else tallies.sum(axis=0)
    return weights


def _drops(low: Floats, high: Floats, masses: Floats, criterion: int) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):  # Empty sides are scored, then refused.
        if criterion == SQUARES:
            whole = list(low + high)
            drops: Floats = explained(list(low), whole) + explained(list(high), whole)
        elif criterion == POISSON:
            drops = masses - sum(deviance_mass(one[1], one[2], np.log) for one in (low, high))
        elif criterion == GINI:
            drops = masses - (gini_mass(low) + gini_mass(high))
        else:
            drops = masses - (entropy_mass(low, np.log1p) + entropy_mass(high, np.log1p))
    return drops


def walk(
    columns: Sequence[Array],
    features: Ints,
    starts: Ints,
    edges: Floats,
    targets: Ints,
    rows: Ints,
    nodes: Ints,
) -> Ints:
    """Send each of `rows` down from its one of `nodes`, and give the node where it stops.

    Node `n` reads `columns[features[n]]`, or is a leaf if that is -1. Its question is a step
    function, in the run from `starts[n]` of `edges` and `targets`: a number goes to the target of
    the first edge that it doesn't exceed. The last entry takes all that is left, such as NaN. A
    target that is the node itself stops the row. Columns are compared as float64.
    """
    nodes = nodes.copy()
    going = np.flatnonzero(features.take(nodes) >= 0)
    while len(going):
        here, values = nodes.take(going), np.empty(len(going))
        asked = features.take(here)
        order = stable_order(asked, len(columns))
        bounds = np.append(0, np.bincount(asked).cumsum())
        for feature in np.flatnonzero(lengths_of(bounds)).tolist():
            at = order[bounds[feature] : bounds[feature + 1]]
            values[at] = columns[feature][rows.take(going.take(at))]
        places, spans = starts.take(here), lengths_of(starts).take(here)
        while (halves := spans >> 1).any():
            places += halves * ~(values <= edges.take(places + halves - 1))
            spans -= halves
        nodes[going] = there = targets.take(places)
        going = going.compress((there != here) & (features.take(there) >= 0))
    return nodes


T = TypeVar("T")


def route(
    codes: Codes, features: Ints, starts: Ints, tops: Ints, targets: Ints, rows: Ints, nodes: Ints
) -> Ints:
    """Take one step of `walk` on codes. Give each row's target, or -1 if its node asks nothing."""
    ends, going = np.full(len(rows), -1), np.flatnonzero(features.take(nodes) >= 0)
    own, keys = nodes.take(going), (owners(starts) << 33) + tops
    ends[going] = targets.take(
        keys.searchsorted((own << 33) + codes[features.take(own), rows.take(going)])
    )
    return ends


def gather(items: list[T], positions: Ints) -> tuple[T, ...]:
    """Give the item at each position. Every position must be in range."""
    return tuple(np.fromiter(items, object, len(items)).take(positions, mode="clip").tolist())
