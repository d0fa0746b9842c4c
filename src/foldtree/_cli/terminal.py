"""What the command says on standard error, in its own spelling and safe for a terminal."""

import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Final

from foldtree._core.errors import Message, Option, worded

_NEGATIVES: Final = {"day_first": "--month-first", "merge_case": "--keep-case"}
_RENAMED: Final = {"start": "first", "feature": "first", "at": "first"}


def say(kind: str, said: object) -> None:
    """Write an error or a warning as one line, with any option that it names as a flag."""
    text = worded(said, as_flag) if isinstance(said, Message) else str(said)
    print(f"foldtree: {kind}: {printable(text)}", file=sys.stderr)  # noqa: T201


def as_flag(option: Option) -> str:
    """Write an option so that it can be pasted into a shell.

    >>> as_flag(Option("text", ["zip code"])), as_flag(Option("missing", ["-", "?"]))
    ("--text 'zip code'", "--missing='-,?'")
    >>> as_flag(Option("ordered", {"size": ["S", "L"]}))
    '--ordered size=S,L'
    """
    if not option.name.isidentifier():  # A phrase that stands for the user's own value.
        return str(option)
    flag, value = "--" + _RENAMED.get(option.name, option.name).replace("_", "-"), option.value
    if value is None or isinstance(value, bool):
        return _NEGATIVES.get(option.name, flag) if value is False else flag
    pairs = value.items() if isinstance(value, Mapping) else None
    texts = [_as_text(value)] if pairs is None else [f"{key}={_as_text(one)}" for key, one in pairs]
    return " ".join(f"{flag}{'=' if one[:1] == '-' else ' '}{shlex.quote(one)}" for one in texts)


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(_as_cell(str(one)) for one in value)
    return "A,B,C" if value is ... else str(value)


def _as_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if "," in text or text.startswith('"') else text


def printable(text: str) -> str:
    r"""Escape whatever a terminal would obey and not show.

    >>> print(printable("red\x1b[31m\n"))
    red\x1b[31m\n
    """
    if text.isprintable():
        return text
    return "".join(one if one.isprintable() else repr(one)[1:-1] for one in text)


@contextmanager
def progress_bar(is_wanted: bool = True) -> Iterator[Callable[[str, float], None]]:
    """Give a function that shows a stage and the share done, if standard error is a terminal."""
    if not is_wanted or not sys.stderr.isatty():
        yield lambda stage, share: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = "{task.description:<16}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda stage, share: bar.update(task, description=stage, completed=share)
