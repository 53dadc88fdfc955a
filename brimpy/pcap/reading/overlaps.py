"""Drops the frames that one file of a set repeats from another."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from brimpy.pcap.loops import MICROSECOND, Numbers, Table, joined, places_in_runs, run_starts
from brimpy.pcap.periods import Periods, floor_microsecond
from brimpy.pcap.reading.files import SLOT_SHIFT, PacketFiles
from brimpy.pcap.reading.ordering import in_batches
from brimpy.pcap.reading.records import NO_FRAMES


class Overlaps:
    """Two frames are the same if they have the same microsecond and the same bytes.

    The file in the lower slot keeps the frame. A frame that one file has twice was captured twice, and stays so.
    """

    def __init__(self, spans: Iterable[tuple[int, int]], files: PacketFiles) -> None:
        self.dropped = 0
        self._periods = _covered_twice(spans)
        self._files = files

    def without_repeats(self, batches: Iterable[Table]) -> Iterator[Table]:
        """The batches must be in time order."""
        held = NO_FRAMES
        for batch in batches:
            frames = joined([held, batch]) if len(held) else batch
            cut = self._start_of_unfinished(frames["time"])
            held = frames[cut:]
            yield from in_batches(self._distinct(frames[:cut]))
        yield from in_batches(self._distinct(held))

    def _start_of_unfinished(self, times: Numbers) -> int:
        """The next batch may bring more frames of the last microsecond."""
        if not len(times) or not self._periods.contain(int(times[-1])):
            return len(times)
        return int(np.searchsorted(times, floor_microsecond(times[-1])))

    def _distinct(self, frames: Table) -> Table:
        if not len(frames) or not self._periods.overlap(int(frames["time"][0]), int(frames["time"][-1])):
            return frames
        rows = _contested(frames)
        if not len(rows):
            return frames
        repeats = rows[self._repeats(frames.take(rows))]
        self.dropped += len(repeats)
        return np.delete(frames, repeats)

    def _repeats(self, frames: Table) -> Numbers:
        """The rows of the frames that a file in a lower slot has too."""
        contents = pa.array(self._files.load(frames).contents(), pa.large_binary())
        codes = contents.dictionary_encode().indices.to_numpy()
        moments = frames["time"] // MICROSECOND
        order = np.lexsort((frames["offset"], codes, moments))
        moments, codes, slots = moments[order], codes[order], frames["offset"][order] >> SLOT_SHIFT
        # Each file numbers its own captures of a frame. The first file to have a number keeps that one.
        numbers = places_in_runs(moments, codes, slots)
        by_number = np.lexsort((slots, numbers, codes, moments))
        kept = run_starts(moments[by_number], codes[by_number], numbers[by_number])
        return order[np.delete(by_number, kept)]


def _covered_twice(spans: Iterable[tuple[int, int]]) -> Periods:
    whole = [(first - first % MICROSECOND, last - last % MICROSECOND) for first, last in spans]
    shared = []
    reach = -1
    for first, last in sorted(whole):
        if first <= reach:
            shared.append((first, min(last, reach)))
        reach = max(reach, last)
    return Periods.of(shared).in_whole_microseconds()


def _contested(frames: Table) -> Numbers:
    """The rows of the microseconds in which more than one file has frames."""
    starts = run_starts(frames["time"] // MICROSECOND)
    slots = frames["offset"] >> SLOT_SHIFT
    is_mixed = np.minimum.reduceat(slots, starts) != np.maximum.reduceat(slots, starts)
    return np.flatnonzero(np.repeat(is_mixed, np.diff(starts, append=len(frames))))
