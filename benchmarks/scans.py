"""Gzipped scan data in Project Sonar's layouts through `brimpy zq`, at two sizes to show that memory does not grow."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from unittest.mock import patch

from isal import igzip

from benchmarks.inputs import Inputs
from benchmarks.measuring import BRIMPY, installed, run
from benchmarks.report import Row, megabytes
from tests.support.geography import city, write_database
from tests.support.scans import UDP_HEADER, machine_reply, udp_row

BLOCK_RECORDS = 100_000
SIZES = (5, 25)
"""How many times a file repeats its block of records, each time as another gzip member."""
HOST_NAMES = (
    "cidr_match(0.0.0.0/1, ip(saddr)) | yield {saddr, city:geoip(saddr).city, name:parse_netbios(hex(data)).name}"
)


@dataclass(frozen=True)
class Work:
    title: str
    layout: str
    query: str
    answer: Callable[[list[dict]], list[dict]]
    """The results for one block's hosts."""
    zq_can: bool = True


def _in_lower_half(hosts: list[dict]) -> list[dict]:
    return [host for host in hosts if int(host["saddr"].split(".")[0]) < 128]


WORKS = (
    Work("Filter, locate and name hosts", "csv", HOST_NAMES, _in_lower_half, zq_can=False),
    Work(
        "Filter by network",
        "csv",
        "cidr_match(0.0.0.0/1, ip(saddr)) | cut saddr",
        lambda hosts: [{"saddr": host["saddr"]} for host in _in_lower_half(hosts)],
    ),
    Work(
        "Filter DNS records by network",
        "json",
        'type=="a" and cidr_match(0.0.0.0/1, ip(value)) | cut name',
        lambda hosts: [{"name": f"{host['name']}.example.com"} for host in _in_lower_half(hosts)],
    ),
)


def scans(inputs: Inputs) -> Iterator[Row | str]:
    random = Random(inputs.seed)
    hosts = [_host(random) for _ in range(inputs.scaled(BLOCK_RECORDS))]
    networks = {f"{first}.0.0.0/8": city("ZZ", f"City {first}") for first in range(1, 224)}
    database = write_database(inputs.scratch / "cities.mmdb", networks)
    blocks = {"csv": (UDP_HEADER, "".join(map(_udp_row, hosts))), "json": ("", "".join(map(_dns_line, hosts)))}
    with patch.dict(os.environ, {"BRIMPY_GEOIP": str(database)}):
        for work in WORKS:
            rows = [_measure(work, hosts, *blocks[work.layout], repeats, inputs.scratch) for repeats in SIZES]
            yield from rows
            smaller, larger = (megabytes(row.cost.peak_bytes) for row in rows)
            yield f"{work.title}: {SIZES[1] // SIZES[0]} times the input takes {larger} of memory, against {smaller}."


def _host(random: Random) -> dict:
    first = random.randrange(1, 224)
    address = ".".join(map(str, [first, *random.randbytes(3)]))
    return {"saddr": address, "city": f"City {first}", "name": f"PC-{random.randbytes(4).hex()}"}


def _udp_row(host: dict) -> str:
    return udp_row(host["saddr"], machine_reply(host["name"].encode()))


def _dns_line(host: dict) -> str:
    record = {"timestamp": "1714557600", "name": f"{host['name']}.example.com", "type": "a", "value": host["saddr"]}
    return json.dumps(record, separators=(",", ":")) + "\n"


def _measure(work: Work, hosts: list[dict], header: str, block: str, repeats: int, folder: Path) -> Row:
    source, result = folder / f"scan.{work.layout}.gz", folder / "result.json.gz"
    source.write_bytes(igzip.compress(header.encode()) + igzip.compress(block.encode()) * repeats)
    cost = run([*BRIMPY, "zq", "-j", "-o", result, work.query, source])
    once = "".join(json.dumps(value, separators=(",", ":")) + "\n" for value in work.answer(hosts)).encode()
    checks = {"the generator's hosts": igzip.decompress(result.read_bytes()) == once * repeats}
    # zq cannot compress its output, and is spared that.
    with_zq = work.zq_can and repeats == SIZES[0] and installed("zq")
    peers = {"zq": run(["zq", "-j", work.query, source])} if with_zq else {}
    size = f"{len(hosts) * repeats:,} records, {megabytes(len(block) * repeats)} of {work.layout.upper()}"
    return Row(f"{work.title}, gzip to gzip: {size}", "command", cost, peers, checks)
