"""DNP3 over TCP or UDP: the function of each request, and of its response."""

import struct

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import FramedParser
from brimpy.pcap.protocols.core.logs import Names, Time, log

MAX_WAITING = 1000

FUNCTIONS = Names(
    "unknown-{}",
    {
        0: "CONFIRM", 1: "READ", 2: "WRITE", 3: "SELECT", 4: "OPERATE", 5: "DIRECT_OPERATE", 6: "DIRECT_OPERATE_NR",
        7: "IMMED_FREEZE", 8: "IMMED_FREEZE_NR", 9: "FREEZE_CLEAR", 10: "FREEZE_CLEAR_NR", 11: "FREEZE_AT_TIME",
        12: "FREEZE_AT_TIME_NR", 13: "COLD_RESTART", 14: "WARM_RESTART", 15: "INITIALIZE_DATA", 16: "INITIALIZE_APPL",
        17: "START_APPL", 18: "STOP_APPL", 19: "SAVE_CONFIG", 20: "ENABLE_UNSOLICITED", 21: "DISABLE_UNSOLICITED",
        22: "ASSIGN_CLASS", 23: "DELAY_MEASURE", 24: "RECORD_CURRENT_TIME", 25: "OPEN_FILE", 26: "CLOSE_FILE",
        27: "DELETE_FILE", 28: "GET_FILE_INFO", 29: "AUTHENTICATE_FILE", 30: "ABORT_FILE", 31: "ACTIVATE_CONFIG",
        32: "AUTHENTICATE_REQ", 33: "AUTHENTICATE_REQ_NR",
        129: "RESPONSE", 130: "UNSOLICITED_RESPONSE", 131: "AUTHENTICATE_RESP",
    },
)  # fmt: skip

_MAGIC = b"\x05\x64"
_LINK_HEADER = struct.Struct("<3xBHHH")
_COUNTED_HEADER_BYTES = 5
_BLOCK_BYTES, _CHECKSUM_BYTES = 16, 2
_APPLICATION_HEADER = struct.Struct("!BBBH")
"""The transport byte, the application's control byte and function, and a response's indications."""
_FIRST_SEGMENT = 0x40
_CONFIRM, _UNSOLICITED = 0, 130
_RESPONSES = (129, _UNSOLICITED, 131)
_POLYNOMIAL = 0xA6BC

_Link = tuple[int, int]
"""The addresses of a master and an outstation."""


@log("dnp3")
class Dnp3:
    """A response with its request, or an unanswered request."""

    ts: Time
    flow: Flow
    fc_request: str | None
    fc_reply: str | None
    iin: int | None
    master: int
    outstation: int


def checksum(data: bytes) -> int:
    remainder = 0
    for byte in data:
        remainder ^= byte
        for _ in range(8):
            remainder = remainder >> 1 ^ (_POLYNOMIAL if remainder & 1 else 0)
    return remainder ^ 0xFFFF


class Dnp3Parser(FramedParser):
    """A master has one request at a time waiting for each outstation, and an unsolicited response is no answer to it.

    A request that is sent again is logged once. As in Zeek, a confirmation shows only beside the response after it.
    """

    service = "dnp3"
    header_size = 3

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        self._waiting: dict[_Link, tuple[int, Dnp3]] = {}
        """Each request with its control byte, which holds its sequence number."""

    @staticmethod
    def measure(data: bytes, at: int) -> int:
        content = data[at + 2] - _COUNTED_HEADER_BYTES
        if not data.startswith(_MAGIC, at) or content < 0:
            raise Malformed("bad_DNP3_header")
        blocks = -(-content // _BLOCK_BYTES)
        return _LINK_HEADER.size + content + blocks * _CHECKSUM_BYTES

    def message(self, from_client: bool, time: int, message: bytes) -> None:
        self.talk.confirm(self.service)
        if message[2] < _COUNTED_HEADER_BYTES + 3:
            return  # It is for the link layer alone, or the tail of a long fragment.
        _, destination, source, _ = _LINK_HEADER.unpack_from(message)
        segment, control, function, indications = _APPLICATION_HEADER.unpack_from(message, _LINK_HEADER.size)
        if not segment & _FIRST_SEGMENT:
            return
        if function in _RESPONSES:
            self._respond(time, (destination, source), function, indications)
        else:
            self._request(time, (source, destination), function, control)

    def end(self, time: int) -> None:
        for _, row in self._waiting.values():
            self._log_unanswered(row)
        self._waiting.clear()

    def _request(self, time: int, link: _Link, function: int, control: int) -> None:
        name = FUNCTIONS[function]
        if link in self._waiting:
            earlier_control, earlier = self._waiting[link]
            if function == _CONFIRM or (earlier_control, earlier.fc_request) == (control, name):
                return
            self._log_unanswered(earlier)
        elif len(self._waiting) >= MAX_WAITING:
            self.end(time)
        self._waiting[link] = control, Dnp3(time, self.talk.flow, name, None, None, *link)

    def _respond(self, time: int, link: _Link, function: int, indications: int) -> None:
        row = Dnp3(time, self.talk.flow, None, FUNCTIONS[function], indications, *link)
        if link in self._waiting:
            _, request = self._waiting[link]
            if function != _UNSOLICITED or request.fc_request == FUNCTIONS[_CONFIRM]:
                row.fc_request = request.fc_request
                del self._waiting[link]
        self.talk.context.emit(row)

    def _log_unanswered(self, row: Dnp3) -> None:
        if row.fc_request != FUNCTIONS[_CONFIRM]:
            self.talk.context.emit(row)


_starts_frame = signature(
    rb"\x05\x64[\x05-\xff].{7}",
    lambda start: checksum(start[: _LINK_HEADER.size - _CHECKSUM_BYTES]) == _LINK_HEADER.unpack_from(start)[-1],
)

DNP3_TCP = Protocol(Dnp3Parser, "tcp", (20000,), _starts_frame, _starts_frame)
DNP3_UDP = Protocol(Dnp3Parser, "udp", (20000,), _starts_frame, _starts_frame)
