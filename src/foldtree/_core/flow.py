"""A pipe that type checkers can follow."""

from __future__ import annotations

from collections.abc import Callable
from typing import Concatenate, Generic, ParamSpec, TypeVar, final

from attrs import frozen

from foldtree._core.checks import check_callable
from foldtree._core.public import public

T = TypeVar("T")
R = TypeVar("R")
T_co = TypeVar("T_co", covariant=True)
P = ParamSpec("P")


@public
@final
@frozen
class Flow(Generic[T_co]):
    """A value on its way through a pipeline."""

    value: T_co

    def then(
        self, function: Callable[Concatenate[T_co, P], R], /, *args: P.args, **options: P.kwargs
    ) -> Flow[R]:
        """Call `function` with the value first, and carry its result on."""
        check_callable("The step given to then", function)
        return Flow(function(self.value, *args, **options))


@public
def flow(value: T) -> Flow[T]:
    """Start a pipeline whose every step, options included, is type-checked.

    >>> ft.flow(ft.golf()).then(ft.build, max_depth=1).then(ft.depth).value
    1
    """
    return Flow(value)
