import math

import pytest
from hypothesis import given, strategies as st
from scipy.stats import binomtest

import foldtree as ft
from tests.strategies import Colour

counts = st.dictionaries(st.sampled_from("abcd"), st.integers(0, 9)).map(ft.Counts)


@given(counts, counts, counts)
def test_counts_add_as_a_commutative_monoid(first, second, third):
    assert (first + second) + third == first + (second + third)
    assert first + ft.Counts() == first
    assert repr(first + second) == repr(second + first)
    assert hash(first + second) == hash(second + first)
    assert all((first + second)[label] == first[label] + second[label] for label in "abcd")


def test_reading_counts():
    tally = ft.Counts([("b", 1), ("a", 0.5), ("b", 0.5), ("c", 0)])
    assert tally.items() == (("a", 0.5), ("b", 1.5))
    assert (dict(tally), list(tally), len(tally)) == ({"a": 0.5, "b": 1.5}, ["a", "b"], 2)
    assert (tally.total, tally["b"], tally["c"], tally[[]], "c" in tally) == (2, 1.5, 0, 0, False)
    assert [tally.probabilities[label] for label in "abc"] == [0.25, 0.75, 0]
    assert (ft.Counts().total, ft.Counts().probabilities, bool(ft.Counts())) == (0, {}, False)


def test_labels_are_sorted_or_as_their_enum_defines_them():
    assert list(ft.Counts({10: 1, 9: 1})) == [9, 10]
    assert list(ft.Counts(dict.fromkeys(reversed(Colour), 1))) == list(Colour)


def test_counts_share_nothing_mutable():
    given_weights = {"a": 1}
    tally = ft.Counts(given_weights)
    given_weights["a"] = tally.probabilities["a"] = 5
    assert (tally["a"], tally.probabilities["a"]) == (1, 1)


@pytest.mark.parametrize("weight", [-1, math.nan, math.inf, "1", None, 10**400])
def test_a_bad_weight_is_refused(weight):
    with pytest.raises(ft.DataError, match="weight of 'a'"):
        ft.Counts({"a": weight})


@pytest.mark.parametrize("labels", [("a", 1), (Colour.RED, "red"), ("red", Colour.RED)])
def test_labels_without_an_order_are_refused(labels):
    with pytest.raises(ft.DataError, match="no order"):
        ft.Counts(dict.fromkeys(labels, 1))


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999])
@pytest.mark.parametrize(("own", "others"), [(0, 5), (5, 0), (71, 209), (1, 10**6)])
def test_the_interval_is_wilsons(own, others, confidence):
    expected = binomtest(own, own + others).proportion_ci(confidence, method="wilson")
    assert ft.Counts({"a": own, "b": others}).interval("a", confidence) == pytest.approx(expected)


def test_the_interval_of_no_rows_and_of_a_bad_confidence():
    assert ft.Counts().interval("a") == (0, 1)
    with pytest.raises(ft.DataError, match=r"such as 0\.95"):
        ft.Counts({"a": 1}).interval("a", confidence=95)


def test_an_enum_label_is_found_by_its_value_and_the_reverse():
    member, other = list(Colour)[:2]
    for held, asked in [(member, member.value), (member.value, member)]:
        counts = ft.Counts({held: 3}) + ft.Counts({other if held is member else other.value: 1})
        assert (counts[asked], counts.probabilities[asked], counts["neither"]) == (3, 0.75, 0)
        assert counts.interval(asked) == counts.interval(held)
