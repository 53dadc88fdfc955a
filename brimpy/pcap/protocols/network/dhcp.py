"""DHCP. A transaction's messages travel in several flows, as addresses come and go, and make one record."""

import struct
from dataclasses import dataclass
from operator import attrgetter

from brimpy.model.addresses import ip_from_packed
from brimpy.pcap.protocols.content import software
from brimpy.pcap.protocols.core.context import Context, Unfinished
from brimpy.pcap.protocols.core.conversation import Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.framing import counted_strings, text
from brimpy.pcap.protocols.core.logs import SECOND, Addr, Interval, Names, Time, log

MAX_OPEN_TRANSACTIONS = 100_000
MAX_MESSAGES_PER_RECORD = 50
MAX_FLOWS_PER_RECORD = 10
# No message says that a transaction is over. It is stale while it is old enough and silent, or too old.
SHORTEST_WATCH = 10 * SECOND
SILENCE = 5 * SECOND
LONGEST_WATCH = 30 * SECOND
GRACE = 5 * SECOND
"""How long it may be stale in all. Zeek looks for stale ones every ten seconds, and so waits this long on average."""

MESSAGE_TYPES = Names(
    "unknown-message-type-{}",
    {
        1: "DISCOVER",
        2: "OFFER",
        3: "REQUEST",
        4: "DECLINE",
        5: "ACK",
        6: "NAK",
        7: "RELEASE",
        8: "INFORM",
        9: "FORCERENEW",
        10: "LEASEQUERY",
        11: "LEASEUNASSIGNED",
        12: "LEASEUNKNOWN",
        13: "LEASEACTIVE",
        14: "BULKLEASEQUERY",
        15: "LEASEQUERYDONE",
        16: "ACTIVELEASEQUERY",
        17: "LEASEQUERYSTATUS",
        18: "TLS",
    },
)

_HEADER = struct.Struct("!B3xI8x4s8x6s202x4s")
_COOKIE = b"\x63\x82\x53\x63"
_BOOT_REQUEST = 1
_PAD, _HOST_NAME, _DOMAIN, _REQUESTED_ADDRESS, _LEASE, _TYPE, _MESSAGE = 0, 12, 15, 50, 51, 53, 56
_VENDOR_CLASS, _CLIENT_ID, _CLIENT_FQDN, _END = 60, 61, 81, 255
_ETHERNET_ID = b"\x01"
_FQDN_IS_LABELS = 4
_NO_ADDRESS = ip_from_packed(bytes(4))


@log("dhcp")
class Dhcp:
    """A transaction, whose flows `uids` lists. It is over after 15 to 35 seconds."""

    ts: Time
    uids: set[str]
    client_addr: Addr | None = None
    server_addr: Addr | None = None
    mac: str | None = None
    host_name: str | None = None
    client_fqdn: str | None = None
    domain: str | None = None
    requested_addr: Addr | None = None
    assigned_addr: Addr | None = None
    lease_time: Interval | None = None
    client_message: str | None = None
    server_message: str | None = None
    msg_types: list[str] | None = None
    duration: Interval = 0
    client_software: str | None = None
    server_software: str | None = None


@dataclass(slots=True)
class Message:
    time: int
    uid: str
    sender: bytes
    is_request: bool
    transaction: int
    offered: bytes
    hardware: bytes
    options: dict[int, bytes]

    def text(self, option: int) -> str | None:
        return text(self.options[option].rstrip(b"\0")) if option in self.options else None


@dataclass(slots=True)
class _Transaction:
    row: Dhcp
    stale_before: int = 0
    """How long it had been stale in all at its latest message."""

    def staleness(self, now: int) -> int:
        first = self.row.ts
        latest = first + self.row.duration
        since = min(max(first + SHORTEST_WATCH, latest + SILENCE), first + LONGEST_WATCH)
        return self.stale_before + max(now - max(since, latest), 0)

    def is_over(self, now: int) -> bool:
        return self.staleness(now) > GRACE


class Transactions(Unfinished):
    """Messages wait to be put in order of time, because flows are not always read in step with one another."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._open: dict[int, _Transaction] = {}

    def advance(self, context: Context, now: int) -> None:
        for message in sorted(self.messages, key=attrgetter("time")):
            self._join(context, message)
        self.messages.clear()
        for number in [number for number, transaction in self._open.items() if transaction.is_over(now)]:
            context.emit(self._open.pop(number).row)

    def flush(self, context: Context) -> None:
        self.advance(context, 0)
        self._log_all(context)

    def _join(self, context: Context, message: Message) -> None:
        if len(self._open) >= MAX_OPEN_TRANSACTIONS:
            self._log_all(context)
        if message.transaction in self._open and self._open[message.transaction].is_over(message.time):
            context.emit(self._open.pop(message.transaction).row)
        transaction = self._open.setdefault(message.transaction, _Transaction(Dhcp(message.time, set())))
        transaction.stale_before = transaction.staleness(message.time)
        row = transaction.row
        _add(row, message)
        _note_software(context, row, message)
        if len(row.msg_types or ()) >= MAX_MESSAGES_PER_RECORD or len(row.uids) >= MAX_FLOWS_PER_RECORD:
            context.emit(self._open.pop(message.transaction).row)

    def _log_all(self, context: Context) -> None:
        for transaction in self._open.values():
            context.emit(transaction.row)
        self._open.clear()


def _add(row: Dhcp, message: Message) -> None:
    row.uids.add(message.uid)
    row.duration = message.time - row.ts
    row.msg_types = [*(row.msg_types or ()), MESSAGE_TYPES[message.options[_TYPE][0]]]
    row.mac = row.mac or message.hardware.hex(":")
    (_add_request if message.is_request else _add_reply)(row, message)


def _add_request(row: Dhcp, message: Message) -> None:
    if message.sender != _NO_ADDRESS:
        row.client_addr = message.sender
    client_id = message.options.get(_CLIENT_ID, b"")
    if client_id.startswith(_ETHERNET_ID) and len(client_id) == 1 + len(message.hardware):
        row.mac = client_id[1:].hex(":")
    if len(requested := message.options.get(_REQUESTED_ADDRESS, b"")) == 4:
        row.requested_addr = ip_from_packed(requested)
    if fqdn := message.options.get(_CLIENT_FQDN):
        row.client_fqdn = text(
            b".".join(counted_strings(fqdn[3:])).rstrip(b".") if fqdn[0] & _FQDN_IS_LABELS else fqdn[3:]
        )
    row.host_name = message.text(_HOST_NAME) or row.host_name
    row.client_software = message.text(_VENDOR_CLASS) or row.client_software
    row.client_message = message.text(_MESSAGE) or row.client_message


def _add_reply(row: Dhcp, message: Message) -> None:
    if message.offered != _NO_ADDRESS:
        row.server_addr, row.assigned_addr = message.sender, message.offered
        row.client_addr = row.client_addr or message.offered
    if lease := message.options.get(_LEASE):
        row.lease_time = int.from_bytes(lease[:4]) * SECOND
    row.domain = message.text(_DOMAIN) or row.domain
    row.server_software = message.text(_VENDOR_CLASS) or row.server_software
    row.server_message = message.text(_MESSAGE) or row.server_message


def _note_software(context: Context, row: Dhcp, message: Message) -> None:
    """A client has no address to log its software under until the server's ACK."""
    if MESSAGE_TYPES[message.options[_TYPE][0]] == "ACK":
        if client := row.assigned_addr or row.client_addr:
            software.note(context, message.time, client, None, "DHCP::CLIENT", row.client_software)
        software.note(context, message.time, message.sender, None, "DHCP::SERVER", row.server_software)


class DhcpParser(Parser):
    service = "dhcp"

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        operation, transaction, offered, hardware, cookie = _HEADER.unpack_from(payload)
        options = _options(payload)
        if cookie != _COOKIE or not options.get(_TYPE):
            raise Malformed("DHCP_no_type_option")
        talk = self.talk
        talk.confirm(self.service)
        sender = talk.flow.orig_h if from_client == talk.client_is_orig else talk.flow.resp_h
        is_request = operation == _BOOT_REQUEST
        talk.shared(Transactions).messages.append(
            Message(time, talk.flow.uid, sender, is_request, transaction, ip_from_packed(offered), hardware, options)
        )


def _options(message: bytes) -> dict[int, bytes]:
    options = {}
    at = _HEADER.size
    while at + 1 < len(message) and (code := message[at]) != _END:
        if code == _PAD:
            at += 1
        else:
            options[code] = message[at + 2 : (at := at + 2 + message[at + 1])]
    return options


DHCP = Protocol(DhcpParser, "udp", (67, 68), client=signature(rb"[\x01\x02]\x01\x06.{233}" + _COOKIE))
