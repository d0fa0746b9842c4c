"""The helpers that `to_python` copies into each module. They must do just as `predict` does."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Context, Decimal, FloatOperation, localcontext
from enum import Enum
from typing import Any
from uuid import UUID

_UNUSABLE = object()
_ABSENT = object()


def _read(row: Mapping[Any, object], name: str) -> Any:
    """Read a feature as a built-in value, as None if it is missing, or as _UNUSABLE."""
    try:
        value = _below(row, name)
    except Exception:
        return None
    try:
        return None if value is _ABSENT else _plain(value)
    except Exception:
        return _UNUSABLE


def _below(record: Any, name: str) -> Any:
    """Read a field, or else follow the dots in its name through nested records."""
    found, dot = _field(record, name), len(name)
    while found is _ABSENT and (dot := name.rfind(".", 0, dot)) >= 0:
        parent = _field(record, name[:dot])
        if parent is not _ABSENT and _plain(parent) is _UNUSABLE:
            found = _below(parent, name[dot + 1 :])
    return found


def _field(record: Any, name: str) -> Any:
    if isinstance(record, Mapping):
        if name in record:
            return record[name]
        return next((record[key] for key in record if str(key) == name), _ABSENT)
    if isinstance(record, tuple):
        return getattr(record, name) if name in getattr(record, "_fields", ()) else _ABSENT
    if callable(getattr(record, "keys", None)):  # A database row, or a pandas Series.
        return _field(dict(record), name)
    return getattr(record, name, _ABSENT)


def _plain(value: Any) -> Any:
    if value is None or type(value) in (str, bool, int):
        return value
    if isinstance(value, Enum):  # It stands for its value, or else is known by its name.
        own = _plain(value.value)
        return (value.name,) if own is None or own is _UNUSABLE else own
    if isinstance(value, float):
        return float(value) if value == value else None
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, Decimal):
        return None if value.is_nan() else Decimal(value)
    if type(value).__name__ in ("NAType", "NaTType", "UnsetType"):  # From pandas and msgspec.
        return None
    if isinstance(value, datetime):
        moment = datetime.combine(value.date(), value.timetz())
        return moment if moment.utcoffset() is None else moment.astimezone(UTC)
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if isinstance(value, time):
        return datetime.combine(date.min, value).time() if value.tzinfo is None else _UNUSABLE
    if isinstance(value, timedelta):
        return timedelta(value.days, value.seconds, value.microseconds)
    if isinstance(value, UUID):
        return UUID(int=value.int)
    if type(value).__name__ == "Interval" and type(value).__module__.startswith("pandas"):
        return str(value)
    return _from_numpy(value) if type(value).__module__ == "numpy" else _UNUSABLE


def _from_numpy(value: Any) -> Any:
    if type(value).__name__ == "ndarray":
        return _UNUSABLE
    if value != value:
        return None
    if value.dtype.kind == "M":
        is_day = value.dtype.name.endswith(("[Y]", "[M]", "[W]", "[D]"))
        moment = value.astype("datetime64[D]" if is_day else "datetime64[us]").item()
        return moment if isinstance(moment, date) else _UNUSABLE
    if value.dtype.kind == "m":
        is_fine = value.dtype.name.endswith(("[ns]", "[ps]", "[fs]", "[as]"))
        length = (value.astype("timedelta64[us]") if is_fine else value).item()
        return length if isinstance(length, timedelta) else _UNUSABLE
    if value.dtype.kind == "f":
        return float(value) if float(value) == value else _UNUSABLE
    return value.item() if value.dtype.kind in "biu" else _UNUSABLE


def _as_date(value: Any) -> Any:
    """Read a midnight with no zone as its date, since frames keep dates that way."""
    return value.date() if isinstance(value, datetime) and value.timetz() == time() else value


def _within(
    value: Any, *, above: Any = None, at_least: Any = None, at_most: Any = None, below: Any = None
) -> bool:
    """Say whether a value is present and in a range. One that can't be compared is not."""
    if value is None or value is _UNUSABLE:
        return False
    try:
        return (
            (above is None or value > above)
            and (at_most is None or value <= at_most)
            and (at_least is None or value >= at_least)
            and (below is None or value < below)
        )
    except FloatOperation:  # A float and a Decimal compare exactly, whatever is trapped.
        with localcontext(Context(traps=[])):
            return _within(value, above=above, at_least=at_least, at_most=at_most, below=below)
    except (TypeError, ArithmeticError):
        return False
