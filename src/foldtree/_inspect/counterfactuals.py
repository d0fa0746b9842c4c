"""What a record would have to change to get another label."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Generic, TypeVar, cast, final

from attrs import frozen

from foldtree._core.conditions import Condition, same
from foldtree._core.counts import Counts
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.labels import checked_label, labels_of
from foldtree._core.public import public
from foldtree._core.regions import Region, example_of, named_by, narrowed
from foldtree._core.results import LabelResult
from foldtree._core.samples import FrozenRow
from foldtree._core.scan import regions, scan, splits_by_feature
from foldtree._core.tree import Leaf, Tree, checked
from foldtree._core.values import name_of
from foldtree._data.frames import is_frame
from foldtree._data.records import parents_of
from foldtree._inspect.rules import sentence
from foldtree._predict.records import Query, Unusable, feature_of, reader_of, usable

X = TypeVar("X")
L = TypeVar("L")
L_co = TypeVar("L_co", covariant=True)


@public
@final
@frozen
class Counterfactual(LabelResult[L_co], Generic[L_co]):
    """One way for a record to get a label: the leaf at position `leaf` of `rules`."""

    conditions: tuple[Condition, ...]
    """Those that the record has yet to meet, one for each feature that must change."""
    example: Mapping[str, object]
    """The nearest new value of each of those features, or `None` for missing."""
    label: L_co
    counts: Counts[L_co]
    leaf: int
    overridden: bool = False

    def __str__(self) -> str:
        said = self.answer.wording()
        return sentence(self.conditions, said) if self.conditions else f"As it is, {said}."


@public
def counterfactuals(
    tree: Tree[X, L],
    record: X | Query,
    *,
    label: L,
    fixed: Iterable[str | int] = (),
    within: Iterable[Condition] = (),
) -> tuple[Counterfactual[L], ...]:
    """Give every way for a record to reach a leaf with this label, fewest changes first.

    `fixed` names features that can't change, and `within` gives conditions that the changed record
    must meet. If the record is in such a leaf already, the first way changes nothing.

    >>> day = {"outlook": "sunny", "windy": True}
    >>> print(*ft.counterfactuals(ft.build(ft.golf()), day, label=True, fixed=["outlook"]))
    If windy is False, then True (3 of 3).
    """
    # A tree that has seen one label only can't tell a misspelling from a label that it never gives.
    known = labels_of(checked(tree))
    wanted = checked_label(tree, label, "label") if len(known) > 1 else usable(label)
    if is_frame(record):
        raise DataError(
            "counterfactuals takes one record, not a frame. Give one of its rows, such as"
            " frame.iloc[0] or frame.row(0, named=True)."
        )
    limits, read = _checked_limits(within), reader_of(type(record))
    _check_names("within", set(limits), splits_by_feature(tree), record)
    asked = [*(one.condition for one in scan(tree) if one.condition), *limits.values()]
    values = {name: feature_of(record, name, read) for name in {one.feature for one in asked}}
    like = {one.feature: value for one in reversed(asked) for value in named_by(one)[:1]}
    kept = _checked_fixed(fixed, values, record)

    def is_met(condition: Condition) -> bool:
        value = values[condition.feature]
        return type(value) is not Unusable and condition.holds(value)

    found: list[Counterfactual[L]] = []
    for place, region in regions(tree):
        if not isinstance(leaf := place.node, Leaf) or not same(wanted, leaf.label):
            continue
        unmet = tuple(one for one in _inside(region, limits).values() if not is_met(one))
        if any(_is_fixed(one.feature, kept) for one in unmet):
            continue
        try:
            example = FrozenRow(
                (one.feature, example_of(one, values[one.feature], like.get(one.feature, 0)))
                for one in unmet
            )
        except LookupError:
            continue  # No value lies in this leaf and within the limits.
        way = Counterfactual(unmet, example, leaf.label, leaf.counts, place.leaf, leaf.overridden)
        found.append(cast("Counterfactual[L]", way))  # The leaf is one of this tree's.
    # To leave a value out is seldom advice that anyone can take, so of equals it comes last.
    return tuple(
        sorted(found, key=lambda way: (len(way.example), list(way.example.values()).count(None)))
    )


def _checked_limits(within: object) -> Region:
    given = list(within) if isinstance(within, Iterable) else [within]
    limits: Region = {}
    for one in given:
        if not isinstance(one, Condition):
            raise DataError(
                Option("within"),
                f" takes conditions, such as [Between('age', 18, 65)], not {describe(one)}.",
            )
        limits = _inside(limits, {one.feature: one})
    return limits


def _inside(region: Region, limits: Region) -> Region:
    for limit in limits.values():
        try:
            region = narrowed(region, limit)
        except TypeError:
            raise DataError(
                Option("within"),
                f" has {describe(str(limit))}, which can't be compared with"
                f" {describe(str(region[limit.feature]))}. Give bounds of the feature's own kind.",
            ) from None
    return region


def _checked_fixed(fixed: object, asked: Iterable[str], record: object) -> set[str]:
    given = [fixed] if isinstance(fixed, str) or not isinstance(fixed, Iterable) else list(fixed)
    if not all(isinstance(name, str | int) for name in given):
        raise DataError(Option("fixed"), f" takes the names of features, not {describe(fixed)}.")
    _check_names("fixed", names := set(map(name_of, given)), asked, record)
    return names


def _check_names(option: str, names: set[str], asked: Iterable[str], record: object) -> None:
    """Refuse a name that looks like a misspelling, which would leave the feature unrestricted."""
    by_folded = {name.casefold(): name for name in asked}
    for name in sorted(names):
        is_asked = any(_is_fixed(one, {name}) for one in asked)
        if is_asked or feature_of(record, name, reader_of(type(record))) is not None:
            continue
        if close := get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.65):
            raise DataError(
                Option(option),
                f" names {describe(name)}, which the record lacks and the tree never asks about."
                f" Did you mean {describe(by_folded[close[0]])}?",
            )


def _is_fixed(feature: str, fixed: set[str]) -> bool:
    """A nested record stands for all its features."""
    return feature in fixed or not fixed.isdisjoint(parents_of([feature]))
