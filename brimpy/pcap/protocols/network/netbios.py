"""NetBIOS names, and the addresses that claim them. The messages themselves have DNS's form."""

import re
import struct

from brimpy.model.addresses import ip_from_packed
from brimpy.pcap.protocols.core.conversation import Conversation
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.logs import Addr, Time, log

MAX_CLAIMS_PER_FLOW = 1000

_ENCODED = re.compile("[a-p]{32}")
_DIGITS = str.maketrans("abcdefghijklmnop", "0123456789abcdef")
_NAME = re.compile(rb"[\0-\x02 -~]{0,15}")
_MACHINE_SUFFIXES = ("aa", "ca")
"""The encoded last byte of a workstation's name and of a file server's."""
_OWNER = struct.Struct("!H4s")
_GROUP = 0x8000


@log("netbios")
class Netbios:
    """A machine's name and the address that it claims in a flow. Zeek has no such log."""

    ts: Time
    flow: Flow
    name: str
    address: Addr


def decode_name(encoded: str) -> str:
    """Undo the encoding of each half byte as a letter. The sixteenth byte, which names a service, is dropped."""
    if not _ENCODED.fullmatch(encoded):
        return encoded
    name = _NAME.match(bytes.fromhex(encoded.translate(_DIGITS)))
    return (name and name[0].rstrip(b" \0").decode()) or encoded


class Claims:
    """Logs each machine's name and address once in a flow."""

    def __init__(self, talk: Conversation) -> None:
        self._talk = talk
        self._seen: set[tuple[str, bytes]] = set()

    def note(self, time: int, encoded: str, owners: bytes) -> None:
        """Take the name and the data of an NB record."""
        name = decode_name(encoded)
        if name == encoded or not encoded.endswith(_MACHINE_SUFFIXES):
            return
        for flags, address in _OWNER.iter_unpack(owners):
            if not flags & _GROUP and (name, address) not in self._seen and len(self._seen) < MAX_CLAIMS_PER_FLOW:
                self._seen.add((name, address))
                self._talk.context.emit(Netbios(time, self._talk.flow, name, ip_from_packed(address)))
