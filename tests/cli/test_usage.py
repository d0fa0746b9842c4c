"""The help, and mistakes on the command line."""

import re
import shlex

import pytest

from foldtree._cli.app import app
from foldtree._kernel.loops import KERNEL


@pytest.mark.parametrize(
    "command", ["", "learn", "predict", "show", "evaluate", "audit", "recount", "diff", "report"]
)
def test_help_has_examples_that_parse(command, run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    done = run(*command.split(), "--help")
    section = done.out.partition("For example:\n")[2].partition("\n\n")[0]
    assert done.status == 0 and section
    for line in section.splitlines():
        example = line.partition("foldtree ")[2].partition(" > ")[0]
        app.parse_args(shlex.split(example), print_error=False, exit_on_error=False)


def test_no_arguments_and_version(run):
    assert "Usage: foldtree" in run().out
    assert re.fullmatch(rf"[0-9.]+ \({KERNEL} kernel\)\n", run("--version").out)


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("lern", ["lern", "learn", "foldtree --help"]),
        ("show", ["MODEL", "foldtree show --help"]),
        ("show model.json extra", ["'extra'"]),
        ("show model.json --colour", ["--colour"]),
        ("show model.json --format png", ["png", "mermaid"]),
        ("show model.json --dialect duckdb", ["--format sql"]),
        ("show model.json --format sql --max-depth 2", ["--max-depth", "svg"]),
        ("show model.json --format sql --dialect nosql", ["dialect", "nosql"]),
        ("show absent.json", ["absent.json", "No such file"]),
        ("show .", ["directory"]),
        ("show 'a\x1b[2J'", ["\\x1b"]),
        ("predict loans.csv model.json", ["loans.csv", "foldtree learn --out"]),
        ("predict model.json -", ["is empty"]),
        ("predict model.json loans.csv --decimal x", ["--decimal"]),
        ("evaluate model.json loans.csv", ["--label"]),
        ("diff model.json loans.csv", ["loans.csv"]),
    ],
    ids=repr,
)
def test_a_mistake_gets_one_line(line, parts, run):
    assert run(*shlex.split(line)).refused(*parts)
