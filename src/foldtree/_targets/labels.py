"""Labels as the thing to predict."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import compress
from numbers import Real
from operator import mul
from typing import Final, Generic, Literal, TypeAlias, TypeVar

from attrs import frozen
from toolz import groupby

from foldtree._core.checks import amount
from foldtree._core.conditions import same
from foldtree._core.counts import Counts, ordered_counts, winner
from foldtree._core.display import show_value
from foldtree._core.errors import DataError, Option, describe, warn
from foldtree._core.impurity import entropy_mass, gini_mass
from foldtree._core.label_answer import LabelAnswer
from foldtree._core.settings import CriterionName
from foldtree._core.tolerance import share_step
from foldtree._core.values import bare, plain
from foldtree._targets.target import Example, Tally, Target

L = TypeVar("L")


Criterion: TypeAlias = CriterionName | Callable[[Counts[L]], float]


ClassWeight: TypeAlias = (
    Mapping[L, float] | Mapping[str, float] | Mapping[int, float] | Literal["balanced"] | None
)
"""Text and int keys are named apart, or `{"spam": 2}` would widen a `Literal` label to `str`."""


SUBSET_ORDERS: Final = 8
"""A subset search sorts the categories by their share of each of this many heaviest labels."""


@frozen
class Classes(Target[LabelAnswer[L]], Generic[L]):
    """Labels as a target. A tally is the weight of each label."""

    labels: tuple[L, ...]
    factors: tuple[float, ...] | None
    """The votes that one unit of weight casts for each label, unless votes are counts."""
    criterion: Criterion[L]

    def tally(self, examples: Sequence[Example]) -> Tally:
        return label_weights(examples, len(self.labels))

    def weight(self, tally: Tally) -> float:
        return sum(tally)

    def votes(self, tally: Tally) -> float:
        return sum(self._cast(tally))

    def mass(self, tally: Tally) -> float:
        votes = self._cast(tally)
        if isinstance(self.criterion, str):
            return gini_mass(votes) if self.criterion == "gini" else entropy_mass(votes)
        counts = ordered_counts(tuple(compress(self.labels, votes)), tuple(filter(None, votes)))
        impurity: object = self.criterion(counts)
        if not isinstance(impurity, Real) or not math.isfinite(impurity):
            raise DataError(
                f"The criterion gave {describe(impurity)} for {describe(counts)}."
                " It must give a finite number."
            )
        return float(impurity) * sum(votes)

    def is_mixed(self, tally: Tally) -> bool:
        return len(tally) - tally.count(0) > 1

    def orders(self, whole: Tally) -> Sequence[Callable[[Tally], float]]:
        def share(label: int, tally: Tally) -> float:
            return share_step(tally[label], sum(tally))

        present = sorted(compress(range(len(whole)), whole), key=lambda one: -share(one, whole))
        most = SUBSET_ORDERS if len(present) > 2 else 1  # A second would mirror the first.
        return [partial(share, label) for label in present[:most]]

    def summary(self, examples: Sequence[Example]) -> tuple[Sequence[int], Sequence[float]]:
        tally = self.tally(examples)
        return list(compress(range(len(tally)), tally)), list(filter(None, tally))

    def answer(self, columns: Sequence[int], values: Sequence[float]) -> LabelAnswer[L]:
        labels = tuple([self.labels[column] for column in columns])
        counts = votes = ordered_counts(labels, tuple(values))
        if self.factors is not None:
            factors = map(self.factors.__getitem__, columns)
            votes = ordered_counts(labels, tuple(map(mul, factors, values)))
        return LabelAnswer(winner(votes) if labels else self.labels[0], counts, votes)

    def _cast(self, tally: Tally) -> Tally:
        return tally if self.factors is None else tuple(map(mul, tally, self.factors))


def label_weights(examples: Sequence[Example], label_count: int) -> Tally:
    """Add up the weight of each label."""
    tally = [0.0] * label_count
    for label, group in groupby(lambda example: example.outcome, examples).items():
        tally[int(label)] = math.fsum([example.weight for example in group])
    return tuple(tally)


def classes_of(
    labels: Sequence[L], totals: Sequence[float], weight: ClassWeight[L], criterion: Criterion[L]
) -> Classes[L]:
    """Scale the class weights so that all votes together equal all counts together."""
    if isinstance(weight, Mapping):
        raw = _given_factors(labels, weight.items())
    else:
        raw = [1.0 if weight is None else 1 / total for total in totals]
    if len(set(raw)) == 1:
        return Classes(tuple(labels), None, criterion)
    scale = math.fsum(totals) / math.fsum(map(mul, raw, totals))
    return Classes(tuple(labels), tuple(factor * scale for factor in raw), criterion)


def _given_factors(labels: Sequence[object], given: Iterable[tuple[object, float]]) -> list[float]:
    factors: dict[int, float] = {}
    absent = []
    for key, weight in given:
        if not 1e-20 <= (factor := amount(f"class_weight[{describe(key)}]", weight)) <= 1e20:
            raise DataError(
                Option("class_weight"),
                f"[{describe(key)}] is {describe(weight)}, and must be positive (from 1e-20 to"
                " 1e20). To leave a label out, drop its samples.",
            )
        if (position := label_position(key, labels)) is None:
            absent.append(key)
        else:
            factors[position] = factor
    # A fold or a bootstrap may lack a rare label. A misspelt one leaves its own without a weight.
    others = [label for at, label in enumerate(labels) if at not in factors]
    for key in absent if others else ():
        from difflib import get_close_matches

        fault = f"[{describe(key)}] names no label. The labels are {describe(list(labels), 200)}."
        spellings = [show_value(label).casefold() for label in others]
        is_close = isinstance(key, str) and get_close_matches(key.casefold(), spellings, cutoff=0.5)
        if is_close or isinstance(key, str) != isinstance(bare(others[0]), str):
            raise DataError(Option("class_weight"), fault)
        warn(Option("class_weight"), fault, " That is right only if these samples just lack it.")
    return [factors.get(at, 1.0) for at in range(len(labels))]


def label_position(label: object, labels: Sequence[object]) -> int | None:
    """Find a label that an option names."""
    return next((at for at, known in enumerate(labels) if same(plain(label), known)), None)
