"""Telnet (RFC 854): one record for each session. It has no login of its own, so logins are read from the prompts.

What is typed afterwards is not logged, because commands often hold passwords. The stream view shows it.
"""

import re
import struct

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import Logins
from brimpy.pcap.protocols.core.logs import Time, log

MAX_COMMAND_BYTES = 4096
MAX_TYPED_BYTES = 1024
MAX_OUTPUT_BYTES = 8192
"""Of what the server says after a line, so much is kept of the start, and a line's worth of the end."""
MAX_TEXT_LENGTH = 512

_IAC = b"\xff"
_COMMAND = re.compile(rb"\xff(?:\xfa((?>(?:[^\xff]++|\xff[^\xf0])*))\xff\xf0|[\xfb-\xfe].|[^\xfa-\xfe])", re.DOTALL)
_COMMANDS_AS_TEXT = {b"\xff\xff": _IAC, b"\xff\xf7": b"\x08", b"\xff\xf8": b"\x15"}
"""A byte of 255, and the commands that erase a character and a line."""
_ENVIRONMENT_USER = re.compile(rb"[\x24\x27][\0\x02](?:.*\0|\0?)USER\x01([^\0-\x03]++)", re.DOTALL)
_TERMINAL_IS, _DISPLAY_IS, _WINDOW_SIZE = b"\x18\0", b"\x23\0", b"\x1f"
_SIZE = struct.Struct("!xHH")

_BACKSPACE, _KILL_LINE, _INTERRUPT, _DELETE = 0x08, 0x15, 0x03, 0x7F
_RETURN, _LINE_FEED = b"\r\n"
_INVISIBLE = re.compile(rb"\x1b(?:\[[ -?]*+[@-~]|\][^\x07\x1b]*+\x07?|[()].|.)|[\0-\x08\x0b\x0c\x0e-\x1f\x7f]")
_USER_PROMPT = re.compile(rb"(?<!last )(?<!failed )\b(?:log[io]n(?: as| name)?|user(?: ?name| ?id)?|account) ?:\Z")
_PASSWORD_PROMPT = re.compile(rb"(?:pass(?:word|code|phrase|wort)|kennwort|mot de passe)(?: for ([^:]{1,64}))? ?:\Z")
_NEW_PASSWORD = re.compile(rb"\b(?:new|retype|again|confirm|current|old)\b")
_REFUSAL = re.compile(rb"(?!last ).*(?:incorrect|invalid|fail|denied|bad (?:pass|secret)|sorry|wrong)")
_SHELL_PROMPT = re.compile(rb".*[$#>%]\Z|last login")


@log("telnet")
class Telnet:
    """A session. What was typed is only counted, since commands hold passwords. Zeek has no such log."""

    ts: Time
    flow: Flow
    user: str | None = None
    success: bool | None = None
    attempts: int = 0
    banner: str | None = None
    terminal: str | None = None
    display: str | None = None
    columns: int | None = None
    rows: int | None = None
    lines_typed: int = 0


class Commands:
    """Takes Telnet's commands out of one side's bytes."""

    def __init__(self) -> None:
        self.seen = False
        self._unfinished = b""

    def feed(self, data: bytes) -> tuple[bytes, list[bytes]]:
        """Return the text, and the content of each subnegotiation."""
        data, self._unfinished = self._unfinished + data, b""
        pieces, negotiations = [], []
        at = 0
        while (found := data.find(_IAC, at)) >= 0:
            pieces.append(data[at:found])
            command = _COMMAND.match(data, found)
            if not command:
                self._unfinished, at = data[found:], len(data)
                break
            self.seen |= len(command[0]) > 2
            pieces.append(_COMMANDS_AS_TEXT.get(command[0], b""))
            if command[1]:
                negotiations.append(command[1].replace(_IAC * 2, _IAC))
            at = command.end()
        if len(self._unfinished) > MAX_COMMAND_BYTES:
            raise Malformed("telnet_command_too_long")
        return b"".join([*pieces, data[at:]]), negotiations


class Keyboard:
    """Makes lines of keystrokes, as a terminal's driver does."""

    def __init__(self) -> None:
        self.in_line = False
        self._line = bytearray()
        self._after_return = False

    def press(self, key: int) -> bytes | None:
        """Return the line that this key ends, if it does."""
        after_return, self._after_return = self._after_return, key == _RETURN
        if key == 0 or (key == _LINE_FEED and after_return):
            return None
        self.in_line = key not in (_RETURN, _LINE_FEED)
        if not self.in_line:
            line = bytes(self._line)
            self._line.clear()
            return line
        if key in (_BACKSPACE, _DELETE):
            del self._line[-1:]
        elif key in (_KILL_LINE, _INTERRUPT):
            self._line.clear()
        elif len(self._line) < MAX_TYPED_BYTES:
            self._line.append(key)
        return None


class TelnetParser(Parser):
    service = "telnet"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._logins = Logins(talk, self.service)
        self._row = Telnet(0, talk.flow)
        self._commands = [Commands(), Commands()]
        self._keyboard = Keyboard()
        self._output = b""
        """What the server has said since the client's last line."""
        self._prompt = b""
        """What the line that is being typed answers."""
        self._user: str | None = None
        self._named_at: int | None = None
        """When a name was typed that no password has followed yet."""
        self._typed_ahead: bytes | None = None
        self._awaiting_verdict = False
        self._recognised = False

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        self._row.ts = self._row.ts or time
        commands = self._commands[from_client]
        content, negotiations = commands.feed(payload)
        if commands.seen:
            self._recognise()
        if not from_client:
            self._add_output(time, content)
            return
        for negotiation in negotiations:
            self._read_negotiation(negotiation)
        keyboard = self._keyboard
        for key in content:
            was_in_line = keyboard.in_line
            line = keyboard.press(key)
            if not was_in_line and (keyboard.in_line or line is not None):
                self._read_output()
            if line is not None:
                self._read_line(time, line)

    def gap(self, from_client: bool, time: int, length: int) -> None:
        """What follows may answer a prompt that was lost, so it is taken for nothing until the next."""
        self._commands[from_client] = Commands()
        self._keyboard = Keyboard()
        self._output = self._prompt = b""
        self._user = self._named_at = self._typed_ahead = None
        self._conclude(None)

    def end(self, time: int) -> None:
        if not self._keyboard.in_line:
            self._read_output()
        self._logins.flush()
        if self._recognised:
            self.talk.context.emit(self._row)

    def _recognise(self) -> None:
        self._recognised = True
        self.talk.confirm(self.service)

    def _read_negotiation(self, negotiation: bytes) -> None:
        row = self._row
        if negotiation.startswith(_TERMINAL_IS):
            row.terminal = row.terminal or _short(negotiation[2:])
        elif negotiation.startswith(_DISPLAY_IS):
            row.display = _short(negotiation[2:])
        elif negotiation.startswith(_WINDOW_SIZE) and len(negotiation) == _SIZE.size:
            row.columns, row.rows = _SIZE.unpack(negotiation)
        elif user := _ENVIRONMENT_USER.match(negotiation):
            self._user = _short(user[1])

    def _add_output(self, time: int, content: bytes) -> None:
        output = self._output + content
        if len(output) > MAX_OUTPUT_BYTES + MAX_TYPED_BYTES:
            output = output[:MAX_OUTPUT_BYTES] + output[-MAX_TYPED_BYTES:]
        self._output = output
        if b":" not in content:
            return
        is_naming = self._keyboard.in_line and _USER_PROMPT.search(self._prompt)
        if not (is_naming or self._typed_ahead is not None) or not _PASSWORD_PROMPT.search(_last(_lines(output))):
            return
        if is_naming:
            # The end of the name was not captured, and the password must not be joined to it.
            self._read_line(time, self._keyboard.press(_RETURN) or b"")
            self._output = output
        else:
            self._output = b""
            self._attempt(time, self._typed_ahead)

    def _read_output(self) -> None:
        """The client starts a line, so the server has said what it had to."""
        lines = _lines(self._output)
        prompt = self._prompt = _last(lines)
        asks = bool(_USER_PROMPT.search(prompt) or _PASSWORD_PROMPT.search(prompt))
        if asks:
            self._recognise()
            if not self._row.lines_typed:
                self._row.banner = _short(b"\n".join(lines[:-1]))
        if self._awaiting_verdict and lines:
            if _REFUSAL.match(lines[0].lower()) or (asks and not _NEW_PASSWORD.search(prompt)):
                self._conclude(False)
            elif _SHELL_PROMPT.match(prompt) or any(line.lower().startswith(b"last login") for line in lines):
                self._conclude(True)
        elif self._named_at is not None and not asks and _SHELL_PROMPT.match(prompt):
            self._attempt(self._named_at, None)
            self._conclude(True)

    def _read_line(self, time: int, line: bytes) -> None:
        prompt, self._prompt = self._prompt, b""
        self._row.lines_typed += 1
        if _USER_PROMPT.search(prompt):
            self._user = _short(line)
            self._named_at = time if self._user else None
            self._typed_ahead = None
        elif (asked := _PASSWORD_PROMPT.search(prompt)) and not _NEW_PASSWORD.search(prompt):
            self._user = self._user or _short(asked[1] or b"")
            self._attempt(time, line)
        elif self._named_at is not None and self._typed_ahead is None:
            self._typed_ahead = line
            return
        self._output = b""

    def _attempt(self, time: int, password: bytes | None) -> None:
        row = self._row
        row.attempts += 1
        if not row.success:
            row.user, row.success = self._user, None
        self._logins.attempt(time, "none" if password is None else "password", self._user, password)
        self._named_at = self._typed_ahead = None
        self._awaiting_verdict = True

    def _conclude(self, success: bool | None) -> None:
        if self._awaiting_verdict:
            self._awaiting_verdict = False
            self._logins.conclude(success)
            self._row.success = self._row.success or success
        if success:
            self._user = None  # A later prompt, as of su or enable, is for another account.


def _lines(output: bytes) -> list[bytes]:
    """The lines that a terminal would show, without the empty ones."""
    return [line.strip() for line in _INVISIBLE.sub(b"", output).splitlines() if line.strip()]


def _last(lines: list[bytes]) -> bytes:
    return lines[-1][-MAX_TEXT_LENGTH:].lower() if lines else b""


def _short(words: bytes) -> str | None:
    return text(words.strip()[:MAX_TEXT_LENGTH]) or None


_NEGOTIATION = rb"\xff[\xfb-\xfe][\0-\x31](?:[\xff\t\n\r\x1b -~]|\Z)"
_OF_THE_TERMINAL = rb"[\x18\x1f\x20\x23\x24\x27]"
"""The options that only a client offers and only a server asks for. Either side may start on any other."""
_LOGIN_PROMPT = rb"[\r\n -~]{0,256}?\b(?:[Ll]ogin|[Uu]ser ?[Nn]ame): ?\Z"

TELNET = Protocol(
    TelnetParser,
    "tcp",
    (23, 2323),
    client=signature(rb"(?!\xff\xfd" + _OF_THE_TERMINAL + rb"|\xff\xfb\x01)" + _NEGOTIATION),
    # A small device may not negotiate at all.
    server=signature(rb"(?!\xff\xfb" + _OF_THE_TERMINAL + rb")" + _NEGOTIATION + b"|" + _LOGIN_PROMPT),
)
