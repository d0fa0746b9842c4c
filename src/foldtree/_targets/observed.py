"""The true outcomes of some samples, and the answers that they add up to in a finished tree."""

import math
from collections.abc import Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from itertools import compress
from typing import Any, Final, Protocol, Self, TypeVar

import numpy as np
from attrs import evolve, frozen

from foldtree._core.answer import Answer
from foldtree._core.counts import Counts, ordered_counts, winner
from foldtree._core.errors import DataError, describe, warn
from foldtree._core.label_answer import LabelAnswer
from foldtree._core.labels import labels_of
from foldtree._core.scan import scan
from foldtree._core.summary import SetValue, Summary
from foldtree._core.tables import Rows
from foldtree._core.tree import Node
from foldtree._core.values import in_order, kind_of
from foldtree._data.arrays import Coded, Numbers, coded, packed
from foldtree._data.columns import Column, Columns, take
from foldtree._data.labels import MAX_LABELS, check_label_count, checked_labels
from foldtree._kernel.dtypes import Array, Floats, Ints
from foldtree._predict.assignment import Assignment
from foldtree._predict.records import usable
from foldtree._targets.totals import Sums, Totals, exact_sums

A = TypeVar("A", bound=Answer[object], covariant=True)

_ROUNDING: Final = 1e-9
"""Sums of the same rows in another order differ by less than this share."""


class Observed(Protocol[A]):
    """The outcomes of some rows, read for one kind of answer."""

    @property
    def weights(self) -> Floats:
        """How many rows each stands for."""

    def take(self, rows: Ints) -> Self:
        """Keep these rows."""

    def totals(self, assignment: Assignment) -> Totals:
        """Sum up the rows that end at each node."""

    def answers(self, totals: Totals) -> Sequence[A]:
        """Say what each node's rows hold, whatever it answered. `totals` may be of more rows."""

    def recounted(self, tree: Node, totals: Totals, keeps: bool) -> Sequence[A]:
        """Give each node's answer from the rows that reach it, or keep them if none changed."""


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

    def take(self, rows: Ints) -> Self:
        return evolve(self, codes=self.codes.take(rows), weights=self.weights.take(rows))

    def answers(self, totals: Totals) -> Sequence[LabelAnswer[object]]:
        found = self.counts(totals)
        return [LabelAnswer(winner(one) if one else None, one, one) for one in found]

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

    def recounted(self, tree: Node, totals: Totals, keeps: bool) -> Sequence[LabelAnswer[object]]:
        old: list[Any] = [one.node.answer for one in scan(tree)]  # They hold labels.
        new = self.counts(totals)
        if keeps and all(map(_same_counts, (one.counts for one in old), new)):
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


class Fit(Protocol):
    """Sums that score a tree by another loss than the squared error."""

    @property
    def d2(self) -> float:
        """The share of the baseline's loss that is saved."""

    @property
    def baseline(self) -> float:
        """The baseline's root mean squared error."""

    def __add__(self, other: Self) -> Self: ...

    def lines(self) -> Rows:
        """Give a title, a figure and a remark for each score."""


@frozen(eq=False)
class ObservedNumbers:
    """What a regression should have predicted for some samples."""

    values: Floats
    weights: Floats

    def take(self, rows: Ints) -> Self:
        return evolve(self, values=self.values.take(rows), weights=self.weights.take(rows))

    def totals(self, assignment: Assignment) -> Totals:
        return self._by(assignment.ends, len(scan(assignment.tree)))

    def _by(self, keys: Ints, size: int) -> Totals:
        sums = partial(exact_sums, keys, size, self.weights)
        columns = zip(sums(), sums(self.values), sums(self.values, self.values), strict=True)
        return [dict(zip(("weight", "sum", "squares"), own, strict=True)) for own in columns]

    def summary(self) -> Summary:
        """Sum up all the rows."""
        return _summary_of(self._by(np.zeros(len(self.values), np.intp), 1)[0])

    def answers(self, totals: Totals) -> Sequence[Summary]:
        return list(map(_summary_of, totals))

    def recounted(self, tree: Node, totals: Totals, keeps: bool) -> Sequence[Summary]:
        old: list[Any] = [one.node.answer for one in scan(tree)]  # They are summaries.
        new = self.trained(totals)
        if keeps and all(map(_same_summary, (one.learned for one in old), new)):
            return old

        def answer(was: Summary, now: Summary) -> Summary:
            if was.overridden:
                return SetValue.of(was.mean, now)
            return now if now.weight else evolve(now, mean=was.mean)

        return list(map(answer, old, new))

    def trained(self, totals: Totals) -> Sequence[Summary]:
        """Give the answers that a tree would have, if it had grown from the rows."""
        return self.answers(totals)

    def expected(self, guesses: Floats) -> Floats:
        """Give each row's value, as its node's guess has it."""
        return guesses

    def fit(self, expected: Floats) -> Fit | None:
        """Score the expected values by the kind's own loss, unless that is the squared error."""
        return None


def _summary_of(sums: Sums) -> Summary:
    if not (weight := Fraction(sums["weight"])):
        return Summary()
    mean = sums["sum"] / weight
    above, below = (sums["squares"] / weight - mean * mean).as_integer_ratio()
    # The root is taken among ints, since the variance may be beyond the floats.
    return Summary(float(weight), float(mean), math.isqrt(above * below << 128) / (below << 64))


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
    if not (is_finite := np.isfinite(values := as_floats(table.labels))).all():
        (label,) = take(table.labels, [row := int(is_finite.argmin())])
        raise DataError(
            f"The label of sample {row} is {describe(label)}, and a regression needs a finite"
            " number. Correct that sample or drop it."
        )
    return values


def as_floats(given: Column) -> Floats:
    """Give a column's numbers, and NaN for anything else."""
    if isinstance(column := packed(given, widen=True), Coded):
        return np.array(list(map(_as_float, column.categories)), np.float64).take(column.codes)
    if column.values.dtype.kind == "M":
        return np.full(len(column), np.nan)
    values = column.values.astype(np.float64, copy=False)
    return values if column.missing is None else np.where(column.missing, np.nan, values)


def _as_float(label: object) -> float:
    number = usable(label)
    return float(Decimal(number)) if isinstance(number, int | float | Decimal) else math.nan


def _same_counts(old: Counts[object], new: Counts[object]) -> bool:
    pairs = ((weight, new[label]) for label, weight in old.items())
    return len(old) == len(new) and all(math.isclose(*pair, rel_tol=_ROUNDING) for pair in pairs)


def _same_summary(old: Summary, new: Summary) -> bool:
    slack = old.spread * _ROUNDING + 4 * math.ulp(old.mean)
    gap = max(abs(old.mean - new.mean), abs(old.spread - new.spread))
    sizes = (old.weight, new.weight), (old.exposure, new.exposure)
    is_as_large = all(math.isclose(*pair, rel_tol=_ROUNDING) for pair in sizes)
    return is_as_large and (gap <= slack or not new.weight)
