"""Parameters that name a label, where an ensemble may have renumbered the labels from 0."""

import traceback
from collections.abc import Hashable, Iterable, Sequence
from typing import Final

from foldtree._core.errors import DataError, Option, describe
from foldtree._data.arrays import from_array
from foldtree._targets.labels import label_position

_RENUMBERING: Final = frozenset(
    {"sklearn.multiclass"}
    | {f"sklearn.ensemble.{name}" for name in ("_bagging", "_base", "_stacking", "_voting")}
)
"""The modules that fit an estimator on numbers in place of the user's labels."""


def rising_label(way: Hashable, classes: Sequence[Hashable]) -> Hashable:
    """Give the class that an entry of `monotone` means: a label of the user's, "up" or "down"."""
    labels = _users_labels(classes)
    if (position := label_position(way, labels)) is not None:
        return classes[position]
    if isinstance(way, str) and way in ("up", "down") and len(classes) <= 2:
        return classes[-1 if way == "up" else 0]
    fault = (
        f"which is not a label. Give one of {describe(list(labels), 200)}. For"
        if labels
        else "but the estimator around this one hides the labels from it. For"
    )
    raise DataError(
        Option("monotone"),
        f' gives {describe(way)}, {fault} two labels, "up" makes the second more likely as the'
        ' feature grows, and "down" makes it less likely.',
    )


def _users_labels(classes: Sequence[Hashable]) -> Sequence[Hashable]:
    """Give the label that the user has for each class, or nothing if that can't be known.

    scikit-learn tells an estimator nothing of the ensemble that is fitting it, and labels 1 and 2
    arrive as 0 and 1. Only the call stack shows whether a 1 is still the user's.
    """
    frames = (frame for frame, _ in traceback.walk_stack(None))
    around = [one for one in frames if one.f_globals.get("__name__") in _RENUMBERING]
    if not around:
        return classes
    names = around[-1].f_locals
    known = getattr(names.get("ensemble", names.get("self")), "classes_", None)
    is_matched = known is not None and list(classes) == list(range(len(known)))
    return list(from_array(known)) if known is not None and is_matched else ()


def check_class_weights(labels: Iterable[Hashable], classes: Sequence[Hashable]) -> None:
    """Refuse, as scikit-learn does, a weight that no class takes while some class has none."""
    positions = {label: label_position(label, classes) for label in labels}
    strays = [label for label, position in positions.items() if position is None]
    if strays and len(positions) - len(strays) < len(classes):
        raise DataError(
            Option("class_weight"),
            f" names {describe(strays[0])}, but the labels are {describe(list(classes), 200)}."
            " Bagging, voting and stacking number the labels from 0, so use those numbers there."
            " If these rows only lack that label, give every label a weight.",
        )
