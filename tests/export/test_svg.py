from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

import foldtree as ft
from foldtree._export.pictures.layout import width_of, wrapped
from tests import strategies as some
from tests.drawing_support import HARD_TREES, LONG, outline, squeezed
from tests.examples import chain, column, leaf, table

GOLF = HARD_TREES["golf"]


def groups(picture, name):
    return ElementTree.fromstring(picture).findall(f".//*[@class='ft-{name}']")


def words(element):
    return [one.text for one in element.iterfind(".//{*}text")]


def fills(element):
    return [one.get("fill") for one in element.iterfind("{*}rect")]


def shares(card):
    widths = [float(one.get("width")) for one in card.find("*[@class='ft-bar']")]
    return [width / sum(widths) for width in widths]


def check_words(tree):
    picture, expected = ft.to_svg(tree), outline(tree)
    shown = [words(one) for name in ("node", "way") for one in groups(picture, name)]
    wanted = [own for own, _, _ in expected] + [way for _, _, way in expected[1:]]
    for lines, whole in zip(shown, wanted, strict=True):
        start, gap, end = squeezed("".join("\0" if x == "…" else x for x in lines)).partition("\0")
        assert (whole.startswith(start) and whole.endswith(end)) if gap else start == whole
    tags = {one.tag.partition("}")[2] for one in ElementTree.fromstring(picture.encode()).iter()}
    assert tags <= {"svg", "style", "pattern", "g", "rect", "path", "text", "title"}


@pytest.mark.parametrize("name", HARD_TREES)
def test_every_node_and_branch_has_its_words_as_text(name):
    check_words(HARD_TREES[name])


@settings(max_examples=settings().max_examples * 2 // 5)
@given(some.trees())
def test_any_tree_is_well_formed_and_has_its_words(tree):
    check_words(tree)


def test_golf_reads_as_it_should():
    picture = ft.to_svg(GOLF)
    assert [words(one) for one in groups(picture, "node")[:3]] == [
        ["outlook", "14 rows"],
        ["True", "4 of 4"],
        ["humidity", "5 rows"],
    ]
    assert [words(one) for one in groups(picture, "key")] == [["False"], ["True"]]
    assert "hidden" not in picture


def test_a_bar_shows_true_shares_in_the_colours_of_the_legend():
    samples = column([0] * 90 + [1] * 10, "a" * 96 + "b" * 4)
    picture = ft.to_svg(ft.build(samples, class_weight="balanced"))
    root, low, high = groups(picture, "node")
    a, b = (fills(key)[0] for key in groups(picture, "key"))
    assert words(high) == ["b", "4 of 10", "by weights or costs"]
    assert shares(root) == pytest.approx([0.96, 0.04], abs=0.001)
    assert shares(high) == pytest.approx([0.6, 0.4], abs=0.001)
    assert [fills(one.find("*[@class='ft-bar']")) for one in (low, high)] == [[a], [a, b]]
    assert (fills(low)[-1], fills(high)[-1]) == (a, b)


@pytest.mark.parametrize("labels", [12, 28])
def test_labels_are_told_apart(labels):
    picture = ft.to_svg(ft.build(column(range(labels), range(labels))))
    defined = {
        f"url(#{one.get('id')})": tuple(tuple(part.items()) for part in one)
        for one in ElementTree.fromstring(picture).iterfind(".//{*}pattern")
    }
    paints = [fills(key)[0] for key in groups(picture, "key")]
    assert len({paint if paint[0] == "#" else defined[paint] for paint in paints}) == labels


def test_the_lightest_of_too_many_labels_share_one_key():
    tree = ft.build(column([0] * 40, range(40), range(1, 41)))
    keys = [words(one)[0] for one in groups(ft.to_svg(tree), "key")]
    assert keys == [*map(str, range(12, 40)), "12 other labels"]


def test_max_depth_folds_and_says_what_is_hidden():
    picture = ft.to_svg(GOLF, max_depth=1)
    assert words(groups(picture, "node")[2]) == ["False", "3 of 5", "2 leaves hidden"]
    assert "4 of 5 leaves are hidden below depth 1." in picture
    assert "humidity" not in picture
    assert "All 5 leaves are hidden below depth 0." in ft.to_svg(GOLF, max_depth=0)
    assert ft.to_svg(GOLF, max_depth=2) == ft.to_svg(GOLF)


def test_a_long_condition_keeps_its_end_and_is_whole_in_its_tooltip():
    towns = [f"town number {at}" for at in range(200)]
    tree = ft.build(table("a" * 201 + "b", **{LONG * 3: [*towns, None, "z"]}), splits="subset")
    way = groups(ft.to_svg(tree), "way")[0]
    assert words(way)[-2] == "…"
    assert words(way)[-1].endswith("or missing")
    assert way.find("{*}title").text == str(tree.branches[0].condition)


@given(st.text("aiW _é日", max_size=60), st.integers(15, 200))
def test_wrapping_loses_only_spaces_and_keeps_to_the_width(text, width):
    lines = wrapped(text, width)
    assert squeezed("".join(lines)) == squeezed(text)
    assert max(map(width_of, lines)) <= width + 1e-6


def test_a_tree_made_by_hand_needs_no_counts():
    empty = ft.Counts()
    branch = ft.Branch(ft.IsMissing("x"), ft.Leaf("b", empty, empty))
    picture = ft.to_svg(ft.Split("x", [branch], "a", empty, empty))
    assert [words(one) for one in groups(picture, "key")] == [["a"], ["b"]]


def test_a_deep_tree_is_drawn_whole():
    assert len(groups(ft.to_svg(chain(1500)), "node")) == 3001


def test_a_notebook_shows_a_small_tree_whole():
    assert GOLF._repr_svg_() == ft.to_svg(GOLF)
    assert leaf(a=1)._repr_svg_() == ft.to_svg(leaf(a=1))


@pytest.mark.parametrize(
    ("tree", "depth"),
    [
        (chain(1500), 6),
        (ft.build(ft.random_samples(size=900, features=4), categorical=list("0123")), 2),
        (ft.build(column([str(at) for at in range(100)], "ab" * 50)), 1),
        (ft.build(column([str(at) for at in range(400)], "ab" * 200)), 0),
    ],
    ids=["deep", "bushy", "wide", "too wide"],
)
def test_a_notebook_folds_a_large_tree(tree, depth):
    assert tree._repr_svg_() == ft.to_svg(tree, max_depth=depth)


@pytest.mark.parametrize("write", [ft.to_text, ft.to_svg, ft.to_dot, ft.to_mermaid])
def test_every_drawing_refuses_bad_input(write):
    with pytest.raises(ft.DataError, match="Expected a tree"):
        write(ft.golf())
    for depth in (-1, 1.5, True, "2"):
        with pytest.raises(ft.DataError, match="max_depth must be a whole number of at least 0"):
            write(GOLF, max_depth=depth)


def test_the_picture_in_the_manual_is_what_its_example_draws():
    docs, names = Path(__file__).parents[2] / "docs", {}
    example = (docs / "reading-trees.md").read_text("utf-8").split("```")[1]
    exec(example.removeprefix("python"), names)
    assert (docs / "reading-trees.svg").read_text("utf-8") == ft.to_svg(names["tree"])


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("name", ["golf", "long names", "every kind", "12 labels"])
def test_text_fits_its_card_in_dejavu_where_a_viewer_ignores_its_length(name):
    def right_end(text):
        font = FontProperties(family="DejaVu Sans", weight=text.get("font-weight"), size=size)
        return (
            float(text.get("x"))
            + TextToPath().get_text_width_height_descent(text.text, font, False)[0]
        )

    picture = ft.to_svg(HARD_TREES[name])
    size = float(ElementTree.fromstring(picture).get("font-size"))
    for card in groups(picture, "node"):
        frame = card.find("{*}rect")
        edge = float(frame.get("x")) + float(frame.get("width"))
        assert all(right_end(text) < edge - 4 for text in card.iterfind("{*}text"))
