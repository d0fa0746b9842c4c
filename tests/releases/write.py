"""Write the folder of a release, with that release's source. Such a folder is never edited.

python -m tests.releases.write tests/releases/VERSION
"""

import pickle
import sys
from pathlib import Path

import foldtree as ft
from foldtree.sklearn import TreeClassifier
from tests.releases.second_values import fitted_estimators, refusal, second_trees, second_values
from tests.releases.third_values import rate_estimator, third_trees, third_values
from tests.releases.values import BUILDS, CELLS, CLASSES, model_file, public_values


def write(folder):
    folder.mkdir()
    values = public_values() | second_values() | fitted_estimators()
    values |= third_values() | {"rate estimator": rate_estimator()}
    values |= {"classifier": TreeClassifier(max_depth=2).fit(CELLS, CLASSES), "refusal": refusal()}
    pickles = {name: pickle.dumps(value, protocol=4) for name, value in values.items()}
    (folder / "values.pickle").write_bytes(pickle.dumps(pickles, protocol=4))
    for name in BUILDS:
        (folder / f"{name}.json").write_bytes(model_file(name).encode())
    for name, (tree, _) in (second_trees() | third_trees()).items():
        ft.save(tree, folder / f"{name}.json")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
