"""The review page in Chromium, with its scripts off."""

from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

import foldtree as ft
from foldtree import regression
from tests.browser import find_chromium
from tests.drawing_support import HARD_TREES, LONG, MARKUP
from tests.examples import chain
from tests.export.review_support import amounts_page, labelled, orders, risk_page
from tests.strategies import HOSTILE_TEXT

TEXTS = ["</style><script>alert(1)</script>", '"><td><img src=x>', "{{ 7 * 7 }}", f"{LONG}x" * 2]


def page_of_texts(texts):
    """Put text everywhere that a user's can stand: features, values, labels, groups, settings."""
    feature, group, outcome, ignored = texts[:4]
    records = [
        {feature: one, group: texts[at % 3], ignored: 0, outcome: texts[at % 2]}
        for at, one in enumerate([*texts, *texts, *texts, *texts[:2]] * 3)
    ]
    rows = ft.labelled(records, label=outcome)
    tree = ft.override(ft.build(rows, ignore=[ignored, group]), leaf=0, label=texts[1])
    return ft.to_html(tree, on=rows[2:], by=group, previous=ft.build(rows, max_depth=0))


@cache
def large_page():
    tree = regression.build(labelled(orders(0, 20_000, numeric=True)), max_depth=9)
    assert len(regression.leaves(tree)) >= 500
    return ft.to_html(tree, on=labelled(orders(1, numeric=True)))


PAGES = {
    "risk": risk_page,
    "amounts": amounts_page,
    "large": large_page,
    "texts": cache(lambda: page_of_texts(TEXTS)),
    "long names": cache(lambda: ft.to_html(HARD_TREES["long names"])),
    "deep": cache(lambda: ft.to_html(chain(30))),
}
FAULTS = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const boxes = [], faults = [], width = document.documentElement.clientWidth;
  while (walker.nextNode()) {
    const text = walker.currentNode, parent = text.parentElement, range = new Range();
    if (!text.data.trim() || !parent.checkVisibility()) continue;
    range.selectNodeContents(text);
    const room = parent.closest("svg, td, th, .node > *, body").getBoundingClientRect();
    for (const box of range.getClientRects()) {
      if (box.left < room.left - 1 || box.right > Math.min(room.right, width) + 1)
        faults.push(["cut off", text.data]);
      boxes.push([box, text]);
    }
  }
  boxes.sort(([a], [b]) => a.top - b.top);
  boxes.forEach(([a, one], at) => {
    for (let next = at + 1; next < boxes.length && boxes[next][0].top < a.bottom - 4; next++) {
      const [b, other] = boxes[next];
      if (one !== other && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1)
        faults.push(["overlap", one.data, other.data]);
    }
  });
  return boxes.length > 50 ? faults : ["no text"];
}"""


@pytest.fixture(scope="module")
def browser(require):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require(find_chromium(), "Chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Open a page from a file, and check afterwards that it asked for nothing else."""
    context, asked = browser.new_context(java_script_enabled=False, offline=True), []
    context.on("request", lambda request: asked.append(request.url))
    file = tmp_path / "review.html"

    def opened(html, width=1200):
        file.write_text(html, "utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(file.as_uri())
        return page

    yield opened
    context.close()
    assert set(asked) == {file.as_uri()}


def test_a_branch_folds_by_mouse_and_by_keyboard(show):
    page = show(risk_page())
    branch, below, beside = (page.locator(f"#node-{at}") for at in (1, 2, 14))
    branch.click()
    expect(below).to_be_hidden()
    expect(beside).to_be_visible()
    expect(branch).to_contain_text("8 leaves", use_inner_text=True)
    page.keyboard.press("Enter")
    expect(below).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.locator("#node-3")).to_be_hidden()


def test_a_large_tree_starts_folded_and_a_leaf_links_to_its_node(show):
    page = show(large_page())
    assert 10 < page.locator(".node:visible").count() <= 41
    link = page.locator(".ranking a").first
    node = page.locator(link.get_attribute("href"))
    expect(node).to_be_hidden()
    link.click()
    expect(node).to_be_in_viewport()


@pytest.mark.parametrize(
    ("width", "media"), [(1200, "screen"), (760, "screen"), (340, "screen"), (690, "print")]
)
@pytest.mark.parametrize("name", PAGES)
def test_no_text_is_cut_off_or_overlaps(show, name, width, media):
    page = show(PAGES[name](), width)
    page.emulate_media(media=media)
    assert page.evaluate(FAULTS)[:5] == []


def test_the_check_of_text_can_fail(show):
    crowded = risk_page().replace(
        "</style>", "td { white-space: nowrap } p { margin: -1em }</style>"
    )
    assert {fault[0] for fault in show(crowded, 340).evaluate(FAULTS)} == {"cut off", "overlap"}


def test_print_unfolds_everything_on_white_paper_and_a_dark_screen_is_dark(show):
    page, paper = show(large_page()), "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(paper) == "rgb(15, 20, 25)"
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"
    assert page.evaluate(
        "[...document.querySelectorAll('.node, tr')].every(one => one.checkVisibility())"
    )


@pytest.mark.parametrize("texts", [TEXTS, [*MARKUP, *HOSTILE_TEXT]])
def test_users_text_stays_text(show, texts):
    tags = "[...new Set([...document.querySelectorAll('*')].map(one => one.localName))]"
    page = show(page_of_texts(list(dict.fromkeys(texts))))
    assert set(page.evaluate(tags)) <= {*show(risk_page()).evaluate(tags), "ul", "li"}
    assert texts[2] in page.locator("h1").inner_text()
    for name in ("summary", "tree", "leaves", "groups", "changes", "settings"):
        assert texts[0] in page.locator(f"#{name}").text_content(), name
