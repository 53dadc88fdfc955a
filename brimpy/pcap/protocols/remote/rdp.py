"""Remote Desktop (MS-RDPBCGR): what the two sides say of themselves before they encrypt."""

import re
import struct
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import FramedParser, text, utf16
from brimpy.pcap.protocols.core.logins import Logins
from brimpy.pcap.protocols.core.logs import Names, Time, log
from brimpy.pcap.protocols.tls import x509

MAX_MESSAGES = 200
"""A connection is set up in about twenty, and two more for each channel."""

SECURITY_PROTOCOLS = Names(
    "security_protocol-{}", {0: "RDP", 1: "SSL", 2: "HYBRID", 4: "RDSTLS", 8: "HYBRID_EX", 16: "RDSAAD"}
)
FAILURES = Names(
    "failure_code-{}",
    {
        1: "SSL_REQUIRED_BY_SERVER",
        2: "SSL_NOT_ALLOWED_BY_SERVER",
        3: "SSL_CERT_NOT_ON_SERVER",
        4: "INCONSISTENT_FLAGS",
        5: "HYBRID_REQUIRED_BY_SERVER",
        6: "SSL_WITH_USER_AUTH_REQUIRED_BY_SERVER",
    },
)
RESULTS = Names("result-{}", {0: "Success", 1: "User rejected", 2: "Resources not available"})
ENCRYPTION_METHODS = Names("encryption_method-{}", {0: "None", 1: "40bit", 2: "128bit", 8: "56bit", 16: "FIPS"})
ENCRYPTION_LEVELS = Names("encryption_level-{}", {0: "None", 1: "Low", 2: "Client compatible", 3: "High", 4: "FIPS"})
CERTIFICATE_TYPES = Names("cert_type-{}", {1: "RSA", 2: "X.509"})
BUILDS = Names(
    "client_build-{}",
    {
        2195: "RDP 5.0",
        2600: "RDP 5.1",
        3790: "RDP 5.2",
        6000: "RDP 6.0",
        6001: "RDP 6.1",
        7600: "RDP 7.0",
        7601: "RDP 7.1",
        9200: "RDP 8.0",
        9600: "RDP 8.1",
    },
)

_TPKT_VERSION = 3
_X224_CODE_AT = 5
_CONNECTION_REQUEST, _CONNECTION_CONFIRM, _DATA = 0xE0, 0xD0, 0xF0
_CONNECTION_BODY_AT, _DATA_BODY_AT = 11, 7
_NEGOTIATION = struct.Struct("<B3xI")
_NEGOTIATION_RESPONSE, _NEGOTIATION_FAILURE = 2, 3
_COOKIE = re.compile(rb"Cookie: mstshash=([^\r]*+)")

_CONNECT_INITIAL, _CONNECT_RESPONSE, _SEND_DATA = b"\x7f\x65", b"\x7f\x66", b"\x64"
# The settings follow a fixed key and a length, which spares reading the MCS and GCC structures around them.
_CLIENT_SETTINGS = re.compile(rb"\xc0\0Duca(?:[\0-\x7f]|..)", re.DOTALL)
_SERVER_SETTINGS = re.compile(rb"(.)\x01\xc0\0McDn(?:[\0-\x7f]|..)", re.DOTALL)
_BLOCK = struct.Struct("<HH")
_CLIENT_CORE, _CLIENT_NETWORK, _SERVER_SECURITY = 0xC001, 0xC003, 0x0C02
_CORE = struct.Struct("<4xHH4xII32s")
_OPTIONAL_CORE = struct.Struct("<136xH2xH64s")
_WANTS_32_BITS = 0x0002
_CHANNELS_AT, _CHANNEL_BYTES, _CHANNEL_NAME_BYTES = 4, 12, 8
_ENCRYPTION, _SECURITY_LENGTHS = struct.Struct("<II"), struct.Struct("<8xII")
_NUMBER = struct.Struct("<I")
_TEMPORARY, _PROPRIETARY, _X509_CHAIN = 0x80000000, 1, 2

_SEND_DATA_HEADER = re.compile(rb".{6}(?:[\0-\x7f]|..)", re.DOTALL)
_CLIENT_INFO = struct.Struct("<H6xIHHH4x")
_ENCRYPTED, _IS_CLIENT_INFO = 0x0008, 0x0040
_UNICODE = 0x10


@log("rdp")
class Rdp:
    """A connection. With TLS, only the cookie and the security protocol can be read."""

    ts: Time
    flow: Flow
    cookie: str | None = None
    result: str | None = None
    security_protocol: str | None = None
    client_channels: list[str] | None = None
    keyboard_layout: str | None = None
    client_build: str | None = None
    client_name: str | None = None
    client_dig_product_id: str | None = None
    desktop_width: int | None = None
    desktop_height: int | None = None
    requested_color_depth: str | None = None
    cert_type: str | None = None
    cert_count: int = 0
    cert_permanent: bool | None = None
    encryption_level: str | None = None
    encryption_method: str | None = None


class RdpParser(FramedParser):
    service = "rdp"
    header_size = 4

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._row: Rdp | None = None
        self._messages = 0

    @staticmethod
    def measure(data: bytes, at: int) -> int:
        length = int.from_bytes(data[at + 2 : at + 4])
        if data[at] != _TPKT_VERSION or data[at + 1] or length < _DATA_BODY_AT:
            raise Malformed("bad_RDP_header")
        return length

    def message(self, from_client: bool, time: int, message: bytes) -> None:
        if self.talk.done:
            return
        code = message[_X224_CODE_AT] & 0xF0
        body = message[_DATA_BODY_AT:]
        self._messages += 1
        if code == _CONNECTION_REQUEST:
            cookie = _COOKIE.match(message, _CONNECTION_BODY_AT)
            self._record(time).cookie = text(cookie[1]) if cookie else None
        elif code == _CONNECTION_CONFIRM:
            self._read_negotiation(time, message[_CONNECTION_BODY_AT:])
        elif code != _DATA or self._messages > MAX_MESSAGES:
            self.talk.stop(time)
        elif body.startswith(_CONNECT_INITIAL):
            _read_client_settings(self._record(time), body)
        elif body.startswith(_CONNECT_RESPONSE):
            self._read_server_settings(time, body)
        elif body.startswith(_SEND_DATA):
            self._read_client_info(time, body)
            self.talk.stop(time)

    def end(self, time: int) -> None:
        if row := self._row:
            self._row = None
            self.talk.context.emit(row)

    def _record(self, time: int) -> Rdp:
        self.talk.confirm(self.service)
        self._row = self._row or Rdp(time, self.talk.flow)
        return self._row

    def _read_negotiation(self, time: int, answer: bytes) -> None:
        row = self._record(time)
        if not answer:
            return
        kind, choice = _NEGOTIATION.unpack_from(answer)
        if kind == _NEGOTIATION_FAILURE:
            row.result = FAILURES[choice]
        elif kind == _NEGOTIATION_RESPONSE:
            row.security_protocol = SECURITY_PROTOCOLS[choice]
            if choice:
                row.result = "encrypted"
                self.talk.hand_over(time)

    def _read_server_settings(self, time: int, body: bytes) -> None:
        settings = _SERVER_SETTINGS.search(body)
        if not settings:
            return
        row = self._record(time)
        row.result = RESULTS[settings[1][0] >> 4]
        if security := dict(_blocks(body[settings.end() :])).get(_SERVER_SECURITY):
            method, level = _ENCRYPTION.unpack_from(security)
            row.encryption_method = ENCRYPTION_METHODS[method]
            row.encryption_level = ENCRYPTION_LEVELS[level]
            if method:
                row.security_protocol = SECURITY_PROTOCOLS[0]
                random_length, length = _SECURITY_LENGTHS.unpack_from(security)
                self._read_certificates(row, time, security[_SECURITY_LENGTHS.size + random_length :][:length])
                self.talk.stop(time)

    def _read_certificates(self, row: Rdp, time: int, data: bytes) -> None:
        (version,) = _NUMBER.unpack_from(data)
        kind = version & ~_TEMPORARY
        row.cert_type = CERTIFICATE_TYPES[kind]
        row.cert_permanent = not version & _TEMPORARY
        if kind == _PROPRIETARY:
            row.cert_count = 1
        elif kind == _X509_CHAIN:
            (count,) = _NUMBER.unpack_from(data, _NUMBER.size)
            end = 2 * _NUMBER.size
            while row.cert_count < count:
                start = end + _NUMBER.size
                end = start + _NUMBER.unpack_from(data, end)[0]
                row.cert_count += 1
                # The chain ends in the server's own certificate.
                x509.sight(self.talk, time, data[start:end], row.cert_count == count, False)

    def _read_client_info(self, time: int, body: bytes) -> None:
        """Where the server has turned encryption off, the client's first data holds the account and its password."""
        header = _SEND_DATA_HEADER.match(body)
        info = body[header.end() :] if header else b""
        if len(info) < _CLIENT_INFO.size or not self._row or self._row.encryption_method != ENCRYPTION_METHODS[0]:
            return
        security, flags, *lengths = _CLIENT_INFO.unpack_from(info)
        if security & (_IS_CLIENT_INFO | _ENCRYPTED) != _IS_CLIENT_INFO:
            return
        decode, terminator_bytes = (utf16, 2) if flags & _UNICODE else (text, 1)
        strings = []
        at = _CLIENT_INFO.size
        for length in lengths:
            strings.append(decode(info[at : at + length]).partition("\0")[0])
            at += length + terminator_bytes
        domain, user, password = strings
        if password:
            logins = Logins(self.talk, self.service)
            logins.attempt(time, "password", user, password.encode(), domain=domain)
            logins.flush()


def _blocks(settings: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + _BLOCK.size <= len(settings):
        kind, length = _BLOCK.unpack_from(settings, at)
        if length < _BLOCK.size:
            raise Malformed("bad_RDP_block_length")
        yield kind, settings[at + _BLOCK.size : at + length]
        at += length


def _read_client_settings(row: Rdp, body: bytes) -> None:
    settings = _CLIENT_SETTINGS.search(body)
    for kind, block in _blocks(body[settings.end() :] if settings else b""):
        if kind == _CLIENT_CORE:
            _read_client_core(row, block)
        elif kind == _CLIENT_NETWORK:
            starts = range(_CHANNELS_AT, len(block), _CHANNEL_BYTES)[: _NUMBER.unpack_from(block)[0]]
            row.client_channels = [text(block[at : at + _CHANNEL_NAME_BYTES].partition(b"\0")[0]) for at in starts]


def _read_client_core(row: Rdp, block: bytes) -> None:
    row.desktop_width, row.desktop_height, keyboard, build, name = _CORE.unpack_from(block)
    row.keyboard_layout = _keyboards().get(keyboard & 0xFFFF, f"keyboard-{keyboard}")
    row.client_build = BUILDS[build]
    row.client_name = _padded_string(name)
    # Older clients leave out any number of the last fields.
    depth, capabilities, product = _OPTIONAL_CORE.unpack_from(block.ljust(_OPTIONAL_CORE.size, b"\0"))
    if capabilities & _WANTS_32_BITS:
        depth = 32
    row.requested_color_depth = f"{depth}bit" if depth else None
    row.client_dig_product_id = _padded_string(product)


def _padded_string(data: bytes) -> str | None:
    return utf16(data).partition("\0")[0] or None


@cache
def _keyboards() -> dict[int, str]:
    """The language and place of each language id, from MS-LCID."""
    lines = files(__package__).joinpath("keyboards.txt").read_text("utf-8").splitlines()
    return {int(number, 16): name for number, _, name in (line.partition(" ") for line in lines)}


RDP = Protocol(
    RdpParser,
    "tcp",
    (3389,),
    # Industrial protocols start with the same two layers, but always go on with parameters of their own.
    client=signature(rb"\x03\0(?:\0\x0b\x06\xe0.{5}|...\xe0.{5}(?:Cookie: |\x01.\x08\0))"),
    server=signature(rb"\x03\0\0\x13\x0e\xd0.{5}[\x02\x03].\x08\0"),
)
