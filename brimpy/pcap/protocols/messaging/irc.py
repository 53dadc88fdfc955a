"""IRC: who a client says it is, the channels it joins and the files that are offered.

Messages are not logged. They can hold passwords in any form, as when a bot is told to log in.
"""

import ipaddress
import re

from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.dialogue import DialogueParser
from brimpy.pcap.protocols.core.flow import Flow, parse_address
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logins import HIDDEN, Logins
from brimpy.pcap.protocols.core.logs import Addr, Port, Time, log
from brimpy.pcap.protocols.mail.sasl import Sasl

MAX_NAME_BYTES = 512
MAX_CHANNELS = 256
"""In one command."""

_MESSAGE = re.compile(rb"(?:@\S*+ ++)?(?::([^\s!]*+)\S*+ ++)? *+(\S++) *+(.*)", re.DOTALL)
_FILE_OFFER = re.compile(rb'\x01DCC SEND (?:"([^"]*+)"|(\S++)) (\S++) (\d{1,5})(?: (\d{1,18}))?', re.IGNORECASE)
_IDENTIFY = re.compile(rb"(?:IDENTIFY|ID|LOGIN|AUTH) ++(?:(\S++) ++)?(\S++)", re.IGNORECASE)
_ACCOUNT_SERVICES = (b"NICKSERV", b"NS")
_MECHANISM = re.compile(rb"PLAIN|EXTERNAL|SCRAM-SHA-\d++|ECDSA-NIST256P-CHALLENGE", re.IGNORECASE)
_WELCOME, _START_TLS = b"001", b"670"

# The kinds of attempt, which can wait at the same time. Each is also its record's target.
_SERVER, _OPERATOR, _ACCOUNT = "server", "operator", "account"
_OUTCOMES = {
    _WELCOME: [(_SERVER, True)],
    b"381": [(_OPERATOR, True)],
    b"464": [(_SERVER, False), (_OPERATOR, False)],
    b"491": [(_OPERATOR, False)],
    b"900": [(_ACCOUNT, True)],
}
_SASL_OUTCOMES = {b"903": True, b"904": False, b"905": None, b"906": None}


@log("irc")
class Irc:
    """A `NICK`, a `USER`, a channel joined or a file offered.

    Messages and channel keys are left out. An offered file is in `files`, without its name, under the connection to
    `dcc_host` and `dcc_port`.
    """

    ts: Time
    flow: Flow
    nick: str | None
    user: str | None
    command: str
    value: str | None
    addl: str | None = None
    dcc_file_name: str | None = None
    dcc_file_size: int | None = None
    dcc_mime_type: str | None = None
    fuid: str | None = None
    dcc_host: Addr | None = None
    dcc_port: Port | None = None


def _parameters(rest: bytes) -> list[bytes]:
    """The last may start with a colon, and then has spaces in it."""
    words, colon, last = (b" " + rest).partition(b" :")
    return [*words.split(), last] if colon else words.split()


def _name(word: bytes) -> str:
    return text(word[:MAX_NAME_BYTES])


class IrcParser(DialogueParser):
    service = "irc"

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._nick: str | None = None
        self._user: str | None = None
        self._logins = Logins(talk, self.service)
        self._password: tuple[int, bytes] | None = None
        """It is sent before the nickname, and waits for that."""
        self._sasl = Sasl(self._logins)

    def client_line(self, time: int, line: bytes) -> None:
        message = _MESSAGE.match(line)
        if not message:
            return
        command = message[2].upper()
        match command, _parameters(message[3]):
            case b"NICK", [nick, *_]:
                self._log(time, "NICK", nick)
                self._nick = _name(nick)
                self._try_password()
            case b"USER", [user, _, _, *_] as parameters:
                self._log(time, "USER", user, _name(b" ".join(parameters[1:])))
                self._user = _name(user)
            case b"JOIN", [channels, *keys]:
                keyed = keys[0].split(b",") if keys else []
                for place, channel in enumerate(channels.split(b",")[:MAX_CHANNELS]):
                    has_key = any(keyed[place : place + 1])
                    self._log(time, "JOIN", channel, f" with channel key: '{HIDDEN}'" if has_key else "")
            case b"PASS", [password, *_]:
                self._try_password()
                self._password = time, password
            case b"OPER", [name, password, *_]:
                self._logins.attempt(time, "password", text(name), password, target=_OPERATOR, key=_OPERATOR)
            case b"AUTHENTICATE", [content]:
                self._authenticate(time, content)
            case b"PRIVMSG", [target, *words]:
                self.talk.confirm(self.service)
                if target.partition(b"@")[0].upper() in _ACCOUNT_SERVICES:
                    self._identify(time, b" ".join(words))
                self._note_offer(time, "to", target, b" ".join(words))
            case _, words if command in _ACCOUNT_SERVICES:
                self._identify(time, b" ".join(words))

    def server_line(self, time: int, line: bytes) -> None:
        message = _MESSAGE.match(line)
        if not message:
            return
        sender, command, parameters = message[1], message[2], _parameters(message[3])
        if command in (b"PING", b"NOTICE") or (sender and parameters):
            self.talk.confirm(self.service)
        for kind, success in _OUTCOMES.get(command, ()):
            self._logins.conclude(success, command.decode(), key=kind)
        if command == _WELCOME and parameters:
            self._nick = _name(parameters[0])
        elif command == b"PRIVMSG" and sender and parameters:
            self._note_offer(time, "from", sender, parameters[-1])
        elif command == b"AUTHENTICATE":
            self._sasl.challenge()
        elif command in _SASL_OUTCOMES:
            self._sasl.conclude(_SASL_OUTCOMES[command], command.decode())
        elif command == b"ERROR" and b"password" in line.lower():
            self._logins.conclude(False, key=_SERVER)
        elif command == _START_TLS:
            self.hand_over(time)

    def lost_lines(self, from_client: bool, time: int) -> None:
        self._sasl.abandon()

    def end(self, time: int) -> None:
        self._sasl.abandon()
        self._try_password()
        self._logins.flush()

    def _row(self, time: int, command: str, value: bytes, addl: str | None) -> Irc:
        self.talk.confirm(self.service)
        return Irc(time, self.talk.flow, self._nick, self._user, command, _name(value), addl)

    def _log(self, time: int, command: str, value: bytes, addl: str | None = None) -> None:
        self.talk.context.emit(self._row(time, command, value, addl))

    def _note_offer(self, time: int, direction: str, peer: bytes, content: bytes) -> None:
        offer = _FILE_OFFER.match(content)
        if not offer:
            return
        quoted, bare, host, port, size = offer.groups()
        is_number = host.isdigit() and len(host) <= 10 and int(host) < 2**32
        row = self._row(time, "DCC", peer, f"SEND {direction}")
        row.dcc_file_name = text(bare or quoted)
        row.dcc_file_size = int(size) if size else None
        row.dcc_host = parse_address(str(ipaddress.IPv4Address(int(host))) if is_number else text(host))
        row.dcc_port = int(port) if int(port) < 2**16 else None
        self.talk.context.emit(row)

    def _try_password(self) -> None:
        if self._password:
            time, password = self._password
            self._logins.attempt(time, "password", self._nick, password, target=_SERVER, key=_SERVER)
            self._password = None

    def _identify(self, time: int, request: bytes) -> None:
        if words := _IDENTIFY.fullmatch(request.strip()):
            # Services disagree on whether the account or the password comes first, so neither word is stored.
            secret = b" ".join(filter(None, words.groups()))
            self._logins.attempt(time, "password", self._nick, secret, target=_ACCOUNT, key=_ACCOUNT)

    def _authenticate(self, time: int, content: bytes) -> None:
        if self._sasl.method:
            self._sasl.takes(content)
        elif _MECHANISM.fullmatch(content):
            self._sasl.begin(time, [content])


IRC = Protocol(
    IrcParser,
    "tcp",
    (6666, 6667, 6668, 6669),
    client=signature(
        rb"(?:PASS [^\n]*+\n)?"
        rb"(?:NICK \S++ *+\r?\n|USER \S++ \S++ \S++ :|CAP LS(?: \d++)?\r?\n|(?:JOIN :?|PRIVMSG )[#&]|PONG :)"
    ),
    server=signature(rb":[!-~]++ (?:NOTICE|PRIVMSG|JOIN|001|020|439) |NOTICE AUTH :|PING :"),
)
