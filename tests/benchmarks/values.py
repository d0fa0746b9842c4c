"""Proving, combining and questioning large trees.

Run `python -m tests.benchmarks.values`. It fails if a job is over its target.
"""

import dataclasses
import sys

import numpy as np

import foldtree as ft
from tests.benchmarks.timing import numeric_table, print_header, print_row, seconds

SECONDS = 1.5
"""About a second, for `verify` on 1,000 leaves and `combine` on two trees of 200."""
LEVELS = 1.5
"""About one level of `build`, for `alternatives`."""

Record = dataclasses.make_dataclass("Record", [(f"x{at:02}", float) for at in range(20)])


def tree_of(leaves, seed):
    samples = ft.from_frame(numeric_table(20_000, seed=seed), label="label")
    return ft.prune(ft.build(samples), max_leaves=leaves)


def proof(tree):
    """Give a job that must visit every leaf and every fallback, since its claim is true."""
    guarded = ft.from_function(lambda r: 0 if r.x19 < -9 else tree, record=Record, fallback=0)

    def job():
        assert ft.verify(guarded, lambda r, label: r.x19 >= -9 or label == 0, record=Record)

    return job


def main():
    misses = 0
    print_header("Job", "Leaves in", "Leaves out", "Seconds", "Microseconds a leaf")
    for leaves in (250, 500, 1000):
        (took,) = seconds(proof(tree_of(leaves, 0)))
        print_row("verify", leaves, "", f"{took:.2f}", f"{took / leaves * 1e6:.0f}")
        misses += took > SECONDS
    for leaves in (50, 100, 200):
        trees = tree_of(leaves, 0), tree_of(leaves, 1)
        (took,) = seconds(lambda trees=trees: ft.combine(*trees, lambda *both: str(both)))
        made = len(ft.leaves(ft.combine(*trees, lambda *both: str(both))))
        print_row("combine", f"2 of {leaves}", made, f"{took:.2f}", f"{took / made * 1e6:.0f}")
        misses += took > SECONDS
    samples = ft.from_frame(numeric_table(), label="label")
    stump = ft.build(samples, max_depth=1)
    asking, level = seconds(
        lambda: ft.alternatives(stump, samples, at=0), lambda: ft.build(samples, max_depth=1)
    )
    print(f"\nalternatives took {asking:.2f} seconds, and one level of build {level:.2f}.")
    tree = ft.prune(ft.build(samples, max_depth=8), max_leaves=30)
    many = ft.from_frame(numeric_table(1_000_000).assign(g=np.arange(10**6) % 2), label="label")
    page, parts = seconds(
        lambda: ft.to_html(tree, on=many, by="g"),
        lambda: (ft.evaluate(tree, many), ft.audit(tree, many)),
    )
    print(
        f"On a million rows, to_html took {page:.2f} seconds, and evaluate and audit {parts:.2f}."
    )
    return bool(misses or asking > LEVELS * level or page > 3 * parts + 2)


if __name__ == "__main__":
    sys.exit(main())
