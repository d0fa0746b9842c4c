"""`previous=` keeps a tree through noise, and follows a real change with that change alone."""

from datetime import date, timedelta
from random import Random

import pytest

import foldtree as ft
from tests.examples import asked
from tests.learn.support import KINDS, bumpy, door, features_of, learn, questions, size


def orders(first, seed):
    """Large orders from guests are mostly fraud. From May, so are large orders in the app."""
    draw, samples = Random(seed), []
    for _ in range(3000):
        order = {
            "channel": draw.choice(["app", "shop", "web"]),
            "payment": draw.choice(["card", "invoice", "voucher"]),
            "amount": draw.randrange(1, 50) * 10.5,
            "account_days": draw.choice([None, 7, 30, 365]),
            "placed": first + timedelta(days=draw.randrange(90)),
        }
        is_trick = order["channel"] == "app" and order["placed"] >= date(2025, 5, 1)
        is_risky = order["amount"] > 400 and (order["account_days"] is None or is_trick)
        is_fraud = draw.random() < (0.8 if is_risky else 0.005)
        samples.append(ft.Sample(order, "fraud" if is_fraud else "fine"))
    return samples


@pytest.mark.parametrize(
    "options",
    [{"class_weight": {"fraud": 5}, "max_leaves": 8}, {}, {"objective": "probability"}],
    ids=str,
)
@pytest.mark.parametrize("months", ["all", "the last three"])
def test_a_new_trick_is_the_whole_diff(options, months):
    winter, spring = orders(date(2025, 1, 1), 1), orders(date(2025, 4, 1), 2)
    old = ft.learn(winter, **options)
    new = ft.learn(winter + spring if months == "all" else spring, previous=old, **options)
    changes = [one for one in ft.diff(old, new) if not one.fallback]
    assert changes and {(one.old, one.new) for one in changes} == {("fine", "fraud")}
    trick = {"amount > 404", "account_days is not missing", "channel is app", "placed > 2025-04-30"}
    assert all(trick <= set(map(str, one.conditions)) for one in changes)
    assert ft.evaluate(new, spring).recall["fraud"] > 0.9


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("limit", [{}, {"max_leaves": 5}, {"monotone": None}], ids=str)
def test_the_same_samples_or_nearly_so_keep_every_question(kind, limit):
    if "monotone" in limit:
        limit = {"monotone": {"x": "up" if kind == "regression" else "yes"}}
    samples = bumpy(kind, 1, 1000)
    old = learn(kind, samples, **limit)
    assert learn(kind, samples, previous=old, **limit) == old
    if "monotone" not in limit:  # Fewer rows may tip two close shares the wrong way.
        assert questions(learn(kind, samples[50:], previous=old, **limit)) == questions(old)


def stepped(kind, rule, seed=0):
    draw = Random(seed)
    records = [{name: draw.randrange(20) for name in "uvw"} for _ in range(600)]
    if kind == "regression":
        return [ft.Sample(one, rule(one) + draw.gauss(0, 0.1)) for one in records]
    return [ft.Sample(one, rule(one) ^ (draw.random() < 0.03)) for one in records]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("limit", [{}, {"max_leaves": 2}], ids=str)
def test_a_threshold_moves_and_a_dead_question_gives_way(kind, limit):
    old = learn(kind, stepped(kind, lambda one: one["u"] > 9), **limit)
    for name, cut in [("u", 13), ("v", 5)]:
        samples = stepped(kind, lambda one, name=name, cut=cut: one[name] > cut, seed=1)
        new = learn(kind, samples, previous=old, **limit)
        assert asked(new) == [f"{name} ≤ {cut}", f"{name} > {cut}"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_real_change_takes_the_leaf_of_the_weakest_question(kind):
    old = door(kind).ask(stepped(kind, lambda one: one["u"] > 9), "u")
    old = learn(kind, stepped(kind, lambda one: one["u"] > 9 and one["w"] > 9), start=old)
    samples = stepped(kind, lambda one: one["u"] > 9 or one["v"] > 12)
    new = learn(kind, samples, previous=old, max_leaves=3)
    assert (new.feature, features_of(new)) == ("u", {"u", "v"})


@pytest.mark.parametrize("kind", KINDS)
def test_old_questions_yield_to_new_limits_and_lost_features(kind):
    samples = bumpy(kind, 1, 300)
    old = door(kind).build(samples, max_depth=4)
    assert size(learn(kind, samples, previous=old, max_leaves=4)) <= 4
    assert ft.depth(learn(kind, samples, previous=old, max_depth=2)) <= 2
    assert old.feature not in features_of(learn(kind, samples, previous=old, ignore=[old.feature]))
    leaves = door(kind).leaves(learn(kind, samples, previous=old, min_leaf=40))
    weights = [one.summary.weight if kind == "regression" else one.counts.total for one in leaves]
    assert min(weights) >= 40


@pytest.mark.filterwarnings("ignore:.*repeats the label")
def test_new_values_are_taken_in_and_no_sample_is_lost():
    samples = [ft.Sample({"hue": hue}, hue == "a") for hue in "abb"] * 20
    old = ft.learn(samples)
    more = samples + [ft.Sample({"hue": "c"}, False), ft.Sample({"hue": None}, False)] * 2
    for previous in (old, ft.override(old, leaf=0, label=False)):
        assert asked(ft.learn(more, previous=previous)) == ["hue is a", "hue is b, c or missing"]
    numbers = [ft.Sample({"hue": at % 3}, at % 3 == 0) for at in range(60)]
    assert ft.learn(numbers, previous=old) == ft.learn(numbers)


def test_a_split_that_is_too_wide_for_the_limit_is_regrown():
    samples = [ft.Sample({"area": area}, area in "ad") for area in "abcde"] * 40
    tree = ft.learn(samples, previous=ft.build(samples), max_leaves=4)
    assert size(tree) == 2 and ft.evaluate(tree, samples).accuracy == 1


@pytest.mark.parametrize("objective", ["label", "probability"])
@pytest.mark.parametrize("seed", range(3))
def test_a_small_segment_that_turned_bad_is_found_whole(objective, seed):
    def applicants(is_later):
        for _ in range(2_000):
            one = {"age": draw.randrange(20, 59), "debt": draw.random(), "term": draw.randrange(9)}
            risk = 0.1 + 0.5 * (one["debt"] > 0.7) + 0.3 * (one["term"] > 6)
            yield ft.Sample(one, draw.random() < risk or (is_later and one["age"] > 55))

    draw = Random(seed)
    tree = ft.learn(applicants(True), previous=ft.learn(applicants(False), objective=objective))
    assert all(
        ft.predict_many(
            tree, [one for one in applicants(True) if one.features["age"] > 55]
        ).best_guesses
    )
