import copy
import math
import pickle
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from foldtree import regression as rg
from tests.typing_support import check_types

rows = st.lists(st.tuples(st.sampled_from([1, 0.5, 7]), st.integers(-99, 99)), max_size=6)


def summary(pairs):
    return sum((rg.Summary(weight, value) for weight, value in pairs), rg.Summary())


@given(rows, rows, st.sampled_from([1, 1e-9, 1e200, 1e306]), st.sampled_from([0, 1e9]))
def test_summaries_add_up_to_that_of_all_their_rows(first, second, unit, offset):
    left, right = (
        [(w, offset * (unit == 1) + y * unit) for w, y in part] for part in (first, second)
    )
    found = summary(left) + summary(right)
    assert found == summary(right) + summary(left) == found + rg.Summary()
    if pairs := [(Fraction(w), y) for w, y in first + second]:
        weight = sum(w for w, _ in pairs)
        mean = sum(w * y for w, y in pairs) / weight
        spread = math.sqrt(sum(w * (y - mean) ** 2 for w, y in pairs) / weight)
        scaled = found.weight, (found.mean - offset * (unit == 1)) / unit, found.spread / unit
        assert scaled == pytest.approx((float(weight), float(mean), spread), abs=1e-5)


def test_a_constant_stays_exact():
    assert summary([(0.3, 1000000.1), (7, 1000000.1)] * 50).mean == 1000000.1
    assert summary([(1, 1000000.1)] * 100) == rg.Summary(100, 1000000.1, 0)


@pytest.mark.parametrize("parts", [(-1, 0, 0), (1, math.nan, 0), (1, 0, math.inf), (1, "2", 0)])
def test_a_summary_of_no_numbers_is_refused(parts):
    with pytest.raises(ft.DataError, match="finite"):
        rg.Summary(*parts)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ((84, 212_345.6, 30_987.1), "≈ 212,000 ± 31,000 (84 rows)"),
        ((100, 1000000.1, 0), "≈ 1,000,000.1 (100 rows)"),
        ((1, 0.1 + 0.2, 0), "≈ 0.3 (1 row)"),
        ((4, 1e9 + 0.5, 0.5), "≈ 1,000,000,000.5 ± 0.5 (4 rows)"),
        ((4, 5e199, 5e199), "≈ 5e+199 ± 5e+199 (4 rows)"),
        ((4, -5.04e-10, 5e-10), "≈ -5e-10 ± 5e-10 (4 rows)"),
        ((4, 0.321, 31), "≈ 0.32 ± 31 (4 rows)"),
        ((4, -1e-17, 3), "≈ 0 ± 3 (4 rows)"),
    ],
)
def test_a_leaf_reads_with_sensible_digits(parts, words):
    assert str(*rg.rules(rg.Leaf(rg.Summary(*parts)))) == f"Always {words}."


def test_a_very_deep_tree_compares_hashes_pickles_and_prints():
    tree = low = rg.Leaf(rg.Summary(1, 2))
    for at in range(3000):
        sides = ft.Between("x", None, -at), ft.Between("x", -at, None)
        tree = rg.Split("x", map(rg.Branch, sides, (low, tree)), low.summary + tree.summary)
    for twin in (pickle.loads(pickle.dumps(tree)), copy.copy(tree)):
        assert (twin, hash(twin)) == (tree, hash(tree))
    assert tree != tree.branches[1].tree
    assert repr(tree).count("Leaf(") == len(rg.leaves(tree)) == ft.depth(tree) + 1 == 3001
    assert ft.fold(tree, leaf=lambda one: one.value, split=lambda _, below: sum(below)) == 6002
    assert rg.predict(tree, {"x": 1}).leaf == 3000


def test_the_types_that_a_user_sees():
    check_types("""
        from typing import assert_never
        from attrs import frozen
        import foldtree as ft
        from foldtree import regression as rg

        @frozen
        class House:
            rooms: int

        def price(result: rg.Prediction) -> float:
            match result:
                case rg.Predicted(value):
                    return value
                case rg.Unseen(fallback=fallback) | rg.Missing(fallback=fallback):
                    return fallback
                case _:
                    assert_never(result)

        def forgets_one(result: rg.Prediction) -> None:
            match result:
                case rg.Predicted() | rg.Unseen():
                    pass
                case _:
                    assert_never(result)  # error: arg-type

        def use(tree: rg.Tree[House], labelled: ft.Tree[House, str], house: House) -> None:
            sales = [ft.Sample(house, 1.5)]
            reveal_type(price(rg.predictor(tree)(house)))  # is: float
            reveal_type(rg.predict_many(tree, [house]).best_guesses)  # is: tuple[float, ...]
            reveal_type(ft.flow(tree).then(rg.recount, sales).then(ft.depth).value)  # is: int
            reveal_type(rg.evaluate(tree, sales).r2)  # is: float
            reveal_type(rg.audit(tree, sales).leaves[0].summary)  # is: Summary | None
            reveal_type(rg.diff(tree, tree)[0].new)  # is: float
            reveal_type(ft.explain(rg.predict(tree, house)))  # is: str
            most = ft.fold(tree, leaf=lambda one: one.value, split=lambda _, below: max(below))
            reveal_type(most)  # is: float
            ft.importances(tree)
            rg.predict(tree, 3)  # error: misc
            rg.predict(labelled, house)  # error: arg-type
            ft.predict(tree, house)  # error: arg-type
            ft.leaves(tree)  # error: arg-type
            rg.best_guess(ft.predict(labelled, house))  # error: arg-type
            ft.best_guess(rg.predict(tree, house))  # error: arg-type
    """)
