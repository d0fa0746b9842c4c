"""`build` against a brute-force search, scikit-learn and Weka."""

import csv
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings

import foldtree as ft
from tests.grow import brute_force
from tests.strategies import problems


def passes(condition, value):
    if value is None or isinstance(condition, ft.IsMissing):
        return value is None and getattr(condition, "missing", True)
    if isinstance(condition, ft.OneOf):
        return value in condition.values
    above, at_most = condition.above, condition.at_most
    return (above is None or value > above) and (at_most is None or value <= at_most)


def check_every_node(tree, samples, options):
    stack = [(tree, brute_force.rows_of(samples, options.get("class_weight")), 0)]
    while stack:
        node, rows, depth = stack.pop()
        votes = brute_force.by_label(rows, "vote")
        assert dict(node.counts) == pytest.approx(brute_force.by_label(rows, "weight"))
        assert dict(node.votes) == pytest.approx(votes)
        assert list(node.counts) == list(votes)
        assert node.label == max(votes, key=votes.get)
        best = brute_force.best_split(rows, depth, options)
        assert getattr(node, "feature", None) == (best and best.feature)
        if best:
            sides = [
                [row for row in rows if passes(branch.condition, row.cells[node.feature])]
                for branch in node.branches
            ]
            groups = [{row.cells[node.feature] for row in side} for side in sides]
            assert len(groups) == len(best.groups)
            assert set(map(frozenset, groups)) == set(map(frozenset, best.groups))
            firsts = [min(map(brute_force.rank, group)) for group in groups]
            assert firsts == sorted(firsts)
            below = zip(node.branches, sides, strict=True)
            stack += [(branch.tree, side, depth + 1) for branch, side in below]


@settings(max_examples=settings().max_examples * 2 // 3)
@given(problems(weighted="any", max_rows=20))
def test_every_node_is_the_brute_force_choice(build, problem):
    samples, options = problem
    check_every_node(build(samples, **options), samples, options)


def crowded_table(seed):
    """Few values and few labels, so that scores tie often."""
    random = Random(seed)
    pools = {"n": [1, 2, 3, 4, None], "m": [0.5, 1.5, 2.5], "c": [*"pqrs", None], "d": [*"uvw"]}
    labels, weights = "abc"[: 2 + seed % 2], [[1], [1, 2, 3], [0.1, 0.2, 0.3, 1]][seed % 3]
    return [
        ft.Sample(
            {name: random.choice(pool) for name, pool in pools.items()},
            random.choice(labels),
            random.choice(weights),
        )
        for _ in range(18)
    ]


def error_rate(counts):
    return 1 - max(counts.probabilities.values())


LIMITS = [{}, {"min_leaf": 2}, {"min_gain": 0.1}, {"class_weight": "balanced"}, {"max_depth": 2}]


@pytest.mark.parametrize("splits", ["multiway", "subset"])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain_ratio", error_rate])
def test_every_criterion_meets_every_kind_of_split_weight_and_limit(criterion, splits):
    for seed in range(15):
        samples = crowded_table(seed)
        options = {"criterion": criterion, "splits": splits, **LIMITS[seed % 5]}
        tree = ft.build(samples, engine="records", **options)
        check_every_node(tree, samples, options)
        if not callable(criterion):
            check_every_node(ft.build(samples, engine="columns", **options), samples, options)


def is_best_by_far(cells, labels, weights, chosen, criterion):
    """Say whether every division of the rows but `chosen` leaves more impurity than it does."""
    votes = np.eye(3)[labels] * weights[:, None]

    def mass(side):
        amounts = [amount for amount in votes[side].sum(axis=0) if amount]
        return sum(amounts) * brute_force.impurity(amounts, criterion)

    cuts = [column <= value for column in cells.T for value in np.unique(column)[:-1]]
    return sum(mass(cut) + mass(~cut) < mass(chosen) + mass(~chosen) + 1e-7 for cut in cuts) == 1


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_splits_are_scikit_learns_where_the_best_is_unique(build, criterion):
    from sklearn.tree import DecisionTreeClassifier

    random = np.random.default_rng(0)
    cells = random.integers(0, 40, (200, 4)) / 4  # Exact in scikit-learn's float32.
    labels = ((cells[:, 0] + cells[:, 1] + random.normal(0, 3, 200)) // 5).astype(int) % 3
    weights = random.integers(1, 4, 200)
    samples = map(ft.Sample, [dict(enumerate(row)) for row in cells], labels, weights)
    compared, stack = 0, [(build(samples, criterion=criterion), np.arange(200))]
    while stack:
        node, rows = stack.pop()
        if isinstance(node, ft.Split):
            here = cells[rows], labels[rows], weights[rows]
            stump = DecisionTreeClassifier(criterion=criterion, max_depth=1).fit(*here).tree_
            theirs = cells[rows, stump.feature[0]] <= stump.threshold[0]
            ours = cells[rows, int(node.feature)] <= node.branches[0].condition.at_most
            if is_best_by_far(*here, theirs, criterion):
                compared += 1
                assert (node.feature, ours.tolist()) == (str(stump.feature[0]), theirs.tolist())
            stack += [(node.branches[0].tree, rows[ours]), (node.branches[1].tree, rows[~ours])]
    assert compared >= 30


def weka_lines(tree):
    def lines(split, below):
        for branch, under in zip(split.branches, below, strict=True):
            (value,) = branch.condition.values
            test = f"{split.feature[2:]} = {value}"
            yield f"{test}: {branch.tree.label}" if isinstance(branch.tree, ft.Leaf) else test
            yield from (f"|  {line}" for line in under)

    return list(ft.fold(tree, leaf=lambda _: [], split=lines))


@pytest.mark.parametrize(
    ("name", "leaves"),
    [
        ("weather.nominal", 5),
        ("contact-lenses", 9),
        ("car", 296),
        ("mushroom", 24),
        ("tic-tac-toe", 218),
    ],
)
def test_wekas_id3_trees_rule_for_rule(build, reference_data, name, leaves):
    header, *rows = csv.reader((reference_data / f"id3/{name}.csv").read_text().splitlines())
    # Weka breaks ties by column order, so each name starts with its position.
    names = [f"{position:02}{feature}" for position, feature in enumerate(header[:-1])]
    samples = [ft.Sample(dict(zip(names, row[:-1], strict=True)), row[-1]) for row in rows]
    tree = build(samples, criterion="entropy")
    printed = (reference_data / f"id3/{name}.txt").read_text().splitlines()
    assert weka_lines(tree) == [one for one in printed if " = " in one and ": null" not in one]
    assert len(ft.leaves(tree)) == leaves
