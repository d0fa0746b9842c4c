"""The answer of a classification tree, and how an option names one of its labels."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, Generic, Self, TypeVar, final

from attrs import evolve, frozen

from foldtree._core.answer import OVERRIDDEN, Answer, Wording
from foldtree._core.conditions import same
from foldtree._core.counts import Counts, winner
from foldtree._core.display import as_json, show_share, show_value, show_weight
from foldtree._core.impurity import entropy_mass, gini_mass
from foldtree._core.tolerance import TOLERANCE, lowest_tie
from foldtree._core.values import kind_of, plain

L_co = TypeVar("L_co", covariant=True)


@final
@frozen
class LabelAnswer(Answer[L_co], Generic[L_co]):
    """A label, with the fields of a `Leaf`.

    >>> answer = ft.build(ft.golf()).answer
    >>> print(answer.wording(), answer.wording(probability=False))
    True (9 of 14) 36% False (5 of 14)
    """

    task: ClassVar[str] = "classification"
    noun: ClassVar[str] = "label"

    label: L_co
    counts: Counts[L_co]
    votes: Counts[L_co]
    overridden: bool = False

    @property
    def guess(self) -> L_co:
        return self.label

    @property
    def weight(self) -> float:
        return self.counts.total

    def __add__(self, other: Self) -> Self:
        counts, votes = self.counts + other.counts, self.votes + other.votes
        if self.label == other.label or not votes:
            return evolve(self, counts=counts, votes=votes)
        return evolve(self, label=winner(votes), counts=counts, votes=votes, overridden=False)

    def wording(self, probability: object = None) -> Wording:
        label, counts = self.label, self.counts
        told = label if probability is None else label_among(counts, probability, probability)
        own, total = counts[told], counts.total
        support = f"{show_weight(own)} of {show_weight(total)}" if total else ""
        if probability is not None:
            share = show_share(own / total) if total else "unknown share of"
            answer = f"{share} {show_value(told)}"
            return Wording(answer, support, f"{show_value(label)} {OVERRIDDEN}" * self.overridden)
        is_minority = own < lowest_tie(max(counts.weights, default=0.0))
        note = OVERRIDDEN if self.overridden else "by weights or costs" * is_minority
        return Wording(show_value(label), support, note)

    @property
    def labels(self) -> Sequence[object]:
        return *self.counts.labels, self.label

    def share(self, label: object) -> float:
        return self.counts.probabilities[label]  # type: ignore[index]  # Any other label has none.

    def figures(self) -> Mapping[str, float]:
        return {show_value(label): weight for label, weight in self.counts.items()}

    def doubt(self) -> Mapping[str, object]:
        shares = {str(as_json(label)): one for label, one in self.counts.probabilities.items()}
        return {"probabilities": shares or None, "overridden": self.overridden}

    def gain(self, parts: Sequence[Self], unit: float, criterion: str) -> float:
        mass = gini_mass if criterion == "gini" else entropy_mass
        # Rows that stopped at the split are in no part, and gain nothing.
        votes = [Counts(pair for one in parts for pair in one.votes.items())]
        votes += (one.votes for one in parts)
        before, *after = (mass(one.weights) if one else 0.0 for one in votes)
        drop = before - math.fsum(after)
        return drop if drop > before * TOLERANCE else 0.0


def label_among(labels: Iterable[object], label: object, default: object = None) -> object:
    """Find the spelling that some labels have for one that a user names."""
    label = plain(label)
    return next((one for one in labels if kind_of(label) and same(label, one)), default)
