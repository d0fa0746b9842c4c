"""`learn` finds what is there, stops where the noise starts, and honours its options."""

from itertools import product
from random import Random

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
from foldtree._core.tree import nodes, subtrees
from tests.examples import asked
from tests.grow.test_engines import varied_table
from tests.pruning_support import size, tallied
from tests.strategies import problems

ignoring_suspects = pytest.mark.filterwarnings("ignore::foldtree.FoldtreeWarning")


def drawn(rule, rows=400, *, noise=0.0, seed=0, weight=1):
    """Label random records by a rule, and then flip some of the labels."""
    draw = Random(seed)
    records = [
        {
            "p": draw.random() < 0.5,
            "q": draw.random() < 0.5,
            "u": draw.random(),
            "v": draw.random(),
            "w": draw.gauss(0, 1),
            "hue": draw.choice(["red", "green", "blue", "grey"]),
        }
        for _ in range(rows)
    ]
    return [ft.Sample(one, rule(one) ^ (draw.random() < noise), weight) for one in records]


def red_or_high(record):
    return record["hue"] == "red" or record["u"] > 0.7


def features_of(tree):
    return {node.feature for node in nodes(tree) if isinstance(node, ft.Split)}


def accuracy(tree, rule):
    return ft.evaluate(tree, drawn(rule, 2000, seed=-1000)).accuracy


@pytest.mark.parametrize("weight", [1, 50])
@pytest.mark.parametrize("seed", range(3))
def test_finds_the_rule_under_the_noise(seed, weight):
    tree = ft.learn(drawn(red_or_high, 800, noise=0.15, seed=seed, weight=weight))
    assert (size(tree), features_of(tree)) == (3, {"hue", "u"})
    assert accuracy(tree, red_or_high) > 0.97


@pytest.mark.parametrize("lucky", [0, 299])
def test_missing_rows_give_no_cover_to_a_threshold_that_shaves_an_end(lucky):
    present = [ft.Sample({"x": x}, x == lucky) for x in range(300)]
    tree = ft.learn(present + [ft.Sample({"x": None}, True)] * 100)
    assert asked(tree) == [
        "x is not missing",
        "x is missing",
    ]


def test_noise_alone_mostly_gives_a_leaf():
    trees = [ft.learn(drawn(lambda _: False, noise=0.3, seed=seed)) for seed in range(5)]
    assert sorted(map(size, trees))[:4] == [1] * 4


XORS = {
    "flags": lambda one: one["p"] ^ one["q"],
    "numbers": lambda one: (one["u"] > 0.5) ^ (one["v"] > 0.5),
    "mixed": lambda one: (one["hue"] in ("red", "blue")) ^ (one["w"] > 0),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", XORS)
def test_finds_xor_among_other_features(kind, seed):
    tree = ft.learn(drawn(XORS[kind], seed=seed))
    assert size(tree) <= 6
    assert accuracy(tree, XORS[kind]) > 0.96


def test_xor_respects_the_limits():
    samples = drawn(XORS["numbers"], 150, noise=0.05)
    tree = ft.learn(samples, max_depth=2, class_weight={True: 1.5})
    assert (ft.depth(tree), features_of(tree), tree.counts.total) == (2, {"u", "v"}, 150)
    assert ft.learn(samples[::-1], max_depth=2, class_weight={True: 1.5}) == tree
    assert ft.depth(ft.learn(samples, max_depth=1)) <= 1


def test_finds_xor_in_more_rows_than_it_probes():
    assert accuracy(ft.learn(drawn(XORS["numbers"], 5000), max_leaves=4), XORS["numbers"]) > 0.995


def test_a_rare_label_is_worth_its_leaves():
    def corner(record):
        return record["u"] > 0.8 and record["v"] > 0.8 and record["hue"] == "red"

    assert features_of(ft.learn(drawn(corner, 4000))) == {"u", "v", "hue"}


def test_a_feature_with_many_categories_does_not_win_by_luck():
    draw = Random(0)
    samples = [
        ft.Sample({**one.features, "zip": f"z{draw.randrange(150)}"}, one.label)
        for one in drawn(red_or_high, noise=0.2)
    ]
    assert ft.build(samples, splits="subset").feature == "zip"
    assert features_of(ft.learn(samples, categorical=["zip"])) == {"hue", "u"}


def test_finds_perfectly_even_xor():
    rows = [(a, b) for a, b in product([0, 1], repeat=2)] * 100
    tree = ft.learn(ft.Sample({"a": a, "b": b, "same": 1}, a ^ b) for a, b in rows)
    assert [len(leaf.counts) for leaf in ft.leaves(tree)] == [1] * 4


def test_fourteen_rows_give_the_textbook_tree():
    assert ft.learn(ft.golf()) == ft.build(ft.golf())


@pytest.mark.parametrize("rows", [1, 2, 29, 30])
def test_one_label_gives_a_leaf(rows):
    assert ft.learn(drawn(lambda _: True, rows)).counts == ft.Counts({True: rows})


def test_a_label_with_one_row():
    samples = [ft.Sample(one.features, str(one.label)) for one in drawn(red_or_high)]
    tree = ft.learn([*samples, ft.Sample(samples[0].features, "rare")])
    assert (size(tree), tree.counts["rare"]) == (3, 1)


def test_a_table_of_counts_is_not_dealt_into_folds():
    cells = {"a": {"no": 900, "yes": 100}, "b": {"no": 200, "yes": 700}, "c": {"no": 50, "yes": 9}}
    cells |= {f"d{at}": {"no": 40 + at, "yes": 3} for at in range(15)}
    tree = ft.learn(tallied(cells))
    assert (size(tree), ft.best_guess(ft.predict(tree, {"x": "b"}))) == (2, "yes")


def test_class_weights_steer_the_size_and_leave_counts_true():
    draw = Random(0)
    rows = [
        (x, draw.random() < (0.3 if x > 0.8 else 0.02))
        for x in (draw.random() for _ in range(2000))
    ]
    samples = [ft.Sample({"x": x}, label) for x, label in rows]
    with pytest.warns(ft.FoldtreeWarning, match="depends on 'x'.*objective='probability'"):
        assert size(ft.learn(samples)) == 1
    result = ft.predict(ft.learn(samples, class_weight="balanced"), {"x": 0.9})
    assert result.label is True
    assert 0.25 < result.counts.probabilities[True] < 0.35


@pytest.mark.parametrize("seed", [1, 3, 5])
def test_each_further_leaf_allowed_fits_the_samples_no_worse(seed):
    samples = drawn(lambda one: one["u"] + one["v"] + one["w"] / 3 > 1, seed=seed)
    trees = [ft.learn(samples, max_leaves=limit) for limit in range(1, 8)]
    scores = [ft.evaluate(tree, samples).accuracy for tree in trees]
    assert all(size(tree) <= limit for limit, tree in enumerate(trees, 1))
    assert scores == sorted(scores) and scores[-1] > scores[1] + 0.03
    assert ft.learn(samples, max_leaves=400) == ft.learn(samples)


def test_limits_and_feature_options():
    samples = drawn(red_or_high)
    assert ft.depth(ft.learn(samples, max_depth=1)) == 1
    assert min(leaf.counts.total for leaf in ft.leaves(ft.learn(samples, min_leaf=120))) >= 120
    assert "hue" not in features_of(ft.learn(samples, ignore=["hue"]))
    digits = [ft.Sample({"x": at % 6}, at % 2) for at in range(120)]
    assert (size(ft.learn(digits)), size(ft.learn(digits, categorical=["x"]))) == (6, 2)


def test_the_seed_deals_the_folds():
    samples = drawn(lambda one: one["u"] + one["v"] + one["w"] / 3 > 1, 100, noise=0.15)
    assert ft.learn(samples, seed=3) == ft.learn(samples, seed=3)
    assert len({ft.learn(samples, seed=seed) for seed in range(10)}) > 1


def test_progress_rises_to_one():
    shares = []
    ft.learn(drawn(red_or_high, 60), progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] >= 0 and shares[-1] == 1 and len(set(shares)) > 2


@pytest.mark.parametrize("bad", [{"max_leaves": 0}, {"seed": 0.5}, {"ignore": ["hew"]}])
def test_a_bad_option_is_refused_by_name(bad):
    with pytest.raises(ft.DataError, match=next(iter(bad))):
        ft.learn(drawn(red_or_high, 10), **bad)


def test_equal_weights_of_any_scale_change_no_question():
    trees = [ft.learn(drawn(red_or_high, noise=0.1, weight=one)) for one in (1, 1 / 400, 900)]
    assert asked(trees[0]) == asked(trees[1]) == asked(trees[2]) != []


@ignoring_suspects
@pytest.mark.parametrize("seed", range(4))
def test_order_and_container_change_nothing(seed):
    samples = [
        ft.Sample(one.features, one.label, 1 + seed % 2 * one.label)
        for one in varied_table(seed)[:80]
    ]
    class_weight = "balanced" if seed % 3 == 0 else None
    tree = ft.learn(samples, class_weight=class_weight)
    rows = [
        dict(reversed([*one.features.items(), ("y", one.label), ("n", one.weight)]))
        for one in Random(0).sample(samples, len(samples))
    ]
    shuffled = ft.from_frame(pd.DataFrame(rows), label="y", weight="n")
    assert ft.learn(shuffled, class_weight=class_weight) == tree


@ignoring_suspects
@settings(max_examples=settings().max_examples // 3)
@given(problems(weighted="any", max_rows=45), st.sampled_from([None, 2, 3]))
def test_any_table_gives_one_tree_whose_splits_all_matter(problem, max_leaves):
    samples, options = problem
    options = {name: options[name] for name in options.keys() - {"criterion", "splits", "min_gain"}}
    tree = ft.learn(samples, max_leaves=max_leaves, **options)
    assert ft.learn(samples[::-1], max_leaves=max_leaves, **options) == tree
    assert size(tree) <= (max_leaves or len(samples))
    for node in filter(subtrees, nodes(tree)):
        assert len({one.label for one in nodes(node)}) > 1
