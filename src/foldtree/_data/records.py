"""Reading features, by name, from the user's own records."""

from __future__ import annotations

import copy
import dataclasses
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from itertools import chain, repeat
from operator import attrgetter
from typing import Any, Final, TypeVar

import attrs

from foldtree._core.errors import DataError, describe
from foldtree._core.samples import FrozenRow, Sample
from foldtree._core.values import kind_of, name_of, plain

K = TypeVar("K")

RECORDS_IN_WORDS: Final = (
    "an attrs class, a dataclass, a NamedTuple, a pydantic model, a msgspec Struct"
)

MAX_ABSENT: Final = 100_000_000
"""An absent key takes a cell too, so records that each bring new keys cost their number squared."""
MAX_NESTING: Final = 8
MAX_NESTED: Final = 1_000
"""The most features that one field may give. Records that refer to each other have no end."""

_ABSENT: Final = object()


def _per_class(function: Callable[[type], K]) -> Callable[[type], K]:
    return lru_cache(maxsize=256)(function)


def is_pydantic(cls: type) -> bool:
    """Say whether a class is a pydantic model or a pydantic dataclass, without loading pydantic."""
    return "__pydantic_fields__" in vars(cls)


def is_struct(cls: type) -> bool:
    """Say whether a class is a msgspec `Struct`."""
    return hasattr(cls, "__struct_fields__")


@_per_class
def field_names(cls: type) -> tuple[str, ...] | None:
    """Give the fields of a class of records, or `None` for any other class."""
    if attrs.has(cls):
        return tuple(field.name for field in attrs.fields(cls))
    if dataclasses.is_dataclass(cls):
        return tuple(field.name for field in dataclasses.fields(cls))
    if is_pydantic(cls):
        return tuple(getattr(cls, "model_fields", ()))
    return getattr(cls, "_fields" if issubclass(cls, tuple) else "__struct_fields__", None)


@_per_class
def reader_for(cls: type) -> Callable[[Any, str, object], object]:
    """Give a function like `getattr` that reads a field from records of this class."""
    if issubclass(cls, Mapping):
        return _by_key
    if issubclass(cls, tuple):  # Its methods, `count` and `index`, are likely names of features.
        fields = field_names(cls) or ()
        return lambda record, name, absent: getattr(record, name) if name in fields else absent
    if hasattr(cls, "keys") and field_names(cls) is None:  # A database row, or a pandas Series.
        return lambda record, name, absent: _by_key(dict(record), name, absent)
    return getattr


def _by_key(record: Mapping[object, object], name: str, absent: object) -> object:
    if name in record:
        return record[name]
    return next((record[key] for key in record if name_of(key) == name), absent)


def nested(record: object, name: str) -> object:
    """Read a dotted feature, or give `None`. A key that has the dot in it wins.

    >>> nested({"route": {"dest": "BER"}}, "route.dest"), nested({"route": None}, "route.dest")
    ('BER', None)
    """
    found = _below(record.features if type(record) is Sample else record, name)
    return None if found is _ABSENT else found


def lacks(record: object, name: str) -> bool:
    """Say whether a record has no such key or field at all, as opposed to a missing value there."""
    return _below(record, name) is _ABSENT


def _below(record: object, name: str) -> object:
    read, dot = reader_for(record.__class__), len(name)
    found = read(record, name, _ABSENT)
    while found is _ABSENT and (dot := name.rfind(".", 0, dot)) >= 0:
        parent = plain(read(record, name[:dot], None))
        if parent is not None and not kind_of(parent):
            found = _below(parent, name[dot + 1 :])
    return found


def parents_of(features: Iterable[str]) -> set[str]:
    """Name the nested records that dotted features may be in."""
    dotted = (name for name in features if "." in name)
    return {name[:at] for name in dotted for at, letter in enumerate(name) if letter == "."}


def flattened(
    columns: Mapping[str, K], records: Sequence[object] | None = None
) -> dict[str, K | tuple[object, ...]]:
    """Replace each column of records or mappings by their features, under dotted names.

    `records` are what the columns came from, and tell in which rows a key with a dot is real.

    >>> flattened({"route": ({"dest": "BER"}, None), "kg": (1, 2)})
    {'route.dest': ('BER', None), 'kg': (1, 2)}
    """
    flat: dict[str, K | tuple[object, ...]] = {}
    for name, column in columns.items():
        inner = _features_under(name, column) if isinstance(column, tuple) else None
        opened: Mapping[str, K | tuple[object, ...]] = {name: column} if inner is None else inner
        for feature, values in opened.items():
            if feature in flat and records is not None:
                flat[feature] = tuple(nested(record, feature) for record in records)
            elif feature not in flat or feature == name:
                flat[feature] = values
    return flat


def _features_under(name: str, column: tuple[object, ...]) -> dict[str, tuple[object, ...]] | None:
    """Open a column all the way down, unless it holds no records or has no end."""
    features: dict[str, tuple[object, ...]] = {}
    pending = [(name, column, 0)]
    while pending:
        path, values, depth = pending.pop()
        if (rows := _as_rows(values)) is None:
            if not depth:
                return None
            if path in features:
                values = tuple(nested(one, path[len(name) + 1 :]) for one in column)
            features[path] = values
            continue
        keys = set(chain.from_iterable(rows))
        if depth == MAX_NESTING or len(features) + len(pending) + len(keys) > MAX_NESTED:
            return None
        inner = reversed(transposed(rows).items())
        pending += ((f"{path}.{key}", cells, depth + 1) for key, cells in inner)
    return features or {name: (None,) * len(column)}


def _as_rows(values: Sequence[object]) -> list[dict[Any, object]] | None:
    """Give the cells of each value, if all that aren't missing are records or mappings."""
    if not _is_record(type(next((one for one in values if not _is_missing(one)), None))):
        return None
    others = {cls for cls in set(map(type, values)) if not _is_record(cls)}
    if not all(_is_missing(one) for one in values if type(one) in others):
        return None
    return [{} if type(one) in others else _cells(one, 0) for one in values]


def _is_missing(value: object) -> bool:
    try:
        return value is None or plain(value) is None
    except Exception:
        return False  # Whoever uses the column refuses the value, and it may never be used.


def _is_record(cls: type) -> bool:
    is_value = issubclass(cls, str | int | float | Enum)
    return not is_value and (issubclass(cls, Mapping) or field_names(cls) is not None)


def copies(records: Sequence[object], features: Iterable[str]) -> Iterable[object]:
    """Copy those records that can change, down through the fields that give these features."""
    if not (parents := parents_of(features)) and all(map(_is_kept, set(map(type, records)))):
        return records
    return (_copy(record, "", parents) for record in records)


def _copy(record: Any, path: str, parents: Collection[str]) -> object:
    cls: Any = type(record)
    if not _is_record(cls) or cls.__eq__ is object.__eq__:
        return record
    changes = {
        key: twin
        for key, value in (_cells(record, 0).items() if parents else ())
        if (name := path + name_of(key)) in parents
        and (twin := _copy(value, f"{name}.", parents)) is not value
    }
    if _is_kept(cls) and not changes:
        return record
    if isinstance(record, Mapping):
        return (FrozenRow if cls is FrozenRow else dict)({**record, **changes})
    if issubclass(cls, tuple):
        return record._replace(**changes)
    return with_fields(copy.copy(record), changes)


def with_fields(new: K, values: Mapping[str, object]) -> K:
    """Set the fields of a record that nobody holds yet, even a frozen one. No validator runs."""
    is_own = is_struct(type(new))
    setter = sys.modules["msgspec"].structs.force_setattr if is_own else object.__setattr__
    for name, value in values.items():
        setter(new, name, value)
    return new


@_per_class
def _is_kept(cls: Any) -> bool:
    """Say whether a record needs no copy: it is frozen, or no copy could equal it."""
    config = getattr(cls, "__dataclass_params__", None) or getattr(cls, "__struct_config__", None)
    return bool(
        issubclass(cls, tuple | FrozenRow)
        or cls.__eq__ is object.__eq__
        or getattr(config, "frozen", False)
        or getattr(cls, "model_config", {}).get("frozen")
        or (attrs.has(cls) and "frozen" in cls.__setattr__.__name__)
    )


def transposed(records: Sequence[Any]) -> dict[str, tuple[object, ...]]:
    """Turn records into one column per field. A field that a record lacks is `None` there."""
    classes = set(map(type, records))
    if len(classes) == 1 and (names := field_names(*classes)) is not None:
        try:
            return {name: tuple(map(attrgetter(name), records)) for name in names}
        except AttributeError:
            pass  # A field was never set, so read each record with care.
    rows = [_cells(record, position) for position, record in enumerate(records)]
    keys = dict.fromkeys(chain.from_iterable(rows))
    if not all(type(key) is str for key in keys):
        rows = [_with_text_keys(row, position) for position, row in enumerate(rows)]
        keys = dict.fromkeys(chain.from_iterable(rows))
    if (absent := len(rows) * len(keys) - sum(map(len, rows))) > MAX_ABSENT:
        raise DataError(
            f"The {len(rows):,} records have {len(keys):,} different keys, which leaves {absent:,}"
            f" cells empty, and the limit is {MAX_ABSENT:,}. Keep only the common keys."
        )
    return {key: tuple(map(dict.get, rows, repeat(key))) for key in keys}


def _cells(record: object, position: int) -> dict[Any, object]:
    if type(record) is FrozenRow:
        return record._cells
    if isinstance(record, Mapping):
        return dict(record)
    if (names := field_names(type(record))) is None:
        raise DataError(
            f"Record {position} is {describe(record)}, whose features have no names."
            f" Use {RECORDS_IN_WORDS} or a mapping."
        )
    return {name: getattr(record, name, None) for name in names}


def _with_text_keys(row: dict[Any, object], position: int) -> dict[Any, object]:
    named = {name_of(key): value for key, value in row.items()}
    if len(named) < len(row):
        raise DataError(
            f"Record {position} has two keys with one name among {describe(list(row))}. Rename one."
        )
    return named
