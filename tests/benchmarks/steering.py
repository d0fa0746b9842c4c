"""Measure what monotone rules cost, and how steady `previous=` keeps a tree, on ten risk tables.

    python -m tests.benchmarks.steering FOLDER [--only monotone|retraining] [--max-leaves N]

The tables are found by name anywhere under FOLDER, in CSV files whose label is last.
"""

import argparse
import warnings
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import foldtree as ft
from tests.benchmarks.timing import print_header, print_row, read_table

# By table: a label, the features that should make it likelier, and those that should not.
DIRECTIONS = {
    "adult": (">50K", "education-num capital-gain hours-per-week", ""),
    "bank": ("yes", "balance previous", "campaign"),
    "credit-a": ("+", "A8 A11 A15", ""),
    "credit-g": ("bad", "duration credit_amount installment_commitment", "age"),
    "default": ("Yes", "balance", ""),
    "diabetes": ("tested_positive", "preg plas mass pedi age", ""),
    "flchain": ("c1", "age kappa lambda flc.grp creatinine", ""),
    "hmda": ("yes", "pirat hirat lvrat chist mhist unemp", ""),
    "lending-club": ("bad", "int_rate delinq_2yrs inq_last_6mths revol_util", "annual_inc"),
    "titanic": ("yes", "Fare", "Pclass Age"),
}
PEERS = {
    "scikit-learn": {},
    "With entropy and 2% leaves": {"criterion": "entropy", "min_samples_leaf": 0.02},
}


def monotone_aucs(frame, label, rising, falling):
    """Give the mean AUC of `learn` and of each peer, at 8 leaves on five stratified folds."""
    (other,) = set(frame["label"]) - {label}
    signs = dict.fromkeys(rising.split(), 1) | dict.fromkeys(falling.split(), -1)
    rules = {name: label if sign > 0 else other for name, sign in signs.items()}
    cells, truth = pd.get_dummies(frame.drop(columns="label")), frame["label"] == label
    limits = {"max_leaf_nodes": 8, "monotonic_cst": [signs.get(name, 0) for name in cells]}
    folds, aucs = StratifiedKFold(5, shuffle=True, random_state=0), []
    for train, test in folds.split(frame, frame["label"]):
        samples = ft.from_frame(frame.iloc[train], label="label")
        tree = ft.learn(samples, objective="probability", max_leaves=8, monotone=rules)
        shares = [ft.predict_many(tree, frame.iloc[test]).probabilities(label)]
        for settings in PEERS.values():
            peer = DecisionTreeClassifier(random_state=0, **limits, **settings)
            peer.fit(cells.iloc[train], truth.iloc[train])
            shares.append(peer.predict_proba(cells.iloc[test])[:, 1])
        aucs.append([roc_auc_score(truth.iloc[test], one) for one in shares])
    return np.mean(aucs, axis=0)


def retrained(frame, seed, slide, steps=3, **options):
    """Slide a window over shuffled rows, and judge each retraining on the 30% that are held out.

    Give the share of answers that change without and with `previous=`, and then both accuracies.
    """
    frame, held = frame.sample(frac=1, random_state=seed), len(frame) * 3 // 10
    test, stream = frame.iloc[:held], frame.iloc[held:]
    width = int(len(stream) / (1 + slide * steps))
    firsts = [int(step * slide * width) for step in range(steps + 1)]
    windows = [ft.from_frame(stream.iloc[at : at + width], label="label") for at in firsts]
    afresh = [ft.learn(window, **options) for window in windows]
    steady = afresh[:1]
    for window in windows[1:]:
        steady.append(ft.learn(window, previous=steady[-1], **options))
    answers = np.array(
        [[ft.predict_many(tree, test).best_guesses for tree in run] for run in (afresh, steady)]
    )
    changed = (answers[:, 1:] != answers[:, :-1]).mean(axis=(1, 2))
    return [*changed, *(answers[:, 1:] == test["label"].to_numpy(str)).mean(axis=(1, 2))]


def followed(frame, seed, steps=5):
    """Turn a tenth of the rows to the rarer label, and slide a window from old rows to new ones.

    Give the share of that segment's held-out rows that are found after each step, without and then
    with `previous=`.
    """
    frame, held = frame.sample(frac=1, random_state=seed), len(frame) * 3 // 10
    numbers = frame.select_dtypes("number").dropna(axis=1)
    is_top = numbers > numbers.quantile(0.9)
    is_turned = is_top[(is_top.mean() - 0.1).abs().idxmin()]
    rarer = frame["label"].value_counts().idxmin()
    later, width = (
        frame.assign(label=frame["label"].mask(is_turned, rarer)),
        (len(frame) - held) // 2,
    )
    stream = pd.concat([frame[held : held + width], later[held + width :]])
    test = later[:held][is_turned[:held]]
    steady, found = ft.learn(ft.from_frame(stream[:width], label="label")), []
    for at in np.linspace(0, width, steps + 1, dtype=int)[1:]:
        window = ft.from_frame(stream[at : at + width], label="label")
        trees = ft.learn(window), (steady := ft.learn(window, previous=steady))
        found.append(
            [np.mean(np.array(ft.predict_many(one, test).best_guesses) == rarer) for one in trees]
        )
    return np.ravel(found)


def report(titles, tables, measure, spelling):
    print_header(*titles)
    rows = []
    for name, frame in tables.items():
        rows.append(measure(name, frame))
        print_row(name, *(format(one, spelling) for one in rows[-1]))
    print_row("**Mean**", *(f"**{fmean(one):{spelling}}**" for one in zip(*rows, strict=True)))
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["monotone", "retraining"])
    parser.add_argument("--max-leaves", type=int, help="for retraining")
    parser.add_argument(
        "--slide", type=float, default=0.2, help="the share of a window that is new"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ft.FoldtreeWarning)  # Some label trees are one leaf.
    found = {one.stem: one for one in arguments.folder.rglob("*.csv") if one.parent.name != "raw"}
    tables = {name: read_table(found[name]) for name in DIRECTIONS}
    if arguments.only != "retraining":
        titles = "AUC, monotone", "`learn`", *PEERS
        report(titles, tables, lambda name, frame: monotone_aucs(frame, *DIRECTIONS[name]), ".3f")
    for objective in ("label", "probability") * (arguments.only != "monotone"):

        def measure(_, frame, objective=objective):
            options = {"objective": objective, "max_leaves": arguments.max_leaves}
            # On a small table, one leaf near a tie can decide a whole shuffle's result.
            runs = [retrained(frame, seed, arguments.slide, **options) for seed in range(5)]
            return np.mean(runs, axis=0)

        titles = "Answers changed", "With `previous=`", "Accuracy", "With `previous=`"
        report((f"Retraining, {objective}", *titles), tables, measure, ".2%")
    if arguments.only != "monotone":
        titles = (f"{new}% new{way}" for new in range(20, 101, 20) for way in ("", ", `previous=`"))
        report(
            ("A changed segment found", *titles),
            tables,
            lambda _, frame: np.mean([followed(frame, seed) for seed in range(3)], axis=0),
            ".0%",
        )


if __name__ == "__main__":
    main()
