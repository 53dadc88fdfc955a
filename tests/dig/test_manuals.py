"""The sessions in the pages on digging and on scan data give what they show, run as real processes."""

import gzip
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.geography import city, write_database
from tests.support.scans import UDP_HEADER, machine_reply, udp_row

DOCS = Path(__file__).parents[2] / "docs"
STEP = re.compile(r"^\$ ((?:[^'\n]|'[^']*')+)\n(.*?)(?=^\$ |^```)", re.MULTILINE | re.DOTALL)


@pytest.fixture
def studies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    places = {"192.0.2.0/25": city("NO", "Oslo"), "192.0.2.128/25": city("SE", "Lund")}
    monkeypatch.setenv("BRIMPY_GEOIP", str(write_database(tmp_path / "city.mmdb", places)))
    replies = {
        "192.0.2.7": machine_reply(b"FILES1"),
        "192.0.2.9": b"HTTP/1.0 400 Bad Request",
        "192.0.2.200": machine_reply(b"KIOSK", b"SHOP"),
        "198.51.100.1": machine_reply(b"ELSEWHERE"),
    }
    members = [UDP_HEADER, *map(udp_row, replies, replies.values())]
    Path("netbios_137.csv.gz").write_bytes(b"".join(gzip.compress(member.encode()) for member in members))
    records = [("www", "a", "192.0.2.7"), ("w3", "cname", "www.example.com"), ("far", "a", "198.51.100.1")]
    lines = (f'{{"name":"{name}.example.com","type":"{kind}","value":"{value}"}}\n' for name, kind, value in records)
    Path("fdns_a.json.gz").write_bytes(gzip.compress("".join(lines).encode()))


@pytest.mark.parametrize("page", ["dig.md", "scans.md"])
def test_the_sessions(page, studies):
    text = (DOCS / page).read_text(encoding="utf-8")
    steps = STEP.findall(text)
    assert len(steps) == text.count("\n$ ") > 0
    for command, shown in steps:
        program, *words = shlex.split(command)
        if program == "cat":
            Path(words[0]).write_text(shown, encoding="utf-8")
        else:
            done = subprocess.run([sys.executable, "-m", program, *words], capture_output=True, text=True, timeout=120)
            assert (done.returncode, done.stdout + done.stderr) == (0, shown)
    assert all(gzip.decompress(path.read_bytes()) for path in Path().glob("*.gz"))
