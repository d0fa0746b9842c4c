"""The monthly job needs no option that the model already holds."""

from pathlib import Path
from random import Random

import foldtree as ft


def write(name, header, rows, separator=","):
    lines = (separator.join(map(str, row)) for row in [header.split(), *rows])
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def test_a_missing_marker_is_missing_in_every_later_file(run):
    rows = [(x, "low" if x < 50 else "high") for x in range(100)] + [(-999, "high")] * 30
    write("a.csv", "x y", rows)
    run("learn", "a.csv", "--label", "y", "--missing=-999", "--folds", "0", "--out", "m.json")
    (answer,) = run("predict", "m.json", "-", stdin="x\n-999\n").rows
    assert answer["prediction"] == "high" and "missing" in answer["reason"]
    assert "100.0%" in run("evaluate", "m.json", "a.csv").out.splitlines()[0]


def test_marks_and_date_orders_are_those_of_training(run):
    days = [(f"{day:02}/{month:02}/2024", month > 6) for month in range(1, 13) for day in (3, 25)]
    write("a.csv", "day y", days * 3)
    run("learn", "a.csv", "--label", "y", "--folds", "0", "--out", "m.json")
    assert run("predict", "m.json", "-", stdin="day\n01/12/2024\n").rows[0]["prediction"] == "True"
    write("b.csv", "x y", [(f"{x},{x * 7 % 10}25", x > 40) for x in range(1, 90)], ";")
    run("learn", "b.csv", "--label", "y", "--decimal", ",", "--folds", "0", "--out", "m.json")
    assert "100.0%" in run("evaluate", "m.json", "b.csv").out.splitlines()[0]


def test_the_weight_column_is_read_again(run):
    write("a.csv", "x y n", [("a", "p", 90), ("a", "q", 10), ("b", "p", 20), ("b", "q", 80)])
    run("learn", "a.csv", "--label", "y", "--weight", "n", "--folds", "0", "--out", "m.json")
    assert "90 of 100" in run("recount", "m.json", "a.csv").out
    assert "No alerts on 200 rows" in run("audit", "m.json", "a.csv").out
    write("b.csv", "x y", [("a", "p"), ("b", "q")])
    assert run("recount", "m.json", "b.csv").refused("'n'", "--weight ''")
    assert "1 of 1" in run("recount", "m.json", "b.csv", "--weight", "").out


def test_one_command_retrains_under_all_the_rules(run):
    options = "--ignore city --monotone income=yes --max-leaves 2 --objective probability --folds 0"
    run("learn", "loans.csv", "--label", "repaid", *options.split(), "--out", "model.json")
    assert run("relabel", "model.json", "--cost", "no,yes=3", "--out", "model.json").status == 0
    old = ft.load("model.json")
    assert [leaf.label for leaf in ft.leaves(old)] == ["no", "no"]
    assert run("learn", "loans.csv", "--previous", "model.json", "--out", "new.json").status == 0
    assert Path("new.json").read_bytes() == Path("model.json").read_bytes()
    assert "ignore: city" in run("show", "new.json", "--format", "settings").out
    freed = ["--forget", "ignore,costs,max-leaves,monotone", "--out", "new.json"]
    assert "city" in run("learn", "loans.csv", "--previous", "model.json", *freed).out
    assert "Setting ignore was city, and is not set." in run("diff", "model.json", "new.json").out


def test_a_recall_needs_no_python(run):
    assert "by weights or costs" not in run("relabel", "model.json", "--recall", "no=1").out
    assert run("relabel", "model.json", "--recall", "no").refused("LABEL=SHARE")
    assert run("relabel", "model.json", "--cost", "no=2").refused("ACTUAL,GUESS=COST")
    assert run("relabel", "model.json").refused("either")


def test_rows_that_the_old_model_saw_give_no_score(run):
    draw = Random(0)
    write("a.csv", "x y", [(round(draw.random(), 4), draw.choice("ht")) for _ in range(200)])
    ft.save(ft.build(ft.read_csv("a.csv", label="y")), "m.json")
    out = run("learn", "a.csv", "--label", "y", "--previous", "m.json").out
    assert "There is no score" in out and "accuracy" not in out


def test_a_renamed_column_is_not_recounted(run):
    text = Path("loans.csv").read_text(encoding="utf-8")
    Path("b.csv").write_text(text.replace("city", "town"), encoding="utf-8")
    assert run("recount", "model.json", "b.csv", "--label", "repaid").refused("'city'", "renamed")
