"""Sums that are exact, and so the same in any order.

Each amount is cut into *parts*, each a whole multiple of a power of two that is large enough for no
sum to round. Parts are added and subtracted separately, and joined only to be scored. Whole numbers
have one part, and most others two or three. Parts are the last axis, the largest first.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from foldtree._kernel.dtypes import Floats, Ints


def units_for(largest: float, rows: int) -> Iterator[float]:
    """Yield the unit of each part, for sums of so many amounts that are no larger."""
    exponent = math.frexp(largest)[1]
    while True:
        exponent -= 52 - rows.bit_length()
        yield math.ldexp(1.0, max(exponent, -1074))


def units_between(largest: float, finest: float, rows: int) -> tuple[float, ...]:
    """Give the units of exact sums of so many multiples of `finest`, a power of two."""
    return (*takewhile(lambda unit: unit > finest, units_for(largest, rows)), finest)


def exact_parts(amounts: Floats, units: Sequence[float] | None = None) -> Floats:
    """Cut amounts into parts: of these units, or else into as many as they need."""
    parts = []
    largest = max(amounts.max(initial=0), -amounts.min(initial=0))
    for unit in units or units_for(float(largest), len(amounts)):
        parts.append(part := amounts / unit)
        np.trunc(part, out=part)
        part *= unit
        amounts = amounts - part
        if not units and not amounts.any():
            break
    return np.stack(parts, axis=-1)


def on_grid(amounts: Floats) -> Floats:
    """Round each column so that one part holds it. Nothing that is positive becomes 0."""
    units = np.array([next(units_for(one, len(amounts))) for one in abs(amounts).max(axis=0)])
    steps = np.rint(amounts / units)
    steps[(steps == 0) & (amounts > 0)] = 1
    result: Floats = steps * units
    return result


def sums_by(keys: Ints, size: int, amounts: Floats | None) -> Floats:
    """Add up the amounts, along their first axis, of each key. Without any, count in one part."""
    if amounts is None:
        return np.bincount(keys, minlength=size).astype(np.float64)[:, np.newaxis]
    if amounts.ndim == 1:
        return np.bincount(keys, amounts, size).astype(np.float64, copy=False)
    columns = amounts.reshape(len(keys), math.prod(amounts.shape[1:])).T
    sums = np.empty((size, len(columns)))
    for at, column in enumerate(columns):
        sums[:, at] = np.bincount(keys, column, size)
    return sums.reshape(size, *amounts.shape[1:])


def joined(parts: Floats) -> Floats:
    """Turn exact parts into ordinary floats, quickly."""
    total = parts[..., -1]
    for at in range(parts.shape[-1] - 2, -1, -1):
        total = total + parts[..., at]
    return total


def rounded(parts: Floats) -> Floats:
    """Turn exact parts into the nearest floats, which don't depend on how they were cut."""
    if parts.shape[-1] < 3:
        return joined(parts)
    sums = map(math.fsum, parts.reshape(-1, parts.shape[-1]).tolist())
    return np.fromiter(sums, np.float64).reshape(parts.shape[:-1])


def shortened(numbers: Floats, bits: int) -> Floats:
    """Keep so many significant bits of each number."""
    fractions, exponents = np.frexp(numbers)
    short: Floats = np.ldexp(np.ldexp(fractions, bits).round(), exponents - bits)
    return short
