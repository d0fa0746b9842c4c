import io
import sys

import pytest

import foldtree as ft
from foldtree._cli.main import main
from tests.cli.support import LOANS, Done


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Work in a folder that holds loans.csv and its model."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loans.csv").write_text(LOANS, encoding="utf-8")
    ft.save(ft.build(ft.read_csv("loans.csv", label="repaid")), "model.json")
    return tmp_path


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command in this process, which is much quicker than starting another."""

    def command(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["foldtree", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        return Done(main(), *capsys.readouterr())

    return command
