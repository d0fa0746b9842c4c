"""A prediction of either kind, in words and as plain data."""

import re
from typing import Final

from foldtree._core.display import as_json, show_name, show_value
from foldtree._core.errors import DataError, Option
from foldtree._core.public import public
from foldtree._core.regions import merged
from foldtree._core.results import PREDICTED, UNSEEN, AnyPrediction, checked_prediction, outcome_of

# Text that stops a walk is often a number, date or bool that was never converted: show its quotes.
_UNCONVERTED: Final = re.compile(r"[-+.]?\d|(True|False)$")


@public
def explain(prediction: AnyPrediction, *, probability: object = None) -> str:
    """Say in one sentence what was predicted and why. `probability` leads with a label's share.

    >>> tree = ft.build(ft.golf())
    >>> ft.explain(ft.predict(tree, {"outlook": "sunny", "windy": True}))
    'False (2 of 2), because outlook is sunny and windy is True.'
    >>> ft.explain(ft.predict(tree, {"outlook": "foggy"}), probability=False)
    '36% False (5 of 14) as a fallback, because outlook is foggy, which training never saw.'
    """
    met = " and ".join(map(str, merged(checked_prediction(prediction).path)))
    if probability is not None and not prediction.answer.labels:
        raise DataError(Option("probability"), " needs labels. Leave it out for a regression tree.")
    guess = prediction.answer.wording(probability)
    if isinstance(prediction, PREDICTED):
        return f"{guess}, because {met or 'the tree asks no questions'}."
    shown = "missing"
    if isinstance(prediction, UNSEEN):
        value = prediction.value
        shown = (
            repr(value) if type(value) is str and _UNCONVERTED.match(value) else show_value(value)
        )
    cause, where = f"{show_name(prediction.feature)} is {shown}", f" where {met}" * bool(met)
    is_trained = prediction.answer.weight and not prediction.answer.overridden
    why = "training never saw" if is_trained else "no branch takes"
    return f"{guess} as a fallback, because {cause}, which {why}{where}."


@public
def to_dict(prediction: AnyPrediction) -> dict[str, object]:
    """Give a prediction as plain JSON data, with the same keys whatever its outcome.

    >>> ft.to_dict(ft.predict(ft.build(ft.golf()), {"outlook": "overcast"}))
    ... # doctest: +NORMALIZE_WHITESPACE
    {'outcome': 'predicted', 'label': True, 'fallback': None, 'probabilities': {'True': 1.0},
     'overridden': False, 'leaf': 0, 'feature': None,
     'reason': 'True (4 of 4), because outlook is overcast.'}
    """
    reason, answer = explain(prediction), prediction.answer
    guess, is_leaf = as_json(answer.guess), isinstance(prediction, PREDICTED)
    return {
        "outcome": outcome_of(prediction),
        answer.noun: guess if is_leaf else None,
        "fallback": None if is_leaf else guess,
        **answer.doubt(),
        "leaf": leaf if (leaf := getattr(prediction, "leaf", -1)) >= 0 else None,
        "feature": getattr(prediction, "feature", None),
        "reason": reason,
    }
