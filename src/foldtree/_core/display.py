"""How names, values and amounts read in a sentence or on a terminal."""

import re
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from enum import Enum
from typing import Final

# Text that a reader could take for a list, a quotation or the missing state.
_AMBIGUOUS: Final = re.compile(r"""^$|^\s|\s$|^['"]|,| or | and |^(not )?missing$""")


def show_name(name: str) -> str:
    r"""Write a feature's name, quoted if it is blank or has characters that don't print.

    >>> print(show_name("age"), show_name("a\nb"))
    age 'a\nb'
    """
    return name if name and name.isprintable() and name == name.strip() else repr(name)


def show_value(value: object) -> str:
    """Write a value or a label exactly, quoting text only where it could be misread.

    >>> print(show_value("sunny"), show_value("a,b"), show_value(2.45), show_value(30.0))
    sunny 'a,b' 2.45 30
    """
    if isinstance(value, Enum):
        return show_value(
            value.value if isinstance(value.value, str) else value.name or value.value
        )
    if isinstance(value, str):
        return value if value.isprintable() and not _AMBIGUOUS.search(value) else repr(value)
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime):
        return value.isoformat(sep=" ")
    return str(Decimal(value) if type(value) is int else value)  # `str` refuses a very long int.


def show_weight(weight: float) -> str:
    """Write a count in full, or a fractional weight to six figures.

    >>> show_weight(1500000.0), show_weight(0.1 + 0.2)
    ('1500000', '0.3')
    """
    return f"{weight:.0f}" if 1e5 <= weight < 1e15 else f"{weight:.6g}"


def counted(amount: float, noun: str) -> str:
    """Word an amount of something.

    >>> counted(1, "row"), counted(2.5, "row")
    ('1 row', '2.5 rows')
    """
    return f"{show_weight(amount)} {noun}{'s' * (amount != 1)}"


def either(words: Iterable[str]) -> str:
    """Join alternatives.

    >>> either(["a", "b", "c"])
    'a, b or c'
    """
    *others, last = list(words) or ["nothing"]
    return f"{', '.join(others)} or {last}" if others else last
