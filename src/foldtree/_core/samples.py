"""A record with its label."""

# mypy objects, with no line number, to the covariant arguments of attrs' own `__attrs_init__`.
# mypy: disable-error-code=misc

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Generic, TypeAlias, TypeVar, final, overload

from attrs import frozen

from foldtree._core.public import public

K = TypeVar("K")
X = TypeVar("X")
L = TypeVar("L")
X_co = TypeVar("X_co", covariant=True)
L_co = TypeVar("L_co", covariant=True)

Row: TypeAlias = Mapping[str, object]
"""The record type of data that has no class."""


@public
@final
class FrozenRow(Mapping[K, object]):
    """A read-only copy of a mapping, which hashes and pickles."""

    __slots__ = ("_cells",)

    def __init__(self, cells: Mapping[K, object] | Iterable[tuple[K, object]]) -> None:
        self._cells = dict(cells)

    def __getitem__(self, key: K) -> object:
        return self._cells[key]

    def __contains__(self, key: object) -> bool:
        return key in self._cells

    def __iter__(self) -> Iterator[K]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)

    def __hash__(self) -> int:
        return hash(frozenset(self._cells.items()))

    def __repr__(self) -> str:
        return repr(self._cells)

    def __reduce__(self) -> tuple[object, ...]:
        return FrozenRow, (self._cells,)


@public
@final
@frozen(init=False)
class Sample(Generic[X_co, L_co]):
    """A record, its label and how many rows it stands for. A mapping is copied, read-only.

    >>> ft.Sample({"outlook": "sunny"}, "play")
    Sample(features={'outlook': 'sunny'}, label='play', weight=1)
    """

    features: X_co
    label: L_co
    weight: float = 1

    @overload
    def __init__(self: Sample[Row, L], features: Row, label: L, weight: float = 1) -> None: ...
    @overload
    def __init__(self: Sample[X, L], features: X, label: L, weight: float = 1) -> None: ...
    def __init__(self, features: Any, label: Any, weight: float = 1) -> None:
        if isinstance(features, Mapping) and type(features) is not FrozenRow:
            features = FrozenRow(features)
        object.__setattr__(self, "features", features)
        object.__setattr__(self, "label", label)
        object.__setattr__(self, "weight", weight)
