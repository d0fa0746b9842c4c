"""A tree as a Python module that needs nothing else."""

import math
from collections.abc import Hashable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from importlib.resources import files
from typing import Final, TypeAlias, assert_never
from uuid import UUID

from foldtree._core.conditions import Between, Condition, IsMissing, OneOf
from foldtree._core.labels import labels_of
from foldtree._core.public import public
from foldtree._core.regions import named_by
from foldtree._core.scan import Place
from foldtree._core.tree import BaseSplit, Node, preorder
from foldtree._core.values import Value, kind_of, plain
from foldtree._export.code.runnable import Program, held, own_value

_NESTED_NODES: Final = 24
"""A branch this small is nested even if it is the largest, since that reads best."""

_MODULE: Final = '''\
"""A {task} tree, written by foldtree. It needs only the standard library."""
{imports}{names}


def predict(row: Mapping[str, object] | Mapping[int, object]) -> {result}:
    """Give {what} for a row. Where no branch takes a value, give {otherwise}."""
{body}


{helpers}'''


@public
def to_python(
    tree: Node, *, fallback: bool = True, probability: Hashable = None, leaf: bool = False
) -> str:
    """Write a module whose `predict(row)` gives `best_guess(predict(tree, row))` for a mapping.

    The module has no dependencies and passes `mypy --strict`. An Enum label comes as its value.
    With `fallback=False` the result is `None` where `predict` gives `Unseen` or `Missing`.
    With `probability` it is that label's share, and with `leaf=True` the leaf's number.

    >>> module = {}
    >>> exec(ft.to_python(ft.build(ft.golf())), module)
    >>> module["predict"]({"outlook": "sunny", "windy": True})
    False
    """
    program = Program(tree, fallback, probability, leaf)
    root: _Part = 1, program.root
    parts = preorder(
        root, lambda part: [(part[0] + by, one) for by, one in _parts(part[1], program)]
    )
    body = "\n".join("    " * level + line for level, line in parts if isinstance(line, str))
    runtime = (files("foldtree._export.code") / "python_runtime.py").read_text(encoding="utf-8")
    imports, _, helpers = runtime.partition("\n")[2].partition("\n\n_UNUSABLE")
    names = '\n\n__all__ = ["predict"]'
    if leaf:
        what, result = "the leaf's number", "int"
    elif not labels_of(tree):
        what, result = "the value", "float"
    elif probability is not None:
        what, result = "one label's share", "float"
    else:
        what, result, label = "the label", "Label", _label_type(tree)
        imported = f"import Any{', Literal' * label.startswith('Literal')}, TypeAlias"
        imports = imports.replace("import Any", imported)
        names = f'\n\n__all__ = ["Label", "predict"]\n\nLabel: TypeAlias = {label}'
    return _MODULE.format(
        task="classification" if labels_of(tree) else "regression",
        imports=imports,
        names=names,
        result=result if program.always_answers else f"{result} | None",
        what=what,
        otherwise="the best guess" if program.falls_back else None,
        body=body,
        helpers=f"_UNUSABLE{helpers}",
    )


_Part: TypeAlias = tuple[int, str | Place]
"""A line or a subtree, and how far in it stands."""


def _parts(place: str | Place, program: Program) -> Iterator[_Part]:
    if isinstance(place, str):
        return
    stopped = _returned(place, program)
    if isinstance(split := place.node, BaseSplit):
        branches, largest = program.branches(place)
        is_flat = program.sizes[branches[largest][1].number] > _NESTED_NODES
        main = branches.pop(largest) if is_flat else None
        read = f"_read(row, {_literal(split.feature)})"
        is_date = any(type(one) is date for way in place.question for one in named_by(way))
        yield 0, f"value = _as_date({read})" if is_date else f"value = {read}"
        for condition, below in branches:
            yield 0, f"if {_test(condition)}:"
            yield 1, below
        if main:
            yield from [(0, f"if not ({_test(main[0])}):"), (1, stopped)]
            yield 0, main[1]
            return
    yield 0, stopped


def _returned(place: Place, program: Program) -> str:
    if (result := program.result(place)) is None:
        return "return None"
    remarks = [
        "fallback" * isinstance(place.node, BaseSplit),
        *place.node.answer.wording(program.probability)[1:],
    ]
    return f"return {_literal(_as_label(result))}  # {', '.join(filter(None, remarks))}"


def _test(condition: Condition) -> str:
    match condition:
        case OneOf(values=(only,)):
            test = f"value == {_literal(only)}"
        case OneOf():
            test = f"value in {{{', '.join(map(_literal, condition.values))}}}"
        case Between() if condition.excluding:
            listed = ", ".join(map(_literal, condition.excluding))
            test = f"_within(value) and value not in {{{listed}}}"
        case Between():
            names = ("above", "at_least", "at_most", "below")
            bounds = {name: getattr(condition, name) for name in names}
            given = [f", {name}={_literal(one)}" for name, one in bounds.items() if one is not None]
            test = f"_within(value{''.join(given)})"
        case IsMissing():
            return "value is None"
        case _:
            assert_never(condition)
    return f"{test} or value is None" if condition.missing else test


def _as_label(label: object) -> Value:
    if not isinstance(label, Enum):
        return held(label)
    return label.name if (own := own_value(label)) is None else own


def _label_type(tree: Node) -> str:
    """Name every label that training saw, so that the type outlasts a change of shape."""
    labels = list(map(_as_label, labels_of(tree)))
    if all(type(one) is str or (type(one) is int and abs(one) < 2**64) for one in labels):
        return f"Literal[{', '.join(map(_literal, labels))}]"
    return " | ".join(dict.fromkeys(type(one).__name__ for one in labels))


def _literal(given: object) -> str:
    match value := held(given):
        case Enum():
            is_named = kind_of(own := plain(value.value)) in (None, "enum")
            return repr((value.name,)) if is_named else _literal(own)
        case float() if math.isinf(value):
            return f"float('{value}')"
        case int() if abs(value) >= 10**600:  # Python may be set to refuse longer decimals.
            return hex(value)
        case str() | int() | float() | Decimal() | UUID():
            return repr(value)
        case datetime() | date() | time() | timedelta():
            return repr(value).replace("datetime.timezone.utc", "UTC").removeprefix("datetime.")
        case _:
            assert_never(value)
