import copy
import pickle

import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from tests.examples import chain, column
from tests.strategies import Colour, problems, queries

GOLF = ft.build(ft.golf())


def by_hand(tree, rows):
    """Give each row's label if it was set by hand."""
    results = (ft.predict(tree, row) for row in rows)
    return [(one.label,) if getattr(one, "overridden", False) else None for one in results]


@given(problems(weighted="any", limits=False), st.data())
def test_an_override_holds_for_the_same_records_after_every_function(problem, data):
    samples, options = problem
    tree = plain = ft.build(samples, **options)
    labels, positions = st.sampled_from(tree.counts.labels), range(len(ft.leaves(tree)))
    wanted = data.draw(st.dictionaries(st.sampled_from(positions), labels, min_size=1, max_size=3))
    for leaf, label in wanted.items():
        tree = ft.override(tree, leaf=leaf, label=label)
    rows = [*data.draw(queries(tree)), *(one.features for one in samples)]
    reached = [getattr(ft.predict(plain, row), "leaf", None) for row in rows]
    expected = [(wanted[leaf],) if leaf in wanted else None for leaf in reached]
    some = [one for one in samples if one.weight][::2]
    for changed in (
        tree,
        ft.simplify(tree),
        ft.recount(tree, some),
        ft.relabel(tree, costs={(data.draw(labels), data.draw(labels)): 7}),
        ft.prune(tree, confidence=None),
        ft.prune_on(tree, some),
        ft.pruning_path(tree)[-1].tree,
        pickle.loads(pickle.dumps(tree)),
        copy.deepcopy(tree),
    ):
        assert by_hand(changed, rows) == expected


def test_it_changes_one_leaf_and_shares_the_rest():
    tree = ft.override(GOLF, leaf=1, label=True)
    assert ft.leaves(tree)[1] == ft.Leaf(True, *[ft.Counts({False: 3})] * 2, overridden=True)
    assert tree.branches[2].tree is GOLF.branches[2].tree
    assert ft.override(GOLF, leaf=0, label=True) != GOLF == ft.build(ft.golf())


def test_rules_and_explanations_mark_it():
    tree = ft.override(GOLF, leaf=0, label=False)
    result = ft.predict(tree, {"outlook": "overcast"})
    assert ft.explain(result) == "False (0 of 4, set by hand), because outlook is overcast."
    assert ft.explain(result, probability=True).startswith("100% True (4 of 4, False set by hand)")
    assert ft.to_dict(result)["overridden"] is ft.rules(tree)[0].overridden is True
    assert "overridden=True" in repr(tree) and "overridden=True" not in repr(GOLF)


def test_equal_leaves_that_are_one_object_are_told_apart_at_any_depth():
    tree = ft.override(chain(3000), leaf=2998, label="b")
    assert [at for at, leaf in enumerate(ft.leaves(tree)) if leaf.overridden] == [2998]


def test_an_enum_label_may_be_given_as_its_value():
    tree = ft.build(column([0, 1], [Colour.RED, Colour.BLUE]))
    assert ft.leaves(ft.override(tree, leaf=0, label="blue"))[0].label is Colour.BLUE


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"leaf": 5, "label": True}, "last leaf, which is 4"),
        ({"leaf": -1, "label": True}, "at least 0"),
        ({"leaf": 0, "label": "yes"}, "'yes', which is not a label.*False, True"),
        ({"leaf": 0, "label": []}, "not a label"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ft.DataError, match=message):
        ft.override(GOLF, **options)


def test_it_survives_the_model_file_and_retraining():
    samples = [ft.Sample({"x": x}, x > 20) for x in range(40)] * 3
    tree, rows = ft.override(ft.build(samples), leaf=0, label=True), [{"x": x} for x in range(40)]
    for changed in (ft.from_json(ft.to_json(tree)), ft.learn(samples, previous=tree)):
        assert by_hand(changed, rows) == [(True,)] * 21 + [None] * 19
