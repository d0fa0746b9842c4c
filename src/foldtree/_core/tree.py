"""A tree is `Split | Leaf`, and `fold` is how to consume one.

Every tree asks the same questions, and they differ only in the `answer` that a node holds. Code
that serves them all takes a `Node`, and tells a split by `isinstance(node, BaseSplit)`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, islice, repeat
from operator import attrgetter, is_
from typing import (
    Any,
    Generic,
    Never,
    Self,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    cast,
    final,
    overload,
)

from attrs import Factory, evolve, field, fields, frozen

from foldtree._core.answer import Answer
from foldtree._core.bulk import in_bulk
from foldtree._core.checks import check_callable
from foldtree._core.conditions import Condition, Question
from foldtree._core.counts import Counts
from foldtree._core.errors import DataError, describe
from foldtree._core.label_answer import LabelAnswer
from foldtree._core.public import public
from foldtree._core.regions import flaw_in
from foldtree._core.settings import NO_SETTINGS, Settings
from foldtree._core.summary import Summary

X = TypeVar("X")
L = TypeVar("L")
R = TypeVar("R")
X_contra = TypeVar("X_contra", contravariant=True)
L_co = TypeVar("L_co", covariant=True)
Seed = TypeVar("Seed")
Own = TypeVar("Own")
N = TypeVar("N", bound="Node")


def _picture(tree: Any) -> str:
    # Notebooks look for a method, so this one import has to point upward.
    from foldtree._export.pictures.svg import notebook_svg

    return notebook_svg(tree)


def _is_numeric(node: object) -> bool:
    return isinstance(node, _HoldsSummary)


_NO_COUNTS: Counts[Any] = Counts()
_AS_COUNTS: Any = Factory(attrgetter("counts"), takes_self=True)


class BaseLeaf:
    """A node that answers."""

    __slots__ = ("_settings",)

    def __reduce_ex__(self: Any, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if not (own := settings(self)):
            return super().__reduce_ex__(protocol)
        return _from_parts, ([with_settings(self, NO_SETTINGS)], own)

    _repr_svg_ = _picture


class BaseSplit:
    """A node that asks. attrs' own equality, hash, repr and pickling would recurse; these don't."""

    __slots__ = ("_settings",)

    _repr_svg_ = _picture

    def __attrs_post_init__(self: Any) -> None:
        if type(self.branches) is not tuple:  # A converter would hide the field's type from mypy.
            object.__setattr__(self, "branches", tuple(self.branches))
        for one in self.branches:
            is_branch = isinstance(getattr(one, "condition", None), Condition)
            below = one.tree if is_branch else None
            if not isinstance(below, BaseSplit | BaseLeaf) or _is_numeric(below) != _is_numeric(
                self
            ):
                raise DataError(
                    "Each branch of a Split is a Branch of a condition and a tree of the same kind,"
                    f" not {describe(one)}."
                )
        if flaw := flaw_in(self.feature, conditions_of(self)):
            raise DataError(
                f"Can't make the split on {describe(self.feature)}: {flaw}. Give it branches that"
                " each take different values of that feature."
            )

    def __eq__(self: Any, other: Any) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        pairs = zip(nodes(self), nodes(other), strict=False)
        return self is other or all(_own_parts(mine) == _own_parts(its) for mine, its in pairs)

    def __hash__(self: Any) -> int:
        return hash((_own_parts(self), tuple(one.answer.weight for one in subtrees(self))))

    def __repr__(self: Any) -> str:
        pieces: list[str] = []
        stack: list[Node | str] = [self]
        while stack:
            if not isinstance(top := stack.pop(), BaseSplit):
                pieces.append(top if isinstance(top, str) else repr(top))
                continue
            pieces.append(f"Split(feature={top.feature!r}, branches=(")
            held = (
                f"{name}={getattr(top, name)!r}" for name in _answer_fields(_split_classes(top)[0])
            )
            stack.append(f"), {', '.join(held)})")
            for from_end in range(len(top.branches)):
                branch = top.branches[-1 - from_end]
                opening = f"Branch(condition={branch.condition!r}, tree="
                stack += ["), " if from_end else ")", branch.tree, opening]
        return "".join(pieces)

    def __reduce__(self: Any) -> tuple[object, ...]:
        return _from_parts, ([_own_parts(node) for node in nodes(self)], settings(self))

    def __deepcopy__(self, memo: object) -> Self:
        return self


@public
@final
@frozen
class Leaf(BaseLeaf, Generic[L_co]):
    """An answer. `votes` is `counts` times the class weights, and `label` is its largest.

    Only `relabel` and `override` give it another label, and the second marks it `overridden`.
    A leaf that is written by hand needs no counts, and its probabilities are then NaN.

    >>> print(ft.to_text(ft.Leaf("deny")))
    always → deny
    """

    label: L_co
    counts: Counts[L_co] = _NO_COUNTS
    votes: Counts[L_co] = _AS_COUNTS
    overridden: bool = False

    @property
    def answer(self) -> LabelAnswer[L_co]:
        """The fields as one value, which every kind of node has."""
        return LabelAnswer(self.label, self.counts, self.votes, self.overridden)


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
class Split(BaseSplit, Generic[X_contra, L_co]):
    """A question about one feature, and the other fields that it would have as a leaf.

    Its `label` is the fallback, for a record that no branch takes, and is `overridden` if it was
    set by hand. Branches that overlap, or that ask about another feature, are refused.
    """

    feature: str
    branches: tuple[Branch[X_contra, L_co], ...]
    label: L_co
    counts: Counts[L_co] = _NO_COUNTS
    votes: Counts[L_co] = _AS_COUNTS
    overridden: bool = field(default=False, kw_only=True)

    @cached_property
    def _derived(self) -> dict[object, object]:
        return {}

    @property
    def answer(self) -> LabelAnswer[L_co]:
        """The answer that the split would give as a leaf."""
        return LabelAnswer(self.label, self.counts, self.votes, self.overridden)


class _HoldsSummary:
    __slots__ = ()

    @property
    def answer(self: Any) -> Answer[float]:
        """The `summary`, by the name that every kind of node has."""
        return cast("Summary", self.summary)  # The classes below have that field.

    @property
    def value(self) -> float:
        """The number that a leaf predicts, or that a split falls back on."""
        return self.answer.guess


@public
@final
@frozen
class RegressionLeaf(BaseLeaf, _HoldsSummary):
    """An answer that is a number: the mean of the training rows that `summary` describes."""

    summary: Summary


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
class RegressionSplit(BaseSplit, _HoldsSummary, Generic[X_contra]):
    """A question about one feature, with the `summary` that it would have as a leaf."""

    feature: str
    branches: tuple[RegressionBranch[X_contra], ...]
    summary: Summary

    @cached_property
    def _derived(self) -> dict[object, object]:
        return {}


Tree: TypeAlias = Split[X, L] | Leaf[L]
RegressionTree: TypeAlias = RegressionSplit[X] | RegressionLeaf

AnyTree: TypeAlias = Tree[Never, object]
"""Every classification tree is one of these, so it suits a function that only reads."""

Node: TypeAlias = AnyTree | RegressionTree[Never]
"""A tree of any kind."""

AnySplit: TypeAlias = Split[Never, object] | RegressionSplit[Never]
AnyLeaf: TypeAlias = Leaf[object] | RegressionLeaf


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
        return split(node, results) if isinstance(node, BaseSplit) else leaf(node)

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
@overload
def nodes(tree: Node) -> Iterator[Node]: ...
def nodes(tree: Node) -> Iterator[Node]:
    """Yield every node, parents first and branches in order.

    Equal leaves may be one object, so `id` does not tell places in a tree apart.
    """
    return preorder(checked_node(tree), lambda node: subtrees(node))


@overload
def subtrees(tree: Tree[X, L]) -> Sequence[Tree[X, L]]: ...
@overload
def subtrees(tree: RegressionTree[X]) -> Sequence[RegressionTree[X]]: ...
@overload
def subtrees(tree: Node) -> Sequence[Node]: ...
def subtrees(tree: Node) -> Sequence[Node]:
    """Give the trees directly below a node: none for a leaf."""
    return [branch.tree for branch in tree.branches] if isinstance(tree, BaseSplit) else []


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
        lambda node, below: max(below, default=0) + isinstance(node, BaseSplit),
    )


def conditions_of(node: Node) -> Question:
    """Give the condition of each branch: none for a leaf."""
    return tuple([one.condition for one in node.branches]) if isinstance(node, BaseSplit) else ()


def gain_of(node: Node, unit: float, criterion: str = "entropy") -> float:
    """Give the training loss that a node's question saves, with errors measured in `unit`."""
    answer: Any = node.answer  # The answers below are of its kind.
    parts = [one.answer for one in subtrees(node)]
    return float(answer.gain(parts, unit, criterion)) if any(one.weight for one in parts) else 0.0


@public
def settings(tree: Node) -> Settings:
    """Give what the tree's owner stated. Edits, retraining, pickles and files all keep it.

    >>> ft.settings(ft.build(ft.golf(), max_depth=1))
    Settings(max_depth=1)
    """
    return getattr(checked_node(tree), "_settings", NO_SETTINGS)


def with_settings(tree: N, new: Settings) -> N:
    """Give an equal tree that has these settings. Only a root holds them, so that is copied."""
    if settings(tree) == new:
        return tree
    cls: Any = type(tree)  # attrs can't type `fields` for a union of classes.
    root: N = in_bulk(cls, 1, **{one.name: [getattr(tree, one.name)] for one in fields(cls)})[0]
    object.__setattr__(root, "_settings", new)
    return root


def derived(tree: Node, derive: Callable[[Node], R]) -> R:
    """Give a pure function's result for a tree, which is kept for as long as the tree is."""
    if not isinstance(tree, BaseSplit):
        return derive(tree)
    if (found := tree._derived.get(derive)) is None:
        found = tree._derived[derive] = derive(tree)
    return cast("R", found)  # Each result is filed under the function that made it.


def checked_node(tree: N) -> N:
    """Give back a tree of either kind, or refuse what isn't one."""
    if not isinstance(tree, BaseSplit | BaseLeaf):
        raise DataError(f"Expected a tree, as from learn, build or load, not {describe(tree)}.")
    return tree


def checked(tree: Tree[X, L]) -> Tree[X, L]:
    """Give back a classification tree, or refuse what isn't one."""
    if not isinstance(checked_node(tree), Split | Leaf):
        raise DataError(
            "Expected a classification tree, not a regression tree. Use the functions of"
            " foldtree.regression for it."
        )
    return tree


def checked_regression(tree: RegressionTree[X]) -> RegressionTree[X]:
    """Give back a regression tree, or refuse what isn't one."""
    if not isinstance(checked_node(tree), RegressionSplit | RegressionLeaf):
        raise DataError(
            "Expected a regression tree, not a classification tree. Use the function of this name"
            " in foldtree itself."
        )
    return tree


def leaf_of(answer: Answer[object]) -> Any:
    """Make the leaf that holds an answer. The caller knows which kind of tree that is."""
    if isinstance(answer, LabelAnswer):
        return Leaf(answer.label, answer.counts, answer.votes, answer.overridden)
    return RegressionLeaf(cast("Summary", answer))  # Any answer with a number lives there.


def splits_of(own: Sequence[N], questions: Sequence[Question], below: Sequence[N]) -> list[N]:
    """Make splits with the answers of some nodes, unchecked. `below` has all their subtrees."""
    split, branch = _split_classes(own[0])
    conditions = chain.from_iterable(questions)
    branches: Iterator[object] = iter(in_bulk(branch, len(below), condition=conditions, tree=below))
    made: list[Any] = in_bulk(
        split,
        len(own),
        feature=[question[0].feature for question in questions],
        branches=map(tuple, map(islice, repeat(branches), map(len, questions))),
        **{name: map(attrgetter(name), own) for name in _answer_fields(split)},
    )
    return made


def split_of(own: N, question: Sequence[Condition], below: Sequence[N]) -> N:
    """Make one split with the answer of a node, unchecked."""
    split, branch = _split_classes(own)
    made: N = object.__new__(split)
    object.__setattr__(made, "feature", question[0].feature)
    object.__setattr__(made, "branches", tuple(map(branch, question, below)))
    for name in _answer_fields(split):
        object.__setattr__(made, name, getattr(own, name))
    return made


def _split_classes(node: Node) -> tuple[Any, Any]:
    return (RegressionSplit, RegressionBranch) if _is_numeric(node) else (Split, Branch)


def as_leaf(node: N) -> N:
    """Give what a node would be if it asked nothing."""
    leaf: N = leaf_of(node.answer) if subtrees(node) else node
    return leaf


def with_subtrees(node: N, below: Sequence[N]) -> N:
    """Put these trees under a node's branches. All that is unchanged is shared."""
    if all(map(is_, subtrees(node), below)):
        return node
    split: Any = node  # attrs can't type `evolve` for a union of generic classes.
    pairs = zip(split.branches, below, strict=True)
    branches = [old if old.tree is new else type(old)(old.condition, new) for old, new in pairs]
    return cast("N", evolve(split, branches=tuple(branches)))


@cache
def _answer_fields(split: Any) -> tuple[str, ...]:
    return tuple([one.name for one in fields(split)[2:]])


_Parts: TypeAlias = AnyLeaf | tuple[Any, ...]
"""A leaf, or a split's feature, conditions and other fields. Pickles hold a list of these."""


def _own_parts(node: Node) -> _Parts:
    if isinstance(node, BaseLeaf):
        return node
    held = [getattr(node, name) for name in _answer_fields(_split_classes(node)[0])]
    return node.feature, conditions_of(node), *held


@public
def _from_parts(parts: Iterable[_Parts], kept: Settings = NO_SETTINGS) -> Node:
    built: list[Node] = []
    for own in reversed(list(parts)):
        if not isinstance(own, BaseLeaf):
            _, conditions, *held = own
            leaf = RegressionLeaf(*held) if len(held) == 1 else Leaf(*held)
            built.append(split_of(leaf, conditions, [built.pop() for _ in conditions]))
        else:
            built.append(own)
    return with_settings(built[0], kept)
