"""A tree is `Split | Leaf`, and `fold` is how to consume one.

A classification tree and a regression tree ask the same questions, and differ in what a node holds.
Code that serves both takes a `Node`, and tells a split by `isinstance(node, SPLITS)`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Final, Generic, Never, TypeAlias, TypeVar, cast, final, overload

from attrs import fields, frozen

from foldtree._core.appended import with_appended_fields
from foldtree._core.checks import check_callable
from foldtree._core.conditions import Condition
from foldtree._core.counts import Counts
from foldtree._core.errors import DataError, describe
from foldtree._core.public import public
from foldtree._core.summary import Summary

X = TypeVar("X")
L = TypeVar("L")
R = TypeVar("R")
X_contra = TypeVar("X_contra", contravariant=True)
L_co = TypeVar("L_co", covariant=True)
Seed = TypeVar("Seed")
Own = TypeVar("Own")
N = TypeVar("N", bound="Node")


def _picture(tree: Node) -> str:
    # Notebooks look for a method, so this one import has to point upward.
    from foldtree._export.pictures.svg import notebook_svg

    return notebook_svg(cast("AnyTree", tree))  # The drawing tells the kinds apart itself.


# attrs' own equality, hash, repr and pickling recurse, so both kinds of split use these.


def _equal(split: AnySplit, other: object) -> bool:
    if not isinstance(other, type(split)):
        return NotImplemented  # type: ignore[no-any-return]  # As `__eq__` may.
    pairs = zip(nodes(split), nodes(other), strict=False)
    return split is other or all(_own_parts(mine) == _own_parts(its) for mine, its in pairs)


def _hash(split: AnySplit) -> int:
    return hash((_own_parts(split), tuple(map(weight_of, subtrees(split)))))


def _repr(split: AnySplit) -> str:
    pieces: list[str] = []
    stack: list[Node | str] = [split]
    while stack:
        if not isinstance(top := stack.pop(), SPLITS):
            pieces.append(top if isinstance(top, str) else repr(top))
            continue
        pieces.append(f"{type(top).__name__}(feature={top.feature!r}, branches=(")
        held = (f"{one.name}={getattr(top, one.name)!r}" for one in fields(type(top))[2:])
        stack.append(f"), {', '.join(held)})")
        for from_end in range(len(top.branches)):
            branch = top.branches[-1 - from_end]
            opening = f"{type(branch).__name__}(condition={branch.condition!r}, tree="
            stack += ["), " if from_end else ")", branch.tree, opening]
    return "".join(pieces)


def _reduce(split: AnySplit) -> tuple[object, ...]:
    return _from_parts, ([_own_parts(node) for node in nodes(split)],)


def _itself(split: N, memo: object) -> N:
    return split


def _freeze_branches(split: AnySplit) -> None:
    if type(split.branches) is not tuple:  # A converter would hide the field's type from mypy.
        object.__setattr__(split, "branches", tuple(split.branches))


@public
@final
@with_appended_fields
@frozen
class Leaf(Generic[L_co]):
    """An answer. `votes` is `counts` times the class weights, and `label` is its largest.

    Only `relabel` and `override` give it another label, and the second marks it `overridden`.
    """

    label: L_co
    counts: Counts[L_co]
    votes: Counts[L_co]
    overridden: bool = False

    _repr_svg_ = _picture


@public
@final
@frozen
class Branch(Generic[X_contra, L_co]):
    """The subtree for the records that meet a condition."""

    condition: Condition
    tree: Tree[X_contra, L_co]


@public
@final
@frozen(eq=False, repr=False, getstate_setstate=False)
class Split(Generic[X_contra, L_co]):
    """A question about one feature, with the `label`, `counts` and `votes` of it as a leaf."""

    feature: str
    branches: tuple[Branch[X_contra, L_co], ...]
    label: L_co
    counts: Counts[L_co]
    votes: Counts[L_co]

    __attrs_post_init__ = _freeze_branches
    __eq__ = _equal
    __hash__ = _hash
    __repr__ = _repr
    __reduce__ = _reduce
    __deepcopy__ = _itself
    _repr_svg_ = _picture

    @cached_property
    def _derived(self) -> dict[object, object]:
        return {}


@public
@final
@frozen
class RegressionLeaf:
    """An answer that is a number: the mean of the training rows that `summary` describes."""

    summary: Summary

    _repr_svg_ = _picture

    @property
    def value(self) -> float:
        """The number that the leaf predicts."""
        return self.summary.mean


@public
@final
@frozen
class RegressionBranch(Generic[X_contra]):
    """The regression subtree for the records that meet a condition."""

    condition: Condition
    tree: RegressionTree[X_contra]


@public
@final
@frozen(eq=False, repr=False, getstate_setstate=False)
class RegressionSplit(Generic[X_contra]):
    """A question about one feature, with the `summary` that it would have as a leaf."""

    feature: str
    branches: tuple[RegressionBranch[X_contra], ...]
    summary: Summary

    __attrs_post_init__ = _freeze_branches
    __eq__ = _equal
    __hash__ = _hash
    __repr__ = _repr
    __reduce__ = _reduce
    __deepcopy__ = _itself
    _repr_svg_ = _picture

    @cached_property
    def _derived(self) -> dict[object, object]:
        return {}

    @property
    def value(self) -> float:
        """The fallback, for a record that no branch takes."""
        return self.summary.mean


Tree: TypeAlias = Split[X, L] | Leaf[L]
RegressionTree: TypeAlias = RegressionSplit[X] | RegressionLeaf

AnyTree: TypeAlias = Tree[Never, object]
"""Every classification tree is one of these, so it suits a function that only reads."""

Node: TypeAlias = AnyTree | RegressionTree[Never]
"""A tree of either kind."""

AnySplit: TypeAlias = Split[Never, object] | RegressionSplit[Never]
AnyLeaf: TypeAlias = Leaf[object] | RegressionLeaf

SPLITS: Final = (Split, RegressionSplit)
LEAVES: Final = (Leaf, RegressionLeaf)
CLASSIFICATION: Final = (Split, Leaf)
REGRESSION: Final = (RegressionSplit, RegressionLeaf)


@overload
def fold(
    tree: Tree[X, L],
    *,
    leaf: Callable[[Leaf[L]], R],
    split: Callable[[Split[X, L], tuple[R, ...]], R],
) -> R: ...
@overload
def fold(
    tree: RegressionTree[X],
    *,
    leaf: Callable[[RegressionLeaf], R],
    split: Callable[[RegressionSplit[X], tuple[R, ...]], R],
) -> R: ...
@public
def fold(tree: Node, *, leaf: Callable[[Any], R], split: Callable[[Any, tuple[R, ...]], R]) -> R:
    """Reduce a tree from the leaves up. `split` gets a node and the results of its branches.

    >>> ft.fold(ft.build(ft.golf()), leaf=lambda _: 1, split=lambda _, sizes: 1 + sum(sizes))
    8
    """
    check_callable("leaf", leaf)
    check_callable("split", split)

    def combine(node: Node, results: tuple[R, ...]) -> R:
        return split(node, results) if isinstance(node, SPLITS) else leaf(node)

    root: Node = checked_node(tree)
    return unfold(root, lambda node: (node, subtrees(node)), combine)


def unfold(
    seed: Seed,
    expand: Callable[[Seed], tuple[Own, Sequence[Seed]]],
    combine: Callable[[Own, tuple[R, ...]], R],
) -> R:
    """Expand a seed into a node and more seeds, then combine each node with its seeds' results.

    Seeds are expanded parents first and combined children first, left to right in both.

    >>> def fibonacci(n):
    ...     return (n, []) if n < 2 else (0, [n - 1, n - 2])
    >>> unfold(10, fibonacci, lambda own, below: own + sum(below))
    55
    """
    to_expand = [seed]
    waiting: list[tuple[Own, int, int]] = []  # A node, and the span of its children's results.
    results: list[R] = []
    while to_expand:
        node, seeds = expand(to_expand.pop())
        to_expand.extend(reversed(seeds))
        waiting.append((node, len(results), len(results) + len(seeds)))
        while waiting and waiting[-1][2] == len(results):
            node, start, _ = waiting.pop()
            results[start:] = [combine(node, tuple(results[start:]))]
    return results[0]


def preorder(seed: Seed, below: Callable[[Seed], Sequence[Seed]]) -> Iterator[Seed]:
    """Yield a seed and all that lie below it, parents first and left to right."""
    stack = [seed]
    while stack:
        yield (top := stack.pop())
        stack += below(top)[::-1]


@overload
def nodes(tree: Tree[X, L]) -> Iterator[Tree[X, L]]: ...
@overload
def nodes(tree: RegressionTree[X]) -> Iterator[RegressionTree[X]]: ...
def nodes(tree: Node) -> Iterator[Node]:
    """Yield every node, parents first and branches in order.

    Equal leaves may be one object, so `id` does not tell places in a tree apart.
    """
    return preorder(checked_node(tree), lambda node: subtrees(node))


def level_order(tree: N) -> list[N]:
    """List every node level by level. A node's position here is its number."""
    found: list[Any] = [checked_node(tree)]  # Subtrees are of their root's kind.
    for node in found:  # The list grows as it is read.
        found += subtrees(node)
    return found


@overload
def subtrees(tree: Tree[X, L]) -> Sequence[Tree[X, L]]: ...
@overload
def subtrees(tree: RegressionTree[X]) -> Sequence[RegressionTree[X]]: ...
def subtrees(tree: Node) -> Sequence[Node]:
    """Give the trees directly below a node: none for a leaf."""
    return [branch.tree for branch in tree.branches] if isinstance(tree, SPLITS) else []


@public
def leaves(tree: Tree[Never, L]) -> tuple[Leaf[L], ...]:
    """Give the leaves, from the first branch to the last.

    >>> [leaf.label for leaf in ft.leaves(ft.build(ft.golf()))]
    [True, False, True, True, False]
    """
    return tuple(node for node in nodes(checked(tree)) if isinstance(node, Leaf))


@public
def regression_leaves(tree: RegressionTree[Never]) -> tuple[RegressionLeaf, ...]:
    """Give the leaves, from the first branch to the last."""
    found = nodes(checked_regression(tree))
    return tuple(node for node in found if isinstance(node, RegressionLeaf))


@public
def depth(tree: Node) -> int:
    """Count the questions on the longest path: 0 for a leaf.

    >>> ft.depth(ft.build(ft.golf()))
    2
    """
    return unfold(
        checked_node(tree),
        lambda node: (node, subtrees(node)),
        lambda node, below: max(below, default=0) + isinstance(node, SPLITS),
    )


def conditions_of(split: AnySplit) -> tuple[Condition, ...]:
    """Give the condition of each branch."""
    return tuple([branch.condition for branch in split.branches])


def guess_of(node: Node) -> object:
    """Give a node's label, or its value."""
    return node.label if isinstance(node, CLASSIFICATION) else node.value


def weight_of(node: Node) -> float:
    """Give the weight of the training rows that reached a node."""
    return node.counts.total if isinstance(node, CLASSIFICATION) else node.summary.weight


def derived(tree: Node, derive: Callable[[Node], R]) -> R:
    """Give a pure function's result for a tree, which is kept for as long as the tree is."""
    if not isinstance(tree, SPLITS):
        return derive(tree)
    if (found := tree._derived.get(derive)) is None:
        found = tree._derived[derive] = derive(tree)
    return cast("R", found)  # Each result is filed under the function that made it.


def checked_node(tree: N) -> N:
    """Give back a tree of either kind, or refuse what isn't one."""
    if not isinstance(tree, CLASSIFICATION) and not isinstance(tree, REGRESSION):
        raise DataError(f"Expected a tree, as from learn, build or load, not {describe(tree)}.")
    return tree


def checked(tree: Tree[X, L]) -> Tree[X, L]:
    """Give back a classification tree, or refuse what isn't one."""
    if not isinstance(checked_node(tree), CLASSIFICATION):
        raise DataError(
            "Expected a classification tree, not a regression tree. Use the functions of"
            " foldtree.regression for it."
        )
    return tree


def checked_regression(tree: RegressionTree[X]) -> RegressionTree[X]:
    """Give back a regression tree, or refuse what isn't one."""
    if not isinstance(checked_node(tree), REGRESSION):
        raise DataError(
            "Expected a regression tree, not a classification tree. Use the function of this name"
            " in foldtree itself."
        )
    return tree


_Parts: TypeAlias = (
    AnyLeaf
    | tuple[str, tuple[Condition, ...], object, Counts[object], Counts[object]]
    | tuple[str, tuple[Condition, ...], Summary]
)
"""A node without its subtrees. Pickles hold a list of these."""


def _own_parts(node: Node) -> _Parts:
    if isinstance(node, Split):
        return node.feature, conditions_of(node), node.label, node.counts, node.votes
    return node if isinstance(node, LEAVES) else (node.feature, conditions_of(node), node.summary)


@public
def _from_parts(parts: Iterable[_Parts]) -> Node:
    built: list[Any] = []  # All of one kind, which only the parts tell.
    for own in reversed(list(parts)):
        if isinstance(own, LEAVES):
            built.append(own)
        elif len(own) == 3:
            below = tuple(RegressionBranch(condition, built.pop()) for condition in own[1])
            built.append(RegressionSplit(own[0], below, own[2]))
        else:
            branches: Iterable[Branch[Never, object]]
            branches = (Branch(condition, built.pop()) for condition in own[1])
            built.append(Split(own[0], tuple(branches), *own[2:]))
    root: Node = built[0]
    return root
