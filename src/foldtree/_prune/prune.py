"""Pruning by the errors that a tree's own counts lead one to expect."""

from contextlib import suppress
from typing import TypeVar

from foldtree._core.checks import amount, whole_number
from foldtree._core.errors import DataError, describe, warn
from foldtree._core.tolerance import lowest_tie
from foldtree._core.tree import Tree
from foldtree._core.words import show_weight
from foldtree._prune.budget import best_within
from foldtree._prune.estimates import estimated_errors
from foldtree._prune.gains import gains_of, worth_keeping
from foldtree._prune.outline import Outline, cut_back, outline_of

X = TypeVar("X")
L = TypeVar("L")


def prune(
    tree: Tree[X, L],
    *,
    confidence: float | None = 0.25,
    leaf_cost: float = 0,
    max_leaves: int | None = None,
) -> Tree[X, L]:
    """Give the pruning with the fewest expected errors, and of equal ones the smallest.

    Args:
        tree: Its `votes` are read as numbers of rows, so its class weights count.
        confidence: C4.5's, over 0 and at most 0.5. A lower one prunes more. `None` counts the
            training errors as they are.
        leaf_cost: The errors, in rows, that each leaf must save to be kept.
        max_leaves: The most leaves to keep. The result is the best of all prunings that small.

    >>> print(ft.to_text(ft.prune(ft.build(ft.golf()), leaf_cost=1)))
    always → True (9 of 14)
    """
    confidence, leaf_cost = _checked_confidence(confidence), amount("leaf_cost", leaf_cost)
    if max_leaves is not None:
        max_leaves = whole_number("max_leaves", max_leaves, at_least=1)
    outline = outline_of(tree)
    if confidence is not None or leaf_cost:
        _warn_if_normalised(outline)
    gains = gains_of(outline, [estimated_errors(node, confidence) for node in outline.nodes])
    keep = worth_keeping(outline, gains, leaf_cost)
    if max_leaves is not None:
        keep = best_within(outline, gains, keep, leaf_cost, max_leaves)
    return cut_back(outline, keep)


def _checked_confidence(confidence: object) -> float | None:
    if confidence is None:
        return None
    with suppress(DataError):  # The refusal below says more.
        if 0 < (share := amount("confidence", confidence)) <= 0.5:
            return share
    raise DataError(
        f"confidence must be over 0 and at most 0.5, not {describe(confidence)}."
        " A lower one prunes more, and None counts the training errors as they are."
    )


def _warn_if_normalised(outline: Outline) -> None:
    """Each leaf holds at least one sample, so less weight than leaves is not a count of rows."""
    total, leaves = outline.nodes[0].counts.total, sum(not one for one in outline.children)
    if leaves > 1 and total < lowest_tie(leaves):
        warn(
            f"The weights look normalised: {leaves:,} leaves share a weight of"
            f" {show_weight(total)}. Pruning reads weights as numbers of rows, so it will cut too"
            " much. Scale the weights to add up to the number of samples."
        )
