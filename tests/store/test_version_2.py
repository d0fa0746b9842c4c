"""What version 1 can't hold: more kinds of value, overrides and regression."""

import json
import sys
from dataclasses import dataclass
from datetime import time, timedelta
from enum import Enum
from pathlib import Path
from typing import TypedDict
from uuid import UUID

import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from foldtree import regression
from tests.examples import column, table
from tests.store.samples import Size
from tests.store.second_samples import SECOND_FIXTURES, more_kinds, overridden, prices
from tests.typing_support import check_types

TEXTS = {name: ft.to_json(tree) for name, (tree, _) in SECOND_FIXTURES.items()}


def module_for(name):
    return regression if name == "regression" else ft


def version_of(tree):
    return json.loads(ft.to_json(tree))["version"]


@pytest.mark.parametrize("name", SECOND_FIXTURES)
def test_version_2_files_load_and_are_still_what_is_written(name):
    tree, types = SECOND_FIXTURES[name]
    path = Path(__file__).parent / "version_2" / f"{name}.json"
    assert module_for(name).load(path, **types) == tree
    assert ft.to_json(tree) == path.read_text(encoding="utf-8") and version_of(tree) == 2


@given(
    st.sampled_from([st.times(), st.timedeltas(), st.uuids()]).flatmap(
        lambda one: st.lists(one, min_size=2, max_size=5, unique=True)
    ),
    st.sampled_from([(), ["x"]]),
)
def test_the_new_kinds_come_back_exactly(values, categorical):
    tree = ft.build(column(values, values), categorical=categorical)
    assert repr(ft.from_json(ft.to_json(tree))) == repr(tree)


def test_version_1_is_written_wherever_it_is_enough():
    term = Enum("Term", {"DAY": timedelta(1), "WEEK": timedelta(7)})
    enums = ft.build(column(list(term), list(term)))
    only_gaps = ft.build(column([time(9), None], "ab"))
    nested = ft.build([ft.Sample({"route": {"km": km}}, km) for km in (1, 2)])
    assert list(map(version_of, [enums, only_gaps, nested])) == [1, 1, 1]
    record = dataclass(type("Case", (), {"__annotations__": {"x": term}}))
    assert ft.from_json(ft.to_json(enums), record=record, label_type=term) == enums


def test_steered_trees_survive():
    tree = ft.prune(ft.build(ft.golf()), max_leaves=4, confidence=None)
    relabelled = ft.relabel(tree, costs={(False, True): 5})
    recounted = ft.recount(tree, [one for one in ft.golf() if one.features.outlook == "sunny"])
    by_hand = [ft.override(one, leaf=0, label=False) for one in (tree, relabelled, recounted)]
    agreeing = ft.override(tree, leaf=0, label=True)
    assert len({tree, relabelled, recounted}) == 3
    for one, version in zip(
        [relabelled, recounted, *by_hand, agreeing], [3, 1, 2, 3, 2, 2], strict=True
    ):
        assert repr(ft.from_json(ft.to_json(one))) == repr(one) and version_of(one) == version


def test_an_override_leaves_the_sums_checked():
    assert "manual" not in TEXTS["overridden"]
    with pytest.raises(ft.ModelError, match="don't add up"):
        ft.from_json(TEXTS["overridden"].replace('"allow": 3', '"allow": 4'))


def test_a_leaf_can_be_overridden_in_the_file():
    tree = ft.build(ft.golf())
    leaf = '"label": "true", "counts": {"true": 4}'
    text = ft.to_json(tree).replace(leaf, leaf.replace("true", "false", 1) + ', "overridden": true')
    with pytest.raises(ft.ModelError, match=r'line 13.*needs "version": 2'):
        ft.from_json(text)
    edited = ft.from_json(text.replace('"version": 1', '"version": 2'))
    assert edited == ft.override(tree, leaf=0, label=False)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("more_kinds", '"version": 2', '"version": 1', "'time' needs \"version\": 2"),
        ("more_kinds", '"09:30:00"', '"25:30:00"', "not a value of the kind 'time'"),
        ("more_kinds", '"PT172800S"', '"2 days"', "as 'PT5400S' is"),
        ("more_kinds", '"PT172800S"', f'"PT{"9" * 30}S"', "not a value of the kind 'timedelta'"),
        ("more_kinds", '0001"', '001"', "not a value of the kind 'uuid'"),
        ("overridden", '"branches"', '"overridden": true, "branches"', '"version": 3'),
        ("regression", '"version": 2', '"version": 1', "version 1 has only 'classification'"),
        ("regression", '"regression"', '"ranking"', "task 'ranking'"),
        ("regression", '"weight": 2', '"weight": 3', r"line 11 .*weights of its branches"),
        ("regression", '"mean": 100000', '"mean": 100001', r"line 11 .*means of its branches"),
        ("regression", '"spread": 10000', '"spread": -1', r"line 12 .*>= 0"),
        ("regression", '"mean": 100000', '"mean": 1e999', "line 12"),
        ("regression", '"mean": 100000', '"label": "a"', "unknown field `label`"),
        ("regression", '["flat"]', '["barn"]', "list 'barn' twice"),
    ],
    ids=lambda one: one[:30],
)
def test_each_kind_of_damage_is_named(name, old, new, message):
    assert old in TEXTS[name]
    with pytest.raises(ft.ModelError, match=message):
        module_for(name).from_json(TEXTS[name].replace(old, new, 1))


def test_the_other_kind_of_tree_names_the_right_function(tmp_path):
    ft.save(prices(), numbers := tmp_path / "numbers.json")
    ft.save(overridden(), labels := tmp_path / "labels.json")
    for read, given_, remedy in [
        (ft.load, numbers, r"numbers\.json holds a regression tree.* foldtree\.regression\.load"),
        (ft.from_json, TEXTS["regression"], r"foldtree\.regression\.from_json"),
        (regression.load, labels, r"labels\.json holds a classification tree.* foldtree\.load"),
        (regression.from_json, TEXTS["overridden"], r"with foldtree\.from_json"),
    ]:
        with pytest.raises(ft.ModelError, match=remedy):
            read(given_)


finite = st.floats(allow_nan=False, allow_infinity=False)


@given(finite, finite, st.sampled_from([0, 1e-100, 0.3, 1e100]))
def test_any_summary_comes_back_exactly(low, high, weight):
    parts = regression.Summary(weight, low), regression.Summary(2, high, sys.float_info.min)
    ways = ft.Between("x", None, 1), ft.Between("x", 1, None)
    branches = map(regression.Branch, ways, map(regression.Leaf, parts))
    tree = regression.Split("x", tuple(branches), parts[0] + parts[1])
    assert regression.from_json(ft.to_json(tree)) == tree


class Order(TypedDict):
    key: UUID | None


@dataclass
class Visit:
    opens: time
    wait: timedelta
    order: Order | None


@dataclass
class Box:
    size: Size


@dataclass
class Shipment:
    box: Box | None


def test_record_checks_the_new_kinds_and_nested_fields():
    text = TEXTS["more_kinds"]
    assert ft.from_json(text, record=Visit, label_type=time) == more_kinds()
    fields = Visit.__annotations__
    for change, message in [
        ({"opens": timedelta}, "Case.opens with thresholds of the kind 'time'"),
        ({"wait": float}, "Case.wait with thresholds of the kind 'timedelta'"),
        ({"order": Box}, "'order.key', which is not a field of Case"),
        ({"order": TypedDict("Other", {"key": int})}, "Case.order.key is UUID"),
    ]:
        record = dataclass(type("Case", (), {"__annotations__": fields | change}))
        with pytest.raises(ft.ModelError, match=message):
            ft.from_json(text, record=record)


def test_record_restores_an_enum_in_a_nested_record():
    tree = ft.build([ft.Sample(Shipment(Box(size)), size.name) for size in Size])
    assert repr(ft.from_json(ft.to_json(tree), record=Shipment)) == repr(tree)
    with pytest.raises(ft.ModelError, match=r"Did you mean 'box\.size'"):
        ft.from_json(ft.to_json(tree).replace("box.size", "box.sise"), record=Shipment)


def test_record_is_checked_for_a_regression_tree():
    house = dataclass(type("House", (), {"__annotations__": {"area": float, "kind": str}}))
    assert regression.from_json(TEXTS["regression"], record=house) == prices()
    with pytest.raises(ft.ModelError, match="'area', which is not a field of Box"):
        regression.from_json(TEXTS["regression"], record=Box)


AGES = table("aaabbb", age=[20, 25, 28, 32, 35, 40])


def test_one_side_of_a_threshold_edited_to_leave_a_gap_warns_with_the_lines():
    text = ft.to_json(ft.build(AGES)).replace('"at_most": "30"', '"at_most": "26"')
    assert '"26"' in text.splitlines()[10]
    with pytest.warns(
        ft.FoldtreeWarning, match="line 11 and line 12: no branch takes 26 < age ≤ 30"
    ):
        tree = ft.from_json(text)
    assert isinstance(ft.predict(tree, {"age": 28}), ft.Unseen)


def test_one_side_edited_to_overlap_says_to_edit_the_other():
    text = ft.to_json(ft.build(AGES)).replace('"at_most": "30"', '"at_most": "33"')
    with pytest.raises(ft.ModelError, match=r"overlap\. See line 11 and line 12\. .*same value"):
        ft.from_json(text)


def test_gaps_are_found_at_any_depth_in_either_kind_of_tree():
    tree = ft.build(table("abcd", age=[10, 20, 30, 40]))
    text = (
        ft.to_json(tree)
        .replace('"above": "15"', '"above": "16"')
        .replace('"above": "35"', '"above": "36"')
    )
    with pytest.warns(ft.FoldtreeWarning, match="one of 2 gaps") as caught:
        ft.from_json(text)
    assert len(caught) == 1
    with pytest.warns(ft.FoldtreeWarning, match="line 11 and line 14"):
        regression.from_json(TEXTS["regression"].replace('"above": "82.5"', '"above": "90"'))


def test_a_threshold_can_be_edited_and_the_tree_recounted():
    edited = ft.from_json(ft.to_json(ft.build(AGES)).replace('"30"', '"33"'))
    tree = ft.recount(edited, AGES)
    assert ft.to_text(tree) == "age ≤ 33 → a (3 of 4)\nage > 33 → b (2 of 2)"
    assert ft.from_json(text := ft.to_json(tree)) == tree and "manual" not in text


def test_what_mypy_infers():
    check_types(
        """
        from dataclasses import dataclass
        import foldtree as ft
        from foldtree import regression

        @dataclass
        class House:
            area: float

        tree: regression.Tree[House] = regression.load("a.json", record=House)
        ft.save(tree, "a.json")
        texts = [ft.to_json(tree), ft.to_svg(tree), ft.to_sql(tree, dialect="sqlite", leaf=True)]
        wrong: ft.Tree[House, float] = regression.from_json("", record=House)  # error: assignment
        """
    )
