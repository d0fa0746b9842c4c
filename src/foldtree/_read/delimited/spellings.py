"""Categories that are spelt in more than one way."""

import unicodedata
from collections.abc import Sequence

from toolz import groupby

from foldtree._core.errors import describe, warn
from foldtree._read.delimited.table import Table


def folded(cell: str) -> str:
    """Spell text without its case, and without the width that East Asian keyboards give it."""
    if cell.isascii():
        return cell.lower()
    narrow = (
        unicodedata.normalize("NFKC", letter) if "！" <= letter <= "～" else letter
        for letter in cell
    )
    return "".join(narrow).casefold()


def respelt(table: Table, name: str, cells: Sequence[str]) -> dict[str, str]:
    """Give each cell the commonest of its spellings, or the first by code point on a tie."""
    spellings = dict(zip(cells, cells, strict=True))
    if not table.options.merge_case or len(set(map(folded, cells))) == len(cells):
        return spellings
    rows = table.tally(name)
    groups = [
        sorted(group, key=lambda cell: (-rows[cell], cell))
        for group in groupby(folded, cells).values()
        if len(group) > 1
    ]
    spellings.update((cell, group[0]) for group in groups for cell in group)
    others = sum(len(group) - 1 for group in groups) - 1
    likewise = f", and likewise {others:,} more spelling{'s' * (others > 1)}" if others else ""
    usual, other, *_ = groups[0]
    warn(
        f"{table.holding(name, other)}, which was read as {describe(usual)}{likewise}."
        f" Pass {table.options.spell('merge_case', False)} to keep them apart."
    )
    return spellings
