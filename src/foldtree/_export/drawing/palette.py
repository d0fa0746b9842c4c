"""A look for each label that readers with any colour vision can tell apart."""

from collections.abc import Sequence
from itertools import product
from typing import Final, NamedTuple

from foldtree._export.drawing.boxes import Box

COLOURS: Final = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
"""From Okabe and Ito's palette. Few more stay apart for everyone, so textures take over."""

TEXTURES: Final = ("plain", "stripes", "dots", "grid")


class Look(NamedTuple):
    """How a label is painted."""

    colour: str
    texture: str

    @property
    def tint(self) -> str:
        """The colour made pale enough to go behind dark text."""
        return "#" + bytes(255 - (255 - part) // 5 for part in bytes.fromhex(self.colour[1:])).hex()


OTHER: Final = Look("#999999", "plain")
"""The look that the lightest labels share, when there are more labels than looks."""


def looks_of(boxes: Sequence[Box]) -> dict[object, Look]:
    """Give every label in the boxes a look, in label order."""
    weights = dict(boxes[0].node.counts.items())
    for box in boxes:  # In a tree made by hand, the root need not count every label.
        for label in (*box.node.counts, box.node.label):
            weights.setdefault(label, 0.0)
    looks = [Look(colour, texture) for texture, colour in product(TEXTURES, COLOURS)]
    heaviest = set(sorted(weights, key=lambda label: -weights[label])[: len(looks)])
    unused = iter(looks)
    return {label: next(unused) if label in heaviest else OTHER for label in weights}
