"""Exact types for the parts of toolz that foldtree uses, as it uses them."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

_T = TypeVar("_T")
_K = TypeVar("_K")
_R = TypeVar("_R")

def groupby(key: Callable[[_T], _K], seq: Iterable[_T]) -> dict[_K, list[_T]]: ...
def frequencies(seq: Iterable[_T]) -> dict[_T, int]: ...
def valmap(
    func: Callable[[_T], _R], d: Mapping[_K, _T], factory: Callable[[], dict[_K, _R]] = ...
) -> dict[_K, _R]: ...
