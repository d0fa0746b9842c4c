"""A tree is a fold over partitions: ask the best question, group by the answer, and repeat."""

from collections.abc import Sequence
from typing import NamedTuple

from toolz import groupby

from foldtree._core.conditions import Question, router
from foldtree._core.tree import Node, leaf_of, split_of, unfold
from foldtree._grow.options import Progress
from foldtree._grow.splitter import Task, best_question
from foldtree._targets.target import Example


class Seed(NamedTuple):
    """A node that is yet to grow: the examples that reach it, and how many questions they met."""

    examples: Sequence[Example]
    depth: int


def step(seed: Seed, task: Task) -> tuple[tuple[Node, Question], list[Seed]]:
    """Give a node as a leaf and what it asks instead, if anything; and its branches."""
    leaf = leaf_of(task.target.answer(*task.target.summary(seed.examples)))
    question = best_question(seed.examples, seed.depth, task)
    groups = by_answer(seed.examples, question) if question else []
    return (leaf, question), [Seed(group, seed.depth + 1) for group in groups]


def by_answer(examples: Sequence[Example], question: Question) -> list[list[Example]]:
    """Partition the examples, with one group for each of the question's conditions."""
    feature, branch_for = question[0].feature, router(question)
    groups = groupby(lambda example: branch_for(example.values[feature]), examples)
    return [groups[branch] for branch in range(len(question))]


def tree_of(examples: Sequence[Example], task: Task, progress: Progress) -> Node:
    """Take steps down from the root until all are leaves, and make the nodes on the way back up."""
    in_leaves = 0

    def down(seed: Seed) -> tuple[tuple[Node, Question], list[Seed]]:
        nonlocal in_leaves
        node, seeds = step(seed, task)
        if not seeds:
            in_leaves += len(seed.examples)
            progress(in_leaves / len(examples))
        return node, seeds

    def up(node: tuple[Node, Question], below: Sequence[Node]) -> Node:
        leaf, question = node
        return split_of(leaf, question, below) if question else leaf

    return unfold(Seed(examples, depth=0), down, up)
