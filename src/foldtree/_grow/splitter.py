"""Finding a node's question: each feature offers its best split, and the best offer wins.

The ways to divide a feature's values are listed in the order that breaks ties.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from operator import add
from typing import Any, Final, NamedTuple, TypeAlias

from attrs import evolve, frozen
from toolz import groupby

from foldtree._core.conditions import Question
from foldtree._core.impurity import entropy_mass
from foldtree._core.tolerance import first_best, lowest_tie
from foldtree._core.values import Value, in_order
from foldtree._grow.questions import at_threshold, in_group, is_missing
from foldtree._grow.split_rules import NO_FEATURE, NO_SPLIT, SplitRules, may_split, pick
from foldtree._targets.target import Example, Tally, Target

Tallies: TypeAlias = Mapping[Value | None, Tally]
"""The tally of each value of a feature, in value order. `None`, for missing, is last."""


@frozen
class Task:
    """What stays the same at every node."""

    features: tuple[str, ...]
    ordered: frozenset[str]
    target: Target[Any]
    rules: SplitRules


class Offer(NamedTuple):
    """The best split that one feature can make at a node."""

    gain: float
    """The node's impurity, less the mean impurity of the branches."""
    spread: float
    """The entropy of the branches' sizes, by which the gain ratio divides the gain."""
    question: Callable[[], Question]


class Candidate(NamedTuple):
    """A possible split: the tally of each branch, and a way to make its question if it wins."""

    sides: Sequence[Tally]
    question: Callable[[], Question]


_NO_OFFER: Final = Offer(NO_SPLIT, spread=1.0, question=lambda: ())


def best_question(examples: Sequence[Example], depth: int, task: Task) -> Question:
    """Give the question that tells most about the outcomes, or none if none is worth asking."""
    target, rules = task.target.centred(examples), task.rules
    whole = target.tally(examples)
    if not target.is_mixed(whole) or not may_split(target.weight(whole), depth, rules):
        return ()
    here = evolve(task, target=target)
    offers = [best_offer(examples, whole, feature, here) for feature in task.features]
    gains, spreads = [offer.gain for offer in offers], [offer.spread for offer in offers]
    impurity = target.mass(whole) / target.votes(whole)
    chosen = pick(gains, spreads, impurity, target.in_units(rules.min_gain), rules)
    return () if chosen == NO_FEATURE else offers[chosen].question()


def best_offer(examples: Sequence[Example], whole: Tally, feature: str, task: Task) -> Offer:
    """Find the split on one feature that removes the most impurity from the `whole` node."""
    target, lightest = task.target, lowest_tie(task.rules.min_leaf)
    groups = groupby(lambda example: example.values[feature], examples)
    tallies = {value: target.tally(groups[value]) for value in in_order(groups)}
    if feature in task.ordered:
        ways = _by_threshold(feature, tallies)
    elif task.rules.splits == "subset":
        ways = _by_subset(feature, tallies, target, whole)
    else:
        ways = _by_value(feature, tallies, target, lightest)
    allowed = [
        way for way in ways if not lightest or min(map(target.weight, way.sides)) >= lightest
    ]
    if not allowed:
        return _NO_OFFER
    drops, votes = target.drops(whole, (way.sides for way in allowed)), target.votes(whole)
    best = allowed[first_best(drops, scale=target.mass(whole))]
    spread = entropy_mass([target.votes(side) for side in best.sides]) / votes
    return Offer(max(drops) / votes, spread, best.question)


def _by_threshold(feature: str, tallies: Tallies) -> Iterator[Candidate]:
    """Cut between each two neighbours, with missing on either side; then set missing apart."""
    values = [value for value in tallies if value is not None]
    missing = tallies.get(None)
    for at, (low, high) in enumerate(_cuts([tallies[value] for value in values])):
        ask = partial(at_threshold, feature, values[at], values[at + 1])
        if missing is None:
            yield Candidate((low, high), partial(ask, None))
        else:
            yield Candidate((_plus(low, missing), high), partial(ask, "low"))
            yield Candidate((low, _plus(high, missing)), partial(ask, "high"))
    if missing is not None and values:
        present = _total(tallies[value] for value in values)
        yield Candidate((present, missing), partial(is_missing, feature))


def _by_value(
    feature: str, tallies: Tallies, target: Target[Any], lightest: float
) -> Iterator[Candidate]:
    """Give each value a branch, except that values which are too light join the heaviest."""
    weights = {value: target.weight(tally) for value, tally in tallies.items()}
    heaviest = list(weights)[first_best(list(weights.values()), max(weights.values()))]
    groups = groupby(lambda value: value if weights[value] >= lightest else heaviest, tallies)
    if len(groups) > 1:
        sides = [_total(tallies[value] for value in group) for group in groups.values()]
        yield Candidate(sides, lambda: tuple(in_group(feature, one) for one in groups.values()))


def _by_subset(
    feature: str, tallies: Tallies, target: Target[Any], whole: Tally
) -> Iterator[Candidate]:
    """Sort the values by their share of one label, or by their mean, and cut that order anywhere.

    For two labels or a number, that order holds the best subset of all (Breiman and others, 1984).
    """

    def question(order: Sequence[object], size: int) -> Question:
        chosen = set(order[:size])
        groups = groupby(lambda value: value in chosen, tallies)
        return tuple(in_group(feature, group) for group in groups.values())

    for key in target.orders(whole):
        order = sorted(tallies, key=lambda value: key(tallies[value]))
        for size, sides in enumerate(_cuts([tallies[value] for value in order]), start=1):
            yield Candidate(sides, partial(question, order, size))


def _plus(first: Tally, second: Tally) -> Tally:
    return tuple(map(add, first, second))


def _total(tallies: Iterable[Tally]) -> Tally:
    return tuple(map(math.fsum, zip(*tallies, strict=True)))


def _cuts(tallies: Sequence[Tally]) -> Iterator[tuple[Tally, Tally]]:
    """Yield the sums before and after each gap.

    >>> list(_cuts([(1, 0), (2, 0), (0, 4)]))
    [((1, 0), (2, 4)), ((3, 0), (0, 4))]
    """
    before = accumulate(tallies[:-1], _plus)
    after = reversed(list(accumulate(reversed(tallies[1:]), _plus)))
    return zip(before, after, strict=True)
