"""Type-checking a user's code against the installed package, as that user would.

A snippet states what it expects in comments, and `check_types` fails on any difference:

    reveal_type(tree.label)  # is: bool
    tree.label = False  # error: misc

Types are written without module names. A run of mypy takes a second or more, so put many lines in
one snippet.
"""

import fcntl
import getpass
import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

_CACHE = Path(tempfile.gettempdir(), f"foldtree-mypy-{getpass.getuser()}-{Path(sys.prefix).name}")
_EXPECTED = re.compile(r"# (is|error): (.+)$")
_REVEALED = re.compile(r'^\w+\.py:(\d+): note: Revealed type is "(.*)"$', re.MULTILINE)
_ERROR = re.compile(r"^\w+\.py:(\d+): error: .*\[([\w-]+)\]$", re.MULTILINE)
_MODULE = re.compile(r"\b(?:[a-z_]\w*\.)+(?=\w)")


def run_mypy(source):
    """Give the report of `mypy --strict`, run away from this project's settings and stubs."""
    environment = {name: value for name, value in os.environ.items() if name != "MYPYPATH"}
    # With no file name in the cache, one snippet's result can never stand in for another's.
    command = ["mypy", "--strict", "--config-file=", f"--cache-dir={_CACHE}", "-c", source]
    with tempfile.TemporaryDirectory() as folder, open(f"{_CACHE}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two runs of mypy can't write one cache.
        done = subprocess.run(
            [sys.executable, "-m", *command],
            cwd=folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
    assert done.returncode in (0, 1) and done.stdout, done.stdout + done.stderr
    return done.stdout.replace("<string>:", "snippet.py:")


def check_types(snippet):
    """Assert that mypy reveals and rejects just what the snippet's comments say, and no more."""
    source = textwrap.dedent(snippet)
    expected = {
        (number, match[1], part)
        for number, line in enumerate(source.splitlines(), start=1)
        if (match := _EXPECTED.search(line))
        for part in (match[2].split(", ") if match[1] == "error" else [match[2]])
    }
    report = run_mypy(source)
    found = {(int(line), "is", _MODULE.sub("", name)) for line, name in _REVEALED.findall(report)}
    found |= {(int(line), "error", code) for line, code in _ERROR.findall(report)}
    assert found == expected, (
        f"Expected but absent: {sorted(expected - found)}\n"
        f"Found but not expected: {sorted(found - expected)}\n{report}"
    )
    assert report.count(": error: ") == len(_ERROR.findall(report)), report


def check_with_pyright(snippet, folder):
    """Assert that pyright in strict mode reveals the same types, and rejects the same lines."""
    source = textwrap.dedent(snippet)
    (folder / "snippet.py").write_text(f"{source}\n", encoding="utf-8")
    rules = {"typeCheckingMode": "strict", "reportUnusedExpression": False}
    (folder / "pyrightconfig.json").write_text(json.dumps(rules), encoding="utf-8")
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    found = {
        (
            one["range"]["start"]["line"],
            one["message"].rpartition('" is "')[2][:-1]
            if one["severity"] == "information"
            else "error",
        )
        for one in json.loads(done.stdout)["generalDiagnostics"]
    }
    assert found == {
        (number, match[2] if match[1] == "is" else "error")
        for number, line in enumerate(source.splitlines())
        if (match := _EXPECTED.search(line))
    }, done.stdout
