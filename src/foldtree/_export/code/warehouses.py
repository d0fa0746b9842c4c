"""The spelling of the data warehouses. It follows their manuals, since no test can run them."""

from datetime import datetime, time, timedelta
from decimal import Context, Decimal
from typing import ClassVar, Final, final
from uuid import UUID

from foldtree._core.values import Kind, Value
from foldtree._export.code.spelling import (
    INFINITIES,
    INT64,
    MICROSECOND,
    Spelling,
    WithNoNaN,
    in_full,
    in_seconds,
    unless,
)

_MILLISECOND: Final = timedelta(milliseconds=1)


@final
class Oracle(Spelling):
    """A cast reads a time in the session's format, and empty text is NULL. There is no TIME."""

    _WITHOUT_NAN = "NANVL({0}, NULL)"
    # The types 100 and 101 are BINARY_FLOAT and BINARY_DOUBLE.
    _ANY_WITHOUT_NAN = unless(
        "SUBSTR(DUMP({0}), 1, 7) IN ('Typ=100', 'Typ=101') AND UPPER(TO_CHAR({0})) = 'NAN'"
    )
    longest_list = 1_000

    def _literal(self, value: Value) -> str:
        match value:
            case "" | time():
                raise self._unheld(value)
            case bool():
                return f"{value:d}"
            case float() | Decimal() if value in INFINITIES:
                return f"{'-' * (value < 0)}BINARY_DOUBLE_INFINITY"
            case float() if value and not 1e-130 <= abs(value) < 1e126:  # No NUMBER holds it.
                return f"{value!r}d"
            case datetime():
                return f"TIMESTAMP '{value.replace(tzinfo=None)}{' +00:00' * bool(value.tzinfo)}'"
            case timedelta():
                return f"NUMTODSINTERVAL({in_seconds(value)}, 'SECOND')"
        return super()._literal(value)

    def _cast(self, literal: str, to: str) -> str:
        return f"TO_BINARY_DOUBLE({literal})"  # Only floats come here. DOUBLE PRECISION is decimal.


@final
class SQLServer(WithNoNaN):
    """Collations ignore trailing spaces, and most ignore case. There are no intervals."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {
        "text": "CAST(CAST({0} AS NVARCHAR(MAX)) AS VARBINARY(MAX))"
    }

    def categories(self, value: Value) -> list[str]:
        spelled = self.result(value)
        return [f"CAST({spelled} AS VARBINARY(MAX))" if isinstance(value, str) else spelled]

    def _literal(self, value: Value) -> str:
        if isinstance(value, timedelta) or value in INFINITIES:
            raise self._unheld(value)
        if isinstance(value, bool):
            return f"{value:d}"
        return "N" * isinstance(value, str) + super()._literal(value)


@final
class Trino(Spelling):
    """Text never stands for a UUID, and a duration is a whole number of milliseconds."""

    _OPERANDS: ClassVar[dict[Kind | None, str]] = {"uuid": "CAST({0} AS UUID)"}
    _WITHOUT_NAN = unless("IS_NAN({0})")
    _ANY_WITHOUT_NAN = unless("{0} <> {0}")
    _FIELD = "{0}.{name}"

    def categories(self, value: Value) -> list[str]:
        return [f"CAST('{value}' AS UUID)" if isinstance(value, UUID) else self.result(value)]

    def _bound(self, value: Value, is_before: bool = False) -> str:
        if isinstance(value, timedelta):
            value += -value % _MILLISECOND if is_before else -(value % _MILLISECOND)
        return self._literal(value)

    def _literal(self, value: Value) -> str:
        match value:
            case timedelta() if value % _MILLISECOND:
                raise self._unheld(value)
            case timedelta():
                seconds = Decimal(abs(value) // _MILLISECOND).scaleb(-3, Context())
                return f"INTERVAL {'-' * (value.days < 0)}'{seconds}' SECOND"
            case int() if value not in INT64:
                return f"DECIMAL '{in_full(value)}'"
        return super()._literal(value)


@final
class BigQuery(Spelling):
    """An interval counts whole units, and a bare number with a point is a float."""

    _WITHOUT_NAN = unless("IS_NAN({0})")
    _ANY_WITHOUT_NAN = unless("{0} <> {0}")
    _FIELD = "{0}.{name}"

    def _literal(self, value: Value) -> str:
        if isinstance(value, timedelta):
            return f"INTERVAL {value // MICROSECOND} MICROSECOND"
        if isinstance(value, Decimal) and value.is_finite():
            return f"BIGNUMERIC '{in_full(value)}'"
        return super()._literal(value)


@final
class Hive(Spelling):
    """Standard SQL, with structs."""

    _FIELD = "{0}.{name}"
