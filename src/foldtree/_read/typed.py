"""Narrowing columns to the user's record class and label type."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, TypeAlias, get_origin

import attrs

from foldtree._core.annotations import MISFIT, Allowed, allowed_by, fields_allowed, fitted
from foldtree._core.dataset import Column, Parts
from foldtree._core.errors import DataError, describe, suggest
from foldtree._core.records import columns_of, field_names
from foldtree._core.values import plain
from foldtree._read.fitting import fitted_column
from foldtree._read.targets import column_named, matching

Locate: TypeAlias = Callable[[int], str]
"""Words the place of a row, as in "row 3 of the frame"."""


@attrs.frozen
class Field:
    """A field of a record class that a column fills."""

    name: str
    argument: str
    """Its name in the class's `__init__`."""
    column: str
    allowed: Allowed
    has_converter: bool


def narrowed(
    parts: Parts, *, record: object, label_type: object, source: str, locate: Locate
) -> Parts:
    """Check and convert the features to a record class, and the labels to a type.

    Either may be `None`, to leave that side alone. Columns that the class lacks are left out.
    `source` names the table in errors, as in "the frame".
    """
    if label_type is not None:
        allowed = allowed_by(label_type, "label_type")
        labels = _fitted(parts.labels, allowed, "The label", "label_type", locate)
        parts = attrs.evolve(parts, labels=labels)
    if record is None:
        return parts
    fields = fields_of(record, parts.columns, source)
    cls: Any = get_origin(record) or record
    columns = {
        field.name: _filled(field, parts.columns[field.column], cls, locate) for field in fields
    }
    if _is_passive(cls) and tuple(columns) == field_names(cls):
        return attrs.evolve(parts, columns=columns, records=cls)
    records = tuple(_records(cls, fields, columns, len(parts.labels), locate))
    columns = {**dict.fromkeys(field_names(cls) or (), ()), **columns_of(records)}
    return attrs.evolve(parts, columns=columns, records=records)


def fields_of(record: object, columns: Collection[str], source: str) -> list[Field]:
    """Pair a class's fields with their columns. Only a field with a default may have none."""
    allowed = fields_allowed(record)
    cls: Any = get_origin(record) or record
    attributes = attrs.fields_dict(cls) if attrs.has(cls) else {}
    parameters = inspect.signature(cls).parameters
    fields = []
    for name in allowed:
        argument = attributes[name].alias or name if attributes else name
        if argument not in parameters:
            continue
        place = f"{cls.__name__}.{name}"
        if matching(name, columns):
            column = column_named(name, columns, option=place, source=source)
            has_converter = bool(attributes and attributes[name].converter)
            fields.append(Field(name, argument, column, allowed[name], has_converter))
        elif parameters[argument].default is inspect.Parameter.empty:
            raise DataError(
                f"{place} has no column among the features of {source}, which leave out the label"
                f" and the weight. {suggest(name, columns)} Or drop the field or give it a default."
            )
    return fields


def _filled(field: Field, column: Column, cls: type, locate: Locate) -> Column:
    if not field.has_converter:
        place = f"{cls.__name__}.{field.name}"
        return _fitted(column, field.allowed, f"Column {describe(field.column)}", place, locate)
    # An annotation says what a converter gives, not what it takes.
    return tuple(raw if (one := fitted(field.allowed, raw)) is MISFIT else one for raw in column)


def _fitted(column: Column, allowed: Allowed, subject: str, owner: str, locate: Locate) -> Column:
    if (converted := fitted_column(allowed, column)) is not None:
        return converted
    row, value = next(pair for pair in enumerate(column) if fitted(allowed, pair[1]) is MISFIT)
    if plain(value) is None:
        remedy = "Fill it in" + ("." if owner == "label_type" else ", or add `| None` to the type.")
        raise DataError(
            f"{subject} is missing in {locate(row)}, but {owner} is {allowed}. {remedy}"
        )
    raise DataError(
        f"{subject} holds {describe(value)} in {locate(row)}, but {owner} is {allowed}."
        " Correct the value, or widen the type."
    )


def _is_passive(cls: type) -> bool:
    """Say whether making a record only stores its fields, so that it can wait until asked for."""
    if hasattr(cls, "__attrs_init__") or any(
        hasattr(cls, hook)
        for hook in ("__post_init__", "__attrs_post_init__", "__attrs_pre_init__")
    ):
        return False
    if attrs.has(cls) and any(field.converter or field.validator for field in attrs.fields(cls)):
        return False
    # Code that attrs, dataclasses or namedtuple generated has no file, and a user's own has.
    maker = cls.__new__ if issubclass(cls, tuple) else inspect.getattr_static(cls, "__init__")
    filename = getattr(getattr(maker, "__code__", None), "co_filename", "")
    is_dataclass_own = getattr(getattr(cls, "__dataclass_params__", None), "init", True)
    return is_dataclass_own and filename.startswith(("<string>", "<attrs generated"))


def _records(
    cls: type, fields: list[Field], columns: Mapping[str, Column], size: int, locate: Locate
) -> Iterator[object]:
    arguments = [field.argument for field in fields]
    rows = zip(*columns.values(), strict=True) if columns else [()] * size
    for row, cells in enumerate(rows):
        try:
            yield cls(**dict(zip(arguments, cells, strict=True)))
        except Exception as error:  # The class's own validators may raise anything.
            reason = describe(str(error.args[0] if error.args else error), limit=200)
            raise DataError(
                f"{cls.__name__} refused {locate(row)} with {type(error).__name__} {reason}."
                " Correct that row, or the class."
            ) from error
