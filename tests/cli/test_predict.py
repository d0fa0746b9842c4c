import csv
import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
from tests.cli.support import LOANS


def save_model(values, labels="ab", **options):
    samples = [ft.Sample({"x": one}, label) for one, label in zip(values, labels, strict=True)]
    ft.save(ft.build(samples, **options), "model.json")


def table(cells, separator=","):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("n", "x"), *enumerate(cells)])
    return file.getvalue()


@pytest.fixture
def answers(run):
    def predict(cells, *options, separator=","):
        rows = run("predict", "model.json", "-", *options, stdin=table(cells, separator)).rows
        return [row["prediction" if row["outcome"] == "predicted" else "outcome"] for row in rows]

    return predict


def test_the_input_is_followed_by_the_answer(run):
    text = "Applicants\nid;Income;City\n007;45,5; paris\n008;45;Rome\n009;?;Bern\n"
    done = run("predict", "model.json", "-", stdin=text)
    tree = ft.load("model.json")
    records = [{"income": 45.5, "city": "Paris"}, {"income": 45, "city": "Rome"}, {"city": "Bern"}]
    first, second, third = (ft.explain(ft.predict(tree, record)) for record in records)
    assert list(csv.reader(io.StringIO(done.out))) == [
        ["id", "Income", "City", "prediction", "probability", "outcome", "reason"],
        ["007", "45,5", "paris", "yes", "1", "predicted", first],
        ["008", "45", "Rome", "no", "0.555556", "unseen", second],
        ["009", "?", "Bern", "yes", "0.666667", "missing", third],
    ]
    assert (done.status, done.err) == (0, "")


def test_training_rows_get_their_labels(run):
    rows = run("predict", "model.json", "loans.csv").rows
    assert len(rows) == 90 and all(row["prediction"] == row["repaid"] for row in rows)


NOON = datetime(2024, 1, 20, 12)
KINDS = {
    "codes": (["007", "12"], {"12": "b", "007": "a", "7": "unseen"}),
    "mixed text": (["2", "5more"], {"2": "a", "5MORE": "b", "2.0": "unseen"}),
    "text like bools": (["true", "maybe"], {"TRUE": "a", "yes": "unseen"}),
    "text like missing": (["NA", "EU"], {"NA": "a", "eu": "b", "?": "missing"}),
    "text in two cases": (["ab", "AB"], {"ab": "a", "AB": "b", "Ab": "unseen"}),
    "padded text": ([" u\u0308 ", "v"], {"ü": "a"}),
    "bools": ([False, True], {"TRUE": "b", "no": "a", "1": "b", "maybe": "unseen"}),
    "ints": ([1, 3], {"1": "a", "2.5": "b", "03": "b", "few": "unseen", "": "missing"}),
    "large ints": ([2**53, 2**53 + 1], {str(2**53): "a", str(2**53 + 1): "b", "0.5": "a"}),
    "floats": ([0.05, 0.15], {"0.1": "a", "0,11": "b", "9%": "a", "$1,000.00": "b", "inf": "b"}),
    "decimals": ([Decimal("0.05"), Decimal("0.15")], {"0.1": "a", "0.100000000000000000001": "b"}),
    "dates": (
        [date(2024, 1, 15), date(2024, 1, 25)],
        {"13/01/2024": "a", "01/28/2024": "b", "2024-01-01 00:00": "a", "45306": "unseen"},
    ),
    "times": (
        [NOON, NOON.replace(hour=14)],
        {"2024-01-20": "a", "2024-01-20 3:00 PM": "b", "2024-01-20 10:00Z": "unseen"},
    ),
    "aware times": (
        [NOON.replace(tzinfo=UTC), NOON.replace(hour=14, tzinfo=UTC)],
        {"2024-01-20T15:00+05:00": "a", "2024-01-20 15:00": "unseen"},
    ),
    "only missing": (["u", None], {"u": "a", "NA": "b"}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_cell_is_read_as_the_model_knows_it_alone_or_not(kind, answers):
    trained, wanted = KINDS[kind]
    save_model(trained)
    assert answers(wanted) == list(wanted.values())
    assert {cell: answers([cell])[0] for cell in wanted} == wanted


@settings(max_examples=25)
@given(
    st.lists(
        st.sampled_from(["1", "2.5", "2,4", "-3", "1e1", "02", "1 000", "x", "", "1.5e400"]),
        min_size=2,
        max_size=4,
    ),
    st.sampled_from(",;\t"),
)
def test_other_rows_never_change_an_answer(answers, cells, separator):
    save_model([2.0, 2.9])
    alone = [answers([cell], separator=separator)[0] for cell in cells]
    assert answers(cells, separator=separator) == alone


def test_a_file_of_one_column(run):
    save_model([2.0, 2.9])
    rows = run("predict", "model.json", "-", stdin="X\n2,1\n2,8\n").rows
    assert [(row["X"], row["prediction"]) for row in rows] == [("2,1", "a"), ("2,8", "b")]


def test_numbers_as_categories(answers):
    save_model([1, 3], categorical=["x"])
    assert answers(["1.0", "3", "2"]) == ["a", "b", "unseen"]


def test_a_cell_with_two_readings_is_settled_by_the_file_or_an_option(run, answers):
    save_model([date(2024, 1, 15), date(2024, 1, 25)])
    done = run("predict", "model.json", "-", stdin=table(["01/02/2024"]))
    assert done.refused("line 2 of", "--day-first for 2024-02-01", "--month-first for 2024-01-02")
    assert answers(["01/02/2024"], "--day-first") == ["b"]
    assert answers(["01/02/2024"], "--month-first") == ["a"]
    assert answers(["01/02/2024", "01/13/2024", "soon"]) == ["a", "a", "unseen"]
    save_model([1, 100])
    done = run("predict", "model.json", "-", stdin=table(["1.234"], ";"))
    assert done.refused("--decimal . for 1.234", "--decimal , for 1234")
    assert answers(["1.234"], "--decimal", ",", separator=";") == ["b"]
    assert answers(["1.234"], "--decimal", ".", separator=";") == ["a"]


def test_the_reading_options(run, answers):
    options = ["--columns", "city, income", "--separator", "space"]
    assert (
        run("predict", "model.json", "-", *options, stdin="Bern 50").rows[0]["prediction"] == "yes"
    )
    save_model([1, 3])
    assert answers(["-9", "-", "NA"], "--missing", "-9,-") == ["missing", "missing", "unseen"]
    save_model(["u", "v"])
    assert answers(["U"], "--keep-case") == ["unseen"]
    assert answers(["?", ""], "--missing", "") == ["unseen", "missing"]


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "＝1", "-info"])
def test_a_formula_stays_text_wherever_it_stands(cell, run):
    save_model([cell, "other"], labels=[cell, "b"])
    done = run("predict", "model.json", "-", stdin=f"{cell},x\n {cell},{cell}\n")
    header, row = csv.reader(io.StringIO(done.out))
    assert [header[0], *row[:3]] == [f"'{cell}"] * 4 and row[-1].startswith(f"'{cell}")


def test_numbers_and_awkward_text_come_back_as_they_were(run):
    cells = ["-1.5", "+3", "-1,5", "-5%", "-", 'a "b", c', "two\nlines", "a=1"]
    save_model(["u", "v"], labels=[-1, 2.5])
    rows = run("predict", "model.json", "-", stdin=table([*cells, "u"])).rows
    assert [row["x"] for row in rows[:-1]] == cells and rows[-1]["prediction"] == "-1"


def test_an_input_column_gives_way_to_an_added_one(run):
    Path("answers.csv").write_text(run("predict", "model.json", "loans.csv").out, encoding="utf-8")
    done = run("predict", "model.json", "answers.csv")
    assert done.rows[0]["input_reason"] == done.rows[0]["reason"]
    assert len(done.rows[0]) == 11 and "'input_reason'" in done.err


def test_absent_columns(run):
    done = run("predict", "model.json", "-", stdin="city\nBern\n")
    assert done.rows[0]["outcome"] == "missing"
    assert done.err.startswith("foldtree: warning:") and done.err.count("'income'") == 1
    headless = LOANS.partition("\n")[2]
    assert run("predict", "model.json", "-", stdin=headless).refused(
        "'city', 'income'", "--columns"
    )


def test_a_header_alone_and_a_tree_that_asks_nothing(run):
    done = run("predict", "model.json", "-", stdin="city,income\n")
    assert done == (0, "city,income,prediction,probability,outcome,reason\n", "")
    save_model([1], labels="a")
    assert {row["prediction"] for row in run("predict", "model.json", "loans.csv").rows} == {"a"}


@pytest.mark.parametrize(
    "text",
    ['income\n50\n""\n12\n', "income,city\n50,Bern\n,\n12,Bern\n,\n", 'income\n50\n12\n""\n'],
)
def test_a_row_with_no_value_gets_an_answer(text, run):
    assert len(run("predict", "model.json", "-", stdin=text).rows) == 3


def test_a_blank_line_in_a_file_of_one_column_is_warned_of(run):
    assert "Blank lines" in run("predict", "model.json", "-", stdin="income\n50\n\n12\n").err


@pytest.mark.parametrize(
    ("cell", "other"),
    [
        ("-$5.00", 9),
        ("-1 000", 9),
        ("+€5", 9),
        ("-inf", 9),
        ("-5 %", 9),
        ("=A1", "b"),
        ("-Left", "b"),
    ],
)
def test_the_output_reads_back(cell, other, run):
    value = cell.lower() if isinstance(other, str) else 5
    ft.save(ft.build([ft.Sample({"@x": value}, "a"), ft.Sample({"@x": other}, "b")]), "new.json")
    first = run("predict", "new.json", "-", stdin=f"@x,n\n{cell},1\n")
    again = run("predict", "new.json", "-", stdin=first.out)
    assert [(row["prediction"], row["outcome"]) for row in first.rows + again.rows] == [
        ("a", "predicted")
    ] * 2


@pytest.mark.parametrize(
    "values",
    [(time(9), time(17, 30)), (timedelta(hours=1), timedelta(2)), (UUID(int=1), UUID(int=2))],
    ids=str,
)
def test_times_durations_and_uuids_are_read_as_the_model_knows_them(values, run):
    ft.save(ft.build(map(ft.Sample, ({"x": one} for one in values), "ab")), "new.json")
    rows = run("predict", "new.json", "-", stdin='x\n"{}"\n"{}"\n'.format(*values)).rows
    assert [(row["prediction"], row["outcome"]) for row in rows] == [
        ("a", "predicted"),
        ("b", "predicted"),
    ]
