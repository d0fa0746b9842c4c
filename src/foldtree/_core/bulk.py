"""Making very many frozen values quickly."""

from collections import deque
from collections.abc import Iterable
from itertools import repeat
from typing import TypeVar

T = TypeVar("T")


def in_bulk(cls: type[T], count: int, **fields: Iterable[object]) -> list[T]:
    """Make frozen values from a column for every field, with no checks and no Python call each."""
    made: list[T] = list(map(object.__new__, repeat(cls, count)))
    for name, column in fields.items():
        deque(map(vars(cls)[name].__set__, made, column), maxlen=0)
    return made
