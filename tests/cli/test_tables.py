"""A Parquet file or a workbook gives the tree of its CSV."""

import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

import openpyxl
import pandas as pd
import polars as pl
import pytest

import foldtree as ft


def table(size=240):
    draw = Random(0).random
    rows = [
        {
            "rate": None if draw() < 0.1 else round(draw() * 8 - 2, 3),
            "count": int(draw() * 12),
            "day": date(2024, 1, 1) + timedelta(int(draw() * 40)),
            "seen": datetime(2024, 1, 1) + timedelta(seconds=int(draw() * 1e6)),
            "city": ["Bern", "Paris, TX", 'the "Hague"', "Zürich", None][int(draw() * 5)],
            "gate": f"00{int(draw() * 3)}",
            "flag": draw() < 0.5,
        }
        for _ in range(size)
    ]
    return pd.DataFrame(rows)


FRAME = table()
RULES = {
    "rate": FRAME.rate > 1.5,
    "count": FRAME["count"] > 4,
    "day": FRAME.day > date(2024, 1, 20),
    "seen": FRAME.seen > datetime(2024, 1, 6, 12),
    "city": FRAME.city.isin(["Paris, TX", "Zürich"]),
    "gate": FRAME.gate == "001",
    "flag": FRAME.flag & (FRAME["count"] > 0),
}
WRITERS = {
    "t.parquet": lambda frame, path: frame.sample(frac=1, random_state=0).to_parquet(path),
    "polars.parquet": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
}


def model(run, path, *options):
    done = run("learn", path, "--label", "y", "--folds", "0", "--out", "new.json", *options)
    assert done.status == 0 and all("repeats the label" in one for one in done.err.splitlines())
    return ft.load("new.json")


@pytest.mark.parametrize("path", WRITERS)
@pytest.mark.parametrize("feature", RULES)
def test_the_tree_and_the_answers_are_those_of_the_csv(path, feature, run):
    frame = FRAME.assign(y=RULES[feature])
    frame.to_csv("t.csv", index=False)
    WRITERS[path](frame, path)
    assert model(run, path) == (tree := model(run, "t.csv")) and tree.feature == feature
    answers = [
        sorted(row["reason"] for row in run("predict", "new.json", one).rows)
        for one in (path, "t.csv")
    ]
    assert answers[0] == answers[1] and len(answers[0]) == len(frame)


def test_parquet_types_that_a_workbook_lacks(run):
    rows = [
        {
            "route": {"leg": {"km": Decimal(at) / 4}},
            "sent": datetime(2024, 1, 1, at % 24, tzinfo=UTC),
            "wait": timedelta(hours=at % 2),
            "y": at > 30,
        }
        for at in range(60)
    ]
    pl.DataFrame(rows).write_parquet("t.parquet")
    assert model(run, "t.parquet").feature == "route.leg.km"
    sent = model(run, "t.parquet", "--ignore", "route", "--first", "sent")
    assert sent.branches[0].condition.at_most.tzinfo == UTC


def test_the_categories_that_parquet_declares_are_passed_on(run):
    order = ["low", "mid", "rare", "high"]
    frame = pd.DataFrame({"shop": pd.Categorical([1, 2, 3] * 20), "y": ["a", "b", "a"] * 20})
    frame.to_parquet("t.parquet")
    assert {one.condition.values for one in model(run, "t.parquet").branches} == {(1, 3), (2,)}
    grades = pd.Categorical(["low", "mid", "high"] * 20, order, ordered=True)
    pd.DataFrame({"grade": grades, "y": ["a", "b", "b"] * 20}).to_parquet("t.parquet")
    sides = {frozenset(one.condition.values) for one in model(run, "t.parquet").branches}
    assert sides == {frozenset(order[:1]), frozenset(order[1:])}


def test_a_row_of_nulls_gets_an_answer(run):
    pl.DataFrame(
        {"income": [50.0, None, float("nan")], "city": ["Bern", None, None]}
    ).write_parquet("t.parquet")
    assert [row["outcome"] for row in run("predict", "model.json", "t.parquet").rows] == [
        "predicted",
        "missing",
        "missing",
    ]


def test_sheets(run):
    book = openpyxl.Workbook()
    for name, label in (("Old", "a"), ("New data", "b")):
        sheet = book.create_sheet(name)
        for row in (
            ["Report"],
            [],
            ["x", "y"],
            [1, label],
            [2, label],
            [3, None if label == "b" else label],
        ):
            sheet.append(row)
    book.save("t.xlsx")
    first = run("learn", "t.xlsx", "--label", "y", "--folds", "0")
    assert (
        first.out.endswith("a (3 of 3)\n")
        and "'Old', 'New data'" in first.err
        and "--sheet Old" in first.err
    )
    assert run("learn", "t.xlsx", "--label", "y", "--sheet", "new_data").refused(
        "line 6 of t.xlsx", "--skip-unlabelled"
    )
    assert run("learn", "t.xlsx", "--label", "y", "--sheet", "Olde").refused("--sheet", "'Old'?")
    assert run("learn", "loans.csv", "--label", "y", "--sheet", "Old").refused(
        "only for a workbook"
    )


@pytest.mark.parametrize("path", ["t.parquet", "t.xlsx"])
def test_a_damaged_or_empty_file_gets_one_line(path, run):
    WRITERS[path](FRAME[:0].assign(y=0), path)
    assert run("learn", path, "--label", "y").refused(path, "no rows")
    WRITERS[path](FRAME.assign(y=0), path)
    Path(path).write_bytes(Path(path).read_bytes()[:-100])
    assert run("learn", path, "--label", "y").refused(f"Can't read {path}")


def test_a_missing_extra_is_named(run, monkeypatch):
    WRITERS["t.xlsx"](FRAME.assign(y=0), "t.xlsx")
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    assert run("learn", "t.xlsx", "--label", "y").refused('pip install ".[excel]"')


def answers(run, path):
    return [row["prediction"] for row in run("predict", "new.json", path).rows]


@pytest.mark.parametrize(
    "values",
    [
        pd.Series([0.1, 0.3], dtype="float32"),
        pd.Series([datetime(2024, 1, 1), datetime(9999, 12, 31)], dtype="datetime64[us]"),
        pd.Series(["NA", "na"]),
        pd.Series(["1", "1.0"]),
        pd.Series(["a", " a"]),
        pd.Series([timedelta(hours=9), timedelta(hours=10)]),
        pd.Series(pd.interval_range(0, 2)),
    ],
    ids=lambda values: str(values[1]),
)
@pytest.mark.filterwarnings("ignore:.* repeats the label")
def test_parquet_gives_what_its_frame_gives(values, run):
    frame = pd.concat([pd.DataFrame({"x": values, "y": ["a", "b"]})] * 20, ignore_index=True)
    frame.to_parquet("t.parquet", use_deprecated_int96_timestamps=True)
    assert model(run, "t.parquet") == ft.learn(ft.from_frame(frame, label="y"))
    assert answers(run, "t.parquet") == list(frame.y)


def test_a_float32_is_not_rounded_to_its_shortest_text(run):
    samples = ft.labelled([{"x": 0.05, "y": "a"}, {"x": 0.15, "y": "b"}], label="y")
    ft.save(tree := ft.build(samples), "new.json")
    (frame := pd.DataFrame({"x": [0.1]}, dtype="float32")).to_parquet("t.parquet")
    assert answers(run, "t.parquet") == [ft.predict_many(tree, frame)[0].label] == ["b"]


def test_a_period_is_never_an_ordinal(run):
    months = pd.period_range("2024-01", periods=40, freq="M")
    pd.DataFrame({"x": months, "n": range(40), "y": ["a"] * 20 + ["b"] * 20}).to_parquet(
        "t.parquet"
    )
    assert run("learn", "t.parquet", "--label", "y").refused("Period", "--ignore x")
    assert model(run, "t.parquet", "--ignore", "x").feature == "n"
    assert run("predict", "new.json", "t.parquet").rows[0]["x"] == "2024-01"


def test_a_folder_of_parquet_files(run):
    frame = FRAME.assign(y=RULES["count"])
    frame.to_parquet("whole.parquet")
    frame.to_parquet("parts", partition_cols=["count"])
    assert model(run, "parts") == model(run, "whole.parquet")
    Path("later").mkdir()
    assert run("learn", "later", "--label", "y").refused("later", "no Parquet files")
    frame[:5].drop(columns="count").to_parquet("later/1.parquet")
    frame[5:].to_parquet("later/2.parquet")
    assert run("learn", "later", "--label", "y").refused("different columns", "'count'")


def test_missing_applies_to_typed_files(run):
    frame = pd.DataFrame({"income": [50, -999], "city": ["Bern", "Bern"]})
    for path in ("t.parquet", "t.xlsx"):
        WRITERS[path](frame, path)
        rows = run("predict", "model.json", path, "--missing=-999").rows
        assert {row["income"]: row["outcome"] for row in rows} == {
            "50": "predicted",
            "-999": "missing",
        }


def test_a_workbook_meets_a_padded_code_and_keeps_a_cell_whole(run):
    Path("t.csv").write_text("zip,y\n" + "02134,a\n10001,b\n" * 20)
    model(run, "t.csv")
    book = openpyxl.Workbook()
    for row in (["zip", "note"], [2134, "one_x000D_two"], [10001, "three"]):
        book.active.append(row)
    book.active["A2"].number_format = "00000"
    book.save("t.xlsx")
    rows = run("predict", "new.json", "t.xlsx").rows
    assert [(row["note"], row["outcome"], row["prediction"]) for row in rows] == [
        ("one\rtwo", "predicted", "a"),
        ("three", "predicted", "b"),
    ]


def test_a_workbook_with_a_second_header_totals_and_a_note(run):
    book = openpyxl.Workbook()
    rows = [[at, 4.9 if at < 20 else 900] for at in range(40)]
    sums = ["Summe", sum(row[1] for row in rows)]
    for row in (["x", "y"], ["Nummer", "Preis"], *rows, sums, [], ["Source: our own books"]):
        book.active.append(row)
    book.save("t.xlsx")
    learn = "learn", "t.xlsx", "--label", "y", "--regression", "--folds", "0"
    assert "--header 1,2" in run(*learn).err
    done = run(*learn, "--header", "1,2")
    assert "4.9" in done.out and "(20 rows)" in done.out
    assert "line 43 of t.xlsx, which holds totals" in done.err and "notes" in done.err
