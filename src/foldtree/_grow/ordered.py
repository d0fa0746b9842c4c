"""Categories with an order. They grow as their positions, and are then listed by name again."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias, TypeVar, cast

from foldtree._core.conditions import (
    Condition,
    OneOf,
    holds,
    is_range,
    positions_of,
    router,
)
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.settings import Orders
from foldtree._core.tree import Node, conditions_of, split_of, subtrees, unfold
from foldtree._core.values import Value
from foldtree._data.columns import Column, feature_values

N = TypeVar("N", bound=Node)

_Left: TypeAlias = Mapping[str, Sequence[int]]
"""The positions of the categories that can reach a node."""


def positions_in(order: Sequence[Value], column: Column, name: str) -> Column:
    """Restate a feature's values as positions in its order, which must list them all."""
    position_of = router([OneOf(name, (value,)) for value in order])
    values = tuple(column)
    positions: dict[object, int | None] = {}
    try:
        distinct = list(dict.fromkeys(values))
    except TypeError:
        distinct = list(values)  # The next line refuses them.
    for given, value in zip(distinct, feature_values(name, distinct)[1], strict=True):
        if value is not None and positions.setdefault(given, position_of(value)) is None:
            raise DataError(
                f"Feature {describe(name)} holds {describe(value)}, which ",
                Option("ordered"),
                f" does not list among {describe(list(order), 200)}. Add it in its place.",
            )
    return tuple(map(positions.get, values))


def relisted(tree: N, orders: Orders) -> N:
    """Turn each range of positions into the run of categories that can still get that far."""

    def down(seed: tuple[N, _Left]) -> tuple[tuple[N, list[Condition]], list[tuple[N, _Left]]]:
        node, left = seed
        if not (conditions := list(conditions_of(node))):
            return (node, []), []
        name = conditions[0].feature
        lefts = [left] * len(conditions)
        if name in orders:
            listed = [_listed(one, orders[name], left[name]) for one in conditions]
            conditions, lefts = [one for one, _ in listed], [{**left, name: at} for _, at in listed]
        below = [cast("N", one) for one in subtrees(node)]  # Of their root's kind.
        return (node, conditions), list(zip(below, lefts, strict=True))

    def up(own: tuple[N, list[Condition]], below: Sequence[N]) -> N:
        node, conditions = own
        return split_of(node, conditions, below) if below else node

    whole: _Left = {name: range(len(order)) for name, order in orders.items()}
    return unfold((tree, whole), down, up) if orders else tree


def _listed(
    condition: Condition, order: Sequence[Value], left: Sequence[int]
) -> tuple[Condition, list[int]]:
    """Give a condition by its categories, and the positions of those left that meet it."""
    if not is_range(condition):
        return condition, [left[at] for at in positions_of(condition, [order[at] for at in left])]
    run = [at for at in left if holds(condition, at)]
    return OneOf(condition.feature, [order[at] for at in run], condition.missing), run
