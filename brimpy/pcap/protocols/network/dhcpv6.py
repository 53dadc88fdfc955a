"""DHCPv6 (RFC 8415). Each message has a record, since a request is multicast and its reply comes in another flow."""

import ipaddress
import re
import struct
from collections.abc import Iterator

from brimpy.model.addresses import ip_from_packed
from brimpy.pcap.protocols.core.conversation import BAD_INPUT, Malformed, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import counted_strings, text
from brimpy.pcap.protocols.core.logs import SECOND, Addr, Interval, Names, Time, log

MAX_RELAYS = 32

MESSAGES = Names(
    "unknown-{}",
    {
        1: "SOLICIT", 2: "ADVERTISE", 3: "REQUEST", 4: "CONFIRM", 5: "RENEW", 6: "REBIND", 7: "REPLY",
        8: "RELEASE", 9: "DECLINE", 10: "RECONFIGURE", 11: "INFORMATION-REQUEST",
    },
)  # fmt: skip
STATUSES = Names(
    "unknown-{}",
    {
        0: "Success", 1: "UnspecFail", 2: "NoAddrsAvail", 3: "NoBinding",
        4: "NotOnLink", 5: "UseMulticast", 6: "NoPrefixAvail",
    },
)  # fmt: skip

_RELAY_MESSAGES = (12, 13)
_HEADER_BYTES = 4
_RELAY_HEADER = struct.Struct("!2x16x16s")
_OPTION = struct.Struct("!HH")
_ADDRESS = struct.Struct("!16s4xI")
_PREFIX = struct.Struct("!4xIB16s")
_CLIENT_ID, _SERVER_ID, _ADDRESSES, _TEMPORARY_ADDRESSES, _ONE_ADDRESS = 1, 2, 3, 4, 5
_RELAYED, _STATUS, _VENDOR_CLASS, _DNS_SERVERS, _DOMAINS = 9, 13, 16, 23, 24
_PREFIXES, _ONE_PREFIX, _CLIENT_FQDN = 25, 26, 39
_ASSOCIATIONS = {_ADDRESSES: 12, _TEMPORARY_ADDRESSES: 4, _PREFIXES: 12}
"""Options that hold others, and where those start."""
_ETHERNET_DUID = re.compile(rb"(?:\0\x01\0\x01....|\0\x03\0\x01)(.{6})", re.DOTALL)


@log("dhcpv6")
class Dhcpv6:
    """A message. `trans_id` joins a request to its reply, which is in another flow. Zeek has no such log."""

    ts: Time
    flow: Flow
    msg_type: str
    trans_id: int
    client_duid: str | None = None
    server_duid: str | None = None
    mac: str | None = None
    """From the client's DUID, which may have been made from another of its interfaces."""
    client_fqdn: str | None = None
    client_software: str | None = None
    addresses: list[Addr] | None = None
    prefixes: list[str] | None = None
    lease_time: Interval | None = None
    dns_servers: list[Addr] | None = None
    domains: list[str] | None = None
    status: str | None = None
    relayed_for: Addr | None = None


class Dhcpv6Parser(Parser):
    service = "dhcpv6"

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        message, peer = _without_relays(payload)
        row = Dhcpv6(time, self.talk.flow, MESSAGES[message[0]], int.from_bytes(message[1:_HEADER_BYTES]))
        row.relayed_for = peer
        for code, value in _options(message, _HEADER_BYTES):
            if code in _ASSOCIATIONS:
                for inner_code, inner_value in _options(value, _ASSOCIATIONS[code]):
                    _note(row, inner_code, inner_value)
            else:
                _note(row, code, value)
        self.talk.confirm(self.service)
        self.talk.context.emit(row)


def _options(data: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    while at < len(data):
        code, length = _OPTION.unpack_from(data, at)
        at += _OPTION.size + length
        if at > len(data):
            raise Malformed("truncated_DHCPv6_option")
        yield code, data[at - length : at]


def _without_relays(message: bytes) -> tuple[bytes, bytes | None]:
    """The innermost message, and the address of the client that it was relayed for."""
    peer = None
    for _ in range(MAX_RELAYS + 1):
        if message[0] not in _RELAY_MESSAGES:
            return message, peer
        peer = ip_from_packed(*_RELAY_HEADER.unpack_from(message))
        message = dict(_options(message, _RELAY_HEADER.size))[_RELAYED]
    raise Malformed("too_many_DHCPv6_relays")


def _note(row: Dhcpv6, code: int, value: bytes) -> None:
    if code == _CLIENT_ID:
        row.client_duid = value.hex()
        if ethernet := _ETHERNET_DUID.fullmatch(value):
            row.mac = ethernet[1].hex(":")
    elif code == _SERVER_ID:
        row.server_duid = value.hex()
    elif code == _ONE_ADDRESS:
        address, lifetime = _ADDRESS.unpack_from(value)
        row.addresses = [*(row.addresses or ()), ip_from_packed(address)]
        row.lease_time = lifetime * SECOND
    elif code == _ONE_PREFIX:
        lifetime, length, address = _PREFIX.unpack_from(value)
        row.prefixes = [*(row.prefixes or ()), f"{ipaddress.IPv6Address(address)}/{length}"]
        row.lease_time = lifetime * SECOND
    elif code == _STATUS and row.status in (None, STATUSES[0]):
        row.status = STATUSES[int.from_bytes(value[:2])]
    elif code == _VENDOR_CLASS:
        row.client_software = text(value[6:][: int.from_bytes(value[4:6])]) or None
    elif code == _DNS_SERVERS:
        row.dns_servers = [ip_from_packed(address) for (address,) in struct.iter_unpack("16s", value)]
    elif code == _DOMAINS:
        row.domains = _names(value)
    elif code == _CLIENT_FQDN:
        row.client_fqdn = next(iter(_names(value[1:])), None)


def _names(encoded: bytes) -> list[str]:
    """Names are not compressed. An empty label ends each, unless it is a host's name without its domain."""
    names: list[list[bytes]] = [[]]
    for label in counted_strings(encoded):
        if label:
            names[-1].append(label)
        else:
            names.append([])
    return [text(b".".join(labels)) for labels in names if labels]


def _names_a_party(datagram: bytes) -> bool:
    try:
        options = dict(_options(_without_relays(datagram)[0], _HEADER_BYTES))
    except BAD_INPUT:
        return False
    return any(re.match(rb"\0[\x01-\x04]....", options.get(code, b""), re.DOTALL) for code in (_CLIENT_ID, _SERVER_ID))


_starts_message = signature(rb"[\x01-\x0b]...\0[\x01-\x7f]\0|[\x0c\x0d][\0-\x20].{32}\0", _names_a_party)

DHCPV6 = Protocol(Dhcpv6Parser, "udp", (546, 547), _starts_message, _starts_message)
