"""The options that read DATA, and the record of how a file was read."""

import json
from pathlib import Path

import attrs

import foldtree as ft
from foldtree._cli.options import ReadingFlags
from foldtree._data.csv.known import known_column
from foldtree._data.csv.read import samples_in


def test_encoding_is_named_and_obeyed(run):
    Path("t.csv").write_bytes("city,income\nМосква,50\n".encode("cp1251"))
    assert run("predict", "model.json", "t.csv").refused("--encoding cp1251")
    assert run("predict", "model.json", "t.csv", "--encoding", "cp1251").rows[0]["city"] == "Москва"


def test_a_bad_header_is_refused(run):
    for line in ("0", "two", "999"):
        assert run("predict", "model.json", "loans.csv", "--header", line).refused("--header")


def test_sql_needs_a_dialect(run):
    assert run("show", "model.json", "--format", "sql").refused("--dialect")


def test_how_a_file_was_read_settles_the_doubts_of_a_later_one():
    Path("a.csv").write_bytes("x;day;city;y\n0,5;25/03/2024;Москва;a\n".encode("cp1251"))
    sheet, _ = ReadingFlags(encoding="cp1251", missing=("-999",)).read("a.csv", ["y"])
    first = samples_in(sheet, "y", None, {}, False).columns
    stored = json.loads(json.dumps(attrs.asdict(sheet.reading())))
    assert stored == {
        "encoding": "cp1251",
        "separator": ";",
        "header": [],
        "columns": None,
        "decimal": ",",
        "day_first": True,
        "missing": ["-999"],
        "merge_case": True,
    }
    later = "x,day,city\n1.234,01/02/2024,Омск\n-999,01/03/2024,Омск\n"
    for encoding in ("cp1251", "utf-8"):
        Path("b.csv").write_bytes(later.encode(encoding))
        sheet, _ = ReadingFlags().read("b.csv", first, like=ft.Settings(reading=stored))
        x, day, city = (list(known_column(sheet, name, list(first[name]))) for name in first)
        assert (x, str(day[0]), city[0]) == ([1234, None], "2024-02-01", "Омск")
