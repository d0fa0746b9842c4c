"""The first pass: which labels, weights and values a frame holds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, Final

import numpy as np
from attrs import evolve, frozen

from foldtree._core.errors import DataError, Option, describe
from foldtree._core.values import kind_of
from foldtree._dask.graphs import merged
from foldtree._dask.quantiles import Buckets, by_value, histogram_of, merge_histograms
from foldtree._dask.source import Partitions
from foldtree._data.arrays import Numbers
from foldtree._data.columns import Column, Columns
from foldtree._data.encoding import Ranks, ranked_feature, ranked_labels
from foldtree._data.labels import check_label_count
from foldtree._grow.engine import number_outcomes
from foldtree._grow.kinds import NUMBERS
from foldtree._grow.options import Options

MAX_CATEGORIES: Final = 1_000_000
"""The driver holds every category, so an id of a billion values has to be refused."""


@frozen(eq=False)
class Seen:
    """What some rows hold in one column."""

    examples: Mapping[object, Any]
    """One value of each kind, because a set would take `True` for 1 and hide the clash."""
    values: frozenset[Any] | None
    """The distinct values, or `None` if they are ordered and too many."""
    histogram: Buckets | None = None


@frozen(eq=False)
class Survey:
    """What some partitions hold, weightless rows aside."""

    sizes: tuple[int, ...]
    labels: Seen
    features: Mapping[str, Seen]
    heaviest: float = 0.0
    finest: float = math.inf
    """The greatest power of two of which every weight is a multiple."""


def survey(source: Partitions, options: Options, max_bins: int) -> Survey:
    """Read the whole frame once."""
    partitions = source.each(_of_partition, options, max_bins)
    found = merged(partial(_merge, max_bins=max_bins), partitions).compute()
    if not any(found.sizes):
        raise DataError(
            "There are no samples: the frame is empty, or every weight is zero. Give at least one."
        )
    return found


def _of_partition(table: Columns, options: Options, max_bins: int) -> Survey:
    sizes, labels = (len(table.labels),), Seen({}, frozenset())
    if options.kind == NUMBERS:
        number_outcomes(table)  # A bad target is refused on the first reading.
    else:
        labels = _listed(ranked_labels(table.labels))
    features = {name: _seen(name, one, options, max_bins) for name, one in table.columns.items()}
    if table.weights is None or not len(table.weights):
        return Survey(sizes, labels, features)
    weights = np.fromiter(table.weights, np.float64)
    fractions, exponents = np.frexp(weights)
    digits = np.ldexp(fractions, 53).astype(np.int64)
    finest = np.ldexp((digits & -digits).astype(np.float64), exponents - 53).min()
    return Survey(sizes, labels, features, float(weights.max()), float(finest))


def _seen(name: str, column: Column, options: Options, max_bins: int) -> Seen:
    rank = cache(partial(ranked_feature, name, column))
    # An array is ordered whatever its kind, and only one of few values has to be ranked.
    if not options.is_ordered(name, "float" if isinstance(column, Numbers) else rank().kind):
        _check_category_count(name, rank().size)
        return _listed(rank())
    rows, keys = by_value(column, rank)
    histogram = histogram_of(keys, max_bins)
    if len(histogram.rows) > max_bins or rank().size > max_bins:
        examples = (
            column.listed(rows[:1]) if isinstance(column, Numbers) else rank().decode(np.arange(1))
        )
        return Seen(_examples(examples), None, histogram)
    return evolve(_listed(rank()), histogram=histogram)


def _listed(ranks: Ranks) -> Seen:
    values = ranks.decode(np.arange(ranks.size))
    return Seen(_examples(values), frozenset(values))


def _examples(values: Iterable[object]) -> dict[object, object]:
    return {(type(value), kind_of(value)): value for value in values}


def _merge(surveys: Sequence[Survey], max_bins: int) -> Survey:
    labels = _merge_seen([one.labels for one in surveys], max_bins)
    check_label_count(len(labels.values or ()))
    features = {}
    for name in surveys[0].features:
        features[name] = _merge_seen([one.features[name] for one in surveys], max_bins)
        if features[name].histogram is None:
            _check_category_count(name, len(features[name].values or ()))
    return Survey(
        tuple(size for one in surveys for size in one.sizes),
        labels,
        features,
        max(one.heaviest for one in surveys),
        min(one.finest for one in surveys),
    )


def _merge_seen(seen: Sequence[Seen], max_bins: int) -> Seen:
    examples = {kind: value for one in seen for kind, value in one.examples.items()}
    values = _union(one.values for one in seen)
    if not (histograms := [one.histogram for one in seen if one.histogram is not None]):
        return Seen(examples, values)
    is_few = values is not None and len(values) <= max_bins
    return Seen(examples, values if is_few else None, merge_histograms(histograms, max_bins))


def _union(sets: Iterable[frozenset[Any] | None]) -> frozenset[Any] | None:
    together: set[Any] = set()
    for values in sets:
        if values is None:
            return None
        together |= values
    return frozenset(together)


def _check_category_count(name: str, count: int) -> None:
    if count > MAX_CATEGORIES:
        raise DataError(
            f"Feature {describe(name)} has more than {MAX_CATEGORIES:,} categories, which is the"
            f" limit on Dask. It looks like an id: leave it out with ",
            Option("ignore", [name]),
            ".",
        )
