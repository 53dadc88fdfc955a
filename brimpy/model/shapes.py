"""The exact type of each row of a vector, and the vector taken apart by it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.codes import Codes, combine_codes, first_seen, run_codes
from brimpy.model.combine import interleave
from brimpy.model.types import NULL, ArrayType, ErrorType, MapType, NamedType, RecordType, SetType, Type, narrowest
from brimpy.model.vectors import Column, Declared, Errors, Form, Lists, Maps, Named, Records, Vector

NO_TAG = -1
"""Stands for a null union, or for an item whose list has no union."""
_FEW_TYPES = 64
_record_type = lru_cache(maxsize=1 << 15)(RecordType)
"""A type lives only while it is in use, and the next batch mostly has the same ones."""


def row_types(vector: Vector) -> tuple[list[Type], Rows]:
    """The distinct types of the rows, and for each row an index into them."""
    if isinstance(vector, Column):
        return [vector.type] if len(vector) else [], arrays.repeat(0, len(vector))
    numbers: dict[Type, int] = {}
    placed = []
    for rows, part in vector.forms():
        piece_types, piece_ids = _part_types(part)
        placed.append((rows, [numbers.setdefault(zed_type, len(numbers)) for zed_type in piece_types], piece_ids))
    if len(numbers) == 1:
        return list(numbers), arrays.repeat(0, len(vector))
    ids = np.empty(len(vector), np.int32)
    for rows, renumbered, piece_ids in placed:
        ids[rows] = np.array(renumbered)[piece_ids]
    return list(numbers), ids


def numbered(types: Iterable[Type]) -> tuple[list[Type], Rows]:
    """As `row_types`, given each row's."""
    numbers: dict[Type, int] = {}
    ids = np.array([numbers.setdefault(each, len(numbers)) for each in types], np.int32)
    return list(numbers), ids


def _part_types(part: Form) -> tuple[list[Type], Rows]:
    if isinstance(part, Declared):
        return numbered(part.types)
    if isinstance(part, Records):
        return _record_types(part)
    if isinstance(part, Column):
        return row_types(part)
    if isinstance(part, Errors):
        found, ids = row_types(part.inner)
        return list(map(ErrorType, found)), ids
    if isinstance(part, Named):
        found, ids = _record_types(part.family)
        return [NamedType(part.name, record) for record in found], ids
    if isinstance(part, Maps):
        (keys, key_ids), (values, value_ids) = item_types(part.keys), item_types(part.values)
        pairs, firsts = first_seen(combine_codes([Codes(key_ids, len(keys)), Codes(value_ids, len(values))], len(part)))
        used = zip(key_ids[firsts].tolist(), value_ids[firsts].tolist(), strict=True)
        return [MapType(keys[key], values[value]) for key, value in used], pairs.ids
    found, ids = item_types(part)
    return list(map(SetType if part.is_set else ArrayType, found)), ids


def item_types(lists: Lists) -> tuple[list[Type], Rows]:
    """As `row_types`, the type that holds each list's items."""
    found, ids = row_types(lists.items)
    counts, numbers = types_per_list(lists.lengths, found, ids)
    combinations, firsts = first_seen(run_codes(numbers, counts))
    bounds, listed = arrays.offsets_of(counts).tolist(), numbers.tolist()
    held = ([found[number] for number in listed[bounds[row] : bounds[row + 1]]] for row in firsts.tolist())
    return list(map(narrowest, held)), combinations.ids


def untyped_nulls(values: Vector) -> Mask:
    found = np.zeros(len(values), bool)
    for rows, form in values.forms():
        found[rows] = isinstance(form, Column) and form.type is NULL
    return found


def types_per_list(lengths: Rows, found: Sequence[Type], ids: Rows) -> tuple[Rows, Rows]:
    """Given the `row_types` of some lists' items: how many types each list has, and their ascending numbers.

    Untyped nulls do not count.
    """
    typed = np.flatnonzero(np.array([zed_type is not NULL for zed_type in found], bool)[ids])
    count = max(len(found), 1)
    pairs = arrays.owners(lengths)[typed] * count + ids[typed]
    pairs = np.sort(pairs) if count > 1 else pairs
    owners, numbers = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], count)
    return np.bincount(owners, minlength=len(lengths)), numbers


def union_tags(lists: Lists) -> Rows:
    """Each item's place among the members of its list's union, or `NO_TAG`."""
    found, ids = row_types(lists.items)
    ranks = np.empty(len(found), np.int64)
    ranks[sorted(range(len(found)), key=lambda number: found[number].sort_key)] = np.arange(len(found))
    typed = np.flatnonzero(~untyped_nulls(lists.items))
    owners = arrays.owners(lists.lengths)[typed]
    pairs, places = np.unique(owners * len(found) + ranks[ids[typed]], return_inverse=True)
    counts = np.bincount(pairs // max(len(found), 1), minlength=len(lists))
    tags = np.full(len(ids), NO_TAG)
    tags[typed] = np.where(counts[owners] > 1, places - arrays.offsets_of(counts)[owners], NO_TAG)
    return tags


def member_tags(unions: Declared) -> Rows:
    """The place of each row's member in its union."""
    found, ids = row_types(unions.contents)
    return np.array([union.tags[found[at]] for union, at in zip(unions.types, ids.tolist(), strict=True)], np.int32)


def has_union(lists: Lists) -> Mask:
    return np.bincount(arrays.owners(lists.lengths)[union_tags(lists) != NO_TAG], minlength=len(lists)) > 0


def _record_types(records: Records) -> tuple[list[Type], Rows]:
    if (only := _only_type(records)) is not None and len(records):
        return [only], arrays.repeat(0, len(records))
    typed = [row_types(slot.values) for slot in records.slots]
    varying = (Codes(ids, len(found)) for found, ids in typed)
    shapes, firsts = first_seen(
        combine_codes([Codes(records.layout_ids, len(records.layouts)), *varying], len(records))
    )
    layouts, layout_ids = records.layouts, records.layout_ids[firsts]
    # The types of all the slots stand end to end, and each field of each shape picks one.
    choices = np.array([zed_type for found, _ in typed for zed_type in found], object)
    starts = accumulate((len(found) for found, _ in typed), initial=0)
    chosen = np.array([ids[firsts] + start for (_, ids), start in zip(typed, starts, strict=False)], np.intp, ndmin=2)
    places = records.slot_of_entry()[layouts.entries(layout_ids)], arrays.owners(layouts.lengths[layout_ids])
    field_types = tuple(choices[chosen[places]].tolist())
    names = map(layouts.__getitem__, layout_ids.tolist())
    bounds = pairwise(arrays.offsets_of(layouts.lengths[layout_ids]).tolist())
    return list(map(_record_type, names, (field_types[start:stop] for start, stop in bounds))), shapes.ids


def _only_type(values: Vector) -> Type | None:
    """The type of all the rows, where that shows at a glance, as in most logs."""
    if isinstance(values, Column):
        return values.type
    if not isinstance(values, Records) or len(values.layouts) != 1:
        return None
    field_types = tuple(_only_type(values.fields[name]) for name in values.layouts[0])
    return None if None in field_types else _record_type(values.layouts[0], field_types)


def by_type(vector: Vector) -> Iterator[tuple[Rows, Column]]:
    """One column for each exact type, with the ascending rows at which it stands.

    This costs a step per field of every shape. What can work on `Vector.pieces` should.
    """
    pieces = vector.pieces()
    if all(isinstance(piece, Column) for _, piece in pieces):
        columns = [(rows, piece) for rows, piece in pieces if isinstance(piece, Column)]
        if len({column.type for _, column in columns}) == len(columns):
            yield from columns
            return
    found, ids = row_types(vector)
    groups = sources = arrays.group_rows(ids, len(found))
    if isinstance(vector, Records) and len(found) > _FEW_TYPES:
        # Once the rows are in order of type, each field of each type is a slice, which costs far less than a copy.
        vector = vector.take(np.concatenate(groups))
        sources = np.split(np.arange(len(vector)), np.cumsum([len(rows) for rows in groups[:-1]]))
    for zed_type, rows, source in zip(found, groups, sources, strict=True):
        yield rows, Column(zed_type, _array_of(vector, source, zed_type))


def _array_of(vector: Vector, rows: Rows, zed_type: Type) -> pa.Array:
    """The given ascending rows, which all have `zed_type`."""
    if isinstance(vector, Records):
        assert isinstance(zed_type, RecordType)
        children = [_array_of(vector.fields[name], rows, field_type) for name, field_type in zed_type.fields]
        return arrays.make_struct(zed_type.arrow, children, len(rows))
    selected = vector.select(rows)
    if isinstance(selected, Column):
        return selected.array
    placed = [(at, Column(zed_type, _array_of(piece, np.arange(len(at)), zed_type))) for at, piece in selected.pieces()]
    return _array_of(interleave(placed, len(rows)), np.arange(len(rows)), zed_type)
