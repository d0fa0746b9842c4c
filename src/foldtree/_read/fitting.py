"""Fitting a whole column to an annotation, keeping a packed column packed."""

from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Final

import numpy as np
from attrs import evolve

from foldtree._core.annotations import MISFIT, Allowed, fitted
from foldtree._core.arrays import Array, Coded, Numbers
from foldtree._core.dataset import Column
from foldtree._core.kinds import LARGEST_EXACT_INT

_CLASS_OF_DTYPE: Final = {
    np.dtype("float64"): float,
    np.dtype("int64"): int,
    np.dtype("uint64"): int,
    np.dtype("datetime64[D]"): date,
    np.dtype("datetime64[us]"): datetime,
}


def fitted_column(allowed: Allowed, column: Column) -> Column | None:
    """Convert every value of a column, or give `None` if one does not fit."""
    if allowed.anything:
        return column
    if isinstance(column, Numbers):
        return _fitted_numbers(allowed, column)
    if isinstance(column, Coded):
        return _fitted_categories(allowed, column)
    values = tuple(column)
    classes = set(map(type, values))
    # A float or a Decimal may be a NaN, and a time may need a move to UTC.
    if classes <= set(allowed.classes) - {float, Decimal, datetime}:
        return values
    if len(classes) == 1 and issubclass(classes.pop(), str | int | Enum):
        converted = tuple(map({one: fitted(allowed, one) for one in set(values)}.get, values))
    else:
        converted = tuple(fitted(allowed, value) for value in values)
    return None if any(value is MISFIT for value in converted) else converted


def _fitted_categories(allowed: Allowed, column: Coded) -> Coded | None:
    categories = [fitted(allowed, category) for category in column.categories]
    misfits = np.array([category is MISFIT for category in categories], dtype=bool)
    if misfits.any() and misfits[column.codes].any():
        return None
    return Coded(column.codes, tuple(None if one is MISFIT else one for one in categories))


def _fitted_numbers(allowed: Allowed, column: Numbers) -> Column | None:
    missing = column.missing
    if missing is not None and missing.any() and not allowed.optional:
        return None
    own = _CLASS_OF_DTYPE[column.values.dtype]
    if own in allowed.classes:
        return column
    if (own, allowed.classes) in ((int, (float,)), (float, (int,))):
        filled = column.values if missing is None else np.where(missing, 0, column.values)
        if _are_whole(filled):
            return evolve(column, values=filled.astype(np.float64 if own is int else np.int64))
    distinct, codes = np.unique(column.values, return_inverse=True)
    if missing is not None:
        codes[missing] = len(distinct)
    categories = (*Numbers(distinct, is_utc=column.is_utc), None)
    return _fitted_categories(allowed, Coded(codes, categories))


def _are_whole(numbers: Array) -> bool:
    """Say whether each number is both an exact int and an exact float."""
    in_range = (numbers >= -LARGEST_EXACT_INT) & (numbers <= LARGEST_EXACT_INT)
    return bool(np.all(in_range & (numbers == np.trunc(numbers))))
