"""Making an instance of the user's record class, in the way that its own library does."""

import dataclasses
import inspect
import sys
from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from types import MappingProxyType, NoneType
from typing import Any, Final, TypeAlias, get_args

import attrs

from foldtree._core.values import kind_of
from foldtree._data.records import field_names, is_pydantic, is_struct, with_fields

Path: TypeAlias = tuple[str | int, ...]
"""The keys that lead to a value, from the outermost mapping or list inward."""

_PYDANTIC_STATE: Final = ("__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")


def make_record(cls: Any, cells: Mapping[str, object]) -> object:
    """Make a record from values by field name, or for pydantic from the input that it expects."""
    if is_pydantic(cls):
        by_name = _can_go_by_name(cls) or None
        if not dataclasses.is_dataclass(cls):
            return cls.model_validate(cells, by_name=by_name)
        arguments = sys.modules["pydantic_core"].ArgsKwargs((), cells)
        validate = getattr(cls, "__pydantic_validator__").validate_python  # noqa: B009
        return validate(arguments, self_instance=object.__new__(cls), by_name=by_name)  # type: ignore[arg-type]  # It is a class.
    if is_struct(cls):
        fields = _struct_fields(cls)
        # A field that may be unset, but not `None`, is left out where its value is missing.
        encoded = {
            fields[name].encode_name: value
            for name, value in cells.items()
            if value is not None or not _is_unset_for_none(fields[name])
        }
        # From a mapping that is no dict, msgspec also builds a Struct that is `array_like`.
        return sys.modules["msgspec"].convert(MappingProxyType(encoded), cls, from_attributes=True)
    if attrs.has(cls):
        attributes = attrs.fields_dict(cls)
        cells = {attributes[name].alias or name: value for name, value in cells.items()}
    elif field_names(cls) is None:  # A TypedDict, which leaves gaps out.
        optional = getattr(cls, "__optional_keys__", ())
        return {key: one for key, one in cells.items() if one is not None or key not in optional}
    return cls(**cells)


def remake_record(cls: Any, original: Any, cells: Mapping[str, object]) -> object:
    """Copy an instance of a class, or of a subclass, without running its validators again.

    `cells` has the fields to keep. Any other field, such as the label, is set to its default.
    """
    values = {**_defaults(cls), **cells}
    if is_struct(cls):
        for name, value in cells.items():  # Its constructor checks no `Meta` constraint.
            sys.modules["msgspec"].convert(value, _struct_fields(cls)[name].type)
        twin = _without_post_init(cls)(**values)
        vars(object)["__class__"].__set__(twin, cls)
        return twin
    fields = field_names(type(original)) or ()
    state = {
        key: one for key, one in getattr(original, "__dict__", {}).items() if key not in fields
    }
    state |= {
        key: copy(getattr(original, key)) for key in _PYDANTIC_STATE if hasattr(original, key)
    }
    return with_fields(cls.__new__(cls), state | values)


def builds(outer: type, inner: type) -> bool:
    """Say whether a class's library builds a nested class from a mapping of its values."""
    if not dataclasses.is_dataclass(inner):
        return is_pydantic(outer) and is_pydantic(inner)
    if is_pydantic(outer):  # In strict mode, only an instance will do for a dataclass.
        return not (_config(outer).get("strict") or _config(inner).get("strict"))
    return is_struct(outer) and not is_pydantic(inner)


def is_passive(cls: type) -> bool:
    """Say whether making a record only stores its fields, so that it can wait until asked for."""
    hooks = ("__attrs_init__", "__post_init__", "__attrs_post_init__", "__attrs_pre_init__")
    if any(hasattr(cls, hook) for hook in hooks):
        return False
    if attrs.has(cls) and any(field.converter or field.validator for field in attrs.fields(cls)):
        return False
    # Code that attrs, dataclasses or namedtuple generated has no file, and a user's own has.
    maker = cls.__new__ if issubclass(cls, tuple) else inspect.getattr_static(cls, "__init__")
    filename = getattr(getattr(maker, "__code__", None), "co_filename", "")
    is_dataclass_own = getattr(getattr(cls, "__dataclass_params__", None), "init", True)
    return is_dataclass_own and filename.startswith(("<string>", "<attrs generated"))


def pydantic_paths(cls: Any, name: str) -> tuple[Path, ...]:
    """Give the aliases where pydantic looks for a field, in the order that it tries them."""
    field = cls.__pydantic_fields__[name]
    alias = field.validation_alias or field.alias
    if alias is None or not _config(cls).get("validate_by_alias", True):
        return ()
    return tuple(tuple(getattr(one, "path", [one])) for one in getattr(alias, "choices", [alias]))


def reads_raw(cls: Any, name: str | None = None) -> bool:
    """Say whether a pydantic validator sees a field's input, or the whole row, before any check."""
    if not is_pydantic(cls):
        return False
    declared = cls.__pydantic_decorators__
    if name is None:
        return any(one.info.mode != "after" for one in declared.model_validators.values())
    infos = (one.info for one in declared.field_validators.values())
    marks = {type(one).__name__ for one in cls.__pydantic_fields__[name].metadata}
    return bool(marks & {"BeforeValidator", "PlainValidator", "WrapValidator"}) or any(
        info.mode != "after" and {name, "*"} & set(info.fields) for info in infos
    )


def _config(cls: type) -> Mapping[str, object]:
    return getattr(cls, "model_config", None) or getattr(cls, "__pydantic_config__", {})


@lru_cache(maxsize=256)
def _can_go_by_name(cls: type) -> bool:
    """Say whether no field's name is another's alias, which would fill both from one key."""
    names = field_names(cls) or ()
    aliases = ((path[0], name) for name in names for path in pydantic_paths(cls, name))
    return not any(alias in names and alias != name for alias, name in aliases)


@lru_cache(maxsize=256)
def _struct_fields(cls: type) -> dict[str, Any]:
    return {field.name: field for field in sys.modules["msgspec"].structs.fields(cls)}


@lru_cache(maxsize=256)
def _without_post_init(cls: type) -> type:
    """Give a Struct of the same layout that runs no code. A Struct has no `__new__` to call."""
    quiet = {"__post_init__": lambda _: None}
    return type(cls)(cls.__name__, (cls,), quiet) if hasattr(cls, "__post_init__") else cls


def _is_unset_for_none(field: Any) -> bool:
    members = get_args(field.type)
    return sys.modules["msgspec"].UnsetType in members and NoneType not in members


@lru_cache(maxsize=256)
def _defaults(cls: Any) -> dict[str, object]:
    """Give each field's default if that is a plain value, and otherwise `None`."""
    if is_pydantic(cls) or is_struct(cls):
        fields = cls.__pydantic_fields__ if is_pydantic(cls) else _struct_fields(cls)
    else:
        fields = attrs.fields_dict(cls) if attrs.has(cls) else cls.__dataclass_fields__
    defaults = {name: fields[name].default for name in field_names(cls) or ()}
    return {
        name: one if kind_of(one) and one is not attrs.NOTHING else None
        for name, one in defaults.items()
    }
