"""Syslog: a message in each datagram, or over TCP in either framing of RFC 6587."""

import re

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logs import Enum, Names, Time, log

MAX_MESSAGE_BYTES = 1 << 20

FACILITIES = Names(
    "?-{}",
    {
        0: "KERN", 1: "USER", 2: "MAIL", 3: "DAEMON", 4: "AUTH", 5: "SYSLOG", 6: "LPR", 7: "NEWS",
        8: "UUCP", 9: "CRON", 10: "AUTHPRIV", 11: "FTP", 12: "NTP", 13: "AUDIT", 14: "ALERT", 15: "CLOCK",
        **{16 + number: f"LOCAL{number}" for number in range(8)},
    },
)  # fmt: skip
SEVERITIES = {0: "EMERG", 1: "ALERT", 2: "CRIT", 3: "ERR", 4: "WARNING", 5: "NOTICE", 6: "INFO", 7: "DEBUG"}

_UNSPECIFIED = "UNSPECIFIED"
_PRIORITY = re.compile(rb"<(\d{1,3})>")
_COUNT = re.compile(rb"([1-9]\d{0,8}) (?=<)")
_TERMINATOR = re.compile(rb"[\n\0]")


@log("syslog")
class Syslog:
    """A message over UDP or TCP, as it was sent, with any secret that its sender wrote into it."""

    ts: Time
    flow: Flow
    proto: Enum
    facility: str
    severity: str
    message: str


class SyslogParser(Parser):
    service = "syslog"

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        flow = self.talk.flow
        row = Syslog(time, flow, flow.transport, _UNSPECIFIED, _UNSPECIFIED, "")
        if priority := _PRIORITY.match(payload):
            facility, severity = divmod(int(priority[1]), len(SEVERITIES))
            row.facility, row.severity = FACILITIES[facility], SEVERITIES[severity]
            payload = payload[priority.end() :]
        row.message = text(payload)
        self.talk.confirm(self.service)
        self.talk.context.emit(row)


class SyslogStreamParser(SyslogParser):
    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._buffer = bytearray()
        self._searched = 0
        self._last_time = 0

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if not from_client:
            return
        self._buffer += payload
        self._last_time = time
        while (message := self._next_message()) is not None:
            if message:
                super().data(from_client, time, message)
        if len(self._buffer) > MAX_MESSAGE_BYTES:
            self._buffer.clear()
            raise Malformed("syslog_message_too_long")

    def gap(self, from_client: bool, time: int, length: int) -> None:
        if from_client:
            self.end(time)

    def end(self, time: int) -> None:
        count = _COUNT.match(self._buffer)
        if rest := self._take(count.end() if count else 0, len(self._buffer), 0):
            super().data(True, self._last_time, rest)

    def _next_message(self) -> bytes | None:
        buffer = self._buffer
        if count := _COUNT.match(buffer):
            end = count.end() + int(count[1])
            return self._take(count.end(), end, 0) if end <= len(buffer) else None
        if terminator := _TERMINATOR.search(buffer, self._searched):
            return self._take(0, terminator.start(), 1).removesuffix(b"\r")
        self._searched = len(buffer)
        return None

    def _take(self, start: int, end: int, trailer: int) -> bytes:
        message = bytes(self._buffer[start:end])
        del self._buffer[: end + trailer]
        self._searched = 0
        return message


_START = rb"<(?:1?\d)?\d>[ -~]{4}"

SYSLOG_UDP = Protocol(SyslogParser, "udp", (514,), client=signature(_START))
# Over TCP, port 514 is also rsh's.
SYSLOG_TCP = Protocol(SyslogStreamParser, "tcp", (601,), client=signature(rb"(?:[1-9]\d{0,5} )?" + _START))
