"""Conditions and labels in one dialect of SQL."""

from functools import cache, lru_cache
from typing import assert_never, final

from sqlglot import exp

from foldtree._core.conditions import Between, Condition, IsMissing, OneOf
from foldtree._core.errors import DataError, describe
from foldtree._core.tree import AnyTree, Split, conditions_of, nodes
from foldtree._core.values import Kind, Value, kind_of
from foldtree._export.sql_dialects import spelling_for
from foldtree._export.sql_values import float_at_most, in_a_column


@final
class Phrasebook:
    """Words the parts of one tree. Each phrase is safe to join to others with AND."""

    def __init__(self, tree: AnyTree, dialect: str) -> None:
        self._spelling = spelling = spelling_for(dialect)
        self._kinds = _kinds_in(tree)
        seen: dict[object, str] = {}
        for name in self._kinds:
            if (other := seen.setdefault(spelling.identity(name), name)) != name:
                raise DataError(
                    f"The features {describe(other)} and {describe(name)} would be one column in"
                    f" {dialect}. Rename one, and train again."
                )
        # sqlglot is slow beside a join of strings, so each piece goes through it only once.
        self._column = cache(lambda name: spelling.text(spelling.column(name)))
        self._operand = cache(lambda name: spelling.text(spelling.operand(name, self._kinds[name])))
        self._category = lru_cache(None, typed=True)(
            lambda value: list(map(spelling.text, spelling.equals(in_a_column(value))))
        )
        self.label = cache(lambda label: spelling.text(spelling.label(in_a_column(label))))

    def passing(self, condition: Condition) -> str:
        """Word a test that is true for just the rows that meet a condition."""
        column = self._column(condition.feature)
        match condition:
            case OneOf():
                test = self._listed(condition, "=", "IN")
            case Between():
                test = " AND ".join(self._bounded(condition, ">", "<=")) or f"{column} IS NOT NULL"
            case IsMissing():
                return f"{column} IS NULL"
            case _:
                assert_never(condition)
        return f"({test} OR {column} IS NULL)" if condition.missing else test

    def failing(self, condition: Condition) -> str:
        """Word a test that is true for just the other rows. NOT would lose those with a NULL."""
        column = self._column(condition.feature)
        match condition:
            case OneOf():
                tests = [self._listed(condition, "<>", "NOT IN")]
            case Between():
                tests = self._bounded(condition, "<=", ">")
            case IsMissing():
                return f"{column} IS NOT NULL"
            case _:
                assert_never(condition)
        tests += [] if condition.missing else [f"{column} IS NULL"]
        return f"({' OR '.join(tests)})" if len(tests) > 1 else "".join(tests) or "1 = 0"

    def _listed(self, condition: OneOf, is_one: str, is_among: str) -> str:
        texts = [text for value in condition.values for text in self._category(value)]
        operand = self._operand(condition.feature)
        if len(texts) == 1:
            return f"{operand} {is_one} {texts[0]}"
        return f"{operand} {is_among} ({', '.join(texts)})"

    def _bounded(self, condition: Between, to_lower: str, to_upper: str) -> list[str]:
        name = condition.feature
        return [
            f"{self._operand(name)} {sign} {self._spelling.text(self._bound(name, bound))}"
            for sign, bound in ((to_lower, condition.above), (to_upper, condition.at_most))
            if bound is not None
        ]

    def _bound(self, name: str, bound: Value) -> exp.Expression:
        bound = in_a_column(bound)
        # Beside floats, or next to minus infinity, a threshold may be an int that no float equals.
        if type(bound) is int and (self._kinds[name] == "float" or bound <= -(2**1023)):
            bound = float_at_most(bound)
        return self._spelling.bound(bound)


def _kinds_in(tree: AnyTree) -> dict[str, Kind | None]:
    """Find the kind of each feature's column, where the tree shows it."""
    kinds: dict[str, Kind | None] = {}
    for node in nodes(tree):
        for condition in conditions_of(node) if isinstance(node, Split) else ():
            bounds = (condition.above, condition.at_most) if isinstance(condition, Between) else ()
            kinds.setdefault(name := condition.feature, None)
            for value in condition.values if isinstance(condition, OneOf) else bounds:
                if value is not None and kinds[name] in (None, "int"):
                    kinds[name] = kind_of(in_a_column(value))
    return kinds
