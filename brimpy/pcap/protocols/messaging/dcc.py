"""A file that one IRC user sends to another, on a connection of its own.

The offer went through a server, between other hosts, so the transfer is recognised from what it holds: one side sends
the file, and the other answers with nothing but the count of the bytes that it has received.
"""

import struct
from collections.abc import Sequence

from brimpy.pcap.protocols.content.files import File
from brimpy.pcap.protocols.core.conversation import OPENED, Conversation, Parser
from brimpy.pcap.protocols.core.detection import Held, Protocol

SOURCE = "IRC_DATA"

_COUNT = struct.Struct(">I")
_COUNTS_WRAP_AT = 2**32
_FEWEST_COUNTS = 2


class Counts:
    """A receiver's answers, for as long as they are rising counts of what it was sent."""

    def __init__(self) -> None:
        self.last = 0
        self.number = 0

    def take(self, answer: bytes, sent: int) -> bool:
        """Whether the answer is such counts."""
        if len(answer) % _COUNT.size:
            return False
        for (count,) in _COUNT.iter_unpack(answer):
            if not self.last < count <= sent:
                return False
            self.last = count
            self.number += 1
        return True


def _is_transfer(messages: Sequence[Held]) -> bool:
    sender = messages[0][0]
    sent = 0
    counts = Counts()
    for side, _, content in messages:
        if side == sender:
            sent += content if isinstance(content, int) else len(content)
        elif isinstance(content, int) or not counts.take(content, sent):
            return False
    return counts.number >= _FEWEST_COUNTS


class DccParser(Parser):
    service = "irc-dcc-data"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        talk.confirm(self.service)
        self._file: File | None = None
        self._client_sends = False
        self._last_count = b""

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if file := self._file_from(from_client, time):
            file.write(time, payload)
        else:
            self._last_count = (self._last_count + payload)[-_COUNT.size :]

    def gap(self, from_client: bool, time: int, length: int) -> None:
        if file := self._file_from(from_client, time):
            file.skip(length)

    def end(self, time: int) -> None:
        if not self._file:
            return
        is_received = self._last_count == _COUNT.pack(self._file.position % _COUNTS_WRAP_AT)
        if not (is_received and self.talk.extent & OPENED and self.talk.finished(self._client_sends)):
            self._file.skip(0)
        self._file.close()

    def _file_from(self, from_client: bool, time: int) -> File | None:
        """The side that speaks first sends the file."""
        if self._file is None:
            self._file = File(self.talk, time, SOURCE, from_client, None, None)
            self._client_sends = from_client
        return self._file if from_client == self._client_sends else None


DCC = Protocol(DccParser, "tcp", exchange=_is_transfer)
