"""The dialects of SQL by name, and the spelling of those that run beside Python."""

import math
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import ClassVar, Final, final

from sqlglot import Dialects

from foldtree._core.errors import DataError, describe, suggest
from foldtree._core.values import Kind, Value, kind_of
from foldtree._export.code.spelling import (
    BEFORE,
    INFINITIES,
    INT64,
    MICROSECOND,
    Operand,
    Spelling,
    WithNoNaN,
    float_at_most,
    in_full,
    in_seconds,
    precision_of,
    scale_of,
    unless,
)
from foldtree._export.code.warehouses import BigQuery, Hive, Oracle, SQLServer, Trino

_NOT_SQL: Final = frozenset({"", "dax", "prql", "solr", "tableau"})


@final
class _SQLite(WithNoNaN):
    """SQLite has only 64-bit ints, floats and text, and misreads a few floats."""

    _ZONE: Final = "LTRIM(SUBSTR({0}, 20), '.0123456789')"
    _OPERANDS: ClassVar[dict[Kind | None, str]] = {
        "decimal": "CAST({0} AS REAL)",
        "date": "SUBSTR({0}, 1, 10)",  # pandas stores a date with its midnight.
        "datetime": "REPLACE({0}, 'T', ' ')",
        # DATETIME moves a time to UTC but loses its decimals, so they are cut out and put back.
        "aware datetime": f"(DATETIME(SUBSTR({{0}}, 1, 19) || {_ZONE})"
        f" || REPLACE(SUBSTR({{0}}, 20), {_ZONE}, ''))",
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
            return [_real(near)] if is_plain else [_real(near), in_full(value)]
        return [self._literal(value)]

    def result(self, value: Value) -> str:
        if isinstance(value, Decimal) or (type(value) is int and value not in INT64):
            return f"'{Decimal(value)}'"
        return self._literal(value)

    def _bound(self, value: Value, is_before: bool = False) -> str:
        spellings = self.categories(value)
        if len(spellings) > 1 and isinstance(value, Decimal):
            return f"{'MIN' if is_before else 'MAX'}({', '.join(spellings)})"
        return spellings[-1 if is_before else 0]

    def _literal(self, value: Value) -> str:
        match value:
            case bool():  # TRUE would mean a column of that name, if there were one.
                return f"{value:d}"
            case float():
                return _real(value)
            case int() if value not in INT64:
                return _real(float_at_most(value))
            case date() | time():
                return f"'{value}'"
            case timedelta():
                return _real(value.total_seconds())
        return super()._literal(value)


@final
class _DuckDB(Spelling):
    """A column and a threshold must fit one decimal of 38 digits, or they compare as floats."""

    _WITHOUT_NAN = "NULLIF({0}, 'NaN'::DOUBLE)"
    _ANY_WITHOUT_NAN = unless(
        "TYPEOF({0}) IN ('FLOAT', 'DOUBLE') AND CAST({0} AS TEXT) IN ('nan', '-nan')"
    )
    _FIELD = "({0}).{name}"

    def compared(self, operand: Operand, sign: str, bound: Value) -> str:
        if isinstance(bound, Decimal) and scale_of(bound) and operand.is_wide:
            whole = f"TRUNC({operand.text})"
            return _in_two_parts(whole, f"{operand.text} - {whole}", sign, bound)
        return super().compared(operand, sign, bound)

    def _literal(self, value: Value) -> str:
        text = super()._literal(value)
        if isinstance(value, Decimal) and scale_of(value) == precision_of(value) == 38:
            return text.replace("0.", ".", 1)  # The zero would count as a 39th digit.
        return text


@final
class _Spark(Spelling):
    """Spark rounds a threshold to its column's scale, and fills in `${name}` even in quotes."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {"datetime": "CAST({0} AS TIMESTAMP_NTZ)"}
    _WITHOUT_NAN = unless("ISNAN({0})")
    _ANY_WITHOUT_NAN = unless("TYPEOF({0}) IN ('float', 'double') AND CAST({0} AS STRING) = 'NaN'")
    _FIELD = "{0}.{name}"

    def column(self, name: str) -> str:
        if "${" in name:
            raise DataError(
                f"The feature {describe(name)} has '${{' in its name, which {self._dialect} takes"
                " for a variable. Rename it."
            )
        return super().column(name)

    def compared(self, operand: Operand, sign: str, bound: Value) -> str:
        if isinstance(bound, Decimal) and (scale := scale_of(bound)):
            column = operand.text
            if operand.is_wide:
                return _in_two_parts(f"{column} - {column} % 1", f"{column} % 1", sign, bound)
            rounded = f"{'FLOOR' if sign in BEFORE else 'CEIL'}({column}, {scale})"
            operand = operand._replace(text=f"CAST({rounded} AS DECIMAL(38, {scale}))")
        return super().compared(operand, sign, bound)

    def categories(self, value: Value) -> list[str]:
        return _times_as_text(value) if isinstance(value, time) else super().categories(value)

    def _bound(self, value: Value, is_before: bool = False) -> str:
        return (
            self.categories(value)[-is_before] if isinstance(value, time) else self._literal(value)
        )

    def _literal(self, value: Value) -> str:
        if kind_of(value) == "datetime":  # A TIMESTAMP would move an hour that the clocks skip.
            return f"TIMESTAMP_NTZ '{value}'"
        if isinstance(value, time):
            return f"'{value}'"
        if isinstance(value, Decimal) and value.is_finite() and not scale_of(value):
            # As an int it would claim ten digits, and round away as many of a column's decimals.
            return f"{in_full(value)}BD" if value else "0.0"
        return super()._literal(value).replace("${", "$\\{")


@final
class _MySQL(WithNoNaN):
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
            case float() | Decimal() if value in INFINITIES:  # It would be read as 0.
                raise self._unheld(value)
            case datetime():
                return f"CAST('{value.replace(tzinfo=None)}' AS DATETIME(6))"
            case timedelta() if abs(value) >= timedelta(hours=839):
                raise self._unheld(value)
            case timedelta():
                return f"SEC_TO_TIME({in_seconds(value)})"
        return super()._literal(value)


@final
class _ClickHouse(Spelling):
    """A bare number with a point is a float, `toDate` stops at 1970, and every time has a zone."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {"datetime": "toString(toDateTime64({0}, 6))"}
    _WITHOUT_NAN = "if(isNaN({0}), NULL, {0})"
    _ANY_WITHOUT_NAN = "if({0} = {0}, {0}, NULL)"
    _FIELD = "tupleElement({0}, {literal})"

    def categories(self, value: Value) -> list[str]:
        return [self._bound(value)]

    def result(self, value: Value) -> str:
        if isinstance(value, Decimal) and value.is_finite():  # A CASE can't mix scales.
            scale = max(scale_of(one) for one in self._labels if isinstance(one, Decimal))
            return f"toDecimal256('{in_full(value)}', {scale})"
        return super().result(value)

    def _bound(self, value: Value, is_before: bool = False) -> str:
        if isinstance(value, datetime) and value.tzinfo is None:
            return _times_as_text(value)[0]
        return self._literal(value)

    def _literal(self, value: Value) -> str:
        match value:
            case Decimal() if value.is_finite():
                return f"toDecimal256('{in_full(value)}', {scale_of(value)})"
            case int() if value not in INT64 and abs(value) < 2**255:
                return f"toInt256('{value}')"
            case date() if not isinstance(value, datetime):
                return f"toDate32('{value}')"
            case time():
                return f"CAST('{value}' AS Time64(6))"
            case timedelta():
                return self._literal(value.total_seconds())
        return super()._literal(value)


@final
class _Postgres(Spelling):
    """A NaN equals itself. One that is NUMERIC leaves a column of ints or floats exact."""

    _WITHOUT_NAN = "NULLIF({0}, 'NaN'::NUMERIC)"
    _ANY_WITHOUT_NAN = unless(
        "CAST(PG_TYPEOF({0}) AS TEXT) IN ('real', 'double precision', 'numeric')"
        " AND CAST({0} AS TEXT) = 'NaN'"
    )
    _HAS_DECIMAL_NAN = True
    _FIELD = "({0}).{name}"


@final
class _Polars(Spelling):
    """polars rounds a number to a narrow column's type, and spells no negative interval."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {
        "float": "CAST({0} AS DOUBLE)",
        "datetime": "CAST({0} AS TIMESTAMP)",
        "aware datetime": "CAST({0} AS TIMESTAMP)",  # This gives the time in UTC.
        "timedelta": "CAST({0} AS INTERVAL)",
    }
    _WITHOUT_NAN = "NULLIF({0}, 'NaN'::DOUBLE)"
    _ANY_WITHOUT_NAN = "NULLIF(CAST({0} AS TEXT), 'NaN')"
    _FIELD = "{0}.{name}"

    def categories(self, value: Value) -> list[str]:
        return [self._bound(value) if isinstance(value, datetime) else self.result(value)]

    def _bound(self, value: Value, is_before: bool = False) -> str:
        if isinstance(value, Decimal) and value.is_finite() and precision_of(value) > 38:
            # No column has more digits than 38, so rounding to them this way changes no answer.
            value = Context(38, ROUND_CEILING if is_before else ROUND_FLOOR, Emin=-1).plus(value)
        return self._literal(value.replace(tzinfo=None) if isinstance(value, datetime) else value)

    def _literal(self, value: Value) -> str:
        match value:
            case timedelta() if value // MICROSECOND not in INT64:
                raise self._unheld(value)
            case timedelta():
                return f"CAST({value // MICROSECOND} AS INTERVAL)"
            case time():
                return f"CAST('{value}' AS TIME)"
        return super()._literal(value)


_SPELLINGS: Final[dict[str, type[Spelling]]] = {
    "sqlite": _SQLite,
    "duckdb": _DuckDB,
    "postgres": _Postgres,
    "mysql": _MySQL,
    "clickhouse": _ClickHouse,
    "spark": _Spark,
    "databricks": _Spark,
    "polars": _Polars,
    "bigquery": BigQuery,
    "oracle": Oracle,
    **dict.fromkeys(["tsql", "fabric"], SQLServer),
    **dict.fromkeys(["trino", "presto", "athena", "dune"], Trino),
    **dict.fromkeys(["hive", "spark2"], Hive),
    **dict.fromkeys(["exasol", "teradata"], WithNoNaN),
}


def spelling_for(dialect: object, labels: Sequence[Value]) -> Spelling:
    """Find a dialect by its name, in any case, for a tree that gives these labels."""
    known = [*_SPELLINGS, *(one.value for one in Dialects if one.value not in _NOT_SQL)]
    name = dialect.lower() if isinstance(dialect, str) else ""
    if (name := {"postgresql": "postgres", "mariadb": "mysql"}.get(name, name)) not in known:
        raise DataError(f"There is no dialect {describe(dialect)}. {suggest(name, known)}")
    return _SPELLINGS.get(name, Spelling)(name, labels)


def _times_as_text(value: datetime | time) -> list[str]:
    """Spell a time with 6, 3 and 0 decimals. The others are prefixes, and so sort no later."""
    full = value.replace(tzinfo=None).isoformat(timespec="microseconds").replace("T", " ")
    sizes = (len(full), len(full) - 3, len(full) - 7)
    return [f"'{full[:size]}'" for size in sizes if not full[size:].strip(".0")]


def _in_two_parts(whole: str, fraction: str, sign: str, bound: Decimal) -> str:
    """Compare what is before the point, then what is after it. Each fits in 38 digits."""
    # No column has more decimals than 38, so rounding to them this way changes no answer.
    rounded = (math.ceil if sign in BEFORE else math.floor)(Fraction(bound) * 10**38)
    (units, rest), minus = divmod(abs(rounded), 10**38), "-" * (rounded < 0)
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
