"""Trees and rows for the review page, and a way to read its words without a browser."""

import re
from functools import cache
from html import unescape

import numpy as np

import foldtree as ft
from foldtree import regression
from tests.benchmarks.audit import population


def orders(seed, size=2000, **change):
    """Give orders with their outcome as `late`, and a `region` that no tree asks about."""
    frame = population(np.random.default_rng(seed), size, **change).drop(columns="town")
    regions = np.resize(["north", "south", "south"], size)
    return frame.rename(columns={"label": "late"}).assign(region=regions)


def labelled(frame):
    return ft.from_frame(frame, label="late")


def risk(depth=3):
    tree = ft.build(labelled(orders(0)), max_depth=depth, min_leaf=30, ignore=["region"])
    return ft.relabel(tree, costs={(True, False): 4})


def amounts(depth=3):
    return regression.build(labelled(orders(0, numeric=True)), max_depth=depth, ignore=["region"])


@cache
def risk_page():
    return ft.to_html(risk(), on=labelled(orders(1)), by="region", previous=risk(1))


@cache
def amounts_page():
    fresh = labelled(orders(1, numeric=True))
    return ft.to_html(amounts(), on=fresh, by="region", previous=amounts(1))


def words(markup):
    bare = re.sub(r"<(style|svg).*?</\1>", "", markup, flags=re.DOTALL)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", bare)).split())


def section(page, name):
    return re.search(rf'<section id="{name}">(.*?)</section>', page, re.DOTALL)[1]


def rows_of(markup):
    """Give the words of each cell of each row of the tables, but for their headings."""
    rows = re.findall(r"<tr>(.*?)</tr>", re.sub("<thead>.*?</thead>", "", markup), re.DOTALL)
    return [list(map(words, re.split(r"(?=<t[dh]\b)", row)[1:])) for row in rows]
