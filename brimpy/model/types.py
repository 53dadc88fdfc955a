"""Zed's types. Equal types are the same object, so `is` compares them and they hash cheaply."""

from __future__ import annotations

import json
import threading
import weakref
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from functools import lru_cache
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from brimpy.errors import BrimpyError
from brimpy.runtime.caching import cached_property

MAX_DEPTH = 128
MAX_FIELDS = 100_000
MAX_TYPE_SIZE = 1_000_000
"""Types refer to earlier ones, so a few bytes could otherwise define one with countless fields."""
_SIZE_PER_MEMBER = 200
"""A union of many shapes, as `collect(this)` makes, may be larger by so much for each. Each takes bytes to define."""
IP_WIDTH = 17
NET_WIDTH = IP_WIDTH + 1


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise BrimpyError(f"a value is nested more than {MAX_DEPTH} levels deep")


def check_width(width: int) -> None:
    if width > MAX_FIELDS:
        raise BrimpyError(f"a record has more than {MAX_FIELDS:,} fields")


_instances: weakref.WeakValueDictionary[tuple[Any, ...], Type] = weakref.WeakValueDictionary()
_instances_lock = threading.RLock()


class _Interned(type):
    def __call__(cls, *arguments: Any) -> Any:
        key = (cls, *arguments)
        with _instances_lock:
            instance = _instances.get(key)
            if instance is None:
                instance = _instances[key] = super().__call__(*arguments)
            return instance


@dataclass(frozen=True, eq=False, repr=False)
class Type(metaclass=_Interned):
    """Constructors take their arguments by position, and tuples rather than lists."""

    depth: ClassVar[int]
    size: ClassVar[int]
    """How many types it is made of, counting one that recurs every time."""

    def __post_init__(self) -> None:
        depth, size = 0, 1
        for child in self.children:
            size += child.size
            if child.depth >= depth:
                depth = child.depth + 1
        check_depth(depth)
        if (excess := size - MAX_TYPE_SIZE) > 0 and excess > _SIZE_PER_MEMBER * self.most_members:
            raise BrimpyError(f"a type has more than {MAX_TYPE_SIZE:,} parts")
        vars(self).update(depth=depth, size=size)

    @property
    def children(self) -> tuple[Type, ...]:
        return ()

    @cached_property
    def most_members(self) -> int:
        """Of the widest union that it is or holds."""
        own = len(self.members) if isinstance(self, UnionType) else 0
        return max(own, max(map(attrgetter("most_members"), self.children), default=0))

    @property
    def has_wide_union(self) -> bool:
        """Whether it is or holds a union whose members share slots."""
        return self.most_members > UNION_SLOTS

    @property
    def under(self) -> Type:
        """The type without its names."""
        return self

    @cached_property
    def arrow(self) -> pa.DataType:
        """How a column of this type is held in memory."""
        return _arrow_type(self)

    @cached_property
    def sort_key(self) -> tuple[Any, ...]:
        """Zed's total order of types, which also fixes the order of a union's members."""
        return _sort_key(self)

    def __str__(self) -> str:
        return format_type(self, {})

    def __repr__(self) -> str:
        return f"<{self}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))


@dataclass(frozen=True, eq=False, repr=False)
class Primitive(Type):
    name: str
    id: int
    """The type's number in ZNG."""


class Field(NamedTuple):
    name: str
    type: Type


@dataclass(frozen=True, eq=False, repr=False)
class RecordType(Type):
    """Data may have one for each record, so it is no more than two tuples until something asks for more."""

    names: tuple[str, ...]
    field_types: tuple[Type, ...]

    def __post_init__(self) -> None:
        check_width(len(self.names))
        if len(set(self.names)) < len(self.names):
            repeated = next(name for at, name in enumerate(self.names) if self.index[name] != at)
            raise BrimpyError(f"duplicate field: {quote_string(repeated)}")
        super().__post_init__()

    @classmethod
    def of(cls, fields: Iterable[tuple[str, Type]]) -> RecordType:
        names, field_types = tuple(zip(*fields, strict=True)) or ((), ())
        return cls(names, field_types)

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(map(Field, self.names, self.field_types))

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    @property
    def children(self) -> tuple[Type, ...]:
        return self.field_types


@dataclass(frozen=True, eq=False, repr=False)
class _Wrapper(Type):
    inner: Type

    @property
    def children(self) -> tuple[Type, ...]:
        return (self.inner,)


class ArrayType(_Wrapper):
    pass


class SetType(_Wrapper):
    """Elements are distinct and ordered by their ZNG encoding: see `encoding.normalize_set`."""


class ErrorType(_Wrapper):
    pass


@dataclass(frozen=True, eq=False, repr=False)
class MapType(Type):
    """Keys are distinct and ordered by their ZNG encoding: see `encoding.normalize_map`."""

    key: Type
    value: Type

    @property
    def children(self) -> tuple[Type, ...]:
        return (self.key, self.value)

    @cached_property
    def entry(self) -> RecordType:
        """A map is held as an array of these."""
        return record_of(key=self.key, value=self.value)


@dataclass(frozen=True, eq=False, repr=False)
class UnionType(Type):
    """Make one with `union_of`, which puts the members in order."""

    members: tuple[Type, ...]

    @property
    def children(self) -> tuple[Type, ...]:
        return self.members

    @cached_property
    def tags(self) -> dict[Type, int]:
        return {member: tag for tag, member in enumerate(self.members)}


@dataclass(frozen=True, eq=False, repr=False)
class EnumType(Type):
    symbols: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class NamedType(Type):
    name: str
    inner: Type

    @property
    def children(self) -> tuple[Type, ...]:
        return (self.inner,)

    @property
    def under(self) -> Type:
        return self.inner.under


def record_of(**field_types: Type) -> RecordType:
    return RecordType.of(field_types.items())


def union_of(*members: Type) -> UnionType:
    return UnionType(tuple(sorted(members, key=lambda member: member.sort_key)))


def narrowest(members: Collection[Type]) -> Type:
    """The type that holds values of these distinct types: their union, or the only one."""
    return union_of(*members) if len(members) > 1 else next(iter(members), NULL)


UINT8 = Primitive("uint8", 0)
UINT16 = Primitive("uint16", 1)
UINT32 = Primitive("uint32", 2)
UINT64 = Primitive("uint64", 3)
INT8 = Primitive("int8", 6)
INT16 = Primitive("int16", 7)
INT32 = Primitive("int32", 8)
INT64 = Primitive("int64", 9)
DURATION = Primitive("duration", 12)
TIME = Primitive("time", 13)
FLOAT16 = Primitive("float16", 14)
FLOAT32 = Primitive("float32", 15)
FLOAT64 = Primitive("float64", 16)
BOOL = Primitive("bool", 23)
BYTES = Primitive("bytes", 24)
STRING = Primitive("string", 25)
IP = Primitive("ip", 26)
NET = Primitive("net", 27)
TYPE = Primitive("type", 28)
NULL = Primitive("null", 29)

_PRIMITIVE_ARROW = {
    UINT8: pa.uint8(),
    UINT16: pa.uint16(),
    UINT32: pa.uint32(),
    UINT64: pa.uint64(),
    INT8: pa.int8(),
    INT16: pa.int16(),
    INT32: pa.int32(),
    INT64: pa.int64(),
    DURATION: pa.int64(),
    TIME: pa.int64(),
    FLOAT16: pa.float32(),  # Few Arrow kernels take halves, so they are rounded and then held wider.
    FLOAT32: pa.float32(),
    FLOAT64: pa.float64(),
    BOOL: pa.bool_(),
    BYTES: pa.binary(),
    STRING: pa.string(),
    IP: pa.binary(IP_WIDTH),
    NET: pa.binary(NET_WIDTH),
    TYPE: pa.binary(),
    NULL: pa.null(),
}
PRIMITIVES = {primitive.name: primitive for primitive in _PRIMITIVE_ARROW}

UNSIGNED: frozenset[Type] = frozenset({UINT8, UINT16, UINT32, UINT64})
SIGNED: frozenset[Type] = frozenset({INT8, INT16, INT32, INT64, DURATION, TIME})
FLOATS: frozenset[Type] = frozenset({FLOAT16, FLOAT32, FLOAT64})
TEMPORAL: frozenset[Type] = frozenset({DURATION, TIME})
INTEGERS = (UNSIGNED | SIGNED) - TEMPORAL
NUMBERS = UNSIGNED | SIGNED | FLOATS

PORT = NamedType("port", UINT16)
ZENUM = NamedType("zenum", STRING)
STRING_ERROR = ErrorType(STRING)

UNION_TAG = "tag"
UNION_SLOTS = 32


def union_slots(tags: range) -> list[range]:
    """The members that share each slot of a union, or of a group within it: see `unions`."""
    step = 1
    while step * UNION_SLOTS < len(tags):
        step *= UNION_SLOTS
    return [tags[start : start + step] for start in range(0, len(tags), step)]


def _slot_fields(union: UnionType, tags: range) -> list[tuple[str, pa.DataType]]:
    def held(group: range) -> pa.DataType:
        return union.members[group.start].arrow if len(group) == 1 else pa.list_(pa.struct(_slot_fields(union, group)))

    return [(str(group.start), held(group)) for group in union_slots(tags)]


def _arrow_type(zed_type: Type) -> pa.DataType:
    match zed_type:
        case Primitive():
            return _PRIMITIVE_ARROW[zed_type]
        case RecordType():
            return pa.struct([(name, field_type.arrow) for name, field_type in zed_type.fields])
        case ArrayType() | SetType():
            return pa.list_(zed_type.inner.arrow)
        case MapType():
            return pa.list_(zed_type.entry.arrow)
        case UnionType():
            return pa.struct([(UNION_TAG, pa.int32()), *_slot_fields(zed_type, range(len(zed_type.members)))])
        case EnumType():
            return pa.uint32()
    return zed_type.children[0].arrow


_KINDS = (Primitive, RecordType, ArrayType, SetType, MapType, UnionType, EnumType, ErrorType)


def _sort_key(zed_type: Type) -> tuple[Any, ...]:
    names: tuple[str, ...]
    children = tuple(map(attrgetter("sort_key"), zed_type.children))
    match zed_type:
        case NamedType():
            return (*zed_type.under.sort_key, zed_type.name, children)
        case Primitive():
            size, names = zed_type.id, ()
        case RecordType():
            size, names = len(children), zed_type.names
        case EnumType():
            size, names = len(zed_type.symbols), zed_type.symbols
        case _:
            size, names = len(children), ()
    return (_KINDS.index(type(zed_type)), size, names, children)


def quote_string(text: str) -> str:
    return json.encoder.encode_basestring(text)


def is_identifier(name: str, also: str = "") -> bool:
    if name.isascii() and name.isidentifier():
        return True
    letters = all(letter.isalpha() or letter in "_$0123456789" or letter in also for letter in name)
    return letters and name != "" and not name[0].isdigit()


@lru_cache(maxsize=16384)
def quote_name(name: str) -> str:
    """A field's name or an enum's symbol, as ZSON writes it."""
    return name if is_identifier(name) else quote_string(name)


def quote_type_name(name: str) -> str:
    return name if is_identifier(name, also=".") else quote_string(name)


def format_type(zed_type: Type, defined: dict[str, Type]) -> str:
    """The type in ZSON. A named type is spelt out unless it is in `defined`, to which it is then added."""
    if isinstance(zed_type, NamedType) and defined.get(zed_type.name) is zed_type:
        return quote_type_name(zed_type.name)
    children = [each.name if isinstance(each, Primitive) else format_type(each, defined) for each in zed_type.children]
    match zed_type:
        case Primitive():
            return zed_type.name
        case NamedType():
            defined[zed_type.name] = zed_type
            return f"{quote_type_name(zed_type.name)}={children[0]}"
        case RecordType():
            named = zip(map(quote_name, zed_type.names), children, strict=True)
            return "{" + ",".join(map(":".join, named)) + "}"
        case ArrayType():
            return f"[{children[0]}]"
        case SetType():
            return f"|[{children[0]}]|"
        case MapType():
            return f"|{{{children[0]}:{children[1]}}}|"
        case UnionType():
            return f"({','.join(children)})"
        case EnumType():
            return f"enum({','.join(map(quote_name, zed_type.symbols))})"
    return f"error({children[0]})"
