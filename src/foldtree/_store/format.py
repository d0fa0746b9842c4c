"""What saving and loading agree on: the file's fields, its spelling of values, and its sums.

docs/model-file.md describes it. What a release wrote can never change its meaning.
"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Annotated, Final, Literal, Never, assert_never
from uuid import UUID

from msgspec import Meta, Struct

from foldtree._core.counts import Counts
from foldtree._core.errors import describe
from foldtree._core.tree import RegressionSplit, Split
from foldtree._core.values import Kind, Value, kind_of, plain

FORMAT: Final = "foldtree"
TASKS: Final = {
    1: ["classification"],
    2: ["classification", "regression"],
    3: ["classification", "regression"],
}
"""What each version of the file can hold."""

SECOND_KINDS: Final = frozenset({"time", "timedelta", "uuid"})
"""The kinds of value that version 1 lacks."""

SECOND_FIELDS: Final = frozenset({"mean", "spread", "weight"})
"""All that version 2 holds of a number."""

MAX_BYTES: Final = 200_000_000
TOO_LARGE: Final = f"is over the limit of {MAX_BYTES // 10**6} MB for a model file"

LIGHTEST: Final = 1e-150
HEAVIEST: Final = 1e150
"""Wider than any weight that growing gives, yet a product of two neither overflows nor vanishes."""

ROUNDING: Final = 1e-9
"""How far sums of fractional weights may drift, as a share of the node's total."""

Weight = Annotated[float, Meta(ge=LIGHTEST, le=HEAVIEST)]
Amount = Annotated[float, Meta(ge=0)]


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
    name, and `members` gives their values: `None` for one with no `member_kind`.
    """

    kind: Kind | Literal["any"]
    members: dict[str, Member | None] = {}  # msgspec copies it.


class Labels(Domain, forbid_unknown_fields=True, kw_only=True):
    """How to read the text that stands for labels, and their order."""

    order: list[str]


class Entry(Struct, forbid_unknown_fields=True, gc=False, kw_only=True):
    """A node, with the condition of the branch that leads to it. Its own branches follow it."""

    feature: str | None = None
    one_of: list[str] | None = None
    none_of: list[str] | None = None
    above: str | None = None
    at_least: str | None = None
    at_most: str | None = None
    below: str | None = None
    present: bool = False
    missing: bool = False
    branches: Annotated[int, Meta(ge=0)] = 0
    manual: bool = False
    """Whether the answer or the sums were set apart from growing, so that they need not agree."""

    @property
    def has_condition(self) -> bool:
        """Whether it has any part of a condition."""
        parts = (self.feature, self.one_of, self.above, self.at_most)
        return parts != (None,) * 4 or self.present or self.missing or self.has_third_condition

    @property
    def has_third_condition(self) -> bool:
        """Whether it has a part of a condition that came with version 3."""
        return not (self.none_of is None and self.at_least is self.below is None)


class LabelEntry(Entry):
    """A node of a classification tree."""

    label: str
    counts: dict[str, Weight]
    votes: dict[str, Weight] | None = None
    overridden: bool = False


class MeanEntry(Entry):
    """A node of a regression tree."""

    mean: float
    spread: Amount
    weight: Amount
    events: Amount | None = None
    exposure: Amount | None = None
    per: str | Literal[1] | None = None
    """These three make it a rate."""
    value: float | None = None
    """What was set by hand, in place of the mean."""


class Document(Struct, forbid_unknown_fields=True, tag_field="task", kw_only=True):
    """The whole file."""

    format: object
    version: object
    features: dict[str, Domain]
    settings: dict[str, object] | None = None
    """`settings.py` reads and writes these."""


class LabelDocument(Document, tag="classification"):
    """The file of a classification tree."""

    labels: Labels
    nodes: Annotated[list[LabelEntry], Meta(min_length=1)]


class MeanDocument(Document, tag="regression"):
    """The file of a regression tree."""

    nodes: Annotated[list[MeanEntry], Meta(min_length=1)]


class Fault(Exception):
    """Something wrong with a stored tree. Whoever catches it knows the place."""


def member_kind(member: Enum) -> Kind | None:
    """Give the kind of a member's value if version 1 has it, so that no Enum needs version 2."""
    kind = kind_of(plain(member.value))
    return None if kind == "enum" or kind in SECOND_KINDS else kind


def spelled(value: Value) -> str:
    """Write a `plain` value exactly. JSON's own numbers lose digits, and have no infinity.

    >>> spelled(2.45), spelled(float("-inf")), spelled(True), spelled(date(2025, 3, 4))
    ('2.45', '-Infinity', 'true', '2025-03-04')
    """
    match value:
        case Enum():
            return value.name or str(value.value)  # An empty set of flags has no name.
        case float():
            return repr(value).replace("inf", "Infinity")
        case str():
            return value
        case bool():
            return "true" if value else "false"
        case int() | Decimal():
            return str(Decimal(value)).replace("e", "E")
        case date() | time():
            return value.isoformat()
        case timedelta():
            whole, rest = divmod(abs(value), timedelta(seconds=1))
            fraction = f".{rest.microseconds:06}".rstrip(".0")
            return f"{'-' * (value.days < 0)}PT{whole}{fraction}S"
        case UUID():
            return str(value)
        case _:
            assert_never(value)


def parsed(text: str, kind: str) -> Value:
    """Read a value of a kind other than Enum.

    >>> parsed("2.50", "decimal"), parsed("2.50", "float"), parsed("2.50", "text")
    (Decimal('2.50'), 2.5, '2.50')
    """
    if kind == "text":
        return text
    if kind not in _READERS:
        raise Fault(f"{describe(text)} is given as a value, but the kind {kind!r} has none")
    pattern, read, example = _READERS[kind]
    try:
        if pattern.fullmatch(text) and (value := read(text)) == value:
            return value
    except (ValueError, ArithmeticError):
        pass  # Such as the 31st of April.
    raise Fault(f"{describe(text)} is not a value of the kind {kind!r}, as {example!r} is")


def _number(text: str) -> float:
    """Keep an int as it is: a feature of floats may hold some that no float equals."""
    return int(text) if text.removeprefix("-").isdigit() else float(text)


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def _duration(text: str) -> timedelta:
    whole, _, part = text.strip("-PTS").partition(".")
    length = timedelta(seconds=int(whole), microseconds=int(part.ljust(6, "0")))
    return -length if text.startswith("-") else length


MAX_DIGITS: Final = 4_300
"""Python's own limit for reading an int, which takes quadratic time."""

_NUMBER: Final = re.compile(r"-?([0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?|Infinity)")
_DAY: Final = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK: Final = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?"
_TIME: Final = f"{_DAY}T{_CLOCK}"
_UUID: Final = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ZONE: Final = r"(Z|[+-][0-9]{2}:[0-9]{2})"

_READERS: Final[dict[str, tuple[re.Pattern[str], Callable[[str], Value], str]]] = {
    "bool": (re.compile("true|false"), "true".__eq__, "true"),
    "int": (re.compile("-?[0-9]+"), int, "-12"),
    "float": (_NUMBER, _number, "2.45"),
    "decimal": (_NUMBER, Decimal, "2.45"),
    "date": (re.compile(_DAY), date.fromisoformat, "2025-03-04"),
    "datetime": (re.compile(_TIME), datetime.fromisoformat, "2025-03-04T09:30:00"),
    "aware datetime": (re.compile(_TIME + _ZONE), _moment, "2025-03-04T09:30:00+00:00"),
    "time": (re.compile(_CLOCK), time.fromisoformat, "09:30:00"),
    "timedelta": (re.compile(r"-?PT[0-9]+(\.[0-9]{1,6})?S"), _duration, "PT5400S"),
    "uuid": (_UUID, UUID, str(UUID(int=0))),
}


def leaf_discord(label: object, counts: Counts[object], votes: Counts[object]) -> str | None:
    """Say how a node's label, counts and votes disagree, as they never do in a grown tree.

    The label is `None` where it was overridden, and so need not have the most votes.
    """
    if not counts.labels:
        return "it has no counts"
    if votes.labels != counts.labels and set(votes.labels) != set(counts.labels):
        return "its votes and its counts name different labels"
    if label is not None and votes[label] < max(votes.weights) * (1 - ROUNDING):
        return f"its label {describe(label)} does not have the most votes in {describe(votes)}"
    return None


def split_discord(split: Split[Never, object]) -> str | None:
    """Say how a split disagrees with the nodes below it."""
    counts, votes = [], []
    is_even = split.votes is split.counts
    for branch in split.branches:
        counts.append(branch.tree.counts)
        votes.append(branch.tree.votes)
        is_even = is_even and votes[-1] is counts[-1]
    if not _adds_up(split.counts, counts):
        return f"the counts of its branches don't add up to its own, {describe(split.counts)}"
    if not is_even and not _adds_up(split.votes, votes):
        return f"the votes of its branches don't add up to its own, {describe(split.votes)}"
    return None


def mean_discord(split: RegressionSplit[Never]) -> str | None:
    """Say how a regression split disagrees with the nodes below it."""
    own, parts = split.summary, [branch.tree.summary for branch in split.branches]
    if abs(sum([one.weight for one in parts]) - own.weight) > own.weight * ROUNDING:
        return f"the weights of its branches don't add up to its own, {own.weight!r}"
    if abs(sum([one.exposure for one in parts]) - (whole := own.exposure)) > whole * ROUNDING:
        return f"the exposures of its branches don't add up to its own, {whole!r}"
    mean = sum([one.exposure / whole * one.actual for one in parts]) if whole else own.actual
    if abs(mean - own.actual) > abs(own.actual) * ROUNDING + own.spread * ROUNDING:
        return f"the {own.measure}s of its branches don't average to its own, {own.actual!r}"
    return None


def _adds_up(whole: Counts[object], parts: list[Counts[object]]) -> bool:
    rests = dict(zip(whole.labels, whole.weights))  # noqa: B905  # `strict` doubles the time.
    try:
        for part in parts:
            for at, label in enumerate(part.labels):
                rests[label] -= part.weights[at]
    except KeyError:
        return False
    return not any(rests.values()) or max(map(abs, rests.values())) <= whole.total * ROUNDING
