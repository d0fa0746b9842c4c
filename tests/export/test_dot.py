"""`to_dot`, read back from what the real Graphviz draws."""

import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import foldtree as ft
from tests.drawing_support import HARD_TREES, outline, squeezed
from tests.examples import chain, column


@pytest.fixture(scope="module")
def graphviz(require):
    def run(program, source, *flags):
        command = [require(shutil.which(program), "Graphviz"), *flags]
        done = subprocess.run(command, input=source.encode(), capture_output=True, check=True)
        assert done.stderr == b""
        return done.stdout

    return run


def read_back(picture):
    """Give, from Graphviz's SVG, what `outline` gives for a tree."""
    shown = {
        one.findtext("{*}title"): squeezed("".join(x.text for x in one.iterfind("{*}text")))
        for one in ElementTree.fromstring(picture).iterfind("{*}g/{*}g")
    }
    ends = [(*name.split("->"), words) for name, words in shown.items() if "->" in name]
    ways = {child: (int(parent[1:]), words) for parent, child, words in ends}
    names = [f"n{at}" for at in range(len(shown) - len(ways))]
    return [(shown[name], *ways.get(name, (None, None))) for name in names]


@pytest.mark.parametrize("name", HARD_TREES)
def test_graphviz_draws_every_node_and_branch_with_its_words(name, graphviz):
    tree = HARD_TREES[name]
    assert read_back(graphviz("dot", ft.to_dot(tree), "-Tsvg")) == outline(tree)


def test_a_condition_may_be_longer_than_graphviz_allows_on_one_line(graphviz):
    tree = ft.build(column(["a" * 20_000, "b"], "ab"))
    assert read_back(graphviz("dot", ft.to_dot(tree), "-Tsvg")) == outline(tree)


def test_graphviz_reads_a_deep_tree(graphviz):
    # Laying it out takes many seconds, so this only counts its nodes and edges.
    assert graphviz("gc", ft.to_dot(chain(1500))).split()[:2] == [b"3001", b"3000"]


def test_max_depth_folds_and_says_what_is_hidden():
    source = ft.to_dot(HARD_TREES["golf"], max_depth=1)
    assert source.count(r"\n2 leaves hidden") == source.count("dashed") == 2
    assert "humidity" not in source
