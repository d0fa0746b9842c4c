"""A prediction of either kind, in words and as plain data."""

import math
import re
from datetime import date, time
from enum import Enum
from typing import Final

from foldtree._core.display import show_name, show_value
from foldtree._core.errors import DataError, Option
from foldtree._core.public import public
from foldtree._core.regions import bare, merged
from foldtree._core.results import (
    LABELLED,
    PREDICTED,
    UNSEEN,
    AnyPrediction,
    Predicted,
    checked_prediction,
)
from foldtree._core.wording import label_wording, summary_wording
from foldtree._predict.records import best_guess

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
    if isinstance(prediction, LABELLED):
        overridden = isinstance(prediction, Predicted) and prediction.overridden
        guess = label_wording(best_guess(prediction), prediction.counts, overridden, probability)
    elif probability is None:
        guess = summary_wording(prediction.summary)
    else:
        raise DataError(Option("probability"), " needs labels. Leave it out for a regression tree.")
    if isinstance(prediction, PREDICTED):
        return f"{guess}, because {met or 'the tree asks no questions'}."
    shown = "missing"
    if isinstance(prediction, UNSEEN):
        value = prediction.value
        shown = (
            repr(value) if type(value) is str and _UNCONVERTED.match(value) else show_value(value)
        )
    cause, where = f"{show_name(prediction.feature)} is {shown}", f" where {met}" * bool(met)
    return f"{guess} as a fallback, because {cause}, which training never saw{where}."


@public
def to_dict(prediction: AnyPrediction) -> dict[str, object]:
    """Give a prediction as plain JSON data, with the same keys whatever its outcome.

    >>> ft.to_dict(ft.predict(ft.build(ft.golf()), {"outlook": "overcast"}))
    ... # doctest: +NORMALIZE_WHITESPACE
    {'outcome': 'predicted', 'label': True, 'fallback': None, 'probabilities': {'True': 1.0},
     'overridden': False, 'leaf': 0, 'feature': None,
     'reason': 'True (4 of 4), because outlook is overcast.'}
    """
    reason = explain(prediction)
    if isinstance(prediction, PREDICTED):
        outcome, fallback, feature = "predicted", None, None
        leaf = prediction.leaf if prediction.leaf >= 0 else None
    else:
        outcome = "unseen" if isinstance(prediction, UNSEEN) else "missing"
        fallback, feature, leaf = as_json(prediction.fallback), prediction.feature, None
    if isinstance(prediction, LABELLED):
        shares = prediction.counts.probabilities
        answer: dict[str, object] = {
            "label": as_json(prediction.label) if isinstance(prediction, Predicted) else None,
            "fallback": fallback,
            "probabilities": {str(as_json(label)): shares[label] for label in shares},
            "overridden": isinstance(prediction, Predicted) and prediction.overridden,
        }
    else:
        answer = {
            "value": prediction.value if isinstance(prediction, PREDICTED) else None,
            "fallback": fallback,
            "spread": prediction.summary.spread,
        }
    return {"outcome": outcome, **answer, "leaf": leaf, "feature": feature, "reason": reason}


def as_json(label: object) -> str | int | float:
    """Give a label as it is if JSON has its kind, and else as text."""
    if isinstance(label := bare(label), Enum):
        return show_value(label)
    if isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label)):
        return label
    return label.isoformat() if isinstance(label, date | time) else str(label)
