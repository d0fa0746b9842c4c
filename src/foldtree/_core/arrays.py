"""Columns held in NumPy arrays, so that a frame never becomes one Python object per cell."""

from collections.abc import Iterator, Sequence
from datetime import UTC
from itertools import chain
from typing import Any, Final, Self, TypeAlias, final

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from foldtree._core.dataset import PackedColumn

Array: TypeAlias = NDArray[Any]

_BATCH: Final = 4096


@final
@frozen(eq=False)
class Numbers(PackedColumn):
    """Ordered values: float64, int64, uint64, datetime64[D] for dates or datetime64[us] for times.

    Nobody else may hold the arrays, or be able to change them.
    """

    values: Array
    missing: Array | None = None
    """Which rows are missing, if any is. A NaN or NaT in `values` must be marked here."""
    is_utc: bool = False
    """Whether the times are aware ones, given in UTC."""

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        starts = range(0, len(self), _BATCH)
        return chain.from_iterable(self.listed(slice(at, at + _BATCH)) for at in starts)

    def listed(self, rows: Array | slice) -> list[Any]:
        """Give the Python values in these rows."""
        values: list[Any] = self.values[rows].tolist()
        if self.missing is not None:
            for at in np.flatnonzero(self.missing[rows]).tolist():
                values[at] = None
        return [one and one.replace(tzinfo=UTC) for one in values] if self.is_utc else values

    def take(self, rows: Sequence[int]) -> Self:
        at = np.asarray(rows, dtype=np.intp)
        missing = None if self.missing is None else self.missing.take(at)
        return evolve(self, values=self.values.take(at), missing=missing)


@final
@frozen(eq=False)
class Coded(PackedColumn):
    """Values of any kind, each row as a position in `categories`.

    The categories are in no order, and may repeat, go unused, or be `None` for missing.
    """

    codes: Array
    categories: tuple[Any, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Any]:
        batches = (self.codes[at : at + _BATCH].tolist() for at in range(0, len(self), _BATCH))
        return map(self.categories.__getitem__, chain.from_iterable(batches))

    def take(self, rows: Sequence[int]) -> Self:
        return evolve(self, codes=self.codes.take(np.asarray(rows, dtype=np.intp)))
