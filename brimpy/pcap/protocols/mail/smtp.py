"""SMTP: one record for each message, whose parts become files."""

import re
from collections import deque

from brimpy.pcap.protocols.content import software
from brimpy.pcap.protocols.content.files import Files
from brimpy.pcap.protocols.content.mime import Carrier, Entity
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.dialogue import CountedBlock, DialogueParser, DottedBlock
from brimpy.pcap.protocols.core.flow import Flow, parse_address
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import Logins
from brimpy.pcap.protocols.core.logs import Addr, Time, log
from brimpy.pcap.protocols.mail.messages import recipients
from brimpy.pcap.protocols.mail.sasl import Sasl

MAX_UNANSWERED = 1000

_END_OF_MESSAGE = "."
_START_TLS = ("STARTTLS", "X-ANONYMOUSTLS")
_READY, _AUTHENTICATED, _CHALLENGE, _GO_AHEAD, _FIRST_PERMANENT_FAILURE = 220, 235, 334, 354, 500
_REPLY = re.compile(r"(\d{3})(?:([ -])\s*(.*))?", re.ASCII | re.DOTALL)
_MAILBOX = re.compile(r"(?:^|(?<=[<,:\s]))[^<,:\s@]++@[^>,;\s]++")
_POSSIBLE_ADDRESS = re.compile(r"(?<![\w.])(?:IPv6:)?([0-9a-fA-F:.]{3,45}+)(?![\w-])")
_CHUNK = re.compile(r"(\d{1,18})( +LAST)?", re.ASCII | re.IGNORECASE)


@log("smtp")
class Smtp:
    """A message, with its headers as they were sent."""

    ts: Time
    flow: Flow
    trans_depth: int
    helo: str | None = None
    mailfrom: str | None = None
    rcptto: set[str] | None = None
    date: str | None = None
    from_: str | None = None
    to: set[str] | None = None
    cc: set[str] | None = None
    reply_to: str | None = None
    msg_id: str | None = None
    in_reply_to: str | None = None
    subject: str | None = None
    x_originating_ip: Addr | None = None
    first_received: str | None = None
    second_received: str | None = None
    last_reply: str | None = None
    path: list[Addr] | None = None
    user_agent: str | None = None
    tls: bool = False
    fuids: list[str] | None = None

    def add_file(self, file: Files) -> None:
        self.fuids = self.fuids or []
        self.fuids.append(file.fuid)

    def add_headers(self, fields: list[tuple[str, str]]) -> None:
        get = dict(fields).get
        self.date, self.from_, self.subject, self.reply_to = get("date"), get("from"), get("subject"), get("reply-to")
        self.msg_id, self.in_reply_to = get("message-id"), get("in-reply-to")
        self.user_agent = get("x-mailer") or get("user-agent") or get("x-user-agent")
        self.x_originating_ip = next(iter(_addresses(get("x-originating-ip", ""))), None)
        self.to, self.cc = recipients(fields, "to"), recipients(fields, "cc")
        path = self.path = self.path or []
        # Each relay adds its header on top, so the last is the first.
        for received in (value for name, value in fields if name == "received"):
            self.second_received, self.first_received = self.first_received, received
            # Of `from claimed (actual)`, the actual address.
            if (hop := _addresses(received)[:2][-1:]) and hop != path[-1:]:
                path += hop


def _addresses(header: str) -> list[bytes]:
    return list(filter(None, map(parse_address, _POSSIBLE_ADDRESS.findall(header))))


class SmtpParser(DialogueParser):
    service = "smtp"

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._sasl = Sasl(Logins(talk, self.service))
        self._unanswered: deque[tuple[str, Smtp]] = deque()
        self._row: Smtp | None = None
        self._has_mail = False
        self._sent = 0
        self._helo: str | None = None
        self._message: Entity | None = None

    def client_line(self, time: int, line: bytes) -> None:
        if not self._sasl.takes(line):
            self._command(time, text(line))

    def server_line(self, time: int, line: bytes) -> None:
        if self._reply(time, text(line)):
            self.hand_over(time)

    def lost_lines(self, from_client: bool, time: int) -> None:
        self._sasl.abandon()
        if not from_client:
            self._stop_waiting()

    def end(self, time: int) -> None:
        self._sasl.abandon()
        self._end_transaction(time)
        self._stop_waiting()

    def _command(self, time: int, line: str) -> None:
        command, _, argument = line.partition(" ")
        command, argument = command.upper(), argument.strip()
        if command == "MAIL" and self._has_mail:
            self._end_transaction(time)
        row = self._current(time)
        if command in ("HELO", "EHLO", "LHLO"):
            self.talk.confirm(self.service)
            row.helo = self._helo = argument
        elif command in ("MAIL", "RCPT"):
            self.talk.confirm(self.service)
            self._add_envelope(row, command, _MAILBOX.search(argument))
        elif command == "AUTH":
            self._sasl.begin(time, argument.encode().split())
        elif command == "DATA":
            self.expect(True, DottedBlock(self._begin_message(row), self._end_message))
        elif command == "BDAT" and (chunk := _CHUNK.match(argument)):
            on_end = self._end_message if chunk[2] else self._end_chunk
            self.expect(True, CountedBlock(int(chunk[1]), self._begin_message(row), on_end))
            return
        if command:
            self._await_reply(command, row)

    def _add_envelope(self, row: Smtp, command: str, mailbox: re.Match[str] | None) -> None:
        self._has_mail = True
        if command == "MAIL":
            row.mailfrom = mailbox[0] if mailbox else None
        else:
            row.rcptto = row.rcptto or set()
            row.rcptto.update([mailbox[0]] if mailbox else ())

    def _reply(self, time: int, line: str) -> bool:
        """Return whether TLS starts here."""
        reply = _REPLY.fullmatch(line)
        if not reply or reply[2] == "-":
            return False
        code = int(reply[1])
        if code == _CHALLENGE:
            self._sasl.challenge()
            return False
        is_greeting = code == _READY and not (self._unanswered and self._unanswered[0][0] in _START_TLS)
        command, row = self._unanswered.popleft() if self._unanswered and not is_greeting else ("", self._current(time))
        if row is self._row or command == _END_OF_MESSAGE:
            row.last_reply = f"{code} {reply[3] or ''}"
        if command == _END_OF_MESSAGE:
            self.talk.context.emit(row)
        elif command == "AUTH":
            is_verdict = code == _AUTHENTICATED or code >= _FIRST_PERMANENT_FAILURE
            self._sasl.conclude(code == _AUTHENTICATED if is_verdict else None, str(code))
        elif command == "DATA" and code != _GO_AHEAD and row is self._row:
            self._close_message(time)
        elif command in _START_TLS and code == _READY:
            self._current(time).tls = self._has_mail = True
            return True
        return False

    def _current(self, time: int) -> Smtp:
        if self._row is None:
            flow = self.talk.flow
            self._row = Smtp(time, flow, self._sent + 1, self._helo, path=[flow.resp_h, flow.orig_h], fuids=[])
            self._row.tls = self.talk.is_decrypted
        return self._row

    def _await_reply(self, command: str, row: Smtp) -> None:
        if len(self._unanswered) >= MAX_UNANSWERED:
            self._stop_waiting()
        self._unanswered.append((command, row))

    def _stop_waiting(self) -> None:
        for command, row in self._unanswered:
            if command == _END_OF_MESSAGE:
                self.talk.context.emit(row)
        self._unanswered.clear()

    def _begin_message(self, row: Smtp) -> Entity:
        self._has_mail = True
        self._message = self._message or Entity(Carrier(self.talk, "SMTP", True, row.add_file))
        return self._message

    def _end_chunk(self, time: int) -> None:
        self._await_reply("BDAT", self._current(time))

    def _close_message(self, time: int) -> None:
        if self._message:
            self._message.close(time)
            row = self._current(time)
            row.add_headers(self._message.fields)
            # A message that has been relayed was written on another host.
            if row.first_received is None:
                software.note_client(self.talk, row.ts, "SMTP::MAIL_CLIENT", row.user_agent)
        self._message = None
        self.expect(True, None)

    def _end_message(self, time: int) -> None:
        """The record now waits only for the server's verdict."""
        self._close_message(time)
        self._await_reply(_END_OF_MESSAGE, self._current(time))
        self._sent += 1
        self._row, self._has_mail = None, False

    def _end_transaction(self, time: int) -> None:
        """Log a message that was abandoned or cut short."""
        if self._message:
            self._message.skip(0)
        self._close_message(time)
        if self._has_mail:
            self.talk.context.emit(self._current(time))
        self._row, self._has_mail = None, False


SMTP = Protocol(SmtpParser, "tcp", (25, 587), client=signature(rb"(?i:(?:EHLO|HELO|LHLO)[ \r]|MAIL FROM:)"))
