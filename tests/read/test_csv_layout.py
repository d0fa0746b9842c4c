"""However a table is saved, it gives the same samples or a message that names the cause."""

import csv
import gzip
import io
import zipfile
from datetime import date

import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from foldtree._data.csv import sources
from tests.read.files import exactly, mentions, read, refusal

CLEAN = """\
city,rain,opened,visits,y
Zürich,1.5,2024-01-15,3,yes
São Paulo,,2024-02-28,12,no
Paris,-0.25,2023-11-03,0,yes
"""
SAMPLES = [
    ft.Sample({"city": city, "rain": rain, "opened": opened, "visits": visits}, label)
    for city, rain, opened, visits, label in [
        ("Zürich", 1.5, date(2024, 1, 15), 3, "yes"),
        ("São Paulo", None, date(2024, 2, 28), 12, "no"),
        ("Paris", -0.25, date(2023, 11, 3), 0, "yes"),
    ]
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
LINES = CLEAN.splitlines()
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "space after separator": CLEAN.replace(",", ", "),
    "padded": CLEAN.replace(",", " \t,\xa0 ").replace("\n", "  \n"),
    "all quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in LINES),
    "UTF-8 mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 little": ("\ufeff" + CLEAN.replace(",", "\t")).encode("utf-16-le"),
    "UTF-16 big": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "cp1252": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "end-of-file mark": CLEAN + "\x1a",
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
    "empty rows": ",,,,\n" + CLEAN.replace("\n", "\n,,,,\n"),
    "title": "Rain report\n\n" + CLEAN,
    "title with commas": "Rain, by city, 2024\n" + GERMAN,
    "title padded by a spreadsheet": "Rain report,,,,\nMade,2024-03-01,,,\n,,,,\n" + CLEAN,
    "title that is the label": "y\n" + CLEAN,
    "Excel's hint": "sep=;\n" + GERMAN,
    "separator ends every line": CLEAN.replace("\n", ",\n"),
    "separator ends the header": CLEAN.replace("\n", ",\n", 1),
    "separator ends the rows": LINES[0] + "\n" + "".join(line + ",\n" for line in LINES[1:]),
    "empty first column": "".join(f",{line}\n" for line in LINES),
    "label in another case": CLEAN.replace(",y\n", ", Y \n"),
    "Markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n"
        for line in [LINES[0], "---,:---,---:,---,---", *LINES[1:]]
    ),
}


GUESSED = pytest.mark.filterwarnings("ignore:.* as cp1252 it has")


@GUESSED
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_samples(form):
    assert exactly(read(FORMS[form])) == exactly(SAMPLES)


def test_a_path_or_an_open_file(tmp_path):
    (path := tmp_path / "rain.csv").write_bytes(CLEAN.encode("utf-8-sig"))
    with path.open(encoding="utf-8") as text, path.open("rb") as binary:
        for source in (path, str(path), text, binary):
            assert list(ft.read_csv(source, label="y")) == SAMPLES


@GUESSED
@given(
    cells=st.lists(st.text("ab ,;|\t\"'\né€", max_size=6).map("k{}k".format), min_size=1),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(cells, separator, encoding, end, quoting):
    rows = [(cell, number, cell[::-1]) for number, cell in enumerate(cells)]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows([("x", "n", "y"), *rows])
    samples = read(file.getvalue().encode(encoding), merge_case=False)
    assert [(*one.features.values(), one.label) for one in samples] == rows


@pytest.mark.filterwarnings("ignore::foldtree.FoldtreeWarning")
@given(
    st.binary(max_size=40)
    | st.lists(st.sampled_from([*'y,,;\t\n\n"| .-%10e/\0', "NA", "1/2/24", "inf"])).map("".join)
)
def test_any_content_is_read_or_refused(content):
    for start in (content[:0], "x,y\n" if isinstance(content, str) else b"x,y\n"):
        try:
            samples = read(start + content)
        except ft.DataError:
            continue
        assert samples and all(sample.label is not None for sample in samples)


@GUESSED
def test_a_letter_far_into_a_large_file_settles_its_encoding():
    text = "x,y\n" + ("a" * 50 + ",b\n") * 20_000 + "café €,b\n"
    assert {read(text.encode(one))[-1].features["x"] for one in ("utf-8", "cp1252")} == {"café €"}


def test_columns_names_a_file_with_no_header():
    names = LINES[0].split(",")
    assert list(read("\n".join(LINES[1:]), columns=names)) == SAMPLES
    assert list(read(CLEAN.upper()[: len(LINES[0])] + CLEAN[len(LINES[0]) :], columns=names)) == (
        SAMPLES
    )
    assert "columns=[...]" in refusal(read, "\n".join(LINES[1:]))
    assert mentions(refusal(read, "1,2,a\n", columns=["x", "y"]), "Line 1", "3 cells", "names 2")


def test_separator_names_any_other_character():
    text = "x y\n1   a\n"
    assert "separator=" in refusal(read, text)
    assert read(text, separator=" ")[0] == ft.Sample({"x": 1}, "a")


def test_a_repeated_header_is_left_out_with_a_warning():
    with pytest.warns(ft.FoldtreeWarning, match="Line 5 .* repeated the header"):
        assert list(read(CLEAN + CLEAN)) == SAMPLES + SAMPLES


def test_full_rows_above_the_header_are_left_out_with_a_warning():
    with pytest.warns(ft.FoldtreeWarning, match="Line 2 .* was read as the header"):
        assert list(read("made,today\nx,y\n1,a\n")) == [ft.Sample({"x": 1}, "a")]


def test_a_column_with_no_name_is_kept_with_a_warning():
    with pytest.warns(ft.FoldtreeWarning, match="Column 1 .* has no name"):
        assert read(",x,y\n0,5,a\n")[0].features == {"column 1": 0, "x": 5}


def test_an_exact_name_wins_over_one_in_another_case():
    assert read("Y,y\n1,a\n")[0] == ft.Sample({"Y": 1}, "a")
    assert "could be 'A b' or 'a_B'" in refusal(read, "A b,a_B\n1,a\n", label="ab")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("x,z,y\n1,2,a\n\n3,b\n4,5,c\n", ["Line 4", "2 cells", "column 'y'", "Add the missing"]),
        ("x,y\n1,a\n1,000,b\n2,c\n", ["Line 3", "3 cells", "'b'", "Put quotes"]),
        ('x,y\n"two\nlines",a\n1\n2,c\n', ["Line 4", "1 cell,"]),
        ("x,z,x,y\n1,2,3,a\n", ["Columns 1 and 3", "'x'", "line 1", "Rename"]),
        ("x,yy\n1,a\n", ["'y'", "Did you mean 'yy'?"]),
        ('x,y\n"5 inch,a\n3 inch,b\n', ["line 2", "quote"]),
        ('x,y\n"5 inch,a\n"3 inch",b\nz,c\n', ["line 2", "quote"]),
        ("x,y\n1,a\n2,\n", ["'y'", "line 3", "no label"]),
        ("x,y\n1,NA\n", ["'NA'", "line 2", "missing=[]"]),
        ("x,y\n", ["no rows"]),
        ("\n \n", ["is empty"]),
        ('[\n{"x": 1, "y": "a"}]', ["is JSON"]),
        ('<table border="1">\n<tr><td>y</td></tr>', ["is HTML"]),
        ("x,y\n" + "a" * 140_000 + ",b\n", ["line 2", "131,072"]),
        (",".join(f"c{at}" for at in range(20_000)) + ",y\n", ["20,001 columns", "20,000"]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_place(text, parts, tmp_path):
    (path := tmp_path / "bad.csv").write_text(text)
    assert mentions(refusal(ft.read_csv, path, label="y"), "bad.csv", *parts)


def workbook():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("xl/worksheets/sheet1.xml"), CLEAN)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        workbook(),
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16) + b">\0\3\0",
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-32"),
    ],
    ids=["xlsx", "xls", "gzip", "unmarked UTF-16", "UTF-32"],
)
def test_a_binary_file_is_refused_as_such(content):
    assert mentions(refusal(read, content), "not delimited text", "workbook", "Save it as CSV")


def test_a_source_that_cannot_be_read(tmp_path):
    assert "No such file" in refusal(ft.read_csv, tmp_path / "absent.csv", label="y")
    assert "directory" in refusal(ft.read_csv, tmp_path, label="y")
    assert "io.StringIO" in refusal(ft.read_csv, CLEAN, label="y")
    assert "Expected a path" in refusal(ft.read_csv, 3, label="y")
    misopened = io.TextIOWrapper(io.BytesIO(FORMS["cp1252"]), encoding="utf-8")
    assert "binary mode" in refusal(ft.read_csv, misopened, label="y")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(sources.MAX_BYTES + 1)
    assert "limit of 500 MB" in refusal(ft.read_csv, path, label="y")


def test_an_endless_stream_is_refused(monkeypatch):
    class Endless:
        def read(self, size):
            return b"1,a\n" * 100

    monkeypatch.setattr(sources, "MAX_BYTES", 10_000)
    assert "over the limit" in refusal(ft.read_csv, Endless(), label="y")


@pytest.mark.parametrize(
    "option",
    [
        {"separator": ";;"},
        {"separator": '"'},
        {"decimal": ";"},
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"header": 0},
        {"header": 99},
        {"header": "1"},
        {"day_first": "yes"},
        {"merge_case": None},
        {"missing": [-999]},
        {"columns": 3},
        {"text": ["absent"]},
        {"weight": "absent"},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_by_name(option):
    assert refusal(read, CLEAN, **option).startswith(*option)


@pytest.mark.parametrize("form", ["clean", "all quoted", "padded", "CRLF"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("times", [1, 200])
def test_joined_files_with_byte_order_marks(form, encoding, times):
    header, *rows = FORMS[form].splitlines(keepends=True)
    content = (header + "".join(rows) * times).encode(encoding)
    with pytest.warns(ft.FoldtreeWarning, match=f"Line {3 * times + 2} .* repeated the header"):
        assert list(read(content * 2)) == SAMPLES * 2 * times


@pytest.mark.parametrize("rows", ['1,",a\n2,",b\n', '",1,a\nk,2,c\n",3,b\n', '1,a,"\n2,b,"\n'])
def test_rows_that_ditto_marks_would_merge_are_refused(rows):
    assert mentions(refusal(read, "x,z,y\n" + rows), "Lines 2 to", "ditto")


@pytest.mark.parametrize("text", ["1 2 a\n3 4 b\n", "1,5 2 a\n3,5 4 b\n", "1:2:a\n"])
def test_too_few_cells_in_every_row_points_to_the_separator(text):
    assert "separator=" in refusal(read, text, columns=["x", "z", "y"])


@pytest.mark.parametrize("end", ["\r\n", "\n", "\r"])
def test_a_line_break_inside_quotes_is_kept(end):
    assert read(f'x,y\r\n"one{end}two",a\r\n')[0].features == {"x": f"one{end}two"}


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Москва", "cp1251"),
        ("Łódź", "cp1250"),
        ("Wrocław", "cp1250"),
        ("Kraków Gdańsk Poznań Łódź", "cp1250"),
        ("서울", "cp949"),
        ("東京", "cp932"),
        ("北京", "gbk"),
        ("Αθήνα", "cp1253"),
    ],
)
def test_another_code_page_is_refused_until_it_is_named(word, encoding):
    content = f"x,y\n{word},a\nBern,b\n".encode(encoding)
    assert "encoding=" in refusal(read, content)
    assert read(content, encoding=encoding)[0].features == {"x": word}


@pytest.mark.parametrize(
    "word", ["Zürich", "£5", "£bn", "µg/m³", "Þórður", "«Été»", "€€€", "¿Qué?", "à"]
)
def test_cp1252_is_read_and_named_as_a_guess(word):
    content = f"x,y\n{word} k,a\n".encode("cp1252")
    with pytest.warns(ft.FoldtreeWarning, match="encoding='cp1252'"):
        assert read(content) == read(content, encoding="cp1252") == read(f"x,y\n{word} k,a\n")


def test_encoding_wins_over_what_the_bytes_suggest():
    assert list(read(CLEAN.encode("utf-16-le"), encoding="utf-16-le")) == SAMPLES
    assert "encoding=" in refusal(read, FORMS["cp1252"], encoding="utf-8")


def test_a_page_of_text_in_one_cell_has_no_ditto_marks():
    assert len(read('x,y\n"Table 1, part 2\nno comma here\n",a\n')) == 1
