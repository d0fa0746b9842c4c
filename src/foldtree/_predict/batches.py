"""Predictions for many records at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cached_property
from operator import eq
from typing import Generic, Self, TypeAlias, TypeVar, cast, final, overload

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from foldtree._core.display import show_value
from foldtree._core.errors import describe
from foldtree._core.labels import checked_label, checked_probability
from foldtree._core.public import public
from foldtree._core.results import AnyPrediction, Prediction, RegressionPrediction
from foldtree._core.samples import Sample
from foldtree._core.scan import scan
from foldtree._core.tree import AnyTree, RegressionTree, Tree, checked, checked_regression
from foldtree._core.values import bare
from foldtree._data.columns import rows_at
from foldtree._data.frames import Frame
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._predict.assignment import OUTCOMES, Assignment, assign
from foldtree._predict.records import Query

X = TypeVar("X")
L = TypeVar("L")
L_co = TypeVar("L_co", covariant=True)
P_co = TypeVar("P_co", bound=AnyPrediction, covariant=True)

ResultColumn: TypeAlias = NDArray[np.generic] | list[object]


@public
def predict_many(
    tree: Tree[X, L], records: Iterable[X | Query | Sample[X | Query, object]] | Frame
) -> Predictions[L]:
    """Give what `predict` would for each row of a frame, each sample or each record.

    Only the columns that the tree tests are read. If a frame lacks some, one warning names them.

    >>> tree = ft.build(ft.golf())
    >>> predictions = ft.predict_many(tree, [{"outlook": "overcast"}, {"outlook": "foggy"}])
    >>> predictions.best_guesses, predictions[1].value
    ((True, True), 'foggy')
    """
    return Predictions(assign(checked(tree), records))


@public
def regression_predict_many(
    tree: RegressionTree[X], records: Iterable[X | Query | Sample[X | Query, object]] | Frame
) -> RegressionPredictions:
    """Give what `predict` would for each row of a frame, each sample or each record."""
    return RegressionPredictions(assign(checked_regression(tree), records))


@frozen(eq=False, repr=False, match_args=False, getstate_setstate=False)
class Results(Sequence[P_co], Generic[P_co, L_co]):
    """An immutable sequence of predictions of one kind, which makes each when asked for it."""

    _assignment: Assignment

    @cached_property
    def best_guesses(self) -> tuple[L_co, ...]:
        """The `best_guess` of every row, found without making the results."""
        return self._assignment.best_guesses()

    def __len__(self) -> int:
        return len(self._assignment.ends)

    def __iter__(self) -> Iterator[P_co]:
        return cast("Iterator[P_co]", self._assignment.results())  # They are of their tree's kind.

    @overload
    def __getitem__(self, index: int) -> P_co: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> P_co | Self:
        rows = rows_at(index, len(self))
        if isinstance(rows, int):
            return cast("P_co", self._assignment.result(rows))  # As above.
        return type(self)(self._assignment.take(rows))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Results):
            return NotImplemented
        return len(self) == len(other) and all(map(eq, self, other))

    def __hash__(self) -> int:
        return hash(self.best_guesses)

    def __repr__(self) -> str:
        first = ", ".join([*map(describe, self[:5].best_guesses), *["..."] * (len(self) > 5)])
        return f"<Predictions for {len(self):,} row{'s' * (len(self) != 1)}: [{first}]>"

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._assignment,)


@public
@final
@frozen(eq=False, repr=False, match_args=False, getstate_setstate=False)
class Predictions(Results[Prediction[L_co], L_co], Generic[L_co]):
    """What `predict_many` gives: an immutable sequence that makes each result when asked for it."""

    def probabilities(self, label: object) -> Floats:
        """Give each row's share of a label in the `counts` of its prediction, as a new array.

        >>> ft.predict_many(ft.build(ft.golf(), max_depth=1), ft.golf()[:3]).probabilities(True)
        array([0.4, 0.4, 1. ])
        """
        return self._assignment.shares(checked_label(self._assignment.tree, label, "label"))

    def columns(self, *, probability: object = None) -> dict[str, ResultColumn]:
        """Give `prediction`, `outcome` and `leaf` for a pandas, polars or Arrow frame.

        `probability` adds a column of that name, with a label's share.

        >>> ft.predict_many(ft.build(ft.golf()), [{"outlook": "overcast"}, {}]).columns()["leaf"]
        [0, None]
        """
        columns = _columns(self._assignment)
        if (label := checked_probability(self._assignment.tree, probability)) is not None:
            columns["probability"] = self._assignment.shares(label)
        return columns


@public
@final
@frozen(eq=False, repr=False, match_args=False, getstate_setstate=False)
class RegressionPredictions(Results[RegressionPrediction, float]):
    """What `predict_many` gives: an immutable sequence that makes each result when asked for it."""

    def columns(self) -> dict[str, ResultColumn]:
        """Give `prediction`, `outcome` and `leaf` for a pandas, polars or Arrow frame."""
        return _columns(self._assignment)


def _columns(assignment: Assignment) -> dict[str, ResultColumn]:
    """Give arrays of numbers and lists of the rest, the two forms that all libraries read alike."""
    guesses = [bare(node.answer.guess) for node in assignment.nodes]
    guesses = [show_value(one) if isinstance(one, Enum) else one for one in guesses]
    classes = set(map(type, guesses))
    is_number = classes in ({bool}, {float}) or (
        classes == {int} and max(map(abs, guesses)) < 2**63
    )
    predictions = assignment.per_row(guesses, classes.pop() if is_number else object)
    positions = (one.leaf if one.feature is None else None for one in scan(assignment.tree))
    return {
        "prediction": predictions if is_number else predictions.tolist(),
        "outcome": np.array(OUTCOMES, object).take(assignment.outcomes()).tolist(),
        "leaf": assignment.per_row(positions).tolist(),
    }


def _restored(
    tree: AnyTree, opened: list[bool], ends: list[int], at: Ints, unseen: Mapping[int, object]
) -> Predictions[object]:
    """Open a pickle of release 0.1, which numbered only the children of the splits it `opened`."""
    made = [scan(tree)[0]]
    for number, is_opened in enumerate(opened):
        made += made[number].below if is_opened else ()
    numbers = np.array([made[end].number for end in ends], np.intp)
    return Predictions(Assignment(tree, numbers.take(at), unseen))
