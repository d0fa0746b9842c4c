"""Reading text or bytes as a file, and seeing the values with their types."""

import io

import pytest

import foldtree as ft


def read(content, label="y", **options):
    data = content if isinstance(content, bytes) else content.encode()
    return ft.read_csv(io.BytesIO(data), label=label, **options)


def one_column(cells, separator=","):
    quoted = ('"' + cell.replace('"', '""') + '"' for cell in cells)
    return f"x{separator}y\n" + "".join(f"{cell}{separator}a\n" for cell in quoted)


def column(cells, separator=",", **options):
    samples = read(one_column(cells, separator), **options)
    return [sample.features["x"] for sample in samples]


def exactly(values):
    """Make 1, 1.0 and True differ."""
    return list(map(repr, values))


def refusal(function, *arguments, **options):
    with pytest.raises(ft.DataError) as caught:
        function(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def mentions(message, *parts):
    return [part for part in parts if part in message] == list(parts)
