"""The labels and weights of samples: taking them out of a table, and checking them."""

import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import Any, Final

from attrs import evolve

from foldtree._core.display import counted
from foldtree._core.errors import (
    REGRESSION_OPTION,
    DataError,
    Option,
    Part,
    describe,
    nearest,
    suggest,
    warn,
)
from foldtree._core.settings import Settings
from foldtree._core.values import Kind, name_of, plain, unify
from foldtree._data.columns import Column, Columns
from foldtree._data.records import flattened

MAX_LABELS: Final = 1_000
LIGHTEST: Final = 1e-100
HEAVIEST: Final = 1e100
"""Products of two weights within these limits neither overflow nor vanish."""


def label_values(labels: Iterable[object]) -> tuple[Kind | None, list[Any]]:
    """Give the labels' kind and their one spelling, refusing mixed or unsupported kinds."""
    return unify(labels, "The label", "Give every label the same kind.")


def checked_labels(labels: Iterable[object]) -> list[Any]:
    """Give labels in their one spelling, refusing missing ones too."""
    _, unified = label_values(labels)
    if None in unified:
        raise missing_label(unified.index(None))
    return unified


def missing_label(position: int) -> DataError:
    """Word the refusal of a sample that has no label."""
    return DataError(
        f"The label of sample {position} is missing. Label that sample or drop it, or read the"
        " samples with ",
        Option("skip_unlabelled", True),
        ".",
    )


def check_label_count(count: int) -> None:
    """Refuse more distinct labels than a classification can use."""
    if count > MAX_LABELS:
        raise DataError(
            f"There are {count:,} distinct labels, and the limit is {MAX_LABELS:,}. The label looks"
            " like a measurement or an id. To predict a number, use ",
            REGRESSION_OPTION,
            ". Or choose another column, or group it into classes.",
        )


def checked_weight(weight: object, position: int) -> float:
    """Give a sample's weight as a float, or refuse it."""
    number = plain(weight)
    if isinstance(number, int | float | Decimal) and (
        number == 0 or (0 < number < 2**400 and LIGHTEST <= float(number) <= HEAVIEST)
    ):
        return float(number)
    raise DataError(
        f"The weight of sample {position} is {describe(weight)}. A weight is a number of rows:"
        f" 0, or a finite positive number (from {LIGHTEST} to {HEAVIEST})."
    )


def weighed(table: Columns, *, needs_labels: bool = True) -> Columns:
    """Check the weights and drop the samples that have none, refusing to be left with nothing."""
    if not len(table.labels):
        raise DataError(
            "There are no samples. Give at least one; an iterator can be read only once."
        )
    if not len((kept := without_weightless(table, needs_labels=needs_labels)).labels):
        raise DataError(
            "Every weight is zero, so there are no samples. Give one a positive weight."
        )
    return kept


def without_weightless(table: Columns, *, needs_labels: bool = True) -> Columns:
    """Check the weights and drop the samples that have none, which may be all."""
    if table.weights is None or not len(table.weights):
        return table
    weights = _checked_weights(tuple(table.weights))
    table = evolve(table, weights=weights)
    if all(weights):
        return table
    if needs_labels:  # Once samples are dropped, a refusal could no longer name the right one.
        for position, (label, weight) in enumerate(zip(table.labels, weights, strict=True)):
            if weight and plain(label) is None:
                raise missing_label(position)
    return table.take([row for row, one in enumerate(weights) if one])


def _checked_weights(weights: tuple[Any, ...]) -> tuple[float, ...]:
    # Plain numbers that are all in range, as most are, need no call for each row.
    if set(map(type, weights)) <= {int, float} and LIGHTEST <= min(weights) <= max(weights) < 1e99:
        floats = tuple(map(float, weights))
        if sum(floats) > 0:  # `min` and `max` can pass over a NaN, but a sum cannot.
            return floats
    return tuple(checked_weight(weight, row) for row, weight in enumerate(weights))


def labelled_rows(is_labelled: Iterable[bool], source: str) -> list[int]:
    """Give the rows that have a label, and say how many have none."""
    flags = list(is_labelled)
    if not (rows := [row for row, flag in enumerate(flags) if flag]):
        raise DataError(f"No row of {source} has a label. Check which column holds the labels.")
    if skipped := len(flags) - len(rows):
        warn(f"Skipped {counted(skipped, 'row')} with no label, of the {len(flags)} in {source}.")
    return rows


def separated(
    columns: Mapping[str, Column], *, label: object, weight: object, source: str
) -> Columns:
    """Make the named columns the labels and weights, and leave the rest as features.

    `source` names the table in errors, as in "the frame". A `weight` of `None` means no weights.

    >>> table = separated({"x": (1,), "Play": ("no",)}, label="play", weight=None, source="it")
    >>> table.columns, table.labels
    ({'x': (1,)}, ('no',))
    """
    if not all(matching(name_of(one), columns) for one in (label, weight) if one is not None):
        columns = flattened(columns)  # It may be inside a nested record.
    labels, weights = target_names(columns, label=label, weight=weight, source=source)
    features = {name: column for name, column in columns.items() if name not in (labels, weights)}
    weighing = None if weights is None else columns[weights]
    return Columns(
        features, columns[labels], weighing, origin=Settings(label=labels, weight=weights)
    )


def target_names(
    names: Collection[str], *, label: object, weight: object, source: str
) -> tuple[str, str | None]:
    """Find the columns that `label` and `weight` mean."""
    labels = column_named(label, names, option="label", source=source)
    if weight is None:
        return labels, None
    if (weights := column_named(weight, names, option="weight", source=source)) == labels:
        fault = f" both name {describe(labels)}. Give each its own column."
        raise DataError(Option("label"), " and ", Option("weight"), fault)
    return labels, weights


def column_named(
    wanted: object, names: Collection[str], *, option: str, source: str, hint: Iterable[Part] = ()
) -> str:
    """Find the one column that an option means, or refuse it, with `hint` if no name is near."""
    found = matching(name := name_of(wanted), names)
    if len(found) == 1:
        return found[0]
    if found:
        raise DataError(
            Option(option),
            f" names {describe(name)}, which could be {describe(found[0])} or"
            f" {describe(found[1])} in {source}. Spell it exactly.",
        )
    raise DataError(
        Option(option),
        f" names {describe(name)}, which is not a column of {source}. {suggest(name, names)}",
        *(hint if nearest(name, names) is None else ()),
    )


def matching(name: str, names: Collection[str]) -> list[str]:
    """Give the column of this very name, or else those that differ in case and word breaks.

    >>> matching("play_golf", ["Play Golf", "Windy"])
    ['Play Golf']
    """
    if name in names:
        return [name]
    wanted = loosely(name)
    return [one for one in names if loosely(one) == wanted]


def loosely(name: str) -> str:
    """Spell a name without its case and word breaks."""
    return re.sub(r"[\s_.-]+", "", name).casefold() or name
