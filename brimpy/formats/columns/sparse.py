"""Reading values of many types with few rows each: a step for each class of type, not for each type."""

from typing import Protocol

import numpy as np
import pyarrow as pa

from brimpy.formats.columns import assembly
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.collections import declared_lists, declared_maps, errors_of
from brimpy.model.combine import interleave, overlay
from brimpy.model.declared import declared, nulls_of, types_array, with_names
from brimpy.model.layouts import unique_layouts
from brimpy.model.shapes import numbered, untyped_nulls
from brimpy.model.types import (
    UINT32,
    ArrayType,
    EnumType,
    ErrorType,
    MapType,
    NamedType,
    Primitive,
    RecordType,
    SetType,
    Type,
    UnionType,
)
from brimpy.model.vectors import Column, Types, Vector

Places = Rows
"""A row for each value, which tells its format's reader where it is."""

_CLASSES = (Primitive, NamedType, RecordType, ArrayType, SetType, MapType, UnionType, EnumType, ErrorType)
_CLASS_NUMBERS: dict[type, int] = {kind: number for number, kind in enumerate(_CLASSES)}
_NULLS = len(_CLASSES)


class Source(Protocol):
    """A format's reader. Each method raises `BrimpyError` if a value is not of its type."""

    def column(self, zed_type: Type, places: Places, /) -> Column: ...

    def values(self, types: Types, places: Places, /) -> Vector: ...

    def inside(self, types: Types, places: Places, /) -> tuple[Rows, Places]:
        """How many values each holds, and where: its fields, its items, its keys and values in turn, or an error's."""

    def members(self, unions: Types, places: Places, /) -> Vector: ...

    def symbols(self, enums: Types, places: Places, /) -> Rows:
        """Their indexes."""


def read_sparse(source: Source, types: Types, places: Places, is_null: Mask) -> Vector:
    classes = np.fromiter(map(_CLASS_NUMBERS.__getitem__, map(type, types)), np.int32)
    classes[is_null] = _NULLS
    placed = [
        (rows, nulls_of(types[rows]) if number == _NULLS else _of_one_class(source, types[rows], places[rows]))
        for number, rows in assembly.groups(classes)
    ]
    return interleave(placed, len(types))


def _of_one_class(source: Source, types: Types, places: Places) -> Vector:
    match types[0]:
        case NamedType():
            return with_names(types, source.values(types_array(each.under for each in types), places))
        case RecordType():
            return _records(source, types, places)
        case ArrayType() | SetType():
            lengths, items = source.inside(types, places)
            return declared_lists(types, lengths, source.values(_children(types, 0).repeat(lengths), items))
        case MapType():
            counts, items = source.inside(types, places)
            keys, values = (source.values(_children(types, at).repeat(counts // 2), items[at::2]) for at in range(2))
            return declared_maps(types, counts // 2, keys, values)
        case ErrorType():
            return errors_of(source.values(_children(types, 0), source.inside(types, places)[1]))
        case UnionType():
            return _unions(types, source.members(types, places))
        case EnumType():
            return declared(types, Column(UINT32, pa.array(source.symbols(types, places), UINT32.arrow)))
    found, ids = numbered(types)
    return interleave([(rows, source.column(found[at], places[rows])) for at, rows in assembly.groups(ids)], len(ids))


def _children(types: Types, at: int) -> Types:
    return types_array(each.children[at] for each in types)


def _records(source: Source, records: Types, places: Places) -> Vector:
    lengths, fields = source.inside(records, places)
    field_types = types_array(field_type for record in records for field_type in record.field_types)
    return assembly.make_records(
        *unique_layouts(record.names for record in records),
        arrays.offsets_of(lengths)[:-1],
        lambda numbers, _: source.values(field_types[numbers], fields[numbers]),
        None,
    )


def _unions(unions: Types, members: Vector) -> Vector:
    """A union whose member is the untyped null is itself null."""
    present = np.flatnonzero(~untyped_nulls(members))
    return overlay(nulls_of(unions), present, declared(unions[present], members.select(present)))
