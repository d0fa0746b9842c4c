"""What exports must answer, and real databases that store values as the manual says."""

import io
import json
import math
import sqlite3
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache
from random import Random
from uuid import UUID
from zoneinfo import ZoneInfo

import foldtree as ft
from foldtree import regression
from foldtree._core.values import kind_of, plain
from tests.strategies import probes

ZONE = "America/New_York"
"""No answer may depend on the session's zone, so it is one whose clocks change."""


def bare(value):
    return value.value if isinstance(value, Enum) else plain(value)


class Database:
    """A connection, and one temporary table at a time."""

    quote = '"'
    types = {  # noqa: RUF012
        "text": "TEXT",
        "bool": "BOOLEAN",
        "int": "BIGINT",
        "float": "DOUBLE PRECISION",
        "decimal": "DECIMAL(38, 6)",
        "date": "DATE",
        "datetime": "TIMESTAMP",
        "aware datetime": "TIMESTAMPTZ",
        "time": "TIME",
        "timedelta": "INTERVAL",
        "uuid": "UUID",
    }

    def can_name(self, name):
        return bool(name)

    def can_spell(self, value):
        """Say whether the manual lets a tree hold a value, as a label above all."""
        return True

    def can_hold(self, value, kind):
        if value is None or kind not in ("int", "float", "decimal"):
            return True
        if kind == "int":
            return -(2**63) <= value < 2**63
        if kind == "float":
            return isinstance(value, float) or (abs(value) < 2**1023 and float(value) == value)
        return abs(value) < 10**9 and value == round(value, 6)

    def stored(self, value):
        return value

    def as_result(self, label):
        return str(label) if isinstance(label, UUID) else label

    def execute(self, statement, *cells):
        return self.connection.execute(statement, *cells)

    def slot(self, number, declared):
        return "?"

    def columns(self, types):
        mark = self.quote
        named = [f"{mark}{name.replace(mark, mark * 2)}{mark} {one}" for name, one in types.items()]
        return ", ".join(["place_ INT", *named])

    def run(self, expression, types, rows):
        """Fill a table with rows of stored values, and evaluate an expression on each."""
        self.fill(types, rows)
        return self.select(expression)

    def fill(self, types, rows):
        self.execute("DROP TABLE IF EXISTS probe")
        self.execute(f"CREATE TEMPORARY TABLE probe ({self.columns(types)})")
        declared = ["INT", *types.values()]
        for start in range(0, len(rows), 200):
            batch = [[start + at, *row] for at, row in enumerate(rows[start : start + 200])]
            slots = [self.slot(at, one) for at, one in enumerate(declared * len(batch), 1)]
            starts = range(0, len(slots), len(declared))
            values = ", ".join(f"({', '.join(slots[at : at + len(declared)])})" for at in starts)
            self.execute(f"INSERT INTO probe VALUES {values}", [x for row in batch for x in row])

    def select(self, expression, source="probe"):
        query = f"SELECT {expression} AS answer_ FROM {source} ORDER BY place_"
        return [row[0] for row in self.execute(query).fetchall()]

    def check(self, tree, rows=None, kinds=None):
        """Assert that SQL agrees with the library on the rows that such columns can hold."""
        near = probes(tree)
        if rows is None:
            rows = [{name: value} for name, values in near.items() for value in values] + [{}]
        kinds = {name: (kinds or {}).get(name) or kind_in(near[name]) for name in near}
        rows = [
            row
            for row in rows
            if all(self.can_hold(bare(row.get(name)), kind) for name, kind in kinds.items())
        ]
        types = {name: self.types[kind] for name, kind in kinds.items()}
        self.fill(types, [[self.stored(bare(row.get(name))) for name in kinds] for row in rows])
        for options, expected in expectations(tree, rows):
            sql = ft.to_sql(tree, dialect=self.dialect, **options)
            if len(sql) > 10_000 and self.dialect == "clickhouse" and "leaf" not in options:
                continue  # It takes seconds to plan each, and the leaf pins the whole route.
            assert self.select(sql) == list(map(self.as_result, expected)), sql[:2000]


class SQLite(Database):
    dialect = "sqlite"

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")
        self.types = self.types | {"time": "TEXT", "timedelta": "REAL", "uuid": "TEXT"}

    def can_spell(self, value):
        return not isinstance(value, timedelta) or abs(value.days) < 100 * 365

    def stored(self, value):
        if isinstance(value, timedelta):
            return value.total_seconds()
        if not isinstance(value, Decimal | date | time | UUID):
            return value
        return str(value.astimezone(UTC) if kind_of(value) == "aware datetime" else value)

    def as_result(self, label):
        is_huge = type(label) is int and not self.can_hold(label, "int")
        return str(label) if is_huge else self.stored(label)


class DuckDB(Database):
    dialect = "duckdb"

    def __init__(self):
        import duckdb

        self.connection = duckdb.connect(config={"threads": 1})
        self.execute(f"SET TIME ZONE '{ZONE}'")

    def can_spell(self, value):
        return is_modest(value)

    def slot(self, number, declared):
        return f"?::{declared}"  # It would give each column of VALUES a type of its own.


class Postgres(Database):
    dialect = "postgres"

    def __init__(self, dsn):
        import psycopg

        self.connection = psycopg.connect(dsn, autocommit=True, cursor_factory=psycopg.RawCursor)
        self.execute("SET jit = off")
        self.execute(f"SET TIME ZONE '{ZONE}'")

    def slot(self, number, declared):
        return f"${number}"


class MariaDB(Database):
    """Its session is in the server's own zone, which should be `ZONE`."""

    dialect, quote = "mysql", "`"

    def __init__(self, dsn):
        import pymysql

        given = dict(part.split("=") for part in dsn.split())
        self.connection = pymysql.connect(**given | {"port": int(given["port"])}, autocommit=True)
        self.execute("CREATE DATABASE IF NOT EXISTS foldtree CHARACTER SET utf8mb4")
        self.execute("USE foldtree")
        self.types = self.types | {
            "datetime": "DATETIME(6)",
            "aware datetime": "TIMESTAMP(6) NULL",
            "time": "TIME(6)",
            "timedelta": "TIME(6)",
            "uuid": "CHAR(36)",
        }

    def can_name(self, name):
        return bool(name) and not name[-1].isspace() and max(name) <= "\uffff"

    def can_spell(self, value):
        if type(value) is int and value < -sys.float_info.max:  # Only minus infinity lies below.
            return False
        return is_modest(value) and self.can_hold(value, None)

    def can_hold(self, value, kind):
        if kind_of(value) == "aware datetime":
            return 1970 < value.year < 2038
        if isinstance(value, timedelta):
            return abs(value) < timedelta(hours=838)
        return value not in (math.inf, -math.inf) and super().can_hold(value, kind)

    def as_result(self, label):
        if isinstance(label, time):  # The driver gives every TIME as a duration.
            return datetime.combine(date.min, label) - datetime.min
        if kind_of(label) == "aware datetime":
            return label.astimezone(ZoneInfo(ZONE)).replace(tzinfo=None)
        return super().as_result(label)

    def execute(self, statement, *cells):
        (cursor := self.connection.cursor()).execute(statement, *cells)
        return cursor

    def slot(self, number, declared):
        return "%s"

    def fill(self, types, rows):
        self.execute("SET time_zone = '+00:00'")
        as_sent = [[as_clock(x) if isinstance(x, timedelta) else x for x in row] for row in rows]
        super().fill(types, as_sent)
        self.execute("SET time_zone = 'SYSTEM'")


def as_clock(duration):
    """Spell a duration as a TIME. The driver's own spelling is wrong for negative fractions."""
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    return f"{'-' * (duration.days < 0)}{hours}:{(datetime.min + rest):%M:%S.%f}"


class ClickHouse(Database):
    dialect = "clickhouse"

    def __init__(self):
        from chdb.session import Session

        self.connection = Session()
        self.execute(f"SET session_timezone = '{ZONE}', data_type_default_nullable = 1")
        self.execute("SET max_threads = 1, precise_float_parsing = 1")
        self.types = self.types | {
            "date": "Date32",
            "datetime": "DateTime64(6, 'UTC')",
            "aware datetime": "DateTime64(6, 'Asia/Tokyo')",
            "time": "Time64(6)",
            "timedelta": "Float64",
        }

    def can_spell(self, value):
        return is_modest(value) and SQLite.can_spell(self, value)

    def stored(self, value):
        if kind_of(value) == "aware datetime":
            return value.isoformat()
        return value.total_seconds() if isinstance(value, timedelta) else value

    def as_result(self, label):
        return label.total_seconds() if isinstance(label, timedelta) else super().as_result(label)

    def execute(self, statement):
        return self.connection.query(statement, "JSONCompactEachRow").bytes().splitlines()

    def fill(self, types, rows):
        """Send every cell as text in hexadecimal, so that no quoting of ours is trusted."""
        self.execute("DROP TABLE IF EXISTS probe")
        named = {name.replace("\\", "\\\\"): declared for name, declared in types.items()}
        self.execute(f"CREATE TEMPORARY TABLE probe ({self.columns(named)})")
        casts = [
            f"CAST(unhex(c{at}), 'Nullable({one.replace(chr(39), chr(39) * 2)})')"
            for at, one in enumerate(types.values())
        ]
        shape = ", ".join(["n Int32", *(f"c{at} Nullable(String)" for at in range(len(types)))])
        cells = [[None if x is None else str(x).encode().hex() for x in row] for row in rows]
        data = "\n".join(json.dumps([at, *row]) for at, row in enumerate(cells))
        self.execute(
            f"INSERT INTO probe SELECT {', '.join(['n', *casts])}"
            f" FROM format(JSONCompactEachRow, '{shape}', '{data}')"
        )

    def select(self, expression, source="probe"):
        self.execute("SET max_query_size = 10000000")
        inner = f"SELECT place_, {expression} AS a FROM {source}"
        lines = self.execute(f"SELECT toTypeName(a), toString(a) FROM ({inner}) ORDER BY place_")
        return [self._read(*json.loads(line)) for line in lines]

    def _read(self, declared, text):
        readers = {
            "'UTC'": lambda text: datetime.fromisoformat(text).replace(tzinfo=UTC),
            "DateTime": datetime.fromisoformat,
            "Date": date.fromisoformat,
            "Time": time.fromisoformat,
            "Decimal": Decimal,
            "Float": float,
            "Int": int,
            "Bool": "true".__eq__,
            "": str,
        }
        read = next(read for word, read in readers.items() if word in declared)
        return None if text is None else read(text)


class Polars(Database):
    """A lazy frame, whose types go by their names in SQL."""

    dialect = "polars"

    def __init__(self):
        self.connection = io.StringIO()  # There is nothing to close.
        self.types = self.types | {"uuid": "TEXT"}

    def can_spell(self, value):
        return is_modest(value) and not (isinstance(value, timedelta) and abs(value.days) > 10**8)

    def can_hold(self, value, kind):
        return self.can_spell(value) and super().can_hold(value, kind)

    def stored(self, value):
        return str(value) if isinstance(value, UUID) else value

    def fill(self, types, rows):
        import polars as pl

        own = {"TEXT": pl.String, "BOOLEAN": pl.Boolean, "BIGINT": pl.Int64, "REAL": pl.Float32}
        own |= {"DOUBLE PRECISION": pl.Float64, "DATE": pl.Date, "TIME": pl.Time}
        own |= {"TIMESTAMP": pl.Datetime(), "TIMESTAMPTZ": pl.Datetime(time_zone=ZONE)}
        own |= {
            "INTERVAL": pl.Duration(),
            **{f"DECIMAL(38, {n})": pl.Decimal(38, n) for n in range(39)},
        }
        columns = [
            pl.Series(name, [row[at] for row in rows], own[declared], strict=False)
            for at, (name, declared) in enumerate(types.items())
        ]
        self.frame = pl.LazyFrame([pl.Series("place_", range(len(rows))), *columns])

    def select(self, expression):
        import polars as pl

        return (
            self.frame.with_columns(answer_=pl.sql_expr(expression)).collect()["answer_"].to_list()
        )


def is_modest(value):
    """Say whether a value is anything but a Decimal that is infinite, or has very many digits."""
    return type(value) is not Decimal or (value.is_finite() and value.as_tuple().exponent > -20)


def kind_in(values):
    kinds = {kind_of(bare(value)) for value in values} - {None}
    return "float" if "float" in kinds else next(iter(kinds), "int")


def expectations(tree, rows):
    """Yield each set of options for an export, with what it must answer for these rows."""
    is_labels = isinstance(tree, ft.Split | ft.Leaf)
    module = ft if is_labels else regression
    found = list(map(module.predictor(tree), rows))
    reached = [isinstance(one, module.Predicted) for one in found]

    def where_reached(results):
        return [one if is_sure else None for one, is_sure in zip(results, reached, strict=True)]

    guesses = [bare(module.best_guess(one)) for one in found]
    yield {}, guesses
    yield {"fallback": False}, where_reached(guesses)
    yield {"leaf": True}, [getattr(one, "leaf", None) for one in found]
    for label in tree.counts.labels[-1:] if is_labels else ():
        shares = [one.counts.probabilities[label] for one in found]
        yield {"probability": label}, shares
        yield {"probability": label, "fallback": False}, where_reached(shares)


@cache
def noisy_tree_and_rows(splits):
    """Grow a tree of some hundreds of nodes, and draw rows with values that it never saw."""
    generator = Random(0)
    pools = {"a": [*"uvwx", None], "b": [*"pqr"], "c": [*range(9), None], "d": [0.5, 1.5, 2.25]}

    def row(extras):
        return {name: generator.choice(pool + extras.get(name, [])) for name, pool in pools.items()}

    samples = [ft.Sample(row({}), generator.choice("abc")) for _ in range(200)]
    new = {"a": ["z"], "b": ["z", None], "c": [-1, 20], "d": [1.0, None]}
    return ft.build(samples, splits=splits), [row(new) for _ in range(500)]
