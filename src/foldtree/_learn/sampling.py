"""A sample of a table that is too large to hold, chosen by a hash of each row's content.

Each distinct row draws a number from its hash, and the lowest draws are kept. So the samples of any
batches merge into the sample of all their rows, in whichever order they come.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, Final, NamedTuple

import numpy as np

from foldtree._core.errors import DataError
from foldtree._data.hashing import Hashes, hashes_of, mixed
from foldtree._data.labels import check_label_count
from foldtree._data.parquet import frame_of
from foldtree._data.scans import Scan
from foldtree._data.sources import Table
from foldtree._kernel.dtypes import Flags, Floats, Ints
from foldtree._targets.observed import as_floats

_BUCKETS: Final = 2**18
"""Hashes are counted in this many buckets, to find the rows and groups that are very frequent."""
_CHANCE: Final = 12
"""Chance hardly ever fills a bucket to twice the usual count and this many more."""
_RESERVED: Final = 1 / 4
"""This part of the size is added to the sample and shared among the labels, for the rare ones."""
_FEWEST_GROUPS: Final = 100
"""A group is too large to keep whole if fewer than this many like it would fill the sample."""

Checksums = Counter[str | None]
"""The sum of the hashes in each column, and under `None` the number of rows."""


class Design(NamedTuple):
    """How to draw."""

    size: int
    label: str
    is_numeric: bool
    """A number's strata are zero and the rest, so that rare claims are kept like a rare label."""
    weight: str | None
    """A row is drawn in proportion to it."""
    group: str | None
    ignored: Collection[str]
    frequent: Sequence[Floats] | None = None
    """From an earlier pass: how many times too full each bucket of rows is, and each of groups."""


class Drawn(NamedTuple):
    """The sample, and what was seen of all the rows."""

    table: Table
    factors: Floats | None
    """How many rows each stands for, unless they are all here."""
    checksums: Checksums


class _Rows(NamedTuple):
    table: Table
    keys: Hashes
    strata: Hashes
    draws: Floats
    boosts: Floats
    """How many times likelier each is to be kept than an ordinary row."""
    copies: Ints

    def at(self, rows: Ints) -> _Rows:
        columns: Sequence[Any] = self  # Arrow and NumPy take rows alike.
        return _Rows(*(one.take(rows) for one in columns))


class _Reservoir(NamedTuple):
    """The rows that may still be drawn. Reservoirs merge as a commutative monoid."""

    rows: _Rows
    cutoffs: Mapping[int, float]
    """By stratum, the draw above which no row will be needed."""
    sizes: Counter[int]
    buckets: Ints
    checksums: Checksums


def drawn(scan: Scan, columns: Sequence[str], design: Design) -> Drawn:
    """Draw in one pass, or in two if some rows or groups are far more frequent than the others."""

    def filled(design: Design) -> _Reservoir:
        each, merge = partial(_of_batch, design), partial(_merged, design.size)
        whole = scan.tables(columns, each, merge, warns=not design.frequent)
        if not whole.sizes:
            raise DataError(f"No row of {scan.source.name} has any weight. Check that column.")
        return _trimmed(design.size, whole)

    found = filled(design)
    if math.isfinite(min(found.cutoffs.values())):
        limits = 2 * np.median(found.buckets, axis=1, keepdims=True) + _CHANCE
        limits[1:] += design.size / _FEWEST_GROUPS
        if (found.buckets > limits).any():
            first, found = found, filled(design._replace(frequent=list(found.buckets / limits)))
            scan.check_unchanged(first.checksums, found.checksums)
    return _weighed(design, found)


def hashed(table: Table, ignored: Collection[str]) -> tuple[dict[str, Hashes], Checksums]:
    """Hash each cell of the columns that matter, and add the hashes up by column."""
    hashes = {one: hashes_of(table[one], one) for one in table.column_names if one not in ignored}
    sums: dict[str | None, int] = {name: int(one.sum()) for name, one in hashes.items()}
    return hashes, Checksums({None: len(table), **sums})


def _of_batch(design: Design, table: Table, first: int) -> _Reservoir:
    hashes, checksums = hashed(table, design.ignored)
    keys, strata = np.zeros(len(table), np.uint64), hashes[design.label]
    for column in hashes.values():
        keys += column
    if design.is_numeric:
        strata = (strata == hashes_of([0], design.label)).astype(np.uint64)
    units = [keys := mixed(keys), *([hashes[design.group]] if design.group in hashes else [])]
    places = [(one % _BUCKETS).astype(np.intp) for one in units]
    lots, boosts = units[-1], _weights(table, design.weight)
    if design.frequent is not None:
        fullness = [one.take(at) for one, at in zip(design.frequent, places, strict=True)]
        is_alone = fullness[-1] > 1  # The rows of a very large group draw one by one.
        lots = np.where(is_alone, keys, lots)
        boosts = boosts * np.where(is_alone, fullness[0].clip(min=1), 1)
    draws = lots / 2.0**64 / (boosts + (boosts == 0))
    rows = _Rows(table, keys, strata, draws, boosts, np.ones(len(table), np.intp))
    rows = rows if boosts.all() else rows.at(np.flatnonzero(boosts))
    names, codes = _numbered(rows.strata)
    sizes = Counter(dict(zip(names, np.bincount(codes).tolist(), strict=True)))
    buckets = np.array([np.bincount(one, minlength=_BUCKETS) for one in places])
    return _Reservoir(rows, dict.fromkeys(sizes, math.inf), sizes, buckets, checksums)


def _weights(table: Table, name: str | None) -> Floats:
    """Read the weights. A bad one counts as 1 here, and is refused when the rows are counted."""
    if name not in table.column_names:
        return np.ones(len(table))
    weights = as_floats(frame_of(table.select([name]), "").column(str(name)))
    return np.where((weights >= 0) & (weights < math.inf), weights, 1)


def _numbered(strata: Hashes) -> tuple[list[int], Ints]:
    import pyarrow as pa

    encoded = pa.array(strata).dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def _by_row(strata: Hashes, by_stratum: Mapping[int, float]) -> Floats:
    names, codes = _numbered(strata)
    return np.array([by_stratum[one] for one in names], np.float64).take(codes)


def _merged(size: int, parts: Sequence[_Reservoir]) -> _Reservoir:
    import pyarrow as pa

    sizes = sum((one.sizes for one in parts), Counter[int]())
    check_label_count(len(sizes))
    cutoffs = {name: min(one.cutoffs.get(name, math.inf) for one in parts) for name in sizes}
    kept = [
        rows
        if own.items() <= cutoffs.items()
        else rows.at(np.flatnonzero(rows.draws <= _by_row(rows.strata, cutoffs)))
        for rows, own, *_ in parts
    ]
    tables, *arrays = zip(*kept, strict=True)
    rows = _Rows(pa.concat_tables(tables, promote_options="permissive"), *map(np.hstack, arrays))
    checksums = sum((one.checksums for one in parts), Checksums())
    whole = _Reservoir(
        rows, cutoffs, sizes, np.add.reduce([one.buckets for one in parts]), checksums
    )
    return _trimmed(size, whole) if len(rows.keys) > 2 * size else whole  # Sorting is slow.


def _trimmed(size: int, whole: _Reservoir) -> _Reservoir:
    """Keep one more than the lowest draws that are needed, of all rows and of each stratum."""
    rows, quota = whole.rows, math.ceil(size * _RESERVED / len(whole.sizes))
    _, firsts, numbers = np.unique(rows.keys, return_index=True, return_inverse=True)
    copies = np.bincount(numbers, rows.copies).astype(np.intp)
    order = rows.draws.take(firsts).argsort(kind="stable")
    firsts, copies = firsts.take(order), copies.take(order)
    draws, (names, codes) = rows.draws.take(firsts), _numbered(rows.strata.take(firsts))
    is_kept: Flags = np.arange(len(draws)) <= size
    cutoffs, overall = dict(whole.cutoffs), _next_draw(draws, size)
    strata = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum())
    for name, own in zip(names, strata, strict=False):
        is_kept[own[: quota + 1]] = True
        cutoffs[name] = max(overall, _next_draw(draws.take(own), quota))
    kept = rows.at(firsts[is_kept])._replace(copies=copies[is_kept])
    return whole._replace(rows=kept, cutoffs=cutoffs)


def _next_draw(rising: Floats, count: int) -> float:
    return float(rising[count]) if count < len(rising) else math.inf


def _weighed(design: Design, whole: _Reservoir) -> Drawn:
    """Weigh the rows so that each stratum has its true size, and repeat the frequent ones."""
    rows, size, total = whole.rows, design.size, whole.sizes.total()
    if total <= size:
        everyone = np.arange(len(rows.keys)).repeat(rows.copies)
        return Drawn(rows.table.take(everyone), None, whole.checksums)
    # The draw at the cut-off is left out, with all its group.
    rows = rows.at(np.flatnonzero(rows.draws < _by_row(rows.strata, whole.cutoffs)))
    weights = rows.copies / (_by_row(rows.strata, whole.cutoffs) * rows.boosts).clip(max=1)
    if design.weight not in rows.table.column_names:
        names, codes = _numbered(rows.strata)
        weights *= ([whole.sizes[one] for one in names] / np.bincount(codes, weights)).take(codes)
    pieces = (weights * size / total).round().astype(np.intp).clip(1, rows.copies)
    chosen = np.arange(len(pieces)).repeat(pieces)
    return Drawn(rows.table.take(chosen), (weights / pieces).take(chosen), whole.checksums)
