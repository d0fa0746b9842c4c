"""Putting the nodes of a model file together as a tree."""

from collections.abc import Mapping, Sequence
from typing import Any, final

from attrs import frozen

from foldtree._core.annotations import ANYTHING, Allowed
from foldtree._core.conditions import Between, Condition, IsMissing, OneOf
from foldtree._core.counts import Counts, ordered_counts
from foldtree._core.errors import describe, suggest
from foldtree._core.tree import Branch, Leaf, Split, Tree
from foldtree._core.values import CATEGORICAL
from foldtree._store.format import Document, Domain, Fault, Node
from foldtree._store.restoring import Misfit, category_from, check_ordered, label_from, stored
from foldtree._store.soundness import check_question, discord


@frozen
class Wanted:
    """The types that the caller asked for."""

    record: str
    fields: Mapping[str, Allowed] | None
    labels: Allowed


@final
class Assembly:
    """One reading of a document. After a `Fault`, `at` is its node, or `None` for the header."""

    def __init__(self, document: Document, wanted: Wanted) -> None:
        self.at: int | None = None
        self._document, self._wanted = document, wanted
        self._features: dict[str, _Feature] = {}
        self._labels: dict[str, object] = {}
        self._orders: dict[tuple[str, ...], tuple[tuple[str, ...], tuple[object, ...]]] = {}
        self._ranks = {key: rank for rank, key in enumerate(document.labels.order)}

    def tree(self) -> Tree[Any, Any]:
        """Check every node, and give the tree."""
        self._read_header()
        nodes = self._document.nodes
        # Splits that still lack branches: their position, their condition, their branches so far.
        waiting: list[tuple[int, Any, list[Branch[Any, Any]]]] = []
        for position, node in enumerate(nodes):
            self.at = position
            condition = self._condition(node, is_root=not position)
            if node.branches:
                waiting.append((position, condition, []))
                continue
            done = self._finished(node, ())
            while waiting:
                start, above, branches = waiting[-1]
                branches.append(Branch(condition, done))
                if len(branches) < nodes[start].branches:
                    break
                waiting.pop()
                self.at, condition = start, above
                done = self._finished(nodes[start], branches)
            else:
                if position + 1 == len(nodes):
                    return done
                self.at = position + 1
                raise Fault("it comes after the last branch of the tree")
        self.at, _, branches = waiting[-1]
        raise Fault(f"it has {nodes[self.at].branches} branches, but only {len(branches)} follow")

    def _read_header(self) -> None:
        domain, fields = self._document.labels, self._wanted.fields
        self._labels = {key: label_from(key, domain, self._wanted.labels) for key in domain.order}
        if len(set(self._labels.values())) < len(domain.order):
            raise Fault(f"two of the labels {describe(domain.order)} are the same")
        for name, one in self._document.features.items():
            if fields is not None and name not in fields:
                raise Misfit(
                    f"the tree asks about {describe(name)}, which is not a field of"
                    f" {self._wanted.record} ({suggest(name, fields).removesuffix('.')})"
                )
            allowed = ANYTHING if fields is None else fields[name]
            self._features[name] = _Feature(name, one, allowed, f"{self._wanted.record}.{name}")

    def _condition(self, node: Node, *, is_root: bool) -> Any:
        if is_root:
            parts = (node.feature, node.one_of, node.above, node.at_most)
            if parts != (None,) * 4 or node.present or node.missing:
                raise Fault("it is the root, yet it has a condition")
            return None
        if node.feature is None:
            raise Fault('it has no "feature", though only the root has no condition')
        if (feature := self._features.get(node.feature)) is None:
            raise Fault(f"{describe(node.feature)} is not among the features in the header")
        return feature.condition(node)

    def _finished(self, node: Node, branches: Sequence[Branch[Any, Any]]) -> Tree[Any, Any]:
        try:
            label, counts = self._labels[node.label], self._counts(node.counts)
            votes = counts if node.votes is None else self._counts(node.votes)
        except KeyError as error:
            key = describe(error.args[0])
            raise Fault(f"{key} is not among the labels in the header") from None
        done: Tree[Any, Any]
        if branches:
            check_question(feature := branches[0].condition.feature, branches)
            done = Split(feature, tuple(branches), label, counts, votes)
        else:
            done = Leaf(label, counts, votes)
        if not node.manual and (problem := discord(done)):
            raise Fault(f'{problem} (if that is meant, add "manual": true to the node)')
        return done

    def _counts(self, weights: dict[str, float]) -> Counts[Any]:
        """Put labels in the header's order, since a JSON object has none of its own."""
        if (order := self._orders.get(keys := tuple(weights))) is None:
            ranked = tuple(sorted(keys, key=self._ranks.__getitem__))
            order = self._orders[keys] = ranked, tuple([self._labels[key] for key in ranked])
        return ordered_counts(order[1], tuple(map(weights.__getitem__, order[0])))


@final
class _Feature:
    """Reads the conditions on one feature."""

    def __init__(self, name: str, domain: Domain, allowed: Allowed, field: str) -> None:
        self._name, self._domain, self._allowed, self._field = name, domain, allowed, field
        self._bounds: dict[str | None, Any] = {None: None}
        self._categories: dict[str, Any] = {}

    def condition(self, node: Node) -> Condition:
        is_range = node.above is not None or node.at_most is not None
        if is_range + node.present + (node.one_of is not None) > 1:
            raise Fault('it has more than one of "one_of", "present" and a range')
        if is_range or node.present:
            above, at_most = self._bound(node.above), self._bound(node.at_most)
            return Between(self._name, above, at_most, node.missing)
        if node.one_of is not None:
            return OneOf(self._name, map(self._category, node.one_of), node.missing)
        if node.missing:
            return IsMissing(self._name)
        raise Fault(f"it does not say which values of {describe(self._name)} it takes")

    def _bound(self, text: str | None) -> Any:
        if text not in self._bounds and text is not None:
            if len(self._bounds) == 1:
                if self._domain.kind in CATEGORICAL:
                    raise Fault(f"it has a range, but the kind {self._domain.kind!r} has no order")
                check_ordered(self._domain, self._allowed, self._field)
            self._bounds[text] = stored(text, self._domain)
        return self._bounds[text]

    def _category(self, text: str) -> Any:
        if text not in self._categories:
            self._categories[text] = category_from(text, self._domain, self._allowed, self._field)
        return self._categories[text]
