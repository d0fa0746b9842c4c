import pickle
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings

import foldtree as ft
from tests import strategies as some
from tests.conditions_oracle import inside
from tests.examples import chain, column, leaf, table


def said(samples, **options):
    return [str(rule) for rule in ft.rules(ft.build(samples, **options))]


def test_golf():
    assert said(ft.golf()) == [
        "If outlook is overcast, then True (4 of 4).",
        "If outlook is rainy and humidity is high, then False (3 of 3).",
        "If outlook is rainy and humidity is normal, then True (2 of 2).",
        "If outlook is sunny and windy is False, then True (3 of 3).",
        "If outlook is sunny and windy is True, then False (2 of 2).",
    ]


def test_a_leaf_is_one_rule_with_no_conditions():
    assert ft.rules(leaf(a=2, b=1)) == (ft.Rule((), "a", ft.Counts({"a": 2, "b": 1})),)
    assert said(column([4, 4], "ab")) == ["Always a (1 of 2)."]


def test_thresholds_on_one_feature_become_one_range_with_the_missing_route():
    assert said(table("aabbc", age=[20, None, 40, 40, 50])) == [
        "If age ≤ 30 or missing, then a (2 of 2).",
        "If 30 < age ≤ 45, then b (2 of 2).",
        "If age > 45, then c (1 of 1).",
    ]


def test_subsets_of_one_feature_become_one_list():
    assert sorted(said(column(["p", "q", "r", "s", None], "aabcc"), splits="subset")) == [
        "If x is p or q, then a (2 of 2).",
        "If x is r, then b (1 of 1).",
        "If x is s or missing, then c (2 of 2).",
    ]


@pytest.mark.parametrize(
    ("low", "high", "first", "second"),
    [
        (7, None, "x is not missing", "x is missing"),
        (2.4, 2.5, "x ≤ 2.45", "x > 2.45"),
        (20250303, 20250304, "x ≤ 20250303", "x > 20250303"),
        (Decimal("1000000.01"), Decimal("1000000.02"), "x ≤ 1000000.015", "x > 1000000.015"),
        (date(2025, 3, 3), date(2025, 3, 4), "x ≤ 2025-03-03", "x > 2025-03-03"),
        (some.Colour.RED, some.Colour.BLUE, "x is red", "x is blue"),
        ("a,b", "missing", "x is 'a,b'", "x is 'missing'"),
        ("", "a\nb", "x is ''", r"x is 'a\nb'"),
    ],
)
def test_values_read_as_they_were_given(low, high, first, second):
    assert said(column([low, high], "ab")) == [
        f"If {first}, then a (1 of 1).",
        f"If {second}, then b (1 of 1).",
    ]


def test_a_time_reads_with_its_zone():
    condition = ft.Between("at", datetime(2025, 3, 3, 9, 30, tzinfo=UTC), None)
    rule = ft.Rule((condition,), "a", ft.Counts({"a": 1}))
    assert str(rule) == "If at > 2025-03-03 09:30:00+00:00, then a (1 of 1)."


def test_counts_are_the_true_ones_under_class_weights():
    samples = column([0] * 90 + [1] * 10, "a" * 96 + "b" * 4)
    assert said(samples, class_weight="balanced")[1].endswith(
        "then b (4 of 10, by weights or costs)."
    )


def test_a_deep_tree_has_one_condition_in_each_rule():
    found = ft.rules(chain(5000))
    assert [len(rule.conditions) for rule in found] == [1] * 5001
    assert str(found[-2]) == "If 4998 < x ≤ 4999, then b (1 of 1)."


def test_what_is_not_a_tree_is_refused():
    with pytest.raises(ft.DataError, match="Expected a tree"):
        ft.rules(ft.golf())


@settings(max_examples=settings().max_examples // 2)
@given(some.trees())
def test_there_is_one_rule_per_leaf_with_one_condition_per_feature(tree):
    found = ft.rules(tree)
    assert [(x.label, x.counts) for x in found] == [(x.label, x.counts) for x in ft.leaves(tree)]
    for rule in found:
        assert len({one.feature for one in rule.conditions}) == len(rule.conditions)
        assert str(rule).isprintable()
    assert {*pickle.loads(pickle.dumps(found))} == {*found}


@given(some.trees_with_queries())
def test_a_record_meets_the_one_rule_that_explains_it_or_none_if_it_reaches_no_leaf(case):
    tree, rows = case
    for row in rows:
        met, result = [one for one in ft.rules(tree) if inside(one, row)], ft.predict(tree, row)
        if not isinstance(result, ft.Predicted):
            assert met == []
            continue
        (rule,) = met
        assert (rule.label, rule.counts) == (result.label, result.counts)
        reasons = " and ".join(map(str, rule.conditions)) or "the tree asks no questions"
        assert ft.explain(result).endswith(f"because {reasons}.")
