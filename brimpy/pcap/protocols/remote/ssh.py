"""SSH: the software and algorithms that both sides name in the clear, and a guess at how the login went."""

import hashlib
import struct

from brimpy.pcap.protocols.content import software
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import Frames, Lines, text
from brimpy.pcap.protocols.core.logs import Enum, Time, log

MAX_PACKET_BYTES = 256 * 1024
MAX_SEGMENTS = 1000

_KEXINIT, _NEWKEYS, _KEXDH_REPLY, _GROUP_EXCHANGE_REPLY = 20, 21, 31, 33
_LENGTH = struct.Struct("!I")
_PACKET_HEADER = 6
_COOKIE_BYTES = 16
_NAME_LISTS = 8
_SUCCESS_IS_SHORTER_BY = 16
_BANNER_IS_LONGER_BY = 256


@log("ssh")
class Ssh:
    """A connection. `auth_success` is a guess from the sizes of the encrypted replies."""

    ts: Time
    flow: Flow
    version: int | None = None
    auth_success: bool | None = None
    auth_attempts: int = 0
    direction: Enum | None = None
    client: str | None = None
    server: str | None = None
    cipher_alg: str | None = None
    mac_alg: str | None = None
    compression_alg: str | None = None
    kex_alg: str | None = None
    host_key_alg: str | None = None
    host_key: str | None = None


def _measure_packet(data: bytes, at: int) -> int:
    size = _LENGTH.size + int.from_bytes(data[at : at + _LENGTH.size])
    if not _PACKET_HEADER <= size <= MAX_PACKET_BYTES:
        raise Malformed("bad_SSH_packet_length")
    return size


class Side:
    def __init__(self) -> None:
        self.lines: Lines | None = Lines()
        self.packets = Frames(_PACKET_HEADER, _measure_packet)
        self.offers: list[list[str]] | None = None
        self.encrypting = False


class SshParser(Parser):
    service = "ssh"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._row: Ssh | None = None
        self._sides = (Side(), Side())
        self._segments = 0
        self._client_spoke_encrypted = False
        self._accept_size = self._failure_size = 0
        self._saw_banner = False

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        side = self._sides[from_client]
        self._segments += 1
        if side.lines is not None:
            payload = self._read_greeting(side.lines, from_client, time, payload)
        if row := self._row:
            if not side.encrypting and row.version != 1:
                payload = self._read_packets(row, from_client, payload)
            if side.encrypting and payload:
                self._guess_login(row, from_client, len(payload))
        # Compression hides the sizes that the guess relies on.
        settled = row and (
            row.auth_success
            or (row.version == 1 and row.client and row.server)
            or (row.host_key and row.compression_alg != "none")
        )
        if settled or self._segments > MAX_SEGMENTS:
            self.talk.stop(time)

    def end(self, time: int) -> None:
        if self._row:
            self.talk.context.emit(self._row)

    def _read_greeting(self, lines: Lines, from_client: bool, time: int, payload: bytes) -> bytes:
        """Return what follows the version line, once that has come."""
        lines.add(payload)
        while (line := lines.next_line()) is not None:
            if line.startswith(b"SSH-"):
                self._greet(from_client, time, text(line))
                self._sides[from_client].lines = None
                return lines.take()
        return b""

    def _greet(self, from_client: bool, time: int, greeting: str) -> None:
        self.talk.confirm(self.service)
        flow = self.talk.flow
        row = self._row = self._row or Ssh(time, flow)
        local = self.talk.context.local
        if (flow.orig_h in local) != (flow.resp_h in local):
            row.direction = "OUTBOUND" if flow.orig_h in local else "INBOUND"
        program = greeting.removeprefix("SSH-").partition("-")[2]
        if from_client:
            row.client = greeting
            software.note_client(self.talk, time, "SSH::CLIENT", program)
        else:
            row.server = greeting
            software.note_server(self.talk, time, "SSH::SERVER", program)
        # 1.99 offers both versions.
        if not greeting.startswith(("SSH-2", "SSH-1.99")):
            row.version = 1
        elif row.client and row.server:
            row.version = row.version or 2

    def _read_packets(self, row: Ssh, from_client: bool, payload: bytes) -> bytes:
        """Return the part of a segment that is already encrypted."""
        side = self._sides[from_client]
        for packet in side.packets.feed(payload):
            kind, body = packet[_PACKET_HEADER - 1], packet[_PACKET_HEADER:]
            key_reply = _GROUP_EXCHANGE_REPLY if "group-exchange" in (row.kex_alg or "") else _KEXDH_REPLY
            if kind == _KEXINIT:
                side.offers = [text(names).split(",") for names in _strings(body[_COOKIE_BYTES:], _NAME_LISTS)]
                self._negotiate(row)
            elif kind == key_reply and not from_client and not (row.kex_alg or "").startswith("gss-"):
                row.host_key = hashlib.md5(_strings(body, 1)[0], usedforsecurity=False).digest().hex(":")
            elif kind == _NEWKEYS:
                side.encrypting = True
                return payload[payload.rfind(packet) + len(packet) :] if packet in payload else b""
        return b""

    def _negotiate(self, row: Ssh) -> None:
        server, client = (side.offers for side in self._sides)
        if client and server:
            row.kex_alg, row.host_key_alg, *chosen = map(_first_shared, client, server)
            row.cipher_alg, row.mac_alg, row.compression_alg = map(_both_ways, chosen[::2], chosen[1::2])

    def _guess_login(self, row: Ssh, from_client: bool, size: int) -> None:
        """The server first accepts the service, and then refuses the method "none", which gives both sizes away."""
        if from_client:
            self._client_spoke_encrypted = True
        elif not self._client_spoke_encrypted:
            return
        elif not self._accept_size:
            self._accept_size = size
        elif size == self._failure_size or size == self._accept_size - _SUCCESS_IS_SHORTER_BY:
            row.auth_success = size != self._failure_size
            row.auth_attempts += 1
        elif not self._failure_size:
            if size > self._accept_size + _BANNER_IS_LONGER_BY and not self._saw_banner:
                self._saw_banner = True
            else:
                self._failure_size = size


def _strings(data: bytes, count: int) -> list[bytes]:
    strings = []
    at = 0
    for _ in range(count):
        start = at + _LENGTH.size
        at = start + _LENGTH.unpack_from(data, at)[0]
        strings.append(data[start:at])
    return strings


def _first_shared(client: list[str], server: list[str]) -> str:
    return next(filter(set(server).__contains__, client), "Algorithm negotiation failed")


def _both_ways(to_server: str, to_client: str) -> str:
    return to_server if to_server == to_client else f"To server: {to_server}, to client: {to_client}"


_greets = signature(rb"SSH-[12]\.\d")

SSH = Protocol(SshParser, "tcp", (22,), _greets, _greets)
