"""What would mislead: ids, copies of the label, odd weights, and some odd trees."""

import math
import re
from collections.abc import Collection, Iterator
from typing import Final, NamedTuple, Never

import numpy as np

from foldtree._core.display import counted, show_weight
from foldtree._core.errors import REGRESSION_OPTION, Option, Part, describe, warn
from foldtree._core.impurity import entropy_mass
from foldtree._core.tree import Node, Split, leaves, nodes
from foldtree._core.values import kind_of
from foldtree._data.encoding import Encoded, Feature
from foldtree._grow.engine import Grown
from foldtree._grow.options import Options
from foldtree._kernel.dtypes import Codes, Floats, Ints
from foldtree._learn.losses import Loss

_FEWEST_ROWS: Final = 20
"""In fewer rows than this, honest features are often all distinct or match the label."""

_FEWEST_NAMES: Final = 10
"""Text that never repeats is suspect from this many rows."""

_FEWEST_TO_TRUST: Final = 30
_CLEAR_BITS: Final = 10
"""Beyond the bits of choice that a split had, so that luck gives it once in a thousand."""

_WORD: Final = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ID_WORDS: Final = frozenset({"id", "uid", "uuid", "guid", "pk"})
_COUNTER_NAME: Final = re.compile(
    r"(^|id|index|idx|key|no|nr|num|number|row|rownames|serial|unnamed)[\W\d_]*$", re.IGNORECASE
)


class Suspect(NamedTuple):
    """A feature to warn about."""

    name: str
    is_left_out: bool
    warning: tuple[Part, ...]


def screened(
    data: Encoded,
    loss: Loss,
    weights: Floats | None,
    options: Options,
    wanted: Collection[object],
) -> Encoded:
    """Warn of what would mislead, and leave the ids out, unless the user `wanted` them."""
    labels = loss.observed.astype(np.intp) if loss.labels else None
    found = [
        one
        for one in _suspects(data, labels, options)
        if not (one.is_left_out and one.name in wanted)
    ]
    for suspect in found:
        warn(*suspect.warning)
    if weights is not None and (total := weights.sum()) < len(data) / 4:
        warn(
            f"The weights look normalised: {len(data):,} samples share a weight of"
            f" {show_weight(total)}. Weights are read as numbers of rows, so the tree will be too"
            " small. Scale the weights to add up to the number of samples."
        )
    if _is_a_measurement(loss):
        warn(
            f"The label has {len(loss.labels):,} different numbers in {len(data):,} samples, so it"
            " looks like a measurement. To predict a number, use ",
            REGRESSION_OPTION,
            ".",
        )
    return data.without({suspect.name for suspect in found if suspect.is_left_out})


def _is_a_measurement(loss: Loss) -> bool:
    if len(loss.labels) < _FEWEST_ROWS:
        return False
    kind, is_varied = kind_of(loss.labels[0]), len(loss.labels) > len(loss.observed) / 4
    return kind in ("float", "decimal") or (kind == "int" and is_varied)


def warn_of_tree(tree: Node, grown: Grown, data: Encoded, loss: Loss, cases: int) -> None:
    """Warn of a label tree that hides a real risk, or that a few rows can't tell from luck.

    `cases` counts the rows that are independent, so a group is one.
    """
    if _is_a_measurement(loss):  # That warning has said more.
        return
    if isinstance(tree, Split):
        _warn_of_luck(tree, data)
    elif grown.branch_counts[0] and loss.votes.max() <= 1:
        asked = data.features[grown.questions.features[0]]
        starts, counts = grown.summaries.starts, grown.summaries.values
        top = [0, *grown.children[0]]
        root, *below = (entropy_mass(counts[starts[at] : starts[at + 1]].tolist()) for at in top)
        bits = root - sum(below)
        if bits * cases / len(data) > _bits_to_ask(asked, data) + _CLEAR_BITS:
            warn(
                "The tree is one leaf, since no split changes the likeliest label. Yet how likely"
                f" it is clearly depends on {describe(asked.name)}. To rank risk, pass ",
                Option("objective", "probability"),
                ".",
            )


def _warn_of_luck(tree: Split[Never, object], data: Encoded) -> None:
    """Warn if it takes more bits to describe the tree than it saves in describing the labels."""
    if not _FEWEST_NAMES <= (rows := tree.counts.total) < _FEWEST_TO_TRUST:
        return
    features = {feature.name: feature for feature in data.features}
    asked = [features[node.feature] for node in nodes(tree) if isinstance(node, Split)]
    left = sum(entropy_mass(leaf.counts.weights) for leaf in leaves(tree))
    saved = entropy_mass(tree.counts.weights) - left
    if len(asked) > 1 and sum(_bits_to_ask(feature, data) for feature in asked) > saved:
        warn(
            f"{counted(rows, 'row')} are too few to tell a tree of {len(asked)} questions"
            " from luck. Give more samples, or lower ",
            Option("max_leaves"),
            ".",
        )


def _bits_to_ask(feature: Feature, data: Encoded) -> float:
    """Give the bits that name a question's feature, its threshold or subset, and a label."""
    choice = math.log2(max(feature.size - 1, 1)) if feature.is_ordered else max(feature.size - 2, 0)
    return math.log2(len(data.features)) + choice + 1


def _suspects(data: Encoded, labels: Codes | Ints | None, options: Options) -> Iterator[Suspect]:
    """Look at each feature of a table by itself."""
    for feature, codes in zip(data.features, data.codes, strict=True):
        name, is_present = feature.name, codes != feature.size
        subject, ignore = f"Feature {describe(name)}", Option("ignore", [name])
        rows = int(np.count_nonzero(is_present))
        if name not in (*options.categorical, *options.ordered) and _is_id(feature, rows):
            found = f"{subject} looks like an id, with {feature.size:,} values in {rows:,} samples"
            yield Suspect(name, True, (f"{found}, so it is not used. Say so with ", ignore, "."))
        elif len(data.features) > 1 and _counts_up(feature, rows):
            found = f"{subject} counts up like a row number"
            yield Suspect(
                name, False, (f"{found}. If it is an id, leave it out with ", ignore, ".")
            )
        elif labels is not None and _repeats(
            codes.compress(is_present), feature.size, labels.compress(is_present)
        ):
            found = f"{subject} repeats the label"
            remedy = "If it won't be known at prediction, leave it out with "
            yield Suspect(name, False, (f"{found}. {remedy}", ignore, "."))


def _is_id(feature: Feature, rows: int) -> bool:
    is_mostly_new = feature.size >= _FEWEST_ROWS and feature.size > rows / 2
    if not is_mostly_new and not feature.size == rows >= _FEWEST_NAMES:
        return False
    if not feature.is_ordered:
        return True
    # Honest measurements are often all distinct too, so a number needs the name of an id.
    if _ID_WORDS.intersection(map(str.lower, _WORD.findall(feature.name))):
        return _span(feature) is not None
    return bool(_COUNTER_NAME.search(feature.name)) and _counts_up(feature, rows)


def _counts_up(feature: Feature, rows: int) -> bool:
    """Say whether the values are distinct ints with few gaps, as a sample of row numbers is."""
    if not feature.is_ordered or not feature.size == rows >= _FEWEST_ROWS:
        return False
    span = _span(feature)
    return span is not None and span < 2 * rows


def _span(feature: Feature) -> int | None:
    least, greatest = feature.decode(np.array([0, feature.size - 1]))
    return greatest - least if isinstance(least, int) and isinstance(greatest, int) else None


def _repeats(codes: Codes, size: int, labels: Codes | Ints) -> bool:
    """Say whether each value has a label of its own, in all but one row in a hundred."""
    width = int(labels.max(initial=0)) + 1
    if len(codes) < _FEWEST_ROWS or not 1 < size <= width:
        return False
    cells = codes.astype(np.intp) * width + labels
    grid = np.bincount(cells, minlength=size * width).reshape(size, width)
    totals = grid.sum(axis=0)
    is_one_to_one = size == np.count_nonzero(totals) == len(set(grid.argmax(axis=1).tolist()))
    return is_one_to_one and bool(grid.max(axis=1).sum() >= 0.99 * len(codes))
