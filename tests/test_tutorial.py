"""The tutorial is strictly typed, and its picture is the one that its code draws.

test_docs.py checks what its examples print.
"""

import doctest
import re
import sys
from pathlib import Path
from types import ModuleType

from tests.typing_support import check_types

PAGE = Path(__file__).parent.parent / "docs" / "tutorial.md"


def code():
    blocks = re.findall(r"^```(python|pycon)\n(.*?)^```$", PAGE.read_text("utf-8"), re.M | re.S)
    examples = doctest.DocTestParser().get_examples
    return "".join(
        text if kind == "python" else "".join(one.source for one in examples(text))
        for kind, text in blocks
    )


def test_the_code_passes_strict_mypy_with_no_escape():
    assert not re.search(r"\b(Any|cast|type: *ignore)\b", code())
    label = "Literal['fine'] | Literal['fraud']"
    check_types(
        f"{code()}"
        f"reveal_type(live)  # is: Split[Order, {label}] | Leaf[{label}]\n"
        f"reveal_type(ft.best_guess(decide(orders[0])))  # is: {label}\n"
        "decide(orders[0]).label  # error: union-attr\n"
        "decide(winter[0])  # error: arg-type\n"
    )


def test_the_picture_is_current(tmp_path, monkeypatch):
    module = ModuleType("tutorial")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.chdir(tmp_path)
    through_the_drawing = re.match(r".*?to_svg[^\n]*", code(), re.S)[0]
    exec(through_the_drawing, vars(module))
    assert Path("tutorial.svg").read_text("utf-8") == PAGE.with_suffix(".svg").read_text("utf-8")
