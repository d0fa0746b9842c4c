"""Trees as a person might write them: any bounds, gaps, "any other", and no counts."""

from itertools import pairwise, product
from random import Random

from hypothesis import strategies as st

import foldtree as ft

CUTS = [(value, is_after) for value in (1, 2, 4) for is_after in (False, True)]
NUMBERS = [None, 0, 1, 1.5, 2, 3, 4, 5]
GRID = [
    dict(zip(("x", "y", "kind", "flag"), row, strict=True))
    for row in product(NUMBERS, NUMBERS, [None, *"abcz"], [None, False, True])
]
"""A row from every part of the space that such trees can tell apart."""


def _range(feature, start, end, missing):
    bounds = {("at_least", "above")[start[1]]: start[0]} if start else {}
    bounds |= {("below", "at_most")[end[1]]: end[0]} if end else {}
    return ft.Between(feature, missing=missing, **bounds)


def _question(random):
    feature, taker = random.choice(["x", "y", "kind", "flag"]), random.randrange(5)
    if feature in "xy":
        spans = list(pairwise([None, *sorted(random.sample(CUTS, random.randint(1, 3))), None]))
        spans = [one for one in spans if random.random() < 0.9] or spans
        question = [_range(feature, *span, at == taker) for at, span in enumerate(spans)]
    else:
        pool = "abc" if feature == "kind" else [False, True]
        listed = sorted(random.sample(pool, random.randint(1, len(pool))))
        question = [ft.OneOf(feature, [one], at == taker) for at, one in enumerate(listed)]
        if feature == "kind" and random.random() < 0.6:
            question = question[: random.randint(1, 3)]
            question.append(ft.Between(feature, missing=len(question) == taker, excluding=listed))
    is_taken = any(one.missing for one in question)
    return question + [ft.IsMissing(feature)] * (not is_taken and random.random() < 0.3)


def written_tree(random, depth=3):
    if depth == 0 or random.random() < 0.15:
        return ft.Leaf(random.choice("pqr"))
    question = _question(random)
    branches = [ft.Branch(one, written_tree(random, depth - 1)) for one in question]
    is_set = random.random() < 0.3
    return ft.Split(question[0].feature, branches, random.choice("pqr"), overridden=is_set)


written_trees = st.integers(0, 2**32).map(lambda seed: written_tree(Random(seed)))


def guesses(tree, rows=GRID):
    return list(ft.predict_many(tree, rows).best_guesses)
