"""The fold, a level at a time: count all nodes, let each choose, and send all rows down."""

from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np
from toolz import groupby, partition_all

from foldtree._data.encoding import Encoded
from foldtree._grow.engine.grown import Grown, Questions, Start
from foldtree._grow.engine.offers import Block, Offers, by_histogram, by_threshold, chosen
from foldtree._grow.engine.outcomes import Outcomes, Statistics, Summaries
from foldtree._grow.options import Progress, check_row_count
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Codes, Ints, Words
from foldtree._kernel.loops import partition, route, sort
from foldtree._kernel.runs import lengths_of, owners, places_of, starts_of
from foldtree._kernel.threads import each

_FEW_CODES: Final = 32
_SMALL_HISTOGRAM: Final = 1024
"""An ordered feature with more codes, or more codes times sums, is kept sorted instead."""

_FEW_ROWS: Final = 2**14
"""With fewer, one way of searching is quicker than the two that suit each feature best."""

_SORTED_BLOCK: Final = 2**18
_COUNTED_BLOCK: Final = 2**20
"""Features are searched together up to this many rows or sums, which spreads the cost of calls."""


def grow(
    data: Encoded,
    outcomes: Outcomes,
    rules: SplitRules,
    rows: Sequence[Ints] | None = None,
    start: Start | None = None,
    progress: Progress = lambda _: None,
) -> Grown:
    """Grow a tree from each set of `rows`, or one from all. Each begins as `start` does.

    Growing small trees together spreads the cost of calls.
    """
    row_sets = [np.arange(len(data))] if rows is None else rows
    check_row_count(sum(map(len, row_sets)))
    active, nodes = np.concatenate(row_sets), owners(starts_of(np.array(list(map(len, row_sets)))))
    origins = (
        np.full(len(row_sets), -1) if start is None else np.arange(len(row_sets)) % start.starts[0]
    )
    search, entries, size = _Search(data, outcomes.width, active, rules), None, len(active)
    levels: list[tuple[Summaries, Questions, Ints]] = []
    while count := len(origins):
        depth, level = len(levels), outcomes.level(active, nodes, count)
        progress(
            max(
                1 - len(active) / max(size, 1),
                depth / (rules.max_depth + 1) if rules.max_depth else 0,
            )
        )
        is_open = level.is_open(depth, rules)
        forced = allowed = passed_over = None
        if start is not None:
            forced = np.flatnonzero((origins >= 0) & (start.branch_counts.take(origins) > 0))
            allowed = start.allowed.take(origins, axis=0) | (origins < 0)[:, np.newaxis]
            is_open &= allowed.any(axis=1)
            is_open[forced] = level.weights.take(forced) > 0
            allowed = allowed[is_open]
            if start.passed_over is not None and not depth:
                passed_over = start.passed_over[is_open]
        questions, opened = Questions.none(count), np.flatnonzero(is_open)
        if data.features and len(opened):
            order, starts = _by_node(nodes, opened, count)
            active, nodes = active.take(order), opened.repeat(lengths_of(starts))
            statistics = level.statistics(opened, order)
            if start is None and not rules.by_ratio and not rules.charge:
                statistics = statistics._replace(floors=np.full(len(opened), -np.inf))
            moved = order if entries is None else entries.take(order)
            best = chosen(
                search(active, moved, starts, statistics), statistics, rules, allowed, passed_over
            )
            questions = best.spread_over(opened, count)
        if start is not None and forced is not None and len(forced):
            questions = questions.replaced([(forced, start.questions.take(origins.take(forced)))])
        levels.append((level.summaries, questions, origins))
        active, nodes, entries = descend(questions, data.codes, active, nodes)
        origins = _origins_below(origins, questions, start)
    progress(1.0)
    return stacked(levels)


def _by_node(nodes: Ints, opened: Ints, count: int) -> tuple[Ints, Ints]:
    """Group the entries of the open nodes. Give their positions, and where each node's begin."""
    places = places_of(opened, count, len(opened)).astype(np.uint32)
    words = sort(places[np.newaxis], np.zeros(1, np.intp), nodes, len(opened))[0]
    starts = words.searchsorted(np.arange(len(opened) + 1) << 32)
    return words[: starts[-1]] & 2**32 - 1, starts


def descend(
    questions: Questions, codes: Codes | Sequence[Codes], rows: Ints, nodes: Ints
) -> tuple[Ints, Ints, Ints | None]:
    """Give the rows that go on from a level, their nodes, and unless all do their positions."""
    count = len(questions.features)
    firsts, steps = starts_of(questions.branch_counts), questions.starts
    if isinstance(codes, np.ndarray):
        targets = np.where(
            questions.branches < 0, -1, firsts.take(owners(steps)) + questions.branches
        )
        ends = route(codes, questions.features, steps, questions.tops, targets, rows, nodes)
    else:  # On Dask, each feature has an array of its own.
        ends = questions.walk(codes, count + firsts, rows, nodes) - count
    if ends.min(initial=0) >= 0:
        return rows, ends, None
    going = np.flatnonzero(ends >= 0)
    return rows.take(going), ends.take(going), going


def stacked(levels: Sequence[tuple[Summaries, Questions, Ints]]) -> Grown:
    """Put the levels together, each with its nodes' numbers in the `Start`."""
    summaries, by_level, origins = zip(*levels, strict=True)
    questions = Questions.chained(by_level)
    starts = len(origins[0]) + starts_of(questions.branch_counts)
    return Grown(starts, questions, Summaries.chained(summaries), np.concatenate(origins))


def _origins_below(origins: Ints, questions: Questions, start: Start | None) -> Ints:
    firsts = starts_of(questions.branch_counts)
    if start is None:
        return np.full(firsts[-1], -1)
    parents = owners(firsts)
    above = origins.take(parents)
    own = start.starts.take(above) + np.arange(len(parents)) - firsts.take(parents)
    return np.where((above >= 0) & (start.branch_counts.take(above) > 0), own, -1)


def _in_blocks(features: Sequence[int], size: int) -> list[tuple[int, ...]]:
    return [tuple(features[at : at + max(size, 1)]) for at in range(0, len(features), max(size, 1))]


class _Search:
    """Every feature's offers, for one level after another.

    A feature with many values is sorted once, and its words then follow their rows down.
    """

    def __init__(self, data: Encoded, width: int, rows: Ints, rules: SplitRules) -> None:
        def kind(at: int) -> str:
            size = data.features[at].size
            is_few = size < _FEW_CODES and size * width <= _SMALL_HISTOGRAM
            return "categories" if not data.features[at].is_ordered else "few" if is_few else "many"

        self.data, self.rules, self.rows = data, rules, rows
        self.rooms: list[Words] = []
        self.kinds = groupby(kind, range(len(data.features)))
        few, many = (self.kinds.get(one, []) for one in ("few", "many"))
        if many and (len(rows) < _FEW_ROWS or 4 * len(few) <= len(many)):  # Hardly any are few.
            self.kinds["many"] += self.kinds.pop("few", [])
        many, step = self.kinds.pop("many", []), _SORTED_BLOCK // max(len(rows), 1)
        self.words: dict[tuple[int, ...], Words | None] = dict.fromkeys(_in_blocks(many, step))

    def __call__(
        self, rows: Ints, entries: Ints, starts: Ints, statistics: Statistics
    ) -> list[tuple[Ints, Offers]]:
        """Search rows that are grouped by node. `entries` has their places in the last call."""
        # A move packs an entry's new node with the bits that turn its old number into its new one.
        moves = np.full(len(self.rows) if self.words else 0, (len(starts) - 1) << 32)
        if self.words:
            self._join_small_blocks()
            moves[entries] = owners(starts) << 32 | np.arange(len(rows)) ^ entries

        def offers(key: tuple[int, ...]) -> tuple[Ints, Offers]:
            at, features = np.array(key), [self.data.features[one] for one in key]
            block = Block(at, features, statistics, self.rules)
            if key not in self.words:
                return at, by_histogram(block, self.data.codes, at, rows, starts)
            if (words := self.words[key]) is None:
                words = sort(self.data.codes, at, self.rows, max(one.size for one in features))
            try:  # Fresh memory is slow to touch, so each block moves into another's old room.
                room = self.rooms.pop()
            except IndexError:
                room = words[0, :0]
            room = room if len(room) >= words.size else np.empty(words.size, np.int64)
            old, words = words, partition(words, moves, starts, room)
            self.words[key] = words
            self.rooms.append(old.ravel())
            bounds = np.append(
                np.add.outer(np.arange(len(key)) * len(rows), starts[:-1]), words.size
            )
            return at, by_threshold(block, words.ravel(), bounds)

        blocks = [*self.words, *self._counted_blocks(len(rows), statistics)]
        found = each(offers, blocks, cells=len(rows) * len(self.data.features))
        self.rows = rows
        return found

    def _join_small_blocks(self) -> None:
        """Deep levels have few rows left, so more features fit in a block."""
        step, held = _SORTED_BLOCK // max(len(self.rows), 1), list(self.words.values())
        arrays = [one for one in held if one is not None]
        if len(arrays) > 1 and step >= 2 * len(arrays[0]):
            for keys in partition_all(step // len(arrays[0]), list(self.words)):
                self.words[sum(keys, ())] = np.concatenate([self.words.pop(one) for one in keys])

    def _counted_blocks(self, rows: int, statistics: Statistics) -> Iterator[tuple[int, ...]]:
        for alike in self.kinds.values():
            size = max(self.data.features[at].size for at in alike) + 1
            sums = min(rows, size * len(statistics.totals)) * statistics.totals[0].size
            yield from _in_blocks(alike, _COUNTED_BLOCK // max(rows, sums))
