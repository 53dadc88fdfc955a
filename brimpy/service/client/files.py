"""Attachments and captures that a service reads for us."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from brimpy.formats.zst.checksums import RangeFile
from brimpy.service.client.connection import Connection
from brimpy.service.wire.frames import MAX_READ_BYTES, MAX_READ_RANGES, Kind

Range = tuple[int, int]
"""An offset and a length."""


class RemoteFile(RangeFile):
    """`call` reads ranges of the file that `arguments` name."""

    def __init__(self, connection: Connection, call: str, arguments: Mapping[str, Any], size: int) -> None:
        super().__init__(connection.url, size)
        self._connection = connection
        self._call = call
        self._arguments = arguments
        self._held: tuple[list[int], list[bytes]] = ([], [])
        """The latest ranges that were read together, by ascending offset. A flow's payload is read from its frames."""

    def read_range(self, offset: int, length: int) -> bytes:
        length = min(length, self.size - offset)
        offsets, blocks = self._held
        if (at := bisect_right(offsets, offset) - 1) >= 0 and offset + length <= offsets[at] + len(blocks[at]):
            return blocks[at][offset - offsets[at] :][:length]
        starts = range(offset, offset + length, MAX_READ_BYTES)
        return b"".join(self._fetch([(start, min(MAX_READ_BYTES, offset + length - start))]) for start in starts)

    def read_ranges(self, ranges: Sequence[Range]) -> Iterator[bytes]:
        for group in _groups(ranges):
            data = self._fetch(group)
            ends = accumulate(length for _, length in group)
            blocks = [data[end - length : end] for (_, length), end in zip(group, ends, strict=True)]
            held = sorted(zip((offset for offset, _ in group), blocks, strict=True))
            self._held = ([offset for offset, _ in held], [block for _, block in held])
            yield from blocks

    def _fetch(self, ranges: Sequence[Range]) -> bytes:
        frames = self._connection.frames(self._call, {**self._arguments, "ranges": ranges})
        return b"".join(each.content for each in frames if each.kind == Kind.BYTES)


def _groups(ranges: Sequence[Range]) -> Iterator[Sequence[Range]]:
    first = size = 0
    for at, (_, length) in enumerate(ranges):
        if at > first and (size + length > MAX_READ_BYTES or at - first == MAX_READ_RANGES):
            yield ranges[first:at]
            first, size = at, 0
        size += length
    if ranges:
        yield ranges[first:]
