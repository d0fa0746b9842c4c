"""The three ways that a walk down a tree can end."""

import re
from typing import Final, Generic, TypeAlias, TypeVar, assert_never, final

from attrs import frozen

from foldtree._core.conditions import Condition, merged
from foldtree._core.counts import Counts, verdict
from foldtree._core.errors import DataError, describe
from foldtree._core.words import show_name, show_value

L = TypeVar("L")
L_co = TypeVar("L_co", covariant=True)

# Text that stops a walk is often a number, date or bool that was never converted: show its quotes.
_UNCONVERTED: Final = re.compile(r"[-+.]?\d|(True|False)$")


@final
@frozen
class Predicted(Generic[L_co]):
    """The record reached a leaf. `path` holds the conditions that it met on the way."""

    label: L_co
    counts: Counts[L_co]
    path: tuple[Condition, ...]


@final
@frozen
class Unseen(Generic[L_co]):
    """No branch takes the record's `value`. `fallback` is the label of the split that asked."""

    feature: str
    value: object
    fallback: L_co
    counts: Counts[L_co]
    path: tuple[Condition, ...]


@final
@frozen
class Missing(Generic[L_co]):
    """The record has no value for `feature`, and every sample that reached that split had one."""

    feature: str
    fallback: L_co
    counts: Counts[L_co]
    path: tuple[Condition, ...]


Prediction: TypeAlias = Predicted[L] | Unseen[L] | Missing[L]


def best_guess(prediction: Prediction[L]) -> L:
    """Give the predicted label, or the fallback where the walk stopped early.

    >>> ft.best_guess(ft.predict(ft.build(ft.golf()), {"outlook": "foggy"}))
    True
    """
    if isinstance(prediction, Predicted):
        return prediction.label
    if not isinstance(prediction, Unseen | Missing):
        raise DataError(f"Expected a prediction, as from predict, not {describe(prediction)}.")
    return prediction.fallback


def explain(prediction: Prediction[object]) -> str:
    """Say in one sentence what was predicted and why.

    >>> tree = ft.build(ft.golf())
    >>> ft.explain(ft.predict(tree, {"outlook": "sunny", "windy": True}))
    'False (2 of 2), because outlook is sunny and windy is True.'
    >>> ft.explain(ft.predict(tree, {"outlook": "foggy"}))
    'True (9 of 14) as a fallback, because outlook is foggy, which training never saw.'
    """
    guess = verdict(best_guess(prediction), prediction.counts)
    met = " and ".join(map(str, merged(prediction.path)))
    where = f" where {met}" if met else ""
    match prediction:
        case Predicted():
            return f"{guess}, because {met or 'the tree asks no questions'}."
        case Unseen(feature=feature, value=value):
            quoted = type(value) is str and _UNCONVERTED.match(value)
            cause = f"{show_name(feature)} is {repr(value) if quoted else show_value(value)}"
        case Missing(feature=feature):
            cause = f"{show_name(feature)} is missing"
        case _:
            assert_never(prediction)
    return f"{guess} as a fallback, because {cause}, which training never saw{where}."
