"""The options that commands share, and the reading of DATA."""

import csv
import os
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Annotated, Any, Final, NamedTuple, TypeAlias, cast

import numpy as np
from attrs import evolve, frozen
from cyclopts import Group, Parameter, Token

import foldtree
from foldtree import regression
from foldtree._core.display import show_name
from foldtree._core.errors import DataError, describe
from foldtree._core.labels import checked_probability, labels_of
from foldtree._core.settings import NO_SETTINGS, Settings
from foldtree._core.tree import Node
from foldtree._data.csv.delimited import sheet_of
from foldtree._data.csv.known import read_like
from foldtree._data.csv.literals import DecimalMark
from foldtree._data.csv.options import ReadingOptions, earlier_options
from foldtree._data.csv.sheet import Sheet
from foldtree._data.csv.sources import content_of
from foldtree._data.labels import matching
from foldtree._data.parquet import PARQUET, Declared, is_parquet, parquet_sheet, parquet_table
from foldtree._data.scans import SAMPLE_SIZE
from foldtree._data.sources import Batches, Table, source_of
from foldtree._data.workbooks import WORKBOOKS, workbook_sheet
from foldtree._store.files import holds_only_a_model

_SEPARATORS: Final = {"tab": "\t", "\\t": "\t", "space": " "}


def _whole(_: object, tokens: Sequence[Token]) -> int:
    # The default conversion would round 2.5 without a word.
    try:
        return int(tokens[0].value)
    except ValueError:
        raise ValueError(f"Give a whole number, not {describe(tokens[0].value)}.") from None


WHOLE: Final = Parameter(converter=_whole)

Data: TypeAlias = Annotated[
    str, Parameter(help="A CSV file, Parquet file or folder, workbook, or - for standard input.")
]
Model: TypeAlias = Annotated[str, Parameter(help="A model file, as learn --out writes.")]
Label: TypeAlias = Annotated[
    str | None, Parameter(help="The column that holds what is predicted, if no model names it.")
]
Weight: TypeAlias = Annotated[
    str | None, Parameter(help="A column that says how many rows each line stands for.")
]
Skip: TypeAlias = Annotated[
    bool, Parameter(help="Leave out the rows with no label, and say how many.")
]
Out: TypeAlias = Annotated[str | None, Parameter(help="The model file to write.")]
Json: TypeAlias = Annotated[bool, Parameter(help="Print JSON, for another program to read.")]


class Stream(NamedTuple):
    """A Parquet table, whose batches are read as sheets."""

    source: Batches
    options: ReadingOptions

    def sheet(self, table: Table, first: int = 0) -> tuple[Sheet, Declared]:
        """Make a sheet of a batch that comes after so many rows."""
        return parquet_sheet(table, self.source.name, self.options, first)

    @property
    def header(self) -> Sheet:
        """A sheet in which to look up the names of the columns. It has no cells."""
        return evolve(self.sheet(self.source.schema().empty_table())[0], lines=np.ones(1, np.intp))


@Parameter(name="*", group=Group("Reading DATA", sort_key=1))
@frozen(kw_only=True)
class ReadingFlags:
    """How to read a file, where its own cells don't say."""

    encoding: str | None = None
    """The encoding of a text file that is not UTF-8, such as cp1251."""
    header: tuple[str, ...] = ()
    """The line of the header, from 1. With 1,2 the second is left out."""
    columns: tuple[str, ...] = ()
    """Names for a file with no header, with commas between."""
    separator: str | None = None
    """The character between cells, or tab or space."""
    decimal: Annotated[DecimalMark | None, Parameter(show_choices=False)] = None
    """The decimal mark: a point or a comma."""
    day_first: Annotated[bool | None, Parameter(negative="--month-first")] = None
    """How to read a date such as 01/02/2024."""
    missing: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = ()
    """Cells that mean no value, in place of NA,N/A,NaN,null,? A blank always does."""
    keep_case: bool = False
    """Keep apart values that differ only in case."""
    sheet: str | None = None
    """Which sheet of a workbook to read, if not the first."""

    def read(
        self,
        data: str,
        expected: Collection[str],
        *,
        like: Settings = NO_SETTINGS,
        keeps_empty: bool = False,
    ) -> tuple[Sheet, Declared]:
        """Read a path or `-`. The header is the row with the `expected` names.

        `like` says how a tree's own file was read, which settles what flags and cells leave open.
        """
        earlier, options = earlier_options(like.reading), self._options()
        if data == "-" and (sys.stdin is None or sys.stdin.isatty()):
            raise DataError("DATA is -, but nothing is piped in. Pipe a table, or name a file.")
        if data != "-" and os.path.isdir(data):
            content: str | bytes = os.path.abspath(data)
            name = show_name(data)
        else:
            content, name = content_of(sys.stdin.buffer if data == "-" else data)
        if isinstance(content, bytes) and content.startswith(WORKBOOKS):
            kept = cast("str | None", like.reading.get("sheet"))  # As learn wrote it.
            sheet = self.sheet or kept
            cut: Callable[..., Sheet] = partial(workbook_sheet, content, name, sheet)
        elif self.sheet is not None:
            raise DataError(f"--sheet is only for a workbook, and {name} is none. Leave it out.")
        elif isinstance(content, str) or (content.startswith(PARQUET) and b"\0" in content):
            if options.header or options.columns:
                raise DataError(f"{name} names its own columns. Leave out --header and --columns.")
            return parquet_sheet(parquet_table(content, name), name, options.after(earlier))
        else:
            cut = partial(sheet_of, content, name)
        return cut(options, expected=expected, earlier=earlier, keeps_empty=keeps_empty), Declared()

    def streamed(self, data: str, like: Settings, most_rows: int = SAMPLE_SIZE) -> Stream | None:
        """Open a Parquet file or folder of more than so many rows, to be read in batches."""
        options = self._options()
        if options.header or options.columns or self.sheet or data == "-" or not is_parquet(data):
            return None
        stream = Stream(source_of(data), options.after(earlier_options(like.reading)))
        return stream if (stream.source.size() or 0) > most_rows else None

    def _options(self) -> ReadingOptions:
        if not all(map(str.isdecimal, lines := listed(self.header))):
            raise DataError(f"--header takes numbers of lines, not {describe(','.join(lines))}.")
        return ReadingOptions(
            encoding=self.encoding,
            header=list(map(int, lines)),
            columns=listed(self.columns) if self.columns else None,
            separator=_SEPARATORS.get(self.separator or "", self.separator),
            decimal=self.decimal,
            day_first=self.day_first,
            missing=listed(self.missing) if self.missing else None,
            merge_case=not self.keep_case,
        )


AS_FOUND: Final = ReadingFlags()


def listed(given: Iterable[str], names: Collection[str] = ()) -> tuple[str, ...]:
    """Split each use of an option at its commas, unless it is one of `names` as it stands.

    >>> listed(["a, b", '"c,d"', "e,f"], names=["e,f"])
    ('a', 'b', 'c,d', 'e,f')
    """
    items: list[str] = []
    for text in given:
        rows = [[text]] if text in names else csv.reader(text.splitlines(), skipinitialspace=True)
        items += (item for row in rows for item in row)
    return tuple(items)


def share_of(tree: Node, label: str | None) -> object:
    """Give the label of a tree that `--probability` names, if it was given."""
    if label is None or not labels_of(tree):
        return checked_probability(tree, label)
    return checked_probability(tree, read_like([label], labels_of(tree), "--probability")[0])


def check_destination(
    out: str | None,
    noun: str = "model",
    example: str = "model.json",
    is_replaceable: Callable[[str], bool] = holds_only_a_model,
) -> None:
    """Refuse, before the work starts, a path that can't be written or that holds other data."""
    if out is None:
        return
    name = show_name(out)
    if out == "-":
        raise DataError("--out needs a file, since standard output is written without it.")
    if os.path.isdir(out or "."):
        raise DataError(f"--out names {name}, which is a folder. Name a file, such as {example}.")
    if not os.path.isdir(os.path.dirname(out) or "."):
        raise DataError(f"--out names {name}, whose folder does not exist. Make it first.")
    if os.path.isfile(out) and not is_replaceable(out):
        raise DataError(
            f"--out names {name}, which exists and is not a {noun}. Name another, or delete it."
        )


def functions_for(tree: Node) -> Any:
    """Give the module whose functions take a tree. The two mirror each other by name."""
    return foldtree if labels_of(tree) else regression


def label_column(given: str | None, kept: Settings) -> str:
    """Give the column that `--label` names, or else the one that a model was trained on."""
    if (name := kept.label if given is None else given) is None:
        raise DataError(
            "Name the column to predict with --label COLUMN. See foldtree learn --help."
        )
    return name


def skips_unlabelled(given: bool, kept: Settings) -> bool:
    """Say whether the flag, or else the model's own training, leaves out rows with no label."""
    return given or "skip_unlabelled" in kept.reading


def weight_column(
    given: str | None, kept: Settings, sheet: Sheet, *, is_needed: bool
) -> str | None:
    """Do the same for `--weight`. Where counts depend on it, the model's column must be there."""
    if given is not None or kept.weight is None or matching(kept.weight, sheet.columns):
        return (kept.weight if given is None else given) or None
    if is_needed:
        raise DataError(
            f"The model's rows were weighed by the column {describe(kept.weight)}, which"
            f" {sheet.source} lacks. Pass --weight COLUMN, or --weight '' if each line is one row."
        )
    return None
