"""Predictions for a frame, one partition at a time."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from typing import Any, Final

import pandas as pd
import pyarrow as pa
from attrs import frozen

from foldtree._core.errors import DataError, Option, describe
from foldtree._core.labels import checked_probability
from foldtree._core.regions import named_by
from foldtree._core.scan import scan, splits_by_feature
from foldtree._core.tree import Node, checked_node, nodes
from foldtree._dask.graphs import shared
from foldtree._dask.source import column_keys
from foldtree._data.records import parents_of
from foldtree._predict.assignment import OUTCOMES, assign, warn_of_absent, warn_of_wrong_kinds
from foldtree._predict.records import usable

_BOOLS: Final = {
    str_case(str(one)): one for one in (False, True) for str_case in (str, str.lower, str.upper)
}
"""The text that `pandas.read_csv` reads as bools. With a blank among it, Dask keeps it as text."""


@frozen(eq=False)
class _Job:
    """What each partition is to do."""

    tree: Node
    guesses: Any
    """A Series of each node's label or value, so that all partitions have one dtype."""
    bools: Collection[object]
    """The keys of the columns that hold bools as text."""
    probability: object
    leaf: bool

    def of(self, partition: Any) -> Any:
        if self.bools:
            partition = partition.copy(deep=False)
            for key in self.bools:
                partition[key] = (
                    partition[key].astype(object).map(lambda cell: _BOOLS.get(cell, cell))
                )
        assignment = assign(self.tree, partition, warns=False)
        columns = {
            "prediction": self.guesses.take(assignment.ends).reset_index(drop=True),
            "outcome": pd.Categorical.from_codes(assignment.outcomes(), OUTCOMES),
        }
        if self.probability is not None:
            columns["probability"] = assignment.shares(self.probability)
        if self.leaf:
            positions = assignment.per_row(
                (-1 if one.below else one.leaf for one in scan(self.tree)), int
            )
            columns["leaf"] = pd.arrays.IntegerArray(positions, positions < 0)
        return pd.DataFrame(columns).set_axis(partition.index)


def predictions(tree: Node, frame: Any, probability: object, leaf: object) -> Any:
    """Give the lazy frame, which reads only the columns that the tree tests."""
    tested = splits_by_feature(checked_node(tree))
    if not isinstance(leaf, bool):
        raise DataError(Option("leaf"), f" must be True or False, not {describe(leaf)}.")
    keys = column_keys(frame, {*tested, *parents_of(tested)})
    warn_of_absent((one for one in tested if keys.keys().isdisjoint(parents_of([one]))), keys)
    # With no column at all, some readers lose the number of rows.
    narrow = frame[list(keys.values())] if keys else frame
    empty = narrow._meta
    # An object or a category may be anything. Any other dtype tells its kind before it is read.
    typed = {
        name: usable(narrow[key]._meta_nonempty.iloc[0])
        for name, key in keys.items()
        if name in tested and empty[key].dtype.name not in ("object", "category")
    }
    bools = [name for name in typed if isinstance(typed[name], str) and _asks_bools(tree, name)]
    warn_of_wrong_kinds(tree, {name: [typed[name]] for name in typed if name not in bools})
    guesses = _as_series([node.answer.guess for node in nodes(tree)])
    label = checked_probability(tree, probability)
    job = _Job(tree, guesses, [keys[name] for name in bools], label, leaf)
    return narrow.map_partitions(_of_partition, shared(job), meta=job.of(empty))


def _of_partition(partition: Any, job: _Job) -> Any:
    return job.of(partition)


def _asks_bools(tree: Node, feature: str) -> bool:
    asked = (child.condition for one in splits_by_feature(tree)[feature] for child in one.below)
    return {type(value) for one in asked if one for value in named_by(one)} == {bool}


def _as_series(guesses: Sequence[object]) -> Any:
    """Dask writes a column of objects as text, so give Arrow's type to those that pandas lacks."""
    classes = set(map(type, guesses))
    if classes in ({Decimal}, {date}, {time}):
        with suppress(pa.ArrowException, TypeError):  # An infinite Decimal has none.
            return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(guesses)))
    return pd.Series(guesses, dtype=None if len(classes) == 1 else object)
