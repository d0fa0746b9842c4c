"""The looks of nodes, which readers with any colour vision can tell apart."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Final, NamedTuple, TypeAlias, cast, final

from foldtree._core.answer import Answer
from foldtree._core.display import counted, show_value
from foldtree._export.boxes import Box

_COLOURS: Final = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
"""From Okabe and Ito's palette. Few more stay apart for everyone, so textures take over."""

_TEXTURES: Final = ("plain", "stripes", "dots", "grid")
_RAMP: Final = ((0xFE, 0xE0, 0x8B), (0xF9, 0x8E, 0x3C), (0xC4, 0x1A, 0x2B))
"""From yellow to red. It darkens all the way, so its order needs no sense of hue."""


class Look(NamedTuple):
    """How an answer is painted."""

    colour: str
    texture: str = "plain"
    is_graded: bool = False
    """Whether the colour stands for an amount, and so must be strong enough to compare."""

    @property
    def tint(self) -> str:
        """The colour made pale enough to go behind dark text."""
        parts, paler = bytes.fromhex(self.colour[1:]), 2 if self.is_graded else 5
        return "#" + bytes(255 - (255 - part) // paler for part in parts).hex()


_OTHER: Final = Look("#999999")
"""The look that the lightest labels share, when there are more labels than looks.

It also paints a share that is unknown.
"""

_TRACK: Final = Look("#8c959f55")


@final
class LabelPalette:
    """A look for each label."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        weights: dict[object, float] = {}
        for box in boxes:  # A root made by hand may lack some labels.
            for label in box.answer.labels:
                weights.setdefault(
                    label, 0 if box.parent or not box.answer.weight else box.answer.share(label)
                )
        looks = [Look(colour, texture) for texture, colour in product(_TEXTURES, _COLOURS)]
        heaviest = set(sorted(weights, key=lambda label: -weights[label])[: len(looks)])
        unused = iter(looks)
        self._looks = {label: next(unused) if label in heaviest else _OTHER for label in weights}

    def look(self, answer: Answer[object]) -> Look:
        """Give the look of a node's label."""
        return self._looks[answer.guess]

    def bar(self, answer: Answer[object]) -> list[tuple[Look, float]]:
        """Divide a bar by the shares of a node's labels."""
        shares: dict[Look, float] = {}
        for label in dict.fromkeys(answer.labels):
            if (share := answer.share(label)) > 0:
                shares[self._looks[label]] = shares.get(self._looks[label], 0) + share
        return list(shares.items())

    def keys(self) -> list[tuple[list[Look], str]]:
        """List the legend's swatches, and the words after each."""
        keys = [([look], show_value(one)) for one, look in self._looks.items() if look != _OTHER]
        others = len(self._looks) - len(keys)
        return keys + [([_OTHER], counted(others, "other label"))] * bool(others)


@final
class AmountPalette:
    """A ramp of colour from the lowest answer shown to the highest: a mean, or a label's share."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self._view = boxes[0].view
        shown = (box.answer for box in boxes if box.question is None)
        answers = [one for one in shown if self._is_known(one)] or [boxes[0].answer]
        self._ends = min(answers, key=self._amount), max(answers, key=self._amount)

    def look(self, answer: Answer[object]) -> Look:
        """Give the colour of a node's amount."""
        return _shade(self._place(answer)) if self._is_known(answer) else _OTHER

    def bar(self, answer: Answer[object]) -> list[tuple[Look, float]]:
        """Fill a bar as far as the share, or as the mean's place on the ramp."""
        if not self._is_known(answer):
            return [(_TRACK, 1)]
        is_share = self._view.probability is not None
        filled = self._amount(answer) if is_share else 0.04 + 0.96 * self._place(answer)
        return [(self.look(answer), filled), (_TRACK, 1 - filled)]

    def keys(self) -> list[tuple[list[Look], str]]:
        """List the legend's swatches, and the words after each."""
        if not self._is_known(self._ends[0]):
            return []
        words = (self._view.word(one).answer for one in self._ends)
        low, high = (one.removeprefix("≈ ").partition(" ± ")[0] for one in words)
        if self._amount(self._ends[0]) == self._amount(self._ends[1]):
            return [([_shade(0.5)], low)]
        return [([], low), ([_shade(step / 9) for step in range(10)], high)]

    def _is_known(self, answer: Answer[object]) -> bool:
        return not math.isnan(self._amount(answer))

    def _amount(self, answer: Answer[object]) -> float:
        label = self._view.probability
        return cast("float", answer.guess) if label is None else answer.share(label)  # No label.

    def _place(self, answer: Answer[object]) -> float:
        low, high, own = (self._amount(one) / 2 for one in (*self._ends, answer))  # Or overflow.
        return min(max((own - low) / (high - low), 0), 1) if high > low else 0.5


Palette: TypeAlias = LabelPalette | AmountPalette


def palette_for(boxes: Sequence[Box]) -> Palette:
    """Choose the looks of some boxes, of which the root is the first."""
    by_label = boxes[0].answer.labels and boxes[0].view.probability is None
    return LabelPalette(boxes) if by_label else AmountPalette(boxes)


def _shade(place: float) -> Look:
    half = int(place > 0.5)
    pairs = zip(_RAMP[half], _RAMP[half + 1], strict=True)
    mixed = bytes(round(start + (end - start) * (2 * place - half)) for start, end in pairs)
    return Look(f"#{mixed.hex()}", is_graded=True)
