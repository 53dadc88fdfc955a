"""Decompression of what a protocol carries, within limits."""

import re
from collections.abc import Iterator

import brotli
import zstandard
from isal import isal_zlib

from brimpy.pcap.protocols.content.mime import Body
from brimpy.pcap.protocols.core.conversation import Conversation

# A body may decompress to this much, plus so many times its compressed size. Deflate itself stops near 1,000 times.
INFLATION_ALLOWANCE = 16 * 2**20
MAX_INFLATION_RATIO = 200

_INFLATED_PIECE = 256 * 1024
_ZSTD_SLICE = 256
"""Its decoder has no limit on output, and so many bytes give at most 8 MiB."""
_ZLIB_OR_GZIP = 32 + isal_zlib.MAX_WBITS
_GZIP_START = b"\x1f"
_COMPRESSED_START = re.compile(rb"\x1f|[\x08\x18\x28\x38\x48\x58\x68\x78]")


class Inflater:
    """Undoes gzip or deflate, whether or not the latter has its zlib wrapper."""

    def __init__(self, talk: Conversation, service: str) -> None:
        self._talk = talk
        self._service = service
        self._stream: isal_zlib.Decompress | None = None
        self._allowance = INFLATION_ALLOWANCE
        self._abandoned = False

    @property
    def complete(self) -> bool:
        """Compressed data marks its own end."""
        return self._stream is not None and self._stream.eof

    def abandon(self) -> None:
        self._abandoned = True

    def feed(self, time: int, data: bytes, body: Body) -> int:
        """Pass on what the bytes decompress to, and return its length."""
        if self._abandoned:
            return 0
        self._allowance += MAX_INFLATION_RATIO * len(data)
        total = 0
        try:
            for piece in self._pieces(data):
                body.feed(time, piece)
                total += len(piece)
                if total > self._allowance:
                    self._give_up(time, "inflate_limit_exceeded", body)
                    break
        except (isal_zlib.error, brotli.error, zstandard.ZstdError):  # type: ignore[misc]  # A stub is wrong.
            self._give_up(time, "inflate_failed", body)
        self._allowance -= total
        return total

    def _pieces(self, data: bytes) -> Iterator[bytes]:
        """One gzip member may follow another. Anything else after the end is padding."""
        if self._stream is None:
            self._stream = isal_zlib.decompressobj(
                _ZLIB_OR_GZIP if _COMPRESSED_START.match(data) else -isal_zlib.MAX_WBITS
            )
        while not self._stream.eof or data.startswith(_GZIP_START):
            if self._stream.eof:
                self._stream = isal_zlib.decompressobj(_ZLIB_OR_GZIP)
                self._allowance -= len(data)  # zlib copies all that follows each member, however small that is.
            piece = self._stream.decompress(data, _INFLATED_PIECE)
            if not piece and not self._stream.eof:
                return
            yield piece
            data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail

    def _give_up(self, time: int, reason: str, body: Body) -> None:
        self._talk.weird(time, reason, self._service)
        self.abandon()
        body.skip(0)


class MessageInflater(Inflater):
    """Undoes WebSocket's bare deflate (RFC 7692). A message may refer to earlier ones, or end the stream."""

    def _pieces(self, data: bytes) -> Iterator[bytes]:
        if self._stream is None or self._stream.eof:
            self._stream = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
        return super()._pieces(data)


class BrotliInflater(Inflater):
    def __init__(self, talk: Conversation, service: str) -> None:
        super().__init__(talk, service)
        self._decoder = brotli.Decompressor()

    @property
    def complete(self) -> bool:
        return not self._abandoned and bool(self._decoder.is_finished())

    def _pieces(self, data: bytes) -> Iterator[bytes]:
        while not self._decoder.is_finished():
            piece = self._decoder.process(data, output_buffer_limit=_INFLATED_PIECE)
            if not piece and self._decoder.can_accept_more_data():
                return
            yield piece
            data = b""


class ZstdInflater(Inflater):
    def __init__(self, talk: Conversation, service: str) -> None:
        super().__init__(talk, service)
        self._decoder = zstandard.ZstdDecompressor()
        self._frame = self._decoder.decompressobj()

    @property
    def complete(self) -> bool:
        return self._frame.eof

    def _pieces(self, data: bytes) -> Iterator[bytes]:
        """One frame may follow another."""
        for at in range(0, len(data), _ZSTD_SLICE):
            rest = data[at : at + _ZSTD_SLICE]
            while rest:
                if self._frame.eof:
                    self._frame = self._decoder.decompressobj()
                yield self._frame.decompress(rest)
                rest = self._frame.unused_data if self._frame.eof else b""


INFLATERS: dict[str, type[Inflater]] = {
    "gzip": Inflater,
    "x-gzip": Inflater,
    "deflate": Inflater,
    "br": BrotliInflater,
    "zstd": ZstdInflater,
}
"""By the name of a content coding."""
