"""Looking at samples by the values of their features."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from toolz import groupby

from foldtree._core.conditions import same
from foldtree._core.errors import DataError, describe
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.values import Value, in_order, kind_of, plain, unify
from foldtree._data.columns import Columns, Dataset, columns_of, dataset_of

X = TypeVar("X")
L = TypeVar("L")


@public
def where(
    samples: Iterable[Sample[X, L]],
    wanted: Mapping[str, object] | Mapping[int, object] | Mapping[str | int, object],
) -> Dataset[X, L]:
    """Keep the samples that have every wanted value. `None` finds the missing ones.

    >>> len(ft.where(ft.golf(), {"outlook": "sunny", "temp": "mild"}))
    3
    """
    if not isinstance(wanted, Mapping):
        raise DataError(f"where takes a mapping from feature to value, not {describe(wanted)}.")
    table = columns_of(samples)
    rows = list(range(len(table.labels)))
    for feature, given in wanted.items():
        if (value := plain(given)) is not None and not kind_of(value):
            raise DataError(
                f"where wants {describe(given)} for {describe(feature)}. Give a single value."
            )
        column = _values_of(table, feature, "The mapping")
        rows = [row for row in rows if same(column[row], value)]
    return dataset_of(table.take(rows))


@public
def values(samples: Iterable[Sample[object, object]], feature: str | int) -> tuple[Value, ...]:
    """Give the distinct values of a feature in order, leaving out missing.

    >>> ft.values(ft.golf(), "outlook")
    ('overcast', 'rainy', 'sunny')
    """
    distinct = {value for value in _values_of(columns_of(samples), feature) if value is not None}
    return tuple(in_order(distinct))


@public
def partition(
    samples: Iterable[Sample[X, L]], feature: str | int
) -> Mapping[Value | None, Dataset[X, L]]:
    """Group the samples by their value of a feature, in value order. Missing is last, as `None`.

    >>> {value: len(group) for value, group in ft.partition(ft.golf(), "windy").items()}
    {False: 8, True: 6}
    """
    table = columns_of(samples)
    column = _values_of(table, feature)
    groups = groupby(column.__getitem__, range(len(column)))
    return {value: dataset_of(table.take(groups[value])) for value in in_order(groups)}


def _values_of(
    table: Columns, feature: str | int, place: str = "The argument"
) -> list[Value | None]:
    column = table.column(feature, place) if len(table.labels) else ()
    return unify(column, f"Feature {describe(feature)}", "Convert the values to one kind.")[1]
