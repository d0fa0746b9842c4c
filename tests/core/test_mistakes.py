"""A wrong argument gets a message about that argument."""

import pickle
from enum import Enum

import numpy as np
import pandas as pd
import pytest

import foldtree as ft
from tests.examples import column, leaf

GOLF = ft.golf()
TREE = ft.build(GOLF)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ft.fold(TREE, leaf=1, split=max), "leaf must be a function, not 1"),
        (lambda: ft.fold(leaf(a=1), leaf=id, split=None), "split must be a function"),
        (lambda: ft.flow(GOLF).then(TREE), "then must be a function, not Split"),
        (lambda: ft.Counts(["yes", "no"]), "a weight for each label"),
        (lambda: ft.Counts(3), "a weight for each label"),
        (lambda: ft.Counts([([], 1)]), "a weight for each label"),
        (lambda: ft.OneOf("x", 3), "a tuple of values, not 3"),
        (lambda: ft.prune(TREE, confidence=10**400), "confidence must be"),
        (lambda: ft.prune(TREE, confidence=-(10**400)), "confidence must be"),
        (lambda: ft.from_json(ft.to_json(TREE), label_type=np.array([0, 1])), "not a type"),
        (lambda: ft.where(GOLF, {"outlok": "sunny"}), "The mapping names 'outlok'"),
    ],
)
def test_refusal(call, words):
    with pytest.raises(ft.DataError, match=words):
        call()


@pytest.mark.parametrize("rows", [GOLF, ft.predict_many(TREE, GOLF)], ids=type)
def test_a_wrong_index(rows):
    with pytest.raises(IndexError, match="no row 14 among 14"):
        rows[14]
    with pytest.raises(TypeError, match="row number or a slice, not 'outlook'"):
        rows["outlook"]


def test_counts_take_anything_with_items():
    assert ft.Counts(TREE.counts) == TREE.counts
    assert ft.Counts(pd.Series(["no", "no", "ok"]).value_counts()) == ft.Counts({"no": 2, "ok": 1})


def test_a_lone_category_is_not_its_letters():
    assert ft.OneOf("outlook", "sunny").values == ("sunny",)


def test_a_split_with_no_branches_is_refused():
    with pytest.raises(ft.DataError, match="no branches"):
        ft.Split("x", (), TREE.label, TREE.counts, TREE.votes)


def test_an_alias_does_not_move_a_member_in_label_order():
    class Level(Enum):
        LOW = 1
        HIGH = 2
        DEFAULT = LOW

    tree = ft.build(column([0, 0], [Level.HIGH, Level.LOW]))
    assert (tree.label, tree.counts.labels) == (Level.LOW, (Level.LOW, Level.HIGH))


@pytest.mark.parametrize("name", ["models/", "\ud800.json"], ids=ascii)
def test_a_path_that_no_file_can_have(name, tmp_path):
    for call in (lambda path: ft.save(TREE, path), ft.load):
        with pytest.raises(ft.DataError, match="Expected the path of a file"):
            call(f"{tmp_path}/{name}")
    assert not list(tmp_path.iterdir())


def test_an_error_that_names_an_option_keeps_its_text_through_a_pickle():
    with pytest.raises(ft.DataError) as caught:
        ft.build(ft.golf(), max_depth=-1)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert copy.args == ("max_depth must be a whole number of at least 0, not -1.",)
    assert vars(copy) == vars(caught.value)


def test_an_error_that_a_user_makes_keeps_its_facts():
    assert (ft.DataError("No such row", 7).args, ft.ModelError().args) == (("No such row", 7), ())
