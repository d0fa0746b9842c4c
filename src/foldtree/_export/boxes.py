"""What a reader is told of each node, in text and in every picture."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from attrs import define, field, frozen

from foldtree._core.checks import whole_number
from foldtree._core.conditions import Condition
from foldtree._core.display import counted, show_name
from foldtree._core.tree import LEAVES, SPLITS, Leaf, Node, checked_node, nodes, preorder, weight_of
from foldtree._core.wording import OVERRIDDEN, Wording, checked_probability, wording


@frozen
class View:
    """What a drawing was asked for."""

    max_depth: int | None
    probability: object
    word: Callable[[Node], Wording]


@define(eq=False)
class Box:
    """A node in its place. The boxes under it are made on demand, so it is a seed to unfold."""

    node: Node
    view: View
    depth: int = 0
    parent: Box | None = None
    condition: Condition | None = None
    hidden: int = field(init=False, default=0)
    """How many leaves are folded into this box."""

    def __attrs_post_init__(self) -> None:
        if self.depth == self.view.max_depth and isinstance(self.node, SPLITS):
            self.hidden = sum(isinstance(one, LEAVES) for one in nodes(self.node))

    def below(self) -> list[Box]:
        """Give the box of each branch, unless they are folded away."""
        branches = self.node.branches if isinstance(self.node, SPLITS) and not self.hidden else ()
        return [Box(one.tree, self.view, self.depth + 1, self, one.condition) for one in branches]

    @property
    def question(self) -> str | None:
        """The feature that the box asks about, or `None` if it ends its branch with an answer."""
        return self.node.feature if isinstance(self.node, SPLITS) and not self.hidden else None

    @property
    def words(self) -> Wording:
        """The question or the answer, and the rows behind it."""
        if self.question is None:
            return self.view.word(self.node)
        return Wording(show_name(self.question), counted(weight_of(self.node), "row"))

    @property
    def folded(self) -> str:
        """What is folded away here, if anything."""
        if not self.hidden:
            return ""
        noun = "leaf" if self.hidden == 1 else "leaves"
        by_hand = sum(isinstance(one, Leaf) and one.overridden for one in nodes(self.node))
        return f"{self.hidden} {noun} hidden" + f", {by_hand} {OVERRIDDEN}" * bool(by_hand)

    @property
    def lines(self) -> list[str]:
        """All that a picture says in the box."""
        answer, support, note = self.words
        return [answer, support, *filter(None, [note, self.folded])]


def root_box(tree: Node, max_depth: int | None, probability: object) -> Box:
    """Check the options of a drawing."""
    limit = None if max_depth is None else whole_number("max_depth", max_depth, at_least=0)
    label = checked_probability(checked_node(tree), probability)
    return Box(tree, View(limit, label, partial(wording, probability=label)))


def numbered(root: Box) -> dict[Box, int]:
    """Number the boxes, parents first and branches in order.

    >>> boxes = numbered(root_box(ft.build(ft.golf()), 1, None))
    >>> [(box.words.answer, box.hidden) for box in boxes]
    [('outlook', 0), ('True', 0), ('False', 2), ('True', 2)]
    """
    return {box: at for at, box in enumerate(preorder(root, Box.below))}
