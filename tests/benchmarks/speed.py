"""Time foldtree beside scikit-learn, from one pandas frame to the finished tree.

    python -m tests.benchmarks.speed [--tables FOLDER] [--alone] [WORD ...]

A WORD keeps the rows whose title has it. The exit status is 1 if a target is missed.
"""

import argparse
import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path

import attrs
import numpy as np
from sklearn.tree import DecisionTreeClassifier

import foldtree as ft
from tests.benchmarks.timing import (
    categorical_table,
    numeric_table,
    print_header,
    print_row,
    read_table,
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


def growing(make_frame, *, max_depth=None, with_others=False, **options):
    frame = make_frame()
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


def from_records():
    frame = numeric_table()
    records, cells = as_records(frame)
    samples = list(map(ft.Sample, records, frame["label"].tolist()))

    def theirs():
        array = np.array([cells(sample.features) for sample in samples])
        return DecisionTreeClassifier(random_state=0).fit(array, [one.label for one in samples])

    return partial(ft.build, samples), theirs, {}


def one_record():
    frame = numeric_table()
    array = frame.drop(columns="label").to_numpy()
    decide = ft.predictor(build(frame, max_depth=8))
    model = DecisionTreeClassifier(max_depth=8, random_state=0).fit(array, frame["label"])
    records, rows = as_records(frame[:5000])[0], array[:5000, np.newaxis]
    return lambda: list(map(decide, records)), lambda: list(map(model.predict, rows)), {}


def many_rows():
    frame = numeric_table(1_000_000)
    tree, model = build(frame[:200_000], max_depth=8), fit(frame[:200_000], 8)
    rows = frame.drop(columns="label")
    return lambda: ft.predict_many(tree, rows).best_guesses, lambda: model.predict(rows), {}


def importing():
    def run(module):
        return partial(subprocess.run, [sys.executable, "-c", f"import {module}"], check=True)

    return run("foldtree"), run("sklearn.tree"), {}


def cases(tables):
    """Yield each title, its least ratio to scikit-learn, and how to set its jobs up."""
    numeric = partial(growing, numeric_table, with_others=True)
    gaps = partial(numeric_table, labels=7, missing=0.1)
    categorical = partial(growing, categorical_table)
    yield "200,000 × 20 numeric, full depth", 5, numeric
    yield "200,000 × 20 numeric, depth 8", 5, partial(numeric, max_depth=8)
    yield "200,000 × 20 numeric, 7 labels, 10% missing", 2, partial(growing, gaps)
    yield "200,000 × 20 categorical, multiway", 4, categorical
    subset = partial(categorical, splits="subset", with_others=True)
    yield "200,000 × 20 categorical, subset", 2, subset
    if tables:
        adult = partial(read_table, tables / "adult.csv")
        yield "adult, subset", 1, partial(growing, adult, splits="subset")
    yield "200,000 attrs records, 20 fields", 3, from_records
    yield "`predictor`, 5,000 single records, depth 8", 20, one_record
    yield "`predict_many`, 1,000,000 rows, depth 8", 1, many_rows
    yield "`import`, with Python's own start", 10, importing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--tables", type=Path, help="a folder that holds adult.csv")
    parser.add_argument("--alone", action="store_true", help="leave out all peers but scikit-learn")
    arguments = parser.parse_args()
    print_header("Work", "foldtree", "scikit-learn", "Times faster", "Target", "Than others")
    all_met = True
    for title, target, set_up in cases(arguments.tables):
        if arguments.words and not any(word in title for word in arguments.words):
            continue
        ours, theirs, others = set_up()
        others = {} if arguments.alone else others
        own, peer, *rest = seconds(ours, theirs, *others.values())
        ratios = {name: time / own for name, time in zip(others, rest, strict=True)}
        is_met = peer / own >= target and ("full depth" not in title or ratios.get("ydf", 2) > 1)
        all_met &= is_met
        print_row(
            *(title, f"{own:.3g} s", f"{peer:.3g} s", f"{peer / own:.1f}×"),
            f"{target}×{'' if is_met else ', missed'}",
            ", ".join(f"{name} {ratio:.1f}×" for name, ratio in ratios.items()),
        )
    return not all_met


if __name__ == "__main__":
    sys.exit(main())
