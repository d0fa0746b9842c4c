"""A tree as one flat SQL expression."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, Never

from foldtree._core.conditions import Between, IsMissing, takes_missing
from foldtree._core.errors import needs_extra
from foldtree._core.tree import AnyTree, Leaf, Split, checked, conditions_of
from foldtree._export.runnable import checked_fallback, largest, sizer

if TYPE_CHECKING:
    from foldtree._export.sql_conditions import Phrasebook


class _When(NamedTuple):
    tests: tuple[str, ...]
    result: str


class _Pending(NamedTuple):
    """A subtree, and the tests that pick out its rows from those that have no answer yet."""

    tests: tuple[str, ...]
    tree: AnyTree


def to_sql(tree: AnyTree, *, dialect: str, fallback: bool = True) -> str:
    """Write one flat `CASE` expression that gives `best_guess(predict(tree, row))` for each row.

    `dialect` is "sqlite", "duckdb", "postgres" or another of sqlglot's. With `fallback=False` the
    result is NULL where `predict` gives `Unseen` or `Missing`. This needs the `sql` extra.

    >>> print(ft.to_sql(ft.build(ft.golf(), max_depth=1), dialect="postgres", fallback=False))
    CASE
      WHEN "outlook" = 'overcast' THEN TRUE
      WHEN "outlook" = 'rainy' THEN FALSE
      WHEN "outlook" = 'sunny' THEN TRUE
      ELSE NULL
    END
    """
    with needs_extra("sql"):
        from foldtree._export.sql_conditions import Phrasebook

    words = Phrasebook(checked(tree), dialect)
    *whens, otherwise = _whens(tree, words, checked_fallback(fallback))
    lines = [f"  WHEN {' AND '.join(tests)} THEN {result}" for tests, result in whens]
    if not lines:  # A bare number in GROUP BY or ORDER BY would be taken for a column's position.
        return f"CASE WHEN 1 = 1 THEN {otherwise.result} END"
    return "\n".join(["CASE", *lines, f"  ELSE {otherwise.result}", "END"])


def _whens(tree: AnyTree, words: Phrasebook, fallback: bool) -> Iterator[_When]:
    """Yield the clauses in order. The first that holds wins, and the last has no tests."""
    size = sizer(tree)
    stack: list[_When | _Pending] = [_Pending((), tree)]
    while stack:
        if isinstance(top := stack.pop(), _When):
            yield top
        elif isinstance(top.tree, Leaf):
            yield _When(top.tests, words.label(top.tree.label))
        else:
            stopped = words.label(top.tree.label) if fallback else "NULL"
            stack += reversed(_parts(top.tree, top.tests, largest(top.tree, size), stopped, words))


def _parts(
    split: Split[Never, object], tests: tuple[str, ...], last: int, stopped: str, words: Phrasebook
) -> list[_When | _Pending]:
    """Answer for every row at a split. `stopped` is the result for those that no branch takes."""
    main = split.branches[last]
    others = [one for one in split.branches if one is not main or isinstance(one.tree, Leaf)]
    # A leaf that gives the same result as stopping here needs no clause of its own.
    named = [
        one
        for one in others
        if isinstance(one.tree, Split) or words.label(one.tree.label) != stopped
    ]
    parts: list[_When | _Pending] = [
        _Pending((*tests, words.passing(one.condition)), one.tree) for one in named
    ]
    if isinstance(main.tree, Leaf):
        return [*parts, _When(tests, stopped)]
    if len(named) < len(others) or not _takes_every_value(split):
        parts.append(_When((*tests, words.failing(main.condition)), stopped))
    elif not any(map(takes_missing, conditions_of(split))):
        parts.append(_When((*tests, words.passing(IsMissing(split.feature))), stopped))
    return [*parts, _Pending(tests, main.tree)]


def _takes_every_value(split: Split[Never, object]) -> bool:
    """Say whether the ranges leave no gap: each then ends where one starts, or at an open end."""
    ranges = [one for one in conditions_of(split) if isinstance(one, Between)]
    return bool(ranges) and {one.above for one in ranges} == {one.at_most for one in ranges}
