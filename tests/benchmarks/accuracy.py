"""Score `learn` on public tables, beside reference results of its peers and a tuned scikit-learn.

    python -m tests.benchmarks.accuracy DATA [PART ...] [--seeds N ...]

DATA holds tables/, risk/, regression/ and rates/, whose CSV files have the label last, and the
peers' results. A PART is labels, risk, regression, rates or speed. Scores are means over the deals
of the folds that the seeds give. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.metrics import mean_poisson_deviance, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import foldtree as ft
from foldtree import regression
from tests.benchmarks.timing import print_header, print_row, read_table, seconds

RISKS_AMONG_TABLES = ["adult", "bank", "credit-a", "credit-g", "diabetes", "titanic"]


def accuracy(tree, rows):
    guesses = np.array(ft.predict_many(tree, rows).best_guesses)
    return {
        "accuracy": np.mean(guesses == rows["label"].to_numpy()),
        "leaves": len(ft.leaves(tree)),
    }


def ranking(tree, rows):
    """`gap` is how far a row's leaf's share in training is from its share among these rows.

    `by chance` is that gap if the leaves' shares were exactly true.
    """
    label = tree.counts.labels[-1]
    shares = np.array(ft.predict_many(tree, rows).probabilities(label))
    actual = (rows["label"] == label).to_numpy()
    brier, plain = (
        np.mean((one - actual) ** 2) for one in (shares, tree.counts.probabilities[label])
    )
    drawn = np.random.default_rng(0).random((20, len(rows))) < shares
    gaps = abs(pd.DataFrame([actual, *drawn]).T.groupby(shares).transform("mean").T - shares)
    return {
        "AUC": roc_auc_score(actual, shares),
        "Brier skill": 1 - brier / plain,
        "gap": gaps.iloc[0].mean(),
        "by chance": gaps.iloc[1:].to_numpy().mean(),
        "leaves": len(ft.leaves(tree)),
    }


def explained(tree, rows):
    guesses = regression.predict_many(tree, rows).best_guesses
    return {"R²": r2_score(rows["label"], guesses), "leaves": len(regression.leaves(tree))}


def saved_deviance(tree, rows):
    """A rate under a hundredth of the training rate is raised to that, as for the peers."""
    overall = tree.summary.events / tree.summary.exposure
    rates = np.maximum(regression.predict_many(tree, rows).best_guesses, overall / 100)
    own, plain = (
        mean_poisson_deviance(rows.label, one * rows.exposure) for one in (rates, overall)
    )
    return {"D²": 1 - own / plain, "leaves": len(regression.leaves(tree))}


def folds_of(path, seed):
    frame, is_numeric = read_table(path), path.parent.name in ("regression", "rates")
    frame = frame.astype({"label": float}) if is_numeric else frame
    dealer = (KFold if is_numeric else StratifiedKFold)(5, shuffle=True, random_state=seed)
    return [
        (frame.iloc[one], frame.iloc[other]) for one, other in dealer.split(frame, frame["label"])
    ]


def report(title, paths, learner, score, seeds, **targets):
    """Print the mean scores of five folds by table. Leaves are a limit, and the rest floors."""
    table = pd.DataFrame(
        {
            path.stem: pd.DataFrame(
                score(learner(ft.from_frame(train, label="label")), test)
                for seed in seeds
                for train, test in folds_of(path, seed)
            ).mean()
            for path in paths
        }
    ).T
    table.loc["**Mean**"] = means = {**table.mean(), "leaves": geometric_mean(table["leaves"])}
    print_header(title, *table.columns)
    for name, row in table.iterrows():
        print_row(name, *(f"{one:.{1 if key == 'leaves' else 4}f}" for key, one in row.items()))
    missed = [
        f"{key} {target}"
        for key, target in targets.items()
        if (means[key] > target if key == "leaves" else means[key] < target)
    ]
    print(f"Missed: {', '.join(missed)}\n" if missed else "")
    return not missed


def peers(path):
    """Print the reference results, which are for the folds of seed 0."""
    table = pd.read_csv(path).iloc[:, 1:]
    sizes = table.groupby("peer")["leaves"].agg(lambda leaves: np.exp(np.log(leaves).mean()))
    print(table.groupby("peer").mean().assign(leaves=sizes).round(4), end="\n\n")


def labels(data, seeds):
    peers(data / "peers.csv")
    run = partial(report, paths=sorted(data.glob("tables/*.csv")), score=accuracy, seeds=seeds)
    yield run("Labels", learner=ft.learn, accuracy=0.882, leaves=17)
    yield run("Labels, 8 leaves", learner=partial(ft.learn, max_leaves=8), accuracy=0.837)


def risk(data, seeds):
    peers(data / "risk_peers.csv")
    paths = [data / f"tables/{name}.csv" for name in RISKS_AMONG_TABLES]
    run = partial(report, paths=paths + sorted(data.glob("risk/*.csv")), score=ranking, seeds=seeds)
    learner = partial(ft.learn, objective="probability")
    yield run("Probabilities", learner=learner, AUC=0.82, leaves=14)
    small, floors = partial(learner, max_leaves=8), {"AUC": 0.812, "Brier skill": 0.268}
    yield run("Probabilities, 8 leaves", learner=small, **floors)


def numbers(data, seeds):
    peers(data / "regression_peers.csv")
    run = partial(report, paths=sorted(data.glob("regression/*.csv")), score=explained, seeds=seeds)
    yield run("Regression", learner=regression.learn, leaves=33, **{"R²": 0.675})
    yield run(
        "Regression, 8 leaves", learner=partial(regression.learn, max_leaves=8), **{"R²": 0.59}
    )


def rates(data, seeds):
    peers(data / "rate_peers.csv")
    run = partial(report, paths=sorted(data.glob("rates/*.csv")), score=saved_deviance, seeds=seeds)
    learner = partial(regression.learn, exposure="exposure")
    yield run("Rates", learner=learner, leaves=13, **{"D²": 0.139})
    yield run("Rates, 8 leaves", learner=partial(learner, max_leaves=8), **{"D²": 0.134})


def grid_search(frame):
    """One-hot the categories, and choose among 10 values of `ccp_alpha` by 3 inner folds."""
    return GridSearchCV(
        DecisionTreeClassifier(random_state=0),
        {"ccp_alpha": [0, *np.geomspace(1e-4, 0.05, 9)]},
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
    ).fit(pd.get_dummies(frame.drop(columns="label")).to_numpy(np.float32), frame["label"])


def speed(data, seeds):
    def learn(frame, objective):
        return ft.learn(ft.from_frame(frame, label="label"), objective=objective)

    print_header("Table", "Grid search", "Labels", "Times faster", "Probabilities", "Times faster")
    ratios = []
    for path in sorted(data.glob("tables/*.csv")):
        train = folds_of(path, seeds[0])[0][0]
        jobs = [partial(learn, train, objective) for objective in ("label", "probability")]
        peer, *own = seconds(
            partial(grid_search, train), *jobs, repeats=1 if len(train) > 10**4 else 3
        )
        ratios.append([peer / one for one in own])
        cells = (cell for one in own for cell in (f"{one:.3f} s", f"{peer / one:.1f}×"))
        print_row(path.stem, f"{peer:.3f} s", *cells)
    means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
    print_row("**Geometric mean**", "", *(cell for one in means for cell in ("", f"{one:.1f}×")))
    yield min(map(min, ratios)) >= 1 and min(means) >= 3


PARTS = {"labels": labels, "risk": risk, "regression": numbers, "rates": rates, "speed": speed}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # Rare labels and ids are to be expected.
    parts = [PARTS[name] for name in arguments.parts or PARTS]
    results = [is_met for part in parts for is_met in part(arguments.data, arguments.seeds)]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
