"""Where each of many rows ends its walk down a tree."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, Final

import numpy as np
from attrs import frozen

from foldtree._core.arrays import Array
from foldtree._core.dataset import Column, Parts
from foldtree._core.tree import AnyTree, Split, checked
from foldtree._predict.readings import NO_BRANCH, Reading
from foldtree._predict.stations import Station, walk
from foldtree._predict.walk import reader_of

_FEW_ROWS: Final = 12
"""Up to this many, walking each row in Python is quicker than dividing an array."""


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
        return np.fromiter(per_station, dtype, len(self.stations)).take(self.at)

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
    root, at = Station(checked(tree)), np.empty(size, np.intp)
    numbers: dict[Station, int] = {}
    unseen: dict[int, object] = {}

    @cache
    def reading(feature: str) -> Reading | None:
        return None if (found := column(feature)) is None else Reading(found)

    def read(row: int, feature: str, absent: None) -> object:
        return absent if (found := reading(feature)) is None else found.cell(row)

    waiting = [(root, np.arange(size))]
    while waiting:
        station, rows = waiting.pop()
        if not len(rows):
            continue
        if not isinstance(station.node, Split) or not (found := reading(station.node.feature)):
            at[rows] = numbers.setdefault(station, len(numbers))
        elif len(rows) <= _FEW_ROWS:
            for row in rows.tolist():
                end, value = walk(station, row, read)
                at[row] = numbers.setdefault(end, len(numbers))
                if value is not None:
                    unseen[row] = value
        else:
            below = station.opened()
            for branch, group in found.divide(station, rows):
                if branch != NO_BRANCH:
                    waiting.append((below[branch], group))
                elif len(group):
                    at[group] = numbers.setdefault(station, len(numbers))
                    unseen.update(found.present(group))
    return Stops(root, tuple(numbers), at, unseen)
