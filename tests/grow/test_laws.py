"""What holds for every table."""

import copy
import os
import subprocess
import sys
from random import Random

import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
from tests.strategies import problems

half = settings(max_examples=settings().max_examples // 2)


def shuffled(samples, seed):
    random = Random(seed)
    return [
        ft.Sample(
            dict(random.sample([*one.features.items()], len(one.features))), one.label, one.weight
        )
        for one in random.sample(samples, len(samples))
    ]


def outline(tree):
    """Keep all of a tree but its counts, which fractional weights may round differently."""
    return ft.fold(
        tree,
        leaf=lambda leaf: leaf.label,
        split=lambda split, below: (split.label, [one.condition for one in split.branches], below),
    )


@half
@given(problems(weighted="any"), st.integers())
def test_order_and_container_leave_the_tree_the_same(build, problem, seed):
    samples, options = problem
    is_whole = all(sample.weight % 1 == 0 for sample in samples)
    spelling = repr if is_whole else lambda tree: repr(outline(tree))
    expected = spelling(build(samples, **options))
    for container in (iter, ft.Dataset):
        assert spelling(build(container(shuffled(samples, seed)), **options)) == expected


@half
@given(problems(weighted="whole"))
def test_weight_k_is_k_rows(build, problem):
    samples, options = problem
    repeated = [ft.Sample(one.features, one.label) for one in samples for _ in range(one.weight)]
    assert repr(build(repeated, **options)) == repr(build(samples, **options))


@half
@given(problems(weighted="any"))
def test_children_add_up_to_their_parent_within_the_limits(build, problem):
    samples, options = problem

    def check(split, below):
        for part in ("counts", "votes"):
            added = sum((getattr(child, part) for child in below), ft.Counts())
            assert dict(added) == pytest.approx(dict(getattr(split, part)))
        assert len(below) > 1
        assert min(child.counts.total for child in below) > options.get("min_leaf", 0) - 1e-9
        return split

    before = repr(problem), copy.copy(samples)
    tree = ft.fold(build(samples, **options), leaf=lambda leaf: leaf, split=check)
    assert (repr(problem), samples) == before
    assert tree.counts.total == pytest.approx(sum(sample.weight for sample in samples))
    assert tree.votes.total == pytest.approx(tree.counts.total)
    assert ft.depth(tree) <= options.get("max_depth", len(samples))


@half
@given(problems(weighted="any", limits=False))
def test_a_full_tree_fits_any_consistent_table(build, problem):
    samples, options = problem
    first_label = {}

    def consistent(sample):
        cells = tuple(cell if cell == cell else None for cell in sample.features.values())
        return first_label.setdefault(cells, sample.label) == sample.label

    kept = [sample for sample in samples if sample.weight and consistent(sample)]
    if isinstance(factors := options.get("class_weight"), dict):
        options["class_weight"] = {one: factors.get(one, 1) for one in first_label.values()}
    tree = build(kept, **options)
    assert [ft.predict(tree, one.features).label for one in kept] == [one.label for one in kept]


SCRIPT = """
import foldtree as ft
samples = [
    ft.Sample({f"f{name}": "pqrs"[value] for name, value in one.features.items()}, "abc"[one.label])
    for one in ft.random_samples(size=60, features=4, values=4, labels=3)
]
for engine in ("records", "columns"):
    for splits in ("multiway", "subset"):
        print(ft.build(samples, engine=engine, splits=splits, class_weight="balanced"))
"""


def test_the_hash_seed_leaves_the_tree_the_same():
    first, *others = (
        subprocess.check_output(
            [sys.executable, "-c", SCRIPT], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "123"
    )
    assert first.startswith(b"Split(") and others == [first, first]
