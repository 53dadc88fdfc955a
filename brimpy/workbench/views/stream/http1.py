"""HTTP/1 as it reads best: each head as it was sent, and each body without its chunks and compression."""

import re

from brimpy.pcap.protocols.content.headers import Headers
from brimpy.pcap.protocols.content.mime import Body
from brimpy.pcap.protocols.core.context import Context, Weird
from brimpy.pcap.protocols.core.conversation import Conversation, Parser
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.web.bodies import MessageBody
from brimpy.pcap.protocols.web.http import Pipeline, Requests, Responses
from brimpy.pcap.protocols.web.http_stream import MessageStream
from brimpy.pcap.streams import Piece
from brimpy.workbench.views.stream.transcript import Transcript


class _Shown(MessageStream):
    """One direction of the analyzer's own HTTP parser, made to pass on each head, and each body once decoded."""

    transcript: Transcript
    from_orig: bool

    def show(self, time: int, data: bytes) -> None:
        self.transcript.add(Piece(self.from_orig, time, data))

    def begin(self, time: int, start: re.Match[bytes], headers: Headers) -> None:
        head, self.transcript.has_http = start.string, True
        self.show(time, head + (b"\n\r\n" if head.endswith(b"\r") else b"\n\n"))
        super().begin(time, start, headers)

    def read_body(self, body: MessageBody, length: int | None) -> None:
        body.content = _ShownBody(self)
        super().read_body(body, length)


class _ShownBody(Body):
    def __init__(self, stream: _Shown) -> None:
        self._stream = stream

    def feed(self, time: int, data: bytes) -> None:
        self._stream.show(time, data)


class _ShownRequests(_Shown, Requests):
    from_orig = True


class _ShownResponses(_Shown, Responses):
    from_orig = False


class _Witness(Context):
    """Keeps none of the parser's records, but notes when it gives up on something."""

    def __init__(self, transcript: Transcript) -> None:
        super().__init__()
        self._transcript = transcript

    def emit(self, row: object) -> None:
        self._transcript.is_damaged |= isinstance(row, Weird)


class HttpDecoder:
    """Whatever is not HTTP, or follows an upgrade or a CONNECT, is shown as it was sent."""

    def __init__(self, flow: Flow, transcript: Transcript) -> None:
        talk = Conversation(_Witness(transcript), flow, Parser)
        pipeline = Pipeline(talk)
        self._transcript, self._time = transcript, 0
        self._responses = _ShownResponses(talk, pipeline)
        self._streams: dict[bool, _Shown] = {
            False: self._responses,
            True: _ShownRequests(talk, pipeline, self._responses),
        }
        for stream in self._streams.values():
            stream.transcript = transcript

    @property
    def has_switched(self) -> bool:
        return bool(self._responses.switched)

    def add(self, piece: Piece) -> None:
        stream, data = self._streams[piece.from_orig], piece.data
        self._time = piece.time
        if piece.missing:
            self._transcript.is_damaged |= stream.in_step
            stream.gap(piece.time, piece.missing)
            self._transcript.add(piece)
        while data and not self._responses.switched and _continues(stream, data):
            rest = stream.feed(piece.time, data)
            if not stream.in_step and stream.between_messages:
                break
            data = rest
        stream.show(piece.time, data)

    def end(self) -> None:
        for stream in self._streams.values():
            stream.cut_head(self._time)


def _continues(stream: MessageStream, data: bytes) -> bool:
    """A line must name HTTP to be taken for it: FTP's `CWD /pub` is also a request of version 0.9."""
    start = stream.start_line.match(data)
    return stream.in_step or not stream.between_messages or bool(start and b"HTTP/" in start[0])
