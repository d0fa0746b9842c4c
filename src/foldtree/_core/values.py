"""What a single value is: missing or not, of which kind, and where it sorts."""

import sys
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any, Final, Literal, TypeAlias, TypeVar

T = TypeVar("T")

Bound: TypeAlias = int | float | Decimal | date | datetime
"""A value of an ordered feature, and so a threshold."""

Value: TypeAlias = str | bool | Enum | Bound
"""A value that a tree can hold."""

Kind: TypeAlias = Literal[
    "text", "bool", "enum", "int", "float", "decimal", "date", "datetime", "aware datetime"
]

CATEGORICAL: Final[frozenset[Kind]] = frozenset({"text", "bool", "enum"})

_KINDS: Final[dict[type, Kind]] = {
    str: "text",
    bool: "bool",
    int: "int",
    float: "float",
    Decimal: "decimal",
    date: "date",
}
_ALREADY_PLAIN: Final = frozenset({str, bool, int, date, type(None)})


def plain(value: object) -> object:
    """Give `None` for every spelling of missing, and a built-in for its subclasses and NumPy twins.

    A value of any other kind comes back as it is.

    >>> plain(float("nan")), plain(Decimal("sNaN")), plain("")
    (None, None, '')
    """
    cls = type(value)
    if cls in _ALREADY_PLAIN or isinstance(value, Enum):
        return value
    if isinstance(value, float):
        number = float.__float__(value)
        return None if number != number else number
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int.__int__(value)
    if isinstance(value, Decimal):
        return None if value.is_nan() else Decimal(value)
    if cls.__name__ in ("NAType", "NaTType") and cls.__module__.startswith("pandas"):
        return None
    if isinstance(value, datetime):
        moment = datetime.combine(value.date(), value.timetz())
        is_naive = moment.utcoffset() is None
        moment = moment.replace(tzinfo=None) if is_naive else moment.astimezone(UTC)
        return moment.replace(fold=0) if moment.fold else moment
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    return _from_numpy(value)


def _from_numpy(value: Any) -> object:
    numpy = sys.modules.get("numpy")  # A NumPy value can exist only once NumPy is loaded.
    if numpy is None or not isinstance(value, numpy.generic):
        return value
    if value != value:
        return None
    if isinstance(value, numpy.datetime64):
        is_day = numpy.datetime_data(value.dtype)[0] in ("Y", "M", "W", "D")
        moment = value.astype("datetime64[D]" if is_day else "datetime64[us]").item()
        return moment if isinstance(moment, date) else value
    if isinstance(value, numpy.floating):
        return float(value) if float(value) == value else value
    return value if isinstance(value, numpy.timedelta64) else value.item()


def kind_of(value: object) -> Kind | None:
    """Name the kind of a `plain` value, or give `None` if a tree can't hold it."""
    if kind := _KINDS.get(type(value)):
        return kind
    if isinstance(value, Enum):
        return "enum"
    if type(value) is datetime:
        return "datetime" if value.tzinfo is None else "aware datetime"
    return None


def in_order(values: Iterable[T]) -> list[T]:
    """Sort values of one kind: an Enum as it is defined, and missing last."""
    listed: list[Any] = list(values)
    present = [value for value in listed if value is not None]
    if present and isinstance(present[0], Enum):
        place = _places(type(present[0]))
        # A combination of flags is a member that the class doesn't list.
        present.sort(key=lambda one: (0, place[one]) if one in place else (1, one.value))
    else:
        present.sort()
    return present + [value for value in listed if value is None]


@lru_cache(maxsize=64)  # Sorting two members must not cost a pass over thousands.
def _places(cls: type[Enum]) -> Mapping[Enum, int]:
    """Number an Enum's members. An alias names a member again, and doesn't move it."""
    return {member: at for at, member in enumerate(dict.fromkeys(cls.__members__.values()))}
