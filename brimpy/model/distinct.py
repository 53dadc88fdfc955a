"""Which rows of a vector hold the same value. Values are the same if they have the same type and encoding."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.bytewise import ranks_of
from brimpy.model.codes import Codes, along_runs, combine_codes, first_seen, hash_codes, long_runs, mostly_distinct
from brimpy.model.combine import Cells
from brimpy.model.containers import as_records
from brimpy.model.shapes import by_type
from brimpy.model.types import RecordType
from brimpy.model.vectors import Mixed, Records, Repeated, Vector

_FLOAT_BITS = {pa.float32(): pa.int32(), pa.float64(): pa.int64()}
_SMALL_RANGE = 1 << 17
_TEXTS = (pa.string(), pa.binary())
_CACHED_ROWS = 1 << 15
"""A hash table of more distinct values than this outgrows the processor's cache, and sorting them is faster."""


def distinct(vectors: Iterable[Vector], length: int) -> tuple[Codes, Rows]:
    """Number the distinct combinations of the vectors' values in first-seen order; also give each one's first row."""
    return first_seen(combine_codes(map(value_codes, vectors), length))


def value_codes(vector: Vector) -> Codes:
    """Codes that are equal where the values are, in no particular order."""
    if isinstance(vector, Repeated):
        codes = value_codes(vector.values)
        return Codes(codes.ids[vector.codes] if codes.size > 1 else arrays.repeat(0, len(vector)), codes.size)
    if isinstance(vector, Records):
        return _family_codes(vector)
    if isinstance(vector, Mixed) and any(isinstance(part, Records) and part.is_diverse for part in vector.parts):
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


def _family_codes(records: Records) -> Codes:
    numbers = {layout: at for at, layout in enumerate(records.layouts)}
    layout_ids = np.array([numbers[layout] for layout in records.layouts], np.int32)[records.layout_ids]
    columns = [Codes(layout_ids, len(records.layouts))]
    for names, values in records.slots:
        codes = value_codes(values)
        columns.append(Codes(codes.ids * records.has(*names), codes.size))
    return combine_codes(columns, len(records))


def _diverse_codes(vector: Mixed) -> Codes:
    """Records of too many types to take in turn are told apart by their layouts and the lists of their values."""
    placed: list[tuple[Rows, Records]] = []
    for rows, piece in vector.pieces():
        if isinstance(piece, Records):
            placed.append((rows, piece))
        elif isinstance(piece.type, RecordType) and (family := as_records(piece)):
            present = ~piece.null_mask()
            placed.append((rows[present], family.filter(present)))
    cells, filled = Cells([family for _, family in placed]), np.concatenate([rows for rows, _ in placed])
    lists = _run_codes(value_codes(cells.values()).ids, cells.lengths)
    records = combine_codes([Codes(cells.layout_ids, len(cells.layouts)), lists], len(filled))
    rest = arrays.other_rows(filled, len(vector))
    others, ids = first_seen(value_codes(vector.select(rest)))[0], np.empty(len(vector), np.int64)
    ids[filled], ids[rest] = records.ids, others.ids + np.int64(records.size)
    return Codes(ids, records.size + others.size)


def _array_codes(array: pa.Array) -> Codes:
    if array.null_count == len(array):
        return Codes(arrays.repeat(0, len(array)), 1)
    if pa.types.is_struct(array.type):
        return _with_nulls(map(_array_codes, array.flatten()), array)
    if pa.types.is_list(array.type):
        return _with_nulls([_run_codes(_array_codes(array.flatten()).ids, arrays.list_lengths(array))], array)
    if array.type in _FLOAT_BITS:
        return hash_codes(array.view(_FLOAT_BITS[array.type]))
    if pa.types.is_integer(array.type):
        return _with_nulls([_integer_codes(arrays.to_numpy(array))], array)
    if array.type in _TEXTS and len(array) > _CACHED_ROWS and mostly_distinct(array):
        return _with_nulls([Codes(ranks_of(array), len(array))], array)
    return hash_codes(array)


def _integer_codes(numbers: Rows) -> Codes:
    """Ports and counts are their own codes, and time buckets come in long runs, so few numbers need hashing."""
    if (starts := long_runs(numbers)) is not None:
        return along_runs(hash_codes(pa.array(numbers[starts])), starts, len(numbers))
    if numbers.min() >= 0 and (highest := int(numbers.max())) < _SMALL_RANGE:
        return Codes(numbers.astype(np.int32), highest + 1)
    return hash_codes(pa.array(numbers))


def _with_nulls(columns: Iterable[Codes], array: pa.Array) -> Codes:
    nulls = [Codes(arrays.null_mask(array).astype(np.int32), 2)] if array.null_count else []
    return combine_codes([*columns, *nulls], len(array))


def _run_codes(ids: Rows, lengths: Rows) -> Codes:
    """Each run of elements is read as the bytes of their codes, which Arrow can hash."""
    element_ids = np.ascontiguousarray(ids, np.int64)
    offsets = arrays.offsets_of(lengths) * element_ids.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(element_ids)]
    return hash_codes(pa.Array.from_buffers(pa.large_binary(), len(lengths), buffers))
