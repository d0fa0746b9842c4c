"""How foldtree refuses and warns."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Final, NamedTuple, TypeAlias

from foldtree._core.public import public


@public
class Option(NamedTuple):
    """An option that a message names, kept apart so that the command can spell it as a flag.

    >>> error = DataError("Pass ", Option("ignore", ["id"]), ", or lower ", Option("folds"), ".")
    >>> str(error), worded(error, lambda option: f"--{option.name}")
    ("Pass ignore=['id'], or lower folds.", 'Pass --ignore, or lower --folds.')
    """

    name: str
    value: object = None
    """What to pass: `None` for the name alone, and `...` for a list that is the user's to fill."""
    in_python: str = ""
    """What the library calls it, if that is no keyword."""

    def __str__(self) -> str:
        value = "[...]" if self.value is ... else describe(self.value, limit=2000)
        return self.in_python or (self.name if self.value is None else f"{self.name}={value}")


REGRESSION_OPTION: Final = Option("regression", True, "foldtree.regression")

Part: TypeAlias = str | Option
"""A piece of a message."""


class Message(Exception):
    """An error or a warning, whose text is its parts run together."""

    def __init__(self, *parts: object) -> None:
        # A user's own error may hold other facts, which stay in `args` as any exception's do.
        is_text = parts and all(isinstance(one, str | Option) for one in parts)
        super().__init__(*(["".join(map(str, parts))] if is_text else parts))
        self._parts = parts


def parts_of(message: Message) -> tuple[object, ...]:
    """Give the parts, so that another message can take them in."""
    return message._parts


def worded(message: Message, spell: Callable[[Option], str]) -> str:
    """Give the text with each option in another spelling."""
    return "".join(spell(one) if isinstance(one, Option) else str(one) for one in message._parts)


@public
class FoldtreeError(Message, ValueError):
    """Bad input. The message names the place, the value and the remedy."""


@public
class DataError(FoldtreeError):
    """Bad samples, a bad data file or a bad option."""


@public
class ModelError(FoldtreeError):
    """A stored tree that is damaged, or that doesn't fit the types asked for."""


@public
class FoldtreeWarning(Message, UserWarning):
    """Input that is legal, but probably not what was meant."""


def warn(*parts: Part) -> None:
    """Warn, pointing at the nearest caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "foldtree":
        frame, level = frame.f_back, level + 1
    warnings.warn(FoldtreeWarning(*parts), stacklevel=level)


def describe(value: object, limit: int = 60) -> str:
    """Give a short, printable `repr` of anything, even of an object whose own fails."""
    try:
        text = repr(value)
    except Exception:
        text = f"<{type(value).__name__}>"
    text = text if len(text) <= limit else text[: limit - 3] + "..."
    return "".join(letter if letter.isprintable() else " " for letter in text)


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Find the name that a wrong one was probably meant to be."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in known}
    return next(map(by_folded.get, get_close_matches(name.casefold(), by_folded, n=1)), None)


def suggest(name: str, known: Iterable[str]) -> str:
    """Word the remedy for a wrong name: the nearest right one, or else the choices."""
    if (close := nearest(name, known := list(known))) is not None:
        return f"Did you mean {describe(close)}?"
    choices = list(map(describe, known))
    more = f" and {len(choices) - 12} more" if len(choices) > 12 else ""
    return f"Choose from {', '.join(choices[:12])}{more}." if choices else "There are none."


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into one line that says what to install."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This needs foldtree's {extra!r} extra ({error.name or 'a package'} is not installed)."
            f' In a clone of foldtree, run: pip install ".[{extra}]"'
        ) from None
