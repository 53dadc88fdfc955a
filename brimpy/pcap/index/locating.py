"""Finds the rows of an index for flows that are being tracked again."""

import secrets
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.model.arrays import Mask, byte_matrix
from brimpy.pcap.flows.identity import as_flows, endpoints
from brimpy.pcap.flows.keys import hashed
from brimpy.pcap.index import tables
from brimpy.pcap.loops import Numbers, Table
from brimpy.pcap.protocols.core.flow import Flow

NO_ROW = -1

_IDENTITY = ["uid", "proto", "orig_h", "orig_p", "resp_h", "resp_p"]


class IndexedFlows:
    """The flows of some parts of an index, numbered by row.

    A flow is known by its ends and its time and not by its uid, so this holds whichever version wrote the index.
    """

    def __init__(self, parts: Sequence[tables.Indexed]) -> None:
        flows = pa.concat_tables(tables.all_flows(part, [*_IDENTITY, "first", "last"]) for part in parts)
        flows = flows.filter(pc.is_valid(flows["uid"]))
        columns = {name: flows[name].combine_chunks() for name in flows.column_names}
        self.uids: pa.Array = columns["uid"]
        self.firsts: Numbers = columns["first"].to_numpy()
        self._lasts: Numbers = columns["last"].to_numpy()
        self._identities = pa.record_batch({name: columns[name] for name in _IDENTITY})
        self._salt = secrets.randbits(63)
        self._origins, self._keys = self._keys_of(columns)
        self._distinct_keys = np.unique(self._keys)
        self._sorted_firsts = np.sort(self.firsts)
        ranks = self._ranks(self._keys, self.firsts)
        self._order = np.argsort(ranks)
        self._sorted_ranks = ranks[self._order]

    def __len__(self) -> int:
        return len(self.uids)

    def among(self, uids: pa.Array) -> Mask:
        """For each row, whether it is one of these."""
        found: Mask = pc.is_in(self.uids, uids).to_numpy(zero_copy_only=False)
        return found

    def identities(self, rows: Numbers) -> pa.RecordBatch:
        """A row for each, with the fields of a `Flow` in their order."""
        return self._identities.take(rows)

    def flows(self, rows: Numbers) -> list[Flow]:
        return as_flows(self.identities(rows))

    def locate(self, tracked: Table) -> tuple[Numbers, Numbers]:
        """For each of a tracker's flows, its row or `NO_ROW`, and which of its sides is that row's originator."""
        origins, keys = self._keys_of(endpoints(tracked))
        latest = np.searchsorted(self._sorted_ranks, self._ranks(keys, tracked["first"]), "right") - 1
        rows = self._order[latest]
        is_same = (self._keys[rows] == keys) & (self.firsts[rows] <= tracked["first"])
        is_same &= tracked["first"] <= self._lasts[rows]
        orig_sides = (tracked["flipped"] != 0) ^ (self._origins[rows] != origins)
        return np.where(is_same, rows, NO_ROW), orig_sides.astype(np.int64)

    def _ranks(self, keys: Numbers, times: Numbers) -> Numbers:
        """Numbers that sort by key and then by time."""
        by_key = np.searchsorted(self._distinct_keys, keys)
        ranks: Numbers = by_key * (len(self) + 1) + np.searchsorted(self._sorted_firsts, times, "right")
        return ranks

    def _keys_of(self, ends: Mapping[str, pa.Array]) -> tuple[Numbers, Numbers]:
        """Hashes of the originators, and of the flows. The latter are the same in both directions."""
        hashes = []
        for role in ("orig", "resp"):
            words = byte_matrix(ends[f"{role}_h"])[:, 1:].copy().view(np.int64)
            hashes.append(hashed(words[:, 0] + self._salt, words[:, 1], ends[f"{role}_p"].to_numpy()))
        transports = pc.index_in(ends["proto"], pa.array(["tcp", "udp", "icmp"])).fill_null(-1).to_numpy()
        return hashes[0], hashes[0] + hashes[1] + transports
