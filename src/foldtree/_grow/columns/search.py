"""Counting and scoring every feature at every open node of a level, in blocks that suit NumPy."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Final

import numpy as np
from attrs import frozen
from toolz import groupby

from foldtree._core.arrays import Array
from foldtree._grow.columns.cells import Cells, Lineup, count_grid, grid_cells, sorted_cells
from foldtree._grow.columns.census import Frontier
from foldtree._grow.columns.offers import Offers, best_offers
from foldtree._grow.columns.runs import places_of, stable_order
from foldtree._grow.columns.sums import weights_at
from foldtree._grow.columns.table import Table
from foldtree._grow.columns.workers import Run
from foldtree._grow.options import Options

_SMALL_GRID: Final = 48
"""A feature is counted on a grid if its codes times the labels are at most this many."""

_BLOCK: Final = 2**17
"""Features are worked on together up to this many rows, which spreads the cost of calls."""


@frozen(eq=False)
class Crowd:
    """The rows that are in open nodes."""

    rows: Array
    places: Array
    """For each of `rows`, its slot times the number of open nodes, plus its node."""
    node_sizes: Array
    slots: Array
    """For every row of the table, its slot."""
    turns: Array
    """For every row of the table, one more than its node's turn, or 0 if it isn't here."""
    last_turn: int


def gather(
    rows: Array, nodes: Array, slots: Array, opened: Array, turns: Array, table_size: int
) -> Crowd:
    """Keep the rows of the open nodes, and number those nodes in the order given."""
    places = places_of(opened, len(turns)).take(nodes)
    if len(opened) < len(turns):
        kept = (places >= 0).nonzero()[0]
        rows, places, slots = rows.take(kept), places.take(kept), slots.take(kept)
    last_turn = int(turns[opened[-1]]) + 1
    all_slots = np.zeros(table_size, np.min_scalar_type(slots.max()))
    all_turns = np.zeros(table_size, np.min_scalar_type(last_turn))
    all_slots[rows] = slots.astype(all_slots.dtype)
    all_turns[rows] = (turns.take(opened) + 1).astype(all_turns.dtype).take(places)
    sizes = np.bincount(places)
    return Crowd(rows, slots * len(opened) + places, sizes, all_slots, all_turns, last_turn)


def sorted_orders(table: Table, run: Run) -> dict[int, Array]:
    """Sort the rows by each feature that has too many values for a grid."""
    sizes = [feature.size + 1 for feature in table.features]
    many = [at for at, size in enumerate(sizes) if size * len(table.ballot.labels) > _SMALL_GRID]
    orders = run(lambda at: stable_order(table.codes[at], sizes[at]).astype(np.int32), many)
    return dict(zip(many, orders, strict=True))


def search(
    orders: dict[int, Array],
    table: Table,
    crowd: Crowd,
    frontier: Frontier,
    options: Options,
    run: Run,
) -> list[Offers]:
    """Find each open node's best split on each feature.

    This moves `orders` down to the present level, in place, because a copy would double its memory.
    """
    slot_count = frontier.tallies.shape[1]
    has_limits = options.min_leaf > 1 or options.side_share or options.is_charged
    is_plain = table.weights is None and table.ballot.is_even and not has_limits

    def offers(block: Sequence[int]) -> Offers:
        is_ordered = table.features[block[0]].is_ordered
        if block[0] in orders:
            orders.update({at: _regrouped(orders[at], crowd) for at in block})
            lineup = _lineup(block, orders, table, crowd)
            cells = sorted_cells(lineup, slot_count, skip_runs=is_ordered and is_plain)
        else:
            cells = _on_grids(block, table, crowd, slot_count)
        return best_offers(cells, is_ordered, frontier, options)

    return run(offers, list(_blocks(table, orders, len(crowd.rows))))


def _blocks(table: Table, orders: Mapping[int, Array], rows: int) -> Iterator[list[int]]:
    """Divide the features into blocks, each of which is counted and split in one way."""
    width, features = max(_BLOCK // rows, 1), table.features
    groups = groupby(lambda at: (at in orders, features[at].is_ordered), range(len(features)))
    for alike in groups.values():
        yield from (alike[first : first + width] for first in range(0, len(alike), width))


def _regrouped(order: Array, crowd: Crowd) -> Array:
    """Group the crowd's rows by turn. Each group stays sorted, so nothing is ever sorted twice."""
    turns = crowd.turns.take(order)
    if crowd.last_turn > 6:
        return order.take(turns.argsort(kind="stable")[-len(crowd.rows) :])
    return np.concatenate([order.compress(turns == one + 1) for one in range(crowd.last_turn)])


def _lineup(
    block: Sequence[int], orders: Mapping[int, Array], table: Table, crowd: Crowd
) -> Lineup:
    rows = np.stack([orders[at] for at in block], dtype=np.intp)
    codes = [table.codes[at].take(own) for at, own in zip(block, rows, strict=True)]
    return Lineup(
        np.array(block),
        np.array([table.features[at].size for at in block]),
        crowd.node_sizes,
        np.concatenate(codes) if len(codes) > 1 else codes[0],
        crowd.slots.take(rows.ravel()),
        weights_at(table.weights, rows.ravel()),
    )


def _on_grids(block: Sequence[int], table: Table, crowd: Crowd, slot_count: int) -> Cells:
    weights, node_count = weights_at(table.weights, crowd.rows), len(crowd.node_sizes)
    grids = []
    for at in block:
        codes, size = table.codes[at].take(crowd.rows), table.features[at].size
        grid = count_grid(codes, size, crowd.places, slot_count * node_count, weights)
        grids.append(grid.reshape(-1, slot_count, node_count, size + 1))
    return grid_cells(np.array(block), grids)
