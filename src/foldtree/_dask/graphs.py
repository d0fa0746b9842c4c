"""The little of Dask that growing needs. Whichever scheduler is current does the work."""

from collections.abc import Callable, Sequence
from typing import Any, Final, Generic, Protocol, TypeVar, final

import dask
from attrs import frozen
from toolz import partition_all

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_FAN_IN: Final = 4
"""How many results one task merges, and so holds at once."""

_dask: Any = dask  # Dask leaves these functions without annotations.


class Lazy(Protocol[T_co]):
    """A value that the workers can work out, or already hold."""

    def compute(self) -> T_co:
        """Bring the value to the driver."""


@final
@frozen(eq=False)
class Shared(Generic[T]):
    """A value that Dask must not search for keys or lazy values."""

    value: T


def later(function: Callable[..., T], *arguments: object) -> Lazy[T]:
    """Make a task. Lazy arguments arrive as their values."""
    task: Lazy[T] = _dask.delayed(function)(*arguments)
    return task


def shared(value: T) -> Lazy[T]:
    """Send a value to each worker once, however many tasks take it."""
    # Unlike scattered data, a value in the graph outlives the death of any worker.
    return later(_unwrapped, Shared(value))


def _unwrapped(wrapped: Shared[T]) -> T:
    return wrapped.value


def merged(merge: Callable[[list[T]], T], items: Sequence[Lazy[T]]) -> Lazy[T]:
    """Merge a few items at a time, until one is left."""
    while len(items) > 1:
        groups = map(list, partition_all(_FAN_IN, items))
        items = [later(merge, group) if len(group) > 1 else group[0] for group in groups]
    return items[0]


def kept(*groups: Sequence[Lazy[Any]]) -> tuple[list[Lazy[Any]], ...]:
    """Work out these values together, so that they share tasks, and leave them on the workers."""
    results: tuple[list[Lazy[Any]], ...] = _dask.persist(*map(list, groups))
    return results


def fetched(items: Sequence[Lazy[T]]) -> Sequence[T]:
    """Bring these values to the driver."""
    results: tuple[T, ...] = _dask.compute(*items)
    return results
