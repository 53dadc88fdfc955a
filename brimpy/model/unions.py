"""Going into and out of columns of unions.

A union is a struct of its tag and a slot for each member, null in the rows of the others. That costs rows times
members, so past `UNION_SLOTS` members a slot holds a group of them: a list of one struct of such slots, which is null
in the rows of other groups.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.combine import interleave, overlay
from brimpy.model.shapes import NO_TAG, by_type
from brimpy.model.types import NULL, NamedType, UnionType, union_slots
from brimpy.model.vectors import Column, Declared, Loose, Mixed, Records, Vector, nulls


def union_array(union: UnionType, tags: Rows, members: Mapping[int, pa.Array]) -> pa.Array:
    """From each row's tag, and for each tag that occurs, the values of its rows."""
    slot_types = [field.type for field in union.arrow][1:]
    slots = _slots(range(len(union.members)), slot_types, tags, members)
    return arrays.make_struct(union.arrow, [pa.array(tags, pa.int32()), *slots], len(tags), tags == NO_TAG)


def _slots(
    numbers: range, slot_types: Sequence[pa.DataType], tags: Rows, members: Mapping[int, pa.Array]
) -> Iterator[pa.Array]:
    for (group, rows), slot_type in zip(_rows_by_slot(numbers, tags), slot_types, strict=True):
        places = np.full(len(tags), -1, np.int32)
        places[rows] = np.arange(len(rows))
        if not len(rows):
            yield pa.nulls(len(tags), slot_type)
        elif len(group) == 1:
            yield members[group.start].take(arrays.indexes(places))
        else:
            inner = _slots(group, [field.type for field in slot_type.value_type], tags[rows], members)
            held = arrays.make_struct(slot_type.value_type, list(inner), len(rows))
            yield arrays.make_list((places >= 0).astype(np.int32), held, places < 0)


def _rows_by_slot(numbers: range, tags: Rows) -> Iterator[tuple[range, Rows]]:
    groups = union_slots(numbers)
    slots = np.where(tags == NO_TAG, len(groups), (tags - numbers.start) // len(groups[0]))
    return zip(groups, arrays.group_rows(slots, len(groups) + 1), strict=False)


def union_members(column: Column) -> Iterator[tuple[Rows, Column]]:
    """The values in a column of unions, by member. Rows where the union itself is null are in none."""
    union = column.type.under
    assert isinstance(union, UnionType)
    tags, *slots = column.array.flatten()
    for tag, rows, values in _members(range(len(union.members)), arrays.to_numpy(tags, null=NO_TAG), slots):
        yield rows, Column(union.members[tag], values)


def _members(numbers: range, tags: Rows, slots: Sequence[pa.Array]) -> Iterator[tuple[int, Rows, pa.Array]]:
    for (group, rows), slot in zip(_rows_by_slot(numbers, tags), slots, strict=True):
        if len(rows) and len(group) == 1:
            yield group.start, rows, slot.take(rows)
        elif len(rows):
            for tag, within, values in _members(group, tags[rows], slot.flatten().flatten()):
                yield tag, rows[within], values


def without_unions(vector: Vector) -> Vector:
    """Each union replaced by the value that it holds, to any depth. A null union stays as it is."""
    if isinstance(vector, Records | Loose) or (
        isinstance(vector, Column) and not isinstance(vector.type.under, UnionType)
    ):
        return vector
    if isinstance(vector, Column):
        placed = [(rows, without_unions(member)) for rows, member in union_members(vector)]
        if len(null_rows := np.flatnonzero(vector.null_mask())):
            placed.append((null_rows, nulls(vector.type, len(null_rows))))
        return interleave(placed, len(vector))
    if isinstance(vector, Declared):
        if vector.kind not in (UnionType, NamedType):
            return vector
        rows = _union_rows(vector)
        return overlay(vector, rows, without_unions(vector.contents.select(rows))) if len(rows) else vector
    opened = [(rows, piece, without_unions(piece)) for rows, piece in vector.forms()]
    if all(piece is values for _, piece, values in opened):
        return vector
    return interleave([(rows, values) for rows, _, values in opened], len(vector))


def as_members(items: Vector) -> Vector:
    """A container's items, to go into a new one: out of their union, and with its null as the untyped null."""
    if isinstance(items, Mixed):
        return interleave([(rows, as_members(form)) for rows, form in items.forms()], len(items))
    if isinstance(items, Declared):
        if items.kind is UnionType:
            return items.contents
        rows = _union_rows(items)
        return overlay(items, rows, as_members(items.contents.select(rows)))
    if not (isinstance(items, Column) and isinstance(items.type.under, UnionType)):
        return items
    absent = np.flatnonzero(items.null_mask())
    return interleave([*union_members(items), (absent, nulls(NULL, len(absent)))], len(items))


def _union_rows(values: Declared) -> Rows:
    return np.flatnonzero([isinstance(each.under, UnionType) for each in values.types])


def to_union(vector: Vector, union: UnionType, typed_nulls: bool = False) -> Column:
    """Values of a union's members as that union. A null becomes the null union, or with `typed_nulls` a member."""
    return union_of_columns(list(by_type(vector)), len(vector), union, typed_nulls)


def union_of_columns(
    columns: Sequence[tuple[Rows, Column]], length: int, union: UnionType, typed_nulls: bool
) -> Column:
    """`to_union` for a vector that is already taken apart by type."""
    tags = np.full(length, NO_TAG, np.int32)
    members = {}
    for rows, column in columns:
        if column.type in union.tags:
            values = column.array
            if values.null_count and not (typed_nulls and column.type is not NULL):
                rows, values = rows[~column.null_mask()], values.drop_null()
            tags[rows] = union.tags[column.type]
            members[union.tags[column.type]] = values
    return Column(union, union_array(union, tags, members))
