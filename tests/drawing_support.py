"""Trees that are hard to draw, and the words that a drawing of a tree must show."""

from datetime import UTC, date, datetime
from decimal import Decimal
from random import Random

import foldtree as ft
from foldtree._core.conditions import answer
from foldtree._core.display import show_name, show_value
from tests.examples import column, leaf, table
from tests.strategies import HOSTILE_TEXT, Colour

MARKUP = (
    *("<img src=x onerror=alert(1)>", "<br>", "<!--", "&#65;", "#quot;", "#35;", "\\N", "\\l"),
    *("**bold**", "_it_", "__init__", "a_b_c", "~~x~~", "# x", "- x", "1. x", "1) x", "> x", "---"),
    *("$$x$$", "fa:fa-user", "%%{init: {}}%%", "%% x", "end", "direction TB", "style a:#b;"),
    *("www.1x.example", "a@b.example", "[a](b)", "a --> b", "ﬂ°°65¶ß", "\0", "\ufffe", "\ud800"),
)
LONG = "number_of_days_since_the_customer_last_contacted_support_about_"


def _each_text_everywhere(texts):
    """Make a tree that has every text as a category, a feature and a label."""
    counts = ft.Counts(dict.fromkeys(texts, 1))

    def below(text):
        own = ft.Counts({text: 1})
        branch = ft.Branch(ft.OneOf(text, [text], missing=True), ft.Leaf(text, own, own))
        return ft.Split(text, [branch], text, own, own)

    branches = [ft.Branch(ft.OneOf("order", [text]), below(text)) for text in texts]
    return ft.Split("order", branches, texts[0], counts, counts)


def _long_names():
    pick = Random(0).choice
    towns = [f"The municipality of Saint Somewhere {number}" for number in range(40)]
    pools = {
        f"{LONG}billing": [*towns, None],
        f"{LONG}delivery": [0.1 + 0.2, 1e-300, 2.5, None],
        "W" * 150: ["W" * 90, "i" * 90, "日本語" * 20, "Привет мир " * 6, "🌳" * 30],
    }
    labels = [pick([f"{LONG}nothing", "M" * 70, "short"]) for _ in range(60)]
    columns = {name: [pick(pool) for _ in labels] for name, pool in pools.items()}
    return ft.build(table(labels, **columns), splits="subset", max_depth=4)


def _every_kind():
    pools = {
        "day": [date(2025, 3, 3), date(2025, 3, 4)],
        "moment": [datetime(2025, 3, day, 9, 30, tzinfo=UTC) for day in (1, 2)],
        "price": [Decimal("-1000000.01"), Decimal("-1000000.02"), None],
        "colour": [Colour.RED, Colour.BLUE],
        "seven": [7, None],
    }
    pick = Random(1).choice
    columns = {name: [pick(pool) for _ in range(24)] for name, pool in pools.items()}
    return ft.build(table([pick(list(Colour)) for _ in range(24)], [0.3] * 24, **columns))


def risks():
    """Make a tree whose one question changes no label."""
    return ft.build(column("aabbcc", ["late", "fine"] * 3, [2, 98, 20, 30, 3, 17]))


HARD_TREES = {
    "a leaf": leaf(a=1),
    "golf": ft.build(ft.golf()),
    "60 leaves": ft.build(ft.random_samples(size=104, features=4, values=9, labels=4)),
    "12 labels": ft.build(column(range(24), [f"species {at // 2}" for at in range(24)])),
    "long names": _long_names(),
    "every kind": _every_kind(),
    "hostile": _each_text_everywhere(HOSTILE_TEXT),
    "markup": _each_text_everywhere(MARKUP),
}


def squeezed(text):
    """Drop white space, which wrapping moves about, and joiners, which do not show."""
    return "".join(text.replace("\N{WORD JOINER}", "").split())


def outline(tree):
    """List each node's words, parents first, with its parent's position and its branch's words."""
    found, stack = [], [(tree, None, None)]
    while stack:
        node, parent, way = stack.pop()
        total = f"{node.counts.total:g}"
        if isinstance(node, ft.Leaf):
            words = f"{show_value(node.label)} {node.counts[node.label]:g} of {total}"
            if node.counts[node.label] < max(node.counts.weights) * (1 - 1e-9):
                words += " by weights or costs"
        else:
            words = f"{show_name(node.feature)} {total} {'row' if total == '1' else 'rows'}"
            for branch in reversed(node.branches):
                stack.append((branch.tree, len(found), squeezed(answer(branch.condition))))
        found.append((squeezed(words), parent, way))
    return found
