"""Looking for two features that tell much together and little apart, as in XOR.

Greedy growth can't see such a pair. So at each of a greedy tree's largest nodes, every feature cuts
the rows into a few groups without regard to their outcomes, and every two features' groups are
crossed. If a crossing explains far more than the tree's next two levels, one of its features is
asked there, and the search goes on below it.
"""

import math
from typing import Final

import numpy as np
from attrs import evolve

from foldtree._data.encoding import Encoded
from foldtree._grow.engine import Grown, Questions, Start, Sums, grow
from foldtree._grow.split_rules import SplitRules
from foldtree._kernel.dtypes import Codes, Flags, Floats, Ints
from foldtree._kernel.runs import distinct, starts_of
from foldtree._kernel.sums import exact_parts, sums_by
from foldtree._learn.losses import FEWEST_FOR_FOLDS, Loss
from foldtree._learn.sizing import CELLS_AT_ONCE, EVIDENCE, SEARCH_DEPTH, SEARCH_WIDTH
from foldtree._learn.teacher import SAMPLE_ROWS
from foldtree._score.repeats import SOME_ROWS

_FEW_VALUES: Final = 4
"""A feature with up to this many values makes a group of each. Any other makes two halves."""

_MOST_GROUPS: Final = 1_200
"""A wider table is crossed on its first features alone, and so at a cost that stops growing."""

_LEAD: Final = 1.5
"""A pair must explain this many times what the greedy levels do, beyond what luck would."""


def with_interactions(
    data: Encoded, loss: Loss, rules: SplitRules, rows: Ints, start: Start | None
) -> Start | None:
    """Give a top for the tree that asks what greedy growth would miss. `rows` are shuffled."""
    if len(data.features) < 2 or len(rows) < FEWEST_FOR_FOLDS:
        return start
    for _ in range(SEARCH_DEPTH):
        depth = SEARCH_DEPTH + 1 + (0 if start is None else len(start.levels) - 1)
        depth = depth if rules.max_depth is None else min(depth, rules.max_depth)
        greedy = grow(data, loss.outcomes, evolve(rules, max_depth=depth), start=start)
        if (better := _improved(greedy, data, loss, rules, rows, start, depth)) is None:
            break
        start = better
    return start


def _improved(
    greedy: Grown,
    data: Encoded,
    loss: Loss,
    rules: SplitRules,
    rows: Ints,
    start: Start | None,
    depth: int,
) -> Start | None:
    top, ends = greedy.as_start(data, start), greedy.assign(data, rows)
    depths, is_given = greedy.depths, greedy.is_given(start)
    sizes = greedy.summed_up(sums_by(ends, len(greedy), None)[:, 0])
    sizes[is_given | (depths > depth - 2) | ~top.allowed.any(axis=1)] = 0
    count = min(SEARCH_WIDTH, 1 + _MOST_GROUPS**2 // (2 * len(data.features)) ** 2)
    largest = np.sort((-sizes).argsort(kind="stable")[:count])
    for node in largest.compress(sizes.take(largest) >= FEWEST_FOR_FOLDS).tolist():
        places = np.flatnonzero(greedy.lifted(depths[node]).take(ends) == node)
        own = rows.take(places)
        some = places[: _telling(_centred(loss, own[:SAMPLE_ROWS]), len(data.features))]
        leaves = greedy.lifted(depths[node] + 2).take(ends.take(some))
        if (pair := _hidden_pair(data, loss, rows.take(some), leaves)) is None:
            continue
        question = _question_given(data, loss, rules, own, *pair, top.allowed[node])
        if question.features[0] >= 0:
            return _asking(greedy, is_given, node, question, data, start)
    return None


def _telling(signals: Floats, features: int) -> int:
    """Say how many rows to cross. Where few rows hold the variance, as if rare, it takes more."""
    squares = np.square(signals).sum(axis=1)
    kurtosis = len(squares) * float(squares @ squares) / (float(squares.sum()) ** 2 or 1)
    most = CELLS_AT_ONCE // (_FEW_VALUES * features)
    return max(min(int(SAMPLE_ROWS * kurtosis / SOME_ROWS), most), SAMPLE_ROWS)


def _hidden_pair(data: Encoded, loss: Loss, rows: Ints, leaves: Ints) -> tuple[int, int] | None:
    """Find the positions of two features that tell far more of some rows than these leaves do."""
    weights = loss.votes.take(rows)
    weights, signals = weights / weights.mean(), _centred(loss, rows)
    variance = float((weights**2) @ (signals[:, 0] ** 2)) / len(rows) if signals.size else 0
    groups = _groups(data.codes[: _MOST_GROUPS // 2].take(rows, axis=1))
    starts = starts_of(groups.max(axis=1) + 1)
    if not variance or len(starts := starts[starts <= _MOST_GROUPS]) <= 2:
        return None
    members = np.zeros((len(rows), starts[-1]))
    members[np.arange(len(rows)), groups[: len(starts) - 1] + starts[:-1, np.newaxis]] = 1
    sizes, *sums = ((members.T * one) @ members for one in (weights, *(signals.T * weights)))

    def by_pair(cells: Floats) -> Floats:
        return np.add.reduceat(np.add.reduceat(cells, starts[:-1]), starts[:-1], axis=1)

    told = by_pair(sum(one * one for one in sums) / (sizes + (sizes == 0))) / variance
    # Luck is bounded as by Laurent and Massart (2000), for one chance in 1,000 over all pairs.
    freedom, odds = (
        (by_pair((sizes > 0) * 1.0) - 1) * len(sums),
        math.log(told.size / 2 * 2 ** (2 * EVIDENCE)),
    )
    told -= np.add.outer(told.diagonal(), told.diagonal())  # What each tells alone is no news.
    told -= freedom + 2 * np.sqrt(freedom * odds) + 2 * odds
    np.fill_diagonal(told, 0)
    first, second = np.unravel_index(np.triu(told).astype(np.float32).argmax(), told.shape)
    places = distinct(leaves, int(leaves.max()) + 1)[1]
    saved = [
        np.bincount(places, one) ** 2 / np.bincount(places, weights) for one in signals.T * weights
    ]
    is_hidden = told[first, second] > max(_LEAD * np.sum(saved) / variance, 0)
    return (int(first), int(second)) if is_hidden else None


def _centred(loss: Loss, rows: Ints) -> Floats:
    weights, signals = loss.votes.take(rows), loss.signals(rows)
    centred: Floats = signals - weights @ signals / weights.sum()
    return centred


def _groups(codes: Codes) -> Ints:
    """Give each row's group for each feature, along the axes (feature, row)."""
    rising = np.sort(codes, axis=1)
    is_new = rising[:, 1:] != rising[:, :-1]
    # Cut at every gap if there are few, and otherwise at the one that is nearest to the middle.
    nearness = is_new / (1 + abs(np.arange(1, codes.shape[1]) - codes.shape[1] / 2))
    nearest = (-nearness).argpartition(range(_FEW_VALUES - 1), axis=1)[:, : _FEW_VALUES - 1]
    cuts = np.take_along_axis(rising, nearest, axis=1).astype(np.intp)
    is_used = np.take_along_axis(is_new, nearest, axis=1)
    is_used[is_new.sum(axis=1) >= _FEW_VALUES, 1:] = False
    cuts[~is_used] = np.iinfo(np.intp).max
    groups: Ints = (codes[np.newaxis] > cuts.T[..., np.newaxis]).sum(axis=0)
    return groups


def _question_given(
    data: Encoded,
    loss: Loss,
    rules: SplitRules,
    rows: Ints,
    first: int,
    second: int,
    allowed: Flags,
) -> Questions:
    """Split on one of a pair, with the other's groups kept apart so that they can't cancel."""
    asked, other = (first, second) if allowed[first] else (second, first)
    groups, weights = _groups(data.codes[[other]].take(rows, axis=1))[0], loss.votes.take(rows)
    is_in = groups[:, np.newaxis] == np.arange(groups.max() + 1)
    apart = (is_in[..., np.newaxis] * _centred(loss, rows)[:, np.newaxis]).reshape(len(rows), -1)
    columns = np.column_stack([np.ones(len(rows)), apart, (apart**2).sum(axis=1)])
    outcomes = Sums(exact_parts(columns * weights[:, np.newaxis]))
    alone = Encoded(data.features[asked : asked + 1], data.codes[[asked]].take(rows, axis=1))
    limits = SplitRules(
        splits="subset",
        max_depth=1,
        min_leaf=max(rules.min_leaf, weights.sum() / (2 * _FEW_VALUES)),
    )
    question = grow(alone, outcomes, limits).questions.take(np.zeros(1, np.intp))
    is_found = question.features[0] == 0 and allowed[asked]
    return evolve(question, features=np.array([asked])) if is_found else Questions.none(1)


def _asking(
    greedy: Grown,
    is_given: Flags,
    node: int,
    question: Questions,
    data: Encoded,
    start: Start | None,
) -> Start:
    """Keep the given questions and the way to a node, and ask this question there."""
    keep = is_given | greedy.above(np.arange(len(greedy)) == node)
    tree, numbers = greedy.cut(keep)
    return tree.as_start(data, start).asking(int(numbers.searchsorted(node)), question)
