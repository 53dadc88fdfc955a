"""The protocols that have no log. Each is known by its content alone, and gives a conn record its `service`."""

from collections.abc import Callable
from typing import Literal

from brimpy.pcap.protocols.core.detection import service_only, signature

_LONGEST_SKIP = 16
"""How far a counter may jump between two packets of one sender, where some were lost."""


def _length_at(
    start: int, end: int, uncounted: int = 0, order: Literal["big", "little"] = "big"
) -> Callable[[bytes], bool]:
    """A check that a field gives the message's length, less some bytes of header."""
    return lambda message: int.from_bytes(message[start:end], order) + uncounted == len(message)


def _counts_up(constant: slice, counter: slice) -> Callable[[bytes, bytes], bool]:
    def follows(first: bytes, second: bytes) -> bool:
        step = int.from_bytes(second[counter]) - int.from_bytes(first[counter])
        return first[constant] == second[constant] and 0 < step <= _LONGEST_SKIP

    return follows


# The first message of each side is a hard reset, which is bare, signed (tls-auth) or encrypted (tls-crypt).
_OPENVPN_RESET = (
    rb"[\x38\x40\x50].{8}(?:\0\0\0\0\0\Z|\x01\0\0\0\0.{8}\0\0\0\0\Z|[\0\x0f]\0\0[\x01-\x10][\x40-\x7f].{40}"
    rb"|(?:.{16}|.{20}|.{28}|.{32}|.{48}|.{64})[\0\x0f]\0\0[\x01-\x10]....(?:\0|\x01\0\0\0\0.{8})\0\0\0\0\Z)"
)
_WIREGUARD = (
    rb"\x01\0\0\0.{144}\Z|\x02\0\0\0.{88}\Z|\x03\0\0\0.{60}\Z|\x04\0\0\0(?!\0\0\0\0).{8}\0\0\0\0(?>(?:.{16})+)\Z"
)
_WIREGUARD_FULL = rb"\x04\0\0\0.{8}\0\0\0\0.{1200}"
"""A packet as large as the tunnel allows is not padded."""
_IKE = rb".{17}(?:\x10[\x01-\x06\x20-\x22\xf3]|\x20[\x22-\x2c]).{9}"
_STUN = rb"[\0\x01\x08\x09]...\x21\x12\xa4\x42"
_FIRST_STUN = rb"[\0\x01][\x01\x02\x11\x12]\0.(?!\0\0\0\0).{16}(?:\Z|[\0\x01\x80].\0)"
"""RFC 3489's, which has no magic number."""
_RPC_CALL = rb"....\0\0\0\0\0\0\0\x02\0[\x01-\x06]..\0\0\0[\x01-\x04]"
_ENIP = rb"[\x04\x63-\x66\x6f\x70]\0.[\0-\x0f]....\0\0\0\0.{8}\0\0\0\0"
_SHELL = (
    rb"Microsoft Windows (?:XP |2000 )?\[Ver|Windows PowerShell(?:\r?\nCopyright| running as)"
    rb"|(?:PS )?[A-Z]:\\[ -~]{0,200}> ?\Z"
    rb"|uid=\d++\([\w.-]++\) gid=\d"
    rb"|(?:/bin/|/usr/bin/)?(?:ba|da)?sh: (?:\d: )?(?:no job control|can't access tty|cannot set term)"
    rb"|[a-z][\w.-]{0,31}@[\w.-]{1,63}:[~/][ -~]{0,200}[$#] \Z"
)
"""The banner, the prompt or a first answer of a command shell that is tied straight to a connection."""

PROTOCOLS = (
    # Databases and queues
    service_only(
        "tds",
        "tcp",
        # The pre-login, the logins of versions 7 and 5, and a batch or call with a transaction header or without.
        client=signature(
            rb"\x12[\0\x01]......\0\0.\0\x06|\x10\x01..\0\0.\0..\0\0...[\x70-\x74]|\x02\0\x02\0\0\0[\0\x01]\0[ -~]"
            rb"|[\x01\x03\x0e][\0\x01\x08\x09\x10\x11]......\x16\0\0\0\x12\0\0\0\x02\0"
            rb"|(?:\x01[\0\x01\x09]....\x01\0|\x03[\0\x01\x09]....\x01\0.\0)(?:[\t-~]\0){6}"
        ),
        server=signature(rb"\x04\x01....\x01\0[\0\x81\xaa\xab\xe3\xfd-\xff]", _length_at(2, 4)),
    ),
    service_only("tns", "tcp", signature(rb"..\0\0\x01...\x01[\x2c-\x40]\x01[\x2c-\x40]")),
    service_only(
        "mongodb", "tcp", signature(rb"...\0....\0\0\0\0[\xd4\xdd]\x07\0\0", _length_at(0, 4, order="little"))
    ),
    service_only("amqp", "tcp", signature(rb"AMQP[\0-\x03][\0\x01]")),
    # Virtual private networks
    service_only("wireguard", "udp", signature(_WIREGUARD + b"|" + _WIREGUARD_FULL)),
    service_only("openvpn", "udp", signature(_OPENVPN_RESET)),
    service_only("openvpn", "tcp", signature(b".." + _OPENVPN_RESET, _length_at(0, 2, 2))),
    service_only("ike", "udp", signature(_IKE, _length_at(24, 28))),
    service_only("ike", "udp", signature(rb"\0\0\0\0" + _IKE, _length_at(28, 32, 4))),
    service_only("pptp", "tcp", signature(rb"\0.\0\x01\x1a\x2b\x3c\x4d")),
    # Calls, streams and chat
    service_only("stun", "udp", signature(_STUN), precedes_others=True),
    service_only("stun", "udp", signature(_FIRST_STUN, _length_at(2, 4, 20))),
    service_only("stun", "tcp", signature(rb"(?:\0.)?" + _STUN), precedes_others=True),
    service_only(
        "rtsp", "tcp", signature(rb"[A-Z_]{4,13} \S++ RTSP/[12]\.0\r?\n"), signature(rb"RTSP/[12]\.0 \d\d\d ")
    ),
    service_only("xmpp", "tcp", signature(rb"(?:<\?xml [^>]*+>\s*+)?<stream:stream "), precedes_others=True),
    # Files and programs
    # The SYN of Remote Desktop's UDP transport acknowledges nothing, and is padded to the size of its largest datagram.
    service_only("rdpeudp", "udp", signature(rb"\xff\xff\xff\xff..[\0-\x1f]\x01.{1124,1224}\Z")),
    service_only("bittorrent", "tcp", signature(rb"\x13BitTorrent protocol")),
    service_only(
        "bittorrent",
        "udp",
        # The DHT, a tracker, local discovery, and uTP's SYN or the handshake after it.
        signature(
            rb"d(?:1:[ar]d|2:ip(?:6|18):).{0,64}?2:id20:|\0\0\x04\x17\x27\x10\x19\x80\0\0\0\0|BT-SEARCH \* "
            rb"|\x41(?:\0.{6}\0\0\0\0.{8}|\x02.{18}\0\x08.{8})\Z|\x01\0.{18}\x13BitTorrent protocol"
        ),
    ),
    service_only("sunrpc", "tcp", signature(rb"[\0\x80]..." + _RPC_CALL)),
    service_only("sunrpc", "udp", signature(_RPC_CALL)),
    service_only("rsync", "tcp", signature(rb"@RSYNCD: \d")),
    service_only("git", "tcp", signature(rb"[0-9a-f]{4}git-(?:upload|receive)-(?:pack|archive) ")),
    service_only("adb", "tcp", signature(rb"CNXN.\0\0\x01")),
    service_only("shell", "tcp", signature(_SHELL), signature(_SHELL)),
    # Routing, industry and discovery
    service_only("bgp", "tcp", signature(rb"\xff{16}[\0-\x10].[\x01-\x05]")),
    service_only("enip", "tcp", signature(_ENIP, _length_at(2, 4, 24, "little"))),
    service_only("enip", "udp", signature(_ENIP, _length_at(2, 4, 24, "little"))),
    service_only("bacnet", "udp", signature(rb"\x81[\0-\x0c][\0-\x05]...", _length_at(2, 4))),
    service_only("iec104", "tcp", signature(rb"\x68\x04[\x07\x0b\x43\x83]\0\0\0")),
    service_only(
        "ws-discovery", "udp", signature(rb"<(?:\?xml|\w++:Envelope) .{0,2000}?/(?:ws/2005/04|ws-dd/ns)/discovery")
    ),
    service_only("dropbox", "udp", signature(rb'\{"(?:host_int": ?\d|version": ?\[[^}]*?"host_int")')),
    service_only("spotify", "udp", signature(rb"SpotUdp0")),
    # These have too little structure for one packet to tell, so they are tried last and take two that agree.
    service_only(
        "openvpn", "udp", signature(rb"[\x48-\x4f]\0\0.[\0-\x0f].{19}"), follows=_counts_up(slice(4), slice(4, 8))
    ),
    service_only(
        "rtp",
        "udp",
        signature(rb"[\x80-\x83\x90\xa0\xb0][\0-\x22\x60-\xa2\xe0-\xff].{10}"),
        follows=_counts_up(slice(8, 12), slice(2, 4)),
    ),
)
