"""Reaching into values: fields, indexes and slices."""

from collections.abc import Callable
from functools import partial, reduce
from typing import TypeGuard, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.dispatch import map_columns, map_parts, map_values
from brimpy.engine.failures import fail_where, failure_on, is_error_piece, is_null, missing
from brimpy.engine.stand_ins import map_primitives
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.codes import Codes, combine_codes, first_seen
from brimpy.model.collections import contents_of, entries_of, is_maps, lists_of
from brimpy.model.combine import concat, interleave, overlay
from brimpy.model.containers import as_records, elements, record_field
from brimpy.model.declared import map_declared, null_records, nulls_of, outline, types_array
from brimpy.model.distinct import distinct, value_codes
from brimpy.model.shapes import by_type, has_union
from brimpy.model.types import ArrayType, MapType, NamedType, RecordType, SetType, UnionType
from brimpy.model.unions import without_unions
from brimpy.model.values import MISSING, Value, constant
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
    Repeated,
    Vector,
)

P = TypeVar("P", bound=Part)

_BEYOND_ANY_END = 2.0**40


def field_at(vector: Vector, path: Path) -> Vector:
    """The field's value in each row, or `error("missing")`."""
    return reduce(field_of, path, vector)


def field_of(vector: Vector, name: str) -> Vector:
    return map_parts(partial(_field_of_piece, name), without_unions(vector), partial(_field_of_declared, name))


def _field_of_declared(name: str, values: Declared) -> Vector:
    if values.kind is NamedType:
        return field_of(values.contents, name)
    if values.kind is MapType:
        return map_parts(partial(_field_of_piece, name), values)
    if values.kind is not None:
        return missing(len(values))
    fields = [Value(each, None).field(name) for each in values.types]
    rows = np.flatnonzero([field is not None for field in fields])
    return or_missing(nulls_of(types_array(field.type for field in fields if field is not None)), rows, len(values))


def _field_of_piece(name: str, piece: Part) -> Vector:
    if isinstance(piece, Named):
        piece = piece.family
    if is_maps(piece):
        return _look_up(piece, constant(Value(types.STRING, name), len(piece)))
    if isinstance(piece, Loose):
        return missing(len(piece))
    if isinstance(piece, Records):
        if name not in piece.fields:
            return missing(len(piece))
        present = piece.has(name)
        if present.all():
            return piece.fields[name]
        rows = np.flatnonzero(present)
        return or_missing(piece.fields[name].select(rows), rows, len(piece))
    container = piece.type.under
    if isinstance(container, RecordType) and name in container.index:
        return record_field(piece, name)
    if container is types.TYPE:
        return map_values(partial(_type_of_field, name), piece)
    return missing(len(piece))


def _type_of_field(name: str, type_value: Value) -> Value:
    field = None if type_value.data is None else Value(type_value.data, None).field(name)
    return MISSING if field is None else Value(types.TYPE, field.type)


def or_missing(values: Vector, rows: Rows, length: int) -> Vector:
    """`values` at the given ascending rows, and `error("missing")` at the rest."""
    return overlay(missing(length), rows, values)


def index(containers: Vector, indexes: Vector) -> Vector:
    return _map_containers(_index_part, map_declared(_opened, without_unions(containers)), indexes)


def _opened(containers: Declared) -> Vector:
    """An index finds the same in their `outline`, unless they are maps or null records."""
    if containers.kind is None:
        return overlay(outline(containers), *null_records(containers))
    return containers if containers.kind is MapType else map_declared(_opened, outline(containers))


def _map_containers(kernel: Callable[..., Vector], containers: Vector, *others: Vector) -> Vector:
    """Call the kernel with each part of the containers, and the same rows of the other arguments."""
    placed = [(rows, kernel(part, *(each.select(rows) for each in others))) for rows, part in containers.parts()]
    return interleave(placed, len(containers))


def _index_part(part: Part, indexes: Vector) -> Vector:
    if isinstance(part, Column):
        return map_columns(_index, part, indexes)
    if isinstance(part, Errors):
        return missing(len(part))
    if isinstance(part, Maps):
        return _look_up(part, indexes)
    if isinstance(part, Records | Named):
        placed = [(rows, _named_field(part.select(rows), column)) for rows, column in by_type(indexes)]
    else:
        starts, lengths = arrays.offsets_of(part.lengths), part.lengths
        placed = [(rows, _item(part.items, starts[rows], lengths[rows], column)) for rows, column in by_type(indexes)]
    return interleave(placed, len(part))


def _index(container: Column, indexes: Column) -> Vector:
    match container.type.under:
        case ArrayType() | SetType():
            return _element(container, indexes)
        case MapType():
            return _look_up(container, indexes)
        case RecordType():
            return _named_field(container, indexes)
    return missing(len(container))


def _stored(containers: P) -> tuple[P | Column, Rows]:
    """The containers as they are held, and which each row has. A constant table is not copied out for every row."""
    if isinstance(containers, Repeated):
        return containers.values, containers.codes
    return containers, arrays.every_row(len(containers))


def _element(container: Column, indexes: Column) -> Vector:
    table, chosen = _stored(container)
    lengths, items = elements(table)
    return _item(items, arrays.offsets_of(lengths)[chosen], lengths[chosen], indexes)


def _item(items: Vector, starts: Rows, lengths: Rows, indexes: Column) -> Vector:
    if indexes.type.under not in types.INTEGERS:
        return failure_on("index is not an integer", indexes)
    positions = _positions(indexes, lengths)
    rows = np.flatnonzero((positions >= 0) & (positions < lengths) & ~indexes.null_mask())
    found = items.take(starts[rows] + positions[rows])
    # As in zq, a null element counts as absent.
    present = ~is_null(found)
    return or_missing(without_unions(found.filter(present)), rows[present], len(indexes))


def _positions(indexes: Column, lengths: Rows) -> Rows:
    """Negative indexes count from the end."""
    numbers = np.nan_to_num(arrays.to_numpy(indexes.array).astype(np.float64))
    positions = numbers.clip(-_BEYOND_ANY_END, _BEYOND_ANY_END).astype(np.int64)
    return np.where(positions < 0, positions + lengths, positions)


def _named_field(records: Part, names: Column) -> Vector:
    if names.type.under is not types.STRING:
        return failure_on("record index is not a string", names)
    family = as_records(records)
    assert family is not None
    entries = entries_named(family, names)
    rows = np.flatnonzero(entries >= 0)
    groups = zip(family.slots, arrays.group_rows(family.slot_of_entry()[entries[rows]], len(family.slots)), strict=True)
    found = interleave([(at, slot.values.select(rows[at])) for slot, at in groups if len(at)], len(rows))
    return or_missing(found, rows, len(records))


def entries_named(family: Records, names: Column) -> Rows:
    """For each row, the entry in the family's layouts of the field that it names, or -1 if it has none."""
    known = pa.array(list(family.layouts.numbers), pa.string())
    numbers = arrays.to_numpy(pc.index_in(names.array.fill_null(""), known), null=len(known))
    return family.layouts.find(family.layout_ids, numbers)


def _look_up(maps: Maps | Column, wanted: Vector) -> Vector:
    table, chosen = _stored(maps)
    lengths, entries = entries_of(table)
    keys = value_codes(concat([entries.fields["key"], without_unions(wanted)]))
    tables = Codes(np.concatenate([arrays.owners(lengths), chosen]), len(table))
    # The entries come before the rows, so a pair of map and key that is first seen among them is found.
    pairs, firsts = first_seen(combine_codes([tables, keys], len(entries) + len(maps)))
    places = firsts[pairs.ids[len(entries) :]]
    rows = np.flatnonzero(places < len(entries))
    return or_missing(entries.fields["value"].take(places[rows]), rows, len(maps))


def slice_between(values: Vector, starts: Vector, stops: Vector) -> Vector:
    return _map_containers(_slice_part, values, without_unions(starts), without_unions(stops))


def _slice_part(part: Part, starts: Vector, stops: Vector) -> Vector:
    if not isinstance(part, Lists):
        return map_primitives(_slice, part, starts, stops)
    if not (_is_number(starts) and _is_number(stops)):
        return map_columns(_slice, part, starts, stops)
    kept, places = _between(part.lengths, starts, stops)
    items = part.items.take(places)
    emptied = np.flatnonzero(np.bincount(arrays.owners(kept)[~is_null(items)], minlength=len(part)) == 0)
    of_one_type = emptied[~has_union(part.take(emptied))]  # They keep their type.
    typed = map_columns(_slice, *(each.select(of_one_type) for each in (part, starts, stops)))
    return overlay(lists_of(part.is_set, kept, items), of_one_type, typed)


def _is_number(bounds: Vector) -> TypeGuard[Column]:
    return isinstance(bounds, Column) and bounds.type.under in types.NUMBERS


def _between(lengths: Rows, starts: Column, stops: Column) -> tuple[Rows, Rows]:
    """How many items each list keeps, and their places among the items of all."""
    first, last = (_positions(bound, lengths).clip(0, lengths) for bound in (starts, stops))
    kept = np.maximum(last - first, 0)
    return kept, arrays.ranges(arrays.offsets_of(lengths)[:-1] + first, kept)


def _slice(values: Column, starts: Column, stops: Column) -> Vector:
    sliced = values.type.under
    if is_error_piece(values):
        return values
    if sliced not in (types.STRING, types.BYTES) and not isinstance(sliced, ArrayType | SetType):
        return failure_on("sliced value is not array, set, bytes, or string", values)
    if not (_is_number(starts) and _is_number(stops)):
        return fail_where(values, ~values.null_mask(), "slice index is not a number")
    if sliced is types.STRING or sliced is types.BYTES:
        return _slice_text(values, starts, stops)
    lengths, items = elements(values)
    kept, places = _between(lengths, starts, stops)
    result = Column(values.type, arrays.make_list(kept, items.array.take(places), values.null_mask()))
    return _narrowed(result) if values.type is sliced and isinstance(items.type, UnionType) else result


def _narrowed(lists: Column) -> Vector:
    """Lists of a union, each in the type that its own items need."""
    rows = np.flatnonzero(~lists.null_mask())
    return overlay(lists, rows, lists_of(*contents_of(lists.select(rows))))


def _slice_text(texts: Column, starts: Column, stops: Column) -> Vector:
    cut = pc.utf8_slice_codeunits if texts.type.under is types.STRING else pc.binary_slice
    codes, firsts = distinct([starts, stops], len(texts))
    bounds = (_positions(bound.take(firsts), arrays.repeat(0, len(firsts))).tolist() for bound in (starts, stops))
    placed = []
    for rows, start, stop in zip(arrays.group_rows(codes.ids, codes.size), *bounds, strict=True):
        placed.append((rows, Column(texts.type, cut(texts.select(rows).array, start, stop))))
    return interleave(placed, len(texts))
