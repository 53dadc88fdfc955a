"""The packet index: which frames make up each flow.

It is two files, written as the capture is read. `frames` lists frames in runs, each those of one flow in one batch.
`flows` has a row for each flow, with all that it can be found by and where its runs are. Fragments that made no
datagram have rows too, with no uid, since a file that is added later may complete them.
"""

from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from brimpy.model.arrays import Mask, make_list, ranges
from brimpy.model.codes import sorted_with_rows
from brimpy.model.types import IP
from brimpy.pcap.decoding.fragments import FRAGMENT_TIMEOUT
from brimpy.pcap.flows.keys import flow_keys, host_pairs
from brimpy.pcap.flows.tracker import Step
from brimpy.pcap.index.ties import TIES
from brimpy.pcap.loops import Numbers, Table, joined, run_starts
from brimpy.pcap.reading.files import File, PacketFiles
from brimpy.pcap.reading.records import FRAME

FLOWS, FRAMES = PARTS = ("flows", "frames")

FLOW_SCHEMA = pa.schema(
    {
        "uid": pa.string(),
        "proto": pa.string(),
        "orig_h": IP.arrow,
        "orig_p": pa.uint16(),
        "resp_h": IP.arrow,
        "resp_p": pa.uint16(),
        "community_id": pa.string(),
        "number": pa.int64(),
        "first": pa.int64(),
        "last": pa.int64(),
        "run_starts": pa.list_(pa.int64()),
        "run_counts": pa.list_(pa.int64()),
        # See `TIES`. The index of a single file, as version 0.3 wrote it, lacks these.
        "key": pa.int64(),
        "pair": pa.int64(),
        "until": pa.int64(),
    }
)
_GROUP_ROWS = 16384


class Indexed(Protocol):
    """Something that has an index, or a part of one."""

    @property
    def retired(self) -> Numbers:
        """The rows of the flows that have since been analyzed again, and are now in a later part."""

    def open_part(self, name: str) -> File: ...


class IndexWriter:
    """Writes a file in `folder` for each of `PARTS`."""

    def __init__(self, folder: Path) -> None:
        self._files = ExitStack()
        self._flows = self._files.enter_context(
            pq.ParquetWriter(
                folder / FLOWS, FLOW_SCHEMA, compression="none", use_dictionary=False, write_statistics=False
            )
        )
        self._frames = self._files.enter_context((folder / FRAMES).open("wb"))
        self._written = 0
        self._runs = np.zeros((0, 3), np.int64)
        """A slot, a start and a count for each run of the flows that are open."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def add_packets(self, step: Step) -> None:
        slots, frames = _members(step)
        order, _ = sorted_with_rows(slots)
        starts = run_starts(slots[order])
        runs = np.stack([slots[order[starts]], self._written + starts, np.diff(starts, append=len(order))], axis=1)
        self._runs = np.concatenate([self._runs, runs])
        self._frames.write(frames.take(order).tobytes())
        self._written += len(order)
        if len(step.abandoned):
            self._add_fragments(step.abandoned)

    def add_flows(self, slots: Numbers, flows: Table, named: pa.RecordBatch) -> None:
        """Flows that have ended, by their ascending slots."""
        ending = np.isin(self._runs[:, 0], slots)
        runs, self._runs = self._runs[ending], self._runs[~ending]
        runs = runs[np.argsort(runs[:, 0], kind="stable")]
        sizes = np.diff(run_starts(runs[:, 0]), append=len(runs))
        columns = [*named.columns, *(flows[name].copy() for name in ("number", "first", "last"))]
        columns += [make_list(sizes, pa.array(runs[:, place].copy())) for place in (1, 2)]
        ties = ties_of(flows)
        columns += [ties[name].copy() for name in ("key", "pair", "until")]
        self._flows.write_batch(pa.record_batch(columns, FLOW_SCHEMA), _GROUP_ROWS)

    def _add_fragments(self, frames: Table) -> None:
        first, last = int(frames["time"].min()), int(frames["time"].max())
        row = {"first": first, "last": last, "until": last + FRAGMENT_TIMEOUT, "key": first, "pair": first}
        row_with_run = {**row, "run_starts": [self._written], "run_counts": [len(frames)]}
        self._flows.write_batch(pa.RecordBatch.from_pylist([row_with_run], FLOW_SCHEMA))
        self._frames.write(frames.tobytes())
        self._written += len(frames)


def ties_of(flows: Table) -> Table:
    """Of flows that have ended. Which are linked is not known until they have been parsed."""
    ties = np.zeros(len(flows), TIES)
    ties["key"] = flow_keys(flows)
    ties["pair"] = host_pairs(flows, np.arange(len(flows)))
    ties["first"] = flows["first"]
    ties["until"] = flows["until"]
    return ties


def _members(step: Step) -> tuple[Numbers, Table]:
    """Pairs of a flow's slot and one of its frames."""
    packets, decoded = step.decoded.packets, step.decoded
    rows = np.flatnonzero(packets["slot"])
    slots, frames = packets["slot"][rows], decoded.frames.take(packets["frame"][rows])
    rebuilt = packets.take(rows[packets["datagram"][rows] != 0])
    earlier = [decoded.earlier_fragments[datagram] for datagram in rebuilt["datagram"].tolist()]
    fragments = np.array(list(chain.from_iterable(earlier)), FRAME)
    return np.concatenate([slots, np.repeat(rebuilt["slot"], list(map(len, earlier)))]), joined([frames, fragments])


def find_flows(index: Indexed, wanted: Mapping[str, pa.Array], columns: list[str]) -> pa.Table:
    """The flows in which each of the named columns has one of the given values."""
    with index.open_part(FLOWS) as file:
        source = _opened(file)
        keys = _columns(source, list(wanted))
        matches = np.ones(len(keys), bool)
        for name, values in wanted.items():
            matches &= pc.is_in(keys[name], values).to_numpy()
        if matches.any():
            matches[index.retired] = False
        return _rows(source, matches, columns)


def flows_at(index: Indexed, rows: Numbers, columns: list[str]) -> pa.Table:
    """The flows in some ascending rows."""
    with index.open_part(FLOWS) as file:
        source = _opened(file)
        matches = np.zeros(source.metadata.num_rows, bool)
        matches[rows] = True
        return _rows(source, matches, columns)


def all_flows(index: Indexed, columns: list[str]) -> pa.Table:
    with index.open_part(FLOWS) as file:
        flows = _columns(_opened(file), columns)
    return flows.take(np.delete(np.arange(len(flows)), index.retired))


def read_ties(index: Indexed, linked_uids: Collection[str]) -> Table:
    """One for each row, retired or not."""
    names = ["key", "pair", "first", "until"]
    with index.open_part(FLOWS) as file:
        flows = _columns(_opened(file), [*names, "uid"] if linked_uids else names)
    ties = np.zeros(len(flows), TIES)
    for name in names:
        ties[name] = flows[name].to_numpy()
    if linked_uids:
        ties["is_linked"] = pc.is_in(flows["uid"], pa.array(linked_uids, pa.string())).to_numpy()
    return ties


def read_runs(index: Indexed, starts: Numbers, counts: Numbers) -> Table:
    """The frames of some runs, one run after another."""
    with PacketFiles({0: _FramesFile(index)}) as files:
        data, places = files.gather(starts * FRAME.itemsize, counts * FRAME.itemsize)
    return data.view(FRAME).take(ranges(places // FRAME.itemsize, counts))


@dataclass(frozen=True)
class _FramesFile:
    index: Indexed
    name: Path = Path("the packet index")

    def reading(self) -> File:
        return self.index.open_part(FRAMES)


def _opened(file: File) -> pq.ParquetFile:
    return pq.ParquetFile(file, pre_buffer=False)


def _columns(source: pq.ParquetFile, names: list[str]) -> pa.Table:
    # Arrow's own threads must not call back into a Python file.
    return source.read(names, use_threads=False)


def _rows(source: pq.ParquetFile, wanted: Mask, columns: list[str]) -> pa.Table:
    found, start = [source.schema_arrow.empty_table().select(columns)], 0
    for group in range(source.num_row_groups):
        stop = start + source.metadata.row_group(group).num_rows
        if wanted[start:stop].any():
            found.append(source.read_row_group(group, columns, use_threads=False).filter(wanted[start:stop]))
        start = stop
    return pa.concat_tables(found)
