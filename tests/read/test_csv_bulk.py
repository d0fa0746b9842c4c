"""Whole columns are cut and cast at once, and give what Python gives for each cell."""

import math
import warnings
from datetime import UTC, datetime, timedelta, timezone
from decimal import Context, Decimal
from random import Random

import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
from tests.read.files import column, exactly, mentions, read, refusal

HEAD = 200
"""How many rows are looked at to find the header."""

PIECES = ["a", "1", "é", " ", "  ", ",", '"', '""', "\n", "\t", "\0", "\xa0", "y", "-", "k" * 70]
CELLS = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)
WRITTEN = CELLS | CELLS.map('"{}"'.format) | st.sampled_from(["x", "y", "b", '"b"', ""])


@settings(max_examples=300)
@given(
    rows=st.lists(st.lists(WRITTEN, min_size=2, max_size=2).map(",".join), min_size=1, max_size=3),
    separator=st.sampled_from(",|"),
)
def test_rows_are_cut_alike_near_the_top_and_below_it(rows, separator):
    def outcome(before):
        text = ("x,y\n" + "q,a\n" * before + "\n".join(rows) + "\nq,a\n").replace(",", separator)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                samples = read(text, separator=separator, text=["x", "y"], merge_case=False)
            except ft.DataError:
                return "refused"
        return list(samples[before:]), len(caught)

    assert outcome(HEAD) == outcome(20)


def test_lines_are_counted_across_quoted_line_ends():
    note = '"' + "line\n" * 20_000 + '"'
    text = "x,z,y\n" + "1,k,a\n" * 34_000 + f"2,{note},b\n" + "3,k,c\n" * 15_000
    samples = read(text)
    assert len(samples) == 49_001 and samples[34_000].features["z"].count("line") == 20_000
    assert [samples[at].label for at in (33_999, 34_000, 34_001, -1)] == list("abcc")
    assert mentions(refusal(read, text + "oops,k,c\n"), "'oops'", "line 69003")


@pytest.mark.parametrize("form", ["{!r}", "{:.2f}", "{:.0f}", "{:.6f}", "{:.18e}", "{:g}"])
@pytest.mark.parametrize(("separator", "mark"), [",.", ";,"])
def test_numbers_are_rounded_as_python_rounds_them(form, separator, mark):
    random = Random(0)
    cells = [form.format(random.gauss(0, 1) * 10 ** random.randint(-6, 8)) for _ in range(3000)]
    written = [cell.replace(".", mark) for cell in cells]
    assert column([*written, "", "NA"], separator) == [*map(float, cells), None, None]


def test_numbers_near_the_middle_of_two_floats_are_rounded_rightly():
    random, cells = Random(1), []
    for _ in range(5000):
        low = random.uniform(1, 2) * 2.0 ** random.randint(-4, 49)
        middle = (Decimal(low) + Decimal(math.nextafter(low, math.inf))) / 2
        cells.append(f"{Context(prec=random.randint(16, 19)).plus(middle):f}")
    cells = [cell for cell in cells if float(cell) < 1e15]
    assert column(cells) == list(map(float, cells))


ZONES = st.sampled_from(
    [UTC, timezone(timedelta(hours=5, minutes=30)), timezone(-timedelta(hours=8))]
)
TIMES = st.datetimes(datetime(2, 1, 2), datetime(9998, 12, 30), timezones=ZONES)


@given(
    st.lists(TIMES, min_size=1), st.sampled_from(["auto", "milliseconds", "minutes"]), st.booleans()
)
def test_times_are_read_as_python_reads_them(times, timespec, is_aware):
    cells = [
        (one if is_aware else one.replace(tzinfo=None)).isoformat(timespec=timespec)
        for one in times
    ]
    assert column([*cells, ""]) == [*map(datetime.fromisoformat, cells), None]


@pytest.mark.parametrize("end", ["Z", " UTC", "+00", "+0000", ".000000999Z"])
def test_each_spelling_of_utc(end):
    assert exactly(column([f"2024-02-29 23:59:59{end}"])) == [
        repr(datetime(2024, 2, 29, 23, 59, 59, tzinfo=UTC))
    ]


@pytest.mark.parametrize(
    "cell",
    [
        "2023-02-29T10:00:00",
        "2024-13-01T10:00:00",
        "2024-01-00T10:00:00",
        "2024-01-01T24:00:00",
        "2024-01-01T10:60:00",
        "2024-01-01T10:00:60",
        "2024-01-01T10:0x:00",
    ],
)
def test_a_time_that_does_not_exist_is_refused(cell):
    assert mentions(refusal(column, ["2024-01-01T10:00:00"] * 30 + [cell]), cell, "line 32")


@pytest.mark.parametrize("row", ['12,"k\r\nm",a\r\n', "12,k,a\r\n \r\n"])
def test_rows_and_lines_are_counted_across_blocks(row):
    text = "x,z,y\r\n" + row.replace("k", "k" * 91) * 25_000
    assert len(samples := read(text + "3,n,b\r\n")) == 25_001
    assert len({one.features["z"] for one in samples}) == 2
    assert mentions(refusal(read, text + "oops,k,c\r\n"), "'oops'", "line 50002")


def test_a_row_may_be_longer_than_a_block():
    names, cells = ",".join(f"x{at}" for at in range(30)), ",".join(["k" * 100_000] * 30)
    assert len(read(f"{names},y\n{cells},a\n{cells},b\n")) == 2
