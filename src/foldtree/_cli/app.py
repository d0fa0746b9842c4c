"""The commands, their help, and the wording of a command line that can't be parsed."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Final

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from foldtree._cli.learn import learn
from foldtree._cli.models import audit, diff, evaluate, recount, relabel, report
from foldtree._cli.predict import predict
from foldtree._cli.show import show
from foldtree._core.errors import describe

_HELP: Final = """Learn small, readable decision trees from tables, and use them.

For example:
  foldtree learn loans.csv --label repaid --out model.json
  foldtree predict model.json applicants.csv > answers.csv
  foldtree show model.json --format svg > tree.svg
  foldtree learn --help
"""


def _version() -> str:
    from foldtree._kernel.loops import KERNEL

    return f"{version('foldtree')} ({KERNEL} kernel)"


app: Final = App(
    name="foldtree",
    help=_HELP,
    help_format="plaintext",
    version=_version,
    default_parameter=Parameter(negative=(), show_default=False),
)
_COMMANDS: Final[list[Callable[..., int | None]]] = [
    learn,
    predict,
    show,
    evaluate,
    audit,
    recount,
    relabel,
    diff,
    report,
]
for position, command in enumerate(_COMMANDS):
    app.command(command, sort_key=position)


def misuse(error: CycloptsError) -> str:
    """Say in one line what is wrong with the arguments, and where the help is."""
    message = " ".join(str(error).split())
    if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        message = f"{describe(error.unused_tokens[0])} is one argument too many."
    return f"{message} See {' '.join(['foldtree', *(error.command_chain or ()), '--help'])}."
