"""A column's type comes from all its cells, and a doubt is never settled in silence."""

import math
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
from tests.read.files import column, exactly, mentions, one_column, read, refusal

NUMBERS = [str(number) for number in range(1, 30)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2", "+3", "0"], [1, -2, 3, 0]),
        (["1", "2.5", ".5", "1e3", "2E-2"], [1.0, 2.5, 0.5, 1000.0, 0.02]),
        (["inf", "-Infinity", "1"], [math.inf, -math.inf, 1.0]),
        (["9007199254740993", "1" + "0" * 30], [2**53 + 1, 10**30]),
        (["0.1", "0.10000000000000000001"], [Decimal("0.1"), Decimal("0.10000000000000000001")]),
        (["1e999", "1"], [Decimal("1e999"), Decimal(1)]),
        (["1,234.5", "12,34,567", "1 000", "1'000"], [1234.5, 1234567.0, 1000.0, 1000.0]),
        (["$5", "-$1.50", "($2)", "7"], [5.0, -1.5, -2.0, 7.0]),
        (["−5", "5-", "１２"], [-5, -5, 12]),
        (["25%", "7.1 %", "100%"], [0.25, 0.071, 1.0]),
        (["true", "FALSE", "True", ""], [True, False, True, None]),
        (["", "NA", "N/A", "NaN", "null", "?", " ", "1"], [None] * 7 + [1]),
        (["n/a", "nan", "NULL", "Null", "na", "a"], [None] * 5 + ["a"]),
        (["", "?"], [None, None]),
        (["2024-01-02", "2024/1/3", ""], [date(2024, 1, 2), date(2024, 1, 3), None]),
        (["01/02/2024", "13/02/2024"], [date(2024, 2, 1), date(2024, 2, 13)]),
        (["01/02/2024", "02/13/2024"], [date(2024, 1, 2), date(2024, 2, 13)]),
        (["01/01/2024"], [date(2024, 1, 1)]),
        (["01.02.2024", "1 Feb 2024", "February 1st, 2024"], [date(2024, 2, 1)] * 3),
        (["2024-01-02", "2024-01-02 1:05 PM"], [datetime(2024, 1, 2), datetime(2024, 1, 2, 13, 5)]),
        (["2024-01-02T12:00:00+02:00"], [datetime(2024, 1, 2, 10, tzinfo=UTC)]),
    ],
    ids=str,
)
def test_cells_become_values(cells, values):
    assert exactly(column(cells)) == exactly(values)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "012", "100"],
        ["none", "Na", "Nan", "some"],
        ["yes", "no", "t", "f"],
        ["113803", "A/5 21171", "PC 17599", "373450", "330877"],
        ["2", "3", "4", "5more"] * 5,
        ["1.2.3", "1_000", "0x10", "10:30", "1-2", "٣"],
    ],
    ids=str,
)
def test_cells_stay_text(cells):
    assert column(cells) == cells


def test_the_last_cell_counts_as_much_as_the_first():
    assert exactly(column(["1"] * 30_000 + ["1.5"])[::30_000]) == ["1.0", "1.5"]


@given(
    st.sampled_from(
        [st.integers(), st.floats(allow_nan=False), st.dates(), st.datetimes(), st.booleans()]
    ).flatmap(lambda kind: st.lists(kind | st.none(), min_size=1))
)
def test_printed_values_are_read_back(values):
    found = column(["" if one is None else str(one) for one in values])
    assert found == values and list(map(type, found)) == list(map(type, values))


@pytest.mark.filterwarnings("ignore::foldtree.FoldtreeWarning")
@settings(max_examples=300)
@given(
    cells=st.lists(
        st.tuples(
            st.sampled_from(["0", "1", "-12", "007", "1234", "9" * 15, "9" * 16]),
            st.sampled_from(["", "", ".5", ".50", ".125", ".1", ".1000000000000000000001"]),
            st.sampled_from(["", "", "", "e3", "E-99", "e400"]),
        ).map("".join)
        | st.sampled_from(["", "NA"]),
        min_size=1,
        max_size=3,
    ),
    mark=st.sampled_from(".,"),
    separator=st.sampled_from(",;\t"),
    decimal=st.sampled_from([None, None, ".", ","]),
)
def test_the_quick_way_with_plain_numbers_changes_nothing(cells, mark, separator, decimal):
    def outcome(padding):  # A padded cell is read the careful way.
        written = [cell.replace(".", mark) + padding for cell in cells]
        try:
            return exactly(column(written, separator, decimal=decimal))
        except ft.DataError as error:
            return str(error)

    assert outcome("") == outcome("\xa0")


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1))
def test_grouped_amounts_are_read_in_either_convention(cents):
    english = [f"{Decimal(one) / 100:,.2f}" for one in cents]
    german = [one.translate(str.maketrans(".,", ",.")) for one in english]
    assert column(english) == column(german, ";") == [one / 100 for one in cents]


@pytest.mark.parametrize(
    "cells",
    [
        [*NUMBERS, "unknown"],
        [*NUMBERS[:6], *["unknown"] * 20],
        ["1", "2", "tbd"],
        ["1.5", "2.5", "None", "None"],
        ["1", "-", "-"],
        ["1", "#DIV/0!", "#DIV/0!"],
        ["2024-01-01", "2024-01-02", "2024-02-30"],
    ],
    ids=lambda cells: cells[-1],
)
def test_a_stray_word_is_refused_and_both_remedies_work(cells):
    stray, markers = cells[-1], ["NA", "N/A", "NaN", "null", "?", cells[-1]]
    line = f"line {cells.index(stray) + 2} "
    message = refusal(column, cells)
    assert mentions(message, "Column 'x'", repr(stray), line, f"missing={markers}", "text=['x']")
    assert column(cells, text=["x"]) == cells
    values = column(cells, missing=markers)
    assert values[-1] is None and not isinstance(values[0], str)


def test_missing_replaces_the_markers():
    assert column(["NA", "EU", "", "-999"], missing=["-999"]) == ["NA", "EU", None, None]
    assert column(["?", ""], missing=[]) == ["?", None]


def test_day_and_month_are_never_guessed():
    cells = ["03/03/2024", "01/02/2024"]
    message = refusal(column, cells)
    assert mentions(message, "'01/02/2024'", "line 3", "day_first=True for 2024-02-01")
    assert column(cells, day_first=True)[1] == date(2024, 2, 1)
    assert column(cells, day_first=False)[1] == date(2024, 1, 2)


@pytest.mark.parametrize(("cell", "separator"), [("1.234", ";"), ("1,234", ","), ("1,234", "\t")])
def test_a_thousands_mark_is_never_guessed(cell, separator):
    assert mentions(refusal(column, [cell], separator), repr(cell), "decimal='.'", "decimal=','")
    assert column([cell], separator, decimal=cell[1].translate({44: 46, 46: 44})) == [1234]
    assert column([cell], separator, decimal=cell[1]) == [1.234]


def test_a_separator_implies_its_usual_decimal_mark():
    assert column(["1.234"], ",") == column(["1,234"], ";") == [1.234]


def test_another_column_settles_a_doubt():
    text = "a;b;c;d;y\n1.234;0,5;01/02/2024;02/28/2024;k\n"
    assert list(read(text)[0].features.values()) == [1234, 0.5, date(2024, 1, 2), date(2024, 2, 28)]


@pytest.mark.parametrize(
    ("cells", "options", "parts"),
    [
        (["1.5", "2.5", "3,5", "4,5"], {}, ["'3,5'", "line 4", "decimal comma", "'1.5'"]),
        (["13/01/2024", "01/13/2024"], {}, ["'01/13/2024'", "month first", "day first"]),
        (["1/2/2024", "1/13/2024"], {"day_first": True}, ["'1/13/2024'", "read with the day"]),
        (["1.5", "2.5"], {"decimal": ","}, ["'1.5'", "decimal point", "read with a decimal comma"]),
        (["$5", "€5"], {}, ["'$5'", "'€5'", "one unit"]),
        (["5%", "5"], {}, ["'5%'", "'5'", "one unit"]),
        (["2024-01-01 10:00Z", "2024-01-01 10:00"], {}, ["line 3", "no time zone"]),
    ],
    ids=str,
)
def test_two_conventions_in_one_column_are_refused(cells, options, parts):
    assert mentions(refusal(column, cells, **options), *parts)


def test_spellings_merge_into_the_commonest_whatever_the_order():
    cells = ["sunny", "Sunny", "Sunny", "rainy", "RAINY", "Bob’s  bar", "Bob's bar"]
    merged = ["Sunny"] * 3 + ["RAINY"] * 2 + ["Bob's bar"] * 2
    with pytest.warns(ft.FoldtreeWarning, match="'sunny' in line 2 .* 'Sunny'.*merge_case=False"):
        assert column(cells) == merged
    with pytest.warns(ft.FoldtreeWarning):
        assert column(cells[::-1]) == merged[::-1]
    assert column(cells, merge_case=False) == cells


def test_labels_merge_too():
    with pytest.warns(ft.FoldtreeWarning, match="Column 'y'"):
        assert [one.label for one in read("y\nyes\nYES\nyes\n")] == ["yes"] * 3


@pytest.mark.parametrize(
    ("cells", "first", "warning"),
    [
        (["01", *NUMBERS[1:]], "01", "looks like a code"),
        ([f"{number} kg" for number in range(5)], "0 kg", "Move 'kg' to the header"),
        (["yes", "yes."], "yes", "two values"),
        (["#N/A", "red"], "#N/A", "spreadsheet's error"),
        (["13/01/68", "13/01/69"], date(1968, 1, 13), "two digits"),
        (["1,5", "2,5"], 1.5, "decimal=','"),
    ],
    ids=str,
)
def test_a_doubtful_reading_is_warned_of(cells, first, warning):
    with pytest.warns(ft.FoldtreeWarning, match=warning) as caught:
        assert column(cells)[0] == first
    assert len(caught) == 1 and caught[0].filename.endswith("files.py")


def test_text_keeps_a_column_or_the_label_as_written():
    assert read("Zip Code,y\n1.10,1\n", text=["zip_code", "y"])[0] == (
        ft.Sample({"Zip Code": "1.10"}, "1")
    )


def test_weight_is_taken_out_of_the_features():
    assert list(read("x;n;y\n1;2,5;a\n2;0;b\n", weight="N")) == [
        ft.Sample({"x": 1}, "a", 2.5),
        ft.Sample({"x": 2}, "b", 0),
    ]
    assert "both name 'y'" in refusal(read, "y\n1\n", weight="y")


@pytest.mark.parametrize("cell", ["-1", "", "many", "inf"])
def test_a_bad_weight_is_refused_with_its_line(cell):
    assert mentions(refusal(read, one_column(["1", cell]), weight="x"), repr(cell), "line 3")


@pytest.mark.parametrize("padding", ["", "\xa0"], ids=["quick", "careful"])
@pytest.mark.parametrize("marker", ["-200", "-200.0"])
def test_a_marker_that_is_a_number_is_missing_in_any_spelling(marker, padding):
    cells = [cell + padding for cell in ["-200", "-200.0", "-200.00", "-2e2", "200", "1.5"]]
    expected = [None] * 4 + [200, 1.5]
    assert column(cells, missing=[marker]) == expected
    assert column([one.replace(".", ",") for one in cells], ";", missing=[marker]) == expected
    assert "no label" in refusal(read, f"y\n1\n-200.00{padding}\n", missing=[marker])


def labels(*cells, **options):
    return [one.label for one in read("y\n" + "\n".join(cells), **options)]


def test_labels_that_differ_in_a_last_zero_stay_two():
    assert labels("1.1", "1.10", "2") == ["1.1", "1.10", "2"]
    assert (
        labels("1.1", "1.10", label_type=float) == labels("1.1", "1.10", numbers=["y"]) == [1.1] * 2
    )
    assert labels("1.10", "1.20") == [1.1, 1.2]


@pytest.mark.parametrize(
    "cells", [["1", "1.0"], ["1.1", "1.10", "2.05", *NUMBERS]], ids=["whole", "amounts"]
)
def test_labels_that_are_probably_one_number_are_merged_with_a_warning(cells):
    with pytest.warns(ft.FoldtreeWarning, match=r"line 3 .* one number: pass text=\['y'\]"):
        assert labels(*cells) == list(map(float, cells))


def test_a_label_with_many_values_is_read_as_numbers():
    assert labels(*(str(at / 8) for at in range(3000))) == [at / 8 for at in range(3000)]


def test_padded_amounts_are_warned_of_and_can_be_read_as_numbers():
    cells = [f"{number:05}" for number in range(7, 554, 7)]
    with pytest.warns(ft.FoldtreeWarning, match=r"numbers=\['x'\] .* text=\['x'\]"):
        assert column(cells) == cells
    assert column(cells, text=["x"]) == cells
    assert exactly(column(cells, numbers=["x"])) == exactly(range(7, 554, 7))
    assert mentions(refusal(column, ["007", "x"], numbers=["x"]), "'x' in line 3", "no number")
    assert "both name 'x'" in refusal(column, cells, numbers=["x"], text=["x"])


@pytest.mark.parametrize(("mark", "separator"), [".\t", ".|", ".,", ",;"])
def test_a_mark_that_may_be_for_thousands_is_refused(mark, separator):
    cells, other = ["900", f"1{mark}000", f"4{mark}900"], ".,".replace(mark, "")
    assert "thousands mark. Pass decimal=" in refusal(column, cells, separator)
    assert "thousands mark" in refusal(column, ["950", f"4{mark}123"], separator)
    assert column(cells, separator, decimal=mark) == [900, 1, 4.9]
    assert column(cells, separator, decimal=other) == [900, 1000, 4900]
    assert column([*cells, f"0{mark}125"], separator)[1] == 1


def test_a_currency_sign_speaks_for_its_decimal_mark():
    assert column(["$52,140 ", "$760"]) == column(["£52,140", "£760"], "\t") == [52140, 760]
    assert column(["52.140 €", "760 €"], ";") == [52140, 760]
    assert column(["$3.459"]) == [3.459]
    assert "thousands mark" in refusal(column, ["1,459 €"])


@pytest.mark.parametrize("cells", [["'3'", "'4'"], ["'well'", "'ill'"]])
def test_single_quotes_are_warned_of(cells):
    with pytest.warns(ft.FoldtreeWarning, match="single quotes were kept"):
        assert column(cells) == cells


def test_rows_with_no_label_can_be_skipped():
    text = "x,y\nkg,\n1,a\n2,NA\n3,b\n"
    assert "skip_unlabelled=True" in refusal(read, text)
    with pytest.warns(ft.FoldtreeWarning, match="Skipped 2 rows with no label, of the 4"):
        assert list(read(text, skip_unlabelled=True)) == [
            ft.Sample({"x": 1}, "a"),
            ft.Sample({"x": 3}, "b"),
        ]
    assert "No row" in refusal(read, "x,y\n1,\n", skip_unlabelled=True)


def test_sections_are_refused_or_kept_apart():
    cells = [f"1.{number}" for number in range(1, 30)]
    assert mentions(refusal(column, cells), "'1.10'", "'1.1'", "numbers=['x']", "text=['x']")
    assert "text=['y']" in refusal(labels, *cells)
    assert "'1.10'" in refusal(column, cells * 1000)
    assert column(cells, text=["x"]) == cells
    assert column(cells, numbers=["x"]) == list(map(float, cells))


def test_na_among_codes_is_a_code():
    for codes in (["EU", "NA", "AS"], ["EMEA", "NA", "APAC"]):
        assert column([*codes, "", "N/A"]) == [*codes, None, None]
        assert labels(*codes) == codes
        assert column(codes, missing=["NA"])[1] is None
    for words in (["YES", "NA", "NO"], ["M", "NA", "F"], ["Bern", "NA"], ["LOW", "NA", "HIGH"]):
        assert column(words)[1] is None


@pytest.mark.parametrize(
    "years", [[1955, 1985], [1999, 2005], [2023, 2024], list(range(1942, 2008))], ids=len
)
def test_years_of_two_digits_keep_their_order(years):
    with pytest.warns(ft.FoldtreeWarning, match="two digits"):
        days = column([f"25/03/{year % 100:02}" for year in years])
    assert days == [date(year, 3, 25) for year in years]


def test_years_that_may_be_of_either_century_are_refused():
    assert mentions(refusal(column, ["25/03/35", "14/07/55"]), "'25/03/35'", "four digits")


def test_padded_months_and_hours_are_numbers_but_not_as_labels():
    for numbers in (range(1, 13), range(24)):
        assert exactly(column([f"{one:02}" for one in numbers])) == exactly(numbers)
    assert read("Month,gate,y\n01,01,01\n02,02,02\n")[0] == ft.Sample(
        {"Month": 1, "gate": "01"}, "01"
    )


def test_many_different_words_are_text_like_a_few():
    cells = [f"id-{number}" for number in range(3000)]
    assert column([*cells, "", "null", "id-7"]) == [*cells, None, None, "id-7"]
    with pytest.warns(ft.FoldtreeWarning, match="'ID-7'"):
        assert column([*cells, "id-7", "ID-7"])[-1] == "id-7"
