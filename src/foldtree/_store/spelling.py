"""Values as text, since JSON's own numbers lose digits in many programs and have no infinity."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Final, assert_never

from foldtree._core.errors import describe
from foldtree._core.values import Value
from foldtree._store.format import Fault


def spelled(value: Value) -> str:
    """Write a `plain` value exactly. An Enum member goes by its name.

    >>> spelled(2.45), spelled(float("-inf")), spelled(True), spelled(date(2025, 3, 4))
    ('2.45', '-Infinity', 'true', '2025-03-04')
    """
    match value:
        case Enum():
            return value.name or str(value.value)  # An empty set of flags has no name.
        case float():
            return repr(value).replace("inf", "Infinity")
        case str():
            return value
        case bool():
            return "true" if value else "false"
        case int() | Decimal():
            return str(Decimal(value)).replace("e", "E")
        case date():
            return value.isoformat()
        case _:
            assert_never(value)


def parsed(text: str, kind: str) -> Value:
    """Read a value of a kind other than Enum.

    >>> parsed("2.50", "decimal"), parsed("2.50", "float"), parsed("2.50", "text")
    (Decimal('2.50'), 2.5, '2.50')
    """
    if kind == "text":
        return text
    if kind not in _READERS:
        raise Fault(f"{describe(text)} is given as a value, but the kind {kind!r} has none")
    pattern, read, example = _READERS[kind]
    try:
        if pattern.fullmatch(text) and (value := read(text)) == value:
            return value
    except (ValueError, ArithmeticError):
        pass  # Such as the 31st of April.
    raise Fault(f"{describe(text)} is not a value of the kind {kind!r}, as {example!r} is")


def _number(text: str) -> float:
    """Keep an int as it is: a feature of floats may hold some that no float equals."""
    return int(text) if text.removeprefix("-").isdigit() else float(text)


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


MAX_DIGITS: Final = 4_300
"""Python's own limit for reading an int, which takes quadratic time."""

_NUMBER: Final = re.compile(r"-?([0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?|Infinity)")
_DAY: Final = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME: Final = _DAY + r"T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?"
_ZONE: Final = r"(Z|[+-][0-9]{2}:[0-9]{2})"

_READERS: Final[dict[str, tuple[re.Pattern[str], Callable[[str], Value], str]]] = {
    "bool": (re.compile("true|false"), "true".__eq__, "true"),
    "int": (re.compile("-?[0-9]+"), int, "-12"),
    "float": (_NUMBER, _number, "2.45"),
    "decimal": (_NUMBER, Decimal, "2.45"),
    "date": (re.compile(_DAY), date.fromisoformat, "2025-03-04"),
    "datetime": (re.compile(_TIME), datetime.fromisoformat, "2025-03-04T09:30:00"),
    "aware datetime": (re.compile(_TIME + _ZONE), _moment, "2025-03-04T09:30:00+00:00"),
}
