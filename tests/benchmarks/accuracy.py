"""Score `learn` beside a tuned scikit-learn tree on a folder of CSV files whose label is last.

    python -m tests.benchmarks.accuracy FOLDER [--peers FILE] [--alone] [--balanced] [--seed N]

A peers file has the columns table, peer, accuracy and leaves, and its `c50` rows are shown too.
"""

import argparse
import time
import warnings
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import foldtree as ft
from tests.benchmarks.timing import print_header, print_row, read_table


def ours(frame, train, test, class_weight):
    tree = ft.learn(ft.from_frame(frame.iloc[train], label="label"), class_weight=class_weight)
    return list(ft.predict_many(tree, frame.iloc[test]).best_guesses), len(ft.leaves(tree))


def theirs(frame, train, test, class_weight):
    """One-hot the categories, and choose among 10 values of `ccp_alpha` by 3 inner folds."""
    cells = pd.get_dummies(frame.drop(columns="label")).to_numpy(np.float32)
    search = GridSearchCV(
        DecisionTreeClassifier(class_weight=class_weight, random_state=0),
        {"ccp_alpha": [0, *np.geomspace(1e-4, 0.05, 9)]},
        scoring="balanced_accuracy" if class_weight else "accuracy",
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
    ).fit(cells[train], frame["label"].iloc[train])
    return search.predict(cells[test]), search.best_estimator_.get_n_leaves()


def scored(learner, frame, class_weight, seed):
    """Give the mean accuracy, leaves and seconds over five stratified folds."""
    score = balanced_accuracy_score if class_weight else accuracy_score
    results = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(
        frame, frame["label"]
    ):
        start = time.perf_counter()
        guesses, leaves = learner(frame, train, test, class_weight)
        seconds = time.perf_counter() - start
        results.append((score(frame["label"].iloc[test], guesses), leaves, seconds))
    return tuple(map(fmean, zip(*results, strict=True)))


def cell(accuracy, leaves):
    return f"{accuracy:.2%}, {leaves:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="or one CSV file")
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--alone", action="store_true", help="leave out scikit-learn")
    parser.add_argument("--balanced", action="store_true", help="weigh and score labels equally")
    parser.add_argument("--seed", type=int, default=0, help="deals the five folds")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # Rare labels and ids are to be expected.
    learners = {"`learn`": ours} | ({} if arguments.alone else {"scikit-learn": theirs})
    class_weight = "balanced" if arguments.balanced else None
    published = {}
    if arguments.peers:
        rows = pd.read_csv(arguments.peers).itertuples(index=False)
        published = {row[0]: row[2:4] for row in rows if row[1] == "c50"}
    print_header("Table", *learners, *["C5.0"] * bool(published), "Times faster")
    table = []
    for path in sorted(arguments.folder.glob("*.csv")) or [arguments.folder]:
        frame = read_table(path)
        runs = [scored(one, frame, class_weight, arguments.seed) for one in learners.values()]
        table.append([run[:2] for run in runs] + ([published[path.stem]] if published else []))
        faster = "" if arguments.alone else f"{runs[1][2] / runs[0][2]:.1f}×"
        print_row(path.stem, *(cell(*one) for one in table[-1]), faster)
    columns = [zip(*column, strict=True) for column in zip(*table, strict=True)]
    means = [cell(fmean(accuracies), geometric_mean(leaves)) for accuracies, leaves in columns]
    print_row("**Mean**", *(f"**{one}**" for one in means), "")


if __name__ == "__main__":
    main()
