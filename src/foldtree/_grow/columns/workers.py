"""Threads for work on large arrays, during which NumPy releases the interpreter."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Final, TypeAlias

Run: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]
"""Like `map`, but eager."""

_FEWEST_ROWS: Final = 20_000
_FEATURES_PER_THREAD: Final = 8
"""Each thread's scratch space is a few columns, so this keeps it all smaller than the table."""


@contextmanager
def workers(rows: int, features: int) -> Iterator[Run]:
    """Give a `Run` that uses threads if a table of this size is worth them."""
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    threads = min(len(usable) or os.cpu_count() or 1, max(2, features // _FEATURES_PER_THREAD))
    if rows < _FEWEST_ROWS or threads == 1:
        yield lambda function, items: list(map(function, items))
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield lambda function, items: list(pool.map(function, items))
