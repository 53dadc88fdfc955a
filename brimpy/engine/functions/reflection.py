"""Functions about a value's type and size."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.dispatch import booleans, map_parts, map_values
from brimpy.engine.failures import failure_on, is_error_piece
from brimpy.engine.functions.arguments import per_setting, plain
from brimpy.engine.functions.registry import describe, function
from brimpy.errors import BrimpyError
from brimpy.formats import zson
from brimpy.model import arrays, types
from brimpy.model.addresses import IPV4_PREFIX
from brimpy.model.arrays import Rows
from brimpy.model.combine import overlay
from brimpy.model.declared import unnamed
from brimpy.model.shapes import row_types
from brimpy.model.types import ArrayType, EnumType, ErrorType, MapType, NamedType, RecordType, SetType, Type, UnionType
from brimpy.model.unions import union_members
from brimpy.model.values import MISSING, Value, from_values
from brimpy.model.vectors import (
    Column,
    Declared,
    Errors,
    Lists,
    Loose,
    Maps,
    Named,
    Part,
    Path,
    Records,
    Vector,
    indexed,
)

_PATHS = ArrayType(ArrayType(types.STRING))
_IPV4_BYTES, _IPV6_BYTES = 4, 16


def _of_row_types(answer: Callable[[Type], Value], values: Vector) -> Vector:
    found, ids = row_types(values)
    return indexed(from_values(list(map(answer, found))), ids)


def _of_types(answer: Callable[[Type], Value], values: Vector) -> Vector:
    """The answer for each value's type, or for the value if it is itself a type."""

    def kernel(piece: Part) -> Vector:
        if isinstance(piece, Column) and piece.type is types.TYPE:
            return map_values(lambda value: answer(value.data or value.type), piece)
        return _of_row_types(answer, piece)

    return map_parts(kernel, values)


@function("typeof", 1, 1, types_only=True)
def typeof(values: Vector) -> Vector:
    """typeof(value: any) -> type

    The value's type.

    >>> typeof({host:10.0.0.1,ports:[80]})
    <{host:ip,ports:[int64]}>
    """
    return _of_row_types(partial(Value, types.TYPE), values)


@function("typeunder", 1, 1, types_only=True)
def typeunder(values: Vector) -> Vector:
    """typeunder(value: any) -> type

    The value's type without its name.

    >>> typeunder(cast(80, <port=uint16>))
    <uint16>
    """
    return _of_row_types(lambda zed_type: Value(types.TYPE, zed_type.under), values)


describe(
    "typename",
    """typename(name: string) -> type

    The named type that the query declares or the input has shown, or `error("missing")`.

    >>> cast(80, <port=uint16>) | yield typename("port")
    <port=uint16>
    """,
)


@function("is", 1, 2, implied=(), boolean=True, types_only=True)
def is_of_type(values: Vector, targets: Vector) -> Vector:
    """is([value: any,] target: type) -> bool

    Whether the value, by default `this`, has exactly that type.

    >>> is(1, <int64>), is(1, <float64>)
    true
    false
    """

    def kernel(part: Vector, target: Value) -> Vector:
        wanted = _spelt_type(target.data or "") if target.type.under is types.STRING else target.data
        found, ids = row_types(part)
        return booleans(np.array([zed_type is wanted for zed_type in found])[ids])

    return per_setting(kernel, values, targets)


def _spelt_type(text: str) -> Type | None:
    try:
        return zson.parse_type(text)
    except BrimpyError:
        return None


@function("nameof", 1, 1, types_only=True)
def nameof(values: Vector) -> Vector:
    """nameof(value: any) -> string

    The name of the value's type, or of the type that it is; `error("missing")` if that has none.

    >>> nameof(cast(80, <port=uint16>))
    "port"
    """
    return _of_types(lambda t: Value(types.STRING, t.name) if isinstance(t, NamedType) else MISSING, values)


@function("kind", 1, 1, types_only=True)
def kind(values: Vector) -> Vector:
    """kind(value: any) -> string

    The kind of the value's type, or of the type that it is: primitive, record, array, set, map, union, enum or error.

    >>> kind([1]), kind(<{a:ip}>)
    "array"
    "record"
    """

    def kind_of(zed_type: Type) -> Value:
        return Value(types.STRING, type(zed_type.under).__name__.removesuffix("Type").lower())

    return _of_types(kind_of, unnamed(values))


@function("fields", 1, 1, types_only=True)
def fields(values: Vector) -> Vector:
    """fields(r: record) -> [[string]]

    The path to each leaf of a record or record type.

    >>> fields({uid:"C1",id:{orig_h:10.0.0.1}})
    [["uid"],["id","orig_h"]]
    """

    def paths(zed_type: Type) -> Value:
        record = zed_type.under
        return Value(_PATHS, tuple(_leaves(record)) or None) if isinstance(record, RecordType) else MISSING

    return _of_types(paths, plain(values))


def _leaves(record: RecordType) -> Iterator[Path]:
    for name, field_type in zip(record.names, record.field_types, strict=True):
        if isinstance(field_type.under, RecordType):
            yield from ((name, *path) for path in _leaves(field_type.under))
        else:
            yield (name,)


@function("under", 1, 1)
def under(values: Vector) -> Vector:
    """under(value: any) -> any

    The value with one layer taken off: its type's name, its union or its error. A type loses its names.

    >>> under(cast(80, <port=uint16>)), under(error("why"))
    80(uint16)
    "why"
    """

    def kernel(piece: Part) -> Vector:
        if isinstance(piece, Records | Lists | Maps):
            return piece
        if isinstance(piece, Errors | Named):
            return piece.inner if isinstance(piece, Errors) else piece.family
        if isinstance(piece.type, NamedType | ErrorType):
            return piece.retyped(piece.type.inner)
        if piece.type is types.TYPE:
            return map_values(lambda value: Value(types.TYPE, value.data and value.data.under), piece)
        if not isinstance(piece.type, UnionType):
            return piece
        result: Vector = piece
        for rows, member in union_members(piece):
            result = overlay(result, rows, member)
        return result

    return map_parts(kernel, values)


@function("len", 1, 1)
def length(values: Vector) -> Vector:
    """len(value: any) -> int64

    The number of a record's fields, of a container's elements, or of the bytes in a string, bytes, ip or net. Null
    has length 0.

    >>> len("abc"), len([1,2]), len({a:1}), len(10.0.0.1)
    3
    2
    1
    4
    """

    def kernel(piece: Part) -> Vector:
        if isinstance(piece, Column) and piece.type is types.TYPE:
            return map_values(lambda value: Value(types.INT64, _type_length(value.data) if value.data else 0), piece)
        if (lengths := _lengths(piece)) is not None:
            return Column(types.INT64, pa.array(lengths.astype(np.int64, copy=False)))
        return failure_on("len()" if is_error_piece(piece) else "len: bad type", piece)

    def of_declared(declared: Declared) -> Vector:
        if declared.kind is EnumType:
            return failure_on("len: bad type", declared)
        return map_parts(kernel, declared if declared.kind is None else declared.contents)

    return map_parts(kernel, plain(values), of_declared)


def _lengths(piece: Part) -> Rows | None:
    if isinstance(piece, Loose):
        return piece.lengths if isinstance(piece, Lists | Maps) else None
    if isinstance(piece, Records):
        return np.array(list(map(len, piece.layouts)))[piece.layout_ids]
    match piece.type:
        case types.STRING | types.BYTES:
            return arrays.to_numpy(pc.binary_length(piece.array))
        case ArrayType() | SetType() | MapType():
            return arrays.list_lengths(piece.array)
        case RecordType() | types.NULL:
            return np.full(len(piece), len(piece.type.children))
        case types.IP | types.NET:
            size: Rows = np.where(arrays.byte_matrix(piece.array)[:, 0] == IPV4_PREFIX[0], _IPV4_BYTES, _IPV6_BYTES)
            parts = 2 if piece.type is types.NET else 1  # A net is an address and a mask.
            return np.where(piece.null_mask(), 0, parts * size)
    return None


def _type_length(zed_type: Type) -> int:
    match zed_type:
        case RecordType() | UnionType():
            return len(zed_type.children)
        case EnumType(symbols):
            return len(symbols)
    return _type_length(zed_type.children[-1]) if zed_type.children else 1
