"""A real cluster of two worker processes, on loopback."""

import os
import sys

import dask.dataframe as dd
import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster

import foldtree as ft
import foldtree.dask
from foldtree import regression
from foldtree._kernel.loops import KERNEL
from tests.dask_support import cut, local, mixed_frame

FRAME = mixed_frame(3000)
OPTIONS = {"max_depth": 5, "splits": "subset"}


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def frame(client, tmp_path):
    client.wait_for_workers(2, timeout=120)
    for at in range(6):
        FRAME.iloc[at * 500 : (at + 1) * 500].to_parquet(tmp_path / f"{at}.parquet")
    return dd.read_parquet(tmp_path)


def test_the_workers_grow_the_local_tree_and_predict_with_it(client, frame):
    tree = foldtree.dask.build(frame, label="label", **OPTIONS)
    assert ft.to_json(tree) == ft.to_json(local(FRAME, **OPTIONS))
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    guesses = foldtree.dask.predict(tree, frame)["prediction"].compute()
    assert tuple(guesses) == ft.predict_many(tree, FRAME).best_guesses


def test_the_workers_grow_the_local_regression_tree(frame):
    whole, frame = (one.assign(rent=1e9 + one["size"].fillna(0) ** 2) for one in (FRAME, frame))
    tree = foldtree.dask.build_regression(frame, label="rent", **OPTIONS)
    expected = regression.build(ft.from_frame(whole, label="rent"), **OPTIONS)
    assert ft.to_json(tree) == ft.to_json(expected) and ft.depth(tree) == 5


def test_the_workers_use_this_kernel(client, frame):
    def kernel():
        return sys.modules["foldtree._kernel.loops"].KERNEL  # Only a task can have imported it.

    foldtree.dask.build(frame, label="label", max_depth=1)
    assert list(client.run(kernel).values()) == [KERNEL] * 2


def test_a_refusal_on_a_worker_reaches_the_caller(client):
    with pytest.raises(ft.DataError, match=r"partition \d .* is missing"):
        foldtree.dask.build(cut(FRAME, 1000), label="town")


def test_killing_the_worker_that_holds_most_codes_gives_the_same_tree(client, frame):
    def kill_at_the_third_level(share):
        shares.append(share)
        if len(shares) == 4:
            held = client.run(lambda dask_worker: (dask_worker.state.nbytes, os.getpid()))
            size, victim = max(held.values())
            psutil.Process(victim).kill()
            lost.append(size)

    shares, lost = [], []
    tree = foldtree.dask.build(frame, label="label", progress=kill_at_the_third_level, **OPTIONS)
    assert tree == local(FRAME, **OPTIONS)
    assert lost[0] > 5000 and len(shares) > 5


def test_a_worker_that_dies_within_a_task_leaves_the_bins_the_same(frame, tmp_path):
    def die_once(partition):
        try:
            marker.unlink()
        except FileNotFoundError:
            return partition
        os._exit(1)

    options = {"label": "label", "max_bins": 32, "max_depth": 2}
    expected = foldtree.dask.build(frame, **options)
    (marker := tmp_path / "doomed").touch()
    assert foldtree.dask.build(frame.map_partitions(die_once, meta=frame), **options) == expected
    assert not marker.exists()


@pytest.mark.parametrize("label", ["label", "rent"])
def test_learn_survives_a_worker_and_gives_the_tree_of_a_scan(frame, tmp_path, label):
    def die_once(partition):
        try:
            marker.unlink()
        except FileNotFoundError:
            return partition
        os._exit(1)

    whole, frame = (one.assign(rent=one["size"].fillna(0) ** 2) for one in (FRAME, frame))
    learn = foldtree.dask.learn if label == "label" else foldtree.dask.learn_regression
    (marker := tmp_path / "_doomed").touch()
    tree = learn(frame.map_partitions(die_once, meta=frame), label=label, sample_size=500)
    samples = ft.scan(pl.from_pandas(whole).lazy(), label=label, sample_size=500)
    assert ft.to_json(tree) == ft.to_json((ft if label == "label" else regression).learn(samples))
    assert ft.depth(tree) > 1 and not marker.exists()
