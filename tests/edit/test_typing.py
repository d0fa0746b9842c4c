"""What mypy and pyright infer and reject where trees are written, edited and proved."""

from tests.typing_support import check_types, check_with_pyright

SNIPPET = """
from enum import Enum
from typing import Literal, reveal_type

from attrs import frozen

import foldtree as ft
from foldtree import regression


class Status(Enum):
    DENY = "deny"
    ALLOW = "allow"


@frozen
class Applicant:
    age: int
    flagged: bool


def guard(a: Applicant) -> Status | ft.Tree[Applicant, Status]:
    return Status.DENY if a.age < 18 else learned


def word(status: Status) -> str:
    return status.name


def agree(first: Status, second: str) -> bool:
    return first.name == second


def literal(a: Applicant) -> Literal["deny", "allow"]:
    return "dney" if a.flagged else "allow"  # error: return-value


samples = ft.Dataset([ft.Sample(Applicant(30, False), Status.ALLOW)])
train, held = ft.holdout(samples)
reveal_type(held)  # is: Dataset[Applicant, Status]
named = held.map(lambda one: ft.Sample(one.features, word(one.label)))
reveal_type(named)  # is: Dataset[Applicant, str]
learned: ft.Tree[Applicant, Status] = ft.learn(train)
tree = ft.from_function(guard, record=Applicant, fallback=Status.DENY)
reveal_type(tree.label)  # is: Status
words = ft.map_labels(tree, word)
reveal_type(words.label)  # is: str
reveal_type(ft.map_labels(tree, lambda one: len(one.name)).label)  # is: int
reveal_type(ft.combine(tree, words, agree).label)  # is: bool
reveal_type(ft.flow(tree).then(ft.map_labels, word).value.label)  # is: str
best = ft.alternatives(tree, train, at=0)[0]
reveal_type(ft.graft(tree, best.tree, at=0, on=train).label)  # is: Status
reveal_type(ft.collapse(ft.subtree(tree, at=1), at=0).label)  # is: Status
reveal_type(ft.evaluate(tree, held, by="flagged")[True])  # is: Evaluation[Status]
large = ft.scan("parts", label="y", record=Applicant, label_type=Status)
reveal_type(ft.learn(large).label)  # is: Status
reveal_type(regression.learn(large, exposure="age").value)  # is: float

verdict = ft.verify(tree, lambda a, label: a.age >= 18 or label is Status.DENY, record=Applicant)
if isinstance(verdict, ft.Refuted):
    reveal_type(verdict.example)  # is: Applicant

ft.verify(tree, lambda a, label: a.aeg >= 18, record=Applicant)  # error: attr-defined
ft.verify(tree, lambda a, label: label.nmae == "", record=Applicant)  # error: attr-defined
ft.from_function(lambda a: a.flaged, record=Applicant, fallback=True)  # error: attr-defined
ft.map_labels(words, word)  # error: arg-type
"""


def test_under_mypy():
    check_types(SNIPPET)


def test_under_pyright(tmp_path):
    check_with_pyright(SNIPPET, tmp_path)
