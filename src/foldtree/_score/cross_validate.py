"""Estimating how well a way of making trees does on samples that it has not seen."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from statistics import fmean, pstdev
from typing import Generic, TypeVar, final

import numpy as np
from attrs import frozen

from foldtree._core.checks import whole_number
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.label_answer import LabelAnswer
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import splits_by_feature
from foldtree._core.summary import Summary
from foldtree._core.tree import (
    BaseLeaf,
    BaseSplit,
    Node,
    RegressionTree,
    Tree,
    nodes,
)
from foldtree._core.values import name_of
from foldtree._data.columns import Columns, Dataset, columns_of, dataset_of
from foldtree._data.encoding import Ranks
from foldtree._data.labels import weighed
from foldtree._grow.engine import weights_of
from foldtree._kernel.dtypes import Flags
from foldtree._score.evaluate import evaluated
from foldtree._score.evaluation import (
    Evaluation,
    RegressionEvaluation,
    pooled,
    regression_pooled,
    regression_report,
    report,
)
from foldtree._score.folds import (
    FoldSplitter,
    Strata,
    contents_of,
    label_strata,
    number_strata,
    ranked_option,
    rows_where,
    training_part,
)

X = TypeVar("X")
L = TypeVar("L")
N = TypeVar("N", bound=Node)
L_co = TypeVar("L_co", covariant=True)


@public
@final
@frozen
class CrossValidation(Generic[L_co]):
    """The scores of the trees that a learner made, each on the fold that it was not given."""

    folds: tuple[Evaluation[L_co], ...]
    leaves: tuple[int, ...]
    """The number of leaves of each fold's tree."""

    @property
    def accuracy(self) -> float:
        """The mean of the folds' accuracies."""
        return fmean(fold.accuracy for fold in self.folds)

    @property
    def spread(self) -> float:
        """The standard deviation of the folds' accuracies."""
        return pstdev(fold.accuracy for fold in self.folds)

    @property
    def balanced_accuracy(self) -> float:
        """That of `pooled`, since a single fold may lack a rare label."""
        return self.pooled.balanced_accuracy

    @property
    def baseline(self) -> float:
        """The accuracy of always guessing the commonest label."""
        return self.pooled.baseline

    @property
    def auc(self) -> float:
        """The mean of the folds' AUCs, or that of `pooled` if each fold has only one label."""
        known = [auc for fold in self.folds if not math.isnan(auc := fold.auc)]
        return fmean(known) if known else self.pooled.auc

    @property
    def brier(self) -> float:
        """The Brier score of `pooled`."""
        return self.pooled.brier

    @property
    def pooled(self) -> Evaluation[L_co]:
        """All the folds added up, so that every sample is counted once."""
        return pooled(self.folds)

    def __str__(self) -> str:
        return self._report(html=False)

    def _repr_html_(self) -> str:
        return self._report(html=True)

    def _report(self, html: bool) -> str:
        remark = f"± {self.spread:.1%} over {len(self.folds)} folds"
        sizes = _sizes(self.leaves)
        return report(self.pooled, self.accuracy, remark, sizes, auc=self.auc, html=html)


@public
@final
@frozen
class RegressionCrossValidation:
    """The scores of the trees that a learner made, each on the fold that it was not given."""

    folds: tuple[RegressionEvaluation, ...]
    leaves: tuple[int, ...]
    """The number of leaves of each fold's tree."""

    @property
    def r2(self) -> float:
        """That of `pooled`, since a small fold's own mean is a poor baseline."""
        return self.pooled.r2

    @property
    def spread(self) -> float:
        """The standard deviation of the folds' `d2`, which without an exposure is R²."""
        return float(np.std([fold.d2 for fold in self.folds]))

    @property
    def d2(self) -> float:
        """That of `pooled`."""
        return self.pooled.d2

    @property
    def rmse(self) -> float:
        """That of `pooled`."""
        return self.pooled.rmse

    @property
    def mae(self) -> float:
        """That of `pooled`."""
        return self.pooled.mae

    @property
    def baseline(self) -> float:
        """The RMSE of always guessing the mean."""
        return self.pooled.baseline

    @property
    def pooled(self) -> RegressionEvaluation:
        """All the folds added up, so that every sample is counted once."""
        return regression_pooled(self.folds)

    def __str__(self) -> str:
        return self._report(html=False)

    def _repr_html_(self) -> str:
        return self._report(html=True)

    def _report(self, html: bool) -> str:
        remark = f"± {self.spread:.3f} over {len(self.folds)} folds"
        return regression_report(self.pooled, remark, _sizes(self.leaves), html=html)


def _sizes(leaves: tuple[int, ...]) -> tuple[str, str, str]:
    least, most = min(leaves), max(leaves)
    return "leaves", f"{fmean(leaves):.1f}", f"{least} to {most}" * (least < most)


@public
def cross_validate(
    samples: Iterable[Sample[X, L]],
    learner: Callable[[Dataset[X, L]], Tree[X, L]],
    *,
    folds: int = 5,
    seed: int = 0,
    group: str | None = None,
    time: str | None = None,
) -> CrossValidation[L]:
    """Deal the samples into folds, and score on each the tree that `learner` makes from the rest.

    Every fold gets its share of each label. The folds depend on `seed` and on what the samples
    hold, never on their order. A sample goes whole into one fold, with its copies, and
    with the rows that seem to be the same person's.

    Args:
        group: A feature whose rows stay in one fold. `learn` and `build` never ask about it.
        time: An ordered feature. Each fold is then scored by a tree learned from earlier rows.

    >>> result = ft.cross_validate(ft.golf(), lambda days: ft.build(days, max_depth=0), folds=2)
    >>> round(result.accuracy, 3), result.leaves
    (0.643, (1, 1))
    """
    trials = list(
        _trials(samples, learner, folds, seed, group, time, LabelAnswer.task, label_strata)
    )
    scores = tuple(evaluated(tree, dataset_of(rest), warns=False) for tree, rest in trials)
    return CrossValidation(scores, tuple(_leaf_count(tree) for tree, _ in trials))


@public
def regression_cross_validate(
    samples: Iterable[Sample[X, L]],
    learner: Callable[[Dataset[X, L]], RegressionTree[X]],
    *,
    folds: int = 5,
    seed: int = 0,
    group: str | None = None,
    time: str | None = None,
) -> RegressionCrossValidation:
    """Do as `foldtree.cross_validate` does. Every fold gets its share of low and high values."""
    trials = list(_trials(samples, learner, folds, seed, group, time, Summary.task, number_strata))
    scores = tuple(evaluated(tree, dataset_of(rest), warns=False) for tree, rest in trials)
    return RegressionCrossValidation(scores, tuple(_leaf_count(tree) for tree, _ in trials))


def _leaf_count(tree: Node) -> int:
    return sum(isinstance(node, BaseLeaf) for node in nodes(tree))


def _trials(
    samples: Iterable[Sample[X, L]],
    learner: Callable[[Dataset[X, L]], N],
    folds: int,
    seed: int,
    group: str | None,
    time: str | None,
    task: str,
    read: Callable[[Columns], Strata],
) -> Iterator[tuple[N, Columns]]:
    """Yield each fold's tree, which is of the kind asked for, and the samples held out from it."""
    folds, seed = whole_number("folds", folds, at_least=2), whole_number("seed", seed, at_least=0)
    if not callable(learner):
        raise _not_a_learner(f"is {describe(learner)}")
    table = weighed(columns_of(samples))
    groups, moments = ranked_option(table, group, "group"), ranked_option(table, time, "time")
    group = None if group is None else name_of(group)
    outcomes, lacking = read(table)
    splitter = FoldSplitter.of(contents_of(table, group), outcomes, weights_of(table), groups)
    splits = (
        _by_chance(splitter, folds, seed)
        if moments is None
        else _by_time(moments, splitter, folds, group)
    )
    for is_given, is_held_out in splits:
        tree = learner(dataset_of(training_part(table, is_given, group, lacking(is_given))))
        _check(tree, group, task)
        yield tree, rows_where(table, is_held_out)


def _check(tree: Node, group: str | None, task: str) -> None:
    if not isinstance(tree, BaseSplit | BaseLeaf) or tree.answer.task != task:
        raise _not_a_learner(f"returned {describe(tree)}")
    if group in splits_by_feature(tree):
        raise DataError(
            *(f"The learner's tree asks about {describe(group)}, which ", Option("group")),
            *(" names. Have it leave that out, with ", Option("ignore", [group]), "."),
        )


def _by_chance(splitter: FoldSplitter, folds: int, seed: int) -> list[tuple[Flags, Flags]]:
    if len(splitter) < folds:
        noun = "samples" if splitter.groups is None else "groups or distinct samples"
        raise DataError(
            Option("folds"),
            f" is {folds}, which is more than the number of {noun}, {len(splitter)}."
            " Use fewer folds, or more samples.",
        )
    dealt = splitter.dealt(folds, seed)
    return [(dealt != fold, dealt == fold) for fold in range(folds)]


def _by_time(
    moments: Ranks, splitter: FoldSplitter, folds: int, group: str | None
) -> Iterator[tuple[Flags, Flags]]:
    """Cut the rows into one more period than there are folds. Rows of one moment stay together."""
    counts = np.bincount(moments.codes, minlength=moments.size + 1)
    if counts[-1] or moments.size <= folds or moments.kind in ("bool", "text", "uuid"):
        raise DataError(
            Option("time"),
            " needs a date or a number in every sample, with more different values than the"
            f" {folds} folds. Convert that feature, drop the samples that lack it, or use fewer"
            " folds.",
        )
    steps = np.arange(1, folds + 1)
    firsts = (counts.cumsum() - counts / 2).searchsorted(steps * len(moments.codes) / (folds + 1))
    firsts = np.clip(np.maximum.accumulate(firsts - steps), 0, moments.size - folds - 1) + steps
    periods = firsts.searchsorted(moments.codes, side="right")
    for period in steps.tolist():
        is_given, is_held_out = periods < period, periods == period
        if group is not None and splitter.groups is not None:
            is_given &= ~np.isin(splitter.groups, splitter.groups[is_held_out])
        if not is_given.any():
            both = Option("group"), " and ", Option("time")
            raise DataError("Every earlier group is in a later fold too. Keep one of ", *both, ".")
        yield is_given, is_held_out


def _not_a_learner(fault: str) -> DataError:
    return DataError(
        "learner must be a function from samples to a tree of this kind, such as learn, but it"
        f" {fault}."
    )
