"""The same questions with other answers: from costs, from new samples, or by hand."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final, TypeVar

import numpy as np
from attrs import evolve
from toolz import groupby

from foldtree._core.checks import amount, whole_number
from foldtree._core.counts import Counts, ordered_counts, winner
from foldtree._core.display import counted
from foldtree._core.errors import DataError, Option, describe, warn
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.summary import Summary
from foldtree._core.tolerance import first_best, lowest_tie
from foldtree._core.tree import (
    LEAVES,
    AnyTree,
    Leaf,
    Node,
    RegressionTree,
    Tree,
    checked,
    checked_regression,
    level_order,
)
from foldtree._core.wording import checked_label, labels_of, show_share
from foldtree._data.columns import Columns, columns_of, dataset_of
from foldtree._data.labels import weighed
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._predict.assignment import Assignment, assign
from foldtree._predict.records import Query, compiled
from foldtree._targets.observed import (
    counts_by_node,
    observed_labels,
    observed_values,
    summaries_by_node,
    weights_or_ones,
)

X = TypeVar("X")
L = TypeVar("L")
N = TypeVar("N", bound=Node)

_ROUNDING: Final = 1e-9
"""Sums of the same rows in another order differ by less than this share."""


@public
def override(tree: Tree[X, L], *, leaf: int, label: L) -> Tree[X, L]:
    """Set a label by hand, on the leaf at this position of `leaves` and `rules`.

    Every function that changes the tree keeps it for the same records.

    >>> print(ft.rules(ft.override(ft.build(ft.golf()), leaf=0, label=False))[0])
    If outlook is overcast, then False (0 of 4, set by hand).
    """
    position, made = whole_number("leaf", leaf, at_least=0), compiled(checked(tree))
    if position > (last := max(one.leaf for one in made)):
        raise DataError(
            Option("leaf", position),
            f" is past the tree's last leaf, which is {last}. They count from 0, as in rules.",
        )
    changes = {"label": checked_label(tree, label, "label"), "overridden": True}
    return _changed(tree, [changes if one.leaf == position else {} for one in made])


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
    found: Sequence[AnyTree] = level_order(checked(tree))
    if costs is not None and recall is None and on is None:
        labels = _cheapest(found, costs)
    elif recall is not None and costs is None:
        labels = _recalling(found, recall, on)
    else:
        raise DataError(
            *("Give either ", Option("costs"), ", or ", Option("recall"), " with or without "),
            *(Option("on"), ". For costs on other samples, recount the tree first."),
        )
    pairs = zip(found, labels, strict=True)
    return _changed(tree, [{} if _is_overridden(node) else {"label": new} for node, new in pairs])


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
    given = {at: node.label for at, node in enumerate(found) if _is_overridden(node)}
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


@public
def recount(tree: Tree[X, L], samples: Iterable[Sample[X | Query, L]]) -> Tree[X, L]:
    """Keep the questions, and take the counts and the labels from these samples.

    Class weights and overrides stay. A node that no sample reaches keeps its label.

    >>> print(ft.rules(ft.recount(ft.build(ft.golf()), ft.golf()[:7]))[0])
    If outlook is overcast, then True (2 of 2).
    """
    table = weighed(columns_of(samples))
    actual = observed_labels(checked(tree), table)
    assignment, rows = _at_leaves(tree, table, actual.weights)
    actual = evolve(actual, codes=actual.codes.take(rows), weights=actual.weights.take(rows))
    found, counted_now = level_order(tree), counts_by_node(assignment, actual, passing=True)
    if all(map(_same_counts, (node.counts for node in found), counted_now)):
        return tree
    factors: dict[object, float]
    factors = {label: tree.votes[label] / weight for label, weight in tree.counts.items()}
    # As in `build`, the votes add up to the number of rows.
    root = counted_now[0]
    scale = root.total / (math.fsum(n * factors.get(one, 1) for one, n in root.items()) or 1)

    def changes(node: AnyTree, counts: Counts[object]) -> dict[str, object]:
        voted = {
            label: vote
            for label, own in counts.items()
            if (vote := own * factors.get(label, 1) * scale)
        }
        votes = ordered_counts(tuple(voted), tuple(voted.values()))
        label = winner(votes) if votes and not _is_overridden(node) else node.label
        return {"label": label, "counts": counts, "votes": votes}

    return _changed(tree, list(map(changes, found, counted_now)))


@public
def regression_recount(
    tree: RegressionTree[X], samples: Iterable[Sample[X | Query, object]]
) -> RegressionTree[X]:
    """Keep the questions, and take each summary from these samples.

    A node that no sample reaches keeps its value, with no weight.
    """
    found, table = level_order(checked_regression(tree)), weighed(columns_of(samples))
    values, weights = observed_values(table), weights_or_ones(table)
    assignment, rows = _at_leaves(tree, table, weights)
    order = np.lexsort((weights.take(rows), values.take(rows)))  # So that sums round alike.
    assignment, rows = evolve(assignment, ends=assignment.ends.take(order)), rows.take(order)
    summaries = summaries_by_node(assignment, values.take(rows), weights.take(rows))
    if all(map(_same_summary, (node.summary for node in found), summaries)):
        return tree
    pairs = zip(found, summaries, strict=True)
    kept = [new if new.weight else Summary(0.0, node.value, 0.0) for node, new in pairs]
    return _changed(tree, [{"summary": summary} for summary in kept])


def _at_leaves(tree: Node, table: Columns, weights: Floats) -> tuple[Assignment, Ints]:
    """Keep the rows that reach a leaf, so that branches still add up to their split."""
    assignment, made = assign(tree, dataset_of(table)), compiled(tree)
    is_kept = assignment.per_row((one.feature is None for one in made), bool)
    if not is_kept.all():
        stops = np.unique(assignment.ends[~is_kept]).tolist()
        names = ", ".join(sorted({describe(made[at].feature) for at in stops}))
        cause = f"no branch takes their value of {names}"
        if not is_kept.any():
            raise DataError(f"No sample reaches a leaf, because {cause}. Check those features.")
        warn(
            f"recount leaves out {counted(float(weights[~is_kept].sum()), 'row')}, because {cause}."
            " To give such values a branch, learn the tree again."
        )
    return Assignment(tree, assignment.ends[is_kept], {}), np.flatnonzero(is_kept)


def _same_counts(old: Counts[object], new: Counts[object]) -> bool:
    pairs = ((weight, new[label]) for label, weight in old.items())
    return len(old) == len(new) and all(math.isclose(*pair, rel_tol=_ROUNDING) for pair in pairs)


def _same_summary(old: Summary, new: Summary) -> bool:
    slack = old.spread * _ROUNDING + 4 * math.ulp(old.mean)
    gap = max(abs(old.mean - new.mean), abs(old.spread - new.spread))
    return math.isclose(old.weight, new.weight, rel_tol=_ROUNDING) and (
        gap <= slack or not new.weight
    )


def _is_overridden(node: AnyTree) -> bool:
    return isinstance(node, Leaf) and node.overridden


def _changed(tree: N, changes: Sequence[Mapping[str, object]]) -> N:
    """Change fields of the nodes, given in `level_order`, sharing all that stays the same."""
    made = compiled(tree)
    new: list[Any] = [one.node for one in made]  # Each stays of its own class.
    for one in reversed(made):
        node = one.node
        own = {name: to for name, to in changes[one.number].items() if getattr(node, name) != to}
        if not isinstance(node, LEAVES) and any(new[at.number] is not at.node for at in one.below):
            pairs = zip(new[one.number].branches, one.below, strict=True)
            own["branches"] = tuple(evolve(old, tree=new[at.number]) for old, at in pairs)
        if own:
            new[one.number] = evolve(new[one.number], **own)
    root: N = new[0]
    return root
