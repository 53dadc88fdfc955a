"""NetBIOS datagrams (RFC 1002), and in them the announcements by which hosts get into the network list (MS-BRWS)."""

import re
import struct

from brimpy.model.addresses import ip_from_packed
from brimpy.pcap.protocols.core.conversation import Conversation, Parser
from brimpy.pcap.protocols.core.detection import Protocol, signature
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logs import Addr, Time, log
from brimpy.pcap.protocols.network.netbios import Claims, decode_name

ROLES = {
    0x00000001: "workstation",
    0x00000002: "server",
    0x00000004: "SQL server",
    0x00000008: "domain controller",
    0x00000010: "backup domain controller",
    0x00000020: "time source",
    0x00000200: "print server",
    0x00000800: "Unix",
    0x00040000: "master browser",
    0x02000000: "terminal server",
}

_NAME = rb"\x20([A-P]{32})[^\0]*+\0"
_DATAGRAM = rb"[\x10-\x12][\0-\x0f]..(....).{6}" + _NAME + _NAME
_HEADER = re.compile(_DATAGRAM, re.DOTALL)
_MAILSLOT = re.compile(rb"\\MAILSLOT\\(?:BROWSE|LANMAN)\0")
_DATA_OFFSET = struct.Struct("<57xH")
_ANNOUNCEMENT = struct.Struct("<B5x16sBBI4x")
_HOST_ANNOUNCEMENT, _LOCAL_MASTER_ANNOUNCEMENT = b"\x01", b"\x0f"
_UNIQUE_NAME = b"\0\0"


@log("browser")
class Browser:
    """An announcement to the Windows network list. Zeek has no such log."""

    ts: Time
    flow: Flow
    name: str
    address: Addr
    workgroup: str
    os_version: str
    roles: list[str]
    comment: str | None


class DatagramParser(Parser):
    service = "netbios"

    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._claims = Claims(talk)

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        header = _HEADER.match(payload)
        if not header:
            return
        self.talk.confirm(self.service)
        address, sender, receiver = header.groups()
        self._claims.note(time, sender.decode().lower(), _UNIQUE_NAME + address)
        transaction = payload[header.end() :]
        if not _MAILSLOT.search(transaction):
            return
        frame = transaction[_DATA_OFFSET.unpack_from(transaction)[0] :]
        if frame.startswith((_HOST_ANNOUNCEMENT, _LOCAL_MASTER_ANNOUNCEMENT)):
            _, name, major, minor, roles = _ANNOUNCEMENT.unpack_from(frame)
            row = Browser(
                ts=time,
                flow=self.talk.flow,
                name=_terminated(name),
                address=ip_from_packed(address),
                workgroup=decode_name(receiver.decode().lower()),
                os_version=f"{major}.{minor}",
                roles=[role for bit, role in ROLES.items() if roles & bit],
                comment=_terminated(frame[_ANNOUNCEMENT.size :]) or None,
            )
            self.talk.context.emit(row)


def _terminated(data: bytes) -> str:
    return text(data.partition(b"\0")[0]).rstrip()


NETBIOS_DATAGRAM = Protocol(DatagramParser, "udp", client=signature(_DATAGRAM))
