"""How names, values and amounts read in a sentence or on a terminal."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import Context, Decimal
from enum import Enum
from typing import Final

from foldtree._core.values import bare

MOST_DIGITS: Final = 15
"""Any more would show the rounding of a mean."""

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


def show_share(share: float) -> str:
    """Write a percentage with two digits of it and of the rest, so only 0 and 1 read as certain.

    >>> show_share(0.254), show_share(0.0312), show_share(0.9996), show_share(1.0)
    ('25%', '3.1%', '99.96%', '100%')
    """
    rarer = min(share, 1 - share)
    places = min(max(0, -1 - math.floor(math.log10(rarer))), 12) if rarer > 0 else 0
    return f"{Decimal(f'{share * 100:.{places}f}').normalize(Context(prec=20)):f}%"


def show_number(number: float, digits: int = 4) -> str:
    """Write a measured amount to some significant digits.

    >>> show_number(1234567.0), show_number(0.5), show_number(2.5e200)
    ('1,235,000', '0.5', '2.5e+200')
    """
    context = Context(prec=digits, traps=[])
    rounded = context.normalize(context.create_decimal(f"{number + 0.0:.{digits - 1}e}"))
    return f"{rounded:,f}" if -5 < rounded.adjusted() < MOST_DIGITS else f"{rounded:e}"


def as_json(label: object) -> str | int | float:
    """Give a label as it is if JSON has its kind, and else as text."""
    if isinstance(label := bare(label), Enum):
        return show_value(label)
    if isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label)):
        return label
    return label.isoformat() if isinstance(label, date | time) else str(label)
