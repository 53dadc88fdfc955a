import hashlib

import pytest

from brimpy.formats.zson import parse_value
from brimpy.model.rows import string_at
from brimpy.runtime.concurrency import Cancellation
from brimpy.workbench.searching.selection import Selection
from brimpy.workbench.views import files
from tests.support.cases import captured, log, logged
from tests.support.transfers import write_transfers


def listed(case, *filters):
    return {string_at(row, "filename"): row for row in case.ask(files.files_query(*filters))}


@pytest.fixture
def transfers(tmp_path):
    return captured(write_transfers(tmp_path / "transfers.pcap"))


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


def test_a_file_sent_by_dcc_has_the_name_of_the_offer_with_its_port_and_size():
    def offer(name, size):
        fields = f'dcc_file_name:"{name}",dcc_file_size:{size},dcc_host:9.9.9.9,dcc_port:1024'
        return log("irc", "10.0.0.1", "8.8.8.8", fields)

    def sent(size):
        fields = f'fuid:"F{size}",source:"IRC_DATA",seen_bytes:{size},is_orig:false'
        return log("files", "10.0.0.1", "9.9.9.9", fields, port=1024)

    case = logged(offer("a.zip", 5), offer("b.zip", 7), sent(5), sent(7), sent(9))
    assert [row.data for row in case.ask("named_files() | sort seen_bytes | yield filename")] == [
        "a.zip",
        "b.zip",
        None,
    ]
