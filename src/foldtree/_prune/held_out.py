"""Reduced-error pruning, on samples that the tree was not grown from."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from foldtree._core.arrays import Array
from foldtree._core.dataset import dataset_of, parts_of
from foldtree._core.samples import Sample
from foldtree._core.targets import weighed
from foldtree._core.tree import Tree
from foldtree._predict.sources import stops_of
from foldtree._predict.stops import Stops
from foldtree._predict.truth import sums_by, truth_of
from foldtree._predict.walk import Query
from foldtree._prune.gains import worth_keeping
from foldtree._prune.outline import Outline, cut_back, outline_of

X = TypeVar("X")
L = TypeVar("L")


def prune_on(tree: Tree[X, L], samples: Iterable[Sample[X | Query, object]]) -> Tree[X, L]:
    """Give the pruning with the fewest errors on held-out samples, and of equal ones the smallest.

    An error costs the sample's weight times the tree's class weight for its label. A sample that
    stops at a split counts as that split's fallback. The nodes keep their training counts.

    >>> rainy_days = ft.where(ft.golf(), {"outlook": "rainy"})
    >>> len(ft.leaves(ft.prune_on(ft.build(ft.golf()), rainy_days)))
    4
    """
    outline, parts = outline_of(tree), weighed(parts_of(samples))
    truth = truth_of(tree, parts)
    # A label that the tree never saw is wrong under every pruning, so its weight doesn't matter.
    factors = [tree.votes[label] / (tree.counts[label] or 1) for label in truth.labels]
    votes = truth.weights * np.array(factors).take(truth.codes)
    ends = node_numbers(outline, stops_of(tree, dataset_of(parts)))
    answers = truth.positions([node.label for node in outline.nodes])
    gains, sizes = held_out_gains(outline, answers, ends, truth.codes, votes)
    return cut_back(outline, worth_keeping(outline, gains, 0, sizes))


def node_numbers(outline: Outline, stops: Stops) -> Array:
    """Give the number, in the same tree's outline, of the node where each row stopped."""
    numbers, made = {stops.root: 0}, [stops.root]
    for station in made:  # The list grows as it is read.
        numbers.update(zip(station.below, outline.children[numbers[station]], strict=False))
        made += station.below
    return stops.spread(map(numbers.__getitem__, stops.stations), np.intp)


def held_out_gains(
    outline: Outline, answers: Sequence[int], ends: Array, labels: Array, votes: Array
) -> tuple[list[float], list[float]]:
    """Give the errors that each split saves over being a leaf, and the votes that reach each node.

    `answers` is the code of each node's label. The arrays hold each row's node, label and votes.
    """
    reached: list[dict[int, float]] = [{} for _ in outline.nodes]
    width = int(labels.max()) + 1
    cells, places = np.unique(ends * width + labels, return_inverse=True)
    for cell, vote in zip(cells.tolist(), sums_by(places, votes, len(cells)).tolist(), strict=True):
        reached[cell // width][cell % width] = vote
    gains = [0.0] * len(reached)
    for at in reversed(range(1, len(reached))):
        here, parent = reached[at], outline.parents[at]
        gains[parent] += here.get(answers[at], 0.0) - here.get(answers[parent], 0.0)
        for label, vote in here.items():
            reached[parent][label] = reached[parent].get(label, 0.0) + vote
    return gains, [sum(here.values()) for here in reached]
