"""An executable with no protocol around it, except perhaps its length, as a stager or netcat sends one."""

import re

from brimpy.pcap.protocols.content.files import File
from brimpy.pcap.protocols.core.conversation import Conversation, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.messaging import dcc

_WINDOWS = rb"MZ.{58}.[\0-\x03]\0\0.{0,200}?This program "
_ELF = rb"\x7fELF[\x01\x02][\x01\x02]\x01"
_START = re.compile(rb"(...\0|\0...)?(?:%s|%s)" % (_WINDOWS, _ELF), re.DOTALL)
_SMALLEST_PROGRAM = 64
"""A lesser number in front of a program is not its length."""


class RawProgramParser(Parser):
    """Without a length, the program is what its sender sends until it closes or goes on after an answer."""

    service = "program"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        talk.confirm(self.service)
        self._earlier = [b"", b""]
        """What each side sent before the program was recognised."""
        self._file: File | None = None
        self._client_sends = False
        self._counts = dcc.Counts()
        self._is_answered = False

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        if self._file is None:
            self._seek_start(from_client, time, payload)
        elif from_client == self._client_sends:
            self._write(self._file, time, payload)
        elif self._file.row.total_bytes is None and not self._counts.take(payload, self._file.position):
            self._is_answered = True

    def gap(self, from_client: bool, time: int, length: int) -> None:
        if self._file is None:
            self._earlier[from_client] = b""
        elif from_client == self._client_sends:
            size = self._file.row.total_bytes
            self._file.skip(length if size is None else min(length, size - self._file.position))
            if self._file.position == size:
                self.talk.stop(time)

    def end(self, time: int) -> None:
        if not (file := self._file):
            return
        is_counted = self._counts.number > 0 and not self._is_answered
        is_received = self._counts.last == file.position
        if is_counted and is_received:
            self.talk.confirm(dcc.DccParser.service)
            file.row.source = dcc.SOURCE
        has_ended = file.row.total_bytes is not None or self.talk.finished(self._client_sends)
        if not has_ended or (is_counted and not is_received) or file.lacks_sections():
            file.skip(0)
        file.close()

    def _seek_start(self, from_client: bool, time: int, payload: bytes) -> None:
        self._earlier[from_client] += payload
        start = _START.match(self._earlier[from_client]) or _START.match(payload)
        if not start:
            return
        length = start[1] or b""
        size = int.from_bytes(length, "little" if length.endswith(b"\0") else "big")
        self._file = File(self.talk, time, "RAW", from_client, None, size if size >= _SMALLEST_PROGRAM else None)
        self._client_sends = from_client
        self._write(self._file, time, start.string[len(length) :])

    def _write(self, file: File, time: int, payload: bytes) -> None:
        if self._is_answered:
            file.skip(0)
            self.talk.stop(time)
            return
        size = file.row.total_bytes
        own = payload if size is None else payload[: size - file.position]
        file.write(time, own)
        if file.position != size:
            return
        if file.lacks_sections():
            file.row.total_bytes = None  # The number in front was not its length.
        else:
            self.talk.hand_over(time)
        if rest := payload[len(own) :]:
            self.talk.data(self._client_sends == self.talk.client_is_orig, time, rest)


RAW_PROGRAM = Protocol(RawProgramParser, "tcp", client=signature(_START.pattern), server=signature(_START.pattern))
