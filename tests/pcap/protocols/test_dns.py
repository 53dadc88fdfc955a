import pytest
from scapy.layers.dns import DNS, DNSRR, DNSRRDS, DNSRRMX, DNSRRNSEC, DNSRRRSIG, DNSRRSOA, DNSRRSRV

from tests.pcap.protocols.scripts import dns_lookup, dns_query, dns_reply
from tests.support.conversations import SECOND, START, STEP, client, converse, has, server


def test_a_query_and_its_reply_make_one_record():
    row = converse(53, dns_lookup(), "udp").only("dns")
    has(row, ts=START, proto="udp", trans_id=7, rtt=STEP, query="example.com", qtype_name="A", qclass_name="C_INTERNET")
    has(row, answers=["www.example.com", "1.2.3.4"], TTLs=[60 * SECOND, 5 * SECOND], rcode_name="NOERROR")
    has(row, RD=True, RA=True, AA=False, rejected=False)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (DNSRR(type="AAAA", rdata="2001:db8::1"), "2001:db8::1"),
        (DNSRR(type="TXT", rdata=[b"v=spf1", b"\xff"]), "TXT 6 v=spf1 TXT 1 \\xff"),
        (DNSRRMX(exchange="MX.example.com"), "mx.example.com"),
        (DNSRRSRV(target="dc.example.com"), "dc.example.com"),
        (DNSRRSOA(mname="ns.example.com"), "ns.example.com"),
        (DNSRRRSIG(typecovered=1, signersname="."), "RRSIG 1 <Root>"),
        (DNSRRNSEC(rrname="a.example", nextname="b.example"), "NSEC a.example b.example"),
        (DNSRRDS(algorithm=8, digesttype=2), "DS 8 2"),
        (DNSRR(type=999, rdata=b"x"), "<unknown type=999>"),
    ],
)
def test_answers(answer, expected):
    assert converse(53, [client(dns_query()), server(dns_reply(answer))], "udp").only("dns")["answers"] == [expected]


def test_replies_find_their_queries_by_id():
    queries = [client(dns_query(name, number=number)) for number, name in enumerate("abc")]
    heard = converse(53, [*queries, server(dns_reply(number=1, rcode=3))], "udp")
    assert sorted(heard.values("dns", "query", "rcode_name", "rejected")) == [
        ("a", None, False),
        ("b", "NXDOMAIN", True),
        ("c", None, False),
    ]


def test_an_mdns_announcement_is_named_by_its_answer():
    announcement = bytes(DNS(qr=1, qd=[], an=[DNSRR(rrname="printer.local", rdata="10.0.0.9")]))
    has(converse(5353, [client(announcement)], "udp").only("dns"), query="printer.local", answers=["10.0.0.9"])


def netbios_name(name, suffix):
    return "".join(chr(65 + half) for byte in name.ljust(15) + bytes([suffix]) for half in divmod(byte, 16))


def test_a_machines_own_netbios_name_is_logged_once():
    def claim(name, suffix=0, flags=0, opcode=5):
        owner = DNSRR(rrname=netbios_name(name, suffix), type=32, rdata=bytes([flags, 0, 10, 0, 0, 5]))
        return client(bytes(DNS(opcode=opcode, qd=[], ar=[owner])))

    others = [claim(b"WORKGROUP", flags=0x80), claim(b"ANN", suffix=3), claim(b"RELEASED", opcode=6)]
    heard = converse(137, [claim(b"DESK"), claim(b"DESK", suffix=0x20), *others], "udp")
    assert heard.values("netbios", "name", "address") == [("DESK", "10.0.0.5")]


def test_netbios_names_are_decoded():
    encoded = netbios_name(b"WORKGROUP", 0x1D)
    has(converse(137, [client(dns_query(encoded, 32))], "udp").only("dns"), query="WORKGROUP", qtype_name="NB")


@pytest.mark.parametrize(
    ("name", "weird"), [(b"\xc0\x0c", "DNS_compression_loop"), (b"\x01a" * 200 + b"\0", "DNS_NAME_too_long")]
)
def test_a_bad_name_costs_one_weird_record(name, weird):
    heard = converse(53, [client(dns_query()[:12] + name + b"\0\x01\0\x01"), *dns_lookup()], "udp")
    assert (heard.values("weird", "name"), heard.values("dns", "query")) == ([weird], ["example.com"])
