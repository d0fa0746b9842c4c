"""Threads for work on large arrays, during which the kernel and NumPy release the interpreter."""

import os
import threading
from collections.abc import Callable, Collection
from concurrent import futures
from itertools import islice
from typing import Final, TypeVar

from foldtree._core.errors import DataError, describe

T = TypeVar("T")
R = TypeVar("R")

_FEWEST_CELLS: Final = 2**19
"""On less work, threads lose more in waking each other than they gain."""

_MOST_THREADS: Final = 8
"""Each thread's scratch space is a few columns, and memory is the limit long before this."""

_thread: Final = threading.local()
"""Its `ends` has an event for each call of `each` that this thread works for."""


def each(function: Callable[[T], R], items: Collection[T], *, cells: int) -> list[R]:
    """Map a function over some items, in threads if they read enough cells to be worth it."""
    stop_if_abandoned()
    if cells < _FEWEST_CELLS or (threads := min(_allowed(), len(items))) < 2:
        return list(map(function, items))
    ends = (*getattr(_thread, "ends", ()), threading.Event())
    pool, begun = None, []
    try:
        try:
            pool = futures.ThreadPoolExecutor(
                threads, initializer=setattr, initargs=(_thread, "ends", ends)
            )
            for item in items:
                begun.append(pool.submit(function, item))
        except RuntimeError as refusal:
            # Once the main thread has ended, pools neither load nor take work. The rest is ours.
            if "shutdown" not in str(refusal):
                raise
        return [*(one.result() for one in begun), *map(function, islice(items, len(begun), None))]
    finally:
        ends[-1].set()
        if pool:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for the rest.


def stop_if_abandoned() -> None:
    """Raise in a thread that nobody waits for any more. Ctrl-C reaches only the main one."""
    if any(map(threading.Event.is_set, getattr(_thread, "ends", ()))):
        raise futures.CancelledError


def _allowed() -> int:
    if asked := os.environ.get("FOLDTREE_THREADS"):
        if not asked.isdecimal() or not int(asked):
            raise DataError(f"FOLDTREE_THREADS must be 1 or more, not {describe(asked)}.")
        return int(asked)
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(usable) or os.cpu_count() or 1, _MOST_THREADS)
