"""The options that say how a file is read."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any, Final

from attrs import evolve, field, fields, frozen

from foldtree._core.checks import one_of, switch
from foldtree._core.errors import DataError, Option, describe
from foldtree._data.csv.literals import CODE, PLAIN, DecimalMark

MISSING: Final = ("NA", "N/A", "NaN", "null", "?")
_SURROGATE: Final = re.compile("[\ud800-\udfff]")  # No decoded file holds one.


def texts(option: str, given: object) -> tuple[str, ...]:
    """Give an option that lists text as a tuple, or refuse it."""
    listed = _listed(given)
    strings = tuple(one for one in listed if isinstance(one, str) and not _SURROGATE.search(one))
    if len(strings) < len(listed):
        raise DataError(Option(option), f" must be a list of strings, not {describe(given)}.")
    return strings


def _listed(given: object) -> tuple[object, ...]:
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def _names(given: Iterable[str] | None) -> tuple[str, ...] | None:
    return None if given is None else texts("columns", given)


def _markers(given: Iterable[str] | None) -> tuple[str, ...] | None:
    return None if given is None else texts("missing", given)


def _lines(given: int | Iterable[int] | None) -> tuple[int, ...]:
    listed = () if given is None else _listed(given)
    if len(lines := tuple(one for one in listed if type(one) is int and one > 0)) < len(listed):
        rule = " must be the number of a line, counted from 1, or a list of them"
        raise DataError(Option("header"), f"{rule}, not {describe(given)}.")
    return lines


@frozen(kw_only=True)
class ReadingOptions:
    """How to read a file, in values that JSON can hold. What is left out is found from the file."""

    encoding: str | None = None
    separator: str | None = None
    header: tuple[int, ...] = field(default=(), converter=_lines)
    """The lines of the header. The first of them names the columns."""
    columns: tuple[str, ...] | None = field(default=None, converter=_names)
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] | None = field(default=None, converter=_markers)
    merge_case: bool = True

    def __attrs_post_init__(self) -> None:
        if (given := self.separator) is not None and (
            not isinstance(given, str)
            or len(given) != 1
            or given in '"\r\n\0'
            or _SURROGATE.match(given)
        ):
            rule = " must be one character, and no quote or line end"
            raise DataError(Option("separator"), f"{rule}, not {describe(given)}.")
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, TypeError, ValueError):
            rule = " must name a text encoding, such as cp1251"
            raise DataError(Option("encoding"), f"{rule}, not {describe(self.encoding)}.") from None
        if self.decimal is not None:
            one_of("decimal", self.decimal, (".", ","))
        if self.day_first is not None:
            switch("day_first", self.day_first)
        switch("merge_case", self.merge_case)

    def after(self, earlier: "ReadingOptions") -> "ReadingOptions":
        """Take over from an earlier file the options that no file can show for itself."""
        inherits = self.missing is None and earlier.missing != MISSING
        missing = earlier.missing if inherits else self.missing
        return evolve(self, missing=missing, merge_case=self.merge_case and earlier.merge_case)

    def unusual(self) -> dict[str, object]:
        """Give the options that differ from those of a plain file, for a tree's settings."""
        usual: dict[str, object] = {"encoding": "utf_8", "separator": ",", "missing": MISSING}
        usual |= {"decimal": "."} if self.separator in (None, ",") else {}
        given = ((one, getattr(self, one.name)) for one in fields(ReadingOptions))
        return {one.name: to for one, to in given if to not in (one.default, usual.get(one.name))}

    @property
    def markers(self) -> tuple[str, ...]:
        """The cells that mean no value."""
        return MISSING if self.missing is None else self.missing

    @cached_property
    def blanks(self) -> frozenset[str]:
        """Every spelling of every missing marker, and the blank cell."""
        markers = {one.strip() for one in self.markers}
        recased = {case(one) for one in markers for case in (str.upper, str.lower, str.capitalize)}
        return frozenset({"", *markers, *(recased - {"Na", "Nan"})})  # Sodium, and a name.

    @cached_property
    def blank_numbers(self) -> frozenset[object]:
        """The markers that are numbers, which are missing however they are spelt."""
        texts = (one.replace(",", ".") if self.decimal == "," else one for one in self.blanks)
        numerals = [one for one in texts if PLAIN.fullmatch(one) and not CODE.fullmatch(one)]
        return frozenset(make(one) for one in numerals for make in (float, Decimal))


UNSTATED: Final = ReadingOptions()


def earlier_options(reading: Mapping[str, Any]) -> ReadingOptions:
    """Read back what `unusual` gave, among a tree's other settings for reading."""
    names = (one.name for one in fields(ReadingOptions))
    return ReadingOptions(**{name: reading[name] for name in names if name in reading})
