"""What is being predicted: the statistics that add up, their impurity, and the node they make."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from operator import attrgetter
from typing import NamedTuple, Protocol, Self, TypeAlias, TypeVar

from foldtree._core.collector import in_bulk
from foldtree._core.conditions import Question
from foldtree._core.tree import (
    RegressionSplit,
)
from foldtree._core.values import Value

L = TypeVar("L")
N = TypeVar("N")


Tally: TypeAlias = tuple[float, ...]
"""Sums over some examples. Tallies add, so a split is scored without going back to them."""


class Example(NamedTuple):
    """A sample whose values have their one spelling."""

    values: Mapping[str, Value | None]
    outcome: float
    """A number, or a label's position in the order."""
    weight: float


class Target(Protocol[N]):
    """All that growing knows of a task. `N` is its kind of tree."""

    def centred(self, examples: Sequence[Example]) -> Self:
        """Give the target in the frame of reference of one node."""

    def tally(self, examples: Sequence[Example]) -> Tally:
        """Add examples up."""

    def weight(self, tally: Tally) -> float:
        """Give the number of rows in a tally."""

    def votes(self, tally: Tally) -> float:
        """Give that number after class weights."""

    def mass(self, tally: Tally) -> float:
        """Give impurity times votes, which is the form that adds up over a split's branches."""

    def drops(self, whole: Tally, splits: Iterable[Sequence[Tally]]) -> list[float]:
        """Give the mass that each split of a node into some sides removes."""

    def in_units(self, gain: float) -> float:
        """Restate a user's amount of impurity in this frame of reference."""

    def is_mixed(self, tally: Tally) -> bool:
        """Say whether there is anything left to tell apart."""

    def leading(self, tally: Tally) -> Sequence[int]:
        """Give the positions of the sums by whose share categories are worth sorting."""

    def share_unit(self, tally: Tally) -> float:
        """Give the size of a large difference between two such shares."""

    def summary(self, examples: Sequence[Example]) -> tuple[Sequence[int], Sequence[float]]:
        """Give the arguments of `leaf`."""

    def leaf(self, columns: Sequence[int], values: Sequence[float]) -> N:
        """Make a leaf from a sparse row of statistics."""

    def splits(
        self, leaves: Sequence[N], questions: Sequence[Question], below: Sequence[N]
    ) -> Sequence[N]:
        """Make the splits that replace some leaves. `below` has all their subtrees, in order."""


def made_splits(
    split: type[N],
    branch: type,
    leaves: Sequence[object],
    questions: Sequence[Question],
    below: Sequence[object],
) -> list[N]:
    conditions = chain.from_iterable(questions)
    branches: Iterator[object] = iter(in_bulk(branch, len(below), condition=conditions, tree=below))
    held = ("summary",) if split is RegressionSplit else ("label", "counts", "votes")
    return in_bulk(
        split,
        len(leaves),
        feature=[question[0].feature for question in questions],
        branches=map(tuple, map(islice, repeat(branches), map(len, questions))),
        **{name: map(attrgetter(name), leaves) for name in held},
    )
