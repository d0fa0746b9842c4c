"""Walking whatever holds many records: a frame, a dataset or any iterable."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Final

import numpy as np

from foldtree._core.dataset import Dataset, parts_of
from foldtree._core.errors import DataError, describe, warn
from foldtree._core.frames import is_frame, open_frame
from foldtree._core.samples import Sample
from foldtree._core.tree import AnyTree, Split, checked
from foldtree._predict.stops import Stops, stops_of_columns, stops_of_parts, stops_of_records

_NAMELESS: Final = frozenset(map(id, (tuple, list, np.ndarray, np.void)))
"""The classes of rows that hold values by position. A user's class need not hash, hence `id`."""


def stops_of(tree: AnyTree, data: object, *, warns: bool = True) -> Stops:
    """Walk every row. `warns` is for a table that lacks a column which the tree tests."""
    if isinstance(data, Dataset):
        parts = parts_of(data)
        # Records may leave a key out to say that it is missing. A table's columns are all there.
        if warns and not isinstance(parts.records, tuple):
            warn_of_absent(tested_features(tree), parts.columns, "dataset")
        return stops_of_parts(tree, parts)
    if is_frame(data):
        tested = tested_features(tree)
        frame = open_frame(data, tested)
        if warns:
            warn_of_absent(tested, frame.keys)
        return stops_of_columns(
            tree,
            lambda name: frame.column(name, borrow=True) if name in frame.keys else None,
            frame.size,
        )
    is_one_thing = isinstance(data, Mapping | str | bytes) or getattr(data, "ndim", 1) != 1
    if is_one_thing or not isinstance(data, Iterable):
        raise DataError(
            "Expected a frame, a dataset or an iterable of records with named features, not a"
            f" {type(data).__name__}. Use predict for one record."
        )
    return stops_of_records(tree, _records_in(data, warns=warns))


def _records_in(items: Iterable[object], *, warns: bool) -> Iterator[object]:
    for position, item in enumerate(items):
        record = item.features if type(item) is Sample else item
        if warns and id(type(record)) in _NAMELESS:
            warn(
                f"Record {position} is {describe(record)}, whose features have no names, so they"
                " are all missing. Use an attrs class, a dataclass, a NamedTuple or a mapping."
            )
            warns = False
        yield record


def tested_features(tree: AnyTree) -> set[str]:
    """Name the features that a tree asks about."""
    # This is all that a few rows pay for a huge tree, so it skips the leaves that `nodes` yields.
    splits = [root] if isinstance(root := checked(tree), Split) else []
    for split in splits:
        for branch in split.branches:
            if isinstance(branch.tree, Split):
                splits.append(branch.tree)
    return {split.feature for split in splits}


def warn_of_absent(tested: set[str], columns: Collection[str], table: str = "frame") -> None:
    """Warn once, naming the tested features that are not among a table's columns."""
    if absent := sorted(tested.difference(columns)):
        warn(
            f"The {table} has no column {', '.join(map(describe, absent))}, which the tree tests,"
            f" so {'it is' if len(absent) == 1 else 'they are'} missing in every row."
            " Check the names of the columns."
        )
