"""What exports must answer, and real databases that store values as the manual says."""

import sqlite3
from datetime import UTC, date
from decimal import Decimal
from enum import Enum
from functools import cache
from random import Random

import foldtree as ft
from foldtree._core.values import kind_of, plain
from tests.strategies import probes

TYPES = {
    "text": "TEXT",
    "bool": "BOOLEAN",
    "int": "BIGINT",
    "float": "DOUBLE PRECISION",
    "decimal": "DECIMAL(38, 6)",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    "aware datetime": "TIMESTAMPTZ",
}


def bare(value):
    return value.value if isinstance(value, Enum) else plain(value)


class Database:
    """A connection, and one temporary table at a time."""

    def __init__(self, dialect, dsn=None):
        self.dialect = dialect
        if dialect == "sqlite":
            self.connection = sqlite3.connect(":memory:")
            return
        if dialect == "duckdb":
            import duckdb

            self.connection = duckdb.connect(config={"threads": 1})
        else:
            import psycopg

            self.connection = psycopg.connect(
                dsn, autocommit=True, cursor_factory=psycopg.RawCursor
            )
            self.connection.execute("SET jit = off")
        # No answer may depend on the session's zone.
        self.connection.execute("SET TIME ZONE 'Asia/Kolkata'")

    def can_hold(self, value, kind):
        if value is None or kind not in ("int", "float", "decimal"):
            return True
        if kind == "int":
            return -(2**63) <= value < 2**63
        if kind == "float":
            return isinstance(value, float) or (abs(value) < 2**1023 and float(value) == value)
        return abs(value) < 10**9 and value == round(value, 6)

    def stored(self, value):
        if self.dialect != "sqlite" or not isinstance(value, Decimal | date):
            return value
        return str(value.astimezone(UTC) if kind_of(value) == "aware datetime" else value)

    def run(self, expression, types, rows):
        """Fill a table with rows of stored values, and evaluate an expression on each."""
        names = [f""""{name.replace('"', '""')}" {declared}""" for name, declared in types.items()]
        self.connection.execute("DROP TABLE IF EXISTS probe")
        self.connection.execute(f"CREATE TEMP TABLE probe ({', '.join(['place_ INT', *names])})")
        width = len(types) + 1
        for start in range(0, len(rows), 200):
            batch = [[start + at, *row] for at, row in enumerate(rows[start : start + 200])]
            slots = ", ".join(
                f"({', '.join(self._slot(at * width + one + 1) for one in range(width))})"
                for at in range(len(batch))
            )
            if self.dialect == "duckdb":  # It would give each column of VALUES a type of its own.
                casts = iter(["INT", *types.values()] * len(batch))
                slots = "".join(
                    part + (f"?::{cast}" if (cast := next(casts, None)) else "")
                    for part in slots.split("?")
                )
            cells = [cell for row in batch for cell in row]
            self.connection.execute(f"INSERT INTO probe VALUES {slots}", cells)
        query = f"SELECT {expression} AS answer_ FROM probe"
        order = "ORDER BY place_"
        return [row[0] for row in self.connection.execute(f"{query} {order}").fetchall()]

    def _slot(self, number):
        return f"${number}" if self.dialect == "postgres" else "?"

    def check(self, tree, rows=None, kinds=None):
        """Assert that SQL agrees with `predict` on the rows that such columns can hold."""
        near = probes(tree)
        if rows is None:
            rows = [{name: value} for name, values in near.items() for value in values] + [{}]
        kinds = {name: (kinds or {}).get(name) or kind_in(near[name]) for name in near}
        rows = [
            row
            for row in rows
            if all(self.can_hold(bare(row.get(name)), kind) for name, kind in kinds.items())
        ]
        types = {name: TYPES[kind] for name, kind in kinds.items()}
        cells = [[self.stored(bare(row.get(name))) for name in kinds] for row in rows]
        predictions = list(map(ft.predictor(tree), rows))
        for fallback in (True, False):
            sql = ft.to_sql(tree, dialect=self.dialect, fallback=fallback)
            expected = [expected_of(one, fallback) for one in predictions]
            assert self.run(sql, types, cells) == list(map(self._as_result, expected)), sql[:2000]

    def _as_result(self, label):
        is_huge = type(label) is int and not self.can_hold(label, "int")
        return str(label) if is_huge and self.dialect == "sqlite" else self.stored(label)


def kind_in(values):
    kinds = {kind_of(bare(value)) for value in values} - {None}
    return "float" if "float" in kinds else next(iter(kinds), "int")


def expected_of(prediction, fallback):
    """Give what an export must answer."""
    is_given = fallback or isinstance(prediction, ft.Predicted)
    return bare(ft.best_guess(prediction)) if is_given else None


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
