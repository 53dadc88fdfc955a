"""Certificates, each parsed once and logged once, with names and algorithms spelt as OpenSSL spells them."""

import hashlib
import re
from functools import lru_cache

from brimpy.model.addresses import ip_from_packed
from brimpy.pcap.protocols.core import der
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.layers import FILE, Content, Layer
from brimpy.pcap.protocols.core.logs import Addr, Time, log, record
from brimpy.pcap.protocols.tls.object_ids import ALGORITHMS, ATTRIBUTES, CURVES

CACHED_CERTIFICATES = 2048

_SUBJECT_ALTERNATIVE_NAME, _BASIC_CONSTRAINTS = b"\x55\x1d\x11", b"\x55\x1d\x13"
_EMAIL, _DNS, _URI, _IP = (der.CONTEXT_PRIMITIVE + number for number in (1, 2, 6, 7))
_EXTENSIONS = der.CONTEXT + 3
_ENCODINGS = {0x0C: "utf-8", 0x1C: "utf-32-be", 0x1E: "utf-16-be"}
_NEEDS_ESCAPE = re.compile(rb'([,+"\\<>;]|\A[ #]| \Z)|[^ -~]')
_COMMON_NAME = re.compile(r"(?:^|(?<!\\)[,+])CN=([^,+]*)")


@record
class Certificate:
    version: int
    serial: str
    subject: str
    issuer: str
    not_valid_before: Time
    not_valid_after: Time
    key_alg: str
    sig_alg: str
    key_type: str | None = None
    key_length: int | None = None
    exponent: str | None = None
    curve: str | None = None


@record
class AlternativeNames:
    dns: list[str] | None
    uri: list[str] | None
    email: list[str] | None
    ip: list[Addr] | None


@record
class BasicConstraints:
    ca: bool
    path_len: int | None


@log("x509", once_per=("fingerprint", "host_cert", "client_cert"))
class X509:
    """A certificate in one role, at its first sighting. Those of TLS 1.3 are seen only with its keys."""

    ts: Time
    fingerprint: str
    certificate: Certificate
    san: AlternativeNames | None = None
    basic_constraints: BasicConstraints | None = None
    host_cert: bool = False
    client_cert: bool = False

    def is_for(self, host: str) -> bool:
        """Whether a name in the certificate covers a host. The common name counts only without alternatives."""
        names = (self.san and self.san.dns) or _COMMON_NAME.findall(self.certificate.subject)
        host = host.lower()
        return host in names or not {host, "*." + host.partition(".")[2]}.isdisjoint(map(str.lower, names))


def sight(talk: Conversation, time: int, encoded: bytes, host_cert: bool, client_cert: bool) -> X509 | None:
    """Note a certificate for the x509 log and return it, or report it as weird."""
    parsed = parse(encoded)
    if parsed:
        if sink := talk.context.sink:
            from_orig = client_cert == talk.client_is_orig
            sink(talk.flow, Content(Layer(FILE, parsed.fingerprint), from_orig, time, encoded, offset=0))
        talk.context.sightings.add(
            X509(
                time,
                parsed.fingerprint,
                parsed.certificate,
                parsed.san,
                parsed.basic_constraints,
                host_cert,
                client_cert,
            )
        )
    else:
        talk.weird(time, "x509_cert_parse_error", "x509")
    return parsed


@lru_cache(maxsize=CACHED_CERTIFICATES)
def parse(encoded: bytes) -> X509 | None:
    try:
        return _parse(encoded)
    except (LookupError, ValueError, OverflowError):
        return None


def _parse(encoded: bytes) -> X509:
    fields = der.elements(der.contents(der.content(encoded))[0])
    version = der.integer(der.content(fields.pop(0)[1])[:4]) + 1 if fields[0][0] == der.CONTEXT else 1
    serial, signature, issuer, validity, subject, key = (value for _, value in fields[:6])
    not_before, not_after = (der.time(value, tag) for tag, value in der.elements(validity))
    key_algorithm, key_bits = der.contents(key)
    certificate = Certificate(
        version,
        _serial(serial),
        _distinguished_name(subject),
        _distinguished_name(issuer),
        not_before,
        not_after,
        _algorithm(key_algorithm),
        _algorithm(signature),
    )
    _describe_key(certificate, der.contents(key_algorithm)[-1], key_bits[1:])
    parsed = X509(0, hashlib.sha256(encoded[: der.header(encoded)[1]]).hexdigest(), certificate)
    extensions = dict(fields[6:]).get(_EXTENSIONS)
    for extension in der.contents(der.content(extensions)) if extensions else ():
        name, *_, value = der.contents(extension)
        if name == _SUBJECT_ALTERNATIVE_NAME:
            parsed.san = _alternative_names(der.elements(der.content(value)))
        elif name == _BASIC_CONSTRAINTS:
            parts = dict(der.elements(der.content(value)))
            path_length = int.from_bytes(parts[der.INTEGER]) if der.INTEGER in parts else None
            parsed.basic_constraints = BasicConstraints(any(parts.get(der.BOOLEAN, b"")), path_length)
    return parsed


def _serial(encoded: bytes) -> str:
    number = der.integer(encoded)
    digits = f"{abs(number):X}"
    return "-" * (number < 0) + "0" * (len(digits) % 2) + digits


def _algorithm(identifier: bytes) -> str:
    oid = der.oid(der.content(identifier))
    return ALGORITHMS.get(oid, oid)


def _describe_key(certificate: Certificate, parameters: bytes, key: bytes) -> None:
    match certificate.key_alg:
        case "rsaEncryption":
            modulus, exponent = map(int.from_bytes, der.contents(der.content(key)))
            certificate.key_type, certificate.key_length = "rsa", modulus.bit_length()
            certificate.exponent = str(exponent)
        case "dsaEncryption":
            certificate.key_type = "dsa"
            certificate.key_length = int.from_bytes(der.content(parameters)).bit_length() if parameters else None
        case "id-ecPublicKey":
            certificate.key_type = "ecdsa"
            certificate.curve = CURVES.get(der.oid(parameters[: der.MAX_OID_BYTES]))
            if size := re.search(r"\d{3}", certificate.curve or ""):
                certificate.key_length = int(size[0])


def _alternative_names(names: list[tuple[int, bytes]]) -> AlternativeNames:
    dns, uri, email = ([text(name) for tag, name in names if tag == wanted] or None for wanted in (_DNS, _URI, _EMAIL))
    addresses = [ip_from_packed(name) for tag, name in names if tag == _IP and len(name) in (4, 16)]
    return AlternativeNames(dns, uri, email, addresses or None)


def _distinguished_name(encoded: bytes) -> str:
    """In the form of RFC 2253, which puts the last part first."""
    parts = ("+".join(map(_attribute, reversed(der.contents(part)))) for part in reversed(der.contents(encoded)))
    return ",".join(parts)


def _attribute(encoded: bytes) -> str:
    (_, name), (tag, value) = der.elements(encoded)
    oid = der.oid(name)
    if oid not in ATTRIBUTES:
        return f"{oid}=#{encoded[der.header(encoded)[1] :].hex().upper()}"
    utf8 = value.decode(_ENCODINGS.get(tag, "latin-1"), "replace").encode()
    escaped = _NEEDS_ESCAPE.sub(lambda match: b"\\" + (match[1] or b"%02X" % match[0][0]), utf8)
    return f"{ATTRIBUTES[oid]}={escaped.decode()}"
