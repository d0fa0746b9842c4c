"""A tree's settings in its model file, with one to a line."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Annotated, Any, Final, Literal

import msgspec
from attrs import fields
from msgspec import Meta
from toolz import groupby

from foldtree._core.checks import one_of
from foldtree._core.errors import DataError, suggest
from foldtree._core.samples import FrozenRow
from foldtree._core.settings import Settings, stated
from foldtree._core.values import Value, is_whole
from foldtree._store.format import Amount, Fault, Labels, Weight
from foldtree._store.restoring import Misfit

_Share = Annotated[float, Meta(ge=0, le=1)]

_TYPES: Final[Mapping[str, Any]] = {
    **dict.fromkeys(("label", "weight", "group", "objective", "criterion", "splits"), str),
    **dict.fromkeys(("max_leaves", "max_depth", "seed"), int),
    **dict.fromkeys(("min_leaf", "min_gain"), float),
    **dict.fromkeys(("categorical", "ignore"), list[str]),
    "exposure": str | Literal[1],
    "reading": dict[str, str | bool | tuple[str | int, ...]],
    "ordered": dict[str, Labels],
    "monotone": dict[str, str],
    "class_weight": Literal["balanced"] | dict[str, Weight],
    "start": tuple[tuple[Annotated[int, Meta(ge=1)], str], ...],
    "costs": dict[str, dict[str, Amount]],
    "recall": dict[str, Annotated[float, Meta(gt=0, le=1)]],
    "cutoffs": dict[str, _Share],
}
"""The JSON type of each setting. Costs are by the actual label, and then by the guess."""

_OF_LABELS: Final = ("objective", "class_weight", "costs", "recall", "cutoffs")


class SettingFault(Fault):
    """Something wrong with one setting."""

    def __init__(self, name: str, fault: object) -> None:
        super().__init__(fault)
        self.name = name


def as_data(
    rules: Settings, label: Callable[[object], str], order: Callable[[Any], object]
) -> dict[str, object]:
    """Restate the stated settings as JSON data, given the ways to write labels and orders."""

    def data(name: str, value: Any) -> object:
        if name == "costs":
            rows = groupby(lambda pair: label(pair[0]), value).items()
            return {key: {label(one[1]): _short(value[one]) for one in row} for key, row in rows}
        if name in ("monotone", "ordered"):
            write = label if name == "monotone" else order
            return {feature: write(value[feature]) for feature in sorted(value)}
        if isinstance(value, Mapping):
            return {one if name == "reading" else label(one): _short(value[one]) for one in value}
        return sorted(value) if isinstance(value, frozenset) else _short(value)

    return {name: data(name, value) for name, value in stated(rules).items()}


def _short(value: object) -> object:
    return int(value) if isinstance(value, float) and is_whole(value) else value


def settings_from(
    data: Mapping[str, object],
    label: Callable[[str], object] | None,
    order: Callable[[str, Labels], list[Value]],
) -> Settings:
    """Check each stored setting, given the ways to read orders and, if there are any, labels."""
    found: dict[str, Any] = {}
    for name, stored in data.items():
        try:
            if name not in _TYPES or name in (_OF_LABELS if label is None else ["exposure"]):
                known = (one.name for one in fields(Settings) if one.name != name)
                raise Fault(f"this kind of tree has no such setting ({suggest(name, known)[:-1]})")
            value = msgspec.convert(stored, _TYPES[name])
            found[name] = _restored(name, value, label or _direction, order)
            Settings(**{name: found[name]})
        except Misfit:
            raise
        except (Fault, DataError, msgspec.ValidationError) as error:
            raise SettingFault(name, str(error).removesuffix(".")) from None
    rules = Settings(**found)
    if rules.recall.keys() != rules.cutoffs.keys() or (rules.recall and rules.costs is not None):
        fault = 'a policy is either "costs", or "recall" and "cutoffs" for the same labels'
        raise SettingFault("recall" if rules.recall else "cutoffs", fault)
    return rules


def _restored(
    name: str,
    value: Any,
    label: Callable[[str], object],
    order: Callable[[str, Labels], list[Value]],
) -> object:
    match name:
        case "costs":
            pairs = ((actual, guess) for actual in value for guess in value[actual])
            return FrozenRow(
                ((label(one), label(guess)), value[one][guess]) for one, guess in pairs
            )
        case "class_weight" | "recall" | "cutoffs" if isinstance(value, dict):
            return {label(key): number for key, number in value.items()}
        case "reading":
            from foldtree._data.csv.options import earlier_options  # Few trees need the reader.

            earlier_options(value)
            return value
        case "monotone":
            return {feature: label(way) for feature, way in value.items()}
        case "ordered":
            return {feature: order(feature, domain) for feature, domain in value.items()}
        case "start" if any(b > a + 1 for a, b in pairwise([0, *(depth for depth, _ in value)])):
            raise Fault("a branch lies more than one level below the one before it")
        case _:
            return value


def _direction(text: str) -> str:
    return one_of("monotone", text, ("up", "down"))
