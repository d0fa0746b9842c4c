"""The values and model files that came with release 0.3."""

import foldtree as ft
from foldtree import regression
from foldtree.sklearn import TreeRegressor
from tests.releases.values import CELLS


def rule(row):
    return row.humidity == "high" and not row.windy


def rule_of_numbers(row):
    return 2.5 if row.windy else 0


def claims():
    rows = (
        {"age": 20 + at % 40, "area": "abc"[at % 3], "years": 1 + at % 4 / 4} for at in range(90)
    )
    return [ft.Sample(one, (one["age"] < 30) + (one["area"] == "a")) for one in rows]


def third_trees():
    """Give each tree with the function that loads it."""
    golf = ft.golf()
    day = type(golf[0].features)
    stated = ft.build(golf, ignore=["temp"], class_weight={False: 2}, max_depth=2)
    young = ft.Between("age", None, None, below=18), ft.Between("age", None, None, at_least=18)
    branches = tuple(map(ft.Branch, young, (ft.Leaf("deny"), ft.Leaf("allow"))))
    return {
        "settings": (ft.relabel(stated, costs={(False, True): 3}), ft.load),
        "written": (ft.from_function(rule, record=day, fallback=False), ft.load),
        "bounds": (ft.Split("age", branches, "refer"), ft.load),
        "set values": (
            regression.from_function(rule_of_numbers, record=day, fallback=1),
            regression.load,
        ),
        "rates": (regression.build(claims(), exposure="years", max_depth=2), regression.load),
    }


def third_values():
    golf, trees = ft.golf(), {f"{name} tree": tree for name, (tree, _) in third_trees().items()}
    tree, rates, day = trees["settings tree"], trees["rates tree"], type(golf[0].features)
    return trees | {
        "settings": ft.settings(tree),
        "proved": ft.Proved(),
        "refuted": ft.verify(tree, lambda _, play: play, record=day),
        "alternatives": ft.alternatives(tree, golf, at=0),
        "gains": ft.evaluate(tree, golf).gains[True],
        "parts": ft.holdout(golf, share=0.5),
        "rate evaluation": regression.evaluate(rates, claims()),
        "rate audit": regression.audit(rates, claims()),
        "rate results": regression.predict_many(rates, [{"age": 25, "area": "a"}, {}]),
        "third functions": (
            *(getattr(ft, name) for name in FUNCTIONS.split()),
            *(getattr(regression, name) for name in FUNCTIONS.split()[:4]),
        ),
    }


def rate_estimator():
    return TreeRegressor(exposure=1).fit(CELLS, [2] * len(CELLS))


FUNCTIONS = """
    combine from_function map_labels verify alternatives collapse graft holdout scan settings
    subtree to_html
"""
