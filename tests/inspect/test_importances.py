import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.tree import DecisionTreeClassifier

import foldtree as ft
from tests.examples import chain, leaf, table
from tests.strategies import conditions_in, trees


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_shares_are_those_of_scikit_learn(criterion, class_weight):
    generator = np.random.default_rng(0)
    cells = generator.integers(0, 50, (2000, 4))
    labels = (cells @ [3, 2, 1.5, 0] + generator.normal(0, 30, 2000)).clip(0, 299) // 100
    options = {"criterion": criterion, "class_weight": class_weight, "max_depth": 3}
    theirs = DecisionTreeClassifier(**options).fit(cells, labels).feature_importances_
    tree = ft.build(ft.from_frame(pd.DataFrame(cells).assign(y=labels), label="y"), **options)
    ours = ft.importances(tree, criterion=criterion)
    assert [ours.get(name, 0) for name in "0123"] == pytest.approx(theirs)


@given(trees())
def test_every_tested_feature_has_a_share_and_the_largest_is_first(tree):
    found = ft.importances(tree)
    shares = list(found.values())
    assert set(found) == {one.feature for one in conditions_in(tree)}
    assert shares == sorted(shares, reverse=True) and min(shares, default=0) >= 0
    assert sum(shares) == pytest.approx(1) or not any(shares)


def test_splits_that_remove_nothing_and_extreme_depths():
    xor = table("abba", [0.1] * 4, p=[0, 0, 1, 1], q=[0, 1, 0, 1])
    assert ft.importances(ft.build(xor)) == {"q": 1, "p": 0}
    assert ft.importances(ft.build(xor, max_depth=1)) == {"p": 0}
    assert ft.importances(leaf(a=1)) == {}
    assert ft.importances(chain(1500)) == {"x": 1}


def test_an_unknown_criterion_is_refused():
    with pytest.raises(ft.DataError, match="criterion must be one of 'gini', 'entropy'"):
        ft.importances(chain(1), criterion="gain")
