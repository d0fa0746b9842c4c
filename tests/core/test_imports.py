import subprocess
import sys

import pytest

import foldtree as ft

SCRIPT = """
import sys
before = set(sys.modules)
import foldtree as ft
tree = ft.build(ft.golf())
ft.to_text(tree), ft.explain(ft.predict(tree, {"outlook": 1.5})), ft.predictor(tree)({})
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
print(*sorted(name for name in loaded - sys.stdlib_module_names if not name.startswith("_")))
"""


def test_a_small_job_loads_no_array_library():
    loaded = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split()
    assert loaded == ["attr", "attrs", "foldtree", "lazy_loader", "toolz"]


def test_names_that_load_on_demand_are_listed_and_others_are_absent():
    assert set(ft.__all__) <= set(dir(ft))
    with pytest.raises(AttributeError, match="no attribute 'grow'"):
        _ = ft.grow
