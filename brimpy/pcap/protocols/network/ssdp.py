"""SSDP, by which UPnP devices are searched for and announce themselves."""

import re

from brimpy.pcap.protocols.content.headers import header_finder
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import without_password
from brimpy.pcap.protocols.core.logs import Time, log

MAX_DISTINCT_MESSAGES = 1000
"""That a flow remembers. Past it, a repeat is logged again."""

_START_LINE = re.compile(rb"(M-SEARCH|NOTIFY) \* HTTP/1\.\d|HTTP/1\.\d 200")
_headers_in = header_finder("st", "nt", "nts", "usn", "location", "server", "user-agent")


@log("ssdp")
class Ssdp:
    """A distinct search, response or announcement in a flow. Zeek has no such log."""

    ts: Time
    flow: Flow
    method: str
    target: str | None
    """The kind of device or service that is sought or offered."""
    notification: str | None
    usn: str | None
    location: str | None
    software: str | None


class SsdpParser(Parser):
    """Devices say everything several times, so each distinct message is logged once in a flow."""

    service = "ssdp"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._seen: set[tuple[object, ...]] = set()

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        start = _START_LINE.match(payload)
        if not start:
            raise Malformed("bad_SSDP_message")
        self.talk.confirm(self.service)
        headers = _headers_in(payload)
        key = (from_client, start[0], *headers.values())
        if key in self._seen:
            return
        if len(self._seen) >= MAX_DISTINCT_MESSAGES:
            self._seen.clear()
        self._seen.add(key)
        get = headers.get
        row = Ssdp(
            ts=time,
            flow=self.talk.flow,
            method=(start[1] or b"RESPONSE").decode(),
            target=get("st") or get("nt"),
            notification=get("nts"),
            usn=get("usn"),
            location=without_password(get("location")),
            software=get("server") or get("user-agent"),
        )
        self.talk.context.emit(row)


# No port: WS-Discovery also uses 1900.
SSDP = Protocol(
    SsdpParser,
    "udp",
    client=signature(rb"(?:M-SEARCH|NOTIFY) \* HTTP/1\.\d"),
    server=signature(rb"HTTP/1\.\d 200.*?\n(?i:USN|ST):"),
)
