"""How wide text is, and where its lines break, with no font to hand."""

import re
import unicodedata
from typing import Final

FONT_SIZE: Final = 12

# In hundredths of the font size, as in Helvetica, whose widths Arial and Liberation Sans share.
_LETTERS_BY_WIDTH: Final = {
    22: "'ijl",
    28: " !,./:;I[\\]ft|",
    33: '"()-`r{}',
    39: "*",
    50: "J^cksvxyz",
    59: "+<=>~FTZ",
    67: "&ABEKPSVXY",
    72: "CDHNRUw",
    78: "GOQ",
    84: "%Mm",
    97: "@W…",
}
_WIDTHS: Final = {one: width for width, group in _LETTERS_BY_WIDTH.items() for one in group}


def width_of(text: str) -> float:
    """Estimate the width of one line, in pixels."""
    return sum(map(_letter_width, unicodedata.normalize("NFD", text))) * FONT_SIZE / 100


def _letter_width(letter: str) -> int:
    if letter in _WIDTHS:
        return _WIDTHS[letter]
    # The vowels and final consonants of Hangul, like accents, join the letter before them.
    if unicodedata.category(letter) in ("Mn", "Me") or "\u1160" <= letter <= "\u11ff":
        return 0
    if unicodedata.east_asian_width(letter) in "WF":
        return 100
    return 70 if letter.isupper() and not letter.isascii() else 56


def wrapped(text: str, width: float) -> list[str]:
    """Break text into lines no wider than `width`: between words, or else inside one.

    >>> wrapped("Belgium, France or missing", 100), wrapped("monthly_charges_total", 100)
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
