import pickle

import numpy as np
import pytest
from sklearn.ensemble import BaggingRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.utils import estimator_checks

import foldtree as ft
from foldtree import regression
from foldtree.sklearn import TreeRegressor
from tests.sklearn_adapter.test_classifier import ORDER, X
from tests.typing_support import check_types

NOISE = np.random.default_rng(0).normal(size=len(X))
Y = (X["sky"] == "clear") * 20 + X["heat"].fillna(0) + NOISE


@pytest.mark.filterwarnings(
    "ignore::foldtree.FoldtreeWarning"
)  # Some of the data leaks its target.
@estimator_checks.parametrize_with_checks([TreeRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_scikit_learns_check_of_column_names():
    estimator_checks.check_dataframe_column_names_consistency("TreeRegressor", TreeRegressor())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_leaves": 3},
        {"monotone": {"heat": "up"}},
        {"ordered": {"sky": ORDER}},
        {"group": "sky"},
    ],
    ids=str,
)
def test_it_is_learn_and_predict(options):
    model = pickle.loads(pickle.dumps(TreeRegressor(**options).fit(X, Y)))
    tree = regression.learn(ft.from_frame(X.assign(y=Y), label="y"), **options)
    new = X.assign(sky=X["sky"].replace("wet", "foggy"))
    assert model.tree_ == tree
    assert tuple(model.predict(new)) == regression.predict_many(tree, new).best_guesses
    assert list(model.feature_importances_) == [ft.importances(tree).get(name, 0) for name in X]


def test_its_defaults_are_those_of_learn():
    defaults = TreeRegressor().get_params()
    defaults["seed"] = defaults.pop("random_state")
    assert defaults.items() <= regression.learn.__kwdefaults__.items()


def test_it_works_in_a_search_and_a_bag():
    search = GridSearchCV(TreeRegressor(), {"max_leaves": [2, 12]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"max_leaves": 12} and search.best_score_ > 0.85
    cells = X[["heat", "dice"]].assign(clear=X["sky"] == "clear")
    assert BaggingRegressor(TreeRegressor(), 3, random_state=0).fit(cells, Y).score(cells, Y) > 0.9


@pytest.mark.parametrize("wrong", [np.nan, np.inf, "high"])
def test_a_target_that_is_no_number_is_refused(wrong):
    with pytest.raises(ValueError, match=r"NaN|infinity|'high'"):
        TreeRegressor().fit(X, [*Y[1:], wrong])


def test_what_mypy_infers():
    check_types(
        """
        import foldtree as ft
        from foldtree import regression
        from foldtree.sklearn import TreeRegressor, from_sklearn

        model = TreeRegressor(monotone={"x1": "up"}).fit([["wet", 1.5]], [2.0])
        tree: regression.Tree[ft.Row] = model.tree_
        reveal_type(ft.leaves(from_sklearn(model)))  # is: tuple[Leaf[Hashable], ...]
        TreeRegressor(max_leaves="3")  # error: arg-type
        """
    )
