"""What a value is: missing or not, of which kind, in which spelling, and where it sorts."""

import math
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from enum import Enum
from functools import lru_cache
from typing import Any, Final, Literal, TypeAlias, TypeVar
from uuid import UUID

from foldtree._core.errors import DataError, Part, describe

T = TypeVar("T")


Bound: TypeAlias = int | float | Decimal | date | datetime | time | timedelta
"""A value of an ordered feature, and so a threshold."""

Value: TypeAlias = str | bool | Enum | UUID | Bound
"""A value that a tree can hold."""

Kind: TypeAlias = Literal[
    "text",
    "bool",
    "enum",
    "uuid",
    "int",
    "float",
    "decimal",
    "date",
    "datetime",
    "aware datetime",
    "time",
    "timedelta",
]

CATEGORICAL: Final[frozenset[Kind]] = frozenset({"text", "bool", "enum", "uuid"})
CLASSES_IN_WORDS: Final = (
    "str, bool, Enum, UUID, int, float, Decimal, date, datetime, time or timedelta"
)

_KINDS: Final[dict[type, Kind]] = {
    str: "text",
    bool: "bool",
    int: "int",
    float: "float",
    Decimal: "decimal",
    date: "date",
    timedelta: "timedelta",
    UUID: "uuid",
}
_ALREADY_PLAIN: Final = frozenset({str, bool, int, date, timedelta, UUID, type(None)})
_MISSING_CLASSES: Final = {"NAType": "pandas", "NaTType": "pandas", "UnsetType": "msgspec"}


def plain(value: object) -> object:
    """Give `None` for every spelling of missing, and a built-in for its subclasses and NumPy twins.

    A pandas `Interval` becomes its text. A value of any other kind comes back as it is.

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
    if cls.__name__ in _MISSING_CLASSES and cls.__module__.startswith(
        _MISSING_CLASSES[cls.__name__]
    ):
        return None
    if isinstance(value, datetime):
        moment = datetime.combine(value.date(), value.timetz())
        is_naive = moment.utcoffset() is None
        moment = moment.replace(tzinfo=None) if is_naive else moment.astimezone(UTC)
        return moment.replace(fold=0) if moment.fold else moment
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if isinstance(value, time):
        return datetime.combine(date.min, value).timetz().replace(fold=0)
    if isinstance(value, timedelta):
        return timedelta(value.days, value.seconds, value.microseconds)
    if isinstance(value, UUID):
        return UUID(int=value.int)
    if cls.__name__ == "Interval" and cls.__module__.startswith("pandas"):
        return str(value)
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
    if isinstance(value, numpy.timedelta64):
        # A month has no one length. `item` gives an int for it, and for a unit finer than ours.
        is_fine = numpy.datetime_data(value.dtype)[0] in ("ns", "ps", "fs", "as")
        span = (value.astype("timedelta64[us]") if is_fine else value).item()
        return span if isinstance(span, timedelta) else value
    return value.item()


def kind_of(value: object) -> Kind | None:
    """Name the kind of a `plain` value, or give `None` if a tree can't hold it."""
    if kind := _KINDS.get(type(value)):
        return kind
    if isinstance(value, Enum):
        return "enum"
    if type(value) is datetime:
        return "datetime" if value.tzinfo is None else "aware datetime"
    # With a zone and no date, a time of day has no one place in the order.
    return "time" if type(value) is time and value.tzinfo is None else None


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


LARGEST_EXACT_INT: Final = 2**53


def unify(values: Iterable[object], place: str, *remedy: Part) -> tuple[Kind | None, list[Any]]:
    """Find the one kind of `values` and respell them in it. The kind is `None` if all are missing.

    >>> unify([1.0, float("nan"), 3], "feature 'x'", "")
    ('int', [1, None, 3])
    """
    try:
        plains: list[Any] = [plain(value) for value in values]
    except OverflowError:
        raise DataError(f"{place} holds a time too near year 1 or 9999. ", *remedy) from None
    examples = _one_of_each_kind(plains, place, remedy)
    if len(examples) > 1 and any(isinstance(value, Enum) for value in examples.values()):
        plains = _as_members(plains, next(v for v in examples.values() if isinstance(v, Enum)))
        examples = _one_of_each_kind(plains, place, remedy)
    if len(examples) > 1 and examples.keys() not in ({"int", "float"}, {"int", "decimal"}):
        first, second = _clash(examples)
        raise DataError(
            f"{place} mixes kinds of value: {describe(first)} ({kind_of(first)}) and"
            f" {describe(second)} ({kind_of(second)}). ",
            *remedy,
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


def _one_of_each_kind(
    values: list[object], place: str, remedy: Iterable[Part]
) -> dict[object, object]:
    examples: dict[object, object] = {}
    for value in values:
        if value is not None:
            if (kind := kind_of(value)) is None:
                what = type(value).__name__ + " with a zone" * isinstance(value, time)
                raise DataError(
                    f"{place} holds {describe(value)}, and a tree can't hold a {what}."
                    f" Use {CLASSES_IN_WORDS}. ",
                    *remedy,
                )
            examples.setdefault(type(value) if kind == "enum" else kind, value)
    return examples


def _as_members(values: list[object], example: Enum) -> list[object]:
    members = {member.value: member for member in type(example) if kind_of(member.value)}
    return [value if isinstance(value, Enum) else members.get(value, value) for value in values]


def _clash(examples: dict[object, object]) -> list[object]:
    """Pick two values that can't share a feature: an int is at fault only when just two clash."""
    return [value for kind, value in examples.items() if kind != "int" or len(examples) == 2][:2]


def bare(value: object) -> Any:
    """Give an Enum member's own value, which it matches, and any other value as it is."""
    return value.value if isinstance(value, Enum) and kind_of(value.value) else value


def name_of(key: object) -> str:
    """Name a feature: text stands for itself, and any other key for its `str`."""
    return str.__str__(key) if isinstance(key, str) else str(key)
