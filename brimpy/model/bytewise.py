"""Putting strings and bytes in order. Most are told apart by their first few bytes, which sort as one number."""

import os

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.codes import sorted_with_rows

_FEW_ROWS = 512
_HEAD_BYTES = 8
_HEAD_MASKS = np.array([(1 << 64) - (1 << 8 * (_HEAD_BYTES - kept)) for kept in range(_HEAD_BYTES + 1)], np.uint64)


def ranks_of(array: pa.Array) -> Rows:
    """Numbers that ascend with the values, and are equal where they are. A null counts as empty."""
    array = array.cast(pa.binary())
    array = array.fill_null(b"") if array.null_count else array
    if len(array) <= _FEW_ROWS:
        return _compared(array)
    order, heads = sorted_with_rows(_heads(array))
    new_head = np.append(True, heads[1:] != heads[:-1])
    ranks = np.maximum.accumulate(np.where(new_head, arrays.every_row(len(order)), 0))
    # A run of equal heads is usually one value repeated. The other runs are settled by comparing whole values.
    tied = np.flatnonzero(~new_head)
    differs = arrays.to_numpy(pc.not_equal(array.take(order[tied]), array.take(order[tied - 1])))
    if differs.any():
        is_mixed = np.zeros(len(order), bool)
        is_mixed[ranks[tied[differs]]] = True
        places = np.flatnonzero(is_mixed[ranks])
        among_them = _compared(array.take(order[places]))
        ranks[places] = places[arrays.offsets_of(np.bincount(among_them))[among_them]]
    by_row = np.empty_like(ranks)
    by_row[order] = ranks
    return by_row


def _heads(array: pa.Array) -> Rows:
    """Each value's leading bits, after the prefix that all share: as many as leave room for a row number."""
    least, greatest = (bound.as_py() for bound in pc.min_max(array).values())
    shared = len(os.path.commonprefix([least, greatest]))
    bounds, data = arrays.binary_parts(array)
    padded = np.append(data, np.zeros(_HEAD_BYTES, np.uint8))
    words = np.ndarray((len(data) + 1,), ">u8", padded, strides=(1,))
    heads = (
        words[bounds[:-1] + shared].astype(np.uint64) & _HEAD_MASKS[np.minimum(np.diff(bounds) - shared, _HEAD_BYTES)]
    )
    return np.asarray(heads >> len(array).bit_length())


def _compared(array: pa.Array) -> Rows:
    encoded = array.dictionary_encode()
    ranks = np.empty(len(encoded.dictionary), np.int64)
    ranks[arrays.to_numpy(pc.sort_indices(encoded.dictionary))] = np.arange(len(ranks))
    return np.asarray(ranks[arrays.to_numpy(encoded.indices)])
