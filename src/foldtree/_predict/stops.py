"""Where each of many rows ends its walk down a tree."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from threading import Lock
from typing import Any, Final, NamedTuple

import numpy as np
from attrs import frozen

from foldtree._core.arrays import Array
from foldtree._core.dataset import Column, Parts
from foldtree._core.threads import each
from foldtree._core.tree import AnyTree, Split, checked
from foldtree._predict.readings import NO_BRANCH, Reading
from foldtree._predict.stations import Station, walk
from foldtree._predict.walk import reader_of

_FEW_ROWS: Final = 12
"""Up to this many, walking each row in Python is quicker than dividing an array."""

_USUAL_DEPTH: Final = 4
"""About how many cells of a row are read after the first division."""


@frozen(eq=False)
class Stops:
    """The end of every row's walk. Only the nodes that some row reached were ever looked at."""

    root: Station
    stations: tuple[Station, ...]
    """The places where rows stopped. Each has its `node`."""
    at: Array
    """For each row, a position in `stations`."""
    unseen: Mapping[int, object]
    """By row, the value that no branch took. Any other row that stopped at a split had none."""

    def spread(self, per_station: Iterable[object], dtype: type = object) -> Array:
        """Give each row the entry of its station."""
        return np.fromiter(per_station, dtype, len(self.stations)).take(self.at, mode="clip")

    def best_guesses(self) -> Array:
        """Give each row's label, in an array of objects."""
        return self.spread(station.node.label for station in self.stations)


def level_order(root: Station) -> list[Station]:
    """List the stations that have been made so far, level by level."""
    stations = [root]
    for station in stations:  # The list grows as it is read.
        stations += station.below
    return stations


def stops_of_records(tree: AnyTree, records: Iterable[object]) -> Stops:
    """Walk records one by one, which reads fewer fields than turning them into columns would."""
    root = Station(checked(tree))
    # By identity, since a class need not hash. Holding the class keeps its id from being reused.
    readers: dict[int, tuple[type, Callable[[Any, str, None], object]]] = {}
    numbers: dict[Station, int] = {}
    at, unseen = [], {}
    for row, record in enumerate(records):
        if (known := readers.get(id(cls := type(record)))) is None:
            known = readers[id(cls)] = cls, reader_of(cls)
        station, value = walk(root, record, known[1])
        at.append(numbers.setdefault(station, len(numbers)))
        if value is not None:
            unseen[row] = value
    return Stops(root, tuple(numbers), np.array(at, np.intp), unseen)


def stops_of_parts(tree: AnyTree, parts: Parts) -> Stops:
    """Walk the samples of a dataset."""
    columns = parts.columns
    if isinstance(parts.records, tuple) and all(type(one) is tuple for one in columns.values()):
        return stops_of_records(tree, parts.records)
    return stops_of_columns(tree, columns.get, len(parts.labels))


def stops_of_columns(tree: AnyTree, column: Callable[[str], Column | None], size: int) -> Stops:
    """Divide the rows node by node. `column` is called once for a feature, when a row needs it."""
    root, lock = Station(checked(tree)), Lock()
    readings: dict[str, Reading | None] = {}

    def reading(feature: str) -> Reading | None:
        if feature not in readings:
            with lock:
                if feature not in readings:
                    readings[feature] = (
                        None if (found := column(feature)) is None else Reading(found)
                    )
        return readings[feature]

    # No two of the smaller groups share a station, so threads can take them from there.
    top = _descend((root, np.arange(size)), reading, fewest=size // 2)
    below = each(partial(_descend, reading=reading), top.waiting, rows=size, columns=_USUAL_DEPTH)
    at = np.empty(size, np.min_scalar_type(-size - 1))
    numbers: dict[Station, int] = {}
    unseen: dict[int, object] = {}
    for descent in (top, *below):
        unseen.update(descent.unseen)
        for station, rows in descent.ended:
            at[rows] = numbers.setdefault(station, len(numbers))
    return Stops(root, tuple(numbers), at, unseen)


class _Descent(NamedTuple):
    ended: list[tuple[Station, Array | int]]
    unseen: dict[int, object]
    waiting: list[tuple[Station, Array]]


def _descend(
    start: tuple[Station, Array], reading: Callable[[str], Reading | None], fewest: int = 0
) -> _Descent:
    """Send rows down from a station, but leave waiting any group of fewer than `fewest`."""

    def read(row: int, feature: str, absent: None) -> object:
        return absent if (found := reading(feature)) is None else found.cell(row)

    ended, unseen, waiting = descent = _Descent([], {}, [])
    stack = [start]
    while stack:
        station, rows = stack.pop()
        if not len(rows):
            continue
        if not isinstance(station.node, Split) or not (found := reading(station.node.feature)):
            ended.append((station, rows))
        elif len(rows) <= _FEW_ROWS:
            for row in rows.tolist():
                end, value = walk(station, row, read)
                ended.append((end, row))
                if value is not None:
                    unseen[row] = value
        elif len(rows) < fewest:
            waiting.append((station, rows))
        else:
            below = station.opened()
            for branch, group in found.divide(station, rows):
                if branch != NO_BRANCH:
                    stack.append((below[branch], group))
                elif len(group):
                    ended.append((station, group))
                    unseen.update(found.present(group))
    return descent
