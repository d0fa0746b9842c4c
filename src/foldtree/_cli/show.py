"""`foldtree show`."""

from typing import Annotated, Final, Literal, TypeAlias, assert_never

import foldtree as ft
from foldtree._cli.options import WHOLE, Model, functions_for, share_of
from foldtree._core.display import either
from foldtree._core.errors import DataError, Option
from foldtree._core.tree import Node
from foldtree._inspect.rules import sentence
from foldtree._store.files import load_either

Format: TypeAlias = Literal["text", "rules", "settings", "svg", "dot", "mermaid", "sql", "python"]

_FORMATS_OF: Final = {
    "max_depth": ("text", "svg", "dot", "mermaid"),
    "dialect": ("sql",),
    "leaf": ("sql", "python", "rules"),
}


def show(
    model: Model,
    /,
    *,
    format: Format = "text",
    probability: str | None = None,
    leaf: bool = False,
    max_depth: Annotated[int | None, WHOLE] = None,
    dialect: str | None = None,
) -> None:
    """Print a model as text, rules, a drawing or code, or print its settings.

    For example:
      foldtree show model.json --probability no
      foldtree show model.json --format svg --max-depth 3 > tree.svg
      foldtree show model.json --format sql --dialect postgres

    Args:
        format: What to write.
        probability: A label whose share comes first, or is what the code gives.
        leaf: Let the code give the number of the leaf, or number the rules.
        max_depth: In text or a drawing, fold away what lies deeper.
        dialect: The database that the SQL is for: sqlite, postgres, duckdb... SQL needs it.
    """
    for option, given in {"max_depth": max_depth, "dialect": dialect, "leaf": leaf or None}.items():
        if given is not None and format not in _FORMATS_OF[option]:
            raise DataError(Option(option), f" needs --format {either(_FORMATS_OF[option])}.")
    label = share_of(tree := load_either(model), probability)
    match format:
        case "text" | "svg" | "dot" | "mermaid":
            draw = {
                "text": ft.to_text,
                "svg": ft.to_svg,
                "dot": ft.to_dot,
                "mermaid": ft.to_mermaid,
            }
            text = draw[format](tree, max_depth=max_depth, probability=label)
        case "rules":
            numbered = enumerate(_rules(tree, label))
            text = "\n".join(f"{at}: " * leaf + rule for at, rule in numbered)
        case "settings":
            text = str(ft.settings(tree))
        case "sql":
            if dialect is None:
                raise DataError(
                    "--format sql needs --dialect, since databases spell values differently."
                    " Name yours, such as --dialect postgres or --dialect sqlite."
                )
            text = ft.to_sql(tree, dialect=dialect, probability=label, leaf=leaf)
        case "python":
            text = ft.to_python(tree, probability=label, leaf=leaf)
        case _:
            assert_never(format)
    print(text.removesuffix("\n"))  # noqa: T201


def _rules(tree: Node, label: object) -> list[str]:
    found = functions_for(tree).rules(tree)
    return [sentence(rule.conditions, rule.answer.wording(label)) for rule in found]
