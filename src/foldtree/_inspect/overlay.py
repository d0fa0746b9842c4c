"""Laying one tree over another, and joining the boxes where they disagree."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, product
from typing import Any, Final, NamedTuple, TypeAlias

from attrs import frozen
from toolz import groupby

from foldtree._core.errors import DataError
from foldtree._core.tree import BaseLeaf, BaseSplit, Node, conditions_of, unfold
from foldtree._core.values import bare
from foldtree._inspect.axes import Axis, Span, Spans, union

MAX_OVERLAPS: Final = 1_000_000
"""Unrelated trees can overlap in as many places as the product of their sizes."""

Cells: TypeAlias = Mapping[Axis, Spans]
"""The cells allowed for each feature, in the order asked. A feature that is left out is free."""


class Outcome(NamedTuple):
    """The two trees' best guesses, and whether either is a fallback."""

    old: Any
    new: Any
    fallback: bool


class Disagreement(NamedTuple):
    """A box throughout which the trees disagree in one way."""

    box: Cells
    outcome: Outcome


@frozen
class Owners:
    """Who takes each cell: `owners[i]` has those from `edges[i]` up to `edges[i + 1]`."""

    edges: Sequence[int]
    owners: Sequence[int]

    def divide(self, spans: Spans) -> dict[int, Spans]:
        """Share a set of cells out among its owners."""
        shares: dict[int, list[Span]] = {}
        for start, stop in spans:
            at = bisect_right(self.edges, start)
            while start < stop:
                end = min(stop, self.edges[at])
                shares.setdefault(self.owners[at - 1], []).append((start, end))
                start, at = end, at + 1
        return {owner: union(share) for owner, share in shares.items()}


def first_claims(claims: Sequence[Spans], size: int) -> Owners:
    """Give each of `size` cells to the first claim on it, or to `len(claims)` if there is none.

    >>> first_claims([((0, 2),), ((1, 3),)], 5).divide(((0, 5),))
    {0: ((0, 2),), 1: ((2, 3),), 2: ((3, 5),)}
    """
    edges = sorted({0, size, *(edge for claim in claims for span in claim for edge in span)})
    owners = [len(claims)] * (len(edges) - 1)
    for position in reversed(range(len(claims))):
        for start, stop in claims[position]:
            first, last = bisect_left(edges, start), bisect_left(edges, stop)
            owners[first:last] = [position] * (last - first)
    return Owners(edges, owners)


class _Guess(NamedTuple):
    label: object
    fallback: bool


class _Fork(NamedTuple):
    """All the consecutive splits on one feature, as one, so that a long chain is one search."""

    axis: Axis
    owners: Owners
    targets: tuple[_Fork | _Guess, ...]

    def divide(self, box: Cells) -> dict[int, Spans]:
        return self.owners.divide(box.get(self.axis) or self.axis.everything)


_Layer: TypeAlias = _Fork | _Guess
_Overlap: TypeAlias = tuple[Cells, _Layer, _Layer]


def disagreements(old: Node, new: Node, axes: Mapping[str, Axis]) -> list[Disagreement]:
    """Give disjoint regions that hold all the cells where the trees' best guesses differ."""
    found: list[Disagreement] = []
    steps = count(1)

    def expand(overlap: _Overlap) -> tuple[tuple[Cells, Outcome | None], list[_Overlap]]:
        if next(steps) > MAX_OVERLAPS:
            raise DataError(
                f"The trees overlap in over {MAX_OVERLAPS:,} places, which is the limit for diff."
                " Compare smaller trees, such as those from prune or learn."
            )
        return _step(*overlap)

    def combine(
        own: tuple[Cells, Outcome | None], below: tuple[tuple[Cells, Outcome | None], ...]
    ) -> tuple[Cells, Outcome | None]:
        """Pass an outcome up for as long as it holds in a whole box."""
        if len(outcomes := {outcome for _, outcome in below}) == 1:
            return own[0], outcomes.pop()
        found.extend(Disagreement(box, outcome) for box, outcome in below if outcome)
        return own

    start: _Overlap = {}, _forks(old, axes), _forks(new, axes)
    box, outcome = unfold(start, expand, combine)
    return [Disagreement(box, outcome)] if outcome else found


def _step(
    box: Cells, old: _Layer, new: _Layer
) -> tuple[tuple[Cells, Outcome | None], list[_Overlap]]:
    # Following the new tree as far as the box decides keeps trees of one shape in step.
    shares: dict[int, Spans] = {}
    while isinstance(new, _Fork) and len(shares := new.divide(box)) == 1:
        new = new.targets[next(iter(shares))]
    if isinstance(old, _Fork):
        parts = old.divide(box).items()
        return (box, None), [({**box, old.axis: cut}, old.targets[at], new) for at, cut in parts]
    if isinstance(new, _Fork):
        parts = shares.items()
        return (box, None), [({**box, new.axis: cut}, old, new.targets[at]) for at, cut in parts]
    if bare(old.label) == bare(new.label):
        return (box, None), []
    return (box, Outcome(old.label, new.label, old.fallback or new.fallback)), []


def _forks(tree: Node, axes: Mapping[str, Axis]) -> _Layer:
    def expand(node: Node | _Guess) -> tuple[_Layer, Sequence[Node | _Guess]]:
        if not isinstance(node, BaseSplit):
            return _Guess(node.answer.guess, False) if isinstance(node, BaseLeaf) else node, ()
        axis = axes[node.feature]
        claims, targets = zip(*_exits(node, axis), strict=True)
        return _Fork(axis, first_claims(claims, axis.missing + 1), ()), targets

    def combine(node: _Layer, targets: tuple[_Layer, ...]) -> _Layer:
        return node._replace(targets=targets) if isinstance(node, _Fork) else node

    root: Node | _Guess = tree
    return unfold(root, expand, combine)


def _exits(tree: Node, axis: Axis) -> list[tuple[Spans, Node | _Guess]]:
    """Follow the splits on one feature, and give what lies beyond them with the cells that go."""
    exits: list[tuple[Spans, Node | _Guess]] = []
    stack: list[tuple[Spans, Node | _Guess]] = [(axis.everything, tree)]
    while stack:
        spans, node = stack.pop()
        if isinstance(node, BaseSplit) and node.feature == axis.feature:
            claims = list(map(axis.spans_of, conditions_of(node)))
            below: list[Node | _Guess] = [branch.tree for branch in node.branches]
            below.append(_Guess(node.answer.guess, True))
            shares = first_claims(claims, axis.missing + 1).divide(spans)
            stack += [(share, below[owner]) for owner, share in shares.items()]
        else:
            exits.append((spans, node))
    return exits


def tidied(regions: Iterable[Disagreement]) -> list[Disagreement]:
    """Give the same cells, less unknown categories, as regions of which no two make one."""
    joined = _joined([piece for region in regions for piece in _pieces(region)])
    # Unknown categories go only now, because with them a feature may turn out to be free.
    sayable = [
        Disagreement({axis: axis.sayable(spans) for axis, spans in box.items()}, outcome)
        for box, outcome in joined
    ]
    if sayable == joined:
        return joined
    return _joined([region for region in sayable if all(region.box.values())])


def _pieces(region: Disagreement) -> Iterator[Disagreement]:
    choices = [axis.pieces(spans) for axis, spans in region.box.items()]
    for choice in product(*choices):
        yield Disagreement(_box(zip(region.box, choice, strict=True)), region.outcome)


def _box(sides: Iterable[tuple[Axis, Spans]]) -> Cells:
    return {axis: spans for axis, spans in sides if spans != axis.everything}


def _joined(regions: list[Disagreement]) -> list[Disagreement]:
    while len(fewer := _join_once(regions)) < len(regions):
        regions = fewer
    return regions


def _join_once(regions: Sequence[Disagreement]) -> list[Disagreement]:
    replaced: dict[int, list[Disagreement]] = {}
    for axis, group in _alike_but_for_one_feature(regions):
        free = [at for at in group if at not in replaced]
        if len(free) < 2:
            continue
        pieces = axis.pieces(union(span for at in free for span in regions[at].box[axis]))
        if len(pieces) < len(free):
            box, outcome = regions[free[0]]
            replaced |= {at: [] for at in free}
            replaced[free[0]] = [
                Disagreement(_box({**box, axis: p}.items()), outcome) for p in pieces
            ]
    return [one for at, region in enumerate(regions) for one in replaced.get(at, [region])]


def _alike_but_for_one_feature(regions: Sequence[Disagreement]) -> Iterator[tuple[Axis, list[int]]]:
    """Yield a feature and the positions of regions that differ in nothing else."""
    # A sum of hashes gives the hash of each box less one side without going over the box again.
    likely: dict[Axis, dict[int, list[int]]] = {}
    for at, (box, outcome) in enumerate(regions):
        hashes = {side[0]: hash(side) for side in box.items()}
        whole = hash(outcome) + sum(hashes.values())
        for axis, own in hashes.items():
            likely.setdefault(axis, {}).setdefault(whole - own, []).append(at)
    for axis, groups in likely.items():

        def rest(at: int, axis: Axis = axis) -> object:
            return regions[at].outcome, frozenset({**regions[at].box, axis: ()}.items())

        shared = [group for group in groups.values() if len(group) > 1]
        alike = [one for group in shared for one in groupby(rest, group).values()]
        yield from ((axis, group) for group in sorted(alike))
