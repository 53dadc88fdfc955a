"""NTP's time messages. Its control and private modes have no record."""

import socket
import struct

from brimpy.pcap.protocols.core.conversation import Parser
from brimpy.pcap.protocols.core.detection import Protocol
from brimpy.pcap.protocols.core.flow import Flow
from brimpy.pcap.protocols.core.framing import text
from brimpy.pcap.protocols.core.logs import SECOND, Interval, Time, log

_MESSAGE = struct.Struct("!BBbbII4s4Q")
_LAST_TIME_MODE = 5
_LAST_NAMED_STRATUM = 1
_SECONDS_BEFORE_1970 = 2_208_988_800
_LONGEST_AUTHENTICATOR = 24


@log("ntp")
class Ntp:
    """A time message."""

    ts: Time
    flow: Flow
    version: int
    mode: int
    stratum: int
    poll: Interval
    precision: Interval
    root_delay: Interval
    root_disp: Interval
    ref_id: str
    ref_time: Time
    org_time: Time
    rec_time: Time
    xmt_time: Time
    num_exts: int


class NtpParser(Parser):
    service = "ntp"

    def data(self, from_client: bool, time: int, payload: bytes) -> None:
        version, mode = payload[0] >> 3 & 7, payload[0] & 7
        if 0 < mode <= _LAST_TIME_MODE:
            _, stratum, poll, precision, delay, dispersion, source, *stamps = _MESSAGE.unpack_from(payload)
            reference, origin, received, sent = (
                stamp and (stamp * SECOND >> 32) - _SECONDS_BEFORE_1970 * SECOND for stamp in stamps
            )
            row = Ntp(
                time,
                self.talk.flow,
                version,
                mode,
                stratum,
                int(2.0**poll * SECOND),
                int(2.0**precision * SECOND),
                delay * SECOND >> 16,
                dispersion * SECOND >> 16,
                text(source.rstrip(b"\0")) if stratum <= _LAST_NAMED_STRATUM else socket.inet_ntoa(source),
                reference,
                origin,
                received,
                sent,
                _count_extensions(payload),
            )
            self.talk.context.emit(row)
        self.talk.confirm(self.service)


def _count_extensions(message: bytes) -> int:
    count, at = 0, _MESSAGE.size
    while len(message) - at > _LONGEST_AUTHENTICATOR and (length := int.from_bytes(message[at + 2 : at + 4])):
        count, at = count + 1, at + length
    return count


NTP = Protocol(NtpParser, "udp", (123,))
