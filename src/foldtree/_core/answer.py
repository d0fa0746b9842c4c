"""What a node holds. Code that reads a tree asks the answer, and never which kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Final, Generic, NamedTuple, Self, TypeVar

G_co = TypeVar("G_co", covariant=True)

OVERRIDDEN: Final = "set by hand"


class Wording(NamedTuple):
    """What a node says. It prints as one phrase, and a picture may set the parts apart."""

    answer: str
    support: str
    """The training rows behind the answer."""
    note: str = ""
    """Why the answer is not what its support suggests, if it isn't."""

    def __str__(self) -> str:
        remarks = ", ".join(filter(None, self[1:]))
        return f"{self.answer} ({remarks})" if remarks else self.answer


class Answer(ABC, Generic[G_co]):
    """A guess, and the training rows behind it.

    A new kind of answer needs only the abstract members. The others suit a guess that is a number,
    and such an answer lives in the nodes of `foldtree.regression`, as their `summary`.
    """

    __slots__ = ()

    task: ClassVar[str] = "regression"
    """What messages and the model file call a tree of such answers."""
    noun: ClassVar[str] = "value"
    """What sentences and JSON call the guess."""

    @property
    @abstractmethod
    def guess(self) -> G_co:
        """The label or the number that is predicted."""

    @property
    @abstractmethod
    def weight(self) -> float:
        """How many training rows are behind the guess."""

    @abstractmethod
    def __add__(self, other: Self) -> Self:
        """Give the answer for the rows of both."""

    @abstractmethod
    def wording(self, probability: object = None) -> Wording:
        """Put the answer in words. `probability` is one of `labels`, whose share then leads."""

    @property
    def overridden(self) -> bool:
        """Whether the guess was set by hand."""
        return False

    @property
    def labels(self) -> Sequence[object]:
        """The labels that the answer names, if any."""
        return ()

    def share(self, label: object) -> float:
        """Give the share of the rows that have a label."""
        return 0.0

    def figures(self) -> Mapping[str, float]:
        """Give the numbers behind the guess by name, for tooltips and JSON."""
        return {}

    def doubt(self) -> Mapping[str, object]:
        """Say as JSON data how sure the guess is."""
        return {}

    @property
    def unit(self) -> float:
        """The size of a typical error. Losses are measured in it, so that none overflows."""
        return 1.0

    def gain(self, parts: Sequence[Self], unit: float, criterion: str) -> float:
        """Give the loss that is saved by answering these parts of the rows one by one."""
        return 0.0
