"""How foldtree refuses and warns."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class FoldtreeError(ValueError):
    """Bad input. The message names the place, the value and the remedy."""

    __module__ = "foldtree"


class DataError(FoldtreeError):
    """Bad samples, a bad data file or a bad option."""

    __module__ = "foldtree"


class ModelError(FoldtreeError):
    """A stored tree that is damaged, or that doesn't fit the types asked for."""

    __module__ = "foldtree"


class FoldtreeWarning(UserWarning):
    """Input that is legal, but probably not what was meant."""

    __module__ = "foldtree"


def warn(message: str) -> None:
    """Warn, pointing at the nearest caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "foldtree":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, FoldtreeWarning, stacklevel=level)


def describe(value: object, limit: int = 60) -> str:
    """Give a short, printable `repr` of anything, even of an object whose own fails."""
    try:
        text = repr(value)
    except Exception:
        text = f"<{type(value).__name__}>"
    text = text if len(text) <= limit else text[: limit - 3] + "..."
    return "".join(letter if letter.isprintable() else " " for letter in text)


def suggest(name: str, known: Iterable[str]) -> str:
    """Word the remedy for a wrong name: the nearest right one, or else the choices."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {describe(by_folded[close[0]])}?"
    choices = [describe(choice) for choice in by_folded.values()]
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
