"""A tree in Graphviz's language."""

from collections.abc import Hashable, Iterable
from typing import Final

from foldtree._core.conditions import answer
from foldtree._core.public import public
from foldtree._core.tree import Node
from foldtree._export.boxes import Box, boxes_of
from foldtree._export.pictures.layout import wrapped
from foldtree._export.pictures.palette import Palette, palette_for

_WIDEST_LINE: Final = 300
# Graphviz reads HTML entities even in plain labels.
_ESCAPES: Final = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_SETTINGS: Final = (
    "graph [ordering=out, nodesep=0.35, ranksep=0.4]",
    'node [shape=box, style="rounded,filled", color="#aab4bf", fillcolor="#f6f8fa"]',
    "node [fontname=Helvetica, fontsize=12]",
    'edge [fontname=Helvetica, fontsize=12, color="#808a95", arrowsize=0.7]',
)


@public
def to_dot(
    tree: Node, *, max_depth: int | None = None, probability: Hashable = None, numbers: bool = False
) -> str:
    r"""Write a tree for Graphviz to draw. The options are those of `to_text`.

    >>> print(ft.to_dot(ft.build(ft.golf())))  # doctest: +ELLIPSIS
    digraph tree {
    ...
      n0 [label="outlook\n14 rows"]
      n1 [label="True\n4 of 4", color="#e69f00", fillcolor="#faeccc"]
      n0 -> n1 [label="overcast"]
    ...
    }
    """
    boxes = boxes_of(tree, max_depth, probability, numbers)
    palette = palette_for(boxes)
    lines = list(_SETTINGS)
    if outcome := boxes[0].view.outcome:
        lines.append(f"graph [label={_quoted([outcome])}, labelloc=t, fontname=Helvetica]")
    for box in boxes:
        at, parent, condition = box.place.number, box.place.parent, box.place.condition
        lines.append(f"n{at} [label={_quoted(box.lines)}{_style(box, palette)}]")
        if parent and condition:
            lines.append(f"n{parent.number} -> n{at} [label={_quoted([answer(condition)])}]")
    return "\n  ".join(["digraph tree {", *lines]) + "\n}"


def _style(box: Box, palette: Palette) -> str:
    if box.question is not None:
        return ""
    look = palette.look(box.answer)
    dashes = ', style="rounded,filled,dashed"' if box.hidden else ""
    return (
        f', color="{look.colour}", fillcolor="{look.tint}"{dashes}{", penwidth=3" * box.is_flagged}'
    )


def _quoted(paragraphs: Iterable[str]) -> str:
    lines = (line for words in paragraphs for line in wrapped(words, _WIDEST_LINE))
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'
