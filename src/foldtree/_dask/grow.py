"""The driver's side of the fold: it chooses from what the workers counted."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from foldtree._core.tree import Tree
from foldtree._dask.blocks import Block, encode
from foldtree._dask.codebook import codebook_of
from foldtree._dask.decoding import features_of, with_bin_ends
from foldtree._dask.graphs import Lazy, fetched, kept, later, merged, shared
from foldtree._dask.scoring import Rules, Scored, census_of, score
from foldtree._dask.shards import Plan, plan_for
from foldtree._dask.source import Source
from foldtree._dask.survey import survey
from foldtree._dask.visits import Places, Visit, add_shards, add_totals, visit
from foldtree._grow.ballot import ballot_for
from foldtree._grow.columns.assemble import Level, assemble
from foldtree._grow.columns.census import Census, frontier_of, open_nodes
from foldtree._grow.columns.decisions import Decisions, decide, together
from foldtree._grow.options import Options, Progress


def grow(source: Source, options: Options, max_bins: int, progress: Progress) -> Tree[Any, Any]:
    """Grow the whole tree."""
    progress(0.0)
    found = survey(source, options, max_bins)
    book = codebook_of(found, source, options, max_bins)
    blocks, extremes, totals = encode(source, found.sizes, book)
    features = features_of(book, extremes)
    ballot = ballot_for(book.labels, totals, options.class_weight)
    sizes = tuple(coding.size for coding in book.features)
    rules = Rules(sizes, tuple(coding.is_ordered for coding in book.features), ballot, options)
    levels = [
        (census, with_bin_ends(decisions, book))
        for census, decisions in _levels(blocks, sum(found.sizes), rules, progress)
    ]
    (tree,) = assemble(levels, features, ballot)
    progress(1.0)
    return tree


def _levels(
    blocks: Sequence[Lazy[Block]],
    all_rows: int,
    rules: Rules,
    progress: Progress,
) -> Iterator[Level]:
    max_depth = rules.options.max_depth
    places: Sequence[Lazy[Places] | None] = [None] * len(blocks)
    decisions, node_count, rows, depth = together([]), 1, all_rows, 0
    while node_count:
        plan = plan_for(node_count, rows, depth, rules)
        given = shared(decisions), shared(plan), shared(rules)
        visits = [later(visit, *own, *given) for own in zip(blocks, places, strict=True)]
        places, (summed,), *batches = kept(
            [later(attrgetter("places"), one) for one in visits],
            [merged(add_totals, [later(attrgetter("totals"), one) for one in visits])],
            *(_scored(visits, plan, batch, depth, given[2]) for batch in range(plan.batch_count)),
        )
        totals = summed.compute()
        census, rows = census_of(totals.counts), totals.rows
        decisions = together(list(_decided(batches, census, depth, rules)))
        yield census, decisions
        node_count, depth = int(decisions.branch_counts().sum()), depth + 1
        progress(max(1 - rows / all_rows, depth / (max_depth + 2) if max_depth else 0.0))


def _scored(
    visits: Sequence[Lazy[Visit]], plan: Plan, batch: int, depth: int, rules: Lazy[Rules]
) -> list[Lazy[Scored]]:
    def summed(group: Sequence[int]) -> Lazy[Any]:
        return merged(add_shards, [later(Visit.shard, one, batch, group) for one in visits])

    return [later(score, summed(group), group, depth, rules) for group in plan.groups]


def _decided(
    batches: Sequence[Sequence[Lazy[Scored]]], census: Census, depth: int, rules: Rules
) -> Iterator[Decisions]:
    """Choose for one batch of nodes at a time, while the other offers wait on the workers."""
    opened = open_nodes(census, depth, rules.options)
    for number, batch in enumerate(batches):
        if len(nodes := opened.compress(opened % len(batches) == number)):
            offers = [one for scored in fetched(batch) for one in scored.offers]
            yield decide(offers, frontier_of(census, nodes, rules.ballot), nodes, rules.options)
