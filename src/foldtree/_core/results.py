"""The three ways that a record's walk down a tree can end, for each kind of tree."""

import math
from collections.abc import Iterable
from typing import Any, Final, Generic, TypeAlias, TypeVar, cast, final

from attrs import field, frozen

from foldtree._core.answer import Answer
from foldtree._core.conditions import Condition
from foldtree._core.counts import Counts
from foldtree._core.errors import DataError, describe
from foldtree._core.intervals import standard_errors
from foldtree._core.label_answer import LabelAnswer
from foldtree._core.public import public
from foldtree._core.scan import Place
from foldtree._core.summary import Summary

L = TypeVar("L")
L_co = TypeVar("L_co", covariant=True)


class LabelResult(Generic[L_co]):
    """A value that reports one node of a classification tree."""

    __slots__ = ()

    @property
    def answer(self: Any) -> LabelAnswer[L_co]:
        """That node's answer."""
        label = self.fallback if hasattr(self, "fallback") else self.label
        return LabelAnswer(label, self.counts, self.counts, getattr(self, "overridden", False))

    def interval(self, label: object = None, confidence: float = 0.95) -> tuple[float, float]:
        """Give an interval for the true share of a label, by default the node's own.

        It is wider than that of `counts`, since the same rows chose the questions that lead here.

        >>> [round(end, 2) for end in ft.rules(ft.build(ft.golf()))[0].interval()]
        [0.31, 1.0]
        """
        answer, z = self.answer, standard_errors(confidence, _way_to(self))
        return answer.counts._reach(answer.label if label is None else label, z)


class NumberResult:
    """A value that reports one node of a regression tree."""

    __slots__ = ()

    @property
    def answer(self: Any) -> Answer[float]:
        """That node's answer."""
        return cast("Summary", self.summary)  # Every subclass has that field.

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Give an interval for the true mean or rate, which allows for the choice of questions."""
        summary, z = cast("Summary", self.answer), standard_errors(confidence, _way_to(self))
        return summary.reach(z) or (-math.inf, math.inf)


def _way_to(result: Any) -> Iterable[Condition]:
    return cast(
        "Iterable[Condition]", result.path if hasattr(result, "path") else result.conditions
    )


@public
@final
@frozen
class Predicted(LabelResult[L_co], Generic[L_co]):
    """The record reached a leaf. `path` holds the conditions that it met on the way."""

    label: L_co
    counts: Counts[L_co]
    path: tuple[Condition, ...]
    leaf: int = field(default=-1, eq=False)
    """The leaf's position in `leaves` and `rules`. It is -1 in a value made without one."""
    overridden: bool = False


@public
@final
@frozen
class Unseen(LabelResult[L_co], Generic[L_co]):
    """No branch takes the record's `value`. `fallback` is the label of the split that asked."""

    feature: str
    value: object
    fallback: L_co
    counts: Counts[L_co]
    path: tuple[Condition, ...]
    overridden: bool = field(default=False, repr=False, kw_only=True)


@public
@final
@frozen
class Missing(LabelResult[L_co], Generic[L_co]):
    """The record has no value for `feature`, and every sample that reached that split had one."""

    feature: str
    fallback: L_co
    counts: Counts[L_co]
    path: tuple[Condition, ...]
    overridden: bool = field(default=False, repr=False, kw_only=True)


Prediction: TypeAlias = Predicted[L] | Unseen[L] | Missing[L]


@public
@final
@frozen
class RegressionPredicted(NumberResult):
    """The record reached the leaf at position `leaf` of `leaves`, whose mean is `value`."""

    value: float
    summary: Summary
    path: tuple[Condition, ...]
    leaf: int = field(default=-1, eq=False)


@public
@final
@frozen
class RegressionUnseen(NumberResult):
    """No branch takes the record's `value`. `fallback` is the mean of the split that asked."""

    feature: str
    value: object
    fallback: float
    summary: Summary
    path: tuple[Condition, ...]


@public
@final
@frozen
class RegressionMissing(NumberResult):
    """The record has no value for `feature`, and every sample that reached that split had one."""

    feature: str
    fallback: float
    summary: Summary
    path: tuple[Condition, ...]


RegressionPrediction: TypeAlias = RegressionPredicted | RegressionUnseen | RegressionMissing

AnyPrediction: TypeAlias = Prediction[object] | RegressionPrediction

PREDICTED: Final = (Predicted, RegressionPredicted)
UNSEEN: Final = (Unseen, RegressionUnseen)
MISSING: Final = (Missing, RegressionMissing)


def checked_prediction(prediction: AnyPrediction) -> AnyPrediction:
    """Give back a prediction of either kind, or refuse what isn't one."""
    if not isinstance(prediction, (*PREDICTED, *UNSEEN, *MISSING)):
        raise DataError(f"Expected a prediction, as from predict, not {describe(prediction)}.")
    return prediction


def result_at(place: Place, value: object) -> AnyPrediction:
    """Give the result of a walk that ends at a leaf, or at a split with no branch for `value`."""
    answer: Any = place.node.answer  # Its kind is tested here, once for all of prediction.
    classes: Any = RegressionPredicted, RegressionUnseen, RegressionMissing
    held, by_hand = (answer.guess, answer, place.path), {}
    if isinstance(answer, LabelAnswer):
        classes = Predicted, Unseen, Missing
        held, by_hand = (answer.label, answer.counts, place.path), {"overridden": answer.overridden}
    predicted, unseen, missing = classes
    if (feature := place.feature) is None:
        result: object = predicted(*held, place.leaf, **by_hand)
    elif value is None:
        result = missing(feature, *held, **by_hand)
    else:
        result = unseen(feature, value, *held, **by_hand)
    return cast("AnyPrediction", result)  # Each of those classes is one.


def outcome_of(prediction: AnyPrediction) -> str:
    """Name the way in which a walk ended: "predicted", "unseen" or "missing"."""
    return type(prediction).__name__.lower()
