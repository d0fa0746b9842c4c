"""The driver's side of the fold: it chooses from what the workers counted."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from operator import attrgetter
from typing import Any

import numpy as np
from attrs import evolve

from foldtree._core.errors import describe
from foldtree._dask.blocks import CodedBlock, Extremes, encode, unsteady
from foldtree._dask.codebook import Coding, codebook_of
from foldtree._dask.counting import (
    Counted,
    Job,
    Places,
    Plan,
    Scored,
    add_shards,
    added,
    count,
    framed,
    placed,
    plan_for,
    reframed,
    score,
)
from foldtree._dask.graphs import Lazy, fetched, kept, later, merged, shared
from foldtree._dask.source import Partitions
from foldtree._dask.survey import survey
from foldtree._data.columns import feature_values
from foldtree._data.encoding import Feature
from foldtree._grow.engine import Level, Questions, Summaries, chosen, stacked
from foldtree._grow.kinds import LABELS
from foldtree._grow.options import Options, Progress
from foldtree._grow.ordered import relisted
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Ints
from foldtree._targets.labels import Classes, classes_of
from foldtree._targets.numbers import Means
from foldtree._targets.target import Target


def grow(source: Partitions, options: Options, max_bins: int, progress: Progress) -> Any:
    """Grow the whole tree, of the kind that the options say."""
    progress(0.0)
    found = survey(source, options, max_bins)
    book = codebook_of(found, source, options, max_bins)
    blocks, extremes, totals = encode(source, found.sizes, book)
    features = [_feature(coding, extremes) for coding in book.features]
    target: Classes[Any] | Means = Means()
    if options.kind == LABELS:
        target = classes_of(book.labels, totals, options.class_weight, options.impurity)
    bare = tuple(evolve(feature, decode=list, least=None) for feature in features)
    job = Job(bare, target, options.rules(), sum(found.sizes))
    grown = stacked(list(_levels(blocks, job, progress)))
    progress(1.0)
    maker: Target[Any] = target
    return relisted(grown.nodes(features, maker)[0], options.ordered)


def _feature(coding: Coding, extremes: Mapping[str, Extremes]) -> Feature:
    """Give a feature's values by code. A bin has two: its least and its greatest."""
    least = greatest = list(coding.values)
    if (ends := extremes.get(coding.name)) is not None:
        if len(ends.values) != 2 * coding.size:
            raise unsteady(f"Feature {describe(coding.name)}")
        # Ints among Decimals are spelt as Decimals, even if no bin happens to end in one.
        decimals = [value for value in coding.values if isinstance(value, Decimal)]
        values = feature_values(coding.name, ends.values + decimals)[1][: 2 * coding.size]
        least, greatest = values[::2], values[1::2]
    return Feature(coding.name, coding.is_ordered, coding.size, _decoder(greatest), _decoder(least))


def _decoder(values: Sequence[object]) -> Callable[[Ints], list[Any]]:
    return lambda codes: [values[code] if code < len(values) else None for code in codes.tolist()]


def _levels(
    blocks: Sequence[Lazy[CodedBlock]], job: Job, progress: Progress
) -> Iterator[tuple[Summaries, Questions, Ints]]:
    max_depth = job.rules.max_depth
    places: Sequence[Lazy[Places] | None] = [None] * len(blocks)
    questions, node_count, rows, depth = Questions.none(0), 1, job.rows, 0
    while node_count:
        plan, asked = plan_for(node_count, rows, depth, job), shared(questions)
        given = shared(plan), shared(job)
        moved = [later(placed, *own, asked) for own in zip(blocks, places, strict=True)]
        reached = list(zip(blocks, moved, strict=True))
        whole = None
        if isinstance(job.target, Means):  # Offsets add up only if all blocks use the same frames.
            whole = merged(reframed, [later(framed, *own, given[0]) for own in reached])
        counted = [later(count, *own, whole, *given) for own in reached]
        places, sums, *batches = kept(
            moved,
            [
                merged(_total, [later(attrgetter("rows"), one) for one in counted]),
                merged(added, [later(attrgetter("totals"), one) for one in counted]),
                *([] if whole is None else [whole]),
            ],
            *(_scored(counted, plan, batch, *given) for batch in range(plan.batch_count)),
        )
        rows, totals, *frames = fetched(sums)
        level = totals.level(job)[0]
        level = frames[0].frames.level(level) if frames else level
        questions = Questions.none(node_count).replaced(
            list(_decided(batches, level, depth, job.rules))
        )
        yield level.summaries, questions, np.full(node_count, -1)
        node_count, depth = int(questions.branch_counts.sum()), depth + 1
        progress(max(1 - rows / job.rows, depth / (max_depth + 2) if max_depth else 0.0))


def _total(counts: Sequence[int]) -> int:
    return sum(counts)


def _scored(
    counted: Sequence[Lazy[Counted]], plan: Plan, batch: int, *given: Lazy[object]
) -> list[Lazy[Scored]]:
    def summed(group: Sequence[int]) -> Lazy[object]:
        return merged(add_shards, [later(Counted.shard, one, batch, group) for one in counted])

    return [later(score, summed(group), group, *given) for group in plan.groups]


def _decided(
    batches: Sequence[Sequence[Lazy[Scored]]], level: Level, depth: int, rules: SplitRules
) -> Iterator[tuple[Ints, Questions]]:
    """Choose for one batch of nodes at a time, while the other offers wait on the workers."""
    opened = np.flatnonzero(level.is_open(depth, rules))
    for number, batch in enumerate(batches):
        if len(nodes := opened.compress(opened % len(batches) == number)):
            offers = [one for scored in fetched(batch) for one in scored.offers]
            yield nodes, chosen(offers, level.statistics(nodes, nodes[:0]), rules)
