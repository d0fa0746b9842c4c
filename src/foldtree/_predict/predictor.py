"""A tree as a function."""

from collections.abc import Callable
from typing import Any, TypeVar, final

from foldtree._core.tree import AnyTree, Tree, checked
from foldtree._predict.results import Prediction
from foldtree._predict.stations import Station, walk
from foldtree._predict.walk import Query, reader_of

X = TypeVar("X")
L = TypeVar("L")


def predictor(tree: Tree[X, L]) -> Callable[[X | Query], Prediction[L]]:
    """Give `predict` for one tree as a fast function that pickles and that threads can share.

    >>> decide = ft.predictor(ft.build(ft.golf()))
    >>> [ft.best_guess(decide(sample.features)) for sample in ft.golf()[:3]]
    [False, False, True]
    """
    return Predictor(checked(tree))


@final
class Predictor:
    """The function that `predictor` gives."""

    __slots__ = ("_reader", "_root")

    def __init__(self, tree: AnyTree) -> None:
        self._root = Station(tree)
        self._reader: tuple[type, Callable[[Any, str, None], Any]] = (object, getattr)

    def __call__(self, record: object) -> Prediction[Any]:
        cls, read = self._reader
        if type(record) is not cls:
            _, read = self._reader = type(record), reader_of(type(record))
        station, value = walk(self._root, record, read)
        return station.result or station.outcome(value)

    def __reduce__(self) -> tuple[object, ...]:
        return Predictor, (self._root.node,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Predictor) and self._root.node == other._root.node

    def __hash__(self) -> int:
        return hash(self._root.node)
