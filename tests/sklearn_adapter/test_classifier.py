import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from joblib import parallel_config
from sklearn import clone, config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_classification
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.exceptions import InconsistentVersionWarning, NotFittedError
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

import foldtree as ft
from foldtree.sklearn import TreeClassifier
from tests.typing_support import check_types


def days(size=240):
    generator = np.random.default_rng(0)
    sky = generator.choice(np.array(["clear", "grey", "wet", None]), size)
    heat = generator.integers(0, 30, size) + 0.5
    frame = pd.DataFrame({"sky": sky, "heat": heat, "dice": generator.integers(1, 7, size)})
    frame.loc[::17, "heat"] = None
    is_fine = (sky == "clear") | ((sky == "grey") & (frame["heat"] > 15))
    return frame, np.where(is_fine ^ (generator.random(size) < 0.05), "walk", "read")


X, Y = days()
RELEASES = Path(__file__).parents[1] / "releases"


@pytest.fixture(scope="module")
def model():
    return TreeClassifier().fit(X, Y)


@pytest.mark.filterwarnings("ignore::foldtree.FoldtreeWarning")  # Some of the data leaks its label.
@estimator_checks.parametrize_with_checks(
    [TreeClassifier(), TreeClassifier(objective="probability")],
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


ORDER = ["wet", "grey", "clear"]


@pytest.mark.parametrize(
    ("ours", "learns"),
    [
        ({"max_leaves": 2}, None),
        ({"max_depth": 1}, None),
        ({"min_leaf": 70}, None),
        ({"class_weight": {"walk": 40}}, None),
        ({"categorical": [-2, "sky"]}, {"categorical": ["heat"]}),
        ({"ignore": np.array([1])}, {"ignore": ["heat"]}),
        ({"group": 0}, {"group": "sky"}),
        ({"monotone": {1: "read"}}, {"monotone": {"heat": "read"}}),
        ({"ordered": {0: ORDER}}, {"ordered": {"sky": ORDER}}),
    ],
    ids=str,
)
def test_every_parameter_reaches_learn(model, ours, learns):
    tree = ft.learn(ft.from_frame(X.assign(y=Y), label="y"), **learns or ours)
    assert TreeClassifier(**ours).fit(X, Y).tree_ == tree != model.tree_


def test_a_random_state_gives_the_seed():
    cells, labels = make_classification(200, 6, n_informative=4, flip_y=0.2, random_state=2)
    samples = [
        ft.Sample({f"x{at}": x for at, x in enumerate(row)}, y)
        for row, y in zip(cells, labels, strict=True)
    ]
    trees = [TreeClassifier(random_state=seed).fit(cells, labels).tree_ for seed in range(6)]
    assert trees == [ft.learn(samples, seed=seed) for seed in range(6)] and len(set(trees)) > 1
    state, twin = np.random.RandomState(1), np.random.RandomState(1)
    drawn = TreeClassifier(random_state=state).fit(cells, labels).tree_
    assert drawn == ft.learn(samples, seed=twin.randint(2**31 - 1))


def test_its_defaults_are_those_of_learn():
    defaults = TreeClassifier().get_params()
    defaults["seed"] = defaults.pop("random_state")
    assert defaults.pop("proba") == "votes"
    assert defaults.items() <= ft.learn.__kwdefaults__.items()


def test_the_probability_objective_keeps_a_split_that_changes_no_label():
    cells, labels = [[0]] * 400 + [[1]] * 100, [0] * 396 + [1] * 34 + [0] * 70
    fitted = TreeClassifier(objective="probability").fit(cells, labels)
    assert fitted.predict_proba([[0], [1]])[:, 1].tolist() == [0.01, 0.3]


def test_groups_may_be_a_column_or_come_beside_the_rows():
    draw = np.random.default_rng(0)
    patients = np.arange(60).repeat(8)
    frame = pd.DataFrame(draw.random((60, 3))[patients] + draw.random((480, 3)) / 1e4).add_prefix(
        "x"
    )
    labels = (frame["x0"] > 0.5) ^ (draw.random(60) < 0.2)[patients]
    beside = TreeClassifier().fit(frame, labels, groups=[f"p{one:02}" for one in patients])
    among = TreeClassifier(group="who").fit(
        frame.assign(who=[f"p{one:02}" for one in patients]), labels
    )
    assert beside.tree_ == among.tree_ and len(beside.predict(frame)) == 480
    assert (
        len(ft.leaves(beside.tree_)) < len(ft.leaves(TreeClassifier().fit(frame, labels).tree_)) / 2
    )
    with pytest.raises(ft.DataError, match="Give fit no groups"):
        TreeClassifier(group=0).fit(frame, labels, groups=patients)


def test_routed_groups_reach_fit_only_when_asked_for():
    options = {"cv": GroupKFold(2), "params": {"groups": X["dice"]}, "error_score": "raise"}
    with config_context(enable_metadata_routing=True):
        assert cross_val_score(TreeClassifier(group="dice"), X, Y, **options).min() > 0.8
        with pytest.raises(ft.DataError, match="Give fit no groups"):
            cross_val_score(
                TreeClassifier(group="dice").set_fit_request(groups=True), X, Y, **options
            )


def test_categorical_columns_are_read_as_they_are_declared():
    shops = pd.DataFrame({"shop": pd.Categorical([7, 12, 40] * 20)})
    fitted = TreeClassifier().fit(shops, [*"aba"] * 20)
    assert "shop is 7 or 40" in ft.to_text(fitted.tree_)
    assert fitted.predict(shops[:3]).tolist() == [*"aba"]
    order = ["low", "fair", "good", "top"]
    grades = pd.DataFrame({"grade": pd.Categorical(order[:3] * 20, order, ordered=True)})
    fitted = TreeClassifier(monotone={"grade": "b"}).fit(grades, [*"abb"] * 20)
    assert ft.predict(fitted.tree_, {"grade": "top"}).label == "b"
    both = pd.concat([shops, grades, pd.cut(X["heat"][:60], 3)], axis=1)
    only_heat = TreeClassifier(ignore=["shop", "grade"]).fit(both, X["heat"][:60] > 20)
    assert only_heat.tree_.feature == "heat" and only_heat.score(both, X["heat"][:60] > 20) > 0.9


def test_a_column_of_the_wrong_kind_is_named(model):
    with pytest.warns(ft.FoldtreeWarning, match="'heat'") as caught:
        model.predict(X.assign(heat=X["heat"].astype(str)))
    assert len(caught) == 1


def test_a_share_for_min_leaf_is_pointed_out():
    with pytest.warns(ft.FoldtreeWarning, match="min_leaf=0.05 is a number of rows.*min_leaf=12"):
        TreeClassifier(min_leaf=0.05).fit(X, Y)


@pytest.mark.parametrize(
    "together",
    [
        lambda tree: BaggingClassifier(tree, n_estimators=5, random_state=0),
        lambda tree: VotingClassifier([("a", tree), ("b", tree)], voting="soft"),
    ],
    ids=["bagging", "soft voting"],
)
def test_class_weights_give_an_ensemble_the_recall_that_scikit_learns_tree_does(together):
    draw = np.random.default_rng(0)
    cells = draw.random((3000, 3))
    labels = draw.random(3000) < np.where(cells[:, 0] > 0.8, 0.2, 0.0125)

    def recall(tree):
        fitted = together(tree).fit(cells[:1500], labels[:1500])
        return recall_score(labels[1500:], fitted.predict(cells[1500:]))

    options = {"class_weight": "balanced", "max_depth": 2}
    theirs = recall(DecisionTreeClassifier(**options, random_state=0))
    assert recall(TreeClassifier(**options)) > theirs - 0.05 > 0.5
    assert recall(TreeClassifier(**options, proba="counts")) < 0.1


ENSEMBLES = {
    "alone": lambda tree: tree,
    "bagging": lambda tree: BaggingClassifier(tree, n_estimators=2, random_state=0),
    "voting": lambda tree: VotingClassifier([("a", make_pipeline(tree))], voting="soft"),
    "nested": lambda tree: ENSEMBLES["voting"](ENSEMBLES["bagging"](tree)),
    "stacking": lambda tree: StackingClassifier([("a", tree)], cv=2),
    "boosting": lambda tree: AdaBoostClassifier(tree, n_estimators=1, random_state=0),
}
STEPS = np.arange(2).repeat(30)


@pytest.mark.parametrize("together", ENSEMBLES)
@pytest.mark.parametrize("labels", [(1, 2), (0, 1), ("no", "yes")], ids=str)
@pytest.mark.filterwarnings("ignore:.*repeats the label")
def test_monotone_means_the_same_label_in_an_ensemble(together, labels):
    # The first label grows more likely with the feature, so only a rule that says so lets it split.
    for way in (labels[0], "down"):
        model = ENSEMBLES[together](TreeClassifier(monotone={0: way}))
        model.fit(STEPS[:, None], np.array(labels)[1 - STEPS])
        assert tuple(model.predict([[1], [0]])) == labels


@pytest.mark.filterwarnings("ignore::foldtree.FoldtreeWarning")  # The data run against the rule.
@pytest.mark.parametrize("way", [2, "up"])
def test_monotone_binds_in_an_ensemble(way):
    model = ENSEMBLES["voting"](TreeClassifier(monotone={0: way})).fit(STEPS[:, None], 2 - STEPS)
    assert model.predict_proba([[0], [1]]).tolist() == [[0.5, 0.5]] * 2


@pytest.mark.filterwarnings("ignore:.*repeats the label")
def test_a_label_that_may_have_been_renumbered_is_refused():
    def voting(way):
        return VotingClassifier(
            [(name, TreeClassifier(monotone={0: way})) for name in "ab"], n_jobs=2
        )

    with parallel_config("threading"):
        assert voting("down").fit(STEPS[:, None], 2 - STEPS).predict([[1]]) == 1
        with pytest.raises(ft.DataError, match="hides the labels"):
            voting(1).fit(STEPS[:, None], 2 - STEPS)
    with pytest.raises(ft.DataError, match="For two labels"):
        TreeClassifier(monotone={0: "up"}).fit([[0], [1], [2]], [0, 1, 2])
    for tree in (TreeClassifier, DecisionTreeClassifier):
        with pytest.raises(ValueError, match="class_weight"):
            ENSEMBLES["bagging"](tree(class_weight={1: 1, 2: 5})).fit(STEPS[:, None], 2 - STEPS)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_pickle_with_the_parameter_engine_is_cloned_and_refitted(release):
    stored = pickle.loads((RELEASES / release / "values.pickle").read_bytes())
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        old = pickle.loads(stored["classifier"])
    assert "engine" in vars(old) and "engine" not in old.get_params()
    assert clone(old).fit(X, Y).tree_ == old.fit(X, Y).tree_
    assert old.tree_ == TreeClassifier(max_depth=2).fit(X, Y).tree_


def test_class_weight_may_name_a_label_that_a_bootstrap_or_a_fold_lacks():
    cells, labels = np.arange(40)[:, None] % 7, np.array([0, 1] * 19 + [0, 2])
    bag = BaggingClassifier(TreeClassifier(class_weight={2: 5}), n_estimators=8, random_state=0)
    assert any(2 not in one.tree_.counts for one in bag.fit(cells, labels).estimators_)
    TreeClassifier(class_weight={0: 1, 1: 1, 2: 5}).fit(cells[:-1], labels[:-1])
    with pytest.raises(ft.DataError, match="'wallk'"):
        TreeClassifier(class_weight={"wallk": 2}).fit(X, Y)


def test_class_weights_steer_predict_and_can_leave_the_probabilities_true():
    cells, labels = [[0]] * 90 + [[1]] * 10, ["a"] * 96 + ["b"] * 4
    fitted = TreeClassifier(class_weight="balanced", proba="counts").fit(cells, labels)
    assert fitted.predict([[1]]).tolist() == ["b"]
    assert fitted.predict_proba([[1]]).tolist() == [[0.6, 0.4]]
    shares = fitted.set_params(proba="votes").predict_proba([[1]])
    assert shares[0] == pytest.approx([1 / 17, 16 / 17])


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
        ({"proba": "weighted"}, (X, Y), "proba must be one of 'counts', 'votes'"),
        ({"objective": "auc"}, (X, Y), "objective must be one of"),
        ({"monotone": [1, 0, 0]}, (X, Y), "monotone takes a dict"),
        ({"group": ["sky", "dice"]}, (X, Y), "group takes one column"),
        ({"max_leaves": 0}, (X, Y), "max_leaves must be"),
    ],
)
def test_bad_input_is_refused_and_leaves_it_unfitted(options, arguments, message):
    estimator = TreeClassifier(**options)
    with pytest.raises(ft.DataError, match=message):
        estimator.fit(*arguments)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_groups_must_have_a_value_for_each_row():
    with pytest.raises(ft.DataError, match="groups has the shape"):
        TreeClassifier().fit(X, Y, groups=[1, 2])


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
