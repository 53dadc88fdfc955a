import base64
import gzip
import quopri
import random
import re
import zlib

import brotli
import pytest
import zstandard
from scapy.layers.inet import ICMP, IP, fragment

from brimpy.errors import BrimpyError, Cancelled
from brimpy.evidence.search import PayloadSearch, sought_of
from brimpy.ingest.captures.catalog import CaptureMoved
from brimpy.pcap import workers
from brimpy.pcap.searching import patterns, scanning, selecting
from brimpy.pcap.searching.occurrences import MOST_MATCHES
from brimpy.runtime.progress import Monitor
from tests.pcap.protocols.login_scripts import tftp_blocks, tftp_request
from tests.support.captures import CLIENT, ETHERNET, SERVER, Talk, dicts, pcap, starting, udp, web_exchange
from tests.support.conversations import server
from tests.support.encapsulations import TUNNELS
from tests.support.importing import import_paths
from tests.support.lakes import POOL
from tests.support.planted import PROSE, WORD, response, segments

NEEDLE = WORD.encode()


@pytest.fixture
def searched(lake, saved):
    """Imports each list of packets as a file, and gives the function that searches them."""

    def load(*files):
        for packets in files:
            import_paths(lake, POOL, [saved(pcap(packets))], ["builtin"])

        def search(pattern=WORD, kind="text", where=None, monitor=None):
            searching = PayloadSearch(lake, POOL, sought_of(pattern, kind), where and lake.query(where, POOL))
            hits = dicts(searching.records(monitor))
            search.coverage = searching.coverage
            return sorted(hits, key=lambda hit: hit["id"]["orig_p"])

        return search

    return load


def facts(hits, *names):
    return [tuple(hit[name] for name in names) for hit in hits]


def test_a_hit_says_which_flow_matches_and_where(searched, lake, both_ways):
    body = b"one two " + NEEDLE + b" three\r\n" + NEEDLE.upper()
    (hit,) = searched([*web_exchange(body), *web_exchange(client_port=40001)])()
    (conn,) = dicts(lake.query('_path=="conn" id.orig_p==40000', POOL))
    (file,) = dicts(lake.query('_path=="files" id.orig_p==40000', POOL))
    head = f"HTTP/1.1 200 OK..Content-Length: {len(body)}...."
    assert hit == {
        "_path": "payload",
        **{name: conn[name] for name in ("ts", "uid", "id", "service")},
        "matches": 2,
        "rules": None,
        "text": f"{head}one two {WORD} three..{WORD.upper()}",
        "direction": "resp",
        "layer": "stream",
        "stream_id": None,
        "offset": len(head) + 8,
        "length": len(WORD),
        "fuid": file["fuid"],
        "filename": None,
    }


def test_a_word_is_found_across_segments_in_any_order_and_batch(searched, batch_bytes, both_ways):
    batch_bytes(400)
    packets = []
    for cut in range(1, len(NEEDLE)):
        talk = Talk(client_port=40000 + cut)
        opening = [*talk.open(), *(talk.client("A", bytes(100)) for _ in range(6))]
        halves = [talk.client("A", NEEDLE[:cut]), talk.client("A", NEEDLE[cut:])]
        packets += [*opening, *(halves[::-1] if cut % 2 else halves), halves[0], *talk.close()]
    packets += segments(Talk(client_port=41000), bytes(600) + NEEDLE, 1)
    assert facts(searched(packets)(), "matches", "direction", "offset") == [(1, "orig", 600)] * len(NEEDLE)


def test_a_word_is_not_found_across_a_gap_nor_between_directions(searched):
    gapped, turning, later = Talk(), Talk(client_port=40001), Talk(client_port=40002)
    packets = [gapped.client("A", NEEDLE[:4]), gapped.client("A", NEEDLE[4:], at=14)]
    packets += [turning.client("A", NEEDLE[:4]), turning.server("A", NEEDLE[4:])]
    packets += [later.client("A", b"ab"), later.client("A", NEEDLE, at=12)]
    assert [(hit["id"]["orig_p"], hit["offset"]) for hit in searched(packets)()] == [(40002, 12)]


def test_fragments_tunnels_and_icmp_are_searched_and_only_the_innermost_flow_matches(searched, both_ways):
    inner = fragment(udp(bytes(1388) + NEEDLE), 1400)
    packets = [ETHERNET / TUNNELS["vxlan"][1](bytes(packet)) for packet in [*inner, udp(NEEDLE, source_port=40001)]]
    packets.append(ETHERNET / IP(src=CLIENT, dst=SERVER) / ICMP() / (b"ping " + NEEDLE))
    hits = searched(packets)()
    assert [(hit["id"]["orig_p"], hit["offset"]) for hit in hits] == [(8, 5), (40000, 1388), (40001, 0)]


def test_a_word_is_found_across_the_files_of_a_set_and_a_lost_file_is_named(searched, tmp_path):
    timed = list(enumerate(segments(Talk(), b"ab" + NEEDLE, 6)))
    search = searched(timed[1:], timed[:1], starting(900, web_exchange(NEEDLE, 40001)))
    assert facts(search(), "matches") == [(1,), (1,)]
    assert facts(search(where="id.orig_p==40000"), "offset") == [(2,)]
    (tmp_path / "2.pcap").unlink()
    assert facts(search(), "offset") == [(2,)]
    assert re.fullmatch(r"Not searched: the capture \S+2\.pcap is no longer there.*", *search.coverage.warnings)
    with pytest.raises(CaptureMoved):
        search(where="id.orig_p==40001")
    for name in ("0.pcap", "1.pcap"):
        (tmp_path / name).unlink()
    with pytest.raises(CaptureMoved):
        search()


def chunked(body, size):
    chunks = [body[at : at + size] for at in range(0, len(body), size)]
    return b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])


def letter(encoding, body):
    head = b"Content-Type: text/plain; name=note.txt\r\nContent-Transfer-Encoding: %b\r\n\r\n" % encoding
    steps = [b"220 mail ESMTP\r\n", b"EHLO me\r\n", b"250 ok\r\n", b"MAIL FROM:<a@b>\r\n", b"250 ok\r\n", b"DATA\r\n"]
    steps += [b"354 go\r\n", head + body + b"\r\n.\r\n", b"250 ok\r\n"]
    talk = Talk(25)
    return [*talk.open(), *((talk.client if at % 2 else talk.server)("A", data) for at, data in enumerate(steps))]


def websocket(*messages):
    return websocket_frames(*((0x81, each) for each in messages))


def deflated_websocket():
    """The second message is split around a ping, and has the needle only as a reference to the first."""
    deflater = zlib.compressobj(wbits=-15, strategy=zlib.Z_FIXED)
    first, second = ((deflater.compress(NEEDLE) + deflater.flush(zlib.Z_SYNC_FLUSH))[:-4] for _ in range(2))
    last = zlib.compress(NEEDLE * 2, wbits=-15) + b"\0"
    frames = (0xC1, first), (0x41, second[:2]), (0x89, b"ping"), (0x80, second[2:]), (0x81, NEEDLE), (0xC1, last)
    return websocket_frames(*frames, (0xC1, first))


def websocket_frames(*frames):
    talk, upgrade = Talk(80), b"Upgrade: websocket\r\n\r\n"
    packets = [talk.client("A", b"GET /%b HTTP/1.1\r\n%b" % (NEEDLE, upgrade))]
    packets.append(talk.server("A", b"HTTP/1.1 101 Switching\r\n" + upgrade))
    masked = (bytes([start, 0x80 | len(each), 7, 7, 7, 7, *(byte ^ 7 for byte in each)]) for start, each in frames)
    return [*packets, *(talk.client("A", frame) for frame in masked)]


BODY = PROSE + NEEDLE + PROSE
SPLIT = NEEDLE[:3] + b"=\r\n" + NEEDLE[3:]
CHUNKED = b"Transfer-Encoding: chunked"
WRAPPED = {
    "gzip": (response(gzip.compress(BODY), b"Content-Encoding: gzip"), "file", 1),
    "brotli": (response(brotli.compress(BODY), b"content-encoding: br"), "file", 1),
    "zstd": (response(zstandard.compress(NEEDLE * 2 + bytes(900)), b"CONTENT-ENCODING: zstd"), "stream", 2),
    "stored": (response(gzip.compress(BODY, 0), b"Content-Encoding: gzip"), "stream", 1),
    "header too": (response(gzip.compress(BODY), b"Content-Encoding: gzip\r\nX-Note: " + NEEDLE), "stream", 2),
    "deflated websocket": (deflated_websocket(), "stream", 7),
    "tiny chunks": (response(chunked(BODY, 3), CHUNKED), "file", 1),
    "a chunk each": (response(chunked(NEEDLE * 3, len(NEEDLE)), CHUNKED), "stream", 3),
    "one split": (response(chunked(BODY * 2, len(PROSE) + 2), CHUNKED), "file", 2),
    "all of a body": (response(NEEDLE), "stream", 1),
    "base64": (letter(b"base64", base64.encodebytes(BODY)), "file", 1),
    "soft break": (letter(b"quoted-printable", b"a " + SPLIT), "file", 1),
    "quoted": (letter(b"quoted-printable", quopri.encodestring(f"é {WORD} é={WORD}".encode())), "stream", 2),
    "websocket": (websocket(NEEDLE, *[bytes(99)] * 20, NEEDLE[:4], NEEDLE[4:]), "stream", 3),
}


@pytest.mark.parametrize(("packets", "layer", "matches"), WRAPPED.values(), ids=WRAPPED)
def test_wrapped_content_is_searched_and_each_occurrence_counts_once(searched, packets, layer, matches):
    search = searched(packets)
    assert (
        facts(search(), "layer", "matches") == facts(search(WORD, "regexp"), "layer", "matches") == [(layer, matches)]
    )


def test_a_word_is_found_across_the_blocks_of_a_file(searched):
    request = [ETHERNET / udp(tftp_request()[1], 69)]
    steps = tftp_blocks(bytes(508) + NEEDLE, server)
    blocks = [ETHERNET / udp(data, 50000, reply=not from_client) for from_client, data in steps]
    assert facts(searched([*request, *blocks])(), "layer", "offset") == [("file", 508)]


@pytest.mark.parametrize("word", [WORD, "Пароль-Ünï", "κωδικός", "密码", "a😀"])
def test_text_matches_in_any_case_as_utf8_and_utf16(searched, word):
    encodings = ("utf-8", "utf-16-le", "utf-16-be")
    texts = [b"x" + f"so {word.upper()} it is".encode(encoding) for encoding in encodings]
    hits = searched([ETHERNET / udp(text, source_port=40000 + at) for at, text in enumerate(texts)])(word.lower())
    assert facts(hits, "matches", "offset") == [(1, 4), (1, 7), (1, 7)]
    assert all(f"so {word.upper()} it is" in hit["text"] for hit in hits[: 1 if word in "密码 a😀" else 3])


def test_hex_and_regular_expressions_match_bytes(searched):
    search = searched(segments(Talk(), b"id=12 \xff\x00\n\x01 <a><b> ID=345", 5))
    cases = {("FF 00 ?? 01", "hex"): (1, 6, 4), (r"\xff\x00", "hex"): (1, 6, 2), (r"\xff.", "regexp"): (1, 6, 2)}
    cases |= {(r"(?i)id=\d+", "regexp"): (2, 0, 5), ("<.*?>", "regexp"): (2, 11, 3), (r"\d+$", "regexp"): (1, 21, 3)}
    assert {case: facts(search(*case), "matches", "offset", "length")[0] for case in cases} == cases
    assert search("69 64 3d 33", "hex") == search("^ID", "regexp") == search("(x+x+)+y", "regexp") == []


@pytest.mark.parametrize(
    ("pattern", "kind", "message"),
    [
        ("", "text", "nothing to search for"),
        ("a" * 2000, "text", "at most 1,024"),
        ("\udcff", "text", "give such bytes as hex"),
        ("abc", "hex", "two digits for each byte"),
        ("(a", "regexp", "bad regular expression"),
        ("a*", "regexp", "would match everywhere"),
        ("a", "glob", "not a kind of pattern"),
        ("rule a { condition: b }", "yara", "unknown identifier `b` on line 1"),
        ('include "a.yar" rule a { condition: true }', "yara", "include"),
        ("missing.yar", "yara", "cannot be read"),
    ],
)
def test_a_bad_pattern_is_refused_at_once(lake, pattern, kind, message):
    with pytest.raises(BrimpyError, match=message):
        PayloadSearch(lake, POOL, sought_of(pattern, kind))


def test_yara_rules_see_each_file_whole_and_may_include_others_beside_their_file(searched, tmp_path):
    program = b"MZ" + PROSE + NEEDLE + PROSE * 20 + b"omega"
    search = searched([*response(gzip.compress(program), b"Content-Encoding: gzip"), *web_exchange(NEEDLE, 40001)])
    (tmp_path / "size.yar").write_text(f"rule sized {{ condition: filesize == {len(program)} }}")
    both = f'rule both {{ strings: $a = "{WORD}" $b = "omega" condition: $a and $b and uint8(0) == 77 }}'
    (tmp_path / "all.yar").write_text(f'include "size.yar" {both}')
    assert facts(search(tmp_path / "all.yar", "yara"), "rules", "layer") == [(["both", "sized"], "file")]
    hits = search(f'rule word {{ strings: $a = "{WORD}" condition: $a }}', "yara")
    assert facts(hits, "matches", "layer") == [(1, "file"), (1, "stream")]


@pytest.mark.parametrize("kind", ["text", "regexp", "yara"])
def test_windows_and_portions_of_any_size_give_the_same_matches(searched, monkeypatch, batch_bytes, kind):
    batch_bytes(20_000)
    chance = random.Random(0)
    data = bytes(30_000) + b"".join(chance.choice([NEEDLE, NEEDLE[:-1], bytes(300)]) for _ in range(500))
    search = searched(segments(Talk(), data, 1400))
    pattern = f'rule a {{ strings: $a = "{WORD}" condition: $a }}' if kind == "yara" else WORD
    monkeypatch.setattr(patterns.Pattern, "window", 5000)
    monkeypatch.setattr(scanning, "MOST_HELD_BYTES", 9000)
    monkeypatch.setattr(selecting, "BATCH_BYTES", 7000)
    assert facts(search(pattern, kind), "matches", "offset") == [(data.count(NEEDLE), data.index(NEEDLE))]


def test_the_count_stops_at_its_limit(searched):
    assert facts(searched(web_exchange(b"z" * 3 * MOST_MATCHES))("z"), "matches") == [(MOST_MATCHES,)]


def test_a_query_narrows_the_flows_and_encrypted_ones_are_counted(searched):
    locked = Talk(443, 40002)
    packets = [
        *web_exchange(NEEDLE),
        *web_exchange(NEEDLE, 40001),
        locked.client("A", b"\x17\x03\x03\0\x20" + bytes(32)),
    ]
    search = searched(packets)
    assert len(search()) == 2
    assert search.coverage.summary == "2 of 3 flows match."
    assert search.coverage.warnings == ["1 flow was encrypted and could not be read."]
    assert [hit["id"]["orig_p"] for hit in search(where='_path=="http" id.orig_p==40001')] == [40001]
    assert (search.coverage.summary, search.coverage.warnings) == ("1 of 1 flow matches.", [])
    assert (search(where="id.orig_p==1"), search.coverage.flows) == ([], 0)


def test_flows_that_use_the_same_ports_in_turn_stay_apart(searched):
    packets = [(seconds, ETHERNET / udp(data)) for seconds, data in [(0, NEEDLE), (500, b"no"), (1000, NEEDLE * 2)]]
    search = searched(packets)
    assert sorted(facts(search(), "matches")) == sorted(facts(search(where='_path=="conn"'), "matches")) == [(1,), (2,)]


def test_workers_find_the_same_and_a_search_reports_progress_and_can_be_cancelled(searched, monkeypatch):
    search = searched([packet for port in range(40000, 40004) for packet in web_exchange(NEEDLE, port)])
    alone, progress = search(), []
    monkeypatch.setattr(workers, "WORKERS_FROM", 1)
    assert search(monitor=Monitor(listener=progress.append)) == alone
    assert progress[-1].done == progress[-1].total > 0
    monitor = Monitor(listener=lambda progress: progress.total and monitor.cancellation.set())
    with pytest.raises(Cancelled):
        search(monitor=monitor)
