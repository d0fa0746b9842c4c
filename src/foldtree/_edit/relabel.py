"""The same questions and counts with other labels: by costs, for a recall, or by hand."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar, cast

from attrs import evolve
from toolz import groupby

from foldtree._core.checks import amount, whole_number
from foldtree._core.counts import Counts
from foldtree._core.display import show_share
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.labels import checked_label, labels_of
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import scan, with_answers
from foldtree._core.tolerance import first_best, lowest_tie
from foldtree._core.tree import (
    AnyTree,
    Leaf,
    Tree,
    checked,
    nodes,
)
from foldtree._data.columns import columns_of, dataset_of
from foldtree._data.labels import weighed
from foldtree._predict.assignment import assign
from foldtree._predict.records import Query
from foldtree._targets.observed import (
    counts_by_node,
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
    return with_answers(tree, answers)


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
    found: Sequence[AnyTree] = list(nodes(checked(tree)))
    if costs is not None and recall is None and on is None:
        labels = _cheapest(found, costs)
    elif recall is not None and costs is None:
        labels = _recalling(found, recall, on)
    else:
        raise DataError(
            *("Give either ", Option("costs"), ", or ", Option("recall"), " with or without "),
            *(Option("on"), ". For costs on other samples, recount the tree first."),
        )
    pairs = zip((node.answer for node in found), labels, strict=True)
    return with_answers(
        tree, [was if was.overridden else evolve(was, label=new) for was, new in pairs]
    )


def _cheapest(found: Sequence[AnyTree], costs: object) -> list[object]:
    if not isinstance(costs, Mapping) or not all(
        isinstance(pair, tuple) and len(pair) == 2 for pair in costs
    ):
        raise DataError(
            Option("costs"),
            " maps (actual, guess) to a cost, as in {('fraud', 'fine'): 20}, and is not"
            f" {describe(costs)}.",
        )
    listed: dict[object, dict[object, float]] = {}
    for pair, cost in costs.items():
        actual, guess = (checked_label(found[0], label, "costs") for label in pair)
        listed.setdefault(guess, {})[actual] = amount(f"The cost of {describe(pair)}", cost)
    order = {label: at for at, label in enumerate(labels_of(found[0]))}
    # Of the guesses with no row and no listed cost, one is as good as another.
    unlisted = [label for label in order if label not in listed][:1]

    def cheapest(counts: Counts[object]) -> object:
        guesses, total = sorted({*counts, *listed, *unlisted}, key=order.__getitem__), counts.total
        savings = [
            -math.fsum(
                weight / total * listed[guess].get(actual, actual != guess)
                for actual, weight in counts.items()
            )
            if guess in listed
            else counts[guess] / total - 1
            for guess in guesses
        ]
        return guesses[first_best(savings, max(savings))]

    return [cheapest(node.counts) if node.counts else node.label for node in found]


def _recalling(
    found: Sequence[AnyTree], recall: object, on: Iterable[Sample[object, object]] | None
) -> list[object]:
    if not isinstance(recall, Mapping) or not recall:
        raise DataError(
            Option("recall"),
            f" maps a label to a share, as in {{'fraud': 0.9}}, and is not {describe(recall)}.",
        )
    tree = found[0]
    wanted = {checked_label(tree, label, "recall"): share for label, share in recall.items()}
    if on is None:
        ending = [node.counts if isinstance(node, Leaf) else Counts[object]() for node in found]
    else:
        table = weighed(columns_of(on))
        ending = counts_by_node(assign(tree, dataset_of(table)), observed_labels(tree, table))
    given = {at: node.label for at, node in enumerate(found) if node.overridden}
    for label, share in wanted.items():
        if not 0 < amount(f"The recall of {describe(label)}", share) <= 1:
            raise DataError(
                f"The recall of {describe(label)} must be over 0 and at most 1, not {share}."
            )
        given |= dict.fromkeys(_likeliest(found, ending, given, label, share), label)
    others = [label for label in labels_of(tree) if label not in wanted]

    def best_other(node: AnyTree) -> object:
        if node.label not in wanted or not others:
            return node.label
        return max(others, key=lambda label: (node.votes[label], tree.votes[label]))

    return [given[at] if at in given else best_other(node) for at, node in enumerate(found)]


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
