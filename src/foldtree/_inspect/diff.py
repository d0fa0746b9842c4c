"""What changed between two trees, in terms of what they decide."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import starmap
from typing import Any, Final, Generic, Never, TypeAlias, TypeVar, final

import numpy as np
from attrs import frozen

from foldtree._core.conditions import Condition, OneOf
from foldtree._core.display import counted, show_number, show_value, show_weight
from foldtree._core.errors import describe, warn
from foldtree._core.public import public
from foldtree._core.scan import scan, splits_by_feature
from foldtree._core.tables import html_paragraph, html_table
from foldtree._core.tree import Node, RegressionTree, Tree, checked, checked_regression
from foldtree._core.values import bare
from foldtree._data.frames import Frame
from foldtree._inspect.axes import Axis, Spans, axes_of
from foldtree._inspect.overlay import Cells, Disagreement, disagreements, tidied
from foldtree._inspect.rules import all_of, sentence
from foldtree._kernel.dtypes import Flags, Ints
from foldtree._predict.assignment import Assignment, Batch, assign, samples_or_records
from foldtree._predict.records import Unusable
from foldtree._predict.steps import numbered_column
from foldtree._targets.observed import weights_or_ones

L = TypeVar("L")
L_co = TypeVar("L_co", covariant=True)

_NOWHERE: Final = -1
_ALIKE: Final = "The trees decide alike."


@public
@final
@frozen
class Change(Generic[L_co]):
    """A region where the best guess was `old` and is now `new`.

    `rows` is the weight of the samples in it, or `None` if none were given. `fallback` says that
    at least one of the trees reaches no leaf there.

    >>> print(ft.Change((ft.Between("age", 30, 45),), "no", "yes", 12))
    If 30 < age ≤ 45, then no becomes yes (12 rows).
    """

    conditions: tuple[Condition, ...]
    old: L_co
    new: L_co
    rows: float | None = None
    fallback: bool = False

    def __str__(self) -> str:
        return _sentence(self)

    def _guesses(self) -> tuple[str, str]:
        show = describe if show_value(self.old) == show_value(self.new) else show_value
        return show(self.old), show(self.new)


@public
@final
@frozen
class RegressionChange:
    """A region where the best guess was `old` and is now `new`. The rest is as in a `Change`."""

    conditions: tuple[Condition, ...]
    old: float
    new: float
    rows: float | None = None
    fallback: bool = False

    def __str__(self) -> str:
        return _sentence(self)

    def _guesses(self) -> tuple[str, str]:
        """Write the two values with enough digits to tell them apart."""
        pairs = ((show_number(self.old, n), show_number(self.new, n)) for n in range(4, 18))
        return next(((old, new) for old, new in pairs if old != new), (str(self.old),) * 2)


AnyChange: TypeAlias = Change[object] | RegressionChange
C = TypeVar("C", bound=AnyChange)


def _sentence(change: AnyChange) -> str:
    rows = "" if change.rows is None else f" ({counted(change.rows, 'row')})"
    return sentence(change.conditions, " becomes ".join(change._guesses()) + rows)


@public
@final
class Diff(tuple[C, ...]):
    """A tuple of changes that prints as a report, with those that involve a fallback apart.

    >>> print(Diff())
    The trees decide alike.
    """

    __slots__ = ()

    def __str__(self) -> str:
        lines = ("\n  ".join([title, *map(str, changes)]) for title, changes in self._sections())
        return "\n".join(lines) or _ALIKE

    def _repr_html_(self) -> str:
        def table(changes: Sequence[AnyChange]) -> str:
            width = 3 if changes[0].rows is None else 4
            rows = [
                (all_of(one.conditions), *one._guesses(), show_weight(one.rows or 0))[:width]
                for one in changes
            ]
            return html_table(("if", "was", "is now", "rows")[:width], rows, left=(0, 1, 2))

        parts = (html_paragraph(title) + table(changes) for title, changes in self._sections())
        return "".join(parts) or html_paragraph(_ALIKE)

    def _sections(self) -> Iterator[tuple[str, Sequence[AnyChange]]]:
        for is_fallback in (False, True):
            if changes := [change for change in self if change.fallback == is_fallback]:
                what = "The label" if isinstance(changes[0], Change) else "The value"
                what = "Only a fallback" if is_fallback else what
                weights = [change.rows for change in changes if change.rows is not None]
                rows = f" ({counted(sum(weights), 'row')})" if weights else ""
                yield f"{what} differs in {counted(len(changes), 'region')}{rows}:", changes


@public
def diff(
    old: Tree[Never, L], new: Tree[Never, L], *, on: Iterable[object] | Frame | None = None
) -> tuple[Change[L], ...]:
    """Give the disjoint regions where two trees' best guesses differ, whatever their shapes.

    They cover missing and every value that either tree knows. With `on`, each change counts its
    samples, records or rows of a frame, and the largest comes first.

    >>> golf = ft.golf()
    >>> print(ft.diff(ft.build(golf, max_depth=0), ft.build(golf), on=golf))
    The label differs in 2 regions (5 rows):
      If outlook is rainy and humidity is high, then True becomes False (3 rows).
      If outlook is sunny and windy is True, then True becomes False (2 rows).
    Only a fallback differs in 1 region (0 rows):
      If outlook is rainy and humidity is missing, then True becomes False (0 rows).
    """
    return _changes(Change, checked(old), checked(new), on)


@public
def regression_diff(
    old: RegressionTree[Never],
    new: RegressionTree[Never],
    *,
    on: Iterable[object] | Frame | None = None,
) -> tuple[RegressionChange, ...]:
    """Give the disjoint regions where two trees' values differ. `on` counts the rows in each."""
    return _changes(RegressionChange, checked_regression(old), checked_regression(new), on)


def _changes(
    make: Callable[[tuple[Condition, ...], Any, Any, float | None, bool], C],
    old: Node,
    new: Node,
    on: object,
) -> Diff[C]:
    axes = axes_of([old, new])
    regions = sorted(tidied(disagreements(old, new, axes)), key=_place)
    rows: Iterable[float | None] = [None] * len(regions)
    if on is not None:
        rows = _weights_in([region.box for region in regions], axes, (old, new), on)
    condition = cache(Axis.condition)  # Regions share most of their sides.
    changes = [
        make(tuple(starmap(condition, box.items())), was, now, weight, fallback)
        for (box, (was, now, fallback)), weight in zip(regions, rows, strict=True)
    ]
    return Diff(sorted(changes, key=lambda change: -(change.rows or 0)))


def _place(region: Disagreement) -> tuple[bool, list[tuple[str, object]]]:
    """Sort fallbacks last, and otherwise as branches are: by value, with missing last."""
    return region.outcome.fallback, [(axis.feature, spans) for axis, spans in region.box.items()]


def _weights_in(
    boxes: Sequence[Cells], axes: Mapping[str, Axis], trees: Sequence[Node], data: object
) -> list[float]:
    """Give the weight of the rows in each box, and warn of any that changes but is in none."""
    batch, table = samples_or_records(data, axes, needs_labels=False)
    if table is not None and isinstance(table.records, tuple):
        for name in sorted(axes.keys() - table.columns.keys()):
            warn(
                f"The samples have no feature {describe(name)}, which a tree tests, so it is"
                " missing in every one. Check the names of the features."
            )
    walks = [assign(tree, batch, warns=False) for tree in trees]
    numbers: dict[object, int] = {}
    old, new = (
        one.per_row(
            (numbers.setdefault(bare(n.answer.guess), len(numbers)) for n in one.nodes), int
        )
        for one in walks
    )
    rows = np.flatnonzero((old != new) & _of_known_kinds(walks, axes))
    used = {axis for box in boxes for axis in box}
    members = _members(boxes, {axis: _cells(axis, trees, batch, rows) for axis in used}, len(rows))
    if strays := len(rows) - sum(map(len, members)):
        warn(
            f"The best guess also changes for {strays:,} of {len(old):,} samples that are in no"
            " region, because they hold a category that neither tree knows. Compare predict's"
            " results to see them."
        )
    weights = np.ones(len(rows)) if table is None else weights_or_ones(table).take(rows)
    return [math.fsum(weights.take(inside).tolist()) for inside in members]


def _of_known_kinds(walks: Sequence[Assignment], axes: Mapping[str, Axis]) -> Flags:
    """Flag all rows but those that stopped at a value which lies in no cell, and warn of those."""
    lost: dict[str, dict[int, object]] = {}
    for walk in walks:
        made = scan(walk.tree)
        for row, value in walk.unseen.items():
            axis = axes[str(made[walk.ends[row]].feature)]
            if _cell(axis, value) == _NOWHERE:
                lost.setdefault(axis.feature, {})[row] = value
    is_known = np.ones(len(walks[0].ends), bool)
    for feature, values in lost.items():
        is_known[list(values)] = False
        warn(
            f"Feature {describe(feature)} holds {describe(values[min(values)])}, which is not of"
            " the kind that the trees were trained on. diff does not count the samples with such a"
            f" value ({len(values):,} of {len(is_known):,})."
        )
    return is_known


def _cell(axis: Axis, value: object) -> int:
    cell = axis.unknown if type(value) is Unusable else axis.cell_of(value)
    return _NOWHERE if cell is None else cell


def _cells(axis: Axis, trees: Sequence[Node], batch: Batch, rows: Ints) -> Ints:
    """Give the cell of each of these rows, from one value of each step that no cell divides."""
    splits = [one for tree in trees for one in splits_by_feature(tree).get(axis.feature, ())]
    column = numbered_column(batch.column(axis.feature, rows.data), splits)
    named = [*(top for top in axis.tops if top is not None), *axis.categories.values()]
    edges, values = zip(*column.steps([OneOf(axis.feature, named)]), strict=True)
    cells = np.array([*(_cell(axis, value) for value in values), axis.missing])
    return cells.take(np.searchsorted(np.array(edges, float), column.numbers))  # NaN sorts last.


def _members(boxes: Sequence[Cells], cells: Mapping[Axis, Ints], size: int) -> list[Ints]:
    """Give the rows in each box. Boxes that start alike share their search."""
    sides = [list(box.items()) for box in boxes]
    members = [np.arange(0)] * len(boxes)
    stack = [(0, list(range(len(boxes))), np.arange(size))]
    while stack:
        met, positions, rows = stack.pop()
        by_side: dict[Axis, dict[Spans, list[int]]] = {}
        for at in positions:
            if met == len(sides[at]):
                members[at] = rows
            else:
                axis, spans = sides[at][met]
                by_side.setdefault(axis, {}).setdefault(spans, []).append(at)
        for axis, groups in by_side.items():
            ordered = rows.take(cells[axis].take(rows).argsort())
            in_order = cells[axis].take(ordered)
            for spans, group in groups.items():
                runs = in_order.searchsorted(spans).tolist()
                inside = np.concatenate([ordered[start:stop] for start, stop in runs])
                stack += [(met + 1, group, inside)] if len(inside) else []
    return members
