"""A converted tree answers as scikit-learn does, on every row."""

import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

import foldtree as ft
from foldtree.sklearn import from_sklearn
from tests.strategies import conditions_in, probes


def check(model, frame):
    tree, expected = from_sklearn(model), model.predict(frame).tolist()
    found = ft.predict_many(tree, frame)
    assert list(found.best_guesses) == expected
    assert all(isinstance(one, ft.Predicted) for one in found)
    assert [ft.predict(tree, row).label for row in frame.to_dict("records")] == expected
    votes = [ft.leaves(tree)[one.leaf].votes.probabilities for one in found]
    shares = [[one[label] for label in model.classes_] for one in votes]
    np.testing.assert_allclose(shares, model.predict_proba(frame), atol=1e-12)
    assert ft.from_json(ft.to_json(tree)) == tree
    return tree


def shops(size=400):
    draw = np.random.default_rng(0)
    towns = np.array(["Oslo", "Rome", "Bern", "Riga", "Cork", np.nan], object)
    frame = pd.DataFrame(
        {
            "town": draw.choice(towns, size, p=[0.3, 0.3, 0.2, 0.03, 0.02, 0.15]),
            "spend": np.where(draw.random(size) < 0.1, np.nan, draw.random(size) * 100),
            "shop": draw.choice([7, 12, 40], size),
            "visits": draw.integers(0, 9, size),
            "plan": draw.choice(["basic", "plus"], size),
            "member": draw.random(size) < 0.5,
        }
    )
    return frame, draw.choice(["a", "b", "c"], size, p=[0.6, 0.3, 0.1])


X, Y = shops()
NUMBERS = X[["spend", "visits", "member"]]


def test_it_compares_in_32_bits():
    tree = from_sklearn(DecisionTreeClassifier().fit([[1], [2]], ["a", "b"]))
    assert [ft.predict(tree, {"x0": x}).label for x in (1.5, 1.50000001, 1.5000001)] == [*"aab"]


@settings(max_examples=40)
@given(
    st.lists(st.floats(-1e30, 1e30) | st.just(math.nan), min_size=2, max_size=8),
    st.sampled_from([DecisionTreeClassifier, ExtraTreeClassifier]),
)
def test_at_and_beside_every_threshold(values, kind):
    labels = [at % 3 for at in range(len(values))]
    model = kind(random_state=0).fit(pd.DataFrame({"x": values}), labels)
    near = map(float, probes(from_sklearn(model)).get("x", []))
    theirs = model.tree_.threshold[np.isfinite(model.tree_.threshold)]
    check(model, pd.DataFrame({"x": [*values, *near, *theirs, math.nan]}))


@pytest.mark.parametrize("start", [2**24, 2**40, 2**60])
def test_large_ints(start):
    step = start >> 23
    model = DecisionTreeClassifier().fit(
        pd.DataFrame({"x": start + step * np.arange(4)}), [*"abab"]
    )
    near = [start + step * half // 2 + by for half in range(8) for by in (-1, 0, 1)]
    tree = from_sklearn(model)
    found = [ft.predict(tree, {"x": one}).label for one in near]
    assert found == model.predict(pd.DataFrame({"x": near})).tolist()


def test_missing_values_go_its_way_even_if_training_had_none():
    model = DecisionTreeClassifier(random_state=0).fit(NUMBERS, Y)
    check(model, NUMBERS)
    tree = check(model, NUMBERS.assign(visits=np.nan))
    assert tree.counts == ft.Counts(pd.Series(Y).value_counts().to_dict())
    assert len(ft.leaves(tree)) == model.get_n_leaves() and "manual" not in ft.to_json(tree)


@pytest.mark.parametrize("weights", ["balanced", {"c": 7.3, "b": 0.4}])
def test_class_weights_become_votes_and_the_counts_stay_true(weights):
    model = DecisionTreeClassifier(class_weight=weights, max_depth=4, random_state=0)
    tree = check(model.fit(NUMBERS, Y), NUMBERS)
    counted = ft.recount(tree, ft.from_frame(NUMBERS.assign(y=Y), label="y"))
    assert [one.counts for one in ft.leaves(tree)] == [one.counts for one in ft.leaves(counted)]
    assert tree.votes != tree.counts


def test_sample_weights_count_as_rows():
    model = DecisionTreeClassifier(class_weight={"a": 3}).fit([[0], [1]], [*"ab"], [2, 0.5])
    tree = from_sklearn(model)
    assert (dict(tree.counts), dict(tree.votes)) == ({"a": 2, "b": 0.5}, {"a": 6, "b": 0.5})


@pytest.mark.parametrize(
    ("options", "labels", "weights"),
    [
        ({"class_weight": "balanced", "max_depth": 4}, Y, np.linspace(1, 2, len(Y))),
        ({"class_weight": "balanced", "max_depth": 1}, Y, None),
        ({"monotonic_cst": [1, 1, 0]}, (Y == "a") | (X["spend"] + 9 * X["visits"] > 100), None),
    ],
    ids=["two kinds of weight", "fewer leaves than labels", "monotone"],
)
def test_shares_that_are_not_counts_are_never_passed_off_as_counts(options, labels, weights):
    frame = NUMBERS.fillna(0)
    model = DecisionTreeClassifier(**options, random_state=0).fit(frame, labels, weights)
    with pytest.warns(ft.FoldtreeWarning, match="no counts. Use recount"):
        tree = check(model, frame)
    assert not any(one.counts for one in ft.leaves(tree))
    assert ft.to_text(tree) and ft.to_svg(tree)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"drop": "first"},
        {"drop": "if_binary", "handle_unknown": "ignore"},
        {"min_frequency": 20, "handle_unknown": "infrequent_if_exist"},
        {"max_categories": 2, "drop": "first"},
        {"min_frequency": 20, "drop": ["Rome", 40, "plus"]},
        {"categories": [["Rome", "Oslo"], [7, 12, 99], ["plus"]], "handle_unknown": "ignore"},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:Found unknown categories")
def test_behind_a_one_hot_encoder(options):
    encoder = OneHotEncoder(**options, sparse_output=False)
    columns = make_column_transformer((encoder, ["town", "shop", "plan"]), remainder="passthrough")
    model = make_pipeline(columns, DecisionTreeClassifier(random_state=0)).fit(X, Y)
    known = X.query("town == 'Rome' and shop == 7 and plan == 'plus'")
    tree = check(model, known if "categories" in options else X)
    assert {one.feature for one in conditions_in(tree)} == set(X)
    if options.get("handle_unknown"):
        check(model, known.assign(plan=None))
        check(model, X.assign(town="Lund", shop=X["shop"].replace(7, 8)))
    else:
        assert ft.Unseen in set(map(type, ft.predict_many(tree, X.assign(town="Lund"))))


def test_a_missing_category_that_training_lacked_joins_the_rare_ones():
    frame = X[["town"]].fillna("Oslo")
    encoder = OneHotEncoder(min_frequency=30, handle_unknown="infrequent_if_exist")
    labels = frame["town"].isin(["Riga", "Cork"])
    model = make_pipeline(encoder, DecisionTreeClassifier()).fit(frame, labels)
    tree = check(model, X[["town"]])
    assert [ft.predict(tree, {"town": one}).label for one in ("Lund", None)] == [True, True]


def test_a_converted_tree_takes_new_categories_in_sql_too():
    frame = X[["town", "plan"]]
    encoder = OneHotEncoder(handle_unknown="ignore")
    model = make_pipeline(encoder, DecisionTreeClassifier(random_state=0)).fit(frame, Y)
    new = frame.replace({"Oslo": "Lund", "plus": "gold"})
    sql = ft.to_sql(from_sklearn(model), dialect="polars", fallback=False)
    assert pl.from_pandas(new).select(pl.sql_expr(sql)).to_series().to_list() == [
        *model.predict(new)
    ]


@pytest.mark.parametrize(
    "chosen",
    [
        ["town", "plan"],
        [0, 4],
        slice(0, 5, 4),
        make_column_selector("town|plan"),
        X.columns.isin(["town", "plan"]),
    ],
    ids=["names", "positions", "slice", "selector", "mask"],
)
def test_every_way_of_choosing_columns(chosen):
    columns = make_column_transformer(
        ("passthrough", ["visits"]),
        ("drop", ["spend"]),
        (make_pipeline(OneHotEncoder()), chosen),
        (OneHotEncoder(), []),
    )
    model = make_pipeline(columns, "passthrough", DecisionTreeClassifier(random_state=0))
    check(model.fit(X, Y), X)
    check(model.set_output(transform="default").fit(X, Y), X)


def test_the_columns_of_an_array_are_numbered():
    cells = X[["visits", "plan"]].to_numpy()
    columns = make_column_transformer((OneHotEncoder(), [1]), remainder="passthrough")
    model = make_pipeline(columns, DecisionTreeClassifier()).fit(cells, Y)
    found = ft.predict_many(from_sklearn(model), [{"x0": a, "x1": b} for a, b in cells])
    assert list(found.best_guesses) == model.predict(cells).tolist()


def test_a_deep_tree():
    frame = pd.DataFrame({"x": range(1200)})
    tree = from_sklearn(DecisionTreeClassifier().fit(frame, [0, 1] * 600))
    assert ft.depth(tree) > 1000 and ft.predict_many(tree, frame).best_guesses == (0, 1) * 600


def fitted(*steps, cells=((0,), (1,)), labels=(0, 1)):
    return make_pipeline(*steps).fit(np.array(cells), labels)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("tree.pickle", "Expected a DecisionTreeClassifier"),
        (fitted(DecisionTreeRegressor()), "not DecisionTreeRegressor"),
        (DecisionTreeClassifier(), "not fitted"),
        (make_pipeline(OneHotEncoder(), fitted(DecisionTreeClassifier())), "OneHot.*not fitted"),
        (fitted(DecisionTreeClassifier(), labels=[[0, 1], [1, 0]]), "2 targets"),
        (fitted(StandardScaler(), DecisionTreeClassifier()), "through StandardScaler"),
        (
            fitted(OneHotEncoder(), DecisionTreeClassifier(), cells=[[None], [math.nan]]),
            "None from NaN",
        ),
    ],
    ids=range(7),
)
def test_refusals(model, message):
    with pytest.raises(ft.DataError, match=message):
        from_sklearn(model)


def test_a_split_that_sets_missing_apart_reads_so():
    model = DecisionTreeClassifier().fit([[6], [7], [math.nan]], ["a", "a", "b"])
    assert ft.to_text(from_sklearn(model)).splitlines() == [
        "x0 is not missing → a (2 of 2)",
        "x0 is missing → b (1 of 1)",
    ]


native = pytest.mark.skipif(
    "categorical_features" not in DecisionTreeClassifier().get_params(),
    reason="Trees split on categories from scikit-learn 1.10.",
)


@native
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, ExtraTreeClassifier])
@pytest.mark.parametrize("chosen", [["town", "shop", "plan", "member"], "from_dtype"], ids=str)
def test_native_categorical_splits(kind, chosen):
    types = {"town": "category", "shop": pd.CategoricalDtype([40, 7, 12]), "plan": "category"}
    frame = X.astype(types) if chosen == "from_dtype" else X
    model = kind(categorical_features=chosen, random_state=0).fit(frame, Y == "a")
    tree = check(model, frame)
    assert {one.feature for one in conditions_in(tree) if type(one) is not ft.Between} >= set(types)
    check(model, frame.assign(shop=np.nan))
    check(model, frame.assign(shop=8, town=X["town"].replace("Oslo", "Lund")))


@native
def test_native_categories_with_none_for_missing():
    def fit(*cells):
        frame = pd.DataFrame({"x": pd.Series(cells, dtype=object)})
        return DecisionTreeClassifier(categorical_features=[0]).fit(frame, [0, 0, 1]), frame

    check(*fit("a", "b", None))
    with pytest.raises(ft.DataError, match="None from NaN"):
        from_sklearn(fit("a", math.nan, None)[0])


@native
def test_native_categories_of_a_one_hot_column_are_refused():
    steps = OneHotEncoder(sparse_output=False), DecisionTreeClassifier(categorical_features=[0, 1])
    with pytest.raises(ft.DataError, match="Node 0"):
        from_sklearn(fitted(*steps))


@pytest.mark.parametrize(
    ("field", "value"),
    [("threshold", -math.inf), ("threshold", math.nan), ("split_kind", 3), ("slope", 1)],
)
def test_a_node_of_an_unknown_kind_is_refused(field, value):
    model = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    own = model.tree_.__getstate__()["nodes"]
    names = [name for name in own.dtype.names if own[name].ndim == 1 and name != field]
    nodes = np.rec.fromarrays([*(own[one] for one in names), [value] * 3], names=[*names, field])
    public = {name: getattr(model.tree_, name) for name in dir(model.tree_) if name[0] != "_"}
    model.tree_ = SimpleNamespace(**public, __getstate__=lambda: {"nodes": nodes})
    with pytest.raises(ft.DataError, match="Node 0 of the tree"):
        from_sklearn(model)
