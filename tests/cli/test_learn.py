import shlex
from functools import partial
from pathlib import Path

import pytest

import foldtree as ft
from tests.cli.support import LOANS

LEARN = ["learn", "loans.csv", "--label", "repaid"]


def learnt(run, text, *options):
    done = run(
        "learn", "-", "--label", "y", "--out", "new.json", "--folds", "0", *options, stdin=text
    )
    assert done.status == 0, done.err
    return ft.load("new.json")


def test_it_prints_the_tree_and_its_score_and_replaces_the_model(run):
    samples = ft.read_csv("loans.csv", label="repaid")
    tree, score = ft.learn(samples), ft.cross_validate(samples, ft.learn)
    ft.save(ft.build(samples, max_depth=0), "model.json")
    done = run(*LEARN, "--out", "model.json")
    assert done == (0, f"{ft.to_text(tree)}\n\n{score}\n", "")
    assert "baseline" in done.out and ft.load("model.json") == tree


def test_without_out_nothing_is_written(run, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = run(*LEARN, "--folds", "0")
    assert "city is" in done.out and "accuracy" not in done.out
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


NOISY = "group,size,y\n" + "".join(
    f"{at % 3},{at % 17},{'ab'[(at % 3 == 1 and at % 17 > 4) != (at % 7 == 0)]}\n"
    for at in range(120)
)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--max-leaves", "1"], {"max_leaves": 1}),
        (["--max-depth", "1"], {"max_depth": 1}),
        (["--min-leaf", "45"], {"min_leaf": 45}),
        (["--categorical", "Group"], {"categorical": ["group"]}),
        (["--ignore", "group"], {"ignore": ["group"]}),
        (["--ignore", "group,size"], {"ignore": ["group", "size"]}),
        (["--ignore", "group", "--ignore", "size"], {"ignore": ["group", "size"]}),
        (["--balanced"], {"class_weight": "balanced"}),
    ],
    ids=str,
)
def test_an_option_reaches_the_tree(flags, options, run):
    Path("noisy.csv").write_text(NOISY)
    samples = ft.read_csv("noisy.csv", label="y")
    assert learnt(run, NOISY, *flags) == ft.learn(samples, **options) != ft.learn(samples)


def test_the_score_is_for_the_same_options_folds_and_seed(run):
    Path("noisy.csv").write_text(NOISY)
    samples = ft.read_csv("noisy.csv", label="y")
    scores = [
        str(ft.cross_validate(samples, partial(ft.learn, max_depth=2, seed=n), folds=3, seed=n))
        for n in (0, 4)
    ]
    done = run("learn", "noisy.csv", "--label=y", "--max-depth=2", "--folds=3", "--seed=4")
    assert done.out.endswith(f"\n{scores[1]}\n") and scores[0] != scores[1]


def test_weight(run):
    assert learnt(run, "n,y\n1,a\n5,b\n", "--weight", "n").counts == ft.Counts({"a": 1, "b": 5})


def test_each_remedy_can_be_pasted(run):
    text = '"size, cm",y\n' + "1,a\n2,b\n" * 20 + "-x,a\n"
    done = run("learn", "-", "--label", "y", stdin=text)
    assert done.refused("'-x'", "line 42")
    as_missing, as_text = (
        shlex.split(part.partition(" if it")[0].partition(" to read")[0])
        for part in done.err.split(" pass ")[1:]
    )
    assert isinstance(learnt(run, text, *as_missing).branches[0].condition, ft.Between)
    assert isinstance(learnt(run, text, *as_text).branches[0].condition, ft.OneOf)
    assert isinstance(learnt(run, text, "--ignore", "size, cm"), ft.Leaf)


def test_a_warning_is_given_once(run):
    lines = LOANS.splitlines()
    text = "\n".join([f"id,{lines[0]}", *(f"k{at},{one}" for at, one in enumerate(lines[1:]))])
    done = run("learn", "-", "--label", "repaid", "--folds", "2", stdin=text)
    assert done.status == 0 and done.err.startswith("foldtree: warning: ")
    assert done.err.count("\n") == 1 and "'id'" in done.err and "=" not in done.err


def test_too_few_rows_for_the_folds(run):
    assert "2 folds" in run("learn", "-", "--label", "y", stdin="x,y\n1,a\n2,b\n").out
    done = run("learn", "-", "--label", "y", stdin="x,y\n1,a\n")
    assert (done.status, done.out) == (0, "always → a (1 of 1)\n") and "no score" in done.err


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        (["absent.csv", "--label", "y"], ["absent.csv", "No such file"]),
        (["loans.csv", "--label", "repayed"], ["--label names", "Did you mean 'repaid'?"]),
        (["model.json", "--label", "y"], ["is JSON"]),
        (["book.xlsx", "--label", "y"], ["book.xlsx", "workbook"]),
        ([*LEARN[1:], "--ignore", "town"], ["--ignore names 'town'"]),
        ([*LEARN[1:], "--max-leaves", "0"], ["--max-leaves must be"]),
        ([*LEARN[1:], "--max-depth", "2.5"], ["--max-depth", "whole number"]),
        ([*LEARN[1:], "--min-leaf", "nan"], ["--min-leaf must be"]),
        ([*LEARN[1:], "--folds", "1"], ["--folds must be"]),
        ([*LEARN[1:], "--separator", "comma"], ["--separator must be"]),
        (["loans.csv"], ["--label", "foldtree learn --help"]),
    ],
    ids=str,
)
def test_a_mistake_gets_one_line_and_leaves_the_model_alone(arguments, parts, run):
    Path("book.xlsx").write_bytes(b"PK\3\4\x14\0\6\0\x08\0\0\0!\0")
    before = Path("model.json").read_bytes()
    assert run("learn", *arguments, "--out", "model.json").refused(*parts)
    assert Path("model.json").read_bytes() == before


@pytest.mark.parametrize(
    ("out", "part"),
    [
        ("loans.csv", "not a model"),
        (".", "folder"),
        ("no/model.json", "not exist"),
        ("-", "a file"),
    ],
)
def test_out_must_be_a_place_for_a_model(out, part, run):
    assert run(*LEARN, "--out", out).refused("--out", part)
    assert Path("loans.csv").read_text(encoding="utf-8") == LOANS


@pytest.mark.parametrize(
    "content",
    [
        '[project]\nname = "foldtree"\n',
        '{"name": "foldtree", "dependencies": {"format": "foldtree"}}',
        '["foldtree"]',
        '{"format": "foldtree"}\n{"format": "foldtree"}\n',
        " " * 5000 + "notes",
    ],
)
def test_out_never_replaces_a_file_that_only_mentions_foldtree(content, run, folder):
    (folder / "other").write_text(content)
    assert run(*LEARN, "--out", "other").refused("--out", "is not a model")
    assert (folder / "other").read_text() == content


@pytest.mark.parametrize("content", ["", "\n", ft.to_json(ft.build(ft.golf()))])
def test_out_replaces_a_model_or_a_blank_file(content, run, folder):
    (folder / "old.json").write_text(content)
    assert run(*LEARN, "--folds", "0", "--out", "old.json").status == 0
    assert "city" in ft.importances(ft.load("old.json"))


def test_a_row_of_totals_is_warned_of_when_its_word_is_ignored(run):
    text = "id,y,x\na1,1,5\na2,2,6\na3,1,7\nTotal,4,18\n"
    done = run("learn", "-", "--label", "y", "--ignore", "id", "--folds", "0", stdin=text)
    assert "line 5" in done.err and "totals" in done.err


def test_categories_that_differ_in_a_last_zero_stay_two(run):
    text = "version,y\n" + "1.1,a\n1.10,b\n" * 20
    run("learn", "-", "--label", "y", "--categorical", "version", "--out", "new.json", stdin=text)
    rows = run("predict", "new.json", "-", stdin="version\n1.10\n1.1\n").rows
    assert [row["prediction"] for row in rows] == ["b", "a"]


def test_padded_amounts_and_rows_with_no_label(run):
    text = "x,y\n" + "".join(f"{x:05},{'ab'[x > 280]}\n" for x in range(7, 554, 7)) + "00001,\n"
    line = ["learn", "-", "--label", "y", "--folds", "0"]
    assert run(*line, stdin=text).refused("--skip-unlabelled")
    assert "--numbers x" in run(*line, "--skip-unlabelled", stdin=text).err
    done = run(*line, "--skip-unlabelled", "--numbers", "x", stdin=text)
    assert done.out.startswith("x ≤ 28") and "Skipped 1 row" in done.err
