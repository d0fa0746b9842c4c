"""What a user's annotations allow a field or a label to hold."""

import dataclasses
import inspect
import re
import sys
import typing
from collections.abc import Callable, Hashable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from types import NoneType, UnionType
from typing import (
    Any,
    Final,
    Literal,
    NotRequired,
    Required,
    TypeVar,
    Union,
    final,
    get_args,
    get_origin,
)
from uuid import UUID

import attrs
from attrs import frozen

from foldtree._core.display import either
from foldtree._core.errors import DataError, describe
from foldtree._core.values import is_whole, kind_of, plain
from foldtree._data.constructors import Path, pydantic_paths, reads_raw
from foldtree._data.records import RECORDS_IN_WORDS, field_names, is_pydantic

_LAZILY: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    import annotationlib

    _LAZILY = {"annotation_format": annotationlib.Format.FORWARDREF}

MISFIT: Final = object()
"""What `fitted` gives for a value that the annotation does not allow."""

_PLAIN_CLASSES: Final = frozenset(
    {str, bool, int, float, Decimal, date, datetime, time, timedelta, UUID}
)
_UUID: Final = re.compile("[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}", re.IGNORECASE)
_QUALIFIERS: Final = ("Annotated", "Final", "Required", "NotRequired", "ReadOnly")
_UNRESTRICTED: Final = (Any, Hashable, typing.Hashable, Final, object)


@final
@frozen
class Allowed:
    """An annotation, flattened. `object` among `classes` allows anything.

    >>> print(allowed_by(Literal["low", "high"] | int | None, "label_type"))
    int, 'low', 'high' or None
    """

    classes: tuple[type, ...] = ()
    choices: tuple[object, ...] = ()
    """The values of any `Literal`."""
    optional: bool = False

    @property
    def anything(self) -> bool:
        """Whether the annotation says nothing, as `object` and `Any` do."""
        return object in self.classes

    @property
    def records(self) -> list[type]:
        """The classes that have fields of their own."""
        classes = (cls for cls in self.classes if not issubclass(cls, Enum))
        return [cls for cls in classes if field_names(cls) is not None or is_typed_dict(cls)]

    def __str__(self) -> str:
        words = [*map(_class_in_words, self.classes), *map(describe, self.choices[:12])]
        return either([*words, *["others"] * (len(self.choices) > 12), *["None"] * self.optional])


ANYTHING: Final = Allowed((object,), optional=True)


def _class_in_words(cls: type) -> str:
    if not issubclass(cls, Enum):
        return cls.__name__
    return f"{cls.__name__} ({Allowed(choices=tuple(member.value for member in cls))})"


def allowed_by(annotation: object, place: str) -> Allowed:
    """Flatten unions, `Literal`, `NewType`, `Annotated` and aliases. `place` is for errors."""
    classes: list[type] = []
    choices: list[object] = []
    pending, seen = [annotation], set[int]()
    while pending:
        origin = get_origin(form := pending.pop())
        if origin is Literal:
            choices += get_args(form)
        elif origin in (Union, UnionType):
            pending += reversed(get_args(form))
        elif getattr(origin, "__name__", "") in _QUALIFIERS:
            pending += [get_args(form)[0], *[None] * (origin is NotRequired)]
        elif type(alias := origin or form).__name__ == "TypeAliasType":
            # An alias made by a `type` statement may name itself.
            pending += [] if id(alias) in seen else [getattr(alias, "__value__", object)]
            seen.add(id(alias))
        elif hasattr(form, "__supertype__"):
            pending.append(form.__supertype__)
        elif any(form is one for one in _UNRESTRICTED) or isinstance(form, TypeVar):
            return ANYTHING
        elif isinstance(cls := NoneType if form is None else origin or form, type):
            if cls.__module__.startswith("pydantic.") and not is_pydantic(cls):
                return ANYTHING  # A name for a check, such as `EmailStr`, which no value is one of.
            classes.append(NoneType if cls.__name__ == "UnsetType" else cls)
        else:
            raise DataError(
                f"{place} is {describe(form)}, which is not a type. Give the type itself, such as"
                ' str, an Enum class or Literal["yes", "no"].'
            )
    return Allowed(
        tuple(cls for cls in dict.fromkeys(classes) if cls is not NoneType),
        tuple(choice for choice in choices if choice is not None),
        NoneType in classes or None in choices,
    )


@final
@frozen
class Field:
    """A field of a record class, as the class's own library describes it."""

    name: str
    allowed: Allowed
    is_required: bool
    is_argument: bool = True
    paths: tuple[Path, ...] = ()
    """The aliases where the class looks for its value, in order."""
    written_as: str | None = None
    """The alias that the class gives it on the way out."""
    is_converted: bool = False
    """Whether the class converts what it is given, so that `allowed` is only what it gives."""
    is_parsed: bool = False
    """Whether a validator of the class sees the value first, and so may make sense of any text."""

    @property
    def takes(self) -> Allowed:
        """What the class may be given for this field."""
        own = self.allowed
        return Allowed((*own.classes, str), own.choices, True) if self.is_parsed else own


def is_typed_dict(cls: type) -> bool:
    """Say whether a class is a TypedDict, of `typing` or of `typing_extensions`."""
    return issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def record_class(record: object) -> type:
    """Give the class that the `record` option means, or refuse the option."""
    if isinstance(cls := get_origin(record) or record, type) and Allowed((cls,)).records:
        return cls
    raise DataError(f"record must be {RECORDS_IN_WORDS} or a TypedDict, not {describe(record)}.")


def fields_of(record: object) -> list[Field]:
    """Describe the fields of a record class. One with no annotation allows anything."""
    cls: Any = record_class(record)

    def allowed(name: str, annotation: object) -> Allowed:
        return allowed_by(annotation, f"The type of {cls.__name__}.{name}")

    if is_pydantic(cls):
        # It may name a class that was defined after it.
        if dataclasses.is_dataclass(cls):
            sys.modules["pydantic.dataclasses"].rebuild_dataclass(cls, raise_errors=False)
        else:
            cls.model_rebuild(raise_errors=False)
        return [
            Field(
                name,
                allowed(name, one.annotation),
                one.is_required(),
                is_argument=one.init is not False or not dataclasses.is_dataclass(cls),
                paths=pydantic_paths(cls, name),
                written_as=one.serialization_alias,
                is_converted=True,
                is_parsed=reads_raw(cls, name),
            )
            for name, one in getattr(cls, "__pydantic_fields__", {}).items()
        ]
    if is_typed_dict(cls):
        hints = {name: _annotation(cls, name) for name in _written(cls)}
        # In a string, `Required` and `NotRequired` are hidden from the class itself.
        needed = {
            name: get_origin(hint) is Required
            or (name in cls.__required_keys__ and get_origin(hint) is not NotRequired)
            for name, hint in hints.items()
        }
        return [
            Field(name, allowed(name, hint if needed[name] else NotRequired[hint]), needed[name])
            for name, hint in hints.items()
        ]
    parameters = inspect.signature(cls, **_LAZILY).parameters
    attributes = attrs.fields_dict(cls) if attrs.has(cls) else {}
    names = field_names(cls) or ()
    fields = []
    for name, alias in zip(names, getattr(cls, "__struct_encode_fields__", names), strict=True):
        argument = attributes[name].alias or name if attributes else name
        parameter = parameters.get(argument)
        fields.append(
            Field(
                name,
                allowed(name, _annotation(cls, name)),
                parameter is not None and parameter.default is parameter.empty,
                is_argument=parameter is not None,
                paths=((argument if attributes else alias,),),
                is_converted=bool(attributes and attributes[name].converter),
            )
        )
    return fields


def fields_allowed(record: object) -> dict[str, Allowed]:
    """Say what each field of a record class allows.

    >>> print(fields_allowed(type(ft.golf()[0].features))["windy"])
    bool
    """
    return {field.name: field.allowed for field in fields_of(record)}


def feature_allowed(record: object, name: str) -> Allowed | None:
    """Say what a feature of a record class allows, dotted or not, or `None` if it has no such."""
    if name in (fields := fields_allowed(record)):
        return fields[name]
    for parent, allowed in fields.items():
        if name.startswith(f"{parent}."):
            inner = (feature_allowed(cls, name[len(parent) + 1 :]) for cls in allowed.records)
            if found := [one for one in inner if one]:
                classes = tuple(dict.fromkeys(cls for one in found for cls in one.classes))
                choices = tuple(choice for one in found for choice in one.choices)
                return Allowed(classes, choices, optional=True)
            others = set(allowed.classes) - set(allowed.records)
            if allowed.anything or any(issubclass(cls, Mapping) for cls in others):
                return ANYTHING
    return None


def _written(cls: type) -> Mapping[str, object]:
    """Give a class's own annotations, even if some name what only a type checker imports."""
    if sys.version_info >= (3, 14):
        return annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF)
    return getattr(cls, "__annotations__", {})


def _annotation(cls: type, name: str) -> object:
    """Resolve one field alone, so that a `ClassVar` which can't be resolved does no harm."""
    for owner in cls.__mro__:
        if name in (written := _written(owner)):
            alone = {"__annotations__": {name: written[name]}, "__module__": owner.__module__}
            inner = {key: one for key, one in vars(owner).items() if isinstance(one, type)}
            try:
                holder = type("Holder", (), alone)
                return typing.get_type_hints(holder, localns=inner or None, include_extras=True)[
                    name
                ]
            except Exception as error:  # An annotation in a string is any expression.
                raise DataError(
                    f"The type of {cls.__name__}.{name}, {describe(written[name])}, can't be"
                    f" resolved ({error}). Define or import what it names at the top of its module,"
                    " outside `if TYPE_CHECKING`."
                ) from None
    return (attrs.fields_dict(cls)[name].type if attrs.has(cls) else None) or object


def fitted(allowed: Allowed, value: object) -> object:
    """Give the value as the annotation would have it, or `MISFIT`. Nothing is ever rounded.

    >>> fitted(Allowed((int,)), 3.0), fitted(Allowed((int,)), 3.5) is MISFIT
    (3, True)
    """
    if allowed.anything:
        return value
    if (simple := plain(value)) is None:
        return None if allowed.optional else MISFIT
    if type(simple) in allowed.classes:
        return simple
    for choice in allowed.choices:
        if type(choice) is type(simple) and choice == simple:
            return choice
    for cls in allowed.classes:
        if (converted := _as(cls, value)) is not MISFIT:
            return converted
    for choice in allowed.choices:
        if (converted := _as(type(choice), value)) is not MISFIT and converted == choice:
            return choice
    return MISFIT


def _as(cls: type, value: object) -> object:
    simple = plain(value)
    if type(simple) is cls:
        return simple
    if issubclass(cls, Enum):
        return _member(cls, simple)
    if cls not in _PLAIN_CLASSES:
        return value if _is_instance(value, cls) else MISFIT
    if isinstance(simple, Enum):
        return _as(cls, simple.value) if not isinstance(simple.value, Enum) else MISFIT
    convert = _CONVERSIONS.get((type(simple), cls))
    return MISFIT if convert is None else convert(simple)


def _is_instance(value: object, cls: type) -> bool:
    try:
        return isinstance(value, cls)
    except TypeError:  # A Protocol or a TypedDict, which can't be checked.
        return True


def _member(cls: type[Enum], value: object) -> object:
    if kind_of(value) in (None, "enum"):
        return MISFIT
    try:
        return cls(value)
    except (ValueError, TypeError):
        whole = issubclass(cls, Flag) and type(value) is float and is_whole(value)
        return _member(cls, _as(int, value)) if whole else MISFIT


_CONVERSIONS: Final[dict[tuple[type, type], Callable[[Any], object]]] = {
    (int, bool): lambda number: bool(number) if number in (0, 1) else MISFIT,
    (float, bool): lambda number: bool(number) if number in (0, 1) else MISFIT,
    (float, int): lambda number: int(number) if is_whole(number) else MISFIT,
    (Decimal, int): lambda number: _as(int, _as(float, number)),
    # An int is a float to a type checker, so one that no float equals can stay as it is.
    (int, float): lambda number: float(number) if abs(number) <= 2**53 else number,
    (Decimal, float): lambda number: (
        float(number) if Decimal(repr(float(number))) == number else MISFIT
    ),
    (int, Decimal): Decimal,
    (str, UUID): lambda text: UUID(text) if _UUID.fullmatch(text) else MISFIT,
    (float, Decimal): lambda number: Decimal(repr(number)),
    # Frames keep dates as times at midnight.
    (datetime, date): lambda moment: (
        moment.date() if moment.tzinfo is None and moment.time() == time() else MISFIT
    ),
    (date, datetime): lambda day: datetime.combine(day, time()),
}
