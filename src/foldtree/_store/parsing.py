"""From text to the parts of a model file, or to a message that says where the damage is."""

import json
import re
from typing import Final

import msgspec

from foldtree._core.errors import ModelError, describe
from foldtree._store.format import (
    FORMAT,
    MAX_BYTES,
    TASKS,
    TOO_LARGE,
    Envelope,
    LabelDocument,
    MeanDocument,
)

REMEDY: Final = "Restore the file, or save the tree again."

_decode: Final = msgspec.json.Decoder(LabelDocument | MeanDocument).decode
_BYTE: Final = re.compile(r" \(byte (\d+)\)$")
_NODE: Final = re.compile(r"- at `\$\.nodes\[(\d+)\][^`]*`$")


class _Outline(msgspec.Struct):
    nodes: list[msgspec.Raw]


def check_size(size: int, name: str) -> None:
    """Refuse a file that is too large, before any of it is read."""
    if size > MAX_BYTES:
        raise ModelError(f"{name} {TOO_LARGE}. Check that it is the right file, or prune the tree.")


def as_utf8(text: str | bytes, name: str) -> bytes:
    """Give JSON in any of its encodings as UTF-8, with no byte order mark."""
    check_size(len(text), name)
    try:
        decoded = text if isinstance(text, str) else text.decode(json.detect_encoding(text))
        return decoded.removeprefix("\ufeff").encode()
    except UnicodeError as error:
        if getattr(error, "reason", "") in ("unexpected end of data", "truncated data"):
            raise _cut_short(name) from None
        raise ModelError(f"{name} is not Unicode text, as JSON is ({error}). {REMEDY}") from None


def document_in(data: bytes, name: str) -> LabelDocument | MeanDocument:
    """Read a file that has the right fields of the right types. Its meaning is not checked yet."""
    try:
        document: LabelDocument | MeanDocument = _decode(data)
    except (msgspec.DecodeError, RecursionError) as error:
        # Another version may have any shape, and then its number is the news.
        _check_envelope(_envelope_in(data, name), name)
        found = _NODE.search(detail := str(error))
        where = place_of(int(found[1]), data, name) if found else name
        raise ModelError(f"{where} is damaged: {describe(detail, 200)[1:-1]}. {REMEDY}") from None
    _check_envelope(
        Envelope(document.format, document.version, document.__struct_config__.tag), name
    )
    return document


def place_of(position: int, data: bytes, name: str) -> str:
    """Word where a node is, by its number and its line."""
    return f"{name}, at line {line_of(position, data)} (node {position + 1}),"


def line_of(position: int, data: bytes) -> int:
    """Find the line on which a node starts."""
    start = end = 0
    for node in msgspec.json.decode(data, type=_Outline).nodes[: position + 1]:
        start = data.find(memoryview(node), end)
        end = start + len(node)
    return _line_at(start, data)


def line_of_setting(name: str, data: bytes) -> int:
    """Find the line on which a setting starts, or else that of the settings as a whole."""
    start = max(data.find(b'"settings":'), 0)
    key = re.compile(rb"^\s*" + re.escape(msgspec.json.encode(name)) + rb"\s*:", re.MULTILINE)
    return _line_at(found.end() if (found := key.search(data, start)) else start, data)


def _line_at(offset: int, data: bytes) -> int:
    return data.count(b"\n", 0, offset) + 1


def _envelope_in(data: bytes, name: str) -> Envelope:
    try:
        return msgspec.json.decode(data, type=Envelope)
    except (msgspec.ValidationError, RecursionError):
        return Envelope()
    except msgspec.DecodeError as error:
        raise _not_json(str(error), data, name) from None


def _not_json(detail: str, data: bytes, name: str) -> ModelError:
    if not data.strip():
        return ModelError(f"{name} is empty. {REMEDY}")
    if (conflict := data.find(b"\n<<<<<<< ")) >= 0:
        line = _line_at(conflict + 1, data)
        return ModelError(
            f"{name} has a merge conflict at line {line}. Keep one side's file whole."
        )
    if not data.lstrip().startswith(b"{"):
        return ModelError(
            f"{name} is not JSON: it starts {describe(data[:60].decode(errors='ignore'))}."
            " Give a model file, as save or foldtree learn --out writes, or give from_json the"
            " text from to_json."
        )
    if (found := _BYTE.search(detail)) is None:
        return _cut_short(name)
    line = _line_at(int(found[1]), data)
    return ModelError(f"{name} is damaged at line {line}: {detail}. {REMEDY}")


def _cut_short(name: str) -> ModelError:
    return ModelError(f"{name} is cut short (truncated): it ends before its JSON does. {REMEDY}")


def _check_envelope(envelope: Envelope, name: str) -> None:
    if envelope.format != FORMAT:
        raise ModelError(
            f'{name} is not a foldtree model: it lacks "format": "{FORMAT}".'
            " Give one that save or to_json wrote."
        )
    if type(envelope.version) is not int or envelope.version < 1:
        raise ModelError(f"{name} has {describe(envelope.version)} for its version. {REMEDY}")
    if envelope.version not in TASKS:
        raise ModelError(
            f"{name} is a model file of version {describe(envelope.version)}, and this release"
            f" reads up to version {max(TASKS)}. Upgrade foldtree."
        )
    if envelope.task not in (tasks := TASKS[envelope.version]):
        raise ModelError(
            f"{name} has the task {describe(envelope.task)}, and version {envelope.version} has"
            f" only {' and '.join(map(repr, tasks))}. Upgrade foldtree, or restore the file."
        )
