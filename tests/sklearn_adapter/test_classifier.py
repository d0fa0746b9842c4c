import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import foldtree as ft
from foldtree.sklearn import TreeClassifier, _classifier
from tests.typing_support import check_types

REPEATS = {"check_sample_weight_equivalence_on_dense_data": "Inner folds split repeated rows."}


def days(size=240):
    generator = np.random.default_rng(0)
    sky = generator.choice(np.array(["clear", "grey", "wet", None]), size)
    heat = generator.integers(0, 30, size) + 0.5
    frame = pd.DataFrame({"sky": sky, "heat": heat, "dice": generator.integers(1, 7, size)})
    frame.loc[::17, "heat"] = None
    is_fine = (sky == "clear") | ((sky == "grey") & (frame["heat"] > 15))
    return frame, np.where(is_fine ^ (generator.random(size) < 0.05), "walk", "read")


X, Y = days()


@pytest.fixture(scope="module")
def model():
    return TreeClassifier().fit(X, Y)


@pytest.mark.filterwarnings("ignore::foldtree.FoldtreeWarning")  # Some of the data leaks its label.
@estimator_checks.parametrize_with_checks(
    [TreeClassifier()], expected_failed_checks=lambda _: REPEATS
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_scikit_learns_check_of_column_names():
    estimator_checks.check_dataframe_column_names_consistency("TreeClassifier", TreeClassifier())


def test_it_is_learn_and_predict(model):
    tree = ft.learn(ft.from_frame(X.assign(y=Y), label="y"))
    assert model.tree_ == tree == pickle.loads(pickle.dumps(model)).tree_
    new = pd.concat([X[:30], X[:2].assign(sky="foggy")])
    expected = ft.predict_many(tree, new)
    assert tuple(model.predict(new)) == expected.best_guesses
    assert model.predict_proba(new).tolist() == [
        [one.counts.probabilities[label] for label in ("read", "walk")] for one in expected
    ]
    assert list(model.feature_importances_) == [ft.importances(tree).get(name, 0) for name in X]


@pytest.mark.parametrize(
    "convert",
    [pl.from_pandas, pa.Table.from_pandas, pd.DataFrame.convert_dtypes],
    ids=["polars", "arrow", "nullable"],
)
def test_every_kind_of_frame_gives_the_same(model, convert):
    other = TreeClassifier().fit(convert(X), pl.Series(Y))
    assert (other.tree_, list(other.feature_names_in_)) == (model.tree_, list(X))
    assert (other.predict(convert(X)) == model.predict(X)).all()


def test_arrays_and_lists_may_mix_text_and_numbers():
    named = TreeClassifier().fit(X.set_axis(["x0", "x1", "x2"], axis=1), Y)
    assert "x1" in ft.importances(named.tree_)
    for cells in (X.to_numpy(), X.to_numpy().tolist()):
        assert TreeClassifier().fit(cells, Y).tree_ == named.tree_


def test_an_array_is_read_by_position_and_numbered_columns_by_name(model):
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert (model.predict(X.to_numpy()) == model.predict(X)).all()
    numbered = X.set_axis([7, 8, 9], axis=1)
    fitted = TreeClassifier().fit(numbered, Y)
    assert (fitted.predict(numbered[[9, 8, 7]]) == fitted.predict(numbered)).all()


def test_every_parameter_reaches_learn(monkeypatch):
    calls = []
    monkeypatch.setattr(_classifier, "learn", lambda _, **options: calls.append(options))
    same = {"max_leaves": 3, "max_depth": 2, "min_leaf": 4, "class_weight": "balanced"}
    same["engine"] = "records"
    TreeClassifier(**same, categorical=[-1, "sky"], ignore=np.array([1]), random_state=5).fit(X, Y)
    assert calls.pop() == same | {"categorical": ["dice", "sky"], "ignore": ["heat"], "seed": 5}
    for state in (np.random.RandomState(1), np.random.RandomState(1), np.random.RandomState(2)):
        TreeClassifier(random_state=state).fit(X, Y)
    assert calls[0]["seed"] == calls[1]["seed"] != calls[2]["seed"]


def test_its_defaults_are_those_of_learn():
    defaults = TreeClassifier().get_params()
    defaults["seed"] = defaults.pop("random_state")
    assert defaults | {"progress": None} == ft.learn.__kwdefaults__


def test_class_weights_steer_predict_and_leave_the_probabilities_true():
    cells, labels = [[0]] * 90 + [[1]] * 10, ["a"] * 96 + ["b"] * 4
    fitted = TreeClassifier(class_weight="balanced").fit(cells, labels)
    assert fitted.predict([[1]]).tolist() == ["b"]
    assert fitted.predict_proba([[1]]).tolist() == [[0.6, 0.4]]


def test_weights_are_rows_or_else_shares():
    def counts(weights):
        fitted = TreeClassifier().fit([[0]] * 3, ["a", "b", "c"], sample_weight=weights)
        return fitted.tree_.counts, fitted.predict_proba([[0]]).tolist()

    assert counts([0, 6, 2]) == (ft.Counts({"b": 6, "c": 2}), [[0, 0.75, 0.25]])
    assert counts([0, 0.75, 0.25]) == (ft.Counts({"b": 1.5, "c": 0.5}), [[0, 0.75, 0.25]])


@pytest.mark.parametrize("labels", [[False, True], [10, 30], [1.0, 2.0], ["a", "b"]])
def test_predictions_have_the_type_of_the_labels(labels):
    y = np.array(labels)[(Y == "walk").astype(int)]
    fitted = TreeClassifier().fit(X, y)
    assert fitted.predict(X).dtype == fitted.classes_.dtype == y.dtype
    assert fitted.classes_.tolist() == labels and fitted.score(X, y) > 0.9


def test_it_works_in_a_pipeline_a_search_and_cross_validation():
    scaling = make_column_transformer((StandardScaler(), ["heat"]), remainder="passthrough")
    pipeline = make_pipeline(scaling, TreeClassifier())
    search = GridSearchCV(pipeline, {"treeclassifier__max_leaves": [1, 6]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"treeclassifier__max_leaves": 6} and search.best_score_ > 0.85
    assert cross_val_score(TreeClassifier(), X, Y, cv=2, scoring="roc_auc").min() > 0.8
    assert cross_val_score(TreeClassifier(), *load_iris(return_X_y=True), cv=3).mean() > 0.9


def test_boosting_improves_on_one_stump():
    cells, labels = make_classification(300, 6, n_informative=4, random_state=1)
    stump = TreeClassifier(max_depth=1)
    boosted = AdaBoostClassifier(stump, n_estimators=10, random_state=0).fit(cells, labels)
    assert boosted.score(cells, labels) > stump.fit(cells, labels).score(cells, labels) + 0.03


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, (X, Y[1:]), r"y has the shape \(239,\), but X has 240 rows"),
        ({}, (X, [*Y[1:], None]), "label of sample 239 is missing"),
        ({}, (X, Y, [1, 2]), "sample_weight has the shape"),
        ({}, (X, Y, [-0.1] + [0.1] * 239), "weight of sample 0 is -0.1"),
        ({}, (X.assign(notes=[[]] * 240), Y), r"'notes' holds \[\] in row 0.*ignore="),
        ({"ignore": [3]}, (X, Y), "ignore names '3'"),
        ({"categorical": [True, False, False]}, (X, Y), "categorical names 'False'"),
        ({"max_leaves": 0}, (X, Y), "max_leaves must be"),
    ],
)
def test_bad_input_is_refused_and_leaves_it_unfitted(options, arguments, message):
    estimator = TreeClassifier(**options)
    with pytest.raises(ft.DataError, match=message):
        estimator.fit(*arguments)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_a_failed_refit_leaves_the_fitted_model_whole():
    fitted = TreeClassifier().fit(X, Y)
    before = fitted.predict(X)
    with pytest.raises(ft.DataError):
        fitted.fit(np.eye(2), [0, None])
    assert (list(fitted.feature_names_in_), list(fitted.predict(X))) == (list(X), list(before))


def test_an_ignored_column_may_hold_anything(model):
    noted = X.assign(notes=[[]] * 240)
    assert TreeClassifier(ignore="notes").fit(noted, Y).tree_ == model.tree_


def test_without_scikit_learn_one_line_says_what_to_install():
    code = "import sys; sys.modules['sklearn'] = None; import foldtree.sklearn"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert 'pip install ".[sklearn]"' in done.stderr.splitlines()[-1]


def test_what_mypy_infers():
    check_types(
        """
        import foldtree as ft
        from foldtree.sklearn import TreeClassifier

        model = TreeClassifier(class_weight={"a": 2}).fit([["wet", 1.5]], ["a"])
        reveal_type(ft.leaves(model.tree_))  # is: tuple[Leaf[Hashable], ...]
        TreeClassifier(max_leaves="3")  # error: arg-type
        """
    )
