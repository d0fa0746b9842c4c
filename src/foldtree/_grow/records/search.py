"""Finding a node's question: each feature offers its best split, and the best offer wins."""

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from toolz import groupby

from foldtree._core.impurity import entropy_mass
from foldtree._core.tolerance import first_best, lowest_tie
from foldtree._core.values import in_order
from foldtree._grow.choice import NO_FEATURE, NO_SPLIT, charged, least_side, pick
from foldtree._grow.questions import Question
from foldtree._grow.records.candidates import Candidate, by_subset, by_threshold, by_value
from foldtree._grow.records.tallies import Tallies, Tally, total
from foldtree._grow.records.task import Example, Task


class Offer(NamedTuple):
    """The best split that one feature can make at a node."""

    gain: float
    """The node's impurity, less the mean impurity of the branches."""
    spread: float
    """The entropy of the branches' sizes, by which the gain ratio divides the gain."""
    question: Callable[[], Question]


_NO_OFFER: Final = Offer(NO_SPLIT, spread=1.0, question=lambda: ())


def best_question(examples: Sequence[Example], task: Task) -> Question | None:
    """Give the question that tells most about the labels, if any is worth asking."""
    whole = task.tally(examples)
    offers = [best_offer(examples, whole, feature, task) for feature in task.features]
    gains, spreads = [offer.gain for offer in offers], [offer.spread for offer in offers]
    chosen = pick(gains, spreads, task.impurity(whole), task.options)
    return None if chosen == NO_FEATURE else offers[chosen].question()


def best_offer(examples: Sequence[Example], whole: Tally, feature: str, task: Task) -> Offer:
    """Find the split on one feature that removes the most impurity from the `whole` node."""
    groups = groupby(lambda example: example.values[feature], examples)
    tallies = {value: task.tally(groups[value]) for value in in_order(groups)}
    candidates = _allowed(feature, tallies, task)
    if not candidates:
        return _NO_OFFER
    mass, size = task.mass(whole), task.size(whole)
    gains = [(mass - sum(map(task.mass, candidate.sides))) / size for candidate in candidates]
    best = candidates[first_best(gains, scale=mass / size)]
    return Offer(
        gain=charged(max(gains), size, len(tallies), feature in task.ordered, task.options),
        spread=entropy_mass([task.size(side) for side in best.sides]) / size,
        question=best.question,
    )


def _allowed(feature: str, tallies: Tallies, task: Task) -> list[Candidate]:
    """List the ways to divide a feature's values that leave every branch heavy enough."""
    options = task.options
    if feature in task.ordered:
        least = least_side(task.size(total(tallies.values())), options)
        ways = by_threshold(feature, tallies, lambda side: not least or task.size(side) >= least)
    elif options.splits == "subset":
        ways = by_subset(feature, tallies)
    else:
        ways = by_value(feature, tallies, options.min_leaf)
    lightest = lowest_tie(options.min_leaf)
    return [way for way in ways if not lightest or min(map(sum, way.sides)) >= lightest]
