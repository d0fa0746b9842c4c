"""The rules of growth and the options of `build`, on tables small enough to work out by hand."""

import math
from itertools import product

import pytest

import foldtree as ft
from tests.examples import asked, column, leaf, table
from tests.strategies import Colour, conditions_in

CRITERIA = ["gini", "entropy", "gain_ratio"]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_golf_tree(build, criterion):
    def nested(split, below):
        return {
            split.feature: {
                b.condition.values[0]: one for b, one in zip(split.branches, below, strict=True)
            }
        }

    tree = build(ft.golf(), criterion=criterion)
    assert ft.fold(tree, leaf=lambda leaf: leaf.label, split=nested) == {
        "outlook": {
            "overcast": True,
            "sunny": {"windy": {False: True, True: False}},
            "rainy": {"humidity": {"normal": True, "high": False}},
        }
    }


def test_id3_on_random_samples_ends_in_majority_leaves(build):
    ties = 0
    for seed in range(40):
        samples = ft.random_samples(seed=seed)
        tree = build(samples, criterion="entropy", categorical=["0", "1"])
        assert ft.depth(tree) <= 2
        for sample in samples:
            labels = [other.label for other in samples if other.features == sample.features]
            ties += 2 * sum(labels) == len(labels)
            assert ft.predict(tree, sample.features).label == (2 * sum(labels) > len(labels))
    assert ties


@pytest.mark.parametrize("criterion", CRITERIA)
def test_xor_is_learned_beside_a_constant(build, criterion):
    tree = build(table("abba", a=[7] * 4, p=[0, 0, 1, 1], q=[0, 1, 0, 1]), criterion=criterion)
    assert ft.leaves(tree) == (leaf(a=1), leaf(b=1), leaf(b=1), leaf(a=1))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("heavy", [1, 1e3, 123456.7, 1e7 + 0.1, 1e9, 1e12])
def test_a_split_of_no_gain_survives_rounding_under_lopsided_weights(build, criterion, heavy):
    cells = list(product(range(7), repeat=2))
    samples = [ft.Sample({"p": p, "q": q}, p == q, 0.3 if p == q else heavy) for p, q in cells]
    tree = build(samples, criterion=criterion, categorical=["p", "q"])
    assert len(ft.leaves(tree)) == len(cells)


def test_rows_that_nothing_separates_share_a_leaf(build):
    tree = build(column([4, 4], "ba"))
    assert tree == leaf(a=1, b=1)
    assert (tree.label, tree.counts.probabilities) == ("a", {"a": 0.5, "b": 0.5})


def test_one_row_one_label_or_no_features_give_a_leaf(build):
    assert build(column([1], "a")) == leaf(a=1)
    assert build(column([1, 2, 3], "aaa")) == leaf(a=3)
    assert build([ft.Sample({}, "b"), ft.Sample({}, "a", 2)]) == leaf(a=2, b=1)


def test_a_split_is_kept_though_its_leaves_agree(build):
    tree = build(column([0, 0, 1, 1], "abab", [9, 1, 6, 4]))
    assert ft.leaves(tree) == (leaf(a=9, b=1), leaf(a=6, b=4))


def test_a_tied_vote_goes_to_the_first_label_in_order(build):
    assert build(column([1, 1], [Colour.AMBER, Colour.RED])).label is Colour.RED
    assert build(column([1, 1], [10, 9])).label == 9
    assert build(column([1, 1, 1], "abb", [0.3, 0.1, 0.2])).label == "a"


def test_a_tie_goes_to_the_first_feature_by_name(build):
    first = build(table("aabb", p=[1, 2, 3, 4], q=[1, 2, 3, 4]))
    assert first == build(table("aabb", q=[1, 2, 3, 4], p=[1, 2, 3, 4]))
    assert first.feature == "p"


@pytest.mark.parametrize(
    ("values", "labels", "conditions"),
    [
        ([1, 2, 3], "aba", ["x ≤ 1", "x > 1"]),
        ([1, 2, None], "aba", ["x ≤ 1 or missing", "x > 1"]),
        ([1, 2, None], "abb", ["x ≤ 1", "x > 1 or missing"]),
        ([1, 2, None], "aab", ["x is not missing", "x is missing"]),
        ([1, 2, None], "abc", ["x ≤ 1 or missing", "x > 1"]),
        ([1, 1, 2, None, None], "aabcc", ["x ≤ 1", "x > 1 or missing"]),
    ],
)
def test_missing_takes_the_better_side_and_ties_go_low_high_alone(
    build, values, labels, conditions
):
    assert asked(build(column(values, labels))) == conditions


def test_criterion_changes_the_question(build):
    # Isolating two rows removes more entropy, and a 7:2 to 3:8 division more Gini impurity.
    samples = table("aaabb", [4, 3, 3, 2, 8], p=[0, 1, 1, 1, 1], q=[0, 0, 1, 0, 1])
    assert build(samples).feature == "q"
    assert build(samples, criterion="entropy").feature == "p"


def test_the_gain_ratio_resists_a_feature_of_many_values(build):
    samples = table("aabb", id="pqrs", useful="uuvv")
    assert build(samples, criterion="entropy").feature == "id"
    assert build(samples, criterion="gain_ratio").feature == "useful"


def test_the_gain_ratio_passes_over_a_split_of_below_average_gain(build):
    samples = table("aaaabbbb", id="pqrstuvw", rare="uuuvvvvv")
    ratios = [ft.gain(samples, name, criterion="gain_ratio") for name in ("id", "rare")]
    assert ratios[0] < ratios[1]
    assert build(samples, criterion="gain_ratio").feature == "id"


def test_a_custom_criterion_is_given_the_votes():
    seen = []

    def impurity(counts):
        seen.append(counts)
        return ft.gini(counts)

    tree = ft.build(ft.golf(), criterion=impurity, class_weight="balanced")
    assert tree == ft.build(ft.golf(), class_weight="balanced")
    assert tree.votes in seen and tree.counts not in seen


@pytest.mark.parametrize("result", [math.nan, math.inf, None, "0"])
def test_a_custom_criterion_must_give_a_finite_number(result):
    with pytest.raises(ft.DataError, match=f"criterion gave {result!r}"):
        ft.build(ft.golf(), criterion=lambda _: result)


def test_subset_splits_make_two_groups_with_missing_as_a_value(build):
    samples = column(["p", "q", "r", "s", None], "ababb")
    assert len(build(samples).branches) == 5
    assert asked(build(samples, splits="subset")) == ["x is p or r", "x is q, s or missing"]


def test_categorical_turns_thresholds_into_categories(build):
    samples = column([10, 9, 11], "bab")
    assert asked(build(samples)) == ["x ≤ 9", "x > 9"]
    assert asked(build(samples, categorical=["x"])) == ["x is 9", "x is 10", "x is 11"]


@pytest.mark.parametrize("names", [["outlook"], "outlook", {"outlook"}])
def test_ignore_leaves_a_feature_out(build, names):
    used = {condition.feature for condition in conditions_in(build(ft.golf(), ignore=names))}
    assert used == {"humidity", "temp", "windy"}


@pytest.mark.parametrize(("limit", "depth"), [(0, 0), (1, 1), (2, 2), (9, 2), (None, 2)])
def test_max_depth(build, limit, depth):
    assert ft.depth(build(ft.golf(), max_depth=limit)) == depth


def test_min_leaf_moves_a_threshold_and_counts_weight(build):
    assert asked(build(column([1, 2, 3, 4], "abbb"), min_leaf=2)) == ["x ≤ 2", "x > 2"]
    assert asked(build(column([1, 2, 3, 4], "abbb", [2, 1, 1, 1]), min_leaf=2))[0] == "x ≤ 1"
    assert build(column([1, 2], "ab"), min_leaf=5) == leaf(a=1, b=1)


def test_min_leaf_sets_no_limit_by_default_and_forgives_rounding(build):
    assert asked(build(column([1, 2], "ab", [1e-9, 1e-9])))
    assert asked(build(column([1, 1, 2], "aab", [0.1, 0.7, 0.8]), min_leaf=0.8))


def test_values_lighter_than_min_leaf_join_the_heaviest_branch(build):
    tree = build(column(["p", "q", "r", None], "abab", [1, 2, 3, 1]), min_leaf=2)
    assert asked(tree) == ["x is p, r or missing", "x is q"]


def test_min_gain_is_measured_at_the_node_itself(build):
    samples = column([1, 2, 3], "abc", [98, 1, 1])  # The root gains 0.0294, and its child 0.5.
    assert ft.depth(build(samples, min_gain=0.0294)) == 2
    assert ft.depth(build(samples, min_gain=0.0295)) == 0


@pytest.mark.parametrize("class_weight", ["balanced", {"b": 24}, {"a": 0.5, "b": 12}])
def test_class_weight_changes_votes_and_labels_but_not_counts(build, class_weight):
    samples = column([0, 1, 1], "aab", [90, 6, 4])
    tree = build(samples, class_weight=class_weight)
    prediction = ft.predict(tree, {"x": 1})
    assert (prediction.label, prediction.counts.probabilities["b"]) == ("b", 0.4)
    assert dict(tree.votes) == pytest.approx({"a": 50, "b": 50})
    assert ft.predict(build(samples), {"x": 1}).label == "a"


def test_class_weight_steers_splits_and_knows_a_member_by_its_value(build):
    samples = column([1, 2, 3], [Colour.RED, Colour.GREEN, Colour.BLUE])
    assert asked(build(samples))[0] == "x ≤ 1"
    assert asked(build(samples, class_weight={"blue": 5}))[0] == "x ≤ 2"


def test_progress_rises_to_one(build):
    shares = []
    assert build(ft.golf(), progress=shares.append) == build(ft.golf())
    assert shares == sorted(shares) and 0 <= shares[0] < shares[-1] == 1


@pytest.mark.parametrize(
    ("option", "bad_values"),
    {
        "criterion": ["Gini", None, ["gini"]],
        "splits": ["binary", None],
        "engine": ["numpy", None],
        "categorical": [["nothing"], 3, None],
        "ignore": [["nothing"], 3],
        "max_depth": [-1, 1.5, True, "2"],
        "min_leaf": [-1, math.nan, math.inf, "2", None, 10**400],
        "min_gain": [-0.1, math.nan, None],
        "class_weight": ["even", [1, 2], {True: 0}, {True: -1}, {True: math.inf}, {"yes": 2}],
        "progress": [True],
    }.items(),
)
def test_a_bad_option_is_refused_by_name(build, option, bad_values):
    for value in bad_values:
        with pytest.raises(ft.DataError, match=f"^{option}"):
            build(ft.golf(), **{option: value})


def test_a_misspelt_feature_gets_a_suggestion(build):
    with pytest.raises(ft.DataError, match=r"'Outlok'.*Did you mean 'outlook'"):
        build(ft.golf(), ignore=["Outlok"])


def test_the_column_engine_refuses_a_custom_criterion():
    with pytest.raises(ft.DataError, match="needs the records engine"):
        ft.build(ft.golf(), criterion=ft.gini, engine="columns")
