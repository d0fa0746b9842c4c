"""The same questions and counts with other labels: by costs, for a recall, or by hand."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar, cast

from attrs import evolve
from toolz import groupby

from foldtree._core.checks import amount, whole_number
from foldtree._core.counts import Counts
from foldtree._core.display import show_share
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.labels import checked_label
from foldtree._core.public import public
from foldtree._core.samples import FrozenRow, Sample
from foldtree._core.scan import scan, with_answers
from foldtree._core.tolerance import lowest_tie
from foldtree._core.tree import (
    AnyTree,
    Leaf,
    Node,
    Tree,
    checked,
    nodes,
    settings,
    with_settings,
)
from foldtree._data.columns import columns_of, dataset_of
from foldtree._data.labels import weighed
from foldtree._edit.keeping import with_rules_of
from foldtree._predict.assignment import assign
from foldtree._predict.records import Query
from foldtree._targets.observed import (
    observed_labels,
)

X = TypeVar("X")
L = TypeVar("L")


@public
def override(tree: Tree[X, L], *, leaf: int, label: L) -> Tree[X, L]:
    """Set a label by hand, on the leaf at this position of `leaves` and `rules`.

    Every function that changes the tree keeps it for the same records.

    >>> print(ft.rules(ft.override(ft.build(ft.golf()), leaf=0, label=False))[0])
    If outlook is overcast, then False (0 of 4, set by hand).
    """
    position, made = whole_number("leaf", leaf, at_least=0), scan(checked(tree))
    if position > (last := made[-1].leaf):
        raise DataError(
            Option("leaf", position),
            f" is past the tree's last leaf, which is {last}. They count from 0, as in rules.",
        )
    label, answers = (
        cast("L", checked_label(tree, label, "label")),
        [one.answer for one in nodes(tree)],
    )
    at = next(one.number for one in made if one.leaf == position and not one.below)
    answers[at] = evolve(answers[at], label=label, overridden=True)
    way_on = "Set the label of a leaf where it keeps the rule, or learn again without the rule."
    return with_rules_of(tree, with_answers(tree, answers), way_on)


@public
def relabel(
    tree: Tree[X, L],
    *,
    costs: Mapping[tuple[L, L], float] | None = None,
    # Text and int keys are named apart, or {"bad": 0.9} would widen a Literal label to str.
    recall: Mapping[L, float] | Mapping[str, float] | Mapping[int, float] | None = None,
    on: Iterable[Sample[X | Query, object]] | None = None,
) -> Tree[X, L]:
    """Keep the questions and the counts, and choose every label again, but for overrides.

    The tree keeps this policy, so that edits and retraining choose their labels in the same way.

    Args:
        tree: Its true `counts` say how likely each label is. Class weights play no part.
        costs: What each `(actual, guess)` costs. A mistake that isn't listed costs 1. Each node
            gets the label of least expected cost.
        recall: A label goes to the leaves where it is likeliest, until they hold this share of
            its samples, and to no others.
        on: The samples on which `recall` is measured, in place of the training counts.

    >>> stump = ft.build(ft.golf(), max_depth=1)
    >>> print(ft.rules(ft.relabel(stump, costs={(False, True): 2}))[2])
    If outlook is sunny, then False (2 of 5, by weights or costs).
    """
    rules = evolve(settings(checked(tree)), costs=None, recall={}, cutoffs={})
    if costs is not None and recall is None and on is None:
        rules = evolve(rules, costs=_checked_costs(tree, costs))
    elif recall is not None and costs is None:
        wanted = _checked_recall(tree, recall)
        rules = evolve(rules, recall=wanted, cutoffs=_cutoffs(tree, wanted, on))
    else:
        raise DataError(
            *("Give either ", Option("costs"), ", or ", Option("recall"), " with or without "),
            *(Option("on"), ". For costs on other samples, recount the tree first."),
        )
    return with_rules_of(with_settings(tree, rules), tree)


def _checked_costs(tree: Node, costs: object) -> Mapping[tuple[object, object], float]:
    if not isinstance(costs, Mapping) or not all(
        isinstance(pair, tuple) and len(pair) == 2 for pair in costs
    ):
        raise DataError(
            Option("costs"),
            " maps (actual, guess) to a cost, as in {('fraud', 'fine'): 20}, and is not"
            f" {describe(costs)}.",
        )
    checked_costs = FrozenRow(
        (
            tuple(checked_label(tree, label, "costs") for label in pair),
            amount(f"The cost of {describe(pair)}", cost),
        )
        for pair, cost in costs.items()
    )
    return cast("Mapping[tuple[object, object], float]", checked_costs)  # As just checked.


def _checked_recall(tree: Node, recall: object) -> Mapping[object, float]:
    if not isinstance(recall, Mapping) or not recall:
        raise DataError(
            Option("recall"),
            f" maps a label to a share, as in {{'fraud': 0.9}}, and is not {describe(recall)}.",
        )
    wanted = {checked_label(tree, label, "recall"): share for label, share in recall.items()}
    for label, share in wanted.items():
        if not 0 < amount(f"The recall of {describe(label)}", share) <= 1:
            raise DataError(
                f"The recall of {describe(label)} must be over 0 and at most 1, not {share}."
            )
    return {label: float(share) for label, share in wanted.items()}


def _cutoffs(
    tree: AnyTree, wanted: Mapping[object, float], on: Iterable[Sample[object, object]] | None
) -> Mapping[object, float]:
    """Find each label's cut-off, midway between the nodes that its recall needs and the rest."""
    found = list(nodes(tree))
    if on is None:
        ending = [node.counts if isinstance(node, Leaf) else Counts[object]() for node in found]
    else:
        table = weighed(columns_of(on))
        actual = observed_labels(tree, table)
        ending = actual.counts(actual.totals(assign(tree, dataset_of(table))))
    given = {at: one.label for at, one in enumerate(found) if one.overridden or not one.counts}
    cutoffs = {}
    for label, share in wanted.items():
        picked = _likeliest(found, ending, given, label, share)
        given |= dict.fromkeys(picked, label)
        left = (one.answer.share(label) for at, one in enumerate(found) if at not in given)
        least = min((found[at].answer.share(label) for at in picked), default=1.0)
        cutoffs[label] = _midway(max(left, default=0.0), least)
    return cutoffs


def _midway(low: float, high: float) -> float:
    """Give a short decimal near the middle, which is over `low` unless that is `high` too."""
    middle = (low + high) / 2
    tries = (round(middle, places) for places in range(1, sys.float_info.dig))
    return next((one for one in tries if abs(one - middle) < (high - low) / 10), high)


def _likeliest(
    found: Sequence[AnyTree],
    ending: Sequence[Counts[object]],
    given: Mapping[int, object],
    label: object,
    recall: float,
) -> list[int]:
    """Pick among the nodes not yet `given` a label. Those that are equally likely go together."""
    if not (total := math.fsum(counts[label] for counts in ending)):
        raise DataError(
            f"No sample has the label {describe(label)}, so it has no recall. Give ",
            *(Option("on"), " some that have it."),
        )
    free = (at for at in range(len(found)) if at not in given)
    by_share = groupby(lambda at: found[at].counts.probabilities[label], free)
    caught, picked = math.fsum(ending[at][label] for at in given if given[at] == label), []
    for share in sorted(by_share, reverse=True):
        if caught >= lowest_tie(recall * total) and share < 1:
            break
        picked += by_share[share]
        caught += math.fsum(ending[at][label] for at in by_share[share])
    if caught < lowest_tie(recall * total):
        raise DataError(
            f"The recall of {describe(label)} can reach only {show_share(caught / total)}."
            " Its other samples are in leaves that an override or an earlier recall has taken."
            " Ask for less."
        )
    return picked
