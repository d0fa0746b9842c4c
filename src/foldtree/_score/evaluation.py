"""Scoring a tree on samples whose labels are known."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Final, Generic, TypeVar, cast, final, overload

import numpy as np
from attrs import evolve, field, frozen

from foldtree._core.counts import Counts
from foldtree._core.display import counted, show_name, show_number, show_value, show_weight
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import scan
from foldtree._core.summary import Summary, show_mean
from foldtree._core.tables import Rows, aligned, html_table
from foldtree._core.tree import AnyTree, RegressionTree, Tree, checked, checked_regression
from foldtree._core.values import Value, in_order
from foldtree._data.columns import Columns, columns_of, dataset_of
from foldtree._data.labels import weighed
from foldtree._kernel.dtypes import Floats
from foldtree._predict.assignment import Assignment, assign
from foldtree._predict.records import Query
from foldtree._score.gains import Band, Gain, auc_of, gains_of, ks_of, ranked
from foldtree._score.groups import rows_by
from foldtree._targets.observed import (
    ObservedLabels,
    ObservedNumbers,
    counts_by_node,
    observed_labels,
    observed_numbers,
    summaries_by,
    weights_by,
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


@overload
def evaluate(
    tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]], *, by: None = None
) -> Evaluation[L]: ...
@overload
def evaluate(
    tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]], *, by: str | int
) -> Mapping[Value | None, Evaluation[L]]: ...
@public
def evaluate(
    tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]], *, by: str | int | None = None
) -> Evaluation[L] | Mapping[Value | None, Evaluation[L]]:
    """Compare each sample's `best_guess` with its label, counting the sample by its weight.

    `by` names a feature, and gives an evaluation for each of its values.

    >>> evaluation = ft.evaluate(ft.build(ft.golf(), max_depth=1), ft.golf())
    >>> round(evaluation.accuracy, 3), evaluation.recall[False], evaluation.confusion
    (0.714, 0.6, ((3.0, 2.0), (2.0, 7.0)))
    """
    tree, table = checked(tree), weighed(columns_of(samples))
    if by is None:
        return scored(tree, table, warns=True)
    groups, actual = rows_by(table, by), observed_labels(tree, table)
    walk = assign(tree, dataset_of(table))
    return {
        one: _scores(
            walk.at(rows), evolve(actual, codes=actual.codes[rows], weights=actual.weights[rows])
        )
        for one, rows in groups.items()
    }


def scored(tree: AnyTree, parts: Columns, *, warns: bool) -> Evaluation[Any]:
    """Evaluate on weighed samples. `warns` is for samples that look like the wrong ones."""
    actual = observed_labels(tree, parts, warns=warns)
    return _scores(assign(tree, dataset_of(parts), warns=warns), actual)


def _scores(assignment: Assignment, actual: ObservedLabels) -> Evaluation[Any]:
    size, labels = len(actual.labels), [node.answer.guess for node in assignment.nodes]
    guesses = assignment.per_row(actual.positions(labels), np.intp)
    confusion = weights_by(actual.codes * size + guesses, actual.weights, size * size)
    rows = tuple(map(tuple, confusion.reshape(size, size).tolist()))
    trained: list[Counts[object]] = []
    for place in scan(assignment.tree):
        own = cast("AnyTree", place.node).counts  # As `actual` has labels.
        trained.append(own if own or not place.parent else trained[place.parent.number])
    pairs = zip(trained, counts_by_node(assignment, actual), strict=True)
    by_node = tuple(pair for pair in pairs if pair[1])
    return Evaluation(
        actual.labels, rows, *_fallbacks(assignment, actual.weights), _by_node=by_node
    )


@overload
def regression_evaluate(
    tree: RegressionTree[X], samples: Iterable[Sample[X | Query, object]], *, by: None = None
) -> RegressionEvaluation: ...
@overload
def regression_evaluate(
    tree: RegressionTree[X], samples: Iterable[Sample[X | Query, object]], *, by: str | int
) -> Mapping[Value | None, RegressionEvaluation]: ...
@public
def regression_evaluate(
    tree: RegressionTree[X],
    samples: Iterable[Sample[X | Query, object]],
    *,
    by: str | int | None = None,
) -> RegressionEvaluation | Mapping[Value | None, RegressionEvaluation]:
    """Compare each sample's `best_guess` with its target, counting the sample by its weight.

    `by` names a feature, and gives an evaluation for each of its values.
    """
    tree, table = checked_regression(tree), weighed(columns_of(samples))
    if by is None:
        return regression_scored(tree, table, warns=True)
    groups, actual = rows_by(table, by), observed_numbers(tree, table)
    walk = assign(tree, dataset_of(table))
    return {one: _errors(walk.at(rows), actual.take(rows)) for one, rows in groups.items()}


def regression_scored(
    tree: RegressionTree[Any], parts: Columns, *, warns: bool
) -> RegressionEvaluation:
    """Evaluate on weighed samples. `warns` is for samples that look like the wrong ones."""
    actual = observed_numbers(tree, parts)
    return _errors(assign(tree, dataset_of(parts), warns=warns), actual)


def _errors(assignment: Assignment, actual: ObservedNumbers) -> RegressionEvaluation:
    values, weights = actual.values, actual.weights
    predicted = np.array([node.answer.guess for node in assignment.nodes], np.float64)

    def summary(numbers: Floats) -> Summary:
        is_even = (weights == weights[0]).all()  # Sorted, sums round alike in any order of rows.
        order = numbers.argsort() if is_even else np.lexsort((weights, numbers))
        keys = np.zeros(len(numbers), np.intp)
        return summaries_by(keys, numbers.take(order), weights.take(order), 1)[0]

    halves = summary(np.abs(values / 2 - predicted.take(assignment.ends) / 2))  # Or overflow.
    rmse, mae = 2 * math.hypot(halves.mean, halves.spread), 2 * halves.mean
    ending = summaries_by(assignment.ends, values, weights, len(predicted))
    pairs = zip(predicted.tolist(), ending, strict=True)
    bands = tuple((guess, one.weight, one.weight * one.mean) for guess, one in pairs if one.weight)
    fallbacks = _fallbacks(assignment, weights)
    return RegressionEvaluation(summary(values), rmse, mae, *fallbacks, _bands=bands)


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
    bands = tuple(band for one in evaluations for band in one._bands)
    return RegressionEvaluation(actual, rmse, mae, *_pooled_fallbacks(evaluations), _bands=bands)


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
