"""How each dialect of SQL names a column, spells a value and compares the two exactly."""

import math
import re
import sys
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import ClassVar, Final, NamedTuple, assert_never, final
from uuid import UUID

from sqlglot import Dialect, exp
from sqlglot.dialects import Dialects

from foldtree._core.errors import DataError, describe, suggest
from foldtree._core.values import Kind, Value, kind_of

_MAX_DIGITS: Final = 1_000
_NOT_TEXT: Final = re.compile("[\0\ud800-\udfff]")
_NOT_SQL: Final = frozenset({"", "dax", "prql", "solr", "tableau"})
_INT64: Final = range(-(2**63), 2**63)
_INFINITIES: Final = (math.inf, -math.inf)


class Operand(NamedTuple):
    """A column made ready to be compared, and what the tree's values show of its type."""

    text: str
    kind: Kind | None
    is_wide: bool
    """Whether its decimals are so long that it may have no digit to spare for a threshold."""


class Spelling:
    """Standard SQL, which sqlglot puts in a dialect's own words."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {}
    """What to make of a column of each kind, which stands as `{0}`, before it is compared."""

    def __init__(self, dialect: str, labels: Sequence[Value]) -> None:
        self._generator = Dialect.get_or_raise(dialect).generator()
        self._dialect, self._labels = dialect, labels

    def identity(self, name: str) -> object:
        """Give what two names must differ in to be two columns."""
        encoded = _checked_text(name).encode()
        return {"postgres": encoded[:63], "clickhouse": encoded}.get(self._dialect, encoded.lower())

    def column(self, name: str) -> str:
        """Name a column."""
        if not name:
            raise DataError(
                f"A feature is named '', which no column in {self._dialect} can be. Rename it."
            )
        return self._sql(exp.column(name, quoted=True))

    def operand(self, name: str, values: Sequence[Value]) -> Operand:
        """Make a column ready to be compared with these values."""
        kind: Kind | None = None
        for value in values:  # Ints may stand among floats or decimals.
            kind = kind_of(value) if kind in (None, "int") else kind
        is_wide = any(isinstance(one, Decimal) and _precision(one) > 18 for one in values)
        return Operand(self._OPERANDS.get(kind, "{0}").format(self.column(name)), kind, is_wide)

    def compared(self, operand: Operand, sign: str, bound: Value) -> str:
        """Test whether an operand is `>` or `<=` a threshold."""
        # Beside floats, or next to minus infinity, a threshold may be an int that no float equals.
        if type(bound) is int and (operand.kind == "float" or bound <= -(2**1023)):
            bound = _float_at_most(bound)
        return f"{operand.text} {sign} {self._bound(bound)}"

    def categories(self, value: Value) -> list[str]:
        """List the ways that a category may be stored."""
        return [self.result(value)]

    def result(self, value: Value) -> str:
        """Spell a value so that it has its type with no column beside it."""
        literal = self._literal(value)
        is_bare = isinstance(value, float) and math.isfinite(value)
        return self._cast(literal, "double") if is_bare else literal

    def _bound(self, value: Value) -> str:
        return self._literal(value)

    def _literal(self, value: Value) -> str:
        is_microsoft = self._dialect in ("tsql", "fabric")
        match value:
            case str() if is_microsoft:
                return self._sql(exp.National(this=_checked_text(value)))
            case str() | Enum() | UUID():
                return self._sql(exp.Literal.string(_checked_text(str(value))))
            case bool():
                return f"{value:d}" if is_microsoft else self._sql(exp.Boolean(this=value))
            case float() | Decimal() if value in _INFINITIES:
                is_exact = isinstance(value, Decimal) and self._dialect == "postgres"
                infinity = "'Infinity'" if value > 0 else "'-Infinity'"
                return self._cast(infinity, "decimal" if is_exact else "double")
            case float():  # With no exponent it would be a decimal, which may round differently.
                return text if "e" in (text := repr(value)) else f"{text}e0"
            case int() | Decimal():
                return _in_full(value)
            case datetime():
                return self._moment(value)
            case date():
                return self._sql(exp.DateStrToDate(this=exp.Literal.string(value.isoformat())))
            case time():
                return self._cast(f"'{value}'", "time(6)")
            case timedelta():
                seconds = exp.Literal.string(_seconds(value))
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


@final
class _SQLite(Spelling):
    """SQLite has only 64-bit ints, floats and text, and misreads a few floats."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {
        "decimal": "CAST({0} AS REAL)",
        "date": "SUBSTR({0}, 1, 10)",  # pandas stores a date with its midnight.
        "datetime": "REPLACE({0}, 'T', ' ')",
        "aware datetime": "REPLACE(REPLACE(REPLACE({0}, 'T', ' '), 'Z', ''), '+00:00', '')",
    }

    def column(self, name: str) -> str:
        # In double quotes, the name of a column that doesn't exist is silently taken for text.
        return f"`{name.replace('`', '``')}`"

    def categories(self, value: Value) -> list[str]:
        if isinstance(value, datetime | time):
            return _times_as_text(value)
        if isinstance(value, Decimal):
            # The column holds either the nearest float, or SQLite's own reading of the digits.
            near = float(value)
            is_plain = math.isinf(near) or _is_read_exactly(near)
            return [_real(near)] if is_plain else [_real(near), _in_full(value)]
        return [self._literal(value)]

    def result(self, value: Value) -> str:
        if isinstance(value, Decimal) or (type(value) is int and value not in _INT64):
            return f"'{Decimal(value)}'"
        return self._literal(value)

    def _bound(self, value: Value) -> str:
        first, *others = self.categories(value)
        return f"MAX({first}, {others[0]})" if others and isinstance(value, Decimal) else first

    def _literal(self, value: Value) -> str:
        match value:
            case bool():  # TRUE would mean a column of that name, if there were one.
                return f"{value:d}"
            case float():
                return _real(value)
            case int() if value not in _INT64:
                return _real(_float_at_most(value))
            case date() | time():
                return f"'{value}'"
            case timedelta():
                return _real(value.total_seconds())
        return super()._literal(value)


@final
class _DuckDB(Spelling):
    """A column and a threshold must fit one decimal of 38 digits, or they compare as floats."""

    def compared(self, operand: Operand, sign: str, bound: Value) -> str:
        if isinstance(bound, Decimal) and _scale(bound) and operand.is_wide:
            whole = f"TRUNC({operand.text})"
            return _in_two_parts(whole, f"{operand.text} - {whole}", sign, bound)
        return super().compared(operand, sign, bound)

    def _literal(self, value: Value) -> str:
        text = super()._literal(value)
        if isinstance(value, Decimal) and _scale(value) == _precision(value) == 38:
            return text.replace("0.", ".", 1)  # The zero would count as a 39th digit.
        return text


@final
class _Spark(Spelling):
    """Spark rounds a threshold to its column's scale, and fills in `${name}` even in quotes."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {"datetime": "CAST({0} AS TIMESTAMP_NTZ)"}

    def column(self, name: str) -> str:
        if "${" in name:
            raise DataError(
                f"The feature {describe(name)} has '${{' in its name, which {self._dialect} takes"
                " for a variable. Rename it."
            )
        return super().column(name)

    def compared(self, operand: Operand, sign: str, bound: Value) -> str:
        if isinstance(bound, Decimal) and (scale := _scale(bound)):
            column = operand.text
            if operand.is_wide:
                return _in_two_parts(f"{column} - {column} % 1", f"{column} % 1", sign, bound)
            operand = operand._replace(
                text=f"CAST(CEIL({column}, {scale}) AS DECIMAL(38, {scale}))"
            )
        return super().compared(operand, sign, bound)

    def categories(self, value: Value) -> list[str]:
        return _times_as_text(value) if isinstance(value, time) else super().categories(value)

    def _bound(self, value: Value) -> str:
        return _times_as_text(value)[0] if isinstance(value, time) else self._literal(value)

    def _literal(self, value: Value) -> str:
        if kind_of(value) == "datetime":  # A TIMESTAMP would move an hour that the clocks skip.
            return f"TIMESTAMP_NTZ '{value}'"
        if isinstance(value, time):
            return f"'{value}'"
        if isinstance(value, Decimal) and value.is_finite() and not _scale(value):
            # As an int it would claim ten digits, and round away as many of a column's decimals.
            return f"{_in_full(value)}BD" if value else "0.0"
        return super()._literal(value).replace("${", "$\\{")


@final
class _MySQL(Spelling):
    """Collations ignore case or trailing spaces, and times are shown in the session's zone."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {
        "text": "CAST(CONVERT({0} USING utf8mb4) AS BINARY)",
        # Only the number of seconds tells apart the two halves of an hour that the clocks repeat.
        "aware datetime": "COALESCE(CAST('1970-01-01' AS DATETIME(6))"
        " + INTERVAL NULLIF(UNIX_TIMESTAMP({0}), 0) SECOND, {0})",
    }

    def categories(self, value: Value) -> list[str]:
        if isinstance(value, str) and not value.isascii():  # The connection may not be in UTF-8.
            return [f"CONVERT({self._literal(value)} USING utf8mb4)"]
        return [self._literal(value)]

    def result(self, value: Value) -> str:
        if kind_of(value) == "aware datetime":
            return f"CONVERT_TZ({self._literal(value)}, '+00:00', @@session.time_zone)"
        return super().result(value)

    def _literal(self, value: Value) -> str:
        match value:
            case float() | Decimal() if value in _INFINITIES:  # It would be read as 0.
                raise self._unheld(value)
            case datetime():
                return f"CAST('{value.replace(tzinfo=None)}' AS DATETIME(6))"
            case timedelta() if abs(value) >= timedelta(hours=839):
                raise self._unheld(value)
            case timedelta():
                return f"SEC_TO_TIME({_seconds(value)})"
        return super()._literal(value)


@final
class _ClickHouse(Spelling):
    """A bare number with a point is a float, `toDate` stops at 1970, and every time has a zone."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {"datetime": "toString(toDateTime64({0}, 6))"}

    def categories(self, value: Value) -> list[str]:
        return [self._bound(value)]

    def result(self, value: Value) -> str:
        if isinstance(value, Decimal) and value.is_finite():  # A CASE can't mix scales.
            scale = max(_scale(one) for one in self._labels if isinstance(one, Decimal))
            return f"toDecimal256('{_in_full(value)}', {scale})"
        return super().result(value)

    def _bound(self, value: Value) -> str:
        if isinstance(value, datetime) and value.tzinfo is None:
            return _times_as_text(value)[0]
        return self._literal(value)

    def _literal(self, value: Value) -> str:
        match value:
            case Decimal() if value.is_finite():
                return f"toDecimal256('{_in_full(value)}', {_scale(value)})"
            case int() if value not in _INT64 and abs(value) < 2**255:
                return f"toInt256('{value}')"
            case date() if not isinstance(value, datetime):
                return f"toDate32('{value}')"
            case time():
                return f"CAST('{value}' AS Time64(6))"
            case timedelta():
                return self._literal(value.total_seconds())
        return super()._literal(value)


_SPELLINGS: Final[dict[str, type[Spelling]]] = {
    "sqlite": _SQLite,
    "duckdb": _DuckDB,
    "postgres": Spelling,
    "mysql": _MySQL,
    "clickhouse": _ClickHouse,
    "spark": _Spark,
    "databricks": _Spark,
}


def spelling_for(dialect: object, labels: Sequence[Value]) -> Spelling:
    """Find a dialect by its name, in any case, for a tree that gives these labels."""
    known = [*_SPELLINGS, *(one.value for one in Dialects if one.value not in _NOT_SQL)]
    name = dialect.lower() if isinstance(dialect, str) else ""
    if (name := {"postgresql": "postgres", "mariadb": "mysql"}.get(name, name)) not in known:
        raise DataError(f"There is no dialect {describe(dialect)}. {suggest(name, known)}")
    return _SPELLINGS.get(name, Spelling)(name, labels)


def _checked_text(text: str) -> str:
    """Refuse the few characters that would cut a statement short, or that have no encoding."""
    if found := _NOT_TEXT.search(text):
        raise DataError(
            f"SQL can't hold the character {found[0]!r} in {describe(text)}. Remove it from the"
            " samples, and train again."
        )
    return text


def _times_as_text(value: datetime | time) -> list[str]:
    """Spell a time with 6, 3 and 0 decimals. The others are prefixes, and so sort no later."""
    full = value.replace(tzinfo=None).isoformat(timespec="microseconds").replace("T", " ")
    sizes = (len(full), len(full) - 3, len(full) - 7)
    return [f"'{full[:size]}'" for size in sizes if not full[size:].strip(".0")]


def _seconds(duration: timedelta) -> str:
    whole, rest = divmod(abs(duration), timedelta(seconds=1))
    sign = "-" * (duration < timedelta())
    return f"{sign}{whole}.{rest.microseconds:06}".removesuffix(".000000")


def _in_full(number: int | Decimal) -> str:
    """Write a number with no exponent, which would make it a float in many dialects."""
    if abs((exact := Decimal(number)).adjusted()) >= _MAX_DIGITS:
        raise DataError(
            f"{exact:.3E} has over {_MAX_DIGITS:,} digits in full, too many for SQL. Rescale it."
        )
    return f"{exact:f}"


def _scale(number: Decimal) -> int:
    return len(_in_full(number).partition(".")[2])


def _precision(number: Decimal) -> int:
    return _scale(number) + max(number.adjusted() + 1, 0)


def _in_two_parts(whole: str, fraction: str, sign: str, bound: Decimal) -> str:
    """Compare what is before the point, then what is after it. Each fits in 38 digits."""
    # No column has more decimals than 38, so rounding down to them changes no answer.
    floored = math.floor(Fraction(bound) * 10**38)
    (units, rest), minus = divmod(abs(floored), 10**38), "-" * (floored < 0)
    after = (
        f"CAST({fraction} AS DECIMAL(38, 38)) {sign} CAST('{minus}0.{rest:038}' AS DECIMAL(38, 38))"
    )
    before = f"{minus}{units}"
    return f"({whole} {sign[0]} {before} OR {whole} = {before} AND {after})"


def _real(number: float) -> str:
    """Spell a float for SQLite: where it might be misread, as an int scaled by powers of two."""
    if math.isinf(number):
        return "9e999" if number > 0 else "-9e999"
    if _is_read_exactly(number):
        return repr(number)
    fraction, exponent = math.frexp(number)
    whole, (steps, rest) = int(fraction * 2**53), divmod(abs(exponent - 53), 62)
    factors = [f"CAST({whole} AS REAL)", *[str(2**62)] * steps, str(2**rest)]
    return f"({(' * ' if exponent > 53 else ' / ').join(factors)})"


def _float_at_most(number: int) -> float:
    """Give the largest float that is no more than an int. It divides floats as the int does.

    >>> _float_at_most(2**53 + 3) == 2**53 + 2
    True
    """
    if abs(number) > sys.float_info.max:
        return sys.float_info.max if number > 0 else -math.inf
    return near if (near := float(number)) <= number else math.nextafter(near, -math.inf)


def _is_read_exactly(number: float) -> bool:
    """Say whether a finite float's shortest decimal survives a reader that rounds twice.

    SQLite scales a literal's digits by a power of ten, in the widest float that the machine has.
    That is one step off if either factor is inexact, or if the result is all but midway.

    >>> _is_read_exactly(2.45), _is_read_exactly(19.2350835)
    (True, False)
    """
    _, digits, exponent = Decimal(repr(number)).as_tuple()
    if len(digits) > 15 or not -22 <= int(exponent) <= 3:
        return False
    exact = Fraction(repr(number))
    return float(exact - exact / 2**61) == number == float(exact + exact / 2**61)
