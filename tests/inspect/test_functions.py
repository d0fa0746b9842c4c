"""`from_function` and `verify`, against calling the functions on every record of a grid."""

import dataclasses
import math
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import cache
from itertools import product
from random import Random
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict

import attrs
import msgspec
import pydantic
import pytest
from hypothesis import given, strategies as st

import foldtree as ft
from foldtree import regression
from tests.typing_support import check_types
from tests.written import guesses, written_trees


@attrs.frozen
class Point:
    x: int
    y: float | None
    kind: str
    flag: bool


POINTS = [
    Point(*row)
    for row in product(range(6), [None, 0.0, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0], "abcz", [False, True])
]
WITH_NAN = [*POINTS, *(attrs.evolve(one, y=math.nan) for one in POINTS if one.y is None)]


def a_test(random, depth=2):
    """Write a random test of a `Point` called p."""
    if depth and random.random() < 0.6:
        left, right = a_test(random, depth - 1), a_test(random, depth - 1)
        return f"({left} {random.choice(['and', 'or', 'and not', '!='])} {right})"
    sign, number = random.choice(["<", "<=", ">", ">=", "==", "!="]), random.choice([1, 1.5, 2, 4])
    tests = [
        *[f"p.x {sign} {number}", f"{number} {sign} p.x", "1 < p.x <= 4", "p.x in (1, 2)"],
        *[f"p.y is not None and p.y {sign} {number}", "p.y is None", "p.y == 2", "not p.x"],
        *["p.kind == 'a'", "p.kind in {'b', 'c'}", "p.kind not in ['a', 'c']", "p.flag"],
    ]
    return f"({random.choice(tests)})"


sources = st.integers(0, 2**32).map(lambda seed: [a_test(Random(seed + at)) for at in range(3)])


@given(sources, written_trees)
def test_the_tree_answers_as_the_function_does(tests, learned):
    rule = eval(
        "lambda p: 'a' if {} else tree if {} else 'b' if {} else 'c'".format(*tests),
        {"tree": learned},
    )
    tree = ft.from_function(rule, record=Point, fallback="none")
    due = [
        its if rule(p) is learned else rule(p)
        for p, its in zip(POINTS, guesses(learned, POINTS), strict=True)
    ]
    assert guesses(tree, POINTS) == due
    assert ft.verify(tree, lambda _, label: label != "none", record=Point) == ft.Proved()


@given(sources, written_trees)
def test_verify_agrees_with_trying_every_record(tests, tree):
    labels = guesses(tree, WITH_NAN)
    for source in ("not {} or not {} or {} or label != 'p'", "{} or {} or label in 'pq'"):
        claim = eval(f"lambda p, label: {source.format(*tests)}")
        verdict = ft.verify(tree, claim, record=Point)
        if all(map(claim, WITH_NAN, labels)) and verdict:
            continue
        assert type(verdict.example) is Point
        assert verdict.prediction == ft.predict(tree, verdict.example)
        assert not claim(verdict.example, ft.best_guess(verdict.prediction))


class Tier(Enum):
    BASIC = 1
    GOLD = 2


@dataclasses.dataclass(frozen=True)
class Address:
    city: str
    floor: int | None = None


@dataclasses.dataclass(frozen=True)
class Applicant:
    age: int
    income: float
    tier: Tier
    name: str
    debt: Decimal
    joined: date
    home: Address | None
    notes: list[str]
    channel: Literal["web", "shop"] = "web"

    @property
    def is_minor(self):
        return self.age < 18


def text_of(rule, record=Applicant):
    tree = ft.from_function(rule, record=record, fallback="refer")
    return ft.to_text(tree).replace(" (set by hand)", "").splitlines()


def matching(a):
    match a:
        case Applicant(tier=Tier.GOLD, age=int(age)) if age > 65:
            return "yes"
    return "no"


CITIES = frozenset(["Oslo", "Rome"])


@pytest.mark.parametrize(
    ("rule", "lines"),
    [
        (
            lambda a: a.is_minor or a.age > 65,
            ["age < 18 → True", "18 ≤ age ≤ 65 → False", "age > 65 → True"],
        ),
        (lambda a: a.age > 17 and a.age < 18, ["always → False"]),
        (lambda a: a.age in (1, 2), ["age is 1 or 2 → True", "age is anything but 1 or 2 → False"]),
        (lambda a: a.debt >= 5, ["debt < 5 → False", "debt ≥ 5 → True"]),
        (
            lambda a: a.joined < date(2025, 3, 4),
            ["joined < 2025-03-04 → True", "joined ≥ 2025-03-04 → False"],
        ),
        (
            lambda a: bool(a.home and a.home.city in CITIES),
            [
                "home.city is Oslo or Rome → True",
                "home.city is missing or anything but Oslo or Rome → False",
            ],
        ),
        (matching, ["tier is BASIC → no", "tier is GOLD", "│  age ≤ 65 → no", "│  age > 65 → yes"]),
    ],
)
def test_the_tree_reads_as_the_function_does(rule, lines):
    assert text_of(rule) == lines


BY_AGE = ft.Split("age", [ft.Branch(ft.Between("age", 5), ft.Leaf(1))], 0)


def swallowing(a):
    try:
        return a.age + 1 > 5
    except BaseException:
        return False


def endless(a):
    years = 0
    while a.age > years:
        years += 1
    return years


def is_whole(value):
    return type(value) is int


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda a: a.income / 12 > 5, r"arithmetic \(truediv\) on 'income'"),
        (lambda a: a.age > a.income, "comparison with the feature 'income' on 'age'"),
        (lambda a: a.name.startswith("A"), r"\.startswith on 'name'"),
        (lambda a: a.name < "m", "< 'm' on 'name'"),
        (lambda a: a.name in "Anna", "after it read 'name'"),
        (lambda a: {"A": 1}.get(a.name, 0), "hash on 'name'"),
        (lambda a: f"{a.age}" == "7", "formatting on 'age'"),
        (lambda a: a.age, "a result on 'age'"),
        (lambda a: bool(a.notes), "'notes', whose type is list"),
        (lambda a: isinstance(a.income, int), r"isinstance\(\) on 'income'"),
        (lambda a: is_whole(a.age) and a.age == 77, r"calls type\(\)"),
        (lambda a: a.income == pytest.approx(1), "on 'income'"),
        (lambda a: getattr(a, "agee", 0) > 5, "agee, which is no field"),
        (lambda a: a.home.city == "Oslo", "raises AttributeError.*home=None"),
        (lambda a: ft.best_guess(ft.predict(BY_AGE, a)), "'age'"),
        (cache(lambda a: a.age > 5), "as in a cache"),
        (swallowing, "arithmetic"),
        (endless, "over 1,000 questions"),
        (lambda a: sum((a.age == n) + (a.income == n) for n in range(120)), "over 10,000 paths"),
    ],
)
def test_what_cannot_be_followed_is_refused(rule, message):
    with pytest.raises(ft.DataError, match=message):
        ft.from_function(rule, record=Applicant, fallback=False)


def test_a_function_that_is_not_pure_is_refused():
    limits = iter(range(100))
    with pytest.raises(ft.DataError, match="other things on each call"):
        text_of(lambda a: a.age > next(limits))


def test_real_records_catch_what_a_stand_in_cannot_notice():
    zero = 0
    with pytest.raises(ft.DataError, match=r"age=0.*it gives True"):
        text_of(lambda a: a.age is zero)


class Inner(pydantic.BaseModel):
    score: int = pydantic.Field(ge=300, alias="Score")


class Model(pydantic.BaseModel):
    age: int = pydantic.Field(ge=0)
    inner: Inner


class Struct(msgspec.Struct):
    age: int
    score: Annotated[int, msgspec.Meta(ge=300)]


class Pair(NamedTuple):
    age: int
    home: Address


class Keys(TypedDict):
    age: int
    note: NotRequired[str]


@pytest.mark.parametrize("record", [Applicant, Model, Struct, Pair, Keys])
def test_every_class_of_record_is_traced_and_made(record):
    def age(one):
        return one["age"] if record is Keys else one.age

    tree = ft.from_function(lambda one: age(one) > 16, record=record, fallback=False)
    assert ft.verify(tree, lambda one, ok: age(one) >= 17 or not ok, record=record) == ft.Proved()
    example = ft.verify(tree, lambda one, ok: age(one) >= 18 or not ok, record=record).example
    assert (type(example), age(example)) == (dict if record is Keys else record, 17)


def test_a_key_that_is_left_out_is_missing():
    assert text_of(lambda one: "note" in one, Keys) == [
        "note is not missing → True",
        "note is missing → False",
    ]


def test_a_fallback_is_covered_and_a_refutation_reads_well():
    names = ft.Split("name", [ft.Branch(ft.OneOf("name", "Ann"), ft.Leaf("deny"))], "approve")
    verdict = ft.verify(names, lambda _, label: label == "deny", record=Applicant)
    assert not verdict
    assert repr(verdict).endswith(
        "gets approve as a fallback, because name is other, which no branch takes)"
    )


def test_nan_is_missing_and_is_covered():
    tree = ft.from_function(lambda a: a.income > 9 and a.debt < 5, record=Applicant, fallback=True)
    verdict = ft.verify(tree, lambda a, ok: not ok or a.income > 9, record=Applicant)
    assert math.isnan(verdict.example.income)
    assert ft.verify(tree, lambda a, ok: not (ok and a.income > 9 and a.debt > 5), record=Applicant)


def test_a_nested_record_that_is_missing_is_covered():
    tree = ft.Split("home.city", [ft.Branch(ft.Between("home.city"), ft.Leaf("post"))], "call")
    assert ft.verify(tree, lambda a, how: (how == "call") == (a.home is None), record=Applicant)
    assert ft.verify(tree, lambda _, how: how == "post", record=Applicant).example.home is None


def test_stated_bounds_are_trusted_and_other_validators_leave_a_doubt():
    assert ft.verify(ft.Leaf(1), lambda one, _: one.inner.score > 299, record=Model)
    checked = attrs.make_class(
        "Checked", {"age": attrs.field(type=int, validator=attrs.validators.ge(0))}
    )
    with pytest.raises(ft.DataError, match="Checked refuses or changes them"):
        ft.verify(ft.Leaf(1), lambda one, _: one.age >= 0, record=checked)


@pytest.mark.parametrize(
    ("feature", "message"), [("agee", "not a field"), ("name", "its type, str")]
)
def test_a_tree_that_does_not_suit_the_class_is_refused(feature, message):
    tree = ft.Split(feature, [ft.Branch(ft.Between(feature, 1), ft.Leaf(1))], 0)
    with pytest.raises(ft.DataError, match=message):
        ft.verify(tree, lambda *_: True, record=Applicant)


def test_regression_trees_are_written_and_proved():
    tree = regression.from_function(lambda p: 9.5 if p.flag else 2, record=Point, fallback=0)
    assert regression.verify(tree, lambda p, price: price < 5 or p.flag, record=Point)
    assert regression.verify(tree, lambda _, price: price < 5, record=Point).prediction.value == 9.5


def test_a_guard_stays_above_what_is_learned_with_its_fallback():
    samples = [ft.Sample(p, "yes" if p.kind != "a" else "no") for p in POINTS]
    guard = ft.from_function(
        lambda p: "no" if p.x < 2 else ft.learn(samples[:1]), record=Point, fallback="no"
    )
    tree = ft.learn(samples, start=guard)
    assert ft.verify(
        tree,
        lambda p, label: (
            (label == "yes") == (p.x >= 2 and p.kind != "a") or p.kind not in ("a", "b")
        ),
        record=Point,
    )
    assert ft.best_guess(ft.predict(tree, {"kind": "b"})) == "no"


def test_types_are_inferred_and_misspellings_are_errors():
    check_types("""
        from dataclasses import dataclass
        from typing import Literal
        import foldtree as ft

        @dataclass
        class A:
            age: int

        Status = Literal["deny", "approve"]
        samples = ft.Dataset([ft.Sample(A(1), True)])
        learned = ft.learn(samples)

        def word(ok: bool) -> Status:
            return "approve" if ok else "deny"

        def policy(a: A) -> Status | ft.Tree[A, Status]:
            return "deny" if a.age < 18 else ft.map_labels(learned, word)

        tree: ft.Tree[A, Status] = ft.from_function(policy, record=A, fallback="deny")
        tree = ft.from_function(policy, record=A, fallback="denied")  # error: arg-type
        reveal_type(ft.map_labels(learned, str).label)  # is: str
        reveal_type(ft.combine(tree, learned, lambda a, b: len(a) + b).label)  # is: int
        reveal_type(ft.collapse(learned, at=0).label)  # is: bool
        reveal_type(ft.alternatives(learned, samples, at=0)[0].tree.label)  # is: bool
        reveal_type(ft.holdout(samples)[0])  # is: Dataset[A, bool]
        verdict = ft.verify(tree, lambda a, label: a.age > 1 or label == "deny", record=A)
        if not verdict:
            reveal_type(verdict.example)  # is: A
        ft.verify(tree, lambda a, label: a.agee > 1, record=A)  # error: attr-defined
        ft.verify(tree, lambda a, label: label == "denied", record=A)  # error: comparison-overlap
        ft.from_function(lambda a: bool(a.agee), record=A, fallback=True)  # error: attr-defined
    """)
