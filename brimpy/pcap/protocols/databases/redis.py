"""Redis: each command with its reply, and logins."""

import re

from brimpy.pcap.protocols.core.conversation import Conversation, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text, without_password
from brimpy.pcap.protocols.core.logins import HIDDEN, Credentials, Logins
from brimpy.pcap.protocols.core.logs import Time, log, record
from brimpy.pcap.protocols.databases.resp import Reader, Value
from brimpy.pcap.protocols.databases.unanswered import Unanswered

MAX_UNANSWERED = 10_000
LOGGED_CHARACTERS = 250

_WITH_VALUE = {"APPEND", "DECRBY", "GETSET", "INCRBY", "SET", "SETNX"}
_WITH_KEY = _WITH_VALUE | {
    *("BITCOUNT", "BITFIELD", "BITPOS", "BLPOP", "BRPOP", "COPY", "DECR", "DEL", "DUMP", "EXISTS", "EXPIRE"),
    *("EXPIREAT", "EXPIRETIME", "GET", "GETBIT", "GETDEL", "GETEX", "GETRANGE", "HDEL", "HGET", "HSET", "INCR"),
    *("KEYS", "MGET", "MOVE", "MSET", "PERSIST", "RENAME", "SETEX", "STRLEN", "TTL", "TYPE"),
}
_SUBSCRIPTIONS = {f"{scope}{verb}" for scope in ("", "P", "S") for verb in ("SUBSCRIBE", "UNSUBSCRIBE")}
_PUSHES = {name.lower().encode() for name in (*_SUBSCRIPTIONS, "MESSAGE", "PMESSAGE", "SMESSAGE")}
_STREAMS = {"MONITOR", "SYNC", "PSYNC"}
"""After these the server sends commands, and no more replies."""
_ERRORS = (b"-", b"!")
_SECRET_NAME = re.compile(r"(?:auth2?|setuser|pass|pwd)\Z|passw|secret", re.IGNORECASE)
"""A word that a secret may follow, as in `CONFIG SET requirepass` or `HELLO 3 AUTH`."""
_COMMAND = signature(rb"\*\d{1,4}\r\n\$\d{1,2}\r\n[A-Za-z][\w.]+\r\n")


@record
class Command:
    name: str
    key: str | None
    value: str | None
    args: list[str]


@record
class Reply:
    value: str | None


@log("redis")
class Redis:
    """A command with its reply. Each argument and reply is cut at 250 characters."""

    ts: Time
    flow: Flow
    cmd: Command
    success: bool | None = None
    reply: Reply | None = None


class RedisParser(Parser):
    service = "redis"

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._logins = Logins(talk, self.service)
        self._readers: list[Reader | None] = [Reader(takes_lines=False), Reader(takes_lines=True)]
        """The server's and the client's, or None from a loss until a side is known to start a message."""
        self._waiting: Unanswered[tuple[Redis, Credentials | None]] = Unanswered()
        self._has_subscribed = self._is_confirmed = False
        self._replies = "ON"
        """As `CLIENT REPLY` has set them."""

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if from_client and not self._readers[True] and _COMMAND(payload):
            self._readers[True] = Reader(takes_lines=True)
        reader = self._readers[from_client]
        for message in reader.feed(payload) if reader else ():
            if from_client:
                self._command(time, message)
            elif self._reply(message):
                self.talk.stop(time)
                return

    def gap(self, from_client: bool, time: int, length: int) -> None:
        self._readers[False] = self._readers[from_client] = None
        self._log_all()

    def end(self, time: int) -> None:
        self._log_all()

    def _command(self, time: int, message: Value) -> None:
        if not message.items:
            return
        if message.kind:
            self._confirm()
        self._readers[False] = self._readers[False] or Reader(takes_lines=False)
        words = [item.content or b"" for item in message.items]
        row = Redis(time, self.talk.flow, _logged_command(words))
        name = row.cmd.name.upper()
        if len(self._waiting) >= MAX_UNANSWERED:
            self._log_all()
        self._has_subscribed |= name in _SUBSCRIPTIONS
        if self._is_answered(name, row.cmd.args):
            self._waiting.add((row, _credentials(name, words[1:])), _names_secret(row.cmd))
        else:
            self._waiting.may_quote_secret |= _names_secret(row.cmd)
            self._log(row, _credentials(name, words[1:]))

    def _is_answered(self, name: str, arguments: list[str]) -> bool:
        is_answered = self._replies == "ON"
        if self._replies == "SKIP":
            self._replies = "ON"
        match name, [argument.upper() for argument in arguments[:2]]:
            case "CLIENT", ["REPLY", "ON" | "OFF" | "SKIP" as mode]:
                if mode != "SKIP" or self._replies != "OFF":
                    self._replies = mode
                return mode == "ON"
        return is_answered and name not in _SUBSCRIPTIONS

    def _reply(self, message: Value) -> bool:
        """Returns whether no more replies will come."""
        first = message.items[0].content if message.items else None
        if message.kind == b">" or (self._has_subscribed and first in _PUSHES) or not self._waiting:
            return False
        self._confirm()
        row, offered = self._waiting.popleft()
        row.success = message.kind not in _ERRORS
        reply = _spelt(message)
        if reply and not row.success and self._waiting.may_quote_secret:
            # An error may quote its command, but its first word is a code.
            reply = reply.partition(" ")[0]
        elif reply and message.kind not in (b"+", b":") and _names_secret(row.cmd):
            reply = HIDDEN
        row.reply = Reply(reply and reply[:LOGGED_CHARACTERS])
        self._log(row, offered)
        return row.success and row.cmd.name.upper() in _STREAMS

    def _confirm(self) -> None:
        self._is_confirmed = True
        self.talk.confirm(self.service)

    def _log(self, row: Redis, offered: Credentials | None) -> None:
        """Lines that nothing has answered may be another protocol's."""
        if not self._is_confirmed:
            return
        self.talk.context.emit(row)
        if offered:
            self._logins.report(row.ts, offered, row.success, row.reply.value if row.reply else None)

    def _log_all(self) -> None:
        while self._waiting:
            self._log(*self._waiting.popleft())


def _names_secret(command: Command) -> bool:
    return any(map(_SECRET_NAME.search, [command.name, *command.args]))


def _logged_command(words: list[bytes]) -> Command:
    """All that follows a word such as `AUTH` or `requirepass` is hidden."""
    name, *arguments = ((without_password(text(word)) or "")[:LOGGED_CHARACTERS] for word in words)
    for at, word in enumerate([name, *arguments]):
        if _SECRET_NAME.search(word):
            shown = at + 1 if word.upper() == "SETUSER" else at
            arguments[shown:] = [HIDDEN] * len(arguments[shown:])
            break
    key = arguments[0] if arguments and name.upper() in _WITH_KEY else None
    value = arguments[1] if len(arguments) > 1 and name.upper() in _WITH_VALUE else None
    return Command(name, key, value, arguments)


def _credentials(name: str, arguments: list[bytes]) -> Credentials | None:
    match name, arguments:
        case "AUTH", [password]:
            return Credentials("password", "default", password)
        case "AUTH", [user, password]:
            return Credentials("password", text(user), password)
        case "HELLO", [_, option, user, password, *_] if option.upper() == b"AUTH":
            return Credentials("password", text(user), password)
    return None


def _spelt(value: Value) -> str | None:
    """In an aggregate, as of a hash or the configuration, what follows a word such as `password` is hidden."""
    if value.items is None:
        return None if value.content is None else without_password(text(value.content))
    items = [_spelt(item) or "" for item in value.items]
    shown = [HIDDEN if _SECRET_NAME.search(before) else item for before, item in zip(["", *items], items, strict=False)]
    return f"[{', '.join(shown)}]"


REDIS = Protocol(RedisParser, "tcp", (6379,), client=_COMMAND)
