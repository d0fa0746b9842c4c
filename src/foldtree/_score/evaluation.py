"""Scoring a tree on samples whose labels are known."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Final, Generic, TypeVar, final

import numpy as np
from attrs import field, frozen
from toolz import groupby

from foldtree._core.counts import Counts
from foldtree._core.display import counted, show_name, show_number, show_value, show_weight
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import scan
from foldtree._core.summary import Summary, show_mean
from foldtree._core.tables import Rows, aligned, html_table
from foldtree._core.tree import AnyTree, RegressionTree, Tree, checked, checked_regression, nodes
from foldtree._core.values import in_order
from foldtree._data.columns import Columns, columns_of, dataset_of
from foldtree._data.labels import weighed
from foldtree._kernel.dtypes import Floats
from foldtree._predict.assignment import Assignment, assign
from foldtree._predict.records import Query
from foldtree._targets.observed import (
    counts_by_node,
    observed_labels,
    observed_values,
    summaries_by,
    weights_by,
    weights_or_ones,
)

L_co = TypeVar("L_co", covariant=True)
X = TypeVar("X")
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
    """For each node where samples ended, its training counts and theirs."""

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

        With more than two labels it is the mean of each against the rest, and with one it is NaN.
        """
        cells: dict[L_co, list[tuple[float, float, float]]] = {}
        for trained, actual in self._by_node:
            shares, total = trained.probabilities, actual.total
            for label in {*trained, *actual}:
                own = actual[label]
                cells.setdefault(label, []).append((shares[label], own, total - own))
        totals = dict(zip(self.labels, self._actual(), strict=True))
        present = [label for label in cells if totals[label]]
        if len(present) < 2:
            return math.nan
        whole = self.total
        return fmean(_auc(cells[label], totals[label], whole - totals[label]) for label in present)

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
        return self._scaled(math.fsum(errors) / self.total) if self._by_node else math.nan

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


def _auc(cells: Iterable[tuple[float, float, float]], having: float, lacking: float) -> float:
    """Take each node's share, and its weight with and without the label. A tie counts as half."""
    by_share = groupby(lambda cell: cell[0], (cell for cell in cells if cell[0]))
    wrong = above = ranked = 0.0  # Pairs in the wrong order, and the weights of the higher shares.
    for share in sorted(by_share, reverse=True):
        own, others = (math.fsum(cell[at] for cell in by_share[share]) for at in (1, 2))
        wrong += own * (above + others / 2)
        ranked, above = ranked + own, above + others
    wrong += (having - ranked) * (above + lacking) / 2  # All other nodes tie, at a share of 0.
    return min(max(1 - _share(wrong, having * lacking), 0.0), 1.0)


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

    @property
    def total(self) -> float:
        """The weight of all the samples."""
        return self.actual.weight

    @property
    def baseline(self) -> float:
        """The `rmse` of always guessing the mean of these samples."""
        return self.actual.spread

    @property
    def r2(self) -> float:
        """The share of the baseline's squared error that is saved: 1 or 0 if it has none."""
        if not self.baseline:
            return float(not self.rmse)
        return 1 - (ratio := self.rmse / self.baseline) * ratio

    def __str__(self) -> str:
        return regression_report(self, self.r2, counted(self.total, "row"))

    def _repr_html_(self) -> str:
        return regression_report(self, self.r2, counted(self.total, "row"), html=True)


@public
def evaluate(tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]]) -> Evaluation[L]:
    """Compare each sample's `best_guess` with its label, counting the sample by its weight.

    >>> evaluation = ft.evaluate(ft.build(ft.golf(), max_depth=1), ft.golf())
    >>> round(evaluation.accuracy, 3), evaluation.recall[False], evaluation.confusion
    (0.714, 0.6, ((3.0, 2.0), (2.0, 7.0)))
    """
    return scored(checked(tree), weighed(columns_of(samples)), warns=True)


def scored(tree: AnyTree, parts: Columns, *, warns: bool) -> Evaluation[Any]:
    """Evaluate on weighed samples. `warns` is for samples that look like the wrong ones."""
    actual = observed_labels(tree, parts, warns=warns)
    assignment, size = assign(tree, dataset_of(parts), warns=warns), len(actual.labels)
    found = list(nodes(tree))
    guesses = assignment.per_row(actual.positions([node.label for node in found]), np.intp)
    confusion = weights_by(actual.codes * size + guesses, actual.weights, size * size)
    rows = tuple(map(tuple, confusion.reshape(size, size).tolist()))
    pairs = zip(found, counts_by_node(assignment, actual), strict=True)
    by_node = tuple((node.counts, counts) for node, counts in pairs if counts)
    return Evaluation(
        actual.labels, rows, *_fallbacks(assignment, actual.weights), _by_node=by_node
    )


@public
def regression_evaluate(
    tree: RegressionTree[X], samples: Iterable[Sample[X | Query, object]]
) -> RegressionEvaluation:
    """Compare each sample's `best_guess` with its target, counting the sample by its weight."""
    return regression_scored(checked_regression(tree), weighed(columns_of(samples)), warns=True)


def regression_scored(
    tree: RegressionTree[Any], parts: Columns, *, warns: bool
) -> RegressionEvaluation:
    """Evaluate on weighed samples. `warns` is for samples that look like the wrong ones."""
    values, weights = observed_values(parts), weights_or_ones(parts)
    assignment = assign(tree, dataset_of(parts), warns=warns)
    guesses = assignment.per_row((node.value for node in nodes(tree)), np.float64)

    def summary(numbers: Floats) -> Summary:
        is_even = (weights == weights[0]).all()  # Sorted, sums round alike in any order of rows.
        order = numbers.argsort() if is_even else np.lexsort((weights, numbers))
        keys = np.zeros(len(numbers), np.intp)
        return summaries_by(keys, numbers.take(order), weights.take(order), 1)[0]

    halves = summary(np.abs(values / 2 - guesses / 2))  # A whole error could overflow.
    rmse, mae = 2 * math.hypot(halves.mean, halves.spread), 2 * halves.mean
    return RegressionEvaluation(summary(values), rmse, mae, *_fallbacks(assignment, weights))


def _fallbacks(assignment: Assignment, weights: Floats) -> tuple[Counts[str], Counts[str]]:
    """Weigh, by feature, the rows that stopped at an unseen value and those at a missing one."""
    asked = [one.feature for one in scan(assignment.tree)]
    features = sorted({feature for feature in asked if feature is not None})
    place: dict[str | None, int] = {feature: at for at, feature in enumerate(features)}
    size = len(features)
    keys = assignment.per_row((place.get(feature, -1) for feature in asked), np.intp)
    keys[list(assignment.unseen)] += size
    sums = weights_by(keys[keys >= 0], weights[keys >= 0], 2 * size).tolist()
    return (
        Counts(zip(features, sums[size:], strict=True)),
        Counts(zip(features, sums[:size], strict=True)),
    )


def pooled(evaluations: Sequence[Evaluation[L]]) -> Evaluation[L]:
    """Add evaluations up, as if all their samples had been scored together."""
    labels = in_order({label for one in evaluations for label in one.labels})
    position = {label: at for at, label in enumerate(labels)}
    confusion = np.zeros((len(labels), len(labels)))
    for one in evaluations:
        places = [position[label] for label in one.labels]
        confusion[np.ix_(places, places)] += one.confusion
    by_node = tuple(pair for one in evaluations for pair in one._by_node)
    rows = tuple(map(tuple, confusion.tolist()))
    return Evaluation(tuple(labels), rows, *_pooled_fallbacks(evaluations), _by_node=by_node)


def regression_pooled(evaluations: Sequence[RegressionEvaluation]) -> RegressionEvaluation:
    """Add evaluations up, as if all their samples had been scored together."""
    actual = sum((one.actual for one in evaluations), Summary())
    shares = [(one.total / actual.weight, one) for one in evaluations]
    rmse = math.hypot(*(math.sqrt(share) * one.rmse for share, one in shares))
    mae = math.fsum(share * one.mae for share, one in shares)
    return RegressionEvaluation(actual, rmse, mae, *_pooled_fallbacks(evaluations))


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
        plain = scores._scaled(1 - math.fsum((one / scores.total) ** 2 for one in actual))
        summary.append(("Brier score", f"{brier:.3f}", f"{plain:.3f} from the overall shares"))
    head, labels = _summary([*summary, *more], scores, html), list(_label_rows(scores))
    if html:
        return head + html_table(labels[0], labels[1:])
    return "\n".join([head, "", *aligned(labels)])


def regression_report(
    scores: RegressionEvaluation, r2: float, remark: str, *more: Sequence[str], html: bool = False
) -> str:
    """Write the scores, and then `more` rows like theirs."""
    summary = [
        ("R²", f"{r2:.3f}" if r2 > -1000 else show_number(r2), remark),
        ("RMSE", show_number(scores.rmse), ""),
        ("MAE", show_number(scores.mae), ""),
        ("baseline RMSE", show_number(scores.baseline), f"always {show_mean(scores.actual)}"),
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
