import dask
import pytest


@pytest.fixture(autouse=True)
def _keep_objects():
    """Stop Dask from turning every column of Python objects into text."""
    with dask.config.set({"dataframe.convert-string": False}):
        yield
