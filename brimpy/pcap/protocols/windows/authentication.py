"""The security tokens that SMB, DCE-RPC and LDAP pass: NTLM or a Kerberos ticket, bare or inside SPNEGO."""

import re
import struct

from brimpy.pcap.protocols.content import software
from brimpy.pcap.protocols.core import der
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text, utf16
from brimpy.pcap.protocols.core.logins import Credentials, Logins
from brimpy.pcap.protocols.core.logs import Time, log
from brimpy.pcap.protocols.windows.kerberos import Kerberos, presented_ticket

MAX_REMEMBERED_LOGINS = 1000

# Each mechanism marks its token unmistakably, so SPNEGO's wrapping need not be undone.
_NTLM = b"NTLMSSP\0"
_KERBEROS_MESSAGE = rb"%b\x30%b\xa0\x03\x02\x01\x05\xa1\x03\x02\x01" % (der.LENGTH, der.LENGTH)
_AP_REQUEST = re.compile(rb"\x6e" + _KERBEROS_MESSAGE + rb"\x0e", re.DOTALL)
_AP_REPLY = re.compile(rb"\x6f" + _KERBEROS_MESSAGE + rb"\x0f", re.DOTALL)
_SPNEGO_TAGS = (b"\x60", b"\xa1")
_SPNEGO_VERDICT = re.compile(rb"\xa1.{1,4}?\x30.{1,4}?\xa0\x03\x0a\x01([\0\x02])", re.DOTALL)

# MS-NLMP's messages, and where their fields are.
_NEGOTIATE, _CHALLENGE, _AUTHENTICATE = 1, 2, 3
_BUFFER = struct.Struct("<H2xI")
_PAIR = struct.Struct("<HH")
_VERSION = struct.Struct("<BBH")
_CHALLENGE_FLAGS_AT, _SERVER_CHALLENGE, _TARGET_INFO_AT, _CHALLENGE_VERSION_AT = 20, slice(24, 32), 40, 48
_RESPONSE_AT, _DOMAIN_AT, _USER_AT, _WORKSTATION_AT, _FLAGS_AT, _VERSION_AT = 20, 28, 36, 44, 60, 64
_PAIRS_IN_RESPONSE_AT = 44
_END_OF_PAIRS, _NETBIOS_COMPUTER, _DNS_COMPUTER, _DNS_TREE, _SERVICE_NAME = 0, 1, 3, 5, 9
_UNICODE, _HAS_VERSION = 0x00000001, 0x02000000


@log("ntlm")
class Ntlm:
    """An account and its outcome in a connection of HTTP, SMB, DCE-RPC or LDAP."""

    ts: Time
    flow: Flow
    username: str | None = None
    hostname: str | None = None
    domainname: str | None = None
    server_nb_computer_name: str | None = None
    server_dns_computer_name: str | None = None
    server_tree_name: str | None = None
    success: bool | None = None
    server_challenge: str | None = None


class Authentication:
    """The logins of one connection, or of one pipe in it.

    `login` has every attempt. `ntlm` has each account of a connection once for failing and once for succeeding, and
    `kerberos` has the first ticket.
    """

    def __init__(self, talk: Conversation, service: str, outer: "Authentication | None" = None) -> None:
        self._talk = talk
        self.logins = Logins(talk, service)
        self._row: Ntlm | None = None
        self._answered = False
        self._logged: set[object] = outer._logged if outer else set()

    def token(self, time: int, token: bytes) -> None:
        if token.startswith(_SPNEGO_TAGS):
            self._talk.confirm("gssapi")
        if message := ntlm_message(token):
            self._talk.confirm("ntlm")
            self.read_ntlm(time, message)
        elif request := _AP_REQUEST.search(token):
            self._talk.confirm("krb")
            self._read_ticket(time, token[request.start() :])
        elif _AP_REPLY.search(token):
            self.conclude(True)
        if verdict := _SPNEGO_VERDICT.match(token):
            self.conclude(verdict[1] == b"\0", "rejected")

    def conclude(self, success: bool | None = None, reason: str | None = None) -> None:
        self.logins.conclude(success, reason)
        row, self._row, self._answered = self._row, None, False
        if row:
            row.success = success
            account = (row.username, row.hostname, row.domainname)
            if (account, success) not in self._logged:
                self._talk.context.emit(row)
                if len(self._logged) < MAX_REMEMBERED_LOGINS:
                    self._logged |= {(account, success), (account, None)}

    def conclude_if_answered(self, success: bool | None, reason: str | None = None) -> None:
        """For a message that is a verdict only if it follows the client's credentials."""
        if self._answered:
            self.conclude(success, reason)

    def _read_ticket(self, time: int, request: bytes) -> None:
        ticket = presented_ticket(request)
        self._answered = True
        self.logins.attempt(time, "kerberos", None, domain=ticket.realm, target=ticket.service)
        if Kerberos not in self._logged:
            self._logged.add(Kerberos)
            self._talk.context.emit(Kerberos(time, self._talk.flow, cipher=ticket.cipher))

    def read_ntlm(self, time: int, message: bytes, target: str | None = None) -> None:
        """`target` is for a carrier that knows better than the message what is being logged in to."""
        kind = message[len(_NTLM)]
        if kind == _NEGOTIATE and self._answered:
            self.conclude()
        row = self._row = self._row or Ntlm(time, self._talk.flow)
        if kind == _CHALLENGE:
            self._read_challenge(row, time, message)
        elif kind == _AUTHENTICATE:
            self._read_answer(row, time, message, target)

    def _read_challenge(self, row: Ntlm, time: int, message: bytes) -> None:
        row.server_challenge = message[_SERVER_CHALLENGE].hex()
        if len(message) >= _TARGET_INFO_AT + _BUFFER.size:
            names = _target_names(_buffer(message, _TARGET_INFO_AT))
            row.server_nb_computer_name = names.get(_NETBIOS_COMPUTER)
            row.server_dns_computer_name = names.get(_DNS_COMPUTER)
            row.server_tree_name = names.get(_DNS_TREE)
            note_windows(self._talk, time, False, _windows(message, _CHALLENGE_FLAGS_AT, _CHALLENGE_VERSION_AT))

    def _read_answer(self, row: Ntlm, time: int, message: bytes, target: str | None) -> None:
        self._answered = True
        row.username = _name(message, _USER_AT)
        row.hostname = _name(message, _WORKSTATION_AT)
        row.domainname = _name(message, _DOMAIN_AT)
        target = target or _target_names(_buffer(message, _RESPONSE_AT)[_PAIRS_IN_RESPONSE_AT:]).get(_SERVICE_NAME)
        method = "ntlm" if row.username else "anonymous"
        self.logins.attempt(time, method, row.username, domain=row.domainname, target=target)
        note_windows(self._talk, time, True, _windows(message, _FLAGS_AT, _VERSION_AT))


def note_windows(talk: Conversation, time: int, is_client: bool, system: str | None) -> None:
    """Log the version of Windows that one side says it runs."""
    host = talk.flow.orig_h if is_client == talk.client_is_orig else talk.flow.resp_h
    software.note(talk.context, time, host, None, "OS::WINDOWS", system)


def ntlm_message(token: bytes) -> bytes | None:
    """The message in a token, with or without SPNEGO's wrapping."""
    at = token.find(_NTLM)
    return token[at:] if at >= 0 else None


def ntlm_credentials(token: bytes) -> Credentials | None:
    """The account in a token that holds NTLM's last message."""
    at = token.find(_NTLM + bytes([_AUTHENTICATE]))
    message = token[at:]
    if at < 0 or len(message) <= _FLAGS_AT:
        return None
    return Credentials("ntlm", _name(message, _USER_AT), domain=_name(message, _DOMAIN_AT))


def _name(answer: bytes, at: int) -> str | None:
    decode = utf16 if answer[_FLAGS_AT] & _UNICODE else text
    return decode(_buffer(answer, at)) or None


def _windows(message: bytes, flags_at: int, version_at: int) -> str | None:
    flags = int.from_bytes(message[flags_at : flags_at + 4], "little")
    if not flags & _HAS_VERSION or len(message) < version_at + _VERSION.size:
        return None
    major, minor, build = _VERSION.unpack_from(message, version_at)
    # Samba claims to be 6.1, but gives no build.
    return f"Windows {major}.{minor}.{build}" if build else None


def _buffer(message: bytes, at: int) -> bytes:
    length, offset = _BUFFER.unpack_from(message, at)
    return message[offset : offset + length]


def _target_names(pairs: bytes) -> dict[int, str]:
    names = {}
    at = 0
    while at + _PAIR.size <= len(pairs):
        kind, length = _PAIR.unpack_from(pairs, at)
        if kind == _END_OF_PAIRS:
            break
        start = at + _PAIR.size
        at = start + length
        names[kind] = utf16(pairs[start:at])
    return names
