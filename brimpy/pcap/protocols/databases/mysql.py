"""MySQL and MariaDB: logins, and each command with its outcome."""

import re
from dataclasses import replace

from brimpy.pcap.protocols.core.conversation import Conversation, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import Credentials, Logins
from brimpy.pcap.protocols.core.logs import Names, Time, log
from brimpy.pcap.protocols.databases.mysql_packets import Packet, Packets
from brimpy.pcap.protocols.databases.statements import logged_statement, mentions_secret
from brimpy.pcap.protocols.databases.unanswered import Unanswered

MAX_UNANSWERED = 1000

COMMANDS = Names(
    "unknown-{}",
    {
        0: "sleep",
        1: "quit",
        2: "init_db",
        3: "query",
        4: "field_list",
        5: "create_db",
        6: "drop_db",
        7: "refresh",
        8: "shutdown",
        9: "statistics",
        10: "process_info",
        11: "connect",
        12: "process_kill",
        13: "debug",
        14: "ping",
        15: "time",
        16: "delayed_insert",
        17: "change_user",
        18: "binlog_dump",
        19: "table_dump",
        20: "connect_out",
        21: "register_slave",
        22: "stmt_prepare",
        23: "stmt_execute",
        24: "stmt_send_long_data",
        25: "stmt_close",
        26: "stmt_reset",
        27: "set_option",
        28: "stmt_fetch",
        29: "daemon",
        30: "binlog_dump_gtid",
        31: "reset_connection",
    },
)
_WITH_TEXT = {"init_db", "query", "field_list", "create_db", "drop_db", "stmt_prepare"}
"""The other commands have binary arguments, and some of those hold passwords."""
_UNANSWERED = {"quit", "stmt_send_long_data", "stmt_close"}
_LOGINS = {"login", "change_user"}

_LOGIN_SEQUENCES = (1, 2)
"""The second is inside TLS. Later packets may be a bare password."""
_LAST_SEQUENCE = 255
_OK, _SWITCH, _ERROR = b"\0", b"\xfe", b"\xff"
_UPLOAD_REQUEST = b"\xfb"
_FULL_AUTHENTICATION = b"\x01\x04"
_ONE_SET_OF_ATTRIBUTES = b"\x01"
_GREETING_VERSION = b"\x0a"
_TLS_REQUEST_BYTES = 32
_ENCRYPTED_PASSWORD_BYTES = 256
_CLEARTEXT_PLUGINS = {"mysql_clear_password", "dialog"}

# Capabilities.
_WITH_DATABASE = 1 << 3
_COMPRESSED = 1 << 5 | 1 << 26
_PROTOCOL_41 = 1 << 9
_TLS = 1 << 11
_COUNTED_PROOF = 1 << 15
_PLUGINS = 1 << 19
_LONG_PROOF = 1 << 21

_QUOTE = re.compile("['\"]")
_LOGIN = signature(rb"...[\x01\x02].[\x02\x03\x06\x07\x0a-\xff].{7}\0{19}")


@log("mysql")
class Mysql:
    """A login or command in MySQL or MariaDB, compressed or not. `rows` counts those changed."""

    ts: Time
    flow: Flow
    cmd: str
    arg: str
    success: bool | None = None
    rows: int | None = None
    response: str | None = None


class MysqlParser(Parser):
    """A command is logged when the next one's answer starts, since an error can follow any number of rows."""

    service = "mysql"

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._logins = Logins(talk, self.service)
        # These are the server's and then the client's.
        self._packets = [Packets(), Packets()]
        self._sequences: list[int | None] = [None, None]
        self._is_lost = [False, False]
        self._capabilities = 0
        self._has_begun = self._is_compressed = self._is_uploading = False
        self._waiting: Unanswered[Mysql] = Unanswered()
        self._answered: Mysql | None = None
        self._offered = Credentials("none")
        self._database: str | None = None
        self._expects_password = False

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        # The sides take turns, so after a loss a side starts afresh when its next turn does.
        self._is_lost[not from_client] = False
        if self._is_lost[from_client]:
            return
        packets = self._packets[from_client]
        for sequence, body in packets.feed(payload):
            if not from_client:
                self._server(time, sequence, body)
            elif not self._has_begun and len(body) == _TLS_REQUEST_BYTES and Packet(body).number(4) & _TLS:
                self._start_tls(time, payload[len(payload) - packets.unread_bytes :])
                return
            else:
                self._client(time, sequence, body)
            self._sequences[from_client] = sequence

    def room(self, from_client: bool) -> int:
        return self._packets[from_client].room()

    def gap(self, from_client: bool, time: int, length: int) -> None:
        self._packets[from_client] = Packets(self._is_compressed)
        self._is_lost[from_client] = self._has_begun = True
        self._log_all()

    def end(self, time: int) -> None:
        self._log_all()

    def _start_tls(self, time: int, rest: bytes) -> None:
        self.talk.confirm(self.service)
        self.talk.hand_over(time)
        if rest:
            self.talk.data(self.talk.client_is_orig, time, rest)

    def _client(self, time: int, sequence: int, body: bytes) -> None:
        if sequence in _LOGIN_SEQUENCES and not self._has_begun:
            self._login(time, Packet(body))
        elif sequence and self._waiting and self._waiting[0].cmd in _LOGINS:
            if self._expects_password and body.endswith(b"\0") and len(body) < _ENCRYPTED_PASSWORD_BYTES:
                self._offered = replace(self._offered, secret=body[:-1])
        elif not sequence and body and self._sequences[True] != _LAST_SEQUENCE:
            self._command(time, COMMANDS[body[0]], Packet(body, 1))
        self._has_begun = True

    def _login(self, time: int, packet: Packet) -> None:
        capabilities = packet.number(2)
        if capabilities & _PROTOCOL_41:
            capabilities |= packet.number(2) << 16
            packet.take(28)  # The largest packet, the character set and filler.
        else:
            packet.take(3)
        self._capabilities = capabilities
        self._wait(Mysql(time, self.talk.flow, "login", self._read_credentials(packet, capabilities)))
        self.talk.confirm(self.service)

    def _read_credentials(self, packet: Packet, capabilities: int, filler: int = 0) -> str:
        """Returns the user's name. `filler` bytes come before the plugin's."""
        user = text(packet.string())
        if capabilities & _LONG_PROOF:
            proof = packet.take(packet.length())
        else:
            proof = packet.take(packet.number(1)) if capabilities & _COUNTED_PROOF else packet.string()
        self._database = text(packet.string()) if capabilities & _WITH_DATABASE else None
        packet.take(filler)
        plugin = text(packet.string()) if capabilities & _PLUGINS else ""
        secret = proof.removesuffix(b"\0") if plugin in _CLEARTEXT_PLUGINS else None
        self._offered = Credentials((plugin or "password") if proof.strip(b"\0") else "none", user, secret)
        self._expects_password = False
        return user

    def _command(self, time: int, name: str, packet: Packet) -> None:
        argument = ""
        if name == "change_user":
            capabilities = self._capabilities & ~_LONG_PROOF | _WITH_DATABASE
            argument = self._read_credentials(packet, capabilities, filler=2)
        elif name in _WITH_TEXT:
            rest = packet.rest()
            # No statement has this byte so early, so it tells even where the login was not captured.
            if name == "query" and rest[1:2] == _ONE_SET_OF_ATTRIBUTES:
                packet = Packet(rest)
                packet.skip_attributes()
                rest = packet.rest()
            argument = logged_statement(rest.removesuffix(b"\0"), _QUOTE)
        row = Mysql(time, self.talk.flow, name, argument)
        if name not in _UNANSWERED:
            self._wait(row)
            return
        if not self._waiting:
            self._log_answered()
        self.talk.context.emit(row)

    def _wait(self, row: Mysql) -> None:
        if len(self._waiting) >= MAX_UNANSWERED:
            self._log_all()
        if not self._waiting:
            self._sequences[False] = None
        self._waiting.add(row, mentions_secret(row.arg))

    def _server(self, time: int, sequence: int, body: bytes) -> None:
        previous = self._sequences[False]
        if not self._has_begun:
            if not sequence and body.startswith(_GREETING_VERSION):
                self.talk.confirm(self.service)
        elif self._waiting and self._waiting[0].cmd in _LOGINS:
            self._authenticate(time, body)
        elif sequence == 1 and previous != 0:
            self._log_answered()
            if not self._waiting:
                return
            self._answered = self._waiting.popleft()
            self._answered.success, self._answered.rows = True, 0
            self._note_outcome(self._answered, body, is_first=True)
            self._is_uploading = body.startswith(_UPLOAD_REQUEST)
            self.talk.confirm(self.service)
        elif self._answered:
            # A statement that loads a file gets its OK only after that has been sent.
            self._note_outcome(self._answered, body, is_first=self._is_uploading)
            self._is_uploading &= not body.startswith(_OK)

    def _note_outcome(self, row: Mysql, body: bytes, is_first: bool) -> None:
        """A row of a result can start as an OK does, but never as an error does."""
        if is_first and body.startswith(_OK) and row.cmd != "stmt_prepare":
            row.rows = Packet(body, 1).length()
        # MariaDB reports progress as an error with the highest code.
        elif body.startswith(_ERROR) and not body.startswith(3 * _ERROR):
            message = body[9:] if body[3:4] == b"#" else body[3:]
            row.success, row.rows = False, None
            row.response = f"error {Packet(body, 1).number(2)}" if self._waiting.may_quote_secret else text(message)

    def _authenticate(self, time: int, body: bytes) -> None:
        if body.startswith(_SWITCH):
            self._offered = replace(self._offered, method=text(Packet(body, 1).string()) or "password")
            self._expects_password = self._offered.method in _CLEARTEXT_PLUGINS
        elif body == _FULL_AUTHENTICATION:
            self._expects_password = True
        elif body.startswith((_OK, _ERROR)):
            self._log_answered()
            row = self._answered = self._waiting.popleft()
            row.success = True
            self._note_outcome(row, body, is_first=True)
            self._logins.report(row.ts, self._offered, row.success, str(Packet(body, 1).number(2)), self._database)
            self._log_answered()
            if row.success and self._capabilities & _COMPRESSED and not self._is_compressed:
                self._is_compressed = True
                self._packets = [Packets(is_compressed=True), Packets(is_compressed=True)]

    def _log_answered(self) -> None:
        if self._answered:
            self.talk.context.emit(self._answered)
        self._answered = None

    def _log_all(self) -> None:
        self._log_answered()
        while self._waiting:
            row = self._waiting.popleft()
            self.talk.context.emit(row)
            if row.cmd in _LOGINS:
                self._logins.report(row.ts, self._offered, None, None, self._database)


MYSQL = Protocol(
    MysqlParser, "tcp", (3306,), client=_LOGIN, server=signature(rb".\0\0\0\x0a\d{1,2}\.\d{1,2}\.[ -~]+\0")
)
