"""Where everything goes in a picture that grows from left to right.

Each subtree owns a horizontal band, and within it everything lies to the right of its root. So
nothing can overlap, however long the words are, and more leaves make the picture only taller.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Final

from attrs import define

from foldtree._core.conditions import answer
from foldtree._core.tree import unfold
from foldtree._export.boxes import Box

FONTS: Final = "DejaVu Sans, Verdana, sans-serif"
"""The widest of the common fonts, so that text fits even where a viewer puts in another."""
FONT_SIZE: Final = 11
LINE: Final = 15
PADDING: Final = 8
BAR: Final = 7
SWATCH: Final = 15
"""The room for a label's colour before its name."""
ELBOW: Final = 12
"""From a card to the upright line that its branches leave, and from there to their words."""

_BOLDER: Final = 9
"""How much wider a bold letter is, in hundredths of the font size."""
_GAP: Final = 7
_NARROWEST_CARD: Final = 84
_WIDEST_LINE: Final = 180


@define(eq=False)
class Card:
    """A box with its words cut into lines, their room, and the middle of its left edge."""

    box: Box
    title: list[str]
    notes: list[str]
    condition: list[str]
    width: int
    height: int
    x: int = 0
    y: int = 0


def arranged(root: Box) -> tuple[dict[Box, Card], int, int]:
    """Place each box, parents first. Also give the width and the height of them all."""
    cards: dict[Box, Card] = {}

    def expand(card: Card) -> tuple[tuple[Card, list[Card]], list[Card]]:
        cards[card.box], below = card, list(map(_card, card.box.below()))
        # Siblings line up, with room for the longest of their conditions.
        room = math.ceil(widest(line for one in below for line in one.condition))
        shared = max((one.width for one in below if one.box.question is None), default=0)
        for one in below:
            one.x = card.x + card.width + 2 * ELBOW + room + PADDING
            one.width = shared if one.box.question is None else one.width
        return (card, below), below

    up, down = unfold(_card(root), expand, lambda family, bands: _stacked(*family, bands))
    for box, card in cards.items():
        card.y += cards[box.parent].y if box.parent else up
    return cards, max(one.x + one.width for one in cards.values()), up + down


def _card(box: Box) -> Card:
    heading, tally, *remarks = box.lines
    title, notes = lines_of(heading), [line for one in remarks for line in lines_of(one)]
    asked = box.place.condition
    condition = abridged(answer(asked), _WIDEST_LINE, 7) if asked else []
    named = widest(title, bold=True)
    if (
        box.question is None
    ):  # The counts stand beside an answer, but under a feature, to save width.
        inner, rows = SWATCH + named + 2 * PADDING + width_of(tally), len(title)
    else:
        inner, rows = max(named, width_of(tally)), len(title) + 1
    width = max(_NARROWEST_CARD, math.ceil(max(inner, widest(notes))) + 2 * PADDING)
    height = (rows + len(notes)) * LINE + BAR + 2 * PADDING - 2
    return Card(box, title, notes, condition, width, height + height % 2)


def _stacked(card: Card, below: list[Card], bands: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """Set each branch's drop from its parent. Give the parent's band: its reach up and down."""
    top = middle = 0
    for one, (up, down) in zip(below, bands, strict=True):
        one.y, top = top + up, top + up + down + _GAP
    if below:
        middle = (below[0].y + below[-1].y) // 2
        # A branch that is all but level with its parent would show as a kink.
        middle = next((one.y for one in below if abs(one.y - middle) < ELBOW), middle)
    for one in below:
        one.y -= middle
    half = card.height // 2
    return max(half, len(card.condition) * LINE + 3, middle), max(half, top - _GAP - middle)


def lines_of(name: str) -> list[str]:
    """Cut a feature's name or a label into lines."""
    return abridged(name, _WIDEST_LINE, 4)


def widest(lines: Iterable[str], *, bold: bool = False) -> float:
    """Give the width of some lines of text."""
    return max((width_of(line, bold=bold) for line in lines), default=0)


# In hundredths of the font size, as in DejaVu Sans, whose widths are close to Verdana's.
_LETTERS_BY_WIDTH: Final = {
    29: "'IJijlł",
    33: " ,./:;\\|ι",
    40: "!()-[]frt",
    53: '"*?_`sz–',
    60: "FLPckvxy",
    70: "ABCKRVXZ",
    79: "&DGHNOQUмъы",
    85: "#+<=>M^w~±×→≈≤≥ωфю",
    99: "%@Wm…—ÆæжшщМΜФЫ",
    109: "ŒœЖШЩЮ",
}
_WIDTHS: Final = {one: width for width, group in _LETTERS_BY_WIDTH.items() for one in group}


def width_of(text: str, *, bold: bool = False) -> float:
    """Estimate the width of one line, in pixels."""
    widths = filter(None, map(_letter_width, unicodedata.normalize("NFD", text)))
    return sum(width + _BOLDER * bold for width in widths) * FONT_SIZE / 100


def _letter_width(letter: str) -> int:
    if letter in _WIDTHS:
        return _WIDTHS[letter]
    # The vowels and final consonants of Hangul, like accents, join the letter before them.
    if unicodedata.category(letter) in ("Mn", "Me") or "\u1160" <= letter <= "\u11ff":
        return 0
    if unicodedata.east_asian_width(letter) in "WF":
        return 105
    return 76 if letter.isupper() and not letter.isascii() else 63


def wrapped(text: str, width: float) -> list[str]:
    """Break text into lines no wider than `width`: between words, or else inside one.

    >>> wrapped("Belgium, France or missing", 105), wrapped("monthly_charges_total", 105)
    (['Belgium, France', 'or missing'], ['monthly_charges_', 'total'])
    """
    lines, used = [""], 0.0
    for word in re.findall(r"[^ _]*[ _]|[^ _]+", text):
        for piece in [word] if width_of(word.rstrip()) <= width else word:
            if used + width_of(piece.rstrip()) > width and piece != " ":
                used = 0.0
                lines.append("")
            lines[-1] += piece
            used += width_of(piece)
    return [line.rstrip() for line in lines]


def abridged(text: str, width: float, most: int) -> list[str]:
    """Wrap text, and leave out the middle if there are over `most` lines.

    The end stays, since that is where long names tend to differ and where "or missing" stands.

    >>> abridged("one two three four five six seven eight nine or missing", 60, 3)
    ['one two', '…', 'or missing']
    """
    lines = wrapped(text, width)
    if len(lines) <= most:
        return lines
    # Wrapped from the far end, the last line is a full one.
    return [*lines[: most - 2], "…", wrapped(text[::-1], width)[0][::-1]]
