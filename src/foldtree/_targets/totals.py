"""Exact sums at each node of a tree. They add up alike, however the rows come in batches."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, Final, TypeAlias

import numpy as np

from foldtree._core.scan import scan
from foldtree._core.tree import Node
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._kernel.sums import exact_parts

Exact: TypeAlias = Fraction | int
Sums: TypeAlias = dict[Any, Exact]
"""The sums of some rows by name, such as the weight of each label. One that is absent is 0."""
Totals: TypeAlias = Sequence[Sums]
"""The sums of each node, by its number."""

_SPLITTER: Final = 2.0**27 + 1
"""Veltkamp's constant, which cuts a float into two halves whose products don't round."""


def added(totals: Iterable[Totals]) -> Totals:
    """Add up the totals of several batches of rows."""
    whole: list[Sums] = []
    for some in totals:
        whole = whole or [{} for _ in some]
        for into, sums in zip(whole, some, strict=True):
            _add(into, sums)
    return whole


def reaching(tree: Node, ending: Totals) -> Totals:
    """Add the sums of the rows that end at each node to all the nodes above it."""
    whole = list(map(dict, ending))
    for one in reversed(scan(tree)):
        if one.parent:
            _add(whole[one.parent.number], whole[one.number])
    return whole


def _add(into: Sums, sums: Sums) -> None:
    for name, amount in sums.items():
        into[name] = into[name] + amount if name in into else amount


def exact_sums(keys: Ints, size: int, *factors: Floats) -> list[Exact]:
    """Add up, for each key below `size`, the product of each row's factors. Nothing rounds.

    >>> exact_sums(np.array([0, 0, 0]), 1, np.array([1e300, 0.5, -1e300]))
    [Fraction(1, 2)]
    """
    if not (split := [np.frexp(one) for one in factors if (one != 1).any()]):
        return list(np.bincount(keys, minlength=size).tolist())
    # Mantissas are multiplied apart from exponents, so that nothing overflows.
    terms, exponents = [split[0][0]], split[0][1]
    for mantissas, more in split[1:]:
        terms = [part for term in terms for part in _exact_product(term, mantissas)]
        exponents = exponents + more
    least = exponents.min()
    tops = np.full(size, least)
    np.maximum.at(tops, keys, np.where(terms[0] == 0, least, exponents))
    shifts = exponents - tops.take(keys)
    parts = (part for term in terms for part in exact_parts(np.ldexp(term, shifts)).T)
    sums = np.array([np.bincount(keys, part, size) for part in parts])
    return list(map(_joined, sums.T.tolist(), tops.tolist()))


def _exact_product(first: Floats, second: Floats) -> Iterator[Floats]:
    """Yield the rounded product and its error, by Dekker's method."""
    (a, b), (c, d) = _halves(first), _halves(second)
    yield (product := first * second)
    if (error := a * c - product + a * d + b * c + b * d).any():
        yield error


def _halves(numbers: Floats) -> tuple[Floats, Floats]:
    high = (large := numbers * _SPLITTER) - (large - numbers)
    return high, numbers - high


def _joined(parts: list[float], exponent: int) -> Fraction:
    ratios = [part.as_integer_ratio() for part in parts]
    common = max(below for _, below in ratios)  # Each is a power of two.
    whole = sum(above * (common // below) for above, below in ratios)
    return Fraction(whole << max(exponent, 0), common << max(-exponent, 0))
