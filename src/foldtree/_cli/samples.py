"""DATA as a saved model needs it: in the kinds and spellings that it knows, whole or in batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from attrs import frozen

import foldtree as ft
from foldtree._cli.options import (
    ReadingFlags,
    Stream,
    label_column,
    skips_unlabelled,
    weight_column,
)
from foldtree._cli.terminal import progress_bar
from foldtree._core.errors import DataError, describe, suggest
from foldtree._core.labels import labels_of
from foldtree._core.settings import Settings
from foldtree._core.tree import Node
from foldtree._data.annotations import ANYTHING, Allowed
from foldtree._data.columns import Column, Columns, columns_of, dataset_of
from foldtree._data.csv.known import known_features, known_labels, known_rows, known_values
from foldtree._data.csv.read import labelled_sheet, targets_in, weights_in
from foldtree._data.csv.sheet import Sheet
from foldtree._data.csv.values import categories_in, column_in, numbers_in
from foldtree._data.labels import column_named, matching
from foldtree._data.scans import Scan
from foldtree._data.sources import Table
from foldtree._targets.outcomes import exposure_of


@frozen
class Wanted:
    """What a command wants of DATA, besides the features that its trees ask about."""

    label: str | None = None
    weight: str | None = None
    skips: bool = False
    is_labelled: bool = True
    counts: bool = False
    """Whether the rows' counts will be relied on, so that no column may be absent."""
    by: str | None = None


@contextmanager
def samples_for(tree: Node, data: str, wanted: Wanted, reading: ReadingFlags) -> Iterator[Any]:
    """Give samples or rows. Those of a large Parquet table are a scan, with a progress bar."""
    if (stream := reading.streamed(data, ft.settings(tree))) is None:
        table = table_for([tree], sheet_for([tree], data, wanted, reading), wanted)
        yield dataset_of(table) if wanted.is_labelled else table.each_record()
        return
    with progress_bar() as show:
        yield scan_for(tree, stream, wanted, partial(show, "Reading"))


def sheet_for(trees: Sequence[Node], data: str, wanted: Wanted, reading: ReadingFlags) -> Sheet:
    """Read all of DATA, as the last tree's own file was read."""
    kept = ft.settings(trees[-1])
    label = [label_column(wanted.label, kept)] if wanted.is_labelled else []
    return reading.read(data, [*label, *known_values(trees)], like=kept)[0]


def scan_for(
    tree: Node, stream: Stream, wanted: Wanted, progress: Callable[[float], object]
) -> Scan:
    """Give a scan whose batches are read as `table_for` reads a sheet."""
    kept, label, weight = ft.settings(tree), None, None
    if wanted.is_labelled:
        label, weight = _targets(kept, stream.header, wanted)
    skips = wanted.is_labelled and skips_unlabelled(wanted.skips, kept)

    def convert(table: Table, first: int) -> Columns:
        return table_for([tree], stream.sheet(table, first)[0], wanted)

    return Scan(
        stream.source, Settings(label=label, weight=weight), convert, skips=skips, progress=progress
    )


def _targets(kept: Settings, sheet: Sheet, wanted: Wanted) -> tuple[str, str | None]:
    weight = weight_column(wanted.weight, kept, sheet, is_needed=wanted.counts)
    return targets_in(sheet, label_column(wanted.label, kept), weight)


def table_for(trees: Sequence[Node], sheet: Sheet, wanted: Wanted) -> Columns:
    """Type the columns that some trees need. The last tree's settings name the label."""
    known, kept = known_values(trees), ft.settings(tree := trees[-1])
    targets = _targets(kept, sheet, wanted) if wanted.is_labelled else None
    for name in (name for name in known if wanted.counts and not matching(name, sheet.columns)):
        raise DataError(
            f"The model asks about {describe(name)}, which {sheet.source} lacks. If the column was"
            f" renamed, give it that name again. {suggest(name, sheet.columns)}"
        )
    if targets is None:
        sheet.check_has_rows()
        return columns_of(known_rows(sheet, known))
    label, weight = targets
    classes, skips = labels_of(tree), skips_unlabelled(wanted.skips, kept)
    sheet = labelled_sheet(sheet, label, Allowed(choices=classes), skips)
    features = known_features(sheet, known)

    def named(name: str, option: str) -> str:
        return column_named(name, sheet.columns, option=option, source=sheet.source)

    for per in (one for one in map(exposure_of, trees) if isinstance(one, str)):
        features[per] = numbers_in(sheet, named(per, "The model"))
    if wanted.by is not None and wanted.by not in features:
        features[wanted.by] = categories_in(sheet, named(wanted.by, "by"), may_be_amounts=False)
    labels: Column
    if classes:
        labels = known_labels(sheet, label, classes)
    else:  # Events may be true or false.
        labels = (
            column_in(sheet, label, ANYTHING) if exposure_of(tree) else numbers_in(sheet, label)
        )
    origin = Settings(label=label, weight=weight)
    return Columns(features, labels, weights_in(sheet, weight), origin=origin)
