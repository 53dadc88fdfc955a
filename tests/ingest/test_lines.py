import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from brimpy.formats.interchange.python import to_python
from brimpy.ingest.lines import JSON, TEXT, ZEEK, Splitter
from brimpy.ingest.shaping import log_name
from tests.support.feeds import json_lines, zeek_header, zeek_lines

SCRAPS = [b"\r", b"\t", b" ", b"\0", b"\xff", b"\x1f\x8b", b"{", b"}", b"[", b'"', b'"n":', b"-", b"\\", b"10.0.0.1"]
junk = st.lists(st.sampled_from(SCRAPS), max_size=5).map(b"".join)


@pytest.mark.parametrize("format_name", [JSON, ZEEK, TEXT])
@settings(max_examples=40)
@given(st.lists(junk, min_size=1, max_size=4))
@example([b"\x1f\x8b", b"", b"\r"])
def test_junk_between_records_leaves_each_with_its_own_line(format_name, junk):
    header, spell = (zeek_header(), zeek_lines) if format_name == ZEEK else ("", json_lines)
    good = [spell([n]) for n in range(len(junk))]
    text = b"".join(scrap + b"\n" + line.encode() for scrap, line in zip(junk, good, strict=True))
    ((_, lines),) = Splitter(format_name, "log").split(header.encode() + text)
    parsed = lines.parse()
    records = dict(zip(parsed.numbers.tolist(), to_python(parsed.records), strict=True))
    for n, line in enumerate(good):
        record = records[2 * n + 1]
        assert record == line.strip() if format_name == TEXT else record["n"] == n
        assert 2 * n in records or 2 * n in parsed.faults or not junk[n].strip()


@pytest.mark.parametrize(
    "name",
    [
        "x509.log",
        "x509.09:00:00-10:00:00.log.gz",
        "x509-24-05-01_09.00.00.log",
        "x509__2024-05-01-09__.log",
        "x509-20240501",
    ],
)
def test_a_log_keeps_its_name_through_rotation(name):
    assert log_name(name) == "x509"
