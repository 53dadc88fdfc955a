"""HAProxy's PROXY header, with which a load balancer tells a server who the real client is."""

import struct

from brimpy.model.addresses import ip_from_packed
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow, parse_address
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logs import Addr, Port, Time, log, record

MAX_TEXT_BYTES = 107
MAX_EARLY_REPLY_BYTES = 64 * 1024

_MAGIC = b"\r\n\r\n\0\r\nQUIT\n"
_FIXED = struct.Struct("!12xBBH")
_PROXY_COMMAND = 0x21
_ADDRESSES = {1: struct.Struct("!4s4sHH"), 2: struct.Struct("!16s16sHH")}
"""By address family."""
_OPTION = struct.Struct("!BH")
_AUTHORITY = 2


@record
class End:
    host: Addr | None
    port: Port


@log("proxy_header")
class ProxyHeader:
    """The PROXY header of a load balancer.

    `source` is the real client, and `destination` the address that it called. Zeek has no such log.
    """

    ts: Time
    flow: Flow
    version: int
    source: End | None = None
    """Null in a health check, which has no client."""
    destination: End | None = None
    authority: str | None = None
    """The name that the client asked for."""


def _header_size(start: bytes | bytearray) -> int | None:
    """None if more has to come before it is known."""
    if start.startswith(b"\r"):
        return _FIXED.size + _FIXED.unpack_from(start)[2] if len(start) >= _FIXED.size else None
    size = start.find(b"\n", 0, MAX_TEXT_BYTES) + 1
    if not size and len(start) >= MAX_TEXT_BYTES:
        raise Malformed("PROXY_header_too_long")
    return size or None


def _log_header(talk: Conversation, time: int, header: bytes) -> None:
    """A header that is garbled still has a known end, so what follows it is read."""
    try:
        talk.context.emit((_binary if header.startswith(_MAGIC) else _textual)(time, talk.flow, header))
    except (ValueError, struct.error):
        talk.weird(time, "bad_PROXY_header", "proxy")


def _textual(time: int, flow: Flow, header: bytes) -> ProxyHeader:
    _, family, *fields = text(header).split()
    if family == "UNKNOWN":
        return ProxyHeader(time, flow, 1)
    source, destination, source_port, destination_port = fields
    return ProxyHeader(time, flow, 1, _written_end(source, source_port), _written_end(destination, destination_port))


def _written_end(host: str, port: str) -> End:
    if not 0 <= int(port) < 2**16:
        raise ValueError(port)
    return End(parse_address(host), int(port))


def _binary(time: int, flow: Flow, header: bytes) -> ProxyHeader:
    command, family, _ = _FIXED.unpack_from(header)
    row = ProxyHeader(time, flow, 2)
    layout = _ADDRESSES.get(family >> 4)
    if command != _PROXY_COMMAND or not layout:
        return row
    source, destination, source_port, destination_port = layout.unpack_from(header, _FIXED.size)
    row.source = End(ip_from_packed(source), source_port)
    row.destination = End(ip_from_packed(destination), destination_port)
    at = _FIXED.size + layout.size
    while at + _OPTION.size <= len(header):
        kind, length = _OPTION.unpack_from(header, at)
        at += _OPTION.size + length
        if kind == _AUTHORITY:
            row.authority = text(header[at - length : at])
    return row


class StreamParser(Parser):
    """It names no service, so that the port still suggests the protocol that follows."""

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._start = bytearray()
        self._early_reply = bytearray()

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if not from_client:
            self._early_reply += payload[: max(MAX_EARLY_REPLY_BYTES - len(self._early_reply), 0)]
            return
        self._start += payload
        size = _header_size(self._start)
        if size is None or size > len(self._start):
            return
        talk = self.talk
        client_is_orig = talk.client_is_orig
        _log_header(talk, time, bytes(self._start[:size]))
        talk.hand_over(time)
        for from_orig, rest in ((not client_is_orig, self._early_reply), (client_is_orig, self._start[size:])):
            if rest:
                talk.data(from_orig, time, bytes(rest))


class DatagramParser(Parser):
    """Some balancers put the header before every datagram, and others before only the first."""

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._inner = talk.tunnel(None)
        self._last_header = b""

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if payload.startswith(_MAGIC) and (size := _header_size(payload)):
            header, payload = payload[:size], payload[size:]
            if header != self._last_header:
                self._last_header = header
                _log_header(self.talk, time, header)
        if payload:
            self._inner.data(from_client == self.talk.client_is_orig, time, payload)

    def end(self, time: int) -> None:
        self._inner.stop(time)


PROXY_TCP = Protocol(StreamParser, "tcp", client=signature(rb"PROXY (?:TCP[46] |UNKNOWN)|" + _MAGIC))
PROXY_UDP = Protocol(DatagramParser, "udp", client=signature(_MAGIC))
