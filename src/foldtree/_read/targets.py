"""Taking the label and the weight out of a table's columns."""

import re
from collections.abc import Collection, Mapping

from foldtree._core.dataset import Column, Parts
from foldtree._core.errors import DataError, describe, suggest
from foldtree._core.records import name_of


def separated(
    columns: Mapping[str, Column], *, label: object, weight: object, source: str
) -> Parts:
    """Make the named columns the labels and weights, and leave the rest as features.

    `source` names the table in errors, as in "the frame". A `weight` of `None` means no weights.

    >>> parts = separated({"x": (1,), "Play": ("no",)}, label="play", weight=None, source="it")
    >>> parts.columns, parts.labels
    ({'x': (1,)}, ('no',))
    """
    labels, weights = target_names(columns, label=label, weight=weight, source=source)
    features = {name: column for name, column in columns.items() if name not in (labels, weights)}
    return Parts(features, columns[labels], None if weights is None else columns[weights])


def target_names(
    names: Collection[str], *, label: object, weight: object, source: str
) -> tuple[str, str | None]:
    """Find the columns that `label` and `weight` mean."""
    labels = column_named(label, names, option="label", source=source)
    if weight is None:
        return labels, None
    if (weights := column_named(weight, names, option="weight", source=source)) == labels:
        raise DataError(f"label and weight both name {describe(labels)}. Give each its own column.")
    return labels, weights


def column_named(wanted: object, names: Collection[str], *, option: str, source: str) -> str:
    """Find the one column that an option means, or refuse the option."""
    found = matching(name := name_of(wanted), names)
    if len(found) == 1:
        return found[0]
    if found:
        raise DataError(
            f"{option} names {describe(name)}, which could be {describe(found[0])} or"
            f" {describe(found[1])} in {source}. Spell it exactly."
        )
    raise DataError(
        f"{option} names {describe(name)}, which is not a column of {source}."
        f" {suggest(name, names)}"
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
