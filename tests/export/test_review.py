"""What the review page says, against scikit-learn, SciPy and pandas."""

import re
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats
from sklearn import metrics

import foldtree as ft
from foldtree import regression
from tests import strategies as some
from tests.examples import chain, column, leaf, table
from tests.export.review_support import (
    amounts,
    amounts_page,
    labelled,
    orders,
    risk,
    risk_page,
    rows_of,
    section,
    words,
)

FRESH = orders(1)
DECIDED = np.array(ft.predict_many(risk(), FRESH).best_guesses)
SHARES = ft.predict_many(risk(), FRESH).probabilities(True)


def with_interval(flags):
    low, high = stats.binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return pytest.approx([100 * flags.mean(), 100 * low, 100 * high], abs=0.051)


def percents(cell):
    return list(map(float, re.findall(r"([\d.]+)%", cell)))


def numbers(cell):
    return [float(one.replace(",", "")) for one in re.findall(r"-?\d[\d,.]*", cell)]


def test_the_scores_stand_beside_the_previous_trees_and_a_baseline():
    scores = {row[0]: row[1:4] for row in rows_of(section(risk_page(), "summary"))}
    before, late = ft.predict_many(risk(1), FRESH).probabilities(True), FRESH.late
    shares = SHARES, before, np.full(len(late), late.mean())
    assert scores["AUC"] == [f"{metrics.roc_auc_score(late, one):.3f}" for one in shares]
    assert scores["Brier score"] == [f"{metrics.brier_score_loss(late, one):.3f}" for one in shares]
    assert scores["KS"] == [
        f"{stats.ks_2samp(one[late], one[~late], method='asymp')[0]:.3f}" for one in shares
    ]
    assert scores["Accuracy"][::2] == [f"{np.mean(one == late):.1%}" for one in (DECIDED, False)]
    summary = words(section(risk_page(), "summary"))
    assert "whether late is False or True" in summary
    assert "No alerts" in summary and "flatter" not in summary


def test_the_leaves_are_ranked_with_their_rules_and_their_held_out_intervals():
    reached = np.array(ft.predict_many(risk(), FRESH).columns()["leaf"])
    rules = list(enumerate(ft.rules(risk())))
    rules.sort(key=lambda pair: (-pair[1].counts.probabilities[True], -pair[1].counts.total))
    for (at, rule), row in zip(rules, rows_of(section(risk_page(), "leaves")), strict=True):
        assert row[1:3] == [" and ".join(map(str, rule.conditions)), str(rule.label)]
        assert percents(row[4]) == with_interval(FRESH.late[reached == at])
        above = rule.counts.probabilities[True] <= SHARES
        gained = [100 * above[FRESH.late].mean(), 100 * above.mean()]
        assert percents(row[5]) == pytest.approx(gained, abs=0.051)
    assert section(risk_page(), "leaves").count("<svg") == 2


def test_each_node_has_its_number_and_its_rows_then_and_now():
    nodes = re.findall(r'id="node-(\d+)"(.*?)</(?:summary|div)>', risk_page(), re.DOTALL)
    then, now = (
        ft.to_text(one, numbers=True, probability=True).splitlines()
        for one in (risk(), ft.recount(risk(), labelled(FRESH)))
    )
    for (number, markup), *lines in zip(nodes, then, now, strict=True):
        assert f"[{number}]" in lines[0]
        expected = [re.search(r" of (\d+)", line)[1] for line in lines]
        assert re.findall(r"(\d+) rows", markup.replace(",", "")) == expected


def test_each_group_has_its_decisions_and_its_errors():
    for row, name in zip(rows_of(section(risk_page(), "groups")), ["north", "south"], strict=True):
        late, said = FRESH.late[FRESH.region == name].to_numpy(), DECIDED[FRESH.region == name]
        expected = late, said, ~said, ~said[late], said[~late], said != late
        assert row[0] == f"{name} {len(late):,} rows"
        assert list(map(percents, row[1:])) == list(map(with_interval, expected))


def test_the_changes_add_up_to_the_rows_that_are_fixed_and_broken():
    before = np.array(ft.predict_many(risk(1), FRESH).best_guesses)
    changed = before != DECIDED
    fixed, broken = (changed & (one == FRESH.late) for one in (DECIDED, before))
    said = words(section(risk_page(), "changes"))
    assert f"changes for {changed.sum()} rows of 2,000" in said
    assert f"fixes {fixed.sum()} and breaks {broken.sum()}" in said
    assert "max_depth was 1, and is 3" in said
    assert "decide alike" in ft.to_html(risk(), previous=risk())


def test_a_tree_of_numbers_has_every_section():
    fresh, page = orders(1, numeric=True), amounts_page()
    guesses = np.array(regression.predict_many(amounts(), fresh).best_guesses)
    scores = {row[0]: row[1] for row in rows_of(section(page, "summary"))}
    assert scores["R²"] == f"{metrics.r2_score(fresh.late, guesses):.3f}"
    north, is_north = rows_of(section(page, "groups"))[0], fresh.region == "north"
    late = fresh.late[is_north]
    interval = stats.ttest_1samp(late, 0).confidence_interval()
    expected = [guesses[is_north].mean(), late.mean(), *interval]
    assert numbers(" ".join(north[1:3])) == pytest.approx(expected, rel=0.005)
    assert page.count("<svg") == 2 and "comes nearer" in page


def test_the_settings_and_the_labels_set_by_hand():
    page = section(ft.to_html(ft.override(risk(), leaf=0, label=True)), "settings")
    assert "Never asked about ignore region" in words(page) and "costs 4" in words(page)
    assert rows_of(page) == [["3", " and ".join(map(str, ft.rules(risk())[0].conditions)), "True"]]


def test_with_no_rows_it_shows_the_tree_alone():
    page = ft.to_html(risk())
    assert "has no scores" in page and "<svg" not in page and "Held-out" not in page
    assert len(rows_of(section(page, "leaves"))) == len(ft.leaves(risk()))


@pytest.mark.parametrize(("tree", "numeric"), [(risk(), False), (amounts(), True)])
def test_the_training_rows_are_known_in_any_order(tree, numeric):
    page = ft.to_html(tree, on=labelled(orders(0, numeric=numeric)[::-1]))
    assert "scores flatter" in page and "Held-out" not in page


def test_it_alerts_and_gives_no_row_away():
    fresh = orders(1, rate=2).astype({"carrier": str})
    fresh.loc[:199, "carrier"] = [f"secret {at}" for at in range(200)]
    fresh.loc[0, "region"] = "secret"
    page = ft.to_html(risk(), on=labelled(fresh), by="region")
    assert (
        "carrier has a value that no branch takes" in page and "Overall, the label is True" in page
    )
    assert "secret" not in page and "leaves out 1 group of" in words(page)
    with pytest.raises(ft.DataError, match="the limit is 100"):
        ft.to_html(risk(), on=labelled(fresh), by="carrier")


def test_the_same_inputs_give_the_same_bytes_whatever_the_plotting_style():
    with matplotlib.rc_context({"lines.linewidth": 9, "font.family": "serif"}):
        before = dict(matplotlib.rcParams.copy().find_all("svg|lines|font"))
        assert risk_page.__wrapped__() == risk_page()
        assert dict(matplotlib.rcParams.find_all("svg|lines|font")) == before
    code = "from tests.export.review_support import *; print(ascii(risk_page()))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True)
        == ascii(risk_page()) + "\n"
    )


def test_options_that_do_not_fit_are_refused():
    with pytest.raises(ft.DataError, match="by groups the samples of on"):
        ft.to_html(risk(), by="region")
    with pytest.raises(ft.DataError, match="previous predicts a value, and the tree a label"):
        ft.to_html(risk(), previous=amounts())
    assert "highest share of False" in ft.to_html(risk(), probability=False)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(ImportError, match="'report' extra"):
        ft.to_html(risk())


def by_hand(below):
    ways = [
        ft.Branch(ft.OneOf("x", [1]), ft.Leaf("b", overridden=True)),
        ft.Branch(ft.OneOf("x", [2]), below),
    ]
    return ft.Split("x", ways, "a")


ODD = {
    "a leaf": (leaf(a=1), column([1], "a")),
    "no counts": (by_hand(ft.Leaf("a")), column([1, 2, 2, None], "abab")),
    "a guard": (by_hand(leaf(a=3, b=1)), column([1, 2, 2, 2], "abab")),
    "one label now": (ft.build(column([1, 2], "ab")), column([1, 1, 1], "aaa")),
    "a new label": (ft.build(column([1, 2], "ab")), column([1, 1, 1, 2], "abcc", [0.1] * 4)),
    "deep": (chain(600), column([1, 700, 700, 700], "abab")),
    "a constant": (regression.build(column([1, 2], [0, 0])), column([1, 1, 1], [0, 0, 0])),
    "losses": (regression.build(column([1, 2], [-5, -1])), column([1, 1, 1], [-4, -9, 2])),
    "huge": (
        regression.build(column([1, 2], [-1e300, 1e300])),
        column([1, 1, 1, 2], [1e300] * 4),
    ),
}


@pytest.mark.parametrize("name", ODD)
def test_an_odd_tree_gets_a_whole_page(name):
    tree, rows = ODD[name]
    for page in (ft.to_html(tree), ft.to_html(tree, on=rows, by="x", previous=tree)):
        assert not re.search(r"\b(nan|NaN|inf|Infinity|None)\b", words(page))
        assert page.count("<details") == page.count("</details>") and "nan%" not in page


@settings(max_examples=settings().max_examples // 2)
@given(some.trees())
def test_any_tree_lists_each_of_its_nodes(tree):
    size = ft.fold(tree, leaf=lambda _: 1, split=lambda _, below: 1 + sum(below))
    page = ft.to_html(tree).encode().decode()
    assert re.findall(r' id="node-(\d+)"', page) == list(map(str, range(size)))


def test_many_labels_get_a_curve_each_and_a_table_for_each_in_the_groups():
    rows = table("abc" * 8, x=[1, 2, 3] * 7 + [1, 1, 1], sex="ff" * 6 + "mm" * 6)
    page = ft.to_html(ft.build(rows[:12]), on=rows, by="sex")
    assert page.count('class="key"') == 3 and len(rows_of(section(page, "groups"))) == 2 + 3 * 2
