"""Following every path of an ordinary function of a record.

The function runs on a stand-in. Each comparison of a feature with a constant is a question, and the
function runs again for each answer that some value of the feature's class could give.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal, InvalidOperation
from enum import Enum
from typing import Any, Final, NamedTuple, NoReturn, final

from foldtree._core.checks import check_callable
from foldtree._core.conditions import Between, Condition, OneOf, between
from foldtree._core.errors import DataError, describe
from foldtree._core.regions import scale_of
from foldtree._core.values import kind_of, plain
from foldtree._inspect.domains import Domain, Known, Schema, Values, picks
from foldtree._inspect.stand_ins import ValueStandIn, record_stand_in, unseen_call

MAX_PATHS: Final = 10_000
MAX_STEPS: Final = 1_000
"""The most features read and comparisons made on one path."""
MAX_TOTAL_STEPS: Final = 200_000

_REMEDY: Final = "Only compare features with constants. Give anything else a field of its own."
_CONSTANTS: Final = ("builtins", "datetime", "decimal", "uuid")
"""The modules whose values compare as a tree compares them."""


class Step(NamedTuple):
    """A reading of a feature or a comparison, and what its answer leaves that feature to be."""

    asked: object
    domain: Domain
    values: Values
    answer: bool
    is_fork: bool


class Path(NamedTuple):
    """One way through a function."""

    forks: Sequence[Step]
    known: Known
    result: Any


class _Lost(BaseException):
    """Ends a run. It is no `Exception`, so that the function is unlikely to catch it."""


@final
class Traced:
    """A function of a record and of further plain arguments. `noun` is what errors call it."""

    def __init__(self, function: Callable[..., object], schema: Schema, noun: str) -> None:
        check_callable(noun, function)
        self.function, self.schema, self.noun = function, schema, noun
        self.answers: dict[object, tuple[object, Sequence[Step]]] = {}
        """The answers to each question so far, beside the values whose `id` is in its key."""
        if hidden := unseen_call(function):
            raise self.lost(f"it calls {hidden}", "Use isinstance or match.")

    def lost(self, cause: str, remedy: str = _REMEDY) -> DataError:
        """Make the error for a function that can't be followed."""
        return DataError(f"The {self.noun} can't be followed: {cause}. {remedy}")

    def paths(self, known: Known, *more: object, read: Callable[[Any], object]) -> list[Path]:
        """Give every path that some record can take, with what `read` makes of its result."""
        found: list[Path] = []
        scripts: list[list[Step]] = [[]]
        steps = 0
        while scripts:
            if len(found) + len(scripts) > MAX_PATHS or steps > MAX_TOTAL_STEPS:
                cause = f"it has over {MAX_PATHS:,} paths, or {MAX_TOTAL_STEPS:,} questions on them"
                raise self.lost(cause, "Divide it into smaller ones.")
            run, failure = _Run(self, known, scripts.pop(), scripts), None
            try:
                result = self.function(record_stand_in(self.schema, run), *more)
                result = read(result)
                if type(result) is ValueStandIn:
                    run.refuse("a result", object.__getattribute__(result, "domain").name)
            except (_Lost, Exception) as error:
                failure = error
            steps += len(run.steps)
            if run.fault is not None:  # Even if the function caught the first sign of it.
                raise run.fault
            if failure is None:
                found.append(Path([one for one in run.steps if one.is_fork], run.known, result))
            elif not _compares_nan(failure, run.known):
                self.called(next(self.records(run.known))[0], *more)
                last = f" after it read {describe(run.steps[-1].domain.name)}" if run.steps else ""
                raise self.lost(f"{describe(str(failure), 200)}{last}") from failure
        return found

    def records(self, known: Known) -> Iterator[tuple[object, bool]]:
        """Yield records from a region, and whether each is real. Its class may refuse a value."""
        for pick in picks(self.schema, known):
            try:
                record, is_real = self.schema.made(pick, known), True
            except Exception:  # The class's own validators may raise anything.
                record, is_real = record_stand_in(self.schema, _Picked(self, pick)), False
            yield record, is_real

    def called(self, record: object, *more: object) -> object:
        """Call the function on a record from `records`."""
        try:
            return self.function(record, *more)
        except Exception as error:
            raise DataError(
                f"The {self.noun} raises {describe(error, 200)} for {self.shown(record)}, which the"
                f" class allows. Make it answer for every {self.schema.cls.__name__}."
            ) from error

    def shown(self, record: object) -> str:
        """Word a record from `records`."""
        if type(record).__module__ != record_stand_in.__module__:
            return describe(record, 400)
        pick = object.__getattribute__(record, "tracer").read
        return describe({one.name: pick(one) for one in self.schema.domains.values()}, 400)


def _compares_nan(failure: BaseException, known: Known) -> bool:
    """A Decimal NaN has no order, so a claim that compares one says nothing about it."""
    alone = (one.choices[0] for one in known.values() if one.others is None)
    return isinstance(failure, InvalidOperation) and any(type(one) is Decimal for one in alone)


class _Picked(NamedTuple):
    """Gives real values to a stand-in, for a record that its class would not make."""

    traced: Traced
    read: Callable[[Domain], object]

    def compare(self, domain: Domain, sign: str, constant: object) -> bool:
        self.refuse(sign, domain.name)  # Real values compare themselves.

    def refuse(self, operation: str, name: str) -> NoReturn:
        raise self.traced.lost(f"it uses {operation} on {describe(name)}")


@final
class _Run:
    """One call. It answers by a script, and then leaves a script for each answer not given."""

    def __init__(
        self, traced: Traced, known: Known, script: list[Step], scripts: list[list[Step]]
    ) -> None:
        self.known, self.steps = dict(known), list[Step]()
        self.fault: DataError | None = None
        self._traced, self._script, self._scripts = traced, script, scripts
        self._read: dict[str, object] = {}

    def refuse(self, operation: str, name: str) -> NoReturn:
        self._fail(self._traced.lost(f"it uses {operation} on {describe(name)}"))

    def _fail(self, fault: DataError) -> NoReturn:
        self.fault = self.fault or fault
        raise _Lost

    def read(self, domain: Domain) -> object:
        def answers() -> list[tuple[Values, bool]]:
            choices, others = self.known.get(domain.name, domain.whole)
            if not choices and others is None:
                kind = f"{describe(domain.name)}, whose type is {domain.declared.allowed}"
                self._fail(self._traced.lost(f"it reads {kind}", "Give that field one plain type."))
            parts = [Values((), others)] * bool(others) + [Values((one,)) for one in choices]
            return [(one, True) for one in parts]

        if domain.name not in self._read:
            choices = self._decided(None, domain, answers).values.choices
            self._read[domain.name] = choices[0] if choices else ValueStandIn(domain, self)
        return self._read[domain.name]

    def compare(self, domain: Domain, sign: str, constant: object) -> bool:
        def answers() -> list[tuple[Values, bool]]:
            values = self.known[domain.name]
            if (bound := self._bound(domain, sign, constant)) is None:
                return [(values, False)]
            parts = (
                domain.narrowed(values.others, one) for one in _question(domain.name, sign, bound)
            )
            found = [(Values((), one), not at) for at, one in enumerate(parts) if one]
            return found if found[1:] else [(values, found[0][1])]

        is_simple = type(constant).__module__ in _CONSTANTS and kind_of(constant)
        asked = constant if is_simple else self._bound(domain, sign, constant)
        return self._decided((sign, asked if asked == asked else None), domain, answers).answer

    def _bound(self, domain: Domain, sign: str, constant: Any) -> Any:
        """Give a constant as a value of the feature's class, or `None` if the answer is no."""
        if isinstance(constant, Enum) and type(constant).__eq__ in _PLAIN_EQUALS:
            constant = constant.value if isinstance(constant, str | int | float) else None
        is_numpy = type(constant).__name__ in ("int64", "float64")
        value: Any = plain(constant) if is_numpy or type(constant).__module__ in _CONSTANTS else ()
        if value is None and (sign == "==" or isinstance(constant, float)):
            return None
        if kind_of(value) and sign == "==" and not domain.takes(value):
            return None
        if not kind_of(value) or not domain.takes(value) or not (sign == "==" or scale_of(value)):
            self.refuse(f"{sign} {describe(constant)}", domain.name)
        if scale_of(value) == "number" and (type(value) is bool or domain.cls is not int):
            own = domain.cls(Decimal(value))
            return own if own == value else value
        return value

    def _decided(
        self, asked: object, domain: Domain, answers: Callable[[], list[tuple[Values, bool]]]
    ) -> Step:
        if (at := len(self.steps)) < len(self._script):
            if (step := self._script[at])[:2] != (asked, domain):
                self._fail(self._traced.lost("it asks other things on each call", "Make it pure."))
        elif at == MAX_STEPS:
            cause = (
                f"one path asks over {MAX_STEPS:,} questions, the last of {describe(domain.name)}"
            )
            self._fail(self._traced.lost(cause, "Divide it into smaller ones."))
        else:
            key = asked, domain, id(values := self.known.get(domain.name))
            if key not in self._traced.answers:
                found = answers()
                steps = [Step(asked, domain, *one, len(found) > 1) for one in found]
                self._traced.answers[key] = values, steps
            step, *others = self._traced.answers[key][1]
            self._scripts += ([*self.steps, one] for one in reversed(others))
        self.steps.append(step)
        self.known[domain.name] = step.values
        return step


_PLAIN_EQUALS: Final = [vars(cls)["__eq__"] for cls in (object, str, int, float)]


def _question(name: str, sign: str, bound: Any) -> tuple[Condition, Condition]:
    """Give the values for which a comparison holds, and then the others."""
    if sign == "==":
        return OneOf(name, [bound]), Between(name, excluding=[bound])
    cut = bound, sign in ("<=", ">")
    low, high = between(name, None, cut), between(name, cut, None)
    return (low, high) if "<" in sign else (high, low)
