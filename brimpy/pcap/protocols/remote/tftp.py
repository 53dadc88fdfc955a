"""TFTP (RFC 1350, 2347, 2348 and 7440). A server answers from a new port, so a transfer is seldom its request's flow.

A transfer is recognised by its own content, and so its file can be saved without the request.
"""

import bisect
from operator import attrgetter

from brimpy.pcap.protocols.content.files import File
from brimpy.pcap.protocols.core.context import Context, Unfinished
from brimpy.pcap.protocols.core.conversation import Conversation, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logs import SECOND, Time, log

MAX_WAITING_REQUESTS = 50_000
REQUEST_LIFETIME = 60 * SECOND
MAX_TEXT_LENGTH = 1024

_READ, _WRITE, _DATA, _ACKNOWLEDGEMENT, _ERROR, _OPTIONS = 1, 2, 3, 4, 5, 6
_COMMANDS = {_READ: "read", _WRITE: "write"}
_HEADER_SIZE = 4
_DEFAULT_BLOCK_SIZE = 512
_BLOCK_NUMBERS = 2**16

Ends = tuple[bytes, int, bytes]
"""The client's host and port, and the server's host."""


@log("tftp")
class Tftp:
    """A request. `fuid` leads to the file, and `data_uid` to the flow that carried it. Zeek has no such log."""

    ts: Time
    flow: Flow
    command: str | None = None
    filename: str | None = None
    mode: str | None = None
    success: bool | None = None
    error_code: int | None = None
    error_msg: str | None = None
    size: int | None = None
    mime_type: str | None = None
    fuid: str | None = None
    data_uid: str | None = None

    def repeats(self, earlier: "Tftp") -> bool:
        is_same = (self.flow.uid, self.command, self.filename) == (earlier.flow.uid, earlier.command, earlier.filename)
        return is_same and self.ts - earlier.ts <= REQUEST_LIFETIME


class Requests(Unfinished):
    """The requests that no transfer has answered yet."""

    def __init__(self) -> None:
        self._waiting: dict[Ends, list[Tftp]] = {}
        self._count = 0

    def add(self, context: Context, ends: Ends, row: Tftp) -> None:
        if self._count >= MAX_WAITING_REQUESTS:
            self._give_up(context, next(iter(self._waiting)))
        self._waiting.setdefault(ends, []).append(row)
        self._count += 1

    def claim(self, flow: Flow, time: int) -> Tftp | None:
        """Remove the latest request before this time, with its retransmissions, and return the first of those."""
        for ends in ((flow.resp_h, flow.resp_p, flow.orig_h), (flow.orig_h, flow.orig_p, flow.resp_h)):
            rows = self._waiting.get(ends, [])
            stop = bisect.bisect_right(rows, time, key=attrgetter("ts"))
            if stop and time - rows[stop - 1].ts <= REQUEST_LIFETIME:
                start = stop - 1
                while start and rows[start].repeats(rows[start - 1]):
                    start -= 1
                row = rows[start]
                del rows[start:stop]
                self._count -= stop - start
                if not rows:
                    del self._waiting[ends]
                return row
        return None

    def flush(self, context: Context) -> None:
        for ends in list(self._waiting):
            self._give_up(context, ends)

    def _give_up(self, context: Context, ends: Ends) -> None:
        rows = self._waiting.pop(ends)
        self._count -= len(rows)
        for earlier, row in zip([None, *rows], rows, strict=False):
            if not earlier or not row.repeats(earlier):
                context.emit(row)


class Transfer:
    """One file's blocks. They are counted from 1 here, while their numbers on the wire wrap around."""

    def __init__(self, talk: Conversation, time: int, opening: bytes) -> None:
        request = talk.shared(Requests).claim(talk.flow, time)
        self.opening = opening
        self.is_believed = request is not None
        """Four bytes are a weak signature, so it takes a request or an acknowledged block."""
        self._talk = talk
        self._row = request or Tftp(time, talk.flow)
        self._row.data_uid = talk.flow.uid
        self._file: File | None = None
        self._block_size = _DEFAULT_BLOCK_SIZE
        self._in_lockstep = True
        self._highest = 0
        self._highest_number = 0
        self._last: int | None = None
        self._acknowledged_number = 0

    @property
    def is_over(self) -> bool:
        return self._row.success is not None

    def agree(self, options: dict[bytes, int]) -> None:
        self._block_size = options.get(b"blksize") or self._block_size
        self._in_lockstep = options.get(b"windowsize", 1) == 1
        self._row.size = options.get(b"tsize", self._row.size)

    def add_block(self, from_client: bool, time: int, number: int, content: bytes) -> None:
        row = self._row
        block = self._block_of(number)
        if block < 1 or row.success is False or (row.success and block <= self._highest):
            return
        row.success = None  # A block that the capture had cut short may have passed for the last.
        if not self._file:
            self._file = File(self._talk, time, "TFTP", from_client, row.filename, None)
            # The options may not have been captured.
            self._block_size = max(self._block_size, len(content))
        self.is_believed |= block > 1
        if block > self._highest:
            self._highest, self._highest_number = block, number
            self._last = block if len(content) < self._block_size else None
        self._file.write_at(time, (block - 1) * self._block_size, content)

    def lose_end_of_block(self) -> None:
        """A block that the snap length cut looks short, as only the last one is."""
        if self._file and not self.is_over:
            self._file.skip(0)
            self._last = None

    def acknowledge(self, number: int) -> None:
        self._acknowledged_number = number
        if self._file and number == self._highest_number:
            self.is_believed = True
            if self._last and not self.is_over:
                self._row.success = True

    def fail(self, code: int, message: bytes) -> None:
        if not self.is_over:
            self._row.success, self._row.error_code, self._row.error_msg = False, code, _short(message)

    def close(self) -> None:
        if not self.is_believed:
            return
        row = self._row
        if file := self._file:
            if not self._last:
                file.skip(0)
            # The announced size is the one on disk, and netascii's line breaks are longer.
            file.row.total_bytes = row.size if row.mode != "netascii" and row.size else None
            logged = file.close()
            row.fuid, row.mime_type = logged.fuid, logged.mime_type
            row.size = file.position if self._last else row.size
        self._talk.context.emit(row)

    def _block_of(self, number: int) -> int:
        # After the highest number most go on with 0, and some with 1.
        at_highest = self._acknowledged_number == self._highest_number == _BLOCK_NUMBERS - 1
        if at_highest and number == 1 and self._in_lockstep:
            return self._highest + 1
        half = _BLOCK_NUMBERS // 2
        return self._highest + (number - self._highest_number + half) % _BLOCK_NUMBERS - half


class TftpParser(Parser):
    service = "tftp"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._transfer: Transfer | None = None
        self._request = b""

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        opcode = int.from_bytes(payload[:2])
        if opcode in _COMMANDS:
            self._read_request(from_client, time, opcode, payload)
            return
        number, content = int.from_bytes(payload[2:_HEADER_SIZE]), payload[_HEADER_SIZE:]
        transfer = self._transfer
        can_open = opcode in (_OPTIONS, _ERROR) or (opcode, number) in ((_DATA, 1), (_ACKNOWLEDGEMENT, 0))
        if can_open and (not transfer or (transfer.is_over and payload != transfer.opening)):
            self.end(time)
            transfer = self._transfer = Transfer(self.talk, time, payload)
        if not transfer:
            return
        if opcode == _DATA:
            transfer.add_block(from_client, time, number, content)
        elif opcode == _ACKNOWLEDGEMENT:
            transfer.acknowledge(number)
        elif opcode == _OPTIONS:
            transfer.agree(_options(payload[2:].split(b"\0")))
        elif opcode == _ERROR:
            transfer.fail(number, content.partition(b"\0")[0])
        if transfer.is_believed:
            self.talk.confirm(self.service)

    def gap(self, from_client: bool, time: int, length: int) -> None:
        if self._transfer:
            self._transfer.lose_end_of_block()

    def end(self, time: int) -> None:
        if self._transfer:
            self._transfer.close()
            self._transfer = None

    def _read_request(self, from_client: bool, time: int, opcode: int, payload: bytes) -> None:
        name, mode, *options = payload[2:].split(b"\0")
        if self._transfer and not self._transfer.is_over and payload == self._request:
            return
        self.end(time)
        self._request = payload
        talk, flow = self.talk, self.talk.flow
        talk.confirm(self.service)
        row = Tftp(time, flow, _COMMANDS[opcode], _short(name), _short(mode.lower()))
        row.size = _options(options).get(b"tsize") or None
        from_orig = from_client == talk.client_is_orig
        ends = (flow.orig_h, flow.orig_p, flow.resp_h) if from_orig else (flow.resp_h, flow.resp_p, flow.orig_h)
        talk.shared(Requests).add(talk.context, ends, row)


def _options(words: list[bytes]) -> dict[bytes, int]:
    pairs = zip(words[::2], words[1::2], strict=False)
    return {name.lower(): int(value) for name, value in pairs if value.isdigit() and len(value) < 19}


def _short(words: bytes) -> str | None:
    return text(words[:MAX_TEXT_LENGTH]) or None


TFTP = Protocol(
    TftpParser,
    "udp",
    client=signature(
        rb"\0[\x01\x02][^\0]++\0(?i:octet|netascii|mail)\0"
        rb"|\0\x03\0\x01|\0\x04\0\0\Z|\0\x05\0[\0-\x08][^\0]*+\0|\0\x06[A-Za-z0-9]++\0[ -~]*+\0"
    ),
)
