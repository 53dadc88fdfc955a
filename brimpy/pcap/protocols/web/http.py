"""HTTP/1: requests and responses, paired by their order."""

import re
from collections import deque
from functools import partial

from brimpy.pcap.protocols.content.headers import Headers, header_finder
from brimpy.pcap.protocols.core.conversation import Conversation, Parser, ParserFactory
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.web.bodies import content_length
from brimpy.pcap.protocols.web.exchanges import REQUEST_HEADERS, RESPONSE_HEADERS, Exchanges
from brimpy.pcap.protocols.web.http2 import Http2Parser
from brimpy.pcap.protocols.web.http2_frames import PREFACE
from brimpy.pcap.protocols.web.http_log import Http
from brimpy.pcap.protocols.web.http_stream import UNTIL_CLOSE, MessageStream
from brimpy.pcap.protocols.web.websocket import WebSocketParser, handshake_record

MAX_PIPELINED = 1000

_SWITCHING_PROTOCOLS, _OK, _NO_CONTENT, _NOT_MODIFIED = 101, 200, 204, 304

_METHOD = rb"[A-Za-z][\w.-]{0,31}+"
_REQUEST_LINE = rb"(" + _METHOD + rb")[ \t]++([^\n]*[ \t]|)HTTP/\d[^\n]*+"
# HTTP/0.9, which by now only scanners and people at a terminal speak.
_SIMPLE_REQUEST = rb"([A-Z_-]{3,16}+) ++([/*][!-~]*+) *+\r?(?=\n|\Z)"
_STATUS_LINE = rb"HTTP/(\d\.\d)[ \t]++(\d{3})[ \t]*+([^\r\n]*+)"


class Pipeline:
    """The requests that wait for their responses. A record is logged once neither direction is still reading it."""

    __slots__ = ("_answered_early", "exchanges", "unanswered", "uploading")

    def __init__(self, talk: Conversation) -> None:
        self.exchanges = Exchanges(talk)
        self.unanswered: deque[Http] = deque()
        self.uploading: Http | None = None
        self._answered_early = False

    def request_done(self, time: int, body_length: int) -> None:
        if row := self.uploading:
            self.exchanges.request_done(row, time, body_length)
            if self._answered_early:
                self.exchanges.log(row)
        self.uploading = None
        self._answered_early = False

    def response_done(self, row: Http) -> None:
        if row is self.uploading:
            self._answered_early = True
        else:
            self.exchanges.log(row)

    def give_up_waiting(self) -> None:
        while self.unanswered:
            self.response_done(self.unanswered.popleft())


class Responses(MessageStream):
    start_line = re.compile(_STATUS_LINE)
    could_start = re.compile(rb"HTTP/|H(?:T(?:TP?)?)?\Z")
    bad_start = "bad_HTTP_reply"
    headers_in = staticmethod(header_finder(*RESPONSE_HEADERS, "transfer-encoding", "upgrade"))

    def __init__(self, talk: Conversation, pipeline: Pipeline) -> None:
        super().__init__(talk)
        self.lost = False
        """Whether responses may be going by unseen."""
        self.switched = False
        self.successor: ParserFactory | None = None
        """The parser for what follows a switch, unless that has to be detected."""
        self.upgrade_request = b""
        """The head of the latest request that asked for another protocol."""
        self.may_be_bare = False
        """Whether the request had no version, so that the response may be a body alone."""
        self._pipeline = pipeline
        self._row: Http | None = None

    def begin(self, time: int, start: re.Match[bytes], headers: Headers) -> None:
        self.lost = False
        exchanges = self._pipeline.exchanges
        unanswered = self._pipeline.unanswered
        if not unanswered:
            unanswered.append(exchanges.new(time))
        row = unanswered[0]
        status = row.status_code = int(start[2])
        row.version = start[1].decode()
        row.status_msg = text(start[3])
        exchanges.read_response(time, headers)
        if status < _OK:
            row.info_code, row.info_msg = status, row.status_msg
            if status != _SWITCHING_PROTOCOLS:
                return
        unanswered.popleft()
        if status == _SWITCHING_PROTOCOLS and headers.get("upgrade", "").lower() == "h2c":
            self.switched = True
            self.successor = partial(Http2Parser, exchanges=exchanges, upgraded=row)
            return
        self._row = row
        exchanges.answer(row, time, start.string)
        if status == _SWITCHING_PROTOCOLS or (row.method == "CONNECT" and status // 100 == 2):
            self._switch(row, time, start.string, headers.get("upgrade", "").lower())
            return
        chunked = "transfer-encoding" in headers and _is_chunked(headers)
        length = None if chunked else content_length(headers)
        if length == 0 or row.method == "HEAD" or status in (_NO_CONTENT, _NOT_MODIFIED):
            self.finished(time, 0)
        else:
            body = exchanges.response_body(row, time, headers, length)
            self.read_body(body, None if chunked else length or UNTIL_CLOSE)

    def begin_if_bare(self, time: int, payload: bytes) -> None:
        self.may_be_bare = False
        if self._pipeline.unanswered and not self.could_start.match(payload):
            exchanges = self._pipeline.exchanges
            row = self._row = self._pipeline.unanswered.popleft()
            row.version, row.status_code = "0.9", 0
            exchanges.answer(row, time, b"")
            self.read_body(exchanges.response_body(row, time, {}, None), UNTIL_CLOSE)

    def finished(self, time: int, body_length: int) -> None:
        if row := self._row:
            self._row = None
            row.response_body_len = body_length
            self._pipeline.response_done(row)

    def _switch(self, row: Http, time: int, head: bytes, protocol: str) -> None:
        self.switched = True
        if protocol == "websocket":
            self.successor = WebSocketParser
            if self.upgrade_request or not row.method:
                self.talk.context.emit(handshake_record(time, row, self.upgrade_request, head))
        self.finished(time, 0)


class Requests(MessageStream):
    start_line = re.compile(_REQUEST_LINE + b"|" + _SIMPLE_REQUEST)
    could_start = re.compile(_METHOD + rb"(?:\Z|[ \t][^\0\n]*+\Z)|" + start_line.pattern)
    bad_start = "bad_HTTP_request"
    headers_in = staticmethod(header_finder(*REQUEST_HEADERS, "transfer-encoding", "upgrade"))

    def __init__(self, talk: Conversation, pipeline: Pipeline, responses: Responses) -> None:
        super().__init__(talk)
        self._pipeline = pipeline
        self._responses = responses

    def begin(self, time: int, start: re.Match[bytes], headers: Headers) -> None:
        pipeline = self._pipeline
        if self._responses.lost or len(pipeline.unanswered) >= MAX_PIPELINED:
            # A client seldom asks again before it has its answer, so that answer is what went unseen.
            pipeline.give_up_waiting()
        row = pipeline.exchanges.new(time)
        pipeline.unanswered.append(row)
        method, uri = start.group(1, 2) if start[1] else start.group(3, 4)
        pipeline.exchanges.read_request(row, method.decode(), uri.rstrip(), headers)
        self._responses.may_be_bare = not start[1]
        if "upgrade" in headers:
            self._responses.upgrade_request = start.string
        chunked = "transfer-encoding" in headers and _is_chunked(headers)
        length = None if chunked else content_length(headers) or 0
        if length != 0:
            pipeline.uploading = row
            self.read_body(pipeline.exchanges.request_body(row, time, headers, length), length)

    def finished(self, time: int, body_length: int) -> None:
        self._pipeline.request_done(time, body_length)


def _is_chunked(headers: Headers) -> bool:
    return "chunked" in headers["transfer-encoding"].lower()


class HttpParser(Parser):
    service = "http"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._pipeline = Pipeline(talk)
        self._responses = Responses(talk, self._pipeline)
        self._requests = Requests(talk, self._pipeline, self._responses)

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if from_client:
            while payload and not (self._responses.upgrade_request and self._begins_http2(time, payload)):
                payload = self._requests.feed(time, payload)
            return
        responses = self._responses
        if responses.between_messages:
            if not self._pipeline.unanswered:
                # A server may answer a request whose head has no end.
                self._requests.cut_head(time)
            if responses.may_be_bare:
                responses.begin_if_bare(time, payload)
        while payload and not responses.switched:
            payload = responses.feed(time, payload)
        if responses.switched:
            self.talk.hand_over(time, responses.successor)
            if payload:
                self.talk.data(not self.talk.client_is_orig, time, payload)
        elif not responses.in_step:
            responses.lost = True

    def room(self, from_client: bool) -> int:
        return (self._requests if from_client else self._responses).room()

    def gap(self, from_client: bool, time: int, length: int) -> None:
        (self._requests if from_client else self._responses).gap(time, length)
        if not from_client and not self._responses.in_step:
            self._responses.lost = True

    def end(self, time: int) -> None:
        self._requests.interrupt(time)
        self._responses.interrupt(time, self.talk.finished(from_client=False))
        self._pipeline.give_up_waiting()
        self._pipeline.exchanges.end()

    def _begins_http2(self, time: int, payload: bytes) -> bool:
        """Go by the client's preface if the server's consent to an upgrade was not captured."""
        if not payload.startswith(PREFACE) or not self._requests.between_messages:
            return False
        unanswered = self._pipeline.unanswered
        upgraded = unanswered.pop() if unanswered else None
        self.talk.hand_over(time, partial(Http2Parser, exchanges=self._pipeline.exchanges, upgraded=upgraded))
        self.talk.data(self.talk.client_is_orig, time, payload)
        return True


HTTP = Protocol(
    HttpParser,
    "tcp",
    (80, 81, 631, 1080, 3128, 5985, 8000, 8080, 8888),
    # A request line may be longer than a segment.
    client=signature(
        rb"(?!PRI \* HTTP/2)[\r\n]*+(?:"
        + _REQUEST_LINE
        + rb"|(?:GET|POST|HEAD|PUT) (?:/|http://)[!-~]{200}|GET /[!-~]*+\r\n)"
    ),
    server=signature(_STATUS_LINE),
)
