"""One record's walk down a tree."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, Final, Generic, TypeAlias, TypeVar, cast, final

from attrs import frozen

from foldtree._core.conditions import Between, router
from foldtree._core.errors import DataError, describe
from foldtree._core.public import public
from foldtree._core.results import (
    AnyPrediction,
    LabelResult,
    NumberResult,
    Predicted,
    Prediction,
    RegressionPredicted,
    RegressionPrediction,
    checked_prediction,
    result_at,
)
from foldtree._core.samples import Sample
from foldtree._core.scan import Place, scan
from foldtree._core.tree import (
    BaseSplit,
    Node,
    RegressionTree,
    Tree,
    checked,
    checked_regression,
    conditions_of,
    derived,
)
from foldtree._core.values import kind_of, plain
from foldtree._data.records import nested, reader_for

X = TypeVar("X")
L = TypeVar("L")
P = TypeVar("P", bound=AnyPrediction)

Query: TypeAlias = Mapping[str, object] | Mapping[int, object] | Mapping[str | int, object]
"""A record without a class, which may leave features out."""

Reader: TypeAlias = Callable[[Any, str, None], Any]
"""Reads a feature from a record, as `getattr` does."""

_FRAME_LIBRARIES: Final = frozenset({"pandas", "polars", "pyarrow", "narwhals"})


@public
def predict(tree: Tree[X, L], record: X | Query) -> Prediction[L]:
    """Walk a record down a tree. Whatever the record holds, this returns and never raises.

    >>> tree = ft.build(ft.golf())
    >>> ft.predict(tree, {"outlook": "overcast"}).label
    True
    >>> ft.predict(tree, {"outlook": "sunny"})  # doctest: +ELLIPSIS
    Missing(feature='windy', fallback=True, counts=Counts({False: 2, True: 3}), path=(...))
    """
    return cast("Prediction[L]", predicted(checked(tree), record))  # It is of its tree's kind.


@public
def predictor(tree: Tree[X, L]) -> Callable[[X | Query], Prediction[L]]:
    """Give `predict` for one tree as a fast function that pickles and that threads can share.

    >>> decide = ft.predictor(ft.build(ft.golf()))
    >>> [ft.best_guess(decide(sample.features)) for sample in ft.golf()[:3]]
    [False, False, True]
    """
    return Predictor(checked(tree))


@public
def best_guess(prediction: Prediction[L]) -> L:
    """Give the predicted label, or the fallback where the walk stopped early.

    >>> ft.best_guess(ft.predict(ft.build(ft.golf()), {"outlook": "foggy"}))
    True
    """
    if isinstance(prediction, Predicted):
        return prediction.label
    if not isinstance(checked_prediction(prediction), LabelResult):
        raise DataError(
            "This prediction is a regression tree's. Use foldtree.regression.best_guess."
        )
    return prediction.fallback


@public
def regression_predict(tree: RegressionTree[X], record: X | Query) -> RegressionPrediction:
    """Walk a record down a tree. Whatever the record holds, this returns and never raises."""
    return cast("RegressionPrediction", predicted(checked_regression(tree), record))  # As above.


@public
def regression_predictor(tree: RegressionTree[X]) -> Callable[[X | Query], RegressionPrediction]:
    """Give `predict` for one tree as a fast function that pickles and that threads can share."""
    return Predictor(checked_regression(tree))


@public
def regression_best_guess(prediction: RegressionPrediction) -> float:
    """Give the predicted value, or the fallback where the walk stopped early."""
    if not isinstance(checked_prediction(prediction), NumberResult):
        raise DataError("This prediction is a classification tree's. Use foldtree.best_guess.")
    return prediction.value if isinstance(prediction, RegressionPredicted) else prediction.fallback


def predicted(tree: Node, record: object) -> AnyPrediction:
    """Walk a record down a tree of any kind."""
    end, value = walk(compiled(tree)[0], record, reader_of(type(record)))
    return end.outcome(value)


@public
@final
class Predictor(Generic[P]):
    """The function that `predictor` gives."""

    __slots__ = ("_reader", "_root")

    def __init__(self, tree: Node) -> None:
        self._root = compiled(tree)[0]
        self._reader: tuple[type, Reader] = (object, getattr)

    def __call__(self, record: object) -> P:
        cls, read = self._reader
        if type(record) is not cls:
            _, read = self._reader = type(record), reader_of(type(record))
        end, value = walk(self._root, record, read)
        return end.result or end.outcome(value)  # type: ignore[return-value]  # A cast is a call.

    def __reduce__(self) -> tuple[object, ...]:
        return Predictor, (self._root.place.node,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Predictor) and self._root.place.node == other._root.place.node

    def __hash__(self) -> int:
        return hash(self._root.place.node)


@final
class CompiledNode:
    """A place in a tree, with the quick way to its branches. Only prediction uses this form.

    It fills in the rest on first use, with values that depend on the tree alone. Threads that race
    to do so write equal things, so they need no lock.
    """

    __slots__ = ("_route", "below", "cut", "feature", "number", "place", "result")

    def __init__(self, place: Place) -> None:
        self.place, self.number, self.feature = place, place.number, place.feature
        self.cut = None if self.feature is None else _numeric_cut(place.node)
        self.below: tuple[CompiledNode, ...] = ()
        self.result: AnyPrediction | None = None
        self._route: Callable[[object], int | None] | None = None

    def next(self, value: object) -> CompiledNode:
        """Give the child that takes a `usable` value, or this split itself if none does."""
        if self._route is None:
            self._route = router(self.place.question)
        try:
            position = None if type(value) is Unusable else self._route(value)
        except Exception:
            return self  # No branch takes a value whose comparison raises.
        return self if position is None else self.below[position]

    def outcome(self, value: object) -> AnyPrediction:
        """Give the result of a walk that ends here: at a leaf, or on a value with no branch."""
        if self.feature is not None:
            return result_at(self.place, str.__str__(value) if type(value) is Unusable else value)
        if self.result is None:
            self.result = result_at(self.place, None)
        return self.result


def compiled(tree: Node) -> list[CompiledNode]:
    """Give a tree's compiled nodes by number. They are made once for each tree."""
    return derived(tree, _compile)


def _compile(tree: Node) -> list[CompiledNode]:
    made = list(map(CompiledNode, scan(tree)))
    for one in made:
        one.below = tuple([made[child.number] for child in one.place.below])
    return made


def _numeric_cut(node: Node) -> float | None:
    """Give the threshold of a split that sends every int and float to one of two sides."""
    if not isinstance(node, BaseSplit) or len(node.branches) != 2:
        return None
    low, high = conditions_of(node)
    if isinstance(low, Between) and isinstance(high, Between) and low.at_most == high.above:
        is_open = low.above is low.at_least is high.at_most is high.below is None
        return low.at_most if is_open and isinstance(low.at_most, int | float) else None
    return None


def walk(here: CompiledNode, record: object, read: Reader) -> tuple[CompiledNode, object]:
    """Give the node where a record stops, and the value that no branch took there, if any."""
    while (feature := here.feature) is not None:
        if (cut := here.cut) is not None:
            try:  # The common case, a plain number against a threshold, takes no further call.
                value = read(record, feature, None)
                if (type(value) is float and value == value) or type(value) is int:
                    here = here.below[value > cut]
                    continue
            except Exception:
                pass  # The general way, below, gives this record's result.
        value = feature_of(record, feature, read)
        if (there := here.next(value)) is here:
            return here, value
        here = there
    return here, None


class Unusable(str):
    """A short description that stands in for a value which no tree can hold."""

    __slots__ = ()


def reader_of(cls: type) -> Reader:
    """Give `reader_for` a class of any kind. A sample or a frame stands for its one record."""
    if cls is Sample:
        return lambda one, name, absent: reader_of(type(one.features))(one.features, name, absent)
    try:
        libraries = (one.__module__.partition(".")[0] for one in cls.__mro__)
        is_frame = hasattr(cls, "columns") and not _FRAME_LIBRARIES.isdisjoint(libraries)
        return _only_cell if is_frame else reader_for(cls)
    except Exception:
        return getattr  # A class that breaks when it is looked at may still have attributes.


def _only_cell(frame: object, name: str, absent: None) -> object:
    """Read a frame's one row. With more rows or fewer, no branch may take it for missing."""
    from foldtree._data.frames import open_frame  # It loads NumPy, which one record never needs.

    if (opened := open_frame(frame, [name])).size != 1:
        return _Rows(opened.size)
    cell = next(iter(opened.column(name))) if name in opened.keys else None
    return math.nan if cell is None else cell  # `None` would start a search for a nested record.


@frozen
class _Rows:
    size: int

    def __repr__(self) -> str:
        return f"a frame of {self.size} rows: use predict_many"


def feature_of(record: object, name: str, read: Reader) -> object:
    """Read a feature as a `usable` value. One that fails to be read is missing."""
    try:
        value = read(record, name, None)
        return usable(nested(record, name) if value is None and "." in name else value)
    except Exception:
        return None


def usable(value: object) -> object:
    """Give a value that is safe to compare and to keep: plain, `None` or `Unusable`."""
    try:
        result = plain(value)
        if result is None or kind_of(result):
            return result
    except Exception:
        pass  # A value that breaks when it is looked at is one more that no tree can hold.
    return Unusable(describe(value))
