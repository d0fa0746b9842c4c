"""Each way to install foldtree gives a working, typed package in an empty environment.

These download packages, so `make test` leaves them out and `make test-install` runs them.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLE = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[0]
EXACT_TYPE = "import typing\ntyping.assert_type(tree, ft.Tree[Day, bool])\n"
NEEDING_EXTRAS = {
    "sql": "import foldtree as ft; ft.to_sql(ft.build(ft.golf()), dialect='sqlite')",
    "sklearn": "import foldtree.sklearn",
    "dask": "import foldtree.dask",
}


def run(*command, folder, check=True):
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    built = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", built, folder=ROOT)
    (wheel,), (sdist,) = built.glob("*.whl"), built.glob("*.tar.gz")
    git = ROOT.as_uri().replace("file://", "git+file://localhost")  # An older pip needs the host.
    return {"wheel": wheel.as_uri(), "sdist": sdist.as_uri(), "git": git}


@pytest.mark.parametrize("extras", ["", "[all]"], ids=["bare", "all"])
@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_install(source, extras, addresses, tmp_path):
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/foldtree"
    run(sys.executable, "-m", "venv", "env", folder=tmp_path)
    run(python, "-m", "pip", "install", f"foldtree{extras} @ {addresses[source]}", folder=tmp_path)

    (tmp_path / "example.py").write_text(EXAMPLE + EXACT_TYPE, "utf-8")
    assert "training never saw" in run(python, "example.py", folder=tmp_path).stdout
    strict = ["--strict", f"--python-executable={python}"]
    run(sys.executable, "-m", "mypy", *strict, "example.py", folder=tmp_path)

    uses = {extra: (python, "-c", code) for extra, code in NEEDING_EXTRAS.items()}
    for extra, use in (uses | {"cli": (command, "--help")}).items():
        done = run(*use, folder=tmp_path, check=bool(extras))
        if not extras:
            assert done.returncode and f'pip install ".[{extra}]"' in done.stderr.splitlines()[-1]
