"""The questions that a user gives: `start`, which must stay, and `previous`, which should."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any, Final, NamedTuple, TypeAlias, cast

import numpy as np
from attrs import evolve
from toolz import groupby

from foldtree._core.conditions import (
    Between,
    Cut,
    IsMissing,
    OneOf,
    Question,
    between,
    ends_of,
    holds,
    is_other,
    is_range,
    positions_of,
    router,
    takes_missing,
)
from foldtree._core.display import counted, show_weight
from foldtree._core.errors import DataError, Option, Part, describe
from foldtree._core.regions import Region, complement, flaw_in, named_by, narrowed, scale_of
from foldtree._core.scan import with_answers
from foldtree._core.settings import Orders
from foldtree._core.summary import SetValue
from foldtree._core.tolerance import lowest_tie
from foldtree._core.tree import (
    BaseLeaf,
    BaseSplit,
    Leaf,
    Node,
    Split,
    as_leaf,
    conditions_of,
    nodes,
    split_of,
    subtrees,
    unfold,
    with_subtrees,
)
from foldtree._core.values import Value, bare, in_order, kind_of
from foldtree._data.arrays import from_cells
from foldtree._data.columns import Column, Columns, take
from foldtree._data.encoding import Encoded, Feature
from foldtree._edit.keeping import with_fallbacks_marked
from foldtree._edit.simplify import simplify
from foldtree._grow.engine import Questions, Start
from foldtree._grow.options import Options
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._kernel.runs import stable_order, starts_of
from foldtree._predict.assignment import Assignment, assign_columns
from foldtree._targets.labels import label_position
from foldtree._targets.observed import weights_or_ones

PREFERRED: Final = 1
REQUIRED: Final = 2
"""The firmness of an old tree's question, and of one that must stay whatever the samples say."""


class FixedNode(NamedTuple):
    """A node of the top that the user gives."""

    node: Node
    """The user's own, which answers if no row comes."""
    is_old: bool
    """Whether `previous` has it, so that only clear evidence should change it."""
    question: Question = ()
    firmness: int = 0
    below: Sequence[FixedNode] = ()
    has_override: bool = False
    """Whether it is an override, or lies above one."""
    may_widen: bool = False
    """Whether its branches may take in values that are new."""

    def level_order(self) -> list[FixedNode]:
        """List the nodes as a `Start` numbers them."""
        found = [self]
        for given in found:  # The list grows as it is read.
            found += given.below
        return found

    def features(self) -> set[str]:
        """Name the features that are asked about."""
        return {one.question[0].feature for one in self.level_order() if one.question}


def given_top(
    start: Node | None,
    previous: Node | None,
    table: Columns,
    options: Options,
    max_leaves: int | None,
) -> FixedNode | None:
    """Make one top of the two trees that suits the options, and has room for the samples."""
    if start is None and previous is None:
        return None
    olds = (one and _marked(one) for one in (start, previous))
    given = _overlaid(*olds)
    for may_branch in (True, False):  # With no room for their branches, new values stop instead.
        top = _fitted(given, table, options, may_branch)
        firm = [one for one in top.level_order() if one.firmness == REQUIRED]
        if (leaves := 1 + sum(len(one.below) - 1 for one in firm)) <= (max_leaves or leaves):
            return top
    raise DataError(
        Option("max_leaves"),
        f" is {max_leaves}, but the questions and overrides that must stay already need"
        f" {leaves}. Raise it, or keep fewer of those.",
    )


def _marked(tree: Node) -> Node:
    """Mark the fallbacks that were set by hand, also where their counts are absent or made up."""
    tree, answers = with_fallbacks_marked(tree), []
    for node in nodes(tree):
        answer: Any = node.answer  # One with labels has counts.
        if answer.labels and (below := [one.answer for one in subtrees(node)]):
            is_made_up = answer.weight < lowest_tie(sum(one.weight for one in below))
            is_foreign = answer.weight and all(answer.label not in one.labels for one in below)
            if is_made_up or not tree.answer.weight or (is_foreign and len(answer.counts) == 1):
                answer = evolve(answer, overridden=True)
        answers.append(answer)
    return with_answers(tree, answers)


_Pair: TypeAlias = tuple[Node | None, Node | None]
"""The nodes of `start` and of `previous` that stand in one place."""


def _overlaid(start: Node | None, previous: Node | None) -> FixedNode:
    """Lay the two trees over each other. Where they differ, `start` wins."""

    def down(pair: _Pair) -> tuple[FixedNode, Sequence[_Pair]]:
        firm, old = pair
        if firm is None or (old is not None and not _says_anything(firm)):
            assert old is not None  # One of the two always is a node.
            return _given(old, True, PREFERRED), [(None, one) for one in subtrees(old)]
        if old is not None and _says_the_same(firm, old):
            pairs = list(zip(subtrees(firm), subtrees(old), strict=True))
            return _given(firm, True, REQUIRED), pairs
        if old is not None and any(one.answer.overridden for one in nodes(old)):
            raise DataError(
                *(Option("start"), " differs from ", Option("previous"), " where that has an"),
                " override, which would then hold for other records. Drop one of the two.",
            )
        return _given(firm, False, REQUIRED), [(one, None) for one in subtrees(firm)]

    def up(own: FixedNode, below: tuple[FixedNode, ...]) -> FixedNode:
        if any(one.has_override for one in below):
            own = own._replace(firmness=REQUIRED, has_override=True)
        return own._replace(below=below)

    root: _Pair = start, previous
    return unfold(root, down, up)


def _given(node: Node, is_old: bool, firmness: int) -> FixedNode:
    if isinstance(node, BaseSplit):
        firmness = REQUIRED if (by_hand := node.answer.overridden) else firmness
        may_widen = firmness < REQUIRED
        return FixedNode(node, is_old, conditions_of(node), firmness, (), by_hand, may_widen)
    return FixedNode(node, is_old, has_override=_is_override(node))


def _is_override(node: Node) -> bool:
    return isinstance(node, BaseLeaf) and node.answer.overridden


def _says_anything(node: Node) -> bool:
    return isinstance(node, BaseSplit) or _is_override(node)


def _says_the_same(firm: Node, old: Node) -> bool:
    if isinstance(firm, BaseSplit) and isinstance(old, BaseSplit):
        return conditions_of(firm) == conditions_of(old)
    return isinstance(firm, Leaf) and isinstance(old, Leaf) and firm.label == old.label


class _Place(NamedTuple):
    given: FixedNode
    rows: Ints
    depth: int
    region: Region


def _fitted(top: FixedNode, table: Columns, options: Options, may_branch: bool) -> FixedNode:
    """Send the rows down, and make room for the values that are new.

    An old question takes them in, and goes if the options forbid it. One that must stay gives them
    a branch, and is refused if the options forbid it.
    """
    weights, at_leaves = weights_or_ones(table), []

    def down(place: _Place) -> tuple[FixedNode, Sequence[_Place]]:
        given, rows, depth, region = place
        if given.question and not (fault := _fault(given, table, options, depth)):
            column = take(table.columns[given.question[0].feature], rows.data)
            if given.may_widen:
                given = given._replace(question=_as_runs(given, region, options.ordered))
                given = given._replace(question=_widened(given, column))
            # A fallback that was set by hand is the owner's answer for new values.
            if may_branch and given.firmness == REQUIRED and not given.node.answer.overridden:
                given = _with_new_branches(given, column, weights[rows], options.min_leaf)
            stopped, *parts = _parted(rows, _branches(given.question, column), len(given.below))
            fault = _too_light(given.question, [weights[one].sum() for one in parts], options)
            is_unfit = len(stopped) or _breaks_order(given.question, options.ordered)
            if not fault and (given.firmness == REQUIRED or not is_unfit):
                regions = [narrowed(region, one) for one in given.question]
                return given, list(map(_Place, given.below, parts, repeat(depth + 1), regions))
        if given.firmness == REQUIRED:
            raise DataError(*fault)
        at_leaves.append(len(rows))
        return FixedNode(given.node, is_old=False) if given.question else given, []

    root = _Place(top, np.arange(len(weights)), 0, {})
    fitted: FixedNode = unfold(root, down, lambda own, below: own._replace(below=below))
    if not any(at_leaves):
        raise DataError(
            "No sample reaches a leaf, because no branch of a question that must stay takes their"
            " value. Check the kinds of value in the features that it asks about."
        )
    return fitted


def _with_new_branches(
    given: FixedNode, column: Column, weights: Floats, min_leaf: float
) -> FixedNode:
    """Add branches for the values that have none. Too few rows for a leaf stop at the split."""
    question, name = given.question, given.question[0].feature
    if (assignment := _assigned(question, column)).ends.all():
        return given
    free = [one for one in complement(question) if isinstance(one, IsMissing) or named_by(one)]
    if not any(map(is_range, question)):  # List the new categories by name.
        unseen = [one for one in assignment.unseen.values() if kind_of(one)]
        kind = kind_of(bare(next(iter(named_by(question[0]) or unseen), None)))
        values: list[Any] = in_order({one for one in unseen if kind_of(bare(one)) == kind})
        free = [OneOf(name, values)] * bool(values) + [
            one for one in free if type(one) is IsMissing
        ]
    sizes: Iterable[float] = (
        np.bincount(_branches(tuple(free), column) + 1, weights)[1:] if free else []
    )
    new = [
        one for one, size in zip(free, sizes, strict=False) if size and size >= lowest_tie(min_leaf)
    ]
    leaves = [FixedNode(as_leaf(given.node), is_old=False)] * len(new)
    return given._replace(question=(*question, *new), below=[*given.below, *leaves])


def _fault(given: FixedNode, table: Columns, options: Options, depth: int) -> tuple[Part, ...]:
    """Say why a question can't be asked, whatever the rows are."""
    name, source = given.question[0].feature, Option("previous" if given.is_old else "start")
    asks = source, f" has a question about {describe(name)} that must stay, but "
    if name not in table.columns or name in options.ignore:
        return *asks, "that is not a feature, or is left out. Keep it, or drop its question."
    if isinstance(given.node, BaseSplit) and (
        flaw := flaw_in(given.node.feature, conditions_of(given.node))
    ):
        return *asks, f"{flaw}. Mend that question."
    if name in options.ordered and any(map(is_range, given.question)):
        return *asks, "it is a threshold, and ", Option("ordered"), " makes that a category."
    if options.max_depth is not None and depth >= options.max_depth:
        limit = Option("max_depth"), f" is {options.max_depth}"
        return *asks, *limit, f" and it needs {depth + 1}. Raise that, or drop the question."
    return ()


def _too_light(question: Question, weights: Sequence[float], options: Options) -> tuple[Part, ...]:
    least = options.rules().min_leaf
    if (lightest := min(weights)) >= lowest_tie(least):
        return ()
    return (
        Option("min_leaf"),
        f" is {show_weight(least)}, but {describe(str(question[weights.index(lightest)]))}, which"
        f" must stay, has only {counted(float(lightest), 'row')}. Lower it, or drop that question.",
    )


def _breaks_order(question: Question, orders: Orders) -> bool:
    """Say whether some branch of an ordered feature is not a run of its categories."""
    if (order := orders.get(question[0].feature)) is None:
        return False
    runs = sorted(filter(None, (positions_of(one, order) for one in question)))
    return any(low[-1] + 1 != high[0] for low, high in pairwise(runs))


def _assigned(question: Question, column: Column) -> Assignment:
    stump: Node = split_of(Leaf(0), question, [Leaf(0)] * len(question))
    return assign_columns(stump, lambda _: column, len(column), warns=False)


def _branches(question: Question, column: Column) -> Ints:
    """Give the branch of each value, or -1."""
    return _assigned(question, column).ends.astype(np.intp) - 1


def _parted(rows: Ints, branches: Ints, count: int) -> list[Ints]:
    """Give the rows with no branch, and then those of each."""
    sizes = np.bincount(branches + 1, minlength=count + 1)
    return np.split(rows.take(stable_order(branches + 1, count + 1)), sizes.cumsum()[:-1])


def _as_runs(given: FixedNode, region: Region, orders: Orders) -> Question:
    """Let each category of an order that can come here, and has no branch, join its neighbour."""
    name, question = given.question[0].feature, list(given.question)
    order = orders.get(name, ())
    left = [order[at] for at in positions_of(region[name], order)] if name in region else order
    branches = list(map(route := router(question), left))
    last = next((one for one in branches if one is not None), None)
    joining: dict[object, int] = {}
    for value, branch in zip(left, branches, strict=True):
        if branch is not None:
            last = branch
        elif last is not None and not given.below[last].has_override:
            joining[value] = last
    if joining:
        runs: dict[int | None, list[Value]]
        runs = groupby(lambda value: joining.get(value, route(value)), order)
        for at in set(joining.values()):
            question[at] = OneOf(name, runs[at], takes_missing(question[at]))
    return tuple(question)


def _widened(given: FixedNode, column: Column) -> Question:
    assignment = _assigned(given.question, column)
    if assignment.ends.all():
        return given.question
    has_missing = int(np.count_nonzero(assignment.ends == 0)) > len(assignment.unseen)
    weights = [None if one.has_override else one.node.answer.weight for one in given.below]
    return taking_in(given.question, weights, list(assignment.unseen.values()), has_missing)


def taking_in(
    question: Question, weights: Sequence[float | None], new: Sequence[object], has_missing: bool
) -> Question:
    """Let the heaviest branch take new values. One that leads to an override has no weight here."""
    takers = [
        (weight, -at, condition)
        for at, (condition, weight) in enumerate(zip(question, weights, strict=True))
        if not isinstance(condition, IsMissing) and weight is not None
    ]
    if not takers:
        return question
    *_, old = max(takers)
    wider = (
        evolve(old, missing=old.missing or has_missing)
        if isinstance(old, Between)
        else _with_values(old, new, has_missing)
    )
    return tuple(wider if one is old else one for one in question)


def _with_values(old: OneOf, new: Sequence[object], has_missing: bool) -> OneOf:
    alike = {one for one in new if kind_of(one) == kind_of(old.values[0])}
    values = in_order([*old.values, *alike]) if alike else old.values
    return OneOf(old.feature, values, old.missing or has_missing)  # type: ignore[arg-type]  # Of one kind.


def start_of(top: FixedNode, data: Encoded, orders: Orders) -> Start:
    """Restate the top in codes. Every leaf but an override may grow."""
    fixed, asked = top.level_order(), top.features()
    columns = {
        feature.name: (position, *_values(feature, orders))
        for position, feature in enumerate(data.features)
        if feature.name in asked
    }
    questions = Questions.chained(
        [
            _coded(one.question, *columns[one.question[0].feature])
            if one.question
            else Questions.none(1)
            for one in fixed
        ]
    )
    may_grow = np.array([not _is_override(one.node) for one in fixed])
    return Start(
        1 + starts_of(questions.branch_counts),
        questions,
        may_grow[:, np.newaxis].repeat(len(data.features), axis=1),
        np.array([one.firmness for one in fixed]),
        {at: one.question for at, one in enumerate(fixed) if one.question},
    )


def _values(feature: Feature, orders: Orders) -> tuple[Column, Sequence[object]]:
    """Give the value of each code. If they rise, give them as a list too, without missing."""
    values = feature.decode(np.arange(feature.size))
    if feature.name in orders:
        values = [orders[feature.name][at] for at in values]
    rises = feature.is_ordered and feature.name not in orders
    return from_cells([*values, None]), values if rises else ()


def _coded(
    question: Question, position: int, values: Column, rising: Sequence[object]
) -> Questions:
    if edges := _edges(question, rising):
        codes, values = np.array(edges), take(values, edges)
    else:
        codes = np.arange(len(values))
    branches = _branches(question, values)
    tops = np.flatnonzero(np.append(branches[1:] != branches[:-1], True))
    own = np.array([position]), np.array([len(question)]), np.array([0, len(tops)])
    return Questions(*own, codes.take(tops), branches.take(tops))


def _edges(question: Question, values: Sequence[object]) -> list[int]:
    """Give the codes of rising values after which the branch can change, if thresholds tell."""
    missing, bounds = len(values), [bound for one in question for bound in named_by(one)]
    if not missing or any(isinstance(one, OneOf) or is_other(one) for one in question):
        return []
    # A date, say, takes only the midnights among times, wherever they stand.
    if (scale := scale_of(values[0])) is None or any(scale_of(one) != scale for one in bounds):
        return []

    def last_within(cut: Cut | None) -> int:
        low = between("", None, cut)
        return bisect_left(range(missing), True, key=lambda at: not holds(low, values[at])) - 1

    cuts = {cut for one in question if isinstance(one, Between) for cut in ends_of(one)}
    return sorted({*map(last_within, cuts), missing - 1, missing} - {-1})


_Made: TypeAlias = tuple[Node, FixedNode | None, Node]
"""A node that was learned, the one that was given in its place, and its parent."""


def finished(tree: Node, top: FixedNode | None, labels: Sequence[object], simplifies: bool) -> Node:
    """Put the overrides back, answer where no row came, and simplify what was not given."""

    def down(made: _Made) -> tuple[Node, Sequence[_Made]]:
        node, given, parent = made
        if given is not None and (given.node.answer.overridden or not node.answer.weight):
            node = _answering(node, given.node, parent, labels)
        if (
            given is not None
            and isinstance(node, BaseSplit)
            and conditions_of(node) == given.question
        ):
            return node, [(*pair, node) for pair in zip(subtrees(node), given.below, strict=True)]
        return simplify(node) if simplifies and isinstance(node, Split) else node, []

    def up(node: Node, below: Sequence[Node]) -> Node:
        return with_subtrees(node, below) if below else node

    root: _Made = tree, top, tree
    return unfold(root, down, up)


def _answering(node: Node, old: Node, parent: Node, labels: Sequence[object]) -> Node:
    """Give a node the answer that it was given, or its parent's if no sample has that label."""
    if not isinstance(node, Split | Leaf):
        value, rows = cast("float", old.answer.guess), node.summary
        own = SetValue.of(value, rows) if old.answer.overridden else evolve(rows, mean=value)
        return evolve(node, summary=own)
    assert isinstance(old, Split | Leaf) and isinstance(parent, Split | Leaf)
    position = label_position(old.label, labels)
    label = (old if old.overridden else parent).label if position is None else labels[position]
    return evolve(node, label=label, overridden=old.overridden)
