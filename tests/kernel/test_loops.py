"""Each compiled loop gives what its NumPy twin does."""

from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from foldtree._kernel import plain
from foldtree._kernel.runs import owners, starts_of
from foldtree._kernel.sums import exact_parts, joined, units_between

randoms = st.integers(0, 2**32).map(np.random.default_rng)
sizes = st.sampled_from([0, 1, 3, 63, 64, 255, 256, 70_000])


@pytest.fixture(scope="module")
def compiled(require):
    try:
        return import_module("foldtree._kernel.compiled")
    except ModuleNotFoundError:
        return require(None, "The compiled kernel")


def frozen(*arguments):
    """Make the arrays read-only, so that a loop which writes to one fails."""
    for one in arguments:
        if isinstance(one, np.ndarray):
            one.flags.writeable = False
    return arguments


def some_codes(random, size, rows):
    """Give codes along (feature, row), some of the features, and some rows with repeats."""
    codes = random.integers(0, size + 1, (3, 50)).astype(np.min_scalar_type(size))
    return codes, random.permutation(3)[: random.integers(1, 4)], random.integers(0, 50, rows)


@given(randoms, sizes, st.integers(0, 80))
def test_sort(compiled, random, size, rows):
    arguments = frozen(*some_codes(random, size, rows), size)
    assert_array_equal(compiled.sort(*arguments), plain.sort(*arguments), strict=True)


@given(randoms, st.integers(1, 80), st.sampled_from([1, 2, 7, 300]))
def test_partition(compiled, random, rows, node_count):
    words = plain.sort(*some_codes(random, 9, rows), 9)
    nodes = random.integers(0, node_count + 1, rows)
    moves = nodes << 32 | np.arange(rows) ^ nodes.argsort(kind="stable").argsort()
    arguments = frozen(
        words, moves, starts_of(np.bincount(nodes, minlength=node_count)[:node_count])
    )
    ours, theirs = (one.partition(*arguments, words.ravel() * 0) for one in (compiled, plain))
    assert_array_equal(ours, theirs, strict=True)


@given(randoms, sizes, st.sampled_from([1, 2, 5, 70]), st.integers(0, 3))
def test_histogram(compiled, random, size, slot_count, width):
    starts = starts_of(random.integers(1, 30, random.integers(1, 5)))
    slots = random.integers(0, slot_count, rows := starts[-1], np.int32)
    amounts, depth = random.integers(-9, 9, (rows, width)) / 8, slot_count * max(width, 1)
    arguments = frozen(*some_codes(random, size, rows), size, starts, slots, amounts, depth)
    for ours, theirs in zip(
        compiled.histogram(*arguments), plain.histogram(*arguments), strict=True
    ):
        assert_array_equal(ours, theirs, strict=True)


@given(randoms, st.integers(0, 80), st.sampled_from([1.0, 2.0**-40, 2.0**-130]))
def test_add_up(compiled, random, rows, finest):
    amounts = np.rint(random.uniform(-9, 9, (rows, 3)) * 2.0 ** random.integers(0, 40, (rows, 3)))
    amounts *= random.choice([finest, 1], amounts.shape)
    units = np.array(units_between(9 * 2.0**40, finest, rows))
    arguments = frozen(amounts, units, random.integers(0, 5, rows), 5)
    for ours, theirs in zip(compiled.add_up(*arguments), plain.add_up(*arguments), strict=True):
        assert_array_equal(ours, theirs, strict=True)
    assert_array_equal(joined(plain.add_up(*arguments)[0]), amounts[:, :2])


@given(st.lists(st.integers(0, 2)))
def test_gather(compiled, positions):
    items = [("a", "tuple"), None, [1, 2]]
    for one in (compiled, plain):
        assert one.gather(items, np.array(positions, np.intp)) == tuple(
            items[at] for at in positions
        )


def statistics(random, nodes, criterion):
    """Give the slots, amounts, totals, factors and masses of entries at these nodes."""
    rows, node_count = len(nodes), nodes[-1] + 1
    weights = random.choice([[1, 1, 1], [1, 1, 1], [1, 2, 7], [0.1, 1 / 3, 4e5]])
    weights = random.choice(weights, rows)
    if criterion == plain.SQUARES:
        numbers, slots = random.integers(-4, 5, rows) / 4, np.zeros(rows, np.int32)
        amounts = exact_parts(np.column_stack([weights, weights * numbers]))
        totals = np.zeros((node_count, *amounts.shape[1:]))
        np.add.at(totals, nodes, amounts)
        masses = np.bincount(nodes, weights * numbers**2) + 1
        return slots, amounts.reshape(rows, -1), totals, np.ones((node_count, 2)), masses
    slot_count, amounts = random.integers(2, 6), exact_parts(weights)
    slots = random.integers(0, slot_count, rows, np.int32).repeat(random.integers(1, 6))[:rows]
    slots[1:][nodes[1:] != nodes[:-1]] = slots[0] = 0  # An open node is mixed.
    slots[:-1][nodes[1:] != nodes[:-1]] = slots[-1] = 1
    totals = np.zeros((node_count, slot_count, amounts.shape[1]))
    np.add.at(totals, (nodes, slots), amounts)
    factors = random.choice([1.0] if random.random() < 0.7 else [0.5, 3], totals.shape[:2])
    votes = (joined(totals) * factors).T
    is_gini = criterion == plain.GINI
    masses = plain.gini_mass(votes) if is_gini else plain.entropy_mass(votes, np.log1p)
    return slots, amounts[:, :0] if (weights == 1).all() else amounts, totals, factors, masses


@pytest.mark.parametrize("criterion", [plain.GINI, plain.ENTROPY, plain.SQUARES])
@given(randoms, st.sampled_from([1, 4, 200]), st.sampled_from([0, 0, 2.5, 9]), st.booleans())
def test_scan(compiled, criterion, random, size, lightest, is_steered):
    starts = starts_of(random.integers(2, 60, count := random.integers(1, 5)))
    nodes = owners(starts)
    codes = np.where(random.random(len(nodes)) < random.choice([0, 0.2]), size, -1)
    codes = np.maximum(codes, random.integers(0, size, len(nodes)))
    words = codes[np.lexsort([codes, nodes])] << 32 | np.arange(len(nodes))
    trends = random.choice([0, 2, -2], count) * is_steered
    least_sides = random.choice([0, 2.25], count) * is_steered
    by_segment = starts, np.arange(count), np.full(count, size), trends
    *entries, masses = statistics(random, nodes, criterion)
    arguments = frozen(
        words, *by_segment, *entries, masses, least_sides, criterion, lightest, 1e-12
    )
    ours, theirs = np.array(compiled.scan(*arguments)), np.array(plain.scan(*arguments))
    assert_allclose(ours[0] / masses, theirs[0] / masses, rtol=0, atol=1e-12)
    is_cut = theirs[0] > -np.inf
    assert_allclose(ours[1, is_cut], theirs[1, is_cut], rtol=1e-12)
    assert_array_equal(ours[2:, is_cut], theirs[2:, is_cut])


@pytest.mark.parametrize("criterion", [plain.GINI, plain.SQUARES])
@given(randoms, st.integers(2, 400), st.sampled_from([0, 9]))
def test_floors_never_change_the_best_feature(compiled, criterion, random, rows, lightest):
    *entries, masses = statistics(random, np.zeros(rows, np.intp), criterion)
    codes = random.integers(0, 51, (6, rows)).astype(np.uint8)
    words = plain.sort(codes, np.arange(6), np.arange(rows), 50).ravel()
    by_segment = np.arange(7) * rows, np.zeros(6, np.intp), np.full(6, 50), np.zeros(6, np.intp)
    arguments = words, *by_segment, *entries, masses, np.zeros(1), criterion, lightest, 1e-12
    quick, whole = (np.array(compiled.scan(*arguments, one)) for one in (np.full(1, -np.inf), None))
    is_best = (whole[0] >= whole[0].max() - 1e-12 * masses) & (whole[0] > -np.inf)
    assert_array_equal(quick[:, is_best], whole[:, is_best])
    assert (quick[0] <= whole[0]).all()


@given(randoms, st.sampled_from([0, 1, 256, 700]), st.integers(1, 30))
def test_walk(compiled, random, rows, node_count):
    dtypes = random.choice(["f8", "f4", "f2", ">f8", "i8", "i4", "i1", "u8", "u4", "u2", "u1"], 3)
    columns = [
        random.integers(0, 9, 100).astype(one)[:: random.choice([1, 2, -1])] for one in dtypes
    ]
    columns.append(random.choice([np.nan, np.inf, -np.inf, 0.5, 4], 50))
    features = random.integers(-1, 4, node_count)
    starts = starts_of(random.integers(1, 7, node_count) * (features >= 0))
    askers, edges = owners(starts), random.integers(0, 18, starts[-1]) / 2
    steps = edges[np.lexsort([edges, askers])], random.integers(askers, node_count)
    entries = random.integers(0, 50, rows), random.integers(0, node_count, rows)
    arguments = frozen(frozen(*columns), features, starts, *steps, *entries)
    assert_array_equal(compiled.walk(*arguments), plain.walk(*arguments), strict=True)


@pytest.mark.parametrize("seed", range(10))
def test_route(compiled, seed):
    draw = np.random.default_rng(seed)
    codes, spans = draw.integers(0, 9, (3, 200), np.uint8), draw.integers(1, 8, 12)
    tops = np.concatenate([[*np.sort(draw.integers(-1, 9, span - 1)), 9] for span in spans])
    features, starts = draw.integers(-1, 3, 12), np.append(0, spans.cumsum())
    steps = features, starts, tops, draw.integers(-1, 30, len(tops))
    arguments = codes, *steps, draw.permutation(200), np.sort(draw.integers(0, 12, 200))
    assert_array_equal(compiled.route(*arguments), plain.route(*arguments), strict=True)
