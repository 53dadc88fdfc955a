import random
import struct
from hashlib import sha256

import pytest

from brimpy.pcap.protocols.core.conversation import OPENED
from tests.pcap.protocols.scripts import tls_handshake
from tests.support.conversations import client, converse, has, in_segments, server

NOISE = random.Random(0).randbytes(5000)
ELF = b"\x7fELF\x02\x01\x01" + bytes(9) + b"\x02\0" + NOISE


def windows_program(size):
    start = struct.pack("<2s58xI64s", b"MZ", 128, b"This program cannot be run in DOS mode")
    headers = struct.pack("<4sHHI8xHH8s8xII16x", b"PE", 0x14C, 1, 0, 0, 0x2000, b".text", size - 512, 512)
    return (start + headers + NOISE).ljust(size, b"\0")


EXE = windows_program(6001)


def assert_whole(heard, content, **expected):
    row = heard.only("files")
    has(row, seen_bytes=len(content), sha256=sha256(content).hexdigest(), **expected)
    assert heard.saved[row["fuid"]] == content


@pytest.mark.parametrize("size", [1, 700, 10_000])
@pytest.mark.parametrize("sender", [client, server])
@pytest.mark.parametrize("content", [EXE, ELF], ids=["exe", "elf"])
def test_a_program_and_then_a_close(content, sender, size):
    heard = converse(4444, in_segments([sender(content)], size))
    assert heard.service == "program"
    assert_whole(heard, content, source="RAW", is_orig=sender is client, total_bytes=None)


@pytest.mark.parametrize("size", [4, 700, 10_000])
@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("content", [EXE, ELF], ids=["exe", "elf"])
def test_a_length_parts_a_stage_from_its_session(content, order, size):
    stage = in_segments([server(len(content).to_bytes(4, order) + content + NOISE[:50])], size)
    heard = converse(4444, [*stage, client(NOISE[50:90]), server(NOISE[90:200])], extent=OPENED)
    assert_whole(heard, content, total_bytes=len(content))


def test_a_windows_program_is_described():
    heard = converse(4444, [server(EXE)])
    has(heard.only("pe"), id=heard.only("files")["fuid"], is_dll=True, section_names=[".text"])


def test_what_follows_a_stage_is_detected():
    heard = converse(4444, [server(len(EXE).to_bytes(4, "little")), server(EXE), *tls_handshake()[0]])
    assert heard.service == "program,ssl"


def test_talk_before_and_after_is_no_part_of_it():
    assert_whole(converse(4444, [client(b"ready"), server(NOISE[:126]), server(ELF), client(b"thanks")]), ELF)


@pytest.mark.parametrize("number", [0, 1, 2048])
def test_a_number_in_front_that_is_too_small_does_not_cut_it_short(number):
    assert_whole(converse(4444, [server(number.to_bytes(4, "little") + EXE)]), EXE, total_bytes=None)


def counted(content):
    blocks = range(0, len(content), 1000)
    pairs = [(server(content[at : at + 1000]), client(min(at + 1000, len(content)).to_bytes(4))) for at in blocks]
    return [step for pair in pairs for step in pair]


def test_a_program_sent_by_dcc():
    heard = converse(1024, counted(EXE))
    assert heard.service == "program,irc-dcc-data"
    assert_whole(heard, EXE, source="IRC_DATA")


@pytest.mark.parametrize(
    ("steps", "options", "seen"),
    [
        ([server(ELF)], {"extent": OPENED}, len(ELF)),
        ([server(EXE[:3000])], {}, 3000),
        ([server(len(ELF).to_bytes(4, "little") + ELF[:3000])], {}, 3000),
        ([server(ELF[:1000]), server(1000), server(ELF[2000:])], {}, len(ELF) - 1000),
        ([server(len(ELF).to_bytes(4, "little") + ELF[:1000]), server(9000), server(NOISE)], {}, 1000),
        ([server(ELF), client(b"hello"), server(NOISE)], {}, len(ELF)),
        (counted(ELF)[:-1], {}, len(ELF)),
    ],
    ids=["not closed", "short of its sections", "short of its length", "a gap", "a gap past it", "a session", "counts"],
)
def test_what_may_be_a_part_has_no_hash(steps, options, seen):
    has(converse(4444, steps, **options).only("files"), source="RAW", seen_bytes=seen, sha256=None)
