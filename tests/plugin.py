"""Settings and fixtures for every test, the doctests in the source included."""

import doctest
import inspect
import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import foldtree

EXAMPLES = {"quick": 12, "all": 100, "thorough": 3000}
DEPTH = os.environ.get("FOLDTREE_TESTS") or "quick"

# A quick run leaves out the tests that start other programs or read large tables.
SLOW = re.compile(
    r"""test_cluster|test_stress|test_process|_in_browser|test_mermaid|test_notebook
    |test_published_files|reference_table|clickhouse|command-line\.md|tutorial-service""",
    re.VERBOSE,
)

# Hypothesis also draws the constants of whichever modules a worker has loaded so far, which would
# let a seeded test pass in one run and fail in the next.
providers._get_local_constants = lambda: providers._local_constants
settings.register_profile(
    "seeded",
    max_examples=EXAMPLES[DEPTH],
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    if DEPTH == "quick":
        config.hook.pytest_deselected(items=[one for one in items if SLOW.search(one.nodeid)])
        items[:] = [one for one in items if not SLOW.search(one.nodeid)]


def defined_in(finder, module, thing, by_name=doctest.DocTestFinder._from_module):
    """Public names report `foldtree` as their module, so doctest would skip their examples."""
    if inspect.isfunction(thing):
        return inspect.unwrap(thing).__globals__ is vars(module)
    if inspect.isclass(thing) and thing.__module__ in ("foldtree", "foldtree.regression"):
        names = (name for name, one in vars(module).items() if one is thing)
        return any(re.search(rf"\nclass {name}\b", inspect.getsource(module)) for name in names)
    return by_name(finder, module, thing)


doctest.DocTestFinder._from_module = defined_in


@pytest.fixture(autouse=True, scope="session")
def _doctest_names(doctest_namespace):
    doctest_namespace["ft"] = foldtree


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public tables and other tools' results that FOLDTREE_DATA names."""
    if not (folder := os.environ.get("FOLDTREE_DATA")):
        pytest.skip("FOLDTREE_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def require():
    """Give back an outside program or setting. Without it, skip the test, or fail it in CI."""

    def found(thing, name):
        if not thing:
            give_up = pytest.fail if os.environ.get("CI_REQUIRES_PROGRAMS") else pytest.skip
            give_up(f"{name} is not available")
        return thing

    return found
