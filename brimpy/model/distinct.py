"""Which rows of a vector hold the same value. Values are the same if they have the same type and encoding."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from brimpy.model import arrays, bytewise
from brimpy.model.addresses import IPV4_PREFIX
from brimpy.model.arrays import Rows
from brimpy.model.codes import (
    Codes,
    along_runs,
    combine_codes,
    dense_codes,
    first_seen,
    hash_codes,
    long_runs,
    mostly_distinct,
    run_codes,
)
from brimpy.model.combine import Cells, concat, overlay
from brimpy.model.containers import as_records, elements, record_field
from brimpy.model.encoding import encode_tagged
from brimpy.model.shapes import by_type, row_types, types_per_list
from brimpy.model.types import IP, NULL, ArrayType, ErrorType, MapType, NamedType, RecordType, SetType, UnionType
from brimpy.model.unions import without_unions
from brimpy.model.values import to_values
from brimpy.model.variety import has_many_types
from brimpy.model.vectors import (
    Column,
    Declared,
    Errors,
    Form,
    Lists,
    Maps,
    Mixed,
    Named,
    Records,
    Repeated,
    Vector,
    nulls,
)

_FLOAT_BITS = {pa.float32(): pa.int32(), pa.float64(): pa.int64()}
_FEW_ROWS = 256
_FEW_LAYOUTS = 16
_IPV4_BYTES = 4
_IPV4_ADDRESSES = 1 << 32
_SMALL_RANGE = 1 << 17
_TEXTS = (pa.string(), pa.binary())
_CACHED_ROWS = 1 << 15
"""A hash table of more distinct values than this outgrows the processor's cache, and other ways are faster."""


def distinct(vectors: Iterable[Vector], length: int) -> tuple[Codes, Rows]:
    """Number the distinct combinations of the vectors' values in first-seen order; also give each one's first row."""
    return first_seen(combine_codes(map(value_codes, vectors), length))


def value_codes(vector: Vector) -> Codes:
    """Codes that are equal where the values are, in no particular order."""
    if isinstance(vector, Repeated):
        codes = value_codes(vector.values)
        return Codes(codes.ids.take(vector.codes) if codes.size > 1 else arrays.repeat(0, len(vector)), codes.size)
    if isinstance(vector, Records):
        return _family_codes(vector)
    if not isinstance(vector, Column):
        coders = (Declared, _declared_codes), (Errors | Named, _wrapped_codes), (Maps, _map_codes), (Lists, _list_codes)
        for kind, codes_of in coders:
            if any(isinstance(form, kind) for _, form in vector.forms()):
                return codes_of(vector)
    if isinstance(vector, Mixed) and any(map(_has_many_shapes, vector.strands)):
        return _diverse_codes(vector)
    ids, size = np.empty(len(vector), np.int64), 0
    for rows, column in by_type(vector):
        codes = value_codes(column) if isinstance(column, Repeated) else _array_codes(column.array)
        if len(rows) == len(vector):
            return codes
        if codes.size > len(rows):
            codes = first_seen(codes)[0]
        ids[rows] = codes.ids + size
        size += codes.size
    return Codes(ids, size)


def _has_many_shapes(part: Form) -> bool:
    return isinstance(part, Records) and (len(part.layouts) > _FEW_LAYOUTS or part.is_diverse or has_many_types(part))


def _family_codes(records: Records) -> Codes:
    numbers = {layout: at for at, layout in enumerate(records.layouts)}
    layout_ids = np.array([numbers[layout] for layout in records.layouts], np.int32)[records.layout_ids]
    columns = [Codes(layout_ids, len(records.layouts))]
    for names, values in records.slots:
        codes = value_codes(values)
        columns.append(Codes(codes.ids * records.has(*names), codes.size))
    return combine_codes(columns, len(records))


def _list_codes(vector: Vector) -> Codes:
    """Lists of too many types to take in turn are told apart by their items, which show their types.

    A column may hold an equal value, so its rows go the same way if one of the `Lists` has their type.
    """
    placed = [(rows, part) for rows, part in vector.parts() if isinstance(part, Lists)]
    contents = [(rows, part.lengths, part.items, part.is_set) for rows, part in placed]
    columns = [(rows, part) for rows, part in vector.parts() if isinstance(part, Column)]
    columns = [(rows, column) for rows, column in columns if isinstance(column.type, ArrayType | SetType)]
    shared = {each for _, part in placed for each in row_types(part)[0]} if columns else set()
    for rows, column in (each for each in columns if each[1].type in shared):
        lengths, items = elements(column)
        absent = np.flatnonzero(items.null_mask())
        items_shown = overlay(without_unions(items), absent, nulls(NULL, len(absent)))
        counts, _ = types_per_list(lengths, *row_types(items_shown))
        fits = counts == len(items.type.children if isinstance(items.type, UnionType) else [items.type])
        kept = items_shown.filter(np.repeat(fits, lengths))
        contents.append((rows[fits], lengths[fits], kept, isinstance(column.type, SetType)))
    filled, lengths = (np.concatenate([each[at] for each in contents]) for at in range(2))
    kinds = np.concatenate([np.full(len(rows), is_set, np.int32) for rows, _, _, is_set in contents])
    runs = run_codes(value_codes(concat(each[2] for each in contents)).ids, lengths)
    return _beside_others(vector, filled, combine_codes([Codes(kinds, 2), runs], len(filled)))


def _map_codes(vector: Vector) -> Codes:
    """Maps of too many types to take in turn, and those in columns, are told apart as two arrays."""
    placed: list[tuple[Rows, Vector, Vector]] = []
    for rows, part in vector.parts():
        if isinstance(part, Maps):
            placed.append((rows, part.keys, part.values))
        elif isinstance(part, Column) and isinstance(part.type, MapType):
            placed.append((rows, _side_of(part, "key"), _side_of(part, "value")))
    filled, keys, values = zip(*placed, strict=True)
    rows = np.concatenate(filled)
    return _beside_others(vector, rows, combine_codes(map(value_codes, (concat(keys), concat(values))), len(rows)))


def _side_of(maps: Column, name: str) -> Column:
    lengths, entries = elements(maps)
    items = record_field(entries, name)
    return Column(ArrayType(items.type), arrays.make_list(lengths, items.array, maps.null_mask()))


def _wrapped_codes(vector: Vector) -> Codes:
    """Errors and named values of too many types to take in turn are told apart by what they hold, as are any others."""
    contents: list[tuple[Rows, str | None, Vector]] = []
    for rows, part in vector.parts():
        if isinstance(part, Errors):
            contents.append((rows, None, part.inner))
        elif isinstance(part, Named):
            contents.append((rows, part.name, part.family))
        elif isinstance(part, Column) and isinstance(part.type, ErrorType | NamedType):
            name = part.type.name if isinstance(part.type, NamedType) else None
            contents.append((rows, name, part.retyped(part.type.inner)))
    filled, names, inner = zip(*contents, strict=True)
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    wrappers = Codes(np.repeat([numbers[name] for name in names], list(map(len, filled))), len(numbers))
    codes = combine_codes([wrappers, value_codes(concat(inner))], len(wrappers.ids))
    return _beside_others(vector, np.concatenate(filled), codes)


def _declared_codes(vector: Vector) -> Codes:
    """`Declared` values, and any others of their types, are told apart by their types and encodings."""
    declared = {each for _, form in vector.forms() if isinstance(form, Declared) for each in form.types}
    found, ids = row_types(vector)
    rows = np.flatnonzero(np.array([each in declared for each in found])[ids])
    encodings = pa.array([encode_tagged(*value) for value in to_values(vector.select(rows))], pa.large_binary())
    codes = combine_codes([Codes(ids[rows], len(found)), hash_codes(encodings)], len(rows))
    return _beside_others(vector, rows, codes)


def _beside_others(vector: Vector, filled: Rows, codes: Codes) -> Codes:
    """Codes for all rows, given those of some rows that equal none of the others."""
    rest = arrays.other_rows(filled, len(vector))
    others = first_seen(value_codes(vector.select(rest)))[0] if len(rest) else Codes(rest, 0)
    ids = np.empty(len(vector), np.int64)
    ids[filled], ids[rest] = codes.ids, others.ids + np.int64(codes.size)
    return Codes(ids, codes.size + others.size)


def _diverse_codes(vector: Mixed) -> Codes:
    """Records of too many types to take in turn are told apart by their layouts and the lists of their values."""
    placed: list[tuple[Rows, Records]] = []
    for rows, piece in vector.pieces():
        if isinstance(piece, Records):
            placed.append((rows, piece))
        elif isinstance(piece.type, RecordType) and (family := as_records(piece)):
            present = ~piece.null_mask()
            placed.append((rows[present], family.filter(present)))
    cells, filled = Cells.of([family for _, family in placed]), np.concatenate([rows for rows, _ in placed])
    lists = run_codes(value_codes(cells.values()).ids, cells.lengths)
    records = combine_codes([Codes(cells.layout_ids, len(cells.layouts)), lists], len(filled))
    return _beside_others(vector, filled, records)


def _array_codes(array: pa.Array) -> Codes:
    if array.null_count == len(array):
        return Codes(arrays.repeat(0, len(array)), 1)
    if pa.types.is_struct(array.type):
        return _with_nulls(map(_array_codes, array.flatten()), array)
    if pa.types.is_list(array.type):
        return _with_nulls([run_codes(_array_codes(array.flatten()).ids, arrays.list_lengths(array))], array)
    if array.type in _FLOAT_BITS:
        return _array_codes(array.view(_FLOAT_BITS[array.type]))
    if pa.types.is_integer(array.type):
        return _with_nulls([_integer_codes(arrays.to_numpy(array))], array)
    if array.type == IP.arrow and len(array) > _FEW_ROWS:
        return _with_nulls([_address_codes(array)], array)
    if array.type in _TEXTS and len(array) > _CACHED_ROWS and mostly_distinct(array):
        return _with_nulls([bytewise.codes_of(array)], array)
    return hash_codes(array)


def _address_codes(array: pa.Array) -> Codes:
    """Nearly all are IPv4, which hashes several times faster as a number. A null gets some code."""
    octets = arrays.byte_matrix(array)
    numbers = octets[:, -_IPV4_BYTES:].view(np.uint32)[:, 0].astype(np.int64)
    if len(others := np.flatnonzero(octets[:, 0] != IPV4_PREFIX[0])):
        numbers[others] = hash_codes(array.take(others)).ids.astype(np.int64) + _IPV4_ADDRESSES
    if array.null_count:
        numbers[arrays.null_mask(array)] = 0
    return dense_codes(numbers)


def _integer_codes(numbers: Rows) -> Codes:
    """Ports and counts are their own codes, and time buckets come in long runs, so few numbers need hashing."""
    if (starts := long_runs(numbers)) is not None:
        return along_runs(dense_codes(numbers[starts]), starts, len(numbers))
    if numbers.min() >= 0 and (highest := int(numbers.max())) < _SMALL_RANGE:
        return Codes(numbers.astype(np.int32), highest + 1)
    return dense_codes(numbers)


def _with_nulls(columns: Iterable[Codes], array: pa.Array) -> Codes:
    absent = [Codes(arrays.null_mask(array).astype(np.int32), 2)] if array.null_count else []
    return combine_codes([*columns, *absent], len(array))
