"""The handshake of VNC's protocol (RFC 6143), up to the description of the desktop."""

import re
import struct
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import Logins
from brimpy.pcap.protocols.core.logs import Names, Time, log

T = TypeVar("T")

MAX_WAITING_BYTES = 64 * 1024

_INVALID, _NONE, _VNC, _TIGHT, _TLS, _VENCRYPT, _APPLE, _MS_LOGON, _PLAIN = 0, 1, 2, 16, 18, 19, 30, 113, 256
_VENCRYPT_TLS = range(257, 265)
METHODS = Names(
    "unknown-{}",
    {
        _INVALID: "Invalid",
        _NONE: "None",
        _VNC: "VNC",
        **dict.fromkeys([*range(3, 16), *range(128, 256)], "RealVNC"),
        _TIGHT: "Tight",
        17: "Ultra",
        _TLS: "TLS",
        _VENCRYPT: "VeNCrypt",
        20: "GTK-VNC SASL",
        21: "MD5 hash authentication",
        22: "Colin Dean xvp",
        _APPLE: "Apple Remote Desktop",
        _MS_LOGON: "MS-Logon II",
    },
)

_GREETING = rb"RFB (\d{3})\.(\d{3})\n"
_GREETING_BYTES = 12
_CHALLENGE_BYTES, _CAPABILITY_BYTES, _APPLE_CREDENTIALS_BYTES = 16, 16, 128
_MS_LOGON_KEYS_BYTES, _MS_LOGON_ANSWER_BYTES = 24, 328
_SERVER_INIT = struct.Struct("!HH16xI")
_CONTROL_CHARACTER = re.compile(r"[\0-\x1f\x7f]")
_CLIENT, _SERVER = True, False


@log("rfb")
class Rfb:
    """The handshake of a VNC connection, up to the desktop's name."""

    ts: Time
    flow: Flow
    client_major_version: str | None = None
    client_minor_version: str | None = None
    server_major_version: str | None = None
    server_minor_version: str | None = None
    authentication_method: str | None = None
    auth: bool | None = None
    share_flag: bool | None = None
    desktop_name: str | None = None
    width: int | None = None
    height: int | None = None


@dataclass(frozen=True, slots=True)
class _Wanted:
    from_client: bool
    length: int


_Steps = Generator[_Wanted, bytes, T]
"""Part of the handshake. It yields what must come next, and is sent those bytes."""


def _number(from_client: bool, length: int) -> _Steps[int]:
    return int.from_bytes((yield _Wanted(from_client, length)))


def _version(from_client: bool) -> _Steps[tuple[str, str]]:
    greeting = re.match(_GREETING, (yield _Wanted(from_client, _GREETING_BYTES)))
    if not greeting:
        raise Malformed("bad_RFB_version")
    return greeting[1].decode(), greeting[2].decode()


class RfbParser(Parser):
    service = "rfb"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._logins = Logins(talk, self.service)
        self._row: Rfb | None = None
        self._time = 0
        self._starts_tls = False
        self._waiting = (bytearray(), bytearray())
        self._steps = self._handshake()
        self._wanted = next(self._steps)

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        self._time = time
        self._waiting[from_client].extend(payload)
        while len(waiting := self._waiting[self._wanted.from_client]) >= self._wanted.length:
            taken = bytes(waiting[: self._wanted.length])
            del waiting[: len(taken)]
            try:
                self._wanted = self._steps.send(taken)
            except StopIteration:
                self._leave(time)
                return
        if len(self._waiting[from_client]) > MAX_WAITING_BYTES:
            self.talk.stop(time)

    def end(self, time: int) -> None:
        self._logins.flush()
        if self._row:
            self.talk.context.emit(self._row)

    def _leave(self, time: int) -> None:
        if not self._starts_tls:
            self.talk.stop(time)
            return
        self.talk.hand_over(time)
        if hello := self._waiting[_CLIENT]:
            self.talk.data(self.talk.client_is_orig, time, bytes(hello))

    def _handshake(self) -> _Steps[None]:
        server_version = yield from _version(_SERVER)
        self.talk.confirm(self.service)
        row = self._row = Rfb(self._time, self.talk.flow)
        row.server_major_version, row.server_minor_version = server_version
        client_version = yield from _version(_CLIENT)
        row.client_major_version, row.client_minor_version = client_version
        version = min(client_version, server_version)

        method = yield from self._choice(version >= ("003", "007"))
        row.authentication_method = METHODS[method]
        is_tight = method == _TIGHT
        if is_tight:
            method = yield from self._tight_choice()
        elif method == _VENCRYPT:
            method = yield from self._vencrypt_choice()
        if not (yield from self._credentials(method)):
            return
        # Before version 3.8, a server that asks for nothing gives no verdict.
        if method == _NONE and version < ("003", "008") and not is_tight:
            row.auth = True
        else:
            row.auth = (yield from _number(_SERVER, 4)) == 0
        self._logins.conclude(row.auth)
        if row.auth:
            yield from self._desktop(row)

    def _choice(self, client_chooses: bool) -> _Steps[int]:
        if not client_chooses:
            return (yield from _number(_SERVER, 4))
        offered = yield _Wanted(_SERVER, (yield from _number(_SERVER, 1)))
        return (yield from _number(_CLIENT, 1)) if offered else _INVALID

    def _tight_choice(self) -> _Steps[int]:
        """The server offers tunnels and then methods, and the client picks one from each list that is not empty."""
        method = _NONE
        for _ in range(2):
            count = yield from _number(_SERVER, 4)
            yield _Wanted(_SERVER, count * _CAPABILITY_BYTES)
            method = (yield from _number(_CLIENT, 4)) if count else _NONE
        return method

    def _vencrypt_choice(self) -> _Steps[int]:
        yield _Wanted(_SERVER, 2)
        yield _Wanted(_CLIENT, 2)
        if (yield from _number(_SERVER, 1)):
            return _INVALID
        yield _Wanted(_SERVER, 4 * (yield from _number(_SERVER, 1)))
        method = yield from _number(_CLIENT, 4)
        if method in _VENCRYPT_TLS:
            return _TLS if (yield from _number(_SERVER, 1)) else _INVALID
        return method

    def _credentials(self, method: int) -> _Steps[bool]:
        """Return whether the handshake can be followed further."""
        if method == _NONE:
            self._logins.attempt(self._time, "none", None)
        elif method == _VNC:
            yield _Wanted(_SERVER, _CHALLENGE_BYTES)
            yield _Wanted(_CLIENT, _CHALLENGE_BYTES)
            self._logins.attempt(self._time, "vnc", None)
        elif method == _APPLE:
            yield _Wanted(_SERVER, 2)  # Diffie-Hellman's generator, and then the length of its prime and keys.
            key_length = yield from _number(_SERVER, 2)
            yield _Wanted(_SERVER, 2 * key_length)
            yield _Wanted(_CLIENT, _APPLE_CREDENTIALS_BYTES + key_length)
            self._logins.attempt(self._time, "apple", None)
        elif method == _MS_LOGON:
            yield _Wanted(_SERVER, _MS_LOGON_KEYS_BYTES)
            yield _Wanted(_CLIENT, _MS_LOGON_ANSWER_BYTES)
            self._logins.attempt(self._time, "ms-logon", None)
        elif method == _PLAIN:
            user_length = yield from _number(_CLIENT, 4)
            password_length = yield from _number(_CLIENT, 4)
            user = yield _Wanted(_CLIENT, user_length)
            password = yield _Wanted(_CLIENT, password_length)
            self._logins.attempt(self._time, "plain", text(user), password)
        else:
            self._starts_tls = method == _TLS
            return False
        return True

    def _desktop(self, row: Rfb) -> _Steps[None]:
        row.share_flag = bool((yield from _number(_CLIENT, 1)))
        row.width, row.height, name_length = _SERVER_INIT.unpack((yield _Wanted(_SERVER, _SERVER_INIT.size)))
        name = text((yield _Wanted(_SERVER, name_length)))
        # Apple's server puts binary settings before the name.
        row.desktop_name = _CONTROL_CHARACTER.sub(lambda found: f"\\x{ord(found[0]):02x}", name)


# Both sides greet alike, and the server does so first, even where it has called the viewer.
RFB = Protocol(RfbParser, "tcp", (5900,), server=signature(_GREETING))
