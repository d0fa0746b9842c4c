"""Every example in the README and the manual runs, and prints what its page says.

A page's fenced blocks run in order, in one namespace and one empty folder. `python` blocks are
executed, `pycon` blocks are doctests, and each `$ ` line of a `console` block is run by bash. In
output, `...` matches anything. Other blocks are not run: `sh` is for install and make commands.
"""

import doctest
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from types import ModuleType

import pytest

import foldtree as ft

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]

_BLOCK = re.compile(r"^( *)(`{3,})(\w*)[^\n]*\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)
# A command goes on after a backslash, or to the end of its here-document.
_COMMAND = re.compile(
    r"^\$ ((?:[^\n]*\\\n)*(?:[^\n]*<< ?'?(\w+)'?[^\n]*\n.*?^\2|[^\n]*))\n(.*?)(?=^\$ |\Z)",
    re.MULTILINE | re.DOTALL,
)


def run_python(code, namespace, page, line):
    exec(compile("\n" * line + code, str(page), "exec", dont_inherit=True), namespace)


def run_pycon(code, namespace, page, line):
    test = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
    test.globs = namespace  # A doctest would otherwise work on a copy.
    assert test.examples, f"{page.name}:{line}: a pycon block has no >>> line"
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)


def run_console(code, namespace, page, line):
    assert code.startswith("$ "), f"{page.name}:{line}: a console block must start with '$ '"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for command, _, expected in _COMMAND.findall(code):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            env=os.environ | {"PATH": path, "COLUMNS": "100", "PYTHONUNBUFFERED": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        shown = f"{page.name}:{line}: $ {command}\nExpected:\n{expected}\nGot:\n{done.stdout}"
        want, got = _trimmed(expected), _trimmed(done.stdout)
        assert doctest.OutputChecker().check_output(want, got, doctest.ELLIPSIS), shown
        # A page may show a refusal, but a bare `...` must not hide one.
        assert done.returncode == 0 or want.strip(".\n"), shown


def _trimmed(output):
    return "\n".join(line.rstrip() for line in output.rstrip().splitlines())


RUNNERS = {"python": run_python, "pycon": run_pycon, "console": run_console}


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    module = ModuleType("example")  # Classes on a page need a real module to pickle and resolve.
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(text, page):
        for block in _BLOCK.finditer(text):
            if runner := RUNNERS.get(block[3]):
                line = text.count("\n", 0, block.start(4))
                runner(textwrap.dedent(block[4]), vars(module), page, line)

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, run_page):
    run_page(page.read_text(encoding="utf-8"), page)


def test_blocks_share_names_and_files(run_page):
    blocks = [
        "```python\nword = 'one'\n```",
        "```pycon\n>>> size = open('a', 'wb', buffering=0).write(word.encode())\n```",
        "```sh\nfalse\n```",
        "```console\n$ cat >> a <<'END'\n$ two\nEND\n$ cat \\\n  a\none$ t...\n$ cp a b\n```",
        "  ```python\n  open('c', 'wb', buffering=0).write(b'x' * size)\n  ```",
    ]
    run_page("\n\n".join(blocks), Path("page.md"))
    assert (Path("b").read_text(), Path("c").read_text()) == ("one$ two\n", "xxx")


@pytest.mark.parametrize(
    "block",
    [
        "python\nassert 1 == 2",
        "pycon\n>>> 1 + 1\n3",
        "pycon\n1 + 1",
        "console\n$ echo one\ntwo",
        "console\n$ echo one",
        "console\n$ echo one; false\n...",
    ],
)
def test_a_wrong_example_fails(block, run_page):
    with pytest.raises(AssertionError):
        run_page(f"```{block}\n```", Path("page.md"))


def test_the_reference_names_everything_public():
    named = set(re.findall(r"`(\w+)", (ROOT / "docs/reference.md").read_text(encoding="utf-8")))
    assert set(ft.__all__) <= named


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = _BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        text = (page.parent / (path or page.name)).read_text(encoding="utf-8", errors="replace")
        titles = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in titles)]
