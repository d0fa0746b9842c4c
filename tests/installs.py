"""Each way to install foldtree gives a working, typed package in an empty environment.

These download packages, so `make test` leaves them out and `make test-install` runs them.
"""

import os
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLE = """
from typing import assert_never
from attrs import frozen
import foldtree as ft


@frozen
class Day:
    outlook: str
    humidity: float | None


played = [ft.Sample(Day("sunny", humidity), True) for humidity in (60, 70, 85, None)]
stayed_in = [ft.Sample(Day("rainy", humidity), False) for humidity in (65, 80, 95)]
tree = ft.learn(played + stayed_in)  # Tree[Day, bool]

match ft.predict(tree, Day("foggy", 60)):
    case ft.Predicted(label=play):
        print("play" if play else "stay in")
    case ft.Unseen() | ft.Missing() as stopped:
        print(ft.explain(stopped))  # ... outlook is foggy, which training never saw.
    case other:
        assert_never(other)
"""
EXACT_TYPE = "import typing\ntyping.assert_type(tree, ft.Tree[Day, bool])\n"
GROWING = """import foldtree as ft
assert ft.build(ft.golf(), engine="columns") == ft.build(ft.golf(), engine="records")
"""
NEEDING_EXTRAS = {
    "sql": "import foldtree as ft; ft.to_sql(ft.build(ft.golf()), dialect='sqlite')",
    "sklearn": "import foldtree.sklearn",
    "dask": "import foldtree.dask",
}


def run(*command, folder, check=True, compiler=True):
    env = {name: os.environ[name] for name in os.environ.keys() - {"PYTHONPATH", "FOLDTREE_KERNEL"}}
    env |= {} if compiler else {"CC": str(folder / "no-compiler")}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, folder=ROOT)
    (wheel,), (sdist,) = folder.glob("*.whl"), folder.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist}


@pytest.fixture
def install(built, tmp_path):
    def into_empty_environment(source, extras, compiler=True):
        git = ROOT.as_uri().replace("file://", "git+file://localhost")  # An older pip needs a host.
        wanted = f"foldtree{extras} @ {git if source == 'git' else built[source].as_uri()}"
        python = tmp_path / "env/bin/python"
        run(sys.executable, "-m", "venv", "env", folder=tmp_path)
        # pip would reuse a wheel that it built earlier, with or without a compiler.
        cache = [] if source == "wheel" else ["--no-cache-dir"]
        run(python, "-m", "pip", "install", *cache, wanted, folder=tmp_path, compiler=compiler)
        return python, tmp_path / "env/bin/foldtree"

    return into_empty_environment


def tracked(*paths):
    return set(run("git", "ls-files", *paths, folder=ROOT).stdout.splitlines())


def test_the_wheel_holds_the_package_and_its_kernel_alone(built):
    with zipfile.ZipFile(built["wheel"]) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name and name[-1] != "/"}
    source = {name.removeprefix("src/") for name in tracked("src") if not name.endswith(".pyx")}
    kernel = "foldtree/_kernel/compiled" + sysconfig.get_config_var("EXT_SUFFIX")
    assert names == source | {kernel} and "foldtree/py.typed" in names


def test_the_sdist_and_so_the_wheel_come_from_the_tracked_files_alone(built):
    with tarfile.open(built["sdist"]) as sdist:
        names = {one.name.partition("/")[2] for one in sdist if one.isfile()}
    made = {"PKG-INFO", "setup.cfg"} | {name for name in names if ".egg-info/" in name}
    assert names - made == tracked() - tracked(".ci", ".gitignore")


@pytest.mark.parametrize("compiler", [True, False], ids=["compiler", "none"])
@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_either_kernel_installs_and_grows(source, compiler, install, tmp_path):
    python, command = install(source, "[cli]", compiler)
    kernel = "compiled" if compiler or source == "wheel" else "NumPy"
    assert f"({kernel} kernel)" in run(command, "--version", folder=tmp_path).stdout
    run(python, "-c", GROWING, folder=tmp_path)


@pytest.mark.parametrize("extras", ["", "[all]"], ids=["bare", "all"])
def test_the_wheel_is_typed_and_names_each_extra_that_it_lacks(extras, install, tmp_path):
    python, command = install("wheel", extras)
    (tmp_path / "example.py").write_text(EXAMPLE + EXACT_TYPE, "utf-8")
    assert "training never saw" in run(python, "example.py", folder=tmp_path).stdout
    strict = ["--strict", f"--python-executable={python}"]
    run(sys.executable, "-m", "mypy", *strict, "example.py", folder=tmp_path)

    uses = {extra: (python, "-c", code) for extra, code in NEEDING_EXTRAS.items()}
    for extra, use in (uses | {"cli": (command, "--help")}).items():
        done = run(*use, folder=tmp_path, check=bool(extras))
        if not extras:
            assert done.returncode and f'pip install ".[{extra}]"' in done.stderr.splitlines()[-1]
