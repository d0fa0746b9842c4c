"""Narrowing columns to the user's record class and label type."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from functools import partial
from typing import Any, Final, TypeAlias

import numpy as np
from attrs import evolve, frozen

from foldtree._core.errors import DataError, describe
from foldtree._core.values import LARGEST_EXACT_INT, plain
from foldtree._data.annotations import (
    MISFIT,
    Allowed,
    allowed_by,
    fitted,
    is_typed_dict,
    record_class,
)
from foldtree._data.arrays import Coded, Numbers, coded
from foldtree._data.columns import Column, Columns, take
from foldtree._data.constructors import Path, builds, is_passive, make_record, remake_record
from foldtree._data.fillings import (
    Filling,
    columns_allowed,
    fillings,
)
from foldtree._data.records import field_names, flattened, lacks, nested, parents_of, transposed
from foldtree._kernel.dtypes import Array

Locate: TypeAlias = Callable[[int], str]
"""Words the place of a row, as in "row 3 of the frame"."""


def narrowed(
    table: Columns, record: object, label_type: object, source: str, locate: Locate
) -> Columns:
    """Check and convert the features to a record class, and the labels to a type.

    Either may be `None`, to leave that side alone. Columns that the class lacks are left out, and
    nested records give dotted features. `source` names the table in errors, as in "the frame".
    The table's `records`, if it has any, are those that its columns were read from.
    """
    given, table = table.records, evolve(table, records=None)
    if label_type is not None:
        allowed = allowed_by(label_type, "label_type")
        table = evolve(
            table, labels=_fitted(table.labels, allowed, "The label", "label_type", locate)
        )
    if record is None:
        flat = flattened(table.columns)
        if all(flat.get(name) is column for name, column in table.columns.items()):
            return table
        records = tuple(table.each_record())
        return evolve(table, columns=flat, records=records).detached()
    cls, size = record_class(record), len(table.labels)
    rows = _Rows(table.columns, given if isinstance(given, tuple) else (), size, source, locate)
    if is_passive(cls) and (plain_fields := rows.plain_fields(cls)) is not None:
        return evolve(table, columns=plain_fields, records=cls)
    records = rows.records(cls)
    columns = {**dict.fromkeys(field_names(cls) or (), (None,) * size), **transposed(records)}
    table = evolve(table, columns=flattened(columns, records), records=records)
    # Nobody else holds a nested record that was made from flat columns, so that needs no copy.
    is_flat = tuple(flattened(rows.columns)) == tuple(rows.columns)
    return table if is_flat or not parents_of(table.columns) else table.detached()


@frozen
class _Rows:
    """Columns on their way to becoming records."""

    columns: Mapping[str, Column]
    given: Sequence[object]
    """The record that each row was read from, or nothing if they come from a table."""
    size: int
    source: str
    locate: Locate

    def plain_fields(self, cls: type) -> dict[str, Column] | None:
        """Give each field's values, if one column fills each in every row and none is nested."""
        found = fillings(cls, self.columns, self.source)
        if tuple(one.field.name for one in found) != field_names(cls) or any(
            one.field.allowed.records or len(self._having(one, found)) < self.size for one in found
        ):
            return None
        fields = {one.field.name: self._values(cls, one) for one in found}
        return fields if tuple(flattened(fields)) == tuple(fields) else None

    def records(self, cls: type, path: str = "", outer: type = object) -> tuple[object, ...]:
        """Make a record of each row, from the columns under a path.

        A record that is nested in `outer` stays a mapping, if that class's library builds it.
        """
        originals = [nested(one, path[:-1]) for one in self.given] if path else self.given
        can_be_own = not (is_typed_dict(cls) or issubclass(cls, tuple))
        own = [at for at, one in enumerate(originals) if can_be_own and isinstance(one, cls)]
        others = sorted(set(range(self.size)).difference(own))
        made: dict[int, object] = {}
        if own:
            found = fillings(cls, self.columns, self.source, path, by_alias=False)
            makers = (partial(remake_record, cls, originals[at]) for at in own)
            made |= zip(own, self._only(own)._made(cls, found, makers), strict=True)
        if others or not own:
            found = fillings(cls, self.columns, self.source, path)
            make = dict if builds(outer, cls) else partial(make_record, cls)
            some = self._only(others)._made(cls, found, [make] * len(others))
            made |= zip(others, some, strict=True)
        return tuple(map(made.get, range(self.size)))

    def _made(
        self, cls: type, found: Sequence[Filling], makers: Iterable[Callable[[Any], object]]
    ) -> Iterator[object]:
        for row, (make, cells) in enumerate(zip(makers, self._inputs(cls, found), strict=True)):
            try:
                yield make(cells)
            except Exception as error:  # The class's own validators may raise anything.
                reason = describe(str(error.args[0] if error.args else error), limit=200)
                raise DataError(
                    f"{cls.__name__} refused {self.locate(row)} with {type(error).__name__}"
                    f" {reason}. Correct that row, or the class."
                ) from error

    def _inputs(self, cls: type, found: Sequence[Filling]) -> list[dict[Any, object]]:
        """Give what the class is handed for each row. Of two values for one key, the first wins."""
        inputs: list[dict[Any, object]] = [{} for _ in range(self.size)]
        for one in found:
            rows = self._having(one, found)
            for at, value in zip(rows, self._only(rows, one)._values(cls, one), strict=True):
                _put(inputs[at], one.key, value)
        return inputs

    def _having(self, filling: Filling, found: Sequence[Filling]) -> Sequence[int]:
        """Leave out the records with no such key, if a default or another alias can stand in."""
        is_alone = sum(one.place == filling.place for one in found) == 1
        if not self.given or (filling.field.is_required and is_alone):
            return range(self.size)
        names = [name for name, _ in columns_allowed([filling])]
        return [
            at
            for at, one in enumerate(self.given)
            if not (lacks(one, filling.column) and all(lacks(one, name) for name in names))
        ]

    def _only(self, rows: Sequence[int], filling: Filling | None = None) -> "_Rows":
        """Keep these rows, of all the columns or of those of one filling."""
        if len(rows) == self.size:
            return self
        names = self.columns if filling is None else dict(columns_allowed([filling]))
        columns = {name: take(self.columns[name], rows) for name in names}
        given = [self.given[at] for at in rows] if self.given else ()
        return _Rows(columns, given, len(rows), self.source, lambda row: self.locate(rows[row]))

    def _values(self, cls: type, filling: Filling) -> Column:
        field, name = filling.field, filling.column
        allowed, inner = field.takes, field.allowed.records
        column: Column
        if filling.parts:
            cells = zip(*(self.columns[one] for one, _ in columns_allowed([filling])), strict=True)
            is_needed = not field.allowed.optional
            rows = [at for at, row in enumerate(cells) if is_needed or any(map(_is_present, row))]
            some = self._only(rows, filling)
            if len(inner) == 1:
                return _placed(some.records(inner[0], f"{name}.", cls), rows, (None,) * self.size)
            column = _placed(some._inputs(cls, filling.parts), rows, (None,) * self.size)
        else:
            column = self.columns[name]
        if field.is_converted:
            return tuple(raw if (one := fitted(allowed, raw)) is MISFIT else one for raw in column)
        subject = f"Column {describe(name)}"
        if len(inner) != 1 or any(map(_takes_mappings, set(allowed.classes) - set(inner))):
            return _fitted(column, allowed, subject, filling.place, self.locate)
        values = tuple(column)
        rows = [at for at, value in enumerate(values) if isinstance(value, Mapping)]
        rest = sorted(set(range(self.size)).difference(rows))
        kept = _fitted(take(values, rest), allowed, subject, filling.place, self._only(rest).locate)
        values = _placed(kept, rest, values)
        if not rows:
            return values
        opened = {
            f"{name}.{key}": one for key, one in transposed(tuple(take(values, rows))).items()
        }
        some = evolve(self._only(rows, filling), columns=opened)
        return _placed(some.records(inner[0], f"{name}.", cls), rows, values)


def _put(cells: dict[Any, object], key: Path, value: object) -> None:
    """Set a value at a path, unless one is there. Mappings on the way are copied, not changed."""
    if len(key) == 1:
        cells.setdefault(key[0], value)
    elif isinstance(inner := cells.get(key[0], {}), Mapping):
        cells[key[0]] = copied = dict(inner)
        _put(copied, key[1:], value)


def _placed(
    new: Iterable[object], rows: Sequence[int], old: Iterable[object]
) -> tuple[object, ...]:
    """Put new values in these rows of a column."""
    changes = dict(zip(rows, new, strict=True))
    return tuple(changes.get(at, one) for at, one in enumerate(old))


def _is_present(value: object) -> bool:
    return plain(value) is not None


def _takes_mappings(cls: type) -> bool:
    return issubclass(cls, Mapping) or cls is object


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


_CLASS_OF_DTYPE: Final = {
    np.dtype("float64"): float,
    np.dtype("int64"): int,
    np.dtype("uint64"): int,
    np.dtype("datetime64[D]"): date,
    np.dtype("datetime64[us]"): datetime,
}


def fitted_column(allowed: Allowed, column: Column) -> Column | None:
    """Convert every value of a column, or give `None` if one does not fit."""
    if allowed.anything:
        return column
    if isinstance(column, Numbers):
        return _fitted_numbers(allowed, column)
    if isinstance(column, Coded):
        return _fitted_categories(allowed, column)
    values = tuple(column)
    classes = set(map(type, values))
    # A float or a Decimal may be a NaN, and a time may need a move to UTC.
    if classes <= set(allowed.classes) - {float, Decimal, datetime}:
        return values
    if len(classes) == 1 and issubclass(classes.pop(), str | int | Enum):
        converted = tuple(map({one: fitted(allowed, one) for one in set(values)}.get, values))
    else:
        converted = tuple(fitted(allowed, value) for value in values)
    return None if any(value is MISFIT for value in converted) else converted


def _fitted_categories(allowed: Allowed, column: Coded) -> Coded | None:
    categories = [fitted(allowed, category) for category in column.categories]
    misfits = np.array([category is MISFIT for category in categories], dtype=bool)
    if misfits.any() and misfits[column.codes].any():
        return None
    return Coded(column.codes, tuple(None if one is MISFIT else one for one in categories))


def _fitted_numbers(allowed: Allowed, column: Numbers) -> Column | None:
    missing = column.missing
    if missing is not None and missing.any() and not allowed.optional:
        return None
    own = _CLASS_OF_DTYPE[column.values.dtype]
    if own in allowed.classes:
        return column
    if (own, allowed.classes) in ((int, (float,)), (float, (int,))):
        filled = column.values if missing is None else np.where(missing, 0, column.values)
        if _are_whole(filled):
            return evolve(column, values=filled.astype(np.float64 if own is int else np.int64))
    return _fitted_categories(allowed, coded(column))


def _are_whole(numbers: Array) -> bool:
    """Say whether each number is both an exact int and an exact float."""
    in_range = (numbers >= -LARGEST_EXACT_INT) & (numbers <= LARGEST_EXACT_INT)
    return bool(np.all(in_range & (numbers == np.trunc(numbers))))
