"""Weight per label."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from enum import Enum
from typing import Any, Generic, TypeVar, final

from attrs import frozen

from foldtree._core.checks import amount
from foldtree._core.conditions import same
from foldtree._core.errors import DataError, describe
from foldtree._core.intervals import standard_errors
from foldtree._core.public import public
from foldtree._core.tolerance import first_best
from foldtree._core.values import in_order

L = TypeVar("L")
M = TypeVar("M")
L_co = TypeVar("L_co", covariant=True)


@public
@final
@frozen(init=False, eq=False, repr=False)
class Counts(Generic[L_co]):
    """Weight per label, in label order. A label with no weight is left out, and reads as 0.

    >>> counts = ft.Counts({"yes": 2, "no": 1}) + ft.Counts({"yes": 1})
    >>> counts, counts["maybe"], counts.total, counts.probabilities["yes"]
    (Counts({'no': 1, 'yes': 3}), 0.0, 4.0, 0.75)
    """

    labels: tuple[L_co, ...]
    weights: tuple[float, ...]

    def __init__(self, weights: Mapping[L_co, float] | Iterable[tuple[L_co, float]] = ()) -> None:
        summed: dict[L_co, float] = {}
        for label, weight in _pairs(weights):
            if weight := amount(f"The weight of {describe(label)}", weight):
                summed[label] = summed.get(label, 0.0) + weight
        try:
            labels = tuple(in_order(summed))
        except (TypeError, AttributeError):
            raise DataError(
                f"The labels {describe(list(summed))} have no order. Give them all one kind."
            ) from None
        _set_labels(self, labels)
        _set_weights(self, tuple(summed[label] for label in labels))

    @property
    def total(self) -> float:
        """The weight of all labels together."""
        return math.fsum(self.weights)

    @property
    def probabilities(self) -> Mapping[L_co, float]:
        """Each label's share of the total. Any other label reads as 0, or as NaN with no total."""
        total = self.total
        return _ZeroByDefault((label, weight / total) for label, weight in self.items())

    def interval(self, label: object, confidence: float = 0.95) -> tuple[float, float]:
        """Give Wilson's interval for a label's share, reading the weights as numbers of rows.

        >>> [round(end, 3) for end in ft.Counts({"late": 71, "ok": 209}).interval("late")]
        [0.206, 0.308]
        """
        return self._reach(label, standard_errors(confidence))

    def _reach(self, label: object, z: float) -> tuple[float, float]:
        if not (total := self.total):
            return 0.0, 1.0
        own = self[label]
        middle, reach = own + z * z / 2, z * math.sqrt(own / total * (total - own) + z * z / 4)
        low, high = ((middle + by) / (total + z * z) for by in (-reach, reach))
        return max(low, 0.0) if own else 0.0, min(high, 1.0) if own < total else 1.0

    def items(self) -> tuple[tuple[L_co, float], ...]:
        """Pair each label with its weight, in label order."""
        return tuple(zip(self.labels, self.weights, strict=True))

    def keys(self) -> tuple[L_co, ...]:
        """Give the labels, so that `dict(counts)` works."""
        return self.labels

    def __getitem__(self, label: object) -> float:
        if label in self.labels:
            return self.weights[self.labels.index(label)]
        return _respelled(self.labels, self.weights, label)

    def __iter__(self) -> Iterator[L_co]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def __add__(self, other: Counts[M]) -> Counts[L_co | M]:
        if not isinstance(other, Counts):
            return NotImplemented
        return Counts[L_co | M]([*self.items(), *other.items()])

    # Equality ignores order: an Enum's labels, loaded as plain values, keep the Enum's order.
    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Counts):
            return NotImplemented
        if self.labels == other.labels:
            return self.weights == other.weights
        return dict(self.items()) == dict(other.items())

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __repr__(self) -> str:
        pairs = (f"{label!r}: {repr(weight).removesuffix('.0')}" for label, weight in self.items())
        return f"Counts({{{', '.join(pairs)}}})"


def _pairs(weights: Any) -> list[tuple[Any, object]]:
    """Read a mapping, anything else with `items`, such as other counts, or plain pairs."""
    try:
        given = weights.items() if hasattr(weights, "items") else weights
        pairs = [(label, weight) for label, weight in given]
        dict(pairs)  # Every label must hash.
    except (TypeError, ValueError) as error:
        raise DataError(
            f"Counts takes a weight for each label, such as {{'yes': 2}}, not {describe(weights)}."
        ) from error
    return pairs


@public
class _ZeroByDefault(dict[L, float]):
    def __missing__(self, label: Hashable) -> float:
        return _respelled(self, self.values(), label) if self else math.nan


def _respelled(labels: Iterable[object], weights: Iterable[float], label: object) -> float:
    """Give the weight of an Enum member that is named by its value, or the reverse, or else 0."""
    if isinstance(label, Enum) or isinstance(next(iter(labels), None), Enum):
        return next((n for one, n in zip(labels, weights, strict=True) if same(label, one)), 0.0)
    return 0.0


_set_labels = vars(Counts)["labels"].__set__
_set_weights = vars(Counts)["weights"].__set__


def ordered_counts(labels: tuple[L, ...], weights: tuple[float, ...]) -> Counts[L]:
    """Make counts without checks, from positive floats that are already in label order."""
    counts: Counts[Any] = object.__new__(Counts)
    _set_labels(counts, labels)
    _set_weights(counts, weights)
    return counts


def winner(votes: Counts[L]) -> L:
    """Give the label with the most weight. A tie goes to the first in label order."""
    return votes.labels[first_best(votes.weights, max(votes.weights))]
