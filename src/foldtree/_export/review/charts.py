"""The charts of the review page. They hold no user's text, and take their colours from the page."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any, Final

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from foldtree._export.review.figures import Level
from foldtree._score.gains import Gain

_COLOURS: Final = {
    name: f"#0000{at + 1:02x}" for at, name in enumerate(["faint", "rule", *"0123456"])
}
"""A stand-in for each colour that the page's style sheet names."""

_STYLE: Final[dict[str, Any]] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "foldtree",  # Or the ids would be random.
    "font.size": 10.5,
    "axes.grid": True,
    "axes.axisbelow": True,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
    **dict.fromkeys(["xtick.major.pad", "ytick.major.pad"], 7),
    **dict.fromkeys(["xtick.color", "ytick.color", "axes.labelcolor"], _COLOURS["faint"]),
    "grid.color": _COLOURS["rule"],
}
_STYLING: Final = Lock()
"""Matplotlib has one style for the whole process, so pages take turns to set and restore it."""

_MOST_WHISKERS: Final = 40
"""With more leaves than this, their intervals would hide them."""


def gains_chart(tables: Sequence[Sequence[Gain]], size: str) -> Markup:
    """Draw a line for each gains table. `size` names what its depth is a share of."""
    with _axes(f"Share of {size}, from the highest down", "Share of the outcome") as axes:
        for at, gains in enumerate(tables):
            xs, ys = [0, *(one.depth for one in gains)], [0, *(one.captured for one in gains)]
            marker = "o" if len(gains) <= _MOST_WHISKERS else ""
            axes.plot(xs, ys, color=_COLOURS[str(at)], marker=marker, markersize=4, linewidth=2)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        return _drawn(axes, 0, 1)


def calibration_chart(
    predicted: Sequence[Level], actual: Sequence[Level], show: Callable[[float], str]
) -> Markup:
    """Draw a dot for each leaf, at its level in training and its level now."""
    xs, ys = [one.amount for one in predicted], [one.amount for one in actual]
    rows = np.array([one.rows for one in actual])
    # The interval of a few rows may be so wide that it would squeeze all else.
    shown = [*xs, *ys, *(end for one in actual if one.rows >= 10 for end in one.interval or ())]
    span = max(shown) - min(shown)
    with _axes("Predicted", "Actual") as axes:
        if len(xs) <= _MOST_WHISKERS:
            ends = np.array(
                [(x, *y.interval) for x, y in zip(xs, actual, strict=True) if y.interval]
            )
            axes.vlines(*ends.reshape(-1, 3).T, color=_COLOURS["0"], alpha=0.6, linewidth=1.2)
        sizes = 12 + 150 * rows / rows.max() / max(len(xs) / _MOST_WHISKERS, 1)
        axes.scatter(xs, ys, sizes, _COLOURS["0"], alpha=0.8, linewidths=0, zorder=3)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
            axis.set_major_formatter(
                FuncFormatter(lambda value, _: show(float(value) if abs(value) > span / 1e9 else 0))
            )
        return _drawn(axes, min(shown), max(shown))


@contextmanager
def _axes(across: str, up: str) -> Iterator[Axes]:
    with _STYLING, matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(4.6, 3.9), layout="constrained")
        figure.get_layout_engine().set(w_pad=0.12, h_pad=0.08)  # type: ignore[union-attr, call-arg]  # It is the constrained one.
        yield figure.add_subplot(xlabel=across, ylabel=up)


def _drawn(axes: Axes, low: float, high: float) -> Markup:
    """Give both axes one range, add the diagonal, and write SVG that can stand inside HTML."""
    margin = (high - low or abs(high) or 1) * 0.05
    ends = low - margin, high + margin
    axes.set(xlim=ends, ylim=ends)
    axes.plot(ends, ends, color=_COLOURS["faint"], linestyle="--", linewidth=1)
    file = io.StringIO()
    unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    axes.figure.figure.savefig(file, format="svg", transparent=True, metadata=unsigned)
    svg = file.getvalue()
    svg = re.sub(r'<style.*?</style>| xmlns\S*"|(?<=<g) id="\w+"', "", svg[svg.index("<svg") :])
    for name, stand_in in _COLOURS.items():
        svg = svg.replace(stand_in, f"var(--chart-{name})")
    return Markup(svg)
