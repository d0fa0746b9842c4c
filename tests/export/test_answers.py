"""Every rendering says the same of a share, a mean, an override and a minority label."""

import re
from itertools import accumulate
from xml.etree import ElementTree

import pytest

import foldtree as ft
from foldtree import regression
from tests.drawing_support import risks
from tests.examples import column
from tests.export.test_svg import fills, groups, shares, words
from tests.store.second_samples import prices

DRAWINGS = [ft.to_text, ft.to_svg, ft.to_dot, ft.to_mermaid]
each_drawing = pytest.mark.parametrize("draw", DRAWINGS)


def said(drawing):
    """Give a drawing's words with its character codes and its line breaks undone."""
    if drawing.startswith("<svg"):
        return " ".join(words(ElementTree.fromstring(drawing)))
    return re.sub(r"#(\d+);", lambda code: chr(int(code[1])), drawing).replace("\\n", " ")


def lightness(colour):
    red, green, blue = bytes.fromhex(colour[1:7])
    return 0.3 * red + 0.6 * green + 0.1 * blue


def test_text_leads_with_the_share():
    assert ft.to_text(risks(), probability="late").splitlines() == [
        "x is a → 2% late (2 of 100)",
        "x is b → 40% late (20 of 50)",
        "x is c → 15% late (3 of 20)",
    ]


@each_drawing
def test_every_drawing_leads_with_the_share(draw):
    found = re.findall(r"(\d+)% late\D+(\d+ of \d+)", said(draw(risks(), probability="late")))
    assert found == [("2", "2 of 100"), ("40", "20 of 50"), ("15", "3 of 20")]
    assert "15% late" in said(draw(risks(), probability="late", max_depth=0))


@each_drawing
def test_a_label_that_is_false_is_still_a_label(draw):
    assert "0% False" in said(draw(ft.build(ft.golf()), probability=False))


@pytest.mark.parametrize("write", [*DRAWINGS, ft.to_python])
def test_a_share_needs_one_of_the_trees_labels(write):
    with pytest.raises(ft.DataError, match="'lat'"):
        write(risks(), probability="lat")
    with pytest.raises(ft.DataError, match="regression"):
        write(prices(), probability="late")


def test_a_picture_ranks_the_leaves_by_colour_and_by_bar():
    picture = ft.to_svg(risks(), probability="late")
    _, *cards = groups(picture, "node")
    assert [shares(card)[0] for card in cards] == pytest.approx([0.02, 0.4, 0.15], abs=0.001)
    low, high, middle = (lightness(fills(card)[0]) for card in cards)
    assert low > middle > high
    assert [words(one) for one in groups(picture, "key")] == [["2% late"], ["40% late"]]


@each_drawing
def test_every_drawing_gives_means(draw):
    found = re.findall(r"(≈ [\d,.]+(?: ± [\d,]+)?)\D+(\d+ rows)", said(draw(prices())))
    assert found == [
        ("≈ 100,000 ± 10,000", "2 rows"),
        ("≈ 200,000 ± 10,000", "2 rows"),
        ("≈ 400,000.1", "4 rows"),
    ]
    assert "2 leaves hidden" in said(draw(prices(), max_depth=1))


@pytest.mark.parametrize(
    ("draw", "pattern"),
    [
        (ft.to_svg, r'fill="(#\w{6})" fill-opacity'),
        (ft.to_dot, r', color="#\w+", fillcolor="(#\w+)"\]\n  n'),
        (ft.to_mermaid, r"fill:(#\w+)"),
    ],
)
def test_a_larger_mean_is_darker(draw, pattern):
    *_, low, middle, high = map(lightness, re.findall(pattern, draw(prices())))
    assert low > middle > high


@pytest.mark.parametrize("means", [(5, 5), (-1.7e308, 1.7e308), (0, 5e-324), (1e9, 1e9 + 1)])
def test_any_range_of_means_is_drawn(means):
    ends = [regression.Leaf(regression.Summary(1, mean)) for mean in means]
    branches = map(regression.Branch, [ft.OneOf("x", "a"), ft.OneOf("x", "b")], ends)
    picture = regression.Split("x", tuple(branches), ends[0].summary)._repr_svg_()
    assert len(groups(picture, "node")) == 3 and not re.search("nan|inf", picture)
    assert len(groups(ends[0]._repr_svg_(), "key")) == 1


@pytest.mark.parametrize("write", [*DRAWINGS, ft.to_python])
@pytest.mark.parametrize("probability", [None, "late"])
def test_every_rendering_marks_an_override(write, probability):
    tree = ft.override(risks(), leaf=1, label="late")
    assert said(write(tree, probability=probability)).count("by hand") == 1
    assert "by hand" not in said(write(risks(), probability=probability))


@each_drawing
def test_folding_does_not_hide_that_there_is_an_override(draw):
    tree = ft.override(risks(), leaf=1, label="late")
    assert "3 leaves hidden, 1 set by hand" in said(draw(tree, max_depth=0))


@pytest.mark.parametrize("write", [*DRAWINGS, ft.to_python])
def test_every_rendering_says_why_a_minority_label_won(write):
    tree = ft.relabel(risks(), costs={("late", "fine"): 2})
    note = re.search(r"late \(20 of 50, (.+)\)", ft.to_text(tree))[1]
    assert said(write(tree)).count(note) == 1


def test_a_notebook_leads_with_the_rarer_share_where_a_question_changes_no_label():
    assert risks()._repr_svg_() == ft.to_svg(risks(), probability="late")
    three = ft.build(column("p" * 4 + "q" * 5, "aaab" + "aaacc"))
    titles = [words(card)[0] for card in groups(three._repr_svg_(), "node")]
    assert titles == ["x", "75% a", "60% a"]


def decided():
    rows = column([1, 1, 2, 2, 3, 3], ["late", "fine"] * 3, [2, 98, 3, 17, 20, 30])
    return ft.relabel(ft.build(rows), costs={("late", "fine"): 2})


def test_shares_do_not_hide_the_decisions_of_a_relabelled_tree():
    assert ft.to_text(decided(), probability="late").splitlines() == [
        "all rows: 15% late (25 of 170)",
        "x ≤ 2: 4.2% late (5 of 120)",
        "│  x ≤ 1 → 2% late (2 of 100, decides fine)",
        "│  x > 1 → 15% late (3 of 20, decides fine)",
        "x > 2 → 40% late (20 of 50, decides late)",
    ]


@each_drawing
def test_every_drawing_shows_the_decisions_and_the_inner_shares(draw):
    drawing = said(draw(decided(), probability="late"))
    assert re.findall(r"decides (\w{4})", drawing) == ["fine", "fine", "late"]
    assert "4.2% late" in drawing


@each_drawing
@pytest.mark.parametrize("tree", [ft.build(ft.golf()), prices()])
def test_numbers_run_parents_first_and_stay_when_branches_fold(draw, tree):
    sizes = ft.fold(
        tree,
        leaf=lambda _: [1],
        split=lambda _, below: [
            1 + sum(next(zip(*below, strict=False))),
            *(one[0] for one in below),
        ],
    )

    def shown(**options):
        return list(map(int, re.findall(r"\[(\d+)\] ", said(draw(tree, **options)))))

    assert shown(numbers=True) == list(range(sizes[0]))
    assert shown(numbers=True, max_depth=1) == [0, *accumulate(sizes[1:-1], initial=1)]
    assert shown() == []


@each_drawing
@pytest.mark.parametrize("probability", [None, "late"])
@pytest.mark.parametrize("below", [ft.Leaf("fine"), decided()])
def test_a_leaf_with_no_counts_shows_its_label_and_no_share(draw, probability, below):
    branches = [
        ft.Branch(ft.OneOf("y", "p"), ft.Leaf("late")),
        ft.Branch(ft.OneOf("y", "q"), below),
    ]
    drawing = draw(ft.Split("y", branches, "fine"), probability=probability)
    assert re.search(r"(?<!% )late", said(drawing)) and not re.search(r"nan\b| 0%", drawing)


@each_drawing
def test_a_relabelled_probability_tree_names_its_outcome_with_no_option(draw):
    rows = [{"x": at % 2, "defaulted": at % 10 in (1, 3)} for at in range(1000)]
    risk = ft.learn(ft.labelled(rows, label="defaulted"), objective="probability")
    for policy in ({"costs": {(True, False): 5}}, {"recall": {True: 0.9}}):
        drawing = said(draw(ft.relabel(risk, **policy)))
        assert all(one in drawing for one in ["defaulted", "20% True", "40% True", "decides True"])
