"""Time foldtree beside scikit-learn, from one pandas frame to the finished tree.

    python -m tests.benchmarks.speed [--tables FOLDER] [--alone] [--seeds N] [WORD ...]

A WORD keeps the rows whose title has it. Each row is the median over three seeds of its
data. The exit status is 1 if a target is missed.
"""

import argparse
import compileall
import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from statistics import median

import attrs
import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import foldtree as ft
from foldtree import regression
from tests.benchmarks.timing import (
    categorical_table,
    numeric_table,
    print_header,
    print_row,
    read_table,
    regression_table,
    seconds,
)


def build(frame, **options):
    return ft.build(ft.from_frame(frame, label="label"), **options)


def fit(frame, max_depth=None):
    has_categories = any(dtype == "category" for dtype in frame.dtypes)
    native = {"categorical_features": "from_dtype"} if has_categories else {}
    model = DecisionTreeClassifier(max_depth=max_depth, random_state=0, **native)
    return model.fit(frame.drop(columns="label"), frame["label"])


def fit_ydf(frame, max_depth):
    import ydf

    depth = -1 if max_depth is None else max_depth + 1
    learner = ydf.CartLearner(label="label", max_depth=depth, min_examples=1, validation_ratio=0.0)
    return learner.train(frame, verbose=0)


def fit_lightgbm(frame, max_depth):
    import lightgbm

    limits = {"max_depth": max_depth or -1, "num_leaves": 2 ** (max_depth or 17)}
    loose = {"min_data_in_leaf": 1, "min_sum_hessian_in_leaf": 0, "verbose": -1}
    data = lightgbm.Dataset(frame.drop(columns="label"), frame["label"])
    return lightgbm.train({"objective": "binary", **limits, **loose}, data, num_boost_round=1)


def fit_xgboost(frame, max_depth):
    import xgboost

    data = xgboost.DMatrix(frame.drop(columns="label"), frame["label"], enable_categorical=True)
    loose = {"max_depth": max_depth or 0, "min_child_weight": 0, "lambda": 0}
    return xgboost.train({"objective": "binary:logistic", **loose}, data, num_boost_round=1)


OTHERS = {"ydf": fit_ydf, "lightgbm": fit_lightgbm, "xgboost": fit_xgboost}


def growing(make_frame, seed, *, max_depth=None, with_others=False, **options):
    frame = make_frame(seed=seed)
    others = {
        name: partial(other, frame, max_depth)
        for name, other in OTHERS.items()
        if with_others and find_spec(name)
    }
    ours = partial(build, frame, max_depth=max_depth, **options)
    return ours, partial(fit, frame, max_depth), others


def as_records(frame):
    names = list(frame.columns[:-1])
    record = attrs.make_class("Record", names, frozen=True, slots=True)
    return [record(*row) for row in frame[names].to_numpy().tolist()], attrgetter(*names)


def from_records(seed):
    frame = numeric_table(seed=seed)
    records, cells = as_records(frame)
    samples = list(map(ft.Sample, records, frame["label"].tolist()))

    def theirs():
        array = np.array([cells(sample.features) for sample in samples])
        return DecisionTreeClassifier(random_state=0).fit(array, [one.label for one in samples])

    return partial(ft.build, samples), theirs, {}


def one_record(seed):
    frame = numeric_table(seed=seed)
    array = frame.drop(columns="label").to_numpy()
    decide = ft.predictor(build(frame, max_depth=8))
    model = DecisionTreeClassifier(max_depth=8, random_state=0).fit(array, frame["label"])
    records, rows = as_records(frame[:5000])[0], array[:5000, np.newaxis]
    return lambda: list(map(decide, records)), lambda: list(map(model.predict, rows)), {}


def many_rows(order, seed):
    frame = numeric_table(1_000_000, seed=seed)
    tree, model = build(frame[:30_000], max_depth=8), fit(frame[:30_000], 8)
    cells = np.array(frame.drop(columns="label"), order=order)
    rows = pd.DataFrame(cells, columns=frame.columns[:-1], copy=False)
    return lambda: ft.predict_many(tree, rows).best_guesses, lambda: model.predict(rows), {}


def numbers(seed):
    frame, labelled = regression_table(seed=seed), numeric_table(seed=seed)
    model = DecisionTreeRegressor(max_depth=12, random_state=0)
    return (
        lambda: regression.build(ft.from_frame(frame, label="label"), max_depth=12),
        lambda: model.fit(frame.drop(columns="label"), frame["label"]),
        {"two labels": partial(build, labelled, max_depth=12)},
    )


def learning(seed):
    frame = numeric_table(seed=seed)

    def learn(objective):
        return ft.learn(ft.from_frame(frame, label="label"), objective=objective)

    return (
        partial(learn, "label"),
        partial(fit, frame),
        {"probability": partial(learn, "probability")},
    )


def importing(_):
    compileall.compile_dir(Path(ft.__file__).parent, quiet=1)  # As an install does.

    def run(module):
        return partial(subprocess.run, [sys.executable, "-c", f"import {module}"], check=True)

    return run("foldtree"), run("sklearn.tree"), {}


def cases(tables):
    """Yield each title, its least ratio to scikit-learn, and how to set its jobs up."""
    numeric = partial(growing, numeric_table, with_others=True)
    gaps = partial(numeric_table, labels=7, missing=0.1)
    categorical = partial(growing, categorical_table)
    yield "200,000 × 20 numeric, full depth", 12, numeric
    yield "200,000 × 20 numeric, depth 8", 12, partial(numeric, max_depth=8)
    yield "200,000 × 20 numeric, 7 labels, 10% missing", 6, partial(growing, gaps)
    yield "200,000 × 20 categorical, multiway", 6, categorical
    subset = partial(categorical, splits="subset", with_others=True)
    yield "200,000 × 20 categorical, subset", 5, subset
    if tables:
        adult = read_table(tables / "adult.csv")
        yield "adult, subset", 3, partial(growing, lambda seed: adult, splits="subset")
    yield "200,000 × 20 regression, depth 12", 8, numbers
    yield "`learn`, 200,000 × 20, against one unpruned fit", 3, learning
    yield "200,000 attrs records, 20 fields", 3, from_records
    yield "`predictor`, 5,000 single records, depth 8", 20, one_record
    yield "`predict_many`, 1,000,000 rows, column-major", 2, partial(many_rows, "F")
    yield "`predict_many`, 1,000,000 rows, row-major", 2, partial(many_rows, "C")
    yield "`import`, with Python's own start", 10, importing


def timed(jobs):
    """Time each job best of three, or once if it takes over three seconds."""
    firsts = seconds(*jobs, repeats=1)
    quick = [job for job, time in zip(jobs, firsts, strict=True) if time < 3]
    again = dict(zip(quick, seconds(*quick, repeats=2), strict=True))
    return [min(time, again.get(job, time)) for job, time in zip(jobs, firsts, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--tables", type=Path, help="a folder that holds adult.csv")
    parser.add_argument("--alone", action="store_true", help="leave out all peers but scikit-learn")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    print_header("Work", "foldtree", "scikit-learn", "Times faster", "Target", "Than others")
    all_met = True
    for title, target, set_up in cases(arguments.tables):
        if arguments.words and not any(word in title for word in arguments.words):
            continue
        runs = []
        for seed in range(arguments.seeds):
            ours, theirs, others = set_up(seed)
            others = {} if arguments.alone else others
            own, peer, *rest = timed([ours, theirs, *others.values()])
            runs.append((own, peer, peer / own, *(time / own for time in rest)))
        own, peer, ratio, *rest = map(median, zip(*runs, strict=True))
        ratios = dict(zip(others, rest, strict=True))
        is_met = ratio >= target and ratios.get("two labels", 1) >= 0.5
        is_met &= "depth 8" not in title or ratios.get("xgboost", 1) >= 1
        all_met &= is_met
        print_row(
            *(title, f"{own:.3g} s", f"{peer:.3g} s", f"{ratio:.1f}×"),
            f"{target}×{'' if is_met else ', missed'}",
            ", ".join(f"{name} {ratio:.2f}×" for name, ratio in ratios.items()),
        )
    return not all_met


if __name__ == "__main__":
    sys.exit(main())
