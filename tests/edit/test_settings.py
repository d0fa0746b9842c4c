"""A tree keeps its owner's rules through edits, retraining, saving and pickling."""

import pickle
from enum import Enum
from pathlib import Path
from random import Random

import attrs
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
from foldtree import regression as rt
from tests.learn.support import GRADES, bumpy, falls, features_of, size

pytestmark = pytest.mark.filterwarnings("ignore::foldtree.FoldtreeWarning")


def payments(*rows):
    return [
        ft.Sample({"channel": channel}, label)
        for channel, fraud, fine in rows
        for label in ["fraud"] * fraud + ["fine"] * fine
    ]


PAYMENTS = payments(("app", 10, 390), ("phone", 30, 70), ("web", 60, 40))
POLICIES = {"costs": {("fraud", "fine"): 5}, "recall": {"fraud": 0.9}}
STEPS = {
    "recount": lambda tree, rows: ft.recount(tree, rows),
    "prune": lambda tree, _: ft.prune(tree),
    "prune_on": ft.prune_on,
    "simplify": lambda tree, _: ft.simplify(tree),
    "previous": lambda tree, rows: ft.learn(rows, previous=tree),
    "start": lambda tree, rows: ft.learn(rows, start=tree),
    "file": lambda tree, _: ft.from_json(ft.to_json(tree)),
    "pickle": lambda tree, _: pickle.loads(pickle.dumps(tree)),
}


def guess(tree, **record):
    return ft.best_guess(ft.predict(tree, record))


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("policy", POLICIES)
def test_a_policy_outlasts_every_step(policy, step):
    tree = ft.relabel(ft.build(PAYMENTS), **{policy: POLICIES[policy]})
    after = STEPS[step](tree, PAYMENTS + payments(("phone", 0, 1)))
    answers = [guess(after, channel=one) for one in ("app", "phone", "web")]
    assert answers == ["fine", "fraud", "fraud"]
    assert getattr(ft.settings(after), policy) == POLICIES[policy]


def test_pruning_keeps_the_recall():
    samples = bumpy("label", 3, 600)
    tree = ft.relabel(ft.build(samples, max_depth=6, splits="subset"), recall={"no": 0.99})
    pruned = ft.prune(tree, leaf_cost=50)
    assert size(pruned) < size(tree) and ft.evaluate(pruned, samples).recall["no"] >= 0.99


def test_retraining_uses_the_old_options_unless_one_is_given():
    samples = bumpy("label", 0, 400)
    options = {"ignore": ["z"], "max_leaves": 3, "monotone": {"x": "yes"}, "min_leaf": 20}
    tree = ft.learn(samples, objective="probability", class_weight={"no": 2}, **options)
    again = ft.learn(bumpy("label", 1, 400), previous=tree)
    assert ft.settings(again) == ft.settings(tree)
    assert size(again) <= 3 and "z" not in features_of(again) and again.votes != again.counts
    freed = ft.learn(samples, previous=tree, ignore=(), max_leaves=None)
    assert ft.settings(freed) == attrs.evolve(ft.settings(tree), ignore=(), max_leaves=None)
    below = ft.learn(samples, start=tree)
    assert size(below) > 3 and "z" not in features_of(below)


def test_an_ignored_feature_stays_ignored_after_a_month_without_it():
    def month(**more):
        return [ft.Sample({"x": x % 7, **dict.fromkeys(more, x % 2)}, x % 2) for x in range(200)]

    tree = ft.learn(month(), previous=ft.learn(month(sex=1), ignore=["sex"]))
    assert not features_of(ft.learn(month(Sex=1), previous=tree)) & {"Sex"}


def test_the_questions_of_start_stay_through_retraining():
    samples = [ft.Sample({"age": x % 50, "income": x % 11}, x % 11 > 4) for x in range(550)]
    tree = ft.from_json(ft.to_json(ft.learn(samples, start=ft.ask(samples, "age", 25))))
    with pytest.raises(ft.DataError, match="must stay"):
        ft.learn(samples, previous=tree, ignore=["age"])
    assert ft.learn(samples, previous=tree, max_leaves=2).feature == "age"
    assert ft.learn(samples, previous=tree, start=None, ignore=["age"]).feature == "income"


def test_an_edit_against_a_monotone_rule_is_refused():
    rising = [ft.Sample({"x": x}, "good" if x >= 30 else "bad") for x in range(60)] * 3
    tree = ft.learn(rising, monotone={"x": "good"})
    falling = [ft.Sample({"x": 59 - one.features["x"]}, one.label) for one in rising]
    with pytest.raises(ft.DataError, match=r"monotone={'x': 'good'}.*learn again"):
        ft.recount(tree, falling)
    with pytest.raises(ft.DataError, match="monotone"):
        ft.override(ft.override(tree, leaf=0, label="good"), leaf=1, label="bad")
    numbers = [ft.Sample({"x": x}, float(x >= 30)) for x in range(60)] * 3
    with pytest.raises(ft.DataError, match="monotone"):
        rt.recount(
            rt.learn(numbers, monotone={"x": "up"}),
            [attrs.evolve(one, label=-one.label) for one in numbers],
        )


def test_the_weight_column_is_found_again():
    frame = pd.DataFrame({"x": list("aabb"), "y": list("pqpq"), "n": [90, 10, 20, 80]})
    tree = ft.build(ft.from_frame(frame, label="y", weight="n"))
    assert (ft.settings(tree).label, ft.settings(tree).weight) == ("y", "n")
    assert ft.recount(tree, ft.from_frame(frame, label="y")) == tree
    assert ft.learn(ft.from_frame(frame, label="y"), previous=tree) == tree


def test_no_row_with_a_new_value_is_lost():
    later = payments(("app", 0, 25), ("web", 25, 0), ("shop", 190, 10), (None, 0, 30))
    tree = ft.build(payments(("app", 0, 25), ("web", 25, 0)))
    assert ft.recount(tree, later).counts.total == 280
    grown = ft.learn(later, start=tree)
    assert sum(leaf.counts.total for leaf in ft.leaves(grown)) == 280
    assert ft.predict(grown, {"channel": "shop"}).label == "fraud"
    assert ft.learn(later, start=tree, max_leaves=2).counts.total == 280


def test_a_renamed_column_is_refused():
    samples = bumpy("label", 0, 200, gaps=0.1)
    renamed = [
        attrs.evolve(one, features={k.replace("z", "Z"): v for k, v in one.features.items()})
        for one in samples
    ]
    with pytest.raises(ft.DataError, match=r"'z', which no sample has.*Did you mean 'Z'"):
        ft.recount(ft.build(samples), renamed)


@pytest.mark.parametrize("step", ["start", "previous", "recount", "prune", "simplify"])
def test_a_fallback_set_by_hand_is_kept(step):
    tree = ft.build(PAYMENTS)
    by_hand = attrs.evolve(tree, label="refer", overridden=step in ("prune", "simplify"))
    after = STEPS[step](by_hand, PAYMENTS + payments(("shop", 5, 50)))
    assert guess(after, channel="shop") == guess(after) == "refer"


def test_settings_play_no_part_in_equality_and_a_leaf_holds_them_too():
    leaf, bare = ft.build(PAYMENTS, max_depth=0), ft.prune(ft.build(PAYMENTS), max_leaves=1)
    assert leaf == bare and hash(leaf) == hash(bare) and not ft.settings(bare)
    assert ft.settings(pickle.loads(pickle.dumps(leaf))).max_depth == 0
    assert hash(ft.settings(leaf)) == hash(ft.Settings(max_depth=0))


class Verdict(Enum):
    YES = "yes"
    NO = "no"


def steered():
    samples = [attrs.evolve(one, label=Verdict(one.label)) for one in bumpy("label", 0, 200)]
    options = {"ordered": {"grade": GRADES}, "ignore": ["z"], "class_weight": {"no": 2}}
    tree = ft.build(samples, max_depth=2, splits="subset", **options)
    return ft.relabel(tree, costs={("no", "yes"): 2.5})


FILE = Path(__file__).parents[1] / "store/version_3/settings.json"


def test_a_file_of_version_3_opens_whole():
    tree = ft.load(FILE, label_type=Verdict)
    assert (tree, ft.settings(tree)) == (steered(), ft.settings(steered()))
    assert ft.to_json(tree) == FILE.read_text(encoding="utf-8")
    assert ft.settings(ft.load(FILE)).costs == {("no", "yes"): 2.5}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"max_depth": 2', '"max_depth": -2'),
        ('"max_depth": 2', '"max_dept": 2'),
        ('"splits": "subset"', '"splits": "some"'),
        ('"ignore": ["z"]', '"ignore": "z"'),
        ('{"YES": 2.5}', '{"MAYBE": 2.5}'),
        ('{"YES": 2.5}', '{"YES": -1}'),
        ('"fair", "good", "fine", "best"]', '"fair", "fair"]'),
        ('"max_depth": 2', '"recall": {"NO": 0.5}'),
    ],
)
def test_a_damaged_setting_is_named_with_its_line(old, new):
    text = FILE.read_text(encoding="utf-8")
    line = text[: text.index(old)].count("\n") + 1
    with pytest.raises(ft.ModelError, match=f"at line {line} .*damaged setting"):
        ft.from_json(text.replace(old, new, 1))


@settings(max_examples=settings().max_examples // 2)
@given(
    st.integers(0, 999),
    st.sampled_from([2, 4, 0.5]),
    st.lists(st.sampled_from([*STEPS, "override"]), min_size=2, max_size=5),
)
def test_law_every_stated_rule_holds_after_any_steps_or_the_step_is_refused(seed, cost, steps):
    options = {"ignore": ["z"], "monotone": {"x": "yes"}, "objective": "probability"}
    tree = ft.learn(bumpy("label", seed, 150), max_leaves=5, **options)
    tree, draw = ft.relabel(tree, costs={("no", "yes"): cost}), Random(seed)
    for at, step in enumerate(steps):
        before = ft.to_json(tree)
        try:
            if step == "override":
                tree = ft.override(tree, leaf=draw.randrange(size(tree)), label="no")
            else:
                tree = STEPS[step](tree, bumpy("label", seed + at + 1, 150))
        except ft.DataError as refusal:
            assert "monotone" in str(refusal) or "must stay" in str(refusal)
            assert ft.to_json(tree) == before
        kept = ft.settings(tree)
        assert (kept.ignore, kept.monotone) == ({"z"}, {"x": "yes"})
        assert "z" not in features_of(tree)
        leaves = [leaf for leaf in ft.leaves(tree) if leaf.counts and not leaf.overridden]
        assert len(leaves) < size(tree) or falls(tree, "x", "yes") is None
        for leaf in leaves:
            risk, gain = cost * leaf.counts["no"], leaf.counts["yes"]
            assert risk == gain or leaf.label == ("no" if risk > gain else "yes")
