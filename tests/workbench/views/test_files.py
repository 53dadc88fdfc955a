import hashlib

import pytest

from brimpy.concurrency import Cancellation
from brimpy.formats.zson import parse_value
from brimpy.pcap.demo.wire import Host, Wire
from brimpy.workbench.rows import string_at
from brimpy.workbench.selection import Selection
from brimpy.workbench.views import files
from tests.support.cases import captured, log, logged

CLIENT, SERVER = Host("10.0.0.1"), Host("10.0.0.2")
MAIL = (
    b'Content-Type: multipart/mixed; boundary="b"\r\n\r\n--b\r\nContent-Transfer-Encoding: base64\r\n'
    b'Content-Disposition: attachment; filename="../../run.sh"\r\n\r\nYnkgbWFpbA==\r\n--b--\r\n.\r\n'
)


def listed(case, *filters):
    return {string_at(row, "filename"): row for row in case.ask(files.files_query(case.facts, *filters))}


def converse(connection, *lines):
    for number, line in enumerate(lines):
        (connection.request if number % 2 else connection.reply)(line)


@pytest.fixture
def transfers(tmp_path):
    wire = Wire()
    with wire.tcp(CLIENT, SERVER, 80) as web:
        web.request(b"GET /files/a.txt?from=/b/c HTTP/1.1\r\nHost: web.test\r\n\r\n")
        web.reply(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nby \r\n3\r\nweb\r\n0\r\n\r\n")
        web.request(b"GET /cut.bin HTTP/1.1\r\nHost: web.test\r\n\r\n")
        web.reply(b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\nstart")
    with wire.tcp(CLIENT, SERVER, 25) as mail:
        envelope = (
            b"HELO x\r\n",
            b"250 ok\r\n",
            b"MAIL FROM:<a@x>\r\n",
            b"250 ok\r\n",
            b"RCPT TO:<b@x>\r\n",
            b"250 ok\r\n",
        )
        converse(mail, b"220 SMTP\r\n", *envelope, b"DATA\r\n", b"354 go\r\n", MAIL, b"250 ok\r\n")
    with wire.tcp(CLIENT, SERVER, 21) as control:
        passive = (b"PASV\r\n", b"227 Entering Passive Mode (10,0,0,2,4,1)\r\n")
        converse(
            control, b"220 FTP\r\n", b"USER a\r\n", b"230 in\r\n", *passive, b"RETR /pub/b.dat\r\n", b"150 open\r\n"
        )
        with wire.tcp(CLIENT, SERVER, 1025) as data:
            data.reply(b"by ftp")
        control.reply(b"226 done\r\n")
    wire.write(tmp_path / "transfers.pcap")
    return captured(tmp_path / "transfers.pcap")


def test_files_have_the_names_that_their_protocols_gave_and_are_saved_whole(transfers, tmp_path):
    rows = listed(transfers)
    assert list(rows) == ["a.txt", "cut.bin", "../../run.sh", "b.dat"]
    for name, content in {"a.txt": b"by web", "../../run.sh": b"by mail", "b.dat": b"by ftp"}.items():
        saved = files.save(Selection(transfers.query, rows[name]), tmp_path / "out", Cancellation())
        assert ((tmp_path / "out").read_bytes(), saved.doubt) == (content, "")
        assert files.suggested_name(rows[name]) == hashlib.sha256(content).hexdigest()[:16] + ".bin"
    assert (
        "announced 900 bytes"
        in files.save(Selection(transfers.query, rows["cut.bin"]), tmp_path / "out", Cancellation()).doubt
    )


def test_a_hash_that_is_no_hash_does_not_name_the_saved_file():
    assert files.suggested_name(parse_value('{sha256:"../../.bashrc"}')) == "file.bin"


def test_kinds_and_words_narrow_the_list():
    def file(name, kind, server):
        return log(
            "files", "10.0.0.1", server, f'fuid:"F{name}",filename:"{name}",mime_type:{kind},seen_bytes:1,is_orig:false'
        )

    case = logged(
        file("a.jpg", '"application/x-dosexec"', "1.1.1.1"),
        file("b|x.exe", '"text/html"', "1.1.1.2"),
        file("c", "null", "::2"),
    )
    assert {kind: count for kind, count in files.count_kinds(case).items() if count} == {
        files.ALL_FILES: 3,
        files.PROGRAMS: 1,
        "Web and text": 1,
    }
    assert {kind: len(listed(case, kind)) for kind in files.count_kinds(case)} == files.count_kinds(case)
    assert [
        list(listed(case, files.ALL_FILES, words)) for words in ("B|X", "1.1.1.1", "::2", '" or "', "fe80::1%x")
    ] == [
        ["b|x.exe"],
        ["a.jpg"],
        ["c"],
        [],
        [],
    ]
