"""A tree as a picture that needs no other program. Users' text is escaped in its last helpers."""

import math
from collections.abc import Hashable, Iterable, Sequence
from html import escape
from typing import Final

from foldtree._core.display import show_value
from foldtree._core.labels import labels_of
from foldtree._core.public import public
from foldtree._core.tree import Leaf, Node, nodes, subtrees
from foldtree._export.boxes import Box, View, boxes_of, watched_label
from foldtree._export.pictures import layout
from foldtree._export.pictures.layout import (
    BAR,
    ELBOW,
    LINE,
    PADDING,
    SWATCH,
    Card,
    widest,
    width_of,
)
from foldtree._export.pictures.palette import Look, Palette, palette_for

_MARGIN: Final = 14
_NARROWEST_LEGEND: Final = 360
_NOTEBOOK_DEPTH: Final = 6
_NOTEBOOK_ROWS: Final = 60

# Each role's colour on a light page and on a dark one.
_FILLS: Final = {
    "paper": ("#ffffff", "#0d1117"),
    "card": ("#f6f8fa", "#1c222b"),
    "ink": ("#1f2328", "#e6edf3"),
    "faint": ("#59636e", "#9ea7b3"),
}
_STROKES: Final = {"card": ("#c8d1da", "#444c56"), "branch": ("#aab4bf", "#59636e")}
_TEXTURES: Final = {
    "stripes": "M-1 1l2-2M0 5l5-5M4 6l2-2",
    "dots": "M1.5 2.5h2",
    "grid": "M0 2.5h5M2.5 0v5",
}


@public
def to_svg(
    tree: Node, *, max_depth: int | None = None, probability: Hashable = None, numbers: bool = False
) -> str:
    """Draw a tree as a standalone SVG document. The options are those of `to_text`.

    >>> picture = ft.to_svg(ft.build(ft.golf()), max_depth=1)
    >>> picture.startswith("<svg"), "4 of 5 leaves are hidden below depth 1." in picture
    (True, True)
    """
    return _picture(boxes_of(tree, max_depth, probability, numbers)[0])


def notebook_svg(tree: Node) -> str:
    """Draw as much as fits in a cell. Where a question changes no label, lead with the shares."""
    boxes = boxes_of(tree, depth := _depth_that_fits(tree), None)
    asked = (box.place.node for box in boxes if box.question is not None)
    if not labels_of(tree) or not any(map(_changes_no_label, asked)):
        return _picture(boxes[0])
    if (label := watched_label(tree)) is not None:
        return _picture(boxes_of(tree, depth, label)[0])
    return _picture(Box(boxes[0].place, View(depth, None, lambda one: one.wording(one.guess))))


def _depth_that_fits(tree: Node) -> int:
    level, leaves = [tree], 0
    for depth in range(_NOTEBOOK_DEPTH):
        leaves += sum(not subtrees(node) for node in level)
        level = [below for node in level for below in subtrees(node)]
        # The root alone says next to nothing, so its own branches get more room.
        if leaves + len(level) > _NOTEBOOK_ROWS * (1 if depth else 5):
            return depth
    return _NOTEBOOK_DEPTH


def _changes_no_label(split: Node) -> bool:
    labels = ((one.label, one.overridden) for one in nodes(split) if isinstance(one, Leaf))
    first = next(labels, None)
    return all(one == first for one in labels)


def _picture(root: Box) -> str:
    cards, width, height = layout.arranged(root)
    keys = (palette := palette_for(boxes := list(cards))).keys()
    named = [(list[Look](), f"{root.view.outcome}:")] if root.view.outcome else []
    legend, legend_width, legend_height = _legend(named + keys, max(width, _NARROWEST_LEGEND))
    patterns = [_pattern(one) for looks, _ in keys for one in looks if one.texture != "plain"]
    caption = _caption(boxes)
    top = legend_height + _MARGIN
    drawing = [
        *(
            _branch(cards[box.parent], cards[box], root.answer.weight)
            for box in boxes
            if box.parent
        ),
        *(_node(card, palette) for card in cards.values()),
        _text(caption, 0, height + _MARGIN - 4, "faint"),
    ]
    return _document(
        [*patterns, legend, _moved(drawing, 0, top)],
        math.ceil(max(width, legend_width, widest(caption))) + 2 * _MARGIN,
        top + height + len(caption) * (LINE + _MARGIN - 4) + 2 * _MARGIN,
    )


def _caption(boxes: Sequence[Box]) -> list[str]:
    if not (hidden := sum(len(box.hidden) for box in boxes)):
        return []
    leaves = sum(len(box.hidden) or 1 for box in boxes if box.question is None)
    share = f"All {leaves}" if hidden == leaves else f"{hidden} of {leaves}"
    return [f"{share} leaves are hidden below depth {max(box.place.depth for box in boxes)}."]


def _moved(parts: Sequence[str], x: int, y: int) -> str:
    return _element("g", "\n".join(["", *filter(None, parts), ""]), transform=f"translate({x} {y})")


def _document(parts: Sequence[str], width: int, height: int) -> str:
    # With paper of its own, the picture can be read on a page of any colour.
    paper = _element("rect", "", width=width, height=height, rx=8, **_painted("paper"))
    return _element(
        "svg",
        "\n".join(["", _dark_style(), paper, _moved(parts, _MARGIN, _MARGIN), ""]),
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family=layout.FONTS,
        font_size=layout.FONT_SIZE,
        aria_label="A decision tree",
        **{"xml:space": "preserve"},
    )


def _node(card: Card, palette: Palette) -> str:
    """Paint a node: its question or answer, the rows behind it, and its bar."""
    box, title, x, width, height = card.box, card.title, card.x, card.width, card.height
    edge = card.y - height // 2
    left, top, inner = x + PADDING, edge + PADDING - 3, width - 2 * PADDING
    frame = _element(
        "rect", "", x=x, y=edge, width=width, height=height, rx=6, **_skin(box, palette)
    )
    (heading, tally, *_), under = box.lines, top + len(title) * LINE
    if box.question is None:
        words = _key([palette.look(box.answer)], title, left, top, bold=True)
        words += _text([tally], left + inner - width_of(tally), top, "faint")
        words += _text(card.notes, left, under, "faint")
    else:
        words = _text(title, left, top, "ink", bold=True) + _text(
            [tally, *card.notes], left, under, "faint"
        )
    bar = _bar(palette.bar(box.answer), left, edge + height - PADDING - BAR + 1, inner)
    figures = (f"{name}: {show_value(one)}" for name, one in box.answer.figures().items())
    details = _tooltip("\n".join([heading, *figures]))
    return _element("g", details + frame + words + bar, class_="ft-node")


def _skin(box: Box, palette: Palette) -> dict[str, str]:
    if box.question is not None:
        return _painted("card")
    colour, _, is_graded = palette.look(box.answer)
    dashes = {"stroke_dasharray": "4 3"} if box.hidden else {}
    opacity = "0.26" if is_graded else "0.09"
    heavy = {"stroke_width": "3"} if box.is_flagged else {}
    return {"fill": colour, "fill_opacity": opacity, "stroke": colour, **dashes, **heavy}


def _key(looks: list[Look], lines: list[str], x: float, top: float, *, bold: bool = False) -> str:
    swatches = (_patch(look, x + 10 * at, top + 2, 10, 10, 2) for at, look in enumerate(looks))
    return "".join(swatches) + _text(lines, x + _indent(looks), top, "ink", bold=bold)


def _indent(looks: list[Look]) -> int:
    return SWATCH + 10 * (len(looks) - 1) if looks else 0


def _bar(shares: list[tuple[Look, float]], x: float, y: float, width: float) -> str:
    parts = []
    for look, share in shares:
        parts.append(_patch(look, x, y, share * width, BAR))
        x += share * width
    return _element("g", "".join(parts), class_="ft-bar")


def _branch(parent: Card, child: Card, total: float) -> str:
    """Paint the way to a node, as thick as its share of `total`, under its condition."""
    start, drop = parent.x + parent.width, child.y - parent.y
    bend = math.copysign(min(6, abs(drop) / 2), drop)
    way = (
        f"M{start} {parent.y}h{ELBOW - abs(bend):g}q{abs(bend):g} 0 {abs(bend):g} {bend:g}"
        f"V{child.y - bend:.1f}q0 {bend:g} {abs(bend):g} {bend:g}H{child.x}"
    )
    box, condition = child.box, child.condition
    share = min(1, box.place.node.answer.weight / total) if total else 0
    line = _element("path", "", d=way, stroke_width=1 + 3 * share, **_painted("branch"))
    words = _text(condition, start + 2 * ELBOW, child.y - 3 - len(condition) * LINE, "ink")
    return _element("g", _tooltip(str(box.place.condition)) + line + words, class_="ft-way")


def _legend(keys: list[tuple[list[Look], str]], room: float) -> tuple[str, float, int]:
    """Paint a key to the looks, in rows that fit `room`. Also give its width and its height."""
    parts, x, top, right, bottom = [], 0, 0, 0, 0
    for looks, name in keys:
        lines = layout.lines_of(name)
        width = _indent(looks) + math.ceil(widest(lines))
        if x and x + width > room:
            x, top = 0, bottom + 4
        parts.append(_element("g", _tooltip(name) + _key(looks, lines, x, top), class_="ft-key"))
        right, bottom = max(right, x + width), max(bottom, top + len(lines) * LINE)
        x += width + (2 * PADDING if looks else 5)
    return "\n".join(parts), right, bottom


def _element(name: str, inner: str = "", **attributes: str | float) -> str:
    """Write an element around markup. Underscores in an attribute's name become hyphens."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
    )
    return f"<{name}{written}>{inner}</{name}>" if inner else f"<{name}{written}/>"


def _attribute(value: str | float) -> str:
    return escape(value) if isinstance(value, str) else f"{value:.2f}".rstrip("0").rstrip(".")


def _painted(role: str) -> dict[str, str]:
    """Give a role's light colours as attributes, which last even where styles are stripped."""
    stroke = {"stroke": _STROKES[role][0]} if role in _STROKES else {}
    return {"class": f"ft-{role}", "fill": _FILLS.get(role, ["none"])[0], **stroke}


def _dark_style() -> str:
    """Write the colours for readers who prefer a dark page."""
    rules = [f".ft-{role}{{fill:{dark}}}" for role, (_, dark) in _FILLS.items()]
    rules += [f".ft-{role}{{stroke:{dark}}}" for role, (_, dark) in _STROKES.items()]
    return _element("style", f"@media (prefers-color-scheme:dark){{{''.join(rules)}}}")


def _tooltip(words: str) -> str:
    """Write what shows when the pointer rests on the enclosing element."""
    return _element("title", escape(words, quote=False))


def _text(lines: Iterable[str], x: float, top: float, role: str, *, bold: bool = False) -> str:
    """Write lines of text, each held to its estimated width so that any font fits the layout."""
    return "".join(
        _element(
            "text",
            escape(line, quote=False),
            x=x,
            y=top + row * LINE + 11,
            textLength=width_of(line, bold=bold),
            lengthAdjust="spacingAndGlyphs",
            **_painted(role),
            **({"font_weight": "bold"} if bold else {}),
        )
        for row, line in enumerate(lines)
    )


def _patch(look: Look, x: float, y: float, width: float, height: float, radius: float = 0) -> str:
    """Write a rectangle in a label's look."""
    fill = look.colour if look.texture == "plain" else f"url(#{_name(look)})"
    rounded = {"rx": radius} if radius else {}
    return _element("rect", "", x=x, y=y, width=width, height=height, fill=fill, **rounded)


def _pattern(look: Look) -> str:
    ground = _element("rect", width=5, height=5, fill=look.colour)
    weight = 2 if look.texture == "dots" else 1.2
    ink = "#ffffff" if look.texture == "stripes" and look.colour != "#f0e442" else "#1f2328"
    marks = _element("path", d=_TEXTURES[look.texture], stroke=ink, stroke_width=weight)
    return _element(
        "pattern", ground + marks, id=_name(look), width=5, height=5, patternUnits="userSpaceOnUse"
    )


def _name(look: Look) -> str:
    # Pictures in one notebook share their ids, so an id always stands for the same pattern.
    return f"ft-{look.texture}-{look.colour[1:]}"
