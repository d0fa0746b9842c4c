"""Values as a database holds them."""

import math
import re
import sys
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from typing import Final

from foldtree._core.errors import DataError, describe
from foldtree._core.values import Kind, Value, kind_of
from foldtree._export.runnable import held, own_value

MAX_DIGITS: Final = 1_000

_NOT_TEXT: Final = re.compile("[\0\ud800-\udfff]")


def in_a_column(value: object) -> Value:
    """Give an Enum member as its value, or as its name if its class's values share no column."""
    if not isinstance(value, Enum):
        return held(value)
    own = own_value(value)
    kinds = _kinds_of_members(type(value)) | {kind_of(own)}
    is_one_kind = (len(kinds) == 1 and None not in kinds) or kinds == {"int", "float"}
    return own if is_one_kind and own is not None else value.name


@lru_cache(maxsize=64)  # Each member of a large Enum asks the same question.
def _kinds_of_members(cls: type[Enum]) -> frozenset[Kind | None]:
    return frozenset(kind_of(own_value(member)) for member in cls)


def checked_text(text: str) -> str:
    """Refuse the few characters that would cut a statement short, or that have no encoding."""
    if found := _NOT_TEXT.search(text):
        raise DataError(
            f"SQL can't hold the character {found[0]!r} in {describe(text)}. Remove it from the"
            " samples, and train again."
        )
    return text


def in_full(number: int | Decimal) -> str:
    """Write a number with no exponent, which would make it a float in many dialects."""
    if abs((exact := Decimal(number)).adjusted()) >= MAX_DIGITS:
        raise DataError(
            f"{exact:.3E} has over {MAX_DIGITS:,} digits in full, too many for SQL. Rescale it."
        )
    return f"{exact:f}"


def float_at_most(number: int) -> float:
    """Give the largest float that is no more than an int. It divides floats as the int does.

    >>> float_at_most(2**53 + 3) == 2**53 + 2
    True
    """
    if abs(number) > sys.float_info.max:
        return sys.float_info.max if number > 0 else -math.inf
    return near if (near := float(number)) <= number else math.nextafter(near, -math.inf)


def is_read_exactly(number: float) -> bool:
    """Say whether a finite float's shortest decimal survives a reader that rounds twice.

    SQLite scales a literal's digits by a power of ten, in the widest float that the machine has.
    That is one step off if either factor is inexact, or if the result is all but midway.

    >>> is_read_exactly(2.45), is_read_exactly(19.2350835)
    (True, False)
    """
    _, digits, exponent = Decimal(repr(number)).as_tuple()
    if len(digits) > 15 or not -22 <= int(exponent) <= 3:
        return False
    exact = Fraction(repr(number))
    return float(exact - exact / 2**61) == number == float(exact + exact / 2**61)
