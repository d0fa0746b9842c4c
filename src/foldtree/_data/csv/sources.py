"""Reading the text of a path or an open file."""

import codecs
import os
import re
from collections import deque
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import islice
from typing import Any, Final, Protocol, TypeAlias

from charset_normalizer import from_bytes

from foldtree._core.display import show_name
from foldtree._core.errors import DataError, Option, describe, warn

MAX_BYTES: Final = 500_000_000

_OTHER_ENCODING: Final = (
    " Save it in UTF-8, or name its encoding: ",
    Option("encoding", "cp1251"),
    " is for Cyrillic, cp1250 for Central Europe, cp1252 for Western Europe, cp932 for Japanese,"
    " cp949 for Korean and gbk for Chinese.",
)
_JSON: Final = re.compile(r'\ufeff?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_MARKUP: Final = re.compile(r"\ufeff?\s*<(\?xml|!doctype|html|table)[\s>]", re.IGNORECASE)
_CONTROL: Final = re.compile("[\0-\x08\x0e-\x19]")
_FOREIGN_WORD: Final = re.compile(r"(?<![^\s,;|\"])[^\s,;|\"]{0,40}[^\0-\x7f][^\s,;|\"]{0,40}")
_GARBLED: Final = re.compile(
    r"^(?!(.)\1*$)[^a-zA-Z]*[^\0-\x7f]{3}[^a-zA-Z]*$|[¡-¿][¡-¿][À-ÿ]"
    r"|[£¥¯][à-ÿ]|[a-ln-zà-ÿA-LN-Z][³¹¿¼¾][a-zà-ÿ]"
)
"""Words as no Western language has them: all accents, or with a symbol for a letter."""
_GARBLED_SHARE: Final = 0.1


class Readable(Protocol):
    """An open file, in text or binary mode."""

    def read(self, size: int, /) -> str | bytes: ...


File: TypeAlias = str | os.PathLike[str] | Readable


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


def as_text(
    content: str | bytes, name: str, given: str | None, earlier: str | None
) -> tuple[bytes, str | None]:
    """Give a file's content in UTF-8, and its own encoding. Refuse what is no table.

    An `earlier` file's encoding takes the place of cp1252, as that of text which is not Unicode.
    """
    encoding = given
    if isinstance(content, bytes) and given is None:
        encoding = _encoding_of(content, earlier)
    try:
        text = content.encode() if isinstance(content, str) else content
        if isinstance(content, bytes) and (given or encoding != "utf_8"):
            text = content.decode(encoding or "latin_1").encode()
    except UnicodeError as error:
        raise DataError(f"Can't read {name}: {error}.", *_OTHER_ENCODING) from None
    # A real table may hold a stray control character, or be padded with NULs, but not start so.
    head = text[:4096].decode(errors="ignore").rstrip("\0")
    if len(_CONTROL.findall(head)) > 2 + len(head) / 50:
        raise DataError(
            f"{name} is not delimited text. It may be a workbook or another binary file. Save it as"
            " CSV in UTF-8. If it is UTF-16 with no byte-order mark, pass ",
            Option("encoding", "utf-16-le"),
            ".",
        )
    for kind, start in (("JSON", _JSON), ("HTML or XML", _MARKUP)):
        if start.match(head):
            raise DataError(f"{name} is {kind}, not delimited text. Give a table, saved as CSV.")
    if isinstance(content, bytes) and not given and encoding not in ("utf_8", "utf_16", earlier):
        _own_up(text.decode(), name, encoding)
    return text, encoding


def _encoding_of(content: bytes, earlier: str | None) -> str | None:
    with suppress(UnicodeError):  # Most files are UTF-8, which is checked fastest in small pieces.
        deque(codecs.iterdecode(iter(partial(BytesIO(content).read, 2**16), b""), "utf_8"), 0)
        return "utf_8"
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
    found = None if match is None else match.encoding
    is_unicode = (found or "").startswith("utf")
    return found if is_unicode or not earlier or earlier.lower().startswith("utf") else earlier


def _own_up(text: str, name: str, encoding: str | None) -> None:
    """Nothing in a file names a code page, so say that it was a guess, or refuse a bad one."""
    lines = islice((line for line in text.split("\n") if not line.isascii()), 200)
    words = list(dict.fromkeys(_FOREIGN_WORD.findall("\n".join(lines)))) or [""]
    garbled = list(filter(_GARBLED.search, words))
    fault = f"{name} is not UTF-8, and as cp1252 it has {describe((garbled or words)[0])}."
    if encoding is None or len(garbled) >= _GARBLED_SHARE * len(words):
        raise DataError(fault, *_OTHER_ENCODING)
    warn(f"{fault} Pass ", Option("encoding", encoding), " if that is right, or name another.")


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


def check_cells(count: int, name: str) -> None:
    """Refuse a compressed table with more cells than the largest text file could hold."""
    if count > MAX_BYTES // 2:
        raise DataError(
            f"{name} has {count:,} cells, and the limit is {MAX_BYTES // 2:,}. Keep fewer."
        )
