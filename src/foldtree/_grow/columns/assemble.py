"""Making the nodes of trees from the arrays that growth leaves."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from toolz import groupby

from foldtree._core.tree import Leaf, Tree
from foldtree._grow.ballot import Ballot, node
from foldtree._grow.columns.census import Census
from foldtree._grow.columns.decisions import Decisions, together
from foldtree._grow.columns.runs import lengths_of, stable_order, starts_of
from foldtree._grow.columns.sums import joined
from foldtree._grow.columns.table import Feature
from foldtree._grow.questions import MissingSide, Question, at_threshold, in_group, is_missing

Level: TypeAlias = tuple[Census, Decisions]

_SIDES: tuple[MissingSide, ...] = ("low", "high", None)


def assemble(
    levels: Sequence[Level], features: Sequence[Feature], ballot: Ballot[Any]
) -> list[Tree[Any, Any]]:
    """Give the tree under each node of the first level. Equal leaves and conditions are shared."""
    questions = _questions(together([decisions for _, decisions in levels]), features)
    made: dict[tuple[float, ...], Leaf[Any]] = {}
    below: list[Tree[Any, Any]] = []
    for census, decisions in reversed(levels):
        trees: list[Any] = _leaves(census, ballot, made)
        first = len(questions) - len(decisions.nodes)
        children = pairwise(starts_of(decisions.branch_counts()).tolist())
        splits = zip(decisions.nodes.tolist(), questions[first:], children, strict=True)
        for at, question, (start, stop) in splits:
            trees[at] = node(trees[at], question, below[start:stop])
        del questions[first:]
        below = trees
    return below


def _leaves(
    census: Census, ballot: Ballot[Any], made: dict[tuple[float, ...], Leaf[Any]]
) -> list[Leaf[Any]]:
    entries = tuple(np.column_stack([census.labels, joined(census.tallies)]).ravel().tolist())
    keys = [entries[start:stop] for start, stop in pairwise((2 * census.starts).tolist())]
    for key in set(keys).difference(made):
        made[key] = ballot.leaf(list(map(int, key[::2])), key[1::2])
    return list(map(made.__getitem__, keys))


def _questions(decisions: Decisions, features: Sequence[Feature]) -> list[Question]:
    answers = decisions.answers
    asked = decisions.features.repeat(lengths_of(answers.starts))
    order = stable_order(asked, len(features) + 1)
    spans = pairwise(asked.take(order).searchsorted(np.arange(len(features) + 1)).tolist())
    values: list[dict[int, Any]] = []
    for feature, (start, stop) in zip(features, spans, strict=True):
        codes = list(set(answers.codes.take(order[start:stop]).tolist()))
        decoded = feature.decode(np.array(codes)) if codes else []
        values.append(dict(zip(codes, decoded, strict=True)))
    entries = tuple(np.column_stack([answers.codes, answers.branches]).ravel().tolist())
    runs = zip(decisions.features.tolist(), pairwise((2 * answers.starts).tolist()), strict=True)
    keys = [(at, entries[start:stop]) for at, (start, stop) in runs]
    made = {
        (at, run): _question(features[at], [values[at][code] for code in run[::2]], run[1::2])
        for at, run in set(keys)
    }
    return list(map(made.__getitem__, keys))


def _question(feature: Feature, values: Sequence[Any], branches: Sequence[int]) -> Question:
    if not feature.is_ordered:
        groups = groupby(branches.__getitem__, range(len(values))).values()
        return tuple(in_group(feature.name, [values[at] for at in group]) for group in groups)
    if branches[1] < 0:
        return is_missing(feature.name)
    return at_threshold(feature.name, values[0], values[1], _SIDES[branches[2]])
