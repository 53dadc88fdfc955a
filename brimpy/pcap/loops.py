"""What the per-packet loops share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from brimpy.runtime.kernels import kernel_inlined

Octets = npt.NDArray[np.uint8]
Numbers = npt.NDArray[np.int64]
Table = npt.NDArray[Any]
"""A NumPy structured array."""
Row = Any
"""One element of a `Table`. Assigning to its fields changes the table."""

MICROSECOND = 1000
SECOND = 1_000_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE

LOW_MULTIPLIER, HIGH_MULTIPLIER = 0x2545F491, 0x3C6EF35F

MANY_PACKETS = 15_000
"""Plain Python gets through about this many packets in the time that Numba takes to start."""
MANY_HEADERS = 10 * MANY_PACKETS
"""The same, for a loop that only reads or copies each packet's record."""


def numbers(*names: str) -> list[tuple[str, Any]]:
    """Table fields of 64 bits, in which a kernel's sums come out the same whether or not it is compiled."""
    return [(name, np.int64) for name in names]


def counts(*names: str) -> list[tuple[str, Any]]:
    """Table fields of 32 bits, for values that stay small."""
    return [(name, np.int32) for name in names]


@kernel_inlined
def mixed(digest: int, number: int) -> int:
    """One step of a hash. Nothing here may overflow: compiled code assumes that, and would differ from Python."""
    both = int(digest) ^ int(number)
    product = (both & 0xFFFFFFFF) * LOW_MULTIPLIER + (both >> 32 & 0xFFFFFFFF) * HIGH_MULTIPLIER
    return product ^ product >> 29


def grow(table: Table, length: int) -> None:
    """Add zeroed rows until there are at least that many. It is done in place, so there must be no view of it."""
    if len(table) < length:
        table.resize(max(length, len(table) * 5 // 4), refcheck=False)


def joined(tables: Sequence[Table]) -> Table:
    """`np.concatenate` would copy them a field at a time."""
    return np.concatenate([table.view(np.uint8) for table in tables]).view(tables[0].dtype)


def places_in_runs(*keys: Numbers) -> Numbers:
    """For each row, how many rows just before it have the same keys."""
    starts, length = run_starts(*keys), len(keys[0])
    return np.arange(length) - np.repeat(starts, np.diff(starts, append=length))


def run_starts(*keys: Numbers) -> Numbers:
    """The rows at which any of the keys differs from the row before."""
    changes = np.zeros(len(keys[0]), bool)
    changes[:1] = True
    for key in keys:
        changes[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(changes)
