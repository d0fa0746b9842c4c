"""A tree as a Mermaid flowchart, which GitHub and GitLab draw inside Markdown."""

import re
from collections.abc import Hashable, Iterable
from typing import Final

from foldtree._core.conditions import answer
from foldtree._core.public import public
from foldtree._core.tree import Node
from foldtree._export.boxes import boxes_of
from foldtree._export.pictures.palette import palette_for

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


@public
def to_mermaid(
    tree: Node, *, max_depth: int | None = None, probability: Hashable = None, numbers: bool = False
) -> str:
    """Write a tree as a Mermaid flowchart. The options are those of `to_text`.

    >>> print(ft.to_mermaid(ft.build(ft.golf())))  # doctest: +ELLIPSIS
    flowchart LR
      n0["outlook<br>14 rows"]
      n0 -->|"overcast"| n1("True<br>4 of 4")
      n0 -->|"rainy"| n2["humidity<br>5 rows"]
    ...
    """
    boxes = boxes_of(tree, max_depth, probability, numbers)
    palette, lines = palette_for(boxes), ["flowchart LR"]
    styled: dict[str, list[str]] = {}
    for box in boxes:
        at, parent, condition = box.place.number, box.place.parent, box.place.condition
        words = _quoted([box.view.outcome] * bool(box.view.outcome and not parent) + box.lines)
        node = f"n{at}({words})" if box.question is None else f"n{at}[{words}]"
        if parent and condition:
            node = f"n{parent.number} -->|{_quoted([answer(condition)])}| {node}"
        lines.append(node)
        if box.question is None:
            look, dashes = palette.look(box.answer), ",stroke-dasharray:4 3" * bool(box.hidden)
            css = f"fill:{look.tint},stroke:{look.colour},color:#1f2328{dashes}"
            css += ",stroke-width:3px" * box.is_flagged
            styled.setdefault(css, []).append(f"n{at}")
    for number, (css, names) in enumerate(styled.items()):
        lines += [f"classDef answer{number} {css}", f"class {','.join(names)} answer{number}"]
    return "\n  ".join(lines)


def _quoted(lines: Iterable[str]) -> str:
    inert = (_SEAMS.sub(_JOINER, line) for line in lines)
    coded = (_ACTIVE.sub(lambda found: f"#{ord(found[0])};", line) for line in inert)
    return f'"{"<br>".join(coded)}"'
