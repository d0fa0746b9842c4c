"""A kind of answer that the source doesn't know: how much a treatment lifts an outcome."""

import sqlite3
from itertools import product

from attrs import astuple, frozen

import foldtree as ft
from foldtree import regression
from foldtree._core.answer import Answer, Wording
from foldtree._grow.fold import tree_of
from foldtree._grow.split_rules import SplitRules
from foldtree._grow.splitter import Task
from foldtree._targets.target import Example, Target


@frozen
class Uplift(Answer):
    rows: float
    treated: float
    treated_sum: float
    control_sum: float

    @property
    def guess(self):
        control = self.rows - self.treated
        return self.treated_sum / (self.treated or 1) - self.control_sum / (control or 1)

    @property
    def weight(self):
        return self.rows

    def __add__(self, other):
        return Uplift(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def wording(self, probability=None):
        return Wording(f"{self.guess:+g} if treated", f"{self.treated:g} of {self.rows:g} were")


class Effects(Target):
    def tally(self, examples):
        cells = [(1, on, on * y, (1 - on) * y) for on, y in (one.outcome for one in examples)]
        return tuple(map(sum, zip(*cells, strict=True)))

    def mass(self, tally):
        return -tally[0] * Uplift(*tally).guess ** 2  # Splits that set effects apart lower it.

    def answer(self, columns, values):
        return Uplift(*values)


def grown():
    """Only the young respond. The city moves the outcome far more, but moves both groups."""
    examples = [
        Example({"age": age, "city": city}, (on, 50 * (city == "a") + 4 * on * (age < 35)), 1)
        for age, city, on in product([20, 30, 40, 50], "ab", [0, 1])
    ]
    task = Task(("age", "city"), frozenset(["age"]), Effects(), SplitRules(min_gain=0.1))
    return tree_of(examples, task, progress=lambda _: None)


def test_the_fold_grows_it_and_it_prints():
    assert ft.to_text(grown()).splitlines() == [
        "age ≤ 35 → +4 if treated (4 of 8 were)",
        "age > 35 → +0 if treated (4 of 8 were)",
    ]
    young, old = (leaf.answer for leaf in regression.leaves(grown()))
    assert young + old == grown().answer


def test_it_predicts_and_lists_rules():
    tree = grown()
    assert regression.predict_many(tree, [{"age": 25}, {"age": 60}, {}]).best_guesses == (4, 0, 2)
    reason = "+4 if treated (4 of 8 were), because age ≤ 35."
    assert ft.explain(regression.predict(tree, {"age": 25})) == reason
    assert str(regression.rules(tree)[1]) == "If age > 35, then +0 if treated (4 of 8 were)."


def test_it_draws():
    for draw in (ft.to_svg, ft.to_dot, ft.to_mermaid):
        assert "4 if treated" in draw(grown())


def test_its_sql_gives_the_effects():
    sql = f"SELECT {ft.to_sql(grown(), dialect='sqlite')} FROM (SELECT ? AS age)"
    database = sqlite3.connect(":memory:")
    assert [database.execute(sql, [age]).fetchone()[0] for age in (25, 60, None)] == [4, 0, 2]
    database.close()
