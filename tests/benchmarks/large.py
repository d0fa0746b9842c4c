"""Measure `learn` on Parquet folders that it reads in batches.

    python -m tests.benchmarks.large [--millions N ...] [--folder PATH]

A million rows take 160 MB of disk. Each job runs in a process of its own, so that its peak memory
is its own. The exit status is 1 if a target is missed.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from pyarrow import dataset, parquet

import foldtree as ft
from tests.benchmarks.timing import print_header, print_row

SAMPLE = 300_000


def made_up(rows, seed):
    """20 float features. Eight of them decide the odds of the label, some of them together."""
    draw = np.random.default_rng(seed)
    x = draw.normal(size=(20, rows))
    odds = x[0] * x[1] + np.sin(2 * x[2]) + x[3] - abs(x[4]) + (x[5] > 1) + (x[6] - x[7]) / 2 + 0.6
    label = draw.random(rows) < 1 / (1 + np.exp(-odds))
    return pa.table({f"x{at:02}": one for at, one in enumerate(x)} | {"label": label})


def write(folder, millions):
    for at in millions:
        parquet.write_table(made_up(10**6, at), f"{folder}/{at}.parquet", use_dictionary=False)


def read_through(folder):
    return sum(map(len, dataset.dataset(folder).to_batches(fragment_readahead=1)))


def learn_in_batches(folder, **options):
    return ft.learn(ft.scan(folder, label="label"), **options)


def learn_in_memory(folder, rows, **options):
    return ft.learn(ft.from_frame(dataset.dataset(folder).head(rows), label="label"), **options)


def measured(job, *arguments):
    start, result = time.perf_counter(), job(*arguments)
    return result, time.perf_counter() - start, resource.getrusage(0).ru_maxrss * 1024 / 1e9


def apart(job, *arguments):
    """Give a job's result, its seconds and its peak gigabytes."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measured, job, *arguments).result()


def costs(folder, sizes):
    print_header(
        "Rows", "Reading", "`learn` on a sample", "`learn`", "Of the limit", "Memory", "Leaves"
    )
    for millions in sorted(sizes):
        apart(write, folder, range(len(list(Path(folder).iterdir())), millions))
        reading, small = apart(read_through, folder)[1], apart(learn_in_memory, folder, SAMPLE)[1]
        tree, took, peak = apart(learn_in_batches, folder)
        ratio, times = took / (4 * reading + small), (reading, small, took)
        cells = *(f"{one:.1f} s" for one in times), f"{ratio:.2f}×", f"{peak:.2f} GB"
        print_row(f"{millions} million", *cells, len(ft.leaves(tree)))
        yield ratio <= 1 and peak < 1.2 and tree.counts.total == millions * 10**6


def accuracy(folder):
    apart(write, folder, range(2))
    sampled = learn_in_batches(folder)
    whole = learn_in_memory(folder, 2 * 10**6, max_leaves=len(ft.leaves(sampled)))
    new = ft.from_frame(made_up(10**6, 10**6), label="label")
    own, best = (ft.evaluate(one, new).accuracy for one in (sampled, whole))
    print(
        f"\n2 million rows, {len(ft.leaves(sampled))} leaves: {own:.2%} sampled, {best:.2%} on all"
    )
    return best - own <= 0.005


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs="+", default=[5, 50])
    parser.add_argument("--folder", help="where to write the tables")
    arguments = parser.parse_args()
    with TemporaryDirectory(dir=arguments.folder) as folder:
        met = list(costs(folder, arguments.millions))
    with TemporaryDirectory(dir=arguments.folder) as folder:
        return not all([*met, accuracy(folder)])


if __name__ == "__main__":
    sys.exit(main())
