"""Which columns fill which fields of the user's record class."""

from collections.abc import Collection, Iterable, Iterator

from attrs import evolve, frozen

from foldtree._core.errors import DataError, suggest
from foldtree._data.annotations import ANYTHING, Allowed, Field, fields_of
from foldtree._data.columns import under
from foldtree._data.constructors import Path, reads_raw
from foldtree._data.labels import column_named, loosely, matching
from foldtree._data.records import is_pydantic


@frozen
class Filling:
    """Where a field gets its values: from a column, or from the fillings of a nested record."""

    field: Field
    place: str
    """What messages call the field."""
    column: str
    key: Path
    """Where the value goes in what the class is given."""
    parts: "tuple[Filling, ...]" = ()


def fillings(
    cls: type, columns: Collection[str], source: str, path: str = "", *, by_alias: bool = True
) -> tuple[Filling, ...]:
    """Pair a class's fields with their columns. Only a field with a default may have none.

    A field has several fillings if the table has several of its aliases. The values of the class's
    own instances go by name, not `by_alias`, and include the fields that are no arguments.
    """
    fields = [
        one if by_alias else evolve(one, paths=(), written_as=None)
        for one in fields_of(cls)
        if one.is_argument or not by_alias
    ]
    aliases = {path + _dotted(alias): one.name for one in fields for alias in one.paths}
    found, lacking = list[Filling](), []
    for field in fields:
        free = [one for one in columns if aliases.get(one, field.name) == field.name]
        found += (own := _of_field(cls, field, columns, free, source, path))
        lacking += [field.name] * (field.is_required and not own)
    if by_alias and reads_raw(cls):  # Only its validator knows which columns it reads.
        used = {column for column, _ in columns_allowed(found)}
        return (*found, *_as_they_are([one for one in columns if one not in used], path))
    if lacking and (found or not path):
        raise DataError(
            f"{cls.__name__}.{lacking[0]} has no column among the features of {source}, which leave"
            f" out the label and the weight. {suggest(path + lacking[0], columns)} Or drop the"
            " field or give it a default."
        )
    return tuple(found)


def _of_field(
    cls: type, field: Field, columns: Collection[str], free: list[str], source: str, path: str
) -> list[Filling]:
    """Find a field's columns: by its exact names, or else loosely, or else below those names.

    `free` leaves out the columns that are another field's alias.
    """
    place, own = f"{cls.__name__}.{field.name}", (field.name,)
    # pydantic chooses among aliases itself, so each value goes where it looks. The name is last.
    keys = {path + _dotted(one): one if is_pydantic(cls) else own for one in field.paths}
    last = next((one for one in reversed(keys.values()) if len(one) == 1), own)
    found = [Filling(field, place, name, key) for name, key in keys.items() if name in columns]
    for root in {path + str(one[0]): one[:1] for one in field.paths if len(one) > 1}.items():
        if root[0] in columns:  # An alias leads into this column's mappings or lists.
            found.append(Filling(Field(field.name, ANYTHING, False), place, *root))
    others = [
        path + one for one in (field.name, field.written_as) if one and path + one not in keys
    ]
    found += [Filling(field, place, name, last) for name in others if name in free]
    if found:
        return found
    keys |= dict.fromkeys(others, last)
    for name, key in keys.items():
        if matching(name, free):
            column = column_named(name, free, option=place, source=source)
            return [Filling(field, place, column, key)]
    for name, key in keys.items():
        if len(inner := field.allowed.records) != 1:
            parts = _as_they_are(under(name, columns), f"{name}.")
        elif any(loosely(one).startswith(loosely(name)) for one in columns):
            parts = fillings(inner[0], columns, source, f"{name}.")
        else:
            continue
        if parts:
            return [Filling(field, place, name, key, parts)]
    return []


def _as_they_are(columns: Iterable[str], path: str) -> tuple[Filling, ...]:
    """Hand over the columns under a path that no one field describes, nested at their dots."""
    names = {one: one.removeprefix(path) for one in columns if one.startswith(path)}
    return tuple(
        Filling(
            Field(name, ANYTHING, False), name, one, tuple(name.split(".")) if path else (name,)
        )
        for one, name in names.items()
    )


def _dotted(alias: Path) -> str:
    return ".".join(map(str, alias))


def columns_allowed(found: Iterable[Filling]) -> Iterator[tuple[str, Allowed]]:
    """Pair each column that fills a field, however deep, with what it may hold."""
    for one in found:
        yield from columns_allowed(one.parts) if one.parts else [(one.column, one.field.takes)]
