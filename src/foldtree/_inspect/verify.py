"""Proving a claim about a tree's answers, for every record that a class allows."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, Literal, Never, TypeVar, final

from attrs import frozen
from toolz import groupby

from foldtree._core.conditions import router
from foldtree._core.errors import DataError, describe, suggest
from foldtree._core.public import public
from foldtree._core.regions import complement, named_by
from foldtree._core.results import AnyPrediction, Prediction, RegressionPrediction
from foldtree._core.scan import splits_by_feature
from foldtree._core.tree import (
    BaseSplit,
    Node,
    RegressionTree,
    Tree,
    as_leaf,
    checked,
    checked_regression,
    conditions_of,
    preorder,
    subtrees,
)
from foldtree._inspect.domains import RECORD, Domain, Known, Schema, Values, simple
from foldtree._inspect.tracing import Traced
from foldtree._predict.reasons import explain
from foldtree._predict.records import predicted

X = TypeVar("X")
L = TypeVar("L")
X_co = TypeVar("X_co", covariant=True)
P_co = TypeVar("P_co", bound=AnyPrediction, covariant=True)


@public
@final
@frozen
class Proved:
    """The claim holds for every record. This is true in an `if` or an `assert`."""

    def __bool__(self) -> Literal[True]:
        return True


@public
@final
@frozen(repr=False)
class Refuted(Generic[X_co, P_co]):
    """The claim fails for `example`, a real record. This is false in an `if` or an `assert`."""

    example: X_co
    prediction: P_co

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return f"Refuted({self.example!r} gets {explain(self.prediction).removesuffix('.')})"


@public
def verify(
    tree: Tree[Never, L], claim: Callable[[X, L], object], *, record: type[X]
) -> Proved | Refuted[X, Prediction[L]]:
    """Prove that `claim(record, best_guess)` holds for every record of a class, or refute it.

    That covers fallbacks, missing values, NaN and categories that training never saw. The claim may
    compare features with constants, and do anything with the label.

    >>> tree, Weather = ft.build(ft.golf()), type(ft.golf()[0].features)
    >>> ft.verify(tree, lambda day, play: play or day.outlook != "overcast", record=Weather)
    Proved()
    """
    return _verdict(checked(tree), claim, record)


@public
def regression_verify(
    tree: RegressionTree[Never], claim: Callable[[X, float], object], *, record: type[X]
) -> Proved | Refuted[X, RegressionPrediction]:
    """Prove that `claim(record, best_guess)` holds for every record of a class, or refute it."""
    return _verdict(checked_regression(tree), claim, record)


def _verdict(
    tree: Node, claim: Callable[[Any, Any], object], record: object
) -> Proved | Refuted[Any, Any]:
    traced = Traced(claim, Schema(record, with_nan=True), "claim")
    ways = {name: _way_to(traced.schema, tree, name) for name in splits_by_feature(tree)}
    with_nan: list[Refuted[Any, Any]] = []
    doubt = None
    root: tuple[Node, Known] = tree, {}
    ends = preorder(root, lambda seed: list(_onward(*seed, ways)))
    for end, known in (one for one in ends if not isinstance(one[0], BaseSplit)):
        for path in traced.paths(known, end.answer.guess, read=bool):
            for one, is_real in traced.records(path.known):
                # The real walk and the real call have the last word on a counterexample.
                holds = traced.called(one, (prediction := predicted(tree, one)).answer.guess)
                if is_real and not holds:
                    if not any(map(_is_nan, path.known.values())):
                        return Refuted(one, prediction)
                    with_nan.append(Refuted(one, prediction))
                elif not (holds and path.result):
                    doubt = doubt or traced.shown(one)
    if with_nan:
        return with_nan[0]
    if doubt:
        raise DataError(
            f"The claim fails for values like those of {doubt}, but {traced.schema.cls.__name__}"
            " refuses or changes them. If no record can have them, make the claim true for them."
        )
    return Proved()


def _is_nan(values: Values) -> bool:
    """An example with no NaN is easier to believe, so one with a NaN is kept as a last resort."""
    return values.others is None and values.choices[0] != values.choices[0]


def _way_to(schema: Schema, tree: Node, feature: str) -> list[Domain]:
    """Find a feature in the class, and refuse one that doesn't suit the tree's questions."""
    asks = f"The tree asks about {describe(feature)}"
    if not (way := schema.way_to(feature)):
        hint = suggest(feature, schema.domains)
        raise DataError(f"{asks}, which is not a field of {schema.cls.__name__}. {hint}")
    asked = (one for split in splits_by_feature(tree)[feature] for one in split.question)
    is_plain = any(way[-1].whole) and RECORD not in way[-1].whole.choices
    if not is_plain or not all(way[-1].takes(value) for one in asked for value in named_by(one)):
        raise DataError(
            f"{asks} in a way that does not suit its type, {way[-1].declared.allowed}. Give that"
            " field the one plain type that it had in training."
        )
    return way


def _onward(
    node: Node, known: Known, ways: dict[str, list[Domain]]
) -> Iterator[tuple[Node, Known]]:
    """Divide the records at a node among its branches, and a leaf for its fallback."""
    if not isinstance(node, BaseSplit):
        return
    question, (*parents, domain) = conditions_of(node), ways[node.feature]
    route, below = router(question), dict[int | None, Node](enumerate(subtrees(node)))
    below[None] = as_leaf(node)
    for parent in parents:
        choices = known.get(parent.name, parent.whole).choices
        if gaps := tuple(one for one in choices if one is not RECORD):
            yield below[route(None)], {**known, parent.name: Values(gaps)}
        if RECORD not in choices:
            return
        known = {**known, parent.name: Values((RECORD,))}
    choices, others = known.get(domain.name, domain.whole)
    chosen = groupby(lambda one: route(simple(one)), choices)
    for at, condition in enumerate([*question, *complement(question, closes=False)]):
        if part := domain.narrowed(others, condition):
            to = at if at < len(question) else None
            yield below[to], {**known, domain.name: Values(tuple(chosen.pop(to, ())), part)}
    for to, some in chosen.items():
        yield below[to], {**known, domain.name: Values(tuple(some))}
