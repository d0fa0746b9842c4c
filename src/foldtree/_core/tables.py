"""Rows of words as a table, for a terminal or for a notebook."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import Final, TypeAlias
from unicodedata import east_asian_width

Rows: TypeAlias = Sequence[Sequence[str]]

_MOST_ROWS: Final = 200
"""A notebook is shown no more than this many."""


def aligned(rows: Rows, left: Sequence[int] = (0,)) -> Iterator[str]:
    """Pad cells into columns: those at the positions `left` to the left, the rest to the right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (cell + gaps[at] if at in left else gaps[at] + cell for at, cell in enumerate(row))
        yield "  ".join(cells).rstrip()


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def html_table(header: Sequence[str], rows: Rows, left: Sequence[int] = (0,)) -> str:
    """Write a table that takes its look from the notebook. `header` may be empty."""

    def line(tag: str, row: Sequence[str]) -> str:
        sides = ("left" if at in left else "right" for at in range(len(row)))
        cells = (
            f'<{tag} style="text-align: {side}">{_inert(cell)}</{tag}>'
            for side, cell in zip(sides, row, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head = f"<thead>{line('th', header)}</thead>" if header else ""
    body = "".join(line("td", row) for row in rows[:_MOST_ROWS])
    more = len(rows) - _MOST_ROWS
    rest = html_paragraph(f"… and {more:,} more, which print shows.") if more > 0 else ""
    return f"<table>{head}<tbody>{body}</tbody></table>{rest}"


def html_paragraph(text: str) -> str:
    """Write a sentence for a notebook."""
    return f"<p>{_inert(text)}</p>"


def _inert(text: str) -> str:
    """Escape text. A notebook also typesets what lies between dollars, but never across a tag."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", escape(text))
