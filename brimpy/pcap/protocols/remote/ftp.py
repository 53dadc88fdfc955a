"""FTP's control connection: its logins, and the commands that move files."""

import posixpath
import re
from collections import deque

from brimpy.model.addresses import ip_to_python
from brimpy.pcap.protocols.content import software
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.dialogue import DialogueParser
from brimpy.pcap.protocols.core.flow import parse_address
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import HIDDEN, Logins
from brimpy.pcap.protocols.remote.ftp_transfers import FIRST_INCOMPLETE, Channel, Channels, DataChannel, Ftp

MAX_UNANSWERED = 100
MAX_PATH = 4096

_TRANSFERS = frozenset({"RETR", "STOR", "STOU", "APPE"})
_ON_FILES = _TRANSFERS | {"DELE"}
_LOGGED = _ON_FILES | {"ACCT", "PORT", "PASV", "EPRT", "EPSV"}
_ANONYMOUS = frozenset({"anonymous", "ftp"})
"""The accounts whose password is by custom a mail address, and no secret."""
_UNKNOWN_USER = "<unknown>"
_FIRST_FINAL, _READY, _SECURED = 200, 220, 234
_AWAITING_TRANSFER = 350
_LOGIN_OUTCOMES = {202: True, 230: True, 232: True, 430: False, 530: False}
_REPLY = re.compile(r"(\d{3})(?:([ -])(.*))?", re.ASCII | re.DOTALL)
_HOST_AND_PORT = re.compile(r"((?:\d{1,3}, ?){4})(\d{1,3}), ?(\d{1,3})", re.ASCII)
_EXTENDED_HOST_AND_PORT = re.compile(r"\|[12]?\|([^|]{0,64})\|(\d{1,5})\|", re.ASCII)
_SIZE = re.compile(r"\((\d{1,18}) bytes", re.ASCII | re.IGNORECASE)
_QUOTED = re.compile(r'"([^"]+)"')


class FtpParser(DialogueParser):
    service = "ftp"

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._logins = Logins(talk, self.service)
        self._unanswered: deque[Ftp] = deque()
        self._continued: str | None = None
        self._user = _UNKNOWN_USER
        self._password: str | None = None
        self._directory = "."
        self._channel: Channel | None = None
        self._transferring: Channel | None = None
        self._restarts = False
        self._streams = True

    def client_line(self, time: int, line: bytes) -> None:
        verb, _, rest = line.partition(b" ")
        command = text(verb).upper()
        argument = text(rest).lstrip()[:MAX_PATH]
        if command == "USER":
            self._user = argument
            self._password = None
        elif command == "PASS":
            if self._password is not None and self._user.lower() in _ANONYMOUS:
                self._user = _UNKNOWN_USER  # The guest has had its turn, so another USER was not captured.
            self._password = argument if self._user.lower() in _ANONYMOUS else HIDDEN
        elif command == "CLNT":
            software.note_client(self.talk, time, "FTP::CLIENT", argument)
        if len(self._unanswered) >= MAX_UNANSWERED:
            self.end(time)
        row = Ftp(time, self.talk.flow, self._user, self._password, command, argument or None)
        if command == "PASS":
            self._attempt_login(row, rest)
        elif command in ("PORT", "EPRT"):
            self._announce(row, time, argument, passive=False)
        elif command == "REST":
            self._restarts = argument != "0"
        elif command in _TRANSFERS:
            self._begin_transfer(command)
        elif command.endswith("ABOR") and self._transferring:  # Telnet's interrupt signals may come before it.
            self._transferring.aborted |= any(asked.command in _TRANSFERS for asked in self._unanswered)
        if command:
            self._unanswered.append(row)

    def server_line(self, time: int, line: bytes) -> None:
        if self._reply(time, text(line)) == _SECURED:
            self.hand_over(time)

    def lost_lines(self, from_client: bool, time: int) -> None:
        if not from_client:
            self._continued = None
            self.end(time)

    def end(self, time: int) -> None:
        while self._unanswered:
            self._log(self._unanswered.popleft())
        self._logins.flush()

    def _reply(self, time: int, line: str) -> int | None:
        """Return the code of a reply that is complete."""
        reply = _REPLY.fullmatch(line)
        if not reply or self._continued not in (None, reply[1]):
            return None
        self._continued = reply[1] if reply[2] == "-" else None
        code, message = int(reply[1]), reply[3] or ""
        if self._continued or not self._unanswered or (code == _READY and self._unanswered[0].command != "REIN"):
            return None
        self.talk.confirm(self.service)
        row = self._unanswered[0]
        row.reply_code, row.reply_msg = code, message
        if size := _SIZE.search(message):
            row.file_size = row.file_size or int(size[1])
        if row.command == "REST" and code != _AWAITING_TRANSFER:
            self._restarts = False
        if code >= _FIRST_FINAL:
            self._conclude_login(row, code)
            if code < FIRST_INCOMPLETE:
                self._succeeded(row, time, message)
            self._log(self._unanswered.popleft())
        return code

    def _attempt_login(self, row: Ftp, password: bytes | None) -> None:
        user = None if row.user == _UNKNOWN_USER else row.user
        if row.user.lower() in _ANONYMOUS:
            self._logins.attempt(row.ts, "anonymous", user, key=id(row))
        else:
            self._logins.attempt(row.ts, "none" if password is None else "password", user, password, key=id(row))

    def _conclude_login(self, row: Ftp, code: int) -> None:
        success = _LOGIN_OUTCOMES.get(code)
        password_follows = len(self._unanswered) > 1 and self._unanswered[1].command == "PASS"
        if row.command == "USER" and success is not None and not password_follows:
            self._attempt_login(row, None)
        self._logins.conclude(success, str(code), key=id(row))

    def _begin_transfer(self, command: str) -> None:
        self._transferring = self._channel
        if self._channel:
            self._channel.only_part = self._restarts or command == "APPE" or not self._streams
        self._restarts = False

    def _succeeded(self, row: Ftp, time: int, message: str) -> None:
        match row.command:
            case "PASV" | "EPSV":
                self._announce(row, time, message, passive=True)
            case "CWD" | "XCWD":
                self._directory = self._resolve(row.arg or "")
            case "MODE":
                self._streams = (row.arg or "").upper() == "S"
            case "CDUP" | "XCUP":
                self._directory = self._resolve("..")
            case "PWD" | "XPWD" if quoted := _QUOTED.search(message):
                self._directory = quoted[1]

    def _announce(self, row: Ftp, time: int, announcement: str, passive: bool) -> None:
        client, server = self._hosts()
        connecting, listening = (client, server) if passive else (server, client)
        if plain := _HOST_AND_PORT.search(announcement):
            host, port = plain[1].replace(" ", "").replace(",", ".")[:-1], int(plain[2]) << 8 | int(plain[3])
        elif extended := _EXTENDED_HOST_AND_PORT.search(announcement):
            host, port = extended[1], int(extended[2])
        else:
            return
        if port < 2**16:
            row.data_channel = DataChannel(passive, connecting, parse_address(host) or listening, port)
            # Behind NAT the announced address is not the one on the wire, so the control connection's is expected.
            context = self.talk.context
            self._channel = self.talk.shared(Channels).announce(context, (connecting, listening, port), time)
            self._channel.may_be_protected = self.talk.is_decrypted

    def _log(self, row: Ftp) -> None:
        if row.command in _ON_FILES and row.arg:
            server = ip_to_python(self._hosts()[1])
            authority = f"[{server}]" if server.version == 6 else server
            row.arg = f"ftp://{authority}/{self._resolve(row.arg).lstrip('/')}"
        if row.command in _TRANSFERS and self._channel and not self._channel.retired:
            self._channel.command, self._channel = row, None
        elif row.command in _LOGGED:
            self.talk.context.emit(row)

    def _hosts(self) -> tuple[bytes, bytes]:
        flow = self.talk.flow
        return (flow.orig_h, flow.resp_h) if self.talk.client_is_orig else (flow.resp_h, flow.orig_h)

    def _resolve(self, path: str) -> str:
        """A path that is not known to be absolute starts with the login directory, `.`."""
        resolved = posixpath.normpath(posixpath.join(self._directory, path))[:MAX_PATH]
        return resolved if resolved.startswith(("/", "./")) or resolved == "." else f"./{resolved}"


FTP = Protocol(
    FtpParser,
    "tcp",
    (21, 2811),
    # A greeting could be SMTP's and USER could be POP's, so the signatures wait for what only FTP says.
    client=signature(rb"(?i:AUTH (?:TLS|SSL)|[EP][PA]SV)\r\n"),
    server=signature(rb"(?:331|230)[ -][ -~]*+\r\n"),
)
