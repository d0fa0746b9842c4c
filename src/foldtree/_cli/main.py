"""The entry point: it sets up the streams, and turns each refusal into one line."""

# ruff: noqa: T201

import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial

from foldtree._cli.terminal import say
from foldtree._core.errors import FoldtreeError, FoldtreeWarning, needs_extra


def main() -> int:
    """Run the `foldtree` command, and give its exit status."""
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # If closed.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Trees hold ≤ and →, whatever the locale.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", FoldtreeWarning)
            warnings.showwarning = partial(_show, warnings.showwarning)
            return _run(sys.argv[1:])
    except (FoldtreeError, ImportError) as error:
        say("error", error)
    except MemoryError:
        say("error", "There is not enough memory. Keep fewer rows or columns.")
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python flushes standard output once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 0
        say("error", f"Can't write the output: {error.strerror or error}.")
    return 1


def _show(as_usual: Callable[..., None], message: Warning | str, *origin: object) -> None:
    """Print foldtree's warnings as the command's own, and a library's as Python would."""
    if isinstance(message, FoldtreeWarning):
        say("warning", message)
    else:
        as_usual(message, *origin)


def _run(arguments: Sequence[str]) -> int:
    with needs_extra("cli"):
        from cyclopts import CycloptsError

        from foldtree._cli.app import app, misuse
    try:
        command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        say("error", misuse(error))
        return 2
    status = command(*bound.args, **bound.kwargs)
    print(end="", flush=True)
    return status if isinstance(status, int) else 0
