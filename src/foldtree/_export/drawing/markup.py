"""The SVG elements that a picture is made of. Users' text is escaped here, and nowhere else."""

from collections.abc import Iterable
from html import escape
from typing import Final

from foldtree._export.drawing.layout import BOLD, LINE
from foldtree._export.drawing.lettering import width_of
from foldtree._export.drawing.palette import Look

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


def element(name: str, inner: str = "", **attributes: str | float) -> str:
    """Write an element around markup. Underscores in an attribute's name become hyphens."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
    )
    return f"<{name}{written}>{inner}</{name}>" if inner else f"<{name}{written}/>"


def _attribute(value: str | float) -> str:
    return escape(value) if isinstance(value, str) else f"{value:.2f}".rstrip("0").rstrip(".")


def painted(role: str) -> dict[str, str]:
    """Give a role's light colours as attributes, which last even where styles are stripped."""
    stroke = {"stroke": _STROKES[role][0]} if role in _STROKES else {}
    return {"class": f"ft-{role}", "fill": _FILLS.get(role, ["none"])[0], **stroke}


def dark_style() -> str:
    """Write the colours for readers who prefer a dark page."""
    rules = [f".ft-{role}{{fill:{dark}}}" for role, (_, dark) in _FILLS.items()]
    rules += [f".ft-{role}{{stroke:{dark}}}" for role, (_, dark) in _STROKES.items()]
    return element("style", f"@media (prefers-color-scheme:dark){{{''.join(rules)}}}")


def tooltip(words: str) -> str:
    """Write what shows when the pointer rests on the enclosing element."""
    return element("title", escape(words, quote=False))


def text(lines: Iterable[str], x: float, top: float, role: str, *, bold: bool = False) -> str:
    """Write lines of text, each held to its estimated width so that any font fits the layout."""
    return "".join(
        element(
            "text",
            escape(line, quote=False),
            x=x,
            y=top + row * LINE + 11,
            textLength=width_of(line) * (BOLD if bold else 1),
            lengthAdjust="spacingAndGlyphs",
            **painted(role),
            **({"font_weight": "bold"} if bold else {}),
        )
        for row, line in enumerate(lines)
    )


def patch(look: Look, x: float, y: float, width: float, height: float, radius: float = 0) -> str:
    """Write a rectangle in a label's look."""
    fill = look.colour if look.texture == "plain" else f"url(#{_name(look)})"
    rounded = {"rx": radius} if radius else {}
    return element("rect", "", x=x, y=y, width=width, height=height, fill=fill, **rounded)


def patterns(looks: Iterable[Look]) -> list[str]:
    """Define the looks that have a texture."""
    return [_pattern(look) for look in dict.fromkeys(looks) if look.texture != "plain"]


def _pattern(look: Look) -> str:
    ground = element("rect", width=5, height=5, fill=look.colour)
    weight = 2 if look.texture == "dots" else 1.2
    ink = "#ffffff" if look.texture == "stripes" and look.colour != "#f0e442" else "#1f2328"
    marks = element("path", d=_TEXTURES[look.texture], stroke=ink, stroke_width=weight)
    return element(
        "pattern", ground + marks, id=_name(look), width=5, height=5, patternUnits="userSpaceOnUse"
    )


def _name(look: Look) -> str:
    # Pictures in one notebook share their ids, so an id always stands for the same pattern.
    return f"ft-{look.texture}-{look.colour[1:]}"
