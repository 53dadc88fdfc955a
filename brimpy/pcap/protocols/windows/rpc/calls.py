"""The calls of one association, from their first fragments to their records."""

from dataclasses import dataclass

from brimpy.pcap.protocols.core.conversation import BAD_INPUT, Conversation
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.logs import Interval, Time, log
from brimpy.pcap.protocols.windows.rpc import accounts, administration, dcom  # noqa: F401  They fill OPERATIONS.
from brimpy.pcap.protocols.windows.rpc.ndr import HANDLE_BYTES, ByteOrder
from brimpy.pcap.protocols.windows.rpc.operations import OPERATIONS, Arguments, Operation, Request
from brimpy.pcap.protocols.windows.statuses import STATUSES

MAX_UNANSWERED = 1000
MAX_HANDLES = 4096
MAX_ARGUMENT_BYTES = 2**20
"""Of all the unfinished requests of an association together."""
MAX_TARGET_CHARACTERS = 1024
MAX_COMMAND_CHARACTERS = 32_768

_STATUS_BYTES = 4
_KEPT_OF_RESPONSE = HANDLE_BYTES + _STATUS_BYTES
# These accompany other calls and say nothing of their own. Zeek leaves them out too.
_ROUTINE = frozenset(
    [
        "BaseRegCloseKey",
        "BaseRegGetVersion",
        "OpenLocalMachine",
        "OpenClassesRoot",
        "RpcClosePrinter",
        "RpcOpenPrinterEx",
        "NetrWkstaGetInfo",
    ]
)


@log("dce_rpc")
class DceRpc:
    """A call, with [what it acts on](windows.md#remote-calls).

    A few routine calls, such as closing a registry key, are left out.
    """

    ts: Time
    flow: Flow
    rtt: Interval | None
    named_pipe: str | None
    endpoint: str
    operation: str
    sealed: bool = False
    status: str | None = None
    target: str | None = None
    command: str | None = None
    argument: str | None = None
    accounts: list[str] | None = None


@dataclass(slots=True)
class _Call:
    row: DceRpc
    operation: Operation | None
    """Only if its arguments can be read."""
    order: ByteOrder
    is_ndr64: bool | None
    stub: bytearray | None
    """The request so far, until it has been read."""
    response_start: bytes = b""
    response_end: bytes = b""


class Calls:
    """Each method takes the call's id."""

    def __init__(self, talk: Conversation) -> None:
        self._talk = talk
        self._unanswered: dict[int, _Call] = {}
        self._opened: dict[bytes, str] = {}
        self._held_bytes = 0

    def begin(self, number: int, row: DceRpc, order: ByteOrder, is_ndr64: bool | None) -> None:
        """`is_ndr64` is None if the binding was not captured."""
        if number in self._unanswered or len(self._unanswered) >= MAX_UNANSWERED:
            self.flush()
        operation = None if row.sealed else OPERATIONS.get((row.endpoint, row.operation))
        self._unanswered[number] = _Call(row, operation, order, is_ndr64, bytearray() if operation else None)

    def request(self, number: int, stub: bytes, is_last: bool) -> None:
        call = self._unanswered.get(number)
        if call and call.stub is not None:
            call.stub += stub
            self._held_bytes += len(stub)
            if (is_last or self._held_bytes > MAX_ARGUMENT_BYTES) and not self._read_arguments(call):
                self._talk.weird(call.row.ts, "unreadable_DCE_RPC_arguments", "dce_rpc", call.row.operation)

    def response(self, number: int, time: int, stub: bytes, is_last: bool) -> None:
        call = self._unanswered.get(number)
        if not call:
            return
        call.row.rtt = call.row.rtt or time - call.row.ts or None
        if call.operation:
            call.response_start = (call.response_start + stub[:_KEPT_OF_RESPONSE])[:_KEPT_OF_RESPONSE]
            call.response_end = (call.response_end + stub[-_KEPT_OF_RESPONSE:])[-_KEPT_OF_RESPONSE:]
            if not is_last:
                return
            self._read_response(call, call.operation)
        self._log(self._unanswered.pop(number))

    def fault(self, number: int, time: int, status: int) -> None:
        if call := self._unanswered.pop(number, None):
            call.row.rtt = time - call.row.ts or None
            call.row.status = STATUSES[status]
            self._log(call)

    def interrupt_requests(self) -> None:
        """Fragments that follow a gap do not join those before it."""
        if self._held_bytes:
            for call in self._unanswered.values():
                self._read_arguments(call)

    def flush(self) -> None:
        for call in self._unanswered.values():
            self._log(call)
        self._unanswered.clear()

    def _log(self, call: _Call) -> None:
        self._read_arguments(call)
        if call.row.operation not in _ROUTINE:
            self._talk.context.emit(call.row)

    def _read_arguments(self, call: _Call) -> bool:
        """Put them in the record, unless that has been done. Return False if some could not be read."""
        if call.stub is None or call.operation is None:
            return True
        stub, call.stub = bytes(call.stub), None
        self._held_bytes -= len(stub)
        row = call.row
        found, is_whole = self._arguments(call, call.operation, stub, bool(call.is_ndr64))
        if not is_whole and call.is_ndr64 is None:
            otherwise, is_whole = self._arguments(call, call.operation, stub, True)
            found = otherwise if is_whole else found
        row.target = _shortened(found.target, MAX_TARGET_CHARACTERS)
        row.command = _shortened(found.command, MAX_COMMAND_CHARACTERS)
        row.argument = _shortened(found.argument, MAX_COMMAND_CHARACTERS)
        row.accounts = found.accounts
        return is_whole

    def _arguments(self, call: _Call, operation: Operation, stub: bytes, is_ndr64: bool) -> tuple[Arguments, bool]:
        """Those that can be read, and whether that is all of them."""
        request = Request(stub, call.order, is_ndr64)
        request.opened = self._opened
        request.narrow = call.row.operation.endswith("A")
        found = Arguments()
        try:
            operation.read(request, found)
        except BAD_INPUT:
            return found, False
        return found, True

    def _read_response(self, call: _Call, operation: Operation) -> None:
        if len(call.response_end) < _STATUS_BYTES:
            return
        status = int.from_bytes(call.response_end[-_STATUS_BYTES:], call.order)
        call.row.status = STATUSES[status]
        if operation.opens and not status:
            part = call.response_end if operation.opens.start < 0 else call.response_start
            self._remember(part[operation.opens], call.row.target)

    def _remember(self, handle: bytes, target: str | None) -> None:
        self._opened.pop(handle, None)
        if len(self._opened) >= MAX_HANDLES:
            del self._opened[next(iter(self._opened))]
        if target:
            self._opened[handle] = target


def _shortened(value: str | None, most: int) -> str | None:
    return value[:most] if value else None
