"""The values that a record class allows for each feature, and real records that hold them."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import MAX_PREC, Context, Decimal
from enum import Enum, Flag
from functools import cached_property
from itertools import chain, islice, pairwise
from types import NoneType
from typing import Any, Final, NamedTuple, TypeAlias, final, get_args
from uuid import UUID

from attrs import field, frozen

from foldtree._core.conditions import Between, Condition, router
from foldtree._core.regions import anything, meet, named_by, next_to, others_than, scale_of
from foldtree._core.values import bare, kind_of, plain
from foldtree._data.annotations import Field, _annotation, fields_of, is_typed_dict, record_class
from foldtree._data.constructors import make_record

ABSENT: Final = object()
"""The value of a key that a TypedDict leaves out."""
RECORD: Final = object()
"""The value of a field that holds a nested record."""

_TYPICAL: Final[Mapping[type, object]] = {
    str: "other",
    int: 0,
    float: 0.0,
    Decimal: Decimal(0),
    date: date(2000, 1, 1),
    datetime: datetime(2000, 1, 1),
    time: time(),
    timedelta: timedelta(),
    UUID: UUID(int=0),
}
"""A value of each class that has too many to try them all."""

_BOUNDS: Final = {"gt": "above", "ge": "at_least", "le": "at_most", "lt": "below"}

_EXAMPLES: Final = 4
"""Enough for both ends of a range, and a value just inside each."""


class Values(NamedTuple):
    """What a feature may still be: one of a few `choices`, or anything that meets `others`."""

    choices: tuple[object, ...] = ()
    others: Condition | None = None


Known: TypeAlias = Mapping[str, Values]
"""By feature. One that is left out may be whatever its class allows."""


def simple(choice: object) -> object:
    """Give a choice as a tree reads it."""
    return None if choice is ABSENT else plain(choice)


def family_of(value: object) -> str | None:
    """Name the values that one can be compared with."""
    return (scale_of(bare(value)) or kind_of(bare(value)) or "").removeprefix("aware ")


@final
@frozen(eq=False)
class Domain:
    """A feature, or a nested record, and all that it may be."""

    name: str
    declared: Field
    whole: Values
    """It is empty if a tree can't ask about the field's type."""
    cls: type = object
    """The class of `whole.others`, or of the nested record."""
    _examples: dict[Condition, Sequence[object]] = field(factory=dict)

    def examples(self, values: Values) -> Sequence[object]:
        """Give a few real values from among some, edges first, or none if none exists."""
        if (others := values.others) is None:
            return values.choices
        if (found := self._examples.get(others)) is None:
            route, near = router([others]), _near(self.cls, list(map(bare, named_by(others))))
            taken = islice((one for one in near if route(one) is not None), 2 * _EXAMPLES)
            found = self._examples[others] = list(dict.fromkeys(taken))[:_EXAMPLES]
        return [*found, *values.choices]

    def narrowed(self, others: Condition | None, condition: Condition) -> Condition | None:
        """Give the part of some values that meets a condition, unless the class has none there."""
        both = others and meet(others, condition)
        return both if self.examples(Values((), both)) else None

    def takes(self, value: object) -> bool:
        """Say whether a category or a threshold can be compared with the feature's values."""
        return self.whole.others is None or family_of(value) == family_of(_TYPICAL[self.cls])


def _near(cls: type, named: Sequence[Any]) -> Iterator[object]:
    """Yield values of a class, with at least one at and one between any of those that are named."""
    if cls in (str, UUID):
        yield from chain(named, others_than(named) if named else ())
    elif cls is Decimal:
        exact, points = Context(prec=MAX_PREC, traps=[]), list(map(Decimal, named))
        yield from (exact.add(one, by) for one in points for by in (0, -1, 1))
        for low, high in pairwise(sorted(one for one in points if one.is_finite())):
            yield exact.multiply(exact.add(low, high), Decimal("0.5"))
    elif cls in (int, float):
        wholes = [
            math.floor(one) + by for one in named if abs(one) != math.inf for by in (0, -1, 1)
        ]
        if cls is float:
            floats = [float(Decimal(one)) for one in named]
            yield from (one + by for one in floats for by in (0, -1, 1))
            yield from (next_to(one, by) for one in floats for by in (-1, 1))
        yield from wholes  # A float field may hold an int, and the largest lie between floats.
    else:
        yield from (next_to(one, by) for one in named for by in (0, -1, 1))
    yield _TYPICAL[cls]


@final
class Schema:
    """A record class, or one that is nested in another under a path."""

    def __init__(self, record: object, *, with_nan: bool, path: str = "") -> None:
        self.cls, self._with_nan, self._path = record_class(record), with_nan, path
        self._nested: dict[str, Schema] = {}

    @cached_property
    def domains(self) -> Mapping[str, Domain]:
        """By the name of the field."""
        return {one.name: self._domain(one) for one in fields_of(self.cls)}

    def inner(self, domain: Domain) -> "Schema":
        """Give the schema of a nested record."""
        if (found := self._nested.get(name := domain.name)) is None:
            found = self._nested[name] = Schema(
                domain.cls, with_nan=self._with_nan, path=f"{name}."
            )
        return found

    def way_to(self, feature: str) -> list[Domain]:
        """Give the nested records that a feature is in and then its own domain, if it has one."""
        for one in self.domains.values():
            if one.name == feature:
                return [one]
            if RECORD in one.whole.choices and feature.startswith(f"{one.name}."):
                return (rest := self.inner(one).way_to(feature)) and [one, *rest]
        return []

    def _domain(self, field: Field) -> Domain:
        allowed, name, marks = field.allowed, self._path + field.name, self._marks(field.name)
        choices, kinds = list(allowed.choices), set[type]()
        for cls in allowed.classes:
            if cls is bool or (issubclass(cls, Enum) and not issubclass(cls, Flag)):
                choices += (False, True) if cls is bool else list[object](cls)
            else:
                kinds.add(cls)
        kinds = {float} if kinds == {int, float} else kinds
        gaps: list[object] = [None] * (NoneType in marks or None in marks)
        gaps += [ABSENT] * (is_typed_dict(self.cls) and not field.is_required)
        gaps += [sys.modules["msgspec"].UNSET for one in marks if _is_unset(one)]
        if not kinds and all(map(kind_of, choices)):
            return Domain(name, field, Values((*choices, *gaps)))
        if choices or len(kinds) > 1 or (cls := kinds.pop()) not in (*_TYPICAL, *allowed.records):
            return Domain(name, field, Values())
        if allowed.records:
            return Domain(name, field, Values((RECORD, *gaps)), cls)
        others: Condition | None = anything(name, missing=False)
        is_finite = any(getattr(one, "allow_inf_nan", None) is False for one in marks)
        # Only these two libraries check the bounds that an annotation states.
        is_checked = field.is_converted or hasattr(self.cls, "__struct_fields__")
        for mark in marks if is_checked and len(allowed.classes) == 1 else ():
            for key, side in _BOUNDS.items():
                if others and not isinstance(mark, type) and scale_of(getattr(mark, key, None)):
                    others = meet(others, Between(name, **{side: getattr(mark, key)}))
                    is_finite = True
        if self._with_nan and cls in (float, Decimal) and not is_finite:
            gaps.append(cls("nan"))
        return Domain(name, field, Values(tuple(gaps), others), cls)

    def _marks(self, name: str) -> list[object]:
        """List every part of a field's annotation, with the constraints that it carries."""
        own = getattr(self.cls, "__pydantic_fields__", {}).get(name)
        parts = [own.annotation, *own.metadata] if own else [_annotation(self.cls, name)]
        for part in parts:  # The list grows as it is read.
            parts += () if isinstance(part, type) else [*get_args(part), *_held_by(part)]
        return parts

    def made(self, pick: Callable[[Domain], object], known: Known) -> object:
        """Make a real record. A field of which nothing is known keeps any default it has."""
        cells = {}
        for key, one in self.domains.items():
            if one.declared.is_argument and (one.name in known or one.declared.is_required):
                if (value := pick(one)) is RECORD:
                    value = self.inner(one).made(pick, known)
                if value is not ABSENT and not _is_unset(type(value)):
                    cells[key] = value
        return cells if is_typed_dict(self.cls) else make_record(self.cls, cells)


def _held_by(part: Any) -> Sequence[object]:
    """Give what an alias, a `NewType` or a pydantic `Field` stands for."""
    if type(part).__name__ == "FieldInfo":
        return list(part.metadata)
    inner = getattr(part, "__supertype__", None) or getattr(part, "__value__", None)
    return [inner] if inner is not None and part not in get_args(inner) else []


def _is_unset(cls: object) -> bool:
    return isinstance(cls, type) and cls.__name__ == "UnsetType"


def picks(schema: Schema, known: Known) -> Iterator[Callable[[Domain], object]]:
    """Yield a few ways to pick each feature's value, which between them try the edges of each."""
    longest = 1

    def pick(domain: Domain) -> object:
        nonlocal longest
        if (values := known.get(domain.name)) is None:
            return _filler(domain)
        longest = max(longest, len(found := domain.examples(values)))
        return found[turn % len(found)]

    for turn in range(_EXAMPLES + 2):  # The first turn finds how many more are needed.
        if turn < longest:
            yield pick


def _filler(domain: Domain) -> object:
    """Give any value. A nested record is left out if it may be, since it may hold itself."""
    found = domain.examples(domain.whole)
    if not found:
        with suppress(Exception):  # Such as an empty list. Any other class gets `None`.
            return domain.declared.allowed.classes[0]()
    return (found[-1] if RECORD in found else found[0]) if found else None
