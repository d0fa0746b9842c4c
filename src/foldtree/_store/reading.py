"""The text of a model file as a tree. Nothing that the text names is imported or run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Final, Generic, Never, TypeVar, cast, final, overload

from foldtree._core.conditions import (
    Between,
    Condition,
    IsMissing,
    OneOf,
    between,
    ends_of,
    is_range,
)
from foldtree._core.counts import Counts, ordered_counts
from foldtree._core.errors import ModelError, describe, warn
from foldtree._core.public import public
from foldtree._core.rate import Rate
from foldtree._core.regions import flaw_in, meet
from foldtree._core.samples import Row
from foldtree._core.settings import Settings
from foldtree._core.summary import SetValue, Summary
from foldtree._core.tree import (
    AnyTree,
    Leaf,
    Node,
    RegressionLeaf,
    RegressionSplit,
    RegressionTree,
    Split,
    Tree,
    split_of,
    with_settings,
)
from foldtree._core.values import CATEGORICAL, Bound, Value
from foldtree._data.annotations import Allowed
from foldtree._store import format
from foldtree._store.format import (
    Document,
    Domain,
    Entry,
    Fault,
    LabelDocument,
    LabelEntry,
    Labels,
    MeanEntry,
)
from foldtree._store.parsing import REMEDY, as_utf8, document_in, line_of, line_of_setting, place_of
from foldtree._store.restoring import (
    Misfit,
    Wanted,
    category_from,
    check_ordered,
    label_from,
    stored,
)
from foldtree._store.settings import SettingFault, settings_from

if TYPE_CHECKING:
    from typing_extensions import TypeForm

X = TypeVar("X")
L = TypeVar("L")
E = TypeVar("E", bound=Entry)
N = TypeVar("N", bound=Node)

_IF_MEANT: Final = ' (if that is meant, add "manual": true to the node)'
_SECOND: Final = 'needs "version": 2 in the header'
_THIRD: Final = 'needs "version": 3 in the header'
_BOTH_SIDES: Final = (
    'A threshold is written twice, as one branch\'s "at_most" and the next one\'s "above".'
    " Give both the same value."
)


@overload
def from_json(
    text: str | bytes, *, record: None = None, label_type: None = None
) -> Tree[Row, Hashable]: ...
@overload
def from_json(
    text: str | bytes, *, record: type[X], label_type: None = None
) -> Tree[X, Hashable]: ...
@overload
def from_json(
    text: str | bytes, *, record: None = None, label_type: TypeForm[L]
) -> Tree[Row, L]: ...
@overload
def from_json(text: str | bytes, *, record: type[X], label_type: TypeForm[L]) -> Tree[X, L]: ...
@public
def from_json(
    text: str | bytes, *, record: type[object] | None = None, label_type: object = None
) -> AnyTree:
    """Read what `to_json` wrote, or raise a `ModelError` that says what is wrong and where.

    `record` and `label_type` restore Enums and type the tree. They are checked against what the
    tree asks and answers. Without them, an Enum member comes back as its value.

    >>> tree = ft.build(ft.golf())
    >>> ft.from_json(ft.to_json(tree), label_type=bool) == tree
    True
    """
    return as_classification(
        tree_in(text, "The model", record, label_type), "The model", "from_json"
    )


def as_classification(tree: Node, name: str, function: str) -> AnyTree:
    """Refuse a regression tree, naming the twin of the function that read it."""
    if not isinstance(tree, Split | Leaf):
        raise ModelError(
            f"{name} holds a regression tree. Read it with foldtree.regression.{function}."
        )
    return tree


def as_regression(tree: Node, name: str, function: str) -> RegressionTree[Never]:
    """Refuse a classification tree, naming the twin of the function that read it."""
    if not isinstance(tree, RegressionSplit | RegressionLeaf):
        raise ModelError(f"{name} holds a classification tree. Read it with foldtree.{function}.")
    return tree


def tree_in(text: str | bytes, name: str, record: object, label_type: object) -> Node:
    """Read a model file's content, of either task. `name` is what messages call it."""
    if not isinstance(text, str | bytes):
        raise ModelError(f"Expected JSON text, not {describe(text)}. To read a path, use load.")
    wanted = Wanted(record, label_type)
    document = document_in(data := as_utf8(text, name), name)
    reader = (
        _LabelReader(document, wanted)
        if isinstance(document, LabelDocument)
        else _MeanReader(document, document.nodes, wanted)
    )
    try:
        tree = with_settings(reader.tree(), reader.settings())
    except Misfit as misfit:
        raise ModelError(
            f"{name} does not fit the types given: {misfit}. Give the types that the tree was"
            " trained on, or train it again."
        ) from None
    except SettingFault as fault:
        place = f"{name}, at line {line_of_setting(fault.name, data)} ({describe(fault.name)}),"
        raise ModelError(f"{place} has a damaged setting: {fault}. {REMEDY}") from None
    except Fault as fault:
        place = f"{name}, in its header," if reader.at is None else place_of(reader.at, data, name)
        remedy = f"See {_lines(reader.overlap, data)}. {_BOTH_SIDES}" if reader.overlap else REMEDY
        raise ModelError(f"{place} is inconsistent: {fault}. {remedy}") from None
    if reader.gaps:
        gap, sides = reader.gaps[0]
        more = f" It is one of {len(reader.gaps)} gaps." * (len(reader.gaps) > 1)
        warn(
            f"{name} has a gap between {_lines(sides, data)}: no branch takes {gap}, so such"
            f" records are Unseen.{more} {_BOTH_SIDES}"
        )
    return tree


def _lines(positions: Sequence[int], data: bytes) -> str:
    return " and ".join(f"line {line_of(position, data)}" for position in positions)


class _Reader(ABC, Generic[E, N]):
    """One reading of a document. After a `Fault`, `at` is its node, or `None` for the header."""

    def __init__(self, document: Document, entries: Sequence[E], wanted: Wanted) -> None:
        self.at: int | None = None
        self.overlap: Sequence[int] = ()
        self.gaps: list[tuple[Between, Sequence[int]]] = []
        """What lies between two siblings' ranges, and their positions."""
        self._document, self._entries, self._wanted = document, entries, wanted
        self._features: dict[str, _FeatureReader] = {}

    def tree(self) -> N:
        """Check every node, and give the tree."""
        self._read_header()
        entries, self.at = self._entries, 0
        if entries[0].has_condition:
            raise Fault("it is the root, yet it has a condition")
        # Splits that still lack branches: their position, and their branches' parts so far.
        waiting: list[tuple[int, list[int], list[Condition], list[N]]] = []
        for position, entry in enumerate(entries):
            self.at = position
            if waiting:
                waiting[-1][1].append(position)
                waiting[-1][2].append(self._condition(entry))
            elif position:
                raise Fault("it comes after the last branch of the tree")
            if entry.branches:
                waiting.append((position, [], [], []))
                continue
            done = self._leaf(entry)
            while waiting:
                start, positions, conditions, below = waiting[-1]
                below.append(done)
                if len(below) < entries[start].branches:
                    break
                self.at = waiting.pop()[0]
                self._note_seams(positions, conditions)
                done = self._split(entries[start], conditions, below)
        if waiting:
            self.at, _, _, below = waiting[-1]
            wanted = entries[self.at].branches
            raise Fault(f"it has {wanted} branches, but only {len(below)} follow")
        return done

    def settings(self, label: Callable[[str], object] | None = None) -> Settings:
        """Check the settings, once the tree has been read."""
        given = self._document.settings or {}
        if given and self._document.version != 3:
            raise SettingFault(next(iter(given)), 'settings need "version": 3 in the header')
        return settings_from(given, label, self._order)

    def _order(self, feature: str, domain: Labels) -> list[Value]:
        try:
            allowed, field = self._wanted.field(feature)
            return [category_from(text, domain, allowed, field) for text in domain.order]
        except Misfit:  # The tree need not ask about the feature, so the record may lack it.
            return [stored(text, domain) for text in domain.order]

    @abstractmethod
    def _leaf(self, entry: E) -> N: ...

    @abstractmethod
    def _discord(self, entry: E, split: Any) -> str | None:
        """Say how a split's answer disagrees with those below it, if it does."""

    def _split(self, entry: E, conditions: list[Condition], below: list[N]) -> N:
        split = split_of(self._leaf(entry), conditions, below)
        _check(flaw_in(conditions[0].feature, conditions), None)
        _check(None, None if entry.manual else self._discord(entry, split))
        return split

    def _read_header(self) -> None:
        for name, domain in self._document.features.items():
            self._check_kind(domain)
            self._features[name] = _FeatureReader(name, domain, *self._wanted.field(name))

    def _check_kind(self, domain: Domain) -> None:
        if domain.kind in format.SECOND_KINDS and self._document.version == 1:
            raise Fault(f"the kind {domain.kind!r} {_SECOND}")

    def _condition(self, entry: E) -> Condition:
        if entry.feature is None:
            raise Fault('it has no "feature", though only the root has no condition')
        if (feature := self._features.get(entry.feature)) is None:
            raise Fault(f"{describe(entry.feature)} is not among the features in the header")
        if entry.has_third_condition and self._document.version in (1, 2):
            raise Fault(f"its condition {_THIRD}")
        return feature.condition(entry)

    def _note_seams(self, positions: list[int], conditions: list[Condition]) -> None:
        """Find ranges that don't meet, as when only one side of a threshold was edited."""
        ranges = [(one, at) for at, one in enumerate(conditions) if is_range(one)]
        if len(ranges) < 2 or (len(ranges) == 2 and _touch(ranges[0][0], ranges[1][0])):
            return
        if len({one.feature for one, _ in ranges}) > 1:
            return  # Their bounds may not compare, and the split is refused for that.
        ranges.sort(key=lambda one: ends_of(one[0])[0] or ())
        for (low, first), (high, second) in pairwise(ranges):
            sides = positions[first], positions[second]
            if isinstance(meet(low, high), Between):
                self.overlap = sides
            elif not _touch(low, high):
                self.gaps.append((between(low.feature, ends_of(low)[1], ends_of(high)[0]), sides))


def _touch(low: Between, high: Between) -> bool:
    return low.at_most == high.above and low.below == high.at_least


@final
class _MeanReader(_Reader[MeanEntry, RegressionTree[Never]]):
    def _leaf(self, entry: MeanEntry) -> RegressionLeaf:
        if entry.value is not None and self._document.version != 3:
            raise Fault(f'"value" {_THIRD}')
        rows = self._summary(entry)
        return RegressionLeaf(rows if entry.value is None else SetValue.of(entry.value, rows))

    def _summary(self, entry: MeanEntry) -> Summary:
        figures = entry.weight, entry.mean, entry.spread
        events, exposure, per = entry.events, entry.exposure, entry.per
        if events is exposure is per is None:
            return Summary(*figures)
        if self._document.version != 3:
            raise Fault(f"a rate {_THIRD}")
        if events is None or exposure is None or per is None:
            raise Fault('a rate needs all of "events", "exposure" and "per"')
        if bool(entry.weight) != bool(exposure) or (events and not exposure) or entry.mean < 0:
            raise Fault("a rate has an exposure just if it has rows, and is never negative")
        return Rate(*figures, events=events, exposure=exposure, per=per)

    def _discord(self, entry: MeanEntry, split: RegressionSplit[Never]) -> str | None:
        return format.mean_discord(split)


@final
class _LabelReader(_Reader[LabelEntry, AnyTree]):
    def __init__(self, document: LabelDocument, wanted: Wanted) -> None:
        super().__init__(document, document.nodes, wanted)
        self._domain = document.labels
        self._labels: dict[str, object] = {}
        self._leaves: dict[tuple[object, ...], Leaf[object]] = {}
        self._orders: dict[tuple[str, ...], tuple[tuple[str, ...], tuple[object, ...]]] = {}
        self._ranks = {key: rank for rank, key in enumerate(document.labels.order)}

    def _read_header(self) -> None:
        self._check_kind(domain := self._domain)
        self._labels = {key: label_from(key, domain, self._wanted.labels) for key in domain.order}
        if len(set(self._labels.values())) < len(domain.order):
            raise Fault(f"two of the labels {describe(domain.order)} are the same")
        super()._read_header()

    def settings(self, label: Callable[[str], object] | None = None) -> Settings:
        return super().settings(self._label)

    def _label(self, key: str) -> object:
        if key not in self._labels:
            raise Fault(f"{describe(key)} is not among the labels in the header")
        return self._labels[key]

    def _leaf(self, entry: LabelEntry) -> Leaf[object]:
        """Most nodes of a large tree repeat a few small counts, so equal ones share an object."""
        if entry.overridden and entry.branches and self._document.version in (1, 2):
            raise Fault(f'"overridden" on a split {_THIRD}')
        key: tuple[object, ...] = (
            entry.label,
            entry.manual,
            entry.overridden,
            *entry.counts,
            *entry.counts.values(),
        )
        if entry.votes is not None:
            key += (None, *entry.votes, *entry.votes.values())
        if (leaf := self._leaves.get(key)) is None:
            try:
                label, counts = self._labels[entry.label], self._counts(entry.counts)
                votes = counts if entry.votes is None else self._counts(entry.votes)
            except KeyError as error:
                unknown = describe(error.args[0])
                raise Fault(f"{unknown} is not among the labels in the header") from None
            if entry.overridden and self._document.version == 1:
                raise Fault(f'"overridden" {_SECOND}')
            if not entry.manual:
                _check(
                    None, format.leaf_discord(None if entry.overridden else label, counts, votes)
                )
            leaf = self._leaves[key] = Leaf(label, counts, votes, entry.overridden)
        return leaf

    def _discord(self, entry: LabelEntry, split: Split[Never, object]) -> str | None:
        return format.split_discord(split)

    def _counts(self, weights: dict[str, float]) -> Counts[object]:
        """Put labels in the header's order, since a JSON object has none of its own."""
        if (order := self._orders.get(keys := tuple(weights))) is None:
            ranked = tuple(sorted(keys, key=self._ranks.__getitem__))
            order = self._orders[keys] = ranked, tuple([self._labels[key] for key in ranked])
        return ordered_counts(order[1], tuple(map(weights.__getitem__, order[0])))


def _check(flaw: str | None, discord: str | None) -> None:
    if flaw or discord:
        raise Fault(flaw or f"{discord}{_IF_MEANT}")


@final
class _FeatureReader:
    """Reads the conditions on one feature."""

    def __init__(self, name: str, domain: Domain, allowed: Allowed, field: str) -> None:
        self._name, self._domain, self._allowed, self._field = name, domain, allowed, field
        self._bounds = cache(self._bound)
        self._categories = cache(lambda text: category_from(text, domain, allowed, field))
        self._has_order = False

    def condition(self, node: Entry) -> Condition:
        has_bounds = not (node.above is node.at_most is node.at_least is node.below is None)
        if has_bounds + node.present + (node.one_of is not None) + (node.none_of is not None) > 1:
            raise Fault('it has more than one of "one_of", "none_of", "present" and a range')
        if node.at_least is not None or node.below is not None:
            if None not in (node.above, node.at_least) or None not in (node.at_most, node.below):
                raise Fault("it has two bounds at one end of its range")
            above, at_most, at_least, below = map(
                self._bounds, (node.above, node.at_most, node.at_least, node.below)
            )
            return Between(self._name, above, at_most, node.missing, at_least=at_least, below=below)
        if has_bounds or node.present:
            return Between(
                self._name, self._bounds(node.above), self._bounds(node.at_most), node.missing
            )
        if node.none_of is not None:
            if not (others := tuple(map(self._categories, node.none_of))):
                raise Fault("it has an empty list of values")
            return Between(self._name, missing=node.missing, excluding=others)
        if node.one_of is not None:
            return OneOf(self._name, map(self._categories, node.one_of), node.missing)
        if node.missing:
            return IsMissing(self._name)
        raise Fault(f"it does not say which values of {describe(self._name)} it takes")

    def _bound(self, text: str | None) -> Bound | None:
        if text is None:
            return None
        if not self._has_order:
            if self._domain.kind in CATEGORICAL:
                raise Fault(f"it has a range, but the kind {self._domain.kind!r} has no order")
            check_ordered(self._domain, self._allowed, self._field)
            self._has_order = True
        return cast("Bound", format.parsed(text, self._domain.kind))  # Its kind has an order.


@overload
def regression_from_json(text: str | bytes, *, record: None = None) -> RegressionTree[Row]: ...
@overload
def regression_from_json(text: str | bytes, *, record: type[X]) -> RegressionTree[X]: ...
@public
def regression_from_json(
    text: str | bytes, *, record: type[object] | None = None
) -> RegressionTree[Never]:
    """Read a regression tree that `to_json` wrote, or raise a `ModelError` that says what is wrong.

    `record` restores Enums and types the tree. It is checked against what the tree asks.
    """
    return as_regression(tree_in(text, "The model", record, None), "The model", "from_json")
