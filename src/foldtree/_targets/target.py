"""What is being predicted: from rows to sums that add, their loss, and the answer they give."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Self, TypeAlias, TypeVar

from foldtree._core.answer import Answer
from foldtree._core.values import Value

A_co = TypeVar("A_co", bound=Answer[object], covariant=True)

Tally: TypeAlias = tuple[float, ...]
"""Sums over some examples. Tallies add, so a split is scored without going back to them."""


class Example(NamedTuple):
    """A sample whose values have their one spelling."""

    values: Mapping[str, Value | None]
    outcome: Any
    """Whatever the target reads, such as a number, or a label's position in the order."""
    weight: float


class Target(ABC, Generic[A_co]):
    """All that growing knows of a task. A new one needs only the abstract methods.

    The others suit a tally that starts with the rows' weight and their weighted outcomes.
    """

    __slots__ = ()

    @abstractmethod
    def tally(self, examples: Sequence[Example]) -> Tally:
        """Add examples up."""

    @abstractmethod
    def mass(self, tally: Tally) -> float:
        """Give the loss of one leaf for these rows. The masses of a split's branches add up."""

    @abstractmethod
    def answer(self, columns: Sequence[int], values: Sequence[float]) -> A_co:
        """Make a node's answer from its `summary`."""

    def summary(self, examples: Sequence[Example]) -> tuple[Sequence[int], Sequence[float]]:
        """Give a node's sums as a sparse row: their positions, and their values."""
        return range(len(tally := self.tally(examples))), tally

    def weight(self, tally: Tally) -> float:
        """Give the number of rows in a tally."""
        return tally[0]

    def votes(self, tally: Tally) -> float:
        """Give that number after class weights."""
        return self.weight(tally)

    def is_mixed(self, tally: Tally) -> bool:
        """Say whether there may be anything left to tell apart."""
        return True

    def drops(self, whole: Tally, splits: Iterable[Sequence[Tally]]) -> list[float]:
        """Give the mass that each split of a node into some sides removes."""
        mass = self.mass(whole)
        return [mass - sum(map(self.mass, sides)) for sides in splits]

    def orders(self, whole: Tally) -> Sequence[Callable[[Tally], float]]:
        """Give the keys by which a node's categories are sorted, before each order is cut."""
        return [lambda tally: tally[1] / tally[0]]

    def centred(self, examples: Sequence[Example]) -> Self:
        """Give the target with the centre and the scale that suit one node's outcomes."""
        return self

    def in_units(self, gain: float) -> float:
        """Restate a user's amount of impurity on that scale."""
        return gain
