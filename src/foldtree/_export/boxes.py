"""What a reader is told of each node, in text and in every picture."""

from __future__ import annotations

from collections.abc import Callable

from attrs import frozen

from foldtree._core.answer import OVERRIDDEN, Answer, Wording
from foldtree._core.checks import switch, whole_number
from foldtree._core.display import counted, show_name, show_value
from foldtree._core.labels import checked_probability, labels_of
from foldtree._core.scan import Place, scan
from foldtree._core.tree import BaseLeaf, Node, checked_node, nodes, settings


@frozen(eq=False)
class View:
    """What a drawing was asked for."""

    max_depth: int | None
    probability: object
    word: Callable[[Answer[object]], Wording]
    numbers: bool = False
    decides: bool = False
    """Whether it shows shares from which a reader could not tell the labels."""
    outcome: str = ""
    """The name of what is predicted, where the drawing should say it."""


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
    def mark(self) -> str:
        """The node's number, ready to go before other words, if numbers were asked for."""
        return f"[{self.place.number}] " if self.view.numbers else ""

    @property
    def said(self) -> Wording:
        """The node's answer, with its decision if the answer is a share."""
        said, answer = self.view.word(self.answer), self.answer
        if not answer.weight:  # It has no share to lead with.
            return answer.wording()
        if self.view.decides and self.question is None:
            by_hand = f", {OVERRIDDEN}" * answer.overridden
            return said._replace(note=f"decides {show_value(answer.guess)}{by_hand}")
        return said

    @property
    def is_flagged(self) -> bool:
        """Whether the decision is the label whose share is shown."""
        return self.view.decides and self.answer.guess == self.view.probability

    @property
    def words(self) -> Wording:
        """The question or the answer, and the rows behind it."""
        if self.question is None:
            return self.said._replace(answer=self.mark + self.said.answer)
        weight = self.answer.weight
        rows = counted(weight, "row") if weight else ""
        share = self.said.answer if self.view.decides and weight else ""
        return Wording(self.mark + show_name(self.question), rows, share)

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
        return [answer, support or "no rows", *filter(None, [note, self.folded])]


def boxes_of(
    tree: Node, max_depth: int | None, probability: object, numbers: bool = False
) -> list[Box]:
    """Check the options of a drawing, and give the boxes that it shows, parents first.

    >>> boxes = boxes_of(ft.build(ft.golf()), 1, None)
    >>> [(box.words.answer, len(box.hidden)) for box in boxes]
    [('outlook', 0), ('True', 0), ('False', 2), ('True', 2)]
    """
    limit = None if max_depth is None else whole_number("max_depth", max_depth, at_least=0)
    label = checked_probability(checked_node(tree), probability)
    stated = settings(tree)
    is_relabelled = stated._has_policy
    if label is None and is_relabelled and stated.objective == "probability":
        label = watched_label(tree)
    notes = (one.answer.wording().note for one in nodes(tree) if not one.answer.overridden)
    decides = label is not None and (is_relabelled or any(notes))
    outcome = show_name(stated.label) if decides and stated.label is not None else ""
    numbers = switch("numbers", numbers)
    view = View(limit, label, lambda one: one.wording(label), numbers, decides, outcome)
    return [Box(one, view) for one in scan(tree) if limit is None or one.depth <= limit]


def watched_label(tree: Node) -> object:
    """Give the one of two labels that is watched for: that of a recall, or else the rarer.

    A tree of more labels, or of numbers, has none.
    """
    if len(labels := labels_of(tree)) != 2:
        return None
    recalled = [one for one in labels if one in settings(tree).recall]
    return min(recalled or labels[::-1], key=tree.answer.share)
