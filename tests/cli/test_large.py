"""Rates, and Parquet tables that the command reads in batches."""

import json
from pathlib import Path

import pytest

import foldtree as ft
from foldtree import regression
from foldtree._cli.options import ReadingFlags
from foldtree._data import sources
from tests.regression.test_rates import FRAME, LATER, TREE, samples

LEARN = "--label", "claims", "--folds", "0", "--out", "new.json"


def test_exposure_is_given_once(run):
    FRAME.to_csv("t.csv", index=False)
    LATER.to_csv("later.csv", index=False)
    assert "per year" in run("learn", "t.csv", *LEARN, "--exposure", "Years").out
    assert ft.to_text(regression.load("new.json")) == ft.to_text(TREE)
    scores = json.loads(run("evaluate", "new.json", "later.csv", "--json").out)
    assert scores["d2"] == pytest.approx(regression.evaluate(TREE, samples(LATER)).d2)
    assert "expected" in run("audit", "new.json", "later.csv", "--label", "claims").out
    assert "per year" in run("learn", "later.csv", "--previous", "new.json").out
    answers = run("predict", "new.json", "-", stdin="age,area\n20,a\n").out
    assert answers.startswith("age,area,prediction,events,exposure,outcome,reason\n20,a,1.")
    assert "per row" in run("learn", "t.csv", *LEARN, "--exposure", "1").out
    assert run("learn", "t.csv", *LEARN, "--exposure", "claims").refused("--exposure", "no feature")


@pytest.mark.parametrize(
    "kind", [("--exposure", "years"), ("--regression",), ("--ignore", "years")]
)
def test_batches_give_what_the_whole_table_does(kind, run, monkeypatch):
    frame = FRAME.assign(claims=FRAME.claims > 0) if "--ignore" in kind else FRAME
    frame.to_parquet("t.parquet")
    monkeypatch.setattr(sources, "BATCH_ROWS", 900)
    assert run("learn", "t.parquet", *LEARN, *kind, "--sample-size", "2000").status == 0
    module = ft if "--ignore" in kind else regression
    options = {"--exposure": {"exposure": "years"}, "--ignore": {"ignore": ["years"]}}
    scan = ft.scan("t.parquet", label="claims", sample_size=2000)
    assert module.load("new.json") == module.learn(scan, **options.get(kind[0], {}))

    jobs = [(name, "new.json", "t.parquet") for name in ("predict", "evaluate", "audit", "recount")]
    jobs += [("audit", "new.json", "t.parquet", "--label", "claims")]
    whole = [run(*job) for job in jobs]
    monkeypatch.setattr(ReadingFlags.streamed, "__defaults__", (100,))
    monkeypatch.setattr(ReadingFlags, "read", None)
    assert [run(*job) for job in jobs] == whole and not any(done.status for done in whole)


def test_a_sampled_table_is_read_by_the_flags_and_names_its_bad_rows(run):
    frame = FRAME.assign(
        age=FRAME.age.mask(FRAME.age > 70, -999), claims=FRAME.claims.astype(float)
    )
    frame.loc[3_456, "claims"] = None
    frame.to_parquet("t.parquet")
    learn = "learn", "t.parquet", *LEARN, "--regression", "--sample-size", "1000", "--missing=-999"
    assert run(*learn).refused("row 3457", "no label") and not Path("new.json").exists()
    done = run(*("2" if one == "0" else one for one in learn), "--skip-unlabelled")
    assert done.err.count("Skipped 1 row") == 1 and "or missing" in done.out and "R²" in done.out
    assert regression.load("new.json").summary.weight == len(frame) - 1


def test_a_model_from_parquet_reads_the_missing_values_of_a_csv_file(run):
    FRAME.to_parquet("t.parquet")
    run("learn", "t.parquet", *LEARN, "--exposure", "years")
    assert ",missing," in run("predict", "new.json", "-", stdin="age,area\nNA,a\n").out
