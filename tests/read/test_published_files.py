"""Files as their authors published them, with pandas as the oracle."""

import csv
from enum import Enum
from typing import Literal

import pandas as pd
import pytest
from attrs import frozen

import foldtree as ft

ADULT = [
    *("age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation"),
    *("relationship", "race", "sex", "gain", "loss", "hours", "country", "income"),
]
RAW = {
    "titanic.csv": ("Survived", {}, {}),
    "bank.csv": ("y", {}, {"sep": ";"}),
    "Telco-Customer-Churn.csv": ("Churn", {}, {}),
    "adult.data": ("income", {"columns": ADULT}, {"names": ADULT}),
}


def assert_read_as_pandas_does(path, label, options, pandas_options):
    frame = pd.read_csv(
        path,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=["", "?"],
        **pandas_options,
    )
    samples = ft.read_csv(path, label=label, **options)
    rows = [{**one.features, label: one.label} for one in samples]
    for name in frame:
        cells = frame[name].astype(object).where(frame[name].notna(), None)
        wanted = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
        assert [row[name] for row in rows] == wanted, (path.name, name)


@pytest.mark.parametrize("name", RAW)
def test_raw_files(name, reference_data):
    assert_read_as_pandas_does(reference_data / "raw" / name, *RAW[name])


@pytest.mark.filterwarnings("ignore:Feature .* looks like an id")
@pytest.mark.parametrize(
    ("name", "tuned_scikit_learn"),
    [
        ("titanic.csv", 0.818),
        ("bank.csv", 0.891),
        ("Telco-Customer-Churn.csv", 0.789),
        ("adult.data", 0.828),
    ],
)
def test_a_raw_file_needs_no_cleaning_to_learn_from(name, tuned_scikit_learn, reference_data):
    label, options, _ = RAW[name]
    samples = ft.read_csv(reference_data / "raw" / name, label=label, **options)
    asked = {one.feature for rule in ft.rules(ft.learn(samples)) for one in rule.conditions}
    assert asked and not asked & {"PassengerId", "Name", "Ticket", "customerID"}
    assert ft.cross_validate(samples, ft.learn).accuracy >= tuned_scikit_learn - 0.015


def test_clean_tables(reference_data):
    paths = sorted(reference_data.glob("tables/*.csv"))
    assert paths
    for path in paths:
        with path.open(encoding="utf-8") as file:
            label = next(csv.reader(file))[-1]
        assert_read_as_pandas_does(path, label, {}, {})


class Outlook(Enum):
    OVERCAST = "overcast"
    RAINY = "rainy"
    SUNNY = "sunny"


@frozen
class Day:
    outlook: Outlook
    temp: Literal["hot", "mild", "cool"]
    humidity: Literal["high", "normal"]
    windy: bool


def test_the_published_golf_table_gives_the_golf_tree(reference_data):
    days = ft.read_csv(reference_data / "golf.csv", label="play", record=Day, label_type=bool)
    assert days[0] == ft.Sample(Day(Outlook.RAINY, "hot", "high", False), False)
    assert ft.to_text(ft.build(days)) == ft.to_text(ft.build(ft.golf()))
