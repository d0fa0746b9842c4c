"""scikit-learn's `X`, `y` and `sample_weight` as columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import TypeVar

import numpy as np
from attrs import frozen
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from foldtree._core.errors import DataError, Option, describe
from foldtree._core.settings import Names
from foldtree._core.values import kind_of, name_of
from foldtree._data.arrays import from_array
from foldtree._data.columns import Column
from foldtree._data.encoding import ranked_labels
from foldtree._data.frames import is_frame, open_frame
from foldtree._data.labels import LIGHTEST
from foldtree._kernel.dtypes import Array

V = TypeVar("V")


class CellError(DataError, TypeError):
    """A cell that no tree can hold. scikit-learn expects a `TypeError` for one."""


@frozen(eq=False)
class Grid:
    """`X`, whose columns are converted only when asked for."""

    names: tuple[str, ...]
    size: int
    column: Callable[[int], Column]
    declared: Callable[[], tuple[list[str], dict[str, tuple[object, ...]]]] = lambda: ([], {})
    """The columns whose types make them categories, and the orders of those that have one."""


def grid_of(estimator: object, X: object, *, is_fitting: bool) -> Grid:
    """Open `X`. Its width and names are noted on an estimator that is fitting, and else checked."""
    borrow = not is_fitting
    if is_frame(X):
        frame = open_frame(X)
        validate_data(estimator, frame.frame.to_native(), reset=is_fitting, skip_check_array=True)
        names = tuple(frame.keys)
        return Grid(
            names, frame.size, lambda at: frame.column(names[at], borrow=borrow), frame.declared
        )
    # NumPy would turn the numbers of a list into text, if any cell is text.
    dtype = object if isinstance(X, list | tuple) else None
    cells = validate_data(estimator, X, reset=is_fitting, dtype=dtype, ensure_all_finite=False)
    names = tuple(f"x{at}" for at in range(cells.shape[1]))
    return Grid(names, len(cells), lambda at: from_array(cells[:, at], borrow=borrow))


def by_name(option: Names | int | None, names: Sequence[str]) -> list[str]:
    """Name the columns that an option lists."""
    if isinstance(option, str) or not isinstance(option, Iterable):
        return [] if option is None else [_named(option, names)]
    return [_named(key, names) for key in option]


def keyed_by_name(
    option: str,
    given: Mapping[str, V] | Mapping[int, V] | Mapping[str | int, V] | None,
    names: Sequence[str],
) -> dict[str, V]:
    """Name the columns that an option has for keys."""
    if given is not None and not isinstance(given, Mapping):
        raise DataError(
            Option(option), f" takes a dict with columns for keys, not {describe(given)}."
        )
    return {_named(key, names): value for key, value in (given or {}).items()}


def _named(key: object, names: Sequence[str]) -> str:
    """A whole number that names no column is a position."""
    if isinstance(key, Integral) and not isinstance(key, bool) and name_of(key) not in names:
        return names[int(key)] if -len(names) <= int(key) < len(names) else str(key)
    return name_of(key)


def check_cells(columns: Mapping[str, Column]) -> None:
    """Refuse a cell of an unsupported kind, in the words that scikit-learn uses for one."""
    for name, column in columns.items():
        for row, cell in enumerate(column if isinstance(column, tuple) else ()):
            if cell is not None and kind_of(cell) is None:
                raise CellError(
                    f"Column {describe(name)} holds {describe(cell)} in row {row}, but each cell of"
                    " the X argument must be a string, a number, a date or missing. Convert the"
                    " column, or leave it out with ",
                    Option("ignore", [name]),
                    ".",
                )


def labels_of(y: object, size: int) -> tuple[Column, Array]:
    """Give the labels as a column, and the distinct ones in order in an array of their own type."""
    labels = _y(y, size)
    codes = ranked_labels(column := from_array(labels)).codes
    with np.errstate(invalid="ignore"):  # scikit-learn casts an infinity before it refuses one.
        check_classification_targets(labels)
    return column, labels[np.unique(codes, return_index=True)[1]]


def targets_of(y: object, size: int) -> Column:
    """Give the numbers to predict."""
    return from_array(check_array(_y(y, size), ensure_2d=False, dtype=np.float64, input_name="y"))


def groups_of(groups: object, size: int) -> Column:
    """Give each row's group."""
    return from_array(_one_for_each_row("groups", np.asarray(groups), size))


def weights_of(sample_weight: object, size: int) -> Column | None:
    """Give the weights as numbers of rows. Boosting passes shares, so light ones are scaled up."""
    if sample_weight is None:
        return None
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    _one_for_each_row("sample_weight", weights, size)
    if weights.min() >= 0 and 0 < (total := weights.sum()) < (rows := np.count_nonzero(weights)):
        weights = weights / total * rows
        weights[weights < LIGHTEST] = 0
    return from_array(weights)


def _y(y: object, size: int) -> Array:
    if y is None:
        raise DataError("The estimator requires y to be passed, but the target y is None.")
    return _one_for_each_row("y", column_or_1d(y, warn=True), size)


def _one_for_each_row(name: str, values: Array, size: int) -> Array:
    if values.shape != (size,):
        raise DataError(
            f"{name} has the shape {values.shape}, but X has {size} rows. Give one for each row."
        )
    return values
