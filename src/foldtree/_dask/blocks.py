"""The second pass: the frame as blocks of small codes, which stay on the workers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any, Final

import numpy as np
from attrs import frozen

from foldtree._core.errors import DataError, describe
from foldtree._dask.codebook import Codebook
from foldtree._dask.graphs import Lazy, kept, later, merged, shared
from foldtree._dask.quantiles import by_value
from foldtree._dask.source import Partitions
from foldtree._data.columns import Column, Columns, feature_values, take
from foldtree._data.encoding import Ranks, Unify, ranked_feature, ranked_labels
from foldtree._data.labels import label_values
from foldtree._grow.engine import number_outcomes
from foldtree._kernel.dtypes import Array, Codes, Floats, Ints
from foldtree._kernel.sums import exact_parts, rounded, sums_by

_BLOCK_CELLS: Final = 2**24
"""Small partitions are joined up to this size, since more rows share each count that is sent."""

_FEWEST_BLOCKS: Final = 4


@frozen(eq=False)
class CodedBlock:
    """For some rows, each feature's codes, the outcome and the weight."""

    codes: tuple[Codes, ...]
    outcomes: Array
    """A label's position, or in a regression a float."""
    weights: Floats | None
    """Along the axes (row, part). A regression cuts its amounts later, so it has one part."""

    def __sizeof__(self) -> int:  # Dask goes by this to move a value, or to put it on disk.
        arrays = (*self.codes, self.outcomes, self.weights)
        return sum(array.nbytes for array in arrays if array is not None)


@frozen(eq=False)
class Extremes:
    """The least and then the greatest value of each bin that has any, with the bin of each."""

    bins: Codes
    values: list[Any]


@frozen(eq=False)
class _Found:
    extremes: Mapping[str, Extremes]
    totals: Floats


@frozen(eq=False)
class _Encoded:
    block: CodedBlock
    found: _Found

    def __sizeof__(self) -> int:
        return self.block.__sizeof__()


def encode(
    source: Partitions, sizes: Sequence[int], book: Codebook
) -> tuple[list[Lazy[CodedBlock]], Mapping[str, Extremes], list[float]]:
    """Make the blocks. Give also the ends of each feature's bins, and each label's weight."""
    encoded = source.each(_of_partition, shared(book))
    pieces = [later(attrgetter("block"), one) for one in encoded]
    most = min(_BLOCK_CELLS // (len(source.roles.features) + 1), sum(sizes) // _FEWEST_BLOCKS)
    blocks = [later(_chained, [pieces[at] for at in group]) for group in _groups(sizes, most)]
    found = merged(_merge, [later(attrgetter("found"), one) for one in encoded])
    blocks, (found,) = kept(blocks, [found])
    result: _Found = found.compute()
    return blocks, result.extremes, rounded(result.totals).tolist()


def unsteady(place: str) -> DataError:
    """Word the refusal of a frame that gave other rows the second time that it was read."""
    return DataError(f"{place} changed between two readings. Persist the frame, or write it out.")


def _groups(sizes: Sequence[int], most: int) -> Iterator[list[int]]:
    group: list[int] = []
    rows = 0
    for at, size in enumerate(sizes):
        if rows and size and rows + size > most:
            yield group
            group, rows = [], 0
        group.append(at)
        rows += size
    yield group


def _of_partition(parts: Columns, book: Codebook) -> _Encoded:
    codes, extremes = [], {}
    for coding in book.features:
        name, column = coding.name, parts.columns[coding.name]
        rank = partial(ranked_feature, name, column)
        if coding.edges is None:
            place, unify = f"Feature {describe(name)}", partial(feature_values, name)
            codes.append(_looked_up(rank(), coding.values, unify, place))
        else:
            binned, extremes[name] = _binned(column, *by_value(column, rank), coding.edges)
            codes.append(binned)
    outcomes, weights, totals = _outcomes(parts, book)
    return _Encoded(CodedBlock(tuple(codes), outcomes, weights), _Found(extremes, totals))


def _outcomes(parts: Columns, book: Codebook) -> tuple[Array, Floats | None, Floats]:
    """Give a block's outcomes and weights, and the weight of each label."""
    weights = None if parts.weights is None else np.fromiter(parts.weights, np.float64)
    if not book.labels:
        weights = None if weights is None else weights[:, np.newaxis]
        return number_outcomes(parts).numbers, weights, np.zeros((0, 1))
    labels = _looked_up(ranked_labels(parts.labels), book.labels, label_values, "The label")
    weights = None if weights is None else exact_parts(weights, book.units)
    return labels, weights, sums_by(labels.astype(np.intp), len(book.labels), weights)


def _looked_up(ranks: Ranks, values: Sequence[Any], unify: Unify, place: str) -> Codes:
    code_of = {value: code for code, value in enumerate(values)}
    # One value of the whole column brings this partition's to the same spelling.
    _, spelt = unify([*ranks.decode(np.arange(ranks.size)), *values[:1]])
    try:
        table = [code_of[value] for value in spelt[: ranks.size]]
    except KeyError:
        raise unsteady(place) from None
    return np.array([*table, len(values)], np.min_scalar_type(len(values))).take(ranks.codes)


def _binned(column: Column, rows: Ints, keys: Ints, edges: Ints) -> tuple[Codes, Extremes]:
    codes = np.full(len(column), size := len(edges) + 1, np.min_scalar_type(size))
    lengths = np.diff(keys.searchsorted(edges), prepend=0, append=len(keys))
    codes[rows] = bins = np.arange(size, dtype=codes.dtype).repeat(lengths)
    return codes, _ends(bins, lambda ends: list(take(column, rows.take(ends).tolist())))


def _ends(bins: Codes, values_at: Callable[[Ints], list[Any]]) -> Extremes:
    """Keep the first and last of each run of equal bins."""
    is_edge = np.ones(len(bins) + 1, bool)
    is_edge[1:-1] = bins[1:] != bins[:-1]
    edges = is_edge.nonzero()[0]
    ends = np.column_stack([edges[:-1], edges[1:] - 1]).ravel()
    return Extremes(bins.take(ends), values_at(ends))


def _merge(found: Sequence[_Found]) -> _Found:
    def merge(extremes: Sequence[Extremes]) -> Extremes:
        # Bins rise with values, so the two still line up after each is sorted.
        bins = np.sort(np.concatenate([one.bins for one in extremes]))
        values = sorted(chain.from_iterable(one.values for one in extremes))
        return _ends(bins, lambda ends: list(map(values.__getitem__, ends.tolist())))

    extremes = {name: merge([one.extremes[name] for one in found]) for name in found[0].extremes}
    return _Found(extremes, np.sum([one.totals for one in found], axis=0))


def _chained(blocks: Sequence[CodedBlock]) -> CodedBlock:
    weights = [block.weights for block in blocks if block.weights is not None]
    return CodedBlock(
        tuple(map(np.concatenate, zip(*(block.codes for block in blocks), strict=True))),
        np.concatenate([block.outcomes for block in blocks]),
        np.concatenate(weights) if weights else None,
    )
