"""The ssl record, built from handshake messages whether TLS, DTLS or QUIC carries them."""

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logs import Time, log
from brimpy.pcap.protocols.tls import hellos, x509
from brimpy.pcap.protocols.tls.compression import decompressed
from brimpy.pcap.protocols.tls.hellos import Hello
from brimpy.pcap.protocols.tls.names import ALERTS, CURVES, HISTORY_LETTERS, VERSIONS, cipher_name
from brimpy.pcap.protocols.tls.validation import validation_status

MAX_MESSAGE_BYTES = 256 * 1024
MAX_CHAIN = 32
MAX_HISTORY = 100

CHANGE_CIPHER_SPEC, ALERT, HANDSHAKE, APPLICATION_DATA, HEARTBEAT = range(20, 25)
CLIENT_HELLO, SERVER_HELLO, CERTIFICATE, SERVER_KEY_EXCHANGE, CLIENT_KEY_EXCHANGE = 1, 2, 11, 12, 16
END_OF_EARLY_DATA, ENCRYPTED_EXTENSIONS, FINISHED, KEY_UPDATE = 5, 8, 20, 24
COMPRESSED_CERTIFICATE = 25
RECORD_HEADER, MESSAGE_HEADER = 5, 4

_NAMED_CURVE = 3
_DRAFT_KEY_SHARE = 40
_BEFORE_TLS13 = frozenset({0x0002, 0x0300, 0x0301, 0x0302, 0x0303, 0x0100, 0xFEFF, 0xFEFD})


@log("ssl")
class Ssl:
    """A TLS, DTLS or QUIC handshake, with its JA3 and JA4 fingerprints."""

    ts: Time
    flow: Flow
    version: str | None = None
    cipher: str | None = None
    curve: str | None = None
    server_name: str | None = None
    resumed: bool = False
    last_alert: str | None = None
    next_protocol: str | None = None
    established: bool = False
    ssl_history: str = ""
    cert_chain_fps: list[str] | None = None
    client_cert_chain_fps: list[str] | None = None
    sni_matches_cert: bool | None = None
    validation_status: str | None = None
    ja3: str | None = None
    ja3s: str | None = None
    ja4: str | None = None
    decrypted: bool = False


def measure_message(data: bytes, at: int) -> int:
    length = int.from_bytes(data[at + 1 : at + MESSAGE_HEADER])
    if length > MAX_MESSAGE_BYTES:
        raise Malformed("TLS_handshake_message_too_long")
    return MESSAGE_HEADER + length


class Handshake:
    def __init__(self, talk: Conversation, time: int, transport: str) -> None:
        """`transport` is JA4's letter for it."""
        self.row = Ssl(time, talk.flow)
        self.client_hello: Hello | None = None
        self.server_hello: Hello | None = None
        self.extensions: Hello | None = None
        """The part of its hello that a TLS 1.3 server encrypts."""
        self.is_tls13 = False
        self.encrypting = [False, False]
        self._talk = talk
        self._transport = transport
        self.saw_key_exchange = False

    def record(self, from_client: bool, kind: int, content: bytes) -> bool:
        """Take a record of any kind, and say whether it holds handshake messages that can be read."""
        encrypting = self.encrypting
        if kind == APPLICATION_DATA and (self.is_tls13 or self.row.version is None):
            encrypting[from_client] = True
        if encrypting[from_client]:
            self.row.established = encrypting[not from_client]
        elif kind == HANDSHAKE:
            return True
        elif kind == CHANGE_CIPHER_SPEC:
            self._change_cipher(from_client)
        elif kind == ALERT:
            self.note(from_client, "l")
            self.row.last_alert = ALERTS[content[1]]
        elif kind == HEARTBEAT:
            self.note(from_client, "b")
        return False

    def message(self, from_client: bool, time: int, kind: int, body: bytes) -> None:
        letter = HISTORY_LETTERS[kind]
        if kind == CLIENT_HELLO:
            self.offer(hellos.client_hello(body, self._transport == "d"))
        elif kind == SERVER_HELLO:
            hello = hellos.server_hello(body)
            self._accept(hello)
            letter = "j" if hello.asks_for_retry else letter
        elif kind == CERTIFICATE:
            self.certificates(from_client, time, _split_chain(body, self.is_tls13))
        elif kind == COMPRESSED_CERTIFICATE:
            self.certificates(from_client, time, _split_chain(decompressed(body, MAX_MESSAGE_BYTES), is_tls13=True))
            letter = HISTORY_LETTERS[CERTIFICATE]
        elif kind == ENCRYPTED_EXTENSIONS:
            self.extensions = hellos.encrypted_extensions(body)
            self.row.next_protocol = text(self.extensions.first_protocol) or None
        elif kind == SERVER_KEY_EXCHANGE and "ECDH" in (self.row.cipher or "") and body[0] == _NAMED_CURVE:
            self.row.curve = CURVES[int.from_bytes(body[1:3])]
        elif kind == CLIENT_KEY_EXCHANGE:
            self.saw_key_exchange = True
        self.note(from_client, letter)

    def note(self, from_client: bool, letter: str) -> None:
        if len(self.row.ssl_history) < MAX_HISTORY:
            self.row.ssl_history += letter.upper() if from_client else letter

    def offer(self, hello: Hello) -> None:
        row = self.row
        if self.client_hello is None:
            row.ja3, row.ja4 = hellos.client_fingerprints(hello, self._transport)
        self.client_hello = hello
        row.server_name = hello.server_name

    def certificates(self, from_client: bool, time: int, chain: tuple[bytes, ...]) -> None:
        sighted = [x509.sight(self._talk, time, link, at == 0, from_client) for at, link in enumerate(chain)]
        parsed = [link for link in sighted if link]
        if not parsed:
            return
        row = self.row
        fingerprints = [link.fingerprint for link in parsed]
        if from_client:
            row.cert_chain_fps, row.client_cert_chain_fps = row.cert_chain_fps or [], fingerprints
            return
        row.cert_chain_fps, row.client_cert_chain_fps = fingerprints, row.client_cert_chain_fps or []
        row.validation_status = validation_status(chain, time)
        if row.server_name and sighted[0]:
            row.sni_matches_cert = sighted[0].is_for(row.server_name)

    def _accept(self, hello: Hello) -> None:
        row, extensions, offered = self.row, hello.extensions, self.client_hello
        self.server_hello = hello
        cipher = int.from_bytes(hello.ciphers)
        version = int.from_bytes(extensions.get(hellos.SUPPORTED_VERSIONS, b"")[:2]) or hello.version
        self.is_tls13 = version not in _BEFORE_TLS13
        row.version, row.cipher = VERSIONS[version], cipher_name(cipher)
        row.ja3s = hellos.server_fingerprint(hello.version, cipher, hello.order)
        if protocol := hello.first_protocol:
            row.next_protocol = text(protocol)
        if self.is_tls13:
            if share := extensions.get(hellos.KEY_SHARE) or extensions.get(_DRAFT_KEY_SHARE):
                row.curve = CURVES[int.from_bytes(share[:2])]
            row.resumed = hellos.PRE_SHARED_KEY in extensions
        else:
            row.resumed = offered is not None and any(hello.session_id) and hello.session_id == offered.session_id

    def _change_cipher(self, from_client: bool) -> None:
        self.note(from_client, "i")
        # TLS 1.3 sends this only to please middleboxes.
        if self.is_tls13:
            return
        self.encrypting[from_client] = True
        offered = self.client_hello
        if from_client and offered and self.row.version and not self.saw_key_exchange:
            self.row.resumed = self.row.resumed or bool(offered.extensions.get(hellos.SESSION_TICKET))


def _split_chain(body: bytes, is_tls13: bool) -> tuple[bytes, ...]:
    """TLS 1.3 puts a request's context before the list, and extensions after each certificate."""
    chain: list[bytes] = []
    at = 4 + body[0] if is_tls13 else 3
    while at < len(body):
        if len(chain) == MAX_CHAIN:
            raise Malformed("certificate_chain_too_long")
        chain.append(body[at + 3 : (at := at + 3 + int.from_bytes(body[at : at + 3]))])
        if is_tls13:
            at += 2 + int.from_bytes(body[at : at + 2])
    return tuple(chain)
