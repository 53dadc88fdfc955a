"""A hash of values that is the same in every batch and process. It spreads rows; it does not tell them apart."""

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.vectors import Errors, Lists, Maps, Named, Records, Repeated, Vector

Hashes = npt.NDArray[np.uint64]

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_STEP_ROWS = 16_384
"""Text takes many times its size while it is hashed."""


def hashes(vector: Vector) -> Hashes:
    """A container's is the sum of its contents', and a null's is 0, so filler and representation do not count."""
    results = np.zeros(len(vector), np.uint64)
    for rows, piece in vector.parts():
        if isinstance(piece, Lists | Maps):
            items = piece.items if isinstance(piece, Lists) else piece.entries
            results[rows] = _sums(hashes(items), arrays.offsets_of(piece.lengths))
        elif isinstance(piece, Errors | Named):
            results[rows] = hashes(piece.inner if isinstance(piece, Errors) else piece.family)
        elif isinstance(piece, Records):
            for names, values in piece.slots:
                results[rows] += hashes(values) * piece.layouts.holding(names).astype(np.uint64)[piece.layout_ids]
        else:
            results[rows] = hashes(piece.values)[piece.codes] if isinstance(piece, Repeated) else _hash(piece.array)
    return results


def _hash(array: pa.Array) -> Hashes:
    if array.null_count == len(array):
        return np.zeros(len(array), np.uint64)
    if len(array) > _STEP_ROWS:
        return np.concatenate([_hash(array[at : at + _STEP_ROWS]) for at in range(0, len(array), _STEP_ROWS)])
    if pa.types.is_struct(array.type):
        return sum(map(_hash, array.flatten()), np.zeros(len(array), np.uint64))
    if pa.types.is_list(array.type):
        return _sums(_hash(array.flatten()), arrays.offsets_of(arrays.list_lengths(array)))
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
