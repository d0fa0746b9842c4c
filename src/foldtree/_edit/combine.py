"""Trees whose answers are a function of other trees' answers."""

from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from numbers import Real
from typing import Any, TypeAlias, TypeVar, cast

from attrs import evolve

from foldtree._core.checks import check_callable
from foldtree._core.counts import Counts
from foldtree._core.errors import DataError, describe
from foldtree._core.label_answer import LabelAnswer, label_among
from foldtree._core.labels import labels_of
from foldtree._core.public import public
from foldtree._core.settings import Settings
from foldtree._core.summary import SetValue, Summary
from foldtree._core.tree import (
    Leaf,
    Node,
    RegressionLeaf,
    RegressionTree,
    Tree,
    checked,
    checked_regression,
    conditions_of,
    leaf_of,
    settings,
    split_of,
    subtrees,
    unfold,
    with_settings,
)
from foldtree._core.values import plain
from foldtree._edit.keeping import with_rules_of
from foldtree._edit.overlay import Position, overlaid

X = TypeVar("X")
K = TypeVar("K")
L = TypeVar("L")
M = TypeVar("M")

LeafMaker: TypeAlias = Callable[[Any, bool], Node]
"""Makes a leaf with no counts, from what a user's function gave and whether that is set by hand."""


def label_leaf(label: object, overridden: bool) -> Node:
    """Make the leaf of a classification tree."""
    if not isinstance(label, Hashable) or plain(label) is None:
        raise DataError(f"The function gave {describe(label)}, which can't be a label. Give one.")
    return Leaf(label, overridden=overridden)


def number_leaf(value: object, overridden: bool) -> Node:
    """Make the leaf of a regression tree."""
    if not isinstance(number := plain(value), Real):
        raise DataError(f"The function gave {describe(value)}. A regression tree needs a number.")
    return RegressionLeaf(SetValue.of(float(number)) if overridden else Summary(0.0, float(number)))


def shared(make: LeafMaker) -> LeafMaker:
    """Let equal leaves be one object, so that equal subtrees can be told at a glance."""
    made: dict[object, Node] = {}

    def leaf(guess: object, overridden: bool) -> Node:
        new = make(guess, overridden)
        return made.setdefault((type(new.answer.guess), new), new)

    return leaf


@public
def combine(first: Tree[X, K], second: Tree[X, L], f: Callable[[K, L], M]) -> Tree[X, M]:
    """Give the tree that answers `f` of the two trees' best guesses. It has no counts.

    No branch is dead, and branches that answer alike are joined.

    >>> windy, humid = ft.ask(ft.golf(), "windy"), ft.ask(ft.golf(), "humidity")
    >>> both = ft.combine(windy, humid, lambda a, b: "play" if a and b else "stay")
    >>> ft.best_guess(ft.predict(both, {"windy": False, "humidity": "normal"}))
    'play'
    """
    return cast("Tree[X, M]", _combined(checked(first), checked(second), f, label_leaf))  # Of `f`.


@public
def regression_combine(
    first: RegressionTree[X], second: RegressionTree[X], f: Callable[[float, float], float]
) -> RegressionTree[X]:
    """Give the tree that answers `f` of the two trees' best guesses. Its summaries have no rows."""
    made = _combined(checked_regression(first), checked_regression(second), f, number_leaf)
    return cast("RegressionTree[X]", made)  # Its leaves hold numbers.


def _combined(first: Node, second: Node, f: Callable[[Any, Any], object], make: LeafMaker) -> Node:
    check_callable("f", f)
    make, answers = shared(make), dict[int, tuple[object, bool]]()

    @lru_cache(None, typed=True)
    def answered(mine: object, its: object, overridden: bool) -> Node:
        return make(f(mine, its), overridden)

    def read(place: Position) -> tuple[object, bool]:
        if (found := answers.get(id(place))) is None:
            found = answers[id(place)] = place.answer.guess, place.answer.overridden
        return found

    def leaf(mine: Position, its: Position) -> Node:
        (a, is_a_set), (b, is_b_set) = read(mine), read(its)
        return answered(a, b, is_a_set or is_b_set)

    made = overlaid(first, second, leaf)
    rules, labels = settings(first), labels_of(made)
    # A rule that names a label can go on only if the new labels are of the old set.
    is_same_set = all(label_among(labels_of(first), one) is not None for one in labels)
    kept = rules if is_same_set else evolve(_without_policy(rules), monotone={})
    return _ruled(made, kept)


@public
def map_labels(tree: Tree[X, L], f: Callable[[L], M]) -> Tree[X, M]:
    """Give the tree that answers `f` of each label. The counts of labels that merge add up.

    >>> tree = ft.ask(ft.golf(), "windy")
    >>> print(ft.to_text(ft.map_labels(tree, lambda play: "go" if play else "stay")))
    windy is False → go (6 of 8)
    windy is True → stay (3 of 6)
    """
    check_callable("f", f)
    old: tuple[Any, ...] = labels_of(checked(tree))
    new = {label: label_leaf(f(label), False).answer.guess for label in old}

    def tally(counts: Counts[object]) -> Counts[object]:
        return Counts((new[label], weight) for label, weight in counts.items())

    def mapped(node: Any) -> Node:
        answer = LabelAnswer(
            new[node.label], tally(node.counts), tally(node.votes), node.overridden
        )
        return cast("Node", leaf_of(answer))

    made = _ruled(with_leaves(tree, mapped), _renamed(settings(tree), new))
    return cast("Tree[X, M]", made)  # Its labels came from `f`.


@public
def regression_map_labels(
    tree: RegressionTree[X], f: Callable[[float], float]
) -> RegressionTree[X]:
    """Give the tree that answers `f` of each value. If any changes, its summaries have no rows."""
    check_callable("f", f)
    made = with_leaves(
        checked_regression(tree), lambda node: number_leaf(f(node.answer.guess), False)
    )
    is_same = made == with_leaves(tree, without_rows)
    return tree if is_same else cast("RegressionTree[X]", with_rules_of(tree, made))  # As above.


def with_leaves(tree: Node, leaf: Callable[[Any], Node]) -> Node:
    """Give each node the answer of the leaf that a function makes of it."""

    def up(node: Node, below: tuple[Node, ...]) -> Node:
        return split_of(leaf(node), conditions_of(node), below) if below else leaf(node)

    return unfold(tree, lambda node: (node, subtrees(node)), up)


def without_rows(node: Node, *, by_hand: bool = False) -> Node:
    """Give a leaf with a node's guess, and no counts."""
    if isinstance(answer := node.answer, Summary):
        bare = answer.without_rows()
        return RegressionLeaf(SetValue.of(bare.mean, bare) if by_hand else bare)
    return label_leaf(answer.guess, by_hand or answer.overridden)


def _ruled(tree: Node, rules: Settings) -> Node:
    """Check a tree against some settings, and give it those. Its labels stay as they are."""
    return with_settings(with_rules_of(with_settings(tree, _without_policy(rules)), tree), rules)


def _without_policy(rules: Settings) -> Settings:
    return evolve(rules, class_weight=None, costs=None, recall={}, cutoffs={})


def _renamed(rules: Settings, new: Mapping[object, object]) -> Settings:
    """Restate the settings in new labels. Labels that merge have no one weight or cost."""

    def renamed(label: object) -> object:
        return new.get(label_among(new, label), label)

    def by_label(given: Any) -> Any:
        is_listed = isinstance(given, Mapping)
        return {renamed(label): one for label, one in given.items()} if is_listed else given

    rules = evolve(rules, monotone={name: renamed(one) for name, one in rules.monotone.items()})
    if len(set(new.values())) < len(new):
        return _without_policy(rules)
    costs = rules.costs and {(renamed(a), renamed(b)): one for (a, b), one in rules.costs.items()}
    policy = {
        name: by_label(getattr(rules, name)) for name in ("class_weight", "recall", "cutoffs")
    }
    return evolve(rules, costs=costs, **policy)
