"""The one pass of a level: sending a block's rows down one step, and counting them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from attrs import frozen

from foldtree._core.arrays import Array
from foldtree._dask.blocks import Block
from foldtree._dask.scoring import Rules
from foldtree._dask.shards import Plan
from foldtree._dask.tallies import Sparse, added, counted
from foldtree._grow.columns.decisions import Decisions, descend
from foldtree._grow.columns.runs import stable_order
from foldtree._grow.columns.sums import weights_at


@frozen(eq=False)
class Places:
    """The rows of a block that reach a level, and the node of each."""

    rows: Array
    nodes: Array
    node_count: int

    def __sizeof__(self) -> int:
        return self.rows.nbytes + self.nodes.nbytes


@frozen(eq=False)
class Totals:
    """How many rows reach a level, and their weight by node and label."""

    rows: int
    counts: Sparse


@frozen(eq=False)
class Visit:
    """All that one look at a block gives."""

    places: Places
    totals: Totals
    shards: list[list[list[Sparse]]]
    """By batch, group and feature."""

    def __sizeof__(self) -> int:
        counts = (one for batch in self.shards for shard in batch for one in shard)
        return sum(one.__sizeof__() for one in (self.places, *counts))

    def shard(self, batch: int, group: int) -> list[Sparse]:
        """Give the counts of one group's features, at one batch's nodes."""
        return self.shards[batch][group]


def visit(block: Block, above: Places | None, asked: Decisions, plan: Plan, rules: Rules) -> Visit:
    """Send a block's rows down from the level above, if there is one, and count them."""
    sizes, label_count = rules.sizes, len(rules.ballot.labels)
    if above is None:
        rows, nodes = np.arange(len(block.labels)), np.zeros(len(block.labels), np.intp)
    else:
        here = above.node_count, above.rows.astype(np.intp), above.nodes
        rows, nodes = descend(
            asked, *here, block.codes, np.array(sizes), np.array(rules.is_ordered)
        )
    weights, labels = weights_at(block.weights, rows), block.labels.take(rows)
    totals = Totals(
        len(rows), counted((plan.node_count, 1, label_count), nodes, 0, labels, weights)
    )

    def count(batch: int, at: Array) -> list[list[Sparse]]:
        own_rows, own_nodes = rows.take(at), nodes.take(at) // plan.batch_count
        targets, node_count = (labels.take(at), weights_at(weights, at)), len(plan.nodes(batch))

        def of_feature(feature: int) -> Sparse:
            codes = block.codes[feature].take(own_rows)
            return counted(
                (node_count, sizes[feature] + 1, label_count), own_nodes, codes, *targets
            )

        return [list(map(of_feature, group)) for group in plan.groups]

    shards = [count(*batch) for batch in enumerate(_by_batch(nodes, plan.batch_count))]
    places = Places(
        _narrowed(rows, len(block.labels)), _narrowed(nodes, plan.node_count), plan.node_count
    )
    return Visit(places, totals, shards)


def _by_batch(nodes: Array, batch_count: int) -> list[Array]:
    if batch_count < 2:
        return [np.arange(len(nodes))] * batch_count
    batches = nodes % batch_count
    order = stable_order(batches, batch_count)
    edges = batches.take(order).searchsorted(np.arange(batch_count + 1))
    return [order[start:stop] for start, stop in pairwise(edges)]


def _narrowed(numbers: Array, size: int) -> Array:
    return numbers.astype(np.min_scalar_type(-size))


def add_totals(totals: Sequence[Totals]) -> Totals:
    """Add the totals of separate blocks."""
    return Totals(sum(one.rows for one in totals), added([one.counts for one in totals]))


def add_shards(shards: Sequence[Sequence[Sparse]]) -> list[Sparse]:
    """Add one shard's counts from separate blocks."""
    return list(map(added, zip(*shards, strict=True)))
