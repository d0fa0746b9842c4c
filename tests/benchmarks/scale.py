"""Measure how the time and memory of `build` grow with the table.

    python -m tests.benchmarks.scale

The exit status is 1 if a target is missed.
"""

import sys
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.speed import build
from tests.benchmarks.timing import numeric_table, print_header, print_row, seconds


def peak_beyond_tree(frame, **options):
    """Give the most bytes allocated at once, less those that the finished tree keeps."""
    tracemalloc.start()
    tree = build(frame, **options)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del tree
    return peak - kept


def with_many_categories(rows=200_000):
    codes = np.random.default_rng(0).permutation(rows) % 100_000
    names = [f"c{code}" for code in range(100_000)]
    return numeric_table(rows).assign(x00=pd.Categorical.from_codes(codes, names))


def measurements():
    """Yield each title, its ratio and the most that the ratio may be."""
    large = numeric_table(2_000_000)
    sizes = [20_000, 200_000, 2_000_000]
    times = seconds(*(partial(build, large[:rows], max_depth=8) for rows in sizes))
    for rows, shorter, longer in zip(sizes, times, times[1:], strict=False):
        yield f"Time of {10 * rows:,} rows over {rows:,}, depth 8", longer / shorter, 15
    jobs = {
        "2,000,000 rows, depth 8": (large, {"max_depth": 8}),
        "200,000 rows, full depth": (large[:200_000], {}),
        "200,000 rows, 7 labels, 10% missing": (numeric_table(labels=7, missing=0.1), {}),
        "200,000 rows, 100,000 categories, subset": (with_many_categories(), {"splits": "subset"}),
    }
    for title, (frame, options) in jobs.items():
        ratio = peak_beyond_tree(frame, **options) / (len(frame) * 20 * 8)
        yield f"Peak memory over the float64 table: {title}", ratio, 4


def main():
    print_header("20 features", "Ratio", "At most")
    all_met = True
    for title, ratio, limit in measurements():
        all_met &= ratio <= limit
        print_row(title, f"{ratio:.1f}×", f"{limit}×{'' if ratio <= limit else ', missed'}")
    return not all_met


if __name__ == "__main__":
    sys.exit(main())
