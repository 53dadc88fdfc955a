"""SIP: one record for each response with the request that it answers, and one for each request that got none."""

import dataclasses
import re
from dataclasses import dataclass

from brimpy.pcap.protocols.content.headers import BLANK_LINE, Head, Headers, header_fields
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text, without_password
from brimpy.pcap.protocols.core.logins import Logins
from brimpy.pcap.protocols.core.logs import Time, log
from brimpy.pcap.protocols.web.authorization import header_credentials

MAX_TRANSACTIONS = 1000

_REQUEST_LINE = rb"([A-Z]{3,16}+) ([A-Za-z]++:[^\s]*+) SIP/2\.0\r?(?=\n|\Z)"
_STATUS_LINE = rb"SIP/2\.0 ([1-6]\d\d) ?([^\r\n]*+)"
_START_LINE = re.compile(_REQUEST_LINE + b"|" + _STATUS_LINE)
_KEEP_ALIVE = b"\r\n\0 "
_SHORT_NAMES = {
    "c": "content-type",
    "f": "from",
    "i": "call-id",
    "l": "content-length",
    "s": "subject",
    "t": "to",
    "v": "via",
}
_TAG = re.compile(r"; ?tag=")
_BRANCH = re.compile(r"; ?branch")
_LENGTH = re.compile(r"\d{1,18}\b", re.ASCII)
_STALE = re.compile(r'\bstale\s*+=\s*+"?true', re.IGNORECASE)
_FIRST_FINAL, _FIRST_FAILURE = 200, 300
_REFUSALS = (401, 403, 407)


@log("sip")
class Sip:
    """A response with its request, or an unanswered request.

    A request that is repeated is logged once, and an ACK only if it is the flow's last request.
    """

    ts: Time
    flow: Flow
    trans_depth: int
    method: str | None = None
    uri: str | None = None
    date: str | None = None
    request_from: str | None = None
    request_to: str | None = None
    response_from: str | None = None
    response_to: str | None = None
    reply_to: str | None = None
    call_id: str | None = None
    seq: str | None = None
    subject: str | None = None
    request_path: list[str] | None = None
    response_path: list[str] | None = None
    user_agent: str | None = None
    status_code: int | None = None
    status_msg: str | None = None
    warning: str | None = None
    request_body_len: int | None = None
    response_body_len: int | None = None
    content_type: str | None = None


@dataclass(slots=True)
class _Message:
    time: int
    start: re.Match[bytes]
    headers: Headers
    path: list[str]

    @property
    def body_length(self) -> int | None:
        length = _LENGTH.match(self.headers.get("content-length", ""))
        return int(length[0]) if length else None

    def party(self, header: str, with_tag: bool = True) -> str | None:
        value = without_password(self.headers.get(header))
        return value if with_tag or not value else _TAG.split(value)[0]


@dataclass(slots=True)
class _Transaction:
    request: Sip
    answered: bool = False


_Key = tuple[bool, str | None, tuple[str, ...]]
"""Whether the originator is the one that asks, the Call-ID, and the CSeq's number and method."""


def _parse(time: int, head: bytes) -> _Message:
    start = _START_LINE.match(head)
    if not start:
        raise Malformed("bad_SIP_message")
    fields = [
        (_SHORT_NAMES.get(name.strip(), name.strip()), value) for name, value in header_fields(head[start.end() :])
    ]
    return _Message(time, start, dict(fields), [_BRANCH.split(value)[0] for name, value in fields if name == "via"])


class SipParser(Parser):
    """Either side may send requests. One that is sent again is logged once."""

    service = "sip"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._transactions: dict[_Key, _Transaction] = {}
        self._count = 0
        self._last_ack: Sip | None = None
        self._last_unanswered: tuple[str | None, ...] = ()
        self._logins = Logins(talk, self.service)

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        payload = payload.lstrip(_KEEP_ALIVE)
        # Phones also send STUN and scraps of their own to this port, to keep their NAT's mapping.
        if _START_LINE.match(payload):
            self.take(from_client == self.talk.client_is_orig, _parse(time, BLANK_LINE.split(payload, 1)[0]))

    def take(self, from_orig: bool, message: _Message) -> None:
        self.talk.confirm(self.service)
        is_request = message.start[1] is not None
        key = (from_orig == is_request, message.headers.get("call-id"), tuple(message.headers.get("cseq", "").split()))
        if not is_request:
            self._respond(key, message)
        elif key in self._transactions:
            self._last_ack = None
        else:
            self._request(key, message)

    def end(self, time: int) -> None:
        while self._transactions:
            self._forget_oldest()
        if self._last_ack:
            self.talk.context.emit(self._last_ack)
        self._logins.flush()

    def _request(self, key: _Key, message: _Message) -> None:
        row, get = self._new_row(message), message.headers.get
        row.method, row.uri = message.start[1].decode(), without_password(text(message.start[2]))
        row.request_from, row.request_to = message.party("from", with_tag=False), message.party("to")
        row.date, row.reply_to, row.subject = get("date"), message.party("reply-to"), get("subject")
        row.user_agent, row.request_path, row.request_body_len = get("user-agent"), message.path, message.body_length
        # An ACK only confirms a response that has a record. As in Zeek, just one that ends a flow is logged.
        self._last_ack = row if row.method == "ACK" else None
        if self._last_ack:
            return
        if len(self._transactions) >= MAX_TRANSACTIONS:
            self._forget_oldest()
        self._transactions[key] = _Transaction(row)
        given = header_credentials(get("authorization") or get("proxy-authorization") or "")
        if given and row.method != "CANCEL":
            self.talk.client_is_orig = key[0]
            self._logins.attempt(
                message.time, given.method, given.user, given.secret, domain=given.domain, target=row.uri, key=key
            )

    def _respond(self, key: _Key, message: _Message) -> None:
        get = message.headers.get
        if transaction := self._transactions.get(key):
            transaction.answered = True
        row = dataclasses.replace(transaction.request) if transaction else self._new_row(message)
        status = row.status_code = int(message.start[3])
        row.status_msg, row.warning, row.content_type = text(message.start[4]), get("warning"), get("content-type")
        row.response_from, row.response_to = message.party("from", with_tag=False), message.party("to")
        row.response_path, row.response_body_len = message.path, message.body_length
        self.talk.context.emit(row)
        if status in _REFUSALS and not _STALE.search(get("www-authenticate") or get("proxy-authenticate") or ""):
            self._logins.conclude(False, str(status), key=key)
        elif status >= _FIRST_FINAL:
            self._logins.conclude(True if status < _FIRST_FAILURE else None, str(status), key=key)

    def _new_row(self, message: _Message) -> Sip:
        row = Sip(message.time, self.talk.flow, self._count, request_path=[], response_path=[])
        row.call_id, row.seq = message.headers.get("call-id"), message.headers.get("cseq")
        self._count += 1
        return row

    def _forget_oldest(self) -> None:
        transaction = self._transactions.pop(next(iter(self._transactions)))
        if transaction.answered:
            return
        request = transaction.request
        # A phone that gets no answer starts over, with the next number in its CSeq.
        unnumbered = (request.method, request.uri, request.call_id, request.request_from, request.request_to)
        if request.request_body_len or unnumbered != self._last_unanswered:
            self.talk.context.emit(request)
        self._last_unanswered = unnumbered


@dataclass(slots=True)
class _Stream:
    head: Head = dataclasses.field(default_factory=Head)
    in_head: bool = False
    body_left: int = 0


class SipStreamParser(SipParser):
    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._streams = [_Stream(), _Stream()]

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        from_orig = from_client == self.talk.client_is_orig
        stream, at = self._streams[from_orig], 0
        while at < len(payload):
            if stream.body_left:
                skipped = min(stream.body_left, len(payload) - at)
                stream.body_left -= skipped
                at += skipped
            elif not stream.in_head and payload[at] in _KEEP_ALIVE:
                at += 1
            else:
                line_end = payload.find(b"\n", at) + 1 or len(payload)
                self._read_head(from_orig, time, stream, payload[at:line_end])
                at = line_end

    def gap(self, from_client: bool, time: int, length: int) -> None:
        from_orig = from_client == self.talk.client_is_orig
        self._streams[from_orig] = _Stream(body_left=max(self._streams[from_orig].body_left - length, 0))

    def _read_head(self, from_orig: bool, time: int, stream: _Stream, line: bytes) -> None:
        parts = stream.head.feed(line)
        stream.in_head = parts is None
        # After a gap, the end of another message may come before the start line.
        if parts and (start := _START_LINE.search(parts[0])):
            message = _parse(time, parts[0][start.start() :])
            stream.body_left = message.body_length or 0
            self.take(from_orig, message)


_requests = signature(rb"[\r\n]*+" + _REQUEST_LINE)
_responds = signature(_STATUS_LINE)

SIP_UDP = Protocol(SipParser, "udp", (5060,), _requests, _responds)
SIP_TCP = Protocol(SipStreamParser, "tcp", (5060,), _requests, _responds)
