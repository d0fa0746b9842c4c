"""The scores of a tree, how those of several sets of samples add up, and how they print."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from operator import add, itemgetter
from statistics import fmean
from typing import Final, Generic, TypeVar, final

import numpy as np
from attrs import field, frozen
from toolz import groupby

from foldtree._core.counts import Counts
from foldtree._core.display import counted, show_name, show_number, show_value, show_weight
from foldtree._core.public import public
from foldtree._core.summary import Summary
from foldtree._core.tables import Rows, aligned, html_table
from foldtree._core.values import in_order
from foldtree._score.gains import Band, Gain, auc_of, gains_of, ks_of, ranked
from foldtree._targets.observed import (
    Fit,
)

L_co = TypeVar("L_co", covariant=True)
L = TypeVar("L")


_WIDEST_MATRIX: Final = 12
"""With more labels than this, the printed table leaves the confusion matrix out."""


@public
@final
@frozen
class Evaluation(Generic[L_co]):
    """How a tree's best guesses compare with the true labels. Amounts are weights of samples.

    >>> print(ft.evaluate(ft.build(ft.golf(), max_depth=1), ft.golf()))
    accuracy           71.4%  (10 of 14)
    balanced accuracy  68.9%
    majority baseline  64.3%  (always True)
    AUC                0.778
    Brier score        0.171  (0.230 from the overall shares)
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
    _by_node: tuple[tuple[Counts[L_co], Counts[L_co]], ...] = field(
        default=(), eq=False, repr=False, kw_only=True, alias="_by_node"
    )
    """For each node where samples ended, the nearest training counts on its path, and theirs."""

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

    @property
    def auc(self) -> float:
        """The chance that a sample with a label gets a higher share of it than one without.

        With more than two labels it is the mean of each against the rest. It is NaN with one label,
        or if some sample reaches no node with counts.
        """
        return self._over_labels(auc_of)

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov distance between the shares of samples with a label and without.

        It is averaged over the labels, or NaN, as `auc` is.
        """
        return self._over_labels(ks_of)

    @property
    def gains(self) -> Mapping[L_co, tuple[Gain, ...]]:
        """For each label, a line for each share of it that the tree gives, from the highest down.

        >>> top = ft.evaluate(ft.build(ft.golf(), max_depth=1), ft.golf()).gains[False][0]
        >>> top.predicted, top.rows, top.captured
        (0.6, 5.0, 0.6)
        """
        bands = self._bands()
        return {label: gains_of(bands.get(label, [])) for label in self.labels}

    def _over_labels(self, score: Callable[[Sequence[Band]], float]) -> float:
        present = [one for one in self._bands().values() if any(band.outcome for band in one)]
        return fmean(map(score, present)) if len(present) > 1 else math.nan

    def _bands(self) -> dict[L_co, list[Band]]:
        """Rank the samples by each label's share, visiting only the labels that a node has."""
        if not self._has_shares():
            return {}
        found: dict[L_co, list[Band]] = {label: [] for label in self.labels}
        for trained, actual in self._by_node:
            shares, total = trained.probabilities, actual.total
            for label in {*trained, *actual}:
                found[label].append(Band(shares[label], total, actual[label]))
        whole = math.fsum(actual.total for _, actual in self._by_node)
        for bands in found.values():
            if (rest := whole - math.fsum(one.rows for one in bands)) > 0:
                bands.append(Band(0.0, rest, 0.0))
        return {label: ranked(bands) for label, bands in found.items()}

    def _has_shares(self) -> bool:
        return bool(self._by_node) and all(trained for trained, _ in self._by_node)

    @property
    def brier(self) -> float:
        """The mean squared error of the shares, summed over the labels, or halved for two."""
        errors = (
            weight * (squares - 2 * shares[label] + 1)
            for trained, actual in self._by_node
            for shares in [trained.probabilities]
            for squares in [math.fsum(share * share for share in shares.values())]
            for label, weight in actual.items()
        )
        return self._scaled(math.fsum(errors) / self.total) if self._has_shares() else math.nan

    def _plain_brier(self) -> float:
        """Give the Brier score of answering with the overall shares."""
        return self._scaled(1 - math.fsum((one / self.total) ** 2 for one in self._actual()))

    def _scaled(self, squared_error: float) -> float:
        return squared_error / 2 if len(self.labels) <= 2 else squared_error

    def __str__(self) -> str:
        return self._report(html=False)

    def _repr_html_(self) -> str:
        return self._report(html=True)

    def _report(self, *, html: bool) -> str:
        right = f"{show_weight(math.fsum(self._right()))} of {show_weight(self.total)}"
        return report(self, self.accuracy, right, html=html)

    def _right(self) -> list[float]:
        return [row[at] for at, row in enumerate(self.confusion)]

    def _actual(self) -> list[float]:
        return list(map(math.fsum, self.confusion))

    def _guessed(self) -> list[float]:
        return list(map(math.fsum, zip(*self.confusion, strict=True)))


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@public
@final
@frozen
class RegressionEvaluation:
    """How a tree's best guesses compare with the true targets. A sample counts by its weight."""

    actual: Summary
    """The targets of the samples."""
    rmse: float
    """The root of the mean squared error."""
    mae: float
    """The mean absolute error."""
    unseen: Counts[str]
    """By feature, the samples whose prediction was `Unseen`. They are scored by their fallback."""
    missing: Counts[str]
    """The same for `Missing`."""
    _bands: tuple[tuple[float, float, float], ...] = field(
        default=(), eq=False, repr=False, kw_only=True, alias="_bands"
    )
    """The fields of a `Band` for each node where samples ended."""
    _fit: Fit | None = field(default=None, repr=False, kw_only=True, alias="_fit")
    """The scores by the tree's own loss, unless that is the squared error."""

    @property
    def total(self) -> float:
        """The weight of all the samples."""
        return self.actual.weight

    @property
    def gains(self) -> tuple[Gain, ...]:
        """A line for each value that the tree gives, from the highest down."""
        return gains_of(ranked(map(Band._make, self._bands)))

    @property
    def baseline(self) -> float:
        """The `rmse` of always guessing the mean, or the overall rate, of these samples."""
        return self._fit.baseline if self._fit else self.actual.spread

    @property
    def expected(self) -> float:
        """The sum of the predictions, each times its exposure, to set beside `actual.events`."""
        return math.fsum(guess * exposure for guess, exposure, _ in self._bands)

    @property
    def d2(self) -> float:
        """The share of the baseline's deviance that is saved: Poisson's for rates, or else `r2`."""
        return self._fit.d2 if self._fit else self.r2

    @property
    def r2(self) -> float:
        """The share of the baseline's squared error that is saved: 1 or 0 if it has none."""
        if not self.baseline:
            return float(not self.rmse)
        return 1 - (ratio := self.rmse / self.baseline) * ratio

    def __str__(self) -> str:
        return regression_report(self, counted(self.total, "row"))

    def _repr_html_(self) -> str:
        return regression_report(self, counted(self.total, "row"), html=True)


def pooled(evaluations: Sequence[Evaluation[L]]) -> Evaluation[L]:
    """Add evaluations up, as if all their samples had been scored together."""
    labels = in_order({label for one in evaluations for label in one.labels})
    position = {label: at for at, label in enumerate(labels)}
    confusion = np.zeros((len(labels), len(labels)))
    for one in evaluations:
        places = [position[label] for label in one.labels]
        confusion[np.ix_(places, places)] += one.confusion
    alike = groupby(itemgetter(0), (pair for one in evaluations for pair in one._by_node))
    by_node = tuple((key, reduce(add, map(itemgetter(1), own))) for key, own in alike.items())
    rows = tuple(map(tuple, confusion.tolist()))
    return Evaluation(tuple(labels), rows, *_pooled_fallbacks(evaluations), _by_node=by_node)


def regression_pooled(evaluations: Sequence[RegressionEvaluation]) -> RegressionEvaluation:
    """Add evaluations up, as if all their samples had been scored together."""
    actual = sum((one.actual for one in evaluations), Summary())
    shares = [(one.total / actual.weight, one) for one in evaluations]
    rmse = math.hypot(*(math.sqrt(share) * one.rmse for share, one in shares))
    mae = math.fsum(share * one.mae for share, one in shares)
    joined = ranked(Band(*band) for one in evaluations for band in one._bands)
    bands = tuple((one.predicted, one.rows, one.outcome) for one in joined)
    fits = [one._fit for one in evaluations if one._fit]
    fit, fallbacks = reduce(add, fits) if fits else None, _pooled_fallbacks(evaluations)
    return RegressionEvaluation(actual, rmse, mae, *fallbacks, _bands=bands, _fit=fit)


def _pooled_fallbacks(
    evaluations: Sequence[Evaluation[object] | RegressionEvaluation],
) -> tuple[Counts[str], Counts[str]]:
    return (
        Counts(pair for one in evaluations for pair in one.unseen.items()),
        Counts(pair for one in evaluations for pair in one.missing.items()),
    )


def report(
    scores: Evaluation[object],
    accuracy: float,
    remark: str,
    *more: Sequence[str],
    auc: float | None = None,
    html: bool = False,
) -> str:
    """Write the scores, then `more` rows like theirs, then a table with a row for each label."""
    actual, auc, brier = scores._actual(), scores.auc if auc is None else auc, scores.brier
    commonest = show_value(scores.labels[actual.index(max(actual))])
    summary: list[Sequence[str]] = [
        ("accuracy", f"{accuracy:.1%}", remark),
        ("balanced accuracy", f"{scores.balanced_accuracy:.1%}", ""),
        ("majority baseline", f"{scores.baseline:.1%}", f"always {commonest}"),
    ]
    if not math.isnan(auc):
        summary.append(("AUC", f"{auc:.3f}", ""))
    if not math.isnan(brier):
        plain = scores._plain_brier()
        summary.append(("Brier score", f"{brier:.3f}", f"{plain:.3f} from the overall shares"))
    head, labels = _summary([*summary, *more], scores, html), list(_label_rows(scores))
    if html:
        return head + html_table(labels[0], labels[1:])
    return "\n".join([head, "", *aligned(labels)])


def regression_report(
    scores: RegressionEvaluation, remark: str, *more: Sequence[str], html: bool = False
) -> str:
    """Write the scores, and then `more` rows like theirs."""
    saved = f"{scores.d2:.3f}" if scores.d2 > -1000 else show_number(scores.d2)
    if scores._fit:
        return _summary([("D²", saved, remark), *scores._fit.lines(), *more], scores, html)
    summary = [
        ("R²", saved, remark),
        ("RMSE", show_number(scores.rmse), ""),
        ("MAE", show_number(scores.mae), ""),
        ("baseline RMSE", show_number(scores.baseline), f"always {scores.actual.shown}"),
    ]
    return _summary([*summary, *more], scores, html)


def _summary(rows: Rows, scores: Evaluation[object] | RegressionEvaluation, html: bool) -> str:
    """Write rows of a title, a figure and a remark, and then those of the fallbacks."""
    rows = [
        *rows,
        *_fallback_rows("unseen values", scores.unseen),
        *_fallback_rows("missing values", scores.missing),
    ]
    if html:
        return html_table((), rows, left=(0, 2))
    remarked = [(title, figure, remark and f"({remark})") for title, figure, remark in rows]
    return "\n".join(aligned(remarked, left=(0, 2)))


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
