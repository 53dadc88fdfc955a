"""What a payload search must read of a pool, and what the pool's logs already tell about each flow."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.evidence.extraction import excerpts_of
from brimpy.evidence.resolving import StoredFlow, find_flows
from brimpy.ingest.captures.analyses import IndexPart
from brimpy.ingest.captures.catalog import CaptureMoved, StoredCapture, captures, files_of, index_of, no_captures
from brimpy.ingest.captures.keys import stored_keys
from brimpy.lake.history.metadata import Revision
from brimpy.lake.lake import Lake
from brimpy.model import types
from brimpy.model.arrays import Mask
from brimpy.model.shapes import by_type
from brimpy.model.vectors import Vector
from brimpy.pcap.external.analyzer import BUILTIN
from brimpy.pcap.flows.outlines import Outlines
from brimpy.pcap.flows.tracker import NO_NUMBERS
from brimpy.pcap.index.locating import IndexedFlows
from brimpy.pcap.periods import Periods
from brimpy.pcap.protocols.core.keylog import KeyLog
from brimpy.pcap.reading.files import File
from brimpy.pcap.reading.sets import CaptureSet, Member
from brimpy.pcap.searching.passes import SearchPass
from brimpy.pcap.searching.selecting import Targets
from brimpy.runtime.concurrency import Cancellation

_DECRYPTABLE = ("ssl", "quic")
_ENCRYPTED = (*_DECRYPTABLE, "dtls", "ssh", "wireguard", "openvpn", "rdpeudp")
_SERVICES = '_path=="conn" service!=null | cut uid, service'
_FILES_IN_PIECES = '_path=="files" !(source in ["HTTP", "SSL", "FTP_DATA", "IRC_DATA"]) | cut uid, source'
"""The sieve finds the HTTP whose files are not on the wire as they are."""
_TWO_STRINGS = (types.STRING, types.STRING)


@dataclass(frozen=True)
class Stage:
    """Some captures that were analyzed as one."""

    search: SearchPass
    keys: KeyLog
    services: pa.Array
    """By row, as the conn log has them."""

    @property
    def size(self) -> int:
        chosen = self.search.captures
        return chosen.size + int(chosen.chosen["captured"].sum())


@dataclass(frozen=True)
class Scope:
    stages: list[Stage]
    omissions: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return sum(stage.size for stage in self.stages)


def scope_of(lake: Lake, revision: Revision, where: Iterable[Vector] | None, cancellation: Cancellation) -> Scope:
    if where is None:
        return _whole_pool(lake, revision, cancellation)
    records = [batch for batch in where if len(batch)]
    flows = find_flows(lake, revision, records, cancellation) if records else []
    chosen: dict[IndexPart, list[StoredFlow]] = defaultdict(list)
    for flow in flows:
        chosen[flow.part].append(flow)
    stages = []
    for parts in _analyzed_together(list(chosen)):
        own = [flow for part in parts for flow in chosen[part]]
        frames = CaptureSet.part([], Periods.of([]), excerpts_of(own))
        stages.append(_stage(parts, frames, [flow.uid for flow in own], cancellation))
    return Scope(stages)


def _whole_pool(lake: Lake, revision: Revision, cancellation: Cancellation) -> Scope:
    """A capture that is lost is named, unless none is left to search."""
    index = index_of(lake, revision)
    if not index:
        raise no_captures(lake, revision)
    stages, losses = [], []
    for parts in _analyzed_together(index):
        readable = []
        for capture in dict.fromkeys(each for part in parts for each in files_of(part).values()):
            try:
                readable.append(capture.reachable())
            except CaptureMoved as loss:
                losses.append(loss)
        if readable:
            stages.append(_stage(parts, CaptureSet.whole(readable), None, cancellation))
    if losses and not stages:
        raise losses[0]
    return Scope([stage for stage in stages if len(stage.services)], tuple(f"Not searched: {loss}." for loss in losses))


def _analyzed_together(parts: Sequence[IndexPart]) -> list[list[IndexPart]]:
    """Version 0.3 analyzed each file alone."""
    groups: dict[object, list[IndexPart]] = defaultdict(list)
    for part in parts:
        groups[part.revision if part.can_be_joined else part].append(part)
    return list(groups.values())


def _stage(parts: list[IndexPart], frames: CaptureSet, uids: list[str] | None, cancellation: Cancellation) -> Stage:
    lake, revision = parts[0].lake, parts[0].revision
    known = captures(lake, revision)
    flows = IndexedFlows(parts)
    keys = stored_keys(lake, revision, parts[0].groups)
    logged_uids, logged_services = _two_columns(lake.query(_SERVICES, revision, cancellation))
    services = logged_services.take(pc.index_in(flows.uids, logged_uids))
    wrapped = flows.among(_two_columns(lake.query(_FILES_IN_PIECES, revision, cancellation))[0])
    wrapped |= _has_service(services, ("websocket", *_DECRYPTABLE) if keys else ("websocket",))
    # Another analyzer's logs have other uids, and so tell nothing.
    wrapped |= any(BUILTIN not in capture.analyzers for capture in known)
    wanted = np.ones(len(flows), bool) if uids is None else flows.among(pa.array(uids))
    ticks = _ticks(known, frames) if len(frames.chosen) and parts[0].can_be_joined else NO_NUMBERS
    return Stage(SearchPass(frames, ticks, Targets(flows, wanted, wrapped)), keys, services)


def _ticks(known: list[StoredCapture], frames: CaptureSet) -> np.ndarray:
    stored: dict[Member, Callable[[], File]] = {each: each.open_outline for each in known if each.can_be_joined}
    return Outlines(Path(), stored).ticks(frames)


def _two_columns(batches: Iterable[Vector]) -> tuple[pa.Array, pa.Array]:
    """Of the records that are two strings."""
    columns: tuple[list[pa.Array], ...] = ([], [])
    for batch in batches:
        for _, records in by_type(batch):
            kind = records.type.under
            if isinstance(kind, types.RecordType) and tuple(field.type for field in kind.fields) == _TWO_STRINGS:
                for column, values in zip(columns, records.array.flatten(), strict=True):
                    column.append(values.cast(pa.string()))
    first, second = (pa.chunked_array(column, pa.string()).combine_chunks() for column in columns)
    return first, second


def is_encrypted(services: pa.Array) -> Mask:
    return _has_service(services, _ENCRYPTED)


def _has_service(services: pa.Array, names: Sequence[str]) -> Mask:
    distinct = pc.unique(services).drop_null().to_pylist()
    having = [listed for listed in distinct if not set(listed.split(",")).isdisjoint(names)]
    found: Mask = pc.is_in(services, pa.array(having, pa.string())).to_numpy(zero_copy_only=False)
    return found
