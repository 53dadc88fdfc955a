"""HTTP/2: the frames of both directions, shared out among the streams."""

from dataclasses import dataclass

from brimpy.pcap.protocols.content.headers import MAX_HEAD_BYTES
from brimpy.pcap.protocols.core.conversation import BAD_INPUT, Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.web import http2_frames as frames
from brimpy.pcap.protocols.web.exchanges import Exchanges
from brimpy.pcap.protocols.web.fields import LOST_SECTION, Section
from brimpy.pcap.protocols.web.http_log import Http
from brimpy.pcap.protocols.web.multiplexed import Stream, Streams

_MAJOR_VERSION = 2
_UPGRADED_STREAM = 1
_PRIORITY_BYTES, _NUMBER_BYTES = 5, 4


@dataclass(slots=True)
class _Block:
    """A HEADERS or PUSH_PROMISE frame, with the CONTINUATION frames that have followed it."""

    time: int
    number: int
    is_promise: bool
    ends_stream: bool
    data: bytearray


class _Sender:
    """What one side's frames do to the streams."""

    def __init__(self, streams: Streams, from_client: bool) -> None:
        from brimpy.pcap.protocols.web.header_tables import HpackDecoder  # Most captures never need hpack.

        self._streams = streams
        self._from_client = from_client
        self._decoder = HpackDecoder()
        self._block: _Block | None = None
        self._has_lost_frames = False

    def frame(self, time: int, kind: int, flags: int, number: int, payload: bytes) -> None:
        block = self._block
        if block and (kind != frames.CONTINUATION or len(block.data) > MAX_HEAD_BYTES):
            raise Malformed("headers_too_long" if kind == frames.CONTINUATION else "HTTP2_bad_frame")
        if kind in (frames.HEADERS, frames.PUSH_PROMISE):
            block = self._block = _open_block(time, kind, flags, number, payload)
        elif kind == frames.CONTINUATION:
            if not block:
                raise Malformed("HTTP2_bad_frame")
            block.data += payload
        elif kind == frames.RST_STREAM:
            self._streams.reset(self._from_client, time, number)
        if block and flags & frames.END_HEADERS:
            self._block = None
            self._read_block(time, block)

    def content(self, time: int, number: int, data: bytes) -> None:
        if stream := self._stream_for_content(time, number):
            stream.data(self._from_client, time, data)

    def missing(self, time: int, number: int, length: int) -> None:
        if stream := self._stream_for_content(time, number):
            stream.skip(self._from_client, time, length)

    def stream_ended(self, time: int, number: int) -> None:
        self._streams.end(self._from_client, time, number)

    def is_open(self, number: int) -> bool:
        return number in self._streams.open

    def lost_step(self, time: int) -> None:
        self._has_lost_frames = True
        self._block = None
        self._decoder.forget()
        for stream in self._streams.open.values():
            stream.skip(self._from_client, time, 0)

    def _stream_for_content(self, time: int, number: int) -> Stream | None:
        stream = self._streams.active(number)
        return self._streams.get_or_start(time, number) if self._has_lost_frames else stream

    def _read_block(self, time: int, block: _Block) -> None:
        try:
            section = Section.of(self._decoder.decode(bytes(block.data)))
        except Malformed as error:
            self._streams.exchanges.talk.report(time, error, Http2Parser.service)
            self._decoder.forget()
            section = LOST_SECTION
        if block.is_promise:
            self._streams.promise(block.time, block.number, section)
        else:
            self._streams.get_or_start(block.time, block.number).headers(self._from_client, block.time, section)
        if block.ends_stream:
            self.stream_ended(time, block.number)


def _open_block(time: int, kind: int, flags: int, number: int, payload: bytes) -> _Block:
    is_promise = kind == frames.PUSH_PROMISE
    start, end = (1, len(payload) - payload[0]) if flags & frames.PADDED else (0, len(payload))
    if is_promise:
        number = int.from_bytes(payload[start : start + _NUMBER_BYTES]) & frames.STREAM_MASK
        start += _NUMBER_BYTES
    elif flags & frames.PRIORITY:
        start += _PRIORITY_BYTES
    if start > end or not number:
        raise Malformed("HTTP2_bad_frame")
    ends_stream = bool(flags & frames.END_STREAM) and not is_promise
    return _Block(time, number, is_promise, ends_stream, bytearray(payload[start:end]))


class Http2Parser(Parser):
    service = "http"

    def __init__(self, talk: Conversation, exchanges: Exchanges | None = None, upgraded: Http | None = None) -> None:
        """After an upgrade it takes over HTTP/1's `exchanges`, and answers the request that asked for it."""
        self.talk = talk
        self._streams = Streams(exchanges or Exchanges(talk), _MAJOR_VERSION)
        self._readers = [frames.FrameReader(_Sender(self._streams, from_client)) for from_client in (False, True)]
        talk.confirm(self.service)
        if upgraded:
            self._streams.get_or_start(upgraded.ts, _UPGRADED_STREAM, upgraded).end(True, upgraded.ts)

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        try:
            self._readers[from_client].feed(time, payload)
        except BAD_INPUT as error:
            self.talk.report(time, error, self.service)
            self._readers[from_client].lose_step(time)

    def room(self, from_client: bool) -> int:
        reader = self._readers[from_client]
        stream = self._streams.open.get(reader.number)
        return reader.content_left if stream and stream.takes_runs(from_client) else 0

    def gap(self, from_client: bool, time: int, length: int) -> None:
        self._readers[from_client].gap(time, length)

    def end(self, time: int) -> None:
        self._streams.close_all(time)


_SERVER_PREFACE = rb"\0\0[\x06\x0c\x12\x18\x1e\x24\x2a\x30]\x04\0\0\0\0\0\0[\x01-\x09]"
# A capture that starts midstream shows a HEADERS frame, whose first fields nearly always come from the static table.
_ODD_STREAM = rb"[\0-\x0f]..[%s]" % b"".join(rb"\x%02x" % byte for byte in range(1, 256, 2))
_HEADERS = rb"\0[\0-\x3f].\x01(?:[\x04\x05]%s|[\x24\x25]%s.{5})" % (_ODD_STREAM, _ODD_STREAM)

HTTP2 = Protocol(
    Http2Parser,
    "tcp",
    client=signature(rb"PRI \* HTTP/2\.0\r\n|" + _HEADERS + rb"[\x82\x83][\x04\x05\x41\x44\x45\x84-\x87\xbe-\xff]"),
    server=signature(_SERVER_PREFACE + b"|" + _HEADERS + rb"\x88"),
)
