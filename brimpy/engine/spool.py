"""Holding batches for later: in memory while they are few, then in a private temporary file."""

import itertools
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import IO, Generic, TypeVar

import numpy as np

from brimpy.model.vectors import Vector
from brimpy.runtime.concurrency import Cancellation

T = TypeVar("T")

MEMORY_BYTES = 512 << 20
"""How much data one operator holds before it spills to disk."""


class SpillFile(Generic[T]):
    """Items in an unnamed file, which the system removes however this process ends. Threads may read together."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile(prefix="brimpy-")  # noqa: SIM115 - lives as long as self
        weakref.finalize(self, self._file.close)
        self._end = 0
        self._reading = threading.Lock()

    def write(self, item: T) -> int:
        """Returns the place to read it from."""
        place = self._file.seek(self._end)
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._end = self._file.tell()
        return place

    def read(self, place: int) -> T:
        with self._reading:
            self._file.seek(place)
            item: T = pickle.load(self._file)
        return item


def compacted(batch: Vector) -> Vector:
    """A copy that holds only its own rows. A slice keeps, and would write out, all of what it was cut from."""
    return batch.take(np.arange(len(batch)))


def spilled(batches: Iterable[Vector], cancellation: Cancellation) -> Iterator[Vector]:
    """The batches, all written to disk now and read back when they are wanted. Slices should be `compacted` first."""
    file: SpillFile[Vector] = SpillFile()
    places = []
    for batch in batches:
        cancellation.check()
        places.append(file.write(batch))
    return map(file.read, places)


class Spool:
    """A list of batches of any total size."""

    def __init__(self, memory_bytes: int | None = None) -> None:
        self._room = MEMORY_BYTES if memory_bytes is None else memory_bytes
        self._entries: list[tuple[Vector, int] | int | None] = []
        self._file: SpillFile[Vector] | None = None

    def __len__(self) -> int:
        return len(self._entries)

    def append(self, batch: Vector) -> None:
        if (size := batch.nbytes) <= self._room:
            self._room -= size
            self._entries.append((batch, size))
        else:
            self._file = self._file or SpillFile()
            self._entries.append(self._file.write(compacted(batch)))

    def __getitem__(self, at: int) -> Vector:
        entry = self._entries[at]
        if isinstance(entry, tuple):
            return entry[0]
        assert entry is not None and self._file is not None
        return self._file.read(entry)

    def __iter__(self) -> Iterator[Vector]:
        return map(self.__getitem__, range(len(self)))

    def release(self, at: int) -> None:
        """Let go of a batch that will not be read again."""
        if isinstance(entry := self._entries[at], tuple):
            self._room += entry[1]
        self._entries[at] = None


def tee(batches: Iterable[Vector], count: int) -> list[Iterator[Vector]]:
    """Like `itertools.tee`, but what the slowest reader has yet to see may be on disk."""
    source, spool = iter(batches), Spool()
    positions = dict.fromkeys(range(count), 0)

    def read(reader: int) -> Iterator[Vector]:
        try:
            for at in itertools.count():
                if at == len(spool):
                    if (fresh := next(source, None)) is None:
                        return
                    spool.append(fresh)
                batch = spool[at]
                positions[reader] = at + 1
                if min(positions.values()) > at:
                    spool.release(at)
                yield batch
        finally:
            del positions[reader]

    return [read(reader) for reader in range(count)]
