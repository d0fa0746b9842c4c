"""The names under which pickles and `help` find foldtree's classes and functions."""

from collections.abc import Callable
from typing import Any, ForwardRef, TypeVar

from attrs import NOTHING, fields, has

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
        if has(thing) and "__setstate__" in vars(thing):
            own.__setstate__ = _with_defaults(own)
    own.__module__ = "foldtree" if name == own.__name__ else "foldtree.regression"
    own.__name__ = own.__qualname__ = name
    return thing


def _with_defaults(cls: Any) -> Callable[[object, dict[str, object]], None]:
    """Give a `__setstate__` that opens a pickle from before some fields were added."""
    defaults = {one.name: one.default for one in fields(cls) if one.default is not NOTHING}
    set_state: Callable[[object, dict[str, object]], None] = cls.__setstate__
    return lambda self, state: set_state(self, defaults | state)
