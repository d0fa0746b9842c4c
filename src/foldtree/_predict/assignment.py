"""The node where each of many rows ends its walk down a tree."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Final

import numpy as np
from attrs import evolve, field, frozen

from foldtree._core.conditions import day_of
from foldtree._core.errors import DataError, describe, warn
from foldtree._core.public import public
from foldtree._core.regions import named_by, scale_of
from foldtree._core.results import AnyPrediction
from foldtree._core.samples import Sample
from foldtree._core.scan import level_order, scan, splits_by_feature
from foldtree._core.tree import BaseSplit, Node, checked_node, conditions_of, derived
from foldtree._core.values import bare, kind_of
from foldtree._data.arrays import Numbers
from foldtree._data.columns import Column, Columns, Dataset, columns_of, dataset_of, take
from foldtree._data.frames import is_frame, open_frame
from foldtree._data.labels import weighed
from foldtree._data.records import lacks
from foldtree._kernel import loops
from foldtree._kernel.dtypes import Array, Floats, Ints
from foldtree._predict.records import (
    CompiledNode,
    Reader,
    Unusable,
    compiled,
    feature_of,
    reader_of,
    usable,
    walk,
)
from foldtree._predict.steps import NumberedColumn, Steps, number_steps, numbered_column

OUTCOMES: Final = ("predicted", "unseen", "missing")

_GLANCE: Final = 1000
"""A column is taken to be of the wrong kind if its first so many values are."""

_CELLS_PER_NODE: Final = 10
"""Making a node's step function takes as long as reading this many cells in Python."""

_NAMELESS: Final = frozenset(map(id, (tuple, list, np.ndarray, np.void)))
"""The classes of rows that hold values by position. A user's class need not hash, hence `id`."""


@public
@frozen(eq=False, getstate_setstate=False)
class Assignment:
    """The end of every row's walk."""

    tree: Node
    ends: Ints
    """For each row, the number of a node."""
    unseen: Mapping[int, object]
    """By row, the value that no branch took. Any other row that stopped at a split had none."""

    @property
    def nodes(self) -> list[Node]:
        """The node that each number stands for."""
        return [one.node for one in scan(self.tree)]

    def per_row(self, by_node: Iterable[object], dtype: type = object) -> Array:
        """Give each row the entry of its node."""
        return np.fromiter(by_node, dtype).take(self.ends, mode="clip")

    def best_guesses(self) -> tuple[Any, ...]:
        """Give each row's label or value."""
        return loops.gather(derived(self.tree, _guesses), np.ascontiguousarray(self.ends, np.intp))

    def shares(self, label: object) -> Floats:
        """Give each row the share of a label, as the tree spells it, at its node."""
        return self.per_row((node.answer.share(label) for node in self.nodes), np.float64)

    def outcomes(self) -> Array:
        """Give each row's position in `OUTCOMES`."""
        codes = self.per_row((2 * isinstance(node, BaseSplit) for node in self.nodes), np.int8)
        codes[list(self.unseen)] = 1
        return codes

    def result(self, row: int) -> AnyPrediction:
        """Give one row's prediction."""
        return compiled(self.tree)[self.ends.item(row)].outcome(self.unseen.get(row))

    def results(self) -> Iterator[AnyPrediction]:
        """Yield each row's prediction."""
        made, unseen = compiled(self.tree), self.unseen
        for row, end in enumerate(self.ends.tolist()):
            yield made[end].result or made[end].outcome(unseen.get(row))

    def __reduce__(self) -> tuple[object, ...]:
        return Assignment, (self.tree, self.ends, self.unseen)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Open a pickle of release 0.2, which numbered the nodes level by level."""
        numbers = np.array([one.number for one in level_order(state["tree"])])
        for name, value in (state | {"ends": numbers.take(state["ends"])}).items():
            object.__setattr__(self, name, value)

    def take(self, rows: range) -> "Assignment":
        """Keep these rows."""
        unseen = {rows.index(row): value for row, value in self.unseen.items() if row in rows}
        return Assignment(
            self.tree, self.ends.take(np.arange(rows.start, rows.stop, rows.step)), unseen
        )

    def at(self, rows: Ints) -> "Assignment":
        """Keep the rows at these positions."""
        places = np.flatnonzero(np.isin(rows, np.fromiter(self.unseen, np.intp))).tolist()
        unseen = {place: self.unseen[rows.item(place)] for place in places}
        return Assignment(self.tree, self.ends.take(rows), unseen)


def _guesses(tree: Node) -> list[object]:
    return [one.node.answer.guess for one in scan(tree)]


@frozen(eq=False)
class Batch:
    """Rows to be walked: as `records` if that is how they came, and else as `columns`."""

    records: Iterable[object] | None
    columns: Mapping[str, Column]
    size: int
    """The length of the columns."""
    lacked: list[str] = field(factory=list)
    """The tested features that no record read so far has, and that no warning has named."""

    def column(self, name: str, rows: Sequence[int]) -> Column:
        """Give a feature's values in some rows. The records must be a sequence."""
        if isinstance(self.records, Sequence):
            return tuple(_values_in(map(self.records.__getitem__, rows), name))
        return take(self.columns[name], rows) if name in self.columns else (None,) * len(rows)


def batch_of(data: object, features: Collection[str], *, warns: bool = True) -> Batch:
    """Open a frame, a dataset or an iterable, to read these features."""
    if isinstance(data, Dataset):
        table = columns_of(data)
        # Records may leave a key out to say that it is missing. A table's columns are all there.
        if not isinstance(table.records, tuple):
            warn_of_absent(features if warns else (), table.columns, "dataset")
        elif not table.columns.keys() >= set(features):  # A property is in no column.
            return _batch_of_records(table.records, features, warns=warns)
        return Batch(None, table.columns, len(table.labels))
    if is_frame(data):
        frame = open_frame(data, features)
        warn_of_absent(features if warns else (), frame.keys)
        return Batch(None, {one: frame.column(one, borrow=True) for one in frame.keys}, frame.size)
    return _batch_of_records(_iterable(data), features, warns=warns)


def samples_or_records(
    data: object, features: Collection[str], *, needs_labels: bool
) -> tuple[Batch, Columns | None]:
    """Open rows that can be read again, and give their weighed table too if they are samples."""
    if not isinstance(data, Dataset) and not is_frame(data):
        data = list(_iterable(data))
        data = Dataset(data) if all(type(item) is Sample for item in data) else data
    table = None
    if isinstance(data, Dataset):
        table = weighed(columns_of(data), needs_labels=needs_labels)
        data = dataset_of(table)
    # Of the features that samples lack, `audit` and `diff` have their own words.
    batch = batch_of(data, features, warns=not (table and isinstance(table.records, tuple)))
    if batch.records is None and not batch.size:
        raise DataError("The frame has no rows. Give at least one.")
    return batch if batch.records is None else evolve(batch, records=list(batch.records)), table


def _iterable(data: object) -> Iterable[Any]:
    is_one_thing = isinstance(data, Mapping | str | bytes) or getattr(data, "ndim", 1) != 1
    if is_one_thing or not isinstance(data, Iterable):
        raise DataError(
            "Expected a frame, a dataset or an iterable of records with named features, not a"
            f" {type(data).__name__}. Use predict for one record."
        )
    return data


def assign(tree: Node, data: object, *, warns: bool = True) -> Assignment:
    """Walk every row of a frame, a dataset or an iterable. `warns` is for data that looks wrong."""
    tested = splits_by_feature(checked_node(tree))
    batch = data if isinstance(data, Batch) else batch_of(data, tested, warns=warns)
    if batch.records is None:
        return assign_columns(tree, batch.columns.get, batch.size, warns=warns)
    first: list[object] = []
    assignment = _of_records(tree, _noting(iter(batch.records), first))
    if batch.lacked:
        _warn_of_lacked(assignment, batch.lacked)
    if warns:
        warn_of_wrong_kinds(tree, {name: _values_in(first, name) for name in _stuck(assignment)})
    return assignment


def assign_columns(
    tree: Node, column: Callable[[str], Column | None], size: int, *, warns: bool = True
) -> Assignment:
    """Walk the rows of a table. `column` is called once for each feature that the tree tests."""
    made, tested = compiled(tree), splits_by_feature(tree)
    columns = {name: found for name in tested if (found := column(name)) is not None}
    if size * (len(columns) + 4) < len(made) * _CELLS_PER_NODE:
        cells = {name: list(found) for name, found in columns.items()}
        rows = ({name: cells[name][row] for name in cells} for row in range(size))
        assignment = _of_records(tree, rows)
    else:
        absent = Numbers(np.broadcast_to(np.nan, size))
        numbered = {
            name: numbered_column(columns.get(name, absent), tested[name]) for name in tested
        }
        ends = _walked(tree, numbered, size)
        assignment = Assignment(tree, ends, dict(_unseen(made, numbered, ends)))
    if warns:
        warn_of_wrong_kinds(tree, {name: map(usable, columns[name]) for name in _stuck(assignment)})
    return assignment


def _walked(tree: Node, numbered: Mapping[str, NumberedColumn], size: int) -> Ints:
    if not numbered:
        return np.zeros(size, np.intp)
    steps = {name: column.steps for name, column in numbered.items()}
    is_numeric = all(one is number_steps for one in steps.values())
    functions = derived(tree, _step_functions) if is_numeric else _step_functions(tree, steps)
    return loops.walk([column.numbers for column in numbered.values()], *functions)


def _step_functions(
    tree: Node, steps: Mapping[str, Steps] | None = None
) -> tuple[Ints, Ints, Floats, Ints]:
    """Lay the step functions of all nodes end to end, as the kernel takes them."""
    steps = steps or dict.fromkeys(splits_by_feature(tree), number_steps)
    position = {name: at for at, name in enumerate(steps)}
    features, starts, edges, targets = [], [0], [], []
    for one in compiled(tree):
        if isinstance(node := one.place.node, BaseSplit):
            for edge, value in (*steps[node.feature](conditions_of(node)), (math.nan, None)):
                edges.append(edge)
                targets.append(one.next(value).number)
        features.append(-1 if one.feature is None else position[one.feature])
        starts.append(len(edges))
    return np.array(features), np.array(starts), np.array(edges, np.float64), np.array(targets)


def _unseen(
    made: Sequence[CompiledNode], numbered: Mapping[str, NumberedColumn], ends: Ints
) -> Iterator[tuple[int, object]]:
    position: dict[str | None, int] = {name: at for at, name in enumerate(numbered)}
    asked = np.array([position.get(one.feature, -1) for one in made])
    stopped = np.flatnonzero((asked >= 0).take(ends, mode="clip"))
    asked, in_order = asked.take(ends.take(stopped)), list(numbered.values())
    for at in np.flatnonzero(np.bincount(asked)).tolist():
        rows = stopped[asked == at]
        rows = rows[~np.isnan(in_order[at].numbers[rows])]
        yield from zip(rows.tolist(), in_order[at].values(rows), strict=True)


def _of_records(tree: Node, records: Iterable[object]) -> Assignment:
    """Walk records one by one, which reads fewer fields than turning them into columns would."""
    # By identity, since a class need not hash. Holding the class keeps its id from being reused.
    readers: dict[int, tuple[type, Reader]] = {}
    root, ends, unseen = compiled(tree)[0], [], {}
    for row, record in enumerate(records):
        if (known := readers.get(id(cls := type(record)))) is None:
            known = readers[id(cls)] = cls, reader_of(cls)
        end, value = walk(root, record, known[1])
        ends.append(end.number)
        if value is not None:
            unseen[row] = value
    return Assignment(tree, np.array(ends, np.intp), unseen)


def _noting(records: Iterator[object], first: list[object]) -> Iterator[object]:
    """Keep the first records for a second look. Each is walked before the next one is made."""
    for record in islice(records, _GLANCE):
        first.append(record)
        yield record
    yield from records


def _values_in(records: Iterable[object], name: str) -> Iterator[object]:
    return (feature_of(record, name, reader_of(type(record))) for record in records)


def _batch_of_records(items: Iterable[object], tested: Iterable[str], *, warns: bool) -> Batch:
    lacked = sorted(tested if warns else ())

    def records(warns: bool) -> Iterator[object]:
        for position, item in enumerate(items):
            record = item.features if type(item) is Sample else item
            if warns and id(type(record)) in _NAMELESS:
                warn(
                    f"Record {position} is {describe(record)}, whose features have no names, so"
                    " they are all missing. Use an attrs class, a dataclass, a NamedTuple or a"
                    " mapping."
                )
                lacked[:], warns = [], False
            if lacked:
                try:
                    lacked[:] = [name for name in lacked if lacks(record, name)]
                except Exception:
                    lacked.clear()  # A record that breaks when it is read may well have them.
            yield record

    return Batch(records(warns), {}, 0, lacked)


def _warn_of_lacked(assignment: Assignment, lacked: list[str]) -> None:
    """Warn once of each feature that all records lack, unless none of them was asked about it."""
    places = scan(assignment.tree)
    ends = (places[end] for end in set(assignment.ends.tolist()))
    asked = {one.feature for end in ends for one in (end, *end.ancestors())}
    if absent := [name for name in lacked if name in asked]:
        lacked[:] = [name for name in lacked if name not in asked]
        warn(
            f"The records have no feature {', '.join(map(describe, absent))}, which the tree tests,"
            f" so {'it is' if len(absent) == 1 else 'they are'} missing in every row. Check the"
            " names of the features, and give None for a value that is missing."
        )


def warn_of_absent(tested: Iterable[str], columns: Collection[str], table: str = "frame") -> None:
    """Warn once, naming the tested features that are not among a table's columns."""
    if absent := sorted(set(tested).difference(columns)):
        warn(
            f"The {table} has no column {', '.join(map(describe, absent))}, which the tree tests,"
            f" so {'it is' if len(absent) == 1 else 'they are'} missing in every row."
            " Check the names of the columns."
        )


def _stuck(assignment: Assignment) -> list[str]:
    """Name the features on which some row stopped at an unseen value."""
    made, ends = compiled(assignment.tree), assignment.ends.take(list(assignment.unseen))
    return sorted({str(made[end].feature) for end in set(ends.tolist())})


def kinds_asked(tree: Node, feature: str) -> set[str | None]:
    """Name the kinds of value that a tree's questions about a feature name. Numbers are one."""
    asked = (condition for one in splits_by_feature(tree)[feature] for condition in one.question)
    return {_kind(value) for condition in asked for value in named_by(condition)}


def _kind(value: object) -> str | None:
    return None if type(value) is Unusable else scale_of(bare(value)) or kind_of(bare(value))


def warn_of_wrong_kinds(tree: Node, columns: Mapping[str, Iterable[object]]) -> None:
    """Warn once, naming the columns whose `usable` values are all of a kind that is not tested."""
    faults = []
    for name, values in columns.items():
        asked = kinds_asked(tree, name)
        first = list(islice((value for value in values if value is not None), _GLANCE))
        held = {*map(_kind, first), *("date" for value in first if day_of(value))}
        if first and asked and asked.isdisjoint(held):
            kind, wanted = _kind(first[0]) or "unsupported", " or ".join(sorted(map(repr, asked)))
            faults.append(f"{describe(name)} is of the kind {kind!r}, not {wanted}")
    if faults:
        warn(
            f"The column {'; the column '.join(faults)}. Rows that are asked about it get a"
            " fallback. Convert the column to the kind that the tree was trained on."
        )
