"""PostgreSQL's protocol 3: logins, and simple and extended queries with their outcomes."""

import re
from dataclasses import dataclass

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import FramedParser, text
from brimpy.pcap.protocols.core.logins import Logins
from brimpy.pcap.protocols.core.logs import Names, Time, log
from brimpy.pcap.protocols.databases.statements import logged_statement, mentions_secret
from brimpy.pcap.protocols.databases.unanswered import Unanswered

MAX_MESSAGE_BYTES = 64 << 20
MAX_STARTUP_BYTES = 10_000
MAX_UNANSWERED = 1000
MAX_PREPARED = 1000
MAX_NOTES_CHARACTERS = 64 * 1024

AUTHENTICATIONS = Names(
    "UnknownAuthId{}",
    {
        2: "KerberosV5",
        3: "CleartextPassword",
        5: "MD5Password",
        7: "GSSAPI",
        8: "GSSAPIContinue",
        9: "SSPI",
        10: "SASL",
        11: "SASLContinue",
        12: "SASLFinal",
    },
)
ERROR_FIELDS = {
    "S": "SeverityLocalized",
    "V": "Severity",
    "C": "Code",
    "M": "Message",
    "D": "Detail",
    "H": "Hint",
    "P": "Position",
    "p": "InternalPosition",
    "q": "InternalQuery",
    "W": "Where",
    "s": "Schema",
    "t": "Table",
    "c": "Column",
    "d": "Data",
    "n": "Constraint",
    "F": "File",
    "L": "Line",
    "R": "Routine",
}
_QUOTING_FIELDS = "MDHqW"
_METHODS = {3: "password", 5: "md5", 7: "gssapi", 9: "sspi", 10: "scram-sha-256"}

_KINDS = frozenset(b"123ABCDEFGHIKNPQRSTVWXZcdfnpstv")
_HEADER_BYTES = 5
_UNTYPED_HEADER_BYTES = 8
_VERSION = 3
_ENCRYPTION_REQUESTS = {80877103: "ssl", 80877104: "gssenc"}
_COUNT = re.compile(rb"\d{1,12}")
_QUOTE = re.compile(r"'|\$[A-Za-z_]*+\$")


@log("postgresql")
class Postgresql:
    """A startup, a query or a run of a prepared statement. `rows` counts those returned or changed."""

    ts: Time
    flow: Flow
    user: str | None = None
    database: str | None = None
    application_name: str | None = None
    frontend: str | None = None
    frontend_arg: str | None = None
    backend: str | None = None
    backend_arg: str | None = None
    success: bool | None = None
    rows: int | None = None


@dataclass(slots=True)
class _Request:
    row: Postgresql
    ends_exchange: bool = True
    """The server answers it with ReadyForQuery."""
    is_logged: bool = True
    """A Sync is logged only if it stands for a statement that could not be prepared."""


class PostgresqlParser(FramedParser):
    service = "postgresql"
    header_size = _HEADER_BYTES

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._logins = Logins(talk, self.service)
        self._parameters: dict[str, str] = {}
        self._encryption: Postgresql | None = None
        """A request for it, which is answered with a single byte."""
        self._waiting: Unanswered[_Request] = Unanswered()
        self._method = "none"
        self._has_attempted = False
        self._statements: dict[bytes, str] = {}
        self._portals: dict[bytes, str] = {}
        self._last_statement: str | None = None

    @staticmethod
    def measure(data: bytes, at: int) -> int:
        """A connection's first messages have no type, and their length starts with a zero."""
        if not data[at]:
            size = int.from_bytes(data[at : at + 4])
            is_plausible = _UNTYPED_HEADER_BYTES <= size <= MAX_STARTUP_BYTES
        else:
            size = 1 + int.from_bytes(data[at + 1 : at + _HEADER_BYTES])
            is_plausible = data[at] in _KINDS and _HEADER_BYTES <= size <= MAX_MESSAGE_BYTES
        if not is_plausible:
            raise Malformed("bad_PostgreSQL_header")
        return size

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if from_client or not self._encryption or payload[:1] not in (b"S", b"G", b"N"):
            super().data(from_client, time, payload)
            return
        row, self._encryption = self._encryption, None
        row.backend = (row.frontend or "").replace("request", "reply")
        row.backend_arg = text(payload[:1])
        row.success = row.backend_arg != "N"
        self.talk.context.emit(row)
        if row.backend_arg == "S":
            self.talk.hand_over(time)
        elif row.success:
            self.talk.stop(time)

    def gap(self, from_client: bool, time: int, length: int) -> None:
        super().gap(from_client, time, length)
        self._log_all()

    def end(self, time: int) -> None:
        if self._encryption:
            self.talk.context.emit(self._encryption)
        self._log_all()

    def message(self, from_client: bool, time: int, message: bytes) -> None:
        kind, body = message[:1], message[_HEADER_BYTES:]
        if not from_client:
            if self._waiting:
                self._server(time, kind, body, self._waiting[0])
        elif kind == b"\0":
            self._open(time, int.from_bytes(message[4:_UNTYPED_HEADER_BYTES]), message[_UNTYPED_HEADER_BYTES:])
        else:
            self._client(time, kind, body)

    def _row(self, time: int, frontend: str, argument: str | None = None) -> Postgresql:
        session = map(self._parameters.get, ("user", "database", "application_name"))
        row = Postgresql(time, self.talk.flow, frontend=frontend, frontend_arg=argument)
        row.user, row.database, row.application_name = session
        return row

    def _open(self, time: int, code: int, body: bytes) -> None:
        if code in _ENCRYPTION_REQUESTS:
            self._encryption = self._row(time, f"{_ENCRYPTION_REQUESTS[code]}_request")
        elif code >> 16 == _VERSION:
            words = list(map(text, body.split(b"\0")))
            self._parameters = dict(zip(words[::2], words[1::2], strict=False))
            self._wait(_Request(self._row(time, "startup")))
        self.talk.confirm(self.service)

    def _client(self, time: int, kind: bytes, body: bytes) -> None:
        first, _, rest = body.partition(b"\0")
        second = rest.partition(b"\0")[0]
        match kind:
            case b"p":
                self._attempt(time, first if self._method == "password" else None)
            case b"Q":
                self._wait(_Request(self._row(time, "simple_query", logged_statement(first, _QUOTE))))
            case b"P":
                self._last_statement = logged_statement(second, _QUOTE)
                _remember(self._statements, first, self._last_statement)
            case b"B":
                _remember(self._portals, first, self._statements.get(second))
            case b"E":
                self._wait(_Request(self._row(time, "execute", self._portals.get(first)), ends_exchange=False))
            case b"S" | b"F":
                self._wait(_Request(self._row(time, "parse", self._last_statement), is_logged=False))
            case b"X":
                self._wait(_Request(self._row(time, "terminate")))

    def _attempt(self, time: int, secret: bytes | None = None) -> None:
        if not self._has_attempted:
            user = self._parameters.get("user")
            self._logins.attempt(time, self._method, user, secret, target=self._parameters.get("database", user))
        self._has_attempted = True

    def _wait(self, request: _Request) -> None:
        if len(self._waiting) >= MAX_UNANSWERED:
            self._log_all()
        row = request.row
        is_unknown = row.frontend in ("execute", "parse") and row.frontend_arg is None
        self._waiting.add(request, is_unknown or mentions_secret(row.frontend_arg))

    def _server(self, time: int, kind: bytes, body: bytes, request: _Request) -> None:
        row = request.row
        match kind:
            case b"R":
                self._authenticate(time, int.from_bytes(body[:4]), row)
            case b"N":
                _add_note(row, _described(body, self._waiting.may_quote_secret))
            case b"E":
                self._fail(time, body, request)
            case b"C" | b"I" | b"s":
                count = body.rstrip(b"\0").rpartition(b" ")[2]
                row.rows = (row.rows or 0) + (int(count) if _COUNT.fullmatch(count) else 0)
                row.success = True
                if not request.ends_exchange:
                    self._log_next()
            case b"Z":
                self.talk.confirm(self.service)
                # After an error the server skips what else came before the Sync.
                while self._waiting and not self._log_next().ends_exchange:
                    pass

    def _authenticate(self, time: int, code: int, row: Postgresql) -> None:
        if code:
            self._method = _METHODS.get(code, self._method)
            row.backend = "auth_request"
            _add_note(row, AUTHENTICATIONS[code])
        else:
            self._attempt(time)
            row.backend, row.success = "auth_ok", True

    def _fail(self, time: int, body: bytes, request: _Request) -> None:
        row = request.row
        row.backend = f"{row.backend},error" if row.backend else "error"
        row.success, row.rows = False, None
        request.is_logged = True
        _add_note(row, _described(body, self._waiting.may_quote_secret))
        if row.frontend == "startup":
            self._attempt(time)
            self._logins.conclude(False, _fields(body).get("C"))

    def _log_next(self) -> _Request:
        request = self._waiting.popleft()
        if request.is_logged:
            self.talk.context.emit(request.row)
        if request.row.frontend == "startup":
            self._logins.conclude(request.row.success)
        return request

    def _log_all(self) -> None:
        while self._waiting:
            self._log_next()
        self._logins.flush()


def _remember(known: dict[bytes, str], name: bytes, statement: str | None) -> None:
    if len(known) >= MAX_PREPARED:
        del known[next(iter(known))]
    known.pop(name, None)
    if statement is not None:
        known[name] = statement


def _fields(body: bytes) -> dict[str, str]:
    return {text(field[:1]): text(field[1:]) for field in body.split(b"\0") if field}


def _described(body: bytes, may_quote_secret: bool) -> str:
    """An error or a notice. Its prose is left out if it may quote a password."""
    return ",".join(
        f"{ERROR_FIELDS.get(code, f'UnknownErrorId{code}')}={value}"
        for code, value in _fields(body).items()
        if not (may_quote_secret and code in _QUOTING_FIELDS)
    )


def _add_note(row: Postgresql, note: str) -> None:
    row.backend_arg = (f"{row.backend_arg},{note}" if row.backend_arg else note)[:MAX_NOTES_CHARACTERS]


POSTGRESQL = Protocol(
    PostgresqlParser, "tcp", (5432,), client=signature(rb"\0\0\0\x08\x04\xd2\x16[\x2f\x30]|\0\0..\0\x03\0.[a-z_A-Z]+\0")
)
