"""The kernels that find the tagged values inside spans of ZNG, and load the short ones."""

from typing import Any

import numpy as np

from brimpy.formats.columns.running import MANY_BYTES, MANY_VALUES, WORD
from brimpy.runtime.kernels import entry_kernel, kernel_inlined

Array = Any

TYPE, START, STOP, IS_NULL = range(4)
SPAN_WIDTH = 4
DAMAGED = -1

_SEPTET = 7
_MORE = 1 << _SEPTET
_LARGEST = (1 << 31) - 1
_WIDEST_SHIFT = 28
_WORD_MASKS = np.array([(1 << 8 * size) - 1 for size in range(WORD + 1)], np.uint64).view(np.int64)


@entry_kernel(compile_from=MANY_BYTES)
def split(data: Array, outer: Array, typed: bool, inner: Array, counts: Array) -> int:
    """Fill `inner` with the spans of the values inside each of `outer`, count them, and return their total.

    Each value is preceded by its type's id if they are `typed`. `counts` comes with the most to take from each, and
    those that `inner` has no room for are left out too.
    """
    total = 0
    for number in range(len(counts)):
        position, stop = outer[number * SPAN_WIDTH + START], outer[number * SPAN_WIDTH + STOP]
        first = total
        while position < stop and total - first < counts[number] and total * SPAN_WIDTH < len(inner):
            type_id = 0
            if typed:
                type_id, position = _uvarint(data, position, stop)
            tag, position = _uvarint(data, position, stop)
            end = position + max(tag - 1, 0)
            if min(type_id, tag) == DAMAGED or end > stop:
                return DAMAGED
            span = inner[total * SPAN_WIDTH : (total + 1) * SPAN_WIDTH]
            span[TYPE], span[START], span[STOP], span[IS_NULL] = type_id, position, end, tag == 0
            position, total = end, total + 1
        counts[number] = total - first
    return total


@entry_kernel(compile_from=MANY_VALUES)
def load(words: Array, spans: Array, numbers: Array) -> int:
    """Fill `numbers` with the first eight bytes of each span, or as many as it has. Return the greatest size."""
    longest = 0
    for number in range(len(numbers)):
        start = spans[number * SPAN_WIDTH + START]
        size = spans[number * SPAN_WIDTH + STOP] - start
        numbers[number], longest = words[start] & _WORD_MASKS[min(size, WORD)], max(longest, size)
    return longest


@kernel_inlined
def _uvarint(data: Array, position: int, stop: int) -> tuple[int, int]:
    if 0 <= position < stop and data[position] < _MORE:
        return data[position], position + 1
    number = shift = 0
    while 0 <= position < stop and shift <= _WIDEST_SHIFT:
        byte = data[position]
        number |= (byte & (_MORE - 1)) << shift
        position, shift = position + 1, shift + _SEPTET
        if byte < _MORE:
            return number if number <= _LARGEST else DAMAGED, position
    return DAMAGED, position
