"""LDAP's requests (RFC 4511), each paired with its result. The value of a password never reaches a record."""

from dataclasses import dataclass, field

from brimpy.pcap.protocols.core import der
from brimpy.pcap.protocols.core.conversation import Conversation, Malformed
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logs import Int, Names, Time, log
from brimpy.pcap.protocols.ldap.binds import Binds
from brimpy.pcap.protocols.ldap.filters import REDACTED, filter_text
from brimpy.pcap.protocols.ldap.results import RESULTS, SUCCESS
from brimpy.pcap.protocols.network.dns_records import read_name
from brimpy.pcap.protocols.windows.identifiers import may_hold_secret

MAX_UNANSWERED = 1000
MAX_SECRETS_COMPARED = 16
MAX_FIELD_CHARACTERS = 64 * 1024

SCOPES = Names("unknown-{}", {0: "base", 1: "single", 2: "tree", 3: "children"})
DEREFERENCING = Names("unknown-{}", {0: "never", 1: "searching", 2: "finding", 3: "always"})
CHANGES = Names("unknown-{}", {0: "add", 1: "delete", 2: "replace", 3: "increment"})

_START_TLS = "1.3.6.1.4.1.1466.20037 (StartTLS)"
_EXTENSIONS = {
    "1.3.6.1.4.1.1466.20037": "StartTLS",
    "1.3.6.1.4.1.4203.1.11.1": "passwdModify",
    "1.3.6.1.4.1.4203.1.11.3": "whoami",
}
# The values of these are logged when they change. Any other attribute might hold a secret.
_TELLING_ATTRIBUTES = frozenset(
    [
        "dnshostname",
        "gplink",
        "member",
        "memberuid",
        "msds-allowedtodelegateto",
        "objectclass",
        "primarygroupid",
        "samaccountname",
        "scriptpath",
        "serviceprincipalname",
        "uniquemember",
        "useraccountcontrol",
        "userprincipalname",
    ]
)

_BIND, _BIND_RESULT, _UNBIND, _SEARCH, _ENTRY, _SEARCH_RESULT = 0x60, 0x61, 0x42, 0x63, 0x64, 0x65
_MODIFY, _ADD, _DELETE, _RENAME, _COMPARE, _ABANDON, _EXTENDED = 0x66, 0x68, 0x4A, 0x6C, 0x6E, 0x50, 0x77
_REFERENCE, _INTERMEDIATE = 0x73, 0x79
_REQUESTS = {
    _BIND: "bind",
    _UNBIND: "unbind",
    _MODIFY: "modify",
    _ADD: "add",
    _DELETE: "delete",
    _RENAME: "modify",
    _COMPARE: "compare",
    _ABANDON: "abandon",
    _EXTENDED: "extended",
}
_RESULTS = {
    _BIND_RESULT: "bind",
    0x67: "modify",
    0x69: "add",
    0x6B: "delete",
    0x6D: "modify",
    0x6F: "compare",
    0x78: "extended",
}
# MS-ADTS: the opcodes of a NETLOGON_SAM_LOGON_RESPONSE_EX, in which the forest's name is the first of several.
_PING_RESPONSES = (b"\x17\0", b"\x18\0", b"\x19\0")
_FOREST_AT = 24


@log("ldap")
class Ldap:
    """A request and its result, without passwords. [Windows networks](windows.md#ldap) explains the added fields."""

    ts: Time
    flow: Flow
    message_id: Int
    version: Int | None = None
    opcode: str | None = None
    result: str | None = None
    diagnostic_message: str | None = None
    object: str | None = None
    argument: str | None = None
    entry: str | None = None
    attributes: list[str] | None = None


@log("ldap_search")
class LdapSearch:
    """A search and its result, also over UDP. A filter's terms are nested two at a time, as in Zeek and Wireshark."""

    ts: Time
    flow: Flow
    message_id: Int
    scope: str | None = None
    deref_aliases: str | None = None
    base_object: str | None = None
    result_count: int = 0
    result: str | None = None
    diagnostic_message: str | None = None
    filter: str | None = None
    attributes: list[str] | None = None
    server_name: str | None = None


@dataclass(slots=True)
class _Waiting:
    row: Ldap | LdapSearch
    secrets: list[bytes] = field(default_factory=list)
    """Those in the request, which the server's diagnostic message could repeat."""

    def is_given_away_by(self, diagnostic: bytes) -> bool:
        if len(self.secrets) > MAX_SECRETS_COMPARED:
            return bool(diagnostic)
        return any(secret and secret in diagnostic for secret in self.secrets)


class Operations:
    """Those of one connection."""

    def __init__(self, talk: Conversation, service: str) -> None:
        self._talk = talk
        self._service = service
        self._binds = Binds(talk)
        self._unanswered: dict[int, _Waiting] = {}
        self.started_tls = False

    def read(self, time: int, message: bytes) -> None:
        """Take the content of an LDAPMessage."""
        (id_tag, encoded_id), (tag, content), *_ = der.elements(message)
        if id_tag != der.INTEGER or len(encoded_id) > 8:
            raise Malformed("bad_LDAP_message")
        self._talk.confirm(self._service)
        number = der.integer(encoded_id)
        if tag == _ENTRY:
            _add_entry(self._search(time, number), content)
        elif tag == _SEARCH:
            row = LdapSearch(time, self._talk.flow, number)
            self._wait(number, _Waiting(row))
            _read_search(row, content)
        elif tag == _SEARCH_RESULT:
            self._search(time, number)
            self._read_result(time, number, tag, content)
        elif tag in _REQUESTS:
            self._read_request(time, number, tag, content)
        elif tag in _RESULTS:
            if number not in self._unanswered:
                self._wait(number, _Waiting(Ldap(time, self._talk.flow, number, opcode=_RESULTS[tag])))
            self._read_result(time, number, tag, content)
        elif tag not in (_REFERENCE, _INTERMEDIATE):
            raise Malformed("unknown_LDAP_operation")

    def flush(self) -> None:
        self._stop_waiting()
        self._binds.flush()

    def _stop_waiting(self) -> None:
        for waiting in self._unanswered.values():
            self._talk.context.emit(waiting.row)
        self._unanswered.clear()

    def _wait(self, number: int, waiting: _Waiting) -> None:
        if earlier := self._unanswered.pop(number, None):
            self._talk.context.emit(earlier.row)
        if len(self._unanswered) >= MAX_UNANSWERED:
            self._stop_waiting()
        self._unanswered[number] = waiting

    def _search(self, time: int, number: int) -> LdapSearch:
        """The record that a response belongs to, which is a new one if the request was not captured."""
        waiting = self._unanswered.get(number)
        if waiting and isinstance(waiting.row, LdapSearch):
            return waiting.row
        row = LdapSearch(time, self._talk.flow, number)
        self._wait(number, _Waiting(row))
        return row

    def _read_request(self, time: int, number: int, tag: int, content: bytes) -> None:
        row = Ldap(time, self._talk.flow, number, opcode=_REQUESTS[tag])
        if tag in (_UNBIND, _ABANDON):
            row.object = str(der.integer(content[:8])) if tag == _ABANDON else None
            self._talk.context.emit(row)
            return
        waiting = _Waiting(row)
        self._wait(number, waiting)
        if tag == _BIND:
            self._read_bind(row, waiting.secrets, content)
        elif tag == _EXTENDED:
            name = text(der.content(content))
            row.object = f"{name} ({_EXTENSIONS.get(name, 'unknown')})"
        elif tag == _DELETE:
            row.object = row.entry = _field(content)
        else:
            _read_change(row, waiting.secrets, tag, der.contents(content))

    def _read_bind(self, row: Ldap, secrets: list[bytes], content: bytes) -> None:
        (_, version), (_, name), (choice, credentials) = der.elements(content)
        row.version = der.integer(version[:4])
        row.object = _field(name)
        bind = self._binds.request(row.ts, row.message_id, row.object, choice, credentials)
        row.opcode = bind.opcode
        row.argument = bind.argument
        secrets += bind.secrets

    def _read_result(self, time: int, number: int, tag: int, content: bytes) -> None:
        (_, encoded_code), (_, matched), (_, diagnostic), *others = der.elements(content)
        code = der.integer(encoded_code[:4])
        waiting = self._unanswered.pop(number)
        row = waiting.row
        row.result = RESULTS[code]
        repeats_secret = waiting.is_given_away_by(diagnostic)
        row.diagnostic_message = REDACTED if repeats_secret else _field(diagnostic.rstrip(b"\0"))
        self._talk.context.emit(row)
        if tag == _BIND_RESULT:
            self._binds.result(time, number, code, matched, dict(others))
        elif isinstance(row, Ldap) and row.object == _START_TLS:
            self.started_tls = code == SUCCESS


def _field(value: bytes) -> str | None:
    return text(value[:MAX_FIELD_CHARACTERS]) or None


def _read_search(row: LdapSearch, content: bytes) -> None:
    (_, base), (_, scope), (_, dereferencing), *_, condition, (_, attributes) = der.elements(content)
    row.base_object = _field(base)
    row.scope = SCOPES[der.integer(scope[:4])]
    row.deref_aliases = DEREFERENCING[der.integer(dereferencing[:4])]
    row.attributes = [text(name) for name in der.contents(attributes)]
    row.filter = filter_text(*condition)[:MAX_FIELD_CHARACTERS]


def _add_entry(row: LdapSearch, content: bytes) -> None:
    """The entry without a name is the server's description of itself."""
    row.result_count += 1
    start, end = der.header(content)
    if end > start:
        return
    for attribute in der.contents(der.content(content[end:])):
        name, values = der.contents(attribute)
        if values and name.lower() == b"dnshostname":
            row.server_name = _field(der.content(values))
        elif values and name.lower() == b"netlogon":
            row.server_name = _pinged_host(der.content(values)) or row.server_name


def _pinged_host(response: bytes) -> str | None:
    if not response.startswith(_PING_RESPONSES):
        return None
    _, domain_at = read_name(response, _FOREST_AT)
    _, host_at = read_name(response, domain_at)
    return read_name(response, host_at)[0]


def _read_change(row: Ldap, secrets: list[bytes], tag: int, parts: list[bytes]) -> None:
    """A request to modify, add, rename or compare. As in Zeek, `object` is set only for the first."""
    row.entry = _field(parts[0])
    if tag == _RENAME:
        new_name = b",".join([parts[1], *parts[3:]])
        row.argument = f"rename({_field(new_name)})"
        return
    if tag == _COMPARE:
        name, value = der.contents(parts[1])
        changes = [("compare", text(name), [value])]
    elif tag == _ADD:
        changes = [("add", *_attribute(attribute)) for attribute in der.contents(parts[1])]
    else:
        row.object = row.entry
        pairs = map(der.contents, der.contents(parts[1]))
        changes = [(CHANGES[der.integer(kind[:4])], *_attribute(attribute)) for kind, attribute in pairs]
    row.attributes = [name for _, name, _ in changes]
    row.argument = ",".join(_change_text(*change) for change in changes)[:MAX_FIELD_CHARACTERS]
    secrets += (value for _, name, values in changes if may_hold_secret(name) for value in values)


def _attribute(content: bytes) -> tuple[str, list[bytes]]:
    name, values = der.contents(content)
    return text(name), der.contents(values)


def _change_text(verb: str, name: str, values: list[bytes]) -> str:
    if values and name.lower() in _TELLING_ATTRIBUTES:
        return f"{verb}({name}={';'.join(map(text, values))})"
    return f"{verb}({name})"
