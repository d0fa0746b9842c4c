"""A tree as a Mermaid flowchart, which GitHub and GitLab draw inside Markdown."""

import re
from collections.abc import Iterable, Sequence
from typing import Final

from toolz import groupby

from foldtree._core.conditions import answer
from foldtree._core.tree import AnyTree
from foldtree._export.drawing.boxes import Box, boxes_of
from foldtree._export.drawing.palette import looks_of

# Even inside quotes, Mermaid finds HTML, Markdown, formulas, icons and its own keywords. So all is
# written as a character code except what is known to be inert.
_ACTIVE: Final = re.compile(
    r"""
    [^\w ,'≤…._-]
    | (?<![^\W_])_ | _(?![^\W_])  # An underscore is inert only inside a word,
    | \.(?!\d) | -(?!\w)          # and a point or a hyphen where it can't start a list or a link.
    | (?<=www)\.
    | (?<=direction)[ ]           # "direction LR" is a statement wherever it stands.
    """,
    re.VERBOSE | re.IGNORECASE,
)
# It finds line breaks, formulas, icons and its own placeholders even in character codes, unless a
# joiner, which does not show, stands inside them.
_SEAMS: Final = re.compile(r"(?<=\\)(?=n)|(?<=\$)(?=\$)|(?<=:)(?=fa-)|(?<=ﬂ)(?=°)|(?<=¶)(?=ß)")
_JOINER: Final = "\N{WORD JOINER}"


def to_mermaid(tree: AnyTree, *, max_depth: int | None = None) -> str:
    """Write a tree as a Mermaid flowchart. `max_depth` folds away what lies deeper.

    >>> print(ft.to_mermaid(ft.build(ft.golf())))  # doctest: +ELLIPSIS
    flowchart LR
      n0["outlook<br>14 rows"]
      n0 -->|"overcast"| n1("True<br>4 of 4")
      n0 -->|"rainy"| n2["humidity<br>5 rows"]
    ...
    """
    boxes = boxes_of(tree, max_depth)
    statements = [_statement(at, box) for at, box in enumerate(boxes)]
    return "\n  ".join(["flowchart LR", *statements, *_styles(boxes)])


def _statement(at: int, box: Box) -> str:
    words = _quoted([box.title, box.tally, *box.notes])
    node = f"n{at}({words})" if box.question is None else f"n{at}[{words}]"
    if box.condition is None:
        return node
    return f"n{box.parent} -->|{_quoted([answer(box.condition)])}| {node}"


def _styles(boxes: Sequence[Box]) -> list[str]:
    looks = looks_of(boxes)

    def style(at: int) -> str:
        look, dashes = looks[boxes[at].node.label], ",stroke-dasharray:4 3" * bool(boxes[at].hidden)
        return f"fill:{look.tint},stroke:{look.colour},color:#1f2328{dashes}"

    ends = [at for at, box in enumerate(boxes) if box.question is None]
    lines = []
    for number, (css, members) in enumerate(groupby(style, ends).items()):
        names = ",".join(f"n{at}" for at in members)
        lines += [f"classDef answer{number} {css}", f"class {names} answer{number}"]
    return lines


def _quoted(lines: Iterable[str]) -> str:
    inert = (_SEAMS.sub(_JOINER, line) for line in lines)
    coded = (_ACTIVE.sub(lambda found: f"#{ord(found[0])};", line) for line in inert)
    return f'"{"<br>".join(coded)}"'
