"""Keeping an owner's rules through every edit: the policy that chooses labels, and the refusals."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Final, TypeVar

from attrs import evolve
from toolz import valmap

from foldtree._core.counts import winner
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.label_answer import LabelAnswer, label_among
from foldtree._core.labels import labels_of
from foldtree._core.scan import scan, splits_by_feature, with_answers
from foldtree._core.settings import NO_SETTINGS, Settings, stated
from foldtree._core.tolerance import first_best
from foldtree._core.tree import Node, nodes, settings, with_settings
from foldtree._core.values import plain
from foldtree._data.columns import Columns
from foldtree._data.records import parents_of
from foldtree._edit.monotone import check_monotone

N = TypeVar("N", bound=Node)

_WAY_ON: Final = "To get a tree that keeps it, learn again with this one as previous."


def with_stated(tree: N, options: Settings, origin: Settings) -> N:
    """Give a newly grown tree the options that it grew by, and the origin of its rows."""
    given = stated(options) | stated(origin)
    if labels := list(tree.answer.labels):  # Options may spell a label in another way.

        def spelt(label: object) -> object:
            return label_among(labels, label, plain(label))

        given["monotone"] = valmap(spelt, dict(options.monotone))
        if isinstance(weights := options.class_weight, Mapping):
            given["class_weight"] = {
                spelt(label): float(weight)
                for label, weight in weights.items()
                if type(spelt(label)) is type(labels[0])  # Any other can be no sample's label.
            }
    own = Settings(**given)
    # With no more than the label's name to keep, a file stays in the format's first version.
    is_bare = options.label is None and stated(own).keys() <= {"label"}
    return with_settings(tree, NO_SETTINGS if is_bare else own)


def with_rules_of(original: Node, edited: N, way_on: str = _WAY_ON) -> N:
    """Give an edited tree the original's settings and labels by its policy, or refuse the edit."""
    if rules := settings(original):
        hidden = rules.ignore.union(roles := rules._roles)
        for name in splits_by_feature(edited):
            for found in hidden.intersection([name, *parents_of([name])]):
                rule = Option(roles[found], found) if found in roles else Option("ignore", [found])
                raise DataError(
                    *(f"This would ask about {describe(name)}, against the tree's rule ", rule),
                    ". Ask about something else, or learn again without that rule.",
                )
        edited = decided(edited, rules)
        check_monotone(edited, rules, way_on)
    return with_settings(edited, rules)


def decided(tree: N, rules: Settings) -> N:
    """Label each node by the costs or the cut-offs, unless it has no rows or was set by hand."""
    if not rules._has_policy:
        return tree
    choose = by_cutoffs(tree, rules.cutoffs) if rules.costs is None else by_costs(tree, rules.costs)
    answers: list[Any] = [node.answer for node in nodes(tree)]  # Only labels have a policy.
    chosen = (
        evolve(one, label=choose(one)) if one.weight and not one.overridden else one
        for one in answers
    )
    return with_answers(tree, list(chosen))


def with_fallbacks_marked(tree: N) -> N:
    """Mark as set by hand each fallback that its counts don't explain, as after editing a file."""
    if not tree.answer.labels:
        return tree
    old: list[Any] = [node.answer for node in nodes(tree)]  # They hold labels.
    voted = [evolve(one, label=winner(one.votes)) if one.votes else one for one in old]
    due = [node.answer for node in nodes(decided(with_answers(tree, voted), settings(tree)))]
    odd = [one for one in scan(tree) if old[one.number].label != due[one.number].guess]
    # Leaves that differ too show a policy from a release that didn't store it.
    if all(one.below or one.node.answer.overridden for one in odd):
        for one in odd:
            old[one.number] = evolve(old[one.number], overridden=True)
    return with_settings(with_answers(tree, old), settings(tree))


def by_cutoffs(tree: Node, cutoffs: Mapping[object, float]) -> Callable[[LabelAnswer[Any]], object]:
    """Give the first label whose share reaches its cut-off, or else the best of the others."""
    labels = labels_of(tree)
    least = {label_among(labels, label, label): share for label, share in cutoffs.items()}
    others = [label for label in labels if label not in least]

    def choose(answer: LabelAnswer[Any]) -> object:
        for label, share in least.items():
            if answer.share(label) >= share:
                return label
        if answer.label not in least or not others:
            return answer.label
        return max(others, key=lambda label: (answer.votes[label], tree.answer.share(label)))

    return choose


def by_costs(
    tree: Node, costs: Mapping[tuple[object, object], float]
) -> Callable[[LabelAnswer[Any]], object]:
    """Give the label of least expected cost. A mistake that isn't listed costs 1."""
    order = {label: at for at, label in enumerate(labels_of(tree))}
    listed: dict[object, dict[object, float]] = {}
    for pair, cost in costs.items():
        actual, guess = (label_among(order, label, label) for label in pair)
        listed.setdefault(guess, {})[actual] = cost
        order.setdefault(guess, len(order))
    # Of the guesses with no row and no listed cost, one is as good as another.
    unlisted = [label for label in order if label not in listed][:1]

    def choose(answer: LabelAnswer[Any]) -> object:
        counts = answer.counts
        guesses, total = sorted({*counts, *listed, *unlisted}, key=order.__getitem__), counts.total
        savings = [
            -math.fsum(
                weight / total * listed[guess].get(actual, actual != guess)
                for actual, weight in counts.items()
            )
            if guess in listed
            else counts[guess] / total - 1
            for guess in guesses
        ]
        return guesses[first_best(savings, max(savings))]

    return choose


def policy_costs(tree: Node) -> Callable[[object, object], float] | None:
    """Give what the tree's policy, if it has one, charges for a guess of an actual label.

    A cut-off is the point at which a miss and a false alarm cost the same.
    """
    rules, spelt = settings(tree), cache(lambda label: label_among(labels_of(tree), label, label))
    if rules.costs is not None:
        listed = {
            (spelt(actual), spelt(guess)): cost for (actual, guess), cost in rules.costs.items()
        }
        return lambda actual, guess: listed.get((actual, guess), actual != guess)
    least = {spelt(label): share for label, share in rules.cutoffs.items()}

    def cost(actual: object, guess: object) -> float:
        return 0.0 if actual == guess else 1 - least.get(actual, 1 - least.get(guess, 0.5))

    return cost if least else None


def weighed_as_before(tree: Node, table: Columns) -> Columns:
    """Weigh samples that have no weights by the column that the tree was trained with, if any."""
    name = settings(tree).weight
    if name is None or name not in table.columns or table.weights is not None:
        return table
    features = {key: column for key, column in table.columns.items() if key != name}
    origin = evolve(table.origin, weight=name)
    return evolve(table, columns=features, weights=table.columns[name], origin=origin)
