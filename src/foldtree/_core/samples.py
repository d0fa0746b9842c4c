"""A record with its label."""

# mypy objects, with no line number, to the covariant arguments of attrs' own `__attrs_init__`.
# mypy: disable-error-code=misc

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Generic, TypeVar, final, overload

from attrs import frozen

from foldtree._core.records import FrozenRow, Row

X = TypeVar("X")
L = TypeVar("L")
X_co = TypeVar("X_co", covariant=True)
L_co = TypeVar("L_co", covariant=True)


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
