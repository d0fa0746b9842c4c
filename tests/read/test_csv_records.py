"""With `record` and `label_type`, cells convert to the annotated types."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, IntEnum
from typing import Literal, NamedTuple, NewType
from uuid import UUID

import attrs
import pytest

from tests.read.files import exactly, mentions, one_column, read, refusal


class Sky(Enum):
    SUNNY = "sunny"
    PART_CLOUD = "cloudy"


class Level(IntEnum):
    LOW = 1
    HIGH = 2


def typed(annotation, cells, **options):
    record = attrs.make_class("Row", {"x": attrs.field(type=annotation)}, frozen=True)
    return [one.features.x for one in read(one_column(cells), record=record, **options)]


@pytest.mark.parametrize(
    ("annotation", "cells", "values"),
    [
        (bool, ["t", "F", "Yes", "no", "TRUE", "false", "1", "0"], [True, False] * 4),
        (int, ["007", "3.0", "1,000.0", "1e3"], [7, 3, 1000, 1000]),
        (float, ["1", "2.5"], [1.0, 2.5]),
        (Decimal, ["0.10", "1"], [Decimal("0.10"), Decimal(1)]),
        (str, ["007", "1.50", "true"], ["007", "1.50", "true"]),
        (date, ["2024-01-02", "2024-01-03 00:00"], [date(2024, 1, 2), date(2024, 1, 3)]),
        (datetime, ["2024-01-02"], [datetime(2024, 1, 2)]),
        (Sky, ["sunny", "Cloudy", "part cloud"], [Sky.SUNNY, Sky.PART_CLOUD, Sky.PART_CLOUD]),
        (Level, ["1", "high", "2.0"], [Level.LOW, Level.HIGH, Level.HIGH]),
        (Literal["NA", "EU"], ["NA", "eu"], ["NA", "EU"]),
        (Literal[1, 2, "more"], ["1", "More"], [1, "more"]),
        (float | None, ["", "?", "1"], [None, None, 1.0]),
        (Sky | None, ["NA", "sunny"], [None, Sky.SUNNY]),
        (int | str, ["1", "one"], [1, "one"]),
        (NewType("Age", int), ["41"], [41]),
        (UUID, [str(UUID(int=7))], [UUID(int=7)]),
        (object, ["1", "2.5"], [1.0, 2.5]),
    ],
    ids=str,
)
def test_cells_convert(annotation, cells, values):
    assert exactly(typed(annotation, cells)) == exactly(values)


@pytest.mark.parametrize(
    ("annotation", "good", "bad", "remedy"),
    [
        (bool, "t", "2", "is bool"),
        (int, "1", "1.5", "is int"),
        (int, "1", "inf", "is int"),
        (float, "1", "one", "is float"),
        (date, "2024-01-02", "2024-01-02 10:00", "is date"),
        (Sky, "sunny", "foggy", "Sky ('sunny' or 'cloudy')"),
        (Literal["a", "b"], "a", "c", "'a' or 'b'"),
        (UUID, str(UUID(int=7)), "7", "is UUID"),
    ],
    ids=str,
)
def test_a_cell_that_does_not_fit_is_refused(annotation, good, bad, remedy):
    message = refusal(typed, annotation, [good, bad])
    assert mentions(message, "Column 'x'", repr(bad), "line 3", "Row.x", remedy)


@pytest.mark.parametrize("annotation", [str, int, float, bool, date, Sky])
def test_a_missing_cell_needs_an_optional_type(annotation):
    assert mentions(refusal(typed, annotation, ["?"]), "missing", "line 2", "| None")


def test_the_reading_options_still_hold():
    assert "day_first" in refusal(typed, date, ["01/02/2024"])
    assert typed(date, ["01/02/2024"], day_first=False) == [date(2024, 1, 2)]
    assert "'Sunny'" in refusal(typed, Sky, ["Sunny"], merge_case=False)


@attrs.frozen
class Attrs:
    wind_speed: float
    note: str = "none"


@dataclass(frozen=True)
class Data:
    wind_speed: float
    note: str = "none"


class Named(NamedTuple):
    wind_speed: float
    note: str = "none"


@pytest.mark.parametrize("record", [Attrs, Data, Named])
def test_fields_find_their_columns_and_other_columns_are_not_read(record):
    samples = read("junk,Wind Speed,y\n1,3,a\n2,4,b\nx,5,b\n", record=record)
    assert exactly(one.features for one in samples) == exactly(map(record, [3.0, 4.0, 5.0]))
    assert mentions(refusal(read, "wind,y\n1,a\n", record=record), ".wind_speed has no column")


def test_a_validator_is_reported_with_its_line():
    @attrs.frozen
    class Aged:
        x: int = attrs.field(validator=attrs.validators.ge(0))

    message = refusal(read, "Ages\nx,y\n1,a\n-1,b\n", record=Aged)
    assert mentions(message, "Aged refused line 4", "must be >= 0")


def test_label_type():
    assert [one.label for one in read("y\nYes\nf\n", label_type=bool)] == [True, False]
    assert read("y\nNA\n", label_type=Literal["NA", "EU"])[0].label == "NA"
    assert read("y\n01\n", label_type=str)[0].label == "01"
    assert mentions(refusal(read, "y\nsunny\nfog\n", label_type=Sky), "'fog'", "line 3")
    assert mentions(refusal(read, "x,y\n1,sunny\n2,\n", label_type=Sky), "line 3", "no label")
