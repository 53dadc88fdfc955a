"""POP3 (RFC 1939, 2449, 2595 and 5034): commands paired with their replies, and the messages that are fetched."""

import re
from collections import deque

from brimpy.pcap.protocols.content.mime import Body
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.dialogue import DialogueParser, DottedBlock
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import Logins
from brimpy.pcap.protocols.core.logs import log
from brimpy.pcap.protocols.mail.messages import MailboxCommand, Message, Preview, shortened
from brimpy.pcap.protocols.mail.sasl import Sasl

MAX_UNANSWERED = 10_000

_LOGINS = frozenset({"PASS", "APOP", "AUTH"})
_LOGGED = _LOGINS | {
    *("USER", "STAT", "LIST", "RETR", "DELE", "NOOP", "RSET", "QUIT", "TOP", "UIDL", "CAPA", "STLS", "UTF8", "LANG")
}
"""Any other line might be a password that was typed in the wrong place."""
_LISTINGS = frozenset({"CAPA", "LIST", "UIDL", "AUTH", "LANG"})
"""Without an argument, these are answered with several lines."""
_STATUS = re.compile(rb"(\+OK|-ERR)(?: ++(.*+))?", re.DOTALL)
_RESPONSE_CODE = re.compile(rb"\[([A-Z/-]{1,32})\]")
_NOT_ABOUT_THE_PASSWORD = ("SYS/", "IN-USE", "LOGIN-DELAY")
_GREETING = re.compile(rb"ready|pop|server|<[^<>@]++@", re.IGNORECASE)
_HEADER = re.compile(rb"[A-Za-z][A-Za-z0-9-]{0,76}:")


@log("pop3")
class Pop3(MailboxCommand):
    """A command, or a message that was fetched, with its headers decoded.

    Zeek has no such log. Unknown commands and secret arguments are left out. `command` is null for a message whose
    request was not captured.
    """


class Pop3Parser(DialogueParser):
    service = "pop3"

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._logins = Logins(talk, self.service)
        self._sasl = Sasl(self._logins)
        self._user: str | None = None
        self._unanswered: deque[Pop3] = deque()
        self._has_replied = False
        self._after_unasked_reply = False
        self._fetching: tuple[Pop3, Message | Preview] | None = None

    def client_line(self, time: int, line: bytes) -> None:
        if self._sasl.takes(line) or not line:
            return
        verb, _, rest = line.partition(b" ")
        command = text(verb).upper()
        if len(self._unanswered) >= MAX_UNANSWERED:
            self._stop_waiting()
        row = Pop3(time, self.talk.flow, self._user, command, shortened(rest))
        self._unanswered.append(row)
        if command == "USER":
            row.user = self._user = row.arg
        elif command == "PASS":
            row.arg = None
            self._logins.attempt(time, "password", self._user, rest, key=id(row))
        elif command == "APOP":
            row.user = row.arg = self._user = shortened(rest.partition(b" ")[0])
            self._logins.attempt(time, "apop", self._user, key=id(row))
        elif command == "AUTH":
            self._sasl.begin(time, rest.split())
            row.arg = self._sasl.method

    def server_line(self, time: int, line: bytes) -> None:
        after_unasked_reply, self._after_unasked_reply = self._after_unasked_reply, False
        if status := _STATUS.fullmatch(line):
            self.talk.confirm(self.service)
            self._reply(time, status[1] == b"+OK", status[2] or b"")
        elif line.startswith(b"+") and self._sasl.method:
            self._sasl.challenge()
        elif after_unasked_reply and _HEADER.match(line):
            # The command was not captured, but only a message starts with a header.
            row = Pop3(time, self.talk.flow, self._user, None, success=True)
            self._fetch(row, Message(self.talk, "POP3", False, row.add_file)).feed(time, line + b"\r\n")

    def lost_lines(self, from_client: bool, time: int) -> None:
        self._stop_waiting()

    def end(self, time: int) -> None:
        if self._fetching:
            self._fetching[1].skip(0)
            self._fetched(time)
        self._stop_waiting()

    def _reply(self, time: int, success: bool, words: bytes) -> None:
        is_first, self._has_replied = not self._has_replied, True
        if is_first and _GREETING.search(words):
            return  # A client need not wait for it.
        if not self._unanswered:
            self._after_unasked_reply = success
            return
        row = self._unanswered.popleft()
        row.success = success
        if row.command in _LOGINS:
            self._conclude_login(row, words)
        else:
            row.reply = shortened(words)
        if success and row.command == "RETR":
            self._fetch(row, Message(self.talk, "POP3", False, row.add_file))
            return
        if success and row.command == "TOP":
            self._fetch(row, Preview())
            return
        self._log(row)
        if success and row.command in _LISTINGS and row.arg is None:
            self.expect(False, DottedBlock(Body()))
        elif success and row.command == "STLS":
            self.hand_over(time)

    def _conclude_login(self, row: Pop3, words: bytes) -> None:
        code = _RESPONSE_CODE.match(words)
        reason = code[1].decode() if code else None
        success = None if not row.success and reason and reason.startswith(_NOT_ABOUT_THE_PASSWORD) else row.success
        if row.command != "AUTH":
            self._logins.conclude(success, reason, key=id(row))
        else:
            row.user = self._user = self._sasl.conclude(success, reason)

    def _fetch(self, row: Pop3, message: Message | Preview) -> Body:
        self._fetching = row, message
        self.expect(False, DottedBlock(message, self._fetched))
        return message

    def _fetched(self, time: int) -> None:
        if self._fetching:
            row, message = self._fetching
            self._fetching = None
            message.close(time)
            row.add_headers(message.fields)
            self.talk.context.emit(row)

    def _log(self, row: Pop3) -> None:
        if row.command in _LOGGED:
            self.talk.context.emit(row)

    def _stop_waiting(self) -> None:
        while self._unanswered:
            self._log(self._unanswered.popleft())
        self._sasl.abandon()
        self._logins.flush()


POP3 = Protocol(
    Pop3Parser,
    "tcp",
    (110,),
    # USER could be FTP's, and a bare +OK Redis's.
    client=signature(rb"(?i:CAPA|STLS|UIDL)\r\n"),
    server=signature(rb"\+OK [ -~]"),
)
