"""An ordinary function of a record, as the tree that gives the same answers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar, cast, final

from attrs import evolve
from toolz import groupby

from foldtree._core.conditions import Between, Condition, IsMissing, OneOf, compares, is_range
from foldtree._core.errors import DataError, describe
from foldtree._core.public import public
from foldtree._core.regions import (
    Region,
    anything,
    complement,
    in_group,
    value_order,
)
from foldtree._core.tree import (
    BaseLeaf,
    BaseSplit,
    Node,
    RegressionTree,
    Tree,
    settings,
    split_of,
    unfold,
)
from foldtree._edit.combine import LeafMaker, label_leaf, number_leaf, shared
from foldtree._edit.keeping import with_rules_of
from foldtree._edit.overlay import Joiner, Position, Stop, Ways
from foldtree._inspect.domains import RECORD, Domain, Schema, simple
from foldtree._inspect.tracing import Path, Step, Traced
from foldtree._predict.records import predicted

X = TypeVar("X")
L = TypeVar("L")


@public
def from_function(
    rule: Callable[[X], L | Tree[X, L]], *, record: type[X], fallback: L
) -> Tree[X, L]:
    """Give the tree that answers as a function does, for every record that a class allows.

    The function may compare features with constants, and return a label or a tree to go on in.
    `fallback` is for a missing value that the class does not allow, NaN included, and for a value
    of another kind. The tree has no counts, and the function's own labels count as set by hand.

    >>> Weather = type(ft.golf()[0].features)
    >>> calm = ft.from_function(lambda day: not day.windy, record=Weather, fallback=False)
    >>> print(ft.to_text(calm))
    windy is False → True (set by hand)
    windy is True → False (set by hand)
    """
    return cast("Tree[X, L]", _tree_of(rule, record, fallback, label_leaf))  # It holds labels.


@public
def regression_from_function(
    rule: Callable[[X], float | RegressionTree[X]], *, record: type[X], fallback: float
) -> RegressionTree[X]:
    """Give the tree that answers as a function does, which returns a number or a tree."""
    return cast("RegressionTree[X]", _tree_of(rule, record, fallback, number_leaf))  # As above.


def _tree_of(
    rule: Callable[[Any], object], record: object, fallback: object, make: LeafMaker
) -> Node:
    traced = Traced(rule, Schema(record, with_nan=False), "rule")
    paths = traced.paths({}, read=lambda result: result)
    given: list[Any] = [one.result for one in paths if _is_tree(one.result)]
    tree = _Builder(traced, shared(make), fallback).tree(paths)
    for path in paths:  # Real records show whatever a stand-in could not notice.
        for one, _ in traced.records(path.known):
            due: Any = traced.called(one)
            due = predicted(due, one).answer.guess if _is_tree(due) else due
            if due != (found := predicted(tree, one).answer.guess):
                raise traced.lost(
                    f"for {traced.shown(one)} it gives {describe(due)}, though its comparisons lead"
                    f" to {describe(found)}"
                )
    ruled = next((one for one in given if settings(one)), None)
    return tree if ruled is None else with_rules_of(ruled, tree)


def _is_tree(result: object) -> bool:
    return isinstance(result, BaseSplit | BaseLeaf)


_Bundle: TypeAlias = list[tuple[Path, int]]
"""Paths that have come the same way, and how many of its forks each has passed."""


@final
class _Builder:
    """Joins paths into a tree. Forks in a row on one feature become one split."""

    def __init__(self, traced: Traced, leaf: LeafMaker, fallback: object) -> None:
        self._traced, self._leaf, self._joiner = traced, leaf, Joiner()
        self._fallback = leaf(fallback, True)
        self._ways: dict[int, Ways] = {}
        self._parts: dict[object, Node] = {}

    def tree(self, paths: Sequence[Path]) -> Node:
        return unfold([(path, 0) for path in paths], self._down, self._up)

    def _down(self, bundle: _Bundle) -> tuple[Path | list[Step], list[_Bundle]]:
        first, passed = bundle[0]
        if passed == len(first.forks):
            return first, []
        feature, moved = self._feature(first.forks[passed]), []
        for path, at in bundle:
            while at < len(path.forks) and self._feature(path.forks[at]) == feature:
                at += 1
            moved.append((path, at))
        groups = list(groupby(lambda one: id(one[0].forks[one[1] - 1]), moved).values())
        return [path.forks[at - 1] for (path, at), *_ in groups], groups

    def _up(self, own: Path | list[Step], below: Sequence[Node]) -> Node:
        if isinstance(own, Path):
            return self._inside(own) if _is_tree(own.result) else self._leaf(own.result, True)
        if len(set(map(id, below))) == 1:
            return below[0]
        conditions = list(map(self._condition, own))
        has_ranges = any(map(compares, conditions))
        branches: dict[Condition, Node] = {}
        for step, condition, node in zip(own, conditions, below, strict=True):
            for one in _as_ranges(step.domain, condition) if has_ranges else [condition]:
                if branches.setdefault(one, node) is not node:
                    cause = f"it tells apart two ways for {describe(one.feature)} to be missing"
                    raise self._traced.lost(cause, "Treat them alike.")
        question = list(branches)
        question = [question[at] for at in value_order(question)]
        return self._joiner.split(self._fallback, question, [branches[one] for one in question])

    def _feature(self, step: Step) -> str:
        """A tree knows that a nested record is missing by one of its fields that never is."""
        if RECORD not in step.domain.whole.choices:
            return step.domain.name
        inside = sorted(
            _never_missing(self._traced.schema, step.domain), key=lambda one: one.cls is float
        )
        if not inside:
            cause = f"{describe(step.domain.name)} may be missing, and so may all its fields"
            raise self._traced.lost(cause, "Give it a field that is required.")
        return inside[0].name

    def _condition(self, step: Step) -> Condition:
        (choices, others), feature = step.values, self._feature(step)
        if RECORD in choices:
            return anything(feature, missing=False)
        return others or in_group(feature, list(map(simple, choices)))

    def _inside(self, path: Path) -> Node:
        """Keep what the path's records can reach of the tree that it returns, with no counts."""
        tree: Node = path.result
        if (task := tree.answer.task) != self._fallback.answer.task:
            raise DataError(f"The rule returns a {task} tree. Give one of the kind to be made.")
        if isinstance(tree, BaseLeaf):
            return self._leaf(tree.answer.guess, tree.answer.overridden or not tree.answer.weight)
        ways = self._ways.get(id(tree)) or self._ways.setdefault(id(tree), Ways([tree]))
        known = {one.feature: one for one in map(self._condition, path.forks)}
        region = {name: one for name, one in known.items() if ways.can_narrow(one)}

        def down(seed: tuple[Position, Region]) -> tuple[Any, list[tuple[Position, Region]]]:
            here, region = ways.settled(*seed), seed[1]
            onward = ways.at(here, region) if isinstance(here, BaseSplit) else []
            onward = [way for way in onward if not isinstance(way.to, Stop)]
            below: list[tuple[Position, Region]] = [
                (way.to, {**region, way.narrowed.feature: way.narrowed}) for way in onward
            ]
            return (here.answer, [way.condition for way in onward]), below

        def up(own: Any, below: Sequence[Node]) -> Node:
            leaf = self._leaf(own[0].guess, own[0].overridden)
            return split_of(leaf, own[1], below) if below else leaf

        if (key := (id(tree), frozenset(region.values()))) not in self._parts:
            root: tuple[Position, Region] = tree, region
            self._parts[key] = unfold(root, down, up)
        return self._parts[key]


def _never_missing(root: Schema, parent: Domain) -> Iterator[Domain]:
    for one in root.inner(parent).domains.values():
        if one.whole.choices == (RECORD,):
            yield from _never_missing(root, one)
        elif any(one.whole) and None not in map(simple, one.whole.choices):
            yield one


def _as_ranges(domain: Domain, condition: Condition) -> list[Condition]:
    """Restate categories as ranges, since one split can't have both."""
    if is_range(condition) or isinstance(condition, IsMissing):
        return [condition]
    values: Sequence[Any] = (
        condition.values if isinstance(condition, OneOf) else condition.excluding
    )
    points: list[Condition] = [Between(domain.name, at_least=one, at_most=one) for one in values]
    if isinstance(condition, OneOf):
        return points
    whole = evolve(condition, missing=False, excluding=())
    return [gap for one in complement(points) if (gap := domain.narrowed(whole, one))]
