"""`scan`: tables that are read in batches, and learned from a sample."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest

import foldtree as ft
from foldtree import regression
from foldtree._data import sources

SIZE = 1_000


def table(rows=12_000, seed=0):
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": draw.random(rows),
            "town": draw.choice(list("abcdef"), rows),
            "floor": draw.integers(0, 9, rows),
            "day": pd.Timestamp("2026-01-01") + pd.to_timedelta(draw.integers(0, 99, rows), "D"),
            "years": draw.uniform(0.1, 2, rows),
        }
    )
    risk = 0.1 + 0.5 * (frame.x > 0.6) + 0.3 * frame.town.isin(["a", "d"])
    outcomes = {
        "label": draw.random(rows) < risk,
        "probability": draw.random(rows) < risk / 2,
        "number": draw.normal(risk, 0.2),
        "rate": draw.poisson(2 * risk * frame.years),
    }
    return frame.assign(floor=frame.floor.mask(draw.random(rows) < 0.1)), outcomes


FRAME, OUTCOMES = table()
KINDS = {
    "label": (ft, {}),
    "probability": (ft, {"objective": "probability"}),
    "number": (regression, {}),
    "rate": (regression, {"exposure": "years"}),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(sources, "BATCH_ROWS", 1_700)


def scanned(frame, size=SIZE, **options):
    source = pyarrow.dataset.dataset(pa.Table.from_pandas(frame, preserve_index=False))
    return ft.scan(source, label="y", sample_size=size, **options)


def held(frame, **options):
    return ft.from_frame(frame, label="y", **options)


def assert_counts_are_exact(tree, frame, module=ft):
    assert module.recount(tree, held(frame)) == tree
    assert set(module.predict_many(tree, frame).columns()["outcome"]) == {"predicted"}


@each_kind
def test_a_table_that_fits_gives_the_tree_of_from_frame(kind):
    module, options = KINDS[kind]
    frame = FRAME.assign(y=OUTCOMES[kind]).iloc[[*range(900), *range(100)]]
    trees = (module.learn(one, **options) for one in (scanned(frame), held(frame)))
    assert len(set(map(ft.to_json, trees))) == 1


@each_kind
def test_order_batches_and_engine_change_nothing(kind, tmp_path):
    module, options = KINDS[kind]
    frame = FRAME.assign(y=OUTCOMES[kind])
    tree = module.learn(scanned(frame), **options)
    assert tree.feature == "x"
    assert_counts_are_exact(tree, frame, module)
    shuffled = frame.sample(frac=1, random_state=1).iloc[:, ::-1]
    shuffled.astype({"floor": "Int8", "day": "M8[ms]"}).to_parquet(
        tmp_path / "parts", partition_cols="town"
    )
    shuffled.astype({"town": "category"}).to_parquet(path := tmp_path / "one.parquet", index=False)
    for source in (path, tmp_path / "parts", pl.scan_parquet(path), duckdb.read_parquet(str(path))):
        other = module.learn(ft.scan(source, label="y", sample_size=SIZE), **options)
        assert ft.to_json(other) == ft.to_json(tree), source


@each_kind
def test_evaluate_recount_and_audit_agree_with_the_rows_in_memory(kind):
    module, options = KINDS[kind]
    frame = FRAME.assign(y=OUTCOMES[kind], n=np.arange(len(FRAME)) % 3)
    tree = module.learn(held(frame[:2_000]), **options)
    later = frame.assign(town=frame.town.replace("a", "z"), x=frame.x.mask(frame.x < 0.2))
    for job in (module.evaluate, module.audit, module.recount):
        found, expected = (job(tree, read(later, weight="n")) for read in (scanned, held))
        assert str(found) == str(expected)
    assert module.audit(tree, scanned(later)).alerts


def test_what_the_sample_never_saw_is_counted_in_leaves():
    frame = FRAME.assign(y=(FRAME.x > 0.5) & FRAME.town.isin(["a", "d"]))
    frame.loc[:19, "town"], frame.loc[10:12, "x"] = [f"new {at}" for at in range(20)], np.nan
    tree = ft.learn(scanned(frame, 500))
    assert "town" in ft.importances(tree)
    assert_counts_are_exact(tree, frame)


def test_a_rare_label_keeps_its_rows():
    frame, _ = table(100_000)
    frame = frame.assign(y=(frame.x > 0.9) & (np.arange(len(frame)) % 100 == 0))
    tree = ft.learn(scanned(frame, 5_000), objective="probability")
    assert len(ft.leaves(tree)) == 2
    assert tree.branches[0].condition.at_most == pytest.approx(0.9, abs=0.01)
    assert_counts_are_exact(tree, frame)


@pytest.mark.parametrize("seed", range(3))
def test_one_odd_outcome_does_not_make_noise_look_sure(seed):
    noise = np.random.default_rng(seed).normal(size=len(FRAME))
    noise[0] = 0
    assert ft.depth(regression.learn(scanned(FRAME.assign(y=noise)))) == 0
    labels = np.where(noise, np.where(noise > 0, "yes", "no"), "typo")
    assert ft.depth(ft.learn(scanned(FRAME.assign(y=labels)), objective="probability")) == 0


def test_a_row_that_makes_up_half_the_table_is_always_drawn():
    frame = FRAME[["floor", "town", "years"]].assign(y=FRAME.floor > 5)
    usual = pd.DataFrame({"floor": 99, "town": "a", "years": 1.0, "y": False}, index=frame.index)
    frame = pd.concat([frame, usual])
    assert ft.evaluate(ft.learn(scanned(frame)), held(frame)).accuracy == 1


def test_few_distinct_rows_are_all_used():
    frame = FRAME[["town"]].assign(y=OUTCOMES["probability"])
    tree = ft.learn(scanned(frame, 3_000), objective="probability")
    assert tree == ft.learn(held(frame), objective="probability") and ft.depth(tree) == 1


@pytest.mark.parametrize("people", [1_500, 4])
def test_groups_stay_whole_unless_they_are_too_large(people):
    from foldtree._learn.large import sample_of

    frame = FRAME.assign(y=OUTCOMES["label"], person=np.arange(len(FRAME)) % people)
    sample = sample_of(scanned(frame), ft.Settings(group="person"), is_numeric=False)
    sizes = sample.table["person"].to_pandas().value_counts()
    assert set(sizes) == {8} if people > 4 else len(sizes) == 4
    assert sample.factors.sum() == pytest.approx(len(frame)) and 900 < sizes.sum() <= 1_250
    assert "x" in ft.importances(ft.learn(scanned(frame), group="person"))


@pytest.mark.parametrize("seed", range(4))
def test_the_rules_hold_for_the_exact_counts(seed):
    frame, outcomes = table(6_000, seed)
    samples = scanned(frame.assign(y=outcomes["number"] + frame.years / 5), 300)
    tree = regression.learn(samples, monotone={"x": "up", "years": "up"}, min_leaf=400)
    assert min(leaf.summary.weight for leaf in regression.leaves(tree)) >= 400
    assert ft.settings(tree).min_leaf == 400 and ft.depth(tree)
    for name in ("x", "years"):
        grid = (frame[:50].assign(**{name: one}) for one in np.linspace(0, 2, 60))
        values = [regression.predict_many(tree, rows).best_guesses for rows in grid]
        assert (np.diff(values, axis=0) >= 0).all()


def test_a_split_that_only_the_sample_finds_monotone_is_undone():
    from foldtree._learn.large import counted_in_full, sample_of

    rising = regression.learn(held(FRAME.assign(y=FRAME.x > 0.5)), monotone={"x": "up"})
    falling = scanned(FRAME.assign(y=1 - FRAME.x))
    sample = sample_of(falling, ft.Settings(), is_numeric=True)
    assert ft.depth(rising) == 1 and ft.depth(counted_in_full(rising, falling, sample)) == 0


def test_the_owners_rules_and_weights_come_from_previous():
    frame = FRAME.assign(y=OUTCOMES["label"], n=np.arange(len(FRAME)) % 3)
    first = held(frame[:3_000], weight="n")
    old = ft.learn(first, ignore=["town"], start=ft.ask(first, "years", at=1))
    shares = []
    tree = ft.learn(scanned(frame), previous=old, progress=shares.append)
    assert tree.feature == "years" and set(ft.importances(tree)) == {"years", "x"}
    assert tree.counts.total == frame.n.sum() and ft.settings(tree) == ft.settings(old)
    assert shares == sorted(shares) and shares[-1] == 1


@pytest.mark.parametrize("change", ["rows", "values"])
def test_a_source_that_changes_between_passes_is_refused(change, tmp_path):
    def rewrite(share):
        if share > 0.4:
            (frame[1:] if change == "rows" else frame.assign(x=1 - frame.x)).to_parquet(path)

    (frame := FRAME.assign(y=OUTCOMES["label"])).to_parquet(path := tmp_path / "t.parquet")
    with pytest.raises(ft.DataError, match=f"changed while it was being read.*{change}"):
        ft.learn(
            ft.scan(path, label="y", sample_size=SIZE),
            progress=lambda share: share < 0.67 and rewrite(share),
        )


def test_a_bad_row_is_named_by_its_place_in_the_source():
    frame = FRAME.assign(y=OUTCOMES["number"])
    frame.loc[5_105, "y"] = np.nan
    for size in (SIZE, len(frame)):
        with pytest.raises(ft.DataError, match=r"from row 5,100 .*[Ss]ample 5\b"):
            regression.learn(scanned(frame, size))
    with pytest.warns(ft.FoldtreeWarning, match="Skipped 1 row"):
        tree = regression.learn(scanned(frame, skip_unlabelled=True))
    assert tree.summary.weight == len(frame) - 1


def test_refusals(tmp_path):
    frame = FRAME.assign(y=OUTCOMES["label"])
    for job, words in [
        (lambda: ft.build(scanned(frame)), "only for learn"),
        (lambda: ft.learn(scanned(frame[:0])), "no samples"),
        (lambda: ft.learn(scanned(frame), ignore=["tonw"]), "'town'"),
        (lambda: ft.learn(scanned(frame.assign(y=frame.x))), "labels"),
        (lambda: ft.scan(frame, label="y"), "from_frame"),
        (lambda: ft.scan(tmp_path / "none", label="y"), "no file or folder"),
        (lambda: scanned(frame, 5), "sample_size"),
    ]:
        with pytest.raises(ft.DataError, match=words):
            job()


def test_an_override_keeps_its_records():
    frame = FRAME.assign(y=FRAME.town.isin(["a", "d"]))
    old = ft.learn(held(frame))
    old = ft.override(old, leaf=1, label=True)
    frame.loc[:1, "town"] = "new", None
    tree = ft.learn(scanned(frame, 200), previous=old)
    (rule,) = (one for one in ft.rules(tree) if one.overridden)
    assert rule.conditions == ft.rules(old)[1].conditions and tree.counts.total == len(frame)


def test_rows_are_drawn_by_their_weights():
    is_heavy = np.arange(len(FRAME)) % 200 == 0
    frame = FRAME.assign(
        y=np.where(is_heavy, FRAME.x > 0.5, FRAME.years > 1), n=1 + 10_000 * is_heavy
    )
    assert (
        ft.evaluate(ft.learn(scanned(frame, weight="n")), held(frame, weight="n")).accuracy > 0.95
    )
    frame = frame.assign(n=1.0 * is_heavy)
    assert ft.learn(scanned(frame, weight="n")) == ft.learn(held(frame, weight="n"))


def test_one_leaf_has_exact_counts_too():
    frame = FRAME.assign(y=OUTCOMES["probability"])
    assert (
        ft.learn(scanned(frame), max_leaves=1).counts == ft.build(held(frame), max_depth=0).counts
    )


def test_a_category_outside_an_order_is_refused_though_the_sample_lacks_it():
    frame = FRAME.assign(y=FRAME.town > "c", town=["z", *FRAME.town[1:]])
    with pytest.raises(ft.DataError, match=r"ordered.*'z'"):
        ft.learn(scanned(frame, 100), ordered={"town": list("abcdef")})


def test_folders_as_their_writers_leave_them(tmp_path):
    frame = FRAME[["x", "town"]].assign(y=FRAME.town > "c")
    pl.from_pandas(frame).write_parquet(tmp_path / "polars", partition_by="town")
    (folder := tmp_path / "mixed").mkdir()
    frame[:900].astype({"town": "category"}).to_parquet(folder / "jan.parquet")
    frame[900:].to_parquet(folder / "_feb.parquet")
    (folder / "_SUCCESS").touch()
    wide = pl.from_pandas(frame).lazy().with_columns(big=pl.lit(1, pl.Int128))
    for source in (tmp_path / "polars", folder, wide):
        assert ft.learn(ft.scan(source, label="y")) == ft.learn(held(frame))
