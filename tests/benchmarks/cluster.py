"""Time `foldtree.dask.build` on two workers of 1 GB each, and measure what binning costs.

    python -m tests.benchmarks.cluster [--scale 0.1]

It writes 3.2 GB of Parquet to a temporary folder. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster

import foldtree as ft
import foldtree.dask
from tests.benchmarks.timing import print_header, print_row, seconds

DEPTH = 8
ROWS_PER_FILE = 250_000
SMALL_FILES, ALL_FILES = 8, 80
SLOWEST_RATIO = 3


def rows_of(seed, size):
    """Draw 20 floats, 10 of them from four overlapping clouds, with 5% of the labels at random."""
    shape, draw = np.random.default_rng(0), np.random.default_rng([1, seed])
    centres, stretches = shape.choice([-1, 1], (4, 10)), shape.uniform(-1, 1, (4, 10, 10))
    cells, clouds = draw.normal(size=(size, 20)), draw.integers(0, 4, size)
    for cloud in range(4):
        cells[clouds == cloud, :10] = (
            cells[clouds == cloud, :10] @ stretches[cloud] + centres[cloud]
        )
    labels = np.where(draw.random(size) < 0.05, draw.integers(0, 2, size), clouds % 2)
    return pd.DataFrame(cells, columns=[f"x{at:02}" for at in range(20)]).assign(label=labels)


def written(folder, seeds, size):
    paths = [str(Path(folder, f"{seed:03}.parquet")) for seed in seeds]
    for seed, path in zip(seeds, paths, strict=True):
        rows_of(seed, size).to_parquet(path, compression=None, use_dictionary=False)
    return paths


def on_dask(paths, **options):
    return foldtree.dask.build(dd.read_parquet(paths), label="label", max_depth=DEPTH, **options)


def locally(frame):
    return ft.build(ft.from_frame(frame, label="label"), max_depth=DEPTH)


@contextmanager
def peak_memory(processes):
    """Watch the resident memory of each process, in MB."""
    peaks, done = [0.0] * len(processes), threading.Event()

    def watch():
        while not done.wait(0.05) and all(one.is_running() for one in processes):
            peaks[:] = np.maximum(peaks, [one.memory_info().rss / 1e6 for one in processes])

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def worker_processes(client):
    return [psutil.Process(nanny.pid) for nanny in client.cluster.workers.values()]


def report_large(client, paths, rows):
    workers, driver = worker_processes(client), psutil.Process()
    before = driver.memory_info().rss / 1e6
    with peak_memory([driver, *workers]) as peaks:
        (took,) = seconds(lambda: on_dask(paths), repeats=1)
    survived = workers == worker_processes(client)
    print_header("Rows", "Seconds", "Worker peak, MB", "Driver before and at peak, MB", "Restarts")
    driver_memory = f"{before:.0f}, {peaks[0]:.0f}"
    print_row(
        f"{rows:,}",
        f"{took:.1f}",
        f"{max(peaks[1:]):.0f}",
        driver_memory,
        "none" if survived else "SOME",
    )
    return survived


def report_speed(paths):
    frame = pd.read_parquet(paths)
    ours, theirs = seconds(lambda: on_dask(paths), lambda: locally(frame), repeats=2)
    print_header("Rows", "Dask from Parquet, s", "Local from memory, s", "Ratio", "Target")
    print_row(
        f"{len(frame):,}",
        f"{ours:.1f}",
        f"{theirs:.1f}",
        f"{ours / theirs:.2f}",
        f"≤ {SLOWEST_RATIO}",
    )
    return ours <= SLOWEST_RATIO * theirs


def report_accuracy(paths, held_out):
    samples = ft.from_frame(held_out, label="label")
    exact = 100 * ft.evaluate(locally(pd.read_parquet(paths)), samples).accuracy
    print_header("max_bins", f"Accuracy on {len(samples):,} new rows", "Points lost")
    print_row("local, no bins", f"{exact:.3f}%", "")
    for max_bins in (4096, 256, 16):
        accuracy = 100 * ft.evaluate(on_dask(paths, max_bins=max_bins), samples).accuracy
        print_row(max_bins, f"{accuracy:.3f}%", f"{exact - accuracy:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a factor on every number of rows")
    size = round(ROWS_PER_FILE * parser.parse_args().scale)
    limits = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB"}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **limits) as cluster,
        Client(cluster) as client,
    ):
        paths = written(folder, range(ALL_FILES), size)
        on_dask(written(folder, range(100, 104), 100))  # Each worker imports foldtree once.
        # This runs first, while the driver has never held a table.
        survived = report_large(client, paths, ALL_FILES * size)
        print()
        is_quick = report_speed(paths[:SMALL_FILES])
        print()
        report_accuracy(paths[:SMALL_FILES], rows_of(ALL_FILES, 4 * size))
    return 0 if survived and is_quick else 1


if __name__ == "__main__":
    sys.exit(main())
