"""Kerberos: each request for a ticket, with the KDC's answer."""

import re
from dataclasses import dataclass
from functools import lru_cache

from brimpy.pcap.protocols.core import der
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import FramedParser, text
from brimpy.pcap.protocols.core.logins import Logins
from brimpy.pcap.protocols.core.logs import Names, Time, log
from brimpy.pcap.protocols.tls import x509

MAX_MESSAGE_BYTES = 2**20

CIPHERS = Names(
    "unknown-{}",
    {
        1: "des-cbc-crc",
        2: "des-cbc-md4",
        3: "des-cbc-md5",
        5: "des3-cbc-md5",
        7: "des3-cbc-sha1",
        16: "des3-cbc-sha1-kd",
        17: "aes128-cts-hmac-sha1-96",
        18: "aes256-cts-hmac-sha1-96",
        19: "aes128-cts-hmac-sha256-128",
        20: "aes256-cts-hmac-sha384-192",
        23: "rc4-hmac",
        24: "rc4-hmac-exp",
        25: "camellia128-cts-cmac",
        26: "camellia256-cts-cmac",
    }
    # Windows still offers these.
    | {-128: "rc4-md4", -133: "rc4-hmac-old", -135: "rc4-hmac-old-exp"},
)
ERRORS = Names(
    "unknown-{}",
    {
        0: "KDC_ERR_NONE",
        1: "KDC_ERR_NAME_EXP",
        2: "KDC_ERR_SERVICE_EXP",
        3: "KDC_ERR_BAD_PVNO",
        4: "KDC_ERR_C_OLD_MAST_KVNO",
        5: "KDC_ERR_S_OLD_MAST_KVNO",
        6: "KDC_ERR_C_PRINCIPAL_UNKNOWN",
        7: "KDC_ERR_S_PRINCIPAL_UNKNOWN",
        8: "KDC_ERR_PRINCIPAL_NOT_UNIQUE",
        9: "KDC_ERR_NULL_KEY",
        10: "KDC_ERR_CANNOT_POSTDATE",
        11: "KDC_ERR_NEVER_VALID",
        12: "KDC_ERR_POLICY",
        13: "KDC_ERR_BADOPTION",
        14: "KDC_ERR_ETYPE_NOSUPP",
        15: "KDC_ERR_SUMTYPE_NOSUPP",
        16: "KDC_ERR_PADATA_TYPE_NOSUPP",
        17: "KDC_ERR_TRTYPE_NOSUPP",
        18: "KDC_ERR_CLIENT_REVOKED",
        19: "KDC_ERR_SERVICE_REVOKED",
        20: "KDC_ERR_TGT_REVOKED",
        21: "KDC_ERR_CLIENT_NOTYET",
        22: "KDC_ERR_SERVICE_NOTYET",
        23: "KDC_ERR_KEY_EXPIRED",
        24: "KDC_ERR_PREAUTH_FAILED",
        25: "KDC_ERR_PREAUTH_REQUIRED",
        26: "KDC_ERR_SERVER_NOMATCH",
        27: "KDC_ERR_MUST_USE_USER2USER",
        28: "KDC_ERR_PATH_NOT_ACCEPTED",
        29: "KDC_ERR_SVC_UNAVAILABLE",
        31: "KRB_AP_ERR_BAD_INTEGRITY",
        32: "KRB_AP_ERR_TKT_EXPIRED",
        33: "KRB_AP_ERR_TKT_NYV",
        34: "KRB_AP_ERR_REPEAT",
        35: "KRB_AP_ERR_NOT_US",
        36: "KRB_AP_ERR_BADMATCH",
        37: "KRB_AP_ERR_SKEW",
        38: "KRB_AP_ERR_BADADDR",
        39: "KRB_AP_ERR_BADVERSION",
        40: "KRB_AP_ERR_MSG_TYPE",
        41: "KRB_AP_ERR_MODIFIED",
        42: "KRB_AP_ERR_BADORDER",
        44: "KRB_AP_ERR_BADKEYVER",
        45: "KRB_AP_ERR_NOKEY",
        46: "KRB_AP_ERR_MUT_FAIL",
        47: "KRB_AP_ERR_BADDIRECTION",
        48: "KRB_AP_ERR_METHOD",
        49: "KRB_AP_ERR_BADSEQ",
        50: "KRB_AP_ERR_INAPP_CKSUM",
        52: "KRB_ERR_RESPONSE_TOO_BIG",
        60: "KRB_ERR_GENERIC",
        61: "KRB_ERR_FIELD_TOOLONG",
        62: "KDC_ERROR_CLIENT_NOT_TRUSTED",
        63: "KDC_ERROR_KDC_NOT_TRUSTED",
        64: "KDC_ERROR_INVALID_SIG",
        65: "KDC_ERR_KEY_TOO_WEAK",
        66: "KDC_ERR_CERTIFICATE_MISMATCH",
        67: "KRB_AP_ERR_NO_TGT",
        68: "KDC_ERR_WRONG_REALM",
        69: "KRB_AP_ERR_USER_TO_USER_REQUIRED",
        70: "KDC_ERR_CANT_VERIFY_CERTIFICATE",
        71: "KDC_ERR_INVALID_CERTIFICATE",
        72: "KDC_ERR_REVOKED_CERTIFICATE",
        73: "KDC_ERR_REVOCATION_STATUS_UNKNOWN",
        74: "KDC_ERR_REVOCATION_STATUS_UNAVAILABLE",
        75: "KDC_ERR_CLIENT_NAME_MISMATCH",
        76: "KDC_ERR_KDC_NAME_MISMATCH",
        90: "KDC_ERR_PREAUTH_EXPIRED",
        91: "KDC_ERR_MORE_PREAUTH_DATA_REQUIRED",
    },
)

_AS_REQUEST, _AS_REPLY, _TGS_REQUEST, _TGS_REPLY, _ERROR = (der.APPLICATION + kind for kind in (10, 11, 12, 13, 30))
# The numbers of fields in RFC 4120.
_REQUEST_PADATA, _REQUEST_BODY = 3, 4
_OPTIONS, _CLIENT_NAME, _REALM, _SERVICE_NAME, _FROM, _TILL, _CIPHERS = 0, 1, 2, 3, 4, 5, 8
_PADATA_TYPE, _PADATA_VALUE = 1, 2
_REPLY_PADATA, _REPLY_REALM, _REPLY_CLIENT, _REPLY_TICKET, _REPLY_SEALED = 2, 3, 4, 5, 6
_TICKET_REALM, _TICKET_SERVICE, _TICKET_SEALED = 1, 2, 3
_AP_TICKET = 3
_ERROR_CODE, _ERROR_REALM, _ERROR_CLIENT, _ERROR_SERVICE, _ERROR_TEXT = 6, 7, 8, 10, 11
_FORWARDABLE, _RENEWABLE = 0x4000, 0x0080
_ENCRYPTED_TIMESTAMP, _FOR_USER = 2, 129
# The kinds of padata by which a client proves who it is. FAST hides one of the others.
_PROOFS = {_ENCRYPTED_TIMESTAMP: "timestamp", 14: "pkinit", 15: "pkinit", 16: "pkinit", 136: "fast", 151: "spake"}
_NO_PROOF = "none"
# With these a KDC asks for the request again, so they end no attempt to log in.
_PREAUTH_REQUIRED, _RESPONSE_TOO_BIG, _MORE_PREAUTH_DATA_REQUIRED = 25, 52, 91
# MIT's KDC says these in every ordinary login.
_ROUTINE_ERRORS = (b"NEEDED_PREAUTH", b"Need to use PA-ENC-TIMESTAMP/PA-PK-AS-REQ")
# A certificate is found by how it starts, which spares reading the CMS structures around it.
_CERTIFICATE = re.compile(rb"\x30\x82..\x30\x82..\xa0\x03\x02\x01\x02", re.DOTALL)


@log("kerberos")
class Kerberos:
    """A request to a KDC, or a ticket that is shown to a server.

    [Windows networks](windows.md#kerberos) explains the added fields.
    """

    ts: Time
    flow: Flow
    request_type: str | None = None
    client: str | None = None
    service: str | None = None
    success: bool | None = None
    error_msg: str | None = None
    from_: Time | None = None
    till: Time | None = None
    cipher: str | None = None
    forwardable: bool | None = None
    renewable: bool | None = None
    client_cert_subject: str | None = None
    client_cert_fuid: str | None = None
    server_cert_subject: str | None = None
    server_cert_fuid: str | None = None
    offered_ciphers: list[str] | None = None
    reply_cipher: str | None = None
    preauth: bool | None = None
    preauth_cipher: str | None = None
    impersonated: str | None = None


@dataclass(frozen=True, slots=True)
class Ticket:
    """Who holds it is sealed inside."""

    realm: str
    service: str | None
    cipher: str


@dataclass(frozen=True, slots=True)
class _Attempt:
    time: int
    method: str
    user: str | None
    realm: str


class KerberosParser(Parser):
    service = "krb"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._row: Kerberos | None = None
        self._request = b""
        self._logins = Logins(talk, "kerberos")
        self._attempt: _Attempt | None = None

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        self.read(time, payload)
        self.talk.confirm(self.service)

    def read(self, time: int, message: bytes) -> None:
        kind = message[0]
        fields = _fields(message)
        if kind in (_AS_REQUEST, _TGS_REQUEST):
            if message != self._request:
                self._request = message
                self.end(time)
                self._read_request(time, kind, fields)
        elif kind in (_AS_REPLY, _TGS_REPLY, _ERROR) and (self._row or not self._request):
            row = self._row = self._row or Kerberos(time, self.talk.flow)
            if kind != _ERROR:
                self._read_reply(row, time, fields)
                self._conclude(True)
            else:
                self._read_refusal(row, fields)
            self.end(time)

    def end(self, time: int) -> None:
        if self._attempt and self._attempt.method != _NO_PROOF:
            self._conclude(None)
        self._attempt = None
        if self._row:
            self.talk.context.emit(self._row)
            self._row = None

    def _conclude(self, success: bool | None, reason: str | None = None) -> None:
        attempt, self._attempt = self._attempt, None
        if attempt:
            self._logins.attempt(attempt.time, attempt.method, attempt.user, domain=attempt.realm)
            # A KDC that wants no proof answers anyone, and never learns whether the client could read the answer.
            self._logins.conclude(None if success and attempt.method == _NO_PROOF else success, reason)

    def _read_request(self, time: int, kind: int, fields: dict[int, bytes]) -> None:
        body = der.tagged_fields(fields[_REQUEST_BODY])
        padata = _padata(fields.get(_REQUEST_PADATA, b""))
        row = self._row = Kerberos(time, self.talk.flow, "AS" if kind == _AS_REQUEST else "TGS")
        if kind == _AS_REQUEST:
            method = next((name for number, name in _PROOFS.items() if number in padata), _NO_PROOF)
            attempt = self._attempt = _Attempt(time, method, _principal(body.get(_CLIENT_NAME)), text(body[_REALM]))
            row.client = f"{attempt.user or ''}/{attempt.realm}"
            row.preauth = method != _NO_PROOF
            row.client_cert_subject, row.client_cert_fuid = self._certificate(time, fields.get(_REQUEST_PADATA), True)
        row.service = _principal(body.get(_SERVICE_NAME))
        options = int.from_bytes(body[_OPTIONS][1:3])
        row.forwardable, row.renewable = options & _FORWARDABLE != 0, options & _RENEWABLE != 0
        row.from_ = der.time(body[_FROM]) if _FROM in body else None
        row.till = der.time(body[_TILL]) if _TILL in body else None
        row.offered_ciphers = list(_offered_ciphers(body.get(_CIPHERS, b"")))
        if timestamp := padata.get(_ENCRYPTED_TIMESTAMP):
            row.preauth_cipher = _cipher(der.content(timestamp))
        if for_user := padata.get(_FOR_USER):
            user = der.tagged_fields(der.content(for_user))
            row.impersonated = f"{_principal(user[0])}/{text(user[1])}"

    def _read_reply(self, row: Kerberos, time: int, fields: dict[int, bytes]) -> None:
        ticket = _ticket(fields[_REPLY_TICKET])
        row.client = row.client or f"{_principal(fields[_REPLY_CLIENT])}/{text(fields[_REPLY_REALM])}"
        row.service, row.cipher, row.success = ticket.service, ticket.cipher, True
        row.reply_cipher = _cipher(fields[_REPLY_SEALED]) if _REPLY_SEALED in fields else None
        row.server_cert_subject, row.server_cert_fuid = self._certificate(time, fields.get(_REPLY_PADATA), False)

    def _read_refusal(self, row: Kerberos, fields: dict[int, bytes]) -> None:
        code = der.integer(fields[_ERROR_CODE])
        if code in (_PREAUTH_REQUIRED, _RESPONSE_TOO_BIG, _MORE_PREAUTH_DATA_REQUIRED):
            self._attempt = None
        self._conclude(False, ERRORS[code])
        if fields.get(_ERROR_TEXT) in _ROUTINE_ERRORS:
            self._row = None
        else:
            _read_error(row, fields)

    def _certificate(self, time: int, padata: bytes | None, from_client: bool) -> tuple[str | None, str | None]:
        """The subject of a smart card login's certificate, and as its file id the fingerprint that x509 has."""
        if padata and (found := _CERTIFICATE.search(padata)):
            encoded = padata[found.start() : der.header(padata, found.start())[1]]
            if parsed := x509.sight(self.talk, time, encoded, True, from_client):
                return parsed.certificate.subject, parsed.fingerprint
        return None, None


def _read_error(row: Kerberos, fields: dict[int, bytes]) -> None:
    if row.client is None and (_ERROR_CLIENT in fields or _ERROR_REALM in fields):
        parts = (_principal(fields.get(_ERROR_CLIENT)), text(fields.get(_ERROR_REALM, b"")))
        row.client = "/".join(part for part in parts if part is not None)
    row.service = _principal(fields.get(_ERROR_SERVICE)) or row.service
    row.success = False
    row.error_msg = text(fields.get(_ERROR_TEXT, b"")) or ERRORS[der.integer(fields[_ERROR_CODE])]


def presented_ticket(ap_request: bytes) -> Ticket:
    """The ticket that is shown to a service."""
    return _ticket(_fields(ap_request)[_AP_TICKET])


def _ticket(content: bytes) -> Ticket:
    fields = der.tagged_fields(der.content(content))
    return Ticket(text(fields[_TICKET_REALM]), _principal(fields[_TICKET_SERVICE]), _cipher(fields[_TICKET_SEALED]))


def _padata(content: bytes) -> dict[int, bytes]:
    items = map(der.tagged_fields, der.contents(content))
    return {der.integer(item[_PADATA_TYPE]): item[_PADATA_VALUE] for item in items}


@lru_cache(maxsize=64)
def _offered_ciphers(content: bytes) -> tuple[str, ...]:
    return tuple(CIPHERS[der.integer(number[:8])] for number in der.contents(content))


def _fields(message: bytes) -> dict[int, bytes]:
    start, end = der.header(message, der.header(message)[0])
    return der.tagged_fields(message[start:end])


@lru_cache(maxsize=128)
def _principal(encoded: bytes | None) -> str | None:
    return text(b"/".join(der.contents(der.tagged_fields(encoded)[1]))) if encoded else None


def _cipher(encrypted: bytes) -> str:
    """From the content of an EncryptedData, whose first field it is."""
    return CIPHERS[der.integer(der.content(der.content(encrypted))[:8])]


class KerberosStreamParser(FramedParser):
    service = "krb_tcp"
    header_size = 4

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._messages = KerberosParser(talk)

    @staticmethod
    def measure(data: bytes, at: int) -> int:
        length = int.from_bytes(data[at : at + 4])
        if length > MAX_MESSAGE_BYTES:
            raise Malformed("KRB_message_too_long")
        return 4 + length

    def message(self, from_client: bool, time: int, message: bytes) -> None:
        self._messages.read(time, message[4:])
        self.talk.confirm(self.service)

    def end(self, time: int) -> None:
        self._messages.end(time)


_REQUEST = rb"[\x6a\x6c].{1,5}\x30.{1,5}\xa1\x03\x02\x01\x05\xa2\x03"
_REPLY = rb"[\x6b\x6d\x7e].{1,5}\x30.{1,5}\xa0\x03\x02\x01\x05\xa1\x03"

KERBEROS_UDP = Protocol(KerberosParser, "udp", (88,), signature(_REQUEST), signature(_REPLY))
KERBEROS_TCP = Protocol(KerberosStreamParser, "tcp", (88,), signature(b"...." + _REQUEST), signature(b"...." + _REPLY))
