"""Finding out which rows are independent evidence: copies, tables of counts, ids and people."""

import math
import re
from collections.abc import Collection
from typing import Final, TypeAlias

import numpy as np

from foldtree._data.encoding import Encoded, Feature
from foldtree._data.hashing import Hashes, fingerprints, permutation
from foldtree._kernel.dtypes import Codes, Floats, Ints
from foldtree._kernel.runs import stable_order

Observed: TypeAlias = Codes | Ints | Floats
"""Each row's outcome: a label's position, or a float."""

FEW_ROWS: Final = 5
"""So few rows say little of what they share. It is the usual least count for a chi-squared test."""

SOME_ROWS: Final = 10
"""The fewest rows whose share of a label is worth stating."""

MANY: Final = 20
"""Among fewer rows or values than this, honest features often look like ids or copies."""

SURE: Final = 3
"""The standard errors that an effect needs. Luck gives so many about once in a thousand tries."""

_BEYOND_CHANCE: Final = 10
"""Equal rows are copies if there are this many times as many pairs of them as chance explains."""

_NEARLY_ALL: Final = 0.9
"""The share of distinct rows that must differ in a column, for it to tell the rows apart."""

_EMAIL: Final = re.compile(r"\S+@\S+\.\w+")
_WORD: Final = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ID_WORD: Final = re.compile(r"id|uid|uuid|guid|pk", re.IGNORECASE)
_COUNTER_NAME: Final = re.compile(
    r"(^|id|index|idx|key|no|nr|num|number|row|rownames|serial|unnamed)[\W\d_]*$", re.IGNORECASE
)


def copy_numbers(data: Encoded, observed: Observed) -> Ints | None:
    """Give each row a number that it shares with its copies, unless chance explains equal rows."""
    hashes = fingerprints([observed, *data.codes], len(data))
    if not MANY <= (distinct := _distinct(hashes)) < len(data):
        return None
    if _distinct(fingerprints(data.codes, len(data))) < _NEARLY_ALL * distinct:
        return None  # Rows with equal features often differ in outcome, as copies wouldn't.
    _, numbers, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    first, second = _halves(data)
    is_beyond = _is_beyond_chance(first, fingerprints([second, observed], len(data)), None)
    if any(one.kind == "float" and one.size > distinct / 2 for one in data.features):
        # Nor does chance repeat every measurement a multiple of the same number of times.
        return numbers if is_beyond or np.gcd.reduce(counts) > 1 else None
    # With no measurement, rows that repeat very often are the many cases of a few things.
    return numbers if is_beyond and len(data) <= SOME_ROWS * distinct else None


def is_table_of_counts(data: Encoded, observed: Observed, weights: Floats) -> bool:
    """Say whether each weight counts all the rows of its kind, as in a contingency table.

    Such a table lists each kind of row once, and has about the combinations of values that so many
    rows would have. A survey instead has a sparse sample of them, or lists some twice.
    """
    if (size := len(data)) >= MANY and (
        _distinct(fingerprints([observed, *data.codes], size)) < size
        or any(one.is_ordered and one.size > _NEARLY_ALL * size for one in data.features)
    ):
        return False
    return not _is_beyond_chance(*_halves(data), weights)


def _halves(data: Encoded) -> tuple[Hashes, Hashes]:
    varied = [one for one in data.codes if (one != one[0]).any()]
    return fingerprints(varied[::2], len(data)), fingerprints(varied[1::2], len(data))


def _is_beyond_chance(first: Hashes, second: Hashes, weights: Floats | None) -> bool:
    """Say whether two rows agree in both halves far more often than independent halves would."""

    def agreement(hashes: Hashes) -> float:
        cells = np.unique(hashes, return_inverse=True)[1]
        if weights is None:
            counts = np.bincount(cells).astype(np.float64)
            return float(counts @ (counts - 1)) / len(cells) / (len(cells) - 1)
        order = weights.argsort()  # So that the sums round alike in any order of rows.
        sums = np.bincount(cells.take(order), weights.take(order) / weights.max())
        return float(sums @ sums / sums.sum() ** 2)

    both = agreement(fingerprints([first, second], len(first)))
    return both > _BEYOND_CHANCE * agreement(first) * agreement(second)


def _distinct(hashes: Hashes) -> int:
    rising = np.sort(hashes)
    return 1 + int(np.count_nonzero(rising[1:] != rising[:-1]))


def id_names(data: Encoded) -> set[str]:
    """Name the features whose values stand for one row, or for one person's few rows."""
    return {
        one.name for one, codes in zip(data.features, data.codes, strict=True) if _is_id(one, codes)
    }


def _is_id(feature: Feature, codes: Codes) -> bool:
    if feature.size < SOME_ROWS:
        return False
    counts = _counts(feature, codes)
    if not feature.is_ordered:
        ends = feature.decode(np.array([0, feature.size // 2, feature.size - 1]))
        if feature.kind == "uuid" or any(_EMAIL.fullmatch(str(one)) for one in ends):
            return True
    if not _is_mostly(counts, FEW_ROWS) or (feature.size < MANY and counts.max() > 1):
        return False
    if not feature.is_ordered:
        return True
    # Honest measurements are often all distinct too, so a number needs the name of an id.
    if any(map(_ID_WORD.fullmatch, _WORD.findall(feature.name))):
        return feature.kind == "int"
    return bool(_COUNTER_NAME.search(feature.name)) and counts_up(feature, codes)


def counts_up(feature: Feature, codes: Codes) -> bool:
    """Say whether the values are distinct ints with few gaps, as a sample of row numbers is."""
    if not feature.is_ordered or feature.kind != "int" or feature.size < MANY:
        return False
    least, greatest = feature.decode(np.array([0, feature.size - 1]))
    return bool(_counts(feature, codes).max() == 1 and greatest - least < 2 * feature.size)


def _counts(feature: Feature, codes: Codes) -> Ints:
    """Count the rows of each value but missing."""
    return np.bincount(codes, minlength=feature.size + 1)[:-1]


def _is_mostly(counts: Ints, most: float) -> bool:
    """Say whether most rows have a value that at most so many rows have."""
    return bool(counts @ (counts <= most) > counts.sum() / 2)


def found_groups(data: Encoded, observed: Observed, ids: Collection[str]) -> Ints | None:
    """Find rows that seem to be one person's. Give each row its group's number, or else -1.

    A tree can learn people by heart from an id, or from a number that never changes for them, such
    as an income. Such a feature gives itself away: rows with an equal value have outcomes that are
    surely more alike than those of rows with neighbouring values. A value that has more rows than
    the square root of all is too common to be one person's.
    """
    size, most_rows = len(data), math.sqrt(len(data))
    candidates = [
        (codes, np.append(counts <= most_rows, False))
        for feature, codes in zip(data.features, data.codes, strict=True)
        if (feature.is_ordered and feature.size > MANY) or feature.name in ids
        if _is_mostly(counts := _counts(feature, codes), most_rows) and counts.max() > 1
    ]
    if not candidates:
        return None
    shuffled = fingerprints([observed, *data.codes], size).argsort().take(permutation(size, 0))
    is_number = observed.dtype.kind == "f"
    ranks = np.unique(observed, return_inverse=True)[1] if is_number else observed.astype(np.intp)
    found, strongest = None, float(SURE)
    for codes, is_small in candidates:
        rows = shuffled.compress(is_small.take(codes.take(shuffled)))
        rows = rows.take(stable_order(codes.take(rows), len(is_small)))
        gaps, is_same = abs(np.diff(ranks.take(rows))), np.diff(codes.take(rows)) == 0
        gaps = gaps if is_number else gaps.clip(max=1)
        if (lead := _standard_errors(gaps.compress(~is_same), gaps.compress(is_same))) > strongest:
            found, strongest = np.where(is_small.take(codes), codes.astype(np.intp), -1), lead
    return found


def _standard_errors(first: Ints, second: Ints) -> float:
    """Give Welch's statistic for the lead of one mean over another."""
    if min(len(first), len(second)) < SOME_ROWS or first.mean() <= second.mean():
        return 0.0
    error = math.sqrt(first.var() / len(first) + second.var() / len(second))
    return float(first.mean() - second.mean()) / error if error else math.inf
