"""SOCKS 4, 4a and 5 (RFC 1928 and 1929): what the proxy was asked for, and then the protocol that passes through it."""

import re
from collections.abc import Callable

from brimpy.model.addresses import ip_from_packed
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import Logins
from brimpy.pcap.protocols.core.logs import Addr, Names, Port, Time, log, record

MAX_MESSAGE_BYTES = 1024
MAX_EARLY_SEGMENTS = 16
"""That a client sends on before the proxy has answered. Past these, the answer is not waited for."""

_CONNECT, _BIND, _UDP_ASSOCIATE = 1, 2, 3
_COMMANDS = Names("unknown-{}", {_CONNECT: "connect", _BIND: "bind", _UDP_ASSOCIATE: "udp_associate"})
_NO_AUTHENTICATION, _GSSAPI, _PASSWORD, _NO_ACCEPTABLE_METHOD = 0, 1, 2, 0xFF
_PASSWORD_VERSION = 1
_IPV4, _NAME, _IPV6 = 1, 3, 4
_ADDRESS_SIZES = {_IPV4: 4, _IPV6: 16}
_V4_GRANTED, _V4_NO_IDENTD, _V4_WRONG_USER = 0x5A, 0x5C, 0x5D
_V4_LOGIN_OUTCOMES = {_V4_GRANTED: True, _V4_NO_IDENTD: False, _V4_WRONG_USER: False}
_V4_REPLY_SIZE = 8
# An address of 0.0.0.x says that a name follows the user's.
_V4_REQUEST = re.compile(
    rb"\x04(.)(..)(?:\0\0\0[^\0]([^\0]*+)\0([^\0]*+)\0|(?!\0\0\0[^\0])(....)([^\0]*+)\0)", re.DOTALL
)

# The words are Zeek's, which queries compare with.
_V4_STATUS = Names(
    "unknown-{}",
    {
        _V4_GRANTED: "succeeded",
        0x5B: "general SOCKS server failure",
        _V4_NO_IDENTD: "request failed because client is not running identd",
        _V4_WRONG_USER: "request failed because client's identd could not confirm the user ID string in the request",
    },
)
_V5_STATUS = Names(
    "unknown-{}",
    {
        0: "succeeded",
        1: "general SOCKS server failure",
        2: "connection not allowed by ruleset",
        3: "Network unreachable",
        4: "Host unreachable",
        5: "Connection refused",
        6: "TTL expired",
        7: "Command not supported",
        8: "Address type not supported",
    },
)

Reader = Callable[[int, bytes], int]
"""Takes a side's unread bytes, and returns how many made its next message, or 0 if that is not complete."""


@record
class Address:
    host: Addr | None = None
    name: str | None = None


@log("socks")
class Socks:
    """A request to a proxy of version 4, 4a or 5. What passes through is logged too, except over UDP or GSSAPI."""

    ts: Time
    flow: Flow
    version: int
    user: str | None = None
    password: str | None = None
    status: str | None = None
    request: Address | None = None
    request_p: Port | None = None
    bound: Address | None = None
    bound_p: Port | None = None
    command: str | None = None


class SocksParser(Parser):
    service = "socks"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._logins = Logins(talk, self.service)
        self._row = Socks(0, talk.flow, 0)
        self._readers: list[Reader | None] = [self._first_reply, self._first_message]
        """The server's and the client's. A side has none once its part in the handshake is over."""
        self._unread = [b"", b""]
        self._early: list[tuple[bool, int, bytes]] = []
        self._replies_due = 1
        self._recognised = False
        self._refused = False

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        unread = self._unread[from_client] + payload
        while unread and (read := self._readers[from_client]) and (size := read(time, unread)):
            unread = unread[size:]
        if not self._readers[from_client]:
            self._early += [(from_client, time, unread)] if unread else []
            unread = b""
        elif len(unread) > MAX_MESSAGE_BYTES:
            raise Malformed("SOCKS_message_too_long")
        self._unread[from_client] = unread
        if self._refused:
            self.talk.stop(time)
        elif not self._readers[False] or len(self._early) > MAX_EARLY_SEGMENTS:
            self._pass_on(time)

    def end(self, time: int) -> None:
        self._logins.flush()
        if self._recognised:
            self.talk.context.emit(self._row)
            self._recognised = False
        if self._early and not self._refused:
            self._pass_on(time)

    def _pass_on(self, time: int) -> None:
        talk = self.talk
        early, self._early = self._early, []
        talk.hand_over(time)
        for from_client, sent, payload in early:
            talk.data(from_client == talk.client_is_orig, sent, payload)

    def _recognise(self) -> None:
        self._recognised = True
        self.talk.confirm(self.service)

    def _note_version(self, time: int, version: int) -> None:
        self._row.ts = self._row.ts or time
        self._row.version = version

    def _first_message(self, time: int, data: bytes) -> int:
        self._note_version(time, data[0])
        if data[0] == 4:
            return self._v4_request(time, data)
        if len(data) < 2 or len(data) < 2 + data[1]:
            return 0
        self._readers[True] = self._v5_request
        return 2 + data[1]

    def _first_reply(self, time: int, data: bytes) -> int:
        if data[0] in (0, 4) and self._row.version == 4:
            return self._v4_reply(time, data)
        if data[0] != 5:
            self._refused = True
            return 0
        if len(data) < 2:
            return 0
        self._note_version(time, 5)
        self._recognise()
        method = data[1]
        self._readers[False] = self._password_reply if method == _PASSWORD else self._v5_reply
        if method == _NO_ACCEPTABLE_METHOD:
            self._row.status = "no acceptable methods"
        elif method == _GSSAPI:
            self._logins.attempt(time, "gssapi", None)
        # Any other method has messages of its own, and GSSAPI wraps the request.
        self._refused = method not in (_NO_AUTHENTICATION, _PASSWORD)
        return 2

    def _v4_request(self, time: int, data: bytes) -> int:
        request = _V4_REQUEST.match(data)
        if not request:
            return 0
        command, port, user_before_name, name, host, user = request.groups()
        row = self._row
        row.command, row.request_p = _COMMANDS[command[0]], int.from_bytes(port)
        row.request = Address(ip_from_packed(host)) if host else Address(name=text(name))
        row.user = text(user or user_before_name or b"") or None
        if row.user:
            self._logins.attempt(time, "ident", row.user)
        self._requested(command[0])
        return request.end()

    def _v4_reply(self, time: int, data: bytes) -> int:
        if len(data) < _V4_REPLY_SIZE:
            return 0
        self._recognise()
        row = self._row
        row.status = _V4_STATUS[data[1]]
        row.bound, row.bound_p = Address(ip_from_packed(data[4:8])), int.from_bytes(data[2:4])
        self._logins.conclude(_V4_LOGIN_OUTCOMES.get(data[1]), str(data[1]))
        self._replied(data[1] == _V4_GRANTED)
        return _V4_REPLY_SIZE

    def _password_request(self, time: int, data: bytes) -> int:
        password_at = 3 + data[1] if len(data) > 1 else MAX_MESSAGE_BYTES
        if len(data) < password_at or len(data) < (end := password_at + data[password_at - 1]):
            return 0
        self._recognise()
        self._row.user = text(data[2 : password_at - 1])
        self._logins.attempt(time, "password", self._row.user, data[password_at:end])
        return end

    def _password_reply(self, time: int, data: bytes) -> int:
        if len(data) < 2:
            return 0
        self._logins.conclude(data[1] == 0, str(data[1]))
        self._row.status = _V5_STATUS[data[1]] if data[1] else None
        self._readers[False] = self._v5_reply
        self._refused = data[1] != 0
        return 2

    def _v5_request(self, time: int, data: bytes) -> int:
        if data[0] == _PASSWORD_VERSION and self._row.user is None:
            return self._password_request(time, data)
        found = _v5_address(data)
        if not found:
            return 0
        self._recognise()
        row = self._row
        row.command = _COMMANDS[data[1]]
        row.request, row.request_p, size = found
        self._requested(data[1])
        return size

    def _v5_reply(self, time: int, data: bytes) -> int:
        row = self._row
        if len(data) > 1:
            row.status = _V5_STATUS[data[1]]
        found = _v5_address(data)
        if not found:
            return 0
        row.bound, row.bound_p, size = found
        self._replied(data[1] == 0)
        return size

    def _requested(self, command: int) -> None:
        self._readers[True] = None
        # BIND is answered again when the other host has connected.
        self._replies_due = 2 if command == _BIND else 1

    def _replied(self, granted: bool) -> None:
        self._refused = not granted
        self._replies_due -= 1
        if not self._replies_due:
            self._readers[False] = None


def _v5_address(message: bytes) -> tuple[Address, int, int] | None:
    """The address and port of a request or reply, and the message's size, once it is complete."""
    if message[0] != 5:
        raise Malformed("SOCKS_bad_version")
    if len(message) < 5:
        return None
    kind = message[3]
    start, length = (5, message[4]) if kind == _NAME else (4, _ADDRESS_SIZES[kind])
    end = start + length
    if len(message) < end + 2:
        return None
    packed = message[start:end]
    address = Address(name=text(packed)) if kind == _NAME else Address(ip_from_packed(packed))
    return address, int.from_bytes(message[end : end + 2]), end + 2


def _is_whole_greeting(start: bytes) -> bool:
    """A client that does not wait goes on with its password or its request."""
    return start[0] == 4 or (len(start) >= 2 + start[1] and start[2 + start[1] :][:1] in (b"", b"\x01", b"\x05"))


SOCKS = Protocol(
    SocksParser,
    "tcp",
    client=signature(
        rb"\x05[\x01-\x09][\0-\x09\x80]|\x04[\x01\x02]..(?:\0\0\0[^\0][ -~]*+\0[!-~]++\0|[^\0]...[ -~]*+\0\Z)",
        _is_whole_greeting,
    ),
)
