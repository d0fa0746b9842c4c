"""The tutorials are strictly typed, and the picture is the one that its code draws.

test_docs.py checks what their examples print, and so calls the web service.
"""

import doctest
import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from tests.test_docs import run_console
from tests.typing_support import check_types

DOCS = Path(__file__).parent.parent / "docs"
LOAN, FLIGHT = "Literal['good'] | Literal['bad']", "Literal['late'] | Literal['on time']"
TYPES = {
    "tutorial.md": [
        f"reveal_type(ft.best_guess(answer))  # is: {LOAN}",
        f"reveal_type(ways[0].label)  # is: {LOAN}",
        "answer.label  # error: union-attr",
    ],
    "tutorial-policy.md": ["ft.predict(new, old)  # error: misc"],
    "tutorial-service.md": [
        f"reveal_type(live)  # is: Split[Flight, {FLIGHT}] | Leaf[{FLIGHT}]",
        f"reveal_type(retrained)  # is: Split[Flight, {FLIGHT}] | Leaf[{FLIGHT}]",
        "ft.predictor(live)(flight.route)  # error: arg-type",
    ],
}


def blocks(page, kinds):
    return re.findall(rf"^```({kinds})\n(.*?)^```$", (DOCS / page).read_text("utf-8"), re.M | re.S)


def code(page):
    examples = doctest.DocTestParser().get_examples
    return "".join(
        text if kind == "python" else "".join(one.source for one in examples(text))
        for kind, text in blocks(page, "python|pycon")
    )


@pytest.mark.parametrize("page", TYPES)
def test_the_code_passes_strict_mypy_with_no_escape(page):
    assert not re.search(r"\b(Any|cast|type: *ignore)\b", code(page))
    check_types(code(page) + "\n".join(TYPES[page]))


def test_the_picture_is_current(tmp_path, monkeypatch):
    module = ModuleType("tutorial")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.chdir(tmp_path)
    ((_, saving),) = blocks("tutorial.md", "console")
    run_console(saving, {}, DOCS / "tutorial.md", 0)
    through_the_drawing = re.match(r".*?to_svg[^\n]*", code("tutorial.md"), re.S)[0]
    exec(through_the_drawing, vars(module))
    assert Path("tutorial.svg").read_text("utf-8") == (DOCS / "tutorial.svg").read_text("utf-8")
