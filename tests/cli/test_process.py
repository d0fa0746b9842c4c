"""The installed command as a real process: with pipes, signals, a locale and a terminal."""

import os
import shutil
import signal
import subprocess
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import pytest

import foldtree as ft
from tests.cli.support import LOANS, Done

pty = pytest.importorskip("pty")

COMMAND = shutil.which("foldtree", path=Path(sys.executable).parent) or "foldtree"
LEARN = ["learn", "loans.csv", "--label", "repaid", "--out", "new.json", "--folds", "2"]


def process(*arguments, program=(COMMAND,), **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = subprocess.run([*program, *arguments], timeout=120, check=False, **streams | options)
    return Done(done.returncode, (done.stdout or b"").decode(), (done.stderr or b"").decode())


def on_terminal(*arguments, stream):
    """Run with one stream on a terminal, and give what that terminal was sent too."""
    screen, terminal = pty.openpty()
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: terminal}
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    with subprocess.Popen([COMMAND, *arguments], env=environment, **streams) as child:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux reports the end of a terminal's output as an error.
            while piece := os.read(screen, 4096):
                shown += piece
        out, err = child.communicate(timeout=120)
    os.close(screen)
    return Done(child.returncode, (out or b"").decode(), (err or b"").decode()), shown.decode()


def test_learn_then_predict_through_pipes_in_an_ascii_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = process("learn", "-", *LEARN[2:], input=LOANS.encode("utf-16"), env=environment)
    assert (done.status, done.err) == (0, "") and "Zürich → no" in done.out
    row = "city;income\nZürich;50,5\n".encode("cp1252")
    [answer] = process("predict", "new.json", "-", input=row, env=environment).rows
    assert (answer["city"], answer["prediction"], answer["outcome"]) == (
        "Zürich",
        "no",
        "predicted",
    )


def test_a_terminal_shows_progress_and_gets_its_cursor_back():
    done, shown = on_terminal(*LEARN, stream="stderr")
    assert "Cross-validating" in shown and "100%" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")
    assert done.out.startswith(ft.to_text(ft.load("new.json"))) and "\x1b" not in done.out


def test_a_cell_cannot_drive_the_terminal():
    Path("new.csv").write_text("city,income\n\x1b[2JBern,50\n")
    done, shown = on_terminal("predict", "model.json", "new.csv", stream="stdout")
    assert done.status == 0 and "\\x1b[2JBern" in shown and "\x1b" not in shown


def test_it_does_not_wait_for_a_table_to_be_typed():
    done, _ = on_terminal("predict", "model.json", "-", stream="stdin")
    assert done.refused("nothing is piped in")


@pytest.mark.parametrize("arguments", [LEARN, ["predict", "model.json", "many.csv"], ["--help"]])
def test_a_closed_pipe_is_quiet(arguments):
    Path("many.csv").write_text("city,income\n" + "Bern,50\n" * 5_000)
    reader, writer = os.pipe()
    os.close(reader)
    done = process(*arguments, stdout=writer)
    os.close(writer)
    assert done.err == "" and (done.status == 0 or arguments == ["--help"])
    assert Path("new.json").exists() == (arguments == LEARN)


def test_no_standard_output_at_all():
    done = process("predict", "model.json", "loans.csv", preexec_fn=lambda: os.close(1))
    assert done == (0, "", "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device that is always full")
def test_a_full_disk_is_reported():
    with open("/dev/full", "wb") as full:
        assert process("show", "model.json", stdout=full).refused("No space left")


def test_an_interrupt_is_quiet_and_leaves_the_model_alone():
    os.mkfifo("slow.csv")
    before = Path("model.json").read_bytes()
    line = [COMMAND, "learn", "slow.csv", "--label", "y", "--out", "model.json"]
    child = subprocess.Popen(
        line,
        stderr=subprocess.PIPE,
        # A background job inherits an order to ignore interrupts.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with open("slow.csv", "wb"):  # This waits until the command has started to read.
        child.send_signal(signal.SIGINT)
    assert (child.communicate(timeout=120)[1], child.returncode) == (b"", 130)
    assert Path("model.json").read_bytes() == before


@pytest.mark.parametrize(("package", "extra"), [("cyclopts", "cli"), ("sqlglot", "sql")])
def test_a_missing_extra_gets_one_line(package, extra):
    code = f"import sys; sys.modules[{package!r}] = None; import foldtree._cli.main as m"
    program = sys.executable, "-c", f"{code}; sys.exit(m.main())"
    done = process("show", "model.json", "--format", "sql", "--dialect", "sqlite", program=program)
    assert done.refused(package, f"[{extra}]", "pip install")


def test_a_librarys_warning_is_not_printed_as_the_commands_own(run, monkeypatch):
    def warning_first(path):
        warnings.warn("a library will change", DeprecationWarning, stacklevel=1)
        return real(path)

    real = os.fstat
    monkeypatch.setattr(os, "fstat", warning_first)
    with pytest.warns(DeprecationWarning):
        done = run("show", "model.json")
    assert (done.status, done.err) == (0, "")
