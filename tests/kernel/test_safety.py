"""Odd input never crashes the process, and threads stay within their limit."""

import math
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import foldtree as ft
from foldtree import regression
from foldtree._data.arrays import Numbers
from foldtree._data.columns import Columns, dataset_of
from tests.pruning_support import cut_at, leaf_of, split_of

VALUES = np.arange(600) % 7 * 1.0


def unaligned(values):
    array = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype)
    array[:] = values
    assert not array.flags.aligned
    return array


LAYOUTS = {
    "unaligned": unaligned,
    "unaligned ints": lambda values: unaligned(values.astype(np.int32)),
    "read-only": lambda values: np.frombuffer(values.tobytes()),
    "backwards": lambda values: values[::-1].copy()[::-1],
    "strided": lambda values: values.repeat(3)[::3],
    "byte-swapped": lambda values: values.astype(values.dtype.newbyteorder()),
    "half floats": lambda values: values.astype(np.float16),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("family", [ft, regression], ids=["labels", "numbers"])
def test_arrays_of_any_layout(family, layout):
    columns = {"x": VALUES, "y": VALUES // 2, "w": VALUES + 1}
    usual = pd.DataFrame(columns)
    odd = pd.DataFrame({name: LAYOUTS[layout](one) for name, one in columns.items()}, copy=False)
    tree, expected = (
        family.build(ft.from_frame(one, label="y", weight="w")) for one in (odd, usual)
    )
    assert tree == expected
    assert list(family.predict_many(tree, odd).best_guesses) == list(usual["y"])


A, B = leaf_of(a=1), leaf_of(b=1)
HAND_BUILT = {
    "a leaf": lambda: A,
    "one branch": lambda: split_of((ft.Between("x", None, 3), B)),
    "only missing": lambda: split_of((ft.IsMissing("x"), B)),
    "a gap": lambda: split_of((ft.Between("x", 4, None), A), (ft.Between("x", None, 1), B)),
    "any other": lambda: split_of((ft.OneOf("x", [2]), A), (ft.Between("x", excluding=[2, 3]), B)),
    "a shared subtree": lambda: cut_at(3, *[cut_at(5, A, B)] * 2),
    "a bound past floats": lambda: cut_at(10**400, A, B),
    "text for numbers": lambda: split_of((ft.OneOf("x", ["2"]), A), (ft.IsMissing("x"), B)),
    "an absent feature": lambda: cut_at(3, A, B, feature="z"),
}


@pytest.mark.filterwarnings("ignore::foldtree.FoldtreeWarning")
@pytest.mark.parametrize("rows", [0, 1, 600])
@pytest.mark.parametrize("name", HAND_BUILT)
def test_hand_built_trees_give_a_batch_what_they_give_each_row(name, rows):
    tree, values = HAND_BUILT[name](), np.append([math.nan, math.inf], VALUES)[:rows]
    expected = [ft.predict(tree, {"x": value}) for value in values]
    assert list(ft.predict_many(tree, pd.DataFrame({"x": values}))) == expected


@pytest.mark.filterwarnings("ignore::foldtree.FoldtreeWarning")
@pytest.mark.parametrize("grow", [ft.build, ft.learn, regression.build, regression.learn])
@pytest.mark.parametrize("features", [{}, {"x": None}, {"x": 1.5}, {"x": "u"}], ids=str)
@pytest.mark.parametrize("rows", [1, 200])
def test_tables_with_nothing_to_ask(grow, features, rows):
    assert ft.depth(grow([ft.Sample(features, row % 2) for row in range(rows)])) == 0


@pytest.mark.parametrize("grow", [ft.build, ft.learn, regression.build, regression.learn])
def test_more_rows_than_the_kernel_can_number_are_refused_at_once(grow):
    column = Numbers(np.broadcast_to(np.int64(1), 2**31))  # Every reader would copy it.
    with pytest.raises(ft.DataError, match=r"2,147,483,648 rows.*foldtree\.dask"):
        grow(dataset_of(Columns({"x": column}, column)))


@pytest.fixture(scope="module")
def large():
    frame = pd.DataFrame(np.random.default_rng(0).random((200_000, 6)))
    return ft.from_frame(frame.assign(y=frame[0] > frame[1]), label="y"), frame


@pytest.mark.parametrize("limit", [1, 2])
def test_the_variable_limits_the_threads(monkeypatch, large, limit):
    def start(thread, real=threading.Thread.start):
        pools.append(thread.name.rpartition("_")[0])
        real(thread)

    pools = []
    monkeypatch.setattr(threading.Thread, "start", start)
    monkeypatch.setenv("FOLDTREE_THREADS", str(limit))
    ft.predict_many(ft.build(large[0], max_depth=2), large[1])
    assert max(map(pools.count, pools), default=0) == (limit if limit > 1 else 0)


def test_ctrl_c_ends_the_threads_work_too(monkeypatch):
    def submit(pool, *arguments, real=ThreadPoolExecutor.submit):
        futures.append(real(pool, *arguments))
        return futures[-1]

    def interrupt():
        while not any(future.running() for future in futures):
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def was_stopped(future):
        return not future.cancelled() and isinstance(future.exception(), CancelledError)

    def progress(_):  # From here on, the only work for threads is to scan.
        monkeypatch.setattr(ThreadPoolExecutor, "submit", submit)
        threading.Thread(target=interrupt, daemon=True).start()

    futures, random = [], np.random.default_rng(0)
    frame = pd.DataFrame(random.random((140_000, 5))).assign(y=random.integers(0, 1000, 140_000))
    monkeypatch.setenv("FOLDTREE_THREADS", "2")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        ft.build(ft.from_frame(frame, label="y", weight=0), progress=progress)
    signal.signal(signal.SIGINT, before)
    assert any(map(was_stopped, futures))


@pytest.mark.parametrize("limit", ["0", "-1", "all"])
def test_a_limit_that_is_no_count_is_refused(monkeypatch, large, limit):
    monkeypatch.setenv("FOLDTREE_THREADS", limit)
    with pytest.raises(ft.DataError, match="FOLDTREE_THREADS must be 1 or more"):
        ft.build(large[0], max_depth=1)


LATE_BUILD = """
import threading, foldtree as ft
{early}
def work():
    threading.main_thread().join()
    rows = [ft.Sample(dict.fromkeys("abcdefgh", x), x > 9) for x in range(70_000)]
    print(len(ft.leaves(ft.build(rows))))
threading.Thread(target=work).start()
"""


@pytest.mark.parametrize("early", ["", "from concurrent.futures import ThreadPoolExecutor"])
def test_a_large_build_in_a_thread_that_outlives_the_main_one(monkeypatch, early):
    monkeypatch.setenv("FOLDTREE_THREADS", "2")
    command = [sys.executable, "-c", LATE_BUILD.format(early=early)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("2\n", "")
