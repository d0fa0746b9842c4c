"""`learn` on a scan: the questions come from a sample, and the counts from all the rows."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import itemgetter
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np
from attrs import evolve
from toolz import groupby

from foldtree._core.errors import DataError, Option, describe
from foldtree._core.scan import level_order, scan, with_answers
from foldtree._core.settings import Settings
from foldtree._core.tree import Node, as_leaf, settings, split_of
from foldtree._core.values import Value, in_order
from foldtree._data.arrays import Numbers
from foldtree._data.columns import Columns, dataset_of, under
from foldtree._data.labels import weighed
from foldtree._data.scans import Scan, names_a_row, over_batches
from foldtree._data.sources import Table
from foldtree._edit.keeping import weighed_as_before, with_rules_of
from foldtree._edit.monotone import breaches
from foldtree._edit.simplify import simplify
from foldtree._edit.skeleton import indexed_of
from foldtree._grow.kinds import LABELS, TreeKind
from foldtree._grow.options import Options, Progress
from foldtree._kernel.dtypes import Floats
from foldtree._learn.fixed_top import taking_in
from foldtree._learn.sampling import Checksums, Design, Drawn, drawn, hashed
from foldtree._predict.assignment import Assignment, assign
from foldtree._targets.observed import as_floats
from foldtree._targets.outcomes import Tallied, columns_for, observed

N = TypeVar("N", bound=Node)

_MARGIN: Final = 3
"""The standard errors by which a leaf of the sample must exceed `min_leaf`."""

_Additions: TypeAlias = set[tuple[int, Value | None]]
"""The number of a split, with a category that it has no branch for or `None` for missing."""


def learned_from_scan(
    source: Scan,
    rules: Settings,
    kind: TreeKind,
    learner: Callable[[Columns, Floats | None, Progress], Node],
    progress: Progress,
) -> Node:
    """Draw a sample, give it to the learner with what each row stands for, and count the tree."""
    reached = 0.0

    def stage(done: int, share: float) -> None:
        nonlocal reached
        progress(reached := max(reached, (done + share) / 3))  # A pass may be made twice.

    reading = evolve(source, progress=partial(stage, 0))
    sample = sample_of(reading, rules, is_numeric=kind is not LABELS)
    options = Options(kind=kind, exposure=rules.exposure)
    with true_row_numbers(
        source, lambda table: kind.for_arrays(kind.weighed(table, options), options)
    ):
        tree = learner(source.convert(sample.table, 0), sample.factors, partial(stage, 1))
    tree = counted_in_full(tree, evolve(source, progress=partial(stage, 2)), sample)
    progress(1.0)
    return tree


@contextmanager
def true_row_numbers(source: Scan, check: Callable[[Columns], object]) -> Iterator[None]:
    """Find a refused row again in the source, since its number in a sample would tell nothing."""
    try:
        yield
    except DataError as error:
        if names_a_row(error):
            over_batches(source, source.features, lambda table, _: check(table) is None, all)
        raise


def sample_of(source: Scan, rules: Settings, *, is_numeric: bool) -> Drawn:
    """Draw a sample. Ignored columns are not read, and come back empty."""
    import pyarrow as pa

    ignored = _ignored(source, rules)
    columns = source.holding(set(source.features) - ignored)
    label, weight = str(source.origin.label), source.origin.weight or rules.weight
    design = Design(source.sample_size, label, is_numeric, weight, rules.group, ignored)
    table, factors, checksums = drawn(source, columns, design)
    for name in sorted(ignored.difference(table.column_names)):
        table = table.append_column(name, pa.nulls(len(table), pa.float64()))
    return Drawn(table, factors, checksums)


def _ignored(source: Scan, rules: Settings) -> set[str]:
    named = {found for one in rules.ignore for found in (one, *under(one, source.features))}
    return named.intersection(source.features).difference(rules._roles, [rules.weight])


def standing_for(table: Columns, factors: Floats | None) -> Columns:
    """Let each row of a sample count for so many."""
    if factors is None:
        return table
    own = 1 if table.weights is None else as_floats(table.weights)
    return evolve(table, weights=Numbers(own * factors), is_sample=True)


def with_margin(min_leaf: float, table: Columns) -> float:
    """Raise a least size by a sample's error, so that the true counts nearly always meet it."""
    if not table.is_sample or table.weights is None:
        return min_leaf
    weights = np.sort(as_floats(table.weights))
    return min_leaf + _MARGIN * math.sqrt(min_leaf * (weights @ weights) / weights.sum())


class _Counted(NamedTuple):
    tallied: Tallied
    additions: _Additions
    checksums: Checksums


def counted_in_full(tree: N, source: Scan, sample: Drawn) -> N:
    """Count a sample's tree on all the rows, and undo the splits that they show to break a rule."""
    if sample.factors is None:
        return tree
    rules = settings(tree)
    fixed = {  # The owner's questions stay as they are, with their fallbacks.
        one.parent.number
        for one in scan(tree)
        if one.parent and (one.depth, str(one.condition)) in rules.start
    }
    columns = source.holding([*columns_for(tree), *filter(None, [rules.weight])])
    count = partial(_counted, tree, source.convert, fixed, _ignored(source, rules))
    found = source.tables(columns, count, _added, warns=False)
    source.check_unchanged(sample.checksums, found.checksums)
    counted = with_answers(
        _widened(tree, found.additions), found.tallied.recounted(tree, keeps=False)
    )
    tree = with_rules_of(tree, _obeying(counted, rules, fixed))
    is_steered = rules._has_policy or rules.monotone or rules.start
    is_decision = tree.answer.labels and rules.objective == "label" and not is_steered
    return cast("N", simplify(cast("Any", tree))) if is_decision else tree  # It has labels.


def _counted(
    tree: Node,
    convert: Callable[[Table, int], Columns],
    fixed: Collection[int],
    ignored: Collection[str],
    batch: Table,
    first: int,
) -> _Counted:
    table = weighed(weighed_as_before(tree, convert(batch, first)))
    additions: _Additions = set()
    walk = assign(tree, dataset_of(table), warns=False)
    while new := _stops(walk, fixed) - additions:  # Rows that go on may stop again further down.
        additions |= new
        walk = assign(_widened(tree, additions), dataset_of(table), warns=False)
    tallied = Tallied.of(observed(tree, table, warns=False), walk)
    return _Counted(tallied, additions, hashed(batch, ignored)[1])


def _added(parts: Sequence[_Counted]) -> _Counted:
    return _Counted(
        Tallied.merged([one.tallied for one in parts]),
        {pair for one in parts for pair in one.additions},
        sum((one.checksums for one in parts), Checksums()),
    )


def _stops(walk: Assignment, fixed: Collection[int]) -> _Additions:
    places = scan(walk.tree)
    is_open = np.array([bool(one.below) and one.number not in fixed for one in places])
    is_open &= [not one.node.answer.overridden for one in places]
    rows = np.flatnonzero(is_open.take(walk.ends))
    values: Iterable[Any] = map(walk.unseen.get, rows.tolist())
    return set(zip(walk.ends.take(rows).tolist(), values, strict=True))


def _widened(tree: N, additions: _Additions) -> N:
    """Send what the sample never saw down each split's heaviest branch that has no override."""
    by_split, made = groupby(itemgetter(0), additions), [one.node for one in scan(tree)]
    overrides = (one for one in scan(tree) if one.node.answer.overridden)
    by_hand = {place for one in overrides for place in (one, *one.ancestors())}
    for place in (one for one in reversed(scan(tree)) if one.below):
        new = [value for _, value in by_split.get(place.number, ())]
        values = [one for one in new if one is not None]
        if values and place.feature in settings(tree).ordered:
            fault = f" does not list {describe(in_order(values)[0])} for {describe(place.feature)}."
            raise DataError(Option("ordered"), f"{fault} Add it in its place.")
        weights = [None if one in by_hand else one.node.answer.weight for one in place.below]
        question = taking_in(place.question, weights, values, len(values) < len(new))
        below = [made[one.number] for one in place.below]
        made[place.number] = split_of(as_leaf(place.node), question, below)
    return cast("N", made[0])  # Each node kept its kind.


def _obeying(tree: N, rules: Settings, fixed: Collection[int]) -> N:
    small = {
        place.parent.number
        for place in scan(tree)
        if place.parent and place.node.answer.weight < rules.min_leaf
    }
    undone = small.union(place.number for place, *_ in breaches(tree, rules))
    order = level_order(tree)
    keep = [one.number not in undone or one.number in fixed for one in order]
    return indexed_of(tree).cut(np.array(keep))
