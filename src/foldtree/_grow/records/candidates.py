"""Every way to divide one feature's values, listed in the order that breaks ties."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from toolz import groupby

from foldtree._core.tolerance import first_best, lowest_tie
from foldtree._grow.choice import SUBSET_ORDERS, share_step
from foldtree._grow.questions import Question, at_threshold, in_group, is_missing
from foldtree._grow.records.tallies import Tallies, Tally, cuts, plus, total


class Candidate(NamedTuple):
    """A possible split: the tally of each branch, and a way to make its question if it wins."""

    sides: Sequence[Tally]
    question: Callable[[], Question]


def by_threshold(
    feature: str, tallies: Tallies, is_ample: Callable[[Tally], bool]
) -> Iterator[Candidate]:
    """Cut between each two neighbours, with missing on either side; then set missing apart.

    Both sides must be ample before the missing rows join one.
    """
    values = [value for value in tallies if value is not None]
    missing = tallies.get(None)
    for at, (low, high) in enumerate(cuts([tallies[value] for value in values])):
        if not (is_ample(low) and is_ample(high)):
            continue
        ask = partial(at_threshold, feature, values[at], values[at + 1])
        if missing is None:
            yield Candidate((low, high), partial(ask, None))
        else:
            yield Candidate((plus(low, missing), high), partial(ask, "low"))
            yield Candidate((low, plus(high, missing)), partial(ask, "high"))
    if missing is not None and values:
        present = total(tallies[value] for value in values)
        if is_ample(present) and is_ample(missing):
            yield Candidate((present, missing), partial(is_missing, feature))


def by_value(feature: str, tallies: Tallies, min_leaf: float) -> Iterator[Candidate]:
    """Give each value a branch, except that values lighter than `min_leaf` join the heaviest."""
    weights = {value: sum(tally) for value, tally in tallies.items()}
    heaviest = list(weights)[first_best(list(weights.values()), max(weights.values()))]
    enough = lowest_tie(min_leaf)
    groups = groupby(lambda value: value if weights[value] >= enough else heaviest, tallies)
    if len(groups) > 1:
        sides = [total(tallies[value] for value in group) for group in groups.values()]
        yield Candidate(sides, lambda: tuple(in_group(feature, one) for one in groups.values()))


def by_subset(feature: str, tallies: Tallies) -> Iterator[Candidate]:
    """Sort the values by their share of one label, and cut that order anywhere.

    With two labels one such order holds the best of all subsets (Breiman and others, 1984).
    """

    def question(order: Sequence[object], size: int) -> Question:
        chosen = set(order[:size])
        groups = groupby(lambda value: value in chosen, tallies)
        return tuple(in_group(feature, group) for group in groups.values())

    for label in _leading_labels(total(tallies.values())):
        shares = {value: share_step(tally[label], sum(tally)) for value, tally in tallies.items()}
        order = sorted(tallies, key=shares.__getitem__)
        for size, sides in enumerate(cuts([tallies[value] for value in order]), start=1):
            yield Candidate(sides, partial(question, order, size))


def _leading_labels(tally: Tally) -> list[int]:
    """Give the positions of the heaviest labels. Of two, the second would only mirror the first."""
    weight = sum(tally)
    present = [label for label, one in enumerate(tally) if one]
    present.sort(key=lambda label: -share_step(tally[label], weight))
    return present[: SUBSET_ORDERS if len(present) > 2 else 1]
