"""Going into and out of columns of records, arrays, sets, maps and unions."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from brimpy.errors import BrimpyError
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.combine import interleave
from brimpy.model.shapes import by_type
from brimpy.model.types import NULL, ArrayType, MapType, RecordType, SetType, UnionType
from brimpy.model.vectors import Column, Piece, Records, Repeated, Vector, nulls

MAX_UNION_CELLS = 500_000_000
"""A union has a slot in every row for every field of every member."""


def record_field(column: Column, name: str) -> Column:
    """A field of a column of records; null where the record is."""
    if isinstance(column, Repeated):
        return Repeated(record_field(column.values, name), column.codes)
    record = column.type.under
    assert isinstance(record, RecordType)
    at = record.index[name]
    array = column.array.flatten()[at] if column.array.null_count else column.array.field(at)
    return Column(record.fields[at].type, array)


def as_records(piece: Piece) -> Records | None:
    """Records as a family, or None for anything else. The type's name is dropped, and a null record has null fields."""
    if isinstance(piece, Records):
        return piece
    record = piece.type.under
    if not isinstance(record, RecordType):
        return None
    if isinstance(piece, Repeated):
        return Records.uniform({name: record_field(piece, name) for name in record.names}, len(piece))
    children = zip(record.fields, piece.array.flatten(), strict=True)
    return Records.uniform({field.name: Column(field.type, array) for field, array in children}, len(piece))


def elements(column: Column) -> tuple[Rows, Column]:
    """How many elements each array, set or map has, and all of them end to end. A map's are {key,value} records."""
    container = column.type.under
    assert isinstance(container, ArrayType | SetType | MapType)
    inner = container.entry if isinstance(container, MapType) else container.inner
    return arrays.list_lengths(column.array), Column(inner, column.array.flatten())


def union_members(column: Column) -> Iterator[tuple[Rows, Column]]:
    """The values in a column of unions, by member. Rows where the union itself is null are in none."""
    union = column.type.under
    assert isinstance(union, UnionType)
    tags, *children = column.array.flatten()
    groups = arrays.group_rows(arrays.to_numpy(tags, null=len(children)), len(children) + 1)
    for member, child, rows in zip(union.members, children, groups, strict=False):
        if len(rows):
            yield rows, Column(member, child.take(rows))


def without_unions(vector: Vector) -> Vector:
    """Each union replaced by the value that it holds, to any depth. A null union stays as it is."""
    if isinstance(vector, Records) or (isinstance(vector, Column) and not isinstance(vector.type.under, UnionType)):
        return vector
    if isinstance(vector, Column):
        placed = [(rows, without_unions(member)) for rows, member in union_members(vector)]
        null_rows = np.flatnonzero(vector.null_mask())
        return interleave([*placed, (null_rows, nulls(vector.type, len(null_rows)))], len(vector))
    opened = [(rows, piece, without_unions(piece)) for rows, piece in vector.pieces()]
    if all(piece is values for _, piece, values in opened):
        return vector
    return interleave([(rows, values) for rows, _, values in opened], len(vector))


def to_union(vector: Vector, union: UnionType, typed_nulls: bool = False) -> Column:
    """Values of a union's members as that union. A null becomes the null union, or with `typed_nulls` a member."""
    if len(vector) * union.size > MAX_UNION_CELLS:
        raise BrimpyError("an array has too many values of too many types; begin the query with `over this`")
    tags = np.full(len(vector), -1, np.int32)
    children = [pa.nulls(len(vector), member.arrow) for member in union.members]
    for rows, column in by_type(vector):
        if column.type in union.tags:
            tag = union.tags[column.type]
            tags[rows if typed_nulls and column.type is not NULL else rows[~column.null_mask()]] = tag
            children[tag] = column.spread(rows, len(vector)).array
    return Column(union, arrays.make_struct(union.arrow, [pa.array(tags), *children], len(vector), tags < 0))
