from hypothesis import given
from hypothesis import strategies as st
from scapy.layers import netbios

from brimpy.engine.failures import is_error
from brimpy.engine.functions.netbios import parse_netbios
from brimpy.formats.zson import format_vector
from brimpy.model.types import BYTES, STRING
from brimpy.model.values import column_of, to_values
from tests.support.scans import GROUP, UNIQUE, WILDCARD, machine_reply, status_reply

MAC = "00:01:02:03:04:05"


def parsed(*replies):
    results = parse_netbios(column_of(BYTES, replies))
    return [None if failed else value.data for value, failed in zip(to_values(results), is_error(results), strict=True)]


def test_a_reply_that_scapy_built():
    entry = netbios.NBNSNodeStatusResponseService
    names = [entry(NETBIOS_NAME=b"OFFICE         ", NAME_FLAGS=0x84), entry(NETBIOS_NAME=b"DESK 4         ")]
    reply = netbios.NBNSHeader() / netbios.NBNSNodeStatusResponse(NODE_NAME=names, MAC_ADDRESS="0a:1b:2c:3d:4e:ff")
    assert parsed(bytes(reply)) == [
        ("DESK 4", "OFFICE", "0a:1b:2c:3d:4e:ff", (("OFFICE", 0, True), ("DESK 4", 0, False)))
    ]


def test_which_names_count():
    web_server = [(b"INet~Services", 0x1C, GROUP), (b"IS~WEB", 0, UNIQUE), (b"WEB", 0x20, UNIQUE), (b"LAB", 0, GROUP)]
    replies = parsed(status_reply(web_server), status_reply([(b"ANNA", 3, UNIQUE)]), status_reply([]))
    assert [reply[:2] for reply in replies] == [("WEB", "LAB"), (None, None), (None, None)]
    assert replies[2][2:] == (MAC, ())


def test_padding_and_foreign_bytes():
    names = [b"FIFTEEN-LETTERS", b"NAS\0junk", b"", "BÜRO".encode(), b"\xb0\xec"]
    assert [reply[0] for reply in parsed(*map(machine_reply, names))] == [
        "FIFTEEN-LETTERS",
        "NAS",
        "",
        "BÜRO",
        r"\xb0\xec",
    ]


def test_scopes_pointers_and_repeated_questions():
    names = [(b"PC", 0, UNIQUE)]
    scoped = status_reply(names, owner=WILDCARD[:-1] + b"\3lab\0")
    echoed = status_reply(names, question=WILDCARD + b"\0\x21\0\1", owner=b"\xc0\x0c")
    assert parsed(scoped, echoed) == parsed(status_reply(names)) * 2 == [("PC", None, MAC, (("PC", 0, False),))] * 2


def test_a_reply_that_is_cut_short_takes_nothing_from_the_next():
    whole = machine_reply(b"PC")
    names_end = len(whole) - 46
    found = [reply and (reply[0], reply[2]) for reply in parsed(*(whole[:end] for end in range(len(whole))))]
    assert found == [None] * names_end + [("PC", None)] * 6 + [("PC", MAC)] * 40


def test_other_messages_are_errors():
    request, refusal = (status_reply([], flags=flags) for flags in (0, 0x8403))
    assert parsed(request, refusal, machine_reply(b"PC").replace(b"\0\x21", b"\0\x20"), None) == [None] * 4
    assert parsed(b"") == [None]
    assert "not bytes" in format_vector(parse_netbios(column_of(STRING, ["e5d8"])))[0].as_py()


@given(st.lists(st.tuples(st.integers(0, 156), st.binary(max_size=3)), min_size=1, max_size=5))
def test_damaged_replies_give_the_same_together_as_alone(damages):
    whole = machine_reply(b"PC")
    replies = [whole[:at] + junk + whole[at + 1 :] for at, junk in damages]
    assert parsed(*replies) == [parsed(reply)[0] for reply in replies]
