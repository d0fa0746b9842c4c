"""Splits that find a rare label. Each mends too few rows to pay for a leaf, and is no accident."""

from typing import Final

import numpy as np

from foldtree._grow.engine import Grown
from foldtree._kernel.dtypes import Flags, Floats, Ints
from foldtree._kernel.runs import owners

RARE: Final = 0.05
"""A label with less than this share of the rows is rare."""

_CLEAR_BITS: Final = 25
"""Luck gives this once in thirty million tries, which is more than a search makes."""

_LEAST_PART: Final = 0.2
"""A leaf needs this share of all the label's rows, so no label gets many such leaves."""


def finds_a_rare_label(tree: Grown) -> Flags:
    """Flag the splits with a branch that is mostly one label, and holds a good part of it."""
    starts, labels, rows = tree.summaries.starts, tree.summaries.columns, tree.summaries.values
    nodes, width = owners(starts), int(labels.max()) + 1
    sizes, keys = np.bincount(nodes, rows, len(tree)), nodes * width + labels

    def among(others: Ints) -> Floats:
        """Give the rows of each entry's label in another node, which holds them too."""
        return rows.take(keys.searchsorted(others * width + labels))

    parents = np.where(nodes < tree.starts[0], nodes, tree.parents.take(nodes))
    shares, shares_above = rows / sizes.take(nodes), among(parents) / sizes.take(parents)
    is_home = (shares > 1 / 2) & (rows >= _LEAST_PART * among(tree.roots.take(nodes)))
    is_clear = (shares_above < RARE) & (rows * np.log2(shares / shares_above) >= _CLEAR_BITS)
    return np.bincount(parents.compress(is_home & is_clear), minlength=len(tree)) > 0
