"""Checking the labels and weights of samples."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Final

from foldtree._core.dataset import Parts
from foldtree._core.errors import DataError, describe
from foldtree._core.kinds import unify
from foldtree._core.values import Kind, plain

MAX_LABELS: Final = 1_000
LIGHTEST: Final = 1e-100
HEAVIEST: Final = 1e100
"""Products of two weights within these limits neither overflow nor vanish."""


def label_values(labels: Iterable[object]) -> tuple[Kind | None, list[Any]]:
    """Give the labels' kind and their one spelling, refusing mixed or unsupported kinds."""
    return unify(labels, "The label", "Give every label the same kind.")


def checked_labels(labels: Iterable[object]) -> list[Any]:
    """Give labels in their one spelling, refusing missing ones too."""
    _, unified = label_values(labels)
    if None in unified:
        raise missing_label(unified.index(None))
    return unified


def missing_label(position: int) -> DataError:
    """Word the refusal of a sample that has no label."""
    return DataError(f"The label of sample {position} is missing. Label that sample or drop it.")


def check_label_count(count: int) -> None:
    """Refuse more distinct labels than a classification can use."""
    if count > MAX_LABELS:
        raise DataError(
            f"There are {count:,} distinct labels, and the limit is {MAX_LABELS:,}. The label looks"
            " like a measurement or an id: choose another column, or group it into classes."
        )


def checked_weight(weight: object, position: int) -> float:
    """Give a sample's weight as a float, or refuse it."""
    number = plain(weight)
    if isinstance(number, int | float | Decimal) and (
        number == 0 or (0 < number < 2**400 and LIGHTEST <= float(number) <= HEAVIEST)
    ):
        return float(number)
    raise DataError(
        f"The weight of sample {position} is {describe(weight)}. A weight is a number of rows:"
        f" 0, or a finite positive number (from {LIGHTEST} to {HEAVIEST})."
    )


def weighed(parts: Parts, *, needs_labels: bool = True) -> Parts:
    """Check the weights and drop the samples that have none, refusing to be left with nothing."""
    if not len(parts.labels):
        raise DataError(
            "There are no samples. Give at least one; an iterator can be read only once."
        )
    if not len((kept := without_weightless(parts, needs_labels=needs_labels)).labels):
        raise DataError(
            "Every weight is zero, so there are no samples. Give one a positive weight."
        )
    return kept


def without_weightless(parts: Parts, *, needs_labels: bool = True) -> Parts:
    """Check the weights and drop the samples that have none, which may be all."""
    if parts.weights is None or not len(parts.weights):
        return parts
    weights = _checked_weights(tuple(parts.weights))
    parts = Parts(parts.columns, parts.labels, weights, parts.records)
    if all(weights):
        return parts
    if needs_labels:  # Once samples are dropped, a refusal could no longer name the right one.
        for position, (label, weight) in enumerate(zip(parts.labels, weights, strict=True)):
            if weight and plain(label) is None:
                raise missing_label(position)
    return parts.take([row for row, one in enumerate(weights) if one])


def _checked_weights(weights: tuple[Any, ...]) -> tuple[float, ...]:
    # Plain numbers that are all in range, as most are, need no call for each row.
    if set(map(type, weights)) <= {int, float} and LIGHTEST <= min(weights) <= max(weights) < 1e99:
        floats = tuple(map(float, weights))
        if sum(floats) > 0:  # `min` and `max` can pass over a NaN, but a sum cannot.
            return floats
    return tuple(checked_weight(weight, row) for row, weight in enumerate(weights))
