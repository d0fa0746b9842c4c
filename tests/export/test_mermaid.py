"""`to_mermaid`, read back from what the real Mermaid draws in Chromium.

FOLDTREE_MERMAID names `dist/mermaid.min.js` of the npm package `mermaid`.
"""

import os
from pathlib import Path

import pytest

import foldtree as ft
from tests.browser import evaluate, find_chromium
from tests.drawing_support import HARD_TREES, outline, squeezed
from tests.examples import chain

TREES = [name for name in HARD_TREES if name != "60 leaves"]  # Its layout is slow, and not ours.
CHARTS = {name: ft.to_mermaid(HARD_TREES[name]) for name in TREES}
CHARTS["folded"] = ft.to_mermaid(chain(1500), max_depth=2)
RENDER = r"""async charts => {
  mermaid.initialize({startOnLoad: false});
  const results = {};
  for (const [name, source] of Object.entries(charts)) {
    const holder = document.body.appendChild(document.createElement("div"));
    holder.innerHTML = (await mermaid.render("chart", source)).svg;
    const all = query => [...holder.querySelectorAll(query)];
    const labels = all(".edgeLabels > .edgeLabel");
    results[name] = {
      nodes: all(".node").map(one => [+one.id.match(/-n(\d+)-/)[1], one.textContent]),
      ways: all(".edgePaths > path").map((one, at) =>
        [...one.id.match(/L_n(\d+)_n(\d+)/).slice(1).map(Number), labels[at].textContent]),
      tags: all("foreignObject *").map(one => one.localName),
      fills: all(".node > rect").map(one => getComputedStyle(one).fill),
    };
    holder.remove();
  }
  return results;
}"""


@pytest.fixture(scope="module")
def rendered(require, tmp_path_factory):
    script = Path(require(os.environ.get("FOLDTREE_MERMAID"), "FOLDTREE_MERMAID"))
    chromium, folder = require(find_chromium(), "Chromium"), tmp_path_factory.mktemp("mermaid")
    return evaluate(chromium, folder, RENDER, CHARTS, scripts=[script])


@pytest.mark.parametrize("name", TREES)
def test_mermaid_draws_every_node_and_branch_with_its_words_as_text(name, rendered):
    chart = rendered[name]
    ways = {child: (parent, squeezed(words)) for parent, child, words in chart["ways"]}
    shown = [(squeezed(words), *ways.get(at, (None, None))) for at, words in sorted(chart["nodes"])]
    assert shown == outline(HARD_TREES[name])
    assert set(chart["tags"]) <= {"div", "span", "p", "br"}
    assert chart["tags"].count("br") == len(shown)


def test_leaves_take_the_colour_of_their_label(rendered):
    outlook, yes, humidity, no, yes_again, *_ = rendered["golf"]["fills"]
    assert (outlook, yes) == (humidity, yes_again)
    assert len({outlook, yes, no}) == 3


def test_mermaid_draws_a_folded_tree(rendered):
    assert sorted(rendered["folded"]["nodes"])[-1] == [4, "a750 of 14991499 leaves hidden"]


def test_max_depth_folds_and_says_what_is_hidden():
    source = ft.to_mermaid(HARD_TREES["golf"], max_depth=1)
    assert source.count("<br>2 leaves hidden") == 2
    assert "humidity" not in source


def test_a_deep_tree_is_written_whole():
    assert ft.to_mermaid(chain(1500)).count("-->") == 3000


def test_ordinary_words_stay_readable_in_the_source():
    counts = ft.Counts({"self-employed": 1})
    way = ft.Between("bill_depth", None, -2.5, missing=True)
    branch = ft.Branch(way, ft.Leaf("self-employed", counts, counts))
    source = ft.to_mermaid(ft.Split("bill_depth", [branch], "self-employed", counts, counts))
    assert source.splitlines()[1:3] == [
        '  n0["bill_depth<br>1 row"]',
        '  n0 -->|"≤ -2.5 or missing"| n1("self-employed<br>1 of 1")',
    ]
