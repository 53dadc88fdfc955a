from base64 import b64encode
from hashlib import sha256

import pytest

from brimpy.pcap.protocols.core.conversation import OPENED
from tests.pcap.protocols.device_scripts import irc, irc_session
from tests.pcap.protocols.scripts import tls_handshake
from tests.support.conversations import WHOLE, client, converse, has, server


def test_a_session_and_none_of_its_passwords():
    heard = converse(6667, [*irc("PASS hunter2"), *irc_session()])
    assert heard.values("irc", "nick", "command", "value", "addl") == [
        (None, "NICK", "bot1", None),
        ("bot1", "USER", "u", "0 * Real Name"),
        ("bot1", "JOIN", "#a", " with channel key: '<hidden>'"),
        ("bot1", "JOIN", "#b", ""),
        ("bot1", "DCC", "boss", "SEND from"),
    ]
    has(heard.logs["irc"][-1], dcc_file_name="a b.exe", dcc_file_size=99, dcc_host="192.0.2.1", dcc_port=1024)
    assert heard.values("login", "user", "target", "success") == [
        ("bot1", "server", True),
        ("root", "operator", False),
        ("bot1", "account", None),
    ]
    assert "hunter2" not in str(heard.logs) and len(heard.secrets) == 3


def test_sasl():
    proof = b64encode(b"\0ann\0hunter2").decode()
    heard = converse(
        4444, irc("CAP LS 302", "AUTHENTICATE PLAIN", ":s AUTHENTICATE +", f"AUTHENTICATE {proof}", ":s 904 * :No")
    )
    has(heard.only("login"), user="ann", method="plain", success=False, reason="904")
    assert heard.secrets == [b"hunter2"]


def test_starttls():
    assert converse(6667, irc("CAP LS", "STARTTLS", ":s 670 * :Go") + tls_handshake()[0]).service == "irc,ssl"


FILE = b"PK\x03\x04" + bytes(range(256)) * 80


def transfer(content=FILE, sender=server, receiver=client, size=1000):
    steps = []
    for start in range(0, len(content), size):
        block = content[start : start + size]
        steps += [sender(block), receiver((start + len(block)).to_bytes(4))]
    return steps


@pytest.mark.parametrize("size", [1000, 15000])
@pytest.mark.parametrize("sides", [(server, client), (client, server)])
def test_a_file_sent_by_dcc(sides, size):
    heard = converse(1024, transfer(FILE, *sides, size))
    assert heard.service == "irc-dcc-data"
    row = heard.only("files")
    has(row, source="IRC_DATA", is_orig=sides[0] is client, seen_bytes=len(FILE), sha256=sha256(FILE).hexdigest())
    assert heard.saved[row["fuid"]] == FILE


@pytest.mark.parametrize(
    ("steps", "extent"),
    [
        (transfer()[:-1], WHOLE),
        (transfer(), OPENED),
        (transfer(), WHOLE & ~OPENED),
        ([*transfer()[:20], server(1000), *transfer()[21:]], WHOLE),
    ],
    ids=["not all received", "not closed", "not opened", "a gap"],
)
def test_what_may_be_part_of_a_dcc_file_has_no_hash(steps, extent):
    has(converse(1024, steps, extent=extent).only("files"), source="IRC_DATA", sha256=None)


@pytest.mark.parametrize(
    "answers",
    [[1000], [1000, 1000, 1000], [1000, 5000, 6000], [0, 1, 2], [1000, 2000, b"thanks"]],
    ids=["one count", "lengths", "more than was sent", "serial numbers", "other talk"],
)
def test_other_short_answers_are_not_dcc(answers):
    replies = [client(each.to_bytes(4) if isinstance(each, int) else each) for each in answers]
    heard = converse(1024, [step for reply in replies for step in (server(FILE[:1000]), reply)])
    assert heard.service is None and not heard.logs["files"]
