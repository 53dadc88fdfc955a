"""What IMAP's FETCH responses carry. A client may take a message whole, part by part, or in pieces of any size."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from brimpy.pcap.protocols.content.files import Files
from brimpy.pcap.protocols.content.headers import Headers
from brimpy.pcap.protocols.content.mime import Body, Carrier, open_body
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.mail.imap_syntax import Item, Part, part_of
from brimpy.pcap.protocols.mail.messages import Message, Preview

MAX_OPEN_SECTIONS = 64

SOURCE = "IMAP"

_CONTENT_ITEM = re.compile(
    rb"(BODY|BINARY)\[([^\]]{0,4096})\](?:<(\d{1,18})>)?|RFC822(?:\.(HEADER|TEXT))?", re.IGNORECASE
)
_PART_NUMBER = re.compile(r"\d{1,9}(?>(?:\.\d{1,9})*)", re.ASCII)


@dataclass(frozen=True, slots=True)
class Section:
    """The name of a FETCH item that has content."""

    name: str
    """Empty for the whole message. Otherwise such as `HEADER`, `TEXT`, `2.1` or `2.MIME`."""
    offset: int | None
    """Where a piece starts, if only a piece was asked for."""
    decoded: bool
    """Whether the server has undone the transfer encoding."""

    @classmethod
    def of(cls, item: bytes) -> "Section | None":
        found = _CONTENT_ITEM.fullmatch(item)
        if not found:
            return None
        kind, name, offset, old_name = found.groups()
        return cls(
            name=text(name or old_name or b"").upper(),
            offset=None if offset is None else int(offset),
            decoded=(kind or b"").upper() == b"BINARY",
        )

    @property
    def is_header(self) -> bool:
        return "HEADER" in self.name or self.name.endswith("MIME")


@dataclass(slots=True)
class Transfer(Body):
    """A section on its way, which knows how far it has come."""

    body: Body
    size: int | None
    position: int = 0
    complete: bool = False

    def feed(self, time: int, data: bytes) -> None:
        self.position += len(data)
        self.body.feed(time, data)

    def skip(self, length: int) -> None:
        self.position += length
        self.body.skip(length)


@dataclass(slots=True)
class Retrieval:
    """All that is fetched of one message."""

    talk: Conversation
    on_file: Callable[[Files], None]
    fields: list[tuple[str, str]] = field(default_factory=list)
    _headers: dict[str, Headers] = field(default_factory=dict)
    """By the section that they describe."""
    _transfers: dict[str, Transfer] = field(default_factory=dict)

    def begin(self, time: int, section: Section, structure: list[Item]) -> Transfer:
        """The receiver for a section's next bytes."""
        offset = section.offset or 0
        transfer = self._transfers.get(section.name)
        if transfer and offset and offset == transfer.position:
            return transfer
        if transfer:
            self._close(time, section.name)
        elif len(self._transfers) >= MAX_OPEN_SECTIONS:
            self._close(time, next(iter(self._transfers)))
        transfer = self._transfers[section.name] = self._open(time, section, structure)
        if offset:
            transfer.skip(offset)
        return transfer

    def completed(self, time: int, section: Section) -> None:
        """Learn that a section has been sent to its end."""
        if transfer := self._transfers.get(section.name):
            transfer.complete = True
            self._close(time, section.name)

    def close(self, time: int, message_size: int | None) -> None:
        if whole := self._transfers.get(""):
            whole.size = message_size
        for name in list(self._transfers):
            self._close(time, name)

    def _open(self, time: int, section: Section, structure: list[Item]) -> Transfer:
        if section.is_header:
            return Transfer(Preview(), None)
        if not section.name:
            return Transfer(Message(self.talk, SOURCE, False, self.on_file), None)
        part = part_of(structure, section.name) if structure else Part({})
        headers = self._headers.get(section.name) or part.headers
        if section.decoded:
            part = Part(headers)
            headers = headers | {"content-transfer-encoding": "binary"}
        body = open_body(Carrier(self.talk, SOURCE, False, self.on_file), time, headers)
        return Transfer(body, part.size)

    def _close(self, time: int, name: str) -> None:
        transfer = self._transfers.pop(name)
        body = transfer.body
        if not transfer.complete and transfer.position != transfer.size:
            body.skip(0)
        body.close(time)
        if isinstance(body, Message | Preview):
            self._note_headers(name, body.fields)

    def _note_headers(self, name: str, fields: list[tuple[str, str]]) -> None:
        number = _PART_NUMBER.match(name)
        if not number:
            self.fields = list((dict(self.fields) | dict(fields)).items())
        if len(self._headers) >= MAX_OPEN_SECTIONS:
            self._headers.clear()
        if name.endswith(".MIME"):
            self._headers[name.removesuffix(".MIME")] = dict(fields)
        elif name.endswith("HEADER"):
            self._headers[name.removesuffix("HEADER") + "TEXT"] = dict(fields)
