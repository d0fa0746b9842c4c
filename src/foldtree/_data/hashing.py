"""Hashes and shuffles that depend on what rows hold, and never on where they stand."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from foldtree._kernel.dtypes import Array, Codes, Floats, Ints

Hashes: TypeAlias = NDArray[np.uint64]

_MISSING: Final = np.uint64(2**64 - 1)


def fingerprints(columns: Iterable[Hashes | Codes | Ints | Floats], size: int) -> Hashes:
    """Hash each row. A constant column counts for nothing, just as if it were absent."""
    hashes = np.zeros(size, np.uint64)
    for column in columns:
        if (column != column[0]).any():
            bits = column.view(np.uint64) if column.dtype.kind == "f" else column.astype(np.uint64)
            hashes = mixed(hashes ^ bits)
    return hashes


def permutation(size: int, seed: int) -> Ints:
    """Shuffle the numbers below `size`. NumPy's own random streams may change between releases."""
    return mixed(np.arange(size, dtype=np.uint64) + _digest(f"{seed:x}")).argsort()


def _digest(text: str) -> np.uint64:
    hashed = blake2b(text.encode(errors="surrogatepass"), digest_size=8)
    return np.uint64(int.from_bytes(hashed.digest()))


def hashes_of(cells: Any, name: str) -> Hashes:
    """Hash the cells of a named Arrow column by their values, whichever types an engine chose."""
    import pyarrow as pa

    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [pa.array(cells)]
    bits = list(map(_bits, chunks))
    return mixed((np.concatenate(bits) if bits[1:] else bits[0]) ^ _digest(name))


def _bits(cells: Any) -> Hashes:
    import pyarrow as pa

    kind, types = cells.type, pa.types
    if cells.null_count == len(cells):
        return np.full(len(cells), _MISSING)
    if cells.null_count:
        bits = np.full(len(cells), _MISSING)
        bits[cells.is_valid().to_numpy(zero_copy_only=False)] = _bits(cells.drop_null())
        return bits
    if types.is_dictionary(kind):
        return _decoded(_bits(cells.dictionary), cells)
    if types.is_floating(kind) or types.is_integer(kind) or types.is_boolean(kind):
        return _number_bits(cells.to_numpy(zero_copy_only=False))
    if types.is_timestamp(kind) or types.is_date(kind) or types.is_duration(kind):
        times: Array = cells.to_numpy(zero_copy_only=False)
        tick = np.ones(1, times.dtype.str.replace("M", "m")).astype("m8[ns]")
        return times.view(np.uint64) * tick.view(np.uint64)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        encoded = cells.cast(pa.large_string()).dictionary_encode()
        return _decoded(_text_bits(encoded.dictionary), encoded)
    return _bits(pa.array(map(str, cells.to_pylist())))


def _decoded(bits: Hashes, encoded: Any) -> Hashes:
    codes: Ints = encoded.indices.to_numpy()
    return bits.take(codes)


def _number_bits(numbers: Array) -> Hashes:
    floats: Floats = np.add(numbers, 0.0, dtype=np.float64)  # Adding turns -0.0 into 0.0.
    bits = floats.view(np.uint64)
    if numbers.dtype.kind == "f":
        bits[np.isnan(floats)] = _MISSING
    elif (is_rounded := np.abs(floats) >= 2**53).any():
        bits[is_rounded] = mixed(numbers[is_rounded].astype(np.uint64))
    return bits


def _text_bits(texts: Any) -> Hashes:
    """Add up the bytes of each text, with a random factor for each position."""
    _, offsets, content = texts.buffers()
    starts = np.frombuffer(offsets, np.int64, len(texts) + 1)
    lengths, letters = np.diff(starts), np.frombuffer(content or b"", np.uint8, starts[-1])
    places = np.arange(len(letters)) - starts[:-1].repeat(lengths)
    factors = mixed(np.arange(lengths.max(), dtype=np.uint64))
    sums = np.append(np.uint64(0), (factors.take(places) * letters).cumsum())
    return np.diff(sums.take(starts)) + lengths.astype(np.uint64)


def mixed(numbers: Hashes) -> Hashes:
    """Scramble 64-bit numbers one to one, by the published steps of SplitMix64."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers ^= numbers >> np.uint64(shift)
        numbers *= np.uint64(factor)
    numbers ^= numbers >> np.uint64(31)
    return numbers
