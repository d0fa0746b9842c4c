from functools import partial

import pytest

import foldtree as ft


@pytest.fixture(scope="session", params=["records", "columns"])
def build(request):
    """`build`, on each engine in turn."""
    return partial(ft.build, engine=request.param)
