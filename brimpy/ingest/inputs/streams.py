"""Input that can be read only once: standard input, pipes, downloads and a request's body."""

import io
from collections.abc import Callable
from typing import Any, BinaryIO, cast

from brimpy.errors import BrimpyError

_BUFFER_BYTES = 64 << 10
_MOST_KEPT_BYTES = 32 << 20
"""More than the first block of any compression."""


class Replayable:
    """Lets a stream's start be looked at any number of times before it is read through."""

    def __init__(self, name: str, stream: BinaryIO) -> None:
        self.name = name
        self._stream = cast(io.BufferedIOBase, stream)
        self._start = bytearray()
        self._failure: BrimpyError | None = None

    def look(self) -> BinaryIO:
        """A reader from the start. What it takes is kept in memory."""
        return self._reader(keeps=True)

    def check(self) -> None:
        """Raise any failure of the stream itself. To a reader it looked like the end."""
        if self._failure:
            raise BrimpyError(f"{self.name}: {self._failure}") from self._failure

    def read_through(self) -> BinaryIO:
        """The last reader."""
        return self._reader(keeps=False)

    def _reader(self, keeps: bool) -> BinaryIO:
        position = 0

        def read(size: int) -> bytes:
            nonlocal position
            if position < len(self._start):
                chunk = bytes(self._start[position : position + size])
            else:
                chunk = self._keep(size) if keeps else self._stream.read1(size)
            position += len(chunk)
            return chunk

        return cast(BinaryIO, io.BufferedReader(_Raw(self.name, read), _BUFFER_BYTES))

    def _keep(self, size: int) -> bytes:
        try:
            chunk = b"" if self._failure or len(self._start) > _MOST_KEPT_BYTES else self._stream.read(size)
        except BrimpyError as error:
            self._failure, chunk = error, b""
        self._start += chunk
        return chunk


def counting_reader(stream: BinaryIO, count: Callable[[int], None]) -> "io.BufferedReader[Any]":
    """The same bytes. `count` is told of each run of them before the reader sees it."""

    def read(size: int) -> bytes:
        chunk = stream.read(size)
        count(len(chunk))
        return chunk

    return io.BufferedReader(_Raw("", read), _BUFFER_BYTES)


class _Raw(io.RawIOBase):
    def __init__(self, name: str, read: Callable[[int], bytes]) -> None:
        self.name = name
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)
