"""`record` and `label_type` restore the user's types, and catch those that have changed."""

import dataclasses
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum, IntEnum, StrEnum
from numbers import Number, Real
from typing import Any, Literal, NamedTuple, NewType

import attrs
import numpy as np
import pandas as pd
import pytest

import foldtree as ft
from tests.examples import column
from tests.store.samples import Parcel, Planet, Size, Verdict, enums
from tests.typing_support import check_types

COLUMNS = {
    "text": ["no", "yes"],
    "bool": [False, True],
    "int": [1, 2],
    "float": [0.5, 1.5],
    "decimal": [Decimal(1), Decimal(2)],
    "date": [date(2025, 3, 4), date(2025, 3, 5)],
    "datetime": [datetime(2025, 3, 4), datetime(2025, 3, 5)],
    "aware": [datetime(2025, 3, 4, tzinfo=UTC), datetime(2025, 3, 5, tzinfo=UTC)],
    "verdict": list(Verdict),
    "gap": [7, None],
}
EVERY = " ".join(COLUMNS)


def record_of(annotation):
    return dataclasses.make_dataclass("Case", [("x", annotation), ("unused", bytes)])


def fits(text, **types):
    try:
        ft.from_json(text, **types)
    except ft.ModelError as error:
        assert "does not fit the types given" in str(error)
        return False
    return True


@pytest.mark.parametrize(
    ("annotation", "suited"),
    [
        (str, "text verdict"),
        (bool, "bool"),
        (int, "int float decimal"),
        (float | None, "int float"),
        (Decimal, "int decimal"),
        (date, "date"),
        (datetime, "datetime aware"),
        (pd.Timestamp, "datetime aware"),
        (Verdict, "text verdict"),
        (Size, ""),
        (bytes, ""),
        (list[int], ""),
        (Literal["no", "yes", "maybe"], "text verdict"),
        (Literal["no", "maybe"], ""),
        (Literal[Verdict.YES], ""),
        (Literal[1, 2], "int float decimal"),
        (NewType("Name", str), "text verdict"),
        (str | date, "text verdict date"),
        (np.float32, "int float"),
        (np.bool_, "bool"),
        (Real, "int float"),
        (Number, "bool int float decimal"),
        (Any, EVERY),
        (object, EVERY),
    ],
    ids=str,
)
def test_which_fields_suit_which_features(annotation, suited):
    texts = {name: ft.to_json(ft.build(column(one, "ab"))) for name, one in COLUMNS.items()}
    found = {name for name, text in texts.items() if fits(text, record=record_of(annotation))}
    assert found == {*suited.split(), "gap"}


def test_a_changed_kind_names_the_field_and_both_kinds():
    text = ft.to_json(ft.build(column([0.5, 1.5], "ab")))
    with pytest.raises(ft.ModelError, match=r"compares Case\.x .* 'float', but its type is str"):
        ft.from_json(text, record=record_of(str))


def test_a_renamed_field_is_named_with_its_likely_successor():
    class Renamed(NamedTuple):
        sizes: Size
        planet: Planet
        access: object

    with pytest.raises(ft.ModelError, match=r"'size', which is not a field of Renamed.*'sizes'"):
        ft.from_json(ft.to_json(enums()), record=Renamed)


def test_each_option_restores_only_its_own_enums(tmp_path):
    ft.save(enums(), path := tmp_path / "tree.json")
    for types, label, category in [
        ({}, "no", 1),
        ({"record": Parcel}, "no", Size.SMALL),
        ({"label_type": Verdict}, Verdict.NO, 1),
    ]:
        for tree in (ft.load(path, **types), ft.from_json(path.read_bytes(), **types)):
            assert (tree.label, tree.branches[0].condition.values) == (label, (category,))


def test_enums_survive_a_stop_without_types():
    plain = ft.to_json(ft.from_json(ft.to_json(enums())))
    assert repr(ft.from_json(plain, record=Parcel, label_type=Verdict)) == repr(enums())


def test_members_that_equal_their_values_are_restored_too():
    word, level = StrEnum("Word", "B A"), IntEnum("Level", "LOW HIGH")
    tree = ft.build(column(word, level))
    record = attrs.make_class("Case", {"x": attrs.field(type=word)})
    assert repr(ft.from_json(ft.to_json(tree), record=record, label_type=level)) == repr(tree)
    assert type(ft.from_json(ft.to_json(tree)).label) is int


class Forgiving(Enum):
    YES = "yes"
    OTHER = "other"

    @classmethod
    def _missing_(cls, value):
        return cls.OTHER


@pytest.mark.parametrize(
    ("old", "new", "is_fit"),
    [
        (Verdict, Enum("Grown", {"MAYBE": "maybe", "NO": "no", "YES": "yes"}), True),
        (Verdict, Enum("Renamed", {"AYE": "yes", "NAY": "no"}), True),
        (Verdict, Enum("Swapped", {"YES": "no", "NO": "yes"}), False),
        (Verdict, Enum("Shrunk", {"YES": "yes"}), False),
        (Verdict, Forgiving, False),
        (Size, Enum("Reordered", "LARGE SMALL"), False),
        (Size, Enum("Replaced", "SMALL HUGE"), False),
        (Planet, Enum("Remeasured", {"EARTH": (5.9, 1), "MARS": (0.6, 2)}), True),
        (Planet, Enum("Shrunk", {"EARTH": (6.0, 1)}), False),
    ],
    ids=str,
)
def test_an_enum_that_has_changed(old, new, is_fit):
    text = ft.to_json(ft.build(column(old, old)))
    assert fits(text, record=record_of(new)) is fits(text, label_type=new) is is_fit


@pytest.mark.parametrize(
    ("labels", "label_type", "expected"),
    [
        (["no", "yes"], Literal["yes", "no"], ["no", "yes"]),
        (["no", "yes"], Verdict, [Verdict.NO, Verdict.YES]),
        (list(Verdict), str, ["yes", "no"]),
        ([1.0, 2.0], float, [1.0, 2.0]),
        ([0, 1], bool, [False, True]),
    ],
)
def test_labels_take_the_type_and_keep_their_order(labels, label_type, expected):
    tree = ft.from_json(ft.to_json(ft.build(column([1, 2], labels))), label_type=label_type)
    assert repr(list(tree.counts)) == repr(expected)


@pytest.mark.parametrize("label_type", [int, bool, Literal["yes"], Size])
def test_a_label_outside_the_type(label_type):
    with pytest.raises(ft.ModelError, match="has the label 'no', but label_type is"):
        ft.from_json(ft.to_json(ft.build(column([1, 2], ["no", "yes"]))), label_type=label_type)


@pytest.mark.parametrize("types", [{"record": dict}, {"record": "Day"}, {"label_type": "str"}])
def test_an_option_that_is_no_type(types):
    with pytest.raises(ft.DataError, match=next(iter(types))):
        ft.from_json(ft.to_json(enums()), **types)


def test_a_loaded_tree_is_typed():
    check_types("""
        from pathlib import Path
        from typing import Literal, NamedTuple
        import foldtree as ft

        class Day(NamedTuple):
            windy: bool

        reveal_type(ft.load("a"))  # is: Split[Mapping[str, object], Hashable] | Leaf[Hashable]
        reveal_type(ft.load("a", record=Day).label)  # is: Hashable
        reveal_type(ft.load("a", label_type=Literal["a"]).label)  # is: Literal['a']
        reveal_type(ft.from_json(b"", label_type=int).label)  # is: int
        tree: ft.Tree[Day, bool] = ft.load(Path(), record=Day, label_type=bool)
        tree = ft.from_json(ft.to_json(tree), record=Day, label_type=bool)
        ft.save(tree, Path())
        wrong: ft.Tree[Day, bool] = ft.load("a", label_type=bool)  # error: assignment
    """)
