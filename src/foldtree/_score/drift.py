"""Whether new rows differ from a tree's training rows by more than chance, and enough to matter.

Each test compares two samples, since the training counts are a sample too. Its *evidence* is a log
likelihood ratio, and chance gives more than `log(1 / p)` of it less often than `p`.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Final, NamedTuple, TypeAlias, cast

from foldtree._core.conditions import Condition, OneOf, takes_missing
from foldtree._core.counts import Counts
from foldtree._core.display import show_name, show_share, show_value
from foldtree._core.errors import describe
from foldtree._core.intervals import SELECTION
from foldtree._core.regions import merged, named_by
from foldtree._core.scan import Place
from foldtree._core.summary import Summary
from foldtree._core.tree import AnyTree
from foldtree._core.values import bare

_CHANCE: Final = 0.03
"""The bound for each kind of alert, shared among its tests. Chance stays well under it."""


_MOST_PLACES: Final = 5

_OF_ALL_ROWS: Final = 0.005
_OF_ITS_KIND: Final = 0.1
"""A move matters if it comes to that share of all rows, or this share of a rare label's rows."""

Stops: TypeAlias = Sequence[tuple[Place, object, float]]
"""A split, a value that no branch takes there (`None` for missing), and the weight that has it."""


class _Shift(NamedTuple):
    """A part of a whole, now and in training."""

    part: float
    whole: float
    old_part: float
    old_whole: float

    @property
    def shares(self) -> tuple[float, float]:
        return self.part / self.whole, self.old_part / self.old_whole

    @property
    def gap(self) -> float:
        return abs(self.shares[0] - self.shares[1])

    def is_by_factor(self, factor: float) -> bool:
        return max(self.shares) >= factor * min(self.shares)

    @property
    def evidence(self) -> float:
        if not self.whole or not self.old_whole:
            return 0.0
        both = (self.part + self.old_part) / (self.whole + self.old_whole)
        cells = (
            (seen, whole * share)
            for part, whole in (self[:2], self[2:])
            for seen, share in ((part, both), (whole - part, 1 - both))
        )
        return sum(seen * math.log(seen / due) for seen, due in cells if seen > 0 and due > 0)

    def __str__(self) -> str:
        now, then = map(show_share, self.shares)
        return f"{now} of rows, against {then} in training"


def _bar(tests: float) -> float:
    return math.log(max(tests, 1) / _CHANCE)


def _grouping(split: Place) -> float:
    """Give the evidence to discount for a split that chose among the subsets of its categories."""
    listed = [len(one.condition.values) for one in split.below if isinstance(one.condition, OneOf)]
    return math.log(2) * (sum(listed) - len(listed))


def _where(node: Place) -> str:
    return f"Where {' and '.join(map(_brief, merged(node.path)))}" if node.parent else "Overall"


def _brief(condition: Condition | None) -> str:
    if isinstance(condition, OneOf) and (more := len(condition.values) - 3) > 3:
        first = ", ".join(map(show_value, condition.values[:3]))
        return (
            f"{show_name(condition.feature)} is {first} or one of {more + condition.missing} more"
        )
    return str(condition)


def share_alerts(made: Sequence[Place], rows: Sequence[float]) -> Iterator[str]:
    """Name, for each feature, the branch whose share of its split moved most clearly.

    `rows` is the weight that reaches each node. It matters if 5% of all rows go another way, or if
    1% do and the branch has doubled or halved.
    """
    bar = _bar(sum(len(one.below) - (len(one.below) == 2) for one in made))
    found: dict[str | None, tuple[float, Place, Place, _Shift]] = {}
    for split in sorted((one for one in made if one.below), key=lambda one: one.depth):
        if not split.node.answer.weight:  # It was written by hand, and never counted.
            continue
        old = [child.node.answer.weight for child in split.below]
        whole, old_whole = sum(rows[child.number] for child in split.below), sum(old)
        # Rare categories lean to the side that their few labels chose.
        own_bar = bar + _grouping(split) / 2
        for child, old_part in zip(split.below, old, strict=True):
            shift = _Shift(rows[child.number], whole, old_part, old_whole)
            if (evidence := shift.evidence) > max(own_bar, found.get(split.feature, [0.0])[0]):
                moved = shift.gap * whole / rows[0]
                if moved >= 0.05 or (moved >= 0.01 and shift.is_by_factor(2)):
                    found[split.feature] = (
                        evidence * (1 + 1e-9),
                        split,
                        child,
                        shift,
                    )  # A tie stays.
    for _, split, child, shift in sorted(found.values(), key=lambda one: -one[0]):
        yield f"{_where(split)}, the branch ({_brief(child.condition)}) takes {shift}."


def stop_alerts(
    tested: Iterable[Sequence[Place]], stops: Stops, rows: Sequence[float]
) -> Iterator[str]:
    """Name the features whose unseen or missing values stop 1% of all rows, and more than is due.

    `tested` holds the splits of each feature.
    """
    features = list(tested)
    values: dict[tuple[str | None, bool], Counter[object]] = {}
    for split, value, weight in stops:
        own = values.setdefault((split.feature, value is None), Counter())
        own[value] += weight  # type: ignore[assignment]  # A Counter adds floats as well.
    for splits in features:
        for is_missing in (False, True):
            own = values.get((splits[0].feature, is_missing), Counter())
            weight = math.fsum(own.values())
            if weight >= 0.01 * rows[0] and _are_too_many(splits, own, rows, 2 * len(features)):
                name, share = show_name(str(splits[0].feature)), show_share(weight / rows[0])
                commonest = min(own, key=lambda value: (-own[value], describe(value)))
                what = f"has a value that no branch takes, such as {describe(commonest)},"
                what = "is missing, with no branch for that," if is_missing else what
                yield f"In {share} of rows {name} {what} so they get a fallback."


def without_values(alert: str) -> str:
    """Take out of an alert the value that it quotes, for readers who may not see the rows."""
    return re.sub("(?<=that no branch takes), such as .*(?=, so they get a fallback)", "", alert)


def _are_too_many(
    splits: Sequence[Place], values: Counter[object], rows: Sequence[float], tests: int
) -> bool:
    *_, root = splits[0], *splits[0].ancestors()
    asked = [child.condition for split in splits for child in split.below if child.condition]
    # Good and Turing: new values are as common as those that training saw once. A branch that lists
    # several may have so seen any of them.
    rare = sum(
        len(child.condition.values)
        for split in splits
        for child in split.below
        if isinstance(child.condition, OneOf)
        and (len(child.condition.values) > 1 or child.node.answer.weight <= 1)
    )
    if not splits[0].node.answer.weight:
        return True  # With no training rows, nothing says that any are due.
    trained, due = root.node.answer.weight, len(splits) + rare * (None not in values)
    pooled = _Shift(math.fsum(values.values()), rows[0], min(due, trained), trained)
    if pooled.evidence > _bar(tests) and pooled.shares[0] >= 2 * pooled.shares[1]:
        return True
    # One value that the tree knows nowhere had its chance in every row that was asked.
    known = {bare(value) for condition in asked for value in named_by(condition)}
    known |= {None} if any(map(takes_missing, asked)) else set()
    most = max((values[value] for value in values if bare(value) not in known), default=0)
    highest = _highest(splits)
    whole = sum(rows[split.number] for split in highest)
    single = _Shift(most, whole, 0, sum(split.node.answer.weight for split in highest))
    return most >= 0.01 * rows[0] and single.evidence > _bar(tests * whole / most)


def _highest(places: Sequence[Place]) -> list[Place]:
    """Keep the places that lie below none of the others."""
    given = set(places)
    return [one for one in places if given.isdisjoint(one.ancestors())]


def missing_alerts(
    tested: Iterable[Sequence[Place]],
    rows: Sequence[float],
    lacking: Callable[[str], Sequence[float]],
) -> Iterator[str]:
    """Name the features whose missing values have grown, where some branch takes them.

    A tree does not count its missing values, but when they grow they drain the branches that don't
    take them. That matters if those lose a twentieth of their rows. `lacking` gives the weight that
    reaches each node with a feature missing.
    """
    drains: list[tuple[list[Place], _Shift]] = []
    for splits in tested:
        counted = [split for split in splits if split.node.answer.weight]
        asked = [(one, one.condition) for split in counted for one in split.below if one.condition]
        present = [one for one, condition in asked if not takes_missing(condition)]
        if len(present) < len(asked):
            parts = _highest(present), _highest(counted)
            now = [sum(rows[one.number] for one in part) for part in parts]
            then = [sum(one.node.answer.weight for one in part) for part in parts]
            drains.append((parts[1], _Shift(*now, *then)))
    for highest, shift in drains:
        bar = _bar(len(drains) / 2) + max(map(_grouping, highest)) / 2  # Only a fall counts.
        if shift.evidence > bar and shift.shares[0] <= 0.95 * shift.shares[1]:
            missing = lacking(name := str(highest[0].feature))
            among_asked = sum(missing[one.number] for one in highest) / shift.whole
            if among_asked >= (1 - shift.shares[0] / shift.shares[1]) / 2:  # Or they are no cause.
                yield (
                    f"In {show_share(missing[0] / rows[0])} of rows {show_name(name)} is missing."
                    f" Where it is asked, the branches that need a value take {shift}."
                )


def rate_alerts(made: Sequence[Place], now: Sequence[Counts[object]]) -> list[str]:
    """Name the places where a label's rate moved.

    Overall it matters by a quarter or by 5 points, and below the root by a half or by 10 points.
    """
    found, total = {}, now[0].total
    for one, bar in zip(made, _bars(made), strict=True):
        old, new = cast("AnyTree", one.node).counts, now[one.number]  # As `now` has labels.
        labels, whole, old_whole = list(dict.fromkeys([*old, *new])), new.total, old.total
        bar += math.log(len(labels)) if len(labels) > 2 else 0
        factor, points = (1.5, 0.1) if one.parent else (1.25, 0.05)
        shifts = {label: _Shift(new[label], whole, old[label], old_whole) for label in labels}
        moved = [
            label
            for label, shift in shifts.items()
            if shift.evidence > bar
            and shift.gap * whole >= min(_OF_ALL_ROWS * total, _OF_ITS_KIND * now[0][label])
            and (shift.gap >= points or shift.is_by_factor(factor))
        ]
        if moved:  # Of two labels, the rarer tells it better.
            label = max(moved, key=lambda one: (round(shifts[one].evidence, 6), -old[one]))
            found[one] = (
                shifts[label].evidence,
                f"the label is {show_value(label)} in {shifts[label]}",
            )
    return _placed(found)


def rare_label(old: Counts[object], new: Counts[object]) -> object:
    """Give the label of under a tenth of the training rows that moved most clearly, if any."""
    rare = [label for label in (*old, *new) if old[label] < old.total / 10]
    shifts = {label: _Shift(new[label], new.total, old[label], old.total) for label in rare}
    return max(rare, key=lambda label: shifts[label].evidence, default=None)


def mean_alerts(made: Sequence[Place], now: Sequence[Summary]) -> list[str]:
    """Name where the mean moved: overall by a tenth of the root's spread, or below by a quarter.

    Rare amounts, such as claims, have a spread far above their mean, and matter as rare labels do.
    """
    old = [cast("Summary", one.node.answer).learned for one in made]  # As `now` has summaries.
    found = {}
    # A mean within three standard errors of 0 is that of a balance, whose ratios say nothing.
    is_amount = old[0].mean * math.sqrt(old[0].weight) > 3 * old[0].spread
    for one, bar, then, new in zip(made, _bars(made), old, now, strict=True):
        gap = abs(new.mean / 2 - then.mean / 2)  # Halves can't overflow.
        share = new.weight / now[0].weight
        is_far = gap > old[0].spread / 2 * (0.25 if one.parent else 0.1) and share >= _OF_ALL_ROWS
        low, high = sorted((new.mean, then.mean))
        is_scaled = is_amount and 0 <= low * (1.5 if one.parent else 1.25) <= high
        matters = is_far or (is_scaled and gap * share > _OF_ITS_KIND * now[0].mean / 2)
        if matters and then.weight and new.weight:
            rows = 1 / (1 / new.weight + 1 / then.weight)
            # A few rows say little about their own spread.
            above = old[one.parent.number].spread if one.parent and rows < 30 else 0.0
            spread = max(new.spread, then.spread, above, gap * 1e-9) / 2
            if (evidence := rows * (gap / spread) ** 2 / 2) > bar:
                words = f"the {new.measure} is {new.shown}, against {then.shown} in training"
                found[one] = evidence, words
    return _placed(found)


def _bars(made: Sequence[Place]) -> list[float]:
    """Give the evidence that each node's own rate or mean needs. Only the root's is unbiased."""
    bars = [_bar(len(made) - 1)] * len(made)
    for one in made:
        below = bars[one.number] + SELECTION + _grouping(one)
        for child in one.below:
            bars[child.number] = below
    return [_bar(1), *bars[1:]]


def _placed(found: dict[Place, tuple[float, str]]) -> list[str]:
    """Word the root's finding, and the clearest of those that no finding further down explains."""
    explained: set[Place] = set()
    for one in found:
        explained.update(takewhile(lambda above: above not in explained, one.ancestors()))
    lowest = [one for one in found if one.parent and one not in explained]
    clearest = sorted(lowest, key=lambda one: -found[one][0])[:_MOST_PLACES]
    told = [*(one for one in found if not one.parent), *clearest]
    return [f"{_where(one)}, {found[one][1]}." for one in told]
