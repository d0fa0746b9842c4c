"""Numbers, dates and words as people write them in one cell, whatever the locale."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Final, Literal, TypeAlias

import msgspec

DecimalMark: TypeAlias = Literal[".", ","]

PADDING: Final = " \t\n\r\f\v\0\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"
TRUTH: Final = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}

_FULL_WIDTH: Final = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_AS_TYPED: Final = _FULL_WIDTH | str.maketrans("‘’“”–", "''\"\"-")


def cleaned(cell: str) -> str:
    """Drop a cell's padding, and spell each accent in one way."""
    return unicodedata.normalize("NFC", cell.strip(PADDING))


def folded(cell: str) -> str:
    """Spell text without its case, or what else depends on the keyboard that typed it.

    >>> folded("Bob’s  ＢＡＲ")
    "bob's bar"
    """
    return " ".join((cell if cell.isascii() else cell.translate(_AS_TYPED)).casefold().split())


# The bounds on length keep `int` and `Decimal` quick, and within their own limits.
_EXPONENT: Final = r"(?:[eE][-+]?[0-9]{1,3})?"
PLAIN: Final = re.compile(rf"-?[0-9]{{1,300}}(?:\.[0-9]+)?{_EXPONENT}")
CODE: Final = re.compile(r"[-+]?0[0-9]+")
UNIT: Final = re.compile("[$€£¥₹%]")
COULD_BE_NUMBER: Final = re.compile(r"[^a-df-zA-DF-Z]*+\Z|\W*[iI][nN][fF]")

_LOOKALIKES: Final = str.maketrans(
    "０１２３４５６７８９．，－−–\u00a0\u2009\u202f’", "0123456789.,---   '"
)
_WITH_UNIT: Final = re.compile(r"([-+(]?)[$€£¥₹] ?(.+)|(.+?) ?[$€£¥₹%](\)?)")


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?P<group>[{group} '])[0-9]{{3}}(?:(?P=group)[0-9]{{3}}){{0,9}}"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2}){1,9},[0-9]{3}" * (group == ",")
    whole = rf"(?:[0-9]{{1,300}}|{grouped}{lakhs})"
    return re.compile(rf"[-+]?(?:(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT})")


_GRAMMARS: Final = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PLAIN: Final = {".": str.maketrans("", "", ", '+"), ",": str.maketrans(",", ".", ". '+")}
_INFINITY: Final = re.compile("[-+]?inf(?:inity)?", re.IGNORECASE | re.ASCII)


def numeral(cell: str, mark: DecimalMark) -> str | None:
    """Respell a number as Python reads it, or give `None` if the cell is no number.

    >>> numeral("1.234,5 €", ","), numeral("(12.5%)", "."), numeral("1,5", ".")
    ('1234.5', '-0.125', None)
    """
    if len(cell) > 1000:
        return None
    cell = cell if cell.isascii() else cell.translate(_LOOKALIKES)
    is_percentage = "%" in cell
    if bare := _WITH_UNIT.fullmatch(cell):
        cell = "".join(bare.groups(""))
    if cell.startswith("(") and cell.endswith(")"):
        cell = f"-{cell[1:-1]}"
    elif cell.endswith("-"):
        cell = f"-{cell[:-1]}"
    if not _GRAMMARS[mark].fullmatch(cell):
        return cell if _INFINITY.fullmatch(cell) else None
    plain = cell.translate(_TO_PLAIN[mark])
    if is_percentage:  # A spreadsheet saves 0.25 as 25% once the cell has that format.
        digits, _, exponent = plain.lower().partition("e")
        return str(Decimal(f"{digits}e{int(exponent or 0) - 2}"))
    return plain


def numbers_of(numerals: Sequence[str]) -> list[int] | list[float] | list[Decimal]:
    """Give ints if all are, else floats, unless floats would run two of the numbers together.

    >>> numbers_of(["1", "2"]), numbers_of(["1", "2.5"]), numbers_of(["1e999"])
    ([1, 2], [1.0, 2.5], [Decimal('1E+999')])
    """
    try:
        return list(map(int, numerals))
    except ValueError:
        floats = list(map(float, numerals))
    # With these added, a number that overflows or vanishes also runs into another.
    edges = ["0", "inf", "-inf"]
    distinct = {*floats, 0.0, math.inf, -math.inf}
    if len(distinct) == len({*numerals, *edges}):
        return floats
    exact = list(map(Decimal, numerals))
    return floats if len(distinct) == len({*exact, *map(Decimal, edges)}) else exact


def number_of(numeral: str, classes: Collection[type]) -> object:
    """Make a number in the class that suits it best among these, or else an exact one."""
    if int in classes and (exact := Decimal(numeral)).is_finite() and exact == int(exact):
        return int(exact)
    if Decimal in classes or float not in classes:
        return Decimal(numeral)
    return float(numeral)


_MONTH_NAMES: Final = (
    "january february march april may june july august september october november december"
)
_MONTHS: Final = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, 9)
}
_CLOCK: Final = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d{1,9})?)?)"
    r" ?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
FIRST_YEAR: Final = 1940
"""The start of the hundred years that two digits stand for. It suits births and recent events."""
_YEAR: Final = r"(?P<year>\d{4}|\d\d)"
_FORMS: Final = [
    re.compile(form + _CLOCK, re.ASCII | re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        rf"(?P<first>\d\d?)/(?P<second>\d\d?)/{_YEAR}",
        r"(?P<first>\d\d?)-(?P<second>\d\d?)-(?P<year>\d{4})",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        rf"(?P<day>\d\d)\.(?P<month>\d\d)\.{_YEAR}",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?P<month>[a-z]{{3,9}})[.,]?[- ]{_YEAR}",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    )
]
COULD_BE_DATE: Final = re.compile(r"[0-9]{1,4}+[-/. snrtSNRT]|[a-zA-Z]{3,9}+\.? [0-9]")
_TIME: Final = re.compile(_CLOCK, re.ASCII | re.IGNORECASE)
_DURATION: Final = re.compile(
    r"(?:(-?\d{1,9}) days?,? ?)?(?:([-+]?)(\d{1,9}):(\d\d)(?::(\d\d(?:\.\d+)?))?)?", re.ASCII
)


def moment(cell: str, day_first: bool) -> date | None:
    """Read a date, or a date with a time, or give `None` if the cell is neither.

    >>> moment("1/2/2024", day_first=True), moment("Jan 31, 2024 1:05 PM", day_first=True)
    (datetime.date(2024, 2, 1), datetime.datetime(2024, 1, 31, 13, 5))
    """
    if (parts := _parts(cell)) is None:
        return None
    if "first" in parts:
        pair = parts["first"], parts["second"]
        parts["day"], parts["month"] = pair if day_first else pair[::-1]
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= FIRST_YEAR % 100 else 2000
    try:
        month = _MONTHS.get(parts["month"].lower()) or int(parts["month"])
        day = date(year, month, int(parts["day"]))
        if not parts["hour"]:
            return day
        both = datetime.combine(day, _clock(parts))
        return both.astimezone(UTC) if both.tzinfo else both
    except (ValueError, OverflowError):
        return None


def has_short_year(cell: str) -> bool:
    """Say whether a date leaves out its century."""
    return (parts := _parts(cell)) is not None and len(parts["year"]) == 2


def _parts(cell: str) -> dict[str, str] | None:
    if COULD_BE_DATE.match(cell):
        for form in _FORMS:
            if match := form.fullmatch(cell):
                return match.groupdict("")
    return None


def _clock(parts: dict[str, str]) -> time:
    hour = int(parts["hour"])
    if parts["half"] and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"].upper() == "PM")
    if hour > 23:  # Python 3.14 would read 24:00 as the start of the same day.
        raise ValueError(hour)
    zone = parts["zone"].upper().replace("UTC", "Z")
    return time.fromisoformat(f"{hour:02}{parts['rest']}{zone}")


def value_of(cell: str, cls: type) -> object:
    """Read a class that no column is taken for unasked, or give `None` if the cell is no such.

    >>> value_of("1:05 PM", time), value_of("1 day, 0:00:05", timedelta)
    (datetime.time(13, 5), datetime.timedelta(days=1, seconds=5))
    """
    try:
        if cls is time and (clock := _TIME.fullmatch(f" {cell}")):
            return _clock(clock.groupdict(""))
        if cls is timedelta and (span := _DURATION.fullmatch(cell)):
            days, sign, hours, minutes, seconds = span.groups("0")
            rest = timedelta(0, float(seconds), minutes=int(minutes), hours=int(hours))
            return timedelta(int(days)) + (-rest if sign == "-" else rest)
        return msgspec.convert(cell, cls, dec_hook=lambda made, text: made(text))
    except (msgspec.ValidationError, ValueError, TypeError, OverflowError):
        return None


_FORMULA: Final = re.compile(r"[\t\r]|\s*[=@＝＠]|\s*[-+－＋].", re.DOTALL)
_SIGNED: Final = re.compile(r"[-+][.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?%?")


def inert(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula.

    >>> inert("=1+1"), inert("-1+1"), inert("-$1.50"), inert("-")
    ("'=1+1", "'-1+1", '-$1.50', '-')
    """
    if not _FORMULA.match(cell) or _SIGNED.fullmatch(cell):
        return cell
    return cell if numeral(cell, ".") or numeral(cell, ",") else f"'{cell}"
