"""Frames that are partitioned in just the way that a test asks."""

from itertools import pairwise

import dask.dataframe as dd
import numpy as np
import pandas as pd

import foldtree as ft


def partitioned(*frames):
    """Make a Dask frame of these partitions, whose types may differ as a real reader's can."""
    return dd.from_map(
        lambda at: frames[at], range(len(frames)), meta=frames[0].iloc[:0], enforce_metadata=False
    )


def cut(frame, *edges):
    """Partition a frame before each of these rows. A repeated edge gives an empty partition."""
    return partitioned(*(frame.iloc[start:stop] for start, stop in pairwise([0, *edges, None])))


def local(frame, weight=None, **options):
    return ft.build(ft.from_frame(frame, label="label", weight=weight), **options)


def mixed_frame(rows=600, seed=0):
    """Features of several kinds with gaps, three labels that follow them, and some noise."""
    random = np.random.default_rng(seed)
    size, town, day = (
        random.normal(size=rows),
        random.integers(0, 9, rows),
        random.integers(0, 50, rows),
    )
    label = np.where(random.random(rows) < 0.1, 2, (size > 0) ^ (town % 3 == 0) ^ (day > 40))
    frame = pd.DataFrame(
        {
            "size": size,
            "town": [f"t{one}" for one in town],
            "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(day, "D"),
            "floor": random.integers(0, 5, rows),
        }
    )
    gappy = frame.mask(random.random(frame.shape) < 0.05)
    return gappy.assign(label=np.array(["no", "yes", "maybe"])[label])
