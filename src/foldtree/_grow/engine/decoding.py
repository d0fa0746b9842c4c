"""From codes and sums back to conditions and leaves, many at a time. Equal ones are shared."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, repeat
from typing import TYPE_CHECKING, Any, Final

import numpy as np
from toolz import groupby

from foldtree._core.bulk import in_bulk
from foldtree._core.conditions import Between, Condition, Question
from foldtree._core.tree import leaf_of
from foldtree._core.values import Bound, Value
from foldtree._data.encoding import Feature
from foldtree._grow.engine.outcomes import Summaries
from foldtree._grow.questions import in_group, is_missing, threshold
from foldtree._kernel.dtypes import Floats, Ints
from foldtree._kernel.runs import stable_order, starts_of
from foldtree._targets.target import Target

if TYPE_CHECKING:
    from foldtree._grow.engine.grown import Questions


_POWERS_OF_TEN: Final = np.array([float(10**digits) for digits in range(23)])
"""All that are exact, so that scaling by one gives the float nearest to a decimal."""


def decoded_leaves(summaries: Summaries, target: Target[Any]) -> list[Any]:
    """Make each node's leaf."""

    def leaf(row: bytes) -> object:
        entries = memoryview(row).cast("d").tolist()
        return leaf_of(target.answer(list(map(int, entries[::2])), entries[1::2]))

    rows = _packed(summaries.starts, summaries.columns, summaries.values)
    return list(map({row: leaf(row) for row in set(rows)}.__getitem__, rows))


def decoded_questions(questions: Questions, features: Sequence[Feature]) -> list[Question]:
    """Make the conditions of each split."""
    decoded: list[Question] = [()] * len(questions.features)
    order = stable_order(questions.features, len(features) + 1)
    bounds = starts_of(np.bincount(questions.features, minlength=len(features))).tolist()
    for feature, (first, stop) in zip(features, pairwise(bounds), strict=True):
        if first < stop:
            decode, own = _cuts if feature.is_ordered else _groups, order[first:stop]
            made = decode(feature, questions.take(own))
            for at, question in zip(own.tolist(), made, strict=True):
                decoded[at] = question
    return decoded


def _packed(starts: Ints, *columns: Floats | Ints) -> list[bytes]:
    """Give each run of rows as bytes, which are the quickest thing to tell apart."""
    edges, table = (starts * 8 * len(columns)).tolist(), np.column_stack(columns).tobytes()
    return [table[first:stop] for first, stop in pairwise(edges)]


def _groups(feature: Feature, questions: Questions) -> Iterator[Question]:
    steps = np.flatnonzero(questions.branches >= 0)
    codes = questions.tops.take(steps)
    used = np.unique(codes)
    values: dict[int, Value | None] = dict(zip(used.tolist(), feature.decode(used), strict=True))

    @cache
    def condition(*group: int) -> Condition:
        return in_group(feature.name, [values[code] for code in group])

    def question(run: bytes) -> Question:
        entries = memoryview(run).cast("q").tolist()
        branch_of = dict(zip(entries[::2], entries[1::2], strict=True))
        return tuple(condition(*one) for one in groupby(branch_of.__getitem__, branch_of).values())

    runs = _packed(steps.searchsorted(questions.starts), codes, questions.branches.take(steps))
    return map({run: question(run) for run in set(runs)}.__getitem__, runs)


def _cuts(feature: Feature, questions: Questions) -> Iterator[Question]:
    tops, branches = questions.tops.reshape(-1, 5), questions.branches.reshape(-1, 5)
    is_cut = branches[:, 3] == 1
    cuts, ways = thresholds(*feature.neighbours(*tops[is_cut, :3:2].T)), branches[is_cut, 4]

    def side(way: int, **bounds: Iterator[None] | list[Bound]) -> list[Between]:
        name, missing = repeat(feature.name), (ways == way).tolist()
        unused: dict[str, Any]
        unused = {"at_least": repeat(None), "below": repeat(None), "excluding": repeat(())}
        return in_bulk(Between, len(cuts), feature=name, missing=missing, **bounds, **unused)

    lows, highs = (
        side(0, above=repeat(None), at_most=cuts),
        side(1, above=cuts, at_most=repeat(None)),
    )
    pairs = zip(lows, highs, strict=True)
    return (next(pairs) if one else is_missing(feature.name) for one in is_cut.tolist())


def thresholds(lows: list[Any], highs: list[Any]) -> list[Bound]:
    """Give each gap's `threshold`: by floats, unless their rounding could make it another."""
    kinds = {*map(type, lows), *map(type, highs)}
    if kinds != {float} and (kinds != {int} or max(-min(lows), max(highs)) > 1e14):
        return list(map(threshold, lows, highs))
    low, high = np.array([lows, highs], np.float64)
    with np.errstate(all="ignore"):
        gap = high - low
        is_plain = (gap > 1e-15) & (gap < 1e15) & (gap >= 1e-8 * (abs(low) + abs(high)))
        # Three numbers of digits are tried, along the first axis, and the fewest that fit win.
        digits = np.arange(-1, 2)[:, np.newaxis] - np.floor(np.log10(np.where(is_plain, gap, 1)))
        up, down = (
            _POWERS_OF_TEN.take(np.maximum(one, 0).astype(int)) for one in (digits, -digits)
        )
        steps, reach = (low + gap / 2) * up / down, gap * up / down / 10
        miss, rounded = abs(np.rint(steps) - steps), np.rint(steps) * down / up + 0.0
        is_near = miss < reach
        is_in_doubt = (abs(miss / reach - 1) < 1e-5) | is_near & (miss > 0.4999)
    first = (is_near | is_in_doubt).argmax(axis=0), np.arange(len(lows))
    is_sure, cuts = is_plain & (is_near & ~is_in_doubt)[first], rounded[first]
    if kinds == {int}:
        cuts = np.where(cuts % 1 == 0, cuts, low).astype(np.int64)
    found: list[Bound] = cuts.tolist()
    for at in np.flatnonzero(~is_sure).tolist():
        found[at] = threshold(lows[at], highs[at])
    return found
