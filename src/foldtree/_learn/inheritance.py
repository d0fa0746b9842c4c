"""The settings that a new tree takes over from `previous` and `start`."""

from collections.abc import Callable, Mapping, Sequence
from functools import WRAPPER_ASSIGNMENTS, wraps
from typing import Any, Final, TypeVar, cast

from attrs import evolve, fields
from toolz import dissoc

from foldtree._core.answer import Answer
from foldtree._core.scan import scan
from foldtree._core.settings import NO_SETTINGS, Settings, stated
from foldtree._core.summary import Summary
from foldtree._core.tree import (
    Node,
    conditions_of,
    leaf_of,
    settings,
    subtrees,
    unfold,
    with_settings,
    with_subtrees,
)
from foldtree._data.columns import Columns
from foldtree._data.labels import matching
from foldtree._data.records import parents_of

F = TypeVar("F", bound=Callable[..., object])

KEPT: Final = object()
"""Stands for an option that was left out. It differs from `None`, which switches one off."""

_OF_BUILD: Final = ("criterion", "splits", "min_gain")
_SIZES: Final = ("max_leaves", "max_depth")
_POLICY: Final = ("costs", "recall", "cutoffs")


def inheriting(learn: F) -> F:
    """Pass `KEPT` for each option that a call leaves out, while `help` shows the real defaults."""
    defaults = learn.__kwdefaults__ or {}
    left_out = dict.fromkeys(defaults.keys() & {one.name for one in fields(Settings)}, KEPT)

    @wraps(learn, (*WRAPPER_ASSIGNMENTS, "__kwdefaults__"))
    def call(*samples: object, **given: object) -> object:
        return learn(*samples, **left_out | given)

    return cast("F", call)  # It takes the same arguments.


def inherited(previous: Node | None, start: Node | None, given: Mapping[str, Any]) -> Settings:
    """Join the settings of the two trees, then the options. A later one wins."""
    old, top = (stated(settings(one)) if one is not None else {} for one in (previous, start))
    if top.keys() & _POLICY:
        old = dissoc(old, *_POLICY)
    for name in old.keys() & top.keys() & {"ignore", "categorical", "monotone", "ordered"}:
        is_set = isinstance(old[name], frozenset)
        top[name] = old[name] | top[name] if is_set else {**old[name], **top[name]}
    kept = dissoc(old | dissoc(top, *_SIZES), *_OF_BUILD)
    new = Settings(**given)
    # What an option now says of a feature ends the old settings that contradict it.
    for name, others in {
        "categorical": {*new.ordered, *new.monotone},
        "ordered": new.categorical,
        "ignore": new.monotone.keys(),
        "monotone": new.ignore | new.categorical,
    }.items():
        if name in kept:
            kept[name] = _only(kept[name], set(kept[name]).difference(others))
    return Settings(**kept | {name: getattr(new, name) for name in given})


def suited(rules: Settings, given: Mapping[str, object], table: Columns) -> Settings:
    """Fit inherited settings to samples that may lack some features, or name them in another case.

    A feature that an option names must be there, since that may be a misspelling.
    """
    known = {*table.columns, *parents_of(table.columns)}
    changes: dict[str, Any] = {
        name: _only(getattr(rules, name), known)
        for name in ("categorical", "ordered", "monotone")
        if name not in given
    }
    if "ignore" not in given:
        changes["ignore"] = {found for name in rules.ignore for found in matching(name, known)}
    return evolve(rules, **changes)


def _only(setting: Any, features: set[str]) -> object:
    is_mapping = isinstance(setting, Mapping)
    return (
        {name: setting[name] for name in setting if name in features}
        if is_mapping
        else setting & features
    )


def outline(start: Node | None) -> tuple[tuple[int, str], ...]:
    """List the branches of the questions that must stay, as `Settings.start` holds them."""
    places = () if start is None else scan(start)[1:]
    return tuple((place.depth, str(place.condition)) for place in places)


def required_top(previous: Node) -> Node | None:
    """Give those questions of an old tree's `start` that it still asks, as a tree."""
    branches: list[dict[str, Any]] = [{}]  # For each depth, the branches below, by their words.
    for depth, words in settings(previous).start:
        branches[depth:] = [branches[depth - 1].setdefault(words, {})]

    def down(seed: tuple[Node, dict[str, Any]]) -> tuple[Node, list[tuple[Node, dict[str, Any]]]]:
        node, required = seed
        asked = list(map(str, conditions_of(node)))
        if not required or not required.keys() <= set(asked):
            return node, []
        return node, [
            (one, required.get(words, {})) for one, words in zip(subtrees(node), asked, strict=True)
        ]

    def up(node: Node, below: Sequence[Node]) -> Node:
        return with_subtrees(node, below) if below else leaf_of(_not_by_hand(node))

    top = unfold((previous, branches[0]), down, up)
    return with_settings(top, NO_SETTINGS) if subtrees(top) else None


def _not_by_hand(node: Node) -> Answer[object]:
    """Give an answer that says nothing, so that the old tree's own subtree stands in its place."""
    answer: Any = node.answer  # Any but a summary holds a label.
    if isinstance(answer, Summary):
        return answer.learned
    return cast("Answer[object]", evolve(answer, overridden=False) if answer.overridden else answer)
