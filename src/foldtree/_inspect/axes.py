"""A feature's values, cut into numbered cells that no condition of some trees divides.

A condition is then a set of cells, which unlike a condition has a complement and any union.
"""

import math
import sys
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Context, Decimal
from enum import Enum
from typing import Any, Final, TypeAlias

from attrs import frozen
from toolz import groupby

from foldtree._core.conditions import Between, Condition, IsMissing, OneOf, day_of, takes_missing
from foldtree._core.regions import named_by, next_to, scale_of
from foldtree._core.tree import BaseSplit, Node, conditions_of, nodes
from foldtree._core.values import Bound, Value, bare, in_order, kind_of

_DECIMAL_DIGITS: Final = 28

Span: TypeAlias = tuple[int, int]
"""A start and a stop, as for `range`."""

Spans: TypeAlias = tuple[Span, ...]
"""Spans in order, none empty and no two touching, so that equal sets are equal tuples."""


def union(spans: Iterable[Span]) -> Spans:
    """Give the set of the cells in any of the spans.

    >>> union([(5, 6), (0, 2), (2, 3), (4, 4)])
    ((0, 3), (5, 6))
    """
    joined: list[Span] = []
    for start, stop in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(stop, joined[-1][1])
        elif start < stop:
            joined.append((start, stop))
    return tuple(joined)


def within(spans: Spans, low: int, high: int) -> Spans:
    """Keep the cells from `low` up to, but not including, `high`."""
    clipped = ((max(start, low), min(stop, high)) for start, stop in spans)
    return tuple((start, stop) for start, stop in clipped if start < stop)


@frozen(eq=False)
class Axis:
    """The cells of one feature: its lines, then categories on no line, then `unknown`, `missing`.

    There is more than one line only if the trees give the feature kinds that don't compare.
    """

    feature: str
    lines: Mapping[str | None, Span]
    tops: Sequence[Any]
    """For each cell of a line, its highest value, or `None` if it has no end."""
    categories: Mapping[int, Value]
    """For each cell that is a single category, that category."""
    cells: Mapping[object, int]
    """For each `bare` category, its cell."""
    unknown: int | None
    """The cell of all categories that neither tree knows, unless the feature has only lines."""
    missing: int

    @property
    def everything(self) -> Spans:
        """All the cells."""
        return ((0, self.missing + 1),)

    def cell_of(self, value: object) -> int | None:
        """Give the cell of a `plain` value, or `None` if the feature can't hold it."""
        if value is None:
            return self.missing
        if not kind_of(value):
            return self.unknown
        if (cell := self.cells.get(value := bare(value))) is not None:
            return cell
        if (line := self.lines.get(scale_of(value))) is None:
            return self.unknown if (day := day_of(value)) is None else self.cell_of(day)
        cell = bisect_left(self.tops, value, line[0], line[1] - 1)
        return None if cell in self.categories else cell  # Such as 2.5 among whole numbers.

    def spans_of(self, condition: Condition) -> Spans:
        """Give the cells that meet one of the trees' conditions."""
        cells = [self.missing] * takes_missing(condition)
        if isinstance(condition, OneOf):
            cells += [self.cells[bare(value)] for value in condition.values]
        spans = [(cell, cell + 1) for cell in cells]
        return union([*spans, self._between(condition)] if type(condition) is Between else spans)

    def _between(self, condition: Between) -> Span:
        bounds: Sequence[Any] = named_by(condition)
        if not bounds:
            return 0, self.missing
        first, stop = self.lines[scale_of(bounds[0])]
        after = [bisect_left(self.tops, bound, first, stop - 1) + 1 for bound in bounds]
        return (
            first if condition.above is None else after[0],
            stop if condition.at_most is None else after[-1],
        )

    def pieces(self, spans: Spans) -> list[Spans]:
        """Cut a set of cells into the fewest that one condition each can say, `unknown` aside."""
        if not self.lines or within(spans, 0, self.missing) == ((0, self.missing),):
            return [spans]
        runs = [run for line in self.lines.values() for run in self._runs(spans, line)]
        listed = [*filter(self._is_listed, runs), *within(spans, len(self.tops), self.missing)]
        pieces = [(run,) for run in runs if not self._is_listed(run)]
        *others, last = [*pieces, tuple(listed)] if listed or not pieces else pieces
        return [*others, union([*last, *within(spans, self.missing, self.missing + 1)])]

    def _runs(self, spans: Spans, line: Span) -> Spans:
        runs, (first, stop) = within(spans, *line), line
        # With no bound at all, a condition would take the values that are not on this line too.
        is_open = runs == (line,) and self.tops[stop - 1] is None
        return ((first, first + 1), (first + 1, stop)) if is_open else runs

    def _is_listed(self, run: Span) -> bool:
        return all(cell in self.categories for cell in range(*run))

    def sayable(self, spans: Spans) -> Spans:
        """Drop the unknown categories from a piece, unless it takes every value."""
        if self.unknown is None or (spans[0][0] == 0 and spans[0][1] >= self.missing):
            return spans
        return within(spans, 0, self.unknown) + within(spans, self.missing, self.missing + 1)

    def condition(self, piece: Spans) -> Condition:
        """Say a `sayable` piece."""
        missing = piece[-1][1] > self.missing
        if not (present := within(piece, 0, self.missing)):
            return IsMissing(self.feature)
        if present == ((0, self.missing),):
            return Between(self.feature, None, None, missing)
        if all(map(self._is_listed, present)):
            values = [self.categories[cell] for span in present for cell in range(*span)]
            return OneOf(self.feature, _ordered(values), missing)
        ((start, stop),) = present
        is_lowest = any(start == first for first, _ in self.lines.values())
        above = None if is_lowest else self.tops[start - 1]
        return Between(self.feature, above, self.tops[stop - 1], missing)


def axes_of(trees: Iterable[Node]) -> dict[str, Axis]:
    """Give an axis for each feature that any of the trees asks about."""
    asked: dict[str, list[Condition]] = {}
    for tree in trees:
        for node in nodes(tree):
            if isinstance(node, BaseSplit):
                asked.setdefault(node.feature, []).extend(conditions_of(node))
    return {feature: _axis(feature, conditions) for feature, conditions in asked.items()}


def _axis(feature: str, conditions: Sequence[Condition]) -> Axis:
    listed = [value for one in conditions if isinstance(one, OneOf) for value in one.values]
    # Where one tree has an Enum member and the other its value, the member reads better.
    known = {bare(one): one for one in sorted(listed, key=lambda one: isinstance(one, Enum))}
    ranges = [one for one in conditions if isinstance(one, Between)]
    thresholds = groupby(scale_of, [bound for one in ranges for bound in named_by(one)])
    points = groupby(scale_of, known)
    # A tree that only asks whether an ordered feature is missing knows its whole line.
    scales = list(thresholds) or [scale for scale in points if scale and ranges]
    lines: dict[str | None, Span] = {}
    cells: dict[object, int] = {}
    tops: list[Any] = []
    for scale in scales:
        first = len(tops)
        tops += cell_tops(thresholds.get(scale, ()), points.get(scale, ()))
        lines[scale] = first, len(tops)
        cells |= {tops[cell]: cell for cell in range(first, len(tops)) if tops[cell] in known}
    loose = _ordered(value for key, value in known.items() if key not in cells)
    cells |= {bare(value): cell for cell, value in enumerate(loose, len(tops))}
    size = len(tops) + len(loose)
    unknown = size if loose or not lines else None
    categories = {cell: known[key] for key, cell in cells.items()}
    return Axis(feature, lines, tops, categories, cells, unknown, size + (unknown is not None))


def _ordered(values: Iterable[Value]) -> list[Value]:
    """Put values in order, kind by kind, since two trees need not agree on a feature's kind."""
    kinds = groupby(lambda one: scale_of(one) or type(one), values)
    return [value for kind in kinds.values() for value in in_order(kind)]


def cell_tops(thresholds: Collection[Any], categories: Collection[Any]) -> list[Bound | None]:
    """Cut a line at each threshold and on both sides of each category. Give each cell's top.

    >>> cell_tops([5], [1, 2])
    [0, 1, 2, 5, None]
    """
    points = [int(one) if isinstance(one, bool) else one for one in categories]
    types = {type(value) for value in (*thresholds, *points)}
    cuts: list[Any] = sorted({*thresholds, *points, *(_before(one, types) for one in points)})
    return (
        cuts
        if cuts[-1] in (math.inf, date.max, datetime.max, time.max, timedelta.max)
        else [*cuts, None]
    )


def _before(value: Any, types: set[type]) -> Any:
    """Give the next value down, on a line that holds values of these types."""
    if scale_of(value) != "number":
        return next_to(value, -1)
    if Decimal in types:
        exact = Decimal(value)
        digits = max(_DECIMAL_DIGITS, len(exact.as_tuple().digits))
        return exact.next_minus(Context(prec=digits, Emin=-_DECIMAL_DIGITS, Emax=999_999))
    if float not in types or sys.float_info.max < abs(value) < math.inf:
        return value - 1
    below = float(value) if float(value) < value else math.nextafter(value, -math.inf)
    # Beyond 2**53, ints lie closer together than floats.
    return max(below, int(value) - 1) if 2**53 < abs(value) < math.inf else below
