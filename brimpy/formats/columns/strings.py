"""Moves on Arrow arrays of strings or bytes that Arrow has no kernel for."""

import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.errors import BrimpyError
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows

Bytes = npt.NDArray[np.uint8]

NOT_UTF8 = "the text is not UTF-8; save the file with that encoding"
_ASCII_END = 0x80


def gather(data: bytes | Bytes, starts: Rows, stops: Rows, nulls: Mask | None = None) -> pa.Array:
    """The given spans of `data`, which ascend and do not overlap, as a binary array.

    The spans and the gaps between them make an array without any copying, of which every other item is wanted.
    """
    bounds = np.zeros(2 * len(starts) + 1, np.int32)
    bounds[1::2], bounds[2::2] = starts, stops
    spans = pc.take(from_offsets(bounds, data), np.arange(1, len(bounds), 2, dtype=np.int32), boundscheck=False)
    return spans if nulls is None else with_nulls(spans, nulls)


def from_offsets(offsets: Rows, data: bytes | Bytes) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)


content = arrays.binary_parts


def rows_holding(array: pa.Array, wanted: Callable[[Bytes], Mask]) -> Mask:
    """Which items hold a byte that `wanted` picks."""
    offsets, data = content(array)
    places = np.flatnonzero(wanted(data))
    if len(places) > len(array):  # The fewer are looked up among the more.
        return np.diff(np.searchsorted(places, offsets)) > 0
    found = np.zeros(len(array), bool)
    found[np.searchsorted(offsets, places, side="right") - 1] = True
    return found


def non_ascii(data: Bytes) -> Mask:
    return data >= _ASCII_END


def per_distinct(array: pa.Array, function: Callable[[Any], Any], result: pa.DataType) -> pa.Array:
    """Apply a function of one value, calling it once for each distinct one. Nulls stay null."""
    encoded = array.dictionary_encode()
    return pa.array(list(map(function, encoded.dictionary.to_pylist())), result).take(encoded.indices)


def patched(array: pa.Array, rows: Mask, function: Callable[[Any], Any], source: pa.Array | None = None) -> pa.Array:
    """`array` with the given rows replaced by `function` of the same rows of `source`, by default itself."""
    if not rows.any():
        return array
    return overlaid(array, rows, per_distinct((array if source is None else source).filter(rows), function, array.type))


def overlaid(array: pa.Array, rows: Mask, replacements: pa.Array) -> pa.Array:
    """Arrow's `replace_with_mask`, three times as fast."""
    order = np.arange(len(array), dtype=np.int32)
    order[rows] = np.arange(len(array), len(array) + len(replacements))
    return pc.take(pa.concat_arrays([array, replacements]), order, boundscheck=False)


def decoded(array: pa.Array) -> pa.Array:
    """Bytes as strings in Unicode's composed form, which is how Zed reads every text format."""
    foreign = rows_holding(array, non_ascii)
    return patched(array.view(pa.string()), foreign, lambda raw: composed(decode(raw)), array)


def decode(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise BrimpyError(NOT_UTF8) from None


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def as_utf8(array: pa.Array) -> pa.Array:
    """Bytes as strings, with `\\xNN` for each byte that is not UTF-8."""
    foreign = rows_holding(array, non_ascii)
    return patched(array.view(pa.string()), foreign, lambda raw: raw.decode(errors="backslashreplace"), array)


def matches(array: pa.Array, pattern: str) -> Mask:
    """Which strings the regular expression matches as a whole."""
    if not len(array):  # Arrow would compile the expression all the same.
        return np.zeros(0, bool)
    return arrays.to_numpy(pc.match_substring_regex(array, f"^(?:{pattern})$"), null=False)


def join(*pieces: str | pa.Array) -> pa.Array:
    """Each row's pieces end to end, or null if any of them is."""
    scalars = [pa.scalar(piece, pa.string()) if isinstance(piece, str) else piece for piece in (*pieces, "")]
    return pc.binary_join_element_wise(*scalars)


def choose(choices: list[str], codes: Rows | Mask) -> pa.Array:
    return pa.array(choices, pa.string()).take(codes.astype(np.int32, copy=False))


def digits(numbers: npt.NDArray[Any]) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def with_nulls(array: pa.Array, nulls: Mask) -> pa.Array:
    """An array of primitives with more of its rows null, sharing its data."""
    if not nulls.any():
        return array
    valid = ~(nulls | arrays.null_mask(array)) if array.null_count else ~nulls
    bits = np.packbits(np.concatenate([np.zeros(array.offset, bool), valid]), bitorder="little")
    return pa.Array.from_buffers(
        array.type, len(array), [pa.py_buffer(bits), *array.buffers()[1:]], offset=array.offset
    )


def equals(array: pa.Array, text: str) -> Mask:
    """Ruling out by length first is several times faster than Arrow's comparison."""
    (offsets, data), wanted = content(array), text.encode()
    rows = np.flatnonzero(np.diff(offsets) == len(wanted))
    for place, byte in enumerate(wanted):
        rows = rows[data.take(offsets.take(rows) + place) == byte]
    found = np.zeros(len(array), bool)
    found[rows] = True
    return found & ~arrays.null_mask(array) if len(rows) and array.null_count else found
