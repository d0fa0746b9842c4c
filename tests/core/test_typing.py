"""What a user's `mypy --strict` infers and rejects."""

from tests.typing_support import check_types

SNIPPET = """
from enum import Enum
from typing import Literal, assert_never

from attrs import frozen

import foldtree as ft


class Play(Enum):
    YES = "yes"
    NO = "no"


@frozen
class Day:
    outlook: str
    humidity: float | None


@frozen
class Night:
    moon: str


day = Day("sunny", None)
samples = [ft.Sample(day, Play.YES)]
tree = ft.flow(samples).then(ft.build, max_depth=3).value
reveal_type(tree)  # is: Split[Day, Play] | Leaf[Play]
reveal_type(ft.Dataset(samples)[1:])  # is: Dataset[Day, Play]
reveal_type(ft.Dataset(samples)[0].features)  # is: Day
reveal_type(ft.where(samples, {"outlook": "sunny"}))  # is: Dataset[Day, Play]
reveal_type(ft.partition(samples, "outlook")["sunny"])  # is: Dataset[Day, Play]
reveal_type(ft.majority(one.label for one in samples))  # is: Play
reveal_type(ft.leaves(tree))  # is: tuple[Leaf[Play], ...]
reveal_type(tree.counts.items())  # is: tuple[tuple[Play, float], ...]
reveal_type(tree.counts + tree.votes)  # is: Counts[Play]
reveal_type(ft.best_guess(ft.predictor(tree)(day)))  # is: Play
reveal_type(ft.flow(tree).then(ft.depth).value)  # is: int
size = ft.fold(tree, leaf=lambda leaf: 1, split=lambda split, sizes: 1 + max(sizes))
reveal_type(size)  # is: int
ft.build(samples, criterion=lambda counts: counts[Play.YES], class_weight={Play.NO: 2})
ft.build(samples, criterion=ft.gini, class_weight="balanced")

match ft.flow(tree).then(ft.predict, day).value:
    case ft.Predicted(label=label):
        reveal_type(label)  # is: Play
    case ft.Unseen(fallback=fallback) | ft.Missing(fallback=fallback):
        reveal_type(fallback)  # is: Play
    case other:
        assert_never(other)

match ft.rules(tree)[0].conditions[0]:
    case ft.OneOf() | ft.Between() | ft.IsMissing():
        pass
    case condition:
        assert_never(condition)

played = ft.predict(ft.flow(ft.golf()).then(ft.build).value, {"outlook": "sunny"})
if isinstance(played, ft.Predicted):
    reveal_type(played.label)  # is: bool

rows = [ft.Sample({"x": 1}, "a"), ft.Sample({"x": "b", "y": None}, "b")]
reveal_type(rows[0])  # is: Sample[Mapping[str, object], str]
named = ft.predict(ft.flow(rows).then(ft.build).value, {0: 1})
if isinstance(named, ft.Predicted):
    reveal_type(named.label)  # is: str

mail: list[ft.Sample[Day, Literal["ham", "spam"]]] = []
weights = {"spam": 2.0}
reveal_type(ft.build(mail, class_weight={"spam": 2}).label)  # is: Literal['ham'] | Literal['spam']
reveal_type(ft.learn(mail, class_weight=weights).label)  # is: Literal['ham'] | Literal['spam']

wider: ft.Counts[object] = tree.counts
annotated: ft.Tree[Day, Play] = tree
result: ft.Prediction[Play] = ft.predict(annotated, day)


def forgets_missing(prediction: ft.Prediction[Play]) -> None:
    match prediction:
        case ft.Predicted() | ft.Unseen():
            pass
        case other:
            assert_never(other)  # error: arg-type


def forgets_is_missing(condition: ft.Condition) -> None:
    match condition:
        case ft.OneOf() | ft.Between():
            pass
        case other:
            assert_never(other)  # error: arg-type


def forgets_leaves(node: ft.Tree[Day, Play]) -> str:
    return node.feature  # error: union-attr


ft.predict(tree, day).label  # error: union-attr
ft.predict(tree, Night("full"))  # error: misc
ft.predictor(tree)(Night("full"))  # error: arg-type
ft.flow(samples).then(ft.build, max_dept=3)  # error: arg-type
ft.flow(samples).then(ft.build, max_depth="3")  # error: arg-type
ft.build(samples, criterion="ginni")  # error: arg-type
ft.flow(samples).then(ft.depth)  # error: arg-type
tree.label = Play.NO  # error: misc
samples[0].weight = 2  # error: misc
rows[0].features["x"] = 2  # error: index
ft.no_such_name  # error: attr-defined
"""


def test_labels_keep_their_type_and_mistakes_are_rejected():
    check_types(SNIPPET)
