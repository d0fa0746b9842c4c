"""A tree as a list of sentences."""

from collections.abc import Iterator
from typing import Generic, Never, TypeVar, final

from attrs import frozen

from foldtree._core.conditions import Condition
from foldtree._core.counts import Counts
from foldtree._core.public import public
from foldtree._core.results import LabelResult, NumberResult
from foldtree._core.scan import regions
from foldtree._core.summary import Summary
from foldtree._core.tables import html_table
from foldtree._core.tree import (
    Node,
    RegressionTree,
    Tree,
    leaves,
    regression_leaves,
)

L = TypeVar("L")
L_co = TypeVar("L_co", covariant=True)


@public
@final
@frozen
class Rule(LabelResult[L_co], Generic[L_co]):
    """A leaf and the way to it, with at most one condition per feature.

    >>> print(ft.Rule((ft.Between("age", 30, 45),), "yes", ft.Counts({"yes": 150, "no": 49})))
    If 30 < age ≤ 45, then yes (150 of 199).
    """

    conditions: tuple[Condition, ...]
    label: L_co
    counts: Counts[L_co]
    overridden: bool = False

    def __str__(self) -> str:
        return sentence(self.conditions, self.answer.wording())


@public
@final
@frozen
class RegressionRule(NumberResult):
    """A leaf of a regression tree and the way to it, with at most one condition per feature."""

    conditions: tuple[Condition, ...]
    value: float
    summary: Summary

    def __str__(self) -> str:
        return sentence(self.conditions, self.answer.wording())


R = TypeVar("R", bound=Rule[object] | RegressionRule)


@public
@final
class Rules(tuple[R, ...]):
    """A tuple of rules that a notebook shows as a table."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        rows = [
            (str(at), all_of(rule.conditions), said.answer, ", ".join(filter(None, said[1:])))
            for at, rule in enumerate(self)
            for said in [rule.answer.wording()]
        ]
        return html_table(("leaf", "if", "then", "in training"), rows, left=(1, 2, 3))


@public
def rules(tree: Tree[Never, L]) -> tuple[Rule[L], ...]:
    r"""Give one rule for each leaf, from the first branch to the last.

    >>> print(*ft.rules(ft.build(ft.golf()))[:2], sep="\n")
    If outlook is overcast, then True (4 of 4).
    If outlook is rainy and humidity is high, then False (3 of 3).
    """
    pairs = zip(leaves(tree), leaf_conditions(tree), strict=True)
    return Rules(Rule(met, leaf.label, leaf.counts, leaf.overridden) for leaf, met in pairs)


@public
def regression_rules(tree: RegressionTree[Never]) -> tuple[RegressionRule, ...]:
    """Give one rule for each leaf, from the first branch to the last."""
    pairs = zip(regression_leaves(tree), leaf_conditions(tree), strict=True)
    return Rules(RegressionRule(met, leaf.value, leaf.summary) for leaf, met in pairs)


def leaf_conditions(tree: Node) -> Iterator[tuple[Condition, ...]]:
    """Yield the conditions of each leaf's rule."""
    return (tuple(region.values()) for place, region in regions(tree) if place.feature is None)


def all_of(conditions: tuple[Condition, ...]) -> str:
    """Word conditions that hold together."""
    return " and ".join(map(str, conditions)) or "always"


def sentence(conditions: tuple[Condition, ...], outcome: object) -> str:
    """Word what follows from some conditions."""
    return f"If {all_of(conditions)}, then {outcome}." if conditions else f"Always {outcome}."
