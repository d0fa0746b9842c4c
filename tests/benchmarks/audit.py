"""How often `audit` alerts on rows that have not changed, and on rows that have, and its speed.

    python -m tests.benchmarks.audit [alarms] [rare] [speed] [--trials N] [--tables FOLDER ...]

Each trial draws a new training set, so the rates are over trees as well as over fresh rows. A
table of the folders is split in two, and the second half, which did not change, is audited.
"""

import argparse
import sys
import warnings
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

import foldtree as ft
from foldtree import regression
from tests.benchmarks.timing import numeric_table, print_header, print_row, read_table, seconds

TOWNS = [f"town {at}" for at in range(300)]


def population(generator, size, *, unit=1, new=0.0, rate=1, gaps=0.003, numeric=False):
    """Orders that are late about one time in nine, with a long tail of towns and a few gaps."""
    minutes, kg = generator.gamma(3, 20, size), generator.lognormal(1, 0.8, size)
    carrier = generator.choice(4, size, p=[0.4, 0.3, 0.2, 0.1])
    risk = 0.03 + 0.25 * (minutes > 100) + 0.22 * (carrier == 2) + 0.1 * (kg > 9)
    noise = generator.lognormal(0, 0.6, size)
    label = rate * risk * noise if numeric else generator.random(size) < np.minimum(rate * risk, 1)
    carrier[generator.random(size) < new] = 4
    return pd.DataFrame(
        {
            "minutes": minutes * unit,
            "kg": np.where(generator.random(size) < gaps, np.nan, kg),
            "carrier": pd.Categorical.from_codes(carrier, list("abcde")),
            "town": pd.Categorical.from_codes(generator.zipf(1.4, size) % len(TOWNS), TOWNS),
            "label": label,
        }
    )


def samples(frame):
    return ft.from_frame(frame, label="label")


LEARNERS = {
    "`learn`, by probability": lambda rows: ft.learn(rows, objective="probability"),
    "`build`, subsets, depth 4": lambda rows: ft.build(rows, splits="subset", max_depth=4),
    "`build`, full depth": ft.build,
    "`regression.learn`": regression.learn,
}
CHANGES = {
    "none": {},
    "unit × 60": {"unit": 60},
    "new category": {"new": 0.1},
    "rate × 2": {"rate": 2},
}


def alerts(tree, frame):
    audit = ft.audit if isinstance(tree, ft.Split | ft.Leaf) else regression.audit
    return audit(tree, samples(frame)).alerts


def alarms(trials):
    print_header("Tree from 3,000 rows", "Rows audited", *(f"Alerts: {name}" for name in CHANGES))
    all_met = True
    for title, learner in LEARNERS.items():
        generator, numeric = np.random.default_rng(0), "regression" in title
        trees = [
            learner(samples(population(generator, 3000, numeric=numeric))) for _ in range(trials)
        ]
        for size in (200, 200_000):
            rates = [
                fmean(
                    bool(alerts(tree, population(generator, size, numeric=numeric, **change)))
                    for tree in (trees if size == 200 or not change else trees[:20])
                )
                for change in CHANGES.values()
            ]
            all_met &= rates[0] <= 0.05
            print_row(title, f"{size:,}", *(f"{rate:.0%}" for rate in rates))
    return all_met


def rare_alarms(trials):
    """Learn from 200,000 rows with an outcome of 0.1%, as a label and as an amount."""
    changes = {"none": {}, "rate × 3": {"rate": 0.027}, "40% missing": {"gaps": 0.4}}
    print_header("Outcome of 0.1%", "Rows audited", *(f"Alerts: {name}" for name in changes))
    learners = {
        "`build`, depth 3": (partial(ft.build, max_depth=3, ignore=["town"]), bool),
        "`build`, subsets, depth 4": (LEARNERS["`build`, subsets, depth 4"], bool),
        "`regression.build`, depth 3": (
            partial(regression.build, max_depth=3, ignore=["town"]),
            float,
        ),
    }
    generator, all_met = np.random.default_rng(0), True

    def rows(size, kind, rate=0.009, **change):
        return population(generator, size, rate=rate, **change).astype({"label": kind})

    for title, (learner, kind) in learners.items():
        trees = [learner(samples(rows(200_000, kind))) for _ in range(trials)]
        for size in (2000, 200_000):
            rates = [
                fmean(
                    bool(alerts(tree, rows(size, kind, **change)))
                    for tree in trees[: 20 if change else None]
                )
                for change in changes.values()
            ]
            all_met &= rates[0] <= 0.05
            print_row(title, f"{size:,}", *(f"{rate:.0%}" for rate in rates))
    return all_met


def false_alarms(folders, trials):
    paths = [path for folder in folders for path in sorted(folder.glob("*.csv"))]
    print_header(f"Tree from half of each of {len(paths)} tables", "Rows audited", "Alerts")
    raised = {key: [] for key in product(["`learn`", "`build`"], ["200", "the other half"])}
    for path, seed in product(paths, range(trials)):
        frame = read_table(path).sample(frac=1, random_state=seed)
        old, new = frame[: len(frame) // 2], frame[len(frame) // 2 :]
        for title, learner in (("`learn`", ft.learn), ("`build`", ft.build)):
            tree = learner(samples(old))
            raised[title, "200"].append(bool(alerts(tree, new[:200])))
            raised[title, "the other half"].append(bool(alerts(tree, new)))
    for key, found in raised.items():
        print_row(*key, f"{fmean(found):.1%}")
    return all(fmean(found) <= 0.05 for found in raised.values())


def speed():
    frame = numeric_table(1_000_000)
    tree, labelled = ft.build(samples(frame[:200_000]), max_depth=8), samples(frame)
    jobs = {
        "`audit`, a frame": lambda: ft.audit(tree, frame),
        "`audit`, with labels": lambda: ft.audit(tree, labelled),
        "`probabilities`": lambda: ft.predict_many(tree, frame).probabilities(1),
    }
    base, *times = seconds(
        lambda: ft.predict_many(tree, frame).best_guesses, *jobs.values(), repeats=7
    )
    print_header("1,000,000 × 20, depth 8", "Time", "Times `best_guesses`", "At most")
    for title, time in zip(jobs, times, strict=True):
        print_row(title, f"{time:.3g} s", f"{time / base:.2f}×", "2×")
    return max(times) <= 2 * base


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["alarms", "rare", "speed"])
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--tables", type=Path, nargs="*", default=[])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ft.FoldtreeWarning)
    met = [
        "alarms" not in arguments.parts or alarms(arguments.trials),
        "rare" not in arguments.parts or rare_alarms(arguments.trials),
        not arguments.tables or false_alarms(arguments.tables, max(arguments.trials // 10, 1)),
        "speed" not in arguments.parts or speed(),
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
