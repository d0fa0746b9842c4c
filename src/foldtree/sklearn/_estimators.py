"""`learn` as an estimator, for labels and for numbers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from itertools import compress
from numbers import Integral, Real
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Literal,
    Self,
    TypeAlias,
    TypedDict,
    TypeVar,
    cast,
)

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

import foldtree.regression as regression
from foldtree._core.checks import one_of
from foldtree._core.errors import DataError, Option, warn
from foldtree._core.samples import Row
from foldtree._core.settings import Names
from foldtree._core.tree import Node, RegressionTree, Tree, nodes, settings, with_settings
from foldtree._data.arrays import from_array
from foldtree._data.columns import Column, Columns, Dataset, dataset_of
from foldtree._data.frames import Frame
from foldtree._inspect.importances import importances
from foldtree._learn.learn import learn
from foldtree._predict.assignment import Assignment, assign_columns
from foldtree._targets.labels import ClassWeight
from foldtree._targets.outcomes import columns_for
from foldtree.sklearn._ensembles import check_class_weights, rising_label
from foldtree.sklearn._inputs import (
    Grid,
    by_name,
    check_cells,
    grid_of,
    groups_of,
    keyed_by_name,
    labels_of,
    targets_of,
    weights_of,
)

if TYPE_CHECKING:
    from sklearn.utils import Tags

N = TypeVar("N", bound=Node)
V = TypeVar("V")

Cells: TypeAlias = ArrayLike | Frame | Sequence[Sequence[object]]
ByColumn: TypeAlias = Mapping[str, V] | Mapping[int, V] | Mapping[str | int, V] | None


class _Shared(TypedDict):
    """The options that both kinds of `learn` take alike."""

    max_leaves: int | None
    max_depth: int | None
    min_leaf: float
    categorical: Names
    ignore: Names
    group: str | None
    ordered: dict[str, Iterable[object]] | None
    seed: int


class _TreeEstimator(BaseEstimator, Generic[N]):  # type: ignore[misc]  # It is untyped.
    """All that does not depend on what is predicted."""

    max_leaves: int | None
    max_depth: int | None
    min_leaf: float
    categorical: Names
    ignore: Names
    random_state: int | np.random.RandomState | None
    # Pickles from before a parameter was added find its default on the class.
    group: str | int | None = None
    ordered: ByColumn[Iterable[object]] = None

    # Groups that are routed to a splitter need no word from the estimator.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    tree_: N
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    _names: tuple[str, ...]

    def fit(
        self,
        X: Cells,
        y: ArrayLike | Sequence[Hashable],
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | Sequence[Hashable] | None = None,
    ) -> Self:
        """Learn `tree_`. Weights are numbers of rows, or shares if they average under 1.

        `groups` stands in for the parameter `group`, where they are not a column of `X`.
        """
        fitted = copy(self)  # Validation writes to the estimator, and a later step may still fail.
        grid = grid_of(fitted, X, is_fitting=True)
        answers, options = fitted._answers(y, grid.size), self._options(grid)
        columns = {name: grid.column(at) for at, name in enumerate(grid.names)}
        ignored = set(map(str, options["ignore"]))
        check_cells({name: columns[name] for name in columns if name not in ignored})
        if groups is not None:
            if self.group is not None:
                raise DataError("Give fit no groups, or else leave ", Option("group"), " out.")
            options["group"] = name = "groups" + "_" * max(map(len, grid.names))  # No column's.
            columns[name] = groups_of(groups, grid.size)
        fitted._names = grid.names
        table = Columns(columns, answers, weights_of(sample_weight, grid.size))
        fitted.tree_ = tree = fitted._learn(table, options)
        if groups is not None:  # No later table has the column that was made up for them.
            fitted.tree_ = with_settings(tree, evolve(settings(tree), group=None))
        self.__dict__ = fitted.__dict__
        return self

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The `importances` of `tree_`, in the order of the columns."""
        check_is_fitted(self, "tree_")
        shares = importances(self.tree_)
        return np.array([shares.get(name, 0.0) for name in self._names])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _assigned(self, X: object) -> Assignment:
        check_is_fitted(self, "tree_")
        return assign_columns(self.tree_, *self._columns(X))

    def _columns(self, X: object) -> tuple[Callable[[str], Column], int]:
        grid = grid_of(self, X, is_fitting=False)
        # scikit-learn checks only names that are text, so numbered columns may have moved.
        names = grid.names if set(grid.names) == set(self._names) else self._names
        place = {name: at for at, name in enumerate(names)}
        return lambda name: grid.column(place[name]), grid.size

    def _options(self, grid: Grid) -> _Shared:
        if isinstance(self.min_leaf, Real) and 0 < float(self.min_leaf) < 1:
            rows = max(round(self.min_leaf * grid.size), 1)
            warn(
                Option("min_leaf", self.min_leaf), " is a number of rows, not a share of them as"
                " min_samples_leaf can be. For that share of these rows, pass ",
                Option("min_leaf", rows), ".",
            )  # fmt: skip
        ignore, group = by_name(self.ignore, grid.names), by_name(self.group, grid.names)
        categorical = by_name(self.categorical, grid.names)
        if len(group) > 1:
            raise DataError(Option("group"), " takes one column. Give fit one group for each row.")
        # What a frame's types declare holds for the columns that no parameter speaks for.
        named = set(map(str, [*ignore, *group, *categorical]))
        unordered, orders = grid.declared()
        ordered = {name: order for name, order in orders.items() if name not in named}
        given = keyed_by_name("ordered", self.ordered, grid.names)
        return _Shared(
            max_leaves=self.max_leaves,
            max_depth=self.max_depth,
            min_leaf=self.min_leaf,
            categorical=[*categorical, *(one for one in unordered if one not in {*named, *given})],
            ignore=ignore,
            group=str(group[0]) if group else None,
            ordered={**ordered, **given} or None,
            seed=_seed(self.random_state),
        )

    def _answers(self, y: object, size: int) -> Column:
        raise NotImplementedError

    def _learn(self, table: Columns, options: _Shared) -> N:
        raise NotImplementedError


class TreeClassifier(ClassifierMixin, _TreeEstimator[Tree[Row, Hashable]]):  # type: ignore[misc]  # The first is untyped.
    """A small tree from `learn`. It takes text columns and missing values as they are.

    The parameters are those of `learn`, with `random_state` for its `seed`. Those that name
    columns take positions too. The columns of an array are named x0, x1 and so on. With two labels,
    `monotone` also takes "up" or "down", for the chance of the second. `predict_proba` follows
    `class_weight`, as scikit-learn's own trees do, unless `proba="counts"`.

    Attributes:
        tree_: The immutable tree, for every other function of foldtree.
        classes_: The labels, in the order of the columns of `predict_proba`.

    >>> import polars
    >>> days = polars.DataFrame({"sky": ["clear", "clear", "clear", "grey", None] * 10})
    >>> model = TreeClassifier().fit(days, ["walk", "walk", "read", "read", "read"] * 10)
    >>> model.predict(days[2:5]).tolist(), model.tree_.feature
    (['walk', 'read', 'read'], 'sky')
    """

    __module__ = "foldtree.sklearn"

    objective: Literal["label", "probability"] = "label"
    monotone: ByColumn[Hashable] = None
    proba: Literal["counts", "votes"] = "counts"

    classes_: NDArray[np.generic]

    def __init__(
        self,
        *,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_leaf: float = 0,
        categorical: Names = (),
        ignore: Names = (),
        class_weight: ClassWeight[Any] = None,
        objective: Literal["label", "probability"] = "label",
        group: str | int | None = None,
        monotone: ByColumn[Hashable] = None,
        ordered: ByColumn[Iterable[object]] = None,
        proba: Literal["counts", "votes"] = "votes",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.max_leaves = max_leaves
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.categorical = categorical
        self.ignore = ignore
        self.class_weight = class_weight
        self.objective = objective
        self.group = group
        self.monotone = monotone
        self.ordered = ordered
        self.proba = proba
        self.random_state = random_state

    def predict(self, X: Cells) -> NDArray[np.generic]:
        """Give each row's `best_guess`, so an unseen or a missing value never raises."""
        assignment, place = self._assigned(X), self._places()
        places = (place[node.answer.guess] for node in assignment.nodes)
        return self.classes_.take(assignment.per_row(places, np.intp))

    def predict_proba(self, X: Cells) -> NDArray[np.float64]:
        """Give each class's share of the training samples that went where the row does.

        The samples count by their class weights. With `proba="counts"`, these are the true shares.
        """
        ends, place = self._assigned(X).ends, self._places()
        shares = np.zeros((len(found := list(nodes(self.tree_))), len(place)))
        by_votes = one_of("proba", self.proba, ("counts", "votes")) == "votes"
        for row, node in zip(shares, found, strict=True):
            for label, share in (node.votes if by_votes else node.counts).probabilities.items():
                row[place[label]] = share
        return shares.take(ends, axis=0)

    def _answers(self, y: object, size: int) -> Column:
        one_of("proba", self.proba, ("counts", "votes"))
        labels, self.classes_ = labels_of(y, size)
        return labels

    def _learn(self, table: Columns, options: _Shared) -> Tree[Row, Hashable]:
        samples: Dataset[Row, Hashable] = dataset_of(table)
        classes = list(from_array(self.classes_))
        # Bagging leaves rows out by giving them no weight, and may so leave out a whole label.
        kept = table.labels if table.weights is None else compress(table.labels, table.weights)
        lacking = set(classes).difference(kept)
        given = keyed_by_name("monotone", self.monotone, self._names)
        rising = {name: rising_label(way, classes) for name, way in given.items()}
        weights = self.class_weight
        if isinstance(weights, Mapping):
            check_class_weights(weights, classes)
            weights = {label: one for label, one in weights.items() if label not in lacking}
        return learn(
            samples,
            class_weight=weights,
            objective=self.objective,
            monotone={name: one for name, one in rising.items() if one not in lacking} or None,
            **options,
        )

    def _places(self) -> dict[object, int]:
        return {label: at for at, label in enumerate(from_array(self.classes_))}


class TreeRegressor(RegressorMixin, _TreeEstimator[RegressionTree[Row]]):  # type: ignore[misc]  # As above.
    """A small tree from `regression.learn`. It takes text columns and missing values as they are.

    Its parameters and `tree_` are as for `TreeClassifier`, but `monotone` takes "up" or "down".
    `exposure` is the name of a column of `X`, or 1 for plain counts. `y` then holds events,
    `predict` gives rates, and `score` is the share of the Poisson deviance that is saved.

    >>> rooms = [[1], [2], [5], [6]] * 10
    >>> TreeRegressor().fit(rooms, [100, 100, 250, 250] * 10).predict([[1], [9]]).tolist()
    [100.0, 250.0]
    """

    __module__ = "foldtree.sklearn"

    exposure: str | Literal[1] | None = None

    def __init__(
        self,
        *,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_leaf: float = 0,
        categorical: Names = (),
        ignore: Names = (),
        exposure: str | Literal[1] | None = None,
        group: str | int | None = None,
        monotone: ByColumn[str] = None,  # mypy finds no literals through a union of mappings.
        ordered: ByColumn[Iterable[object]] = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.max_leaves = max_leaves
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.categorical = categorical
        self.ignore = ignore
        self.exposure = exposure
        self.group = group
        self.monotone = monotone
        self.ordered = ordered
        self.random_state = random_state

    def predict(self, X: Cells) -> NDArray[np.float64]:
        """Give each row's `best_guess`, so an unseen or a missing value never raises."""
        assignment = self._assigned(X)
        return assignment.per_row((node.answer.guess for node in assignment.nodes), np.float64)

    def score(self, X: Cells, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give R², or with `exposure` D², since rates can't be set beside numbers of events."""
        check_is_fitted(self, "tree_")
        if settings(self.tree_).exposure is None:
            return float(super().score(X, y, sample_weight))
        column, size = self._columns(X)
        columns = {name: column(name) for name in columns_for(self.tree_)}
        table = Columns(columns, targets_of(y, size), weights_of(sample_weight, size))
        return regression.evaluate(self.tree_, dataset_of(table)).d2

    def _answers(self, y: object, size: int) -> Column:
        return targets_of(y, size)

    def _learn(self, table: Columns, options: _Shared) -> RegressionTree[Row]:
        samples: Dataset[Row, float] = dataset_of(table)
        given = keyed_by_name("monotone", self.monotone, self._names)
        trends = cast("dict[str, Literal['up', 'down']]", given)  # `learn` checks them.
        return regression.learn(samples, monotone=trends or None, exposure=self.exposure, **options)


def _seed(random_state: object) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
