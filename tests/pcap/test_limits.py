"""The limits that the manual states for captures, at their real sizes."""

import struct

import pytest
from scapy.layers.inet import fragment

from tests.support.caps import MEBIBYTE
from tests.support.captures import ETHERNET, enhanced, interface, logs, pcap, pcapng, udp

PACKET = bytes(ETHERNET / udp())


@pytest.mark.parametrize(
    "content",
    [
        pcap([PACKET]) + struct.pack("<4I", 1, 0, 16 * MEBIBYTE + 1, 16 * MEBIBYTE + 1) + bytes(16 * MEBIBYTE + 1),
        pcapng([PACKET]) + interface() * 4096 + enhanced(1, PACKET),
    ],
    ids=["frame", "interfaces"],
)
def test_a_file_counts_as_damaged_from_where_it_passes_a_limit(saved, content):
    messages = []
    (conn,) = logs(saved(content), "conn", messages)
    assert conn["orig_pkts"] == 1
    assert "damaged" in messages[0]


def test_the_oldest_fragments_are_let_go(saved):
    first, last = (bytes(ETHERNET / piece) for piece in fragment(udp(bytes(64100)), 64000))
    count = 64 * MEBIBYTE // 64000 + 10

    def numbered(frame, number):
        return frame[:18] + number.to_bytes(2) + frame[20:]

    packets = [*(numbered(first, number) for number in range(count)), numbered(last, count - 1), numbered(last, 0)]
    (conn,) = logs(saved(pcap(packets)), "conn")
    assert conn["orig_pkts"] == 1


def test_one_kind_of_malformed_packet_is_logged_only_so_often(saved):
    messages = []
    assert len(logs(saved(pcap([PACKET[:20]] * 1100)), "weird", messages)) == 1000
    assert "1,100" in messages[0]
