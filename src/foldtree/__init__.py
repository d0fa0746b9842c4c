"""Immutable, strictly typed decision trees. `__init__.pyi` lists the public names.

>>> import foldtree as ft
>>> tree = ft.build(ft.golf())
>>> ft.explain(ft.predict(tree, {"outlook": "overcast"}))
'True (4 of 4), because outlook is overcast.'
"""

from lazy_loader import attach_stub as _attach_stub

from foldtree._store.migrations import private as _private

_public, __dir__, __all__ = _attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    globals()[name] = found = _public(name) if name in __all__ else _private(name)
    return found
