import random
import struct

import pytest

from brimpy.pcap.protocols import named
from tests.pcap.protocols.scripts import counted, dtls_handshake, tls_handshake
from tests.support.conversations import Listener, client, converse, flow

NOISE = random.Random(0).randbytes(200)
STUN = b"\0\x01\0\0\x21\x12\xa4\x42" + NOISE[:12]
IKE = NOISE[:8] + bytes(8) + b"\x21\x20\x22\x08" + bytes(4) + (68).to_bytes(4) + NOISE[:40]
RESET = b"\x38" + NOISE[:8]
RPC = NOISE[:4] + struct.pack("!5I", 0, 2, 100003, 3, 0)
XMPP = b"<?xml version='1.0'?><stream:stream to='a'>"


def rtp(sequence):
    return b"\x80\x08" + sequence.to_bytes(2) + NOISE[:100]


FIRST_MESSAGES = [
    ("tcp", "shell", b"Microsoft Windows [Version 10.0.19045]\r\n"),
    ("tcp", "tds", b"\x12\x01\0\x2f\0\0\x01\0\0\0\x1a\0\x06\x01\0\x20\0\x01"),
    ("tcp", "tds", b"\x01\x01\0\x18\0\0\x01\0" + "select 1".encode("utf-16-le")),
    ("tcp", "tns", b"\0\xd4\0\0\x01\0\0\0\x01\x3a\x01\x2c"),
    ("tcp", "mongodb", struct.pack("<5I", 20, 1, 0, 2013, 0)),
    ("tcp", "amqp", b"AMQP\0\0\x09\x01"),
    ("udp", "rdpeudp", b"\xff\xff\xff\xff\0\x40\x18\x01".ljust(1232, b"\0")),
    ("udp", "wireguard", b"\x01\0\0\0" + NOISE[:144]),
    ("udp", "wireguard", b"\x04\0\0\0" + NOISE[:4] + (5).to_bytes(8, "little") + NOISE[:96]),
    ("udp", "openvpn", RESET + bytes(5)),
    ("udp", "openvpn", RESET + NOISE[:20] + b"\0\0\0\x01" + NOISE[:4] + bytes(5)),
    ("tcp", "openvpn", counted(2, RESET + b"\0\0\0\x01\x65" + NOISE[:40])),
    ("udp", "openvpn", *(b"\x48\0\0\x01" + count.to_bytes(4) + NOISE[:60] for count in (700, 701))),
    ("udp", "ike", IKE),
    ("udp", "ike", bytes(4) + IKE),
    ("tcp", "pptp", b"\0\x9c\0\x01\x1a\x2b\x3c\x4d\0\x01"),
    ("udp", "stun", STUN),
    ("udp", "stun", b"\0\x01\0\0" + NOISE[:16]),
    ("tcp", "stun", counted(2, STUN)),
    ("udp", "rtp", rtp(7), rtp(8)),
    ("tcp", "rtsp", b"OPTIONS rtsp://a RTSP/1.0\r\n"),
    ("tcp", "xmpp", XMPP),
    ("tcp", "bittorrent", b"\x13BitTorrent protocol" + NOISE[:48]),
    ("udp", "bittorrent", b"d1:ad2:id20:" + NOISE[:20] + b"e1:q4:ping1:t2:aa1:y1:qe"),
    ("udp", "sunrpc", RPC),
    ("tcp", "sunrpc", b"\x80\0\0\x18" + RPC),
    ("tcp", "rsync", b"@RSYNCD: 31.0\n"),
    ("tcp", "git", b"0020git-upload-pack /a\0"),
    ("tcp", "adb", b"CNXN\x01\0\0\x01"),
    ("tcp", "bgp", b"\xff" * 16 + b"\0\x13\x04"),
    ("tcp", "enip", b"\x65\0\x04\0" + bytes(20) + b"\x01\0\0\0"),
    ("udp", "bacnet", b"\x81\x0b\0\x08\x01\0\x10\x08"),
    ("tcp", "iec104", b"\x68\x04\x07\0\0\0"),
    ("udp", "ws-discovery", b'<?xml version="1.0"?><s:Envelope xmlns:d="http://a/ws/2005/04/discovery">'),
    ("udp", "dropbox", b'{"host_int": 1, "version": [2, 0]}'),
    ("udp", "spotify", b"SpotUdp0" + NOISE[:36]),
]


@pytest.mark.parametrize("example", FIRST_MESSAGES, ids=lambda example: example[1])
def test_a_service_is_named_from_content(example):
    transport, service, *messages = example
    heard = converse(4444, list(map(client, messages)), transport)
    assert (heard.service, heard.logs) == (service, {})


def test_every_service_has_an_example():
    assert {protocol.parser.args[0] for protocol in named.PROTOCOLS} == {example[1] for example in FIRST_MESSAGES}


def test_a_name_does_not_hide_the_handshake_that_follows():
    assert converse(4444, [client(STUN)] * 20 + dtls_handshake(), "udp").service == "stun,dtls"
    assert converse(4444, [client(XMPP), client(b"<starttls/>"), *tls_handshake()[0]]).service == "xmpp,ssl"


@pytest.mark.parametrize(("port", "sequences"), [(4444, [7]), (4444, [7, 7]), (4444, [7, 900]), (123, [7, 8])])
def test_a_weak_signature_needs_a_sequel_and_a_free_port(port, sequences):
    assert converse(port, [client(rtp(number)) for number in sequences], "udp").service != "rtp"


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_noise_and_padding_have_no_service(transport):
    rng, listener = random.Random(1), Listener()
    payloads = [bytes([byte]) * size for byte in (0, 1, 32) for size in range(1, 200)]
    payloads += [rng.randbytes(rng.randint(1, 200)) for _ in range(5000)]
    assert {listener.hear(flow(4444, transport), [client(data)]).service for data in payloads} == {None}
