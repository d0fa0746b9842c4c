"""The command gives what the library gives for the same idea, whatever the model's task."""

import json
import shlex
import sqlite3
from pathlib import Path
from random import Random

import pandas as pd
import pytest

import foldtree as ft
from foldtree import regression

GRADES = ["low", "mid", "high"]


def rows(size=400, seed=0, scale=1):
    draw = Random(seed).random
    for at in range(size):
        age, income, grade = 20 + int(draw() * 50), int(draw() * 90), int(draw() * 3)
        late = draw() < 0.05 + 0.4 * (income < 30) + 0.2 * (grade == 0)
        price = round(100 * (income > 40) + 30 * grade + draw() * 9, 2)
        yield f"p{at // 4},{age},{income * scale},{GRADES[grade]},{int(late)},{price}\n"


def write(path, **options):
    Path(path).write_text("patient,age,income,grade,late,price\n" + "".join(rows(**options)))


@pytest.fixture(autouse=True)
def files(folder):
    write("t.csv")
    ft.save(ft.build(samples("late"), max_depth=2, ignore=["patient", "price"]), "late.json")
    ft.save(regression.build(samples("price"), max_depth=2, ignore=["patient"]), "price.json")


def samples(label, path="t.csv"):
    return ft.read_csv(path, label=label)


@pytest.fixture
def say(run):
    return lambda line, **more: run(*shlex.split(line), **more)


LATE = "learn t.csv --label late --ignore price,patient --out new.json"


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--class-weight 1=4,0=0.5", {"class_weight": {1: 4, 0: 0.5}}),
        ("--class-weight balanced", {"class_weight": "balanced"}),
        ("--monotone Age=1,income=0", {"monotone": {"age": 1, "income": 0}}),
        ("--ordered grade=LOW,mid,high,top", {"ordered": {"grade": [*GRADES, "top"]}}),
        ("--group patient", {"group": "patient"}),
        ("--first age", {"start": lambda some: ft.ask(some, "age")}),
        ("--first age=33", {"start": lambda some: ft.ask(some, "age", at=33)}),
        ("--previous late.json", {"previous": lambda _: ft.load("late.json")}),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_each_option_is_the_librarys(flags, options, say):
    def learn(some):
        made = {name: one(some) if callable(one) else one for name, one in options.items()}
        return ft.learn(some, objective="probability", **made)

    unused = ["price"] if "group" in options else ["price", "patient"]
    kept = ft.from_frame(pd.read_csv("t.csv").drop(columns=unused), label="late")
    done = say(f"{LATE} --objective probability --folds 2 {flags}")
    assert done.err == "" and ft.load("new.json") == (tree := learn(kept))
    score = ft.cross_validate(kept, learn, folds=2, group=options.get("group"))
    score = "There is no score" if "previous" in options else f"{score}\n"
    assert done.out.startswith(f"{ft.to_text(tree, probability=1)}\n\n{score}")


def test_the_share_of_another_label_can_lead(say):
    done = say(f"{LATE} --objective probability --folds 0 --probability 0")
    assert done.out == ft.to_text(ft.load("new.json"), probability=0) + "\n"


@pytest.mark.parametrize(
    "flags",
    ["--regression", "--previous price.json", "--regression --first age=33 --monotone income=up"],
)
def test_regression(flags, say):
    done = say(f"learn t.csv --label price --ignore patient --out new.json {flags}")
    tree = regression.load("new.json")
    assert done.err == "" and done.out.startswith(ft.to_text(tree))
    assert ("RMSE" in done.out) != ("--previous" in flags)
    assert regression.evaluate(tree, samples("price")).r2 > 0.9
    assert ("--first" in flags) == (tree.feature == "age")


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        (f"{LATE} --regression --objective label", ["--objective", "regression"]),
        (f"{LATE} --previous price.json --balanced", ["--balanced", "regression"]),
        (f"{LATE} --regression --previous late.json", ["--previous"]),
        (f"{LATE} --objective odds", ["odds", "probability"]),
        (f"{LATE} --probability 2", ["--probability", "0, 1"]),
        (f"{LATE} --class-weight 1", ["LABEL=FACTOR"]),
        (f"{LATE} --class-weight 1=-2", ["-2"]),
        (f"{LATE} --class-weight 1=2 --balanced", ["Keep one"]),
        (f"{LATE} --monotone age", ["--monotone takes COLUMN=LABEL"]),
        (f"{LATE} --monotone agee=1", ["--monotone", "'age'?"]),
        (f"{LATE} --monotone age=up", ["--monotone", "'up'"]),
        (f"{LATE} --monotone grade=1", ["--monotone", "--ordered"]),
        (f"{LATE} --ordered grade=low,mid", ["'high'", "--ordered"]),
        (f"{LATE} --first price", ["--first", "ignored"]),
        (f"{LATE} --first age=old", ["'old'"]),
        (f"{LATE} --group late", ["--group", "no feature"]),
        ("learn t.csv --label grade --regression", ["in line 2", "no number"]),
        ("show late.json --leaf", ["--leaf needs --format sql"]),
        (
            "show late.json --format sql --dialect sqlite --leaf --probability 1",
            ["--leaf", "--probability"],
        ),
        ("show price.json --probability 1", ["--probability", "regression"]),
        ("predict late.json t.csv --probability yes", ["--probability", "'yes'"]),
        ("diff late.json price.json", ["price.json predicts numbers"]),
        ("audit late.json t.csv --weight age", ["--label"]),
        ("recount late.json t.csv --label late --out t.csv", ["not a model"]),
    ],
    ids=lambda one: one.removeprefix(LATE) if isinstance(one, str) else "",
)
def test_a_mistake_gets_one_line(line, parts, say):
    assert (done := say(line)).refused(*parts), done.err
    assert not Path("new.json").exists()


def test_a_measurement_as_the_label_points_to_regression(say):
    write("big.csv", size=3000)
    assert say("learn big.csv --label price").refused("--regression")


@pytest.mark.parametrize("form", ["text", "svg", "dot", "mermaid"])
def test_show_takes_a_depth_and_a_label(form, say):
    write_as = getattr(ft, f"to_{form}")
    shown = say(f"show late.json --format {form} --max-depth 1 --probability 1").out
    assert shown.strip() == write_as(ft.load("late.json"), max_depth=1, probability=1).strip()
    assert (
        say(f"show price.json --format {form}").out.strip()
        == write_as(regression.load("price.json")).strip()
    )


@pytest.mark.parametrize(
    ("model", "flags", "column"),
    [
        ("late", "--probability 1", "probability"),
        ("late", "--leaf", "leaf"),
        ("price", "", "prediction"),
        ("price", "--leaf", "leaf"),
    ],
)
def test_predict_sql_and_python_agree(model, flags, column, say):
    answers = [float(row[column]) for row in say(f"predict {model}.json t.csv {flags}").rows]
    records = [dict(one.features) for one in samples(model)]
    exec(say(f"show {model}.json --format python {flags}").out, module := {})
    assert list(map(module["predict"], records)) == pytest.approx(answers, rel=1e-5)
    sql = say(f"show {model}.json --format sql --dialect sqlite {flags}").out
    database, source = (
        sqlite3.connect(":memory:"),
        ", ".join(f":{key} AS {key}" for key in records[0]),
    )
    found = [
        database.execute(f"SELECT {sql}\nFROM (SELECT {source})", one).fetchone()[0]
        for one in records
    ]
    database.close()
    assert found == pytest.approx(answers, rel=1e-5) and len(set(answers)) > 2


def test_a_leaf_number_finds_its_rule(say):
    first, lost = say(
        "predict late.json - --leaf", stdin="age,income,grade\n30,5,low\n30,,low\n"
    ).rows
    rule = ft.rules(ft.load("late.json"))[int(first["leaf"])]
    assert (
        f"{first['leaf']}: {rule}" in say("show late.json --format rules --leaf").out.splitlines()
    )
    assert all(
        one.holds({"age": 30, "income": 5, "grade": "low"}[one.feature]) for one in rule.conditions
    )
    assert lost["leaf"] == ""


def test_evaluate_as_json(say):
    score = ft.evaluate(ft.load("late.json"), samples("late"))
    found = json.loads(say("evaluate late.json t.csv --label late --json").out)
    assert (found["accuracy"], found["auc"], found["labels"]) == (score.accuracy, score.auc, [0, 1])
    assert found["confusion"] == list(map(list, score.confusion))
    errors = regression.evaluate(regression.load("price.json"), samples("price"))
    found = json.loads(say("evaluate price.json t.csv --label price --json").out)
    assert (found["r2"], found["rmse"], found["total"]) == (errors.r2, errors.rmse, 400)
    one_label = say(
        "evaluate late.json - --label late --json", stdin="age,income,grade,late\n1,1,low,0\n"
    )
    assert json.loads(one_label.out)["auc"] is None


@pytest.mark.parametrize(("label", "task"), [("late", ft), ("price", regression)])
@pytest.mark.parametrize("is_labelled", [True, False])
def test_audit_says_by_its_status_whether_anything_moved(label, task, is_labelled, say):
    line = f"audit {label}.json later.csv" + f" --label {label}" * is_labelled
    for scale, status in ((1, 0), (60, 3)):
        write("later.csv", seed=1, scale=scale)
        later = samples(label, "later.csv")
        report = task.audit(
            task.load(f"{label}.json"), later if is_labelled else [one.features for one in later]
        )
        assert say(line) == (status, f"{report}\n", "")
        done = say(f"{line} --json")
        found = json.loads(done.out)
        assert (done.status, found["alerts"]) == (status, list(report.alerts))
        assert [(one["rule"], one["rows"]) for one in found["leaves"]] == [
            (str(one.rule), one.rows) for one in report.leaves
        ]


@pytest.mark.parametrize(("label", "task"), [("late", ft), ("price", regression)])
def test_a_threshold_edited_in_the_file_is_recounted(label, task, say):
    old = task.load(path := Path(f"{label}.json"))
    threshold = old.branches[0].condition.at_most
    path.write_text(path.read_text().replace(f'"{threshold}"', '"55"'))
    done = say(f"recount {path} t.csv --label {label} --out {path}")
    tree = task.load(path)
    low = tree.branches[0].tree
    below = sum(one.features["income"] <= 55 for one in samples(label))
    assert (low.counts.total if task is ft else low.summary.weight) == below
    assert done == (0, ft.to_text(tree) + "\n", "")
    ft.save(old, "old.json")
    assert say(f"diff old.json {path}").out == f"{task.diff(old, tree)}\n"
