"""Dividing a level's counts into shards that are small enough for one task."""

import math
from typing import Final

from attrs import frozen

from foldtree._dask.scoring import Rules

_SHARD_ENTRIES: Final = 2**21
"""About how many counts one task adds up and scores."""

_BATCH_OFFERS: Final = 2**18
"""About how many offers, one for each feature at each node, the driver holds at once."""


@frozen
class Plan:
    """A shard is one group of features at one batch of nodes.

    Nodes are dealt to the batches in turn, which spreads the heavy ones.
    """

    node_count: int
    batch_count: int
    groups: tuple[range, ...]

    def nodes(self, batch: int) -> range:
        """Give the nodes of a batch."""
        return range(batch, self.node_count, self.batch_count)


def plan_for(node_count: int, rows: int, depth: int, rules: Rules) -> Plan:
    """Plan a level that at most this many rows reach. The last one counts no feature."""
    if depth == rules.options.max_depth or not rules.sizes:
        return Plan(node_count, 0, ())
    label_count = len(rules.ballot.labels)
    entries = [
        _most_entries(min(node_count * (size + 1), rows) * label_count, rows, is_ordered)
        for size, is_ordered in zip(rules.sizes, rules.is_ordered, strict=True)
    ]
    offers = node_count * (len(entries) + label_count)
    needed = math.ceil(max(max(entries) / _SHARD_ENTRIES, offers / _BATCH_OFFERS))
    batch_count = min(needed, node_count)
    width = max(_SHARD_ENTRIES * batch_count // max(entries), 1)
    features = range(len(entries))
    groups = tuple(features[first : first + width] for first in features[::width])
    return Plan(node_count, batch_count, groups)


def _most_entries(places: int, rows: int, is_ordered: bool) -> int:
    # Categories are scored with a place for every label, whether or not it has rows.
    return min(places, rows) if is_ordered else places
