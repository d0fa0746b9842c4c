"""The names under which pickles and `help` find foldtree's classes and functions."""

from typing import Any, ForwardRef, TypeVar

T = TypeVar("T")


def public(thing: T) -> T:
    """Make a class or a function report a public module, so that no pickle names its own file.

    `RegressionLeaf` becomes `foldtree.regression.Leaf`. A private class that pickles hold must
    also be listed in `_store/migrations.py`.
    """
    own: Any = thing  # A type variable has no attributes to set.
    name = own.__name__.removeprefix("Regression").removeprefix("regression_")
    if isinstance(thing, type):  # `get_type_hints` reads quoted types in the class's module.
        hints = own.__annotations__
        quoted = {field: hint for field, hint in hints.items() if isinstance(hint, str)}
        hints |= {field: ForwardRef(hint, module=own.__module__) for field, hint in quoted.items()}
    own.__module__ = "foldtree" if name == own.__name__ else "foldtree.regression"
    own.__name__ = own.__qualname__ = name
    return thing
