"""A tree as one SQL expression."""

from collections.abc import Hashable, Iterable
from enum import Enum
from functools import cache, lru_cache
from typing import Any, Final, NamedTuple, final

from toolz import partition_all

from foldtree._core.answer import OVERRIDDEN
from foldtree._core.conditions import (
    Between,
    Condition,
    IsMissing,
    OneOf,
    ends_of,
    is_range,
    takes_missing,
)
from foldtree._core.errors import DataError, Option, describe, needs_extra
from foldtree._core.labels import labels_of
from foldtree._core.public import public
from foldtree._core.regions import named_by
from foldtree._core.scan import Place
from foldtree._core.tree import (
    AnySplit,
    BaseLeaf,
    BaseSplit,
    Node,
    conditions_of,
    nodes,
    preorder,
)
from foldtree._core.values import Kind, Value, kind_of
from foldtree._export.code.runnable import Program, held, own_value

_LONGEST_REPEATED: Final = 8
"""A test that lists more categories is written once, with a `CASE` of its own under it."""

_DEEPEST: Final = 10
"""SQL Server nests no more `CASE`s than this."""

_SIGNS: Final = {(True, True): ">", (True, False): ">=", (False, True): "<=", (False, False): "<"}
"""The sign by whether the rows lie over a cut, and whether that cut is just after its value."""


@public
def to_sql(
    tree: Node,
    *,
    dialect: str,
    fallback: bool = True,
    probability: Hashable = None,
    leaf: bool = False,
    structs: Iterable[str] = (),
) -> str:
    """Write one `CASE` expression that gives `best_guess(predict(tree, row))` for each row.

    `dialect` is "sqlite", "duckdb", "postgres", "polars" or another of sqlglot's. With
    `fallback=False` the result is NULL where `predict` gives `Unseen` or `Missing`. With
    `probability` it is that label's share, and with `leaf=True` the leaf's number. `structs` names
    the columns whose fields hold nested features. This needs the `sql` extra.

    >>> print(ft.to_sql(ft.build(ft.golf(), max_depth=1), dialect="postgres", fallback=False))
    CASE
      WHEN "outlook" = 'overcast' THEN TRUE
      WHEN "outlook" = 'rainy' THEN FALSE
      WHEN "outlook" = 'sunny' THEN TRUE
      ELSE NULL
    END
    """
    program = Program(tree, fallback, probability, leaf)
    return _case(program.root, _Phrasebook(program, dialect, _checked_structs(structs)), 1)


def _checked_structs(structs: Iterable[str]) -> list[str]:
    """Take one name or several."""
    is_one = isinstance(structs, str) or not isinstance(structs, Iterable)
    names: list[Any] = [structs] if is_one else list(structs)
    if not all(isinstance(name, str) for name in names):
        raise DataError(Option("structs"), f" takes names of columns, not {describe(structs)}.")
    return names


def _path(feature: str, structs: list[str]) -> list[str]:
    """Give a feature's column, and then the fields that lead to it if that is a struct."""
    column = max((one for one in structs if feature.startswith(f"{one}.")), key=len, default=None)
    return [feature] if column is None else [column, *feature[len(column) + 1 :].split(".")]


class _When(NamedTuple):
    """A result or a subtree, and the tests that pick out its rows from those not yet answered."""

    tests: tuple[str, ...]
    then: str | Place


def _case(root: Place, words: "_Phrasebook", level: int) -> str:
    parts = preorder(_When((), root), lambda part: _clauses(part, words, level))
    *whens, (_, otherwise) = (part for part in parts if isinstance(part.then, str))
    lines = [f"  WHEN {' AND '.join(tests)} THEN {result}" for tests, result in whens]
    if not lines:  # A bare number in GROUP BY or ORDER BY would be taken for a column's position.
        return f"CASE WHEN 1 = 1 THEN {otherwise} END"
    return ("\n" + "  " * (level - 1)).join(["CASE", *lines, f"  ELSE {otherwise}", "END"])


def _clauses(part: _When, words: "_Phrasebook", level: int) -> list[_When]:
    """Answer for every row at a node. The first clause that holds wins."""
    tests, place = part
    if isinstance(place, str):
        return []
    stopped = words.result(place)
    if not isinstance(split := place.node, BaseSplit):
        return [_When(tests, stopped)]
    others, largest = words.program.branches(place)
    main = None if isinstance(others[largest][1].node, BaseLeaf) else others.pop(largest)
    parts = []
    for condition, below in others:
        is_split = isinstance(below.node, BaseSplit)
        # A leaf that gives the same result as stopping here needs no clause of its own.
        if is_split or words.result(below) != stopped:
            is_long = len(named_by(condition)) > _LONGEST_REPEATED
            is_nested = is_split and is_long and level < _DEEPEST
            then: str | Place = _case(below, words, level + 1) if is_nested else below
            parts.append(_When((*tests, words.passing(condition)), then))
    if main is None:
        return [*parts, _When(tests, stopped)]
    if len(parts) < len(others) or not _takes_every_value(split):
        parts.append(_When((*tests, words.failing(main[0])), stopped))
    elif not any(map(takes_missing, conditions_of(split))):
        parts.append(_When((*tests, words.passing(IsMissing(split.feature))), stopped))
    return [*parts, _When(tests, main[1])]


def _takes_every_value(split: AnySplit) -> bool:
    """Say whether the ranges leave no gap: each then ends where one starts, or at an open end."""
    ranges = [ends_of(one) for one in conditions_of(split) if is_range(one)]
    return bool(ranges) and {start for start, _ in ranges} == {end for _, end in ranges}


@final
class _Phrasebook:
    """Words the parts of one tree. Each phrase is safe to join to others with AND."""

    def __init__(self, program: Program, dialect: str, structs: list[str]) -> None:
        with needs_extra("sql"):
            from foldtree._export.code.dialects import spelling_for

        tree = program.root.node
        self._spelling = spelling = spelling_for(dialect, list(map(_in_a_column, labels_of(tree))))
        self.program = program
        values: dict[str, list[Value]] = {}
        for split in (node for node in nodes(tree) if isinstance(node, BaseSplit)):
            named = (value for one in conditions_of(split) for value in named_by(one))
            values.setdefault(split.feature, []).extend(map(_in_a_column, named))
        seen: dict[object, str] = {}
        for name in values:
            identity = tuple(map(spelling.identity, _path(name, structs)))
            if (other := seen.setdefault(identity, name)) != name:
                raise DataError(
                    f"The features {describe(other)} and {describe(name)} would be one column in"
                    f" {dialect}. Rename one, and train again."
                )
        # sqlglot is slow beside a join of strings, so each piece goes through it only once.
        self._operand = cache(lambda name: spelling.operand(_path(name, structs), values[name]))
        self._category = lru_cache(None, typed=True)(
            lambda one: spelling.categories(_in_a_column(one))
        )
        self._result = cache(lambda one: spelling.result(_in_a_column(one)))

    def result(self, place: Place) -> str:
        """Word the result for the rows that end at a node."""
        if (result := self.program.result(place)) is None:
            return "NULL"
        return self._result(result) + f" /* {OVERRIDDEN} */" * place.node.answer.overridden

    def passing(self, condition: Condition) -> str:
        """Word a test that is true for just the rows that meet a condition."""
        column = self._operand(condition.feature).nullable
        if isinstance(condition, IsMissing):
            return f"{column} IS NULL"
        test = " AND ".join(self._comparisons(condition, False)) or f"{column} IS NOT NULL"
        return f"({test} OR {column} IS NULL)" if condition.missing else test

    def failing(self, condition: Condition) -> str:
        """Word a test that is true for just the other rows. NOT would lose those with a NULL."""
        column = self._operand(condition.feature).nullable
        if isinstance(condition, IsMissing):
            return f"{column} IS NOT NULL"
        tests = self._comparisons(condition, True) + [f"{column} IS NULL"] * (not condition.missing)
        return f"({' OR '.join(tests)})" if len(tests) > 1 else "".join(tests) or "1 = 0"

    def _comparisons(self, condition: OneOf | Between, is_negated: bool) -> list[str]:
        """List the tests that a value must all pass, or else the opposite of each."""
        operand = self._operand(condition.feature)
        if isinstance(condition, OneOf) or condition.excluding:
            texts = [text for value in named_by(condition) for text in self._category(value)]
            return [self._listed(operand.text, texts, isinstance(condition, OneOf) != is_negated)]
        return [
            self._spelling.compared(
                operand, _SIGNS[is_end == is_negated, cut[1]], _in_a_column(cut[0])
            )
            for is_end, cut in zip((False, True), ends_of(condition), strict=True)
            if cut is not None
        ]

    def _listed(self, operand: str, texts: list[str], is_among: bool) -> str:
        sign, word, joint = ("=", "IN", " OR ") if is_among else ("<>", "NOT IN", " AND ")
        if len(texts) == 1:
            return f"{operand} {sign} {texts[0]}"
        lists = partition_all(min(self._spelling.longest_list, len(texts)), texts)
        tests = [f"{operand} {word} ({', '.join(some)})" for some in lists]
        return tests[0] if len(tests) == 1 else f"({joint.join(tests)})"


def _in_a_column(value: object) -> Value:
    """Give an Enum member as its value, or as its name if its class's values share no column."""
    if not isinstance(value, Enum):
        return held(value)
    own = own_value(value)
    kinds = _kinds_of_members(type(value)) | {kind_of(own)}
    is_one_kind = (len(kinds) == 1 and None not in kinds) or kinds == {"int", "float"}
    return own if is_one_kind and own is not None else value.name


@lru_cache(maxsize=64)  # Each member of a large Enum asks the same question.
def _kinds_of_members(cls: type[Enum]) -> frozenset[Kind | None]:
    return frozenset(kind_of(own_value(member)) for member in cls)
