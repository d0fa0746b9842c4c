"""Trees of one question, to start from or to graft."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Any, Generic, TypeAlias, TypeVar, final, overload

import numpy as np
from attrs import evolve, frozen

from foldtree._core.conditions import Between, Question, same, takes_missing
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.public import public
from foldtree._core.regions import flaw_in, in_group, named_by, scale_of
from foldtree._core.samples import Sample
from foldtree._core.scan import scan
from foldtree._core.settings import Exposure, Names, Ordered, Settings, feature_names
from foldtree._core.tree import (
    BaseSplit,
    Node,
    RegressionTree,
    Split,
    Tree,
    gain_of,
    nodes,
    settings,
    split_of,
)
from foldtree._core.values import Bound, in_order, name_of, plain
from foldtree._data.columns import Columns, columns_of, dataset_of, feature_values, under
from foldtree._data.encoding import encode
from foldtree._edit.graft import place_at
from foldtree._edit.keeping import weighed_as_before, with_stated
from foldtree._edit.recount import recounted
from foldtree._grow.build import grown_tree
from foldtree._grow.engine import grow
from foldtree._grow.kinds import LABELS, numeric_kind
from foldtree._grow.options import Options, opened, reporter
from foldtree._grow.ordered import relisted
from foldtree._kernel.threads import each
from foldtree._predict.assignment import assign
from foldtree._targets.outcomes import exposure_of

X = TypeVar("X")
L = TypeVar("L")
T_co = TypeVar("T_co", bound=Node, covariant=True)

Cuts: TypeAlias = Bound | Iterable[Bound] | None
Groups: TypeAlias = Iterable[Iterable[object]] | None


@public
def ask(
    samples: Iterable[Sample[X, L]],
    feature: str | int,
    at: Cuts = None,
    *,
    groups: Groups = None,
    categorical: Names = (),
    ordered: Ordered = None,
) -> Tree[X, L]:
    """Give a tree of one question: a feature's best split in two, or the split that you state.

    `at` is a threshold, or several that make bands. `groups` lists the categories of each branch,
    and any others that the samples have share one more. Missing values join the branch that suits
    them best, unless a group lists `None`. `categorical` and `ordered` are as for `learn`.

    >>> print(ft.to_text(ft.ask(ft.golf(), "windy")))
    windy is False → True (6 of 8)
    windy is True → False (3 of 6)
    """
    names = feature_names("categorical", categorical)
    options = Options(criterion="entropy", categorical=names, ordered=ordered)
    tree: Tree[X, L] = _stump(columns_of(samples), name_of(feature), at, groups, options)
    return tree


@public
def regression_ask(
    samples: Iterable[Sample[X, object]],
    feature: str | int,
    at: Cuts = None,
    *,
    groups: Groups = None,
    categorical: Names = (),
    ordered: Ordered = None,
    exposure: Exposure = None,
) -> RegressionTree[X]:
    """Give a tree of one question: a feature's best split in two, or the split that you state."""
    names = feature_names("categorical", categorical)
    options = Options(
        categorical=names, ordered=ordered, exposure=exposure, kind=numeric_kind(exposure)
    )
    tree: RegressionTree[X] = _stump(columns_of(samples), name_of(feature), at, groups, options)
    return tree


def _stump(table: Columns, name: str, at: Cuts, groups: Groups, options: Options) -> Any:
    rules = Settings(
        categorical=options.categorical, ordered=options.ordered, exposure=options.exposure
    )
    return with_stated(_asked(table, name, at, groups, options), rules, table.origin)


def _asked(table: Columns, name: str, at: Cuts, groups: Groups, options: Options) -> Any:
    column = table.column(name, "feature")
    alone, options = dataset_of(table), evolve(options, ignore=frozenset(table.columns) - {name})
    if at is None and groups is None:
        tree = grown_tree(alone, evolve(options, splits="subset", max_depth=1), reporter(None))
        if not isinstance(tree, BaseSplit):
            raise DataError(
                f"Feature {describe(name)} can't divide these samples, as it has one value or they"
                " have one label. Ask about another, or give a threshold."
            )
        return tree
    if at is not None and groups is not None:
        raise DataError("Give either ", Option("at"), " or ", Option("groups"), ", not both.")
    values = set(feature_values(name, column)[1])
    question: Any = _bands(name, at, values) if groups is None else _grouped(name, groups, values)
    if flaw := flaw_in(name, question):
        raise DataError(f"Can't ask that about {describe(name)}: {flaw}. Give each value once.")
    questions = [question]
    if None in values and not any(map(takes_missing, question)):
        questions = [[evolve(one, missing=one is taker) for one in question] for taker in question]
    root = grown_tree(alone, evolve(options, max_depth=0), reporter(None))
    stumps = (recounted(split_of(root, one, [root] * len(one)), alone) for one in questions)
    return max(stumps, key=lambda one: gain_of(one, root.answer.unit or 1.0))


def _is_list(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)


def _bands(name: str, at: Any, values: set[object]) -> Question:
    bounds: list[Any] = list(map(plain, at if _is_list(at) else [at]))
    scales = {scale_of(one) for one in (*bounds, *values - {None})}
    if not bounds or len(scales) > 1 or None in scales or bool in map(type, bounds):
        raise DataError(
            f"Feature {describe(name)} can't be cut at {describe(at)}. Give a threshold of the kind"
            " of its values, or none for categories."
        )
    return tuple(Between(name, *band) for band in pairwise([None, *sorted(bounds), None]))


def _grouped(name: str, groups: Any, values: set[Any]) -> Question:
    listed = list(groups) if _is_list(groups) else []
    if not listed or not all(map(_is_list, listed)) or not all(listed := list(map(list, listed))):
        example = Option("groups", [["a", "b"], ["c"]])
        raise DataError(f"{describe(groups)} is not a list of groups. Give one like ", example, ".")
    own = {value: value for value in (*values, None)}

    def spelt(given: object) -> object:
        for value in [own[given]] if isinstance(given, Hashable) and given in own else own:
            if same(plain(given), value):
                return value
        raise DataError(
            Option("groups"),
            f" names {describe(given)}, which no sample has as its {describe(name)}. Choose from"
            f" {describe(in_order(values), 200)}.",
        )

    question = [in_group(name, in_order(map(spelt, group))) for group in listed]
    named = [value for one in question for value in named_by(one)]
    others = Between(name, excluding=in_order(named))
    return *question, *[others] * bool(values - {*named, None})


@public
@final
@frozen(repr=False)
class Alternative(Generic[T_co]):
    """A question that a node could ask, as a `tree` of one split.

    `gain` is what it saves for each row: bits of entropy, squared error or Poisson deviance.
    """

    feature: str
    gain: float
    tree: T_co

    def __repr__(self) -> str:
        return f"<Alternative with gain {self.gain:.4g}: {scan(self.tree)[0].question[0]}>"


@overload
def alternatives(
    tree: Tree[X, L], samples: Iterable[Sample[X, L]], *, at: int
) -> tuple[Alternative[Tree[X, L]], ...]: ...
@overload
def alternatives(
    tree: RegressionTree[X], samples: Iterable[Sample[X, object]], *, at: int
) -> tuple[Alternative[RegressionTree[X]], ...]: ...
@public
def alternatives(
    tree: Node, samples: Iterable[Sample[object, object]], *, at: int
) -> Sequence[Alternative[Node]]:
    """Give the best split in two on each feature, for the samples that reach a node. Best first.

    The tree's settings say which features are left out, categorical or ordered, and the least leaf.

    >>> ft.alternatives(ft.build(ft.golf()), ft.golf(), at=2)[0]
    <Alternative with gain 0.971: humidity is high>
    """
    place, rules = place_at(tree, at), settings(tree)
    given = weighed_as_before(tree, columns_of(samples))
    hidden = [one for one in (*rules.ignore, rules.group) if one and _has(given, one)]
    options = Options(
        kind=LABELS if tree.answer.labels else numeric_kind(exposure_of(tree)),
        exposure=exposure_of(tree),
        criterion="entropy",
        splits="subset",
        max_depth=1,
        min_leaf=rules.min_leaf,
        ignore=hidden,
        categorical=[one for one in rules.categorical if _has(given, one)],
        ordered={one: order for one, order in rules.ordered.items() if _has(given, one)},
        class_weight=rules.class_weight if rules.objective == "label" else None,
    )
    table, options = opened(given, options)
    ends, size = assign(tree, dataset_of(table)).ends, sum(1 for _ in nodes(place.node))
    if not len(rows := np.flatnonzero((at <= ends) & (ends < at + size))):
        raise DataError(f"No sample reaches node {at}. Give samples that do, or another node.")
    outcomes = options.kind.for_arrays(table, options)
    data = encode(table, options.usable(table), options.is_ordered)
    names = [one.name for one in data.features]

    def stump_on(name: str) -> Node:
        alone = data.without(set(names) - {name})
        grown = grow(alone, outcomes, options.rules(), [rows])
        stump: Node = relisted(grown.nodes(alone.features, outcomes.target)[0], options.ordered)
        return stump

    stumps = each(stump_on, names, cells=len(rows) * len(names))
    found = (
        Alternative(one.feature, _gain_per_row(one), one)
        for one in stumps
        if isinstance(one, BaseSplit)
    )
    return tuple(sorted(found, key=lambda one: -one.gain))


def _has(table: Columns, name: str) -> bool:
    return name in table.columns or bool(under(name, table.columns))


def _gain_per_row(stump: Node) -> float:
    unit = stump.answer.unit or 1.0
    weight = stump.votes.total if isinstance(stump, Split) else stump.answer.weight
    return gain_of(stump, unit) / weight * unit * unit
