"""SNMP versions 1, 2c and 3: one record for each flow, and a login for each community or user in it."""

from brimpy.pcap.protocols.core import der
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import HIDDEN, Logins
from brimpy.pcap.protocols.core.logs import SECOND, Interval, Time, log

MAX_IDENTITIES = 1000
"""Communities or users that a flow remembers. Past it, a repeat counts as a new attempt."""

_VERSIONS = {0: "1", 1: "2c", 3: "3"}
_GET, _GET_NEXT, _RESPONSE, _SET, _OLD_TRAP, _GET_BULK, _INFORM, _TRAP, _REPORT = range(0xA0, 0xA9)
_REQUESTS = (_GET, _GET_NEXT, _SET, _GET_BULK, _INFORM)
_PUBLISHED_COMMUNITIES = (b"", b"public", b"private")
"""A community is a password. These are every device's defaults, and their use is what an analyst looks for."""
_AUTHENTICATED, _REPORTABLE = 1, 4
_USER_SECURITY = 3
_TIME_TICKS, _TICK = 0x43, SECOND // 100

_DESCRIPTION = bytes([0x2B, 6, 1, 2, 1, 1, 1, 0])
_UPTIME = bytes([0x2B, 6, 1, 2, 1, 1, 3, 0])
_REFUSALS = {
    "1.3.6.1.6.3.15.1.1.1.0": "unsupportedSecLevel",
    "1.3.6.1.6.3.15.1.1.3.0": "unknownUserName",
    "1.3.6.1.6.3.15.1.1.5.0": "wrongDigest",
    "1.3.6.1.6.3.15.1.1.6.0": "decryptionError",
}


@log("snmp")
class Snmp:
    """A flow of version 1, 2c or 3. A community is a password, so any but `public` and `private` is `<hidden>`."""

    ts: Time
    flow: Flow
    duration: Interval
    version: str
    community: str | None = None
    get_requests: int = 0
    get_bulk_requests: int = 0
    get_responses: int = 0
    set_requests: int = 0
    display_string: str | None = None
    up_since: Time | None = None


class SnmpParser(Parser):
    service = "snmp"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._row: Snmp | None = None
        self._logins = Logins(talk, self.service)
        self._tried: set[bytes] = set()

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        number, *parts = der.elements(der.content(payload))
        version = _VERSIONS.get(der.integer(number[1]))
        if not version or number[0] != der.INTEGER or len(parts) < 2:
            raise Malformed("bad_SNMP_message")
        row = self._row = self._row or Snmp(time, self.talk.flow, 0, version)
        row.duration = time - row.ts
        self.talk.confirm(self.service)
        if version == "3":
            self._read_version_3(from_client, time, row, parts)
            return
        (_, community), (kind, content) = parts[:2]
        if row.community is None:
            row.community = text(community) if community in _PUBLISHED_COMMUNITIES else HIDDEN
        if kind in _REQUESTS and self._is_new(from_client, community):
            self._logins.attempt(time, "community", None, community, key=community)
        elif kind == _RESPONSE:
            self._logins.conclude(True, key=community)  # A wrong community gets no answer at all.
        _count(row, time, kind, content)

    def end(self, time: int) -> None:
        if self._row:
            self.talk.context.emit(self._row)
        self._logins.flush()

    def _read_version_3(self, from_client: bool, time: int, row: Snmp, parts: list[tuple[int, bytes]]) -> None:
        (_, header), (_, security), (scope_tag, scope) = parts
        _, _, flags, model = der.contents(header)
        user = der.contents(der.content(security))[3] if der.integer(model) == _USER_SECURITY else b""
        kind, content = der.elements(scope)[2] if scope_tag == der.SEQUENCE else (None, b"")
        if flags[0] & _REPORTABLE:
            if user and self._is_new(from_client, user):
                self._logins.attempt(time, "usm" if flags[0] & _AUTHENTICATED else "none", text(user), key=user)
        elif kind == _REPORT:
            counter = der.oid(_bindings(content)[0][0])
            if counter in _REFUSALS:
                self._logins.conclude(False, _REFUSALS[counter], key=user)
                self._tried.discard(user)
        elif kind in (_RESPONSE, None):
            self._logins.conclude(True, key=user)
        if kind:
            _count(row, time, kind, content)

    def _is_new(self, from_client: bool, identity: bytes) -> bool:
        """Every request carries the credentials, and only the first counts as an attempt."""
        if identity in self._tried:
            return False
        if len(self._tried) >= MAX_IDENTITIES:
            self._tried.clear()
        self._tried.add(identity)
        self.talk.take_as_client(from_client)
        return True


def _bindings(unit: bytes) -> list[tuple[bytes, int, bytes]]:
    """Each variable's encoded name, and its value's tag and content."""
    pairs = map(der.elements, der.contents(der.contents(unit)[-1]))
    return [(name, tag, value) for (_, name), (tag, value) in pairs]


def _count(row: Snmp, time: int, kind: int, unit: bytes) -> None:
    """The counts are of variables, not of messages."""
    if kind not in (_GET, _GET_NEXT, _GET_BULK, _SET, _RESPONSE):
        return
    variables = der.contents(unit)[-1]
    count = len(der.elements(variables))
    if kind == _SET:
        row.set_requests += count
    elif kind == _GET_BULK:
        row.get_bulk_requests += count
    elif kind != _RESPONSE:
        row.get_requests += count
    else:
        row.get_responses += count
        if _DESCRIPTION in variables or _UPTIME in variables:
            _describe_device(row, time, unit)


def _describe_device(row: Snmp, time: int, unit: bytes) -> None:
    for name, tag, value in _bindings(unit):
        if name == _DESCRIPTION and tag == der.OCTET_STRING:
            row.display_string = text(value)
        elif name == _UPTIME and tag == _TIME_TICKS:
            row.up_since = time - int.from_bytes(value) * _TICK


_starts_message = signature(
    rb"\x30(?:[\0-\x7f]|\x81.|\x82..)\x02\x01(?:[\0\x01]\x04|\x03\x30)",
    lambda datagram: der.header(datagram)[1] == len(datagram),
)

SNMP = Protocol(SnmpParser, "udp", (161, 162), _starts_message, _starts_message)
