"""The three ways that a record's walk down a tree can end, for each kind of tree."""

from typing import Final, Generic, TypeAlias, TypeVar, final

from attrs import field, frozen

from foldtree._core.appended import with_appended_fields
from foldtree._core.conditions import Condition
from foldtree._core.counts import Counts
from foldtree._core.errors import DataError, describe
from foldtree._core.public import public
from foldtree._core.summary import Summary

L = TypeVar("L")
L_co = TypeVar("L_co", covariant=True)


@public
@final
@with_appended_fields
@frozen
class Predicted(Generic[L_co]):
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
class Unseen(Generic[L_co]):
    """No branch takes the record's `value`. `fallback` is the label of the split that asked."""

    feature: str
    value: object
    fallback: L_co
    counts: Counts[L_co]
    path: tuple[Condition, ...]


@public
@final
@frozen
class Missing(Generic[L_co]):
    """The record has no value for `feature`, and every sample that reached that split had one."""

    feature: str
    fallback: L_co
    counts: Counts[L_co]
    path: tuple[Condition, ...]


Prediction: TypeAlias = Predicted[L] | Unseen[L] | Missing[L]


@public
@final
@frozen
class RegressionPredicted:
    """The record reached the leaf at position `leaf` of `leaves`, whose mean is `value`."""

    value: float
    summary: Summary
    path: tuple[Condition, ...]
    leaf: int = field(default=-1, eq=False)


@public
@final
@frozen
class RegressionUnseen:
    """No branch takes the record's `value`. `fallback` is the mean of the split that asked."""

    feature: str
    value: object
    fallback: float
    summary: Summary
    path: tuple[Condition, ...]


@public
@final
@frozen
class RegressionMissing:
    """The record has no value for `feature`, and every sample that reached that split had one."""

    feature: str
    fallback: float
    summary: Summary
    path: tuple[Condition, ...]


RegressionPrediction: TypeAlias = RegressionPredicted | RegressionUnseen | RegressionMissing

AnyPrediction: TypeAlias = Prediction[object] | RegressionPrediction

PREDICTED: Final = (Predicted, RegressionPredicted)
UNSEEN: Final = (Unseen, RegressionUnseen)
LABELLED: Final = (Predicted, Unseen, Missing)
MEASURED: Final = (RegressionPredicted, RegressionUnseen, RegressionMissing)


def checked_prediction(prediction: AnyPrediction) -> AnyPrediction:
    """Give back a prediction of either kind, or refuse what isn't one."""
    if not isinstance(prediction, LABELLED) and not isinstance(prediction, MEASURED):
        raise DataError(f"Expected a prediction, as from predict, not {describe(prediction)}.")
    return prediction
