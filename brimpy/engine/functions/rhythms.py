"""How regularly things happen."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from brimpy.engine.failures import failure_on, is_error_piece
from brimpy.engine.functions.arguments import plain
from brimpy.engine.functions.registry import function
from brimpy.engine.stand_ins import map_primitives
from brimpy.formats.spelling.primitives import SECOND
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.vectors import Column, Records, Vector

Floats = npt.NDArray[np.float64]

SAME_CALL = SECOND // 2
"""Events closer together than this are one call, as when a program opens several connections at once."""
_KEY_BITS = 64


@dataclass(frozen=True)
class Rhythms:
    """One entry for each list of times."""

    calls: Rows
    intervals: Floats
    steadiness: Floats


@function("rhythm", 1, 1)
def rhythm(lists: Vector) -> Vector:
    """rhythm(times: [time]) -> record

    How regular some events are, in any order. Those less than half a second apart are one of the `calls`. `interval` is
    the median gap between calls. `steadiness` is 1 minus the gaps' mean distance from that, as a share of it: a timer
    gives nearly 1, and chance about 0.35.

    >>> rhythm([2024-05-01T10:00:00Z, 2024-05-01T10:02:00Z, 2024-05-01T10:01:00Z])
    {calls:3,interval:1m,steadiness:1.}
    """
    return map_primitives(_rhythm, plain(lists))


def _rhythm(column: Column) -> Vector:
    if is_error_piece(column):
        return column
    if not isinstance(column.type, types.ArrayType | types.SetType) or column.type.inner.under is not types.TIME:
        return failure_on("rhythm: an array or set of times is required", column)
    found = rhythms_of(column.array)
    no_gap = found.calls < 2
    fields = {
        "calls": Column(types.INT64, pa.array(found.calls, pa.int64())),
        "interval": Column(
            types.DURATION, arrays.from_numbers(found.intervals.astype(np.int64), no_gap).view(types.DURATION.arrow)
        ),
        "steadiness": Column(types.FLOAT64, arrays.from_numbers(found.steadiness, no_gap)),
    }
    return Records.uniform(fields, len(column))


def rhythms_of(lists: pa.Array) -> Rhythms:
    known = ~arrays.null_mask(lists.flatten())
    owners = arrays.owners(arrays.list_lengths(lists))[known]
    times = arrays.to_numpy(lists.flatten())[known]
    steps = np.diff(_sorted_within(owners, times))
    is_gap = (steps >= SAME_CALL) & (owners[1:] == owners[:-1])
    gap_owners = owners[1:][is_gap]
    intervals, steadiness = steadiness_of(gap_owners, steps[is_gap], len(lists))
    calls = np.bincount(gap_owners, minlength=len(lists)) + (np.bincount(owners, minlength=len(lists)) > 0)
    return Rhythms(calls, intervals, steadiness)


def steadiness_of(owners: Rows, values: Rows, count: int) -> tuple[Floats, Floats]:
    """Each owner's median, and how near its values lie to it. One that is far off, as after a night, counts once.

    `owners` ascends, and says whose each value is.
    """
    counts = np.bincount(owners, minlength=count)
    in_order = np.append(_sorted_within(owners, values), 0)
    medians = in_order[arrays.offsets_of(counts)[:-1] + counts // 2].astype(np.float64)
    errors = np.minimum(np.abs(values - medians[owners]) / np.maximum(medians[owners], 1), 1)
    return medians, 1 - np.bincount(owners, errors, count) / np.maximum(counts, 1)


def _sorted_within(owners: Rows, values: Rows) -> Rows:
    """NumPy sorts numbers many times faster than it finds their order, so the owner goes in each one's spare bits."""
    least = np.int64(values.min(initial=np.iinfo(np.int64).max))
    keys = (values - least).view(np.uint64)
    bits = int(keys.max(initial=0)).bit_length()
    spare = _KEY_BITS - bits
    keys |= owners.astype(np.uint64) << np.uint64(bits)
    # Owners that differ in a bit for which there was no room are sorted apart.
    for run in np.split(keys, np.flatnonzero(np.diff(owners >> min(spare, _KEY_BITS - 1))) + 1):
        run.sort()
    return (keys & np.uint64((1 << bits) - 1)).view(np.int64) + least
