"""Settings and fixtures for every test, the doctests in the source included."""

import doctest
import inspect
import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import foldtree

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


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
