"""A tree as the flat list of what a reader is shown, folded at some depth."""

from typing import NamedTuple

from foldtree._core.checks import whole_number
from foldtree._core.conditions import Condition
from foldtree._core.tree import AnyTree, Leaf, Split, checked, nodes
from foldtree._core.words import counted, show_name, show_value, show_weight


class Box(NamedTuple):
    """A node, with the position of its parent in the list and the condition that leads here."""

    node: AnyTree
    depth: int
    parent: int
    condition: Condition | None
    hidden: int
    """How many leaves are folded into this box."""

    @property
    def question(self) -> str | None:
        """The feature that the box asks about, or `None` if it ends its branch with a label."""
        return self.node.feature if isinstance(self.node, Split) and not self.hidden else None

    @property
    def title(self) -> str:
        """The feature or the label, in words."""
        return show_value(self.node.label) if self.question is None else show_name(self.question)

    @property
    def tally(self) -> str:
        """The true counts, in words."""
        counts = self.node.counts
        if self.question is None:
            return f"{show_weight(counts[self.node.label])} of {show_weight(counts.total)}"
        return counted(counts.total, "row")

    @property
    def notes(self) -> list[str]:
        """What is folded away here, if anything."""
        noun = "leaf" if self.hidden == 1 else "leaves"
        return [f"{self.hidden} {noun} hidden"] if self.hidden else []


def boxes_of(tree: AnyTree, max_depth: int | None) -> list[Box]:
    """List the nodes down to `max_depth`, parents first and branches in order.

    >>> [(box.title, box.hidden) for box in boxes_of(ft.build(ft.golf()), 1)]
    [('outlook', 0), ('True', 0), ('False', 2), ('True', 2)]
    """
    limit = None if max_depth is None else whole_number("max_depth", max_depth, at_least=0)
    boxes: list[Box] = []
    stack = [Box(checked(tree), 0, 0, None, 0)]
    while stack:
        box = stack.pop()
        if isinstance(box.node, Split) and box.depth == limit:
            box = box._replace(hidden=sum(isinstance(one, Leaf) for one in nodes(box.node)))
        elif isinstance(box.node, Split):
            below = reversed(box.node.branches)
            stack += [Box(one.tree, box.depth + 1, len(boxes), one.condition, 0) for one in below]
        boxes.append(box)
    return boxes
