"""Reading the text of a path or an open file."""

import os
import re
from typing import Any, Final, Protocol, TypeAlias

from charset_normalizer import from_bytes

from foldtree._core.display import show_name
from foldtree._core.errors import DataError, describe
from foldtree._data.csv.sheet import encoded

MAX_BYTES: Final = 500_000_000

_JSON: Final = re.compile(r'\ufeff?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_MARKUP: Final = re.compile(r"\ufeff?\s*<(\?xml|!doctype|html|table)[\s>]", re.IGNORECASE)
_CONTROL: Final = re.compile("[\0-\x08\x0e-\x19]")


class Readable(Protocol):
    """An open file, in text or binary mode."""

    def read(self, size: int, /) -> str | bytes: ...


File: TypeAlias = str | os.PathLike[str] | Readable


def text_of(source: File) -> tuple[bytes, str]:
    """Give a file's text in UTF-8, and what to call the file in messages."""
    content, name = content_of(source)
    return as_text(content, name), name


def content_of(source: File) -> tuple[str | bytes, str]:
    """Give all that a file holds, and what to call it in messages."""
    if isinstance(source, str | os.PathLike):
        name = os.fsdecode(source)
        if "\n" in name or "\0" in name:
            raise DataError(f"{describe(name)} is not a path. Wrap text in io.StringIO to read it.")
    elif hasattr(source, "read"):
        name = own if isinstance(own := getattr(source, "name", None), str) else "the input"
        name = "standard input" if name == "<stdin>" else name
    else:
        raise DataError(f"Expected a path or an open file, not {describe(source)}.")
    name = show_name(name)
    try:
        if isinstance(source, str | os.PathLike):
            check_size(size := os.stat(source).st_size, name)
            with open(source, "rb") as file:
                return _content(file, name, size), name
        return _content(source, name, 0), name
    except OSError as error:
        raise DataError(f"Can't read {name}: {error.strerror or error}. Check the path.") from error
    except UnicodeError as error:
        raise DataError(f"Can't read {name}: {error}. Open it in binary mode.") from error


def as_text(content: str | bytes, name: str) -> bytes:
    """Give a file's content in UTF-8, refusing what is no table."""
    is_ascii = isinstance(content, bytes) and content.isascii()
    text = content if is_ascii or isinstance(content, str) else _decoded(content, name)
    text = encoded(text) if isinstance(text, str) else text
    # A real table may hold a stray control character, or be padded with NULs, but not start so.
    head = text[:4096].decode(errors="ignore").rstrip("\0")
    if len(_CONTROL.findall(head)) > 2 + len(head) / 50:
        raise _not_text(name)
    for kind, start in (("JSON", _JSON), ("HTML or XML", _MARKUP)):
        if start.match(head):
            raise DataError(f"{name} is {kind}, not delimited text. Give a table, saved as CSV.")
    return text


def _not_text(source: str) -> DataError:
    """Word the refusal of a file that holds no delimited text."""
    return DataError(
        f"{source} is not delimited text. It is a workbook or another binary file, or its encoding"
        " is not UTF-8, cp1252 or UTF-16 with a byte-order mark. Save it as CSV in UTF-8."
    )


def _decoded(content: bytes, name: str) -> str:
    # Judging how much the text looks like prose misreads tables of symbols and codes, so that is
    # cut to one letter: the first encoding in which all the bytes are valid wins.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise _not_text(name)
    return str(match)


def _content(file: Readable, name: str, expected: int) -> str | bytes:
    pieces: list[Any] = []  # All text or all bytes.
    size = 0
    while piece := file.read(max(expected - size, 1 << 22)):  # A pipe may never end.
        pieces.append(piece)
        check_size(size := size + len(piece), name)
    content: str | bytes = piece.join(pieces)
    return content


def check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"{name} is over the limit of {MAX_BYTES // 10**6} MB. Read it with a data frame"
            " library and use from_frame, or keep fewer rows."
        )
