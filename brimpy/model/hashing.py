"""A hash of values that is the same in every batch and process. It spreads rows; it does not tell them apart."""

from typing import cast

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.containers import as_records, elements
from brimpy.model.types import ArrayType, ErrorType, MapType, SetType, UnionType
from brimpy.model.unions import as_members
from brimpy.model.vectors import Column, Declared, Errors, Lists, Maps, Repeated, Vector

Hashes = npt.NDArray[np.uint64]

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_STEP_ROWS = 16_384
"""Text takes many times its size while it is hashed."""


def hashes(vector: Vector) -> Hashes:
    """A container's is the sum of its contents', a union's is its member's, and a null's is 0.

    So filler and representation do not count.
    """
    results = np.zeros(len(vector), np.uint64)
    for rows, piece in vector.forms():
        if isinstance(piece, Declared):
            results[rows] = hashes(piece.contents)
        elif isinstance(piece, Lists | Maps):
            items = piece.items if isinstance(piece, Lists) else piece.entries
            results[rows] = _sums(hashes(items), arrays.offsets_of(piece.lengths))
        elif isinstance(piece, Errors):
            results[rows] = hashes(piece.inner)
        elif (family := as_records(piece)) is not None:
            for names, values in family.slots:
                results[rows] += hashes(values) * family.layouts.holding(names).astype(np.uint64)[family.layout_ids]
        else:
            results[rows] = _column_hashes(cast(Column, piece))
    return results


def _column_hashes(column: Column) -> Hashes:
    if isinstance(column, Repeated):
        return hashes(column.values)[column.codes]
    match under := column.type.under:
        case ErrorType():
            return hashes(column.retyped(under.inner))
        case ArrayType() | SetType() | MapType():
            lengths, items = elements(column)
            return _sums(hashes(items), arrays.offsets_of(lengths))
        case UnionType():
            return hashes(as_members(column))
    return _hash(column.array)


def _hash(array: pa.Array) -> Hashes:
    if array.null_count == len(array):
        return np.zeros(len(array), np.uint64)
    if len(array) > _STEP_ROWS:
        return np.concatenate([_hash(array[at : at + _STEP_ROWS]) for at in range(0, len(array), _STEP_ROWS)])
    if pa.types.is_primitive(array.type):
        numbers = arrays.to_numpy(array)
        return _scrambled(numbers.view(f"u{numbers.itemsize}").astype(np.uint64))
    bounds, octets = arrays.binary_parts(array.cast(pa.binary()))
    return _scrambled(_sums(_BYTE_HASHES[octets], bounds)) * ~arrays.null_mask(array)


def _sums(numbers: Hashes, offsets: Rows) -> Hashes:
    return np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(numbers)])[offsets])


def _scrambled(numbers: Hashes) -> Hashes:
    for _ in range(2):
        numbers = numbers * _MULTIPLIER
        numbers ^= numbers >> 29
    return numbers


_BYTE_HASHES = _scrambled(np.arange(1, 257, dtype=np.uint64))
