"""The hot loops: compiled if they were built, and otherwise in NumPy."""

import os
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Final

import numpy as np

from foldtree._kernel import plain
from foldtree._kernel.dtypes import Array, Floats, Ints
from foldtree._kernel.plain import ENTROPY, GINI, POISSON, SQUARES
from foldtree._kernel.threads import each

__all__ = [
    "ENTROPY",
    "GINI",
    "KERNEL",
    "POISSON",
    "SQUARES",
    "add_up",
    "gather",
    "histogram",
    "partition",
    "route",
    "scan",
    "sort",
    "walk",
]

if TYPE_CHECKING:  # The two kernels have the same signatures.
    from foldtree._kernel import plain as _kernel
else:
    _kernel = plain
    if os.environ.get("FOLDTREE_KERNEL") != "numpy":
        with suppress(ModuleNotFoundError):
            _kernel = import_module("foldtree._kernel.compiled")

KERNEL: Final = "NumPy" if _kernel is plain else "compiled"
"""Which kernel is in use."""

sort: Final = _kernel.sort
partition: Final = _kernel.partition
histogram: Final = _kernel.histogram
add_up: Final = _kernel.add_up
gather: Final = _kernel.gather
route: Final = _kernel.route
scan: Final = _kernel.scan

_STRETCH: Final = 2**15


def walk(
    columns: Sequence[Array],
    features: Ints,
    starts: Ints,
    edges: Floats,
    targets: Ints,
    rows: Ints | None = None,
    nodes: Ints | None = None,
) -> Ints:
    """Do as `plain.walk` does, a stretch at a time. By default every row starts at node 0."""
    size = len(columns[0]) if rows is None else len(rows)
    ends = np.zeros(size, np.intp) if nodes is None else nodes.copy()

    step = max(_STRETCH, 2 * len(features))  # Each stretch first looks at every node.
    columns = [
        one if one.itemsize > 2 or one.dtype.kind == "u" else one.astype(np.float32)
        for one in columns
    ]

    def stretch(first: int) -> None:
        some = slice(first, min(first + step, size))
        own = np.arange(first, some.stop) if rows is None else rows[some]
        ends[some] = _kernel.walk(columns, features, starts, edges, targets, own, ends[some])

    each(stretch, range(0, size, step), cells=size * 8)
    return ends
