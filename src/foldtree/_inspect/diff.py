"""What changed between two trees, in terms of what they decide."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import starmap
from numbers import Number
from typing import Any, Final, Generic, NamedTuple, Never, TypeAlias, TypeVar, final

import numpy as np
from attrs import field, frozen
from toolz import groupby

from foldtree._core.conditions import Condition, same
from foldtree._core.display import counted, show_number, show_value, show_weight
from foldtree._core.errors import describe, warn
from foldtree._core.public import public
from foldtree._core.regions import Region, anything, join, joinable
from foldtree._core.scan import regions, scan, splits_by_feature
from foldtree._core.tables import html_paragraph, html_table
from foldtree._core.tolerance import TOLERANCE
from foldtree._core.tree import (
    BaseSplit,
    Leaf,
    Node,
    RegressionTree,
    Tree,
    checked,
    checked_regression,
)
from foldtree._core.values import bare, plain
from foldtree._data.columns import take
from foldtree._data.frames import Frame
from foldtree._edit.overlay import Position, Stop, overlaid
from foldtree._inspect.rules import all_of, sentence
from foldtree._predict.assignment import assign, samples_or_records
from foldtree._targets.observed import as_floats, weights_or_ones
from foldtree._targets.outcomes import exposure_of

L = TypeVar("L")
L_co = TypeVar("L_co", covariant=True)

_TALLIES: Final = ("rows", "fixed", "broken")
_ALIKE: Final = "The trees decide alike."


@public
@final
@frozen
class Change(Generic[L_co]):
    """A region where the best guess was `old` and is now `new`.

    `rows` is the weight of the samples in it, or `None` if none were given. `fallback` says that
    at least one of the trees reaches no leaf there. If the samples have labels, `fixed` is the
    weight of those that only the new tree gets right, and `broken` of those that only the old did.

    >>> print(ft.Change((ft.Between("age", 30, 45),), "no", "yes", 12))
    If 30 < age ≤ 45, then no becomes yes (12 rows).
    """

    conditions: tuple[Condition, ...]
    old: L_co
    new: L_co
    rows: float | None = None
    fallback: bool = False
    fixed: float | None = field(default=None, eq=False)
    broken: float | None = field(default=None, eq=False)

    def __str__(self) -> str:
        return _sentence(self)

    def _guesses(self) -> tuple[str, str]:
        show = describe if show_value(self.old) == show_value(self.new) else show_value
        return show(self.old), show(self.new)


@public
@final
@frozen
class RegressionChange:
    """A region where the best guess was `old` and is now `new`. The rest is as in a `Change`.

    A row is `fixed` if the new value is nearer to its label, and `broken` if the old one is.
    """

    conditions: tuple[Condition, ...]
    old: float
    new: float
    rows: float | None = None
    fallback: bool = False
    fixed: float | None = field(default=None, eq=False)
    broken: float | None = field(default=None, eq=False)

    def __str__(self) -> str:
        return _sentence(self)

    def _guesses(self) -> tuple[str, str]:
        """Write the two values with enough digits to tell them apart."""
        pairs = ((show_number(self.old, n), show_number(self.new, n)) for n in range(4, 18))
        return next(((old, new) for old, new in pairs if old != new), (str(self.old),) * 2)


AnyChange: TypeAlias = Change[object] | RegressionChange
C = TypeVar("C", bound=AnyChange)


def _sentence(change: AnyChange) -> str:
    return sentence(change.conditions, " becomes ".join(change._guesses()) + _tally([change]))


def _tally(changes: Sequence[AnyChange]) -> str:
    """Word the rows of some changes, if they were counted."""
    rows, fixed, broken = (
        math.fsum(getattr(one, name) or 0 for one in changes) for name in _TALLIES
    )
    if changes[0].fixed is None or not rows:
        return "" if changes[0].rows is None else f" ({counted(rows, 'row')})"
    return f" ({counted(rows, 'row')}: {show_weight(fixed)} fixed, {show_weight(broken)} broken)"


@public
@final
class Diff(tuple[C, ...]):
    """A tuple of changes that prints as a report, with those that involve a fallback apart.

    >>> print(Diff())
    The trees decide alike.
    """

    share_gap: float = 0.0
    """If no label changes, the most that a label's share does."""

    def _alike(self) -> str:
        points = show_number(100 * self.share_gap, 2)
        differ = f"The labels are the same, but their shares differ by up to {points} points."
        return differ if self.share_gap > TOLERANCE else _ALIKE

    def __str__(self) -> str:
        lines = ("\n  ".join([title, *map(str, changes)]) for title, changes in self._sections())
        return "\n".join(lines) or self._alike()

    def _repr_html_(self) -> str:
        def table(changes: Sequence[AnyChange]) -> str:
            names = [name for name in _TALLIES if getattr(changes[0], name) is not None]
            rows = [
                (
                    all_of(one.conditions),
                    *one._guesses(),
                    *(show_weight(getattr(one, name)) for name in names),
                )
                for one in changes
            ]
            return html_table(("if", "was", "is now", *names), rows, left=(0, 1, 2))

        parts = (html_paragraph(title) + table(changes) for title, changes in self._sections())
        return "".join(parts) or html_paragraph(self._alike())

    def _sections(self) -> Iterator[tuple[str, Sequence[AnyChange]]]:
        for is_fallback in (False, True):
            if changes := [change for change in self if change.fallback == is_fallback]:
                what = "The label" if isinstance(changes[0], Change) else "The value"
                what = "Only a fallback" if is_fallback else what
                yield (
                    f"{what} differs in {counted(len(changes), 'region')}{_tally(changes)}:",
                    changes,
                )


@public
def diff(
    old: Tree[Never, L], new: Tree[Never, L], *, on: Iterable[object] | Frame | None = None
) -> tuple[Change[L], ...]:
    """Give the disjoint regions where two trees' best guesses differ, whatever their shapes.

    They cover missing values, and categories that neither tree knows. With `on`, each change counts
    its samples, records or rows of a frame, and the largest comes first.

    >>> golf = ft.golf()
    >>> print(*ft.diff(ft.build(golf, max_depth=0), ft.build(golf), on=golf)[:2], sep="\\n")
    If outlook is rainy and humidity is high, then True becomes False (3 rows: 3 fixed, 0 broken).
    If outlook is sunny and windy is True, then True becomes False (2 rows: 2 fixed, 0 broken).
    """
    return _changes(Change, checked(old), checked(new), on, _miss)


@public
def regression_diff(
    old: RegressionTree[Never],
    new: RegressionTree[Never],
    *,
    on: Iterable[object] | Frame | None = None,
) -> tuple[RegressionChange, ...]:
    """Give the disjoint regions where two trees' values differ. `on` counts the rows in each."""
    trees = checked_regression(old), checked_regression(new)
    return _changes(RegressionChange, *trees, on, _distance)


_Error: TypeAlias = Callable[[Any, Any], float]
"""How far a guess is from a label."""


def _miss(guess: object, label: object) -> float:
    return not same(label, guess)


def _distance(guess: float, label: Any) -> float:
    return abs(guess - float(label)) if isinstance(label, Number) else math.nan  # type: ignore[arg-type]  # It is real.


class _Outcome(NamedTuple):
    """The two trees' best guesses, and whether either is a fallback."""

    old: Any
    new: Any
    fallback: bool


class _Box(NamedTuple):
    """A region in which the trees differ in one way, and the leaves that make it up."""

    region: Region
    outcome: _Outcome
    leaves: list[int]


def _changes(make: Callable[..., C], old: Node, new: Node, on: object, error: _Error) -> Diff[C]:
    both, agreeing = _compared(old, new)
    ends = ((at, region, at.node.answer.guess) for at, region in regions(both))
    boxes = [_Box(region, end, [at.number]) for at, region, end in ends if type(end) is _Outcome]
    while len(fewer := _joined(boxes)) < len(boxes):
        boxes = fewer
    tallies: Sequence[Sequence[float | None]] = [(None,) * 3] * len(boxes)
    if on is not None:
        asked = splits_by_feature(old).keys() | splits_by_feature(new).keys()
        tallies = _tallies(both, asked, boxes, on, error, exposure_of(new))
    changes = (
        make(tuple(region.values()), was, now, rows, fallback, *scores)
        for (region, (was, now, fallback), _), (rows, *scores) in zip(boxes, tallies, strict=True)
    )
    found = Diff(sorted(changes, key=lambda one: (-(one.rows or 0), one.fallback)))
    found.share_gap = 0.0 if found else max(starmap(_share_gap, agreeing), default=0.0)
    return found


def _compared(old: Node, new: Node) -> tuple[Node, list[tuple[Position, Position]]]:
    """Combine two trees into one whose labels say how they differ. Give the leaves that agree."""
    alike, undecided, agreeing = Leaf("alike"), Leaf("undecided"), list[tuple[Position, Position]]()
    differing = cache(Leaf)

    def leaf(mine: Position, its: Position) -> Node:
        if isinstance(mine, BaseSplit) or isinstance(its, BaseSplit):
            return undecided  # No leaf is this one, so every value gets a branch of its own.
        was, now, is_stopped = mine.answer.guess, its.answer.guess, Stop in (type(mine), type(its))
        if bare(was) != bare(now):
            return differing(_Outcome(was, now, is_stopped))
        agreeing.extend([] if is_stopped else [(mine, its)])
        return alike

    return overlaid(old, new, leaf), agreeing


def _share_gap(old: Position, new: Position) -> float:
    was, now = old.answer, new.answer
    if not was.weight or not now.weight or was == now:
        return 0.0
    before, after = ({bare(label): one.share(label) for label in one.labels} for one in (was, now))
    return max((abs(before.get(one, 0) - after.get(one, 0)) for one in before | after), default=0)


def _joined(boxes: list[_Box]) -> list[_Box]:
    """Join boxes that differ in one feature only, where one condition can say them all."""
    # Conditions are slow to hash, so each box's are numbered once.
    numbers: dict[object, int] = {}
    groups: dict[tuple[str, _Outcome, object], list[int]] = {}
    for at, (region, outcome, _) in enumerate(boxes):
        sides = {name: numbers.setdefault(one, len(numbers)) for name, one in region.items()}
        whole = frozenset(sides.values())
        for name, side in sides.items():
            groups.setdefault((name, outcome, whole - {side}), []).append(at)
    replaced: dict[int, list[_Box]] = {}
    for key, group in groups.items():
        if len(free := [at for at in group if at not in replaced]) > 1:
            fewer = list(_along(key[0], [boxes[at] for at in free]))
            if len(fewer) < len(free):
                replaced |= {at: [] for at in free} | {free[0]: fewer}
    return [one for at, box in enumerate(boxes) for one in replaced.get(at, [box])]


def _along(name: str, alike: Sequence[_Box]) -> Iterator[_Box]:
    sides = [box.region[name] for box in alike]
    for run in joinable(sides):
        side = join([sides[at] for at in run]) or sides[run[0]]
        region = {**alike[run[0]].region, name: side}
        if side == anything(name):
            del region[name]
        yield _Box(region, alike[0].outcome, [leaf for at in run for leaf in alike[at].leaves])


def _tallies(
    both: Node, asked: set[str], boxes: Sequence[_Box], data: object, error: _Error, per: object
) -> Sequence[tuple[float | None, ...]]:
    """Give the weight of the rows in each box, of those that it fixes and of those it breaks."""
    batch, table = samples_or_records(data, asked, needs_labels=False)
    if table is not None and isinstance(table.records, tuple):
        for name in sorted(asked - table.columns.keys()):
            warn(
                f"The samples have no feature {describe(name)}, which a tree tests, so it is"
                " missing in every one. Check the names of the features."
            )
    walked, places = assign(both, batch, warns=False), scan(both)
    for name, lost in groupby(lambda row: places[walked.ends[row]].feature, walked.unseen).items():
        warn(
            f"Feature {describe(name)} holds {describe(walked.unseen[min(lost)])}, which is not of"
            " the kind that the trees were trained on. diff does not count the samples with such a"
            f" value ({len(lost):,} of {len(walked.ends):,})."
        )
    box_of = np.full(len(places), -1)
    for at, box in enumerate(boxes):
        box_of[box.leaves] = at
    rows = np.flatnonzero((owners := box_of.take(walked.ends)) >= 0)
    weights = np.ones(len(owners)) if table is None else weights_or_ones(table)
    labels = [None] * len(rows) if table is None else take(table.labels, rows.data)
    is_labelled = table is not None and any(plain(one) is not None for one in table.labels)
    if table and isinstance(per, str) and (is_labelled := is_labelled and per in table.columns):
        with np.errstate(all="ignore"):  # A rate is set beside the row's own rate.
            labels = (as_floats(table.labels) / as_floats(table.columns[per]))[rows].tolist()
    parts: list[tuple[list[float], ...]] = [([], [], []) for _ in boxes]
    for at, label, weight in zip(
        owners[rows].tolist(), labels, weights[rows].tolist(), strict=True
    ):
        parts[at][0].append(weight)
        if (truth := plain(label)) is not None:
            before, after = (error(guess, truth) for guess in boxes[at].outcome[:2])
            parts[at][1].append(weight * (after < before))
            parts[at][2].append(weight * (after > before))
    sums = [tuple(map(math.fsum, part)) for part in parts]
    return sums if is_labelled else [(one[0], None, None) for one in sums]
