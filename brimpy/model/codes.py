"""Numbering rows so that equal rows get equal numbers: the core of grouping."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.runtime.concurrency import ordered_map

_LONG_RUN = 8
_SAMPLE_ROWS = 4096
_MOSTLY_DISTINCT = 0.8
_CACHED_KEYS = 12_000
_MOST_CODES = 1 << 60
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_CACHED_ROW_BITS = 18
"""Longer arrays are numbered in parts, whose tables fit in the processor's cache."""


class Codes(NamedTuple):
    """A number below `size` for each row."""

    ids: Rows
    size: int


def hash_codes(array: pa.Array) -> Codes:
    """Codes for an array that Arrow can hash, in first-seen order. Nulls get one too."""
    encoded = array.dictionary_encode(null_encoding="encode")
    return Codes(arrays.to_numpy(encoded.indices), len(encoded.dictionary))


def run_codes(ids: Rows, lengths: Rows) -> Codes:
    """Each run of elements is read as the bytes of their codes, which Arrow can hash."""
    element_ids = np.ascontiguousarray(ids, np.int64)
    offsets = arrays.offsets_of(lengths) * element_ids.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(element_ids)]
    return hash_codes(pa.Array.from_buffers(pa.large_binary(), len(lengths), buffers))


def combine_codes(columns: Iterable[Codes], length: int) -> Codes:
    """Codes that are equal where all of the given ones are."""
    combined = Codes(arrays.repeat(0, length), 1)
    for column in columns:
        if column.size <= 1:
            continue
        if combined.size == 1:
            combined = column
            continue
        if combined.size * column.size > _MOST_CODES:
            combined = dense_codes(combined.ids) if combined.size > length else combined
            column = dense_codes(column.ids) if column.size > length else column
        ids = np.multiply(combined.ids, column.size, dtype=np.int64)
        ids += column.ids
        combined = Codes(ids, combined.size * column.size)
    return combined


def first_seen(codes: Codes) -> tuple[Codes, Rows]:
    """The codes renumbered from 0 in order of appearance, and the row at which each appears first."""
    length = len(codes.ids)
    if codes.size <= 1 or length == 0:
        return Codes(arrays.repeat(0, length), min(length, 1)), np.arange(min(length, 1))
    if (starts := long_runs(codes.ids)) is not None:
        heads, firsts = first_seen(Codes(codes.ids[starts], codes.size))
        return along_runs(heads, starts, length), starts[firsts]
    if codes.size > 2 * length:
        codes = dense_codes(codes.ids)
    firsts = np.full(codes.size, length)
    ids = codes.ids.astype(np.intp, copy=False)  # NumPy would otherwise convert them for each use.
    np.minimum.at(firsts, ids, arrays.every_row(length))
    is_first = np.zeros(length + 1, bool)
    is_first[firsts] = True
    firsts = np.flatnonzero(is_first[:length])
    renumbered = np.empty(codes.size, np.intp)
    renumbered[ids.take(firsts)] = np.arange(len(firsts))
    return Codes(renumbered.take(ids), len(firsts)), firsts


def dense_codes(numbers: Rows) -> Codes:
    """Codes below the number of rows. Where few numbers differ, Arrow's hash table is the fastest way."""
    if _distinct_estimate(numbers) < _CACHED_KEYS:
        return hash_codes(arrays.from_numbers(numbers))
    return Codes(representatives(numbers), len(numbers))


def representatives(numbers: Rows) -> Rows:
    """For each row, one that stands for all with its number. It suits numbers of which many differ."""
    scrambled = numbers.astype(np.uint64)
    scrambled *= _MULTIPLIER  # It is odd, so numbers that differ still do.
    part_bits = len(numbers).bit_length() - _CACHED_ROW_BITS
    if part_bits <= 1:
        return _through_table(scrambled)
    ids = np.empty(len(numbers), np.int32)

    def number_part(rows: Rows) -> None:
        ids[rows] = rows.take(_through_table(scrambled.take(rows) << np.uint64(part_bits)))

    parts = (scrambled >> np.uint64(64 - part_bits)).view(np.int64)
    list(ordered_map(number_part, filter(len, arrays.group_rows(parts, 1 << part_bits))))
    return ids


def _through_table(numbers: Rows) -> Rows:
    """The `representatives` of numbers whose top bits are evenly spread.

    Every row writes itself into a table at those bits, and reads back the row that stayed there. The few that find
    another number in their place go through Arrow's hash table.
    """
    bits = len(numbers).bit_length()
    places = (numbers >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.int32)
    table[places] = arrays.every_row(len(numbers))
    found = table.take(places)
    displaced = np.flatnonzero(numbers.take(found) != numbers)
    codes = hash_codes(arrays.from_numbers(numbers.take(displaced)))
    table[codes.ids] = displaced
    found[displaced] = table.take(codes.ids)
    return found


def _distinct_estimate(numbers: Rows) -> float:
    """Chao's estimate, from how many of a sample's numbers come once and how many twice."""
    if len(numbers) < _CACHED_KEYS:
        return len(numbers)
    counts = np.unique(numbers[:: len(numbers) // _SAMPLE_ROWS], return_counts=True)[1]
    once, twice = np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)
    return len(counts) + once**2 / (2 * twice + 2)


def mostly_distinct(array: pa.Array) -> bool:
    """Judged by rows from all over it."""
    sample = array.take(np.arange(0, len(array), len(array) // _SAMPLE_ROWS + 1))
    return len(sample.unique()) >= _MOSTLY_DISTINCT * len(sample)


def fits_beside_rows(size: int, length: int) -> bool:
    return size.bit_length() + length.bit_length() <= 64


def sorted_with_rows(numbers: Rows) -> tuple[Rows, Rows]:
    """The stable order of numbers from 0 that fit beside their rows, and the numbers in that order.

    NumPy's plain sort is several times faster than its stable one, so the row joins the key.
    """
    row_bits = len(numbers).bit_length()
    packed = numbers.astype(np.uint64)
    packed <<= row_bits
    packed |= arrays.every_row(len(numbers)).view(np.uint64)
    packed.sort()
    return (packed & ((1 << row_bits) - 1)).view(np.int64), packed >> row_bits


def long_runs(numbers: Rows) -> Rows | None:
    """Where each run of equal numbers starts, if the runs are long enough to be worth taking whole."""
    changes = numbers[1:] != numbers[:-1]
    if (np.count_nonzero(changes) + 1) * _LONG_RUN > len(numbers):
        return None
    return np.append(0, np.flatnonzero(changes) + 1)


def along_runs(heads: Codes, starts: Rows, length: int) -> Codes:
    return Codes(np.repeat(heads.ids, np.diff(starts, append=length)), heads.size)
