"""The workers' side of a level: sending rows down a step, counting them, and scoring the sums."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Final

import numpy as np
from attrs import frozen

from foldtree._dask.blocks import CodedBlock
from foldtree._data.encoding import Feature
from foldtree._grow.engine import (
    LabelOutcomes,
    Level,
    NumberOutcomes,
    Offers,
    Questions,
    Scalings,
    Sums,
    descend,
    offers_of_entries,
)
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Array, Codes, Floats, Ints
from foldtree._kernel.runs import DENSE_ENOUGH, distinct, places_of, stable_order, starts_of
from foldtree._kernel.sums import exact_parts, sums_by, units_between
from foldtree._targets.labels import Classes
from foldtree._targets.numbers import Means

_SHARD_ENTRIES: Final = 2**21
"""About how many counts one task adds up and scores."""

_BATCH_OFFERS: Final = 2**18
"""About how many offers, one for each feature at each node, the driver holds at once."""

_SUMS_OF_NUMBERS: Final = 8
"""About how many counts take the room of one entry of a regression: three sums, each in parts."""


@frozen(eq=False)
class Job:
    """What the workers need at every level. The features can't be decoded there."""

    features: tuple[Feature, ...]
    target: Classes[Any] | Means
    rules: SplitRules
    rows: int

    @property
    def slots(self) -> int:
        """How many places each node and code has in a grid of counts."""
        return len(self.target.labels) if isinstance(self.target, Classes) else 1


@frozen
class Plan:
    """A level's counts, in shards that suit one task: a group of features at a batch of nodes.

    Nodes are dealt to the batches in turn, which spreads the heavy ones.
    """

    node_count: int
    depth: int
    batch_count: int
    groups: tuple[range, ...]


def plan_for(node_count: int, rows: int, depth: int, job: Job) -> Plan:
    """Plan a level that at most this many rows reach. The last one counts no feature."""
    if depth == job.rules.max_depth or not job.features:
        return Plan(node_count, depth, 0, ())
    width = job.slots
    places = [min(node_count * (one.size + 1), rows) * width for one in job.features]
    # Categories are scored with a place for every label, whether or not it has rows.
    pairs = zip(places, job.features, strict=True)
    entries = max(min(size, rows) if one.is_ordered else size for size, one in pairs)
    entries *= _SUMS_OF_NUMBERS if isinstance(job.target, Means) else 1
    offers = node_count * (len(places) + width)
    batch_count = min(math.ceil(max(entries / _SHARD_ENTRIES, offers / _BATCH_OFFERS)), node_count)
    step, features = max(_SHARD_ENTRIES * batch_count // entries, 1), range(len(places))
    groups = tuple(features[first : first + step] for first in features[::step])
    return Plan(node_count, depth, batch_count, groups)


@frozen(eq=False)
class Sparse:
    """Amounts along the axes (entry, part), for rising positions in a grid of (node, code, label).

    It is the form in which counts travel and add. Each entry can stand in for its rows. In a
    regression all have one label, and the axes are those of `Sums`.
    """

    shape: tuple[int, int, int]
    positions: Codes
    amounts: Array
    """Whole numbers of a small type, if rows have no weights."""

    def __sizeof__(self) -> int:  # Dask goes by this to move a value, or to put it on disk.
        return self.positions.nbytes + self.amounts.nbytes

    def level(self, job: Job) -> tuple[Level, Ints, Ints]:
        """Add the entries up by node. Give each one's node and code too."""
        cells, labels = np.divmod(self.positions.astype(np.intp), self.shape[2])
        nodes, codes = np.divmod(cells, self.shape[1])
        amounts, target = self.amounts.astype(np.float64, copy=False), job.target
        outcomes = (
            LabelOutcomes(target, labels, amounts) if isinstance(target, Classes) else Sums(amounts)
        )
        return outcomes.level(np.arange(len(nodes)), nodes, self.shape[0]), nodes, codes


def added(counts: Sequence[Sparse]) -> Sparse:
    """Add the counts of separate rows. The sums are exact, so their order makes no difference."""
    positions = np.concatenate([one.positions for one in counts], dtype=np.intp, casting="unsafe")
    return _summed(counts[0].shape, positions, np.concatenate([one.amounts for one in counts]))


def _summed(shape: tuple[int, int, int], positions: Ints, amounts: Array | None) -> Sparse:
    if (size := math.prod(shape)) <= DENSE_ENOUGH * len(positions):
        grid = sums_by(positions, size, amounts)
        filled = np.flatnonzero(grid.any(axis=tuple(range(1, grid.ndim))))
        sums: Array = grid.take(filled, axis=0)
    else:
        filled, entries = distinct(positions, size)
        sums = sums_by(entries, len(filled), amounts)
    if amounts is None or amounts.dtype.kind == "u":
        sums = sums.astype(np.min_scalar_type(int(sums.max(initial=0))))
    return Sparse(shape, filled.astype(np.min_scalar_type(size)), sums)


@frozen(eq=False)
class Places:
    """The rows of a block that reach a level, and the node of each."""

    rows: Codes
    nodes: Codes

    def __sizeof__(self) -> int:
        return self.rows.nbytes + self.nodes.nbytes


def placed(block: CodedBlock, above: Places | None, asked: Questions) -> Places:
    """Send a block's rows down from the level above, if there is one."""
    if above is None:
        rows, nodes = np.arange(len(block.outcomes)), np.zeros(len(block.outcomes), np.intp)
    else:
        rows = above.rows.astype(np.intp)
        rows, nodes, _ = descend(asked, block.codes, rows, above.nodes.astype(np.intp))
    return Places(*(one.astype(np.min_scalar_type(one.max(initial=0))) for one in (rows, nodes)))


@frozen(eq=False)
class Framed:
    """A regression's frame of reference at each of the nodes that some rows reach."""

    nodes: Ints
    frames: Scalings


def framed(block: CodedBlock, places: Places, plan: Plan) -> Framed:
    """Find the frames of a block's own rows."""
    reached, nodes = distinct(places.nodes, plan.node_count)
    return Framed(reached, _measured(block, places).frames(nodes, len(reached)))


def reframed(found: Sequence[Framed]) -> Framed:
    """Give the frames of the rows of several blocks together."""
    reached, nodes = np.unique(np.concatenate([one.nodes for one in found]), return_inverse=True)
    frames = Scalings(*map(np.concatenate, zip(*(one.frames for one in found), strict=True)))
    return Framed(reached, Scalings.of(nodes, len(reached), frames))


def _measured(block: CodedBlock, places: Places) -> NumberOutcomes:
    weights = None if block.weights is None else block.weights[:, 0]
    return NumberOutcomes(block.outcomes, weights).take(places.rows.astype(np.intp))


def _entries(
    block: CodedBlock, places: Places, whole: Framed | None, job: Job
) -> tuple[Codes, Floats | None]:
    """Give each row's label and amounts, cut alike in every block so that their sums are exact."""
    if whole is None:
        weights = None if block.weights is None else block.weights.take(places.rows, axis=0)
        return block.outcomes.take(places.rows), weights
    own, frames = _measured(block, places), whole.frames
    heaviest = 1.0 if own.weights is None else float(frames.heaviest.max())
    units = units_between(heaviest, float(frames.steps.min()), job.rows)
    amounts = frames.amounts(places.nodes.astype(np.intp), own.numbers, own.weights)
    return np.zeros(len(amounts), np.uint8), exact_parts(amounts, units)


@frozen(eq=False)
class Counted:
    """All that one look at a block gives."""

    rows: int
    totals: Sparse
    counts: list[list[Sparse]]
    """By batch and feature."""

    def __sizeof__(self) -> int:
        return sum(one.__sizeof__() for batch in self.counts for one in batch)

    def shard(self, batch: int, features: Sequence[int]) -> list[Sparse]:
        """Give the counts of some features, at one batch's nodes."""
        return [self.counts[batch][feature] for feature in features]


def count(block: CodedBlock, places: Places, whole: Framed | None, plan: Plan, job: Job) -> Counted:
    """Count a block's rows by node and label, and by each feature's codes too."""
    rows, nodes = places.rows.astype(np.intp), places.nodes.astype(np.intp)
    (labels, amounts), width = _entries(block, places, whole, job), job.slots
    totals = _summed((plan.node_count, 1, width), nodes * width + labels, amounts)

    def counts(batch: int, at: Ints | slice) -> Iterator[Sparse]:
        own_rows, own_nodes, own_labels = rows[at], nodes[at] // plan.batch_count, labels[at]
        own: Floats | None = None if amounts is None else amounts[at]
        positions = np.empty_like(own_rows)  # Workers free memory at once, so new arrays are slow.
        for codes, feature in zip(block.codes, job.features, strict=True):
            np.multiply(own_nodes, feature.size + 1, out=positions)
            positions += codes.take(own_rows)
            positions *= width
            positions += own_labels
            node_count = len(range(batch, plan.node_count, plan.batch_count))
            yield _summed((node_count, feature.size + 1, width), positions, own)

    batches = enumerate(_by_batch(nodes, plan.batch_count))
    return Counted(len(rows), totals, [list(counts(*batch)) for batch in batches])


def _by_batch(nodes: Ints, batch_count: int) -> Iterable[Ints | slice]:
    if batch_count < 2:
        return [slice(None)] * batch_count
    order = stable_order(batches := nodes % batch_count, batch_count)
    edges = starts_of(np.bincount(batches, minlength=batch_count))
    return [order[start:stop] for start, stop in pairwise(edges)]


def add_shards(shards: Sequence[Sequence[Sparse]]) -> list[Sparse]:
    """Add one shard's counts from separate blocks."""
    return list(map(added, zip(*shards, strict=True)))


@frozen(eq=False)
class Scored:
    """The offers of some features, with their positions, at the open nodes of one batch."""

    offers: list[tuple[Ints, Offers]]


def score(shard: Sequence[Sparse], features: Sequence[int], plan: Plan, job: Job) -> Scored:
    """Find each feature's best split at each open node, from the counts of all blocks."""
    found = []
    for at, counts in zip(features, shard, strict=True):
        level, nodes, codes = counts.level(job)
        if not len(opened := np.flatnonzero(level.is_open(plan.depth, job.rules))):
            break
        order = np.flatnonzero(places_of(opened, counts.shape[0]).take(nodes) >= 0)
        starts, statistics = starts_of(np.bincount(nodes)[opened]), level.statistics(opened, order)
        offers = offers_of_entries(
            at, job.features[at], codes[order], starts, statistics, job.rules
        )
        questions = offers.questions(np.arange(len(opened)))  # Unlike a closure, these can travel.
        found.append((np.array([at]), offers._replace(questions=questions.take)))
    return Scored(found)
