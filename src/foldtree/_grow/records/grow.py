"""A tree is a fold over partitions: ask the best question, group by the answer, and repeat."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from toolz import groupby

from foldtree._core.impurity import entropy_mass
from foldtree._core.routing import router
from foldtree._core.tolerance import first_best, lowest_tie
from foldtree._core.tree import Leaf, Tree
from foldtree._core.unfold import unfold
from foldtree._core.values import in_order
from foldtree._grow.ballot import node
from foldtree._grow.choice import NO_FEATURE, NO_SPLIT, charged, least_side, may_split, pick
from foldtree._grow.options import Progress
from foldtree._grow.questions import Question
from foldtree._grow.records.candidates import (
    Candidate,
    Tallies,
    Tally,
    by_subset,
    by_threshold,
    by_value,
    total,
)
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
    groups = groupby(lambda example: example.values[feature], examples)
    tallies = {value: task.tally(groups[value]) for value in in_order(groups)}
    before, votes = task.mass(tally), sum(task.votes(tally))
    if not (allowed := candidates(feature, tallies, task)):
        return Offer(NO_SPLIT, 1.0, Candidate((), tuple))
    gains = [(before - sum(map(task.mass, candidate.sides))) / votes for candidate in allowed]
    best = allowed[first_best(gains, before / votes)]
    sizes = [sum(task.votes(side)) for side in best.sides]
    gain = charged(max(gains), votes, len(tallies), feature in task.ordered, task.options)
    return Offer(gain, entropy_mass(sizes) / votes, best)


def candidates(feature: str, tallies: Tallies, task: Task) -> list[Candidate]:
    """List the ways to divide a feature's values that leave every branch heavy enough."""
    if feature in task.ordered:
        least = least_side(sum(task.votes(total(list(tallies.values())))), task.options)
        ways = by_threshold(feature, tallies)
        if least:
            ways = (one for one in ways if min(map(sum, map(task.votes, one.sides))) >= least)
    elif task.options.splits == "subset":
        ways = by_subset(feature, tallies)
    else:
        ways = by_value(feature, tallies, task.options.min_leaf)
    lightest = lowest_tie(task.options.min_leaf)
    return [one for one in ways if min(map(sum, one.sides)) >= lightest]


def impurity(tally: Tally, task: Task) -> float:
    """Measure how mixed a node's votes are."""
    return task.mass(tally) / sum(task.votes(tally))
