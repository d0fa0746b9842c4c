"""The tree is the local one, however the frame is partitioned."""

import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from http import HTTPStatus
from uuid import UUID

import dask
import dask.dataframe as dd
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
import foldtree.dask
from foldtree._dask import counting, grow, survey
from tests.dask_support import cut, local, mixed_frame, partitioned
from tests.strategies import Colour, problems

build = partial(foldtree.dask.build, label="label")
FRAME = mixed_frame()


@pytest.fixture(autouse=True, scope="module")
def _without_threads():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.filterwarnings("ignore:.*holds the text")
@settings(max_examples=settings().max_examples * 3 // 5)
@given(problems(weighted="any"), st.lists(st.integers(0, 30), max_size=5).map(sorted))
def test_any_table_in_any_partitions(problem, edges):
    samples, options = problem
    rows = [{**one.features, "the label": one.label, "the weight": one.weight} for one in samples]
    frame = cut(pd.DataFrame(rows, dtype=object), *edges)
    tree = build(frame, label="the label", weight="the weight", **options)
    assert repr(tree) == repr(ft.build(samples, **options))


@pytest.mark.parametrize(
    "option",
    [
        {"criterion": "entropy"},
        {"criterion": "gain_ratio"},
        {"splits": "subset"},
        {"categorical": ["floor"]},
        {"ignore": ["town"]},
        {"ordered": {"town": [f"t{at}" for at in (0, 3, 6, 1, 2, 4, 5, 7, 8)]}},
        {"max_depth": 0},
        {"min_leaf": 20},
        {"min_gain": 0.05},
        {"class_weight": "balanced"},
    ],
    ids=str,
)
def test_each_option_does_what_it_does_locally(option):
    options = {"max_depth": 4} | option
    tree = build(cut(FRAME, 100, 100, 350), **options)
    assert repr(tree) == repr(local(FRAME, **options))
    assert tree != local(FRAME, max_depth=4)


def test_labels_and_categories_that_some_partitions_lack():
    frame = FRAME.sort_values(["label", "town"])
    pieces = [frame.iloc[at : at + 75].astype({"town": "category"}) for at in range(0, 600, 75)]
    assert ft.to_json(build(partitioned(frame.iloc[:0], *pieces))) == ft.to_json(local(FRAME))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([1, 5], [7.0, None]),
        ([1, 2**60 + 1], [2.5, 0.0]),
        ([-0.0, 1.5], [0.0, -1.5]),
        ([1, 2], [Decimal("2.0"), Decimal("2.50")]),
        ([None, None], ["u", "v"]),
        ([UUID(int=7), None], [UUID(int=3), UUID(int=9)]),
        (["red", "blue"], [Colour.BLUE, Colour.GREEN]),
    ],
)
def test_partitions_of_different_types_agree_on_one_spelling(first, second):
    pieces = [
        pd.DataFrame({"x": first, "label": [1, 2]}),
        pd.DataFrame({"x": second, "label": [2.0, 3.0]}),
    ]
    samples = map(ft.Sample, [{"x": value} for value in first + second], [1, 2, 2, 3])
    assert repr(build(partitioned(*pieces))) == repr(ft.build(samples))


def test_fractional_weights_add_exactly_in_any_partitions():
    frame = FRAME.assign(weight=[(0.1, 1 / 3, 1e-9, 7e5, 0)[at % 5] for at in range(600)])
    whole, pieces = (
        build(cut(frame, *edges), weight="weight", max_depth=4) for edges in ((), (7, 99, 400))
    )
    assert whole == pieces
    assert ft.to_text(whole) == ft.to_text(local(frame, weight="weight", max_depth=4))


def test_columns_are_named_as_in_from_frame():
    frame = pd.DataFrame({0: [1, 2], "Play Golf": ["a", "b"]})
    assert build(cut(frame, 1), label="play_golf").feature == "0"
    assert build(cut(frame, 1), label=0, ignore="Play Golf").counts == ft.Counts({1: 1, 2: 1})


def test_a_wide_level_comes_to_the_driver_in_batches(monkeypatch):
    def decide(offers, *others, real=grow.chosen):
        sizes.append(sum(len(one.drops) for _, one in offers))
        return real(offers, *others)

    sizes = []
    monkeypatch.setattr(grow, "chosen", decide)
    expected = local(FRAME, max_depth=6)
    assert build(cut(FRAME, 250), max_depth=6) == expected and max(sizes) > 80
    sizes.clear()
    monkeypatch.setattr(counting, "_BATCH_OFFERS", 70)
    monkeypatch.setattr(counting, "_SHARD_ENTRIES", 400)
    assert build(cut(FRAME, 250), max_depth=6) == expected and max(sizes) <= 40


def test_the_frame_is_read_twice_and_its_codes_once_for_each_level(monkeypatch):
    def descend(*arguments, real=counting.descend):
        passes.append(1)
        return real(*arguments)

    reads, passes = [], []
    monkeypatch.setattr(counting, "descend", descend)
    monkeypatch.setattr(counting, "_SHARD_ENTRIES", 400)
    frame = dd.from_map(lambda at: reads.append(at) or FRAME.iloc[at::2], [0, 1], meta=FRAME[:0])
    assert ft.depth(build(frame, max_depth=3, max_bins=16)) == 3
    assert (sorted(reads), len(passes)) == ([0, 0, 1, 1], 2 * 3)


@pytest.mark.parametrize("max_depth", [None, 0, 3])
def test_progress_rises_to_one(max_depth):
    shares = []
    build(cut(FRAME[:80], 30), max_depth=max_depth, progress=shares.append)
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert max_depth == 0 or 0 < shares[-3] < 1


def two(**columns):
    """Make a frame of two rows, each in a partition of its own."""
    return cut(pd.DataFrame({"x": [1, 2], "label": ["a", "b"]} | columns, dtype=object), 1)


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda: FRAME, {}, "Expected a Dask DataFrame, not a pandas DataFrame"),
        (lambda: two()["x"], {}, "Expected a Dask DataFrame"),
        (lambda: cut(FRAME[["size", "size", "label"]]), {}, "two columns named 'size'"),
        (lambda: cut(FRAME[:0], 0), {}, "no samples"),
        (lambda: two(w=[0, 0]), {"weight": "w"}, "no samples"),
        (lambda: two(w=[2, -1]), {"weight": "w"}, "partition 1 .* weight of sample 0 is -1"),
        (lambda: two(label=["a", None]), {}, "partition 1 .* label of sample 0 is missing"),
        (lambda: two(label=[1, True]), {}, "label mixes"),
        (lambda: two(x=[1, True]), {}, "'x' mixes kinds of value: 1 .* True"),
        (lambda: two(x=[1, [2]]), {}, r"partition 1 .* ignore=\['x'\]"),
        (lambda: cut(pd.DataFrame({"label": range(1200)}), 600), {}, "distinct labels"),
        (lambda: two(x=[{"a": 1}, None]), {}, r"'x' holds nested records.*ignore=\['x'\]"),
        (lambda: two(x=["u", "v"]), {"ordered": {"x": ["u"]}}, "partition 1 .* holds 'v'"),
        (two, {"label": "lable"}, "Did you mean 'label'"),
        (two, {"ignore": ["y"]}, "ignore names 'y'"),
        (two, {"class_weight": {"A": 2}}, "names no label"),
        (two, {"criterion": ft.gini}, "use foldtree.build"),
        (two, {"max_bins": 1}, "max_bins must be"),
        (two, {"max_depth": -1}, "max_depth must be"),
    ],
)
def test_bad_input_is_refused(make, options, message):
    with pytest.raises(ft.DataError, match=message):
        build(make(), **options)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([1, 2, 3], ["u"]),
        ([0.5, 1.5, 2.5], [Decimal(1)]),
        ([200, 201, 299], [HTTPStatus.OK]),
        ([datetime(2025, 1, day) for day in (1, 2, 3)], [datetime(2025, 1, 1, tzinfo=UTC)]),
    ],
)
def test_mixed_kinds_are_refused_past_max_bins_too(first, second):
    pieces = [pd.DataFrame({"x": one, "label": "a"}, dtype=object) for one in (first, second)]
    with pytest.raises(ft.DataError, match="'x' mixes"):
        build(partitioned(*pieces), max_bins=2)


@pytest.mark.parametrize("edges", [(), (3,)])
def test_too_many_categories_are_refused(monkeypatch, edges):
    monkeypatch.setattr(survey, "MAX_CATEGORIES", 5)
    frame = pd.DataFrame({"id": list("abcdef"), "label": 1})
    with pytest.raises(ft.DataError, match=r"more than 5 categories.*ignore=\['id'\]"):
        build(cut(frame, *edges))


@pytest.mark.parametrize("max_bins", [2, 99])
def test_a_frame_that_changes_between_readings_is_refused(max_bins):
    def read(_):
        return pd.DataFrame({"x": range(start := next(starts), start + 8), "label": list("ab" * 4)})

    starts, meta = iter([0, 100]), pd.DataFrame({"x": [0], "label": "a"})[:0]
    with pytest.raises(ft.DataError, match="'x' changed between two readings"):
        build(dd.from_map(read, [0], meta=meta), max_bins=max_bins)


def test_bools_that_dask_read_as_text_get_a_warning_whose_remedy_works(tmp_path):
    (path := tmp_path / "table.csv").write_text("x,label\nTrue,a\n,b\nFalse,c\n")
    with dask.config.set({"dataframe.convert-string": True}):
        with pytest.warns(ft.FoldtreeWarning, match="'x' holds the text .* dtype 'boolean'"):
            build(dd.read_csv(path))
        assert build(dd.read_csv(path, dtype={"x": "boolean"})) == local(pd.read_csv(path))


def test_a_struct_column_is_never_silently_taken_for_categories(tmp_path):
    frame = pd.DataFrame({"route": [{"dest": "BER"}, {"dest": "OSL"}], "label": ["a", "b"]})
    frame.to_parquet(path := tmp_path / "table.parquet")
    with dask.config.set({"dataframe.convert-string": True}):
        with pytest.warns(ft.FoldtreeWarning, match="'route' .* turns nested records into text"):
            build(dd.from_pandas(frame, npartitions=1))
        typed = dd.read_parquet(path, dtype_backend="pyarrow")
        with pytest.raises(ft.DataError, match="'route' holds nested records"):
            build(typed)
        flat = typed.assign(
            **{"route.dest": typed["route"].map(lambda one: one["dest"], meta=("route", "str"))}
        )
        assert build(flat, ignore=["route"]) == local(frame)


def test_without_the_extra_one_line_says_what_to_install():
    script = "import sys; sys.modules['dask'] = None; import foldtree.dask"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].endswith('pip install ".[dask]"')


def test_learn_does_not_depend_on_the_partitions():
    frame = mixed_frame(2000)
    trees = [
        foldtree.dask.learn(cut(frame, *edges), label="label", sample_size=600, max_leaves=6)
        for edges in [(), (1, 1, 700, 1999), range(100, 2000, 100)]
    ]
    assert trees[0] == trees[1] == trees[2] and trees[0].counts.total == 2000
    with pytest.raises(ft.DataError, match=r"partition 1 .* is missing"):
        foldtree.dask.learn(cut(frame.assign(label=[*"ab" * 999, "a", None]), 900), label="label")
