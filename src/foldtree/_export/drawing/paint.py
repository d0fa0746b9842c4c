"""Painting the cards, the branches and the legend."""

import math
from collections.abc import Mapping

from foldtree._core.counts import Counts
from foldtree._core.words import counted, show_value, show_weight
from foldtree._export.drawing.boxes import Box
from foldtree._export.drawing.layout import (
    BAR,
    ELBOW,
    LINE,
    PADDING,
    SWATCH,
    Placed,
    lines_of,
    widest,
)
from foldtree._export.drawing.lettering import width_of
from foldtree._export.drawing.markup import element, painted, patch, text, tooltip
from foldtree._export.drawing.palette import OTHER, Look


def card(placed: Placed, looks: Mapping[object, Look]) -> str:
    """Paint a node: its feature or label, its counts, and a bar of its labels' shares."""
    (box, title, _, width, height), x, y = placed
    edge = y - height // 2
    left, top, inner = x + PADDING, edge + PADDING - 3, width - 2 * PADDING
    frame = element("rect", "", x=x, y=edge, width=width, height=height, rx=6, **_skin(box, looks))
    under = top + len(title) * LINE
    if box.question is None:
        words = _key(looks[box.node.label], title, left, top, bold=True)
        words += text([box.tally], left + inner - width_of(box.tally), top, "faint")
        words += text(box.notes, left, under, "faint")
    else:
        words = text(title, left, top, "ink", bold=True) + text([box.tally], left, under, "faint")
    bar = _bar(box.node.counts, looks, left, edge + height - PADDING - BAR + 1, inner)
    shares = [f"{show_value(label)}: {show_weight(n)}" for label, n in box.node.counts.items()]
    details = tooltip("\n".join([box.title, *shares]))
    return element("g", details + frame + words + bar, class_="ft-node")


def _skin(box: Box, looks: Mapping[object, Look]) -> dict[str, str]:
    if box.question is not None:
        return painted("card")
    colour = looks[box.node.label].colour
    dashes = {"stroke_dasharray": "4 3"} if box.hidden else {}
    return {"fill": colour, "fill_opacity": "0.09", "stroke": colour, **dashes}


def _key(look: Look, lines: list[str], x: float, top: float, *, bold: bool = False) -> str:
    return patch(look, x, top + 2, 10, 10, 2) + text(lines, x + SWATCH, top, "ink", bold=bold)


def _bar(
    counts: Counts[object], looks: Mapping[object, Look], x: float, y: float, width: float
) -> str:
    shares: dict[Look, float] = {}
    for label, share in counts.probabilities.items():
        shares[looks[label]] = shares.get(looks[label], 0) + share
    parts = []
    for look, share in shares.items():
        parts.append(patch(look, x, y, share * width, BAR))
        x += share * width
    return element("g", "".join(parts), class_="ft-bar")


def branch(parent: Placed, child: Placed, total: float) -> str:
    """Paint the way to a node, as thick as its share of `total`, under its condition."""
    start, drop = parent.x + parent.card.width, child.y - parent.y
    bend = math.copysign(min(6, abs(drop) / 2), drop)
    way = (
        f"M{start} {parent.y}h{ELBOW - abs(bend):g}q{abs(bend):g} 0 {abs(bend):g} {bend:g}"
        f"V{child.y - bend:.1f}q0 {bend:g} {abs(bend):g} {bend:g}H{child.x}"
    )
    box, _, condition, _, _ = child.card
    share = min(1, box.node.counts.total / total) if total else 0
    line = element("path", "", d=way, stroke_width=1 + 3 * share, **painted("branch"))
    words = text(condition, start + 2 * ELBOW, child.y - 3 - len(condition) * LINE, "ink")
    return element("g", tooltip(str(box.condition)) + line + words, class_="ft-way")


def legend(looks: Mapping[object, Look], room: float) -> tuple[str, float, int]:
    """Paint a key to the looks, in rows that fit `room`. Also give its width and its height."""
    keys = [(look, show_value(label)) for label, look in looks.items() if look != OTHER]
    if others := len(looks) - len(keys):
        keys.append((OTHER, counted(others, "other label")))
    parts, x, top, right, bottom = [], 0, 0, 0, 0
    for look, name in keys:
        lines = lines_of(name)
        width = SWATCH + math.ceil(widest(lines))
        if x and x + width > room:
            x, top = 0, bottom + 4
        parts.append(element("g", tooltip(name) + _key(look, lines, x, top), class_="ft-key"))
        right, bottom = max(right, x + width), max(bottom, top + len(lines) * LINE)
        x += width + 2 * PADDING
    return "\n".join(parts), right, bottom
