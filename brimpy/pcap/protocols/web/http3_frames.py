"""One direction of a stream of HTTP/3 (RFC 9114), cut into frames."""

from collections.abc import Iterator
from dataclasses import dataclass

from brimpy.pcap.protocols.content.headers import MAX_HEAD_BYTES
from brimpy.pcap.protocols.core.conversation import Malformed
from brimpy.pcap.protocols.core.framing import varint

DATA, HEADERS, SETTINGS, PUSH_PROMISE = 0, 1, 4, 5

_HELD_WHOLE = (HEADERS, SETTINGS, PUSH_PROMISE)
_WEB_TRANSPORT = 0x41
"""It stands where a frame's type would, and says that the stream has no frames."""


@dataclass(slots=True)
class Frame:
    """A whole frame, or a piece of a DATA frame. It is not frozen, for speed."""

    kind: int
    payload: bytes


class FrameReader:
    """A gap that takes the start of a frame ends the reading, since nothing marks the next one."""

    __slots__ = ("_kind", "_left", "_unfinished", "is_lost")

    def __init__(self) -> None:
        self.is_lost = False
        self._kind = DATA
        self._left = 0
        self._unfinished = bytearray()

    @property
    def is_between_frames(self) -> bool:
        return not (self.is_lost or self._left or self._unfinished)

    def feed(self, data: bytes) -> Iterator[Frame]:
        if self._unfinished and not self._left:
            data = bytes(self._unfinished) + data
            self._unfinished.clear()
        at = 0
        while at < len(data) and not self.is_lost:
            if not self._left:
                at = self._read_header(data, at)
                continue
            piece = data[at : at + self._left]
            at += len(piece)
            self._left -= len(piece)
            if self._kind == DATA:
                yield Frame(DATA, piece)
            elif self._kind in _HELD_WHOLE:
                self._unfinished += piece
                if not self._left:
                    payload = bytes(self._unfinished)
                    self._unfinished.clear()
                    yield Frame(self._kind, payload)

    def gap(self, length: int) -> int:
        """Return how much of the gap is known to be content."""
        content = min(length, self._left) if self._kind == DATA and not self.is_lost else 0
        if length > self._left or self._kind in _HELD_WHOLE:
            self.is_lost = True
        else:
            self._left -= length
        return content

    def _read_header(self, data: bytes, at: int) -> int:
        try:
            self._kind, length_at = varint(data, at)
            self._left, payload_at = varint(data, length_at)
        except IndexError:
            self._unfinished += data[at:]
            return len(data)
        is_too_long = self._kind in _HELD_WHOLE and self._left > MAX_HEAD_BYTES
        self.is_lost = is_too_long or self._kind == _WEB_TRANSPORT
        if is_too_long:
            raise Malformed("headers_too_long")
        return payload_at
