"""What a tree's owner stated, as one record that travels with the tree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Final, Literal, TypeAlias, get_args

from attrs import field, fields, frozen

from foldtree._core.checks import amount, one_of, whole_number
from foldtree._core.display import show_value
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.public import public
from foldtree._core.samples import FrozenRow
from foldtree._core.values import Value, name_of, unify

CriterionName: TypeAlias = Literal["gini", "entropy", "gain_ratio"]
Splits: TypeAlias = Literal["multiway", "subset"]
Objective: TypeAlias = Literal["label", "probability"]
Names: TypeAlias = Iterable[str | int]
Ordered: TypeAlias = Mapping[str, Iterable[object]] | None
Exposure: TypeAlias = str | Literal[1] | None
Orders: TypeAlias = Mapping[str, tuple[Value, ...]]

_NOTHING: Final[Mapping[Any, Any]] = FrozenRow({})


def feature_names(option: str, names: Names) -> frozenset[str]:
    """Read an option that lists features. A lone name is one feature, not its letters."""
    if isinstance(names, str):
        return frozenset([names])
    if not isinstance(names, Iterable):
        raise DataError(Option(option), f" must be a list of feature names, not {describe(names)}.")
    return frozenset(map(name_of, names))


def orders_of(ordered: Ordered) -> Orders:
    """Check the option, and give each feature's categories from the lowest to the highest."""
    example = Option("ordered", {"grade": ["low", "high"]})
    if not isinstance(ordered, Mapping | None):
        raise DataError(
            f"{describe(ordered)} names no features. Give a mapping, as in ", example, "."
        )
    orders = {}
    for name, given in (ordered or {}).items():
        place = f"The order of {describe(name)}"
        if not isinstance(given, Iterable) or isinstance(given, str | set | frozenset):
            raise DataError(f"{place} is {describe(given)}. Give a list, as in ", example, ".")
        values = unify(given, place, "List values of one kind.")[1]
        if None in values or len(set(values)) < len(values):
            raise DataError(f"{place} must list each value once. Missing is outside the order.")
        orders[name_of(name)] = tuple(values)
    return _read_only(orders)


def _read_only(mapping: Mapping[Any, Any]) -> Mapping[Any, Any]:
    return FrozenRow(mapping)


def _categorical(names: Names) -> frozenset[str]:
    return feature_names("categorical", names)


def _ignore(names: Names) -> frozenset[str]:
    return feature_names("ignore", names)


def _group(name: str | int | None) -> str | None:
    if not isinstance(name, str | int | None):
        raise DataError(Option("group"), " takes the name of one feature.")
    return None if name is None else name_of(name)


def _exposure(given: Exposure) -> Exposure:
    if given is None or isinstance(given, str):
        return given
    if isinstance(given, Real) and given == 1 and given is not True:
        return 1
    fault = f" takes the name of a column, or 1 for plain counts, not {describe(given)}."
    raise DataError(Option("exposure"), fault)


def _monotone(given: Mapping[str, object] | None) -> Mapping[str, object]:
    if not isinstance(given, Mapping | None):
        raise DataError(
            f"{describe(given)} names no features. Give a mapping, as in ",
            *(Option("monotone", {"income": "good"}), ", or with 'up' for a number."),
        )
    return _read_only({name_of(name): way for name, way in (given or {}).items()})


def _class_weight(given: object) -> Mapping[object, float] | Literal["balanced"] | None:
    if isinstance(given, Mapping):
        return _read_only(given)
    if given is None or (isinstance(given, str) and given == "balanced"):
        return None if given is None else "balanced"
    raise DataError(
        Option("class_weight"),
        f" must be 'balanced' or a mapping from label to weight, not {describe(given)}.",
    )


@public
@frozen(kw_only=True, repr=False)
class Settings:
    """The options that made a tree, the policy that chose its labels, and how its rows were read.

    A field that the owner never stated has its default, and prints as nothing.

    >>> tree = ft.relabel(ft.build(ft.golf(), ignore=["windy"]), costs={(False, True): 2})
    >>> print(ft.settings(tree))
    ignore: windy
    costs: False taken for True costs 2
    """

    label: str | None = None
    """The name of the column that is predicted. It is kept only beside some other setting."""
    weight: str | None = None
    group: str | None = field(default=None, converter=_group)
    exposure: Exposure = field(default=None, converter=_exposure)
    """In a tree of rates, the column of each row's time at risk, or 1 if all rows have the same."""
    reading: Mapping[str, object] = field(default=_NOTHING, converter=_read_only)
    """The options of `read_csv` that the training file needed, whether given or detected."""

    objective: Objective = "label"
    criterion: CriterionName | Literal["custom"] = "gini"
    splits: Splits = "multiway"
    max_leaves: int | None = None
    max_depth: int | None = None
    min_leaf: float = 0
    min_gain: float = 0
    seed: int = 0
    categorical: frozenset[str] = field(default=frozenset[str](), converter=_categorical)
    ignore: frozenset[str] = field(default=frozenset[str](), converter=_ignore)
    ordered: Orders = field(default=_NOTHING, converter=orders_of)
    monotone: Mapping[str, object] = field(default=_NOTHING, converter=_monotone)
    class_weight: Mapping[object, float] | Literal["balanced"] | None = field(
        default=None, converter=_class_weight
    )
    start: tuple[tuple[int, str], ...] = ()
    """The questions that retraining must keep: each branch's depth and words, parents first."""

    costs: Mapping[tuple[object, object], float] | None = None
    recall: Mapping[object, float] = field(default=_NOTHING, converter=_read_only)
    cutoffs: Mapping[object, float] = field(default=_NOTHING, converter=_read_only)
    """For each label of `recall`, the least share of it at which a node gives it."""

    def __attrs_post_init__(self) -> None:
        one_of("objective", self.objective, get_args(Objective))
        one_of("splits", self.splits, get_args(Splits))
        if self.criterion != "custom":
            one_of("criterion", self.criterion, get_args(CriterionName))
        plain_numbers: dict[str, float] = {
            "seed": whole_number("seed", self.seed, at_least=0),
            **{name: amount(name, getattr(self, name)) for name in ("min_leaf", "min_gain")},
        }
        for name, least in (("max_leaves", 1), ("max_depth", 0)):
            if (limit := getattr(self, name)) is not None:
                plain_numbers[name] = whole_number(name, limit, at_least=least)
        for name, number in plain_numbers.items():  # NumPy's own would not go into a file.
            object.__setattr__(self, name, number)

    @property
    def _roles(self) -> dict[str, str]:
        """The columns that say something of a row but are no features, and the option of each."""
        named = {self.group: "group", self.exposure: "exposure"}
        return {name: option for name, option in named.items() if isinstance(name, str)}

    @property
    def _has_policy(self) -> bool:
        """Whether costs or a recall choose the labels."""
        return self.costs is not None or bool(self.recall or self.cutoffs)

    def __bool__(self) -> bool:
        return bool(stated(self))

    def __repr__(self) -> str:
        return f"Settings({', '.join(f'{name}={one!r}' for name, one in stated(self).items())})"

    def __str__(self) -> str:
        lines = (f"{name}: {words}" for name, words in worded_settings(self).items())
        return "\n".join(lines) or "No settings."


NO_SETTINGS: Final = Settings()


def stated(settings: Settings) -> dict[str, Any]:
    """Give the settings that differ from their defaults, by name."""
    given = ((one, getattr(settings, one.name)) for one in fields(Settings))
    return {one.name: value for one, value in given if value != one.default}


def worded_settings(settings: Settings) -> dict[str, str]:
    """Put each stated setting in words."""
    return {name: "; ".join(_words(name, value)) for name, value in stated(settings).items()}


def _words(name: str, value: Any) -> Iterator[str]:
    if name == "costs":
        for (actual, guess), cost in value.items():
            yield f"{show_value(actual)} taken for {show_value(guess)} costs {show_value(cost)}"
    elif name == "start":
        yield from (words for _, words in value)
    elif isinstance(value, Mapping):
        yield from (f"{show_value(key)} = {_listed(one)}" for key, one in value.items())
    else:
        yield _listed(sorted(value) if isinstance(value, frozenset) else value)


def _listed(value: object) -> str:
    return (
        ", ".join(map(show_value, value if isinstance(value, tuple | list) else [value])) or "none"
    )


def settings_changes(old: Settings, new: Settings) -> Sequence[str]:
    """Give a sentence for each setting that differs."""
    before, after = worded_settings(old), worded_settings(new)
    names = (one.name for one in fields(Settings) if before.get(one.name) != after.get(one.name))
    # A tree with no other setting leaves its label's name out, which is no change.
    names = (name for name in names if name != "label" or (old.label and new.label))
    return [
        f"Setting {name} was {before.get(name, 'not set')}, and is {after.get(name, 'not set')}."
        for name in names
    ]
