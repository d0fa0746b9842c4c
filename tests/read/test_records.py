"""Records as typed codebases hold them: of five libraries, nested, and with any kind of value."""

import dataclasses
import io
import pickle
import subprocess
import sys
import textwrap
from collections.abc import Mapping
from datetime import UTC, time, timedelta
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict
from uuid import UUID

import attrs
import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pydantic
import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from tests.read.files import mentions, read, refusal
from tests.typing_support import check_types

LIBRARIES = {
    "attrs": lambda name, **types: attrs.make_class(
        name, {key: attrs.field(type=one) for key, one in types.items()}
    ),
    "dataclass": lambda name, **types: dataclasses.make_dataclass(name, types.items()),
    "NamedTuple": lambda name, **types: NamedTuple(name, types.items()),
    "msgspec": lambda name, **types: msgspec.defstruct(name, types.items()),
    "pydantic": lambda name, **types: pydantic.create_model(
        name, **{key: (one, ...) for key, one in types.items()}
    ),
    "TypedDict": lambda name, **types: TypedDict(name, types),
}
each_library = pytest.mark.parametrize("library", LIBRARIES)

# A parcel is late if it goes to Oslo, or is heavy and has no route.
ROWS = [
    {"route": route, "kg": kg, "late": route["dest"] == "OSL" if route else kg > 5}
    for route in (
        {"dest": "OSL", "stops": 1},
        {"dest": "BER", "stops": 2},
        {"dest": "BER", "stops": 1},
        None,
    )
    for kg in (1.5, 9.5)
]
CSV = pd.json_normalize(ROWS)[["route.dest", "route.stops", "kg", "late"]].to_csv(index=False)
CSV = CSV.replace("route.dest", "Route Dest").replace(".0", "")
LABELS = tuple(row["late"] for row in ROWS)
TREE = ft.build(ft.read_csv(io.StringIO(CSV.replace("Route Dest", "route.dest")), label="late"))


def parcels(library):
    route = LIBRARIES[library]("Route", dest=str, stops=int)
    parcel = LIBRARIES[library]("Parcel", route=route | None, kg=float)
    return parcel, [
        parcel(route=row["route"] and route(**row["route"]), kg=row["kg"]) for row in ROWS
    ]


@each_library
def test_nested_records_give_the_tree_of_their_flat_table(library):
    _, records = parcels(library)
    samples = list(map(ft.Sample, records, LABELS))
    assert TREE.feature == "route.dest"
    assert ft.build(samples) == ft.build(ft.Dataset(samples), engine="columns") == TREE
    assert ft.predict_many(TREE, records).best_guesses == LABELS
    assert tuple(ft.best_guess(ft.predictor(TREE)(one)) for one in records) == LABELS


@each_library
def test_every_reader_makes_nested_records(library):
    parcel, records = parcels(library)
    for samples in (
        read(CSV, label="late", record=parcel),
        ft.labelled(ROWS, label="late", record=parcel),
        ft.from_frame(pl.DataFrame(ROWS), label="late", record=parcel),
        ft.from_frame(pd.json_normalize(ROWS).drop(columns="route"), label="late", record=parcel),
    ):
        assert [one.features for one in samples] == records
        assert ft.build(samples) == TREE
    assert ft.from_json(ft.to_json(TREE), record=parcel) == TREE


@each_library
def test_a_nested_misfit_is_refused_with_its_place(library):
    parcel, _ = parcels(library)
    message = refusal(read, CSV.replace("BER,2,9.5", "BER,many,9.5"), label="late", record=parcel)
    assert mentions(message.lower(), "line 5", "route", "stops")
    assert "Route.stops has no column" in refusal(read, "route.dest,kg,y\nA,1,a\n", record=parcel)


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pa.Table.from_pylist, pd.DataFrame])
def test_a_struct_column_gives_dotted_features(make):
    assert ft.build(ft.from_frame(make(ROWS), label="late")) == TREE
    assert ft.predict_many(TREE, make(ROWS)).best_guesses == LABELS


def test_labelled_keeps_a_nested_value_whole_unless_the_label_is_in_it():
    assert ft.labelled(ROWS, label="late")[0].features == {"route": ROWS[0]["route"], "kg": 1.5}
    inside = ft.labelled(ROWS[:1], label="route.dest")[0]
    assert inside == ft.Sample({"route.stops": 1, "kg": 1.5, "late": True}, "OSL")


NESTED = st.recursive(
    st.integers(0, 3) | st.none(),
    lambda inner: st.dictionaries(st.sampled_from(["a", "b", "a.b"]), inner, max_size=3),
    max_leaves=6,
)


@given(
    st.lists(st.dictionaries(st.sampled_from(["a", "b", "a.b"]), NESTED), min_size=2, max_size=4)
)
def test_growing_and_predicting_read_the_same_values(records):
    samples = [ft.Sample(record, at) for at, record in enumerate(records)]
    try:
        tree = ft.build(samples)
    except ft.DataError:  # One key holds a mapping here and a number there.
        return
    for at, record in enumerate(records):
        assert ft.predict(tree, record).counts[at] == 1
    assert (
        ft.build(ft.labelled([{**one, "y": at} for at, one in enumerate(records)], label="y"))
        == tree
    )


def test_a_real_key_with_a_dot_wins_even_when_it_is_missing():
    records = [{"a.b": 1, "a": {"b": 7}}, {"a": {"b": 2}}, {"a.b": None, "a": {"b": 9}}]
    assert ft.values([ft.Sample(one, "y") for one in records], "a.b") == (1, 2)
    assert ft.values(ft.labelled([{**one, "y": 0} for one in records], label="y"), "a.b") == (1, 2)


def test_a_nested_record_is_ignored_as_a_whole():
    samples = ft.labelled(ROWS, label="late")
    assert ft.build(samples, ignore=["route"]) == ft.build(
        samples, ignore=["route.dest", "route.stops"]
    )


def test_records_with_no_end_load_and_can_be_ignored():
    loop = {"n": 1}
    loop.update(left=loop, right=loop)
    for endless in ([loop, loop], [{f"{row} {at}": 1 for at in range(600)} for row in range(2)]):
        samples = ft.Dataset(ft.Sample({"odd": one, "x": x}, x) for x, one in enumerate(endless))
        assert mentions(refusal(ft.build, samples), "'odd'", "ignore=['odd']")
        assert ft.build(samples, ignore=["odd"]).feature == "x"


def test_each_library_describes_its_own_class():
    class Model(pydantic.BaseModel):
        zip_code: str = pydantic.Field(alias="postcode")
        age: pydantic.PositiveInt
        seen: pydantic.AwareDatetime | None = None

    class Struct(msgspec.Struct, rename={"zip_code": "postcode"}):
        zip_code: str
        age: int | msgspec.UnsetType = msgspec.UNSET

    class Keys(TypedDict):
        postcode: str
        age: NotRequired[int]

    text = "postcode,age,y\n10115,41,a\n"
    assert read(text, record=Model)[0].features == Model(postcode="10115", age=41)
    assert read(text, record=Struct)[0].features == Struct("10115", 41)
    assert read(text.replace("41", ""), record=Keys)[0].features == {"postcode": "10115"}
    assert mentions(refusal(read, text.replace("41", "-1"), record=Model), "line 2", "greater than")
    assert ft.values([ft.Sample(Struct("a"), 0), ft.Sample(Struct("b", 3), 1)], "age") == (3,)


def test_pydantic_is_never_imported():
    code = """
        import sys, typing, foldtree as ft
        ft.labelled([{"a": {"b": 1}, "y": 1}], label="y", record=typing.TypedDict("T", {"a": dict}))
        assert "pydantic" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(code)], check=True)


def test_mypy_knows_the_records():
    check_types("""
        from typing import TypedDict
        import msgspec, pydantic
        import foldtree as ft

        class Model(pydantic.BaseModel): ...
        class Struct(msgspec.Struct): ...
        class Keys(TypedDict):
            x: int

        models = ft.labelled([Model()], label="y", record=Model, label_type=bool)
        reveal_type(models)  # is: Dataset[Model, bool]
        structs = ft.read_csv("f", label="y", record=Struct, numbers=["x"])
        reveal_type(structs)  # is: Dataset[Struct, Hashable]
        keys = ft.read_csv("f", label="y", record=Keys, skip_unlabelled=True)
        reveal_type(keys[0].features["x"])  # is: int
        ft.labelled([Model()])  # error: call-overload
    """)


@pytest.mark.parametrize("library", [one for one in LIBRARIES if one != "NamedTuple"])
def test_changing_a_record_later_does_not_reach_the_dataset(library):
    def change(record, name, value):
        (record.__setitem__ if isinstance(record, dict) else record.__setattr__)(name, value)

    _, records = parcels(library)
    samples = ft.Dataset(map(ft.Sample, records, LABELS))
    for record in [*records, *(one.features for one in samples)]:
        if route := record["route"] if isinstance(record, Mapping) else record.route:
            change(route, "dest", "ROM")
        if library != "TypedDict":
            change(record, "kg", 0.0)
    assert ft.build(samples) == ft.build(list(samples)) == TREE
    assert ft.evaluate(TREE, samples).accuracy == 1


@pytest.mark.parametrize(
    "values",
    [
        [timedelta(hours=-1), timedelta(0), pd.Timedelta("36h"), np.timedelta64(2, "D")],
        [time(0), time(9, 30), time(12), time(23, 59, 59, 999999)],
        [UUID(int=3), UUID(int=9), UUID(int=1), UUID(int=2**127)],
    ],
    ids=["timedelta", "time", "UUID"],
)
def test_durations_times_and_uuids(values):
    samples = ft.Dataset(ft.Sample({"x": x}, at > 1) for at, x in enumerate(values))
    tree = ft.build(samples)
    assert tree == ft.build(samples, engine="columns") == pickle.loads(pickle.dumps(tree))
    assert isinstance(
        tree.branches[0].condition, ft.OneOf if type(values[0]) is UUID else ft.Between
    )
    assert ft.evaluate(tree, samples).accuracy == 1
    typed = dataclasses.make_dataclass("Typed", [("x", type(values[0]))])
    text = pd.DataFrame(
        {"x": pd.Series(values, dtype=object).map(str), "y": [False, False, True, True]}
    )
    if type(values[0]) is timedelta:
        text.loc[3, "x"] = "P2D"
    assert ft.build(read(text.to_csv(index=False), record=typed)) == tree


def test_a_time_of_day_with_a_zone_is_refused():
    assert "time with a zone" in refusal(ft.build, [ft.Sample({"x": time(1, tzinfo=UTC)}, "a")])


@pytest.mark.parametrize(
    "grow", [ft.build, ft.learn, lambda some: ft.build(some, engine="columns")]
)
def test_one_error_lists_every_unsupported_field(grow):
    odd = {"tags": ["a"], "blob": b"x", "set": {1}, "root": 1j, "pair": (1, 2)}
    samples = [ft.Sample({**odd, "x": x}, x) for x in range(2)]
    assert mentions(
        refusal(grow, samples), "'tags' (list)", "'root' (complex)", f"ignore={sorted(odd)}"
    )


@pytest.mark.parametrize("make", [list, pd.DataFrame, pl.DataFrame])
def test_rows_with_no_label_can_be_skipped(make):
    reader = ft.labelled if make is list else ft.from_frame
    rows = make([{"x": 1, "y": None}, {"x": 2, "y": "a"}, {"x": None, "y": "b"}])
    assert "skip_unlabelled=True" in refusal(ft.build, reader(rows, label="y"))
    with pytest.warns(ft.FoldtreeWarning, match="Skipped 1 row with no label, of the 3"):
        assert [one.label for one in reader(rows, label="y", skip_unlabelled=True)] == ["a", "b"]
    with pytest.warns(ft.FoldtreeWarning):
        record = dataclasses.make_dataclass("Typed", [("x", int)])
        assert " 2" in refusal(reader, rows, label="y", skip_unlabelled=True, record=record)


def test_an_annotation_that_only_a_type_checker_can_resolve():
    """Python 3.14 leaves annotations unevaluated, as the `__future__` import did before."""
    future = "from __future__ import annotations" if sys.version_info < (3, 14) else ""
    code = f"""
        {future}
        import dataclasses, typing, attrs, foldtree as ft
        if typing.TYPE_CHECKING:
            from decimal import Context, Decimal
        for define in (dataclasses.dataclass, attrs.define):
            @define
            class Fine:
                context: typing.ClassVar[Context]
                x: int
            @define
            class Hidden:
                x: Decimal
            rows = [{{"x": 1, "y": "a"}}, {{"x": 2, "y": "b"}}]
            tree = ft.build(ft.labelled(rows, label="y", record=Fine))
            assert ft.build([ft.Sample(Hidden(1), "a"), ft.Sample(Hidden(2), "b")]) == tree
            assert ft.from_json(ft.to_json(tree), record=Fine) == tree
            try:
                ft.labelled(rows, label="y", record=Hidden)
            except ft.DataError as error:
                print(error)
    """
    said = subprocess.check_output([sys.executable, "-c", textwrap.dedent(code)], text=True)
    assert said.count("The type of Hidden.x") == said.count("TYPE_CHECKING") == 2


def test_only_nested_records_that_someone_else_holds_are_copied_on_reading():
    copied = []

    @dataclasses.dataclass
    class Route:
        dest: str

        def __copy__(self):
            copied.append(self)
            return Route(self.dest)

    parcel = dataclasses.make_dataclass("Parcel", [("route", Route)])
    made = ft.read_csv(io.StringIO("route.dest,late\nOSL,true\n"), label="late", record=parcel)
    assert not copied
    mine = Route("OSL")
    given = ft.labelled([{"route": mine, "late": True}], label="late", record=parcel)
    mine.dest = made[0].features.route.dest = "BER"
    assert made[0].features == given[0].features == parcel(Route("OSL"))


def readings(rows, record):
    """Give the records that each reader makes of some rows."""
    rows = [{**row, "y": "a"} for row in rows]
    flat = pd.json_normalize(rows)
    return [
        [one.features for one in samples]
        for samples in (
            ft.labelled(rows, label="y", record=record),
            ft.from_frame(pl.DataFrame(rows), label="y", record=record),
            ft.from_frame(flat, label="y", record=record),
            read(flat.to_csv(index=False), record=record),
        )
    ]


def model(config=None, **fields):
    return pydantic.create_model("Model", __config__=config, **fields)


def pydantic_dataclass(config=None, **fields):
    defaults = {name: default for name, (_, default) in fields.items()}
    types = {name: annotation for name, (annotation, _) in fields.items()}
    plain = type("Data", (), {"__annotations__": types, **defaults})
    return pydantic.dataclasses.dataclass(plain, config=config)


def aliased(alias, annotation=int, default=0):
    return annotation, pydantic.Field(default, validation_alias=alias)


INNER = model(n=aliased("count"))


class Cat(pydantic.BaseModel):
    kind: Literal["cat"]


class Dog(pydantic.BaseModel):
    kind: Literal["dog"]


@pytest.mark.parametrize("define", [model, pydantic_dataclass])
@pytest.mark.parametrize(
    ("fields", "row"),
    [
        ({"x": aliased("years")}, {"years": 7}),
        ({"x": aliased("years")}, {"x": 1, "years": 7}),
        ({"x": aliased(pydantic.AliasChoices("a", "b", "c"))}, {"c": 1, "b": 7}),
        ({"x": aliased(pydantic.AliasPath("a", "b"))}, {"a": {"b": 7}}),
        ({"x": aliased(pydantic.AliasChoices("c", pydantic.AliasPath("a", "b")))}, {"a": {"b": 7}}),
        ({"a": aliased("b"), "b": aliased("a")}, {"a": 1, "b": 7}),
        ({"a": aliased("b"), "b": aliased("c")}, {"b": 7}),
        ({"x": aliased("outer", INNER | None, None)}, {"outer": {"count": 7}}),
        ({"x": (Cat | Dog | None, None)}, {"x": {"kind": "dog"}}),
        ({"x": (dict[str, int] | None, None)}, {"x": {"a": 7}}),
        ({"x": (int, 0), "config": {"alias_generator": lambda name: f"the {name}"}}, {"the x": 7}),
        ({"x": (Annotated[int, pydantic.BeforeValidator(len)], 0)}, {"x": "seven"}),
    ],
)
def test_pydantic_reads_a_row_as_it_does_on_its_own(define, fields, row):
    record = define(**fields)
    assert record(**row) != record()
    assert readings([row], record) == [[record(**row)]] * 4


@pytest.mark.parametrize("define", [model, pydantic_dataclass])
@pytest.mark.parametrize("alias", ["years", pydantic.AliasPath("ages", 0)], ids=["key", "path"])
def test_a_field_with_an_alias_still_finds_the_column_of_its_name(define, alias):
    record = define({"strict": True, "extra": "forbid"}, age=aliased(alias))
    assert [one.age for (one,) in readings([{"Age": 7.0, "id": 1}], record)] == [7] * 4


def test_each_record_has_its_own_keys():
    choices = pydantic.AliasChoices("a", pydantic.AliasPath("b", 1))
    record, rows = (
        model(x=aliased(choices, int | None, 5)),
        [{"a": 1}, {"b": [0, 2]}, {}, {"a": None}],
    )
    samples = ft.labelled([{**one, "y": 0} for one in rows], label="y", record=record)
    assert [one.features.x for one in samples] == [1, 2, 5, None]
    plain = dataclasses.make_dataclass("Plain", [("a", int | None, 5)])
    samples = ft.labelled([{**one, "y": 0} for one in rows], label="y", record=plain)
    assert [one.features.a for one in samples] == [1, 5, 5, None]


def test_a_validator_of_the_whole_row_sees_every_feature_but_not_the_label():
    class Model(pydantic.BaseModel):
        area: int

        @pydantic.model_validator(mode="before")
        @classmethod
        def multiply(cls, row):
            assert "y" not in row
            return {"area": row["width"] * row["depth"]}

    assert [one.area for (one,) in readings([{"width": 2, "depth": 3}], Model)] == [6] * 4


@pytest.mark.parametrize("array_like", [False, True])
def test_msgspec_renames_and_checks_at_every_level(array_like):
    positive = Annotated[int, msgspec.Meta(gt=0)]
    options = {"rename": {"n": "count", "inner": "part"}, "array_like": array_like}
    inner = msgspec.defstruct("Inner", [("n", positive, 1)], **options)
    box = dataclasses.make_dataclass("Box", [("size", positive)])
    fields = [("box", box), ("inner", inner | None, None), ("n", positive, 1)]
    outer = msgspec.defstruct("Outer", fields, **options)
    row = {"box": {"size": 2}, "part": {"count": 7}, "count": 3}
    assert readings([row], outer) == [[outer(box(2), inner(7), 3)]] * 4
    for fault in ({"count": 0}, {"part": {"count": 0}}, {"box": {"size": 0}}):
        assert mentions(refusal(readings, [row, row | fault], outer), "record 1", ">= 1")
    labelled = msgspec.defstruct("Labelled", [("y", str, "a")], bases=(inner,))
    assert ">= 1" in refusal(ft.labelled, [labelled(0)], label="y", record=inner)


def test_a_missing_value_leaves_a_struct_field_unset():
    record = msgspec.defstruct("Struct", [("x", int | msgspec.UnsetType, msgspec.UNSET)])
    assert readings([{"x": 1}, {"x": None}], record) == [[record(1), record()]] * 4


DOUBLED = Annotated[int, pydantic.AfterValidator(lambda x: 2 * x)]


class DoublingModel(pydantic.BaseModel):
    x: DOUBLED
    y: str = "unknown"


@pydantic.dataclasses.dataclass(frozen=True)
class DoublingPydanticDataclass:
    x: DOUBLED
    y: str = "unknown"


@attrs.frozen
class DoublingAttrs:
    x: int = attrs.field(converter=lambda x: 2 * x)
    y: str = "unknown"


class DoublingStruct(msgspec.Struct):
    x: int
    y: str = "unknown"

    def __post_init__(self):
        self.x *= 2


@dataclasses.dataclass
class DoublingDataclass:
    x: int
    y: str = "unknown"
    __post_init__ = DoublingStruct.__post_init__


@pytest.mark.parametrize(
    "record",
    [DoublingModel, DoublingPydanticDataclass, DoublingAttrs, DoublingStruct, DoublingDataclass],
)
def test_validators_run_once_and_the_label_leaves_the_record(record):
    subclass = type(record)("Subclass", (record,), {"__module__": __name__})
    given = [record(x=1, y="a"), {"x": 2, "y": "b"}, subclass(x=3, y="c")]
    samples = ft.labelled(given, label="y", record=record)
    assert list(samples) == [
        ft.Sample(record(x=x), y) for x, y in zip([1, 2, 3], "abc", strict=True)
    ]
    assert ft.values(samples, "x") == (2, 4, 6) and given[0] == record(x=1, y="a")
    outer = dataclasses.make_dataclass("Outer", [("inner", record)])
    inside = ft.labelled([outer(given[0]), {"inner": given[1]}], label="inner.y", record=outer)
    assert [one.features for one in inside] == [outer(record(x=1)), outer(record(x=2))]
