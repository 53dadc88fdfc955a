"""The imap log, and its records for the messages that are fetched from a mailbox."""

import re
from dataclasses import dataclass, field

from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.logs import log
from brimpy.pcap.protocols.mail.imap_fetch import Retrieval, Section, Transfer
from brimpy.pcap.protocols.mail.imap_syntax import Item, nested
from brimpy.pcap.protocols.mail.messages import MailboxCommand

MAX_OPEN_MESSAGES = 64
MAX_DESCRIBED_MESSAGES = 4096
MAX_PIECES_ASKED = 1000

_PIECE_ASKED = re.compile(rb"<(\d{1,18})\.(\d{1,18})>")


@log("imap")
class Imap(MailboxCommand):
    """A command, or a message that was fetched, with its headers decoded.

    Zeek has no such log. A `FETCH` has a record for each message, whose number is in `arg`. A message is a file of
    type `message/rfc822`, and the `parent_fuid` of its parts, also where it is fetched in pieces or compressed.
    """

    mailbox: str | None = None


@dataclass(slots=True)
class _Description:
    structure: list[Item] = field(default_factory=list)
    size: int | None = None


class Mailbox:
    """The messages that are being fetched from the selected mailbox, by their sequence numbers."""

    def __init__(self, talk: Conversation) -> None:
        self.name: str | None = None
        self.user: str | None = None
        self.carried = 0
        self._talk = talk
        self._open: dict[int, tuple[Imap, Retrieval]] = {}
        self._described: dict[int, _Description] = {}
        self._pieces_asked: dict[int, int] = {}

    def note_pieces(self, arguments: bytes) -> None:
        """A piece that comes back shorter than was asked for is its section's last."""
        if len(self._pieces_asked) >= MAX_PIECES_ASKED:
            self._pieces_asked.clear()
        asked: dict[int, int] = {}
        for offset, length in _PIECE_ASKED.findall(arguments):
            asked[int(offset)] = min(int(length), asked.get(int(offset), int(length)))
        self._pieces_asked |= asked

    def describe(self, number: int, items: list[bytes]) -> None:
        """Remember the structure and size among a FETCH response's items."""
        outer = nested(items)
        attributes = outer[0] if outer and isinstance(outer[0], list) else []
        for name, value in zip(attributes[::2], attributes[1::2], strict=False):
            name = name.upper() if isinstance(name, bytes) else b""
            if name in (b"BODYSTRUCTURE", b"BODY") and isinstance(value, list):
                self._description(number).structure = value
            elif name == b"RFC822.SIZE" and isinstance(value, bytes) and value.isdigit():
                self._description(number).size = int(value[:18])

    def begin(self, time: int, number: int, section: Section) -> Transfer:
        self.carried += 1
        if number not in self._open:
            if len(self._open) >= MAX_OPEN_MESSAGES:
                self._close(time, next(iter(self._open)))
            row = Imap(time, self._talk.flow, self.user, "FETCH", str(number), success=True, mailbox=self.name)
            self._open[number] = row, Retrieval(self._talk, row.add_file)
        return self._open[number][1].begin(time, section, self._description(number).structure)

    def ended(self, number: int, section: Section, length: int, time: int) -> None:
        """Learn that so many bytes of a section have been sent."""
        if section.offset is None or length < self._pieces_asked.get(section.offset, 1):
            self._open[number][1].completed(time, section)

    def forget_numbers(self, time: int) -> None:
        """The sequence numbers are about to mean other messages."""
        for number in list(self._open):
            self._close(time, number)
        self._described.clear()

    def _description(self, number: int) -> _Description:
        if number not in self._described and len(self._described) >= MAX_DESCRIBED_MESSAGES:
            del self._described[next(iter(self._described))]
        return self._described.setdefault(number, _Description())

    def _close(self, time: int, number: int) -> None:
        row, retrieval = self._open.pop(number)
        retrieval.close(time, self._description(number).size)
        row.add_headers(retrieval.fields)
        self._talk.context.emit(row)
