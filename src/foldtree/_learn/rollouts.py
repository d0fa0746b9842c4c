"""Spending a small budget of leaves well, which the best first split often doesn't.

From the root down, each node tries its few best features, finishes each greedily, and keeps the
one whose subtree does best with the leaves that it may have.
"""

from typing import Final

import numpy as np
from attrs import evolve

from foldtree._edit.split_gains import SplitGains
from foldtree._grow.engine import Grown, Questions, Start
from foldtree._learn.sizing import CELLS_AT_ONCE, SEARCH_DEPTH, SEARCH_WIDTH, Draft, GrowthPlan

_LUCK: Final = 0.25
"""In a label tree, another question must save this many standard deviations of the errors."""

_CLEARLY: Final = 0.5
"""And the searched tree must save this many, over the one that the folds tried."""


def within_budget(draft: Draft) -> Draft:
    """Search for the best use of the leaves, if their limit binds."""
    plan, start, worth, leaf_cost, max_leaves = draft
    # Two leaves are best spent on the best split, and a limit that doesn't bind needs no search.
    if max_leaves is None or max_leaves <= 2 or 1 + worth.best(leaf_cost).sum() <= max_leaves:
        return draft
    searched = Draft(*_searched(plan, start, leaf_cost, max_leaves), leaf_cost, max_leaves)
    before, after = (_errors(one) for one in (draft, searched))
    luck = plan.loss.luck(np.array(before))
    return searched if not luck or after < before - _CLEARLY * luck else draft


def _errors(draft: Draft) -> float:
    tree = draft.pruned()
    return float(draft.plan.loss.as_leaves(tree.summaries)[0] @ (tree.branch_counts == 0))


def _searched(
    plan: GrowthPlan, start: Start | None, leaf_cost: float, max_leaves: int
) -> tuple[GrowthPlan, Start | None, SplitGains[Grown]]:
    """Give a way to grow and a top for the tree that suit the budget, and the tree that follows."""
    loss, rules = plan.loss.for_a_budget(plan.rules)
    plan, data = evolve(plan, loss=loss, rules=rules), plan.data
    tries = min(SEARCH_WIDTH, len(data.features), CELLS_AT_ONCE // data.codes.size)
    given = 0 if start is None else len(start.levels) - 1
    deepest = max_leaves - 1 if rules.max_depth is None else min(rules.max_depth, max_leaves - 1)
    shallow = evolve(plan, rules=evolve(rules, max_depth=max(deepest, given)))
    worth = shallow.grown(start)
    for depth in range(min(given + SEARCH_DEPTH, deepest) if tries > 1 else 0):
        below = evolve(plan, rules=evolve(rules, max_depth=deepest - depth))
        if (
            better := _improved(below, worth, start, depth, tries, leaf_cost, max_leaves)
        ) is not None:
            start, worth = better, shallow.grown(better)
    return shallow, start, worth


def _improved(
    plan: GrowthPlan,
    worth: SplitGains[Grown],
    start: Start | None,
    depth: int,
    tries: int,
    leaf_cost: float,
    max_leaves: int,
) -> Start | None:
    """Try other questions at the kept splits of one level, and give the top if any is better."""
    tree, keep, data = worth.skeleton, worth.best(leaf_cost, max_leaves), plan.data
    is_given, top = tree.is_given(start), tree.as_start(data, start)
    if not len(nodes := np.flatnonzero(keep & ~is_given & (tree.depths == depth))):
        return None
    budgets = 1 + tree.summed_up(np.where(keep, tree.branch_counts - 1.0, 0)).take(nodes)
    ends = tree.lifted(depth).take(tree.assign(data))
    row_sets = [np.flatnonzero(ends == node) for node in nodes.repeat(tries).tolist()]
    roots, count = nodes.repeat(tries), len(row_sets)
    trials = Start(
        np.full(count + 1, count),
        Questions.none(count),
        top.allowed.take(roots, axis=0),
        np.zeros(count, np.intp),
        passed_over=np.arange(count) % tries,
    )
    deepest = min(plan.rules.max_depth or 0, int(budgets.max()) - 1)
    tried = evolve(plan, rules=evolve(plan.rules, max_depth=deepest)).grown(trials, row_sets)
    flags = tried.kept(np.array([leaf_cost]))[:, 0]
    profits = tried.gains - leaf_cost * (tried.skeleton.branch_counts - 1)
    values = [
        profits @ tried.within(flags, leaf_cost, int(budget), root)
        for root, budget in enumerate(budgets.repeat(tries).tolist())
    ]
    scores = np.reshape(values, (-1, tries))
    scores[:, 0] += _LUCK * plan.loss.luck(plan.loss.as_leaves(tree.summaries)[0].take(nodes))
    best = (scores / worth.sizes[0]).round(9).argmax(axis=1)
    if not best.any():
        return None
    cut, numbers = tree.cut(is_given | keep & (tree.depths < depth))
    top = cut.as_start(data, start)
    for at, node in reversed(list(enumerate(numbers.searchsorted(nodes).tolist()))):
        top = top.asking(node, tried.skeleton.questions.take(np.array([at * tries + best[at]])))
    return top
