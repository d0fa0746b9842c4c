"""Settings and fixtures for every test, the doctests in the source included."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import foldtree

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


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
