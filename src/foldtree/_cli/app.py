"""The commands, their help, and the wording of a command line that can't be parsed."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Final

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from foldtree._cli.learn import learn
from foldtree._cli.models import diff, evaluate, show
from foldtree._cli.predict import predict
from foldtree._core.errors import describe

_HELP: Final = """Learn small, readable classification trees from CSV files, and use them.

For example:
  foldtree learn loans.csv --label repaid --out model.json
  foldtree predict model.json applicants.csv > answers.csv
  foldtree show model.json --format svg > tree.svg
  foldtree learn --help
"""

app: Final = App(
    name="foldtree",
    help=_HELP,
    help_format="plaintext",
    version=lambda: version("foldtree"),
    default_parameter=Parameter(negative=(), show_default=False),
)
_COMMANDS: Final[list[Callable[..., None]]] = [learn, predict, show, evaluate, diff]
for position, command in enumerate(_COMMANDS):
    app.command(command, sort_key=position)


def misuse(error: CycloptsError) -> str:
    """Say in one line what is wrong with the arguments, and where the help is."""
    message = " ".join(str(error).split())
    if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        message = f"{describe(error.unused_tokens[0])} is one argument too many."
    return f"{message} See {' '.join(['foldtree', *(error.command_chain or ()), '--help'])}."
