"""Capture sets: many files read as one capture, whole or in part."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from brimpy.errors import BrimpyError
from brimpy.pcap.loops import Table, joined
from brimpy.pcap.periods import Periods
from brimpy.pcap.reading.capture_file import CaptureFile
from brimpy.pcap.reading.files import (
    MOST_FILES,
    OFFSET_MASK,
    SLOT_SHIFT,
    FrameBatch,
    PacketFiles,
    Readable,
    in_slots,
    slots_of,
)
from brimpy.pcap.reading.layout import BATCH_FRAMES, Extent, Layout
from brimpy.pcap.reading.ordering import Stretch, each_once, in_batches, in_time_order
from brimpy.pcap.reading.overlaps import Overlaps
from brimpy.pcap.reading.records import NO_FRAMES
from brimpy.runtime.caching import cached_property
from brimpy.runtime.concurrency import Cancellation
from brimpy.runtime.progress import Monitor, file_label


class Member(Readable, Protocol):
    """A file of a set: one that has just been opened, or one that a pool knows."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def size(self) -> int: ...

    @property
    def packets(self) -> int: ...

    @property
    def first(self) -> int | None:
        """The time of its earliest packet, if it has any."""

    @property
    def last(self) -> int | None: ...

    @property
    def layout(self) -> Layout: ...

    @property
    def local_path(self) -> Path | None:
        """Where another process can read it, if anywhere."""

    def is_readable(self) -> bool:
        """A pool's file may have been moved or deleted."""


@dataclass(frozen=True)
class Excerpt:
    """Frames, with the files that their addresses refer to, by slot."""

    files: Mapping[int, Member]
    frames: Table


def span_of(member: Member) -> tuple[int, int]:
    """The times of the first and last packets of a file that has any."""
    assert member.first is not None and member.last is not None
    return member.first, member.last


def periods_of(members: Iterable[Member]) -> Periods:
    return Periods.of(span_of(member) for member in members if member.packets).in_whole_microseconds()


def lies_in(member: Member, periods: Periods) -> bool:
    """Whether any of the file's time does."""
    return bool(member.packets and periods.overlap(*span_of(member)))


def in_order(members: Iterable[Member]) -> list[Member]:
    """The order of slots, which settles ties in time. It does not depend on the order of the imports."""
    return sorted(members, key=lambda member: (*span_of(member), member.name.name, member.size, str(member.name)))


@dataclass(frozen=True)
class CaptureSet:
    """Every frame that the members have within the windows, and some chosen frames outside them."""

    members: Sequence[Member]
    """By slot."""
    windows: Periods
    chosen: Table = field(default_factory=lambda: NO_FRAMES)
    added: Sequence[Member] = ()
    """The members that the job is about, in order. The others are there only to be joined with these."""

    @classmethod
    def whole(cls, members: Sequence[Member]) -> "CaptureSet":
        return cls.part(members, periods_of(members), added=members)

    @classmethod
    def part(
        cls, files: Iterable[Member], windows: Periods, excerpts: Sequence[Excerpt] = (), added: Iterable[Member] = ()
    ) -> "CaptureSet":
        """Of the `files`, those that lie in the windows become members, as do those of the chosen frames."""
        used = {member for member in files if lies_in(member, windows)}
        outside = [Excerpt(each.files, each.frames[~windows.contain(each.frames["time"])]) for each in excerpts]
        used.update(each.files[slot] for each in outside for slot in slots_of(each.frames))
        if len(used) > MOST_FILES:
            raise BrimpyError(f"at most {MOST_FILES:,} capture files can be read as one")
        members = in_order(used)
        slots = {member: slot for slot, member in enumerate(members)}
        chosen = [NO_FRAMES]
        for each in outside:
            new_slots = np.zeros(max(each.files, default=0) + 1, np.int64)
            new_slots[list(each.files)] = [slots.get(member, 0) for member in each.files.values()]
            chosen.append(in_slots(each.frames, new_slots))
        return cls(members, windows, each_once(joined(chosen)), in_order(used.intersection(added)))

    @cached_property
    def extents(self) -> list[tuple[int, Extent]]:
        """Those that lie in the windows, each with its file's slot."""
        return [
            (slot, extent)
            for slot, member in enumerate(self.members)
            if lies_in(member, self.windows)
            for extent in member.layout.extents
            if self.windows.overlap(extent.first, extent.last)
        ]

    @cached_property
    def most_packets(self) -> int:
        """How many frames are looked at. Fewer are given if some are outside the windows or in two files."""
        return len(self.chosen) + sum(extent.packets for _, extent in self.extents)

    @cached_property
    def size(self) -> int:
        """The bytes by which a job's progress is told."""
        return sum(member.size for member in self.added)

    def span(self) -> tuple[int, int] | None:
        """From the earliest frame to the latest, at the widest."""
        times = np.concatenate([self.windows.firsts, self.windows.lasts, self.chosen["time"]])
        return (int(times.min()), int(times.max())) if len(times) else None

    def open_files(self) -> PacketFiles:
        return PacketFiles(dict(enumerate(self.members)))

    def batches(self) -> Iterator[FrameBatch]:
        with closing(Reading(self)) as reading:
            yield from reading.batches()

    def local_files(self, folder: Path, cancellation: Cancellation) -> dict[int, Readable]:
        """The members as another process can read them. Of one that is elsewhere, what is needed goes to `folder`."""
        files: dict[int, Readable] = {}
        for slot, member in enumerate(self.members):
            path = member.local_path or self._sparse_copy(slot, folder / f"member-{slot}", cancellation)
            files[slot] = CaptureFile(path, member.name)
        return files

    def _sparse_copy(self, slot: int, path: Path, cancellation: Cancellation) -> Path:
        with self.open_files() as files, path.open("wb") as copy:
            for extent in (extent for owner, extent in self.extents if owner == slot):
                cancellation.check()
                copy.seek(extent.start)
                copy.write(files.read(slot << SLOT_SHIFT | extent.start, extent.stop - extent.start).data)
            for frames in in_batches(self.chosen[self.chosen["offset"] >> SLOT_SHIFT == slot]):
                cancellation.check()
                offsets = (frames["offset"] & OFFSET_MASK).tolist()
                for offset, content in zip(offsets, files.load(frames).contents(), strict=True):
                    copy.seek(offset)
                    copy.write(content)
        return path


class Reading:
    """One pass over a set, in time order. It must be closed."""

    def __init__(self, captures: CaptureSet) -> None:
        self.packets = 0
        """How many frames have been given so far."""
        self._time = 0
        self._captures = captures
        self._files = captures.open_files()
        self._overlaps = Overlaps(map(span_of, captures.members), self._files)
        self._outside = 0
        self._unannounced = captures.most_packets
        """The first walk stands for all of them, so that a large job is compiled from its start."""

    @property
    def repeats(self) -> int:
        """How many frames were left out because another file has them too."""
        return self._overlaps.dropped

    @property
    def share(self) -> float:
        """How far the pass is, from 0 to 1."""
        return (self.packets + self.repeats + self._outside) / max(1, self._captures.most_packets)

    def report(self, stage: str, monitor: Monitor) -> None:
        """Say how far the pass is, and name the latest of the added files that it has reached."""
        added = self._captures.added
        if added:
            number = max(1, bisect_right(added, self._time, key=lambda member: span_of(member)[0]))
            monitor = monitor.about(file_label(added[number - 1].name.name, number, len(added)))
        monitor.advance(stage, round(self.share * self._captures.size), self._captures.size)

    def batches(self, most: int = BATCH_FRAMES) -> Iterator[FrameBatch]:
        parts = (frames[start : start + most] for frames in self.frames() for start in range(0, len(frames), most))
        return map(self._files.load, parts)

    def frames(self) -> Iterator[Table]:
        for frames in filter(len, self._overlaps.without_repeats(in_time_order(self._stretches()))):
            self.packets += len(frames)
            self._time = int(frames["time"][-1])
            yield frames

    def close(self) -> None:
        self._files.close()

    def _stretches(self) -> Iterator[Stretch]:
        for slot, extent in self._captures.extents:
            read = partial(self._frames_in, slot, extent)
            yield Stretch(extent.first, slot << SLOT_SHIFT | extent.start, extent.packets, read)
        for frames in filter(len, in_batches(self._captures.chosen)):
            yield Stretch(int(frames["time"][0]), int(frames["offset"][0]), len(frames), frames.view)

    def _frames_in(self, slot: int, extent: Extent) -> Table:
        member = self._captures.members[slot]
        address = slot << SLOT_SHIFT | extent.start
        data = self._files.read(address, extent.stop - extent.start)
        frames, _, _ = member.layout.sections[extent.section].walk(data, 0, len(data), self._unannounced)
        self._unannounced = 0
        if len(frames) != extent.packets:
            raise BrimpyError(f"{member.name} was changed while it was being read")
        frames["offset"] += address
        is_inside = self._captures.windows.contain(frames["time"])
        self._outside += len(frames) - int(is_inside.sum())
        return frames if is_inside.all() else frames[is_inside]
