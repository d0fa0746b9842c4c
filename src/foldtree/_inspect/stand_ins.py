"""The objects that a traced function is given in place of a record and of its values.

A stand-in answers what a tree could ask, and reports anything else that is done to it.
"""

import dis
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from types import CodeType, FrameType, FunctionType
from typing import Any, Final, NoReturn, Protocol

from foldtree._data.annotations import is_typed_dict
from foldtree._inspect.domains import ABSENT, RECORD, Domain, Schema

COMPARISONS: Final = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}

_ARITHMETIC: Final = "add sub mul truediv floordiv mod divmod pow lshift rshift and or xor matmul"
_OPERATIONS: Final = {
    **{side + name: f"arithmetic ({name})" for name in _ARITHMETIC.split() for side in ("", "r")},
    **{name: f"arithmetic ({name})" for name in ("neg", "pos", "invert", "floor", "ceil", "trunc")},
    **{name: f"{name}()" for name in ("abs", "round", "int", "len", "iter", "str", "repr")},
    "float": "float() or a function of math",
    "index": "a position or a count",
    "format": "formatting",
    "getitem": "indexing",
    "contains": "a search of its text",
}


class Tracer(Protocol):
    """Whoever decides what the stand-ins answer."""

    def read(self, domain: Domain) -> object:
        """Give a real value, `RECORD`, or a `ValueStandIn`."""

    def compare(self, domain: Domain, sign: str, constant: object) -> bool:
        """Say how a feature compares with a constant."""

    def refuse(self, operation: str, name: str) -> NoReturn:
        """End the trace at something that a tree can't do."""


_own: Final = object.__getattribute__


class ValueStandIn:
    """A number, a text or a time that is known only by how it compares.

    It is no subclass of those, or built-in functions would read a value from it unnoticed.
    """

    __slots__ = ("domain", "tracer")
    __array_ufunc__ = None  # A NumPy constant then leaves the comparison to this class.

    def __init__(self, domain: Domain, tracer: Tracer) -> None:
        self.domain, self.tracer = domain, tracer

    def __getattribute__(self, name: str) -> object:
        # A float field may hold an int too, so there `isinstance` has no one answer.
        if name != "__class__" or (cls := _own(self, "domain").cls) is float:
            _refuse(self, "isinstance()" if name == "__class__" else f".{name}")
        return cls

    def __ne__(self, other: object) -> bool:
        return not _compare("==", self, other)

    def __bool__(self) -> bool:
        cls = _own(self, "domain").cls
        return self != cls() if hasattr(cls, "__bool__") or cls is str else True

    def __hash__(self) -> int:
        """Serve `value in {...}`, by asking about each member of the set that the caller names."""
        if (members := _searched(sys._getframe(1))) is None:
            _refuse(self, "a look-up by hash")
        return next((hash(one) for one in sorted(members, key=repr) if self == one), 0)


def _compare(sign: str, value: ValueStandIn, other: object) -> bool:
    domain = _own(value, "domain")
    if type(other) is not ValueStandIn:
        return bool(_own(value, "tracer").compare(domain, sign, other))
    if (its := _own(other, "domain")) is not domain:
        _refuse(value, f"a comparison with the feature {its.name!r}")
    return "=" in sign


def _refuse(value: object, operation: str) -> NoReturn:
    tracer: Tracer = _own(value, "tracer")
    tracer.refuse(operation, _own(value, "domain").name)


for _name, _sign in COMPARISONS.items():
    setattr(ValueStandIn, f"__{_name}__", lambda one, other, sign=_sign: _compare(sign, one, other))
for _name, _words in _OPERATIONS.items():
    setattr(ValueStandIn, f"__{_name}__", lambda one, *_, words=_words: _refuse(one, words))


def _searched(frame: FrameType) -> Any:
    """Give the set or dict after the `in` that a frame is running, if it is a name or a literal."""
    if (load := _loads_before_in(frame.f_code).get(frame.f_lasti)) is None:
        return None
    names = frame.f_globals if load.opname == "LOAD_GLOBAL" else frame.f_locals
    found = load.argval if load.opname == "LOAD_CONST" else names.get(load.argval)
    return found if type(found) in (set, frozenset, dict) else None


@lru_cache(maxsize=64)
def _loads_before_in(code: CodeType) -> Mapping[int, dis.Instruction]:
    steps = list(dis.get_instructions(code))
    loads = ("LOAD_CONST", "LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST", "LOAD_FAST_BORROW")
    return {
        step.offset: load
        for load, step in pairwise(steps)
        if step.opname == "CONTAINS_OP" and not step.is_jump_target and load.opname in loads
    }


def record_stand_in(schema: Schema, tracer: Tracer) -> object:
    """Give a record whose every field is read from a tracer."""
    if is_typed_dict(schema.cls):
        return _MappingStandIn(schema, tracer)
    return (_TupleStandIn if issubclass(schema.cls, tuple) else _RecordStandIn)(schema, tracer)


class _StandIn:
    def __init__(self, schema: Schema, tracer: Tracer) -> None:
        self.schema, self.tracer = schema, tracer

    def __eq__(self, other: object) -> bool:
        return other is not None and _refuse_record(self, "==")

    def __hash__(self) -> int:
        _refuse_record(self, "a look-up by hash, as in a cache,")

    def __repr__(self) -> str:
        _refuse_record(self, "formatting")


def _field(record: _StandIn, name: str) -> object:
    schema, tracer = _own(record, "schema"), _own(record, "tracer")
    value = tracer.read(domain := schema.domains[name])
    return record_stand_in(schema.inner(domain), tracer) if value is RECORD else value


def _refuse_record(record: _StandIn, operation: str) -> NoReturn:
    tracer: Tracer = _own(record, "tracer")
    tracer.refuse(operation, _own(record, "schema").cls.__name__)


class _RecordStandIn(_StandIn):
    def __getattribute__(self, name: str) -> object:
        """Read a field, or run one of the class's own methods or properties on the stand-in."""
        schema = _own(self, "schema")
        if name in schema.domains or name == "__class__":
            return _field(self, name) if name in schema.domains else schema.cls
        member = inspect.getattr_static(schema.cls, name, ABSENT)
        member = property(member.func) if isinstance(member, cached_property) else member
        if isinstance(member, FunctionType | property | classmethod | staticmethod):
            if hidden := unseen_call(getattr(member, "fget", member)):
                _refuse_record(self, hidden)
            return member.__get__(self, schema.cls)
        if member is ABSENT or hasattr(member, "__get__"):
            _refuse_record(self, f".{name}, which is no field,")
        return member

    def __bool__(self) -> bool:
        cls = _own(self, "schema").cls
        has_own = hasattr(cls, "__bool__") or (hasattr(cls, "__len__") and tuple not in cls.__mro__)
        return not has_own or _refuse_record(self, "bool()")


class _TupleStandIn(_RecordStandIn, Sequence[object]):
    def __getitem__(self, at: Any) -> Any:
        names = list(_own(self, "schema").domains)[at]
        return (
            _field(self, names)
            if isinstance(names, str)
            else tuple(map(partial(_field, self), names))
        )

    def __len__(self) -> int:
        return len(_own(self, "schema").domains)


class _MappingStandIn(_StandIn, Mapping[str, object]):
    __class__ = property(lambda _: dict)  # For `isinstance`.

    def __getitem__(self, key: str) -> object:
        if (value := _field(self, key)) is ABSENT:
            raise KeyError(key)
        return value

    def __iter__(self) -> Iterator[str]:
        domains = self.schema.domains
        return (key for key in domains if domains[key].declared.is_required or key in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def unseen_call(function: object) -> str | None:
    """Find `type` or `id`, which no stand-in can notice, in a function or in its own helpers."""
    waiting: list[Any] = [function]
    seen, packages = set[int](), set[str]()
    for one in waiting:  # The list grows as it is read.
        if id(one) in seen:
            continue
        seen.add(id(one))
        if not isinstance(one, FunctionType):
            inner = (
                inspect.getattr_static(one, name, None) for name in ("__wrapped__", "__call__")
            )
            waiting += [each for each in inner if isinstance(each, FunctionType)]
            waiting += [one.func] if isinstance(one, partial) else []
            waiting += [one.__func__] if inspect.ismethod(one) else []
            continue
        package = str(one.__globals__.get("__name__")).partition(".")[0]
        if package not in (packages := packages or {package}):
            continue
        for name in _global_names(one.__code__):
            if name in ("type", "id") and name not in one.__globals__:
                return f"{name}()"
            waiting.append(one.__globals__.get(name))
        waiting += inspect.getclosurevars(one).nonlocals.values()
    return None


@lru_cache(maxsize=64)
def _global_names(code: CodeType) -> list[str]:
    own = [one.argval for one in dis.get_instructions(code) if one.opname == "LOAD_GLOBAL"]
    inner = (one for one in code.co_consts if isinstance(one, CodeType))
    return own + [name for one in inner for name in _global_names(one)]
