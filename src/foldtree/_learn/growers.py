"""Growing trees from several choices of rows of one table, which is read only once."""

from collections.abc import Iterator, Sequence
from typing import Any, Final

import numpy as np

from foldtree._core.arrays import Array
from foldtree._core.dataset import Parts
from foldtree._core.tree import Tree
from foldtree._grow.columns.grow import grow_trees
from foldtree._grow.columns.table import Table
from foldtree._grow.options import Options, Progress
from foldtree._grow.records.grow import grow
from foldtree._grow.records.task import prepare

_BATCH: Final = 2**21
"""Trees grow together up to this many cells, which spreads the cost of calls."""


def grow_each(
    parts: Parts, table: Table, choices: Sequence[Array], options: Options, progress: Progress
) -> Iterator[Tree[Any, Any]]:
    """Yield the tree of each choice of rows. All share the whole table's class weights."""

    def reporter(first: int, count: int) -> Progress:
        return lambda share: progress((first + share * count) / len(choices))

    if options.engine == "records":
        examples, task = prepare(parts, options)
        for at, rows in enumerate(choices):
            yield grow([examples[row] for row in rows.tolist()], task, reporter(at, 1))
        return
    width = max(_BATCH // (len(table.labels) * (len(table.features) + 1)), 1)
    for first in range(0, len(choices), width):
        batch = choices[first : first + width]
        together, sizes = table.take(np.concatenate(batch)), list(map(len, batch))
        yield from grow_trees(together, sizes, options, reporter(first, len(batch)))
