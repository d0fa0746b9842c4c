"""Laying one tree over another, so that each path says what both answer."""

from collections.abc import Callable, Collection, Sequence
from itertools import count
from typing import Any, Final, NamedTuple, TypeAlias, final

from toolz import groupby

from foldtree._core.conditions import Condition, OneOf, compares, router
from foldtree._core.errors import DataError, describe
from foldtree._core.regions import (
    Region,
    complement,
    in_group,
    join,
    joinable,
    meet,
    named_by,
    scale_of,
)
from foldtree._core.scan import splits_by_feature
from foldtree._core.tree import (
    AnySplit,
    BaseSplit,
    Node,
    conditions_of,
    split_of,
    subtrees,
    unfold,
)
from foldtree._core.values import bare

MAX_OVERLAPS: Final = 1_000_000
"""Unrelated trees can overlap in as many places as the product of their sizes."""


class Stop(NamedTuple):
    """The end of a walk at a split that has no branch for a value."""

    split: AnySplit

    @property
    def answer(self) -> Any:
        """The split's fallback."""
        return self.split.answer


Position: TypeAlias = Node | Stop


class Way(NamedTuple):
    """One way on from a split: a branch, or some of the values that no branch takes."""

    condition: Condition
    narrowed: Condition
    """The condition, together with what was known of its feature before."""
    to: Position


@final
class Ways:
    """Finds the ways on from each split that are open in a region, and remembers them."""

    def __init__(self, trees: Collection[Node]) -> None:
        self._found: dict[tuple[int, Condition | None], list[Way]] = {}
        asked: dict[str, list[Condition]] = {}
        for tree in trees:
            for name, splits in splits_by_feature(tree).items():
                asked.setdefault(name, []).extend(one for at in splits for one in at.question)
        self._scales = {
            name: {scale_of(bare(value)) for one in conditions for value in named_by(one)}
            for name, conditions in asked.items()
        }
        self._is_mixed = {name: _is_mixed(conditions) for name, conditions in asked.items()}

    def at(self, split: AnySplit, region: Region) -> list[Way]:
        """Give the ways that some value in a region takes. Together they take them all."""
        key = id(split), (whole := region.get(split.feature))
        if (found := self._found.get(key)) is None:
            found = self._found[key] = self._divided(split, whole)
        return found

    def can_narrow(self, condition: Condition) -> bool:
        """Say whether a condition is about a feature of these trees, and of the same kind."""
        scales = self._scales.get(condition.feature)
        return scales is not None and all(
            {scale_of(bare(one))} >= scales for one in named_by(condition)
        )

    def settled(self, here: Position, region: Region) -> Position:
        """Go past the questions that a region has already answered."""
        while isinstance(here, BaseSplit) and len(ways := self.at(here, region)) == 1:
            here = ways[0].to
        return here

    def _divided(self, split: AnySplit, whole: Condition | None) -> list[Way]:
        question = conditions_of(split)
        targets: list[Position] = [*subtrees(split), Stop(split)]
        if isinstance(whole, OneOf):
            parts = groupby(router(question), [*whole.values, *[None] * whole.missing])
            return [
                Way(one := in_group(split.feature, parts[at]), one, target)
                for at, target in zip([*range(len(question)), None], targets, strict=True)
                if at in parts
            ]
        rest = complement(question, closes=not self._is_mixed[split.feature])
        pairs = zip([*question, *rest], targets + targets[-1:] * len(rest), strict=False)
        met = ((one, one if whole is None else meet(whole, one), to) for one, to in pairs)
        return [Way(one, both, to) for one, both, to in met if both]


def _is_mixed(conditions: Sequence[Condition]) -> bool:
    """Say whether a feature's values are of several classes, and refuse any that can't compare."""
    by_scale = {scale_of(bare(value)): value for one in conditions for value in named_by(one)}
    if len(by_scale) > 1 and any(compares(one) and named_by(one) for one in conditions):
        first, second, *_ = map(describe, by_scale.values())
        raise DataError(
            f"Feature {describe(conditions[0].feature)} is compared with both {first} and {second},"
            " which differ in kind. Read its column in one way for both trees."
        )
    return len({type(value) for one in conditions for value in named_by(one)}) > 1


@final
class Joiner:
    """Makes splits with one branch for each subtree, where it can. Equal splits are shared."""

    def __init__(self) -> None:
        self._made: dict[object, Node] = {}

    def split(self, own: Node, question: Sequence[Condition], below: Sequence[Node]) -> Node:
        """Make a split with the answer of a leaf."""
        if len(set(map(id, below))) < len(below):
            groups = groupby(lambda at: id(below[at]), range(len(below))).values()
            runs = sorted(
                [group[at] for at in run]
                for group in groups
                for run in joinable([question[at] for at in group])
            )
            question = [join([question[at] for at in run]) or question[run[0]] for run in runs]
            below = [below[run[0]] for run in runs]
        key = id(own), *question, *map(id, below)
        if (made := self._made.get(key)) is None:
            made = self._made[key] = split_of(own, question, below)
        return made


_Overlap: TypeAlias = tuple[Position, Position, Region]


def overlaid(first: Node, second: Node, leaf: Callable[[Position, Position], Node]) -> Node:
    """Give the tree that asks what two trees ask, and has `leaf` of the places where both end.

    `leaf` gives one and the same object for equal answers. It also gives each split's fallback.
    """
    ways, joiner, steps = Ways([first, second]), Joiner(), count(1)

    def down(overlap: _Overlap) -> tuple[tuple[Node, list[Way]], list[_Overlap]]:
        if next(steps) > MAX_OVERLAPS:
            raise DataError(
                f"The trees overlap in over {MAX_OVERLAPS:,} places, which is the limit. Prune"
                " them, or use smaller trees."
            )
        mine, its, region = overlap
        mine, its = ways.settled(mine, region), ways.settled(its, region)
        if not isinstance(asker := mine if isinstance(mine, BaseSplit) else its, BaseSplit):
            return (leaf(mine, its), []), []
        onward = ways.at(asker, region)
        inside = [(way.to, {**region, asker.feature: way.narrowed}) for way in onward]
        below: list[_Overlap] = [
            (to, its, part) if asker is mine else (mine, to, part) for to, part in inside
        ]
        return (leaf(mine, its), onward), below

    def up(made: tuple[Node, list[Way]], below: Sequence[Node]) -> Node:
        own, onward = made
        if len(set(map(id, below))) < 2:
            return below[0] if below else own
        # Values that had no branch still need none, if the fallback is right for them.
        kept = [
            (way.condition, node)
            for way, node in zip(onward, below, strict=True)
            if node is not own or not isinstance(way.to, Stop)
        ]
        return joiner.split(own, *zip(*kept, strict=True))

    root: _Overlap = first, second, {}
    return unfold(root, down, up)
