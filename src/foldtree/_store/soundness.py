"""Whether a node's label and counts agree. Saving and loading both ask, so they never differ."""

from typing import Final, Never

from foldtree._core.counts import Counts
from foldtree._core.errors import describe
from foldtree._core.tree import Split

ROUNDING: Final = 1e-9
"""How far sums of fractional weights may drift, as a share of the node's total."""


def leaf_discord(label: object, counts: Counts[object], votes: Counts[object]) -> str | None:
    """Say how a node's label, counts and votes disagree, which in a grown tree they never do."""
    if not counts.labels:
        return "it has no counts"
    if votes.labels != counts.labels and set(votes.labels) != set(counts.labels):
        return "its votes and its counts name different labels"
    if votes[label] < max(votes.weights) * (1 - ROUNDING):
        return f"its label {describe(label)} does not have the most votes in {describe(votes)}"
    return None


def split_discord(split: Split[Never, object]) -> str | None:
    """Say how a split disagrees with the nodes below it."""
    counts, votes = [], []
    is_even = split.votes is split.counts
    for branch in split.branches:
        counts.append(branch.tree.counts)
        votes.append(branch.tree.votes)
        is_even = is_even and votes[-1] is counts[-1]
    if not _adds_up(split.counts, counts):
        return f"the counts of its branches don't add up to its own, {describe(split.counts)}"
    if not is_even and not _adds_up(split.votes, votes):
        return f"the votes of its branches don't add up to its own, {describe(split.votes)}"
    return None


def _adds_up(whole: Counts[object], parts: list[Counts[object]]) -> bool:
    rests = dict(zip(whole.labels, whole.weights))  # noqa: B905  # `strict` doubles the time.
    try:
        for part in parts:
            for at, label in enumerate(part.labels):
                rests[label] -= part.weights[at]
    except KeyError:
        return False
    return not any(rests.values()) or max(map(abs, rests.values())) <= whole.total * ROUNDING
