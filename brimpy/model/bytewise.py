"""Ordering and telling apart strings and bytes. For most, a few of their bytes are enough, taken as one number."""

import os
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.codes import Codes, hash_codes, representatives, sorted_with_rows
from brimpy.runtime.concurrency import ordered_map

_FEW_ROWS = 512
_HEAD_BYTES = 8
_MOST_BYTES_READ = 32
_CACHED_ROWS = 1 << 16
_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0xD6E8FEB86659FD93], np.uint64)
"""Any odd numbers with well mixed bits, one for each word that is read."""
_VARYING_BITS = re.compile("1(?:0?1)*")
"""One bit that never varies, such as the top one of ASCII, is not worth a pass to leave out."""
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
    """Each value's leading bits, as many as leave room for a row number.

    Those that all values have in common are left out, so a time written as text is told by its digits alone.
    """
    least, greatest = (bound.as_py() for bound in pc.min_max(array).values())
    shared = len(os.path.commonprefix([least, greatest]))  # noqa: RUF071
    heads, room = np.zeros(len(array), np.uint64), 64 - len(array).bit_length()
    for word in _words(array, shared):
        for run in _VARYING_BITS.finditer(f"{np.bitwise_or.reduce(word ^ word[0]):064b}"):
            width = min(len(run[0]), room)
            heads <<= width
            heads |= (word << run.start()) >> (64 - width)
            if not (room := room - width):
                return heads
    return heads


def _words(array: pa.Array, start: int) -> Iterator[Rows]:
    """Some of each value's bytes from `start` on, eight at a time, with zeros past its end."""
    bounds, data = arrays.binary_parts(array)
    padded = np.append(data, np.zeros(_HEAD_BYTES, np.uint8))
    words = np.ndarray((len(data) + 1,), ">u8", padded, strides=(1,))
    lengths = np.diff(bounds)
    for at in range(start, min(int(lengths.max()), start + _MOST_BYTES_READ), _HEAD_BYTES):
        word = words[np.minimum(bounds[:-1] + at, len(data))].astype(np.uint64)
        if lengths.min() < at + _HEAD_BYTES:
            word &= _HEAD_MASKS[np.clip(lengths - at, 0, _HEAD_BYTES)]
        yield word


def codes_of(array: pa.Array) -> Codes:
    """For values of which most differ. A null counts as empty."""
    array = array.fill_null(b"") if array.null_count else array
    parts = (array[start : start + _CACHED_ROWS] for start in range(0, len(array), _CACHED_ROWS))
    ids = representatives(np.concatenate(list(ordered_map(_fingerprints, parts))))
    alike = np.flatnonzero(ids != arrays.every_row(len(ids)))
    unlike = alike[arrays.to_numpy(pc.not_equal(array.take(alike), array.take(ids[alike])))]
    among_them = hash_codes(array.take(unlike))
    ids[unlike] = among_them.ids + len(array)
    return Codes(ids, len(array) + among_them.size)


def _fingerprints(array: pa.Array) -> Rows:
    """Equal for equal values, in whichever array they are."""
    prints = arrays.to_numpy(pc.binary_length(array)).astype(np.uint64)
    for multiplier, word in zip(_MULTIPLIERS, _words(array, 0), strict=False):
        word ^= word >> np.uint64(32)
        word *= multiplier
        prints += word
    return prints


def _compared(array: pa.Array) -> Rows:
    encoded = array.dictionary_encode()
    ranks = np.empty(len(encoded.dictionary), np.int64)
    ranks[arrays.to_numpy(pc.sort_indices(encoded.dictionary))] = np.arange(len(ranks))
    return np.asarray(ranks[arrays.to_numpy(encoded.indices)])
