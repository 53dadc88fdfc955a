"""A file's outline: where its flows start when it is read alone, and when its packets come.

With the outlines of a set's files, any part of the set can be tracked with the result that the whole would give. A
flow has the number that it has in the file where it starts, and its timers go off when they would among all packets.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from brimpy.model.arrays import make_list
from brimpy.pcap.flows.state import NUMBER_BITS
from brimpy.pcap.flows.timers import TCP_PATIENCE
from brimpy.pcap.flows.tracker import NO_NUMBERS, Numbering, Step, Tracker, expect_packets
from brimpy.pcap.loops import Numbers, run_starts
from brimpy.pcap.periods import Periods, floor_microsecond
from brimpy.pcap.reading.files import SLOT_SHIFT, File
from brimpy.pcap.reading.sets import CaptureSet, Member, Reading, lies_in
from brimpy.runtime.progress import Monitor, file_label

_SCHEMA = pa.schema({name: pa.list_(pa.int64()) for name in ("ticks", "places", "numbers")})
"""A row for each step."""


class Outlines:
    """Those of the files that a job adds are made in `folder`. `stored` opens those of a pool's other files."""

    def __init__(self, folder: Path, stored: Mapping[Member, Callable[[], File]] | None = None) -> None:
        self.made: dict[Member, Path] = {}
        self._folder = folder
        self._stored = stored or {}

    def recording(self, member: Member, steps: Iterable[Step]) -> Iterator[Step]:
        """Make a file's outline from the steps of tracking it alone, and pass those on."""
        path = self._folder / f"outline-{len(self.made)}"
        options = {"use_dictionary": False, "column_encoding": "DELTA_BINARY_PACKED", "write_statistics": False}
        with pq.ParquetWriter(path, _SCHEMA, compression="none", **options) as writer:
            for step in steps:
                times = floor_microsecond(step.decoded.frames["time"])
                columns = (times[run_starts(times)], step.flows["place"][step.ended], step.flows["number"][step.ended])
                lists = [make_list(np.array([len(column)]), pa.array(column)) for column in columns]
                writer.write_batch(pa.record_batch(lists, _SCHEMA))
                yield step
        self.made[member] = path

    def numbering(self, captures: CaptureSet, monitor: Monitor) -> Numbering:
        self._make_missing(captures, monitor)
        places, numbers = [NO_NUMBERS], [NO_NUMBERS]
        for slot, member in enumerate(captures.members):
            own_places, own_numbers = self._read(member, "places", "numbers")
            order = np.argsort(own_places)
            places.append(slot << SLOT_SHIFT | own_places[order])
            numbers.append(slot << NUMBER_BITS | own_numbers[order])
        return Numbering(np.concatenate(places), np.concatenate(numbers))

    def ticks(self, captures: CaptureSet) -> Numbers:
        """The times of the packets that are not read, while the flows that are read may be open."""
        span = captures.span()
        lives = Periods.of([span] if span else []).widened(0, TCP_PATIENCE)
        ticks = [self._read(member, "ticks")[0] for member in self._stored if lies_in(member, lives)]
        return np.sort(np.concatenate([NO_NUMBERS, *ticks]), kind="stable")

    def _make_missing(self, captures: CaptureSet, monitor: Monitor) -> None:
        expect_packets(captures.most_packets)
        done = 0
        for number, member in enumerate(captures.added, 1):
            if member not in self.made:
                labelled = monitor.about(file_label(member.name.name, number, len(captures.added)))
                reading = Reading(CaptureSet.whole([member]))
                with (self._folder / "rebuilt-alone").open("wb") as rebuilt, closing(reading):
                    for _ in self.recording(member, Tracker(rebuilt).follow(reading.batches())):
                        labelled.advance("Joining", done + round(reading.share * member.size), captures.size)
            done += member.size

    def _read(self, member: Member, *names: str) -> list[Numbers]:
        with self.made[member].open("rb") if member in self.made else self._stored[member]() as file:
            # Arrow's own threads must not call back into a Python file.
            table = pq.ParquetFile(file, pre_buffer=False).read(list(names), use_threads=False)
        return [table[name].combine_chunks().flatten().to_numpy() for name in names]
