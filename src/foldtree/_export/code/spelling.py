"""How standard SQL names a column, spells a value and compares the two exactly."""

import math
import re
import sys
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import reduce
from typing import ClassVar, Final, NamedTuple, assert_never
from uuid import UUID

from sqlglot import Dialect, exp

from foldtree._core.errors import DataError, Option, describe
from foldtree._core.values import Kind, Value, kind_of

_MAX_DIGITS: Final = 1_000
_NOT_TEXT: Final = re.compile("[\0\ud800-\udfff]")
BEFORE: Final = ("<", ">=")
"""The signs that cut just before their threshold. The other two cut just after it."""
INT64: Final = range(-(2**63), 2**63)
MICROSECOND: Final = timedelta(microseconds=1)
INFINITIES: Final = (math.inf, -math.inf)


class Operand(NamedTuple):
    """A column made ready to be compared, and what the tree's values show of its type."""

    text: str
    nullable: str
    """The column as it is tested for a missing value, with NULL in place of NaN."""
    kind: Kind | None
    is_wide: bool
    """Whether its decimals are so long that it may have no digit to spare for a threshold."""


class Spelling:
    """Standard SQL, which sqlglot puts in a dialect's own words."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {}
    """What to make of a column of each kind, which stands as `{0}`, before it is compared."""

    _WITHOUT_NAN: ClassVar[str] = "CASE WHEN LOWER(CAST({0} AS {text})) <> 'nan' THEN {0} END"
    """A column of numbers, with NULL in place of NaN. It must keep every other value exactly."""
    _ANY_WITHOUT_NAN: ClassVar[str] = _WITHOUT_NAN
    """The same for a column of any type, of which the tree asks only whether it is missing."""
    _HAS_DECIMAL_NAN: ClassVar[bool] = False
    _FIELD: ClassVar[str | None] = None
    """How to read the field `{name}` of the struct `{0}`, if the dialect has structs."""

    longest_list: ClassVar[int] = sys.maxsize
    """The most values that one `IN` may list."""

    def __init__(self, dialect: str, labels: Sequence[Value]) -> None:
        own = "postgres" if dialect == "polars" else dialect  # sqlglot has none for polars.
        self._generator = Dialect.get_or_raise(own).generator()
        self._dialect, self._labels = dialect, labels

    def identity(self, name: str) -> object:
        """Give what two names must differ in to be two columns."""
        encoded = _checked_text(name).encode()
        exact = {"postgres": encoded[:63], "clickhouse": encoded, "polars": encoded}
        return exact.get(self._dialect, encoded.lower())

    def column(self, name: str) -> str:
        """Name a column."""
        if not name:
            raise DataError(
                f"A feature is named '', which no column in {self._dialect} can be. Rename it."
            )
        return self._sql(exp.column(name, quoted=True))

    def field(self, struct: str, name: str) -> str:
        """Read a field of a struct."""
        if self._FIELD is None:
            raise DataError(
                f"to_sql can't read a struct in {self._dialect}. Leave ",
                Option("structs"),
                " out, and give each nested feature a column with its dotted name.",
            )
        return self._FIELD.format(struct, name=self.column(name), literal=self._literal(name))

    def operand(self, path: Sequence[str], values: Sequence[Value]) -> Operand:
        """Make a column, or a field inside one, ready to be compared with these values."""
        column = reduce(self.field, path[1:], self.column(path[0]))
        kind: Kind | None = None
        for value in values:  # Ints may stand among floats or decimals.
            kind = kind_of(value) if kind in (None, "int") else kind
        is_wide = any(isinstance(one, Decimal) and precision_of(one) > 18 for one in values)
        # A frame keeps whole numbers as floats when some are missing.
        if kind in (None, "int", "float") or (kind == "decimal" and self._HAS_DECIMAL_NAN):
            form = self._WITHOUT_NAN if kind else self._ANY_WITHOUT_NAN
            column = form.format(column, text=self._sql(exp.DataType.build("text")))
        return Operand(self._OPERANDS.get(kind, "{0}").format(column), column, kind, is_wide)

    def compared(self, operand: Operand, sign: str, bound: Value) -> str:
        """Compare an operand with a threshold, by `<`, `<=`, `>` or `>=`."""
        if (
            type(bound) is int
            and abs(bound) > 2**53
            and sign in BEFORE
            and operand.kind != "decimal"
        ):
            # Out here every float is whole, so the cut is also just after the int before.
            sign, bound = {"<": "<=", ">=": ">"}[sign], bound - 1
        # Beside floats, or next to minus infinity, a threshold may be an int that no float equals.
        if type(bound) is int and (operand.kind == "float" or bound <= -(2**1023)):
            bound = float_at_most(bound)
        return f"{operand.text} {sign} {self._bound(bound, sign in BEFORE)}"

    def categories(self, value: Value) -> list[str]:
        """List the ways that a category may be stored."""
        return [self.result(value)]

    def result(self, value: Value) -> str:
        """Spell a value so that it has its type with no column beside it."""
        literal = self._literal(value)
        is_bare = isinstance(value, float) and math.isfinite(value)
        return self._cast(literal, "double") if is_bare else literal

    def _bound(self, value: Value, is_before: bool = False) -> str:
        """Spell a threshold. One that can be spelled only roughly must still cut in its place."""
        return self._literal(value)

    def _literal(self, value: Value) -> str:
        match value:
            case str() | Enum() | UUID():
                return self._sql(exp.Literal.string(_checked_text(str(value))))
            case bool():
                return self._sql(exp.Boolean(this=value))
            case float() | Decimal() if value in INFINITIES:
                is_exact = isinstance(value, Decimal) and self._HAS_DECIMAL_NAN
                infinity = "'Infinity'" if value > 0 else "'-Infinity'"
                return self._cast(infinity, "decimal" if is_exact else "double")
            case float():  # With no exponent it would be a decimal, which may round differently.
                return text if "e" in (text := repr(value)) else f"{text}e0"
            case int() | Decimal():
                return in_full(value)
            case datetime():
                return self._moment(value)
            case date():
                return self._sql(exp.DateStrToDate(this=exp.Literal.string(value.isoformat())))
            case time():
                return self._cast(f"'{value}'", "time(6)")
            case timedelta():
                seconds = exp.Literal.string(in_seconds(value))
                return self._sql(exp.Interval(this=seconds, unit=exp.var("SECOND")))
            case _:
                assert_never(value)

    def _moment(self, moment: datetime) -> str:
        text = exp.Literal.string(moment.isoformat(" "))
        zone = exp.Literal.string("UTC") if moment.tzinfo else None
        # This form keeps the microseconds where a plain cast would not, but some dialects lack it.
        if "TIME_STR_TO_TIME" in self._sql(exp.TimeStrToTime(this=text.copy())):
            return self._sql(exp.cast(text, "timestamptz" if zone else "timestamp"))
        return self._sql(exp.TimeStrToTime(this=text, zone=zone))

    def _cast(self, literal: str, to: str) -> str:
        return self._sql(exp.cast(exp.Var(this=literal), to))

    def _sql(self, expression: exp.Expression) -> str:
        return self._generator.generate(expression, copy=False)

    def _unheld(self, value: Value) -> DataError:
        return DataError(
            f"The tree holds {describe(value)}, which no column in {self._dialect} can. Convert or"
            " drop such values in the samples, and train again."
        )


def unless(test: str) -> str:
    """Give a column, which stands as `{0}`, with NULL in the rows that pass a test."""
    return f"CASE WHEN {test} THEN NULL ELSE {{0}} END"


class WithNoNaN(Spelling):
    """A database whose columns can't hold a NaN."""

    _WITHOUT_NAN = _ANY_WITHOUT_NAN = "{0}"


def _checked_text(text: str) -> str:
    """Refuse the few characters that would cut a statement short, or that have no encoding."""
    if found := _NOT_TEXT.search(text):
        raise DataError(
            f"SQL can't hold the character {found[0]!r} in {describe(text)}. Remove it from the"
            " samples, and train again."
        )
    return text


def in_seconds(duration: timedelta) -> str:
    """Write a duration as its exact number of seconds."""
    whole, rest = divmod(abs(duration), timedelta(seconds=1))
    sign = "-" * (duration < timedelta())
    return f"{sign}{whole}.{rest.microseconds:06}".removesuffix(".000000")


def in_full(number: int | Decimal) -> str:
    """Write a number with no exponent, which would make it a float in many dialects."""
    if abs((exact := Decimal(number)).adjusted()) >= _MAX_DIGITS:
        raise DataError(
            f"{exact:.3E} has over {_MAX_DIGITS:,} digits in full, too many for SQL. Rescale it."
        )
    return f"{exact:f}"


def scale_of(number: Decimal) -> int:
    """Count the digits after the point."""
    return len(in_full(number).partition(".")[2])


def precision_of(number: Decimal) -> int:
    """Count the digits on both sides of the point."""
    return scale_of(number) + max(number.adjusted() + 1, 0)


def float_at_most(number: int) -> float:
    """Give the largest float that is no more than an int. It divides floats as the int does.

    >>> float_at_most(2**53 + 3) == 2**53 + 2
    True
    """
    if abs(number) > sys.float_info.max:
        return sys.float_info.max if number > 0 else -math.inf
    return near if (near := float(number)) <= number else math.nextafter(near, -math.inf)
