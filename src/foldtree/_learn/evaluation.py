"""A confusion matrix, and the scores that follow from it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Final, Generic, TypeVar, final
from unicodedata import east_asian_width

from attrs import frozen

from foldtree._core.counts import Counts
from foldtree._core.words import show_name, show_value, show_weight

L_co = TypeVar("L_co", covariant=True)

_WIDEST_MATRIX: Final = 12
"""With more labels than this, the printed table leaves the confusion matrix out."""


@final
@frozen
class Evaluation(Generic[L_co]):
    """How a tree's best guesses compare with the true labels. Amounts are weights of samples.

    >>> print(ft.evaluate(ft.build(ft.golf(), max_depth=1), ft.golf()))
    accuracy           71.4%  (10 of 14)
    balanced accuracy  68.9%
    majority baseline  64.3%  (always True)
    <BLANKLINE>
    actual  rows  precision  recall  → False  → True
    False      5      60.0%   60.0%        3       2
    True       9      77.8%   77.8%        2       7
    """

    labels: tuple[L_co, ...]
    """Every label of the tree or of the samples, in label order."""
    confusion: tuple[tuple[float, ...], ...]
    """A row for each true label and a column for each guessed one, in the order of `labels`."""
    unseen: Counts[str]
    """By feature, the samples whose prediction was `Unseen`. They are scored by their fallback."""
    missing: Counts[str]
    """The same for `Missing`."""

    @property
    def total(self) -> float:
        """The weight of all the samples."""
        return math.fsum(self._actual())

    @property
    def accuracy(self) -> float:
        """The share of the samples that were guessed right."""
        return _share(math.fsum(self._right()), self.total)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the labels that some sample has."""
        pairs = zip(self._right(), self._actual(), strict=True)
        return fmean(right / actual for right, actual in pairs if actual)

    @property
    def baseline(self) -> float:
        """The accuracy of always guessing the commonest label of these samples."""
        return _share(max(self._actual()), self.total)

    @property
    def precision(self) -> Mapping[L_co, float]:
        """For each label, the share of its guesses that were right: 0 if it was never guessed."""
        return dict(zip(self.labels, map(_share, self._right(), self._guessed()), strict=True))

    @property
    def recall(self) -> Mapping[L_co, float]:
        """For each label, the share of its samples that were guessed right: 0 if it has none."""
        return dict(zip(self.labels, map(_share, self._right(), self._actual()), strict=True))

    def __str__(self) -> str:
        right = f"{show_weight(math.fsum(self._right()))} of {show_weight(self.total)}"
        return report(self, self.accuracy, right)

    def _right(self) -> list[float]:
        return [row[at] for at, row in enumerate(self.confusion)]

    def _actual(self) -> list[float]:
        return list(map(math.fsum, self.confusion))

    def _guessed(self) -> list[float]:
        return list(map(math.fsum, zip(*self.confusion, strict=True)))


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def report(scores: Evaluation[object], accuracy: float, remark: str, *more: Sequence[str]) -> str:
    """Write the scores, then `more` rows like theirs, then a table with a row for each label."""
    actual = scores._actual()
    commonest = show_value(scores.labels[actual.index(max(actual))])
    summary = [
        ("accuracy", f"{accuracy:.1%}", remark),
        ("balanced accuracy", f"{scores.balanced_accuracy:.1%}", ""),
        ("majority baseline", f"{scores.baseline:.1%}", f"always {commonest}"),
        *more,
        *_fallback_rows("unseen values", scores.unseen),
        *_fallback_rows("missing values", scores.missing),
    ]
    lines = zip(_aligned([row[:2] for row in summary]), summary, strict=True)
    remarked = [f"{line}  ({row[2]})" if row[2] else line for line, row in lines]
    return "\n".join([*remarked, "", *_aligned(list(_label_rows(scores)))])


def _fallback_rows(title: str, by_feature: Counts[str]) -> Iterator[Sequence[str]]:
    if by_feature:
        parts = (f"{show_name(name)}: {show_weight(one)}" for name, one in by_feature.items())
        yield title, show_weight(by_feature.total), ", ".join(parts)


def _label_rows(scores: Evaluation[object]) -> Iterator[Sequence[str]]:
    names = list(map(show_value, scores.labels))
    shown = len(names) if len(names) <= _WIDEST_MATRIX else 0
    yield "actual", "rows", "precision", "recall", *(f"→ {name}" for name in names[:shown])
    for at, (row, guessed) in enumerate(zip(scores.confusion, scores._guessed(), strict=True)):
        actual = math.fsum(row)
        shares = (f"{row[at] / whole:.1%}" if whole else "-" for whole in (guessed, actual))
        yield names[at], show_weight(actual), *shares, *map(show_weight, row[:shown])


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Pad cells into columns: the first to the left, and the rest to the right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        yield "  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])])


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)
