"""What a release saved still opens, whole, and `build` still writes the same bytes."""

import copy
import inspect
import io
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import attrs
import pytest
from sklearn.base import clone

import foldtree as ft
from foldtree import dask, regression
from tests.releases.second_values import PRICES, refusal, second_trees, second_values
from tests.releases.third_values import third_trees, third_values
from tests.releases.values import BUILDS, CELLS, CLASSES, model_file, public_values

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
since_the_second = pytest.mark.parametrize("release", RELEASES[1:], ids=lambda folder: folder.name)
pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
    pytest.mark.filterwarnings("ignore:The records have no feature"),
]


def without_settings(text, version=1):
    """Give a model file as the releases before version 3 wrote it."""
    bare = re.sub(r'"settings": \{\n.*?\n\},\n', "", text, count=1, flags=re.DOTALL)
    return bare.replace('"version": 3', f'"version": {version}', 1)


def pickles_of(release):
    return pickle.loads((release / "values.pickle").read_bytes())


def opened(release):
    return {name: pickle.loads(one) for name, one in pickles_of(release).items()}


@each_release
@pytest.mark.parametrize("engine", ["records", "columns"])
@pytest.mark.parametrize("name", BUILDS)
def test_build_writes_the_same_bytes(release, name, engine):
    written, old = model_file(name, engine=engine), (release / f"{name}.json").read_bytes()
    assert (written if b'"settings"' in old else without_settings(written)).encode() == old


@each_release
def test_every_pickled_value_equals_the_one_made_today(release):
    pickles, today = pickles_of(release), public_values()
    errors = pickle.loads(pickles["errors"])
    assert list(map(repr, errors)) == list(map(repr, today.pop("errors")))
    for name, value in (today if release == RELEASES[0] else today | second_values()).items():
        old = pickle.loads(pickles[name])
        assert pickle.loads(pickle.dumps(old)) == copy.deepcopy(old) == old, name
        assert isinstance(value, type(old)), name
        if isinstance(old, regression.CrossValidation) and release.name == "0.2.0":
            old, value = (round(old.r2, 4), old.leaves), (-0.1195, (49, 55))  # Of its own folds.
        elif isinstance(old, regression.Evaluation | regression.Audit):
            old, value = str(old), str(value)  # Their sums may round differently in the last bits.
        assert old == value, name
        assert str(old) and repr(old), name


@each_release
def test_pickled_values_still_do_their_jobs(release):
    old, today = opened(release), public_values()
    for name in ("golf", "dataset of mappings", "dataset of a frame"):
        assert ft.build(old[name], engine="columns") == ft.build(today[name])
    assert without_settings(ft.to_json(old["tree"])) == without_settings(ft.to_json(today["tree"]))
    assert old["predictor"]({"outlook": "overcast"}) == today["results"][0]
    assert list(map(ft.explain, old["results"])) == list(map(ft.explain, today["results"]))
    assert old["predictions of records"].best_guesses == (True, True, True)
    assert (
        len({re.sub(r": \d fixed, \d broken", "", str(one["diff"])) for one in (old, today)}) == 1
    )


@each_release
def test_a_pickled_classifier_predicts_and_fits_again(release):
    model = pickle.loads(pickles_of(release)["classifier"])
    assert model.predict(CELLS).tolist() == CLASSES
    assert model.predict_proba(CELLS[:1]).tolist() == [[0, 1]]
    assert clone(model).fit(CELLS, CLASSES).tree_ == model.fit(CELLS, CLASSES).tree_


@each_release
def test_a_pickle_opens_before_foldtree_is_imported(release):
    code = "import pickle, sys; print(pickle.loads(sys.stdin.buffer.read()).best_guesses)"
    given = pickles_of(release)["predictions of records"]
    printed = subprocess.check_output([sys.executable, "-c", code], input=given)
    assert printed.strip() == b"(True, True, True)"


@since_the_second
def test_files_of_both_versions_load_and_are_written_alike(release):
    for name, (tree, version) in second_trees().items():
        file = release / f"{name}.json"
        old = without_settings(file.read_text(encoding="utf-8"), version)
        assert json.loads(old)["version"] == version, name
        assert without_settings(ft.to_json(tree), version) == old, name
        assert (regression if name == "regression" else ft).load(file) == tree, name


@since_the_second
def test_pickles_keep_what_equality_leaves_out(release):
    old, today = opened(release), public_values() | second_values()
    for name in ("evaluation", "cross-validation"):
        assert (old[name].auc, old[name].brier) == (today[name].auc, today[name].brier)
    for name in ("edited results", "regression results"):
        assert list(map(ft.to_dict, old[name])) == list(map(ft.to_dict, today[name]))
    for name in ("edited predictions", "regression predictions"):
        assert old[name].columns()["leaf"] == today[name].columns()["leaf"]
    assert old["regression predictor"]({}) == today["regression results"][2]
    assert (type(old["refusal"]), old["refusal"].args) == (ft.DataError, refusal().args)


@since_the_second
def test_steered_estimators_predict_and_fit_again(release):
    old = opened(release)
    for name, answers in {"steered classifier": CLASSES, "regressor": PRICES}.items():
        assert old[name].predict(CELLS).tolist() == answers
        assert old[name].feature_importances_.tolist() == [1, 0]
        assert clone(old[name]).fit(CELLS, answers).predict(CELLS).tolist() == answers
    assert old["regressor"].get_params()["monotone"] == {0: "up"}


def named_by(pickles):
    """Give what some pickles name, by module and name."""
    found = {}

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            return found.setdefault((module, name), super().find_class(module, name))

    for one in pickles:
        Noting(io.BytesIO(one)).load()
    return found


def test_new_pickles_name_only_public_modules():
    values = [*opened(RELEASES[-1]).values(), *(public_values() | second_values()).values()]
    named = [getattr(one, name) for one in (ft, regression, dask) for name in one.__all__]
    values += [one for one in named if inspect.isclass(one) or inspect.isfunction(one)]
    modules = {module for module, _ in named_by(map(pickle.dumps, values))}
    ours = {module for module in modules if module.startswith("foldtree")}
    assert ours == {"foldtree", "foldtree.regression", "foldtree.sklearn", "foldtree.dask"}


def test_the_last_release_pickled_every_public_class():
    found = set(named_by(pickles_of(RELEASES[-1]).values()).values())
    public = [getattr(module, name) for module in (ft, regression) for name in module.__all__]
    classes = {one for one in public if isinstance(one, type) and attrs.has(one)}
    assert classes - found == {ft.Split, regression.Split}  # A list of parts stands for these.


@pytest.mark.parametrize("release", RELEASES[2:], ids=lambda folder: folder.name)
def test_what_came_with_the_third_release_opens_whole(release):
    old = opened(release)
    for name, value in third_values().items():
        assert old[name] == value, name
    for name, (tree, load) in third_trees().items():
        for one in (load(release / f"{name}.json"), old[f"{name} tree"]):
            assert one == tree and ft.settings(one) == ft.settings(tree), name
    assert old["rate estimator"].predict(CELLS).tolist() == [2] * len(CELLS)
