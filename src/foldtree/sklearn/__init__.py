"""`learn` as a scikit-learn classifier. This needs the `sklearn` extra."""

from foldtree._core.errors import needs_extra as _needs_extra

with _needs_extra("sklearn"):
    from foldtree.sklearn._classifier import TreeClassifier

__all__ = ["TreeClassifier"]
