"""`diff` against predicting with both trees at every point of a grid."""

import math
from itertools import islice, product
from random import Random

from hypothesis import given, settings, strategies as st

import foldtree as ft
from tests import strategies as some
from tests.conditions_oracle import bare, inside

MOST_POINTS = 400


def known_values(trees):
    """Map each feature to missing, its categories, and the values at and beside its thresholds."""
    known = {}
    for condition in (one for tree in trees for one in some.conditions_in(tree)):
        values = known.setdefault(condition.feature, [None])
        values += getattr(condition, "values", ())
        for bound in (getattr(condition, "above", None), getattr(condition, "at_most", None)):
            values += [] if bound is None else some.beside(bound)
    return {feature: list(dict.fromkeys(values)) for feature, values in known.items()}


def grid(values):
    """Give every combination of the values, or a fixed sample of them where they are too many."""
    points = list(islice(product(*values.values()), MOST_POINTS + 1))
    if len(points) > MOST_POINTS:
        choose = Random(0).choice
        points = [[choose(column) for column in values.values()] for _ in points]
    return [dict(zip(values, point, strict=True)) for point in points]


def truth(old, new, row):
    """Give the one change that should hold a row, as a list, which is empty if there is none."""
    before, after = ft.predict(old, row), ft.predict(new, row)
    fallback = not (isinstance(before, ft.Predicted) and isinstance(after, ft.Predicted))
    was, now = ft.best_guess(before), ft.best_guess(after)
    return [] if bare(was) == bare(now) else [(was, now, fallback)]


def claimed(changes, row):
    return [(change.old, change.new, change.fallback) for change in changes if inside(change, row)]


@st.composite
def retrained(draw, **shape):
    """Samples, and two trees grown on different parts of them with different options."""
    samples = draw(some.tables(min_rows=8, max_features=3, **shape))
    parts = [samples[: -len(samples) // 4], samples[len(samples) // 4 :]]
    parts = [part if any(sample.weight for sample in part) else samples for part in parts]
    options = [draw(some.options(part, limits=False)) for part in parts]
    return samples, *(ft.build(part, **own) for part, own in zip(parts, options, strict=True))


@given(retrained())
def test_each_known_point_is_in_one_change_if_the_guesses_differ_and_else_in_none(case):
    _, old, new = case
    changes = ft.diff(old, new)
    for row in grid(known_values([old, new])):
        assert claimed(changes, row) == truth(old, new, row), row


@settings(max_examples=settings().max_examples * 3 // 5)
@given(st.data())
def test_trees_that_give_a_feature_different_kinds_are_compared_exactly_or_refused(data):
    tables = some.tables(max_features=2, label_kinds=["bool"], hostile=False)
    old, new = (
        ft.build([ft.Sample(dict(enumerate(one.features.values())), one.label) for one in table])
        for table in (data.draw(tables), data.draw(tables))
    )
    try:
        changes = ft.diff(old, new)
    except ft.DataError as error:
        assert "differ in kind" in str(error)
        return
    for row in grid(known_values([old, new])):
        assert claimed(changes, row) == truth(old, new, row), row


@settings(max_examples=settings().max_examples // 2)
@given(retrained(kinds=["text", "bool", "int"], hostile=False))
def test_a_category_that_neither_tree_knows_is_covered_too(case):
    _, old, new = case
    changes, known = ft.diff(old, new), known_values([old, new])
    for values in known.values():
        values += ["new"] * any(isinstance(value, str) for value in values)
    for row in grid(known):
        assert claimed(changes, row) == truth(old, new, row), row


@settings(max_examples=settings().max_examples * 3 // 5)
@given(retrained(weighted="any"))
def test_rows_is_the_weight_of_the_samples_in_a_change_and_the_largest_comes_first(case):
    samples, old, new = case
    changes = ft.diff(old, new, on=iter(samples))
    rows = [{name: None if x != x else x for name, x in one.features.items()} for one in samples]
    for change in changes:
        held = [one.weight for one, row in zip(samples, rows, strict=True) if inside(change, row)]
        assert change.rows == math.fsum(held)
    assert [one.rows for one in changes] == sorted((one.rows for one in changes), reverse=True)
    assert {one.conditions for one in changes} == {one.conditions for one in ft.diff(old, new)}


@settings(max_examples=settings().max_examples // 2)
@given(retrained())
def test_a_change_has_at_most_one_condition_per_feature_and_none_is_empty(case):
    _, old, new = case
    for change in ft.diff(old, new):
        assert len({one.feature for one in change.conditions}) == len(change.conditions)
        for one in change.conditions:
            assert getattr(one, "values", True)
            if isinstance(one, ft.Between) and None not in (one.above, one.at_most):
                assert one.above < one.at_most


@settings(max_examples=settings().max_examples // 2)
@given(some.trees())
def test_a_tree_decides_as_itself_does_and_as_its_simplified_form_does(tree):
    assert ft.diff(tree, tree) == ()
    assert [one for one in ft.diff(tree, ft.simplify(tree)) if not one.fallback] == []
