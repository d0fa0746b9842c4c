"""`show`, `evaluate` and `diff` print what the library gives."""

import json
from functools import partial
from pathlib import Path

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
    assert counted.out.startswith("The label differs in 1 region (20 rows):")
    labelled = run("diff", "old.json", "model.json", "--on", "loans.csv", "--label", "repaid")
    assert labelled.out.startswith("The label differs in 1 region (20 rows: 20 fixed, 0 broken):")
    assert run("diff", "old.json", "old.json") == (0, "The trees decide alike.\n", "")


def test_diff_as_a_gate(run):
    assert run("learn", "loans.csv", "--label", "repaid", "--out", "new.json").status == 0
    ft.save(ft.build(loans(), max_depth=1), "old.json")
    gate = partial(run, "diff", "old.json", "new.json", "--on", "loans.csv", "--json")
    report = json.loads(gate().out)
    assert (report["rows"], report["changed"]) == (len(loans()), 20 / len(loans()))
    (change,), share = report["changes"], report["changed"]
    assert [change[name] for name in ("old", "new", "fixed", "broken")] == ["yes", "no", 20, 0]
    assert gate("--max-changed", str(share)).status == 0
    failed = gate("--max-changed", str(share * 0.99))
    assert failed.status == 3 and json.loads(failed.out) == report and "alert" in failed.err
    for text in ("city,income\nBern,20 k\n", "city\nBern\n"):
        Path("loans.csv").write_text(text, encoding="utf-8")
        assert gate("--max-changed", "0.5").refused("'income'")
    assert gate("--max-changed", "5").refused("from 0 to 1")
    assert run("diff", "old.json", "new.json", "--max-changed", "0").refused("--on")


def test_report_writes_the_page_and_replaces_only_a_page(run):
    ft.save(old := ft.build(loans(), max_depth=1), "old.json")
    report = partial(run, "report", "model.json", "--on", "loans.csv", "--label", "repaid")
    page = ft.to_html(ft.load("model.json"), on=loans(), by="city", previous=old)
    for _ in range(2):
        assert report("--by", "city", "--previous", "old.json", "--out", "a.html") == (0, "", "")
        assert Path("a.html").read_text(encoding="utf-8") == page
    assert report("--out", "loans.csv").refused("is not a web page")
    assert report("--by", "cty").refused("--by", "'city'")
    assert run("report", "model.json").out == ft.to_html(ft.load("model.json")) + "\n"
