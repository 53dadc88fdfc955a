import gzip
import hashlib
import zlib

import pytest

from brimpy.pcap.protocols.content.headers import MAX_HEAD_BYTES
from brimpy.pcap.protocols.content.inflation import INFLATION_ALLOWANCE, MAX_INFLATION_RATIO
from brimpy.pcap.protocols.content.media_types import media_type
from brimpy.pcap.protocols.content.mime import MAX_DEPTH, MAX_PARTS
from brimpy.pcap.protocols.core.conversation import MAX_LAYERS
from tests.pcap.protocols.scripts import PROGRAM, UPGRADE, browsing, get, response, ssh_handshake, tls_handshake
from tests.support.conversations import START, STEP, Listener, client, converse, flow, has, in_segments, server


def test_pipelined_requests_an_upload_and_their_files():
    heard = converse(80, browsing())
    first, second, upload = heard.logs["http"]
    has(first, ts=START, trans_depth=1, method="GET", host="example.com", uri="/a b", user_agent="curl", version="1.1")
    has(first, referrer="http://r/", response_body_len=len(PROGRAM), resp_mime_types=["application/x-dosexec"])
    has(second, uri="/second", status_code=404, status_msg="Gone", resp_fuids=None)
    has(upload, status_code=200, info_code=100, orig_filenames=["a b.exe"], resp_mime_types=["text/html"])
    assert [heard.saved[fuid] for fuid in first["resp_fuids"] + upload["orig_fuids"]] == [PROGRAM, b"hello", PROGRAM]
    hashes = {name: hashlib.new(name, PROGRAM).hexdigest() for name in ("md5", "sha1", "sha256")}
    has(heard.logs["files"][0], source="HTTP", is_orig=False, seen_bytes=len(PROGRAM), total_bytes=None, **hashes)


def test_credentials_give_the_user_but_never_the_password():
    headers = "Authorization: Basic YW5uOnNlY3JldA==\r\nVia: 1.1 gate\r\nX-Forwarded-For: 10.0.0.1\r\n"
    row = converse(80, [client(get(headers=headers))]).only("http")
    has(row, username="ann", password=None, proxied=["VIA -> 1.1 gate", "X-FORWARDED-FOR -> 10.0.0.1"])


def test_responses_without_a_body_or_a_length():
    steps = [
        client(get("/1").replace(b"GET", b"HEAD") + get("/2") + get("/3")),
        server(response(b"12345")[:-5] + response(b"12345", status="304 Same")[:-5] + b"HTTP/1.0 200 OK\n\nuntil"),
        server(b" the end"),
    ]
    assert converse(80, steps).values("http", "uri", "response_body_len") == [("/1", 0), ("/2", 0), ("/3", 13)]


def test_an_answer_before_the_upload_ends_makes_one_record():
    steps = [client(b"PUT / HTTP/1.1\r\nContent-Length: 4\r\n\r\nab"), server(response(status="413 No")), client(b"cd")]
    has(converse(80, steps).only("http"), status_code=413, request_body_len=4)


@pytest.mark.parametrize(("port", "segments"), [(80, 100), (4444, 3)])
def test_a_connection_is_joined_midstream(port, segments):
    heard = converse(port, [*[server(PROGRAM)] * segments, client(get("/next")), server(response(b"ok"))])
    assert (heard.values("http", "uri", "status_code"), heard.logs["weird"]) == ([("/next", 200)], [])


def test_a_gap_in_a_body_is_counted_and_leaves_no_hash():
    reply = response(PROGRAM)
    heard = converse(80, [client(get()), server(reply[:100]), server(50), server(reply[150:])])
    has(heard.only("http"), response_body_len=len(PROGRAM))
    has(heard.only("files"), seen_bytes=len(PROGRAM) - 50, missing_bytes=50, md5=None)
    assert heard.saved[heard.only("files")["fuid"]][200:] == PROGRAM[200:]


def test_a_lost_response_is_not_given_to_another_request():
    steps = [client(get("/lost")), server(500), client(get("/seen")), server(response(status="404 No"))]
    assert converse(80, steps).values("http", "uri", "status_code") == [("/lost", None), ("/seen", 404)]


def test_a_request_cut_by_the_snap_length_is_logged():
    has(converse(80, [client(get("/cut", "Cookie: long\r\n")[:-8]), client(8)]).only("http"), host="example.com")


def test_ranges_of_one_resource_make_one_file():
    steps = []
    for start, end in ((2000, len(PROGRAM)), (0, 2500)):
        header = f"Content-Range: bytes {start}-{end - 1}/{len(PROGRAM)}\r\n"
        steps += [client(get()), server(response(PROGRAM[start:end], header, "206 Partial"))]
    heard = converse(80, steps)
    has(heard.only("files"), total_bytes=len(PROGRAM), md5=hashlib.md5(PROGRAM).hexdigest())
    assert heard.values("http", "resp_fuids") == [[heard.only("files")["fuid"]]] * 2


@pytest.mark.parametrize("compressed", [zlib.compress(PROGRAM), zlib.compress(PROGRAM, wbits=-15)])
def test_deflate_with_or_without_its_wrapper(compressed):
    heard = converse(80, [client(get()), server(response(compressed, "Content-Encoding: deflate\r\n"))])
    assert list(heard.saved.values()) == [PROGRAM]


@pytest.mark.parametrize("segment", [1, 1000])
def test_every_member_of_a_gzip_body_is_in_the_file(segment):
    members = b"".join(map(gzip.compress, (PROGRAM[:9], b"", PROGRAM[9:]))) + bytes(4)
    heard = converse(80, in_segments([client(get()), server(response(members, "Content-Encoding: gzip\r\n"))], segment))
    assert heard.only("files")["sha256"] == hashlib.sha256(PROGRAM).hexdigest()


def test_a_body_of_empty_members_is_cut_off():
    members = gzip.compress(b"") * 10_000
    heard = converse(80, [client(get()), server(response(members, "Content-Encoding: gzip\r\n"))])
    assert heard.values("weird", "name") == ["inflate_limit_exceeded"]


def test_an_empty_gzip_body_is_no_file():
    heard = converse(80, [client(get()), server(response(gzip.compress(b""), "Content-Encoding: gzip\r\n"))])
    assert (heard.only("http")["resp_fuids"], heard.values("weird", "name")) == (None, [])


def test_gzip_as_a_transfer_coding_is_undone():
    packed = gzip.compress(PROGRAM)
    reply = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)
    assert converse(80, [client(get()), server(reply)]).only("files")["sha256"] == hashlib.sha256(PROGRAM).hexdigest()


def test_a_decompression_bomb_is_cut_off():
    bomb = gzip.compress(bytes(3 * INFLATION_ALLOWANCE))
    heard = converse(80, [client(get() + get()), server(response(bomb, "Content-Encoding: gzip\r\n") + response())])
    assert heard.values("weird", "name") == ["inflate_limit_exceeded"]
    assert heard.only("files")["seen_bytes"] < INFLATION_ALLOWANCE + MAX_INFLATION_RATIO * len(bomb) + 2**20
    assert (heard.only("files")["sha256"], heard.values("http", "status_code")) == (None, [200, 200])


def test_endless_headers_and_nesting_are_refused():
    endless = [client(get()), client(get()[:-2]), client(b"a: b\r\n" * (MAX_HEAD_BYTES // 5)), client(get("/after"))]
    heard = converse(80, endless)
    assert (heard.values("weird", "name"), heard.values("http", "uri")) == (["headers_too_long"], ["/", "/after"])
    header = "Content-Type: message/rfc822\r\n"
    heard = converse(80, [client(get()), server(response(f"{header}\r\n".encode() * (MAX_DEPTH + 5), header))])
    assert heard.values("weird", "name") == ["exceeded_mime_max_depth"]


def test_connect_hands_over_to_what_it_carries():
    tunnel = [client(b"CONNECT www.example.com:443 HTTP/1.1\r\n\r\n"), server(b"HTTP/1.1 200 Ok\r\n\r\n")]
    heard = converse(3128, tunnel + tls_handshake()[0])
    assert (heard.service, heard.only("http")["method"], heard.only("ssl")["established"]) == (
        "http,ssl",
        "CONNECT",
        True,
    )


def test_a_websocket_is_not_read_as_http():
    upgrade = [client(get()), server(b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\n\x81\x02hi")]
    listener = Listener()
    listener.analysis.sink = None  # As in an import, which lets go of what no parser wants.
    heard = listener.hear(flow(80), upgrade + [server(b"\x81\x64" + bytes(100))] * 20).finish()
    assert (heard.service, heard.only("http")["status_code"], heard.done) == ("http,websocket", 101, True)


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (b"\xef\xbb\xbf <!-- x --><!DOCTYPE html>", "text/html"),
        (b'<?xml version="1.0"?><svg>', "image/svg+xml"),
        (b'<?xml version="1.0"?>\n<cross-domain-policy>', "text/x-cross-domain-policy"),
        (b'[{"a": 1}]', "text/json"),
        (b"#!/usr/bin/env bash\n", "text/x-shellscript"),
        (
            b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml word/",
            "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        ),
        (b"PK\x03\x04" + bytes(40), "application/zip"),
        (b"\x7fELF" + bytes(12) + b"\x02\0", "application/x-executable"),
        (b"%PDF-1.7", "application/pdf"),
        (b"ten letters", "text/plain"),
        (bytes(100), None),
    ],
)
def test_media_types(start, expected):
    assert media_type(start) == expected


def frame(content, mask=b""):
    masked = bytes(byte ^ mask[at % 4] for at, byte in enumerate(content)) if mask else content
    return bytes([0x82, 126 | (0x80 if mask else 0)]) + len(content).to_bytes(2) + mask + masked


def through_websocket(steps):
    return UPGRADE + [(side, b"\x89\0" + frame(data, b"mask" if side else b"")) for side, data in steps]


@pytest.mark.parametrize("size", [1, 1000])
def test_a_protocol_tunnelled_through_a_websocket(size):
    heard = converse(80, in_segments(through_websocket(ssh_handshake()), size))
    assert (heard.service, heard.only("ssh")["cipher_alg"]) == ("http,websocket,ssh", "aes128-ctr")


def test_websockets_nest_only_so_deep():
    steps = ssh_handshake()
    for _ in range(MAX_LAYERS):
        steps = through_websocket(steps)
    heard = converse(80, steps)
    assert (heard.values("weird", "name"), heard.logs["ssh"]) == (["exceeded_tunnel_max_depth"], [])


def test_a_flow_switches_protocols_only_so_often():
    heard = converse(80, [server(b"HTTP/1.1 101 Again\r\n\r\n" * 2000)])
    assert (heard.values("weird", "name"), heard.done) == (["exceeded_tunnel_max_depth"], True)


def test_a_message_has_only_so_many_parts():
    reply = response(b"--x\n\na\n" * (2 * MAX_PARTS), "Content-Type: multipart/mixed; boundary=x\r\n")
    heard = converse(80, [client(get()), server(reply)])
    assert (heard.values("weird", "name"), len(heard.logs["files"])) == (["too_many_mime_parts"], MAX_PARTS)


def test_a_request_without_a_version_may_get_a_bare_body():
    heard = converse(80, [client(b"GET /old\r\n"), server(b"<html>old</html>")])
    has(heard.only("http"), method="GET", uri="/old", version="0.9", response_body_len=16)


def test_a_download_in_ranges_over_two_connections():
    listener = Listener()
    for uid, start, end in (("Clate", 2000, len(PROGRAM)), ("Cearly", 0, 2000)):
        header = f"Content-Range: bytes {start}-{end - 1}/{len(PROGRAM)}\r\n"
        listener.hear(flow(80, uid=uid), [client(get()), server(response(PROGRAM[start:end], header, "206 Partial"))])
    digest = hashlib.md5(PROGRAM).hexdigest()
    assert listener.finish().values("files", "uid", "md5") == [("Clate", digest), ("Cearly", digest)]
    assert list(listener.saved.values()) == [PROGRAM]


def test_several_ranges_in_one_response():
    parts = b"--x\r\nContent-Range: bytes 0-1/9\r\n\r\nab\r\n--x\r\nContent-Range: bytes 4-5/9\r\n\r\nef\r\n--x--"
    reply = response(parts, "Content-Type: multipart/byteranges; boundary=x\r\n", "206 Partial")
    heard = converse(80, [client(get()), server(reply)])
    has(heard.only("files"), seen_bytes=4, missing_bytes=2, total_bytes=9)
    assert [heard.saved[fuid] for fuid in heard.only("http")["resp_fuids"]] == [b"ab\0\0ef"]


def test_a_request_without_a_target_keeps_its_method():
    steps = [client(b"OPTIONS HTTP/1.1\r\nHost: example.com\r\n\r\n"), server(b"HTTP/1.1 400 Bad Request\r\n\r\n")]
    has(converse(80, steps).only("http"), method="OPTIONS", uri="", host="example.com", status_code=400)


def test_the_response_time_runs_from_the_end_of_the_request_to_the_final_response():
    assert converse(80, browsing()).values("http", "response_time") == [STEP, STEP, STEP]
    slow = [client(get()), server(b"HTTP/1.1 103 Hints\r\n\r\n"), server(response(b"ab")[:-1]), server(b"b")]
    heard = converse(80, [server(response()), *slow, client(get())])
    assert heard.values("http", "response_time") == [None, 2 * STEP, None]


def test_a_websocket_handshake_has_a_record():
    asked = "Upgrade: WebSocket\r\nSec-WebSocket-Protocol: mqtt, chat\r\nSec-WebSocket-Protocol: v2\r\n"
    granted = b"HTTP/1.1 101 Ok\r\nUpgrade: websocket\r\nSec-WebSocket-Protocol: chat\r\n\r\n"
    row = converse(80, [client(get("/room", asked)), server(granted)]).only("websocket")
    has(row, host="example.com", uri="/room", subprotocol="chat", client_protocols=["mqtt", "chat", "v2"])
    has(row, server_extensions=None, client_extensions=None)
