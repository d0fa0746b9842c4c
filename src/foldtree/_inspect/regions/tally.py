"""Counting the samples in each region."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Final

from foldtree._core.dataset import Parts
from foldtree._core.errors import describe, warn
from foldtree._core.values import plain
from foldtree._inspect.regions.axes import Axis
from foldtree._inspect.regions.overlay import Box
from foldtree._inspect.regions.spans import Spans

_NOWHERE: Final = -1


def weights_in(boxes: Sequence[Box], axes: Iterable[Axis], parts: Parts) -> list[float]:
    """Give the weight of the samples in each box. Boxes that start alike share their search."""
    cells = {axis: _cells(axis, parts) for axis in axes}
    weights = [1.0] * len(parts.labels) if parts.weights is None else list(parts.weights)
    lost = {row for column in cells.values() for row, cell in enumerate(column) if cell == _NOWHERE}
    sides = [list(box.items()) for box in boxes]
    totals = [0.0] * len(boxes)
    stack = [(0, list(range(len(boxes))), [row for row in range(len(weights)) if row not in lost])]
    while stack:
        met, positions, rows = stack.pop()
        by_side: dict[Axis, dict[Spans, list[int]]] = {}
        for at in positions:
            if met == len(sides[at]):
                totals[at] = math.fsum(map(weights.__getitem__, rows))
            else:
                axis, spans = sides[at][met]
                by_side.setdefault(axis, {}).setdefault(spans, []).append(at)
        for axis, groups in by_side.items():
            cell = cells[axis].__getitem__
            ordered = sorted(rows, key=cell)
            for spans, group in groups.items():
                inside: list[int] = []
                for span in spans:
                    inside += ordered[slice(*(bisect_left(ordered, end, key=cell) for end in span))]
                stack += [(met + 1, group, inside)] if inside else []
    return totals


def _cells(axis: Axis, parts: Parts) -> list[int]:
    if axis.feature not in parts.columns:
        return [axis.missing] * len(parts.labels)
    values = list(parts.columns[axis.feature])
    cells = [_cell(axis, value) for value in values]
    if _NOWHERE in cells:
        warn(
            f"Feature {describe(axis.feature)} holds {describe(values[cells.index(_NOWHERE)])},"
            " which is not of the kind that the trees were trained on. diff does not count the"
            f" samples with such a value ({cells.count(_NOWHERE):,} of {len(cells):,})."
        )
    return cells


def _cell(axis: Axis, value: object) -> int:
    try:
        cell = axis.cell_of(plain(value))
    except OverflowError:  # A time too near year 1 or 9999 to be moved to UTC.
        cell = axis.unknown
    return _NOWHERE if cell is None else cell
