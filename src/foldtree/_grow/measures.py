"""The measures behind a split, one at a time."""

import math
from collections.abc import Iterable, Mapping
from typing import TypeVar

from toolz import frequencies

from foldtree._core.checks import amount
from foldtree._core.counts import Counts, winner
from foldtree._core.errors import DataError, describe
from foldtree._core.impurity import entropy_mass, gini_mass
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.settings import Names, Splits
from foldtree._core.values import name_of
from foldtree._data.columns import columns_of
from foldtree._data.labels import checked_labels, weighed
from foldtree._grow.build import prepare
from foldtree._grow.options import Options, with_criterion
from foldtree._grow.split_rules import NO_SPLIT
from foldtree._grow.splitter import best_offer
from foldtree._targets.labels import Criterion

L = TypeVar("L")


@public
def majority(labels: Iterable[L]) -> L:
    """Give the commonest label. A tie goes to the first in label order.

    >>> ft.majority(["b", "a", "b"]), ft.majority([1, 0])
    ('b', 0)
    """
    if not (counts := _counted(labels)):
        raise DataError("There are no labels, so there is no majority. Give at least one.")
    return winner(counts)


@public
def gini(labels: Iterable[object]) -> float:
    """Give the chance that two draws from these labels, or from a `Counts`, differ.

    >>> ft.gini(["one", "one"]), ft.gini(["one", "two"])
    (0.0, 0.5)
    """
    counts = _counted(labels)
    return float(gini_mass(counts.weights) / counts.total) if counts else 0.0


@public
def entropy(labels: Iterable[object], *, base: float = 2) -> float:
    """Give the entropy of these labels, or of a `Counts`, in bits unless `base` says otherwise.

    >>> ft.entropy(["one", "two"]), round(ft.entropy(["one", "two"], base=math.e), 4)
    (1.0, 0.6931)
    """
    counts, unit = _counted(labels), _bits_per_unit(base)
    return float(entropy_mass(counts.weights) / counts.total / unit) if counts else 0.0


@public
def split_impurity(
    samples: Iterable[Sample[object, L]],
    feature: str | int,
    *,
    criterion: Criterion[L] = "gini",
    splits: Splits = "multiway",
    categorical: Names = (),
    base: float = 2,
) -> float:
    """Give the mean impurity of the branches of the split that `build` would make on a feature.

    >>> round(ft.split_impurity(ft.golf(), "outlook"), 4)
    0.3429
    """
    before, drop, _ = _measure(samples, feature, criterion, splits, categorical, base)
    return max(before - drop, 0.0) if isinstance(criterion, str) else before - drop


@public
def gain(
    samples: Iterable[Sample[object, L]],
    feature: str | int,
    *,
    criterion: Criterion[L] = "entropy",
    splits: Splits = "multiway",
    categorical: Names = (),
    base: float = 2,
) -> float:
    """Give the drop in impurity from the split that `build` would make on a feature.

    With `criterion="gain_ratio"` it is divided by the entropy of the branches' sizes.

    >>> round(ft.gain(ft.golf(), "outlook"), 4)
    0.2467
    """
    _, drop, spread = _measure(samples, feature, criterion, splits, categorical, base)
    drop = max(drop, 0.0) if isinstance(criterion, str) else drop
    return drop / spread if criterion == "gain_ratio" and spread else drop


def _measure(
    samples: Iterable[Sample[object, L]],
    feature: str | int,
    criterion: Criterion[L],
    splits: Splits,
    categorical: Names,
    base: float,
) -> tuple[float, float, float]:
    """Give the impurity before the split, its gain and its spread, in the unit of `base`."""
    table, name, unit = weighed(columns_of(samples)), name_of(feature), _bits_per_unit(base)
    table.column(name, "feature")
    options = Options(
        splits=splits,
        categorical=categorical,
        ignore=frozenset(table.columns) - {name},
    )
    examples, task = prepare(table, with_criterion(options, criterion).named_in(table))
    tally = task.target.tally(examples)
    offer = best_offer(examples, tally, name, task)
    unit = unit if criterion in ("entropy", "gain_ratio") else 1.0
    drop = 0.0 if offer.gain == NO_SPLIT else offer.gain
    return (
        task.target.mass(tally) / task.target.votes(tally) / unit,
        drop / unit,
        offer.spread / unit,
    )


def _counted(labels: Iterable[L]) -> Counts[L]:
    if isinstance(labels, Counts):
        return labels
    if isinstance(labels, Mapping):  # Reading it as an iterable would count each key once.
        raise DataError(f"Expected labels, not {describe(labels)}. Wrap a tally in Counts.")
    if not isinstance(labels, Iterable):
        raise DataError(f"Expected an iterable of labels, not {describe(labels)}.")
    return Counts(frequencies(checked_labels(labels)))


def _bits_per_unit(base: float) -> float:
    if amount("base", base) <= 1:
        raise DataError(f"base must be more than 1, such as 2 or math.e, not {describe(base)}.")
    return math.log2(base)
