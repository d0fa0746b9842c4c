"""What a column of values is: one kind, with one spelling for each value."""

import math
from collections.abc import Callable, Iterable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from enum import Enum
from typing import Any, Final

from foldtree._core.errors import DataError, describe
from foldtree._core.values import Kind, Value, kind_of, plain

LARGEST_EXACT_INT: Final = 2**53


def unify(values: Iterable[object], place: str, remedy: str) -> tuple[Kind | None, list[Any]]:
    """Find the one kind of `values` and respell them in it. The kind is `None` if all are missing.

    >>> unify([1.0, float("nan"), 3], "feature 'x'", "")
    ('int', [1, None, 3])
    """
    try:
        plains: list[Any] = [plain(value) for value in values]
    except OverflowError:
        raise DataError(f"{place} holds a time too near year 1 or 9999. {remedy}") from None
    examples = _one_of_each_kind(plains, place, remedy)
    if len(examples) > 1 and any(isinstance(value, Enum) for value in examples.values()):
        plains = _as_members(plains, next(v for v in examples.values() if isinstance(v, Enum)))
        examples = _one_of_each_kind(plains, place, remedy)
    if len(examples) > 1 and examples.keys() not in ({"int", "float"}, {"int", "decimal"}):
        first, second = _clash(examples)
        raise DataError(
            f"{place} mixes kinds of value: {describe(first)} ({kind_of(first)}) and"
            f" {describe(second)} ({kind_of(second)}). {remedy}"
        )
    if "decimal" in examples:
        return "decimal", _respell(decimal_spelling, plains)
    if "float" in examples:
        if all(is_whole(value) for value in plains if type(value) is float):
            return "int", _respell(int, plains)
        return "float", _respell(_float_spelling, plains)
    return next(map(kind_of, examples.values()), None), plains


def is_whole(number: float) -> bool:
    """Say whether a float could be an int that a frame widened to make room for a gap."""
    return number.is_integer() and abs(number) <= LARGEST_EXACT_INT


def decimal_spelling(number: Decimal | int) -> Decimal:
    """Drop trailing zeros and the sign of zero, whatever the caller's decimal context."""
    exact = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
    shortest = exact.plus(exact.normalize(Decimal(number)))
    exponent = shortest.as_tuple().exponent
    # 100 reads better than 1E+2.
    return Decimal(int(shortest)) if isinstance(exponent, int) and 0 < exponent < 30 else shortest


def _float_spelling(number: float) -> float:
    """Give a float without the sign of zero, unless the number is an int that no float equals."""
    nearest = float(number) if abs(number) < 2**1023 or type(number) is float else math.nan
    return nearest + 0.0 if nearest == number else number


def _respell(spelling: Callable[[Any], Value], values: list[Any]) -> list[Value | None]:
    return [None if value is None else spelling(value) for value in values]


def _one_of_each_kind(values: list[object], place: str, remedy: str) -> dict[object, object]:
    examples: dict[object, object] = {}
    for value in values:
        if value is not None:
            if (kind := kind_of(value)) is None:
                raise DataError(
                    f"{place} holds {describe(value)}, and a tree can't hold a"
                    f" {type(value).__name__}. Use str, bool, Enum, int, float, Decimal, date or"
                    f" datetime. {remedy}"
                )
            examples.setdefault(type(value) if kind == "enum" else kind, value)
    return examples


def _as_members(values: list[object], example: Enum) -> list[object]:
    members = {member.value: member for member in type(example) if kind_of(member.value)}
    return [value if isinstance(value, Enum) else members.get(value, value) for value in values]


def _clash(examples: dict[object, object]) -> list[object]:
    """Pick two values that can't share a feature: an int is at fault only when just two clash."""
    return [value for kind, value in examples.items() if kind != "int" or len(examples) == 2][:2]
