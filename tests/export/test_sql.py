"""`to_sql` gives what `predict` gives, on real databases."""

import contextlib
import math
import os
import random
import sqlite3
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from uuid import UUID

import polars as pl
import pytest
import sqlglot
from hypothesis import assume, given, settings, strategies as st

import foldtree as ft
from tests import strategies
from tests.examples import chain, column, leaf, table
from tests.export.sql_support import (
    ZONE,
    ClickHouse,
    DuckDB,
    MariaDB,
    Polars,
    Postgres,
    SQLite,
    bare,
    expectations,
    kind_in,
    noisy_tree_and_rows,
)
from tests.store.second_samples import prices


def server(require, name):
    return require(os.environ.get(f"FOLDTREE_{name}"), f"A server (set FOLDTREE_{name} to its DSN)")


@pytest.fixture(
    scope="module", params=["sqlite", "duckdb", "postgres", "mariadb", "clickhouse", "polars"]
)
def database(request, require):
    opened = {
        "sqlite": SQLite,
        "duckdb": DuckDB,
        "postgres": lambda: Postgres(server(require, "POSTGRES")),
        "mariadb": lambda: MariaDB(server(require, "MARIADB")),
        "clickhouse": ClickHouse,
        "polars": Polars,
    }[request.param]()
    yield opened
    opened.connection.close()


@pytest.fixture
def mariadb(require):
    opened = MariaDB(server(require, "MARIADB"))
    yield opened
    opened.connection.close()


@pytest.fixture
def sqlite():
    opened = SQLite()
    yield opened
    opened.connection.close()


def cuts(thresholds):
    """Make a split with one labelled range between each pair of thresholds."""
    bounds = [None, *sorted(set(thresholds)), None]
    branches = [
        ft.Branch(ft.Between("x", bounds[at], bounds[at + 1]), leaf(**{str(at): 1}))
        for at in range(len(bounds) - 1)
    ]
    return ft.Split("x", branches, "none", ft.Counts(), ft.Counts())


@settings(max_examples=settings().max_examples // 3)
@given(st.data(), strategies.problems(limits=False), st.booleans())
def test_sql_agrees_with_predict(database, data, problem, simplified):
    samples, options = problem
    tree = ft.build(samples, engine="records", **options)
    tree = ft.simplify(tree) if simplified else tree
    near = strategies.probes(tree)
    assume(all(map(database.can_name, near)) and len({name.lower() for name in near}) == len(near))
    labels = list(tree.counts)
    held = [one for part in [labels, *near.values()] for one in part]
    assume(all(database.can_spell(bare(one)) for one in held))
    assume(all(float(one) == one for one in labels if kind_in(labels) == "float"))
    kinds = {name: kind_in([one.features[name] for one in samples]) for name in near}
    # Where the tree asks only whether a value is missing, a query may be of any kind.
    queries = [
        {name: value for name, value in row.items() if near[name] != [0] or kinds[name] == "int"}
        for row in data.draw(strategies.queries(tree))
    ]
    rows = [*queries, *(one.features for one in samples)]
    database.check(tree, rows, kinds)


@pytest.mark.parametrize("splits", ["multiway", "subset"])
def test_a_large_tree_of_mixed_features(database, splits):
    tree, rows = noisy_tree_and_rows(splits)
    database.check(tree, rows)
    database.check(ft.simplify(tree), rows)


def test_null_and_new_categories_fall_back_or_give_null(database):
    tree = ft.build(column(["red", "red", "blue"], "aab"))
    rows = [["blue"], ["red"], ["pink"], [None]]
    guessed = ft.to_sql(tree, dialect=database.dialect)
    strict = ft.to_sql(tree, dialect=database.dialect, fallback=False)
    assert database.run(guessed, {"x": "TEXT"}, rows) == ["b", "a", "a", "a"]
    assert database.run(strict, {"x": "TEXT"}, rows) == ["b", "a", None, None]


@pytest.mark.parametrize(
    "values",
    [
        [0.0, 5e-8],
        [1e308, 1.7e308],
        [1.5, math.inf],
        [-math.inf, -1.7e308],
        [-math.inf, math.inf],
        [0.1 + 0.2, 0.3],
        [5e-324, 1e-323],
        [20250303, 20250304],
        [2**53, 2**53 + 1],
        [-(2**63), 2**63 - 1],
        [Decimal("1000000.01"), Decimal("1000000.02")],
        [date(1, 1, 2), date(9999, 12, 30)],
        [datetime(2025, 3, 4), datetime(2025, 3, 4, microsecond=1)],
        [datetime(2025, 3, 4, 1, 2, 3, 500000, UTC), datetime(2025, 3, 4, 1, 2, 3, 500001, UTC)],
        [date(1960, 1, 1), date(1960, 1, 2)],
        [Decimal("123456789.000001"), Decimal("123456789.000002")],
        [Decimal("-0.000002"), Decimal("-0.000001")],
        [time(9, 30), time(9, 30, 0, 1)],
        [time(0, 0, 0, 1), time(23, 59, 59, 500000)],
        [timedelta(microseconds=-1), timedelta()],
        [timedelta(days=31, microseconds=1), timedelta(days=31, microseconds=2)],
        [timedelta(days=400), timedelta(days=9000)],
        [UUID(int=1), UUID(int=2**127 + 0xAB)],
        ["a", "a "],
        ["a", "A"],
        ["e", "é"],
        [7, None],
        [False, True],
    ],
    ids=str,
)
@pytest.mark.parametrize("categorical", [(), ["x"]], ids=["by range", "by value"])
def test_close_and_extreme_values_stay_apart(database, values, categorical):
    tree = ft.build(column(values, "ab"), categorical=categorical)
    kinds = {"x": kind_in(values)}
    if not all(map(database.can_spell, values)):
        with contextlib.suppress(ft.DataError):  # It is refused, or right for what can be stored.
            database.check(tree, [{"x": one} for one in [*values, None]], kinds)
        return
    near = [one for one in strategies.probes(tree)["x"] if one != date.min]
    database.check(tree, [{"x": one} for one in [*values, *near, None]], kinds)


def split(*branches):
    return ft.Split("x", [ft.Branch(*one) for one in branches], "none", ft.Counts(), ft.Counts())


@pytest.mark.parametrize(
    ("bound", "step"),
    [
        (18, 1),
        (2**53 + 3, 1),
        (-(2**63) + 1, 1),
        (0.5, 2**-53),
        (Decimal("19.25"), Decimal("0.000001")),
        (date(2025, 3, 4), timedelta(1)),
        (datetime(2025, 3, 4, 12), timedelta.resolution),
        (datetime(2025, 3, 4, 12, tzinfo=UTC), timedelta.resolution),
        (timedelta(hours=-1), timedelta.resolution),
    ],
    ids=str,
)
def test_a_cut_just_before_a_value(database, bound, step):
    low, high = ft.Between("x", below=bound), ft.Between("x", at_least=bound)
    inner = split((ft.Between("x", at_most=bound), leaf(b=1)), (ft.Between("x", bound), leaf(c=1)))
    rows = [{"x": one} for one in (bound - step, bound, bound + step, None)]
    database.check(split((low, leaf(a=1)), (high, inner)), rows)
    database.check(split((high, inner)), rows)


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("listed", ["a", "ab"])
def test_any_other_category(database, listed, missing):
    others = ft.Between("x", missing=missing, excluding=tuple(listed))
    inner = split(
        (ft.OneOf("x", "c"), leaf(c=1)), (ft.Between("x", missing=True, excluding="c"), leaf(d=1))
    )
    rows = [{"x": one} for one in [*"abcd", None]]
    for below in (inner, leaf(b=1)):
        database.check(split((ft.OneOf("x", "a"), leaf(a=1)), (others, below)), rows)


def test_floats_at_and_beside_thresholds(database):
    generator = random.Random(0)
    short = [round(generator.uniform(-100, 100), generator.randint(1, 9)) for _ in range(40)]
    wide = [generator.random() * 10.0 ** generator.randint(-320, 308) for _ in range(40)]
    database.check(cuts([19.2350835, -19.2350835, 2.45, 5e-324, 1e22, 1e23, *short, *wide]))


def test_sqlite_reads_every_float_as_written(sqlite):
    generator = random.Random(1)
    for _ in range(40):
        numbers = [round(generator.uniform(0, 100), generator.randint(5, 12)) for _ in range(50)]
        tree = ft.build(column(range(50), numbers), categorical=["x"], engine="records")
        rows = [[at] for at in range(50)]
        assert sqlite.run(ft.to_sql(tree, dialect="sqlite"), {"x": "INT"}, rows) == numbers


def test_an_int_threshold_that_no_float_equals(database):
    database.check(cuts([0.5, 2**53 + 3]), [{"x": 2.0**53 + 2}, {"x": 2.0**53 + 4}])
    database.check(cuts([-(2**63) - 1, 2**63]), [{"x": -(2**63)}, {"x": 2**63 - 1}])


def test_single_precision_columns_are_not_rounded_to(database):
    single = 0.10000000149011612  # The nearest to 0.1.
    sql = ft.to_sql(cuts([0.1]), dialect=database.dialect)
    assert database.run(sql, {"x": "REAL"}, [[single]]) == ["1"]


def test_hostile_names_and_values_stay_text(database):
    texts = [*strategies.HOSTILE_TEXT, "\\'", "__SENTINEL__LB__", "$1", "/*", "a\\nb"]
    database.check(ft.build(column(texts, texts[::-1])))
    for name in filter(database.can_name, texts):
        database.check(ft.build(table([False, True], **{name: [False, True]})))


def test_a_deep_tree_is_flat_and_linear(database):
    size = 150 if database.dialect == "polars" else 1500  # It plans in quadratic time.
    tree = chain(size)
    sql = ft.to_sql(tree, dialect=database.dialect)
    assert sql.count("CASE") == 1 and len(sql) < size * 100
    database.check(tree, [{"x": one} for one in (None, 0, 1, 70, 71, size - 1, size)])


def test_a_path_through_many_features_is_not_one_long_test(sqlite):
    tree = leaf(b=1)
    for at in range(1100):  # SQLite refuses an expression that is 1,000 deep.
        branches = [
            ft.Branch(ft.OneOf(f"x{at}", [False]), tree),
            ft.Branch(ft.OneOf(f"x{at}", [True]), leaf(a=1)),
        ]
        tree = ft.Split(f"x{at}", branches, "c", tree.counts, tree.votes)
    clear = {f"x{at}": False for at in range(1100)}
    sqlite.check(tree, [clear, clear | {"x3": True}, clear | {"x3": None}])


@pytest.mark.parametrize(
    "label",
    [
        *("a", 2, -0.1, True, Decimal("0.1"), Decimal("1234567890.12345678"), date(1960, 3, 4)),
        *(datetime(2025, 3, 4, 1, 2, 3, 4), datetime(2025, 3, 4, 1, 2, 3, 4, UTC)),
        *(time(9, 30, 0, 1), timedelta(hours=-30, microseconds=1), UUID(int=7)),
    ],
    ids=repr,
)
def test_a_leaf(database, label):
    database.check(ft.build(column([1], [label])))


@pytest.mark.parametrize("categorical", [(), ["x"]], ids=["by range", "by value"])
@pytest.mark.parametrize("scale", [0, 2, 8, 18, 37, 38])
def test_decimals_that_fill_their_column(database, scale, categorical):
    if database.dialect == "sqlite":
        pytest.skip("SQLite has no exact decimals")
    digits = [1, 2, 10**17 + 1, 10**17 + 2, 10**37 + 1, 10**37 + 2, 10**38 - 2, 10**38 - 1]
    for sign in "+-":
        values = [Decimal(f"{sign}{one}E-{scale}") for one in [0, *digits]]
        tree = ft.build(column(values, "abcdefghi"), categorical=categorical)
        sql = ft.to_sql(tree, dialect=database.dialect, fallback=False)
        rows = [[f"{one:f}"] for one in values] + [[None]]
        assert database.run(sql, {"x": f"DECIMAL(38, {scale})"}, rows) == [*"abcdefghi", None]


@pytest.mark.parametrize(
    "labels",
    [
        list(map(Decimal, ["0", "0.01", "-1234567890.12345678"])),
        [-1, 2**63 - 1, 2**63],
        [0.5, 1e22, 5e-324],
        [date(1960, 1, 1), date(2025, 3, 4), date(2200, 1, 1)],
        [datetime(2025, 3, 4, microsecond=at) for at in (0, 1, 1000)],
        [time(9, microsecond=at) for at in (0, 1, 1000)],
    ],
    ids=lambda labels: type(labels[0]).__name__,
)
def test_labels_of_different_sizes_share_one_case(database, labels):
    database.check(ft.build(column("abc", labels)))


def test_whole_categories_in_a_column_of_long_decimals(database):
    if database.dialect == "sqlite":
        pytest.skip("SQLite has no exact decimals")
    texts = ["1", "2", f"1.{1:037}", f"2.{1:037}"]
    tree = ft.build(
        column(map(Decimal, texts), "aabb", [1] * 4), categorical=["x"], splits="subset"
    )
    sql = ft.to_sql(tree, dialect=database.dialect, fallback=False)
    assert database.run(sql, {"x": "DECIMAL(38, 37)"}, [[one] for one in texts]) == [*"aabb"]


@pytest.mark.parametrize("categorical", [(), ["x"]], ids=["by range", "by value"])
@pytest.mark.parametrize("zone", [None, UTC], ids=["naive", "aware"])
def test_times_near_a_change_of_clocks(database, zone, categorical):
    assert (
        ZONE == "America/New_York"
    )  # It skips 2:30 on the first day, and repeats 1:30 on the next.
    days = [datetime(2025, 3, 9, 0, 30, tzinfo=zone), datetime(2025, 11, 2, 0, 30, tzinfo=zone)]
    values = [day + timedelta(hours=hour) for day in days for hour in range(9)]
    tree = ft.build(column(values, range(18)), categorical=categorical)
    database.check(tree, [{"x": one} for one in [*values, *strategies.probes(tree)["x"]]])


@pytest.mark.parametrize("zone", ["-05:00", "+05:30", "+00:00"])
def test_mariadb_times_with_a_zone_in_any_session(mariadb, zone):
    values = [datetime(2025, 3, 4, hour, tzinfo=UTC) for hour in (1, 2, 3)]
    mariadb.fill({"x": "TIMESTAMP(6)"}, [[one] for one in values])
    mariadb.execute(f"SET time_zone = '{zone}'")
    assert mariadb.select(ft.to_sql(ft.build(column(values, "abc")), dialect="mysql")) == [*"abc"]


def test_mariadb_times_outside_a_timestamps_years_are_read_as_utc(mariadb):
    values = [datetime(year, 3, 4, hour, tzinfo=UTC) for year in (1960, 2200) for hour in (1, 2)]
    sql = ft.to_sql(ft.build(column(values, "abcd")), dialect="mysql")
    assert mariadb.run(sql, {"x": "DATETIME"}, [[one] for one in values]) == [*"abcd"]


@pytest.mark.parametrize("connection", ["utf8mb4", "latin1"])
@pytest.mark.parametrize("collation", ["utf8mb4_bin", "utf8mb4_general_ci", "latin1_swedish_ci"])
def test_mariadb_text_is_exact_under_any_collation(mariadb, collation, connection):
    texts = ["a", "a ", "A", "á", "", " "]
    mariadb.connection.set_character_set(connection)
    sql = ft.to_sql(ft.build(column(texts, range(6))), dialect="mysql", fallback=False)
    rows = [[one] for one in [*texts, "a  "]]
    assert mariadb.run(sql, {"x": f"VARCHAR(9) COLLATE {collation}"}, rows) == [*range(6), None]


def test_spark_text_holds_no_variable():
    sql = ft.to_sql(ft.build(column(["${x}", "b"], ["${y}", "c"])), dialect="spark", fallback=False)
    assert "${" not in sql and r"'$\{x}' THEN '$\{y}'" in sql


def test_sqlite_dates_as_pandas_stores_them(sqlite):
    tree = ft.build(column([date(2025, 3, 4), date(2025, 3, 5)], "ab"))
    rows = [[f"2025-03-0{day}{tail}"] for tail in ("", " 00:00:00", "T00:00:00") for day in (4, 5)]
    assert sqlite.run(ft.to_sql(tree, dialect="sqlite"), {"x": "TEXT"}, rows) == [*"ab" * 3]


def zip_code_tree(size):
    draw = random.Random(0)
    codes = [f"{draw.randrange(size // 4):05}" for _ in range(size)]
    ages = [draw.randrange(60) for _ in codes]
    samples = table([draw.choice("ab") for _ in codes], zip=codes, age=ages)
    return ft.build(samples, splits="subset"), [one.features for one in samples]


def test_sql_grows_as_the_model_file_does():
    for size in (1000, 10_000):
        tree, _ = zip_code_tree(size)
        assert len(ft.to_sql(tree, dialect="duckdb", fallback=False)) < 1.5 * len(ft.to_json(tree))


def test_long_lists_are_written_once_and_still_agree(database):
    tree, rows = zip_code_tree(400)
    assert ft.to_sql(tree, dialect=database.dialect).count("CASE") > 1
    database.check(tree, [*rows, {"zip": "new", "age": 1}, {"zip": rows[0]["zip"]}, {}])


def test_a_regression_tree(database):
    database.check(prices())


def test_an_overridden_leaf_is_marked(database):
    tree = ft.override(ft.build(column("xyz", "aab")), leaf=2, label="a")
    assert ft.to_sql(tree, dialect=database.dialect).count("by hand */") == 1
    database.check(tree)


def test_nested_features_are_columns_with_dotted_names():
    records = [{"route": {"dest": "OSL"}}, {"route": {"dest": "LHR"}}, {"route": None}]
    tree = ft.build(list(map(ft.Sample, records, "abc")))
    database = DuckDB()
    database.fill({"route": "STRUCT(dest TEXT)"}, [[one["route"]] for one in records])
    flat = 'SELECT place_, route.dest AS "route.dest" FROM probe'
    query = f"SELECT {ft.to_sql(tree, dialect='duckdb')} FROM ({flat}) ORDER BY place_"
    assert database.execute(query).fetchall() == [("a",), ("b",), ("c",)]


def test_a_nested_feature_may_be_a_field_of_a_struct(database):
    ends = [
        {"to": {"it's": city}, "km": km} for city in ("OSL", "LHR") for km in (1.5, 9.5, math.nan)
    ]
    records = [{"probe": one, "a.b": at} for one in ends for at in (0, 1)]
    tree = ft.build(list(map(ft.Sample, records, range(12))))
    if database.dialect in ("sqlite", "mysql"):
        with pytest.raises(ft.DataError, match="can't read a struct"):
            ft.to_sql(tree, dialect=database.dialect, structs=["probe"])
        return
    sql = ft.to_sql(tree, dialect=database.dialect, structs=["probe"])
    if database.dialect == "polars":
        database.frame = pl.LazyFrame(records)
        assert database.select(sql) == list(range(12))
        return
    cells = [[one["probe"]["to"]["it's"], one["probe"]["km"], one["a.b"]] for one in records]
    database.fill({"city": "TEXT", "km": "DOUBLE PRECISION", "a.b": "INT"}, cells)
    if database.dialect == "postgres":
        database.execute("""CREATE TYPE pg_temp.stop AS ("it's" TEXT)""")
        database.execute('CREATE TYPE pg_temp.route AS ("to" pg_temp.stop, km FLOAT8)')
    struct = {
        "postgres": "ROW(ROW(city), km)::pg_temp.route",
        "duckdb": "{'to': {'it''s': city}, 'km': km}",
        "clickhouse": "CAST(tuple(tuple(city), km) AS"
        " Tuple(`to` Tuple(`it's` Nullable(String)), km Nullable(Float64)))",
    }[database.dialect]
    source = f'(SELECT place_, {struct} AS probe, "a.b" FROM probe) AS probe'
    assert database.select(sql, source) == list(range(12))


@pytest.mark.parametrize("categorical", [(), ["x"]], ids=["by range", "by value"])
@pytest.mark.parametrize("labels", ["abab", "abaa", "abcd", "aaab"])
@pytest.mark.parametrize("values", [[1.5, 2.5, 3.5], [1, 3, 5]], ids=["floats", "ints"])
def test_nan_is_missing(database, values, labels, categorical):
    if database.dialect == "mysql":
        pytest.skip("MariaDB has no NaN")
    rows = [{"x": float(one)} for one in [*values, math.nan, -math.nan, math.inf]] + [{}]
    for trained in (values, [*values, math.nan]):
        tree = ft.build(column(trained, labels[: len(trained)]), categorical=categorical)
        database.fill({"x": "DOUBLE PRECISION"}, [[row.get("x")] for row in rows])
        for options, expected in expectations(tree, rows):
            assert database.select(ft.to_sql(tree, dialect=database.dialect, **options)) == expected


@pytest.mark.parametrize(
    "value",
    [
        math.nan,
        "NaN",
        1,
        0.5,
        True,
        Decimal(1),
        date(2025, 3, 4),
        time(1),
        timedelta(1),
        UUID(int=1),
    ],
    ids=repr,
)
def test_a_column_of_any_type_can_be_asked_only_if_it_is_missing(database, value):
    if (database.dialect, value) == ("mysql", math.nan):
        pytest.skip("MariaDB has no NaN")
    if database.dialect == "polars" and value in ("NaN", timedelta(1)):
        pytest.skip("The SQL of polars can't ask for a column's type")
    asked = (ft.Between("x", None, None), ft.IsMissing("x"))
    branches = map(ft.Branch, asked, (leaf(present=1), leaf(missing=1)))
    tree = ft.Split("x", list(branches), "none", ft.Counts(), ft.Counts())
    declared = database.types["float" if value is math.nan else kind_in([value])]
    sql = ft.to_sql(tree, dialect=database.dialect)
    found = database.run(sql, {"x": declared}, [[database.stored(value)], [None]])
    assert found == [ft.predict(tree, {"x": value}).label, "missing"]


def test_a_decimal_nan_is_missing_in_postgres(require):
    tree = ft.build(column([Decimal(1), Decimal(2), None], "abc"))
    database = Postgres(server(require, "POSTGRES"))
    with contextlib.closing(database.connection):
        sql = ft.to_sql(tree, dialect="postgres")
        assert database.run(sql, {"x": "NUMERIC"}, [[Decimal("NaN")], [Decimal(2)]]) == ["c", "b"]


@pytest.mark.parametrize(
    "series",
    [
        pl.Series(["b", "a", "c", None], dtype=pl.Enum(["c", "b", "a"])),
        pl.Series(["b", "a", "c", None], dtype=pl.Categorical),
        pl.Series([0.1, 0.2, 0.3, math.nan], dtype=pl.Float32),
        pl.Series([0, 1, 255, None], dtype=pl.UInt8),
        pl.Series([1, 1001, 2999, None]).cast(pl.Datetime("ns", "Asia/Tokyo")),
        pl.Series([-1, 0, 1, None]).cast(pl.Datetime("ms")),
        pl.Series([-1, 0, 1, None]).cast(pl.Duration("ms")),
    ],
    ids=lambda series: str(series.dtype),
)
@pytest.mark.filterwarnings("ignore:.*have an order")
def test_polars_answers_on_the_frame_that_the_tree_was_grown_on(series):
    frame = pl.LazyFrame({"x": series, "y": [*"abcd"]})
    sql = ft.to_sql(ft.build(ft.from_frame(frame, label="y")), dialect="polars")
    assert frame.select(pl.sql_expr(sql)).collect().to_series().to_list() == [*"abcd"]


def test_an_enum_of_durations_still_goes_by_name(sqlite):
    term = Enum("Term", {"DAY": timedelta(1), "WEEK": timedelta(7)})
    sql = ft.to_sql(ft.build(column(list(term), list(term))), dialect="sqlite")
    assert sqlite.run(sql, {"x": "TEXT"}, [["DAY"], ["WEEK"]]) == ["DAY", "WEEK"]


def test_an_enum_whose_values_share_no_column_goes_by_name(sqlite):
    planet = Enum("Planet", {"EARTH": (6.0, 1), "MARS": 2})
    tree = ft.build(column([planet.EARTH, planet.MARS], [planet.MARS, planet.EARTH]))
    sql = ft.to_sql(tree, dialect="sqlite")
    assert sqlite.run(sql, {"x": "TEXT"}, [["EARTH"], ["MARS"]]) == ["MARS", "EARTH"]


@pytest.mark.parametrize("categorical", [(), ["x"]], ids=["by range", "by value"])
@pytest.mark.parametrize("zone", ["", "Z", "+00:00"])
def test_sqlite_times_in_each_usual_spelling(sqlite, zone, categorical):
    noon = datetime(2025, 3, 4, 12, tzinfo=UTC if zone else None)
    later = noon.replace(microsecond=500_000)
    tree = ft.build(column([noon, later, noon.replace(hour=13)], "abc"), categorical=categorical)
    times = ["12:00:00", "12:00:00.000", "12:00:00.000000", "12:00:00.500", "12:00:00.500000"]
    rows = [[f"2025-03-04{gap}{time}{zone}"] for gap in " T" for time in [*times, "13:00:00"]]
    assert sqlite.run(ft.to_sql(tree, dialect="sqlite"), {"x": "TEXT"}, rows) == list("aaabbc" * 2)


@pytest.mark.parametrize("categorical", [(), ["x"]], ids=["by range", "by value"])
@pytest.mark.parametrize(("declared", "store"), [("TEXT", str), ("DECIMAL", str), ("REAL", float)])
def test_sqlite_decimals_as_text_or_floats(sqlite, declared, store, categorical):
    values = list(map(Decimal, ["9", "19.2350835", "19.2350836", "100"]))
    tree = ft.build(column(values, "abcd"), categorical=categorical)
    tree = tree if categorical else cuts(values[:3])
    found = sqlite.run(
        ft.to_sql(tree, dialect="sqlite"), {"x": declared}, [[store(one)] for one in values]
    )
    assert found == list("abcd" if categorical else "0123")


def test_sqlite_times_in_any_zone(sqlite):
    last = datetime(2025, 3, 4, 23, 59, 59, 999999, UTC)
    values = [last + timedelta(microseconds=by) for by in (-1, 0, 1)]
    zones = [timezone(timedelta(hours=hours)) for hours in (-5, 0, 5.5)]
    rows = [[str(one.astimezone(zone))] for zone in zones for one in values]
    sql = ft.to_sql(ft.build(column(values, "abc")), dialect="sqlite")
    assert sqlite.run(sql, {"x": "TEXT"}, rows) == [*"abc" * 3]


def test_sqlite_reports_a_column_that_is_not_there(sqlite):
    with pytest.raises(sqlite3.OperationalError, match="no such column: x"):
        sqlite.run(ft.to_sql(chain(2), dialect="sqlite"), {"y": "INT"}, [[1]])


@pytest.mark.parametrize(
    "dialect", ["bigquery", "snowflake", "tsql", "spark", "databricks", "trino", "oracle"]
)
def test_other_dialects_parse_with_their_text_intact(dialect):
    name, texts = 'size "cm" [`]', ["it's", "back\\slash\\", "a\nb", "é"]
    sql = ft.to_sql(ft.build(table(range(4), **{name: texts})), dialect=dialect, fallback=False)
    parsed = sqlglot.parse_one(sql, dialect=dialect)
    assert {one.name for one in parsed.find_all(sqlglot.exp.Column)} == {name}
    assert {one.expression.name for one in parsed.find_all(sqlglot.exp.EQ)} == set(texts)
    times = ft.build(column([datetime(2025, 3, 4, microsecond=7), datetime(2026, 1, 1)], "ab"))
    sql = ft.to_sql(times, dialect=dialect)
    assert "TIME_STR" not in sql and "00.000007" in sql


@pytest.mark.parametrize(
    ("dialect", "value", "spelled"),
    [
        ("oracle", datetime(2025, 3, 4, 9), "= TIMESTAMP '2025-03-04 09:00:00'"),
        ("oracle", datetime(2025, 3, 4, 9, tzinfo=UTC), "= TIMESTAMP '2025-03-04 09:00:00 +00:00'"),
        ("oracle", timedelta(days=-400), "= NUMTODSINTERVAL(-34560000, 'SECOND')"),
        ("oracle", True, '"x" = 1'),
        ("oracle", math.inf, 'NANVL("x", NULL) = BINARY_DOUBLE_INFINITY'),
        ("trino", UUID(int=0), f"= CAST('{UUID(int=0)}' AS UUID)"),
        ("trino", timedelta(milliseconds=1500), "= INTERVAL '1.500' SECOND"),
        ("trino", 2**63, "= DECIMAL '9223372036854775808'"),
        ("trino", 0.5, 'IS_NAN("x")'),
        ("tsql", "a ", "= CAST(N'a ' AS VARBINARY(MAX))"),
        ("bigquery", timedelta(seconds=1.5), "= INTERVAL 1500000 MICROSECOND"),
        ("bigquery", Decimal("0.1"), "= BIGNUMERIC '0.1'"),
        ("snowflake", 0.5, "<> 'nan'"),
    ],
    ids=str,
)
def test_values_as_each_manual_spells_them(dialect, value, spelled):
    tree = ft.build(column([value, None], "ab"), categorical=["x"])
    sql = ft.to_sql(tree, dialect=dialect, fallback=False)
    assert spelled in sql and sqlglot.parse_one(sql, dialect=dialect)


def test_oracle_lists_a_thousand_values_at_a_time(sqlite):
    """SQLite reads this much of Oracle's SQL, and so checks how the lists are joined."""
    codes = [f"{at:04}" for at in range(4200)]
    samples = table("aabc" * 1050, x=codes, z=["p", "q", "p", "q"] * 1050)
    grown = ft.build(samples, splits="subset", ignore=["z"])
    tree = ft.build(samples, splits="subset")
    rows = [one.features for one in samples[::7]] + [{"x": "new", "z": "p"}, {"x": None, "z": "p"}]
    for one in (grown, tree):
        sql = ft.to_sql(one, dialect="oracle", leaf=True)
        lists = sqlglot.parse_one(sql, dialect="oracle").find_all(sqlglot.exp.In)
        assert max(len(each.expressions) for each in lists) == 1000
        found = sqlite.run(sql, {"x": "TEXT", "z": "TEXT"}, [[row["x"], row["z"]] for row in rows])
        assert found == [getattr(ft.predict(one, row), "leaf", None) for row in rows]


def test_a_dialect_as_people_write_it():
    tree = chain(2)
    assert ft.to_sql(tree, dialect="PostgreSQL") == ft.to_sql(tree, dialect="postgres")
    assert ft.to_sql(tree, dialect="MariaDB") == ft.to_sql(tree, dialect="mysql")


@pytest.mark.parametrize(
    ("tree", "options", "message"),
    [
        (chain(1), {"dialect": "sqllite"}, "no dialect 'sqllite'. Did you mean 'sqlite'"),
        (chain(1), {"dialect": None}, "no dialect None. Choose from 'sqlite', 'duckdb'"),
        (chain(1), {"fallback": "a"}, "fallback must be True or False, not 'a'"),
        (chain(1), {"leaf": 3}, "leaf must be True or False, not 3"),
        (chain(1), {"leaf": True, "probability": "a"}, "either probability or leaf"),
        (chain(1), {"probability": "z"}, "'z'"),
        (cuts([math.inf]), {"dialect": "mysql"}, "holds inf, which no column in mysql can"),
        (cuts([timedelta(40)]), {"dialect": "mysql"}, "which no column in mysql can"),
        (ft.build(table("ab", **{"${x}": [1, 2]})), {"dialect": "spark"}, "for a variable"),
        (cuts([timedelta(1)]), {"dialect": "tsql"}, "which no column in tsql can"),
        (cuts([math.inf]), {"dialect": "tsql"}, "which no column in tsql can"),
        (cuts([time(9)]), {"dialect": "oracle"}, "which no column in oracle can"),
        (ft.build(column(["", "a"], "ba")), {"dialect": "oracle"}, "holds '', which no column"),
        (ft.build(column([1], [timedelta(0, 0, 1)])), {"dialect": "trino"}, "no column in trino"),
        (chain(1), {"structs": True}, "structs takes names of columns, not True"),
        ("tree.json", {}, "Expected a tree"),
        (ft.build(column(["a\0b", "c"], "ba")), {}, r"can't hold the character '\\x00' in 'a"),
        (ft.build(table("ab", **{"a\0": [1, 2]})), {}, "can't hold the character"),
        (ft.build(table("ab", **{"": [1, 2]})), {}, "A feature is named ''"),
        (ft.build(table("abc", x=[1, 1, 2], X=[1, 2, 2])), {}, "'X' and 'x' would be one column"),
        (cuts([Decimal("1E+999999999")]), {}, "too many for SQL"),
        (cuts([b"1"]), {}, "can't hold such a value"),
    ],
)
def test_refusals(tree, options, message):
    with pytest.raises(ft.DataError, match=message):
        ft.to_sql(tree, **{"dialect": "duckdb"} | options)


def test_overlapping_branches_are_refused():
    branches = [ft.Branch(ft.Between("x", None, cut), leaf(a=1)) for cut in (1, 2)]
    with pytest.raises(ft.DataError, match="'x ≤ 1' and 'x ≤ 2' overlap"):
        ft.to_sql(ft.Split("x", branches, "a", ft.Counts(), ft.Counts()), dialect="sqlite")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    monkeypatch.delitem(sys.modules, "foldtree._export.code.dialects", raising=False)
    with pytest.raises(ImportError, match="'sql' extra"):
        ft.to_sql(chain(1), dialect="sqlite")
