"""The true outcomes of some samples, and the answers that they add up to in a finished tree."""

import math
import sys
from collections.abc import Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial, singledispatch
from itertools import compress
from typing import Any, Final, Protocol, Self, TypeVar, cast

import numpy as np
from attrs import evolve, frozen

from foldtree._core.answer import Answer
from foldtree._core.counts import Counts, ordered_counts, winner
from foldtree._core.errors import DataError, describe, warn
from foldtree._core.label_answer import LabelAnswer
from foldtree._core.labels import labels_of
from foldtree._core.scan import scan
from foldtree._core.summary import Summary
from foldtree._core.tree import Node, RegressionTree
from foldtree._core.values import in_order, kind_of
from foldtree._data.arrays import Coded, Numbers, coded, packed
from foldtree._data.columns import Column, Columns, take
from foldtree._data.labels import MAX_LABELS, check_label_count, checked_labels
from foldtree._kernel.dtypes import Array, Floats, Ints
from foldtree._predict.assignment import Assignment
from foldtree._predict.records import usable
from foldtree._targets.totals import Sums, Totals, exact_sums, reaching

A = TypeVar("A", bound=Answer[object], covariant=True)

_ROUNDING: Final = 1e-9
"""Sums of the same rows in another order differ by less than this share."""

_LARGEST: Final = sys.float_info.max


class Observed(Protocol[A]):
    """The outcomes of some rows, read for one kind of answer."""

    def totals(self, assignment: Assignment) -> Totals:
        """Sum up the rows that end at each node."""

    def recounted(self, tree: Node, totals: Totals) -> Sequence[A]:
        """Give each node's answer, or its own if nothing changed. `totals` may be of more rows."""


@singledispatch
def observed(answer: Answer[object], tree: Any, table: Columns) -> Observed[Any]:
    """Read weighed samples for a tree whose root has this answer. Each kind registers its way."""
    raise DataError(f"A tree that holds {describe(answer)} can't be counted on samples.")


@observed.register
def _(answer: LabelAnswer, tree: Any, table: Columns) -> Observed[Any]:  # type: ignore[type-arg]  # Dispatch needs a bare class.
    return observed_labels(tree, table)


@observed.register
def _(answer: Summary, tree: Any, table: Columns) -> Observed[Any]:
    return ObservedNumbers(observed_values(table), weights_or_ones(table))


@frozen(eq=False)
class ObservedLabels:
    """What some samples should have been labelled."""

    labels: tuple[Any, ...]
    """The tree's and the samples' together, in order, in the tree's spelling if it has one."""
    codes: Ints
    """For each row, a position in `labels`."""
    weights: Floats

    def positions(self, labels: Sequence[object]) -> list[int]:
        """Give the position of each of these labels of the tree."""
        return list(map({label: at for at, label in enumerate(self.labels)}.__getitem__, labels))

    def totals(self, assignment: Assignment) -> Totals:
        found: list[Sums] = [{} for _ in scan(assignment.tree)]
        keys = assignment.ends * (width := len(self.labels)) + self.codes
        cells = np.arange(min(len(found) * width, len(keys) + 1))
        if len(cells) > len(keys):  # A cell for every node and label would be more than the rows.
            cells, keys = np.unique(keys, return_inverse=True)
        sums = exact_sums(keys, len(cells), self.weights)
        for cell, weight in compress(zip(cells.tolist(), sums, strict=True), sums):
            found[cell // width][self.labels[cell % width]] = weight
        return found

    def counts(self, totals: Totals) -> list[Counts[Any]]:
        """Make counts of each node's sums, which may have labels that these rows lack."""
        labels = list(self.labels)
        if new := list({label for sums in totals for label in sums}.difference(labels)):
            check_label_count(len(new))
            labels = _together(labels, new)
        position = {label: at for at, label in enumerate(labels)}.__getitem__
        return [
            ordered_counts(own, tuple(float(sums[label]) for label in own))
            for sums in totals
            for own in [tuple(sorted(sums, key=position))]
        ]

    def recounted(self, tree: Node, totals: Totals) -> Sequence[LabelAnswer[object]]:
        old: list[Any] = [one.node.answer for one in scan(tree)]  # They hold labels.
        new = self.counts(reaching(tree, totals))
        if all(map(_same_counts, (one.counts for one in old), new)):
            return old
        factors = {label: old[0].votes[label] / n for label, n in old[0].counts.items()}
        # As in `build`, the votes add up to the number of rows.
        all_votes = math.fsum(n * factors.get(label, 1) for label, n in new[0].items())
        scale = new[0].total / (all_votes or 1)

        def answer(was: LabelAnswer[object], counts: Counts[object]) -> LabelAnswer[object]:
            pairs = ((label, n * factors.get(label, 1) * scale) for label, n in counts.items())
            voted = {label: vote for label, vote in pairs if vote}
            votes = ordered_counts(tuple(voted), tuple(voted.values()))
            label = winner(votes) if votes and not was.overridden else was.label
            return LabelAnswer(label, counts, votes, was.overridden)

        return list(map(answer, old, new))


@frozen(eq=False)
class ObservedNumbers:
    """What a regression should have predicted for some samples."""

    values: Floats
    weights: Floats

    def take(self, rows: Ints) -> Self:
        return evolve(self, values=self.values.take(rows), weights=self.weights.take(rows))

    def totals(self, assignment: Assignment) -> Totals:
        sums = partial(exact_sums, assignment.ends, len(scan(assignment.tree)), self.weights)
        columns = zip(sums(), sums(self.values), sums(self.values, self.values), strict=True)
        return [dict(zip(("weight", "sum", "squares"), own, strict=True)) for own in columns]

    def summaries(self, totals: Totals) -> list[Summary]:
        """Make a summary of each node's sums."""
        return list(map(_summary_of, totals))

    def recounted(self, tree: Node, totals: Totals) -> Sequence[Summary]:
        old: list[Any] = [one.node.answer for one in scan(tree)]  # They are summaries.
        new = self.summaries(reaching(tree, totals))
        if all(map(_same_summary, old, new)):
            return old
        pairs = zip(old, new, strict=True)
        return [now if now.weight else Summary(0.0, was.mean, 0.0) for was, now in pairs]


def _summary_of(sums: Sums) -> Summary:
    if not (weight := Fraction(sums["weight"])):
        return Summary()
    mean = sums["sum"] / weight
    above, below = (sums["squares"] / weight - mean * mean).as_integer_ratio()
    # The root is taken among ints, since the variance may be beyond the floats.
    return Summary(float(weight), float(mean), math.isqrt(above * below << 128) / (below << 64))


def observed_numbers(tree: RegressionTree[Any], table: Columns) -> ObservedNumbers:
    """Read weighed samples for a regression tree, whatever its answers are."""
    return cast("ObservedNumbers", observed(tree.answer, tree, table))  # Or a subclass.


def observed_labels(tree: Node, table: Columns, *, warns: bool = True) -> ObservedLabels:
    """Read weighed samples. `warns` is for samples that share no label with the tree."""
    known = list(labels_of(tree))
    given, codes = _distinct(table.labels)
    given = _respelled(given, known)
    labels = known
    if new := list(set(given).difference(known)):
        check_label_count(len(new))
        labels = _together(known, in_order(new))
    if warns and set(given).isdisjoint(known):
        warn(
            f"The samples' labels, {describe(in_order(new))}, are not among the tree's,"
            f" {describe(known)}, so every answer is wrong. Check the label column's spelling."
        )
    position = {label: at for at, label in enumerate(labels)}
    codes = np.array([position[one] for one in given]).take(codes, mode="clip")
    return ObservedLabels(tuple(labels), codes, weights_or_ones(table))


def weights_by(keys: Ints, weights: Floats, size: int) -> Floats:
    """Add up the weights of each key below `size`, rounding alike whatever the rows' order."""
    if (weights != weights[:1]).any():
        order = weights.argsort()
        keys, weights = keys.take(order), weights.take(order)
    return np.bincount(keys, weights, size).astype(np.float64, copy=False)


def _distinct(labels: Column) -> tuple[list[Any], Ints]:
    """Give the checked labels that occur, and each row's position among them."""
    column = packed(labels)
    if isinstance(column, Numbers) and column.missing is None and _are_small(column.values):
        column = Coded(column.values, tuple(range(MAX_LABELS)))  # They need no sort.
    column = coded(column)
    is_used = np.bincount(column.codes) > 0
    used, codes = np.flatnonzero(is_used), (is_used.cumsum() - 1).take(column.codes, mode="clip")
    try:
        return checked_labels(map(column.categories.__getitem__, used.tolist())), codes
    except DataError:
        # Going through every row lets the refusal name the right one.
        return checked_labels(labels), np.arange(len(labels))


def _are_small(values: Array) -> bool:
    return values.dtype == np.int64 and bool(0 <= values.min() <= values.max() < MAX_LABELS)


def _respelled(given: list[Any], known: list[Any]) -> list[Any]:
    """Spell labels as the tree does, where one side has an Enum and the other its values."""
    if isinstance(known[0], Enum) and not isinstance(given[0], Enum):
        members = {one.value: one for one in [*type(known[0]), *known] if kind_of(one.value)}
        return [members.get(label, label) for label in given]
    if isinstance(given[0], Enum) and not isinstance(known[0], Enum):
        return [label.value if kind_of(label.value) else label for label in given]
    return given


def _together(known: list[Any], new: list[Any]) -> list[Any]:
    try:
        return in_order([*known, *new])
    except (TypeError, AttributeError):
        raise DataError(
            f"The samples have the label {describe(new[0])}, which is of another kind than the"
            f" tree's {describe(known)}. Convert the labels, or check which column is the label."
        ) from None


def weights_or_ones(table: Columns) -> Floats:
    """Give the weights of weighed samples."""
    size = len(table.labels)
    return np.ones(size) if table.weights is None else np.fromiter(table.weights, float, size)


def observed_values(table: Columns) -> Floats:
    """Give the labels of samples as the targets of a regression, refusing all but numbers."""
    column = packed(table.labels, widen=True)
    if isinstance(column, Coded):
        values = np.array(list(map(_as_float, column.categories))).take(column.codes)
    elif column.values.dtype.kind == "M":
        values = np.full(len(column), np.nan)
    else:
        values = column.values.astype(np.float64, copy=False)
        values = values if column.missing is None else np.where(column.missing, np.nan, values)
    if not (is_finite := np.isfinite(values)).all():
        (label,) = take(table.labels, [row := int(is_finite.argmin())])
        raise DataError(
            f"The label of sample {row} is {describe(label)}, and a regression needs a finite"
            " number. Correct that sample or drop it."
        )
    return values


def _as_float(label: object) -> float:
    number = usable(label)
    return float(Decimal(number)) if isinstance(number, int | float | Decimal) else math.nan


def counts_by_node(
    assignment: Assignment, actual: ObservedLabels, *, passing: bool = False
) -> list[Counts[Any]]:
    """Count the rows that end at each node, or with `passing` all those that reach it."""
    totals = actual.totals(assignment)
    return actual.counts(reaching(assignment.tree, totals) if passing else totals)


def summaries_by(keys: Ints, values: Floats, weights: Floats, size: int) -> list[Summary]:
    """Sum up the values of each key below `size`. Their order may change the last digit."""
    low, high = np.full(size, _LARGEST), np.full(size, -_LARGEST)
    np.minimum.at(low, keys, values)
    np.maximum.at(high, keys, values)
    # Around their middle and scaled by a power of two, values neither cancel nor overflow.
    middle = np.where(low == high, low, low / 2 + high / 2)
    scale = np.ldexp(0.5, np.frexp(high / 2 - low / 2)[1]).clip(5e-324)
    scaled = (values - middle.take(keys)) / scale.take(keys)
    weight = np.bincount(keys, weights, size)
    divisor = np.where(weight > 0, weight, 1)
    mean = np.bincount(keys, weights * scaled, size) / divisor
    variance = np.bincount(keys, weights * (scaled - mean.take(keys)) ** 2, size) / divisor
    parts = weight, middle + mean * scale, np.sqrt(variance) * scale
    return list(map(Summary, *(part.tolist() for part in parts)))


def _same_counts(old: Counts[object], new: Counts[object]) -> bool:
    pairs = ((weight, new[label]) for label, weight in old.items())
    return len(old) == len(new) and all(math.isclose(*pair, rel_tol=_ROUNDING) for pair in pairs)


def _same_summary(old: Summary, new: Summary) -> bool:
    slack = old.spread * _ROUNDING + 4 * math.ulp(old.mean)
    gap = max(abs(old.mean - new.mean), abs(old.spread - new.spread))
    return math.isclose(old.weight, new.weight, rel_tol=_ROUNDING) and (
        gap <= slack or not new.weight
    )
