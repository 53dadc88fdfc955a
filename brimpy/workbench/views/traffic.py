"""Who talks to whom: the pairs of hosts under the pins, and what the findings say of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from brimpy.findings.detection import LOW, SEVERITIES
from brimpy.findings.finding import Finding
from brimpy.model.rows import address_at, number_at
from brimpy.workbench.views.case import Case, remembered
from brimpy.workbench.views.inventory.directory import Directory

MAX_PAIRS = 100_000
FEW_DESTINATIONS = 4
"""A finding with more, such as a scan, says nothing against any one of them. No finding blames its inside targets."""

Device = tuple[bytes, ...]
"""The addresses of one machine."""


class Ends(NamedTuple):
    """The fields that hold a record's two addresses."""

    client: str
    server: str


ZEEK_ENDS = Ends("id.orig_h", "id.resp_h")
SURICATA_ENDS = Ends("src_ip", "dest_ip")


class Pair(NamedTuple):
    client: Device
    server: Device
    size: int
    records: int


class Concern(NamedTuple):
    """They sort with the worst first."""

    rank: int
    title: str

    @property
    def severity(self) -> str:
        return str(SEVERITIES[self.rank])


@dataclass(frozen=True)
class Traffic:
    """`asked` has the names that clients asked each server for. If it `is_partial`, the least pairs are missing."""

    query: str
    ends: Sequence[Ends]
    pairs: Sequence[Pair]
    is_partial: bool
    directory: Directory
    asked: Mapping[bytes, Sequence[str]]
    host_concerns: Mapping[Device, set[Concern]] = field(default_factory=dict)
    pair_concerns: Mapping[tuple[Device, Device], set[Concern]] = field(default_factory=dict)

    def with_findings(self, findings: Iterable[Finding]) -> "Traffic":
        device_of = self.directory.device_of
        servers: dict[Device, set[Device]] = {}
        for pair in self.pairs:
            servers.setdefault(pair.client, set()).add(pair.server)
        hosts: dict[Device, set[Concern]] = {}
        pairs: dict[tuple[Device, Device], set[Concern]] = {}
        for finding in findings:
            if finding.severity == LOW:
                continue
            concern = Concern(SEVERITIES.index(finding.severity), finding.title)
            sources, destinations = (set(map(device_of, end)) for end in (finding.sources, finding.destinations))
            contacted = destinations if len(destinations) <= FEW_DESTINATIONS else set()
            blamed = {each for each in contacted if finding.host in each or not self.directory.is_home(each[0])}
            for device in sources | blamed:
                hosts.setdefault(device, set()).add(concern)
            # An alert's source is whoever sent the packet, which may be the server.
            for clients, others in ((sources, destinations), (destinations, sources)):
                for client in clients:
                    for server in servers.get(client, set()) & others:
                        pairs.setdefault((client, server), set()).add(concern)
        return replace(self, host_concerns=hosts, pair_concerns=pairs)


@remembered
def traffic_of(case: Case) -> Traffic:
    """Every log counts, since a folder of them may have hosts that its conn log lacks. Only that log has bytes."""
    ends = [each for each in (ZEEK_ENDS, SURICATA_ENDS) if case.has(each.client)] or [ZEEK_ENDS]
    selection = " or ".join(f"has({each.client})" for each in ends)
    client, server = (
        f"coalesce({', '.join(names)})" if len(names) > 1 else names[0] for names in zip(*ends, strict=True)
    )
    query = (
        f"{selection}\n| bytes:=sum(orig_ip_bytes+resp_ip_bytes), count() by client:={client}, server:={server}\n"
        "| sort -r bytes, count"
    )
    rows = case.ask(f"{query} | head {MAX_PAIRS}")
    directory = case.directory()
    pairs = []
    for row in rows:
        case.cancellation.check()
        caller, called = address_at(row, "client"), address_at(row, "server")
        if caller and called:
            devices = directory.device_of(caller), directory.device_of(called)
            pairs.append(Pair(*devices, number_at(row, "bytes"), number_at(row, "count")))
    asked: dict[bytes, list[str]] = {}
    for (_, address), names in case.names_asked().items():
        asked[address] = list(dict.fromkeys([*asked.get(address, ()), *names]))
    return Traffic(query, ends, pairs, len(rows) == MAX_PAIRS, directory, asked)
