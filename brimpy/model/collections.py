"""Building arrays, sets, maps, errors and named values. Each row takes the narrowest type that holds its own."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeGuard

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.model import arrays
from brimpy.model.addresses import IPV4_PREFIX
from brimpy.model.arrays import Mask, Rows
from brimpy.model.bytewise import ranks_of
from brimpy.model.codes import Codes, combine_codes, first_seen, run_codes
from brimpy.model.combine import interleave, overlay
from brimpy.model.containers import elements, record_field
from brimpy.model.declared import are_null, declared, nulls_of, type_of_each, types_array, unnamed, with_names
from brimpy.model.distinct import distinct
from brimpy.model.encoding import encode_tagged, uvarint
from brimpy.model.shapes import NO_TAG, by_type, item_types, row_types, types_per_list, union_tags, untyped_nulls
from brimpy.model.types import (
    INT64,
    IP,
    NULL,
    STRING,
    ArrayType,
    ErrorType,
    MapType,
    NamedType,
    SetType,
    UnionType,
    union_of,
)
from brimpy.model.unions import as_members, union_of_columns, without_unions
from brimpy.model.values import data_of, to_values
from brimpy.model.variety import are_sparse, has_many_types
from brimpy.model.vectors import (
    Column,
    Declared,
    Errors,
    Lists,
    Maps,
    Named,
    Part,
    Records,
    Types,
    Vector,
    indexed,
    nulls,
)
from brimpy.runtime.caching import cached_property

_ONE_BYTE_LENGTHS = 127
_SIDES = ("key", "value")


def arrays_of(lengths: Rows, items: Vector, typed_nulls: bool = False) -> Vector:
    """Row `i` is an array of the next `lengths[i]` items. For `typed_nulls`, see `to_union`."""
    return lists_of(False, lengths, items, typed_nulls)


def sets_of(lengths: Rows, items: Vector, typed_nulls: bool = False) -> Vector:
    return lists_of(True, lengths, items, typed_nulls)


class ListContents(NamedTuple):
    """What `lists_of` takes."""

    is_set: bool
    lengths: Rows
    items: Vector


def is_lists(part: Part) -> TypeGuard[Lists | Column]:
    return isinstance(part, Lists) or (isinstance(part, Column) and isinstance(part.type.under, ArrayType | SetType))


def contents_of(lists: Lists | Column, typed_nulls: bool = True) -> ListContents:
    """The items of arrays or sets, as they go into new ones. If they stay together, nulls need no types."""
    if isinstance(lists, Lists):
        items = typed_items(lists, in_unions=False) if typed_nulls else lists.items
        return ListContents(lists.is_set, lists.lengths, items)
    lengths, items = elements(lists)
    return ListContents(isinstance(lists.type.under, SetType), lengths, as_members(items))


def typed_items(lists: Lists, in_unions: bool = True) -> Vector:
    """The items, with each null of the type that a column would give it."""
    absent = np.flatnonzero(untyped_nulls(lists.items))
    if not len(absent):
        return lists.items
    found, ids = item_types(lists)
    held = types_array(each if in_unions or not isinstance(each, UnionType) else NULL for each in found)
    return overlay(lists.items, absent, nulls_of(held[ids[arrays.owners(lists.lengths)[absent]]]))


def exact_items(lists: Lists) -> Vector:
    """The items as a column would hold them: those of a list with several types are values of its union."""
    found, ids = item_types(lists)
    ids = np.repeat(ids, lists.lengths)
    is_union = np.array([isinstance(each, UnionType) for each in found], bool)[ids]
    members = np.flatnonzero(is_union & ~untyped_nulls(lists.items))
    return overlay(typed_items(lists), members, declared(types_array(found)[ids[members]], lists.items.select(members)))


def declared_lists(types: Types, lengths: Rows, items: Vector) -> Vector:
    """All arrays or all sets, of the given types. The items have their exact inner types."""
    lists = Lists(isinstance(types[0], SetType), lengths, items, _typed)
    return declared(types, _as_sets(lists) if lists.is_set else lists)


def declared_maps(types: Types, lengths: Rows, keys: Vector, values: Vector) -> Vector:
    """As `declared_lists`."""
    lengths, kept = _set_order(Lists(True, lengths, keys, _typed))
    sides = [Lists(False, lengths, side.take(kept), _typed) for side in (keys, values)]
    return declared(types, Maps(sides[0], sides[1], _typed_maps))


def is_maps(part: Part) -> TypeGuard[Maps | Column]:
    return isinstance(part, Maps) or (isinstance(part, Column) and isinstance(part.type.under, MapType))


def entries_of(maps: Maps | Column) -> tuple[Rows, Records]:
    """How many entries each map has, and all of them as {key,value} records of what their unions hold."""
    if isinstance(maps, Maps):
        lengths, sides = maps.lengths, [typed_items(maps.keys), typed_items(maps.values)]
    else:
        lengths, entries = elements(maps)
        sides = [without_unions(record_field(entries, name)) for name in _SIDES]
    return lengths, Records.uniform(dict(zip(_SIDES, sides, strict=True)), len(sides[0]))


class Prefixes(Lists):
    """Row `i` holds the first `lengths[i]` of some values. Their copies are made only if something looks inside.

    The values must be fit for `Lists` and not null, and distinct if the rows are sets.
    """

    def __init__(self, is_set: bool, lengths: Rows, values: Vector) -> None:
        self.is_set = is_set
        self.lengths = lengths
        self._values = values
        self._typed = _typed

    def __reduce__(self) -> tuple[object, ...]:
        return Prefixes, (self.is_set, self.lengths, self._values)

    @cached_property
    def items(self) -> Vector:  # type: ignore[override]
        places = arrays.ranges(np.zeros_like(self.lengths), self.lengths)
        if not self.is_set:
            return indexed(self._values, places)
        if not isinstance(self._values, Column):
            return _as_sets(self.holding(self.lengths, self._values.take(places))).items
        order = _order_of(self._values)
        return indexed(self._values, np.broadcast_to(order, (len(self), len(order)))[order < self.lengths[:, None]])

    @property
    def nbytes(self) -> int:
        """What the copies would take."""
        return self._values.nbytes * int(self.lengths.sum()) // max(len(self._values), 1)

    def take(self, rows: Rows) -> Lists:
        return Prefixes(self.is_set, self.lengths[rows], self._values)

    def slice(self, start: int, stop: int) -> Lists:
        return Prefixes(self.is_set, self.lengths[start:stop], self._values)


def unfit_for_lists(items: Vector) -> Mask:
    """Unions have another type inside a container than outside it, and so may typed nulls."""
    is_unfit = np.zeros(len(items), bool)
    for rows, form in items.forms():
        if isinstance(form, Column):
            is_unfit[rows] = isinstance(form.type.under, UnionType)
        elif isinstance(form, Declared):
            is_unfit[rows] = [isinstance(each.under, UnionType) for each in form.types]
    return is_unfit | _typed_nulls(items)


def _typed_nulls(items: Vector) -> Mask:
    return are_null(items) & ~untyped_nulls(items)


def lists_of(is_set: bool, lengths: Rows, items: Vector, typed_nulls: bool = False) -> Vector:
    """Where the items have many types, the rows that `Lists` can hold stay as they are."""
    if not has_many_types(items):
        return _in_columns(is_set, lengths, items, typed_nulls)
    items = _with_plain_nulls(lengths, items, typed_nulls)
    owners, fits = arrays.owners(lengths), _fitting(lengths, items)
    loose = Lists(is_set, lengths[fits], items.filter(fits[owners]), _typed)
    others = _in_columns(is_set, lengths[~fits], items.filter(~fits[owners]), typed_nulls)
    placed = [(np.flatnonzero(fits), _as_sets(loose) if is_set else loose), (np.flatnonzero(~fits), others)]
    return interleave(placed, len(lengths))


def _with_plain_nulls(lengths: Rows, items: Vector, typed_nulls: bool) -> Vector:
    """A null needs no type of its own where another item of its list has that type, unless it is a union's member."""
    is_null = _typed_nulls(items)
    if not is_null.any():
        return items
    found, ids = row_types(items)
    owners = arrays.owners(lengths)
    pairs = owners * len(found) + ids
    is_shown = is_null & np.isin(pairs, pairs[~is_null])
    if typed_nulls:
        is_shown &= (types_per_list(lengths, found, ids)[0] == 1)[owners]
    return overlay(items, np.flatnonzero(is_shown), nulls(NULL, int(is_shown.sum())))


def _fitting(lengths: Rows, items: Vector) -> Mask:
    """The rows whose items show their type."""
    owners = arrays.owners(lengths)
    is_shown = np.bincount(owners[~untyped_nulls(items)], minlength=len(lengths)) > 0
    fits: Mask = is_shown & (np.bincount(owners[unfit_for_lists(items)], minlength=len(lengths)) == 0)
    return fits


def errors_of(values: Vector) -> Vector:
    """Each value inside an error."""
    placed = []
    for rows, part in values.parts():
        is_loose = not isinstance(part, Errors) and has_many_types(part)
        placed.append((rows, Errors(part, _typed_errors) if is_loose else _typed_errors(part)))
    return interleave(placed, len(values))


def _typed_errors(values: Vector) -> Vector:
    return interleave([(rows, each.retyped(ErrorType(each.type))) for rows, each in by_type(values)], len(values))


def named(values: Vector, name: str) -> Vector:
    """Each value under a name."""
    if not has_many_types(values):
        return _typed_named(values, name)
    placed: list[tuple[Rows, Vector]] = []
    for rows, form in values.forms():
        if isinstance(form, Records):
            is_sparse = has_many_types(form) and are_sparse(len(row_types(form)[0]), len(form))
            placed.append((rows, Named(name, form, _typed_named) if is_sparse else _typed_named(form, name)))
        elif isinstance(form, Column):
            placed.append((rows, form.retyped(NamedType(name, form.type))))
        else:
            placed.append((rows, _declared_named(form, [name] * len(form))))
    return interleave(placed, len(values))


def named_each(values: Vector, names: Sequence[str], ids: Rows) -> Vector:
    """Each value under the name `names[ids[i]]`."""
    if are_sparse(len(names), len(values)):
        return _declared_named(values, map(names.__getitem__, ids.tolist()))
    groups = zip(names, arrays.group_rows(ids, len(names)), strict=True)
    return interleave([(rows, named(values.select(rows), name)) for name, rows in groups], len(values))


def _declared_named(values: Vector, names: Iterable[str]) -> Vector:
    return with_names(types_array(map(NamedType, names, type_of_each(values))), unnamed(values))


def _typed_named(values: Vector, name: str) -> Vector:
    return interleave([(rows, each.retyped(NamedType(name, each.type))) for rows, each in by_type(values)], len(values))


def _typed(lists: Lists) -> Vector:
    return _in_columns(lists.is_set, lists.lengths, lists.items, typed_nulls=False)


def _in_columns(is_set: bool, lengths: Rows, items: Vector, typed_nulls: bool) -> Vector:
    placed = []
    for rows, (inner,) in _typed_rows(lengths, [items], typed_nulls):
        lists = arrays.make_list(lengths[rows], inner.array)
        placed.append(
            (rows, normalized(Column(SetType(inner.type), lists)) if is_set else Column(ArrayType(inner.type), lists))
        )
    return interleave(placed, len(lengths))


def _as_sets(lists: Lists) -> Lists:
    lengths, kept = _set_order(lists)
    return lists.holding(lengths, lists.items.take(kept))


def _set_order(lists: Lists) -> tuple[Rows, Rows]:
    """How many distinct items each row has, and their places, in the order of their encodings."""
    owners = arrays.owners(lists.lengths)
    if lists.lengths.max(initial=0) <= 1:
        return lists.lengths, np.arange(len(owners))
    firsts: dict[tuple[int, bytes], int] = {}
    items = zip(to_values(lists.items), owners.tolist(), union_tags(lists).tolist(), strict=True)
    for place, (item, owner, tag) in enumerate(items):
        encoded = encode_tagged(*item)
        if tag != NO_TAG:
            body = encode_tagged(INT64, tag) + encoded
            encoded = uvarint(len(body) + 1) + body
        firsts.setdefault((owner, encoded), place)
    kept = np.array([firsts[key] for key in sorted(firsts)], np.int64)
    return np.bincount(owners[kept], minlength=len(lists)), kept


def maps_of(lengths: Rows, keys: Vector, values: Vector, typed_nulls: bool = False) -> Vector:
    """As `lists_of`. A map that repeats a key goes in a column, since the value that is dropped adds to its type."""
    if not has_many_types(keys) and not has_many_types(values):
        return _maps_in_columns(lengths, keys, values, typed_nulls)
    keys, values = (_with_plain_nulls(lengths, side, typed_nulls) for side in (keys, values))
    owners, fits = arrays.owners(lengths), _fitting(lengths, keys) & _fitting(lengths, values)
    places = np.flatnonzero(fits[owners])
    distinct_keys, kept = _set_order(Lists(True, lengths[fits], keys.select(places), _typed))
    fits[fits] = distinct_keys == lengths[fits]
    places = places[kept][fits[owners[places[kept]]]]
    sides = [Lists(False, lengths[fits], side.take(places), _typed) for side in (keys, values)]
    others = _maps_in_columns(lengths[~fits], keys.filter(~fits[owners]), values.filter(~fits[owners]), typed_nulls)
    placed = [(np.flatnonzero(fits), Maps(sides[0], sides[1], _typed_maps)), (np.flatnonzero(~fits), others)]
    return interleave(placed, len(lengths))


def _typed_maps(maps: Maps) -> Vector:
    return _maps_in_columns(maps.lengths, maps.keys.items, maps.values.items, typed_nulls=False)


def _maps_in_columns(lengths: Rows, keys: Vector, values: Vector, typed_nulls: bool) -> Vector:
    placed = []
    for rows, (key, value) in _typed_rows(lengths, [keys, values], typed_nulls):
        map_type = MapType(key.type, value.type)
        entries = arrays.make_struct(map_type.entry.arrow, [key.array, value.array], len(key))
        placed.append((rows, normalized(Column(map_type, arrays.make_list(lengths[rows], entries)))))
    return interleave(placed, len(lengths))


def normalized(column: Column) -> Column:
    """Sets or maps with their elements in order. Of equal elements or keys, the first stays."""
    lengths, items = elements(column)
    if lengths.max(initial=0) <= 1:
        return column
    keys = record_field(items, "key") if isinstance(column.type.under, MapType) else items
    codes, firsts = distinct([keys], len(keys))
    ranks = np.empty(codes.size, np.int64)
    ranks[_order_of(keys.take(firsts))] = np.arange(codes.size)
    owners = arrays.owners(lengths)
    kept = np.unique(owners * codes.size + ranks[codes.ids], return_index=True)[1]
    kept_lengths = np.bincount(owners[kept], minlength=len(column))
    return Column(column.type, arrays.make_list(kept_lengths, items.array.take(kept), column.null_mask()))


def _order_of(keys: Column) -> Rows:
    """That of their encodings, which begin with their length."""
    kind = keys.type.under
    if kind in (STRING, IP) and not keys.array.null_count:
        content = keys.array.cast(pa.binary())
        sizes = pc.invert(pc.starts_with(content, IPV4_PREFIX)) if kind is IP else pc.binary_length(content)
        if (lengths := arrays.to_numpy(sizes)).max(initial=0) < _ONE_BYTE_LENGTHS:
            return np.lexsort((ranks_of(content), lengths))
    encodings = pa.array([encode_tagged(keys.type, data) for data in data_of(keys)], pa.large_binary())
    return arrays.to_numpy(pc.sort_indices(encodings))


def _typed_rows(lengths: Rows, vectors: list[Vector], typed_nulls: bool) -> Iterator[tuple[Rows, list[Column]]]:
    """Groups of rows whose items come to the same types, with those items as one column for each vector."""
    columns = [vector for vector in vectors if isinstance(vector, Column)]
    if len(columns) == len(vectors) and len(lengths) and lengths.all():
        yield arrays.every_row(len(lengths)), columns
        return
    codes, _ = first_seen(combine_codes((_type_codes(lengths, vector) for vector in vectors), len(lengths)))
    starts = arrays.offsets_of(lengths)
    sources = list(map(_ByType, vectors))
    for rows in arrays.group_rows(codes.ids, codes.size):
        positions = arrays.ranges(starts[rows], lengths[rows])
        yield rows, [_as_one_column(each.select(positions), len(positions), typed_nulls) for each in sources]


class _ByType:
    """A vector that is taken apart by type once, however many selections are made from it."""

    def __init__(self, vector: Vector) -> None:
        self._columns = []
        self._numbers, self._places = np.empty((2, len(vector)), np.int32)
        for number, (rows, column) in enumerate(by_type(vector)):
            self._columns.append(column)
            self._numbers[rows], self._places[rows] = number, np.arange(len(rows))

    def select(self, rows: Rows) -> list[tuple[Rows, Column]]:
        """As `by_type` would give the vector's `select`."""
        used, numbers = np.unique(self._numbers[rows], return_inverse=True)
        groups = zip(used.tolist(), arrays.group_rows(numbers, len(used)), strict=True)
        return [(within, self._columns[number].select(self._places[rows[within]])) for number, within in groups]


def _type_codes(lengths: Rows, items: Vector) -> Codes:
    """Equal for the rows whose items have the same types."""
    counts, numbers = types_per_list(lengths, *row_types(items))
    return run_codes(numbers, counts)


def _as_one_column(columns: list[tuple[Rows, Column]], length: int, typed_nulls: bool) -> Column:
    members = [column.type for _, column in columns if column.type is not NULL]
    if len(members) > 1:
        return union_of_columns(columns, length, union_of(*members), typed_nulls)
    for rows, column in columns:
        if column.type is not NULL:
            return column if len(rows) == length else column.spread(rows, length)
    return nulls(NULL, length)
