"""A tree as indented text."""

from collections.abc import Hashable

from foldtree._core.public import public
from foldtree._core.tree import Node
from foldtree._export.boxes import Box, boxes_of


@public
def to_text(
    tree: Node, *, max_depth: int | None = None, probability: Hashable = None, numbers: bool = False
) -> str:
    """Write a tree with one branch to a line, and the training rows behind each answer.

    `max_depth` folds away what lies deeper. With `probability`, each answer leads with the share
    of that label. `numbers` shows each node's number, by which the edits name it.

    >>> print(ft.to_text(ft.build(ft.golf())))
    outlook is overcast → True (4 of 4)
    outlook is rainy
    │  humidity is high → False (3 of 3)
    │  humidity is normal → True (2 of 2)
    outlook is sunny
    │  windy is False → True (3 of 3)
    │  windy is True → False (2 of 2)
    """
    boxes = boxes_of(tree, max_depth, probability, numbers)
    view = boxes[0].view
    shown = boxes if view.numbers or view.decides else boxes[1:] or boxes
    return "\n".join(map(_line, shown))


def _line(box: Box) -> str:
    whole = "always" if box.question is None else "all rows"
    whole = ", ".join(filter(None, [box.view.outcome, whole]))
    line = f"{'│  ' * (box.place.depth - 1)}{box.mark}{box.place.condition or whole}"
    if box.question is None:
        return ", ".join(filter(None, [f"{line} → {box.said}", box.folded]))
    return f"{line}: {box.said}" if box.view.decides and box.answer.weight else line
