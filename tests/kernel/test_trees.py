"""Both kernels give the same trees. A process has one kernel, so NumPy's runs in a second one."""

import pkgutil
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from random import Random

import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
from foldtree import regression
from foldtree._kernel.loops import KERNEL
from tests.grow.test_engines import varied_table
from tests.regression_support import regressions
from tests.strategies import options, problems

pytestmark = pytest.mark.filterwarnings("ignore::foldtree.FoldtreeWarning")
seeds = st.integers(0, 10**6)


@pytest.fixture(scope="module")
def assert_kernels_agree(require):
    def check(grow, samples, **chosen):
        theirs = pool.submit(grow, samples, **chosen)
        assert repr(grow(samples, **chosen)) == repr(theirs.result())

    require(KERNEL == "compiled", "The compiled kernel")
    with ProcessPoolExecutor(1, get_context("spawn"), warnings.simplefilter, ["ignore"]) as pool:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("FOLDTREE_KERNEL", "numpy")
            kernel = pool.submit(pkgutil.resolve_name, "foldtree._kernel.loops:KERNEL")
            assert kernel.result() == "NumPy"
        yield check


def with_numbers(samples):
    draw = Random(0)
    return [ft.Sample(one.features, one.label + draw.random(), one.weight) for one in samples]


@given(problems(weighted="any", max_labels=10))
def test_small_tables_of_every_kind(assert_kernels_agree, problem):
    assert_kernels_agree(ft.build, problem[0], engine="columns", **problem[1])


@given(regressions())
def test_small_regressions_of_every_kind(assert_kernels_agree, problem):
    assert_kernels_agree(regression.build, problem[0], engine="columns", **problem[1])


@settings(max_examples=settings().max_examples // 4)
@given(seeds, st.data())
def test_tables_with_many_values(assert_kernels_agree, seed, data):
    samples = varied_table(seed)
    chosen = data.draw(options(samples, limits=seed % 2))
    assert_kernels_agree(ft.build, samples, **chosen)
    assert_kernels_agree(regression.build, with_numbers(samples), splits=chosen["splits"])


@settings(max_examples=settings().max_examples // 8)
@given(seeds, st.sampled_from([{}, {"max_leaves": 6}, {"min_leaf": 7}]), st.booleans())
def test_learn(assert_kernels_agree, seed, limits, is_steered):
    samples = varied_table(seed)
    ordered = samples[0].features.keys() - {"few", "many"}
    weight = "balanced" if is_steered else None
    assert_kernels_agree(ft.learn, samples, class_weight=weight, **limits)
    assert_kernels_agree(ft.learn, samples, objective="probability", **limits)
    monotone = dict.fromkeys(ordered, "up") if is_steered else None
    assert_kernels_agree(regression.learn, with_numbers(samples), monotone=monotone, **limits)
