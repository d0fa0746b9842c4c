"""Hashes and shuffles that depend on what rows hold, and never on where they stand."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from foldtree._kernel.dtypes import Codes, Floats, Ints

Hashes: TypeAlias = NDArray[np.uint64]


def fingerprints(columns: Iterable[Hashes | Codes | Ints | Floats], size: int) -> Hashes:
    """Hash each row. A constant column counts for nothing, just as if it were absent."""
    hashes = np.zeros(size, np.uint64)
    for column in columns:
        if (column != column[0]).any():
            bits = column.view(np.uint64) if column.dtype.kind == "f" else column.astype(np.uint64)
            hashes = _mixed(hashes ^ bits)
    return hashes


def permutation(size: int, seed: int) -> Ints:
    """Shuffle the numbers below `size`. NumPy's own random streams may change between releases."""
    start = np.uint64(int.from_bytes(blake2b(b"%x" % seed, digest_size=8).digest()))
    return _mixed(np.arange(size, dtype=np.uint64) + start).argsort()


def _mixed(numbers: Hashes) -> Hashes:
    """Scramble 64-bit numbers one to one, by the published steps of SplitMix64."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers ^= numbers >> np.uint64(shift)
        numbers *= np.uint64(factor)
    numbers ^= numbers >> np.uint64(31)
    return numbers
