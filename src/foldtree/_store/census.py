"""Learning the kind of each feature, and of the labels, while their values are written."""

import json
import re
from collections.abc import Iterable
from enum import Enum
from typing import Any, Final, final

from foldtree._core.errors import describe
from foldtree._core.values import Kind, in_order, kind_of, plain
from foldtree._store.format import Fault
from foldtree._store.spelling import MAX_DIGITS, spelled

_SURROGATE: Final = re.compile("[\ud800-\udfff]")
_TOO_LONG: Final = 10**MAX_DIGITS
_encode: Final = json.JSONEncoder(ensure_ascii=False).encode


def as_json(content: object) -> str:
    r"""Write JSON on one line, escaping just the characters that a reviewer could not see.

    >>> print(as_json("é\u2028"))
    "é\u2028"
    """
    if (text := _encode(content)).isprintable():
        return text
    if _SURROGATE.search(text):
        raise Fault(f"{describe(content)} holds half of a surrogate pair, which is not Unicode")
    return "".join(one if one.isprintable() else json.dumps(one)[1:-1] for one in text)


@final
class Census:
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
        simple: Any = plain(value)
        if (kind := kind_of(simple)) is None:
            raise Fault(f"a tree can't hold {describe(value)}")
        if kind != self.kind or kind == "enum":
            self._admit(simple, kind)
        text = _exactly(simple)
        self._last = value, as_json(text) if kind in ("text", "enum") else f'"{text}"'
        return self._last[1]

    def _admit(self, value: object, kind: Kind) -> None:
        if self.kind is None or (self.kind == "int" and kind in ("float", "decimal")):
            self.kind, self._example = kind, value
        elif not (kind == "int" and self.kind in ("float", "decimal")) and (
            kind != self.kind or type(value) is not type(self._example)
        ):
            raise Fault(f"{describe(self._example)} and {describe(value)} differ in kind")
        if isinstance(value, Enum) and value not in self._members:
            self._members[value] = json.loads(as_json(_worth(value)))  # Refuses now, at its node.

    def domain(self, order: Iterable[Any] | None = None) -> str:
        """Write the entry of the file's header that says how to read these values."""
        entry: dict[str, object] = {"kind": self.kind or "any"}
        if order is not None:
            entry["order"] = [json.loads(self.written(one)) for one in order]
        if self._members:
            entry["members"] = {spelled(one): self._members[one] for one in in_order(self._members)}
        return as_json(entry)


def _worth(member: Enum) -> dict[str, str] | None:
    value: Any = plain(member.value)
    kind = kind_of(value)
    return None if kind is None or kind == "enum" else {"kind": kind, "value": _exactly(value)}


def _exactly(value: Any) -> str:
    if type(value) is int and abs(value) >= _TOO_LONG:
        raise Fault(f"an int has more than {MAX_DIGITS:,} digits")
    return spelled(value)
