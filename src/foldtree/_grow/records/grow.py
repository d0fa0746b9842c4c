"""A tree is a fold over partitions: ask the best question, group by the answer, and repeat."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from toolz import groupby

from foldtree._core.impurity import entropy_mass
from foldtree._core.routing import router
from foldtree._core.tolerance import first_best, lowest_tie
from foldtree._core.tree import Leaf, Tree
from foldtree._core.unfold import unfold
from foldtree._core.values import in_order
from foldtree._grow.ballot import node
from foldtree._grow.choice import NO_FEATURE, NO_SPLIT, may_split, pick
from foldtree._grow.options import Progress
from foldtree._grow.questions import Question
from foldtree._grow.records.candidates import Candidate, Tally, by_subset, by_threshold, by_value
from foldtree._grow.records.task import Example, Task

Seed: TypeAlias = tuple[Sequence[Example], int]
"""The examples that reach a node, and its depth."""

Decision: TypeAlias = tuple[Leaf[Any], Question]
"""What a node is as a leaf, and what it asks instead, if anything."""


class Offer(NamedTuple):
    """The best split that one feature can make at a node."""

    gain: float
    spread: float
    candidate: Candidate


def grow(examples: Sequence[Example], task: Task, progress: Progress) -> Tree[Any, Any]:
    """Grow the whole tree."""
    settled = 0

    def expand(seed: Seed) -> tuple[Decision, list[Seed]]:
        nonlocal settled
        decision, seeds = step(seed, task)
        if not seeds:
            settled += len(seed[0])
            progress(settled / len(examples))
        return decision, seeds

    return unfold((examples, 0), expand, lambda decision, below: node(*decision, below))


def step(seed: Seed, task: Task) -> tuple[Decision, list[Seed]]:
    """Decide one node, and hand each of its branches the examples that answer that way."""
    examples, depth = seed
    tally = task.tally(examples)
    leaf = task.leaf(tally)
    is_open = may_split(len(leaf.counts), leaf.counts.total, depth, task.options)
    question = best_question(examples, tally, task) if is_open else ()
    if not question:
        return (leaf, ()), []
    feature, branch_for = question[0].feature, router(question)
    groups = groupby(lambda example: branch_for(example.values[feature]), examples)
    return (leaf, question), [(groups[branch], depth + 1) for branch in range(len(question))]


def best_question(examples: Sequence[Example], tally: Tally, task: Task) -> Question:
    """Let every feature make its best offer, and take the best of those."""
    offers = [best_offer(examples, tally, feature, task) for feature in task.features]
    gains, spreads = [offer.gain for offer in offers], [offer.spread for offer in offers]
    chosen = pick(gains, spreads, impurity(tally, task), task.options)
    return () if chosen == NO_FEATURE else offers[chosen].candidate.question()


def best_offer(examples: Sequence[Example], tally: Tally, feature: str, task: Task) -> Offer:
    """Find the split on one feature that removes the most impurity."""
    lightest = lowest_tie(task.options.min_leaf)
    allowed = [
        candidate
        for candidate in candidates(examples, feature, task)
        if min(map(sum, candidate.sides)) >= lightest
    ]
    if not allowed:
        return Offer(NO_SPLIT, 1.0, Candidate((), tuple))
    before, votes = task.mass(tally), sum(task.votes(tally))
    gains = [(before - sum(map(task.mass, candidate.sides))) / votes for candidate in allowed]
    best = allowed[first_best(gains, before / votes)]
    sizes = [sum(task.votes(side)) for side in best.sides]
    return Offer(max(gains), entropy_mass(sizes) / votes, best)


def candidates(examples: Sequence[Example], feature: str, task: Task) -> Iterable[Candidate]:
    """Tally the labels under each value of a feature, and list the ways to divide those values."""
    groups = groupby(lambda example: example.values[feature], examples)
    tallies = {value: task.tally(groups[value]) for value in in_order(groups)}
    if feature in task.ordered:
        return by_threshold(feature, tallies)
    if task.options.splits == "subset":
        return by_subset(feature, tallies)
    return by_value(feature, tallies, task.options.min_leaf)


def impurity(tally: Tally, task: Task) -> float:
    """Measure how mixed a node's votes are."""
    return task.mass(tally) / sum(task.votes(tally))
