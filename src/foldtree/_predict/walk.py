"""One record's walk down a tree."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Never, TypeAlias, TypeVar

from foldtree._core.conditions import Condition
from foldtree._core.errors import describe
from foldtree._core.records import reader_for
from foldtree._core.routing import first_taker
from foldtree._core.samples import Sample
from foldtree._core.tree import Split, Tree, checked, conditions_of
from foldtree._core.values import kind_of, plain
from foldtree._predict.results import Missing, Predicted, Prediction, Unseen

X = TypeVar("X")
L = TypeVar("L")

Query: TypeAlias = Mapping[str, object] | Mapping[int, object] | Mapping[str | int, object]
"""A record without a class, which may leave features out."""


class Unusable(str):
    """A short description that stands in for a value which no tree can hold."""

    __slots__ = ()


def predict(tree: Tree[X, L], record: X | Query) -> Prediction[L]:
    """Walk a record down a tree. Whatever the record holds, this returns and never raises.

    >>> tree = ft.build(ft.golf())
    >>> ft.predict(tree, {"outlook": "overcast"}).label
    True
    >>> ft.predict(tree, {"outlook": "sunny"})  # doctest: +ELLIPSIS
    Missing(feature='windy', fallback=True, counts=Counts({False: 2, True: 3}), path=(...))
    """
    node, read = checked(tree), reader_of(type(record))
    path: list[Condition] = []
    while isinstance(node, Split):
        value = feature_of(record, node.feature, read)
        position = branch_for(value, partial(first_taker, conditions_of(node)))
        if position is None:
            return stopped(node, value, tuple(path))
        path.append(node.branches[position].condition)
        node = node.branches[position].tree
    return Predicted(node.label, node.counts, tuple(path))


def reader_of(cls: type) -> Callable[[Any, str, None], object]:
    """Give `reader_for` a class of any kind. A sample stands for its record."""
    if cls is Sample:
        return lambda one, name, absent: reader_for(type(one.features))(one.features, name, absent)
    try:
        return reader_for(cls)
    except Exception:
        return getattr  # A class that breaks when it is looked at may still have attributes.


def feature_of(record: object, name: str, read: Callable[[Any, str, None], object]) -> object:
    """Read a feature as a `usable` value. One that fails to be read is missing."""
    try:
        return usable(read(record, name, None))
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


def branch_for(value: object, route: Callable[[object], int | None]) -> int | None:
    """Route a `usable` value. No branch takes one whose comparison raises."""
    try:
        return None if type(value) is Unusable else route(value)
    except Exception:
        return None


def stopped(split: Split[Never, L], value: object, path: tuple[Condition, ...]) -> Prediction[L]:
    """Give the result for a `usable` value that no branch of a split takes."""
    if value is None:
        return Missing(split.feature, split.label, split.counts, path)
    kept = str.__str__(value) if type(value) is Unusable else value
    return Unseen(split.feature, kept, split.label, split.counts, path)
