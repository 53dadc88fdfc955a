"""Modbus over TCP or UDP: one record for each request and each response."""

import struct

from brimpy.pcap.protocols.core.conversation import Conversation, Malformed
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import FramedParser
from brimpy.pcap.protocols.core.logs import Names, Time, log

PORT = 502
MAX_MESSAGE_BYTES = 2048
"""The standard allows 260, and some makers' own functions go beyond that."""

FUNCTIONS = Names(
    "unknown-{}",
    {
        1: "READ_COILS",
        2: "READ_DISCRETE_INPUTS",
        3: "READ_HOLDING_REGISTERS",
        4: "READ_INPUT_REGISTERS",
        5: "WRITE_SINGLE_COIL",
        6: "WRITE_SINGLE_REGISTER",
        7: "READ_EXCEPTION_STATUS",
        8: "DIAGNOSTICS",
        9: "PROGRAM_484",
        10: "POLL_484",
        11: "GET_COMM_EVENT_COUNTER",
        12: "GET_COMM_EVENT_LOG",
        13: "PROGRAM_584_984",
        14: "POLL_584_984",
        15: "WRITE_MULTIPLE_COILS",
        16: "WRITE_MULTIPLE_REGISTERS",
        17: "REPORT_SLAVE_ID",
        18: "PROGRAM_884_U84",
        19: "RESET_COMM_LINK_884_U84",
        20: "READ_FILE_RECORD",
        21: "WRITE_FILE_RECORD",
        22: "MASK_WRITE_REGISTER",
        23: "READ_WRITE_MULTIPLE_REGISTERS",
        24: "READ_FIFO_QUEUE",
        40: "PROGRAM_CONCEPT",
        43: "ENCAP_INTERFACE_TRANSPORT",
        125: "FIRMWARE_REPLACEMENT",
        126: "PROGRAM_584_984_2",
        127: "REPORT_LOCAL_ADDRESS",
    },
)
EXCEPTIONS = Names(
    "unknown-{}",
    {
        1: "ILLEGAL_FUNCTION",
        2: "ILLEGAL_DATA_ADDRESS",
        3: "ILLEGAL_DATA_VALUE",
        4: "SLAVE_DEVICE_FAILURE",
        5: "ACKNOWLEDGE",
        6: "SLAVE_DEVICE_BUSY",
        8: "MEMORY_PARITY_ERROR",
        10: "GATEWAY_PATH_UNAVAILABLE",
        11: "GATEWAY_TARGET_DEVICE_FAILED_TO_RESPOND",
    },
)

_FRAME = struct.Struct("!2xHH")
_HEADER = struct.Struct("!H4xBB")
_RANGE = struct.Struct("!HH")
_EXCEPTION = 0x80
_WITH_NAMED_EXCEPTION = frozenset({1, 2, 3, 4, 5, 6, 7, 15, 16, 20, 21, 22, 23, 24})
"""In Zeek's log."""
_ON_A_RANGE = frozenset({1, 2, 3, 4, 15, 16})
_ON_ONE_ADDRESS = frozenset({5, 6, 22})


@log("modbus")
class Modbus:
    """A request or a response."""

    ts: Time
    flow: Flow
    tid: int
    unit: int
    func: str
    pdu_type: str
    exception: str | None = None
    address: int | None = None
    quantity: int | None = None


class ModbusParser(FramedParser):
    service = "modbus"
    header_size = _FRAME.size

    def __init__(self, talk: Conversation) -> None:
        super().__init__(talk)
        # Many responses are just like their requests, so only the port can tell who the server is.
        self._client_is_orig = talk.flow.resp_p == PORT or talk.flow.orig_p != PORT

    @staticmethod
    def measure(data: bytes, at: int) -> int:
        protocol, length = _FRAME.unpack_from(data, at)
        if protocol or not _HEADER.size <= _FRAME.size + length <= MAX_MESSAGE_BYTES:
            raise Malformed("bad_Modbus_header")
        return _FRAME.size + int(length)

    def message(self, from_client: bool, time: int, message: bytes) -> None:
        is_request = (from_client == self.talk.client_is_orig) == self._client_is_orig
        transaction, unit, function = _HEADER.unpack_from(message)
        row = Modbus(time, self.talk.flow, transaction, unit, FUNCTIONS[function], "REQ" if is_request else "RESP")
        content = message[_HEADER.size :]
        if function & _EXCEPTION and not is_request:
            if function - _EXCEPTION in _WITH_NAMED_EXCEPTION:
                row.func = f"{FUNCTIONS[function - _EXCEPTION]}_EXCEPTION"
            row.exception = EXCEPTIONS[content[0]] if content else None
        elif is_request and len(content) >= _RANGE.size:
            if function in _ON_A_RANGE:
                row.address, row.quantity = _RANGE.unpack_from(content)
            elif function in _ON_ONE_ADDRESS:
                row.address, row.quantity = _RANGE.unpack_from(content)[0], 1
        self.talk.confirm(self.service)
        self.talk.context.emit(row)


# The header alone is mostly zeros, like many others. So on other ports it takes a common request of the right length.
_requests = signature(
    rb"..\0\0\0(?:\x06.(?:[\x01-\x04]..[\0-\x07].|\x05..[\0\xff]\0|\x06....)(?:..?|..\0\0.*)?\Z"
    rb"|\x05.\x2b\x0e[\x01-\x04]|[\x08-\xfd].[\x0f\x10]..[\0-\x07].[\x01-\xf6])",
    lambda start: start[7] not in (15, 16) or start[5] == start[12] + 7,
)

MODBUS_TCP = Protocol(ModbusParser, "tcp", (PORT,), client=_requests)
MODBUS_UDP = Protocol(ModbusParser, "udp", (PORT,), client=_requests)
