"""Where everything goes in a picture that grows from left to right.

Each subtree owns a horizontal band, and within it everything lies to the right of its root. So
nothing can overlap, however long the words are, and more leaves make the picture only taller.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from foldtree._core.conditions import answer
from foldtree._export.drawing.boxes import Box
from foldtree._export.drawing.lettering import abridged, width_of

LINE: Final = 15
PADDING: Final = 8
BAR: Final = 7
SWATCH: Final = 15
"""The room for a label's colour before its name."""
ELBOW: Final = 12
"""From a card to the upright line that its branches leave, and from there to their words."""
BOLD: Final = 1.08
"""How much wider bold letters are."""

_GAP: Final = 7
_NARROWEST_CARD: Final = 84
_WIDEST_LINE: Final = 170


class Card(NamedTuple):
    """A box with its words cut into lines, and the room that they need."""

    box: Box
    title: list[str]
    condition: list[str]
    width: int
    height: int


class Placed(NamedTuple):
    """A card, and the middle of its left edge, where its branch arrives."""

    card: Card
    x: int
    y: int


def lines_of(name: str) -> list[str]:
    """Cut a feature's name or a label into lines."""
    return abridged(name, _WIDEST_LINE, 4)


def widest(lines: Iterable[str]) -> float:
    """Give the width of some lines of text."""
    return max(map(width_of, lines), default=0)


def arranged(boxes: Sequence[Box]) -> tuple[list[Placed], int, int]:
    """Place each box. Also give the width and the height of them all."""
    cards = [_card(box) for box in boxes]
    children: list[list[int]] = [[] for _ in boxes]
    for at, box in enumerate(boxes[1:], 1):
        children[box.parent].append(at)
    drops, above, below = _bands(cards, children)
    placed = {0: Placed(cards[0], 0, above)}
    for at, own in enumerate(children):
        if own:
            card, x, y = placed[at]
            # Siblings line up, with room for the longest of their conditions.
            room = math.ceil(max(widest(cards[child].condition) for child in own))
            x += card.width + 2 * ELBOW + room + PADDING
            ends = [child for child in own if not children[child]]
            shared = max((cards[child].width for child in ends), default=0)
            for child in own:
                sized = cards[child] if children[child] else cards[child]._replace(width=shared)
                placed[child] = Placed(sized, x, y + drops[child])
    in_order = [placed[at] for at in range(len(cards))]
    return in_order, max(one.x + one.card.width for one in in_order), above + below


def _card(box: Box) -> Card:
    title = lines_of(box.title)
    condition = abridged(answer(box.condition), _WIDEST_LINE, 7) if box.condition else []
    named = widest(title) * BOLD
    if box.question is None:  # The counts stand beside a label, but under a feature, to save width.
        inner, rows = SWATCH + named + 2 * PADDING + width_of(box.tally), len(title)
    else:
        inner, rows = max(named, width_of(box.tally)), len(title) + 1
    width = max(_NARROWEST_CARD, math.ceil(max(inner, widest(box.notes))) + 2 * PADDING)
    height = (rows + len(box.notes)) * LINE + BAR + 2 * PADDING - 2
    return Card(box, title, condition, width, height + height % 2)


def _bands(cards: Sequence[Card], children: Sequence[list[int]]) -> tuple[list[int], int, int]:
    """Give how far each card lies below its parent, and the root's reach above and below itself."""
    above = [max(card.height // 2, len(card.condition) * LINE + 3) for card in cards]
    below = [card.height // 2 for card in cards]
    drops = [0] * len(cards)
    for at in reversed(range(len(cards))):
        if own := children[at]:
            top = 0
            for child in own:
                drops[child] = top + above[child]
                top = drops[child] + below[child] + _GAP
            middle = (drops[own[0]] + drops[own[-1]]) // 2
            # A branch that is all but level with its parent would show as a kink.
            middle = next((drops[c] for c in own if abs(drops[c] - middle) < ELBOW), middle)
            for child in own:
                drops[child] -= middle
            above[at], below[at] = max(above[at], middle), max(below[at], top - _GAP - middle)
    return drops, above[0], below[0]
