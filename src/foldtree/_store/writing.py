"""A tree as the text of a model file."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache
from typing import Any, Final, Never, assert_never, cast, final

from foldtree._core.conditions import Between, Condition, IsMissing, OneOf
from foldtree._core.counts import Counts
from foldtree._core.errors import ModelError, describe
from foldtree._core.public import public
from foldtree._core.regions import flaw_in
from foldtree._core.tree import (
    AnyTree,
    BaseSplit,
    Leaf,
    Node,
    RegressionTree,
    Split,
    checked_node,
    conditions_of,
    settings,
)
from foldtree._core.values import CATEGORICAL, Kind, Value, in_order, kind_of, plain
from foldtree._store import format
from foldtree._store.format import HEAVIEST, LIGHTEST, MAX_BYTES, MAX_DIGITS, Fault, spelled
from foldtree._store.settings import as_data

_SURROGATE: Final = re.compile("[\ud800-\udfff]")
_TOO_LONG: Final = 10**MAX_DIGITS
_encode: Final = json.JSONEncoder(ensure_ascii=False).encode
_DEEPEST_INDENT: Final = 20
"""Indenting is for the eye alone. With no end to it, a deep tree's file would be quadratic."""


@public
def to_json(tree: Node) -> str:
    """Write a tree as standard JSON, one node to a line. The same tree gives the same text.

    >>> print(ft.to_json(ft.build(ft.golf(), max_depth=0)), end="")
    {
    "format": "foldtree",
    "version": 3,
    "task": "classification",
    "labels": {"kind": "bool", "order": ["false", "true"]},
    "settings": {
      "max_depth": 0
    },
    "features": {
    },
    "nodes": [
    {"label": "true", "counts": {"false": 5, "true": 9}}
    ]
    }
    """
    writer = _Writer()
    lines = list(writer.lines(checked_node(tree)))
    text = "".join([writer.header(tree), '"nodes": [\n', ",\n".join(lines), "\n]\n}\n"])
    if len(text if text.isascii() else text.encode()) > MAX_BYTES:
        raise ModelError(f"The tree, with {len(lines):,} nodes, {format.TOO_LARGE}. Prune it.")
    return text


@final
class _Writer:
    """Writes nodes, and notes on the way what the header must say about them."""

    def __init__(self) -> None:
        self._features: defaultdict[str, _DomainWriter] = defaultdict(_DomainWriter)
        self._labels = _DomainWriter()
        self._keys: dict[object, str] = {}
        self._answers: dict[object, tuple[str, str | None]] = {}
        self._name = cache(_as_json)
        self._version = 1
        """The oldest version that can hold the nodes so far."""

    def lines(self, tree: Node) -> Iterator[str]:
        """Yield a line for each node, parents first."""
        write: Any = (
            self._label if tree.answer.labels else self._number
        )  # All nodes are of one kind.
        stack, number = [(tree, "{", 0)], 0
        try:
            while stack:
                node, opening, depth = stack.pop()
                number += 1
                if isinstance(node, BaseSplit):
                    indent = "  " * min(depth + 1, _DEEPEST_INDENT)
                    stack += [
                        (one.tree, f"{indent}{{{self._condition(one.condition)}", depth + 1)
                        for one in node.branches[::-1]
                    ]
                    if flaw := flaw_in(node.feature, conditions_of(node)):
                        raise Fault(flaw)
                yield opening + write(node)
        except Fault as fault:
            raise ModelError(
                f"Can't store node {number} of the tree, counting parents first: {fault}."
                " Correct the node, or the samples that it came from."
            ) from None

    def header(self, tree: Node) -> str:
        """Write all that comes before the nodes, once they have been seen."""
        features = ",".join(
            f"\n  {self._name(name)}: {self._features[name].domain()}"
            for name in sorted(self._features)
        )
        version, task = max(self._version, 2), f'"{tree.answer.task}"'
        kept = self._settings(tree)  # These may name a label that no node does.
        if isinstance(tree, Split | Leaf):
            # An Enum's labels, loaded as plain values, are in an order that only the root knows.
            is_whole = len(tree.counts) == len(self._keys)
            labels = self._labels.domain(tree.counts.labels if is_whole else in_order(self._keys))
            kinds = {one.kind for one in [self._labels, *self._features.values()]}
            version = max(self._version, 2 if kinds & format.SECOND_KINDS else 1)
            task += f',\n"labels": {labels}'
        return (
            f'{{\n"format": "{format.FORMAT}",\n"version": {3 if kept else version},\n'
            f'"task": {task},\n{kept}"features": {{{features}\n}},\n'
        )

    def _settings(self, tree: Node) -> str:
        def label(value: object) -> str:
            return str(json.loads(self._key(value)) if tree.answer.labels else value)

        def order(values: Iterable[object]) -> object:
            domain = _DomainWriter()
            deque(map(domain.written, values), maxlen=0)
            return json.loads(domain.domain(values))

        try:
            data = as_data(settings(tree), label, order)
            lines = [f'\n  "{name}": {_as_json(value)}' for name, value in data.items()]
        except Fault as fault:
            raise ModelError(f"Can't store the tree's settings: {fault}. Correct them.") from None
        return f'"settings": {{{",".join(lines)}\n}},\n' if lines else ""

    def _label(self, node: AnyTree) -> str:
        counts, votes = node.counts, node.votes
        # Most nodes of a large tree repeat a few small counts.
        key = (self._key(node.label), counts.labels, counts.weights, votes.labels, votes.weights)
        if (known := self._answers.get(key)) is None:
            text = f'"label": {key[0]}, "counts": {self._tally(counts)}'
            if votes is not counts and votes != counts:
                text += f', "votes": {self._tally(votes)}'
            known = self._answers[key] = text, format.leaf_discord(node.label, counts, votes)
        text, problem = known
        if problem and node.overridden:
            problem = format.leaf_discord(None, counts, votes)
        if isinstance(node, Split):
            text += f', "branches": {len(node.branches)}'
            problem = problem or format.split_discord(node)
        if node.overridden:
            self._version = max(self._version, 3 if isinstance(node, Split) else 2)
            text += ', "overridden": true'
        return text + (', "manual": true}' if problem else "}")

    def _number(self, node: RegressionTree[Never]) -> str:
        fields = node.summary.stored()
        self._version = max(self._version, 2 if fields.keys() <= format.SECOND_FIELDS else 3)
        text = ", ".join([f'"{name}": {_field(one)}' for name, one in fields.items()])
        if isinstance(node, BaseSplit):
            text += f', "branches": {len(node.branches)}'
            text += ', "manual": true' if format.mean_discord(node) else ""
        return text + "}"

    def _key(self, label: object) -> str:
        try:
            return self._keys[label]
        except (KeyError, TypeError):
            key = self._labels.written(label)
        self._keys[label] = key
        return key

    def _tally(self, counts: Counts[object]) -> str:
        pairs = []
        for label, weight in zip(counts.labels, counts.weights, strict=True):
            if not LIGHTEST <= weight <= HEAVIEST:
                raise Fault(f"the weight {weight!r} is not between {LIGHTEST} and {HEAVIEST}")
            pairs.append(f"{self._key(label)}: {repr(weight).removesuffix('.0')}")
        return f"{{{', '.join(pairs)}}}"

    def _condition(self, condition: Condition) -> str:
        if not isinstance(condition.feature, str):
            raise Fault(f"the name of the feature {describe(condition.feature)} is not text")
        domain = self._features[condition.feature]
        text = f'"feature": {self._name(condition.feature)}, '
        match condition:
            case Between() if condition.excluding:
                text += f'"none_of": [{", ".join(map(domain.written, condition.excluding))}], '
                self._version = 3
            case Between():
                text += _range(condition, domain)
                if not (condition.at_least is condition.below is None):
                    self._version = 3
            case OneOf():
                text += f'"one_of": [{", ".join(map(domain.written, condition.values))}], '
            case IsMissing():
                return text + '"missing": true, '
            case _:
                assert_never(condition)
        return text + '"missing": true, ' if condition.missing else text


def _field(value: float | str) -> str:
    return _as_json(value) if isinstance(value, str) else repr(value + 0.0).removesuffix(".0")


def _range(condition: Between, domain: "_DomainWriter") -> str:
    text = "" if condition.above is None else f'"above": {domain.written(condition.above)}, '
    if condition.at_least is not None:
        text += f'"at_least": {domain.written(condition.at_least)}, '
    if condition.at_most is not None:
        text += f'"at_most": {domain.written(condition.at_most)}, '
    if condition.below is not None:
        text += f'"below": {domain.written(condition.below)}, '
    if text and domain.kind in CATEGORICAL:
        raise Fault(f"{describe(condition.feature)} has a bound that is no number, date or time")
    return text or '"present": true, '


@final
class _DomainWriter:
    """The values of one feature, or the labels, that have been written so far."""

    def __init__(self) -> None:
        self.kind: Kind | None = None
        self._example: object = None
        self._last = object(), ""
        self._members: dict[Enum, object] = {}

    def written(self, value: object) -> str:
        """Give a value as a JSON string, refusing one that differs in kind from the others."""
        if value is self._last[0]:  # A threshold ends one branch and starts the next.
            return self._last[1]
        simple = plain(value)
        if (kind := kind_of(simple)) is None:
            raise Fault(f"a tree can't hold {describe(value)}")
        if kind != self.kind or kind == "enum":
            self._admit(simple, kind)
        text = _exactly(simple)
        self._last = value, _as_json(text) if kind in ("text", "enum") else f'"{text}"'
        return self._last[1]

    def _admit(self, value: object, kind: Kind) -> None:
        if self.kind is None or (self.kind == "int" and kind in ("float", "decimal")):
            self.kind, self._example = kind, value
        elif not (kind == "int" and self.kind in ("float", "decimal")) and (
            kind != self.kind or type(value) is not type(self._example)
        ):
            raise Fault(f"{describe(self._example)} and {describe(value)} differ in kind")
        if isinstance(value, Enum) and value not in self._members:
            self._members[value] = json.loads(_as_json(_worth(value)))  # Refuses now, at its node.

    def domain(self, order: Iterable[object] | None = None) -> str:
        """Write the entry of the file's header that says how to read these values."""
        entry: dict[str, object] = {"kind": self.kind or "any"}
        if order is not None:
            entry["order"] = [json.loads(self.written(one)) for one in order]
        if self._members:
            entry["members"] = {
                _exactly(one): self._members[one] for one in in_order(self._members)
            }
        return _as_json(entry)


def _worth(member: Enum) -> dict[str, str] | None:
    kind = format.member_kind(member)
    return kind and {"kind": kind, "value": _exactly(plain(member.value))}


def _exactly(value: object) -> str:
    if type(value) is int and abs(value) >= _TOO_LONG:
        raise Fault(f"an int has more than {MAX_DIGITS:,} digits")
    return spelled(cast("Value", value))  # Each caller has found its kind.


def _as_json(content: object) -> str:
    r"""Write JSON on one line, escaping just the characters that a reviewer could not see.

    >>> print(_as_json("é\u2028"))
    "é\u2028"
    """
    if (text := _encode(content)).isprintable():
        return text
    if _SURROGATE.search(text):
        raise Fault(f"{describe(content)} holds half of a surrogate pair, which is not Unicode")
    return "".join(one if one.isprintable() else json.dumps(one)[1:-1] for one in text)
