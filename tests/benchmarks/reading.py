"""`read_csv` against `pandas.read_csv`, for CPU time and peak memory, on files of 50 MB.

Each reader runs in a process of its own, after its imports, and the median of three runs counts.
Give names of files to run only those.

    python -m tests.benchmarks.reading
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

SIZE = 50_000_000
TARGETS = 3, 2.5
"""The most time and memory, as multiples of what pandas takes."""

MEASURE = """
import re, sys, time, warnings
from pathlib import Path
import pandas, foldtree
warnings.simplefilter("ignore")
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
path, separator = sys.argv[2:]
foldtree.read_csv
before, start = peak(), time.process_time()
if sys.argv[1] == "foldtree":
    rows = foldtree.read_csv(path, label="y")
else:
    rows = pandas.read_csv(path, sep=separator, decimal="," if separator == ";" else ".")
print(time.process_time() - start, (peak() - before) / 1000, len(rows))
"""


def times(random, rows):
    seconds = random.integers(1_600_000_000, 1_700_000_000, rows)
    return seconds.astype("datetime64[s]").astype(str)


def floats(random, rows, columns=20):
    return {f"x{at}": random.normal(size=rows) for at in range(columns)}


def gappy(random, rows):
    rounded = floats(random, rows).items()
    return {name: np.where(random.random(rows) < 0.1, np.nan, x.round(3)) for name, x in rounded}


def mixed(random, rows):
    return {
        "id": [f"order-{number}" for number in random.permutation(rows)],
        "placed": np.char.add(times(random, rows), "Z"),
        "city": random.choice(["Bern", "Paris, TX", "Zürich"], rows),
        "items": random.integers(1, 20, rows),
        "price": random.uniform(1, 900, rows).round(2),
    }


FILES = {
    "floats": (floats, ","),
    "ints": (
        lambda random, rows: {f"x{at}": random.integers(0, 100, rows) for at in range(20)},
        ",",
    ),
    "gaps": (gappy, ","),
    "decimal-commas": (gappy, ";"),
    "timestamps": (
        lambda random, rows: {"at": times(random, rows), **floats(random, rows, 1)},
        ",",
    ),
    "only-timestamps": (lambda random, rows: {"at": times(random, rows)}, ","),
    "ids-and-quotes": (mixed, ","),
}


def write(path, make, separator):
    def text(rows):
        random = np.random.default_rng(0)
        frame = pd.DataFrame(make(random, rows) | {"y": random.choice(["yes", "no"], rows)})
        return frame.to_csv(index=False, sep=separator, decimal="," if separator == ";" else ".")

    path.write_text(text(SIZE * 2000 // len(text(2000))), encoding="utf-8")


def measure(reader, path, separator):
    command = [sys.executable, "-c", MEASURE, reader, str(path), separator]
    runs = [list(map(float, subprocess.check_output(command).split())) for _ in range(3)]
    return np.median(runs, axis=0).tolist()


def report(name, path, separator):
    (seconds, memory, rows), (their_seconds, their_memory, their_rows) = (
        measure(reader, path, separator) for reader in ("foldtree", "pandas")
    )
    assert rows == their_rows
    ratio = seconds / their_seconds
    print(
        f"{name:16} {rows:9,.0f} rows  {seconds:5.2f} s, {ratio:4.1f}× pandas"
        f"  {memory:4.0f} MB, {memory / their_memory:3.1f}× pandas"
        + "  OVER THE TARGET"
        * (ratio > TARGETS[0] or memory / their_memory > TARGETS[1]),
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or FILES:
            write(path := Path(folder, "table.csv"), *FILES[name])
            report(name, path, FILES[name][1])
