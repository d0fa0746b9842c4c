"""Extreme shapes of data and tree, scaled down, through every function that takes a tree."""

import copy
import pickle
import random
import sqlite3
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from enum import Enum, EnumType
from threading import Barrier
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import foldtree as ft
from foldtree import regression
from foldtree._core.conditions import holds, positions_of
from foldtree._edit import monotone, pruning_path as path
from foldtree._grow import ordered
from foldtree._learn import fixed_top
from tests.examples import chain, column
from tests.pruning_support import cut_at, leaf_of, size, split_of


def from_columns(**columns):
    return ft.from_frame(pd.DataFrame(columns), label="y")


def many_rows():
    x, z = np.random.default_rng(0).normal(size=(2, 20_000)).round(2)
    samples = from_columns(x=x, z=z, y=(x > 0.5) ^ (z > 1))
    return ft.build(samples), samples


def many_features():
    columns = {f"f{at}": np.arange(40) == at % 39 for at in range(2_000)}
    samples = from_columns(**columns, y=np.arange(40) % 2)
    return ft.build(samples), samples


def many_categories(splits="multiway"):
    samples = column([f"c{at}" for at in range(2_000)], [at % 3 for at in range(2_000)])
    return ft.build(samples, splits=splits), ft.Dataset(samples)


def many_categories_in_groups():
    return many_categories("subset")


def many_labels():
    samples = column(range(1_000), range(1_000))
    return ft.build(samples, criterion="entropy"), ft.Dataset(samples)


def many_levels():
    x = np.arange(1_201)  # Deeper than Python's limit on recursion.
    return chain(1_200), from_columns(x=x, y=np.where(x % 2, "b", "a"))


@pytest.fixture(
    scope="module",
    params=[
        many_rows,
        many_features,
        many_categories,
        many_categories_in_groups,
        many_labels,
        many_levels,
    ],
)
def case(request):
    """A tree, and samples that it labels without error."""
    return request.param()


def test_learn_finds_the_useful_feature_among_many_features_and_categories():
    rng = np.random.default_rng(0)
    noise = {f"f{at}": rng.random(600) < 0.5 for at in range(100)}
    x = np.arange(600) // 200 % 3
    samples = from_columns(**noise, code=[f"c{at % 200}" for at in range(600)], x=x, y=x == 1)
    assert list(ft.importances(ft.learn(samples, categorical=["code"]))) == ["x"]


def test_every_way_to_predict_is_right(case):
    tree, samples = case
    few = samples[:: len(samples) // 20]
    predictions = ft.predict_many(tree, few)
    assert predictions.best_guesses == tuple(sample.label for sample in few)
    assert list(predictions) == [ft.predict(tree, sample.features) for sample in few]
    decide = pickle.loads(pickle.dumps(ft.predictor(tree)))
    assert list(predictions) == [decide(sample.features) for sample in few]
    assert pickle.loads(pickle.dumps(predictions)) == predictions
    assert ft.explain(predictions[-1]).startswith(str(few[-1].label))
    assert ft.evaluate(tree, samples).accuracy == 1


def test_shrinking(case):
    tree, samples = case
    assert size(ft.prune(tree, confidence=None, max_leaves=3)) <= 3
    assert ft.evaluate(ft.prune_on(tree, samples), samples).accuracy == 1
    assert size(ft.pruning_path(tree)[-1].tree) == 1
    assert not ft.diff(tree, ft.simplify(tree))


def test_inspecting(case):
    tree, samples = case
    assert sum(rule.counts.total for rule in ft.rules(tree)) == len(samples)
    assert sum(ft.importances(tree).values()) == pytest.approx(1)
    changes = ft.diff(tree, ft.prune(tree, max_leaves=1), on=samples)
    assert sum(change.rows for change in changes) == len(samples) - tree.counts[tree.label]


def test_copying_and_storing(case):
    tree, _ = case
    for twin in (
        copy.deepcopy(tree),
        pickle.loads(pickle.dumps(tree)),
        ft.from_json(ft.to_json(tree)),
    ):
        assert (twin, hash(twin)) == (tree, hash(tree))
    assert repr(tree).count("Leaf(") == size(tree)


def test_drawing(case):
    tree, _ = case
    branches = ft.fold(tree, leaf=lambda _: 0, split=lambda _, below: len(below) + sum(below))
    assert ft.to_text(tree).count("→") == size(tree)
    assert ft.to_dot(tree).count(" -> ") == ft.to_mermaid(tree).count(" -->") == branches
    assert ElementTree.fromstring(ft.to_svg(tree)).tag.endswith("svg")


def test_generated_code_is_right(case):
    tree, samples = case
    few = samples[:: len(samples) // 20]
    module = {}
    exec(ft.to_python(tree), module)
    assert [module["predict"](one.features) for one in few] == [one.label for one in few]
    names, sql = list(ft.importances(tree)), ft.to_sql(tree, dialect="sqlite")
    query = f"SELECT {sql} FROM (SELECT {', '.join(f'? AS {name}' for name in names)})"
    with closing(sqlite3.connect(":memory:")) as database:
        for one in few:
            cells = [one.features[name] for name in names]
            assert database.execute(query, cells).fetchone() == (one.label,)


def test_threads_share_a_tree_a_predictor_and_predictions():
    samples = ft.random_samples(seed=1, size=300, features=4, values=6)
    tree = ft.build(samples[:200])
    records = [sample.features for sample in samples] + [{}, None, ft.golf()[0].features]
    expected = [ft.predict(tree, record) for record in records]
    start = Barrier(16, timeout=60)

    def work(decide, shared):
        start.wait()  # Both fill themselves in on first use, which is when a race would show.
        return list(map(decide, records)), list(shared), ft.to_json(tree)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(start.parties) as pool:
            for _ in range(3):
                fresh = ft.predictor(tree), ft.predict_many(tree, records)
                for job in [pool.submit(work, *fresh) for _ in range(start.parties)]:
                    assert job.result() == (expected, expected, ft.to_json(tree))
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\0" * 10_000,
        random.Random(0).randbytes(10_000),
        b"[" * 100_000,
        b'{"format": "foldtree", "version": 1, "task": "classification", "x": ' + b"[" * 100_000,
        b'{"format": "foldtree", "version": ' + b"9" * 100_000 + b"}",
        pickle.dumps(chain(2)),
        ft.to_json(chain(2)).encode() * 2,
        ft.to_json(chain(2)).replace('"branches": 2', f'"branches": {10**18}').encode(),
        ft.to_json(chain(2)).replace("\n  ", "\n<<<<<<< HEAD\n  ", 1).encode(),
    ],
    ids=lambda content: f"{len(content)} bytes",
)
def test_a_damaged_file_is_refused_briefly(content, tmp_path):
    (file := tmp_path / "tree.json").write_bytes(content)
    with pytest.raises(ft.ModelError, match=r"tree\.json") as refusal:
        ft.load(file)
    assert len(str(refusal.value)) < len(str(file)) + 400


def test_a_file_with_a_wrong_byte_is_refused_or_gives_a_sound_tree():
    content, rng = ft.to_json(ft.build(ft.golf())).encode(), random.Random(0)
    for at in range(len(content)):
        with suppress(ft.ModelError):
            tree = ft.from_json(content[:at] + rng.randbytes(1) + content[at + 1 :])
            assert ft.from_json(ft.to_json(tree)) == tree


def test_a_leaf_budget_over_a_wide_split_keeps_no_table_for_each_branch():
    below = [cut_at(0, leaf_of(a=2_001), leaf_of(b=1 + at)) for at in range(2_000)]
    tree = split_of(*((ft.OneOf("c", [at]), one) for at, one in enumerate(below)))
    ft.prune(below[0], max_leaves=1)  # Imports would count as memory.
    tracemalloc.start()
    try:
        pruned = ft.prune(tree, confidence=None, max_leaves=3_500)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [size(branch.tree) for branch in pruned.branches] == [1] * 500 + [2] * 1_500
    assert peak < 6_000_000  # Those tables alone would be 7.5 MB.


def test_a_path_that_dwarfs_its_tree_is_refused(monkeypatch):
    tree = leaf_of(a=1)
    for at in range(100):  # Each step cuts only the lowest split, and remakes all the others.
        tree = cut_at(-at, leaf_of(**{"ba"[at % 2]: 1.2**at}), tree)
    assert len(ft.pruning_path(tree)) > 40
    monkeypatch.setattr(path, "MAX_BRANCHES", 1_000)
    with pytest.raises(ft.DataError, match=r"over 1,000 branches.*prune\(tree"):
        ft.pruning_path(tree)


def test_records_that_each_bring_a_new_key_are_refused():
    samples = [ft.Sample({f"word {at}": 1}, at % 2) for at in range(10_001)]
    with pytest.raises(ft.DataError, match="10,001 different keys"):
        ft.build(samples)


def test_a_large_enum_is_not_gone_through_for_each_member():
    passes = []

    class Counting(EnumType):
        def __iter__(cls):
            passes.append(cls)
            return super().__iter__()

        @property
        def __members__(cls):
            passes.append(cls)
            return super().__members__

    class Base(Enum, metaclass=Counting):
        pass

    members = list(Base("Code", [f"m{at}" for at in range(300)]))
    samples = column(members, [members[at // 2] for at in range(300)])
    passes.clear()
    tree = ft.simplify(ft.build(samples))
    assert ft.to_sql(tree, dialect="sqlite").count("WHEN") == 149
    assert len(passes) < 30


def test_a_given_threshold_is_not_tried_on_every_value(monkeypatch):
    x = np.random.default_rng(0).normal(size=2_000)
    samples = from_columns(x=x, y=np.sin(20 * x) > 0)
    start, tried, assigned = ft.build(samples), [], fixed_top._assigned
    monkeypatch.setattr(
        fixed_top, "_assigned", lambda *at: tried.append(len(at[1])) or assigned(*at)
    )
    assert ft.learn(samples, start=start) == start
    passing = ft.fold(start, leaf=lambda _: 0, split=lambda at, below: at.counts.total + sum(below))
    assert sum(tried) <= 2 * passing + 3 * size(start)


def test_new_categories_of_a_long_order_join_their_runs_together(monkeypatch):
    order = [f"c{at:03}" for at in range(400)]
    samples = from_columns(c=order, y=np.arange(400) < 200)
    old, made = ft.ask(samples[::2], "c", ordered={"c": order[::2]}), []
    monkeypatch.setattr(fixed_top, "takes_missing", lambda one: made.append(one) or one.missing)
    tree = ft.learn(samples, previous=old, ordered={"c": order})
    assert [list(one.condition.values) for one in tree.branches] == [order[:200], order[200:]]
    assert len(made) == 2


def test_a_trend_does_not_read_a_whole_order_for_each_node(monkeypatch):
    order, read = [f"c{at:02}" for at in range(64)], []
    samples = from_columns(c=order, y=np.arange(64))
    start = regression.build(samples, ordered={"c": order})
    monkeypatch.setattr(monotone, "positions_of", lambda *at: read.append(at) or positions_of(*at))
    tree = regression.learn(samples, start=start, ordered={"c": order}, monotone={"c": "up"})
    assert len(regression.leaves(tree)) == 64 and not read


def test_a_split_of_an_order_reads_only_the_categories_that_reach_it(monkeypatch):
    order, tried = [f"c{at:03}" for at in range(256)], []
    monkeypatch.setattr(ordered, "holds", lambda *at: tried.append(at) or holds(*at))
    tree = regression.build(from_columns(c=order, y=np.arange(256)), ordered={"c": order})
    assert [rule.conditions[0].values for rule in regression.rules(tree)] == [
        (one,) for one in order
    ]
    assert 0 < len(tried) <= 2 * 256 * ft.depth(tree)
