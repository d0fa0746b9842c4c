"""Which columns a tree may ask about, and in what way."""

from collections.abc import Iterable
from typing import Any

from foldtree._core.dataset import Column, Parts
from foldtree._core.errors import describe
from foldtree._core.kinds import unify
from foldtree._core.values import CATEGORICAL, Kind
from foldtree._grow.options import Options


def usable_columns(parts: Parts, options: Options) -> dict[str, Column]:
    """Give the columns that aren't ignored, by name, which is the order that breaks ties."""
    for option, names in (("categorical", options.categorical), ("ignore", options.ignore)):
        for name in sorted(names):
            parts.column(name, option)
    return {name: parts.columns[name] for name in sorted(parts.columns.keys() - options.ignore)}


def feature_values(name: str, values: Iterable[object]) -> tuple[Kind | None, list[Any]]:
    """Give a feature's kind and its values in their one spelling, or refuse the feature."""
    remedy = f"Convert the values, or leave the feature out with ignore=[{describe(name)}]."
    return unify(values, f"Feature {describe(name)}", remedy)


def is_ordered(name: str, kind: Kind | None, options: Options) -> bool:
    """Say whether a feature is split by threshold, not by category."""
    return kind is not None and kind not in CATEGORICAL and name not in options.categorical
