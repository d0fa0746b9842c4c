"""Plant a known truth, do to the table what real data does, and see whether `learn` finds it.

    python -m tests.benchmarks.robustness [KIND ...] [--seeds N] [--only CONDITION ...] [--no-peer]

A tree finds a truth if its answers rank new rows by it with an AUC of 0.9, and it has at most two
leaves more than the truth needs. With outliers or skewed amounts, which stay in the leaves' means,
it need only set those rows apart. Where there is no truth, it may have three leaves. Each cell
gives the share of trials in which `learn` does so, and then that of scikit-learn's tuned tree. A
cell in brackets has no clear evidence, and so no target. The exit status is 1 if one is missed.
"""

import argparse
import sys
import warnings
import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import foldtree as ft
from foldtree import regression
from tests.benchmarks.timing import print_header, print_row

CLEAR = 8
"""The standard errors by which the true groups must differ in rank, for a cell to have a target."""

MOST_ROWS = 600_000
"""A cell takes fewer seeds once its trials have had this many rows."""

MOST_PEER_ROWS = 30_000


class Kind(NamedTuple):
    """A kind of tree, and how a score with noise becomes its outcome."""

    outcome: Callable
    rare_outcome: Callable
    learn: Callable
    answers: Callable
    """Gives a tree's number of leaves, and a number for each row."""
    peer: object
    scoring: str
    peer_answers: Callable = lambda model, cells: model.predict(cells)
    is_rate: bool = False
    """Whether the outcome is a rate, at which events happen over each row's years."""


def label_answers(tree, rows):
    return len(ft.leaves(tree)), ft.predict_many(tree, rows).best_guesses


def share_answers(tree, rows):
    return len(ft.leaves(tree)), ft.predict_many(tree, rows).probabilities(True)


def number_answers(tree, rows):
    return len(regression.leaves(tree)), regression.predict_many(tree, rows).best_guesses


def rarely(scores):
    return scores > np.quantile(scores, 0.98)


KINDS = {
    "labels": Kind(
        lambda scores: scores > 0,
        rarely,
        partial(ft.learn, objective="label"),
        label_answers,
        DecisionTreeClassifier(random_state=0),
        "accuracy",
    ),
    "probabilities": Kind(
        lambda scores: scores > 0,
        rarely,
        partial(ft.learn, objective="probability"),
        share_answers,
        DecisionTreeClassifier(criterion="entropy", random_state=0),
        "neg_brier_score",
        lambda model, cells: model.predict_proba(cells)[:, 1],
    ),
    "numbers": Kind(
        lambda scores: 10 + scores,
        lambda scores: 1000 * rarely(scores) * scores,
        regression.learn,
        number_answers,
        DecisionTreeRegressor(random_state=0),
        "neg_mean_squared_error",
    ),
    "rates": Kind(
        lambda scores: np.exp(scores / 2),
        lambda scores: np.exp(scores - 4),
        partial(regression.learn, exposure="years"),
        number_answers,
        DecisionTreeRegressor(criterion="poisson", min_samples_leaf=0.02, random_state=0),
        "neg_mean_poisson_deviance",
        is_rate=True,
    ),
}


class Truth(NamedTuple):
    """Which rows score higher, by how many standard deviations, and the leaves that say so."""

    is_high: Callable
    effect: Callable
    leaves: int


TRUTHS = {
    "step": Truth(lambda rows, size: rows.a > 0.6, lambda size: 1.5, 2),
    "small effect": Truth(lambda rows, size: rows.a > 0.5, lambda size: 30 / size**0.5, 2),
    "small segment": Truth(lambda rows, size: rows.b < max(0.01, 30 / size), lambda size: 3, 2),
    "interaction": Truth(lambda rows, size: (rows.a > 0.5) ^ (rows.b > 0.5), lambda size: 2, 4),
    "nothing": Truth(lambda rows, size: rows.a > 0.5, lambda size: 0, 1),
}


class Condition(NamedTuple):
    """What happens to a table of so many independent rows, once their outcomes are known."""

    altered: Callable = lambda rows, draw: rows
    size: int = 3_000
    kinds: tuple = tuple(KINDS)
    is_rare: bool = False


def with_outliers(rows, draw):
    return rows.assign(y=rows.y * np.where(draw.random(len(rows)) < 0.003, 100, 1))


def with_heavy_tails(rows, draw):
    return rows.assign(y=np.exp(1.5 * (rows.y - 10)))


def with_clusters(rows, draw):
    """Let each event bring others with it, so that counts vary far more than Poisson's."""
    return rows.assign(y=rows.y + draw.poisson(draw.gamma(rows.y / 2, 6)))


def with_costs(rows, draw):
    return rows.assign(y=rows.y * draw.lognormal(7, 1.5, len(rows)))


def with_survey_weights(rows, draw):
    return rows.assign(weight=draw.integers(500, 1500, len(rows)))


def with_shares_for_weights(rows, draw):
    return rows.assign(weight=(weights := draw.uniform(1, 3, len(rows))) / weights.sum())


def with_copies(rows, draw):
    return rows.loc[rows.index.repeat(draw.integers(1, 5, len(rows)))]


def with_visits(rows, draw):
    """Give each person several rows, which differ in one feature alone."""
    visits = rows.loc[rows.index.repeat(draw.integers(2, 7, len(rows)))]
    return visits.assign(d=draw.random(len(visits)))


def with_ids(rows, draw):
    """Sort the rows by outcome, so that their numbers give it away, and name each person."""
    rows = with_visits(rows.sort_values("y", ignore_index=True), draw)
    return rows.assign(id=range(len(rows)), email=[f"p{at}@example.org" for at in rows.index])


def with_missing_values(rows, draw):
    return rows.assign(**{one: rows[one].mask(draw.random(len(rows)) < 0.1) for one in "acd"})


CONDITIONS = {
    "plain": Condition(),
    "outliers": Condition(with_outliers, kinds=("numbers",)),
    "heavy tails": Condition(with_heavy_tails, kinds=("numbers",)),
    "clustered counts": Condition(with_clusters, kinds=("rates",)),
    "skewed amounts": Condition(with_costs, kinds=("rates",)),
    # A rare outcome is seldom the likeliest label, so a label tree is right to be one leaf.
    "rare outcomes": Condition(size=10_000, kinds=tuple(KINDS)[1:], is_rare=True),
    "survey weights": Condition(with_survey_weights),
    "weights add up to 1": Condition(with_shares_for_weights),
    "copies": Condition(with_copies),
    "rows per person": Condition(with_visits, size=1_000),
    "ids": Condition(with_ids, size=1_000),
    "missing values": Condition(with_missing_values),
    "300 rows": Condition(size=300),
    "30,000 rows": Condition(size=30_000),
    "300,000 rows": Condition(size=300_000),
}


def records(draw, size):
    rows = pd.DataFrame(draw.random((size, 4)), columns=list("abcd"))
    return rows.assign(hue=pd.Categorical.from_codes(draw.integers(6, size=size), list("uvwxyz")))


def own_tree(kind, rows, new):
    weight = "weight" if "weight" in rows else None
    with warnings.catch_warnings(action="ignore", category=ft.FoldtreeWarning):
        return kind.answers(kind.learn(ft.from_frame(rows, label="y", weight=weight)), new)


def peer_tree(kind, rows, new):
    """Tune the number of leaves by three inner folds. The peer is spared the ids."""
    sizes = [{"min_samples_split": [len(rows)]}, {"max_leaf_nodes": [2, 4, 8, 32]}]
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(kind.peer, sizes, scoring=kind.scoring, cv=folds)
    cells, weights = pd.get_dummies(rows[new.columns]).to_numpy(float), rows.get("weight")
    if kind.is_rate:
        rows, weights = rows.assign(y=rows.y / rows.years), rows.years * rows.get("weight", 1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = search.fit(cells, rows.y, sample_weight=weights).best_estimator_
    return model.get_n_leaves(), kind.peer_answers(model, pd.get_dummies(new).to_numpy(float))


def trial(kind, truth, condition, seed, learners=(own_tree,)):
    """Give the evidence in one table, and for each learner whether it finds the truth."""
    draw = np.random.default_rng([seed, zlib.crc32(f"{truth} {condition}".encode())])
    kind, truth, (altered, size, _, is_rare) = KINDS[kind], TRUTHS[truth], CONDITIONS[condition]
    rows, new = records(draw, size), records(draw, 5_000)
    is_high = truth.is_high(rows, size)
    scores = truth.effect(size) * (is_high - 0.5) + draw.normal(size=size)
    rows = rows.assign(y=(kind.rare_outcome if is_rare else kind.outcome)(scores))
    if kind.is_rate:
        years = draw.uniform(0.1, 3, size)
        rows = rows.assign(years=years, y=draw.poisson(rows.y * years))
    evidence = rows.y.rank().corr(is_high) * size**0.5
    rows = altered(rows, draw)
    if kind.is_rate and len(rows) == size:  # Clusters and costs weaken the evidence of a count.
        evidence = rows.y.rank().corr(is_high) * size**0.5

    def is_found(leaves, answers):
        if condition in ("outliers", "skewed amounts"):  # Their true means rank leaves by luck.
            answers = truth.is_high(new, size).groupby(np.array(answers)).transform("mean")
        if leaves > truth.leaves + 2:
            return False
        return truth.leaves == 1 or roc_auc_score(truth.is_high(new, size), answers) >= 0.9

    return evidence, *(is_found(*learner(kind, rows, new)) for learner in learners)


def cell(kind, truth, condition, seeds, has_peer):
    """Give the text of one cell, and whether it misses its target."""
    size = CONDITIONS[condition].size
    learners = (own_tree, peer_tree) if has_peer and size <= MOST_PEER_ROWS else (own_tree,)
    seeds = range(min(seeds, MOST_ROWS // size))
    evidence, *shares = np.mean([trial(kind, truth, condition, one, learners) for one in seeds], 0)
    text = " / ".join(f"{share:.0%}" for share in shares)
    if truth != "nothing" and evidence < CLEAR:
        return f"({text})", False
    is_missed = shares[0] < (0.95 if truth == "nothing" else 0.9)
    return f"**{text}**" if is_missed else text, is_missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--only", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    parser.add_argument("--no-peer", action="store_true")
    arguments, missed = parser.parse_args(), 0
    for kind in arguments.kinds or KINDS:
        print_header(kind.capitalize(), *TRUTHS)
        for name in (one for one in arguments.only if kind in CONDITIONS[one].kinds):
            cells = [
                cell(kind, one, name, arguments.seeds, not arguments.no_peer) for one in TRUTHS
            ]
            print_row(name, *(text for text, _ in cells))
            missed += sum(is_missed for _, is_missed in cells)
        print()
    print(f"Cells that miss their target, in bold: {missed}")
    return missed > 0


if __name__ == "__main__":
    sys.exit(main())
