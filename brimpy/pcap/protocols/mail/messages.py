"""A message that is fetched from a mailbox or put into one: itself a file, and its parts further files."""

import re
from collections.abc import Callable
from email.errors import HeaderParseError
from email.header import decode_header, make_header

from brimpy.pcap.protocols.content.files import File, Files
from brimpy.pcap.protocols.content.headers import Head, header_fields
from brimpy.pcap.protocols.content.mime import Body, Carrier, Entity
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import storable, text
from brimpy.pcap.protocols.core.logs import Time, record

MAX_HEADER_LENGTH = 4096
MAX_TEXT_LENGTH = 512

MESSAGE_TYPE = "message/rfc822"

_LOGGED_HEADERS = ("date", "from", "message-id", "subject")
_LIST_ITEM = re.compile(r'(?:"[^"]*+"?|[^,"]++)+')


@record
class MailboxCommand:
    """What the pop3 and imap logs have in common. A message's fields are named as in smtp."""

    ts: Time
    flow: Flow
    user: str | None
    command: str | None
    arg: str | None = None
    success: bool | None = None
    reply: str | None = None
    date: str | None = None
    from_: str | None = None
    to: set[str] | None = None
    cc: set[str] | None = None
    msg_id: str | None = None
    subject: str | None = None
    fuids: list[str] | None = None

    def add_file(self, file: Files) -> None:
        self.fuids = self.fuids or []
        self.fuids.append(file.fuid)

    def add_headers(self, fields: list[tuple[str, str]]) -> None:
        headers = {name: _decoded(value) for name, value in fields if name in _LOGGED_HEADERS}
        self.date, self.from_, self.msg_id, self.subject = map(headers.get, _LOGGED_HEADERS)
        to, cc = recipients(fields, "to"), recipients(fields, "cc")
        self.to = to and set(map(_decoded, to))
        self.cc = cc and set(map(_decoded, cc))


def recipients(fields: list[tuple[str, str]], header: str) -> set[str] | None:
    lists = [value for name, value in fields if name == header]
    return {item.strip() for value in lists for item in _LIST_ITEM.findall(value) if "@" in item} if lists else None


def shortened(words: bytes) -> str | None:
    """A command's argument or a reply, as a log holds it."""
    return text(words.strip()[:MAX_TEXT_LENGTH]) or None


def _decoded(value: str) -> str:
    """Undo RFC 2047's encoded words. A header with a bad one stays as it was sent."""
    value = value[:MAX_HEADER_LENGTH]
    if "=?" not in value:
        return value
    try:
        return storable(str(make_header(decode_header(value))))
    except (HeaderParseError, LookupError, ValueError):
        return value


class _MessageFile(File):
    """A message's content is plain text to look at, but the protocol has said what it is."""

    def sniffed(self) -> Files:
        self.row.mime_type = MESSAGE_TYPE
        return self.row


class Message(Body):
    """`on_file` is given the whole message after its parts."""

    def __init__(self, talk: Conversation, source: str, from_client: bool, on_file: Callable[[Files], None]) -> None:
        self._carrier = Carrier(talk, source, from_client, on_file)
        self._entity = Entity(self._carrier)
        self._file: File | None = None
        self._skipped: int | None = None

    @property
    def fields(self) -> list[tuple[str, str]]:
        return self._entity.fields

    def feed(self, time: int, data: bytes) -> None:
        if data:
            (self._file or self._open(time)).write(time, data)
            self._entity.feed(time, data)

    def skip(self, length: int) -> None:
        if self._file:
            self._file.skip(length)
        else:
            self._skipped = (self._skipped or 0) + length
        self._entity.skip(length)

    def close(self, time: int) -> None:
        self._entity.close(time)
        if self._file:
            self._carrier.on_file(self._file.close())

    def _open(self, time: int) -> File:
        carrier = self._carrier
        self._file = _MessageFile(carrier.talk, time, carrier.source, carrier.from_client, None, None)
        carrier.parent_fuid = self._file.row.fuid
        if self._skipped is not None:
            self._file.skip(self._skipped)
        return self._file


class Preview(Body):
    """A message's headers, and perhaps some lines of its body. It gives no files."""

    def __init__(self) -> None:
        self.fields: list[tuple[str, str]] = []
        self._head: Head | None = Head()

    def feed(self, time: int, data: bytes) -> None:
        if self._head and (parts := self._head.feed(data)):
            self.fields = header_fields(parts[0])
            self._head = None

    def close(self, time: int) -> None:
        if self._head:
            self.fields = header_fields(self._head.take())
