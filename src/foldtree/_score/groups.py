"""The rows that share each value of a feature, for scores by group."""

from typing import Final

import numpy as np

from foldtree._core.errors import DataError, Option, describe
from foldtree._core.values import Value, in_order, unify
from foldtree._data.arrays import coded
from foldtree._data.columns import Columns
from foldtree._kernel.dtypes import Ints

MOST_GROUPS: Final = 1000
"""Each group costs a pass over the tree, and a feature with more values is an id or a measure."""


def rows_by(table: Columns, by: str | int, most: int = MOST_GROUPS) -> dict[Value | None, Ints]:
    """Give the rows of each value, in the order of `partition`: by value, with missing last."""
    column = coded(table.column(by, "by"))
    used = np.flatnonzero(np.bincount(column.codes))
    named = map(column.categories.__getitem__, used.tolist())
    values = unify(named, f"Feature {describe(by)}", "Convert the values to one kind.")[1]
    if len(distinct := set(values)) > most:
        raise DataError(
            Option("by", by),
            f" makes {len(distinct):,} groups, and the limit is {most:,}. Add a feature that puts"
            " its values in bands, and name that.",
        )
    position = {value: at for at, value in enumerate(in_order(distinct))}
    groups = np.zeros(len(column.categories), np.int16)
    groups[used] = [position[value] for value in values]
    codes = groups.take(column.codes)
    rows = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    return dict(zip(position, rows, strict=True))
