"""`show`, `evaluate` and `diff` print what the library gives."""

from functools import partial

import pytest

import foldtree as ft


def loans():
    return ft.read_csv("loans.csv", label="repaid")


@pytest.mark.parametrize(
    ("options", "function", "keywords"),
    [
        ([], "to_text", {}),
        *[(["--format", one], f"to_{one}", {}) for one in ("text", "python")],
        (["--format", "sql", "--dialect", "sqlite"], "to_sql", {"dialect": "sqlite"}),
        (["--format", "sql", "--dialect", "mysql"], "to_sql", {"dialect": "mysql"}),
        *[
            (["--format", one, *flags], f"to_{one}", keywords)
            for one in ("svg", "dot", "mermaid")
            for flags, keywords in [([], {}), (["--max-depth", "1"], {"max_depth": 1})]
        ],
    ],
    ids=str,
)
def test_show(options, function, keywords, run):
    wanted = getattr(ft, function)(ft.load("model.json"), **keywords)
    assert run("show", "model.json", *options) == (0, wanted.rstrip("\n") + "\n", "")


def test_show_rules(run):
    lines = run("show", "model.json", "--format", "rules").out.splitlines()
    assert lines == list(map(str, ft.rules(ft.load("model.json"))))


def test_evaluate(run):
    ft.save(stump := ft.build(loans(), max_depth=1), "stump.json")
    done = run("evaluate", "stump.json", "loans.csv", "--label", "Repaid")
    assert done == (0, f"{ft.evaluate(stump, loans())}\n", "")


def test_evaluate_reads_labels_as_the_model_knows_them_and_weighs_rows(run):
    evaluate = partial(run, "evaluate", "model.json", "-", "--label", "y")
    text = "city,income,y,n\nBERN,50,YES,3\nBern,50,No,1\n"
    assert "50.0%  (1 of 2)" in evaluate(stdin=text).out
    assert "75.0%  (3 of 4)" in evaluate("--weight", "n", stdin=text).out
    assert evaluate(stdin=text + "Bern,50,,1\n").refused("line 4", "no label")
    ft.save(ft.build([ft.Sample({"x": 1}, False), ft.Sample({"x": 3}, True)]), "model.json")
    assert "100.0%  (2 of 2)" in evaluate(stdin="x,y\n1,no\n3,t\n").out
    assert evaluate(stdin="x,y\n1,no\n3,maybe\n").refused("'maybe'", "line 3")


def test_diff(run):
    ft.save(old := ft.build(loans(), max_depth=1), "old.json")
    new = ft.load("model.json")
    assert run("diff", "old.json", "model.json") == (
        0,
        f"{ft.diff(old, new)}\nSetting max_depth was 1, and is not set.\n",
        "",
    )
    counted = run("diff", "old.json", "model.json", "--on", "loans.csv")
    assert counted == (0, f"{ft.diff(old, new, on=loans())}\n", "")
    assert run("diff", "old.json", "old.json") == (0, "The trees decide alike.\n", "")
