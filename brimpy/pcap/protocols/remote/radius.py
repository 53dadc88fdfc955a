"""RADIUS (RFC 2865): one record for each request for access, with all the rounds of challenges that it takes."""

import re
import struct
from dataclasses import dataclass

from brimpy.model.addresses import ip_from_packed
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import Credentials, Logins
from brimpy.pcap.protocols.core.logs import Addr, Interval, Time, log

MAX_CHALLENGED = 1000

_HEADER = struct.Struct("!BBH16s")
_REQUEST, _ACCEPT, _REJECT, _CHALLENGE, _STATUS_SERVER = 1, 2, 3, 11, 12
_RESULTS = {_ACCEPT: "success", _REJECT: "failed"}
_USER_NAME, _USER_PASSWORD, _CHAP_PASSWORD, _FRAMED_ADDRESS, _REPLY_MESSAGE, _STATE = 1, 2, 3, 8, 18, 24
_VENDOR_SPECIFIC, _CALLING_STATION, _NAS_IDENTIFIER = 26, 31, 32
_TUNNEL_CLIENT, _CONNECT_INFO, _EAP_MESSAGE = 66, 77, 79
_METHODS = {_USER_PASSWORD: "pap", _CHAP_PASSWORD: "chap", _EAP_MESSAGE: "eap"}
_MICROSOFT = (311).to_bytes(4)
_MICROSOFT_METHODS = {_MICROSOFT + b"\x01": "mschap", _MICROSOFT + b"\x19": "mschapv2"}
"""By the start of a vendor's attribute (RFC 2548)."""
_TAGS = bytes(range(0x20))
_MAC = re.compile(r"(?:[0-9a-f]{2}[:-]?){5}[0-9a-f]{2}|(?:[0-9a-f]{4}[.-]){2}[0-9a-f]{4}|[0-9a-f]{6}-[0-9a-f]{6}")
_HEX_PAIR = re.compile(r"[0-9a-f]{2}")


@log("radius")
class Radius:
    """A request for access, with all its challenges. Accounting is not logged."""

    ts: Time
    flow: Flow
    username: str | None = None
    mac: str | None = None
    framed_addr: Addr | None = None
    tunnel_client: str | None = None
    connect_info: str | None = None
    reply_msg: str | None = None
    result: str = "unknown"
    ttl: Interval | None = None
    calling_station: str | None = None
    """As it was sent. A VPN gateway puts its client's address here."""


@dataclass(slots=True)
class _Access:
    row: Radius
    method: str = "unknown"
    gateway: str | None = None


class RadiusParser(Parser):
    service = "radius"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._logins = Logins(talk, self.service)
        self._authenticators: dict[int, bytes] = {}
        """Of the latest request with each identifier, which a retransmission repeats."""
        self._unanswered: dict[int, _Access] = {}
        self._challenged: dict[tuple[bytes | None, str | None], _Access] = {}
        """By the state that the next request will return, and the user."""

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        code, identifier, _, authenticator = _HEADER.unpack_from(payload)
        attributes = _attributes(payload)
        self.talk.confirm(self.service)
        if code in (_REQUEST, _STATUS_SERVER) and self._authenticators.get(identifier) != authenticator:
            self._authenticators[identifier] = authenticator
            self._log(self._unanswered.pop(identifier, None))
            if code == _REQUEST:
                self._unanswered[identifier] = self._request(time, attributes)
        elif code in (_ACCEPT, _REJECT, _CHALLENGE):
            if identifier not in self._authenticators:
                self._authenticators[identifier] = b""
                self._unanswered[identifier] = _Access(Radius(time, self.talk.flow))
            if access := self._unanswered.pop(identifier, None):
                self._reply(access, time, code, dict(reversed(attributes)))

    def gap(self, from_client: bool, time: int, length: int) -> None:
        """The next datagram starts afresh."""

    def end(self, time: int) -> None:
        for access in (*self._challenged.values(), *self._unanswered.values()):
            self._log(access)

    def _request(self, time: int, attributes: list[tuple[int, bytes]]) -> _Access:
        values = dict(reversed(attributes))
        user = _text(values, _USER_NAME)
        if access := self._challenged.pop((values.get(_STATE), user), None):
            return access
        station = _text(values, _CALLING_STATION)
        row = Radius(time, self.talk.flow, user, _mac(station or ""), calling_station=station)
        row.tunnel_client = text(values.get(_TUNNEL_CLIENT, b"").lstrip(_TAGS)) or None
        row.connect_info = _text(values, _CONNECT_INFO)
        return _Access(row, _method(attributes), _text(values, _NAS_IDENTIFIER))

    def _reply(self, access: _Access, time: int, code: int, values: dict[int, bytes]) -> None:
        row = access.row
        row.reply_msg = row.reply_msg or _text(values, _REPLY_MESSAGE)
        if len(address := values.get(_FRAMED_ADDRESS, b"")) == 4:
            row.framed_addr = ip_from_packed(address)
        if code == _CHALLENGE:
            key = values.get(_STATE), row.username
            self._log(self._challenged.pop(key, None))
            if len(self._challenged) >= MAX_CHALLENGED:
                self._log(self._challenged.pop(next(iter(self._challenged))))
            self._challenged[key] = access
        else:
            row.result, row.ttl = _RESULTS[code], time - row.ts or None
            self._log(access, code == _ACCEPT)

    def _log(self, access: _Access | None, success: bool | None = None) -> None:
        """A password is hidden with the secret that the gateway and the server share, so none is cleartext."""
        if access:
            row = access.row
            self.talk.context.emit(row)
            self._logins.report(row.ts, Credentials(access.method, row.username), success, None, access.gateway)


def _attributes(message: bytes) -> list[tuple[int, bytes]]:
    attributes = []
    at, end = _HEADER.size, min(int.from_bytes(message[2:4]), len(message))
    while at + 2 <= end and at + message[at + 1] <= end:
        kind, length = message[at : at + 2]
        if length < 2:
            raise Malformed("RADIUS_bad_attribute_length")
        attributes.append((kind, message[at + 2 : at + length]))
        at += length
    return attributes


def _text(values: dict[int, bytes], kind: int) -> str | None:
    return text(values[kind]) if kind in values else None


def _method(attributes: list[tuple[int, bytes]]) -> str:
    methods = (
        _MICROSOFT_METHODS.get(value[:5]) if kind == _VENDOR_SPECIFIC else _METHODS.get(kind)
        for kind, value in attributes
    )
    return next(filter(None, methods), "none")


def _mac(station: str) -> str | None:
    station = station.lower()
    return ":".join(_HEX_PAIR.findall(station)) if _MAC.fullmatch(station) else None


def _is_whole_message(datagram: bytes) -> bool:
    """Its length is the datagram's, and its attributes fill it."""
    try:
        filled = _HEADER.size + sum(2 + len(value) for _, value in _attributes(datagram))
    except Malformed:
        return False
    return filled == len(datagram) == int.from_bytes(datagram[2:4])


RADIUS = Protocol(
    RadiusParser,
    "udp",
    (1812, 1645),
    client=signature(rb"[\x01\x04].[\0-\x10].{20}", _is_whole_message),
)
