"""What a reader is told of each node, in text and in every picture."""

from __future__ import annotations

from collections.abc import Callable

from attrs import frozen

from foldtree._core.answer import OVERRIDDEN, Answer, Wording
from foldtree._core.checks import whole_number
from foldtree._core.display import counted, show_name
from foldtree._core.labels import checked_probability
from foldtree._core.scan import Place, scan
from foldtree._core.tree import BaseLeaf, Node, checked_node, nodes


@frozen(eq=False)
class View:
    """What a drawing was asked for."""

    max_depth: int | None
    probability: object
    word: Callable[[Answer[object]], Wording]


@frozen(cache_hash=True)
class Box:
    """A place in a tree, as one view shows it."""

    place: Place
    view: View

    @property
    def answer(self) -> Answer[object]:
        """The answer of its node."""
        return self.place.node.answer

    @property
    def parent(self) -> Box | None:
        """The box above it."""
        return Box(self.place.parent, self.view) if self.place.parent else None

    def below(self) -> list[Box]:
        """Give the box of each branch, unless they are folded away."""
        return [] if self.question is None else [Box(one, self.view) for one in self.place.below]

    @property
    def question(self) -> str | None:
        """The feature that the box asks about, or `None` if it ends its branch with an answer."""
        return None if self.place.depth == self.view.max_depth else self.place.feature

    @property
    def hidden(self) -> list[Node]:
        """The leaves that are folded into this box."""
        is_folded = self.question is None and self.place.below
        below = nodes(self.place.node) if is_folded else ()
        return [one for one in below if isinstance(one, BaseLeaf)]

    @property
    def words(self) -> Wording:
        """The question or the answer, and the rows behind it."""
        if self.question is None:
            return self.view.word(self.answer)
        return Wording(show_name(self.question), counted(self.answer.weight, "row"))

    @property
    def folded(self) -> str:
        """What is folded away here, if anything."""
        if not (hidden := self.hidden):
            return ""
        noun = "leaf" if len(hidden) == 1 else "leaves"
        by_hand = sum(one.answer.overridden for one in hidden)
        return f"{len(hidden)} {noun} hidden" + f", {by_hand} {OVERRIDDEN}" * bool(by_hand)

    @property
    def lines(self) -> list[str]:
        """All that a picture says in the box."""
        answer, support, note = self.words
        return [answer, support, *filter(None, [note, self.folded])]


def boxes_of(tree: Node, max_depth: int | None, probability: object) -> list[Box]:
    """Check the options of a drawing, and give the boxes that it shows, parents first.

    >>> boxes = boxes_of(ft.build(ft.golf()), 1, None)
    >>> [(box.words.answer, len(box.hidden)) for box in boxes]
    [('outlook', 0), ('True', 0), ('False', 2), ('True', 2)]
    """
    limit = None if max_depth is None else whole_number("max_depth", max_depth, at_least=0)
    label = checked_probability(checked_node(tree), probability)
    view = View(limit, label, lambda answer: answer.wording(label))
    return [Box(one, view) for one in scan(tree) if limit is None or one.depth <= limit]
