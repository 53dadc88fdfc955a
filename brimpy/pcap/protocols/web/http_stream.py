"""One direction of HTTP/1: where each message's head and body start and end."""

import re
from collections.abc import Callable

from brimpy.pcap.protocols.content.headers import BLANK_LINE, Head, Headers
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed
from brimpy.pcap.protocols.core.framing import MAX_LINE_BYTES
from brimpy.pcap.protocols.web.bodies import MessageBody

UNTIL_CLOSE = 2**63

_CHUNK_SIZE = re.compile(rb"[ \t]*([0-9a-fA-F]{1,15})\b")

_BODY, _CHUNK_LINE, _CHUNK, _TRAILER = range(4)


class MessageStream:
    """Subclasses say what starts a message and what to do with one.

    Out of step, as after a gap or when the capture starts midstream, it waits for a segment that starts a message.
    """

    start_line: re.Pattern[bytes]
    could_start: re.Pattern[bytes]
    bad_start: str
    headers_in: Callable[[bytes], Headers]

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self.in_step = False
        self._head: Head | None = None
        """A head that has begun and not ended."""
        self._time = 0
        self._body: MessageBody | None = None
        self._state = _BODY
        """What comes next, while there is a body."""
        self._line = bytearray()
        self._remaining = 0
        self._until_close = False

    def begin(self, time: int, start: re.Match[bytes], headers: Headers) -> None:
        """Take a message's head, and call either `read_body` or `finished`."""
        raise NotImplementedError

    def finished(self, time: int, body_length: int) -> None:
        raise NotImplementedError

    def feed(self, time: int, data: bytes) -> bytes:
        """Take bytes up to the end of a message, and return the rest."""
        body = self._body
        if body and self._state == _BODY and len(data) < self._remaining:
            self._remaining -= len(data)
            body.feed(time, data)
            return b""
        try:
            if not body:
                data = self._read_head(time, data)
            at = 0
            while self._body and at < len(data):
                if self._remaining:
                    at = self._read_content(self._body, time, data, at)
                else:
                    at = self._read_line(self._body, time, data, at)
            return data[at:]
        except Malformed as error:
            if self.in_step:
                self.talk.report(time, error, "http")
            self.interrupt(time)
            return b""

    def room(self) -> int:
        return self._remaining if self._body and self._body.takes_runs() else 0

    def gap(self, time: int, length: int) -> None:
        if self._body and (lost := min(length, self._remaining)):
            self._body.skip(lost)
            self._advance(self._body, time, lost)
            if lost == length:
                return
        self.interrupt(time)

    @property
    def between_messages(self) -> bool:
        return self._head is None and self._body is None

    def cut_head(self, time: int) -> None:
        if self._head:
            self.interrupt(time)

    def interrupt(self, time: int, closed: bool = False) -> None:
        """Log what there is of the current message, and fall out of step. `closed` says that the sender is done."""
        if self._head:
            self._parse_head(self._head.take())
        if self._body:
            ends_here = self._state == _TRAILER or (closed and self._until_close)
            if not ends_here:
                self._body.cut()
            self._finish(self._body, time)
        self._line.clear()
        self.in_step = False

    def read_body(self, body: MessageBody, length: int | None) -> None:
        """Go on to a body of the given length, or a chunked one if that is None."""
        self._body = body
        self._until_close = length == UNTIL_CLOSE
        self._state, self._remaining = (_CHUNK_LINE, 0) if length is None else (_BODY, length)

    def _finish(self, body: MessageBody, time: int) -> None:
        self._body = None
        self._remaining = 0
        body.close(time)
        self.finished(time, body.length)

    def _read_head(self, time: int, data: bytes) -> bytes:
        if self._head is None:
            # Most heads come in one piece, and need no buffer.
            blank = BLANK_LINE.search(data)
            if blank and (start := self.start_line.match(data[: blank.start()])):
                self._begin(time, start)
                return data[blank.end() :]
            data = data.lstrip(b"\r\n")
            if not data:
                return data
            if not self.could_start.match(data):
                raise Malformed(self.bad_start)
            self._head = Head()
            self._time = time
        parts = self._head.feed(data)
        if not parts:
            return b""
        if not self._parse_head(parts[0]):
            raise Malformed(self.bad_start)
        return parts[1]

    def _parse_head(self, head: bytes) -> bool:
        self._head = None
        start = self.start_line.match(head)
        if start:
            self._begin(self._time, start)
        return start is not None

    def _begin(self, time: int, start: re.Match[bytes]) -> None:
        if not self.in_step:
            self.in_step = True
            self.talk.confirm("http")
        self.begin(time, start, self.headers_in(start.string[start.end() :]))

    def _read_content(self, body: MessageBody, time: int, data: bytes, at: int) -> int:
        piece = data[at : at + self._remaining]
        body.feed(time, piece)
        self._advance(body, time, len(piece))
        return at + len(piece)

    def _advance(self, body: MessageBody, time: int, length: int) -> None:
        self._remaining -= length
        if not self._remaining:
            if self._state == _BODY:
                self._finish(body, time)
            else:
                self._state = _CHUNK_LINE

    def _read_line(self, body: MessageBody, time: int, data: bytes, at: int) -> int:
        end = data.find(b"\n", at) + 1
        self._line += data[at : end or None]
        if len(self._line) > MAX_LINE_BYTES:
            raise Malformed("line_too_long")
        if not end:
            return len(data)
        line = bytes(self._line).strip()
        self._line.clear()
        if self._state == _TRAILER:
            if not line:
                self._finish(body, time)
        elif line:
            size = _CHUNK_SIZE.match(line)
            if not size:
                raise Malformed("HTTP_bad_chunk_size")
            self._remaining = int(size[1], 16)
            self._state = _CHUNK if self._remaining else _TRAILER
        return end
