"""How to find what stored pickles name. `TASKS` in `format.py` does the same for model files.

A pickle names only public modules, and `_PRIVATE` says where the private classes in it live now.
Releases 0.1 and 0.2 named the defining files instead. Those that are gone get a stand-in.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Final

_PRIVATE: Final = {
    "Assignment": "_predict.assignment",
    "Coded": "_data.arrays",
    "Columns": "_data.columns",
    "Diff": "_inspect.diff",
    "FrozenRow": "_core.samples",
    "Numbers": "_data.arrays",
    "Option": "_core.errors",
    "PoissonFit": "_targets.rates",
    "Predictor": "_predict.records",
    "Rate": "_core.rate",
    "Rules": "_inspect.rules",
    "SetValue": "_core.summary",
    "TrainingPart": "_grow.options",
    "Weather": "_data.examples",
    "_ZeroByDefault": "_core.counts",
    "_from_parts": "_core.tree",
    "_restored": "_predict.batches",
}

_RENAMED: Final = {"Parts": "Columns"}

_GONE: Final = """
    _core.arrays _core.dataset _core.records _inspect.queries _inspect.shape
    _export.dot _export.mermaid _export.python _export.sql _export.svg
    _learn.cross_validate _learn.evaluate _learn.evaluation
    _predict.many _predict.predictor _predict.results _predict.walk
    _prune _prune.held_out _prune.path _prune.prune _prune.simplify
    _read _read.csv _read.examples _read.frames _read.labelled _store.regression
    _tree _tree.assignment _tree.audit _tree.counterfactuals _tree.diff _tree.editing
    _tree.evaluation _tree.explain _tree.importances _tree.predict _tree.predictions _tree.prune
    _tree.rules _tree.simplify
"""


def private(name: str) -> object:
    """Find a private class or function that a pickle names as an attribute of `foldtree`."""
    if (name := _RENAMED.get(name, name)) not in _PRIVATE:
        raise AttributeError(f"module 'foldtree' has no attribute {name!r}")
    return getattr(import_module(f"foldtree.{_PRIVATE[name]}"), name)


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):  # Tools that look through all modules ask for these.
            raise AttributeError(name)
        short = name.removeprefix("Regression").removeprefix("regression_")
        is_regression = short != name or self.__name__.endswith(".regression")
        return getattr(import_module("foldtree.regression" if is_regression else "foldtree"), short)


sys.modules.update({f"foldtree.{old}": _StandIn(f"foldtree.{old}") for old in _GONE.split()})
