"""Pairs of hosts whose connections come as regularly, and are as alike, as a program's calls home."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import numpy.typing as npt

from brimpy.engine.functions.rhythms import SAME_CALL, rhythms_of, steadiness_of
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.combine import concat
from brimpy.model.rows import address_at, number_at, string_at, value_at
from brimpy.model.shapes import by_type
from brimpy.model.values import Value, to_values
from brimpy.model.vectors import Column, Records
from brimpy.pcap.index.clues import fields_of
from brimpy.runtime.concurrency import ordered_map
from brimpy.runtime.text import byte_size, counted, period, visible
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.presentation.clock import SECOND
from brimpy.workbench.presentation.display import Kind
from brimpy.workbench.views.case import Case, remembered
from brimpy.workbench.views.inventory.directory import Directory
from brimpy.workbench.views.queries import like
from brimpy.workbench.views.tables import ARROW, Heading, Scope, count_heading

Numbers = npt.NDArray[np.float64]

MIN_CALLS = 6
MAX_BEACONS = 2000
DOUBT = 2
"""Few calls can be regular by chance, so the score is taken as if this many more had not been."""
LIKELY = 0.7
MAX_POINTS = 1500
OUTBOUND = "Leaving the home network"
KEYS = ("id.orig_h", "id.resp_h", "id.resp_p", "proto")
CANDIDATES = (
    '_path=="conn" and ts!=null\n'
    "// Leave out probes from outside that got no answer.\n"
    "| coalesce(local_orig, true) or !coalesce(local_resp, false) or resp_bytes>0\n"
    "| connections:=count(), times:=collect(ts), sizes:=collect(int64(coalesce(orig_ip_bytes, 0))),\n"
    f"  answered:=count() where resp_bytes>0, service:=any(service) by {', '.join(KEYS)}\n"
    f"| connections>={MIN_CALLS}"
)
NO_BEACONS = f"No host connected to the same port of another at {MIN_CALLS} or more separate times."
NO_CONNECTIONS = "Beacons are found in the conn log, and this pool has none."


@dataclass(frozen=True)
class Measures:
    """The first five run from 0 to 1, as docs/investigation.md explains. `interval` (ns) and `size` are medians."""

    score: float
    timing: float
    likeness: float
    persistence: float
    answered: float
    interval: float
    size: float
    calls: float


@dataclass(frozen=True)
class Beacon:
    """`row` is of `CANDIDATES`, less its lists."""

    row: Value
    measures: Measures
    directory: Directory

    @property
    def key(self) -> tuple[Value, ...]:
        return tuple(value_at(self.row, name) for name in KEYS)

    @property
    def client(self) -> bytes:
        return address_at(self.row, "id.orig_h")

    @property
    def server(self) -> bytes:
        return address_at(self.row, "id.resp_h")

    @property
    def is_outbound(self) -> bool:
        return self.client in self.directory.home and self.server not in self.directory.home

    @property
    def title(self) -> str:
        return ARROW.join(map(self.directory.label_of, (self.client, self.server)))

    @property
    def habit(self) -> str:
        connections = number_at(self.row, "connections")
        calls = int(self.measures.calls)
        count = counted(connections, "connection") + (f" in {calls:,} bursts" if calls != connections else "")
        return f"{count} to {self.port}, typically {self.every} apart and sending {byte_size(self.measures.size)}"

    @property
    def records(self) -> str:
        return f'_path=="conn" and {like(self.row, *KEYS)}'

    @property
    def port(self) -> str:
        proto, service = (string_at(self.row, name) for name in ("proto", "service"))
        return visible(proto if proto == "icmp" else f"{number_at(self.row, 'id.resp_p')}/{proto} {service}".strip())

    @property
    def every(self) -> str:
        return period(self.measures.interval / SECOND)

    @property
    def words(self) -> str:
        return f"{self.title} {self.port}"


def percent(share: float) -> str:
    return f"{share:.0%}"


def _share_heading(title: str, name: str, bar: bool = False) -> Heading[Beacon]:
    def share(beacon: Beacon) -> float:
        return cast(float, getattr(beacon.measures, name))

    return Heading(title, lambda beacon: percent(share(beacon)), Kind.NUMBER, share, share if bar else None)


HEADINGS: tuple[Heading[Beacon], ...] = (
    _share_heading("Score", "score", bar=True),
    Heading("Client", lambda each: each.directory.name_of(each.client)),
    Heading("Server", lambda each: each.directory.name_of(each.server)),
    Heading("Port", lambda each: each.port, key=lambda each: number_at(each.row, "id.resp_p")),
    count_heading("Calls", lambda each: int(each.measures.calls)),
    Heading("Every", lambda each: each.every, Kind.NUMBER, lambda each: each.measures.interval),
    Heading("Sends", lambda each: byte_size(each.measures.size), Kind.NUMBER, lambda each: each.measures.size),
    _share_heading("Timing", "timing"),
    _share_heading("Size", "likeness"),
    _share_heading("Persistence", "persistence"),
    _share_heading("Answered", "answered"),
)
SCOPES: tuple[Scope[Beacon], ...] = (
    Scope("All pairs"),
    Scope(OUTBOUND, lambda each: each.is_outbound),
    Scope(f"Scoring {percent(LIKELY)} or more", lambda each: each.measures.score >= LIKELY),
)


def has_connections(facts: PoolFacts) -> bool:
    return facts.logs_have("conn_state")


@remembered
def find_beacons(case: Case) -> list[Beacon]:
    """Up to `MAX_BEACONS` of the highest scores, in order."""
    span = case.ask('_path=="conn" | first:=min(ts), last:=max(ts) | yield int64(last-first)')
    if not span or not isinstance(span[0].data, int):
        return []
    candidates = (column for batch in case.batches(CANDIDATES) for _, column in by_type(batch))
    scored = list(filter(None, ordered_map(lambda column: _scored(column, span[0].data), candidates)))
    if not scored:
        return []
    table = np.concatenate([table for _, table in scored])
    best = np.argsort(-table[:, 0], kind="stable")[: min(MAX_BEACONS, np.count_nonzero(table[:, 0]))]
    rows = to_values(concat(rows for rows, _ in scored).take(best))
    directory = case.directory()
    ranked = (Beacon(row, Measures(*each), directory) for row, each in zip(rows, table[best].tolist(), strict=True))
    return [each for each in ranked if directory.is_host(each.client) and directory.is_host(each.server)]


def _scored(candidates: Column, span: int) -> tuple[Records, Numbers] | None:
    """The rows without their lists, and their measures."""
    fields = fields_of(candidates)
    times, sizes = fields.pop("times"), fields.pop("sizes")
    if (times.type, sizes.type) != (types.ArrayType(types.TIME), types.ArrayType(types.INT64)):
        return None
    answered = arrays.to_numpy(fields["answered"].array) / arrays.to_numpy(fields["connections"].array)
    return Records.uniform(fields, len(candidates)), _measure(times, sizes, answered, span)


def _numbers(lists: Column) -> Rows:
    return arrays.to_numpy(lists.array.flatten())


def _measure(times: Column, sizes: Column, answered: Numbers, span: int) -> Numbers:
    """A row of `Measures` for each pair. Retries that nobody answers are regular too, so they count half."""
    rhythms = rhythms_of(times.array)
    calls, timing = rhythms.calls, rhythms.steadiness
    owners = arrays.owners(arrays.list_lengths(sizes.array))
    size, likeness = steadiness_of(owners, _numbers(sizes), len(sizes))
    persistence = np.minimum(calls * rhythms.intervals / max(span, 1), 1)
    certainty = (calls - 1) / (calls - 1 + DOUBT) * (calls >= MIN_CALLS)
    score = timing * (2 + likeness + persistence) / 4 * (1 + answered) / 2 * certainty
    return np.column_stack((score, timing, likeness, persistence, answered, rhythms.intervals, size, calls))


@dataclass(frozen=True)
class Series:
    """Points to plot, and the value that they would all have if the pair were perfectly regular."""

    times: Rows
    values: Numbers
    median: float

    @property
    def first(self) -> int:
        return int(self.times[0])

    @property
    def last(self) -> int:
        return int(self.times[-1])

    @property
    def top(self) -> float:
        """The plot's upper edge. A value beyond it does no more harm to the score than one on it."""
        return max(2 * self.median, 1)


def evidence_of(beacon: Beacon, case: Case) -> tuple[Series, Series]:
    """The seconds since the call before, and the bytes sent. Of very many connections, an even sample."""
    batches = case.batches(f"{beacon.records} | {CANDIDATES}")
    lists = next(fields_of(column) for batch in batches for _, column in by_type(batch))
    times, sizes = _numbers(lists["times"]), _numbers(lists["sizes"])
    order = np.argsort(times, kind="stable")
    times = times[order]
    sizes = sizes[order]
    steps = np.diff(times)
    is_gap = steps >= SAME_CALL
    return (
        _sampled(times[1:][is_gap], steps[is_gap] / SECOND, beacon.measures.interval / SECOND),
        _sampled(times, sizes.astype(np.float64), beacon.measures.size),
    )


def _sampled(times: Rows, values: Numbers, median: float) -> Series:
    stride = -(-len(times) // MAX_POINTS)
    return Series(times[::stride], values[::stride], median)
