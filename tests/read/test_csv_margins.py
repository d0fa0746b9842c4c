"""Totals, notes and a second header are no samples, and every other row is one."""

from random import Random

import pytest

import foldtree as ft
from tests.read.files import mentions, read, refusal


def sales(size):
    random = Random(size)
    return [
        (random.choice(["north", "south"]), random.randint(1, 90), random.uniform(1, 900))
        for _ in range(size)
    ]


def table(rows):
    return "area,n,y\n" + "".join(f"{area},{n},{y:.2f}\n" for area, n, y in rows)


def total(word, rows):
    return word, sum(row[1] for row in rows), sum(row[2] for row in rows)


@pytest.mark.parametrize("word", ["Summe", "All", "", "Total", "合計"])
@pytest.mark.parametrize("size", [3, 40, 3000])
def test_a_row_of_sums_is_left_out_at_either_end(word, size):
    rows = sales(size)
    for line, written in ((size + 2, [*rows, total(word, rows)]), (2, [total(word, rows), *rows])):
        with pytest.warns(ft.FoldtreeWarning, match=f"line {line} .* totals"):
            assert read(table(written)) == read(table(rows))


@pytest.mark.parametrize("order", [1, -1])
def test_a_row_of_means_goes_with_the_totals(order):
    _, n, y = sums = total("Summe", rows := sales(12))
    with pytest.warns(ft.FoldtreeWarning, match="line 14 .* 1 more"):
        assert read(table(rows + [sums, ("Mittel", n / 12, y / 12)][::order])) == read(table(rows))


def test_totals_with_grouped_digits_a_mean_and_no_label():
    text = "id;sum;rate;y\n1;1.200,50;0,5;a\n2;900,25;0,1;b\n3;40,00;0,3;a\nSumme;2.140,75;0,3;\n"
    with pytest.warns(ft.FoldtreeWarning, match="line 5 .* totals"):
        assert [one.features["id"] for one in read(text)] == [1, 2, 3]


@pytest.mark.parametrize("has_grand_total", [False, True])
def test_subtotals_are_left_out(has_grand_total):
    rows = sales(30)
    groups = [rows[:9], rows[9:20], rows[20:]]
    written = [row for group in groups for row in (*group, total("Zwischensumme", group))]
    with pytest.warns(ft.FoldtreeWarning, match=f"line 11 .* {2 + has_grand_total} more"):
        assert read(table(written + [total("Summe", rows)] * has_grand_total)) == read(table(rows))


def test_no_row_of_a_random_table_is_taken_for_totals():
    random = Random(0)
    for _ in range(200):
        size, low, high = (
            random.randint(6, 30),
            random.choice([-1, 0, 1]),
            random.choice([1, 5, 99]),
        )
        rows = [
            (f"k{at}", random.randint(low, high), random.randint(low, high)) for at in range(size)
        ]
        assert len(read(table(rows))) == size
    assert len(read(table([("a", 1, 10), ("b", 2, 20), ("c", 3, 30)]))) == 3
    assert len(read(table([("Shell", 9, 50), ("BP", 4, 70), ("Total", 5, 30)]))) == 3


@pytest.mark.parametrize(
    "notes",
    [
        "Provisional\n",
        "Source: the census, 2021\n",
        "\nSource: the census\n* estimated\n",
        ",,\nOwn work,,\n",
        "Notes:,,\nAll sums are net,,\n",
    ],
)
def test_notes_below_the_table_are_left_out(notes):
    with pytest.warns(ft.FoldtreeWarning, match="of notes, from line [78]"):
        assert read(table(sales(5)) + notes) == read(table(sales(5)))


def test_a_last_row_with_one_value_is_no_note():
    assert len(read("y,x\na,1\nb,2\nc,\n")) == 3
    assert "Line 4" in refusal(read, "x,y\n1,a\n2,b\n3\n")


@pytest.mark.parametrize(
    ("second", "rows"),
    [
        ("Ort,Antwort", ["Bern,a", "Rome,b"] * 5),
        ("kg,Preis", ["1,5", "2,7"]),
        ("kg,", ["1,a", "2,b"]),
    ],
    ids=["words", "numbers", "units"],
)
def test_a_second_header_row_is_refused_and_header_settles_it(second, rows):
    text, clean = "\n".join(["x,y", second, *rows]), "\n".join(["x,y", *rows])
    assert mentions(refusal(read, text), "line 2", "header=2", "header=[1, 2]")
    assert read(text, header=[1, 2]) == read(clean)
    assert read("\n".join([second, "x,y", *rows]), header=2) == read(clean)


def test_header_makes_the_next_row_a_sample_and_may_be_far_down():
    assert len(read("x,y\nOrt,Antwort\n" + "Bern,a\n" * 10, header=1)) == 11
    assert list(read('a "title;\n' * 300 + "x,y\n1,a\n", header=301)) == [ft.Sample({"x": 1}, "a")]


@pytest.mark.parametrize(("size", "mean"), [(300, 0), (3000, 5)])
def test_totals_of_numbers_with_three_decimals_or_both_signs(size, mean):
    random = Random(0)
    numbers = [round(random.gauss(mean, 2), 3) for _ in range(size)]
    text = "k,y\n" + "".join(f"a,{one:.3f}\n" for one in numbers) + f"Alle,{sum(numbers):.3f}\n"
    with pytest.warns(ft.FoldtreeWarning, match="totals"):
        assert [one.label for one in read(text)] == numbers


def test_a_row_of_units_with_no_label_can_be_skipped():
    with pytest.warns(ft.FoldtreeWarning, match="Skipped 1 row"):
        assert len(read("x,z,y\nkg,m,\n1,2,a\n3,5,b\n", skip_unlabelled=True)) == 2
