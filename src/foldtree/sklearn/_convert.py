"""scikit-learn's fitted trees as ours."""

import math
from collections.abc import Hashable, Mapping, Sequence, Set
from enum import Enum
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from foldtree._core.conditions import Between, Condition, IsMissing, OneOf
from foldtree._core.counts import Counts
from foldtree._core.errors import DataError, describe, warn
from foldtree._core.regions import value_order
from foldtree._core.samples import Row
from foldtree._core.tree import Branch, Leaf, Split, Tree, unfold
from foldtree._core.values import Value, in_order, unify

_Estimator: TypeAlias = Any
"""One of scikit-learn's, which have no types."""

_Table: TypeAlias = NDArray[np.float64]
"""A weight for each node and label."""


class _Unknown(Enum):
    """Stands among the categories for all those that the model never saw, if it takes them."""

    ANY = "any"


@frozen(eq=False)
class _Encoding:
    """A feature of categories. `None` among its categories is the missing value."""

    feature: str
    categories: frozenset[Value | None]
    has_two_gaps: bool = False
    """Whether `None` and NaN each have a one-hot column."""


@frozen
class _Indicator:
    """A column that is 1 for some categories, or a question that sends them right."""

    encoding: _Encoding
    lit: frozenset[Value | None]


class _Threshold(NamedTuple):
    """A question about a number."""

    feature: str
    at_most: float
    is_missing_low: bool


_NUMERIC: Final = 0
_CATEGORICAL: Final = (1, 2)
"""The values of a node's `split_kind`: a set of categories, or a hash of them."""

_NODE_FIELDS: Final = frozenset(
    {"left_child", "right_child", "feature", "threshold", "missing_go_to_left", "impurity"}
    | {"n_node_samples", "weighted_n_node_samples", "split_kind", "left_cat_bitset"}
)
"""All that a node holds up to scikit-learn 1.10. Another field might change where rows go."""

_Input: TypeAlias = str | _Indicator
"""A column that a step is given: an original one, by its name, or an indicator."""

_Left: TypeAlias = Mapping[str | _Encoding, frozenset[Value | None]]
"""What still reaches a node, of an encoding's categories or of a number's missing value."""


def from_sklearn(model: object) -> Tree[Row, Hashable]:
    """Convert a fitted `DecisionTreeClassifier`, or a `Pipeline` of one-hot encoding and then one.

    The tree asks about the original columns, and answers as the model does. The columns of an array
    are named x0, x1 and so on. A new category goes where the model sends it, or is `Unseen` if the
    model would refuse it.

    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import OneHotEncoder
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> model = make_pipeline(OneHotEncoder(), DecisionTreeClassifier())
    >>> print(ft.to_text(from_sklearn(model.fit([["fog"], ["rain"], ["sun"]], list("aab")))))
    x0 is fog or rain → a (2 of 2)
    x0 is sun → b (1 of 1)
    """
    *steps, fitted = _steps_of(model) or [model]
    _check_tree(fitted)
    inputs = _after(steps, _names_in([*steps, fitted][0]))
    nodes, labels = fitted.tree_, unify(fitted.classes_, "classes_", "Convert the labels.")[1]
    shares: _Table = nodes.value[:, 0]
    votes = _tidied(shares * nodes.weighted_n_node_samples[:, None])
    counts = _true_counts(fitted, votes)
    low, high = nodes.children_left.tolist(), nodes.children_right.tolist()
    asked = _questions(fitted, inputs)

    def expand(
        seed: tuple[int, _Left],
    ) -> tuple[tuple[int, list[Condition]], list[tuple[int, _Left]]]:
        at, left = seed
        if at not in asked:
            return (at, []), []
        if isinstance(question := asked[at], _Threshold):
            sides = _by_threshold(question, left)
        else:
            sides = _by_indicator(question, left)
        order, below = value_order([one for one, _ in sides]), (low[at], high[at])
        return (at, [sides[one][0] for one in order]), [
            (below[one], sides[one][1]) for one in order
        ]

    def combine(
        own: tuple[int, list[Condition]], below: tuple[Tree[Row, Hashable], ...]
    ) -> Tree[Row, Hashable]:
        at, conditions = own
        tallies = (Counts(zip(labels, one[at].tolist(), strict=True)) for one in (counts, votes))
        leaf = Leaf(labels[shares[at].argmax()], next(tallies), next(tallies))
        if not below:
            return leaf
        branches = tuple(map(Branch, conditions, below))
        return Split(conditions[0].feature, branches, leaf.label, leaf.counts, leaf.votes)

    root: tuple[int, _Left] = 0, {}
    return unfold(root, expand, combine)


def _check_tree(fitted: _Estimator) -> None:
    if not isinstance(fitted, DecisionTreeClassifier):
        raise DataError(
            f"Expected a DecisionTreeClassifier, or a Pipeline that ends in one, not"
            f" {describe(fitted)}. For a search, pass its best_estimator_."
        )
    if not hasattr(fitted, "tree_"):
        raise DataError("The DecisionTreeClassifier is not fitted. Call its fit first.")
    if fitted.n_outputs_ > 1:
        raise DataError(f"The tree has {fitted.n_outputs_} targets. Fit one tree for each.")


def _questions(fitted: _Estimator, inputs: list[_Input]) -> dict[int, _Threshold | _Indicator]:
    """Say what each inner node asks of the original columns, or refuse a node of unknown kind."""
    nodes = fitted.tree_.__getstate__()["nodes"]
    fields, codes = set(nodes.dtype.names), _native_codes(fitted, inputs)
    questions: dict[int, _Threshold | _Indicator] = {}
    for at in np.flatnonzero(nodes["left_child"] >= 0).tolist():
        node = nodes[at]
        column, threshold = inputs[node["feature"]], float(node["threshold"])
        kind = node["split_kind"] if "split_kind" in fields else _NUMERIC
        is_numeric = kind == _NUMERIC and node["feature"] not in codes and threshold > -math.inf
        if kind in _CATEGORICAL and node["feature"] in codes:
            encoding, coded = codes[node["feature"]]
            goes_right = _goes_right(fitted.tree_, at, [code for _, code in coded])
            sides = {(value, side) for (value, _), side in zip(coded, goes_right, strict=True)}
            if len(sides) > len(encoding.categories):
                raise _none_from_nan(encoding)
            questions[at] = _Indicator(encoding, frozenset(one for one, side in sides if side))
        elif is_numeric and isinstance(column, str):
            questions[at] = _Threshold(column, threshold, bool(node["missing_go_to_left"]))
        elif is_numeric and isinstance(column, _Indicator) and 0 <= threshold < 1:
            if column.encoding.has_two_gaps and None in column.lit:
                raise _none_from_nan(column.encoding)
            questions[at] = column
        if at not in questions or not fields <= _NODE_FIELDS:
            raise DataError(
                f"Node {at} of the tree asks a kind of question that from_sklearn doesn't know."
                " Fit the tree on numbers and on categories that are encoded only once, or learn"
                " one with TreeClassifier."
            )
    return questions


def _native_codes(
    fitted: _Estimator, inputs: list[_Input]
) -> dict[int, tuple[_Encoding, list[tuple[Value | None, float]]]]:
    """Give the code of each category, in the columns that the tree itself takes as categories."""
    if (encoder := getattr(fitted, "_categorical_encoder", None)) is None:
        return {}
    found = {}
    columns = np.flatnonzero(fitted.is_categorical_).tolist()
    for at, given in zip(columns, encoder.categories_, strict=True):
        if isinstance(feature := inputs[at], str):
            values = unify(given, f"feature {describe(feature)}", "Convert the column.")[1]
            # NaN is its own code, and `None` is a category like any other.
            codes = [math.nan if one != one else code for code, one in enumerate(given)]
            unknown: list[Value | None] = [_Unknown.ANY, *[None] * (None not in values)]
            coded = [*zip(values, codes, strict=True), *((one, math.nan) for one in unknown)]
            found[at] = _Encoding(feature, frozenset(value for value, _ in coded)), coded
    return found


def _goes_right(tree: _Estimator, at: int, codes: Sequence[float]) -> list[bool]:
    """Have scikit-learn itself send values through one node, in a tree of that node alone."""
    cls, arguments, state = tree.__reduce__()
    three = state["nodes"][[at, at, at]]
    three["left_child"], three["right_child"] = (1, -1, -1), (2, -1, -1)
    stump = cls(*arguments)
    stump.__setstate__(state | {"node_count": 3, "nodes": three, "values": state["values"][:3]})
    cells = np.broadcast_to(np.array(codes, np.float32)[:, None], (len(codes), tree.n_features))
    return [leaf == 2 for leaf in stump.apply(cells).tolist()]


def _none_from_nan(encoding: _Encoding) -> DataError:
    return DataError(
        f"The tree tells None from NaN in {describe(encoding.feature)}, and here both are"
        " missing. Spell missing values one way, and fit it again."
    )


def _by_threshold(question: _Threshold, left: _Left) -> list[tuple[Condition, _Left]]:
    feature, threshold, is_missing_low = question
    has_missing, without = left.get(feature) is None, {**left, feature: frozenset()}
    if threshold == math.inf:
        return [(Between(feature, None, None), without), (IsMissing(feature), left)]
    bound = _in_64_bits(threshold)
    low = Between(feature, None, bound, has_missing and is_missing_low)
    high = Between(feature, bound, None, has_missing and not is_missing_low)
    return [(one, left if one.missing else without) for one in (low, high)]


def _in_64_bits(threshold: float) -> float:
    """Give the largest number that is at most `threshold` once it is rounded to 32 bits.

    >>> _in_64_bits(1.5)
    1.5000000596046448
    """
    with np.errstate(over="ignore"):
        near = np.float32(threshold)
        below = near if float(near) <= threshold else np.nextafter(near, -np.float32("inf"))
        middle = (float(below) + float(np.nextafter(below, np.float32("inf")))) / 2
        if np.float32(middle) == below:
            return middle
    # Among large numbers, there are ints between one float and the next.
    return int(middle) - 1 if 2**53 < abs(middle) < 2**64 else math.nextafter(middle, -math.inf)


def _by_indicator(column: _Indicator, left: _Left) -> list[tuple[Condition, _Left]]:
    encoding = column.encoding
    categories = left.get(encoding, encoding.categories)
    unlit, lit = categories - column.lit, categories & column.lit
    return [
        (_among(encoding.feature, part, rest), {**left, encoding: part})
        for part, rest in ((unlit, lit), (lit, unlit))
    ]


def _among(feature: str, part: Set[Value | None], rest: Set[Value | None]) -> Condition:
    """Give the condition that tells some categories from the rest of those that reach a node."""
    if _Unknown.ANY in part:
        others = in_order(one for one in rest if one is not None)
        return Between(feature, missing=None in part, excluding=others)
    values = in_order(one for one in part if one is not None)
    return OneOf(feature, values, None in part) if values else IsMissing(feature)


def _steps_of(step: _Estimator) -> list[_Estimator]:
    """List what a step does, in order, with nested pipelines opened."""
    if isinstance(step, Pipeline):
        return [inner for _, one in step.steps for inner in _steps_of(one)]
    return [] if step is None or (isinstance(step, str) and step == "passthrough") else [step]


def _names_in(step: _Estimator) -> list[_Input]:
    if not hasattr(step, "n_features_in_"):
        raise DataError(f"The step {describe(step)} is not fitted. Fit the whole Pipeline first.")
    unnamed = (f"x{at}" for at in range(step.n_features_in_))
    return list(map(str, getattr(step, "feature_names_in_", unnamed)))


def _after(steps: Sequence[_Estimator], inputs: list[_Input]) -> list[_Input]:
    """Follow columns through the steps that come before the tree."""
    for step in steps:
        names = [one for one in inputs if isinstance(one, str)]
        if isinstance(step, OneHotEncoder) and len(names) == len(inputs):
            inputs = [one for at, name in enumerate(names) for one in _indicators(step, at, name)]
        elif isinstance(step, ColumnTransformer) and not step.transformer_weights:
            inputs = _side_by_side(step, inputs)
        elif not isinstance(step, FunctionTransformer) or step.func is not None:
            raise DataError(
                f"Can't see the original columns through {describe(step)}. Only a OneHotEncoder"
                " and columns that pass through are followed. Fit the tree without that step, or"
                " convert the tree alone, with from_sklearn(pipeline[-1])."
            )
    return inputs


def _side_by_side(step: _Estimator, inputs: list[_Input]) -> list[_Input]:
    places = {name: at for at, name in enumerate(_names_in(step))}
    outputs: list[_Input] = []
    for name, part, chosen in step.transformers_:
        if step.output_indices_[name].stop > step.output_indices_[name].start:
            if hasattr(part, "feature_names_in_"):
                taken = [places[one] for one in part.feature_names_in_]
            else:
                taken = np.arange(len(inputs))[chosen].ravel().tolist()
            outputs += _after(_steps_of(part), [inputs[at] for at in taken])
    return outputs


def _indicators(encoder: _Estimator, at: int, feature: str) -> list[_Indicator]:
    """List an encoder's columns for a feature: the common categories, then all the rare ones."""
    given, rare = encoder.categories_[at], getattr(encoder, "infrequent_categories_", None)
    rare = [] if rare is None or rare[at] is None else list(rare[at])
    values = unify([*given, *rare], f"feature {describe(feature)}", "Convert the column.")[1]
    known, pooled = values[: len(given)], set(values[len(given) :])
    groups = [{one} for one in known if one not in pooled] + [pooled] * bool(pooled)
    if encoder.handle_unknown != "error":
        # An unknown category is a rare one, or else all zeros. A missing value may be one too.
        unknown = [_Unknown.ANY, *[None] * (None not in known)]
        known += unknown
        pooled.update([] if encoder.handle_unknown == "ignore" else unknown)
    if encoder.drop_idx_ is not None and (dropped := encoder.drop_idx_[at]) is not None:
        groups.remove(next(one for one in groups if known[dropped] in one))
    encoding = _Encoding(feature, frozenset(known), known.count(None) > 1)
    return [_Indicator(encoding, frozenset(one)) for one in groups]


def _true_counts(fitted: _Estimator, votes: _Table) -> _Table:
    """Take class weights out of the votes. If that can't be done, warn and give no counts."""
    nodes, weights = fitted.tree_, fitted.class_weight
    splits = nodes.children_left >= 0
    parts = votes[nodes.children_left[splits]] + votes[nodes.children_right[splits]]
    # Monotone constraints overwrite some nodes' shares, which then no longer add up.
    if fitted.monotonic_cst is None or np.allclose(parts, votes[splits], rtol=1e-9):
        if not isinstance(weights, str):
            factors = np.array([(weights or {}).get(one, 1) or 1 for one in fitted.classes_])
            return _tidied(votes / factors)
        # Balanced weights are not kept, but each node's rows are its votes over those weights.
        inverse, _, rank, _ = np.linalg.lstsq(votes, nodes.n_node_samples)
        counts: _Table = (votes * inverse).round()
        if rank == len(inverse) and np.allclose(counts, votes * inverse, rtol=1e-9, atol=1e-6):
            return counts
    warn(
        "scikit-learn kept only this tree's weighted or constrained shares, so they are its votes,"
        " and it has no counts. Use recount(tree, samples) to fill them in."
    )
    return np.zeros_like(votes)


def _tidied(weights: _Table) -> _Table:
    """Undo the rounding of a count that was kept as a share."""
    return np.where(
        np.isclose(weights, whole := weights.round(), rtol=1e-12, atol=0), whole, weights
    )
