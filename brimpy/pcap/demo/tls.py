"""TLS sessions whose visible part is well formed and whose encrypted part is noise."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding

from brimpy.pcap.demo.wire import Connection, Host, Wire

HTTPS_PORT = 443
TLS_1_2 = 0x0303
TLS_1_3 = 0x0304
AES_128_GCM = 0x1301
ECDHE_ECDSA_AES_128_GCM = 0xC02B
X25519 = 29
SECP256R1 = 23
ECDSA_P256_SHA256 = 0x0403
NAMED_CURVE = 3
KEY_SIZE = RANDOM_SIZE = 32
SIGNATURE_SIZE = 70
TLS_1_2_FINISHED_SIZE, TLS_1_3_FINISHED_SIZE = 40, 53
HIDDEN_CERTIFICATE_SIZE = 1200
MAX_RECORD_SIZE = 1 << 14


class Record(IntEnum):
    CHANGE_CIPHER_SPEC = 20
    HANDSHAKE = 22
    APPLICATION_DATA = 23


class Handshake(IntEnum):
    CLIENT_HELLO = 1
    SERVER_HELLO = 2
    CERTIFICATE = 11
    SERVER_KEY_EXCHANGE = 12
    SERVER_HELLO_DONE = 14
    CLIENT_KEY_EXCHANGE = 16


class Extension(IntEnum):
    SERVER_NAME = 0
    SUPPORTED_GROUPS = 10
    EC_POINT_FORMATS = 11
    SIGNATURE_ALGORITHMS = 13
    ALPN = 16
    SUPPORTED_VERSIONS = 43
    KEY_SHARE = 51


@dataclass(frozen=True)
class TlsClient:
    """What a program offers in its hello, which is what its fingerprint is made of."""

    ciphers: tuple[int, ...]
    offers_tls_1_3: bool


BROWSER_TLS = TlsClient(
    (AES_128_GCM, 0x1303, 0x1302, ECDHE_ECDSA_AES_128_GCM, 0xC02F, 0xCCA9, 0xCCA8), offers_tls_1_3=True
)
OLD_TLS = TlsClient((0xC02C, ECDHE_ECDSA_AES_128_GCM, 0x009D, 0x003C, 0x002F, 0x000A), offers_tls_1_3=False)


def make_certificate(wire: Wire, subject: str, issuer: str | None = None, host_name: str = "") -> bytes:
    """A DER certificate for names written as in RFC 4514. Without an issuer it is self-signed."""
    key, issuer_key = (ec.derive_private_key(wire.random.getrandbits(250), ec.SECP256R1()) for _ in range(2))
    builder = (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string(subject))
        .issuer_name(x509.Name.from_rfc4514_string(issuer or subject))
        .public_key(key.public_key())
        .serial_number(wire.random.getrandbits(63))
        .not_valid_before(wire.now - timedelta(days=3))
        .not_valid_after(wire.now + timedelta(days=362))
    )
    if host_name:
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host_name)]), critical=False)
    return builder.sign(issuer_key if issuer else key, SHA256(), ecdsa_deterministic=True).public_bytes(Encoding.DER)


def tls_session(
    wire: Wire,
    client: Host,
    server: Host,
    sizes: Iterable[tuple[int, int]],
    *,
    certificate: bytes | None = None,
    program: TlsClient = BROWSER_TLS,
    port: int = HTTPS_PORT,
) -> None:
    """Exchange messages of the given sizes: in TLS 1.2 if there is a certificate to show, else in TLS 1.3."""
    with wire.tcp(client, server, port) as connection:
        connection.request(_record(Record.HANDSHAKE, _client_hello(wire, server.name, program)))
        if certificate:
            _finish_tls_1_2(wire, connection, certificate)
        else:
            _finish_tls_1_3(wire, connection)
        for sent, received in sizes:
            connection.request(_encrypted(wire, sent))
            connection.reply(_encrypted(wire, received))


def _client_hello(wire: Wire, server_name: str, program: TlsClient) -> bytes:
    extensions = {Extension.SERVER_NAME: _sized(2, b"\0" + _sized(2, server_name.encode()))} if server_name else {}
    extensions |= {
        Extension.SUPPORTED_GROUPS: _sized(2, _numbers(X25519, SECP256R1)),
        Extension.EC_POINT_FORMATS: _sized(1, b"\0"),
        Extension.SIGNATURE_ALGORITHMS: _sized(2, _numbers(ECDSA_P256_SHA256)),
    }
    if program.offers_tls_1_3:
        extensions |= {
            Extension.ALPN: _sized(2, _sized(1, b"h2") + _sized(1, b"http/1.1")),
            Extension.SUPPORTED_VERSIONS: _sized(1, _numbers(TLS_1_3, TLS_1_2)),
            Extension.KEY_SHARE: _sized(2, _key_share(wire)),
        }
    offers = _sized(2, _numbers(*program.ciphers)) + _sized(1, b"\0")
    return _hello(wire, Handshake.CLIENT_HELLO, offers, extensions)


def _server_hello(wire: Wire, cipher: int, extensions: dict[Extension, bytes]) -> bytes:
    return _hello(wire, Handshake.SERVER_HELLO, _numbers(cipher) + b"\0", extensions)


def _hello(wire: Wire, kind: Handshake, ciphers_and_compression: bytes, extensions: dict[Extension, bytes]) -> bytes:
    opening = _numbers(TLS_1_2) + wire.random.randbytes(RANDOM_SIZE) + _sized(1, b"")
    listed = b"".join(_numbers(extension) + _sized(2, body) for extension, body in extensions.items())
    return _handshake(kind, opening + ciphers_and_compression + _sized(2, listed))


def _finish_tls_1_2(wire: Wire, connection: Connection, certificate: bytes) -> None:
    noise = wire.random.randbytes
    curve = bytes([NAMED_CURVE]) + _numbers(X25519) + _sized(1, noise(KEY_SIZE))
    flight = (
        _server_hello(wire, ECDHE_ECDSA_AES_128_GCM, {Extension.EC_POINT_FORMATS: _sized(1, b"\0")}),
        _handshake(Handshake.CERTIFICATE, _sized(3, _sized(3, certificate))),
        _handshake(Handshake.SERVER_KEY_EXCHANGE, curve + _signature(wire)),
        _handshake(Handshake.SERVER_HELLO_DONE, b""),
    )
    connection.reply(b"".join(_record(Record.HANDSHAKE, message) for message in flight))
    key_exchange = _record(Record.HANDSHAKE, _handshake(Handshake.CLIENT_KEY_EXCHANGE, _sized(1, noise(KEY_SIZE))))
    connection.request(key_exchange + _finished(wire))
    connection.reply(_finished(wire))


def _signature(wire: Wire) -> bytes:
    return _numbers(ECDSA_P256_SHA256) + _sized(2, wire.random.randbytes(SIGNATURE_SIZE))


def _finished(wire: Wire) -> bytes:
    return _change_cipher() + _record(Record.HANDSHAKE, wire.random.randbytes(TLS_1_2_FINISHED_SIZE))


def _finish_tls_1_3(wire: Wire, connection: Connection) -> None:
    extensions = {Extension.SUPPORTED_VERSIONS: _numbers(TLS_1_3), Extension.KEY_SHARE: _key_share(wire)}
    hello = _record(Record.HANDSHAKE, _server_hello(wire, AES_128_GCM, extensions))
    connection.reply(hello + _change_cipher() + _encrypted(wire, HIDDEN_CERTIFICATE_SIZE))
    connection.request(_change_cipher() + _encrypted(wire, TLS_1_3_FINISHED_SIZE))


def _key_share(wire: Wire) -> bytes:
    return _numbers(X25519) + _sized(2, wire.random.randbytes(KEY_SIZE))


def _change_cipher() -> bytes:
    return _record(Record.CHANGE_CIPHER_SPEC, b"\1")


def _encrypted(wire: Wire, size: int) -> bytes:
    lengths = (min(MAX_RECORD_SIZE, size - start) for start in range(0, size, MAX_RECORD_SIZE))
    return b"".join(_record(Record.APPLICATION_DATA, wire.random.randbytes(length)) for length in lengths)


def _record(kind: Record, body: bytes) -> bytes:
    return bytes([kind]) + _numbers(TLS_1_2) + _sized(2, body)


def _handshake(kind: Handshake, body: bytes) -> bytes:
    return bytes([kind]) + _sized(3, body)


def _sized(width: int, body: bytes) -> bytes:
    return len(body).to_bytes(width) + body


def _numbers(*values: int) -> bytes:
    return struct.pack(f"!{len(values)}H", *values)
