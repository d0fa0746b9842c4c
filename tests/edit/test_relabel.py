import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from tests.examples import column
from tests.strategies import tables
from tests.typing_support import check_types

# Fraud is 10%, 30%, 60% and 0% of the four leaves, and 1, 3, 6 and 0 of its ten rows.
ROWS = column([*"aabbccd"], ["fraud", "fine"] * 3 + ["fine"], [1, 9, 3, 7, 6, 4, 10])
TREE = ft.build(ROWS)


def labels(tree):
    return [leaf.label for leaf in ft.leaves(tree)]


def flagged(tree):
    return "".join(name for name, one in zip("abcd", labels(tree), strict=True) if one == "fraud")


@given(tables(weighted="any", label_kinds=["text"]), st.data())
def test_no_label_costs_less_than_the_one_chosen(samples, data):
    tree = ft.build(samples, max_depth=2)
    known = st.sampled_from(tree.counts.labels)
    costs = data.draw(st.dictionaries(st.tuples(known, known), st.sampled_from([0, 0.5, 3, 20])))
    new = ft.relabel(tree, costs=costs)
    assert [one.conditions for one in ft.rules(new)] == [one.conditions for one in ft.rules(tree)]
    for old, node in zip([tree, *ft.leaves(tree)], [new, *ft.leaves(new)], strict=True):
        spent = {
            guess: sum(n * costs.get((one, guess), one != guess) for one, n in old.counts.items())
            for guess in tree.counts
        }
        assert spent[node.label] == pytest.approx(min(spent.values()))
        assert (node.counts, node.votes) == (old.counts, old.votes)


def test_a_dear_mistake_moves_the_line_and_the_rule_says_why():
    tree = ft.relabel(TREE, costs={("fraud", "fine"): 5})
    assert flagged(tree) == "bc"
    assert str(ft.rules(tree)[1]) == "If x is b, then fraud (3 of 10, by weights or costs)."
    assert ft.relabel(tree, costs={}) == TREE


@pytest.mark.parametrize(
    ("recall", "leaves"), [(0.1, "c"), (0.6, "c"), (0.61, "bc"), (0.9, "bc"), (1, "abc")]
)
def test_recall_takes_the_likeliest_leaves_and_no_more(recall, leaves):
    for start in (TREE, ft.relabel(TREE, recall={"fraud": 1})):
        tree = ft.relabel(start, recall={"fraud": recall})
        assert flagged(tree) == leaves
        assert ft.evaluate(tree, ROWS).recall["fraud"] >= recall


def test_recall_is_measured_on_the_samples_given_with_their_fallbacks():
    held_out = column([*"aac", "new"], ["fraud"] * 4)
    assert flagged(ft.relabel(TREE, recall={"fraud": 0.75}, on=held_out)) == "abc"
    tree = ft.relabel(TREE, recall={"fraud": 0.5}, on=held_out)
    assert (flagged(tree), tree.label) == ("bc", "fraud")
    assert ft.evaluate(tree, held_out).recall["fraud"] == 0.5


def test_recall_works_around_an_override():
    tree = ft.override(TREE, leaf=2, label="fine")
    assert flagged(ft.relabel(tree, recall={"fraud": 0.4})) == "ab"
    with pytest.raises(ft.DataError, match="only 40%"):
        ft.relabel(tree, recall={"fraud": 0.5})
    assert (
        flagged(ft.relabel(ft.override(TREE, leaf=1, label="fraud"), recall={"fraud": 0.3})) == "b"
    )


def test_several_recalls_are_met_in_turn():
    rows = column([*"aaabbbccc"], "pqr" * 3, [2, 1, 7, 1, 2, 7, 1, 1, 9])
    assert labels(ft.relabel(ft.build(rows), recall={"p": 0.5, "q": 0.5})) == [*"pqr"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either costs, or recall"),
        ({"costs": {}, "recall": {"fraud": 1}}, "either"),
        ({"costs": {}, "on": ROWS}, "recount"),
        ({"costs": {"fraud": 5}}, r"maps \(actual, guess\)"),
        ({"costs": {("Fraud", "fine"): 5}}, "'Fraud', which is not a label"),
        ({"costs": {("fraud", "fine"): -1}}, "at least 0"),
        ({"recall": 0.9}, "maps a label to a share"),
        ({"recall": {"fraud": 90}}, "at most 1"),
        ({"recall": {"fraud": 0.5}, "on": ROWS[1:2]}, "No sample has the label 'fraud'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ft.DataError, match=message):
        ft.relabel(TREE, **options)


def test_new_labels_survive_the_model_file():
    tree = ft.relabel(TREE, costs={("fraud", "fine"): 5})
    assert ft.from_json(ft.to_json(tree)) == tree


def test_a_label_that_a_leaf_never_saw_can_be_its_cheapest():
    assert flagged(ft.relabel(TREE, costs={("fine", "fine"): 3})) == "abcd"


def test_a_literal_label_keeps_its_type():
    check_types("""
        from typing import Literal
        import foldtree as ft

        def f(text: ft.Tree[ft.Row, Literal["a"]], ints: ft.Tree[ft.Row, Literal[1]]) -> None:
            reveal_type(ft.relabel(text, recall={"a": 0.9}).label)  # is: Literal['a']
            reveal_type(ft.relabel(text, costs={("a", "a"): 2}).label)  # is: Literal['a']
            reveal_type(ft.relabel(ints, recall={1: 0.9}).label)  # is: Literal[1]
    """)
