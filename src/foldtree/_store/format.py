"""Version 1 of the model file, which docs/model-file.md describes. It can never change."""

from typing import Annotated, Final, Literal

from msgspec import Meta, Struct

from foldtree._core.values import Kind

FORMAT: Final = "foldtree"
VERSION: Final = 1
TASK: Final = "classification"

MAX_BYTES: Final = 200_000_000
TOO_LARGE: Final = f"is over the limit of {MAX_BYTES // 10**6} MB for a model file"

LIGHTEST: Final = 1e-150
HEAVIEST: Final = 1e150
"""Wider than any weight that growing gives, yet a product of two neither overflows nor vanishes."""

Weight = Annotated[float, Meta(ge=LIGHTEST, le=HEAVIEST)]


class Envelope(Struct):
    """What every version of the file starts with, whatever else it holds."""

    format: object = None
    version: object = None
    task: object = None


class Member(Struct, forbid_unknown_fields=True):
    """The value of an Enum member."""

    kind: Kind
    value: str


class Domain(Struct, forbid_unknown_fields=True, kw_only=True):
    """How to read the text that stands for a feature's values.

    The kind is "any" when the tree asks only whether the feature is missing. Enum members go by
    name, and `members` gives their values: `None` for one that no tree could hold.
    """

    kind: Kind | Literal["any"]
    members: dict[str, Member | None] = {}  # msgspec copies it.


class Labels(Domain, forbid_unknown_fields=True, kw_only=True):
    """How to read the text that stands for labels, and their order."""

    order: list[str]


class Node(Struct, forbid_unknown_fields=True, gc=False):
    """A node, with the condition of the branch that leads to it. Its own branches follow it."""

    label: str
    counts: dict[str, Weight]
    votes: dict[str, Weight] | None = None
    feature: str | None = None
    one_of: list[str] | None = None
    above: str | None = None
    at_most: str | None = None
    present: bool = False
    missing: bool = False
    branches: Annotated[int, Meta(ge=0)] = 0
    manual: bool = False
    """Whether a person set the label or the counts, so that they need not agree."""


class Document(Envelope, forbid_unknown_fields=True, kw_only=True):
    """The whole file."""

    labels: Labels
    features: dict[str, Domain]
    nodes: Annotated[list[Node], Meta(min_length=1)]


class Fault(Exception):
    """Something wrong with a stored tree. Whoever catches it knows the place."""
