"""Rebuilding values in the types that `shape_types` gives them."""

from contextlib import suppress
from functools import partial

import numpy as np

from brimpy.engine.dispatch import map_columns, map_parts, mask_of
from brimpy.engine.failures import failure, is_error_piece
from brimpy.engine.functions.casts import CASTS, cast_primitive
from brimpy.engine.functions.shapes.shape_types import (
    Steps,
    Unshapeable,
    converts_by_member,
    holds_records,
    is_leaf,
    member_for,
    mixes_records,
    shaped_layout,
    shaped_type,
)
from brimpy.engine.stand_ins import map_primitives
from brimpy.formats import zson
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.collections import ListContents, contents_of, lists_of, normalized
from brimpy.model.combine import interleave, overlay
from brimpy.model.containers import as_records, elements, record_field
from brimpy.model.layouts import unique_layouts
from brimpy.model.shapes import by_type, row_types
from brimpy.model.types import BYTES, STRING, ArrayType, MapType, NamedType, RecordType, SetType, Type, UnionType
from brimpy.model.unions import to_union, union_members
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Column, Lists, Loose, Named, Part, Records, Vector


def reshape(values: Vector, target: Type, steps: Steps) -> Vector:
    """Errors pass through, and a null takes the target type whatever the steps."""

    def reshape_whole(part: Part) -> Vector:
        if is_error_piece(part):
            return part
        if isinstance(part, Named) and Steps.CAST in steps and isinstance(target.under, RecordType):
            part = part.family
        if steps == Steps.CAST and target.under is STRING and not isinstance(part, Column):
            return Column(target, zson.format_vector(part))
        # Without a cast, only a record of exactly the target's type takes its name, so the types must be told apart.
        if _is_shaped_from_inside(part, target.under if Steps.CAST in steps else target):
            with suppress(Unshapeable):
                return _reshape_part(part, target, steps)
        is_primitive_cast = steps == Steps.CAST and target.under in CASTS
        if not is_primitive_cast and _is_of_another_kind(part, target):
            return part
        dispatch = map_primitives if is_primitive_cast and target.under is not BYTES else map_columns
        return dispatch(partial(_reshape_column, target=target, steps=steps), part)

    return map_parts(reshape_whole, values)


def _is_of_another_kind(part: Part, target: Type) -> bool:
    """Shaping leaves a record as it is where it wants a list or a primitive, and likewise a list."""
    if isinstance(target.under, UnionType | MapType):
        return False
    if isinstance(part, Records | Named):
        return not isinstance(target.under, RecordType)
    return isinstance(part, Lists) and not isinstance(target.under, ArrayType | SetType)


def _is_shaped_from_inside(part: Part, target: Type) -> bool:
    if isinstance(part, Records):
        return isinstance(target, RecordType)
    return isinstance(part, Lists) and isinstance(target, ArrayType | SetType) and holds_records(target)


def _reshape_column(column: Column, target: Type, steps: Steps) -> Vector:
    if column.type.under is target.under:
        return column.retyped(target)
    rows = np.flatnonzero(~column.null_mask())
    present = column.take(rows) if len(rows) < len(column) else column
    if steps == Steps.CAST and target.under in CASTS and not isinstance(column.type.under, UnionType):
        return _among_nulls(_cast(present, target), rows, target, len(column))
    try:
        results = _reshape_typed(present, target, steps)
    except Unshapeable as reason:
        results = failure(str(reason), len(present))
    return _among_nulls(results, rows, target, len(column))


def _reshape_part(values: Vector, target: Type, steps: Steps) -> Vector:
    """Families go a field at a time and `Lists` by their items, so that the work does not grow with their types."""

    def reshape_one(part: Part) -> Vector:
        if _is_of_another_kind(part, target):
            return part
        if not _is_shaped_from_inside(part, target.under):
            return map_columns(partial(_reshape_typed, target=target, steps=steps), part)
        if isinstance(part, Lists):
            return _reshape_items(contents_of(part), target, steps)
        assert isinstance(part, Records) and isinstance(target.under, RecordType)
        family = _reshape_family(part, target.under, steps)
        return _named(family, target) if Steps.CAST in steps else family

    return map_parts(reshape_one, values)


def _reshape_typed(column: Column, target: Type, steps: Steps) -> Vector:
    """Records of several types in one array are shaped each by itself, so that each keeps its own other fields."""
    if not mixes_records(column.type, target):
        return _convert(column, shaped_type(column.type, target, steps))
    rows = np.flatnonzero(~column.null_mask())
    present = column.select(rows)
    if not len(rows):
        shaped: Vector = present
    elif (family := as_records(present)) is not None:
        shaped = _reshape_part(family, target, steps)
    else:
        shaped = _reshape_items(contents_of(present), target, steps)
    return _among_nulls(shaped, rows, target if Steps.CAST in steps else column.type, len(column))


def _reshape_items(lists: ListContents, target: Type, steps: Steps) -> Vector:
    is_set, lengths, items = lists
    (inner,) = target.under.children
    if Steps.CAST in steps:
        return _containers(lengths, _reshape_part(items, inner, steps), target)
    is_same_kind = is_set == isinstance(target.under, SetType)
    return lists_of(is_set, lengths, _reshape_part(items, inner, steps) if is_same_kind else items)


def _reshape_family(family: Records, target: RecordType, steps: Steps) -> Records:
    given, layout_ids = family.layouts, family.layout_ids
    if (Steps.ORDER | Steps.FILL) in steps:  # Only their other fields can then tell the results apart.
        given, renumbered = unique_layouts(tuple(name for name in each if name not in target.index) for each in given)
        layout_ids = renumbered[layout_ids]
    layouts = [shaped_layout(layout, target, steps) for layout in given]
    wanted = dict(target.fields)
    fields: dict[str, Vector] = {}
    for name in dict.fromkeys(name for layout in layouts for name in layout):
        if name not in wanted:
            fields[name] = family.fields[name]
        elif name not in family.fields:
            fields[name] = _nulls(wanted[name], len(family))
        else:
            rows = np.flatnonzero(family.has(name))
            shaped = _reshape_part(family.fields[name].select(rows), wanted[name], steps)
            fields[name] = _among_nulls(shaped, rows, wanted[name], len(family))
    return Records(layouts, layout_ids, fields)


def _convert(column: Column, result: Type) -> Vector:
    """The column as a type that it can convert to. A value in which a cast fails holds an error there instead."""
    if column.type.under is result.under:
        return column.retyped(result)
    rows = np.flatnonzero(~column.null_mask())
    if len(rows) in range(1, len(column)):
        return _among_nulls(_convert(column.take(rows), result), rows, result, len(column))
    if not len(rows):
        return _nulls(result, len(column))
    if is_leaf(column.type) and is_leaf(result):
        return _cast(column, result)
    match column.type.under, result.under:
        case RecordType(index=present), RecordType(fields=fields):
            converted = {
                name: _convert(record_field(column, name), wanted) if name in present else _nulls(wanted, len(column))
                for name, wanted in fields
            }
            return _named(Records.uniform(converted, len(column)), result)
        case ArrayType() | SetType(), ArrayType(inner) | SetType(inner):
            lengths, items = elements(column)
            return _containers(lengths, _convert(items, inner), result)
    if converts_by_member(column.type, result):
        return interleave([(at, _convert(member, result)) for at, member in union_members(column)], len(column))
    member = member_for(column.type, result)
    assert member is not None and isinstance(result.under, UnionType)
    return to_union(column.retyped(member), result.under).retyped(result)


def _containers(lengths: Rows, items: Vector, result: Type) -> Vector:
    (inner,) = result.under.children
    is_set = isinstance(result.under, SetType)
    if row_types(items)[0] in ([], [inner]):
        columns = [column for _, column in by_type(items)]
        whole = Column(result, arrays.make_list(lengths, (columns or [_nulls(inner, 0)])[0].array))
        return normalized(whole) if is_set else whole
    mixed = _named(lists_of(is_set, lengths, items), result)
    empty = np.flatnonzero(lengths == 0)
    return overlay(mixed, empty, constant(Value(result, ()), len(empty)))


def _cast(column: Column, target: Type) -> Vector:
    return _named(cast_primitive(column, target.under), target)


def _named(values: Vector, target: Type) -> Vector:
    """Gives the target's name to the values that have its underlying type."""
    if not isinstance(target, NamedType):
        return values
    may_fit = mask_of(partial(_may_have_type, target.under), values)
    rows = np.flatnonzero(may_fit)
    named = map_columns(lambda each: each.retyped(target) if each.type is target.under else each, values.select(rows))
    return overlay(values, rows, named)


def _may_have_type(wanted: Type, piece: Part) -> Mask | bool:
    """It spares taking a family apart by type."""
    if isinstance(piece, Column):
        return piece.type is wanted
    if isinstance(piece, Loose):
        found, ids = row_types(piece)
        return np.array([each is wanted for each in found], bool)[ids]
    names = wanted.names if isinstance(wanted, RecordType) else None
    return np.array([layout == names for layout in piece.layouts], bool)[piece.layout_ids]


def _nulls(zed_type: Type, length: int) -> Column:
    return constant(Value(zed_type, None), length)


def _among_nulls(values: Vector, rows: Rows, null_type: Type, length: int) -> Vector:
    if len(rows) < length and isinstance(values, Column) and values.type is null_type:
        return values.spread(rows, length)
    return overlay(_nulls(null_type, length), rows, values)
