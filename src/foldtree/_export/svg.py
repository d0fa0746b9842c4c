"""A tree as a picture that needs no other program."""

import math
from collections.abc import Sequence
from typing import Final

from foldtree._core.tree import AnyTree, subtrees
from foldtree._export.drawing import paint
from foldtree._export.drawing.boxes import Box, boxes_of
from foldtree._export.drawing.layout import LINE, arranged, widest
from foldtree._export.drawing.lettering import FONT_SIZE
from foldtree._export.drawing.markup import dark_style, element, painted, patterns, text
from foldtree._export.drawing.palette import looks_of

_MARGIN: Final = 14
_NARROWEST_LEGEND: Final = 360
_NOTEBOOK_DEPTH: Final = 6
_NOTEBOOK_ROWS: Final = 60


def to_svg(tree: AnyTree, *, max_depth: int | None = None) -> str:
    """Draw a tree as a standalone SVG document. `max_depth` folds away what lies deeper.

    >>> picture = ft.to_svg(ft.build(ft.golf()), max_depth=1)
    >>> picture.startswith("<svg"), "4 of 5 leaves are hidden below depth 1." in picture
    (True, True)
    """
    boxes = boxes_of(tree, max_depth)
    looks = looks_of(boxes)
    placed, width, height = arranged(boxes)
    legend, legend_width, legend_height = paint.legend(looks, max(width, _NARROWEST_LEGEND))
    caption = _caption(boxes)
    top = legend_height + _MARGIN
    drawing = [
        *(paint.branch(placed[one.card.box.parent], one, tree.counts.total) for one in placed[1:]),
        *(paint.card(one, looks) for one in placed),
        text(caption, 0, height + _MARGIN - 4, "faint"),
    ]
    return _document(
        [*patterns(looks.values()), legend, _moved(drawing, 0, top)],
        math.ceil(max(width, legend_width, widest(caption))) + 2 * _MARGIN,
        top + height + len(caption) * (LINE + _MARGIN - 4) + 2 * _MARGIN,
    )


def notebook_svg(tree: AnyTree) -> str:
    """Draw as many levels of a tree as fit in a notebook's cell."""
    level, leaves = [tree], 0
    for depth in range(_NOTEBOOK_DEPTH):
        leaves += sum(not subtrees(node) for node in level)
        level = [below for node in level for below in subtrees(node)]
        # The root alone says next to nothing, so its own branches get more room.
        if leaves + len(level) > _NOTEBOOK_ROWS * (1 if depth else 5):
            return to_svg(tree, max_depth=depth)
    return to_svg(tree, max_depth=_NOTEBOOK_DEPTH)


def _caption(boxes: Sequence[Box]) -> list[str]:
    if not (hidden := sum(box.hidden for box in boxes)):
        return []
    leaves = sum(box.hidden or 1 for box in boxes if box.question is None)
    share = f"All {leaves}" if hidden == leaves else f"{hidden} of {leaves}"
    return [f"{share} leaves are hidden below depth {max(box.depth for box in boxes)}."]


def _moved(parts: Sequence[str], x: int, y: int) -> str:
    return element("g", "\n".join(["", *filter(None, parts), ""]), transform=f"translate({x} {y})")


def _document(parts: Sequence[str], width: int, height: int) -> str:
    # With paper of its own, the picture can be read on a page of any colour.
    paper = element("rect", "", width=width, height=height, rx=8, **painted("paper"))
    return element(
        "svg",
        "\n".join(["", dark_style(), paper, _moved(parts, _MARGIN, _MARGIN), ""]),
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family="Helvetica, Arial, Liberation Sans, sans-serif",
        font_size=FONT_SIZE,
        aria_label="A decision tree",
        **{"xml:space": "preserve"},
    )
