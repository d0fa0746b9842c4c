"""Trees that are still in codes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Final

import numpy as np
from attrs import evolve, field, frozen

from foldtree._core.conditions import Question
from foldtree._core.tree import splits_of
from foldtree._data.encoding import Encoded, Feature
from foldtree._edit.skeleton import Skeleton
from foldtree._grow.engine.decoding import decoded_leaves, decoded_questions
from foldtree._grow.engine.outcomes import Outcomes, Summaries
from foldtree._kernel.dtypes import Codes, Flags, Ints
from foldtree._kernel.loops import walk
from foldtree._kernel.runs import chosen_runs, lengths_of, owners, starts_of
from foldtree._targets.target import Target

NO_BRANCH: Final = -1


@frozen(eq=False)
class Questions:
    """What each of some nodes asks: a run of steps, each taking the codes up to its top.

    A threshold has five: up to its gap, half of the gap, the other half, the rest, and missing.
    """

    features: Ints
    """-1 for a leaf."""
    branch_counts: Ints
    starts: Ints
    tops: Ints
    branches: Ints

    @staticmethod
    def none(count: int) -> Questions:
        """Give the questions of so many leaves."""
        zeros = np.zeros(count + 1, np.intp)
        return Questions(zeros[1:] - 1, zeros[1:], zeros, zeros[:0], zeros[:0])

    @staticmethod
    def of_thresholds(
        features: Ints, sizes: Ints, lows: Ints, highs: Ints, ways: Ints
    ) -> Questions:
        """Cut between codes. A high code that is the feature's size sets missing apart."""
        is_cut, highs = highs < sizes, np.minimum(highs, sizes - 1)
        tops = np.array([lows, (lows + highs) // 2, highs, sizes - 1, sizes]).T
        branches = np.array([ways * 0, ways * 0, is_cut, is_cut, ways]).T
        starts = np.arange(0, tops.size + 1, 5)
        return Questions(features, np.full(len(lows), 2), starts, tops.ravel(), branches.ravel())

    @staticmethod
    def of_categories(features: Ints, starts: Ints, codes: Ints, branches: Ints) -> Questions:
        """Give each run's rising codes their branches, and the codes between them none."""
        steps = 2 * starts + np.arange(len(starts))
        places = 2 * np.arange(len(codes)) + owners(starts)
        tops, taken = np.full(steps[-1], 2**32), np.full(steps[-1], NO_BRANCH)
        tops[places], tops[places + 1], taken[places + 1] = codes - 1, codes, branches
        counts = np.maximum.reduceat(taken, steps[:-1]) + 1
        return Questions(features, counts, steps, tops, taken)

    @staticmethod
    def chained(groups: Sequence[Questions]) -> Questions:
        """Put groups of nodes one after another."""
        return Questions(
            np.concatenate([one.features for one in groups]),
            np.concatenate([one.branch_counts for one in groups]),
            starts_of(np.concatenate([lengths_of(one.starts) for one in groups])),
            np.concatenate([one.tops for one in groups]),
            np.concatenate([one.branches for one in groups]),
        )

    def take(self, nodes: Ints) -> Questions:
        """Keep these nodes, in this order."""
        starts, steps = chosen_runs(self.starts, nodes)
        features, counts = self.features.take(nodes), self.branch_counts.take(nodes)
        return Questions(features, counts, starts, self.tops.take(steps), self.branches.take(steps))

    def spread_over(self, nodes: Ints, count: int) -> Questions:
        """Give these questions to some rising numbers among so many nodes, and none to the rest."""
        features, counts, lengths = np.zeros((3, count), np.intp)
        features -= 1
        features[nodes], counts[nodes] = self.features, self.branch_counts
        lengths[nodes] = lengths_of(self.starts)
        return Questions(features, counts, starts_of(lengths), self.tops, self.branches)

    def replaced(self, others: Sequence[tuple[Ints, Questions]]) -> Questions:
        """Give some of the nodes other questions."""
        if not others:
            return self
        sources, places = np.arange(len(self.features)), np.concatenate([at for at, _ in others])
        sources[places] = len(sources) + np.arange(len(places))
        return Questions.chained([self, *(one for _, one in others)]).take(sources)

    def walk(self, codes: Codes | Sequence[Codes], firsts: Ints, rows: Ints, nodes: Ints) -> Ints:
        """Send rows down, given each node's first child. Nodes past these are leaves."""
        askers = owners(self.starts)
        targets = np.where(self.branches < 0, askers, firsts.take(askers) + self.branches)
        is_asked = np.bincount(self.features + 1, minlength=len(codes) + 1)[1:] > 0
        features = np.full(max(len(self.features), targets.max(initial=0) + 1), -1)
        features[: len(self.features)] = np.append(is_asked.cumsum() - 1, -1).take(self.features)
        columns = [codes[feature] for feature in np.flatnonzero(is_asked).tolist()]
        return walk(
            columns, features, self.starts, self.tops.astype(np.float64), targets, rows, nodes
        )


@frozen(eq=False, slots=False)
class Start(Skeleton):
    """The top of a tree, whose questions growing must keep."""

    questions: Questions
    allowed: Flags
    """Along the axes (node, feature): what may be asked at a leaf, though not below it."""
    firmness: Ints
    """By node, 0 if pruning may still cut its question, and more the less it may."""
    worded: Mapping[int, Question] = field(factory=dict)
    """By node, the conditions of a question that was given and not found."""
    passed_over: Ints | None = None
    """For several roots that are leaves: how many of its best features each must not ask."""

    def asking(self, leaf: int, question: Questions) -> Start:
        """Ask a two-way question at a leaf."""
        questions, first = (
            self.questions.replaced([(np.array([leaf]), question)]),
            self.starts[leaf],
        )
        sources = np.insert(np.arange(len(self)), first, [len(self)] * 2)
        questions = Questions.chained([questions, Questions.none(1)]).take(sources)
        allowed = np.insert(self.allowed, [first] * 2, True, axis=0)
        firmness = np.insert(self.firmness, [first] * 2, 0)
        worded = {at + 2 * (at >= first): one for at, one in self.worded.items()}
        return Start(1 + starts_of(questions.branch_counts), questions, allowed, firmness, worded)


@frozen(eq=False, slots=False)
class Grown(Skeleton):
    """Some trees in codes."""

    questions: Questions
    summaries: Summaries
    origins: Ints
    """Each node's number in the `Start`, or -1."""

    def assign(self, data: Encoded, rows: Ints | None = None, roots: Ints | None = None) -> Ints:
        """Give the node where each row stops. By default all rows go down the first tree."""
        rows = np.arange(len(data)) if rows is None else rows
        return self.questions.walk(
            data.codes, self.starts, rows, rows * 0 if roots is None else roots
        )

    def recounted(
        self, data: Encoded, outcomes: Outcomes, rows: Ints | None = None, roots: Ints | None = None
    ) -> Grown:
        """Keep the questions, and take the summaries from these rows."""
        rows = np.arange(len(data)) if rows is None else rows
        nodes, summaries = self.assign(data, rows, roots), []
        for level in reversed(self.levels):
            here = np.flatnonzero(nodes >= level.start)
            own, count = nodes.take(here), level.stop - level.start
            summaries.append(outcomes.level(rows.take(here), own - level.start, count).summaries)
            nodes[here] = self.parents.take(own)
        return evolve(self, summaries=Summaries.chained(summaries[::-1]))

    def is_given(self, start: Start | None) -> Flags:
        """Flag the splits that the `start` which these trees grew from had."""
        if start is None:
            return np.zeros(len(self), bool)
        was_split = start.branch_counts.take(self.origins) > 0
        return (self.origins >= 0) & was_split & (self.branch_counts > 0)

    def firmness(self, start: Start | None) -> Ints:
        """Give the firmness of each node's question."""
        if start is None:
            return np.zeros(len(self), np.intp)
        return np.where(self.is_given(start), start.firmness.take(self.origins), 0)

    def cut(self, keep: Flags) -> tuple[Grown, Ints]:
        """Keep the first tree, with these `reachable` splits. Give its nodes' old numbers too."""
        is_left = self.roots == 0
        is_left[self.starts[0] :] &= keep.take(self.parents[self.starts[0] :])
        nodes = np.flatnonzero(is_left)
        leaves = np.flatnonzero(~keep.take(nodes))
        questions = self.questions.take(nodes).replaced([(leaves, Questions.none(len(leaves)))])
        starts = 1 + starts_of(questions.branch_counts)
        return Grown(starts, questions, self.summaries.take(nodes), self.origins.take(nodes)), nodes

    def as_start(self, data: Encoded, start: Start | None) -> Start:
        """Give one tree as the top of others. It keeps what the `start` that it grew from said."""
        allowed = np.ones((len(self), len(data.features)), bool)
        if start is not None:
            allowed[self.origins >= 0] = start.allowed.take(self.origins[self.origins >= 0], axis=0)
        return Start(self.starts, self.questions, allowed, self.firmness(start), self._given(start))

    def _given(self, start: Start | None) -> dict[int, Question]:
        nodes, worded = np.flatnonzero(self.is_given(start)), {} if start is None else start.worded
        pairs = zip(nodes.tolist(), self.origins.take(nodes).tolist(), strict=True)
        return {at: worded[origin] for at, origin in pairs if origin in worded}

    def nodes(
        self, features: Sequence[Feature], target: Target[Any], start: Start | None = None
    ) -> list[Any]:
        """Make every node, roots first. Equal leaves and conditions are shared."""
        trees = decoded_leaves(self.summaries, target)
        splits = np.flatnonzero(self.branch_counts)
        questions = self._given(start)
        found = splits.compress(~np.isin(splits, list(questions)))
        questions.update(
            zip(
                found.tolist(), decoded_questions(self.questions.take(found), features), strict=True
            )
        )
        for level, below in reversed(list(pairwise(self.levels))):
            own = (level.start + np.flatnonzero(self.branch_counts[level])).tolist()
            made = splits_of([trees[at] for at in own], [questions[at] for at in own], trees[below])
            for at, split in zip(own, made, strict=True):
                trees[at] = split
        return trees
